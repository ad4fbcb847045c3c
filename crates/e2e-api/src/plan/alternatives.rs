//! Choosing among the alternatives of a `oneOf`.

use std::collections::BTreeMap;

use e2e_config::spelled;
use serde_json::Value;

use crate::api::Api;
use crate::input::{Input, inputs_of, named};
use crate::notes::Notes;

const MOST_ALTERNATIVES: usize = 50;

impl Api {
    /// An operation's inputs, with the alternatives that the given values point to, or else those
    /// that rules name.
    pub(super) fn chosen_inputs(
        &self,
        at: usize,
        notes: &Notes,
        given: &[(String, Value)],
    ) -> Vec<Input> {
        let ruled = notes
            .rules
            .iter()
            .filter_map(|rule| Some((rule.input.clone(), rule.alternative?.saturating_sub(1))));
        let mut chosen = BTreeMap::from_iter(ruled);
        let inputs_with = |chosen: &BTreeMap<String, usize>| {
            inputs_of(&self.operations()[at], &self.catalogue.schemas, chosen).inputs
        };
        for (name, count) in self.alternatives(at).iter().filter(|_| !given.is_empty()) {
            let usual = chosen.get(name).copied().unwrap_or_default();
            let best = (0..*count.min(&MOST_ALTERNATIVES)).rev().max_by_key(|alternative| {
                let mut trial = chosen.clone();
                trial.insert(name.clone(), *alternative);
                (agreement(&inputs_with(&trial), given), *alternative == usual)
            });
            chosen.insert(name.clone(), best.unwrap_or(usual));
        }
        match chosen.values().all(|alternative| *alternative == 0) {
            true => self.inputs(at).to_vec(),
            false => inputs_with(&chosen),
        }
    }
}

/// How well given values suit some inputs. A field that tells alternatives apart has the chosen
/// one's value first, and counts most.
fn agreement(inputs: &[Input], given: &[(String, Value)]) -> usize {
    let points = |(key, value): &(String, Value)| {
        let input = named(inputs, key).filter(|input| input.required)?;
        let is_its_own =
            input.schema.choices.first().is_some_and(|it| spelled(it) == spelled(value));
        Some(if is_its_own { 100 } else { 1 })
    };
    given.iter().filter_map(points).sum()
}
