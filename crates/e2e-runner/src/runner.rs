//! One run of a site's tests, from its options to its result.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use e2e_auth::{LoginError, Logins, SessionFactory};
use e2e_browser::Browser;
use e2e_config::{DEFAULT_ACCOUNT, SiteConfig};
use e2e_guard::WriteGuard;
use e2e_result::{
    BlockedHost, CacheUse, RESULT_VERSION, RunEvent, RunResult, ShardOf, StepEvent, StepList,
    Summary, TestResult,
};
use e2e_steps::Http;
use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::attempt::RunContext;
use crate::browser_pool::{BrowserPool, Warn};
use crate::plan::{self, Test};
use crate::prepare::{Unavailable, advice_for, check_landing, check_redirect, open, reach};
use crate::progress::StepListener;
use crate::queue::{EarlyStop, Queue};
use crate::{Instrument, RunError, RunOptions, conclusion, new_run_id, shard};

/// From this many tests for each worker, a spare session saves more time than starting it costs:
/// it is reset while the others run.
const TESTS_FOR_A_SPARE: usize = 6;

/// One run of a site's tests.
pub struct Runner {
    site: SiteConfig,
    options: RunOptions,
    browser: Option<Browser>,
    logins: Logins,
    instrument: Option<Arc<dyn Instrument>>,
    listener: Box<dyn Fn(&RunEvent) + Send + Sync>,
    step_listener: Option<Box<StepListener>>,
}

impl Runner {
    /// Checks the site and the selection. Nothing is started yet.
    pub fn new(mut site: SiteConfig, mut options: RunOptions) -> Result<Self, RunError> {
        if let Some(base_url) = &options.base_url {
            site.rebase(base_url)?;
        }
        site.validate()?;
        site.exclude = site.excluded();
        plan::select(&site, &options)?;
        if site.read_only {
            options.guard.get_or_insert_with(|| WriteGuard::of(&site));
        }
        options.concurrency = options.concurrency.clamp(1, u16::MAX.into());
        options.cache = options.cache.resolved(&site, options.files_dir.as_deref());
        Ok(Self {
            site,
            logins: options.logins(),
            options,
            browser: None,
            instrument: None,
            listener: Box::new(|_| {}),
            step_listener: None,
        })
    }

    /// The ids of the selected tests.
    pub fn test_ids(&self) -> Vec<String> {
        self.tests().into_iter().map(|test| test.id).collect()
    }

    /// A hash of the selected tests, of all shards together. It changes when they, or the scripts and
    /// settings that they depend on, do.
    pub fn fingerprint(&self) -> String {
        shard::fingerprint(&self.site, &self.suite(), &self.options.scripts)
    }

    /// Whether anything that is left to run needs a browser. Tests that only call the API do not.
    #[doc(hidden)]
    pub fn needs_a_browser(&self) -> bool {
        let tests = self.tests();
        !self.browser_accounts(&tests, &Queue::of(&tests, &self.options)).is_empty()
    }

    /// The site as it will be run, with any other `baseUrl` in place.
    pub fn site(&self) -> &SiteConfig {
        &self.site
    }

    /// Checks that the site answers and does not redirect to a replaced deployment, as
    /// [`Runner::run`] does first. The error says why not.
    #[doc(hidden)]
    pub async fn preflight(&self, browser: &Browser) -> Result<(), String> {
        if !self.options.url_preflight {
            return Ok(());
        }
        reach(browser, &self.site).await.map_err(|error| advice_for(&error))?;
        check_redirect(browser, &self.site).await
    }

    /// Uses a browser that is running, and leaves it running.
    pub fn with_browser(mut self, browser: Browser) -> Self {
        self.browser = Some(browser);
        self
    }

    /// Calls an instrument with each test's session. That alone changes nothing about the run.
    #[doc(hidden)]
    pub fn with_instrument(mut self, instrument: Arc<dyn Instrument>) -> Self {
        self.instrument = Some(instrument);
        self
    }

    /// Tells a listener what happens, as it happens.
    pub fn on_event(mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        self.listener = Box::new(listener);
        self
    }

    /// Tells a listener when each step and assertion starts and finishes.
    pub fn on_step(mut self, listener: impl Fn(&StepEvent) + Send + Sync + 'static) -> Self {
        self.step_listener = Some(Box::new(listener));
        self
    }

