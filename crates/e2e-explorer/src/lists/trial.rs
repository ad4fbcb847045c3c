//! Does one task on a list in a live tab, and records its steps.

use std::time::Duration;

use e2e_assert::{CapturedList, FEWEST_TO_JUDGE, List, Verdict};
use e2e_browser::{OutgoingRequest, Request, RequestKind};
use e2e_config::{Assertion, Interaction, Step, Take, Target, escape_template};
use e2e_guard::sounds_harmful;
use e2e_steps::{Executor, SiteScope, faults_in, judge_on_list, read_list, symptoms_on};

use super::columns::Columns;
use super::controls::Control;
use super::task::{ListJob, Task};
use crate::assertions::escaped;
use crate::excuses::excuses;
use crate::safe_requests::{entry_for, how_to_allow, without_own_origin};
use crate::shape::{general_path, parts_of};
use crate::symptoms::{OF_PAGES, forbid_after_steps};
use crate::tab::Tab;

/// The variable for the value that a test takes from a row, and its template.
const VARIABLE: &str = "value";
pub(super) const VALUE: &str = "${vars.value}";

/// Settling does not wait for animations.
const FADE_IN: Duration = Duration::from_millis(400);

/// The error is why there is no test, in words for the user.
pub(super) type Tried<T> = Result<T, String>;

/// What came of one task.
#[derive(Debug, Clone, Default)]
pub(crate) struct TrialResult {
    pub(super) tests: Vec<Interaction>,
    /// Further things to try.
    pub(super) tasks: Vec<Task>,
    /// Why there is no test.
    pub(super) failure: Option<String>,
    /// What the page asked for, if the task gave a test.
    pub(super) requests: Vec<Request>,
}

impl TrialResult {
    pub(super) fn of(tried: Tried<Vec<Interaction>>) -> Self {
        tried.map_or_else(Self::failed, |tests| Self { tests, ..Self::default() })
    }

    pub(super) fn failed(why: String) -> Self {
        Self { failure: Some(why), ..Self::default() }
    }
}

/// A tab that shows the list, and what has been done in it.
pub(crate) struct Trial<'a> {
    pub(super) tab: &'a Tab<'a>,
    pub(super) job: &'a ListJob,
    executor: Executor<'a>,
    /// Whether the list is the page's only table, so that a test need not name its rows.
    is_only_table: bool,
    /// The list as the page first showed it.
    pub(super) before: List,
    /// The steps so far, without the `capture_list` that is to come before them.
    pub(super) steps: Vec<Step>,
    /// That step, and what it would have found.
    capture: Option<(Step, CapturedList)>,
    /// How often the page's controls have been looked at.
    pub(super) looks: usize,
    /// How many requests the guard had stopped before the first step.
    stopped_before: usize,
}

impl<'a> Trial<'a> {
    /// Does a job's task. The tab is on the list, and `executor` has done the steps that lead there.
    pub(crate) async fn run(
        tab: &'a Tab<'a>,
        job: &'a ListJob,
        executor: Executor<'a>,
    ) -> TrialResult {
        let stopped_before = tab.session.journal().blocked.len();
        let (before, steps) = Default::default();
        let mut trial = Self {
            tab,
            job,
            executor,
            before,
            steps,
            capture: None,
            is_only_table: false,
            looks: 0,
            stopped_before,
        };
        let outcome = Box::pin(trial.do_task()).await;
        // A replay judges no GET, and so would send what was stopped here.
        let stopped = trial.check_nothing_was_stopped(outcome.is_ok());
        let mut result = stopped.and(outcome).unwrap_or_else(TrialResult::failed);
        if !result.tests.is_empty() {
            let shown = symptoms_on(tab.session, tab.site, false).await.unwrap_or_default();
            result
                .tests
                .iter_mut()
                .for_each(|test| forbid_after_steps(test, &OF_PAGES, &[], &shown));
            result.requests = tab.session.journal().requests;
        }
        result
    }

