//! Replays the new tests in fresh sessions, so that none is saved without having passed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use e2e_assert::Fault;

use e2e_browser::Browser;
use e2e_config::{Assertion, FaultKind, Page, SiteConfig};
use e2e_result::{
    ExploreEvent, FailureKind, Finding, PageIssue, PageIssueKind, RunEvent, RunStatus, Severity,
    TestResult, TestStatus,
};
use e2e_runner::{RunOptions, Runner};

use crate::draft::is_a_menu_link;
use crate::excuses::{describe, excuse};
use crate::explorer::Listener;
use crate::replay::{assertions_of, failed_in, split_id};
use crate::slowness::SLOW_TIMEOUT_MS;

/// A test gets this many replays, losing after each the assertions that did not hold.
const ROUNDS: usize = 3;
const UNVERIFIED: &str = "exploring ended before this test was verified; explore again";

pub(crate) struct Verifier<'a> {
    pub(crate) browser: &'a Browser,
    /// Its token ends the replays when the time is up.
    pub(crate) options: RunOptions,
    pub(crate) listener: Listener,
    /// Whether slow replays may raise `timeoutMs`. On a known site they may not, or a busy machine
    /// would change the file.
    pub(crate) may_set_timeout: bool,
    /// The pages whose own tests have passed in an earlier pass.
    pub(crate) passed: &'a BTreeSet<String>,
}

impl Verifier<'_> {
    /// Leaves in the site only tests that passed, and those that there was no time for, as skipped.
    /// Returns what was dropped, and whether there was time for all.
    pub(crate) async fn verify(&self, site: &mut SiteConfig) -> (Vec<Finding>, bool) {
        // With little time, a test of every page is worth more than all tests of some.
        let pages = site
            .pages
            .iter()
            .filter(|page| !page.assertions.is_empty() && !self.passed.contains(&page.id))
            .map(|page| page.id.clone());
        let interactions = site.pages.iter().flat_map(|page| {
            page.interactions.iter().map(|test| format!("{}/{}", page.id, test.id))
        });
        let mut open: Vec<String> = pages.chain(interactions).collect();
        let (done, mut total) = (Arc::new(AtomicUsize::new(0)), 0);
        let mut findings = Vec::new();
        let mut unverified = Vec::new();
        for round in 1..=ROUNDS {
            total += open.len();
            let results = self.replay(site, &open, &done, total).await;
            if self.may_set_timeout
                && round == 1
                && is_slow(results.iter().flatten(), site.timeout())
            {
                site.timeout_ms.get_or_insert(SLOW_TIMEOUT_MS);
            }
            let mut again = Vec::new();
            for (id, result) in open.into_iter().zip(results) {
                let Some(result) = result.filter(|result| result.status != TestStatus::Skipped)
                else {
                    unverified.push(id);
                    continue;
                };
                let Some(failure) = &result.failure else { continue };
                let lost_its_table = assertions_of(site, &id).is_some_and(|assertions| {
                    let mut failed =
                        assertions.iter().enumerate().filter(|(at, _)| failed_in(&result, *at));
                    !id.contains('/') && failed.any(|(_, assertion)| is_about_a_table(assertion))
                });
                if lost_its_table && round == 2 {
                    let message = format!("a check of its list was not kept: {}", failure.message);
                    findings.push(Finding::default().with_page(id.clone()).with_message(message));
                }
                let retry = match failure.kind {
                    // One slow answer must not cost a list its columns and rows.
                    FailureKind::Assertion if lost_its_table && round == 1 => true,
                    FailureKind::Assertion => assertions_of(site, &id)
                        .is_some_and(|assertions| weaken(assertions, &result, id.contains('/'))),
                    // A fault that exploring missed and this replay met is intermittent, and not a regression.
                    FailureKind::Health => {
                        drop_unsteady_checks(site, &result, &id)
                            | excuse_old_faults(site, &result, &id, &mut findings)
                    }
                    FailureKind::Infrastructure => true,
                    _ => false,
                };
                if retry && round < ROUNDS {
                    again.push(id);
                } else {
                    assertions_of(site, &id).map(std::mem::take);
                    let page = id.split('/').next().unwrap_or_default().to_owned();
                    let message = not_kept(&id, &failure.message);
                    findings.push(Finding::default().with_page(page).with_message(message));
                }
            }
            open = again;
        }
        for page in &mut site.pages {
            page.interactions.retain(|test| !test.assertions.is_empty());
            page.skip = unverified.contains(&page.id).then(|| UNVERIFIED.to_owned());
            for test in &mut page.interactions {
                test.skip = unverified
                    .contains(&format!("{}/{}", page.id, test.id))
                    .then(|| UNVERIFIED.to_owned());
            }
        }
        site.pages.retain(|page| !page.assertions.is_empty());
        (findings, unverified.is_empty())
    }

    /// The result of each of these tests, in their order.
    async fn replay(
        &self,
        site: &SiteConfig,
        ids: &[String],
        done: &Arc<AtomicUsize>,
        total: usize,
    ) -> Vec<Option<TestResult>> {
        let pages = ids
            .iter()
            .enumerate()
            .filter_map(|(at, id)| as_own_page(site, id, at.to_string()))
            .collect();
        let Ok(runner) = Runner::new(site.clone().with_pages(pages), self.options.clone()) else {
            return vec![None; ids.len()];
        };
        let (listener, done, names) = (Arc::clone(&self.listener), Arc::clone(done), ids.to_vec());
        let runner = runner.with_browser(self.browser.clone()).on_event(move |event| {
            if let RunEvent::TestFinished { result, .. } = event
                && result.status != TestStatus::Skipped
                && let Some(subject) = result.page.parse().ok().and_then(|at: usize| names.get(at))
            {
                listener(&ExploreEvent::progress(
                    subject.clone(),
                    done.fetch_add(1, Ordering::Relaxed) + 1,
                    total,
                ));
            }
        });
        let run = runner.run().await;
        let down = run.status == RunStatus::Error && run.summary.skipped > 0;
        let usable =
            |result: TestResult| Some(result).filter(|result| !down || result.failure.is_none());
        run.tests.into_iter().map(usable).collect()
    }
}

