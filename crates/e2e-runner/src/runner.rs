//! Schedules a run's tests, and decides when it stops and how it ended.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use e2e_auth::{LoginError, Logins, Venue};
use e2e_browser::Browser;
use e2e_config::{DEFAULT_ACCOUNT, Fanout, SiteConfig};
use e2e_result::{
    BlockedHost, CacheUse, FailureKind, RESULT_VERSION, RunEvent, RunResult, RunStatus, Summary,
    TestResult, TestStatus,
};
use futures::future::join_all;

use crate::attempt::{Attempted, Stage};
use crate::plan::{self, Test};
use crate::prepare::{advice_for, login_problem, open, reach};
use crate::{Instrument, RunError, RunOptions, new_run_id};

/// This many infrastructure failures in a row end the run.
const OUTAGE: usize = 3;

/// One run of a site's tests.
pub struct Runner {
    site: SiteConfig,
    options: RunOptions,
    browser: Option<Browser>,
    logins: Logins,
    instrument: Option<Arc<dyn Instrument>>,
    listener: Box<dyn Fn(&RunEvent) + Send + Sync>,
}

/// What the workers share.
#[derive(Default)]
struct Progress {
    next: usize,
    results: Vec<Option<TestResult>>,
    failures: usize,
    outages_in_a_row: usize,
    /// Why no more tests are started.
    halt: Option<Halt>,
    warnings: Vec<String>,
    /// The hosts that the login was kept from.
    blocked: Vec<BlockedHost>,
    /// The site's hooks that failed.
    hooks: Vec<TestResult>,
}

enum Halt {
    Unavailable(String),
    MaxFailures(usize),
    HookFailed,
    Cancelled,
}

impl Runner {
    /// Checks the site and the selection. Nothing is started yet.
    pub fn new(mut site: SiteConfig, mut options: RunOptions) -> Result<Self, RunError> {
        if let Some(base_url) = &options.base_url {
            site.rebase(base_url)?;
        }
        site.validate()?;
        plan::select(&site, &options)?;
        options.cache = options.cache.settled(&site, options.files_dir.as_deref());
        Ok(Self {
            site,
            logins: options.logins(),
            options,
            browser: None,
            instrument: None,
            listener: Box::new(|_| {}),
        })
    }

    /// The ids of the selected tests.
    pub fn test_ids(&self) -> Vec<String> {
        self.tests().into_iter().map(|test| test.id).collect()
    }

    /// The site as it will be run, with any other `baseUrl` in place.
    pub fn site(&self) -> &SiteConfig {
        &self.site
    }

    /// Checks that the site answers, as [`Runner::run`] does first. The error says why it does not.
    pub async fn preflight(&self, browser: &Browser) -> Result<(), String> {
        match self.options.url_preflight {
            true => reach(browser, &self.site).await.map_err(|error| advice_for(&error)),
            false => Ok(()),
        }
    }

    /// Uses a browser that is running, and leaves it running.
    pub fn with_browser(mut self, browser: Browser) -> Self {
        self.browser = Some(browser);
        self
    }

    /// Lets an instrument at each test's session.
    pub fn with_instrument(mut self, instrument: Arc<dyn Instrument>) -> Self {
        self.instrument = Some(instrument);
        self
    }

    /// Tells a listener what happens, as it happens.
    pub fn on_event(mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        self.listener = Box::new(listener);
        self
    }