    async fn do_task(&mut self) -> Tried<TrialResult> {
        self.before = self.list().await?;
        if self.before.rows.len() < 2 {
            self.tab.wait_for_late_content().await?;
            self.before = self.list().await?;
        }
        if self.before.rows.len() < 2 {
            return Err("the list has fewer than two rows".to_owned());
        }
        if !self.before.columns.is_empty() {
            let (session, own) = (self.tab.session, &self.job.rows);
            let of_any_table = own.clone().with_within(None);
            let count = async |rows| session.find(rows).await.ok().map(|found| found.len());
            self.is_only_table = count(own).await == count(&of_any_table).await;
        }
        let tests = match &self.job.task {
            Task::Look => {
                let (tests, tasks) =
                    (Vec::from_iter(self.columns_test().await), self.plan().await?);
                let failure = tests
                    .is_empty()
                    .then(|| "it has too few rows, or no filled columns".to_owned());
                return Ok(TrialResult { tests, tasks, failure, ..TrialResult::default() });
            }
            Task::Search { field, column, .. } => self.search(field, column.as_deref()).await?,
            Task::Filter { column } => vec![self.filter(column).await?],
            Task::Panel(panel) => return Ok(self.use_panel(panel).await),
            Task::Sort { column } => vec![self.sort_by_header(column).await?],
            Task::SortMenu { opener, is_a_select_box, used } => {
                return Ok(self.use_sort_menu(opener, *is_a_select_box, *used).await);
            }
            Task::Turn { control } => vec![self.turn_page(control).await?],
            Task::Open { control, nth, .. } => vec![self.open_record(control, *nth).await?],
            Task::Export { control, is_a_menu, .. } => {
                vec![self.export(control, *is_a_menu).await?]
            }
            Task::SiteSearch { field } => vec![self.search_the_site(field).await?],
        };
        Ok(TrialResult { tests, ..TrialResult::default() })
    }

    async fn columns_test(&mut self) -> Option<Interaction> {
        let kinds = Some(Columns::of(&self.before).kinds())
            .filter(|kinds| !kinds.is_empty() && self.before.rows.len() >= FEWEST_TO_JUDGE)?;
        let assertion = Assertion::list_columns(self.rows_in_a_test(), kinds);
        self.check(&assertion).await.ok()?;
        let description = "Each column is filled, with its own sort of value".to_owned();
        Some(self.test("columns", description, assertion))
    }

    async fn turn_page(&mut self, control: &Target) -> Tried<Interaction> {
        self.capture_row(None)?;
        self.click(control).await?;
        // A log grows with each request, and so pushes a few rows on to the next page.
        let loose = Assertion::list_paged(self.before.rows.len() / 2);
        self.check(&loose).await?;
        let strict = Assertion::list_paged(0);
        let assertion = if self.judge(&strict).await.is_ok() { strict } else { loose };
        Ok(self.test("next-page", "The next page shows other rows".to_owned(), assertion))
    }

    /// The list as it is now.
    pub(super) async fn list(&self) -> Tried<List> {
        let (session, rows) = (self.tab.session, self.rows());
        session.steadily(|| read_list(session, &rows)).await.map_err(|error| error.to_string())
    }

    /// The rows as a test will find them.
    fn rows(&self) -> Target {
        if self.is_only_table { e2e_steps::default_rows() } else { self.job.rows.clone() }
    }

    /// The `rows` of a step or an assertion.
    pub(super) fn rows_in_a_test(&self) -> Option<Target> {
        (!self.is_only_table).then(|| escaped(self.job.rows.clone()))
    }

    /// Takes another look at the page's controls.
    pub(super) async fn controls(&mut self) -> Tried<Vec<Control>> {
        let scope = SiteScope::of(self.tab.site);
        let controls = Control::all(self.tab.session, &scope, &self.rows(), self.looks).await;
        self.looks += 1;
        controls.map_err(|error| error.to_string())
    }

    /// The controls that the latest step has brought up.
    pub(super) async fn new_controls(&mut self) -> Tried<Vec<Control>> {
        let look = self.looks;
        let mut controls = self.all_controls_after_a_step().await?;
        controls.retain(|control| control.look >= look);
        Ok(controls)
    }

    /// The page's controls, once a menu that the latest step may have opened has had time to fade in.
    pub(super) async fn all_controls_after_a_step(&mut self) -> Tried<Vec<Control>> {
        let (look, controls) = (self.looks, self.controls().await?);
        if controls.iter().any(|control| control.look == look) {
            return Ok(controls);
        }
        tokio::time::sleep(FADE_IN).await;
        self.controls().await
    }

    /// A control's literal target.
    pub(super) async fn target_of(&self, control: &Control) -> Tried<Target> {
        let target = control.target_by(self.tab.session, "listControlTarget", &[]).await;
        target.ok_or_else(|| "a control cannot be told from its neighbours".to_owned())
    }

    /// The button that makes the list use what has been entered into a field.
    pub(super) async fn apply_button(&self, field: &Control) -> Option<Target> {
        field.target_by(self.tab.session, "applyTarget", &[]).await
    }

    /// Whether a control has no address, or one that shows the same page in another way.
    pub(super) fn stays_on_the_page(&self, control: &Control) -> bool {
        let Some((link, page)) = control.link.as_ref().zip(control.document.as_ref()) else {
            return true;
        };
        parts_of(link) == parts_of(page) && !sounds_harmful(link)
    }

    /// Has the test remember the list first, and choose the row at a position.
    pub(super) fn capture_row(&mut self, nth: Option<usize>) -> Tried<()> {
        let step = Step::capture_list(self.rows_in_a_test(), nth);
        self.capture(step, None, Take::Rare, nth).map(drop)
    }