    /// Runs the tests. Whatever goes wrong is in the result.
    pub async fn run(self) -> RunResult {
        let (began, started_at) = (Instant::now(), jiff::Timestamp::now());
        let tests = self.tests();
        let queue = Queue::of(&tests, &self.options);
        (self.listener)(&RunEvent::started(queue.waiting.len()));
        let has_work = queue.waiting.iter().any(|at| tests[*at].skip().is_none());
        let queue = Mutex::new(queue);
        if has_work && let Err(early_stop) = Box::pin(self.run_tests(&tests, &queue)).await {
            queue.lock().early_stop = Some(early_stop);
        }
        match self.options.logins {
            Some(_) => self.logins.close_idle_sessions(),
            None => self.logins.close().await,
        }

        let queue = queue.into_inner();
        let Queue { results, early_stop, mut warnings, blocked, hooks, unusable_accounts, .. } =
            queue;
        let not_run = conclusion::not_run(early_stop.as_ref(), !unusable_accounts.is_empty());
        let left_out = |test: &Test<'_>| match unusable_accounts.contains_key(test.account) {
            true => skipped(test, &conclusion::not_logged_in(test.account)),
            false => skipped(test, &not_run),
        };
        let finished = (results.into_iter().zip(&tests))
            .map(|(result, test)| result.unwrap_or_else(|| self.announce(left_out(test))));
        let tests: Vec<_> = finished.chain(hooks).collect();
        let problems =
            unusable_accounts.into_values().chain(conclusion::nothing_to_check(&self.suite()));
        let (status, error) = conclusion::run_status(early_stop, problems.collect(), &tests);
        warnings.extend(conclusion::warning_about_sharing(
            &self.logins,
            &self.site,
            self.options.concurrency,
        ));
        warnings.extend(crate::warnings::of_tests(&tests));
        let blocked = tests.iter().flat_map(|test| test.blocked_hosts.clone()).chain(blocked);
        let performer = self.options.cache.performer.as_ref();
        RunResult::default()
            .with_version(RESULT_VERSION)
            .with_run_id(self.options.run_id.clone().unwrap_or_else(new_run_id))
            .with_site(self.site.id.clone())
            .with_base_url(self.site.base_url.clone())
            .with_status(status)
            .with_error(error)
            .with_started_at(format!("{started_at:.3}"))
            .with_duration_ms(began.elapsed().as_millis().try_into().unwrap_or(u64::MAX))
            .with_summary(Summary::of(&tests))
            .with_model(performer.map(|performer| performer.usage()).unwrap_or_default())
            .with_cache(CacheUse::of(&tests))
            .with_auth(self.logins.usage())
            .with_blocked_hosts(BlockedHost::merge(blocked))
            .with_warnings(warnings)
            .with_shard(self.options.shard.map(|shard| {
                ShardOf::default()
                    .with_index(shard.index())
                    .with_total(shard.total())
                    .with_suite(self.fingerprint())
                    .with_suite_tests(self.suite().len())
            }))
            .with_tests(tests)
    }

    fn suite(&self) -> Vec<Test<'_>> {
        plan::select(&self.site, &self.options).unwrap_or_default()
    }

    fn tests(&self) -> Vec<Test<'_>> {
        self.options.shard.into_iter().fold(self.suite(), |suite, shard| shard.select(suite))
    }

    fn usual_account(&self) -> &str {
        self.options.account.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }

    /// The accounts that the waiting tests, and the site's hooks, open a page as.
    fn browser_accounts<'a>(&'a self, tests: &[Test<'a>], queue: &Queue) -> BTreeSet<&'a str> {
        let running: Vec<_> = queue
            .waiting
            .iter()
            .map(|at| &tests[*at])
            .filter(|test| test.skip().is_none())
            .collect();
        let hooks = self.site.before.iter().chain(&self.site.after);
        let of_hooks = (!running.is_empty() && self.options.scripts.need_a_browser(hooks))
            .then(|| self.usual_account());
        running
            .iter()
            .filter(|test| test.needs_a_browser)
            .map(|test| test.account)
            .chain(of_hooks)
            .collect()
    }

    async fn run_tests(&self, tests: &[Test<'_>], queue: &Mutex<Queue>) -> Result<(), EarlyStop> {
        let cancel = &self.options.cancel;
        let warn = |message: String| {
            if queue.lock().add_warning(&message) {
                (self.listener)(&RunEvent::warning(message));
            }
        };
        let prepared =
            cancel.run_until_cancelled(Box::pin(self.prepare(tests, queue, &warn))).await;
        let browsers = prepared.ok_or(EarlyStop::Cancelled)?.map_err(EarlyStop::Unavailable)?;
        if !self.can_go_on(tests, &queue.lock()) {
            return Ok(());
        }
        let context = RunContext {
            browsers,
            permits: Semaphore::new(self.options.concurrency),
            http: Http::default(),
            listener: &self.listener,
            step_listener: self.step_listener.as_deref(),
            warn: &warn,
            site: &self.site,
            options: &self.options,
            secrets: self.logins.secrets(),
            instrument: self.instrument.as_deref(),
            site_hook_values: OnceLock::new(),
            act_options: RunOptions {
                logins: Some(self.logins.clone()),
                finished: Vec::new(),
                ..self.options.clone()
            },
        };
        let usual = self.logins.account(self.usual_account());
        let makes_records = |at: &mut usize| tests[*at].makes_records();
        let writing: Vec<_> = queue.lock().waiting.extract_if(.., makes_records).collect();
        let work = async {
            if let Some(failed) =
                context.site_hook(StepList::Before, &self.site.before, &usual).await
            {
                queue.lock().hooks.push(failed);
                return Err(EarlyStop::HookFailed);
            }
            let (waiting, at_once) = (queue.lock().waiting.len(), self.options.concurrency);
            let has_spare = at_once > 1
                && waiting >= at_once * TESTS_FOR_A_SPARE
                && self.options.max_failures.is_none();
            let workers = waiting.min(at_once + usize::from(has_spare));
            join_all((0..workers).map(|worker| self.work(&context, worker, tests, queue))).await;
            Ok(())
        };
        let mut outcome = cancel.run_until_cancelled(Box::pin(work)).await;
        // Tests that make records run last and one at a time, so that no other test sees their records.
        if matches!(outcome, Some(Ok(()))) && !writing.is_empty() {
            queue.lock().waiting = writing;
            Box::pin(self.work(&context, 0, tests, queue)).await;
            outcome = outcome.filter(|_| !cancel.is_cancelled());
        }
        // It cleans up, so it runs after an interruption too.
        let failed = context.site_hook(StepList::After, &self.site.after, &usual).await;
        queue.lock().hooks.extend(failed);
        outcome.unwrap_or(Err(EarlyStop::Cancelled))
    }

    /// Whether a waiting test's account can log in, and also that of the site's hooks if it has any.
    fn can_go_on(&self, tests: &[Test<'_>], queue: &Queue) -> bool {
        let is_usable = |account| !queue.unusable_accounts.contains_key(account);
        let has_hooks = !self.site.before.is_empty() || !self.site.after.is_empty();
        let mut waiting = queue.waiting.iter().map(|at| &tests[*at]);
        waiting.any(|test| test.skip().is_none() && is_usable(test.account))
            && (!has_hooks || is_usable(self.usual_account()))
    }

    /// Gets the browsers, checks that the site answers, and logs in each account that is needed.
    async fn prepare(
        &self,
        tests: &[Test<'_>],
        queue: &Mutex<Queue>,
        warn: Warn<'_>,
    ) -> Result<BrowserPool, String> {
        let names = self.browser_accounts(tests, &queue.lock());
        if names.is_empty() {
            return Ok(BrowserPool::none());
        }
        let launching = async {
            let first = match &self.browser {
                Some(browser) => browser.clone(),
                None => Browser::launch(&self.options.launch).await?,
            };
            let browsers = BrowserPool::connect(first, &self.options.launch, warn).await?;
            browsers.browser(0, warn).await.map(|browser| (browsers, browser))
        };
        let (browsers, browser) = launching.await.map_err(|error| error.to_string())?;
        self.preflight(&browser).await?;
        let emit = |event: &RunEvent| match event {
            RunEvent::Warning { message, .. } => warn(message.clone()),
            other => (self.listener)(other),
        };
        for account in names.into_iter().map(|name| self.logins.account(name)) {
            let Err(error) =
                open(&account, &SessionFactory::new(&browser, &self.site), &emit).await
            else {
                check_landing(&account, &self.site, warn)?;
                continue;
            };
            if let LoginError::Blocked { hosts, .. } = &error {
                queue.lock().blocked.extend_from_slice(hosts);
            }
            match Unavailable::of_login(&error, &account, &self.site) {
                Unavailable::Run(why) => return Err(why),
                its_own => queue.lock().give_up(account.name(), its_own),
            }
        }
        Ok(browsers)
    }

    async fn work(
        &self,
        context: &RunContext<'_>,
        worker: usize,
        tests: &[Test<'_>],
        queue: &Mutex<Queue>,
    ) {
        let take_next = || queue.lock().take_next();
        while let Some(at) = take_next() {
            let test = &tests[at];
            if queue.lock().unusable_accounts.contains_key(test.account) {
                continue;
            }
            let ran = match test.skip() {
                Some(reason) => Ok((skipped(test, reason), false)),
                None => {
                    context.run_test(at, test, &self.logins.account(test.account), worker).await
                }
            };
            match ran {
                // It was cut short, and has only cleaned up.
                _ if self.options.cancel.is_cancelled() && test.makes_records() => return,
                Ok((result, has_crashed)) => {
                    let result = self.announce(result);
                    queue.lock().note(at, result, has_crashed, self.options.max_failures);
                }
                Err(unavailable) => queue.lock().give_up(test.account, unavailable),
            }
        }
    }

    fn announce(&self, result: TestResult) -> TestResult {
        (self.listener)(&RunEvent::test_finished(Box::new(result.clone())));
        result
    }
}

fn skipped(test: &Test<'_>, otherwise: &str) -> TestResult {
    test.blank_result().with_skip_reason(Some(test.skip().unwrap_or(otherwise).to_owned()))
}
