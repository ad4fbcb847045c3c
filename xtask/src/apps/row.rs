//! What was measured on one application, and the bar that it must reach.

use std::time::Duration;

use e2e_result::{AuditResult, RunResult, RunStatus, TestStatus};
use serde::{Deserialize, Serialize};

use super::coverage::Coverage;
use crate::saved_row::SavedRow;

const MAX_EXPLORE_SECONDS: f64 = 300.0;
/// Reading and writing have 900 seconds each, and the other tests are then replayed once more.
const MAX_SECONDS_WITH_WRITES: f64 = 2100.0;

/// The least share of faults caught, and of templates covered.
const MIN_PERCENT: usize = 90;

/// `None` is a figure that was not measured.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Row {
    pub(super) app: String,
    pub(super) suite: Option<Suite>,
    pub(super) allowed_writes: bool,
    pub(super) explore_seconds: Option<f64>,
    pub(super) hit_time_limit: bool,
    /// Whether exploring again left the site file alone.
    pub(super) same_again: Option<bool>,
    /// Whether the fingerprint was unchanged.
    pub(super) unharmed: Option<bool>,
    pub(super) replays: Vec<Replay>,
    pub(super) audit: Option<AuditResult>,
    pub(super) coverage: Option<Coverage>,
    pub(super) errors: Vec<String>,
}

/// The size of the generated suite, without what it skips.
#[derive(Serialize, Deserialize)]
pub(super) struct Suite {
    pub(super) pages: usize,
    pub(super) tests: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Replay {
    pub(crate) green: bool,
    pub(super) seconds: f64,
    /// The changes made to the data before it.
    pub(super) after: Vec<String>,
    pub(crate) red: Vec<Red>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Red {
    pub(crate) test: String,
    pub(crate) message: String,
}

impl Suite {
    pub(super) fn of(result: &RunResult) -> Self {
        let ran = || result.tests.iter().filter(|test| test.status != TestStatus::Skipped);
        Self { pages: ran().filter(|test| test.id == test.page).count(), tests: ran().count() }
    }
}

impl Replay {
    pub(crate) fn of(result: &RunResult, time: Duration, after: Vec<String>) -> Self {
        let failed = result.tests.iter().filter_map(|test| {
            let failure = test.failure.as_ref().or(test.earlier_failures.last())?;
            Some(Red { test: test.id.clone(), message: failure.message.clone() })
        });
        let stopped = result.error.clone().map(|message| Red { test: "(run)".into(), message });
        let red: Vec<_> = failed.chain(stopped).collect();
        let green = result.status == RunStatus::Passed && red.is_empty();
        Self { green, seconds: time.as_secs_f64(), after, red }
    }
}

impl Row {
    pub(super) fn median_replay_seconds(&self) -> Option<f64> {
        let mut times: Vec<_> = self.replays.iter().map(|replay| replay.seconds).collect();
        times.sort_by(f64::total_cmp);
        let upper = times.get(times.len() / 2)?;
        Some(upper.midpoint(*times.get((times.len() - 1) / 2)?))
    }

    /// Each way in which the row misses the bar.
    pub(super) fn shortfalls(&self) -> Vec<&'static str> {
        let is_low = |part: usize, whole: usize| whole == 0 || part * 100 < whole * MIN_PERCENT;
        let (audit, coverage) = (self.audit.as_ref(), self.coverage.as_ref());
        let limit = if self.allowed_writes { MAX_SECONDS_WITH_WRITES } else { MAX_EXPLORE_SECONDS };
        let is_slow = self.explore_seconds.is_some_and(|time| time > limit);
        [
            (!self.errors.is_empty(), "not fully measured"),
            (is_slow, "exploring took too long"),
            (self.same_again == Some(false), "exploring again changed the site file"),
            (self.unharmed == Some(false), "the fingerprint changed"),
            (self.replays.iter().any(|replay| !replay.green), "a red replay"),
            (audit.is_some_and(|it| is_low(it.caught, it.injected)), "under 90% of faults caught"),
            (audit.is_some_and(|it| !it.false_alarms.is_empty()), "a false alarm"),
            (
                coverage.is_some_and(|it| is_low(it.covered.len(), it.total())),
                "under 90% of templates covered",
            ),
            (coverage.is_some_and(|it| !it.trespassed.is_empty()), "a test of an off-limits page"),
        ]
        .into_iter()
        .filter_map(|(applies, shortfall)| applies.then_some(shortfall))
        .collect()
    }
}

impl SavedRow for Row {
    fn app(&self) -> &str {
        &self.app
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ninety_percent_reaches_the_bar_and_less_does_not() {
        let shortfalls = |caught, injected| {
            let audit = Some(AuditResult::default().with_caught(caught).with_injected(injected));
            Row { audit, ..Row::default() }.shortfalls()
        };
        assert_eq!(shortfalls(9, 10), [""; 0]);
        assert_eq!(shortfalls(899, 1000), ["under 90% of faults caught"]);
        assert_eq!(shortfalls(0, 0), ["under 90% of faults caught"]);
    }

    #[test]
    fn a_run_that_could_not_go_on_is_red() {
        let result = RunResult::default().with_error(Some("no login".into()));
        let replays = vec![Replay::of(&result, Duration::ZERO, Vec::new())];
        assert_eq!(Row { replays, ..Row::default() }.shortfalls(), ["a red replay"]);
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        let median = |times: &[u64]| {
            let replay = |time| Replay::of(&RunResult::default(), time, Vec::new());
            let replays = times.iter().copied().map(Duration::from_secs).map(replay).collect();
            Row { replays, ..Row::default() }.median_replay_seconds()
        };
        assert_eq!(median(&[9, 1, 2, 4]), Some(3.0));
        assert_eq!(median(&[9, 1, 2]), Some(2.0));
        assert_eq!(median(&[]), None);
    }
}
