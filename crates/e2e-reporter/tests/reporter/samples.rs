//! Results to report on.

use e2e_result::{RunResult, RunStatus, Summary, TestResult, TestStatus};

/// A run with every kind of outcome and note.
pub(crate) fn red() -> RunResult {
    serde_json::from_str(include_str!("red.json")).unwrap()
}

/// A run of `size` tests that passed, four to a page.
pub(crate) fn green(size: usize) -> RunResult {
    let mut run = red().with_status(RunStatus::Passed).with_exploration(None);
    let model = run.tests[0].clone();
    let test = |n: usize| {
        let page = format!("page-{}", n / 4);
        let id = if n.is_multiple_of(4) { page.clone() } else { format!("{page}/action-{n}") };
        model
            .clone()
            .with_id(id)
            .with_path(format!("/{page}"))
            .with_page(page)
            .with_issues(Vec::new())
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
        *test = TestResult::default()
            .with_id(id)
            .with_page(page)
            .with_path(path)
            .with_status(status)
            .with_skip_reason(skip_reason);
    }
    run.summary = Summary::of(&run.tests);
    run
}
