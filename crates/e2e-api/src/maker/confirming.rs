//! Reading a record back. That verifies a goal, and proves which field is the record's id before any
//! write relies on it: a wrong one could be another record's.

use e2e_assert::extract;
use e2e_config::spelled;
use e2e_values::words::{folded, terms};
use serde_json::Value;

use super::{AttemptError, CompletedCall, PlanRunner, ReadBack};
use crate::answer::{identity_in, leaves_of, record_in, value_at};
use crate::api::Api;
use crate::caller::{CallContext, Event};
use crate::catalogue::Place;
use crate::extraction::{Extraction, extractions_for};
use crate::input::Input;
use crate::notes::{Lesson, Rule};
use crate::plan::{Binding, Node, ValueSource};
use crate::report::{ChainError, ChainErrorKind};
use crate::schema::{Schema, Schemas};
use crate::source::Evidence;

/// The most fields that are tried as a record's id.
const MOST_READS: usize = 4;

/// Whether no other record is likely to have this value as its id.
pub(super) fn is_unique(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.len() >= 8)
        || value.as_u64().is_some_and(|number| number >= 100_000_000)
}

/// Whether an answer identifies a record. A `code` or a `status` may only say that the call succeeded.
pub(super) fn says_which_record(answer: &Value, kind: &str) -> bool {
    identity_in(answer, kind).iter().any(|(key, ..)| !["code", "status"].contains(&key.as_str()))
}

/// Whether an answer is only the number 1, which may as well be how many rows were inserted.
pub(super) fn may_be_a_count(answer: &Value) -> bool {
    *answer.get("data").unwrap_or(answer) == 1
}

/// Whether a record that was read has another text in a field that was sent a random one. A server
/// that makes up its own has said so in its answer.
fn has_another_text(node: &Node, done: &CompletedCall, read: &Value) -> bool {
    let (answer, shown) = (done.response().body.to_string(), folded(&read.to_string()));
    let marked =
        Vec::from_iter(node.bindings.iter().filter(|it| it.is_random()).filter_map(|it| {
            Some((it.input.key(), folded(done.sent.get(&it.input.name)?.as_str()?)))
        }));
    let record = record_in(read, &terms(&node.name)).map_or(read, |(_, record)| record);
    let differs = |(key, sent): &(&str, String)| {
        record[*key].as_str().is_some_and(|seen| {
            !sent.contains(&folded(seen)) && !seen.contains("**") && !answer.contains(seen)
        })
    };
    marked.iter().all(|(_, sent)| !shown.contains(sent)) && marked.iter().any(differs)
}

fn is_same_record(made: &Value, read: &Value, kind: &str) -> bool {
    let (made, read) = (identity_in(made, kind), identity_in(read, kind));
    let mut shared =
        made.iter().filter(|(key, ..)| key != "status").filter_map(|(key, _, value)| {
            Some((key, value, &read.iter().find(|other| other.0 == *key)?.2))
        });
    let id = shared.clone().find(|(key, ..)| *key == "id");
    id.map_or_else(
        || shared.all(|(_, own, other)| spelled(own) == spelled(other)),
        |(_, own, other)| spelled(own) == spelled(other),
    )
}

impl PlanRunner {
    /// The value that an extraction gives from a completed call.
    pub(super) fn extracted(&self, node: usize, extraction: &Extraction) -> Option<Value> {
        let done = &self.done[*self.order.get(node)?];
        match extraction.sent() {
            Some(input) => done.sent.get(input).cloned().or(Some(Value::Null)),
            None => extract(&extraction.conversion(), &done.response())
                .ok()
                .filter(|value| *value != ""),
        }
    }

    /// The values that could fill an input, from a call's real answer, which may differ from its
    /// description.
    pub(super) fn actual_extractions(
        &self,
        api: &Api,
        node: usize,
        input: &Input,
    ) -> Vec<Extraction> {
        let (source, done) = (&self.plan.nodes[node], &self.done[self.order[node]]);
        let noun = &api.profiles[source.operation].noun;
        let leaves = leaves_of(&Schema::infer(&done.response().body), noun, &Schemas::new());
        let mut found = extractions_for(
            input,
            noun,
            &leaves,
            &Vec::from_iter(source.bindings.iter().map(|binding| &binding.input)),
        );
        found.retain(|extraction| self.extracted(node, extraction).is_some());
        found
    }

