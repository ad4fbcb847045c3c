//! How a run ended, and what is worth a warning.

use e2e_auth::Logins;
use e2e_config::{Fanout, Isolation, SiteConfig};
use e2e_result::{FailureKind, RunStatus, TestResult, TestStatus};

use crate::queue::Halt;

const NOT_RUN: &str = "not run: ";

/// Why a test that should have run did not.
pub(crate) fn not_run(halt: Option<&Halt>) -> String {
    let why = match halt {
        Some(Halt::MaxFailures(limit)) => format!("the limit of {limit} failed tests was reached"),
        Some(Halt::Unavailable(_)) => {
            "the browser, the site or the login was unavailable".to_owned()
        }
        Some(Halt::HookFailed) => "the site's before hook failed".to_owned(),
        Some(Halt::Cancelled) | None => "the run was interrupted".to_owned(),
    };
    format!("{NOT_RUN}{why}")
}

/// Whether a test was skipped because its run ended early, and not by its own `skip`.
pub fn was_left_out(test: &TestResult) -> bool {
    test.skip_reason.as_ref().is_some_and(|why| why.starts_with(NOT_RUN))
}

/// A run whose only failures are the infrastructure's has found nothing wrong with the site.
pub(crate) fn outcome(halt: Option<Halt>, tests: &[TestResult]) -> (RunStatus, Option<String>) {
    let mut failures = tests.iter().filter_map(|test| test.failure.as_ref());
    match halt {
        Some(Halt::Cancelled) => (RunStatus::Interrupted, None),
        Some(Halt::Unavailable(why)) => (RunStatus::Error, Some(why)),
        _ if failures.clone().any(|failure| failure.kind != FailureKind::Infrastructure) => {
            (RunStatus::Failed, None)
        }
        _ => failures.next().map_or((RunStatus::Passed, None), |outage| {
            (RunStatus::Error, Some(outage.message.clone()))
        }),
    }
}

pub(crate) fn warnings_about(tests: &[TestResult], status: RunStatus) -> Vec<String> {
    let is_idle = status == RunStatus::Passed
        && !tests.is_empty()
        && tests.iter().all(|test| test.status == TestStatus::Skipped);
    let idle = is_idle.then(|| "every selected test is skipped, so nothing was checked".to_owned());
    // Among them is why the next run will need the model again, which a green run would hide.
    let of_acts = tests
        .iter()
        .filter(|test| !test.acts.is_empty())
        .flat_map(|test| test.warnings.iter().map(|warning| format!("{}: {warning}", test.id)));
    idle.into_iter().chain(of_acts).collect()
}

pub(crate) fn warning_about_sharing(
    logins: &Logins,
    site: &SiteConfig,
    concurrency: usize,
) -> Option<String> {
    let found = logins.conclusion()?;
    let took_turns = found.actual_fanout == Fanout::SharedSession;
    let why = found.disproved.last().map_or("", |last| last.reason.as_str());
    match found.planned_fanout == found.actual_fanout {
        _ if took_turns && site.isolation == Some(Isolation::Fresh) => {
            Some(format!("the tests took turns in one session although \"isolation\" is \"fresh\", because {why}"))
        }
        false if took_turns => Some(format!("the tests took turns in one session, because {why}")),
        false => Some(format!("the tests each used a copy of a profile, because {why}")),
        true if took_turns && concurrency > 1 && !found.disproved.is_empty() => {
            Some("the tests took turns in one session, as \"runtimeAuth\" says they must. `agent-e2e auth doctor` tries the other ways again".to_owned())
        }
        true => None,
    }
}
