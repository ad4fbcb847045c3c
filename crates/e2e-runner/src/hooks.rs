//! The `before` and `after` steps of a page, and those of the site.

use e2e_auth::Account;
use e2e_browser::Session;
use e2e_config::{Page, Step};
use e2e_guard::WriteGuard;
use e2e_result::{Failure, StepList, StepResult, TestResult, TestStatus};
use e2e_steps::Values;

use crate::Moment;
use crate::attempt::RunContext;
use crate::plan::Test;
use crate::progress::{PlannedStep, Progress};
use crate::retrying::AttemptOptions;

/// What came of one hook.
pub(crate) struct HookResult {
    pub(crate) steps: Vec<StepResult>,
    pub(crate) failure: Option<Failure>,
    pub(crate) values: Values,
    /// One of its `request` steps sent a write.
    pub(crate) wrote: bool,
}

impl HookResult {
    /// Adds an `after` hook to its test's result.
    pub(crate) fn conclude(self, result: &mut TestResult) -> Values {
        result.after = self.steps;
        match (&result.failure, self.failure) {
            (Some(_), Some(also)) => result.warnings.push(also.message),
            (None, failure) => result.failure = failure,
            _ => {}
        }
        self.values
    }
}

/// A `before` or `after` hook.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hook<'a> {
    pub(crate) list: StepList,
    pub(crate) steps: &'a [Step],
    /// The page that it starts from, unless its first step is a `goto` or it only calls the API.
    pub(crate) default_path: &'a str,
}

impl<'a> Hook<'a> {
    fn name(self) -> &'static str {
        if self.list == StepList::Before { "before" } else { "after" }
    }

    /// The path that it loads first, and the steps after that.
    fn split(self) -> (&'a str, &'a [Step]) {
        match self.steps {
            [Step::Goto { path, .. }, rest @ ..] => (path, rest),
            all => (self.default_path, all),
        }
    }

    /// The steps of a page's hook, and the index and path of the load among them. The mocks that it
    /// begins with come before that load, and a hook of mocks alone loads nothing.
    fn planned_after_mocks(self) -> (Vec<PlannedStep>, Option<(usize, &'a str)>) {
        let mocks = self.steps.iter().take_while(|step| matches!(step, Step::Mock { .. })).count();
        let mut planned = Vec::from_iter(PlannedStep::all_in(self.list, self.steps));
        let path = match self.steps.get(mocks) {
            None => return (planned, None),
            Some(Step::Goto { path, .. }) => path,
            Some(_) => {
                planned.insert(mocks, PlannedStep::load(self.list, self.default_path));
                self.default_path
            }
        };
        (planned, Some((mocks, path)))
    }

    /// Its steps, of which the first is always the load of a page.
    pub(crate) fn planned_steps(self) -> Vec<PlannedStep> {
        let has_own_load = matches!(self.steps, [Step::Goto { .. }, ..]);
        let load = (!has_own_load).then(|| PlannedStep::load(self.list, self.default_path));
        load.into_iter().chain(PlannedStep::all_in(self.list, self.steps)).collect()
    }
}

impl RunContext<'_> {
    /// Runs the `Before` or `After` hook of a test's page, in the test's session if it needs one.
    pub(crate) async fn page_hook(
        &self,
        list: StepList,
        test: &Test<'_>,
        session: Option<&Session>,
        account: &Account,
        values: Values,
    ) -> HookResult {
        let page = test.page;
        let steps = if list == StepList::Before { &page.before } else { &page.after };
        if steps.is_empty() {
            return HookResult { steps: Vec::new(), failure: None, values, wrote: false };
        }
        let hook = Hook { list, steps, default_path: &page.path };
        let guard = self.options.guard.clone().map(WriteGuard::into_filter);
        let session = session.filter(|_| self.options.scripts.need_a_browser(hook.steps));
        if let Some(session) = session {
            // The test's page must be gone before its guard is lifted, or it could still send a write.
            leave_page(session).await;
            self.notify(Moment::BeforeHook, test, session).await;
            session.set_guard(account.confine(guard.clone()));
            session.forget_faults();
        }
        let mut executor = (self.executor(session, values).excusing(&page.known_issues))
            .read_only(guard.is_some())
            .with_request_guard(guard);
        let (planned, load) = match session {
            Some(_) => hook.planned_after_mocks(),
            None => (PlannedStep::all_in(list, steps).collect(), None),
        };
        let mut progress = Progress::new(&test.id, &planned, self.step_listener);
        let work = async {
            executor.prepare_for(&Vec::from_iter(hook.steps)).await?;
            for (at, step) in planned.iter().enumerate() {
                match session.zip(load).filter(|(_, (place, _))| *place == at) {
                    Some((session, (_, path))) => {
                        progress.load(step, path, &mut executor).await?;
                        self.check_arrival(session, path)?;
                    }
                    None => progress.run(step, &mut executor).await?,
                }
            }
            // Leaving at once could cut the last step's request short.
            match load {
                Some(_) => progress.check_health(list, &mut executor).await,
                None => Ok(()),
            }
        };
        let failure = Box::pin(work).await.err().map(|failure| {
            let message = format!("the page's {} hook failed: {}", hook.name(), failure.message);
            failure.with_message(message)
        });
        let wrote = executor.calls().iter().any(|call| call.is_write);
        let (done, _, values) = executor.finish();
        HookResult { steps: progress.results(done), failure, values, wrote }
    }

    /// Runs one of the site's hooks in a session of its own. Only a failure has a result.
    pub(crate) async fn site_hook(
        &self,
        list: StepList,
        steps: &[Step],
        account: &Account,
    ) -> Option<TestResult> {
        if steps.is_empty() {
            return None;
        }
        let hook = Hook { list, steps, default_path: self.site.start_path() };
        let (name, (path, rest)) = (hook.name(), hook.split());
        let id = format!("({name})");
        let page =
            Page::default().with_id(id.clone()).with_path(path.to_owned()).with_open(rest.to_vec());
        let needs_a_browser = self.options.scripts.need_a_browser(steps);
        let test = Test {
            id,
            page: &page,
            interaction: None,
            account: account.name(),
            needs_a_browser,
            site_hook: Some(hook),
            is_left_out: false,
            is_run_read_only: self.options.guard.is_some(),
        };
        let attempted = self.attempt_once(&test, name, account, AttemptOptions::default()).await;
        let mut result = match attempted {
            Ok(attempted) => {
                attempted
                    .values
                    .into_iter()
                    .for_each(|values| drop(self.site_hook_values.set(values)));
                attempted.result
            }
            Err(error) => {
                let failure =
                    Failure::new(e2e_result::FailureKind::Infrastructure, error.into_reason());
                test.blank_result().with_failure(Some(failure))
            }
        };
        let failure = result.failure.as_mut()?;
        failure.message = format!("the site's {name} hook failed: {}", failure.message);
        Some(result.with_status(TestStatus::Failed).with_attempts(1))
    }
}

pub(crate) async fn leave_page(session: &Session) {
    session.snapshot(None).await;
    if let Ok(blank) = "about:blank".parse() {
        let _ = session.goto(&blank).await;
    }
}