    /// Has the test begin by taking a value from a column, as [`VALUE`]. Returns today's.
    pub(super) fn capture_value(&mut self, column: Option<&str>, take: Take) -> Tried<String> {
        let name = column.map(escape_template);
        let step = Step::capture_list_value(self.rows_in_a_test(), VARIABLE, name, take);
        self.capture(step, column, take, None)
    }

    fn capture(
        &mut self,
        step: Step,
        column: Option<&str>,
        take: Take,
        nth: Option<usize>,
    ) -> Tried<String> {
        let sample = self.before.sample(column, take, nth)?;
        let value = sample.value.clone();
        self.executor.values_mut().capture(VARIABLE, value.clone());
        self.capture =
            Some((step, CapturedList { rows: self.rows(), list: self.before.clone(), sample }));
        Ok(value)
    }

    /// Does a step, waits for the page to settle, and records the step.
    pub(super) async fn perform(&mut self, step: Step) -> Tried<()> {
        if self.job.holds_messages() {
            self.tab.hold_messages().await;
        }
        Box::pin(self.tab.perform_one(&mut self.executor, &step)).await?;
        self.steps.push(step);
        if self.job.holds_messages() && self.tab.has_held_messages().await {
            return Err(
                "it sends a message on a socket, where no guard sees what it does".to_owned()
            );
        }
        self.check_nothing_was_stopped(true)
    }

    /// Clicks what a literal target finds.
    pub(super) async fn click(&mut self, target: &Target) -> Tried<()> {
        self.perform(Step::click(escaped(target.clone()))).await
    }

    pub(super) async fn click_on(&mut self, control: &Control) -> Tried<()> {
        if !self.stays_on_the_page(control) {
            return Err(format!("\"{}\" leads to another page", control.words()));
        }
        let target = self.target_of(control).await?;
        self.click(&target).await
    }

    /// Whether an assertion holds at this moment.
    pub(super) async fn judge(&mut self, assertion: &Assertion) -> Tried<()> {
        let values = self.executor.values_mut();
        let expanded = assertion.expanded(&mut |it| values.expand(&it.to_string()).ok());
        let expanded = expanded.map_err(|error| error.to_string())?;
        let (session, captured) = (self.tab.session, self.capture.as_ref().map(|(_, it)| it));
        let verdict = session.steadily(|| judge_on_list(session, &expanded, captured)).await;
        match verdict.map_err(|error| error.to_string())? {
            Some(Verdict::Fails { seen }) => Err(format!("expected {expanded}, but {seen}")),
            _ => Ok(()),
        }
    }

    /// Whether an assertion holds, once a page that acts after a pause has had its time.
    pub(super) async fn check(&mut self, assertion: &Assertion) -> Tried<()> {
        if self.judge(assertion).await.is_ok() {
            return Ok(());
        }
        self.tab.wait_for_timers().await?;
        self.judge(assertion).await
    }

    /// The steps so far as a test.
    pub(super) fn test(&self, id: &str, description: String, assertion: Assertion) -> Interaction {
        // Either waits for the list to load, whose late answer would otherwise undo the first click.
        let first = self.capture.as_ref().map_or(Step::settle(), |(step, _)| step.clone());
        let faults = faults_in(&self.tab.session.journal(), self.tab.site);
        let known_issues = excuses(faults, &self.tab.site.known_issues);
        Interaction::default()
            .with_id(id.to_owned())
            .with_description(Some(description))
            .with_read_only(true)
            .with_steps([first].into_iter().chain(self.steps.clone()).collect())
            .with_assertions(vec![assertion])
            .with_known_issues(known_issues)
    }

    /// If the task `works` all the same, a record's page or dialog may send a POST by itself, such as a lock or a count of views.
    pub(super) fn check_nothing_was_stopped(&self, works: bool) -> Tried<()> {
        let may_post = works && matches!(self.job.task, Task::Open { .. });
        let blocked = self.tab.session.journal().blocked;
        let (by_itself, since) = blocked.split_at(self.stopped_before.min(blocked.len()));
        let Some(request) = since.iter().find(|request| {
            // A replay stops a POST again, but would send a GET, so that must be the very one of the load.
            let is_the_pages_own = |old: &OutgoingRequest| match request.has_safe_method() {
                true => old == *request,
                false => old.url.path() == request.url.path(),
            };
            request.kind != RequestKind::Beacon
                && (request.has_safe_method() || !may_post)
                && !by_itself.iter().any(is_the_pages_own)
        }) else {
            return Ok(());
        };
        let advice = how_to_allow(&without_own_origin(entry_for(request), self.tab.site));
        let path = general_path(&request.url);
        Err(format!("it sends {} {path}, which was stopped; {advice}", request.method))
    }
}
