//! One piece of work in one tab: load a page, perhaps do some steps, and see what is there.

mod dry_run;
mod guarding;
mod settling;

use std::sync::Arc;

use e2e_auth::{Account, LoginState};
use e2e_browser::{BrowserError, Journal, RequestKind, Session};
use e2e_config::{SafeRequest, SiteConfig, Step, UrlPattern};
use e2e_result::{BlockedHost, FailureKind};
use e2e_steps::{Confirmer, Executor, SiteScope, SymptomReport};
use parking_lot::Mutex;
use serde_json::json;
use url::Url;

use self::guarding::TabGuard;
pub(crate) use self::settling::Waits;
use self::settling::{AFTER_STEP_WAIT, BLANK_PAGE_WAIT, USUAL_WAIT};
use crate::lists::{ListJob, Trial, TrialResult};
use crate::pool::Limits;
use crate::survey::{SCRIPT, Survey};

/// Each step begins on a settled page, so a control that cannot be used soon cannot be used at all.
const STEP_TIMEOUT_MS: u64 = 2500;

/// Where a page is: an address, and the steps from there if the address is not enough.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Place {
    pub(crate) url: Url,
    pub(crate) steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub(crate) place: Place,
    /// The steps that try a control.
    pub(crate) steps: Vec<Step>,
    /// What to try on the page's list, in place of all else.
    pub(crate) list: Option<ListJob>,
    /// Whether the page's controls are wanted.
    pub(crate) controls: bool,
    /// Whether the control's words do not say what it does, so that its GETs must be known to read.
    pub(crate) is_untrusted: bool,
}

impl Job {
    /// Only looks at a page.
    pub(crate) fn load(place: Place, controls: bool) -> Self {
        Self { place, steps: Vec::new(), list: None, controls, is_untrusted: false }
    }

    /// About how many page loads its work equals.
    pub(crate) fn loads(&self) -> f64 {
        let own_steps = if self.list.is_some() { 2 } else { usize::from(!self.steps.is_empty()) };
        loads_in(self.place.steps.len() + own_steps)
    }
}

/// About how many page loads it costs to load a page and do this many steps.
pub(crate) fn loads_in(steps: usize) -> f64 {
    const LOADS_PER_STEP: f64 = 0.6;
    1.0 + steps as f64 * LOADS_PER_STEP
}

/// A page at one moment.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    pub(crate) url: Url,
    pub(crate) survey: Survey,
    pub(crate) journal: Journal,
    pub(crate) symptoms: SymptomReport,
}

#[derive(Debug, Clone)]
pub(crate) enum JobResult {
    /// The page and, if a control was tried, the steps and what came of them.
    Loaded {
        page: Box<Snapshot>,
        after: Option<(Vec<Step>, Box<Snapshot>)>,
    },
    /// What came of a task on its list.
    Tried(Box<TrialResult>),
    /// It answered with this HTTP error.
    HttpError(u16),
    /// It answered 201, 204 or 205, which suggests that the link was a command.
    Acknowledged(u16),
    /// A file, an empty answer or another site.
    NotAPage,
    /// It showed the login. Whether the session has ended is for the caller to find out.
    AsksForLogin,
    /// It stayed empty while it was kept from these hosts.
    MissingHosts(Vec<BlockedHost>),
    /// Doing it ends the session.
    SignsOut,
    /// The control tried to send a message on a socket, which was held back.
    SendsAMessage,
    Failed(String),
    /// The browser or the server is gone.
    Unavailable(BrowserError),
    /// There was no time for it.
    OutOfTime,
}

/// What all tabs learn about the site's requests.
#[derive(Debug, Default)]
pub(crate) struct Learned {
    /// POSTs that a page sent on a direct load.
    pub(crate) safe: Vec<SafeRequest>,
    /// GETs that a page sent on a direct load, and that were stopped because they plainly write.
    pub(crate) refused: Vec<UrlPattern>,
    /// Requests that did not end, and are no longer waited for.
    pub(crate) background: Vec<UrlPattern>,
    /// How long pages took, and which requests never answered.
    pub(crate) waits: Waits,
    /// Hosts that pages were kept from.
    pub(crate) blocked: Vec<BlockedHost>,
}

