//! The results of a maker's calls: the records, and the script that makes them again.

use std::collections::BTreeMap;

use e2e_config::{Cast, Check, Script, ScriptParam, spelled};
use serde_json::{Value, json};

use super::confirming::is_unique;
use super::finding::Found;
use super::{PlanRunner, ReadBack};
use crate::api::Api;
use crate::caller::CallContext;
use crate::plan::{Node, ValueSource};
use crate::report::{Chain, ChainError, CheckResult, Made, Record};

impl PlanRunner {
    /// The outcome so far, with why it ended if it failed. The records of adjustments that did not help
    /// are removed first.
    pub async fn conclude(
        &self,
        api: &Api,
        caller: &CallContext<'_>,
        error: Option<ChainError>,
    ) -> Made {
        let (mut chain, unused) = self.chain_and_unused(api, caller);
        caller
            .remove(
                chain
                    .records
                    .iter_mut()
                    .zip(&unused)
                    .filter(|(_, is_unused)| **is_unused && error.is_none())
                    .map(|(record, _)| record),
            )
            .await;
        let mut unused = unused.into_iter();
        chain.records.retain(|record| !(unused.next() == Some(true) && record.removed));
        Made {
            repairs: self.repairs,
            lessons: self.lessons.clone(),
            ..Made::of(vec![Chain { error, ..chain }])
        }
    }

    /// What exists so far, the variables, and what became of each assertion.
    pub fn chain(&self, api: &Api, caller: &CallContext<'_>) -> Chain {
        self.chain_and_unused(api, caller).0
    }

