//! JUnit XML for CI systems.

use std::time::Duration;

use e2e_result::{Failure, FailureKind, RunResult, RunStatus, TestResult, TestStatus};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::words::Word;
use crate::{RenderError, failure_text, inert_line};

/// The run as one test suite that is named after the site.
///
/// Infrastructure failures are errors, and the earlier attempts of a flaky test are `flakyFailure`
/// elements. A run that did not finish and has no failed test gets one more case, `(run)`, with an
/// error: otherwise a CI system would show its skipped tests as a success.
pub fn junit(result: &RunResult) -> Result<String, RenderError> {
    let site = inert_line(&result.site);
    let mut suite = TestSuite::new(&site);
    suite.timestamp = result.started_at.parse().ok();
    suite.set_time(Duration::from_millis(result.duration_ms));
    suite.add_property(("runId", inert_line(&result.run_id).as_str()));
    suite.add_property(("baseUrl", inert_line(&result.base_url).as_str()));
    suite.add_test_cases(result.tests.iter().map(|test| case(&site, test)));
    if suite.failures + suite.errors == 0 {
        suite.add_test_cases(unfinished(&site, result));
    }
    let notes: Vec<_> =
        result.error.iter().chain(&result.warnings).map(|n| inert_line(n)).collect();
    if !notes.is_empty() {
        suite.set_system_err(notes.join("\n"));
    }

    let mut report = Report::new("agent-e2e");
    (report.timestamp, report.time) = (suite.timestamp, suite.time);
    report.add_test_suite(suite);
    report.to_string().map_err(|error| RenderError::new("JUnit", error))
}

fn unfinished(site: &str, result: &RunResult) -> Option<TestCase> {
    let reason = match result.status {
        RunStatus::Passed | RunStatus::Failed => return None,
        RunStatus::Error => result.error.as_deref().unwrap_or("the run could not finish"),
        RunStatus::Interrupted => "the run was interrupted",
    };
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(inert_line(reason)).set_type(FailureKind::Infrastructure.word());
    let mut case = TestCase::new("(run)", status);
    case.set_classname(site).set_time(Duration::ZERO);
    Some(case)
}

fn case(site: &str, test: &TestResult) -> TestCase {
    let mut status = match test.status {
        TestStatus::Passed | TestStatus::Flaky => TestCaseStatus::success(),
        TestStatus::Skipped => TestCaseStatus::skipped(),
        TestStatus::Failed => {
            TestCaseStatus::non_success(test.failure.as_ref().map_or(NonSuccessKind::Failure, kind))
        }
    };
    if let Some(reason) = &test.skip_reason {
        status.set_message(inert_line(reason));
    }
    if let Some(failure) = &test.failure {
        status.set_message(inert_line(&failure.message)).set_type(failure.kind.word());
        status.set_description(failure_text(failure));
    }
    status.add_reruns(test.earlier_failures.iter().map(rerun));

    let mut case = TestCase::new(inert_line(&test.id), status);
    case.set_classname(format!("{site}.{}", inert_line(&test.page)));
    case.set_time(Duration::from_millis(test.duration_ms));
    if let Some(description) = &test.description {
        case.add_property(("description", inert_line(description).as_str()));
    }
    if test.status == TestStatus::Flaky {
        case.add_property(("flaky", "true"));
    }
    let trace = (test.status == TestStatus::Failed).then(|| trace(test));
    case.system_out = trace.filter(|trace| !trace.is_empty()).map(Into::into);
    case
}

fn rerun(failure: &Failure) -> TestRerun {
    let mut rerun = TestRerun::new(kind(failure));
    rerun.set_message(inert_line(&failure.message)).set_type(failure.kind.word());
    rerun.set_description(failure_text(failure));
    rerun
}

fn kind(failure: &Failure) -> NonSuccessKind {
    match failure.kind {
        FailureKind::Infrastructure => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    }
}

/// The steps, errors and blocked requests of a test, one on each line.
fn trace(test: &TestResult) -> String {
    let steps = test.all_steps().map(|(hook, step)| {
        let hook = hook.map(|name| format!(" ({name} hook)")).unwrap_or_default();
        format!("{}: {}{hook}", step.status.word(), step.title)
    });
    let issues = test.issues.iter().map(|issue| format!("{}: {}", issue.word(), issue.message));
    let blocked =
        test.blocked_requests.iter().map(|sent| format!("blocked: {} {}", sent.method, sent.url));
    let mut lines: Vec<_> =
        steps.chain(issues).chain(blocked).map(|line| inert_line(&line)).collect();
    let screenshot = test.failure.as_ref().and_then(|failure| failure.screenshot.as_ref());
    for path in screenshot.into_iter().chain(&test.trace) {
        lines.push(format!("[[ATTACHMENT|{}]]", inert_line(path)));
    }
    lines.join("\n")
}