pub(crate) struct Tab<'a> {
    pub(crate) session: &'a Session,
    /// With the safe requests that earlier waves learned.
    pub(crate) site: &'a SiteConfig,
    pub(crate) account: &'a Account,
    pub(crate) login: Option<&'a LoginState>,
    pub(crate) confirmer: Option<&'a Confirmer>,
    pub(crate) learned: &'a Arc<Mutex<Learned>>,
    pub(crate) limits: &'a Arc<Mutex<Limits>>,
    /// The keys of controls that have been tried enough.
    pub(crate) exhausted: &'a [String],
    /// Whether the user has allowed tests that write.
    pub(crate) may_write: bool,
}

impl Tab<'_> {
    /// Does a job.
    pub(crate) async fn run(&self, job: &Job) -> JobResult {
        let guard = TabGuard::new(self, job);
        self.session.set_guard(self.account.confine(Some(guard.filter())));
        let outcome = self.try_run(job, &guard).await;
        guard.note_created(&self.session.journal());
        match outcome {
            Ok(outcome) | Err(EarlyExit::Result(outcome)) => outcome,
            Err(EarlyExit::Browser(error)) if error.is_infrastructure() => {
                JobResult::Unavailable(error)
            }
            Err(EarlyExit::Browser(error)) => JobResult::Failed(error.to_string()),
        }
    }

    async fn try_run(&self, job: &Job, guard: &TabGuard) -> Result<JobResult, EarlyExit> {
        let document = self.session.goto(&job.place.url).await?;
        if let Some(status @ 400..) = document.status {
            return Ok(if status == 401 && self.login.is_some() {
                JobResult::AsksForLogin
            } else {
                JobResult::HttpError(status)
            });
        }
        if let Some(status @ (201 | 204 | 205)) = document.status
            && !self.limits.lock().bounds.is_at_start
        {
            return Ok(JobResult::Acknowledged(status));
        }
        if !document.shown || !document.media_type.contains("html") {
            return Ok(JobResult::NotAPage);
        }
        self.settle(USUAL_WAIT).await?;
        guard.note_created(&self.session.journal());
        let site = self.site.clone().with_timeout_ms(Some(STEP_TIMEOUT_MS));
        let mut executor = Executor::new(self.session, &site, self.account.values())
            .read_only(true)
            .confirming(self.confirmer);
        if !job.place.steps.is_empty() {
            guard.begin_acting();
            self.perform(&mut executor, &job.place.steps).await?;
        }
        if let Some(list) = &job.list {
            guard.begin_acting();
            if list.is_untrusted() {
                guard.restrict_reads();
            }
            self.session.skip_test_records(true);
            let result = Box::pin(Trial::run(self, list, executor)).await;
            self.session.skip_test_records(false);
            return Ok(JobResult::Tried(Box::new(result)));
        }
        let steps = Some(&job.steps).filter(|steps| !steps.is_empty());
        let is_first_look = job.controls && steps.is_none();
        let mut page = self.take_snapshot(is_first_look, is_first_look).await?;
        if page.survey.blank
            && page.journal.out_of_bounds.iter().all(|request| request.kind == RequestKind::Asset)
        {
            self.settle(BLANK_PAGE_WAIT).await?;
            page = self.take_snapshot(is_first_look, is_first_look).await?;
        }
        guard.begin_acting();
        let Some(steps) = steps else {
            if job.controls {
                self.scroll_for_links(&mut page.survey).await?;
                self.dry_run_links(&mut page, |_| true).await;
            }
            return Ok(JobResult::Loaded { page: Box::new(page), after: None });
        };
        if job.is_untrusted {
            guard.restrict_reads();
            self.hold_messages().await;
        }
        self.perform(&mut executor, steps).await?;
        if job.is_untrusted && self.has_held_messages().await {
            return Ok(JobResult::SendsAMessage);
        }
        let mut after = self.take_snapshot(job.controls, false).await?;
        if after.url.path() == page.url.path() {
            self.dry_run_links(&mut after, |link| page.survey.did_not_show(link)).await;
        }
        Ok(JobResult::Loaded {
            page: Box::new(page),
            after: Some((steps.clone(), Box::new(after))),
        })
    }

    async fn perform(&self, executor: &mut Executor<'_>, steps: &[Step]) -> Result<(), EarlyExit> {
        for step in steps {
            if let Err(failure) = executor.step(step).await {
                if failure.kind == FailureKind::Infrastructure {
                    // If the tab or the browser is gone, this call fails with the error that says so.
                    self.session.shows_spinner().await?;
                }
                return Err(EarlyExit::Result(JobResult::Failed(failure.message)));
            }
            if !step.is_a_capture() {
                self.settle(AFTER_STEP_WAIT).await?;
            }
        }
        Ok(())
    }

    /// Does a step, and waits for the page to settle. The error is in words for the user.
    pub(crate) async fn perform_one(
        &self,
        executor: &mut Executor<'_>,
        step: &Step,
    ) -> Result<(), String> {
        executor.step(step).await.map_err(|failure| failure.message)?;
        self.settle(AFTER_STEP_WAIT).await.map_err(|error| error.to_string())
    }

    /// Waits for a page that acts up to a second after a step, as a search does while one types.
    pub(crate) async fn wait_for_timers(&self) -> Result<(), String> {
        self.settle(USUAL_WAIT).await.map_err(|error| error.to_string())
    }

    /// Waits as for a page that shows nothing yet.
    pub(crate) async fn wait_for_late_content(&self) -> Result<(), String> {
        self.settle(BLANK_PAGE_WAIT).await.map_err(|error| error.to_string())
    }

    async fn take_snapshot(
        &self,
        controls: bool,
        is_first_look: bool,
    ) -> Result<Snapshot, EarlyExit> {
        if let Some(login) = self.login
            && login.is_missing_from(self.session).await?
        {
            return Err(EarlyExit::Result(JobResult::AsksForLogin));
        }
        let scope = SiteScope::of(self.site);
        let url = self
            .session
            .url()
            .parse()
            .ok()
            .filter(|url| scope.holds(url))
            .ok_or(EarlyExit::Result(JobResult::NotAPage))?;
        let survey = Survey::take(self.session, &scope, controls.then_some(self.exhausted)).await?;
        let symptoms = e2e_steps::symptoms_on(self.session, self.site, is_first_look).await?;
        Ok(Snapshot { url, survey, journal: self.session.journal(), symptoms })
    }

    /// A virtualised or endless list has rows only once they are scrolled to.
    async fn scroll_for_links(&self, survey: &mut Survey) -> Result<(), BrowserError> {
        let scroll = || async {
            self.session
                .call(&self.session.main_frame().await?, &SCRIPT, "scrollToEnd", json!([]))
                .await
        };
        if self.session.steadily(scroll).await? {
            self.settle(AFTER_STEP_WAIT).await?;
            for mut link in Survey::take(self.session, &SiteScope::of(self.site), None).await?.links
            {
                if survey.links.iter().all(|known| known.url != link.url) {
                    link.visible = false;
                    survey.links.push(link);
                }
            }
        }
        Ok(())
    }
}

/// Ends a job before its last stage, so that `?` can be used.
enum EarlyExit {
    Result(JobResult),
    Browser(BrowserError),
}

impl From<BrowserError> for EarlyExit {
    fn from(error: BrowserError) -> Self {
        Self::Browser(error)
    }
}
