//! What could be changed about a refused call, the likeliest first.

mod adding;
mod records;
mod values;

use e2e_values::Refusal;
use e2e_values::words::brief;
use e2e_vocabulary::List;
use serde_json::Value;

use super::PlanRunner;
use crate::api::Api;
use crate::catalogue::Place;
use crate::notes::{Lesson, Rule};
use crate::plan::{Binding, Node, ValueSource};
use crate::source::Evidence;

/// The most alternatives of one kind for one input.
const MOST_ALTERNATIVES: usize = 2;

/// Collects the adjustments to try for one refused call.
struct Repair<'a> {
    maker: &'a PlanRunner,
    api: &'a Api,
    node: &'a Node,
    refusal: &'a Refusal,
    /// The refusal, for the lessons' notes.
    because: String,
    lessons: Vec<Lesson>,
}

impl PlanRunner {
    pub(super) fn adjustments(
        &self,
        api: &Api,
        at: usize,
        status: u16,
        refusal: &Refusal,
    ) -> Vec<Lesson> {
        let node = &self.plan.nodes[at];
        let because = format!("{status} {}", brief(&refusal.text(), 160));
        let mut repair = Repair { maker: self, api, node, refusal, because, lessons: Vec::new() };
        let named: Vec<_> = node
            .bindings
            .iter()
            .filter_map(|binding| {
                Some((
                    binding,
                    refusal.about(&binding.input.field(), repair.value_of(binding).as_ref())?,
                ))
            })
            .collect();
        let in_body = |(binding, _): &&(&Binding, String)| binding.input.place != Place::Path;

        repair.add_what_is_named();
        named.iter().filter(in_body).for_each(|(binding, message)| repair.change(binding, message));
        // A value that a person gave is never replaced, and no change of inputs cures a 405.
        if named.iter().filter(in_body).any(|(binding, _)| binding.is_given()) || status == 405 {
            return repair.lessons;
        }
        repair.try_other_alternatives();
        repair.call_something_first();
        repair.make_records_differently();
        if named.iter().filter(in_body).count() == 0 && refusal.says(List::RefusedMalformed) {
            let is_made =
                |binding: &&Binding| matches!(binding.source, ValueSource::Generated { .. });
            node.bindings
                .iter()
                .filter(is_made)
                .for_each(|binding| repair.try_other_samples(binding));
        }
        // A 403 is about permissions, unless it speaks of a value that was left empty.
        let text = refusal.text().to_lowercase();
        let is_about_rights =
            status == 403 && !["''", "\"\"", "empty"].iter().any(|blank| text.contains(blank));
        if !is_about_rights && repair.concerns_only_our_records() {
            repair.switch_on_one_option();
            repair.add_what_is_optional();
        }
        let is_suspect = |binding: &&Binding| {
            binding.record().is_some()
                && (status == 404
                    || refusal.says(List::RefusedAbsent)
                    || refusal.says(List::RefusedReference))
        };
        node.bindings
            .iter()
            .rev()
            .filter(is_suspect)
            .for_each(|binding| repair.try_other_extractions(binding));
        node.bindings
            .iter()
            .filter(|binding| binding.record().is_some())
            .for_each(|binding| repair.use_another_source(binding, false));
        repair.lessons
    }
}

impl Repair<'_> {
    /// Adds an adjustment, unless it changes nothing or is proposed already.
    fn propose(&mut self, what: String, rules: Vec<Rule>, after: Option<String>) {
        let is_new =
            self.lessons.iter().all(|known| (&known.rules, &known.after) != (&rules, &after));
        if is_new && (!rules.is_empty() || after.is_some()) {
            let operation = self.api.key(self.node.operation).clone();
            self.lessons.push(Lesson {
                operation,
                note: format!("{what} (else: {}).", self.because.trim_end_matches(['.', ' '])),
                rules,
                after,
            });
        }
    }

    /// The index in the catalogue of the operation that one of the plan's calls uses.
    fn operation_of(&self, node: usize) -> usize {
        self.maker.plan.nodes[node].operation
    }

    /// The rule in force for an input, to build on.
    fn rule(&self, binding: &Binding) -> Rule {
        let mut rule = Rule::sending(&binding.input.name);
        if let ValueSource::Record { node, evidence: Evidence::Rule, .. } = &binding.source {
            rule.from = Some(self.api.key(self.operation_of(*node)).clone());
        }
        let known = self
            .api
            .all_notes
            .get(self.api.key(self.node.operation))
            .and_then(|notes| notes.rule(&rule.input));
        Rule {
            with: known.map(|known| known.with.clone()).unwrap_or_default(),
            times: known.and_then(|known| known.times),
            ..rule
        }
    }

    /// The value that the refused call sent for an input of its body.
    fn value_of(&self, binding: &Binding) -> Option<Value> {
        let sent = &self.maker.calls.last()?.sent;
        let found =
            binding.input.json_path.iter().try_fold(sent, |at, segment| {
                segment.as_ref().map_or(at.get(0), |key| at.get(key))
            })?;
        Some(found.get(0).unwrap_or(found).clone())
    }

    /// Whether the call makes a record, or acts on one that the plan made. Only then is guessing
    /// safe.
    fn concerns_only_our_records(&self) -> bool {
        let is_ours = |binding: &Binding| {
            binding.record().is_some_and(|node| self.api.creates(self.operation_of(node)))
        };
        self.api.creates(self.node.operation)
            || self.node.in_path().any(is_ours)
            || (self.node.in_path().next().is_none() && self.node.bindings.iter().any(is_ours))
    }
}