    /// Asks for a new plan, in which an input of the call `user` is filled by another extraction.
    fn lesson(
        &self,
        api: &Api,
        user: &Node,
        binding: &Binding,
        extraction: Extraction,
    ) -> AttemptError {
        let (operation, source) = (
            api.key(user.operation),
            binding.record().map(|node| api.key(self.plan.nodes[node].operation)),
        );
        let note = format!(
            "{} is {} of the answer to {}.",
            binding.input.name,
            extraction.place,
            source.map_or("", String::as_str)
        );
        let known =
            api.all_notes.get(operation).and_then(|notes| notes.rule(&binding.input.name)).cloned();
        let from = source
            .filter(|_| {
                matches!(binding.source, ValueSource::Record { evidence: Evidence::Rule, .. })
            })
            .cloned();
        let rule = Rule {
            from,
            take: Some(extraction.place),
            regex: extraction.regex,
            ..known.unwrap_or(Rule::sending(&binding.input.name))
        };
        AttemptError::Replan(
            Lesson { operation: operation.clone(), note, rules: vec![rule], after: None }.into(),
        )
    }

    /// Checks, before a call, that the answers so far have what it takes from them.
    pub(super) fn check_sources(&self, api: &Api, node: &Node) -> Result<(), AttemptError> {
        for binding in &node.bindings {
            let ValueSource::Record { node: source, extraction, .. } = &binding.source else {
                continue;
            };
            let (key, from) =
                (api.key(node.operation), api.key(self.plan.nodes[*source].operation));
            let refuse = |why: String| {
                ChainError::new(
                    ChainErrorKind::Refused,
                    format!("{key} needs {}, and {why}. Give it with --set", binding.input.name),
                )
                .into()
            };
            if self.extracted(*source, extraction).is_none() {
                // What was sent to a list, such as a filter, is not the id of one of its items.
                let is_list = api.is_read(self.plan.nodes[*source].operation);
                let other = self
                    .actual_extractions(api, *source, &binding.input)
                    .into_iter()
                    .find(|other| !is_list || other.sent().is_none());
                return Err(other.map_or_else(
                    || refuse(format!("the answer to {from} has nothing like it")),
                    |other| self.lesson(api, node, binding, other),
                ));
            }
            if self.done[self.order[*source]].read_back == ReadBack::OtherRecord
                && binding.input.place == Place::Path
                && !api.is_read(node.operation)
            {
                return Err(refuse(format!(
                    "what {from} answered leads to another record, which must not be changed"
                )));
            }
        }
        Ok(())
    }

    /// Reads back the record of a call that has just been done.
    pub(super) async fn confirm(
        &mut self,
        api: &Api,
        caller: &CallContext<'_>,
        at: usize,
    ) -> Result<(), AttemptError> {
        let (node, done) = (self.plan.nodes[at].clone(), self.order[at]);
        if self.done[done].read_back == ReadBack::NotTried && self.done[done].call.succeeded {
            self.done[done].read_back = ReadBack::NotFound;
            if let Some(reader) = &node.reader {
                self.read_back(api, caller, at, reader).await?;
                if node.goal.is_some() && self.done[done].read_back == ReadBack::NotFound {
                    let (key, read) = (api.key(node.operation), api.key(reader.operation));
                    caller.emit(Event::Warning(format!(
                        "{key} is unverified: {read} did not find its record"
                    )));
                }
            }
        }
        let is_judged = node.goal.is_some_and(|goal| !self.plan.goals[goal].assertions.is_empty());
        match self
            .compare(at)
            .into_iter()
            .find(|(_, _, sent, seen)| !is_judged && !is_alike(sent, seen))
        {
            Some((binding, _, sent, seen)) => {
                let (key, name) = (api.key(node.operation), &binding.input.name);
                let message = format!(
                    "{key} was sent {name} = {sent}, but the record has {seen}. The API may ignore that field, or need another call to set it"
                );
                Err(ChainError::new(ChainErrorKind::Refused, caller.values.mask(&message)).into())
            }
            None => Ok(()),
        }
    }

