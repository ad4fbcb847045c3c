//! How numbers and outcomes are worded, the same in every format.

use e2e_result::{
    ExplorePhase, FailureKind, PageIssue, PageIssueKind, RunStatus, Severity, StepStatus,
    StopReason, Summary, TestStatus,
};

/// A number with its noun: `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// What was asked of a model, such as `AI 4.1k tokens · 2 model calls · NAME`, if anything was.
pub fn model_line(used: &e2e_result::ModelUse) -> Option<String> {
    let tokens = match used.tokens {
        0..1000 => used.tokens.to_string(),
        1000..999_950 => format!("{:.1}k", used.tokens as f64 / 1e3),
        _ => format!("{:.1}M", used.tokens as f64 / 1e6),
    };
    let calls = count(used.calls.try_into().unwrap_or(usize::MAX), "model call");
    let name = used.name.as_ref().map(|name| format!(" · {}", crate::inert_line(name)));
    (used.calls > 0).then(|| format!("AI {tokens} tokens · {calls}{}", name.unwrap_or_default()))
}

/// What became of the `act` steps, such as `Cache 4 replayed · 1 handed off · 1 missed`, if there were any.
pub fn cache_line(used: &e2e_result::CacheUse) -> Option<String> {
    let e2e_result::CacheUse { replayed, handed_off, missed, .. } = used;
    (*used != Default::default())
        .then(|| format!("Cache {replayed} replayed · {handed_off} handed off · {missed} missed"))
}

/// A length of time: `80 ms`, `1.2 s`, `2 min 5 s`.
pub fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        1_000..60_000 => format!("{}.{} s", ms / 1_000, ms % 1_000 / 100),
        _ => format!("{} min {} s", ms / 60_000, ms % 60_000 / 1_000),
    }
}

/// The counts that are not zero: `12 passed, 1 failed`.
pub fn tally(summary: Summary) -> String {
    let parts: Vec<_> = counts(&summary)
        .into_iter()
        .filter(|(_, number)| *number > 0)
        .map(|(word, number)| format!("{number} {word}"))
        .collect();
    if parts.is_empty() { "no tests".to_owned() } else { parts.join(", ") }
}

/// What exploring does in a phase.
pub fn phase_name(phase: ExplorePhase) -> &'static str {
    match phase {
        ExplorePhase::LoggingIn => "Logging in",
        ExplorePhase::Crawling => "Opening pages",
        ExplorePhase::Observing => "Looking at each page again",
        ExplorePhase::Verifying => "Verifying the new tests",
        ExplorePhase::TryingLists => "Searching, sorting and paging the lists",
        ExplorePhase::Writing => "Creating, editing and deleting records",
        _ => "Exploring",
    }
}

/// Why exploring ended early, as the end of the sentence "Exploring stopped …".
pub fn stop_reason(reason: StopReason) -> &'static str {
    match reason {
        StopReason::TimeLimit => "at the time limit",
        StopReason::PageLimit => "at the page limit",
        StopReason::Interrupted => "when it was interrupted",
        _ => "early",
    }
}

/// Each outcome's word, with the number of tests that had it.
pub fn counts(summary: &Summary) -> [(&'static str, usize); 4] {
    [
        ("passed", summary.passed),
        ("failed", summary.failed),
        ("flaky", summary.flaky),
        ("skipped", summary.skipped),
    ]
}

/// The word for an outcome or a kind.
pub trait Word {
    /// The word. That of an outcome is also the class that colours it.
    fn word(&self) -> &'static str;
}

impl Word for TestStatus {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Skipped => "skipped",
        }
    }
}

impl Word for RunStatus {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed | Self::Error => "failed",
            Self::Interrupted => "flaky",
        }
    }
}

impl Word for StepStatus {
    fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

impl Word for FailureKind {
    fn word(&self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Step => "step",
            Self::Health => "health",
            Self::ReplayStale => "REPLAY_STALE",
            Self::Policy => "policy",
            Self::Infrastructure => "infrastructure",
            _ => "failure",
        }
    }
}

impl Word for PageIssue {
    fn word(&self) -> &'static str {
        match (self.severity, self.kind) {
            (Severity::Known, _) => "known issue",
            (_, PageIssueKind::Exception) => "exception",
            (_, PageIssueKind::Console) => "console",
            (_, PageIssueKind::Http) => "HTTP",
            (_, PageIssueKind::Api) => "API",
            (_, PageIssueKind::Connection) => "connection",
            _ => "error",
        }
    }
}

/// An RFC 3339 time as people read it.
pub(crate) fn moment(time: &str) -> String {
    match time.parse::<jiff::Timestamp>() {
        Ok(time) => time.strftime("%-d %b %Y, %H:%M UTC").to_string(),
        Err(_) => time.to_owned(),
    }
}

/// How a run went, in a sentence.
pub fn headline(status: RunStatus, summary: Summary) -> String {
    let Summary { total, passed, failed, flaky, skipped, .. } = summary;
    let tests = count(total, "test");
    match status {
        _ if skipped >= total => "No test ran".to_owned(),
        RunStatus::Error | RunStatus::Interrupted => format!("{} of {tests} ran", total - skipped),
        _ if failed > 0 => format!("{failed} of {tests} failed"),
        _ if skipped > 0 || total == 1 => format!("{} passed", count(passed + flaky, "test")),
        _ => format!("All {tests} passed"),
    }
}

/// How a run went, in a word or three.
pub fn verdict(status: RunStatus) -> &'static str {
    use e2e_result::RunStatus::{Error, Failed, Interrupted, Passed};
    match status {
        Passed => "Passed",
        Failed => "Failed",
        Error => "Could not finish",
        Interrupted => "Interrupted",
    }
}
