//! What came of making data, or of running a script.

use e2e_assert::Verdict;
use e2e_config::Check;
use e2e_result::{Failure, FailureKind, ModelUse, RunStatus, StepStatus};
use e2e_steps::{Call, Values};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::answer::identity_in;
use crate::api::Api;
use crate::envelope;
use crate::notes::Lesson;

/// The version of the JSON that `api make`, `api run` and `api case` print.
pub const MADE_VERSION: u32 = 1;

/// All that one command did. Secrets are masked in it.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Made {
    /// The version of this format.
    pub version: u32,
    /// The outcome.
    pub status: RunStatus,
    /// The script that was run, or saved.
    pub script: Option<String>,
    /// Whether that script was there already, so that nothing was derived.
    pub reused: bool,
    /// How often a refused call was adjusted.
    pub repairs: usize,
    /// What was found out.
    pub lessons: Vec<Lesson>,
    /// What was asked of a model.
    pub model: ModelUse,
    /// Each run of the chain that began.
    pub chains: Vec<Chain>,
}

/// One run of a chain of calls.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Chain {
    /// The values that it was given.
    pub set: Value,
    /// What it made, in order.
    pub records: Vec<Record>,
    /// Its variables at the end.
    pub outputs: Value,
    /// What became of each assertion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckResult>,
    /// Why it did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ChainError>,
    /// Each call's `method`, `url`, `sent`, `status` and `answer`, refused ones too.
    pub calls: Vec<Value>,
}

/// Something that a call made.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// What it is, such as `order`.
    pub kind: String,
    /// The call that made it.
    pub operation: String,
    /// The fields that identify it.
    pub fields: Map<String, Value>,
    /// Whether it was removed again.
    pub removed: bool,
    /// Why it is still there, if it should have been removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    /// The service and the path at which it can be deleted.
    #[serde(skip)]
    pub(crate) address: Option<(Option<String>, String)>,
}

/// The verdict of one assertion.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// What it stands for in a written test case.
    pub about: Option<String>,
    /// The assertion, in words.
    pub expected: String,
    /// `skipped` if the chain ended before it.
    pub status: StepStatus,
    /// What was seen instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
}

/// Why a chain did not finish.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ChainError {
    /// What kind of thing went wrong.
    pub kind: ChainErrorKind,
    /// What went wrong, and what to do.
    pub message: String,
}

/// What kind of thing ended a chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChainErrorKind {
    /// The server refused a call, or did not do what was asked.
    Refused,
    /// A write may or may not have been done. It is never sent again.
    InDoubt,
    /// The server, the login or the model was unavailable.
    Unavailable,
    /// The API cannot do it, or the site's settings forbid it.
    Unsupported,
    /// It was cancelled.
    Interrupted,
}

