//! A site's tests: what each checks, what is covered, and running, skipping and recording them.

use std::collections::HashSet;

use askama::Template;
use axum::response::Response;
use e2e_config::SiteConfig;
use e2e_project::{ErrorKind, History, ListedTest, RecordOptions, Result};
use e2e_reporter::{Word, count, filters};
use e2e_result::{ApiExploration, Exploration, TestStatus};

use super::visit::{Visit, go_to, path_of};
use crate::task::Task;

#[derive(Template)]
#[template(path = "tests.html", whitespace = "minimize")]
struct Tests<'a> {
    base: String,
    config: &'a SiteConfig,
    /// The tests of each page.
    pages: Vec<&'a [ListedTest]>,
    total: usize,
    history: History,
    /// Whether any environment's last run has failures. The environment is chosen after the page is drawn.
    has_failures: bool,
    explored: Option<Exploration>,
    api: Option<ApiExploration>,
}

impl Tests<'_> {
    /// The class of a test's latest outcome and, if it failed, the path of that failure's page.
    fn outcome(&self, test: &ListedTest) -> (&'static str, Option<String>) {
        match self.history.latest(&test.id) {
            _ if test.skip.is_some() => ("skipped", None),
            Some((run, at)) => {
                let status = run.tests[at].status;
                (
                    status.word(),
                    (status != TestStatus::Passed)
                        .then(|| format!("{}/runs/{}/{at}", self.base, run.run_id)),
                )
            }
            None => ("untested", None),
        }
    }

    /// Where a test's latest outcome comes from, unless that is the usual deployment.
    fn place(&self, test: &ListedTest) -> Option<&str> {
        let (run, _) = self.history.latest(&test.id)?;
        let is_elsewhere =
            run.base_url.trim_end_matches('/') != self.config.base_url.trim_end_matches('/');
        run.environment.as_deref().or(is_elsewhere.then_some(&run.base_url))
    }
}

pub(super) fn list(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let (tests, history, mut seen) = (site.tests(), site.history()?, HashSet::new());
    let repeatable = history.runs.iter().filter(|run| site.can_repeat(run));
    let mut last_runs = repeatable.filter(|run| seen.insert(run.environment.clone()));
    let has_failures = last_runs.any(|run| run.summary.failed > 0);
    let page = Tests {
        base: path_of(&site.name()),
        config: site.config(),
        pages: tests.chunk_by(|one, other| one.page == other.page).collect(),
        total: tests.len(),
        history,
        has_failures,
        explored: site.exploration()?,
        api: site.api_exploration()?,
    };
    visit.site_page(&site, "Tests", &page)
}

pub(super) fn run(visit: &Visit) -> Result<Response> {
    let which = visit.field("which");
    let ticked = visit.fields.iter().filter(|(name, _)| name == "only" && which == "selected");
    let only = Vec::from_iter(ticked.map(|(_, id)| id.clone()));
    if which == "selected" && only.is_empty() {
        return Err(ErrorKind::InvalidInput.because("Tick the tests to run first."));
    }
    visit.start(Task::Run { only, last_failed: which == "failed" }, visit.options(), "/tests")
}

pub(super) fn skip(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    match visit.given("skip") {
        Some(test) => site.skip(
            &test,
            Some(format!(
                "skipped in the console on {}",
                jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now()).date()
            )),
        )?,
        None => site.skip(visit.field("include"), None)?,
    }
    go_to(&(path_of(&site.name()) + "/tests"))
}

pub(super) fn record(visit: &Visit) -> Result<Response> {
    let options =
        RecordOptions::default().with_path(visit.given("path")).with_id(visit.given("name"));
    visit.start(Task::Record(options), visit.options(), "/tests")
}
