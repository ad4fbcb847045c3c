//! The HTML report: one file with no scripts and nothing external.

mod figures;
mod film;
mod operations;
mod records;
mod screenshots;

use askama::Template;
use e2e_result::{
    Failure, LEFT_BEHIND, RunResult, Severity, StepResult, StepStatus, Summary, TestResult,
    TestStatus,
};

use self::figures::{Coverage, PageTests, Timings};
use self::film::Film;
use self::screenshots::Screenshots;
use crate::words::{self, Word};
use crate::{Language, RenderError, count, filters};

/// Failed and flaky tests past this many, each, get one line in the list of all tests.
const MAX_DETAILED: usize = 100;

/// A run with more tests than this leaves out the steps of those that passed.
const MAX_TESTS_WITH_STEPS: usize = 300;

/// The most entries of one test's errors, blocked requests or step log.
const MAX_PER_TEST: usize = 20;

/// The most rows of one table of notes.
const MAX_ROWS: usize = 200;

/// The most that is embedded of the screenshots, and of the film strips.
const MAX_SCREENSHOT_BYTES: u64 = 6 << 20;
const MAX_FILM_BYTES: u64 = 10 << 20;

/// The report as one HTML document. Screenshots are read and embedded; a missing one is left out.
pub fn html(result: &RunResult) -> Result<String, RenderError> {
    html_in(result, Language::English)
}

/// The same in a language of your choice. What a page said, and sentences that are not known, stay as they are.
pub fn html_in(result: &RunResult, language: Language) -> Result<String, RenderError> {
    let page = filters::render(&Report::of(result, language), language.translator());
    page.map_err(|error| RenderError::new("HTML", error))
}

/// The report's style sheet.
pub const STYLES: &str = include_str!("../../templates/report.css");

/// One failed or flaky test with its film strip first, for a page that has [`STYLES`].
pub fn failure_html(
    run: &RunResult,
    test: &TestResult,
    language: Language,
) -> Result<String, RenderError> {
    let mut pictures = [MAX_SCREENSHOT_BYTES, MAX_FILM_BYTES].map(Screenshots::up_to);
    let [screenshots, frames] = &mut pictures;
    let page = OneFailure { run, detail: Detail::of(0, test, screenshots, frames) };
    filters::render(&page, language.translator()).map_err(|error| RenderError::new("HTML", error))
}

#[derive(Template)]
#[template(path = "failure.html", whitespace = "minimize")]
struct OneFailure<'a> {
    run: &'a RunResult,
    detail: Detail<'a>,
}

#[derive(Template)]
#[template(path = "report.html", whitespace = "minimize")]
struct Report<'a> {
    language: Language,
    run: &'a RunResult,
    summary: Summary,
    failed: Vec<Detail<'a>>,
    flaky: Vec<Detail<'a>>,
    pages: Vec<PageTests<'a>>,
    coverage: Coverage,
    kinds: records::Kinds<'a>,
    operations: operations::Operations<'a>,
    left_behind: Vec<String>,
    timings: Timings<'a>,
    healed: Vec<(&'a TestResult, &'a StepResult, &'a str)>,
    notices: Vec<figures::Notice<'a>>,
}

/// A failed or flaky test in full.
struct Detail<'a> {
    test: &'a TestResult,
    /// The test's place in the run, which names its anchor: ids are the user's text.
    index: usize,
    last: Option<Attempt<'a>>,
    earlier: Vec<Attempt<'a>>,
    film: Film<'a>,
}

struct Attempt<'a> {
    failure: &'a Failure,
    /// In base 64.
    picture: Option<String>,
}

impl<'a> Report<'a> {
    fn of(run: &'a RunResult, language: Language) -> Self {
        let mut screenshots = Screenshots::up_to(MAX_SCREENSHOT_BYTES);
        let mut frames = Screenshots::up_to(MAX_FILM_BYTES);
        let mut details = |status| -> Vec<_> {
            let tests = run.tests.iter().enumerate().filter(|(_, test)| test.status == status);
            let tests = tests.take(MAX_DETAILED);
            tests
                .map(|(index, test)| Detail::of(index, test, &mut screenshots, &mut frames))
                .collect()
        };
        let pages = figures::by_page(&run.tests);
        let healed = run.tests.iter().flat_map(|test| {
            test.all_steps()
                .filter_map(move |(_, step)| Some((test, step, step.healed.as_deref()?)))
        });
        Self {
            language,
            run,
            summary: Summary::of(&run.tests),
            failed: details(TestStatus::Failed),
            flaky: details(TestStatus::Flaky),
            coverage: Coverage::of(&pages),
            kinds: records::Kinds::of(run),
            operations: operations::Operations::of(run),
            left_behind: records::left_behind(run),
            timings: Timings::of(&pages),
            healed: healed.collect(),
            notices: figures::notices(&run.tests),
            pages,
        }
    }

    /// The verdict's word, and the class that colours it.
    fn verdict(&self) -> (&'static str, &'static str) {
        (words::verdict(self.run.status), self.run.status.word())
    }

    fn headline(&self) -> String {
        words::headline(self.run.status, self.summary)
    }

    /// Of the tests that ran. It is rounded down, so that a run with a failure never shows 100%.
    fn pass_rate(&self) -> Option<String> {
        let Summary { passed, failed, flaky, .. } = self.summary;
        let tenths = ((passed + flaky) * 1000).checked_div(passed + flaky + failed)?;
        Some(match tenths % 10 {
            0 => format!("{}%", tenths / 10),
            rest => format!("{}.{rest}%", tenths / 10),
        })
    }

    fn started(&self) -> String {
        words::moment(&self.run.started_at)
    }

    fn has_detail(&self, test: &TestResult) -> bool {
        self.failed.iter().chain(&self.flaky).any(|detail| std::ptr::eq(detail.test, test))
    }

    fn is_small(&self) -> bool {
        self.summary.total <= MAX_TESTS_WITH_STEPS
    }
}

impl<'a> Detail<'a> {
    fn of(
        index: usize,
        test: &'a TestResult,
        screenshots: &mut Screenshots,
        frames: &mut Screenshots,
    ) -> Self {
        // One picture for each test: that of the last attempt that failed.
        let pictured = test.failure.as_ref().or(test.earlier_failures.last());
        let mut attempt = |failure: &'a Failure| {
            let wanted = pictured.is_some_and(|pictured| std::ptr::eq(pictured, failure));
            let path = failure.screenshot.as_deref().filter(|_| wanted);
            Attempt { failure, picture: path.and_then(|path| screenshots.embed(path)) }
        };
        let last = test.failure.as_ref().map(&mut attempt);
        let earlier = test.earlier_failures.iter().map(attempt).collect();
        Self { test, index, last, earlier, film: Film::of(&test.film, frames) }
    }
}

/// Templates pass numbers by value or by reference, as it suits them.
fn time(ms: impl std::borrow::Borrow<u64>) -> String {
    words::duration(*ms.borrow())
}

fn number(of: impl std::borrow::Borrow<usize>, noun: &str) -> String {
    count(*of.borrow(), noun)
}
