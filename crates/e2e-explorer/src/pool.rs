//! Runs waves of jobs in several tabs at once, and keeps the login alive meanwhile.
//!
//! Each job starts from a clean session, and results come back in the order of the jobs, so what is
//! found does not depend on which tab was quicker.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use e2e_auth::LoginState;
use e2e_browser::{Browser, BrowserError, Session, SessionOptions};
use e2e_config::SiteConfig;
use e2e_result::ExploreEvent;
use e2e_steps::session_options;
use futures::future::join_all;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::shape::{decoded, path_of};
use crate::tab::{Job, Learned, Outcome, Place, Tab};
use crate::{ExploreError, ExploreOptions, start};

/// A site that signs us out more often than this cannot be explored.
const MAX_LOGINS: usize = 8;
/// This many jobs in a row with no answer mean that the site is down.
const OUTAGE: usize = 6;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Pool<'a> {
    pub(crate) browser: &'a Browser,
    /// Gains the safe requests that each wave learns.
    pub(crate) site: SiteConfig,
    pub(crate) options: &'a ExploreOptions,
    pub(crate) login: Option<LoginState>,
    pub(crate) emit: &'a (dyn Fn(&ExploreEvent) + Sync),
    /// The keys of controls that have been tried enough.
    pub(crate) settled: Vec<String>,
    pub(crate) learned: Arc<Mutex<Learned>>,
    /// No job starts after this.
    pub(crate) deadline: Instant,
    idle: Mutex<Vec<Session>>,
    /// One for each tab. Jobs get their turns in order.
    turns: Semaphore,
    logins: usize,
    done: AtomicUsize,
    total: usize,
    /// The time that the jobs so far have taken, and how many page loads they equal.
    pace: (Duration, f64),
}

impl<'a> Pool<'a> {
    pub(crate) fn new(
        browser: &'a Browser,
        site: SiteConfig,
        options: &'a ExploreOptions,
        login: Option<LoginState>,
        emit: &'a (dyn Fn(&ExploreEvent) + Sync),
    ) -> Self {
        Self {
            browser,
            site,
            options,
            login,
            emit,
            settled: Vec::new(),
            learned: Arc::default(),
            deadline: Instant::now(),
            idle: Mutex::default(),
            turns: Semaphore::new(options.concurrency.max(1)),
            logins: 1,
            done: AtomicUsize::new(0),
            total: 0,
            pace: (Duration::ZERO, 0.0),
        }
    }

    /// How long this many page loads will take, at the pace so far.
    pub(crate) fn time_for(&self, loads: f64) -> Duration {
        self.pace.0.mul_f64(loads / self.pace.1.max(1.0))
    }

    /// How many page loads the jobs so far equal.
    pub(crate) fn loads_done(&self) -> f64 {
        self.pace.1
    }

    /// Begins a phase.
    pub(crate) fn begin(&mut self, phase: e2e_result::ExplorePhase, deadline: Instant) {
        (self.emit)(&ExploreEvent::Phase { phase });
        (self.done, self.total, self.deadline) = (AtomicUsize::new(0), 0, deadline);
    }

    /// Says what was decided.
    pub(crate) fn tell(&self, message: String) {
        let masked = self.options.credentials.as_ref().map(|secrets| secrets.mask(&message));
        (self.emit)(&ExploreEvent::Detail { message: masked.unwrap_or(message) });
    }

    /// Closes the tabs, whose pages would go on polling.
    pub(crate) fn close_tabs(&self) {
        lock(&self.idle).clear();
    }

    fn is_out_of_time(&self) -> bool {
        self.options.cancel.is_cancelled() || Instant::now() >= self.deadline
    }

