//! Runs the steps and assertions of one attempt, and writes down what happened.

mod access;
mod cleaning;
mod judging;
mod other_records;
mod page;
mod paging;
mod removing;
mod request;
mod script;

use std::path::Path;
use std::sync::Arc;

use cookie_store::CookieStore;
use e2e_assert::CapturedList;
use e2e_browser::{ActionLog, Guard, Session};
use e2e_config::{Assertion, DataRequest, KnownIssue, SiteConfig, Step, Symptom};
use e2e_result::{FailureKind, StepResult};
use serde_json::{Map, Value};

use self::other_records::RecordSearch;
use crate::failure::{StepFailure, fail, template_failure};
use crate::health::Health;
use crate::recheck::PassedGroup;
use crate::{Call, Confirmer, Http, Scripts, StepTimer, Values, policy};

/// Does steps and checks assertions, in one browser session or with none. The first failure is
/// returned, and the caller stops there.
pub struct Executor<'a> {
    session: Option<&'a Session>,
    site: &'a SiteConfig,
    values: Values,
    health: Health<'a>,
    files_dir: Option<&'a Path>,
    confirmer: Option<&'a Confirmer>,
    /// Whether a `request` step shares the browser's login without saying so.
    shares_login: bool,
    read_only: bool,
    fail_once_settled: bool,
    /// Whether a `page_status` is to come, so that loading an error page fails nothing yet.
    checks_a_status: bool,
    /// How many of the session's downloads are in a step's log, and the index of the step that gets the next.
    logged_downloads: (usize, usize),
    /// Whether a step has done more than load a page or read it.
    acted: bool,
    /// The latest step, if it was a group of assertions that held, and the index in `steps` of its first result.
    passed: Option<(usize, PassedGroup)>,
    /// What the latest `capture_list` step found.
    list: Option<Arc<CapturedList>>,
    steps: Vec<StepResult>,
    warnings: Vec<String>,
    http: Http,
    scripts: Scripts,
    guard: Option<Guard>,
    /// The cookies of the requests that do not share the browser's.
    jar: CookieStore,
    calls: Vec<Call>,
    search: RecordSearch,
}

impl<'a> Executor<'a> {
    /// An executor that excuses the site's own `knownIssues`.
    pub fn new(session: &'a Session, site: &'a SiteConfig, values: Values) -> Self {
        let logged_downloads = (session.offered_downloads().len(), 0);
        Self { session: Some(session), logged_downloads, ..Self::without_browser(site, values) }
    }

    /// An executor for `request` and `script` steps alone.
    pub fn without_browser(site: &'a SiteConfig, values: Values) -> Self {
        Self {
            session: None,
            site,
            values,
            health: Health::of(site),
            files_dir: None,
            confirmer: None,
            shares_login: false,
            read_only: false,
            fail_once_settled: false,
            checks_a_status: false,
            logged_downloads: (0, 0),
            acted: false,
            passed: None,
            list: None,
            steps: Vec::new(),
            warnings: Vec::new(),
            http: Http::default(),
            scripts: Scripts::default(),
            guard: None,
            jar: CookieStore::default(),
            calls: Vec::new(),
            search: RecordSearch::default(),
        }
    }

    /// Shares connections with other executors, and says which scripts there are.
    pub fn with_http_and_scripts(self, http: &Http, scripts: &Scripts) -> Self {
        Self { http: http.clone(), scripts: scripts.clone(), ..self }
    }

    /// Has every `request` step share the browser's login, unless it checks whether access is refused.
    pub fn sharing_login(self) -> Self {
        Self { shares_login: true, ..self }
    }

    /// Has `request` steps pass this guard, instead of the session's.
    pub fn with_request_guard(self, guard: Option<Guard>) -> Self {
        Self { guard, ..self }
    }