impl ChainError {
    /// A setback of a kind.
    pub fn new(kind: ChainErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The setback for a failed step. `call` is the step's call, if it was sent.
    pub(crate) fn of(failure: &Failure, call: Option<&Call>, values: &Values) -> Self {
        let status = call.and_then(|call| call.response.as_ref()).map(|response| response.status);
        let unsuccessful =
            call.filter(|call| call.is_write && !call.succeeded && status < Some(300));
        let doubt =
            unsuccessful.and_then(|call| envelope::why_in_doubt(&call.response.as_ref()?.body));
        let why = doubt.map(|why| format!(". {why}")).unwrap_or_default();
        let (kind, next) = match failure.kind {
            _ if doubt.is_some() || call.is_some_and(Call::is_in_doubt) => (
                ChainErrorKind::InDoubt,
                ". Whether it was done is unknown, so it was not sent again. Look at the site before you repeat it",
            ),
            FailureKind::Infrastructure => {
                (ChainErrorKind::Unavailable, ". Check that the service is running")
            }
            _ if status == Some(401) => (
                ChainErrorKind::Unavailable,
                ". Check \"headers\" in the site file, and the variables that they refer to",
            ),
            _ if call.is_none() => (ChainErrorKind::Unsupported, ""),
            _ => (ChainErrorKind::Refused, ""),
        };
        let message = match call.filter(|call| {
            !call.succeeded && call.response.is_some() && failure.kind == FailureKind::Step
        }) {
            Some(call) => format!("{} {}", name_of(call), call.outcome(values)),
            None => failure.message.clone(),
        };
        Self::new(kind, values.mask(&format!("{}{why}{next}", message.trim_end_matches('.'))))
    }
}

pub(crate) fn name_of(call: &Call) -> String {
    call.step.operation.clone().unwrap_or_else(|| format!("{} {}", call.step.method(), call.url))
}

impl Record {
    /// What a call made, if anything.
    pub(crate) fn of(call: &Call, api: &Api, values: &Values) -> Option<Self> {
        let response = call.response.as_ref().filter(|_| call.succeeded && call.is_write)?;
        let kind = call.step.makes.clone()?;
        let fields = [&response.body, &call.sent]
            .map(|body| identity_in(body, &kind))
            .into_iter()
            .find(|found| !found.is_empty());
        let mut fields: Map<_, _> = fields
            .into_iter()
            .flatten()
            .map(|(key, _, value)| (key, values.mask_json(&value)))
            .collect();
        if fields.is_empty() {
            fields.insert("url".to_owned(), values.mask(&call.url).into());
        }
        // An operation that answers 201 for a new record answers 200 for one that was there.
        let documented = call
            .step
            .operation
            .as_ref()
            .and_then(|key| api.position(key))
            .map(|at| api.operations()[at].status);
        let was_there = documented == Some(201) && response.status == 200;
        let address = call
            .delete_at
            .clone()
            .filter(|_| !was_there)
            .map(|path| (call.step.origin.clone(), path));
        let left = was_there.then(|| "it may have been there before".to_owned());
        Some(Self { kind, operation: name_of(call), fields, address, left, removed: false })
    }

    /// The record, marked as removed if one of the calls that came after it has deleted it. An
    /// earlier one may have deleted another record with the same id.
    pub(crate) fn after(self, later: &[Call]) -> Self {
        let deletes =
            |call: &Call| self.address.as_ref().is_some_and(|(_, path)| call.deletes(path));
        Self { removed: later.iter().any(deletes), ..self }
    }
}

impl CheckResult {
    /// A check with its verdict, or with none if it was not reached.
    pub fn of(check: &Check, verdict: Option<&Verdict>, values: &Values) -> Self {
        let (status, seen) = match verdict {
            Some(Verdict::Holds) => (StepStatus::Passed, None),
            Some(Verdict::Fails { seen }) => (StepStatus::Failed, Some(values.mask(seen))),
            None => (StepStatus::Skipped, None),
        };
        let expected =
            values.clone().expand(&check.to_string()).unwrap_or_else(|_| check.to_string());
        Self { about: check.about.clone(), expected: values.mask(&expected), status, seen }
    }
}

impl Chain {
    /// Whether it finished, and every assertion held.
    pub fn has_passed(&self) -> bool {
        self.error.is_none() && self.checks.iter().all(|check| check.status == StepStatus::Passed)
    }
}

impl Made {
    /// The outcome of these chains.
    pub fn of(chains: Vec<Chain>) -> Self {
        let has = |kind| {
            chains.iter().any(|chain| chain.error.as_ref().is_some_and(|error| error.kind == kind))
        };
        let status = match () {
            () if chains.iter().all(Chain::has_passed) => RunStatus::Passed,
            () if has(ChainErrorKind::Interrupted) => RunStatus::Interrupted,
            () if has(ChainErrorKind::Unavailable) || has(ChainErrorKind::InDoubt) => {
                RunStatus::Error
            }
            () => RunStatus::Failed,
        };
        Self { version: MADE_VERSION, status, chains, ..Self::default() }
    }
}
