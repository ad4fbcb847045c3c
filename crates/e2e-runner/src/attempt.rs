//! One attempt of one test, in a session that holds nothing but the login.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use e2e_auth::{Account, Lease, LeaseReport, SessionFactory};
use e2e_browser::{BrowserError, RequestKind, Session};
use e2e_config::{SiteConfig, Step};
use e2e_guard::WriteGuard;
use e2e_result::{
    BlockedHost, BlockedRequest, Failure, FailureKind, HostUse, RunEvent, Severity, StepList,
    TestResult,
};
use e2e_secrets::Secrets;
use e2e_steps::{Executor, Http, SiteScope, Values, blocked_hosts};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::browser_pool::{BrowserPool, Warn};
use crate::cache::ActSteps;
use crate::hooks::leave_page;
use crate::masking::mask_secrets;
use crate::plan::Test;
use crate::progress::{PlannedStep, Progress, StepListener};
use crate::trace::Tracer;
use crate::{Instrument, Moment, RunOptions};

/// What every attempt of a run shares.
pub(crate) struct RunContext<'a> {
    pub(crate) browsers: BrowserPool,
    /// One permit for each test that may run at once.
    pub(crate) permits: Semaphore,
    pub(crate) http: Http,
    pub(crate) listener: &'a (dyn Fn(&RunEvent) + Sync),
    pub(crate) step_listener: Option<&'a StepListener>,
    pub(crate) warn: Warn<'a>,
    pub(crate) site: &'a SiteConfig,
    pub(crate) options: &'a RunOptions,
    pub(crate) secrets: &'a Secrets,
    pub(crate) instrument: Option<&'a dyn Instrument>,
    /// What the site's `before` hook has captured.
    pub(crate) site_hook_values: OnceLock<Values>,
    /// The options for `act` steps. They hold the run's logins, so that their secrets are kept from the model.
    pub(crate) act_options: RunOptions,
}

#[derive(Default)]
pub(crate) struct AttemptResult {
    /// Everything but the status, the count of attempts and the time.
    pub(crate) result: TestResult,
    pub(crate) wrote: bool,
    /// It wrote, and the site did not answer each write by asking for a login.
    pub(crate) changed_data: bool,
    /// The tab or its browser died.
    pub(crate) crashed: bool,
    /// How long it waited for its turn.
    pub(crate) queued: Duration,
    /// How long its trace took to make, which is no part of the test's time either.
    pub(crate) tracing: Duration,
    pub(crate) lease_report: Option<LeaseReport>,
    pub(crate) values: Option<Values>,
}