    /// The chain and, for each of its records, whether it is left from an attempt that was given
    /// up.
    fn chain_and_unused(&self, api: &Api, caller: &CallContext<'_>) -> (Chain, Vec<bool>) {
        let values = self.values(caller, []);
        let made = self.done.iter().zip(0..).filter_map(|(done, at)| {
            Some((
                Record::of(&done.with_record(), api, &values)?
                    .after(&self.calls[done.calls_so_far..]),
                !self.order.contains(&at),
            ))
        });
        let (records, unused) = made.unzip();
        let goals = self
            .plan
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(at, node)| Some((at, node, &self.plan.goals[node.goal?])));
        let checks = goals.flat_map(|(at, node, goal)| {
            let refused = self.calls.iter().rfind(|call| {
                call.step.operation.as_ref() == Some(api.key(node.operation))
                    && call.step.assertions == goal.assertions
            });
            let call = self
                .order
                .get(at)
                .map(|done| &self.done[*done].call)
                .or(refused.filter(|_| at == self.order.len()));
            let values = &values;
            goal.assertions.iter().enumerate().map(move |(at, check)| {
                CheckResult::of(check, call.and_then(|call| call.verdicts.get(at)), values)
            })
        });
        let chain = Chain {
            set: values.mask_json(&self.plan.given().into()),
            outputs: values.mask_json(&values.to_json().into()),
            checks: checks.collect(),
            calls: self.calls.iter().map(|call| call.masked(&values)).collect(),
            records,
            error: None,
        };
        (chain, unused)
    }

    /// The call that removes the record of the call at `at`, if that cannot be anyone else's.
    pub(super) fn remover(&self, at: usize) -> Option<&Node> {
        let (node, done) = (&self.plan.nodes[at], &self.done[self.order[at]]);
        let remover = node.remover.as_deref()?;
        // With a name that a person chose, the call may have found a record instead of making one.
        let is_new = done.response().status == 201
            || node.bindings.iter().all(|binding| !binding.is_given())
            || node.bindings.iter().any(|binding| binding.input.is_naming() && !binding.is_given());
        let has_all = remover.bindings.iter().all(|binding| !matches!(&binding.source, ValueSource::Record { node, extraction, .. } if self.extracted(*node, extraction).is_none()));
        let is_sure = match (&done.read_back, &remover.key()?.source) {
            (ReadBack::OtherRecord, _) => false,
            (_, ValueSource::Record { extraction, .. }) => {
                let is_read_so = |reader: &Node| {
                    reader.key().is_some_and(|last| matches!(&last.source, ValueSource::Record { extraction: own, .. } if own.place == extraction.place))
                };
                (matches!(done.read_back, ReadBack::Confirmed(_))
                    && node.reader.as_deref().is_some_and(is_read_so))
                    || extraction.is_certain
                    || self.extracted(at, extraction).is_some_and(|value| is_unique(&value))
            }
            _ => done.response().status == 201,
        };
        (is_new && has_all && is_sure).then_some(remover)
    }

    /// The script of the calls that are done. With `keeps_values`, what was given becomes its defaults;
    /// otherwise it must be given each time.
    pub fn script(&self, api: &Api, keeps_values: bool) -> Script {
        let Some(last) =
            self.plan.nodes.iter().take(self.order.len()).rposition(|node| node.goal.is_some())
        else {
            return Script::default();
        };
        let (nodes, is_read) = (
            &self.plan.nodes[..=last],
            matches!(self.done[self.order[last]].read_back, ReadBack::Confirmed(_)),
        );
        let reader = nodes[last].reader.as_deref().filter(|_| is_read);
        let users: Vec<_> = nodes
            .iter()
            .chain((0..=last).filter_map(|at| self.remover(at)))
            .chain(
                (0..=last)
                    .filter_map(|at| Some(&self.done[self.order[at]].found.as_ref()?.lookup.list)),
            )
            .chain(reader)
            .collect();
        let mut steps: Vec<_> = (nodes.iter().enumerate())
            .flat_map(|(at, node)| {
                let made = self.plan.request(api, node);
                let captures = self.captures(at, users.iter().copied()).into_iter().collect();
                let delete_at = self.remover(at).map(|remover| self.plan.address(api, remover));
                match &self.done[self.order[at]].found {
                    Some(Found { lookup, path, .. }) => {
                        vec![
                            made,
                            lookup
                                .capturing(api, &self.plan, path, captures)
                                .with_delete_at(delete_at),
                        ]
                    }
                    None => vec![made.with_capture(captures).with_delete_at(delete_at)],
                }
            })
            .collect();
        if let Some(reader) = reader {
            let exact = self.compare(last).into_iter().filter(|(_, _, sent, seen)| sent == seen);
            let assertions = exact.map(|(binding, path, ..)| {
                Check::default()
                    .with_json(Some(path))
                    .with_equals(Some(self.plan.template(binding)))
            });
            steps.push(self.plan.request(api, reader).with_assertions(assertions.collect()));
        }
        let mut params = BTreeMap::new();
        for binding in users.iter().flat_map(|node| &node.bindings) {
            let (param, value, is_kept) = match &binding.source {
                ValueSource::Given { param, value, .. } => (
                    param,
                    value,
                    keeps_values
                        && (!e2e_secrets::is_secret_name(binding.input.key())
                            || spelled(value).contains("${")),
                ),
                ValueSource::Generated { param, template } => (param, template, true),
                _ => continue,
            };
            let cast = (!is_kept && value.is_string()).then_some(Cast::String);
            params.insert(
                param.clone(),
                ScriptParam::default()
                    .with_default(is_kept.then(|| value.clone()))
                    .with_cast(cast)
                    .with_description(binding.input.schema.description.clone()),
            );
        }
        let operation = &api.operations()[nodes[last].operation];
        Script::new(steps.into_iter().map(Into::into).collect())
            .with_description(if operation.summary.is_empty() {
                operation.key.clone()
            } else {
                operation.summary.clone()
            })
            .with_signatures(
                nodes
                    .iter()
                    .chain(reader)
                    .map(|node| (api.key(node.operation).clone(), api.signature(node.operation)))
                    .collect(),
            )
            .with_params(params)
    }

    /// Notes where the record of the call at `at` can be deleted, while the plan still has that call.
    pub(super) fn note_delete_path(&mut self, api: &Api, caller: &CallContext<'_>, at: usize) {
        let path = self.remover(at).and_then(|remover| {
            self.values(caller, [remover]).expand_path(&self.plan.address(api, remover)).ok()
        });
        self.done[self.order[at]].call.delete_at = path;
    }

    /// The operations of the plan's calls whose records had to be looked up, each with the JSONPath
    /// of its list in that answer.
    pub(crate) fn looked_up(&self) -> impl Iterator<Item = (usize, &str)> {
        let done = self.order.iter().map(|at| &self.done[*at]);
        done.filter_map(|done| {
            Some((done.operation, done.found.as_ref()?.path.split("[?").next()?))
        })
    }

    /// The calls that were sent, each that made a record with the path that deletes it.
    pub(crate) fn calls_with_records(&self) -> Vec<e2e_steps::Call> {
        let mut calls = self.calls.clone();
        for done in &self.done {
            if let Some(call) = done.calls_so_far.checked_sub(1).and_then(|at| calls.get_mut(at)) {
                call.delete_at.clone_from(&done.call.delete_at);
            }
        }
        calls
    }

    /// The answer to the latest goal, with the secrets masked.
    pub fn last_answer(&self, caller: &CallContext<'_>) -> Value {
        let done = self.order.last().map(|done| self.done[*done].response());
        done.map_or(Value::Null, |response| json!({ "status": response.status, "body": caller.values.mask_json(&response.body) }))
    }
}