    /// The outcome of each job. If the session ends meanwhile, the job that ended it is found out.
    pub(crate) async fn run(&mut self, jobs: &[Job]) -> Result<Vec<Outcome>, ExploreError> {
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
                    outcomes.push(Outcome::SignsOut);
                    self.log_in_again().await?;
                }
            }
        }
        let done =
            jobs.iter().zip(&outcomes).filter(|(_, outcome)| !matches!(outcome, Outcome::NotDone));
        self.total -= jobs.len() - done.clone().count();
        self.pace = (
            self.pace.0 + began.elapsed(),
            self.pace.1 + done.map(|(job, _)| job.loads()).sum::<f64>(),
        );
        let mut safe = std::mem::take(&mut lock(&self.learned).safe);
        safe.sort();
        safe.dedup();
        safe.retain(|entry| !self.site.safe_requests.contains(entry));
        self.site.safe_requests.extend(safe);

        let outages = outcomes.iter().rev().map_while(|outcome| {
            if let Outcome::Unavailable(error) = outcome { Some(error) } else { None }
        });
        match (self.browser.is_alive(), outages.collect::<Vec<_>>().get(OUTAGE - 1)) {
            (false, _) => Err(BrowserError::Disconnected.into()),
            (_, Some(error)) => Err((*error).clone().into()),
            _ => Ok(outcomes),
        }
    }

    /// `None` if the session has ended.
    async fn run_unless_lost(&self, job: &Job, lost: &AtomicBool) -> Option<Outcome> {
        let _turn = self.turns.acquire().await;
        if lost.load(Ordering::Relaxed) {
            return None;
        }
        let outcome = self.run_one(job).await;
        if matches!(outcome, Outcome::AsksForLogin) && !self.is_logged_in().await {
            lost.store(true, Ordering::Relaxed);
            return None;
        }
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if !matches!(outcome, Outcome::NotDone) {
            let subject = decoded(path_of(&job.place.url));
            (self.emit)(&ExploreEvent::Progress {
                subject,
                done: done.min(self.total),
                total: self.total,
            });
        }
        Some(outcome)
    }

    async fn run_one(&self, job: &Job) -> Outcome {
        let mut trial = 0;
        loop {
            if self.is_out_of_time() {
                return Outcome::NotDone;
            }
            let mut outcome = self.in_a_tab(job, trial).await;
            if matches!(outcome, Outcome::Unavailable(_)) {
                outcome = self.in_a_tab(job, trial).await;
            }
            trial += 1;
            let rows = |sight: &crate::tab::Sight| {
                sight.survey.listing.as_ref().map_or(0, |listing| listing.count)
            };
            let narrowed = matches!(&outcome, Outcome::Seen { page, after: Some((_, after)) } if (1..rows(page)).contains(&rows(after)));
            if narrowed || trial >= job.trials.len() {
                return outcome;
            }
        }
    }

    async fn in_a_tab(&self, job: &Job, trial: usize) -> Outcome {
        let work = async {
            let session = match self.clean_session().await {
                Ok(session) => session,
                Err(error) => return Outcome::Unavailable(error),
            };
            let tab = Tab {
                session: &session,
                site: &self.site,
                login: self.login.as_ref(),
                learned: &self.learned,
                settled: &self.settled,
            };
            let outcome = tab.run(job, trial).await;
            // From here on the page is only waiting to be left, and may write nothing.
            session.set_guard(Some(
                e2e_steps::WriteGuard::of(&self.site)
                    .excluding(self.site.exclude.clone())
                    .into_filter(),
            ));
            lock(&self.idle).push(session);
            outcome
        };
        self.options.cancel.run_until_cancelled(work).await.unwrap_or(Outcome::NotDone)
    }

    async fn clean_session(&self) -> Result<Session, BrowserError> {
        let used = lock(&self.idle).pop();
        if let Some(session) = used
            && LoginState::reset(self.login.as_ref(), &session).await.is_ok()
        {
            return Ok(session);
        }
        let usual = session_options(&self.site);
        let (learned, listed) = (Arc::clone(&self.learned), Arc::clone(&usual.background));
        let options = SessionOptions {
            background: Arc::new(move |url, kind| {
                listed(url, kind)
                    || lock(&learned).background.iter().any(|pattern| pattern.covers(url))
            }),
            keep_json: Arc::new(|_| true),
            ..usual
        };
        let session = self.browser.session(options).await?;
        if let Some(login) = &self.login {
            login.give_to(&session).await?;
        }
        Ok(session)
    }

    async fn is_logged_in(&self) -> bool {
        let Some(login) = &self.login else { return true };
        let home = Job {
            place: Place { url: login.home().clone(), steps: Vec::new() },
            trials: Vec::new(),
            controls: false,
        };
        !matches!(self.in_a_tab(&home, 0).await, Outcome::AsksForLogin)
    }

    async fn log_in_again(&mut self) -> Result<(), ExploreError> {
        self.logins += 1;
        if self.logins > MAX_LOGINS {
            return Err(e2e_auth::LoginError::NotKept.into());
        }
        self.login = start::log_in(self.browser, &self.site, self.options).await?;
        Ok(())
    }
}