impl<'s> RunContext<'s> {
    /// Waits until fewer tests than `concurrency` are running or, if `alone`, until none is.
    pub(crate) async fn permit(&self, alone: bool) -> Option<SemaphorePermit<'_>> {
        let all = u32::try_from(self.options.concurrency.max(1)).unwrap_or(1);
        self.permits.acquire_many(if alone { all } else { 1 }).await.ok()
    }

    pub(crate) fn executor<'a>(&self, session: Option<&'a Session>, values: Values) -> Executor<'a>
    where
        's: 'a,
    {
        let executor = match session {
            Some(session) => Executor::new(session, self.site, values),
            None => Executor::without_browser(self.site, values),
        };
        executor
            .with_http_and_scripts(&self.http, &self.options.scripts)
            .confirming(self.options.confirmer.as_ref())
            .files_from(self.options.files_dir.as_deref())
    }

    pub(crate) fn guard_of(&self, test: &Test<'_>) -> Option<WriteGuard> {
        // A test that a person wrote for an excluded page may use what is excluded.
        let start = self.site.url_of(&test.page.path);
        let exclude = &self.site.exclude;
        let is_excluded =
            start.is_ok_and(|start| exclude.iter().any(|each| each.covers_any_spelling(&start)));
        let excluded = exclude.iter().filter(|_| !is_excluded).cloned();
        let own = || test.read_only().then(|| WriteGuard::of(self.site));
        self.options.guard.clone().or_else(own).map(|guard| guard.excluding(excluded))
    }

    pub(crate) async fn attempt(
        &self,
        test: &Test<'_>,
        picture_name: &str,
        account: &Account,
        factory: &SessionFactory<'_>,
        lease: Result<Lease<'_>, BrowserError>,
    ) -> AttemptResult {
        let mut result = test.blank_result();
        let on_its_screen = async {
            let lease = lease?;
            lease.session().set_screen(self.site.screen_of(test.page, test.interaction)).await?;
            Ok::<_, BrowserError>(lease)
        };
        let lease = match on_its_screen.await {
            Ok(lease) => lease,
            Err(error) => {
                result.failure = Some(Failure::new(FailureKind::Infrastructure, error.to_string()));
                let crashed = matches!(error, BrowserError::Crashed | BrowserError::Disconnected);
                return AttemptResult { result, crashed, ..AttemptResult::default() };
            }
        };
        let session = lease.session();
        let mut tracer = Tracer::start(self, session);
        let shortcuts = self.options.failure_shortcuts;
        let values =
            self.site_hook_values.get().into_iter().fold(account.values(), Values::inheriting);
        session.skip_test_records(false);
        let mut before =
            self.page_hook(StepList::Before, test, Some(session), account, values).await;
        if !before.steps.is_empty() && before.failure.is_none() {
            leave_page(session).await;
        }
        let in_force = self.guard_of(test);
        let is_guarded = in_force.is_some();
        session.set_guard(account.confine(in_force.map(WriteGuard::into_filter)));
        session.skip_test_records(is_guarded);
        let makes_records = !test.cleanup().is_empty() && before.failure.is_none();
        if makes_records {
            // A mocked list would hide what is to be swept.
            let mocks = session.remove_mocks();
            Box::pin(self.sweep(test, session, &mut before.values)).await;
            mocks.into_iter().for_each(|mock| session.add_mock(mock));
        }
        let (data_requests, must_not_show) = match test.interaction {
            Some(own) => (&own.data_requests, &own.must_not_show),
            None => (&test.page.data_requests, &test.page.must_not_show),
        };
        let own_known = test.interaction.iter().flat_map(|interaction| &interaction.known_issues);
        let mut executor = self
            .executor(Some(session), before.values)
            .excusing(test.page.known_issues.iter().chain(own_known))
            .checking(data_requests, must_not_show)
            .expecting_styles(if test.interaction.is_none() { &test.page.styled } else { &[] })
            .read_only(is_guarded)
            .fail_once_settled(shortcuts.fail_once_settled);

        let steps = test.planned_steps();
        let mut progress = Progress::new(&test.id, &steps, self.step_listener);
        result.before = before.steps;
        let mut acts = ActSteps {
            site: self.site,
            options: &self.act_options,
            session,
            test: &test.id,
            account: test.account,
            read_only: is_guarded,
            results: Vec::new(),
            warnings: Vec::new(),
            unverified: Vec::new(),
        };
        result.failure = match before.failure {
            None => {
                let work =
                    Box::pin(self.perform(test, &steps, &mut progress, &mut acts, &mut executor));
                // Any other test is dropped whole when the run is cancelled. This one must clean up.
                let outcome = match makes_records {
                    true => self.options.cancel.run_until_cancelled(work).await,
                    false => Some(work.await),
                };
                match outcome {
                    Some(outcome) => outcome.err().map(|failure| *failure),
                    None => {
                        Some(Failure::new(FailureKind::Infrastructure, "interrupted".to_owned()))
                    }
                }
            }
            failure => failure,
        };
        let crashed = result.failure.is_some() && session.has_died().await;
        if !crashed {
            tracer.note_outcome(session, result.failure.is_some()).await;
        }
        (result.acts, result.warnings) = (acts.results, acts.warnings);
        result.issues = executor.issues();
        result.warnings.extend(executor.issue_warnings());
        result.url = Some(session.url()).filter(|url| url.starts_with("http"));
        if !crashed
            && (lease.holds_the_login() || (result.failure.is_some() && !shortcuts.skip_token_scan))
        {
            lease.note_secrets().await;
        }
        result.blocked_hosts = blocked_hosts(&session.journal(), self.site, &test.id, self.secrets);
        if let Some(failure) = result.failure.as_mut().filter(|_| !crashed) {
            self.explain(failure, &result.issues, &lease).await;
            failure.message.extend(self.blocked_hosts_hint(&result.blocked_hosts));
            match self.take_picture(session, executor.values(), picture_name).await {
                Ok(path) => failure.screenshot = path.map(|path| path.display().to_string()),
                Err(why) => result.warnings.push(format!("no screenshot: {why}")),
            }
        }
        self.remove_records(test, &mut executor, &mut result).await;
        let called = before.wrote || executor.calls().iter().any(|call| call.is_write);
        let (done, warnings, values) = executor.finish();
        result.load_ms = done.first().map(|load| load.duration_ms);
        result.warnings.extend(warnings);
        result.steps = progress.results(done);
        session.skip_test_records(false);
        // Cleaning up must reach the server. The page goes first, or it could send for real what was mocked.
        if !crashed && session.has_mocks() && (makes_records || !test.page.after.is_empty()) {
            leave_page(session).await;
            session.remove_mocks();
        }
        if makes_records {
            let session = (!crashed).then_some(&**session);
            Box::pin(self.clean_up(test, session, &values, &mut result)).await;
        }
        // After a crash the hook gets no session, but its `request` steps can still clean up.
        let after = self
            .page_hook(StepList::After, test, (!crashed).then_some(&**session), account, values)
            .await;
        let called = called || after.wrote;
        let values = after.conclude(&mut result);
        let journal = session.journal();
        let mut evidence = None;
        if !crashed {
            tracer.note_outcome(session, result.failure.is_some()).await;
            evidence = Box::pin(tracer.finish(self, session)).await;
        }
        if evidence.is_some() {
            lease.note_secrets().await;
        }
        for request in &journal.blocked {
            let blocked = BlockedRequest::new(request.method.clone(), request.url.to_string());
            if !result.blocked_requests.contains(&blocked) {
                result.blocked_requests.push(blocked);
            }
        }
        mask_secrets(&mut result, &values);

        let (scope, guard) = (SiteScope::of(self.site), WriteGuard::of(self.site));
        let mut writes = journal.unsafe_sent.iter().filter(|request| {
            let counts_visits = request.kind == RequestKind::Beacon && !scope.holds(&request.url);
            !counts_visits && !guard.allows(request)
        });
        let wrote = called || writes.clone().next().is_some();
        let changed_data = called
            || writes.any(|write| {
                let mut answers = journal
                    .requests
                    .iter()
                    .filter(|each| each.method == write.method && each.url == write.url)
                    .peekable();
                answers.peek().is_none()
                    || answers.any(|each| !matches!(each.status, Some(401 | 403)))
            });
        self.notify(Moment::Leaving, test, session).await;
        // After a failure, the retry or the next test gets a session that nothing has touched.
        let lease_report = match crashed {
            true => None,
            false => {
                Some(lease.end(factory, result.failure.is_none(), shortcuts.reuse_session).await)
            }
        };
        let tracing = Instant::now();
        if let Some(evidence) = evidence {
            let (which, browser) = ((test, picture_name), factory.browser);
            self.write_trace(which, browser, evidence, &values, &mut result).await;
        }
        AttemptResult {
            result,
            wrote,
            changed_data,
            crashed,
            lease_report,
            tracing: tracing.elapsed(),
            values: Some(values),
            ..AttemptResult::default()
        }
    }

    /// What a failure's message adds about the hosts that its page was kept from.
    fn blocked_hosts_hint(&self, blocked: &[BlockedHost]) -> Option<String> {
        let needed = blocked.iter().filter(|host| host.kinds != [HostUse::Beacon]);
        let hosts: Vec<_> = needed.map(|host| host.host.as_str()).collect();
        (!hosts.is_empty()).then(|| {
            format!(
                "; the page was kept from {}. If it needs that, run `agent-e2e allowed-domains approve {} {}`",
                hosts.join(" and "),
                self.site.id,
                hosts.join(" ")
            )
        })
    }

    async fn perform<'a>(
        &self,
        test: &Test<'_>,
        steps: &[PlannedStep],
        progress: &mut Progress<'_>,
        acts: &mut ActSteps<'a>,
        executor: &mut Executor<'a>,
    ) -> Result<(), Box<Failure>> {
        let session = acts.session;
        let opening_steps = &steps[..=test.page.open.len()];
        let arrival = opening_steps.iter().rposition(|each| {
            !matches!(each.step, Step::Expect { .. }) && !each.step.is_a_capture()
        });
        executor.prepare_for(&Vec::from_iter(steps.iter().map(|each| &each.step))).await?;
        test.row().map_or(Ok(()), |row| executor.take_row(row))?;
        for (at, planned) in steps.iter().enumerate() {
            if Some(at) == arrival {
                self.notify(Moment::Arriving, test, session).await;
            }
            match &planned.step {
                _ if at == 0 => progress.load(planned, &test.page.path, executor).await?,
                Step::Act { instruction, params, .. } => {
                    progress.start(planned, executor);
                    let outcome = Box::pin(acts.act(instruction, params, executor)).await;
                    progress.finish(executor);
                    outcome?
                }
                _ => progress.run(planned, executor).await?,
            }
            self.check_deployment(session, steps, at)?;
            if matches!(planned.step, Step::Expect { .. }) {
                acts.verified().await;
            }
            if Some(at) == arrival {
                self.notify(Moment::Arrived, test, session).await;
            }
        }
        acts.warn_of_unverified();
        let last_list = test.site_hook.map_or(StepList::Steps, |hook| hook.list);
        progress.check_health(last_list, executor).await?;
        // The page may have left while it settled.
        self.check_deployment(session, steps, steps.len() - 1)
    }

    /// Lets the run's instrument, if it has one, act on a test's session.
    pub(crate) async fn notify(&self, moment: Moment, test: &Test<'_>, session: &Session) {
        if let Some(instrument) = self.instrument {
            instrument.at(moment, &test.id, session).await;
        }
    }

    /// Names the likely cause behind a failure, which is often not the assertion that noticed it.
    async fn explain(
        &self,
        failure: &mut Failure,
        issues: &[e2e_result::PageIssue],
        lease: &Lease<'_>,
    ) {
        let session = lease.session();
        failure.url = Some(session.url()).filter(|url| url.starts_with("http"));
        if failure.kind == FailureKind::Infrastructure {
            return;
        }
        let unanswered =
            session.unanswered_page().filter(|page| SiteScope::of(self.site).holds(&page.url));
        if let Some(page) = unanswered {
            let error = BrowserError::Unreachable {
                url: page.url.into(),
                reason: page.error.unwrap_or_default(),
            };
            (failure.kind, failure.message) = (FailureKind::Infrastructure, error.to_string());
            return;
        }
        let fault = issues.iter().find(|issue| issue.severity == Severity::Failure);
        if let Some(fault) = fault.filter(|_| failure.kind != FailureKind::Health) {
            failure.message = format!("{}; also, {}", failure.message, fault.message);
        } else if let Some(login) = lease.login()
            && let Ok(Ok(true)) =
                tokio::time::timeout(self.site.timeout(), login.is_missing_from(session)).await
        {
            failure.message.push_str("; the page asks for a login");
        }
    }

    async fn take_picture(
        &self,
        session: &Session,
        values: &Values,
        name: &str,
    ) -> Result<Option<PathBuf>, String> {
        let Some(folder) =
            self.options.screenshot_dir.as_ref().filter(|_| session.url().starts_with("http"))
        else {
            return Ok(None);
        };
        if let Some(pattern) = values.secret_pattern() {
            session
                .conceal(&pattern)
                .await
                .map_err(|error| format!("its secrets could not be hidden: {error}"))?;
        }
        let picture = session.screenshot().await.map_err(|error| error.to_string())?;
        let path = folder.join(format!("{name}.jpg"));
        let saved = async {
            tokio::fs::create_dir_all(folder).await?;
            tokio::fs::write(&path, picture).await
        };
        saved.await.map_err(|error| format!("could not write {}: {error}", path.display()))?;
        Ok(Some(path))
    }
}
