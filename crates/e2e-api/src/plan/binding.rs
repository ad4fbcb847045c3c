//! Choosing the source of one input.

use e2e_values::samples;
use e2e_values::words::folded;
use serde_json::Value;

use super::builder::{Builder, PlanError};
use super::{Node, ValueSource, param_name};
use crate::catalogue::{Place, shape_of};
use crate::extraction::{Extraction, extractions_for};
use crate::input::{Input, parameters_in};
use crate::notes::Rule;
use crate::source::{Candidate, prefix_of};

/// The most sources that are tried for one input.
const MOST_SOURCES: usize = 6;

impl Builder<'_> {
    /// Chooses where an input's value comes from, adding the calls that this takes. `node` holds
    /// the bindings of the inputs before it.
    pub(super) fn bind(
        &mut self,
        node: &Node,
        input: &Input,
        rule: Option<&Rule>,
    ) -> Result<ValueSource, PlanError> {
        let (api, operation) = (self.api, &self.api.operations()[node.operation]);
        let made = |template: Value| ValueSource::Generated {
            param: param_name(&node.name, &input.name),
            template,
        };
        if let Some(value_source) = self
            .pinned
            .get(&prefix_of(&operation.path, &input.name))
            .filter(|_| input.place == Place::Path)
        {
            return Ok(value_source.clone());
        }
        if let Some(value) = rule.and_then(|rule| rule.value.clone()) {
            return Ok(if value.to_string().contains("random") {
                made(value)
            } else {
                ValueSource::Fixed(value)
            });
        }
        let twin = node.in_path().find(|twin| folded(&twin.input.name) == folded(input.key()));
        if let Some(twin) = twin.filter(|twin| !self.names_another(node, &twin.input)) {
            return Ok(twin.source.clone());
        }
        let ruled = rule
            .and_then(|rule| rule.from.as_ref())
            .map(|from| {
                api.catalogue
                    .find(from)
                    .map_err(|error| format!("a rule of {}: {error}", operation.key))
            })
            .transpose()?;
        let mut candidates = ruled.map_or_else(
            || api.candidates(node.operation, input, false),
            |from| vec![Candidate::ruled(from)],
        );
        let Some(kind) = candidates.first().map(|best| api.profiles[best.operation].name()) else {
            let is_last = parameters_in(&operation.path).last() == Some(&&*input.name)
                && operation.path.trim_end_matches('/').ends_with('}');
            let is_ours_to_choose = input.place != Place::Path
                || !input.schema.choices.is_empty()
                || (is_last && ["POST", "PUT"].contains(&&*operation.method));
            // In a write's path, an example may be the id of someone's record.
            let may_take_example = match input.place {
                Place::Path => operation.is_read(),
                Place::Query => !api.creates(node.operation),
                place => place == Place::Header,
            };
            let example = input.example().filter(|_| may_take_example);
            let sample = samples(&input.field(), &node.name).into_iter().next();
            return match example.or(sample.filter(|_| is_ours_to_choose)) {
                Some(template) => Ok(made(template)),
                None => Err(format!(
                    "{} needs {1}, and no operation makes that. Give it with --set {1}=VALUE",
                    operation.key, input.name
                )),
            };
        };
        if let Some(rule) = rule {
            self.requirements.creators.extend(
                ruled
                    .filter(|_| !self.requirements.creators.contains_key(&kind))
                    .map(|from| (kind.clone(), from)),
            );
            if !rule.with.is_empty() {
                self.requirements.inputs.entry(kind.clone()).or_default().extend(rule.with.clone());
            }
        }
        candidates.sort_by_key(|candidate| {
            self.requirements.creators.get(&kind) != Some(&candidate.operation)
        });
        if let Some(value_source) = self.reuse(node, input, rule, &candidates, &kind) {
            return Ok(value_source);
        }
        let mut first_error = None;
        for candidate in candidates.iter().take(MOST_SOURCES) {
            match self.add(candidate.operation) {
                Ok(source) => return Ok(self.record_source(node, input, rule, source, candidate)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        if input.schema.nullable {
            Ok(ValueSource::Fixed(Value::Null))
        } else {
            Err(first_error.unwrap_or_default())
        }
    }

    /// Whether the body's field of the same name as the path parameter `twin` means a second
    /// record. It does if the body repeats all of the path's parameters, as when one issue blocks
    /// another.
    fn names_another(&self, node: &Node, twin: &Input) -> bool {
        let inputs = self.api.inputs(node.operation);
        let is_repeated = |name: &str| {
            inputs.iter().any(|input| input.place == Place::Body && input.key() == name)
        };
        self.api.operations()[node.operation].method == "POST"
            && node.in_path().count() > 1
            && node.in_path().all(|binding| is_repeated(&binding.input.name))
            && node.in_path().next_back().is_some_and(|last| last.input.name == twin.name)
    }

    /// Takes the value from the latest planned record of the right kind. A record that fills
    /// another input in the same way is passed over, so that `from` and `to` get different ones.
    fn reuse(
        &self,
        node: &Node,
        input: &Input,
        rule: Option<&Rule>,
        candidates: &[Candidate],
        kind: &str,
    ) -> Option<ValueSource> {
        let visible = (0..self.nodes.len())
            .rev()
            .filter(|at| self.scope.as_ref().is_none_or(|scope| scope.contains(at)));
        let mut value_sources = visible.filter_map(|source| {
            let at = self.nodes[source].operation;
            let candidate = candidates.iter().find(|candidate| {
                candidate.operation == at
                    && (candidate.take.is_some() || self.api.profiles[at].name() == kind)
            })?;
            // A planned list holds other people's records, so it is not used if the record can be
            // made.
            let is_only_listed = self.api.is_read(at)
                && candidates.first().is_some_and(|best| !self.api.is_read(best.operation));
            (!is_only_listed).then(|| self.record_source(node, input, rule, source, candidate))
        });
        let is_taken = |value_source: &ValueSource| {
            let mut others = node.bindings.iter().filter(|other| {
                if other.input.place == Place::Path {
                    folded(&other.input.name) == folded(input.key())
                } else {
                    other.input.key() != input.key()
                }
            });
            others.any(|other| matches!((&other.source, value_source), (ValueSource::Record { node: one, extraction: own, .. }, ValueSource::Record { node: two, extraction, .. }) if one == two && own.place == extraction.place))
        };
        value_sources.find(|value_source| input.place == Place::Path || !is_taken(value_source))
    }

    /// Chooses which value of the call at `source` fills the input: a rule's, a link's, or the best
    /// by name.
    fn record_source(
        &self,
        node: &Node,
        input: &Input,
        rule: Option<&Rule>,
        source: usize,
        candidate: &Candidate,
    ) -> ValueSource {
        let from = &self.nodes[source];
        let (leaves, sent) = (
            self.api.leaves(from.operation),
            Vec::from_iter(from.bindings.iter().map(|binding| &binding.input)),
        );
        let rule = rule
            .filter(|rule| rule.take.is_some() || rule.regex.is_some())
            .or_else(|| self.rule_of_reader(node, input));
        let guess = extractions_for(input, &self.api.profiles[from.operation].noun, leaves, &sent)
            .into_iter()
            .next()
            .unwrap_or_default();
        let (place, regex) = (
            rule.and_then(|rule| rule.take.clone()).or(candidate.take.clone()),
            rule.and_then(|rule| rule.regex.clone()),
        );
        let extraction = match place.or(regex.as_ref().map(|_| guess.place.clone())) {
            Some(place) => {
                let kind = leaves
                    .iter()
                    .find(|leaf| leaf.path == place)
                    .map(|leaf| leaf.kind)
                    .unwrap_or_default();
                Extraction { is_certain: true, ..Extraction::new(place, regex, kind, input) }
            }
            None => guess,
        };
        ValueSource::Record { node: source, extraction, evidence: candidate.evidence }
    }

    /// The rule for this path parameter on the GET of its record. What was learned there about the
    /// id holds for every path that leads through the record.
    fn rule_of_reader(&self, node: &Node, input: &Input) -> Option<&Rule> {
        let prefix = Some(prefix_of(&self.api.operations()[node.operation].path, &input.name))
            .filter(|_| input.place == Place::Path)?;
        self.all_notes.iter().find_map(|(key, notes)| {
            let path = key.split_once("GET ").filter(|(_, path)| shape_of(path) == prefix)?.1;
            notes.rule(parameters_in(path).last()?).filter(|rule| rule.take.is_some())
        })
    }
}
