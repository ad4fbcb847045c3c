//! Checking assertions, and the health check that ends a test.

use std::time::Duration;

use e2e_browser::{BrowserError, DownloadState, Session, SettleLimits, Settled};
use e2e_config::Assertion;
use e2e_result::{Failure, FailureKind, Mismatch, PageIssue, Severity, StepStatus};

use super::{Executor, url_of};
use crate::check::{AssertionGroup, CheckStatus, never_settled};
use crate::failure::{StepFailure, browser_failure, fail, template_failure};
use crate::recheck::PassedGroup;
use crate::{StepTimer, symptoms};

/// With no request in flight, a spinner holds up the health check for no longer than this.
const IDLE_SPINNER: Duration = Duration::from_secs(1);
/// The timers that a test waits for before it ends. A clock that ticks each second is not among them.
const CLOSING_TIMERS: Duration = Duration::from_millis(999);

impl Executor<'_> {
    /// The title of the result of [`Executor::check_health`].
    pub const HEALTH_CHECK: &'static str = "expect no script or server errors";

    /// Checks a group of assertions under one deadline.
    pub async fn check(&mut self, assertions: &[Assertion]) -> Result<(), StepFailure> {
        let (timer, session) = (StepTimer::start(), self.page()?);
        self.passed = None;
        let checked = match self.resolve(assertions) {
            Ok(assertions) => {
                let (timeout, fail_once_settled, acted) =
                    (self.site.timeout(), self.fail_once_settled, self.acted);
                let group = AssertionGroup {
                    session,
                    assertions: &assertions,
                    timeout,
                    fail_once_settled,
                    acted,
                    list: self.list.clone(),
                };
                let (url, checked) = (session.url(), group.check().await);
                if let Ok(statuses) = &checked {
                    let passed =
                        PassedGroup::of(&group, statuses, url, self.may_write(), self.site).await;
                    self.passed = passed.map(|passed| (self.steps.len(), passed));
                }
                checked.map_err(|error| browser_failure(&error, FailureKind::Assertion))
            }
            Err(failure) => Err(failure),
        };
        let is_failed = |outcome: &CheckStatus| matches!(outcome, CheckStatus::Failed(_));
        let awaited = checked.iter().flatten().position(is_failed).unwrap_or_default();
        let mut mismatches = Vec::new();
        for (at, assertion) in assertions.iter().enumerate() {
            let status = match checked.as_ref().map(|statuses| &statuses[at]) {
                Ok(CheckStatus::Held(_)) => StepStatus::Passed,
                Ok(CheckStatus::NotChecked) => StepStatus::Skipped,
                Ok(CheckStatus::Failed(mismatch)) => {
                    mismatches.push(mismatch.clone());
                    StepStatus::Failed
                }
                Err(_) => StepStatus::Failed,
            };
            let mut result = timer.result(format!("expect {assertion}"), false).with_status(status);
            if status == StepStatus::Failed {
                result.log = self.values.variables_in(&result.title);
            }
            if status == StepStatus::Passed && matches!(assertion, Assertion::PageStatus { .. }) {
                let page = session.page_request().map(|page| (page.url, page.status));
                self.health.expected_pages.extend(page);
            }
            if at != awaited {
                result.duration_ms = 0;
            }
            self.steps.push(result);
        }
        checked?;
        let looks_into_a_file =
            |it: &Assertion| matches!(it, Assertion::Download { contains: Some(_), .. });
        let is_remote = session.downloads().iter().any(|it| it.state == DownloadState::Remote);
        if is_remote && assertions.iter().any(looks_into_a_file) {
            let warning = "only the name of the download was checked, since the browser is remote";
            self.warnings.push(warning.to_owned());
        }
        fail_on(mismatches)
    }

    /// Waits for the page to settle. Fails on any fault that is not excused, and if the assertions
    /// that the test ended with no longer hold.
    pub async fn check_health(&mut self) -> Result<(), StepFailure> {
        let (timer, session) = (StepTimer::start(), self.page()?);
        let settled = self.settle(session, CLOSING_TIMERS).await;
        if let Ok(Settled::No(requests)) = &settled {
            self.warnings.push(never_settled(requests));
            self.health.overdue.clone_from(requests);
        }
        let mut health = match &settled {
            // The page that closed its own tab has nothing more to go wrong.
            Ok(_) | Err(BrowserError::TabClosed) => self.first_fault(),
            Err(error) => Err(browser_failure(error, FailureKind::Health)),
        };
        let mut lasted = Ok(());
        if health.is_ok() && settled.is_ok() {
            lasted = Box::pin(self.check_again(session)).await;
            if lasted.is_ok() {
                health = Box::pin(self.check_symptoms(session)).await;
            }
        }
        self.steps.push(timer.result(Self::HEALTH_CHECK.to_owned(), health.is_ok()));
        health.and(lasted)
    }

    /// The errors in the console and on the network so far, failures first.
    pub fn issues(&self) -> Vec<PageIssue> {
        self.health.issues(&self.session.map(Session::journal).unwrap_or_default())
    }

    /// What a person should hear of those errors although they fail no test.
    pub fn issue_warnings(&self) -> Vec<String> {
        let journal = self.session.map(Session::journal).unwrap_or_default();
        self.health.warnings(&journal, self.may_write())
    }

    fn may_write(&self) -> bool {
        self.acted && !self.read_only
    }

    /// Waits for the page to settle, and for its timers of up to this length.
    pub(super) async fn settle(
        &self,
        session: &Session,
        timers: Duration,
    ) -> Result<Settled, BrowserError> {
        session
            .settle(SettleLimits { total: self.site.timeout(), spinner: IDLE_SPINNER, timers })
            .await
    }

    pub(super) fn first_fault(&self) -> Result<(), StepFailure> {
        match self.issues().into_iter().find(|issue| issue.severity == Severity::Failure) {
            Some(issue) => Err(fail(FailureKind::Health, issue.message)),
            None => Ok(()),
        }
    }

    /// Looks for symptoms. After a step or on an error page, an error message may be just what the
    /// test is for, so then this is done only if the test has `mustNotShow`.
    async fn check_symptoms(&mut self, session: &Session) -> Result<(), StepFailure> {
        let forbidden = self.health.must_not_show;
        if (self.acted || self.checks_a_status) && forbidden.is_empty() {
            return Ok(());
        }
        let patience = if self.fail_once_settled { Duration::ZERO } else { self.site.timeout() };
        let deadline = tokio::time::Instant::now() + patience;
        self.health.shown = match symptoms::remaining(session, &self.health, deadline).await {
            Ok(shown) => shown,
            // A page that keeps leaving, or has closed its tab, cannot be read.
            Err(BrowserError::Stale | BrowserError::TabClosed) => Vec::new(),
            Err(error) => return Err(browser_failure(&error, FailureKind::Health)),
        };
        self.health.shown.retain(|(symptom, _)| !self.acted || forbidden.contains(symptom));
        self.first_fault()
    }

    /// Marks as failed those of the last assertions that do not hold on the settled page.
    async fn check_again(&mut self, session: &Session) -> Result<(), StepFailure> {
        let Some((first, passed)) = self.passed.take() else { return Ok(()) };
        let recheck = match passed.check_again(session, self.site, self.fail_once_settled).await {
            Ok(recheck) => recheck,
            Err(BrowserError::TabClosed) => return Ok(()),
            Err(error) => return Err(browser_failure(&error, FailureKind::Assertion)),
        };
        self.warnings.extend(recheck.warnings);
        for (at, _) in &recheck.failures {
            // A script has one result for all its steps.
            let last = self.steps.len().saturating_sub(1);
            if let Some(step) = self.steps.get_mut(last.min(first + at)) {
                step.status = StepStatus::Failed;
            }
        }
        fail_on(recheck.failures.into_iter().map(|(_, mismatch)| mismatch).collect())
    }

    fn resolve(&mut self, assertions: &[Assertion]) -> Result<Vec<Assertion>, StepFailure> {
        let each = assertions.iter().map(|assertion| {
            let expanded = assertion.expanded(&mut |placeholder| self.values.lookup(placeholder));
            Ok(match expanded.map_err(|error| template_failure(&error))? {
                Assertion::UrlEquals { value, .. } => {
                    Assertion::url_equals(url_of(self.site, &value)?)
                }
                other => other,
            })
        });
        each.collect()
    }
}

fn fail_on(mismatches: Vec<Mismatch>) -> Result<(), StepFailure> {
    let Some(first) = mismatches.first() else { return Ok(()) };
    let more = match mismatches.len() - 1 {
        0 => String::new(),
        others => format!(" (and {others} more)"),
    };
    let message = format!("expected {}, but {}{more}", first.expected, first.seen);
    Err(Box::new(Failure::new(FailureKind::Assertion, message).with_mismatches(mismatches)))
}
