//! Does and records the steps of one test. Writes are stopped, unless a step is let through.

use std::sync::Arc;
use std::time::Duration;

use e2e_auth::Account;
use e2e_browser::{Action, Session};
use e2e_config::{Assertion, Cleanup, SiteConfig, Step, Target, escape_template};
use e2e_runner::RunOptions;
use e2e_steps::{Executor, SiteScope, WriteGuard, faults_in};
use futures::future::BoxFuture;
use serde_json::Value;

use super::looking::undo_control;
use super::refusals::Lessons;
use super::view::{Control, View};
use crate::recorder::{Recorder, StepReport, StepSettings};

/// How long a busy page may take to draw, with no sign that it is at work.
const LATE_DRAWING: Duration = Duration::from_millis(800);

/// The error is why a kind of record gets no test, in words for the user.
pub(super) type FlowResult<T> = Result<T, String>;

/// Whether a step may change data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// For a form of a new record, and for a record that has shown the marker.
    Write,
}

pub(super) struct FlowTab<'a> {
    pub(super) recorder: Recorder,
    pub(super) site: &'a SiteConfig,
    pub(super) options: &'a RunOptions,
    account: &'a Account,
    pub(super) marker: String,
    pub(super) lessons: Lessons,
    /// The assertions that compare one value, and that the test can do without.
    pub(super) comparisons: Vec<Assertion>,
    /// The captions of the drawn select boxes that a form has shown without what was saved. Wherever
    /// else such a box shows it, that may be by chance.
    pub(super) unsteady_boxes: Vec<String>,
}

impl<'a> FlowTab<'a> {
    pub(super) fn new(
        session: Arc<Session>,
        site: &'a SiteConfig,
        options: &'a RunOptions,
        account: &'a Account,
        marker: String,
    ) -> Self {
        let mut values = account.values();
        values.capture(Cleanup::VARIABLE, marker.clone());
        let recorder = Recorder::new(session, values, "");
        let (lessons, comparisons, unsteady_boxes) = Default::default();
        Self { recorder, site, options, account, marker, lessons, comparisons, unsteady_boxes }
    }

    pub(super) fn session(&self) -> &Session {
        &self.recorder.session
    }

    fn allow(&self, access: Access) {
        let (guard, excluded) = (WriteGuard::strict(self.site), self.site.excluded());
        self.session().set_guard(self.account.confine(Some(Arc::new(move |request| {
            let is_excluded = excluded.iter().any(|it| it.covers_any_spelling(&request.url));
            let reads = !request.has_safe_method() && WriteGuard::may_only_read(request);
            guard.allows(request) || (!is_excluded && (reads || access == Access::Write))
        }))));
    }