    /// Tries values of the answer as the record's id until `reader` returns the same record. If
    /// that takes another value than the planned one, the error is the lesson.
    async fn read_back(
        &mut self,
        api: &Api,
        caller: &CallContext<'_>,
        at: usize,
        reader: &Node,
    ) -> Result<(), AttemptError> {
        let id = reader.bindings.iter().rposition(|binding| {
            binding.input.place != Place::Header && binding.record() == Some(at)
        });
        let planned = id.and_then(|id| {
            if let ValueSource::Record { extraction, .. } = &reader.bindings[id].source {
                Some(extraction.clone())
            } else {
                None
            }
        });
        let others = id
            .map(|id| self.actual_extractions(api, at, &reader.bindings[id].input))
            .unwrap_or_default();
        let mut tried = Vec::new();
        for extraction in [planned.clone()].into_iter().chain(others.into_iter().map(Some)) {
            let value = extraction
                .as_ref()
                .map(|extraction| self.extracted(at, extraction).map(|value| spelled(&value)));
            if value == Some(None) || tried.contains(&value) || tried.len() >= MOST_READS {
                continue;
            }
            tried.push(value);
            let mut trial = reader.clone();
            if let Some((id, extraction)) = id.zip(extraction.clone()) {
                trial.bindings[id].source =
                    ValueSource::Record { node: at, extraction, evidence: Evidence::Reading };
            }
            let (call, _) =
                caller.send(self.plan.request(api, &trial), self.values(caller, [&trial])).await;
            self.calls.extend(call.clone());
            let Some(read) = call.filter(|call| call.succeeded).and_then(|call| call.response)
            else {
                continue;
            };
            let done = &mut self.done[self.order[at]];
            let (made, kind) = (done.response().body, &self.plan.nodes[at].name);
            // With no id or name to compare, only a text that was made up for it shows that it is ours.
            let is_ours = match says_which_record(&made, kind) {
                true => {
                    is_same_record(&made, &read.body, kind)
                        && !has_another_text(&self.plan.nodes[at], done, &read.body)
                }
                false => {
                    done.sent.values().all(|it| !is_unique(it))
                        || done
                            .sent
                            .values()
                            .any(|it| is_unique(it) && read.body.to_string().contains(&spelled(it)))
                }
            };
            if id.is_some() && !is_ours {
                done.read_back = if extraction == planned {
                    ReadBack::OtherRecord
                } else {
                    done.read_back.clone()
                };
                continue;
            }
            done.read_back = ReadBack::Confirmed(read.body);
            return match id.zip(extraction.clone()).filter(|_| extraction != planned) {
                Some((id, extraction)) => {
                    Err(self.lesson(api, reader, &reader.bindings[id], extraction))
                }
                None => Ok(()),
            };
        }
        Ok(())
    }

    /// Each given input of a call that its record shows too: its JSONPath there, what was sent, and what is shown.
    pub(super) fn compare(&self, at: usize) -> Vec<(&Binding, String, Value, Value)> {
        let (node, done) = (&self.plan.nodes[at], &self.done[self.order[at]]);
        let answer = done.response().body;
        let shown = if let ReadBack::Confirmed(read) = &done.read_back { read } else { &answer };
        let leaves = leaves_of(&Schema::infer(shown), &terms(&node.name), &Schemas::new());
        let is_plain = |binding: &&Binding| {
            binding.is_given()
                && done.call.succeeded
                && binding.input.place == Place::Body
                && binding.input.json_path.len() == 1
                && !e2e_secrets::is_secret_name(binding.input.key())
        };
        let found = node.bindings.iter().filter(is_plain).filter_map(|binding| {
            let path = leaves.iter().rfind(|leaf| leaf.keys == [binding.input.key()])?.path.clone();
            Some((
                binding,
                path.clone(),
                done.call.sent.get(binding.input.key())?.clone(),
                value_at(shown, &path)?,
            ))
        });
        found.collect()
    }
}

/// Whether a record shows the value that was sent. A server may trim it, mask it, change its case,
/// or write a date or a number in its own way.
fn is_alike(sent: &Value, seen: &Value) -> bool {
    match (sent, seen) {
        (Value::String(sent), Value::String(seen)) => {
            let is_date = sent.parse::<jiff::civil::Date>().is_ok()
                || sent.parse::<jiff::Timestamp>().is_ok();
            is_date
                || folded(seen).contains(&folded(sent))
                || (!seen.is_empty() && folded(sent).contains(&folded(seen)))
                || seen.contains("**")
        }
        (Value::Number(sent), Value::Number(seen)) => {
            e2e_config::compare_numbers(&sent.to_string(), &seen.to_string())
                .is_some_and(std::cmp::Ordering::is_eq)
        }
        (Value::Bool(sent), Value::Bool(seen)) => sent == seen,
        _ => true,
    }
}
