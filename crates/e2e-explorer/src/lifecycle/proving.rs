//! Replays a new test in a fresh session, before it is saved.

use e2e_config::{Assertion, Interaction, Page, SiteConfig, Step};
use e2e_result::{Exploration, LEFT_BEHIND, StepStatus, TestResult};
use e2e_runner::Runner;

use super::flow_tab::FlowResult;
use super::unsteady::{caption_of, drop_beside};
use super::{Writer, finding};

/// How often a test may fail. Each time, it goes on without the comparison that has failed.
const MOST_FAILURES: usize = 3;
/// How often in a row it must pass. Once may be luck, where the application has a race.
const PASSES: usize = 2;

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
        let (mut passes, mut failures) = (0, 0);
        loop {
            let page =
                alone.clone().with_assertions(Vec::new()).with_interactions(vec![test.clone()]);
            let result = self.replay(site, page, notes).await?;
            let is_clean = notes.left_behind.len() == leftovers;
            let Some(failure) = &result.failure else {
                passes += 1;
                if passes < PASSES && is_clean {
                    continue;
                }
                notes.not_written.extend(gaps.into_iter().map(|gap| finding(&alone.id, gap)));
                return Ok(test);
            };
            (passes, failures) = (0, failures + 1);
            let may_go_on = failures < MOST_FAILURES && is_clean;
            let dropped = may_go_on.then(|| drop_failed(&mut test, comparisons, &result)).flatten();
            let dropped = dropped
                .ok_or(format!("its test failed in a fresh session: {}", failure.message))?;
            // A value that is shown only at times would fail the later looks at it too.
            if let Some(caption) = caption_of(&dropped) {
                drop_beside(caption, &mut test, comparisons);
            }
            gaps.push(format!("{dropped} is not checked, since it failed in a fresh session"));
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

/// Takes out the one comparison that has failed, if that is all, and others of its group have not.
fn drop_failed(
    test: &mut Interaction,
    comparisons: &[Assertion],
    result: &TestResult,
) -> Option<Assertion> {
    let failed = Vec::from_iter(
        (0..result.steps.len()).filter(|at| result.steps[*at].status == StepStatus::Failed),
    );
    let [at] = failed[..] else { return None };
    let title = &result.steps[at].title;
    let earlier = result.steps[..at].iter().filter(|step| step.title == *title).count();
    let groups = test.steps.iter_mut().filter_map(|step| match step {
        Step::Expect { assertions, .. } => Some(assertions),
        _ => None,
    });
    let mut places = groups.filter_map(|group| {
        Some((group.iter().position(|it| format!("expect {it}") == *title)?, group))
    });
    let (place, group) = places.nth(earlier)?;
    let compared = group.iter().filter(|it| comparisons.contains(it)).count();
    (comparisons.contains(&group[place]) && compared > 1).then(|| group.remove(place))
}

#[cfg(test)]
mod tests {
    use e2e_config::Target;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_occurrence_that_failed_is_dropped_and_never_a_guard_or_a_groups_last_comparison() {
        let [guard, name, price] =
            ["Row", "Name", "Price"].map(|it| Assertion::element_visible(Target::text(it)));
        let groups = [vec![&guard, &name, &price], vec![&name, &price], vec![&price]];
        let steps = Vec::from_iter(
            groups.iter().map(|it| Step::expect(it.iter().copied().cloned().collect())),
        );
        let after_failure_of = |failed: usize| {
            let results = groups.concat().into_iter().enumerate().map(|(at, assertion)| {
                let status = if at == failed { "failed" } else { "passed" };
                json!({ "title": format!("expect {assertion}"), "status": status, "durationMs": 0 })
            });
            let mut result = TestResult::default();
            result.steps = serde_json::from_value(results.collect()).ok()?;
            let mut test = Interaction::new("t", steps.clone());
            drop_failed(&mut test, &[name.clone(), price.clone()], &result).map(|_| test.steps)
        };
        let expected = [steps[0].clone(), Step::expect(vec![name.clone()]), steps[2].clone()];
        assert_eq!(after_failure_of(4), Some(expected.to_vec()));
        assert_eq!([0, 5].map(after_failure_of), [None, None]);
    }
}
