//! `anyRecord` and `unlessEmpty` of a `request` step.
//!
//! A list's first record changes with the data, and a new one may have no children yet. So the reads
//! are done again with the next records. An operation that is broken is so for those too.

use e2e_assert::{Verdict, extract};
use e2e_config::{Check, Conversion, Request};
use serde_json::Value;

use super::Executor;
use crate::Call;
use crate::failure::StepFailure;

const FIRST: &str = "[0]";
/// The most records that one step tries, as a multiple of those of one list.
const MOST_LISTS: usize = 4;

/// The reads that may be done again with other records.
pub(super) struct RecordSearch {
    reads: Vec<Read>,
    /// The most records of one list that are tried.
    most: usize,
    /// An `unlessEmpty` list was empty, so no further request is sent.
    has_ended: bool,
}

struct Read {
    step: Request,
    /// The record of its list that is in use.
    position: usize,
    last_call: Option<Call>,
}

impl Default for RecordSearch {
    fn default() -> Self {
        Self { reads: Vec::new(), most: 30, has_ended: false }
    }
}

impl RecordSearch {
    /// Keeps the reads so far from being done again, since something else has happened after them.
    pub(super) fn forget(&mut self) {
        self.reads.clear();
    }
}

impl Read {
    /// The step, with its captures taking the record that is in use.
    fn step_at_position(&self) -> Request {
        let mut step = self.step.clone();
        for capture in step.capture.values_mut() {
            let mut conversion = capture.conversion();
            let item = format!("[{}]", self.position);
            conversion.json = conversion.json.map(|path| path.replacen(FIRST, &item, 1));
            *capture = conversion.into();
        }
        step
    }

    fn has_next(&self, most: usize) -> bool {
        let mut paths = self.step.capture.values().filter_map(|capture| capture.conversion().json);
        let list = paths.find_map(|path| Some(path.split_once(FIRST)?.0.to_owned()));
        let records =
            list.zip(self.last_call.as_ref()).and_then(|(list, call)| value_at(&list, call));
        let count = records.as_ref().and_then(Value::as_array).map_or(0, Vec::len);
        self.step.any_record && self.position + 1 < count.min(most)
    }
}

fn value_at(path: &str, call: &Call) -> Option<Value> {
    extract(&Conversion::default().with_json(Some(path.to_owned())), call.response.as_ref()?).ok()
}

impl Executor<'_> {
    /// Tries no more than this many records of one list.
    pub fn trying_records(mut self, most: usize) -> Self {
        self.search.most = most;
        self
    }

    pub(super) async fn request_on_any_record(
        &mut self,
        request: &Request,
        log: &mut Vec<String>,
    ) -> Result<(), StepFailure> {
        if self.search.has_ended {
            log.push("not sent, since a list was empty".to_owned());
            return Ok(());
        }
        if self.search.reads.is_empty() && !request.any_record && !request.unless_empty {
            return self.request(request, log).await;
        }
        self.search.reads.push(Read { step: request.clone(), position: 0, last_call: None });
        let (last, most) = (self.search.reads.len() - 1, self.search.most);
        // The failure that got furthest says most, and whether its list was only empty.
        let mut furthest: Option<(usize, StepFailure, bool)> = None;
        let (mut at, mut tries, mut lines) = (last, 1, Vec::new());
        loop {
            let outcome = self.read_at(at, &mut lines).await;
            let call = self.search.reads[at].last_call.clone();
            let is_write = call.as_ref().is_some_and(|call| call.is_write);
            match outcome {
                Ok(()) if at < last => {
                    at += 1;
                    self.search.reads[at].position = 0;
                    continue;
                }
                Err(failure)
                    if !is_write && call.as_ref().is_some_and(|it| self.lacks_a_record(it)) =>
                {
                    let is_empty =
                        call.is_some_and(|call| call.succeeded && call.step.unless_empty);
                    if furthest.as_ref().is_none_or(|(known, _, was_empty)| {
                        at > *known || (at == *known && is_empty && !was_empty)
                    }) {
                        furthest = Some((at, failure, is_empty));
                    }
                }
                outcome => {
                    log.extend((tries > 1).then(|| format!("tried {tries} records")));
                    log.extend(lines);
                    self.search.reads.retain(|_| !is_write);
                    return outcome;
                }
            }
            let next = self.search.reads[..=at].iter().rposition(|read| read.has_next(most));
            let Some(next) = next.filter(|_| tries < MOST_LISTS * most) else { break };
            self.search.reads[next].position += 1;
            (at, tries, lines) = (next, tries + 1, Vec::new());
        }
        log.extend((tries > 1).then(|| format!("tried {tries} records")));
        log.extend(lines);
        match furthest {
            Some((_, failure, false)) => Err(failure),
            empty => {
                let list = &self.search.reads[empty.map_or(last, |(at, ..)| at)].step;
                let name = list.operation.as_ref().unwrap_or(&list.path);
                self.warnings
                    .push(format!("{name} lists no such record, so the test proved little"));
                self.search.has_ended = true;
                Ok(())
            }
        }
    }

    /// Does one of the reads. For a later record of its list, the answer is at hand.
    async fn read_at(&mut self, at: usize, log: &mut Vec<String>) -> Result<(), StepFailure> {
        let read = &mut self.search.reads[at];
        let (step, known) = (read.step_at_position(), read.last_call.take());
        let known = known.filter(|_| read.position > 0);
        if let Some((response, call)) = known.and_then(|call| Some((call.response.clone()?, call)))
        {
            let mut call =
                Call { step, captured: Default::default(), verdicts: Vec::new(), ..call };
            let outcome = self.judge(&mut call, response);
            self.search.reads[at].last_call = Some(call);
            return outcome;
        }
        let before = self.calls.len();
        let outcome = self.request(&step, log).await;
        self.search.reads[at].last_call = self.calls[before..].last().cloned();
        outcome
    }

    /// Whether a read failed only because there is no such record, or no such part of one.
    fn lacks_a_record(&mut self, call: &Call) -> bool {
        let checks = &call.step.assertions;
        if !call.succeeded {
            let expects_refusal =
                |check: &Check| check.refused.is_some() || check.status >= Some(300);
            return call.response.as_ref().is_some_and(|it| matches!(it.status, 404 | 409))
                && !checks.iter().any(expects_refusal);
        }
        let mut failed = checks.iter().zip(&call.verdicts).filter(|(_, it)| **it != Verdict::Holds);
        call.step.access_check().is_none()
            && failed.all(|(check, _)| {
                let path = self.values.expand_check(check).ok().and_then(|check| check.json);
                path.is_some_and(|path| path.ends_with(']') && value_at(&path, call).is_none())
            })
    }
}
