//! Replays a new test in a fresh session, before it is saved.

use e2e_config::{Assertion, Interaction, Page, SiteConfig, Step};
use e2e_result::{Exploration, LEFT_BEHIND, StepStatus, TestResult};
use e2e_runner::Runner;

use super::flow_tab::FlowResult;
use super::{Writer, finding};

/// How often a test is replayed, each time without the comparisons that have failed.
const MOST_REPLAYS: usize = 3;

impl Writer<'_> {
    /// Returns the test as it is saved, once that has passed. It may lose some of its `comparisons`,
    /// but never a check that keeps it to its own record.
    pub(super) async fn prove(
        &self,
        site: &SiteConfig,
        page: &Page,
        (test, comparisons): (Interaction, &[Assertion]),
        notes: &mut Exploration,
    ) -> FlowResult<Interaction> {
        let mut alone = page.clone().with_interactions(vec![test]);
        self.privacy.clean_page(&mut alone);
        let mut test = alone.interactions.pop().ok_or("its steps would hold a secret")?;
        let (leftovers, mut gaps) = (notes.left_behind.len(), Vec::new());
        let mut replays = 0;
        loop {
            let page = alone.clone().with_assertions(Vec::new()).with_interactions(vec![test.clone()]);
            let result = self.replay(site, page, notes).await?;
            replays += 1;
            let Some(failure) = &result.failure else {
                notes.not_written.extend(gaps.into_iter().map(|gap| finding(&alone.id, gap)));
                return Ok(test);
            };
            let may_go_on = replays < MOST_REPLAYS && notes.left_behind.len() == leftovers;
            let Some(failed) = failed_among(comparisons, &result).filter(|_| may_go_on) else {
                return Err(format!("its test failed in a fresh session: {}", failure.message));
            };
            gaps.extend(failed.iter().map(|it| format!("{it} is not checked, since it failed in a fresh session")));
            test.steps.retain_mut(|step| {
                let Step::Expect { assertions, .. } = step else { return true };
                assertions.retain(|assertion| !failed.contains(&assertion));
                !assertions.is_empty()
            });
        }
    }

    /// Runs a page's one test, and returns its result unless it was not run to a verdict.
    async fn replay(
        &self,
        site: &SiteConfig,
        page: Page,
        notes: &mut Exploration,
    ) -> FlowResult<TestResult> {
        let site = site.clone().with_pages(vec![page.clone()]);
        let runner = Runner::new(site, self.options.clone()).map_err(|error| error.to_string())?;
        let run = Box::pin(runner.with_browser(self.browser.clone()).run()).await;
        for warning in &run.warnings {
            if let Some(rest) = warning.strip_prefix(LEFT_BEHIND) {
                self.tell_of_leftover(&page, rest.trim_start_matches([':', ' ']).to_owned(), notes);
            }
        }
        let has_passed = run.summary.passed > 0;
        let verdict = run.tests.into_iter().max_by_key(|test| test.failure.is_some());
        let verdict = verdict.filter(|test| has_passed || test.failure.is_some());
        verdict.ok_or(run.error.unwrap_or("exploring was interrupted".to_owned()))
    }
}

/// The comparisons that failed in a test, if nothing else did and they are few.
fn failed_among<'a>(comparisons: &'a [Assertion], result: &TestResult) -> Option<Vec<&'a Assertion>> {
    let failed = result.steps.iter().filter(|step| step.status == StepStatus::Failed);
    let each = failed.map(|step| comparisons.iter().find(|it| step.title == format!("expect {it}")));
    each.collect::<Option<Vec<_>>>().filter(|failed| (1..=2).contains(&failed.len()))
}