    /// Runs the tests. Whatever goes wrong is in the result.
    pub async fn run(self) -> RunResult {
        let (began, started_at) = (Instant::now(), jiff::Timestamp::now());
        let tests = self.tests();
        (self.listener)(&RunEvent::Started { total: tests.len() });
        let progress =
            Mutex::new(Progress { results: vec![None; tests.len()], ..Progress::default() });
        if tests.iter().any(|test| test.skip().is_none()) {
            let halt = Box::pin(self.run_tests(&tests, &progress)).await.err();
            if halt.is_some() {
                lock(&progress).halt = halt;
            }
        }

        match self.options.logins {
            Some(_) => self.logins.rest(),
            None => self.logins.close().await,
        }

        let Progress { results, halt, mut warnings, blocked, hooks, .. } =
            std::mem::take(&mut *lock(&progress));
        let not_run = match &halt {
            Some(Halt::MaxFailures(limit)) => {
                format!("not run: the limit of {limit} failed tests was reached")
            }
            Some(Halt::Unavailable(_)) => {
                "not run: the browser, the site or the login was unavailable".to_owned()
            }
            Some(Halt::HookFailed) => "not run: the site's before hook failed".to_owned(),
            Some(Halt::Cancelled) | None => "not run: the run was interrupted".to_owned(),
        };
        let finished = results
            .into_iter()
            .zip(&tests)
            .map(|(result, test)| result.unwrap_or_else(|| self.skip(test, &not_run)));
        let tests: Vec<_> = finished.chain(hooks).collect();
        let (status, error) = outcome(halt, &tests);
        let summary = Summary::of(&tests);
        if status == RunStatus::Passed && summary.skipped == summary.total {
            warnings.push("every selected test is skipped, so nothing was checked".to_owned());
        }
        if let Some(found) =
            self.logins.conclusion().filter(|found| found.planned_fanout != found.actual_fanout)
        {
            let why = found.disproved.last().map_or("", |last| last.reason.as_str());
            let how = if found.actual_fanout == Fanout::SharedSession {
                "took turns in one session"
            } else {
                "each used a copy of a profile"
            };
            warnings.push(format!("the tests {how}, because {why}"));
        } else if self.options.concurrency > 1
            && self.logins.conclusion().is_some_and(|found| {
                found.actual_fanout == Fanout::SharedSession && !found.disproved.is_empty()
            })
        {
            warnings.push("the tests took turns in one session, as \"runtimeAuth\" says they must. `agent-e2e auth doctor` tries the other ways again".to_owned());
        }
        let of_recordings = tests.iter().filter(|test| !test.acts.is_empty()).flat_map(|test| {
            test.warnings
                .iter()
                .filter(|warning| warning.contains("record"))
                .map(|warning| format!("{}: {warning}", test.id))
        });
        warnings.extend(of_recordings);
        let blocked_hosts = BlockedHost::merge(
            tests.iter().flat_map(|test| test.blocked_hosts.clone()).chain(blocked),
        );
        RunResult {
            version: RESULT_VERSION,
            run_id: self.options.run_id.clone().unwrap_or_else(new_run_id),
            site: self.site.id.clone(),
            base_url: self.site.base_url.clone(),
            status,
            error,
            started_at: format!("{started_at:.3}"),
            duration_ms: millis(began),
            summary,
            model: self
                .options
                .cache
                .performer
                .as_ref()
                .map(|performer| performer.usage())
                .unwrap_or_default(),
            cache: CacheUse::of(&tests),
            auth: self.logins.usage(),
            blocked_hosts,
            warnings,
            tests,
            ..RunResult::default()
        }
    }