    /// The requests that `request` steps have sent so far, those of scripts included.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    fn page(&self) -> Result<&'a Session, StepFailure> {
        self.session.ok_or_else(|| fail(FailureKind::Step, "there is no browser".to_owned()))
    }

    /// Excuses these faults too.
    pub fn excusing(mut self, known: impl IntoIterator<Item = &'a KnownIssue>) -> Self {
        self.health.known.extend(known);
        self
    }

    /// Fails the health check if one of these requests fails, or the page shows one of these symptoms.
    pub fn checking(mut self, requests: &'a [DataRequest], symptoms: &'a [Symptom]) -> Self {
        (self.health.data_requests, self.health.must_not_show) = (requests, symptoms);
        self
    }

    /// Gives the page's `styled`, by which the symptom `unstyled` notices that one stylesheet is gone.
    pub fn expecting_styles(mut self, styled: &'a [String]) -> Self {
        self.health.styled = styled;
        self
    }

    /// Sets the folder from which the relative paths of `upload` start.
    pub fn files_from(mut self, folder: Option<&'a Path>) -> Self {
        self.files_dir = folder;
        self
    }

    /// Sets who is asked about the steps that `confirmActions` lists. With nobody, they are refused.
    pub fn confirming(mut self, confirmer: Option<&'a Confirmer>) -> Self {
        self.confirmer = confirmer;
        self
    }

    /// Dismisses every `confirm` and `prompt`. The write guard is the caller's to set.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only;
        self
    }

    /// Fails an assertion once the page has settled without it, instead of at its deadline.
    pub fn fail_once_settled(mut self, fail_once_settled: bool) -> Self {
        self.fail_once_settled = fail_once_settled;
        self
    }

    /// Gets ready for what these steps, and their scripts, will check.
    pub async fn prepare_for(&mut self, steps: &[&Step]) -> Result<(), StepFailure> {
        let scripts = self.scripts.used_by(steps.iter().copied()).unwrap_or_default();
        let all = steps.iter().copied().chain(scripts.values().flat_map(|script| &script.steps));
        let checks = all.flat_map(|step| match step {
            Step::Expect { assertions, .. } => &assertions[..],
            _ => &[],
        });
        let checks = Vec::from_iter(checks);
        self.checks_a_status = checks.iter().any(|it| matches!(it, Assertion::PageStatus { .. }));
        if checks.iter().any(|it| matches!(it, Assertion::Download { .. })) {
            let kept = self.page()?.keep_downloads().await;
            kept.map_err(|error| fail(FailureKind::Infrastructure, error.to_string()))?;
        }
        Ok(())
    }

    /// Gives each field of a row of `each` to the steps, as `${vars.NAME}`.
    pub fn take_row(&mut self, row: &Map<String, Value>) -> Result<(), StepFailure> {
        for (name, template) in row {
            let value =
                self.values.expand_json(template).map_err(|error| template_failure(&error))?;
            if self.values.asks_for_password(&template.to_string()) {
                self.values.note_password_in(name);
            }
            self.values.capture_json(name, value);
        }
        Ok(())
    }

    /// Does one step, if the site's policies allow it.
    pub async fn step(&mut self, step: &Step) -> Result<(), StepFailure> {
        let permitted = policy::permit(step, self.site, self.confirmer).await;
        self.record(step, permitted).await
    }

    /// Loads the page that a test starts from, which no policy forbids.
    pub async fn load(&mut self, path: &str) -> Result<(), StepFailure> {
        self.record(&Step::goto(path.to_owned()), Ok(())).await
    }

    /// One result for each step and each assertion so far.
    pub fn results(&self) -> &[StepResult] {
        &self.steps
    }

    /// The values of the templates so far.
    pub fn values(&self) -> &Values {
        &self.values
    }

    async fn record(
        &mut self,
        step: &Step,
        permitted: Result<(), StepFailure>,
    ) -> Result<(), StepFailure> {
        if let Step::Expect { assertions, .. } = step {
            return Box::pin(self.check(assertions)).await;
        }
        if !step.is_a_capture() {
            self.passed = None;
            self.acted |= !matches!(
                step,
                Step::Goto { .. } | Step::Reload { .. } | Step::Settle { .. } | Step::Mock { .. }
            );
        }
        self.log_downloads();
        if step.kind().is_some() {
            self.logged_downloads.1 = self.steps.len();
        }
        let (timer, mut log) = (StepTimer::start(), ActionLog::default());
        let outcome = match step {
            _ if permitted.is_err() => permitted,
            Step::Request(request) => {
                Box::pin(self.request_on_any_record(request, &mut log.lines)).await
            }
            Step::Script { .. } => Box::pin(self.script(step, &mut log.lines)).await,
            _ => Box::pin(self.on_page(step, &mut log)).await,
        };
        if step.as_request().is_none() {
            self.search.forget();
        }
        if outcome.is_err() && !step.is_call() {
            log.lines.extend(self.values.variables_in(&step.to_string()));
        }
        self.steps.push(
            timer.result(step.to_string(), outcome.is_ok()).with_log(log.lines).with_healed(
                log.fallback.filter(|_| outcome.is_ok()).map(|target| target.to_string()),
            ),
        );
        self.log_downloads();
        outcome.map_err(|mut failure| {
            if failure.kind == FailureKind::Step {
                failure.message = format!("could not {step}: {}", failure.message);
            }
            failure
        })
    }

    /// A download may begin well after the click that asked for it, so it goes to the latest step that did something.
    fn log_downloads(&mut self) {
        let (logged, step) = self.logged_downloads;
        let names = self.session.map(Session::offered_downloads).unwrap_or_default();
        if let Some(step) = self.steps.get_mut(step) {
            let new = names.iter().skip(logged);
            step.log.extend(new.map(|name| format!("offered the download \"{name}\"")));
            self.logged_downloads.0 = names.len();
        }
    }

    /// An executor for the parts of one step, with the same settings and results of its own.
    pub fn child(&self, values: Values) -> Self {
        Self {
            values,
            health: self.health.clone(),
            list: self.list.clone(),
            passed: None,
            steps: Vec::new(),
            warnings: Vec::new(),
            http: self.http.clone(),
            scripts: self.scripts.clone(),
            guard: self.guard.clone(),
            jar: CookieStore::default(),
            calls: Vec::new(),
            search: RecordSearch::default(),
            ..*self
        }
    }

    /// Checks that the site's policies allow a step that the caller does itself.
    pub async fn permit(&self, step: &Step) -> Result<(), StepFailure> {
        policy::permit(step, self.site, self.confirmer).await
    }

    /// Adds the result of a step that the caller has done itself.
    pub fn add_result(&mut self, step: StepResult) {
        (self.passed, self.acted) = (None, true);
        self.steps.push(step);
    }

    /// The values, with which the caller expands the templates of a step that it does itself.
    pub fn values_mut(&mut self) -> &mut Values {
        &mut self.values
    }

    /// The steps that were done, the warnings, and the values by which to mask secrets in them.
    pub fn finish(mut self) -> (Vec<StepResult>, Vec<String>, Values) {
        self.log_downloads();
        (self.steps, self.warnings, self.values)
    }
}

fn url_of(site: &SiteConfig, path: &str) -> Result<url::Url, StepFailure> {
    site.url_of(path).map_err(|error| {
        fail(FailureKind::Step, format!("\"{path}\" does not give a URL: {error}"))
    })
}
