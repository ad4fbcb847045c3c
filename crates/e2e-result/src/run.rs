//! The result of a whole run.

use derive_setters::Setters;
use e2e_config::Fanout;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ActOutcome, ApiExploration, BlockedHost, Exploration, TestResult, TestStatus};

/// The version of the result format that this release writes.
pub const RESULT_VERSION: u32 = 1;

/// Everything that one run found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RunResult {
    /// The version of this format.
    pub version: u32,
    /// The run's name. Ids sort by starting time.
    pub run_id: String,
    /// The site's id.
    pub site: String,
    /// The URL that was tested.
    pub base_url: String,
    /// The name of the site's environment that was tested, if one was chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// The commit that the run was started from, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The id of the CI run that it was part of, which all its shards share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ci_run: Option<String>,
    /// The outcome.
    pub status: RunStatus,
    /// Why the run could not go on, when `status` is `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// When the run began, in RFC 3339 form.
    pub started_at: String,
    /// How long the run took.
    pub duration_ms: u64,
    /// The number of tests with each status.
    pub summary: Summary,
    /// The path of the HTML report, if one was written.
    pub report: Option<String>,
    /// What the run asked of a model.
    pub model: ModelUse,
    /// What became of recorded steps.
    pub cache: CacheUse,
    /// How the login was shared among the tests.
    pub auth: AuthUse,
    /// The hosts that pages were kept from, and that nobody has decided about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_hosts: Vec<BlockedHost>,
    /// The hosts that were allowed during the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_hosts: Vec<String>,
    /// What deserves attention but failed nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the site's latest exploration covered and left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
    /// What the latest exploration of the site's API covered and left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_exploration: Option<ApiExploration>,
    /// Which part of the tests this is, if they were split with `--shard`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardOf>,
    /// The selected tests, in the site file's order. A hook of the site that failed is listed too, as `(before)` or `(after)`.
    pub tests: Vec<TestResult>,
}

impl RunResult {
    /// The `error` of a run in which every test has a `skip`. `reason` is that of the first.
    #[doc(hidden)]
    pub fn nothing_checked(reason: &str) -> String {
        format!(
            "every selected test is skipped (\"{reason}\"), so nothing was checked. Remove \"skip\" from the tests that should run, or explore again if exploring ran out of time"
        )
    }
}

/// The part of a suite that one run had.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ShardOf {
    /// Which part it is, from 1.
    pub index: usize,
    /// How many parts there are.
    pub total: usize,
    /// A hash of the whole suite, which is the same for all its parts.
    pub suite: String,
    /// How many tests the whole suite has.
    pub suite_tests: usize,
}

/// The outcome of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// Every test that ran passed, perhaps on a retry.
    Passed,
    /// A test failed.
    Failed,
    /// The browser, the site or a login was unavailable, or every test is skipped.
    #[default]
    Error,
    /// The run was cancelled.
    Interrupted,
}

/// The number of tests with each status.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters,
)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Summary {
    /// All selected tests.
    pub total: usize,
    /// Passed at the first attempt.
    pub passed: usize,
    /// Failed at every attempt.
    pub failed: usize,
    /// Passed on a retry.
    pub flaky: usize,
    /// Not run.
    pub skipped: usize,
}

impl Summary {
    /// Counts the tests by status.
    pub fn of(tests: &[TestResult]) -> Self {
        let count = |status| tests.iter().filter(|test| test.status == status).count();
        Self {
            total: tests.len(),
            passed: count(TestStatus::Passed),
            failed: count(TestStatus::Failed),
            flaky: count(TestStatus::Flaky),
            skipped: count(TestStatus::Skipped),
        }
    }
}

/// What a run asked of a model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ModelUse {
    /// The model's name, if it was called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The number of requests.
    pub calls: u64,
    /// The tokens sent and received.
    pub tokens: u64,
}

/// What became of recorded steps.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters,
)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct CacheUse {
    /// Replayed to the end.
    pub replayed: u64,
    /// Replayed in part and finished by a model.
    pub handed_off: u64,
    /// Had no usable recording.
    pub missed: u64,
}

impl CacheUse {
    /// Counts the `act` steps of the tests' last attempts.
    #[doc(hidden)]
    pub fn of(tests: &[TestResult]) -> Self {
        let count = |outcome| {
            tests.iter().flat_map(|test| &test.acts).filter(|act| act.outcome == outcome).count()
                as u64
        };
        Self {
            replayed: count(ActOutcome::Replayed),
            handed_off: count(ActOutcome::HandedOff),
            missed: count(ActOutcome::Missed),
        }
    }
}

/// How the login was shared. With several accounts, it is the one that was hardest to share.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct AuthUse {
    /// What was planned, or null with no login.
    pub planned_fanout: Option<Fanout>,
    /// What was used.
    pub actual_fanout: Option<Fanout>,
    /// How often a password was sent, for all accounts together.
    #[serde(default)]
    pub logins: usize,
}