/// The words of the finding for a test that failed its replay.
pub(crate) fn not_kept(id: &str, why: &str) -> String {
    format!("the test {id} was not kept, because on replay it failed: {why}")
}

/// Whether a finding says that this test failed its replay.
pub fn says_not_kept(finding: &Finding, id: &str) -> bool {
    finding.message.starts_with(&not_kept(id, ""))
}

/// The ids of the tests that are skipped because there was no time to replay them.
pub fn unverified(site: &SiteConfig) -> Vec<String> {
    let each = site.pages.iter().flat_map(|page| {
        let inner =
            page.interactions.iter().map(|test| (format!("{}/{}", page.id, test.id), &test.skip));
        [(page.id.clone(), &page.skip)].into_iter().chain(inner)
    });
    each.filter(|(_, skip)| skip.as_deref() == Some(UNVERIFIED)).map(|(id, _)| id).collect()
}

/// Whether several tests, and a fifth of all, passed with a step that took over half the time allowed.
fn is_slow<'a>(results: impl Iterator<Item = &'a TestResult>, timeout: Duration) -> bool {
    // The first step is the load, which has a limit of its own.
    let longest = results
        .filter(|result| result.status == TestStatus::Passed)
        .map(|result| result.steps.iter().skip(1).map(|step| step.duration_ms).max());
    let longest: Vec<_> = longest.flatten().map(Duration::from_millis).collect();
    let slow = longest.iter().filter(|time| **time > timeout / 2).count();
    slow >= 3 && slow * 5 >= longest.len()
}

/// Takes out of a test's `dataRequests` and `mustNotShow` what failed in its replay. Says whether there were any.
fn drop_unsteady_checks(site: &mut SiteConfig, result: &TestResult, id: &str) -> bool {
    let Some((entries, symptoms)) = site.checks_mut(id) else { return false };
    let failing = result.issues.iter().filter(|issue| issue.severity == Severity::Failure);
    let shown = failing.clone().filter(|issue| issue.kind == PageIssueKind::Content);
    let shown: Vec<_> = shown.map(|issue| issue.message.as_str()).collect();
    if !shown.is_empty() {
        crate::symptoms::drop_shown(symptoms, &shown);
        return true;
    }
    let urls: Vec<url::Url> =
        failing.filter_map(|issue| issue.url.as_ref()?.parse().ok()).collect();
    entries.extract_if(.., |entry| urls.iter().any(|url| entry.url.matches(url))).count() > 0
}

