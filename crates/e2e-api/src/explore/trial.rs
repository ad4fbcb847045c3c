//! Running the steps of a test once, as a replay would.

use e2e_config::{Check, Request, spelled};
use e2e_result::FailureKind;
use e2e_steps::{Call, Executor, Values, WriteGuard};
use serde_json::Value;

use super::Explorer;
use crate::answer::value_at;

/// Fewer than a replay tries, so that a test still finds its record after others were added.
const MOST_RECORDS: usize = 8;

/// What came of some steps.
pub(super) struct Trial {
    /// The last call of each step that was sent.
    pub(super) calls: Vec<Call>,
    /// Why a step failed, with secrets masked.
    pub(super) failure: Option<(FailureKind, String)>,
    /// Whether it was the last step that was sent last.
    pub(super) is_complete: bool,
    pub(super) values: Values,
    pub(super) left_behind: Vec<String>,
}

impl Trial {
    pub(super) fn has_passed(&self) -> bool {
        self.failure.is_none() && self.is_complete
    }

    /// The call of the last step, if that was answered.
    pub(super) fn last(&self) -> Option<&Call> {
        self.calls.last().filter(|call| self.is_complete && call.response.is_some())
    }

    pub(super) fn status(&self) -> u16 {
        self.calls.last().and_then(|call| call.response.as_ref()).map_or(0, |answer| answer.status)
    }

    /// The body of the last answer.
    pub(super) fn body(&self) -> &Value {
        self.calls.last().map_or(&Value::Null, body_of)
    }

    /// Why it failed, in words that hold none of the site's records.
    pub(super) fn why(&self) -> String {
        match (&self.failure, self.calls.last()) {
            (Some((FailureKind::Policy, _)), _) => {
                "the write guard or a policy stops it".to_owned()
            }
            (Some((FailureKind::Infrastructure, _)), _) => {
                "it gave no whole answer in time".to_owned()
            }
            (_, Some(call)) if !call.succeeded => {
                let name = call.step.operation.as_deref().filter(|_| !self.is_complete);
                let as_what = if self.status() < 300 { ", as a failure" } else { "" };
                format!("{} answers {}{as_what}", name.unwrap_or("it"), self.status())
            }
            (_, Some(call)) if call.is_write => {
                "its answer does not say which record it made".to_owned()
            }
            (_, Some(_)) => "no record was found to try it on".to_owned(),
            (failure, None) => failure.clone().map(|(_, message)| message).unwrap_or_default(),
        }
    }
}

pub(super) fn body_of(call: &Call) -> &Value {
    call.response.as_ref().map_or(&Value::Null, |answer| &answer.body)
}

impl<'a> Explorer<'a> {
    /// Runs steps under the write guard.
    pub(super) async fn read(&self, steps: &[Request]) -> Trial {
        let guard = WriteGuard::strict(self.site).into_filter();
        self.run(&mut self.executor().with_request_guard(Some(guard)), steps).await
    }

    pub(super) fn executor(&self) -> Executor<'a> {
        self.caller
            .executor_at(self.site, self.caller.values.with_own_secrets())
            .trying_records(MOST_RECORDS)
    }

    /// Runs steps up to the first that fails.
    pub(super) async fn run(&self, executor: &mut Executor<'_>, steps: &[Request]) -> Trial {
        let (mut calls, mut failure) = (Vec::new(), None);
        for step in steps {
            let before = executor.calls().len();
            let outcome =
                Box::pin(executor.step(&self.caller.logged_in(step.clone()).into())).await;
            let mut sent = executor.calls()[before..].iter();
            calls.extend(
                sent.rfind(|call| call.step.path == step.path && call.step.query == step.query)
                    .cloned(),
            );
            failure = outcome.err().map(|it| (it.kind, executor.values().mask(&it.message)));
            if failure.is_some() {
                break;
            }
        }
        let (is_complete, values) = (calls.len() == steps.len(), executor.values().clone());
        Trial { calls, failure, is_complete, values, left_behind: Vec::new() }
    }

    /// The assertions that a call is refused as this one was, if it was refused for what it asked.
    pub(super) fn refusal_in(&self, call: &Call) -> Option<Vec<Check>> {
        let answer = call.response.as_ref().filter(|_| !call.succeeded)?;
        let status = Check::default().with_status(Some(answer.status));
        match answer.status {
            401 | 405 | 408 | 429 => None,
            400..500 => Some(vec![status]),
            ..300 => {
                let path = &self.site.api_success.as_ref()?.path;
                let code = value_at(&answer.body, path)
                    .filter(|code| !spelled(code).starts_with("401"))?;
                Some(vec![status, equals(path, e2e_values::literal(&code))])
            }
            _ => None,
        }
    }

    /// The assertions that a read finds no record, if this one found none. Some APIs say so with an
    /// empty answer.
    pub(super) fn absence_in(&self, call: &Call) -> Option<Vec<Check>> {
        let body = body_of(call);
        let is_empty =
            |value: &Value| value.is_null() || *value == "" || *value == serde_json::json!({});
        let (path, payload) = body.get("data").map_or(("$", body), |data| ("$.data", data));
        let empty =
            (call.succeeded && is_empty(payload)).then(|| vec![equals(path, payload.clone())]);
        self.refusal_in(call).or(empty)
    }
}

pub(super) fn equals(path: &str, value: Value) -> Check {
    Check::default().with_json(Some(path.to_owned())).with_equals(Some(value))
}

pub(super) fn exists(path: &str, is_there: bool) -> Check {
    Check::default().with_json(Some(path.to_owned())).with_exists(Some(is_there))
}

pub(super) fn variable(name: &str) -> String {
    format!("${{vars.{name}}}")
}

/// A variable as it stands in a JSONPath's filter, if it holds a value such as `sample`.
pub(super) fn in_filter(name: &str, sample: &Value) -> String {
    if sample.is_string() { format!("'{}'", variable(name)) } else { variable(name) }
}
