//! Records the steps that are done in a live session, and makes a proven test of them.
//!
//! Whoever chooses the steps (a model, a person or a rule) gives them to a [`Recorder`]. It proposes
//! assertions from what has changed and makes a [`Scenario`], which a [`Prover`] then replays.

mod changes;
mod demonstration;
mod gesture;
mod proof;
mod templates;
mod transcript;

use std::sync::Arc;

use e2e_browser::{BrowserError, Element, OutgoingRequest, RequestKind, Session};
use e2e_config::{Assertion, DEFAULT_ACCOUNT, Interaction, SiteConfig, Step, Target};
use e2e_result::Failure;
use e2e_runner::RunOptions;
use e2e_steps::{Executor, SiteScope, Values, WriteGuard};

pub use self::changes::{Changes, line_text, outline_text};
pub use self::demonstration::Demonstration;
pub use self::proof::{ProofError, Prover};
pub use self::templates::Templates;
use crate::outline::{Inspection, Line, inspect, outline};
use crate::{Scenario, slug};

/// A session, and what has been done in it since its first page was loaded.
///
/// The session's write guard is the caller's to set.
pub struct Recorder {
    /// The session.
    pub session: Arc<Session>,
    /// What the steps' templates stand for.
    pub values: Values,
    /// The path that the recording starts from.
    pub path: String,
    /// The steps that succeeded, with their templates.
    pub steps: Vec<Step>,
    /// The page before the first step.
    pub first_outline: Vec<Line>,
    /// Whether a step sent a write, or may have.
    pub wrote: bool,
    /// Whether a replay would go differently: the guard stopped a request, or something was done in
    /// the session that is not among the steps.
    pub has_gaps: bool,
    /// The control of the latest step.
    pub last_control: Option<Inspection>,
    first_url: String,
    /// Whether a step did more than follow a link.
    is_a_flow: bool,
    /// Whether [`Recorder::scenario`] has been called.
    was_offered: bool,
}

/// The rules under which a recorder does steps.
#[derive(Clone, Copy)]
pub struct StepSettings<'a> {
    /// The site, with its timeouts and its action policy.
    pub site: &'a SiteConfig,
    /// Of these, only the confirmer and the folder of uploads count.
    pub options: &'a RunOptions,
    /// Whether the page's `confirm` and `prompt` dialogs are dismissed.
    pub read_only: bool,
}

/// A control on the live page, and how a test can name it.
pub struct Control {
    /// The element.
    pub element: Element,
    /// What there is to know about it.
    pub inspection: Inspection,
    /// Its targets as templates, best first. Those that would hold a secret are left out.
    pub targets: Vec<Target>,
}

/// What came of one step.
pub struct StepReport {
    /// Why it could not be done. Such a step is not recorded.
    pub failure: Option<Box<Failure>>,
    /// What was awaited and what happened, such as a dialog or a download.
    pub log: Vec<String>,
    /// The requests that the guard stopped, without beacons.
    pub blocked: Vec<OutgoingRequest>,
    /// Whether a request with an unsafe method, other than a beacon, was sent since `Session::forget_incidents`.
    pub sent_unsafe_request: bool,
}

/// Why a recording could not start.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// Loading the page failed.
    #[error("the page did not load: {}", .0.message)]
    NotLoaded(Box<Failure>),
    /// The page could not be read.
    #[error(transparent)]
    Browser(#[from] BrowserError),
}

impl Recorder {
    /// An empty recording. Call [`Recorder::load`] next, unless the session is on its page already.
    pub fn new(session: Arc<Session>, values: Values, path: &str) -> Self {
        Self {
            session,
            values,
            path: path.to_owned(),
            steps: Vec::new(),
            first_outline: Vec::new(),
            wrote: false,
            has_gaps: false,
            last_control: None,
            first_url: String::new(),
            is_a_flow: false,
            was_offered: false,
        }
    }

