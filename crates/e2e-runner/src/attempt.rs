//! One attempt of one test, in a session that holds nothing but the login.

use std::path::PathBuf;

use e2e_auth::LoginState;
use e2e_browser::{Browser, BrowserError, Session};
use e2e_config::{SiteConfig, Step};
use e2e_result::{BlockedRequest, Failure, FailureKind, Severity, StepResult, TestResult};
use e2e_steps::{Executor, SiteScope, Values, WriteGuard, session_options};

use crate::plan::Test;
use crate::{Instrument, Moment, RunOptions};

/// What every attempt of a run shares.
pub(crate) struct Stage<'a> {
    pub(crate) browser: &'a Browser,
    pub(crate) site: &'a SiteConfig,
    pub(crate) options: &'a RunOptions,
    pub(crate) login: Option<&'a LoginState>,
    pub(crate) instrument: Option<&'a dyn Instrument>,
}

pub(crate) struct Attempted {
    /// Everything but the status, the count of attempts and the time.
    pub(crate) result: TestResult,
    pub(crate) wrote: bool,
}

impl Stage<'_> {
    /// `spare` is the worker's session from its last attempt. Emptying it is cheaper than a new one.
    pub(crate) async fn attempt(
        &self,
        test: &Test<'_>,
        picture_name: &str,
        spare: &mut Option<Session>,
    ) -> Attempted {
        let mut result = test.blank_result();
        let session = match self.clean_session(spare.take()).await {
            Ok(session) => session,
            Err(error) => {
                result.failure = Some(Failure::new(FailureKind::Infrastructure, error.to_string()));
                return Attempted { result, wrote: false };
            }
        };
        let guard = WriteGuard::of(self.site);
        // A test that a person wrote for an excluded page may use what is excluded.
        let start = self.site.url_of(&test.page.path);
        let exclude = &self.site.exclude;
        let is_excluded = start.is_ok_and(|start| exclude.iter().any(|each| each.covers(&start)));
        let excluded = exclude.iter().filter(|_| !is_excluded).cloned();
        session
            .set_guard(test.read_only().then(|| guard.clone().excluding(excluded).into_filter()));
        let own_known = test.interaction.iter().flat_map(|interaction| &interaction.known_issues);
        let mut executor =
            Executor::new(&session, self.site, Values::new(self.options.credentials.clone()))
                .excusing(test.page.known_issues.iter().chain(own_known))
                .files_from(self.options.files_dir.as_deref())
                .read_only(test.read_only())
                .hurried(self.instrument.is_some_and(Instrument::expects_failures));

        let steps = all_steps(test);
        result.failure =
            self.perform(test, &steps, &session, &mut executor).await.err().map(|failure| *failure);
        result.issues = executor.issues();
        result.url = Some(session.url()).filter(|url| url.starts_with("http"));
        if let Some(failure) = &mut result.failure {
            self.explain(failure, &result.issues, &session).await;
            match self.take_picture(&session, picture_name).await {
                Ok(path) => failure.screenshot = path.map(|path| path.display().to_string()),
                Err(why) => result.warnings.push(format!("no screenshot: {why}")),
            }
        }
        let (done, warnings, values) = executor.finish();
        result.load_ms = done.first().map(|load| load.duration_ms);
        result.warnings.extend(warnings);
        result.steps = with_steps_not_reached(done, &steps);
        let journal = session.journal();
        for request in &journal.blocked {
            let blocked =
                BlockedRequest { method: request.method.clone(), url: request.url.to_string() };
            if !result.blocked.contains(&blocked) {
                result.blocked.push(blocked);
            }
        }
        mask_secrets(&mut result, &values);

        let scope = SiteScope::of(self.site);
        let wrote = journal.unsafe_sent.iter().any(|request| {
            let counts_visits =
                request.kind == e2e_browser::RequestKind::Beacon && !scope.holds(&request.url);
            !counts_visits && !guard.allows(request)
        });
        if let Some(instrument) = self.instrument {
            instrument.at(Moment::Leaving, &test.id, &session).await;
        }
        // After a failure, the retry or the next test gets a session that nothing has touched.
        if result.failure.is_none() || self.instrument.is_some() {
            *spare = Some(session);
        }
        Attempted { result, wrote }
    }

    async fn clean_session(&self, used: Option<Session>) -> Result<Session, BrowserError> {
        if let Some(session) = used
            && LoginState::reset(self.login, &session).await.is_ok()
        {
            return Ok(session);
        }
        let session = self.browser.session(session_options(self.site)).await?;
        if let Some(login) = self.login {
            login.give_to(&session).await?;
        }
        Ok(session)
    }

    async fn perform(
        &self,
        test: &Test<'_>,
        steps: &[Step],
        session: &Session,
        executor: &mut Executor<'_>,
    ) -> Result<(), Box<Failure>> {
        let way_there = &steps[..=test.page.open.len()];
        let arrival = way_there
            .iter()
            .rposition(|step| !matches!(step, Step::Expect { .. } | Step::Capture { .. }));
        for (at, step) in steps.iter().enumerate() {
            match self.instrument.filter(|_| Some(at) == arrival) {
                Some(instrument) => {
                    instrument.at(Moment::Arriving, &test.id, session).await;
                    executor.step(step).await?;
                    instrument.at(Moment::Arrived, &test.id, session).await;
                }
                None => executor.step(step).await?,
            }
        }
        executor.check_health().await
    }

    /// Names the likely cause behind a failure, which is often not the assertion that noticed it.
    async fn explain(
        &self,
        failure: &mut Failure,
        issues: &[e2e_result::PageIssue],
        session: &Session,
    ) {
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
        } else if let Some(login) = self.login
            && let Ok(Ok(true)) =
                tokio::time::timeout(self.site.timeout(), login.is_missing_from(session)).await
        {
            failure.message.push_str("; the page asks for a login, so the session may have ended");
        }
    }

    async fn take_picture(&self, session: &Session, name: &str) -> Result<Option<PathBuf>, String> {
        let Some(folder) =
            self.options.screenshot_dir.as_ref().filter(|_| session.url().starts_with("http"))
        else {
            return Ok(None);
        };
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

/// The load, the page's `open` steps, the interaction's steps and the assertions, as one list.
fn all_steps(test: &Test<'_>) -> Vec<Step> {
    let load = Step::Goto { path: test.page.path.clone() };
    let assertions = test.assertions().to_vec();
    let closing = (!assertions.is_empty()).then_some(Step::Expect { assertions });
    [load]
        .into_iter()
        .chain(test.page.open.iter().chain(test.steps()).cloned())
        .chain(closing)
        .collect()
}

fn with_steps_not_reached(mut done: Vec<StepResult>, steps: &[Step]) -> Vec<StepResult> {
    let titles = steps.iter().flat_map(|step| match step {
        Step::Expect { assertions } => {
            assertions.iter().map(|assertion| format!("expect {assertion}")).collect()
        }
        other => vec![other.to_string()],
    });
    let rest: Vec<_> = titles
        .skip(done.len())
        .map(|title| StepResult { title, ..StepResult::default() })
        .collect();
    done.extend(rest);
    done
}

fn mask_secrets(result: &mut TestResult, values: &Values) {
    let failure = result.failure.iter_mut().flat_map(|failure| {
        let mismatches = failure.mismatches.iter_mut();
        let compared = mismatches.flat_map(|each| {
            [&mut each.expected, &mut each.seen].into_iter().chain(&mut each.closest)
        });
        compared.chain([&mut failure.message]).chain(&mut failure.url)
    });
    let steps = result
        .steps
        .iter_mut()
        .flat_map(|step| step.log.iter_mut().chain(&mut step.healed).chain([&mut step.title]));
    let issues =
        result.issues.iter_mut().flat_map(|issue| issue.url.iter_mut().chain([&mut issue.message]));
    let blocked = result.blocked.iter_mut().map(|request| &mut request.url);
    let others = result.warnings.iter_mut().chain(&mut result.url);
    for text in failure.chain(steps).chain(issues).chain(blocked).chain(others) {
        *text = values.mask(text);
    }
}
