//! A site's runs: their history, one run, and one failure with its film strip.

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use e2e_config::SiteConfig;
use e2e_project::{Result, Site, TestHistory};
use e2e_reporter::{Word, duration, filters, headline, tally, verdict};
use e2e_result::{FailureKind, RunResult, TestResult, TestStatus};

use super::visit::{Visit, not_found, path_of};
use crate::task::Task;

const MOST_SLOW_TESTS: usize = 5;

#[derive(Template)]
#[template(path = "runs.html", whitespace = "minimize")]
struct Runs<'a> {
    base: String,
    config: &'a SiteConfig,
    runs: &'a [RunResult],
    flaky: Vec<TestHistory>,
    slow: Vec<TestHistory>,
}

#[derive(Template)]
#[template(path = "run.html", whitespace = "minimize")]
struct Run<'a> {
    base: String,
    run: &'a RunResult,
    environment: Option<String>,
}

#[derive(Template)]
#[template(path = "failure.html", whitespace = "minimize")]
struct Failure<'a> {
    base: String,
    run: &'a RunResult,
    test: &'a TestResult,
    environment: Option<String>,
    /// HTML.
    detail: String,
}

impl Runs<'_> {
    /// The length of a test's bar, as a percentage of the slowest one's.
    fn share(&self, test: &TestHistory) -> u64 {
        test.median_ms.saturating_mul(100) / self.slow.first().map_or(1, |it| it.median_ms.max(1))
    }
}

/// The tests that failed, and then those that passed only on a retry, each with its place in the run.
pub(super) fn failures(run: &RunResult) -> Vec<(usize, &TestResult)> {
    let with = |status| run.tests.iter().enumerate().filter(move |(_, test)| test.status == status);
    with(TestStatus::Failed).chain(with(TestStatus::Flaky)).collect()
}

/// Whether a failure may come from an intended change, and is not only an error on the page.
pub(super) fn may_be_intended(test: &TestResult) -> bool {
    test.failure.as_ref().is_some_and(|failure| failure.kind != FailureKind::Health)
}

pub(super) fn has_intended_ones(run: &RunResult) -> bool {
    run.tests.iter().any(may_be_intended)
}

/// The environment in which a run is repeated, which is empty for the usual one. A run of another address has none.
pub(super) fn environment_of(run: &RunResult, site: &Site) -> Option<String> {
    site.can_repeat(run).then(|| run.environment.clone().unwrap_or_default())
}

pub(super) fn history(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let history = site.history()?;
    let slow = history.slowest_tests().into_iter().take(MOST_SLOW_TESTS).collect();
    let (base, config) = (path_of(&site.name()), site.config());
    visit.site_page(
        &site,
        "Runs",
        &Runs { base, config, runs: &history.runs, flaky: history.flaky_tests(), slow },
    )
}

pub(super) fn one(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let run = &site.stored_run(visit.param("run"))?;
    let environment = environment_of(run, &site);
    visit.site_page(&site, "Runs", &Run { base: path_of(&site.name()), run, environment })
}

pub(super) fn failure(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let run = &site.stored_run(visit.param("run"))?;
    let Some(test) = visit.param("test").parse().ok().and_then(|at: usize| run.tests.get(at))
    else {
        return not_found(visit);
    };
    // A trace is a file on this machine, and takes a terminal to open.
    let detail =
        e2e_reporter::failure_html(run, &test.clone().with_trace(None), visit.translator.language)?;
    let (base, environment) = (path_of(&site.name()), environment_of(run, &site));
    visit.site_page(&site, "Runs", &Failure { base, run, test, environment, detail })
}

pub(super) fn report(visit: &Visit) -> Result<Response> {
    let run = visit.site()?.stored_run(visit.param("run"))?;
    Ok(Html(e2e_reporter::html_in(&run, visit.translator.language)?).into_response())
}

pub(super) fn review(visit: &Visit) -> Result<Response> {
    visit.start(Task::Review, visit.options(), "/runs")
}
