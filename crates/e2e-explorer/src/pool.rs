//! Runs waves of jobs in several tabs at once, and keeps the login alive meanwhile.
//!
//! Each job starts from a clean session, and results come back in the order of the jobs, so what is
//! found does not depend on which tab was quicker.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use e2e_auth::{Account, Logins, SessionFactory};
use e2e_browser::{Browser, BrowserError, RequestKind, SessionOptions};
use e2e_config::{SafeRequest, SiteConfig};
use e2e_result::{BlockedHost, ExploreEvent, HostUse, SuspectedWrite};
use e2e_steps::{allow_static_hosts, blocked_hosts, session_options};
use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::bounds::Bounds;
use crate::missed_hosts::missed_hosts;
use crate::shape::{decoded, general_path, path_of};
use crate::survey::Click;
use crate::tab::{Job, JobResult, Learned, Tab};
use crate::writes::{SuspectedWrites, warning_for};
use crate::{ExploreError, ExploreOptions};

/// A site that signs us out more often than this cannot be explored.
const MAX_LOGINS: usize = 8;
/// This many jobs in a row with no answer mean that the site is down.
const OUTAGE: usize = 6;
pub(crate) const STATIC_ROUNDS: usize = 4;

/// What the crawl and all tabs keep away from.
#[derive(Debug)]
pub(crate) struct Limits {
    pub(crate) bounds: Bounds,
    pub(crate) writes: SuspectedWrites,
    /// What a click does, for each kind of link that an earlier wave has tried.
    pub(crate) clicks: BTreeMap<String, Click>,
}

pub(crate) struct Pool<'a> {
    pub(crate) browser: &'a Browser,
    /// Gains the safe requests and the hosts of static files that each wave learns.
    pub(crate) site: SiteConfig,
    pub(crate) options: &'a ExploreOptions,
    accounts: &'a Logins,
    pub(crate) account: Arc<Account>,
    pub(crate) emit: &'a (dyn Fn(&ExploreEvent) + Sync),
    /// The keys of controls that have been tried enough.
    pub(crate) exhausted: Vec<String>,
    pub(crate) learned: Arc<Mutex<Learned>>,
    pub(crate) limits: Arc<Mutex<Limits>>,
    /// No job starts after this.
    pub(crate) deadline: Instant,

    /// One permit for each tab. Jobs acquire them in order.
    turns: Semaphore,
    logins: usize,
    /// How many suspected writes the user has been warned of.
    warnings: usize,
    done: AtomicUsize,
    total: usize,
    /// The time that the jobs so far have taken, and how many page loads they equal.
    pace: (Duration, f64),
}

impl<'a> Pool<'a> {
    pub(crate) fn new(
        browser: &'a Browser,
        site: SiteConfig,
        earlier_writes: &[SuspectedWrite],
        options: &'a ExploreOptions,
        accounts: &'a Logins,
        emit: &'a (dyn Fn(&ExploreEvent) + Sync),
    ) -> Self {
        let limits = Limits {
            bounds: Bounds::of(&site),
            writes: SuspectedWrites::new(&site, earlier_writes),
            clicks: BTreeMap::new(),
        };
        Self {
            browser,
            limits: Arc::new(Mutex::new(limits)),
            site,
            options,
            accounts,
            account: accounts
                .account(options.account.as_deref().unwrap_or(e2e_config::DEFAULT_ACCOUNT)),
            emit,
            exhausted: Vec::new(),
            learned: Arc::default(),
            deadline: Instant::now(),

            turns: Semaphore::new(options.concurrency.clamp(1, u16::MAX.into())),
            logins: 1,
            warnings: 0,
            done: AtomicUsize::new(0),
            total: 0,
            pace: (Duration::ZERO, 0.0),
        }
    }

    /// How long this many page loads will take, at the pace so far.
    pub(crate) fn time_for(&self, loads: f64) -> Duration {
        self.pace.0.mul_f64(loads / self.pace.1.max(1.0))
    }

    /// Begins a phase.
    pub(crate) fn begin(&mut self, phase: e2e_result::ExplorePhase, deadline: Instant) {
        (self.emit)(&ExploreEvent::phase(phase));
        (self.done, self.total, self.deadline) = (AtomicUsize::new(0), 0, deadline);
    }

    /// Reports a decision to the listener, with secrets masked.
    pub(crate) fn tell(&self, message: String) {
        (self.emit)(&ExploreEvent::detail(self.accounts.secrets().mask(&message)));
    }

