//! The `before` and `after` steps of a page, and those of the site.

use e2e_auth::Account;
use e2e_browser::Session;
use e2e_config::{Page, Step};
use e2e_result::{Failure, StepResult, TestResult, TestStatus};
use e2e_steps::{Executor, Values, WriteGuard};

use crate::attempt::{Stage, with_steps_not_reached};
use crate::plan::Test;

/// What came of one hook.
pub(crate) struct Hooked {
    pub(crate) steps: Vec<StepResult>,
    pub(crate) failure: Option<Failure>,
    pub(crate) values: Values,
}

/// A hook, and the page that it starts from unless its first step is a `goto`.
pub(crate) struct Hook<'a> {
    pub(crate) name: &'static str,
    pub(crate) steps: &'a [Step],
    pub(crate) page: &'a Page,
}

impl Stage<'_> {
    /// Runs a page's hook in a test's session, and leaves that on a blank page.
    pub(crate) async fn page_hook(
        &self,
        hook: Hook<'_>,
        session: &Session,
        account: &Account,
        values: Values,
    ) -> Hooked {
        if hook.steps.is_empty() {
            return Hooked { steps: Vec::new(), failure: None, values };
        }
        // The test's own page must not outlive its guard, nor an audit's fault its test.
        leave(session).await;
        if self.instrument.is_some() {
            let _ = session.set_tamper(None).await;
        }
        session.set_guard(account.confine(self.options.guard.clone().map(WriteGuard::into_filter)));
        let mut executor = Executor::new(session, self.site, values)
            .confirming(self.options.confirmer.as_ref())
            .excusing(&hook.page.known_issues)
            .files_from(self.options.files_dir.as_deref())
            .read_only(self.options.guard.is_some());
        let (path, rest) = start_of(hook.steps, &hook.page.path);
        session.forget_faults();
        let work = async {
            executor.load(path).await?;
            for step in rest {
                executor.step(step).await?;
            }
            // Leaving at once could cut the last step's request short.
            executor.check_health().await
        };
        let failure = Box::pin(work).await.err().map(|failure| Failure {
            message: format!("the page's {} hook failed: {}", hook.name, failure.message),
            ..*failure
        });
        let (done, _, values) = executor.finish();
        let planned = [&[Step::Goto { path: path.to_owned() }], rest].concat();
        Hooked { steps: with_steps_not_reached(done, &planned), failure, values }
    }

    /// Runs one of the site's hooks in a session of its own. Only a failure has a result.
    pub(crate) async fn site_hook(
        &self,
        name: &str,
        steps: &[Step],
        account: &Account,
    ) -> Option<TestResult> {
        if steps.is_empty() {
            return None;
        }
        let (path, rest) = start_of(steps, self.site.start_path());
        let id = format!("({name})");
        let page =
            Page { id: id.clone(), path: path.to_owned(), open: rest.to_vec(), ..Page::default() };
        let test = Test { id, page: &page, interaction: None, account: account.name() };
        let attempted = Box::pin(self.attempt_logged_in(&test, name, account)).await;
        let mut result = match attempted {
            Ok(attempted) => {
                attempted.values.into_iter().for_each(|values| drop(self.shared.set(values)));
                attempted.result
            }
            Err(error) => {
                let failure =
                    Failure::new(e2e_result::FailureKind::Infrastructure, error.to_string());
                TestResult { failure: Some(failure), ..test.blank_result() }
            }
        };
        let failure = result.failure.as_mut()?;
        failure.message = format!("the site's {name} hook failed: {}", failure.message);
        Some(TestResult { status: TestStatus::Failed, attempts: 1, ..result })
    }
}

fn start_of<'a>(steps: &'a [Step], otherwise: &'a str) -> (&'a str, &'a [Step]) {
    match steps {
        [Step::Goto { path }, rest @ ..] => (path, rest),
        _ => (otherwise, steps),
    }
}

pub(crate) async fn leave(session: &Session) {
    if let Ok(blank) = "about:blank".parse() {
        let _ = session.goto(&blank).await;
    }
}