    fn tests(&self) -> Vec<Test<'_>> {
        plan::select(&self.site, &self.options).unwrap_or_default()
    }

    async fn run_tests(&self, tests: &[Test<'_>], progress: &Mutex<Progress>) -> Result<(), Halt> {
        let cancel = &self.options.cancel;
        let browser = match &self.browser {
            Some(browser) => browser.clone(),
            None => {
                let launched =
                    cancel.run_until_cancelled(Browser::launch(&self.options.launch)).await;
                launched
                    .ok_or(Halt::Cancelled)?
                    .map_err(|error| Halt::Unavailable(error.to_string()))?
            }
        };
        let stage = Stage {
            venue: Venue::new(&browser, &self.site),
            site: &self.site,
            options: &self.options,
            secrets: self.logins.secrets(),
            instrument: self.instrument.as_deref(),
            shared: OnceLock::new(),
            acting: RunOptions { logins: Some(self.logins.clone()), ..self.options.clone() },
        };
        let prepared =
            cancel.run_until_cancelled(Box::pin(self.prepare(&stage, tests, progress))).await;
        prepared.ok_or(Halt::Cancelled)?.map_err(Halt::Unavailable)?;

        let usual = self.logins.account(self.usual_account());
        let work = async {
            if let Some(failed) = stage.site_hook("before", &self.site.before, &usual).await {
                lock(progress).hooks.push(failed);
                return Err(Halt::HookFailed);
            }
            let workers = self.options.concurrency.clamp(1, tests.len());
            join_all((0..workers).map(|_| self.work(&stage, tests, progress))).await;
            Ok(())
        };
        let outcome = cancel.run_until_cancelled(Box::pin(work)).await;
        // It cleans up, so it runs after an interruption too.
        let failed = stage.site_hook("after", &self.site.after, &usual).await;
        lock(progress).hooks.extend(failed);
        outcome.unwrap_or(Err(Halt::Cancelled))
    }

    fn usual_account(&self) -> &str {
        self.options.account.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }

    /// Checks that the site answers, and logs in each account that is needed.
    async fn prepare(
        &self,
        stage: &Stage<'_>,
        tests: &[Test<'_>],
        progress: &Mutex<Progress>,
    ) -> Result<(), String> {
        let emit = |event: &RunEvent| {
            if let RunEvent::Warning { message } = event {
                lock(progress).warnings.push(message.clone());
            }
            (self.listener)(event);
        };
        self.preflight(stage.venue.browser).await?;
        let has_hooks = !self.site.before.is_empty() || !self.site.after.is_empty();
        let running = tests.iter().filter(|test| test.skip().is_none());
        let names: BTreeSet<_> = running
            .map(|test| test.account)
            .chain(has_hooks.then(|| self.usual_account()))
            .collect();
        for account in names.into_iter().map(|name| self.logins.account(name)) {
            open(&account, &stage.venue, &emit).await.map_err(|error| {
                if let LoginError::Blocked { hosts, .. } = &error {
                    lock(progress).blocked.clone_from(hosts);
                }
                login_problem(&error, &account, &self.site)
            })?;
        }
        Ok(())
    }

    async fn work(&self, stage: &Stage<'_>, tests: &[Test<'_>], progress: &Mutex<Progress>) {
        while let Some((at, test)) = take_next(tests, progress) {
            let result = match test.skip() {
                Some(reason) => self.skip(test, reason),
                None => match self.run_test(stage, at, test).await {
                    Ok(result) => result,
                    Err(why) => {
                        lock(progress).halt = Some(Halt::Unavailable(why));
                        return;
                    }
                },
            };
            let mut progress = lock(progress);
            match result.failure.as_ref() {
                Some(failure) if failure.kind == FailureKind::Infrastructure => {
                    progress.outages_in_a_row += 1;
                    if progress.outages_in_a_row >= OUTAGE {
                        let why = format!(
                            "stopped after {OUTAGE} infrastructure failures in a row: {}",
                            failure.message
                        );
                        progress.halt = Some(Halt::Unavailable(why));
                    }
                }
                Some(_) => {
                    (progress.failures, progress.outages_in_a_row) = (progress.failures + 1, 0)
                }
                None if result.status != TestStatus::Skipped => progress.outages_in_a_row = 0,
                None => {}
            }
            if let Some(limit) =
                self.options.max_failures.filter(|limit| progress.failures >= (*limit).max(1))
            {
                progress.halt.get_or_insert(Halt::MaxFailures(limit));
            }
            progress.results[at] = Some(result);
        }
    }

    async fn run_test(
        &self,
        stage: &Stage<'_>,
        at: usize,
        test: &Test<'_>,
    ) -> Result<TestResult, String> {
        let (began, account) = (Instant::now(), self.logins.account(test.account));
        let readable: String = test
            .id
            .chars()
            .take(40)
            .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
            .collect();
        let mut earlier_failures = Vec::new();
        let mut attempts = 0;
        let mut result = loop {
            attempts += 1;
            (self.listener)(&RunEvent::TestStarted { id: test.id.clone() });
            let picture_name = format!("{}-{readable}-{attempts}", at + 1);
            let attempted = stage.attempt_logged_in(test, &picture_name, &account).await;
            let Attempted { mut result, wrote, .. } =
                attempted.map_err(|error| login_problem(&error, &account, &self.site))?;
            let Some(failure) = result.failure.clone().filter(|_| attempts <= self.options.retries)
            else {
                break result;
            };
            if wrote && !self.options.retry_writes {
                result.warnings.push("not retried, because it sent a write".to_owned());
                break result;
            }
            (self.listener)(&RunEvent::TestRetrying {
                id: test.id.clone(),
                failure: failure.clone(),
            });
            earlier_failures.push(failure);
        };
        result.status = match (&result.failure, attempts) {
            (Some(_), _) => TestStatus::Failed,
            (None, 1) => TestStatus::Passed,
            (None, _) => TestStatus::Flaky,
        };
        Ok(self.announce(TestResult {
            attempts,
            duration_ms: millis(began),
            earlier_failures,
            ..result
        }))
    }

    fn skip(&self, test: &Test<'_>, otherwise: &str) -> TestResult {
        self.announce(TestResult {
            skip_reason: Some(test.skip().unwrap_or(otherwise).to_owned()),
            ..test.blank_result()
        })
    }

    fn announce(&self, result: TestResult) -> TestResult {
        (self.listener)(&RunEvent::TestFinished { result: Box::new(result.clone()) });
        result
    }
}

fn take_next<'t, 's>(
    tests: &'t [Test<'s>],
    progress: &Mutex<Progress>,
) -> Option<(usize, &'t Test<'s>)> {
    let mut progress = lock(progress);
    let at = progress.next;
    let test = tests.get(at).filter(|_| progress.halt.is_none())?;
    progress.next += 1;
    Some((at, test))
}

/// A run whose only failures are the infrastructure's has found nothing wrong with the site.
fn outcome(halt: Option<Halt>, tests: &[TestResult]) -> (RunStatus, Option<String>) {
    let mut failures = tests.iter().filter_map(|test| test.failure.as_ref());
    match halt {
        Some(Halt::Cancelled) => (RunStatus::Interrupted, None),
        Some(Halt::Unavailable(why)) => (RunStatus::Error, Some(why)),
        _ if failures.clone().any(|failure| failure.kind != FailureKind::Infrastructure) => {
            (RunStatus::Failed, None)
        }
        _ => failures.next().map_or((RunStatus::Passed, None), |outage| {
            (RunStatus::Error, Some(outage.message.clone()))
        }),
    }
}

fn lock(progress: &Mutex<Progress>) -> MutexGuard<'_, Progress> {
    progress.lock().unwrap_or_else(PoisonError::into_inner)
}

fn millis(since: Instant) -> u64 {
    since.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
