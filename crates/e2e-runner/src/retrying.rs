//! All the attempts of one test: again after a crash, and as often as `retries` says after a failure.

use std::time::{Duration, Instant};

use e2e_auth::{Account, SessionFactory};
use e2e_result::{FailureKind, RunEvent, TestResult, TestStatus};

use crate::attempt::{AttemptResult, RunContext};
use crate::plan::Test;
use crate::prepare::Unavailable;

/// How one attempt is made.
#[derive(Clone, Copy, Default)]
pub(crate) struct AttemptOptions {
    pub(crate) worker: usize,
    /// In a session that no test has used.
    pub(crate) fresh: bool,
    /// With no other test beside it, so that a second crash cannot be another test's fault.
    pub(crate) alone: bool,
    /// How often the browser has died while the attempt waited to begin.
    pub(crate) lost_turns: usize,
}

impl RunContext<'_> {
    /// The test's result, and whether a crash decided it. The error is why it could not run.
    pub(crate) async fn run_test(
        &self,
        at: usize,
        test: &Test<'_>,
        account: &Account,
        worker: usize,
    ) -> Result<(TestResult, bool), Unavailable> {
        let (began, mut waited) = (Instant::now(), Duration::ZERO);
        let readable: String = test
            .id
            .chars()
            .take(40)
            .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
            .collect();
        let (mut earlier_failures, mut how) =
            (Vec::new(), AttemptOptions { worker, ..AttemptOptions::default() });
        let (mut attempts, mut failed_trace) = (1, None);
        let (mut result, has_crashed) = loop {
            (self.listener)(&RunEvent::test_started(test.id.clone()));
            let picture_name = format!("{}-{readable}-{attempts}", at + 1);
            let first = self.attempt_once(test, &picture_name, account, how).await?;
            how.fresh = true;
            let other = self.pass_on_another_record(test, &first, (&picture_name, account, how));
            let passed = Box::pin(other).await?;
            let AttemptResult { result, wrote, crashed, queued, tracing, .. } = first;
            let mut result = passed.unwrap_or(result);
            waited += queued + tracing;
            if let Some(failure) = result.failure.as_mut().filter(|_| crashed) {
                let why = match (wrote, how.alone) {
                    (false, false) => {
                        how.alone = true;
                        continue;
                    }
                    (true, _) => {
                        "during this test, which had sent a write and so was not run again"
                    }
                    (false, true) => "twice during this test",
                };
                failure.kind = FailureKind::Infrastructure;
                failure.message =
                    format!("the browser or its tab crashed or hung {why}: {}", failure.message);
                break (result, true);
            }
            let Some(failure) = result.failure.clone().filter(|_| attempts <= self.options.retries)
            else {
                break (result, false);
            };
            if wrote && !self.options.retry_writes {
                result.warnings.push("not retried, because it sent a write".to_owned());
                break (result, false);
            }
            (self.listener)(&RunEvent::test_retrying(test.id.clone(), failure.clone()));
            earlier_failures.push(failure);
            failed_trace = result.trace.map(|path| (path, result.film)).or(failed_trace);
            attempts += 1;
        };
        if let Some((path, film)) = failed_trace.filter(|_| result.failure.is_none()) {
            (result.trace, result.film) = (Some(path), film);
        }
        if how.alone && !has_crashed {
            result
                .warnings
                .push("ran again, because the browser or its tab had crashed or hung".to_owned());
        }
        result.status = match (&result.failure, attempts) {
            (Some(_), _) => TestStatus::Failed,
            (None, 1) => TestStatus::Passed,
            (None, _) => TestStatus::Flaky,
        };
        let duration_ms =
            began.elapsed().saturating_sub(waited).as_millis().try_into().unwrap_or(u64::MAX);
        Ok((
            result
                .with_attempts(attempts)
                .with_duration_ms(duration_ms)
                .with_earlier_failures(earlier_failures),
            has_crashed,
        ))
    }

    /// One attempt, in a live browser or with none.
    pub(crate) async fn attempt_once(
        &self,
        test: &Test<'_>,
        picture_name: &str,
        account: &Account,
        mut how: AttemptOptions,
    ) -> Result<AttemptResult, Unavailable> {
        if !test.needs_a_browser {
            let _permit = self.permit(false).await;
            return Ok(Box::pin(self.attempt_without_browser(test, account)).await);
        }
        loop {
            let browser = self.browsers.browser(how.worker, self.warn).await;
            let browser = browser.map_err(|error| Unavailable::Run(error.to_string()))?;
            let mut factory = SessionFactory::new(&browser, self.site);
            factory.fresh |= how.fresh;
            let attempt = self.attempt_logged_in(test, picture_name, account, &factory, how);
            let attempted = Box::pin(attempt).await;
            if let Some(attempted) =
                attempted.map_err(|error| Unavailable::of_login(&error, account, self.site))?
            {
                return Ok(attempted);
            }
            how.lost_turns += 1;
        }
    }
}
