//! The result of one test.

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BlockedHost, StepResult};

/// What happened in one test. The details are those of its last attempt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct TestResult {
    /// `PAGE` or `PAGE/INTERACTION`.
    pub id: String,
    /// What it checks, in the words of the site file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The outcome.
    pub status: TestStatus,
    /// The id of the test's page.
    pub page: String,
    /// The page's path, as the site file has it.
    pub path: String,
    /// The account that it ran as, unless that is the default one.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// Where the browser was when the test ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Why the test did not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<String>,
    /// How often it ran.
    pub attempts: u32,
    /// How long all attempts took.
    pub duration_ms: u64,
    /// How long the page took to load.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub load_ms: Option<u64>,
    /// Each step and assertion, in order, beginning with loading the page.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepResult>,
    /// The steps of its page's `before` hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<StepResult>,
    /// The steps of its page's `after` hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<StepResult>,
    /// What became of each `act` step that was reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub acts: Vec<crate::ActResult>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Why the attempts before the last one failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_failures: Vec<Failure>,
    /// Errors in the console and on the network.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<PageIssue>,
    /// Requests that the write guard stopped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_requests: Vec<BlockedRequest>,
    /// The hosts that its pages were kept from, and that nobody has decided about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_hosts: Vec<BlockedHost>,
    /// What deserves attention but did not fail the test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The film strip of its last attempt that failed or, if none did and every test is traced, of the one that passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub film: Vec<crate::FilmFrame>,
    /// The path of that attempt's `trace.zip`, which Playwright's viewer opens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
}

impl TestResult {
    /// All steps in order, each with the name of the hook that it is part of.
    #[doc(hidden)]
    pub fn all_steps(&self) -> impl Iterator<Item = (Option<&'static str>, &StepResult)> {
        let parts =
            [(Some("before"), &self.before), (None, &self.steps), (Some("after"), &self.after)];
        parts.into_iter().flat_map(|(hook, steps)| steps.iter().map(move |step| (hook, step)))
    }
}

/// The outcome of a test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    /// Passed at the first attempt.
    Passed,
    /// Failed at every attempt.
    Failed,
    /// Passed on a retry.
    Flaky,
    /// Not run.
    #[default]
    Skipped,
}

/// Why an attempt failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Failure {
    /// What kind of thing went wrong.
    pub kind: FailureKind,
    /// What went wrong, in one sentence.
    pub message: String,
    /// Each assertion that did not hold, or the target that a step could not use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mismatches: Vec<Mismatch>,
    /// Where the browser was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The path of a JPEG picture of the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

impl Failure {
    /// A failure with nothing but its message.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), mismatches: Vec::new(), url: None, screenshot: None }
    }
}

/// What kind of thing failed a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// An assertion did not hold.
    Assertion,
    /// A step could not be done.
    Step,
    /// The page threw an exception, or one of its requests failed.
    Health,
    /// `actionPolicy` or `confirmActions` stopped a step.
    Policy,
    /// The cache is strict, and an `act` step's recording is missing or no longer fits.
    #[serde(rename = "REPLAY_STALE")]
    ReplayStale,
    /// The browser, the site or the login was unavailable, so the test says nothing about the page.
    Infrastructure,
}

/// The difference between what a test wanted and what the page had.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Mismatch {
    /// What was expected.
    pub expected: String,
    /// What was seen.
    pub seen: String,
    /// What on the page came closest, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closest: Vec<String>,
    /// Whether an action's target matched several elements.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ambiguous: bool,
}

/// An error in the console or on the network.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct PageIssue {
    /// Where it showed.
    pub kind: PageIssueKind,
    /// Whether it failed the test.
    pub severity: Severity,
    /// What happened, such as `GET https://example.com/api answered 500`.
    pub message: String,
    /// The request, or the script that threw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The HTTP status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

impl PageIssue {
    /// One with only what is required.
    pub fn new(kind: PageIssueKind, severity: Severity, message: String) -> Self {
        Self { kind, severity, message, url: None, status: None }
    }
}

/// Where an error showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PageIssueKind {
    /// An uncaught exception or unhandled rejection.
    Exception,
    /// A call of `console.error`.
    Console,
    /// An answer with a 4xx or 5xx status.
    Http,
    /// An answer that the site's `apiSuccess` calls a failure.
    Api,
    /// A request that got no whole answer.
    Connection,
    /// An error message or a spinner on the page.
    Content,
}

/// What an error means for the test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// It fails the test.
    Failure,
    /// It would fail the test, but `knownIssues` excuses it.
    Known,
    /// It is only reported.
    Notice,
}

/// A request that the write guard stopped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct BlockedRequest {
    /// The HTTP method.
    pub method: String,
    /// The URL.
    pub url: String,
}

impl BlockedRequest {
    /// One with only what is required.
    pub fn new(method: String, url: String) -> Self {
        Self { method, url }
    }
}
