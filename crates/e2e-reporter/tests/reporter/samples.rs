//! Results to report on.

use e2e_result::{RunResult, RunStatus, Summary, TestResult, TestStatus};

/// A run with every kind of outcome and note.
pub(crate) fn red() -> RunResult {
    serde_json::from_str(include_str!("red.json")).unwrap()
}

/// A run of `size` tests that passed, four to a page.
pub(crate) fn green(size: usize) -> RunResult {
    let mut run = RunResult { status: RunStatus::Passed, exploration: None, ..red() };
    let model = run.tests[0].clone();
    let test = |n: usize| {
        let page = format!("page-{}", n / 4);
        let id = if n.is_multiple_of(4) { page.clone() } else { format!("{page}/action-{n}") };
        TestResult { id, path: format!("/{page}"), page, issues: Vec::new(), ..model.clone() }
    };
    run.tests = (0..size).map(test).collect();
    run.summary = Summary::of(&run.tests);
    run.warnings.clear();
    run
}

/// A run whose site was down.
pub(crate) fn down() -> RunResult {
    let mut run = green(2);
    run.status = RunStatus::Error;
    run.error = Some("https://shop.example.com refused the connection. Start the site.".into());
    for test in &mut run.tests {
        let TestResult { id, page, path, .. } = test.clone();
        let (status, skip_reason) = (TestStatus::Skipped, Some("the site was unavailable".into()));
        *test = TestResult { id, page, path, status, skip_reason, ..TestResult::default() };
    }
    run.summary = Summary::of(&run.tests);
    run
}