/// Adds to a page's known issues the exceptions that failed its test, and the faults that another
/// page is known for, as is the list that it is opened from. Says whether there were any.
fn excuse_old_faults(
    site: &mut SiteConfig,
    result: &TestResult,
    id: &str,
    findings: &mut Vec<Finding>,
) -> bool {
    let entry_for = |issue: &PageIssue| {
        let kind = match issue.kind {
            PageIssueKind::Exception => FaultKind::Exception,
            PageIssueKind::Api => FaultKind::Api,
            PageIssueKind::Http => FaultKind::Http,
            _ => FaultKind::Connection,
        };
        let fault = Fault { kind, message: issue.message.clone(), url: None, status: issue.status };
        if kind == FaultKind::Exception {
            return Some(excuse(&fault));
        }
        let fault = Fault { url: issue.url.as_ref()?.parse().ok(), ..fault };
        let mut known = site.pages.iter().flat_map(|page| &page.known_issues);
        known.find(|known| fault.is_excused_by(known)).cloned()
    };
    let failing = result.issues.iter().filter(|issue| issue.severity == Severity::Failure);
    let entries: Vec<_> = failing.filter_map(entry_for).collect();
    let Some(page) = site.pages.iter_mut().find(|page| page.id == split_id(id).0) else {
        return false;
    };
    for entry in &entries {
        if !page.known_issues.contains(entry) {
            findings
                .push(Finding::default().with_page(page.id.clone()).with_message(describe(entry)));
            page.known_issues.push(entry.clone());
        }
    }
    !entries.is_empty()
}

/// One test as a page of its own.
fn as_own_page(site: &SiteConfig, id: &str, new_id: String) -> Option<Page> {
    let (page_id, interaction) = split_id(id);
    let mut page = site.pages.iter().find(|page| page.id == page_id)?.clone();
    page.interactions.retain(|test| Some(test.id.as_str()) == interaction);
    page.assertions.retain(|_| interaction.is_none());
    Some(page.with_id(new_id))
}

fn is_about_a_table(assertion: &Assertion) -> bool {
    match assertion {
        Assertion::ElementVisible { target, .. } | Assertion::ElementCount { target, .. } => {
            matches!(target.role.as_deref(), Some("columnheader" | "cell" | "gridcell"))
        }
        _ => false,
    }
}

/// Drops the assertions that failed, and says whether what is left is still a test.
fn weaken(assertions: &mut Vec<Assertion>, result: &TestResult, is_interaction: bool) -> bool {
    // An interaction's first assertion is the one that shows its effect.
    let lost_its_point = is_interaction && failed_in(result, 0);
    let count = |all: &[Assertion]| all.iter().filter(|each| !is_a_menu_link(each)).count();
    let before = count(assertions);
    let held = assertions.drain(..).enumerate().filter(|(at, _)| !failed_in(result, *at));
    *assertions = held.map(|(_, assertion)| assertion).collect();
    let of_content = assertions.iter().filter(|each| !is_a_menu_link(each)).any(|each| {
        !matches!(each, Assertion::UrlContains { .. } | Assertion::TitleContains { .. })
    });
    !lost_its_point && (of_content || is_interaction) && count(assertions) * 2 >= before
}

#[cfg(test)]
mod tests {
    use e2e_result::{StepResult, StepStatus};

    use super::*;

    #[test]
    fn a_site_is_slow_when_many_steps_are_and_not_when_its_loads_are() {
        let slow = |tests: &[[u64; 2]]| {
            let step = |duration_ms| {
                StepResult::default().with_status(StepStatus::Passed).with_duration_ms(duration_ms)
            };
            let test = |times: &[u64; 2]| {
                TestResult::default()
                    .with_status(TestStatus::Passed)
                    .with_steps(times.map(step).to_vec())
            };
            is_slow(Vec::from_iter(tests.iter().map(test)).iter(), Duration::from_secs(5))
        };
        assert!(slow(&[[100, 3000]; 3]));
        assert!(!slow(&[[100, 3000]; 2]));
        assert!(!slow(&[[9000, 100]; 9]));
        assert!(!slow(&[&[[100, 3000]; 3][..], &[[100, 100]; 20]].concat()));
    }
}