    /// Notes that a request may have changed data, so that none of its kind is sent again.
    pub(crate) fn suspect(&mut self, request: SafeRequest, evidence: String) {
        self.limits.lock().writes.add(request, evidence);
        self.warn_of_writes();
    }

    fn warn_of_writes(&mut self) {
        let writes = self.limits.lock().writes.new_ones();
        for write in writes.iter().skip(self.warnings) {
            (self.emit)(&ExploreEvent::warning(self.accounts.secrets().mask(&warning_for(write))));
        }
        self.warnings = writes.len();
    }

    /// Closes the tabs, whose pages would go on polling.
    pub(crate) fn close_tabs(&self) {
        self.accounts.close_idle_sessions();
    }

    fn is_out_of_time(&self) -> bool {
        self.options.cancel.is_cancelled() || Instant::now() >= self.deadline
    }

    /// The hosts that pages were kept from, and that are still not allowed.
    pub(crate) fn blocked_hosts(&self) -> Vec<BlockedHost> {
        let mut hosts = BlockedHost::merge(self.learned.lock().blocked.clone());
        hosts.retain(|each| each.host.parse().is_ok_and(|host| !self.site.allows_host(&host)));
        hosts
    }

    /// The outcome of each job. One that lacked a script or a stylesheet is done again once its host is allowed.
    pub(crate) async fn run(&mut self, jobs: &[Job]) -> Result<Vec<JobResult>, ExploreError> {
        let mut outcomes = self.run_wave(jobs).await?;
        // A script from one host may load a script from another, so this can take several rounds.
        for _ in 0..STATIC_ROUNDS {
            let blocked = self.blocked_hosts();
            if !self.options.adds_static_hosts
                || allow_static_hosts(&mut self.site, &blocked).is_empty()
            {
                break;
            }
            let lacked_code = |outcome: &JobResult| match outcome {
                JobResult::Loaded { page, after } => {
                    let stopped =
                        &after.as_ref().map_or(page, |(_, after)| after).journal.out_of_bounds;
                    let allowed = self.site.allowed_hosts();
                    stopped.iter().any(|request| {
                        request.kind != RequestKind::Asset
                            && allowed.iter().any(|host| host.covers(&request.url))
                    })
                }
                other => matches!(other, JobResult::MissingHosts(_) | JobResult::Failed(_)),
            };
            let places: Vec<_> =
                (0..jobs.len()).filter(|at| outcomes.get(*at).is_some_and(lacked_code)).collect();
            let again: Vec<_> = places.iter().map(|at| jobs[*at].clone()).collect();
            for (at, outcome) in places.into_iter().zip(self.run_wave(&again).await?) {
                outcomes[at] = outcome;
            }
        }
        Ok(outcomes)
    }

    /// Runs jobs in parallel. If the login ends meanwhile, logs in again and repeats the jobs from about
    /// that time one by one, to find the one that signs out.
    async fn run_wave(&mut self, jobs: &[Job]) -> Result<Vec<JobResult>, ExploreError> {
        self.total += jobs.len();
        let began = Instant::now();
        let mut outcomes = Vec::new();
        while outcomes.len() < jobs.len() {
            let rest = &jobs[outcomes.len()..];
            let lost = AtomicBool::new(false);
            let mut wave = join_all(rest.iter().map(|job| self.run_unless_lost(job, &lost))).await;
            if !lost.into_inner()
                && (self.options.cancel.is_cancelled() || self.is_logged_in().await)
            {
                outcomes.extend(wave.into_iter().flatten());
                break;
            }
            // The cause is among the jobs that ran at about the time that the loss showed.
            let noticed = wave.iter().position(Option::is_none).unwrap_or(wave.len());
            let reach = self.options.concurrency.max(1) * 2;
            wave.truncate(noticed.saturating_sub(reach));
            let suspects = &rest[wave.len()..rest.len().min(noticed + reach / 2)];
            outcomes.extend(wave.into_iter().flatten());
            self.log_in_again().await?;
            for job in suspects {
                let outcome = self.run_one(job).await;
                if self.is_logged_in().await {
                    outcomes.push(outcome);
                } else {
                    outcomes.push(JobResult::SignsOut);
                    self.log_in_again().await?;
                }
            }
        }
        let done = jobs
            .iter()
            .zip(&outcomes)
            .filter(|(_, outcome)| !matches!(outcome, JobResult::OutOfTime));
        self.total -= jobs.len() - done.clone().count();
        self.pace = (
            self.pace.0 + began.elapsed(),
            self.pace.1 + done.map(|(job, _)| job.loads()).sum::<f64>(),
        );
        let mut safe = std::mem::take(&mut self.learned.lock().safe);
        safe.sort();
        safe.dedup();
        safe.retain(|entry| !self.site.safe_requests.contains(entry));
        self.site.safe_requests.extend(safe);
        self.site.safe_requests.retain(|entry| !self.limits.lock().writes.has_entry(entry));
        self.warn_of_writes();

        let outages = outcomes.iter().rev().map_while(|outcome| {
            if let JobResult::Unavailable(error) = outcome { Some(error) } else { None }
        });
        match (self.browser.is_alive(), outages.collect::<Vec<_>>().get(OUTAGE - 1)) {
            (false, _) => Err(BrowserError::Disconnected.into()),
            (_, Some(error)) => Err((*error).clone().into()),
            _ => Ok(outcomes),
        }
    }