    /// Loads the first page and notes how it looks. Returns any error on it that would fail a test.
    pub async fn load(
        &mut self,
        settings: StepSettings<'_>,
    ) -> Result<Option<Box<Failure>>, LoadError> {
        let mut executor = settings.executor(&self.session, self.values.clone());
        let loaded = executor.load(&self.path).await;
        let health = executor.check_health().await;
        loaded.map_err(LoadError::NotLoaded)?;
        self.first_outline = self.outline(settings.site).await?;
        self.first_url = self.session.url();
        Ok(health.err())
    }

    /// The page as it is now.
    pub async fn outline(&self, site: &SiteConfig) -> Result<Vec<Line>, BrowserError> {
        outline(&self.session, &SiteScope::of(site)).await
    }

    /// Finds the targets for an element. One in a row is named by a cell that holds this recording's
    /// `${random}`, or else one that `hint` mentions.
    pub async fn control(
        &self,
        element: &Element,
        hint: &str,
        templates: &Templates<'_>,
    ) -> Result<Control, BrowserError> {
        let preferred = format!("{} {hint}", self.values.random());
        let inspection = inspect(&self.session, element, &preferred).await?;
        let targets = inspection.targets.iter().filter_map(|it| templates.target(it)).collect();
        Ok(Control { element: element.clone(), inspection, targets })
    }

    /// Does a step on its control, if it has one, and waits for the page to settle. It is recorded if it succeeds.
    pub async fn perform(
        &mut self,
        step: &Step,
        control: Option<&Control>,
        settings: StepSettings<'_>,
    ) -> StepReport {
        let before = self.session.journal();
        let mut executor = settings.executor(&self.session, self.values.clone());
        let failure = executor.step(step).await.err();
        // The health check is run for its waiting. The proof's replay judges the page's errors.
        let _ = executor.check_health().await;
        let (results, _, values) = executor.finish();
        self.values = values;

        let journal = self.session.journal();
        let matters = |request: &OutgoingRequest| request.kind != RequestKind::Beacon;
        let blocked: Vec<_> =
            journal.blocked.into_iter().skip(before.blocked.len()).filter(matters).collect();
        let sent: Vec<_> = journal.unsafe_sent.into_iter().filter(matters).collect();
        let guard = WriteGuard::of(settings.site);
        self.wrote |= sent.iter().any(|request| !guard.allows(request))
            || journal.dialogs.iter().any(|dialog| dialog.accepted && dialog.kind != "alert");
        self.has_gaps |= !blocked.is_empty();
        if failure.is_none() {
            self.add(step.clone(), control);
        }
        let log = results.into_iter().flat_map(|result| result.log).collect();
        StepReport { failure, log, blocked, sent_unsafe_request: !sent.is_empty() }
    }

    /// Records a step that has been done already, such as by a person. The caller sets `wrote`.
    pub fn add(&mut self, step: Step, control: Option<&Control>) {
        self.steps.push(step);
        self.last_control = control.map(|control| control.inspection.clone());
        self.is_a_flow |= self.last_control.as_ref().is_some_and(|control| control.link.is_none());
    }

    /// Whether the steps do more than follow links, would replay as they went, and were never made a scenario.
    pub fn is_an_unsaved_flow(&self) -> bool {
        self.is_a_flow && !self.has_gaps && !self.was_offered
    }

    /// The recording as a test, which is not proven yet. Its id is made from `name`.
    pub fn scenario(
        &mut self,
        name: &str,
        account: Option<&str>,
        assertions: Vec<Assertion>,
    ) -> Scenario {
        self.was_offered = true;
        let id = Some(slug(name)).filter(|id| !id.is_empty()).unwrap_or("scenario".to_owned());
        let test = Interaction::default()
            .with_id(id)
            .with_account(account.filter(|name| *name != DEFAULT_ACCOUNT).map(str::to_owned))
            .with_read_only(!self.wrote)
            .with_steps(self.steps.clone())
            .with_assertions(assertions);
        Scenario { path: self.path.clone(), test }
    }
}

impl<'a> StepSettings<'a> {
    fn executor(self, session: &'a Session, values: Values) -> Executor<'a> {
        Executor::new(session, self.site, values)
            .confirming(self.options.confirmer.as_ref())
            .files_from(self.options.files_dir.as_deref())
            .read_only(self.read_only)
    }
}