    /// Does a step, records it, and waits for the page to settle.
    pub(super) fn perform(
        &mut self,
        step: Step,
        access: Access,
    ) -> BoxFuture<'_, FlowResult<StepReport>> {
        // Unboxed, it would make the future of every caller too large for the stack.
        Box::pin(self.do_step(step, access))
    }

    async fn do_step(&mut self, step: Step, access: Access) -> FlowResult<StepReport> {
        self.allow(access);
        self.session().forget_incidents();
        let read_only = access == Access::Read;
        let settings = StepSettings { site: self.site, options: self.options, read_only };
        let report = Box::pin(self.recorder.perform(&step, None, settings)).await;
        if let Some(failure) = report.failure {
            return Err(failure.message);
        }
        // A replay does not wait between steps by itself.
        if matches!(step, Step::Click { .. } | Step::Press { .. } | Step::Pick { .. }) {
            self.recorder.add(Step::settle(), None);
        }
        Ok(report)
    }

    /// Clicks what a literal target finds.
    pub(super) async fn click(
        &mut self,
        target: Option<&Target>,
        access: Access,
    ) -> FlowResult<StepReport> {
        let target = self.template(target.ok_or("a control cannot be told from its neighbours")?);
        let mut report = self.perform(Step::click(target), access).await?;
        if access == Access::Write && !report.sent_unsafe_request {
            report.sent_unsafe_request = Box::pin(self.wait_out_undo()).await?;
        }
        Ok(report)
    }

    /// A page that offers "Undo" may send its change only once that offer has gone. Says whether there was one.
    async fn wait_out_undo(&mut self) -> FlowResult<bool> {
        let Ok(Some(undo)) = undo_control(self.session(), &SiteScope::of(self.site)).await else {
            return Ok(false);
        };
        let is_gone = Assertion::element_count(self.template(&undo), 0..=0);
        for step in [Step::press(None, "Escape"), Step::expect(vec![is_gone]), Step::settle()] {
            self.perform(step, Access::Write).await?;
        }
        Ok(true)
    }

    /// Clicks a control of somebody else's record, which no test will name. Nothing can be written.
    pub(super) async fn peek(&mut self, control: &Control) -> FlowResult<()> {
        self.perform(Step::settle(), Access::Read).await?;
        let element = control.element.as_ref().ok_or("the control is gone")?;
        let clicked = self.session().act_on(Action::Click, element, self.site.timeout()).await;
        clicked.map_err(|error| error.to_string())?;
        self.perform(Step::settle(), Access::Read).await.map(drop)
    }

    /// Loads a list afresh.
    pub(super) async fn open(&mut self, list: &Cleanup) -> FlowResult<()> {
        self.perform(Step::goto(list.path.clone()), Access::Read).await?;
        self.read_through(&list.steps_after_loading()).await
    }

    /// Does steps that change nothing.
    pub(super) async fn read_through(&mut self, steps: &[Step]) -> FlowResult<()> {
        for step in steps.iter().filter(|step| !matches!(step, Step::Settle { .. })) {
            self.perform(step.clone(), Access::Read).await?;
        }
        Ok(())
    }

    /// Records assertions that have been seen to hold.
    pub(super) fn expect(&mut self, assertions: Vec<Assertion>) {
        match self.recorder.steps.last_mut() {
            _ if assertions.is_empty() => {}
            Some(Step::Expect { assertions: group, .. }) => group.extend(assertions),
            _ => self.recorder.add(Step::expect(assertions), None),
        }
    }

    /// Records such assertions that nothing else depends on.
    pub(super) fn expect_values(&mut self, assertions: Vec<Assertion>) {
        self.comparisons.extend(assertions.iter().cloned());
        self.expect(assertions);
    }

    /// The page, with the record that has the marker.
    pub(super) async fn view(&self) -> FlowResult<View> {
        self.view_of(Some(&self.marker)).await
    }

    /// The same, looked at once more after a pause if it is not yet what a click should have brought up.
    pub(super) async fn view_when(&mut self, is_there: impl Fn(&View) -> bool) -> FlowResult<View> {
        let view = self.view().await?;
        if is_there(&view) {
            return Ok(view);
        }
        tokio::time::sleep(LATE_DRAWING).await;
        let start = self.position();
        self.perform(Step::settle(), Access::Read).await?;
        self.take_from(start);
        let later = self.view().await?;
        // Only the first look knows which of its controls are new.
        Ok(if is_there(&later) { later } else { view })
    }

    pub(super) async fn view_of(&self, marker: Option<&str>) -> FlowResult<View> {
        let view = Box::pin(View::take(self.session(), &SiteScope::of(self.site), marker)).await;
        view.map_err(|error| error.to_string())
    }

    /// Whether a target with templates finds anything now.
    pub(super) async fn finds(&self, target: &Target) -> bool {
        self.count(target).await > 0
    }

    pub(super) async fn count(&self, target: &Target) -> usize {
        let mut values = self.recorder.values.clone();
        let literal = target.expanded(&mut |it| values.expand(&it.to_string()).ok());
        let Ok(literal) = literal else { return 0 };
        Box::pin(self.session().find(&literal)).await.map_or(0, |found| found.len())
    }

    /// How often the server has answered with an error of its own.
    pub(super) fn server_errors(&self) -> usize {
        let faults = faults_in(&self.session().journal(), self.site);
        faults.iter().filter(|fault| fault.status.is_some_and(|status| status >= 500)).count()
    }

    pub(super) fn expand(&self, template: &str) -> String {
        self.recorder.values.clone().expand(template).unwrap_or_default()
    }

    /// A literal target as a test writes it, with the template for the marker.
    pub(super) fn template(&self, target: &Target) -> Target {
        let json = serde_json::to_value(target).unwrap_or(Value::Null).to_string();
        serde_json::from_str(&self.template_text(&json)).unwrap_or_default()
    }

    pub(super) fn template_text(&self, text: &str) -> String {
        escape_template(text).replace(&self.marker, Cleanup::MARKER)
    }

    /// Removes the record with the marker as a replay would.
    pub(super) async fn remove(&mut self, cleanup: &Cleanup) -> FlowResult<()> {
        self.allow(Access::Write);
        let mut executor = Executor::new(self.session(), self.site, self.recorder.values.clone())
            .confirming(self.options.confirmer.as_ref());
        let removed = Box::pin(executor.remove(cleanup, &self.marker)).await;
        removed.map(drop).map_err(|failure| failure.message)
    }

    /// The number of steps so far, to give to [`FlowTab::take_from`].
    pub(super) fn position(&self) -> usize {
        self.recorder.steps.len()
    }

    /// Takes the latest steps out of the recording.
    pub(super) fn take_from(&mut self, position: usize) -> Vec<Step> {
        self.recorder.steps.split_off(position.min(self.position()))
    }

    pub(super) fn check_cancelled(&self) -> FlowResult<()> {
        match self.options.cancel.is_cancelled() {
            true => Err("exploring was interrupted".to_owned()),
            false => Ok(()),
        }
    }
}