    /// `None` if the session has ended.
    async fn run_unless_lost(&self, job: &Job, lost: &AtomicBool) -> Option<JobResult> {
        let _turn = self.turns.acquire().await;
        if lost.load(Ordering::Relaxed) {
            return None;
        }
        let outcome = self.run_one(job).await;
        if matches!(outcome, JobResult::AsksForLogin) && !self.is_logged_in().await {
            lost.store(true, Ordering::Relaxed);
            return None;
        }
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if !matches!(outcome, JobResult::OutOfTime) {
            let subject = self.accounts.secrets().mask(&decoded(path_of(&job.place.url)));
            (self.emit)(&ExploreEvent::progress(subject, done.min(self.total), self.total));
        }
        Some(outcome)
    }

    async fn run_one(&self, job: &Job) -> JobResult {
        if self.is_out_of_time() {
            return JobResult::OutOfTime;
        }
        match self.in_a_tab(job).await {
            JobResult::Unavailable(_) => self.in_a_tab(job).await,
            outcome => outcome,
        }
    }

    async fn in_a_tab(&self, job: &Job) -> JobResult {
        let work = async {
            let factory = self.factory();
            let lease = match self.account.lease(&factory).await {
                Ok(lease) => lease,
                Err(error) => return JobResult::Unavailable(error),
            };
            let tab = Tab {
                session: lease.session(),
                site: &self.site,
                account: &self.account,
                login: lease.login(),
                confirmer: self.options.confirmer.as_ref(),
                learned: &self.learned,
                limits: &self.limits,
                exhausted: &self.exhausted,
                may_write: self.options.allow_writes,
            };
            let outcome = Box::pin(tab.run(job)).await;
            // From here on the page is only waiting to be left, and may write nothing.
            let excluded = self.limits.lock().bounds.excluded();
            tab.session.set_guard(Some(
                e2e_steps::WriteGuard::of(&self.site)
                    .excluding(excluded)
                    .checking_get_addresses()
                    .into_filter(),
            ));
            if lease.holds_the_login() {
                lease.note_secrets().await;
            }
            let mut blocked = blocked_hosts(
                &tab.session.journal(),
                &self.site,
                &general_path(&job.place.url),
                self.accounts.secrets(),
            );
            // A link or a button that leads to another site is not a need of this one.
            blocked.retain(|host| host.kinds != [HostUse::Page]);
            lease.end(&factory, true, true).await;
            let missed = match &outcome {
                JobResult::Loaded { page, after: None } => missed_hosts(&page.survey, &blocked),
                _ => Vec::new(),
            };
            self.learned.lock().blocked.append(&mut blocked);
            if missed.is_empty() { outcome } else { JobResult::MissingHosts(missed) }
        };
        self.options
            .cancel
            .run_until_cancelled(Box::pin(work))
            .await
            .unwrap_or(JobResult::OutOfTime)
    }

    fn factory(&self) -> SessionFactory<'_> {
        let usual = session_options(&self.site);
        let (learned, listed) = (Arc::clone(&self.learned), Arc::clone(&usual.background));
        let options = SessionOptions {
            background: Arc::new(move |url, kind| {
                listed(url, kind)
                    || learned.lock().background.iter().any(|pattern| pattern.covers(url))
            }),
            keep_json: Arc::new(|_| true),
            ..usual
        };
        SessionFactory { options, ..SessionFactory::new(self.browser, &self.site) }
    }

    async fn is_logged_in(&self) -> bool {
        self.account.login().is_none()
            || self.account.exclusive().await.is_alive(&self.factory()).await
    }

    async fn log_in_again(&mut self) -> Result<(), ExploreError> {
        self.logins += 1;
        if self.logins > MAX_LOGINS {
            return Err(e2e_auth::LoginError::NotKept.into());
        }
        Ok(self.account.exclusive().await.renew(&self.factory()).await?)
    }
}
