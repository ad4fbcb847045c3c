//! Runs the steps and assertions of one attempt, and writes down what happened.

mod page;
mod request;
mod script;

use std::path::Path;
use std::time::{Duration, Instant};

use cookie_store::CookieStore;
use e2e_browser::{ActionLog, BrowserError, Guard, Patience, Session, Settled};
use e2e_config::{Assertion, KnownIssue, SiteConfig, Step};
use e2e_result::{Failure, FailureKind, PageIssue, Severity, StepResult, StepStatus};

use crate::check::{Group, Outcome, SHORT_TIMERS, never_settled};
use crate::stop::{Stop, browser_failure, stop, unexpandable};
use crate::{Call, Confirmer, Http, Scripts, Values, health, policy};

/// With no request in flight, a spinner holds up the health check for no longer than this.
const IDLE_SPINNER: Duration = Duration::from_secs(1);

/// Does steps and checks assertions, in one browser session or with none. The first failure is
/// returned, and the caller stops there.
pub struct Executor<'a> {
    session: Option<&'a Session>,
    site: &'a SiteConfig,
    values: Values,
    known: Vec<&'a KnownIssue>,
    files_dir: Option<&'a Path>,
    confirmer: Option<&'a Confirmer>,
    read_only: bool,
    hurried: bool,
    steps: Vec<StepResult>,
    warnings: Vec<String>,
    http: Http,
    scripts: Scripts,
    guard: Option<Guard>,
    /// The cookies of the requests that do not share the browser's.
    jar: CookieStore,
    calls: Vec<Call>,
}

impl<'a> Executor<'a> {
    /// An executor that excuses the site's own `knownIssues`.
    pub fn new(session: &'a Session, site: &'a SiteConfig, values: Values) -> Self {
        Self { session: Some(session), ..Self::without_browser(site, values) }
    }

    /// An executor for `request` and `script` steps alone.
    pub fn without_browser(site: &'a SiteConfig, values: Values) -> Self {
        Self {
            session: None,
            site,
            values,
            known: site.known_issues.iter().collect(),
            files_dir: None,
            confirmer: None,
            read_only: false,
            hurried: false,
            steps: Vec::new(),
            warnings: Vec::new(),
            http: Http::default(),
            scripts: Scripts::default(),
            guard: None,
            jar: CookieStore::default(),
            calls: Vec::new(),
        }
    }

    /// Shares connections with other executors, and says which scripts there are.
    pub fn calling(self, http: &Http, scripts: &Scripts) -> Self {
        Self { http: http.clone(), scripts: scripts.clone(), ..self }
    }

    /// Has `request` steps pass this guard, instead of the session's.
    pub fn guarded(self, guard: Option<Guard>) -> Self {
        Self { guard, ..self }
    }

    /// The requests that `request` steps have sent so far, those of scripts included.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    fn page(&self) -> Result<&'a Session, Stop> {
        self.session.ok_or_else(|| stop(FailureKind::Step, "there is no browser".to_owned()))
    }

    /// Excuses these faults too.
    pub fn excusing(mut self, known: impl IntoIterator<Item = &'a KnownIssue>) -> Self {
        self.known.extend(known);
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
    pub fn hurried(mut self, hurried: bool) -> Self {
        self.hurried = hurried;
        self
    }

    /// Does one step, if the site's policies allow it.
    pub async fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let permitted = policy::permit(step, self.site, self.confirmer).await;
        self.record(step, permitted).await
    }

    /// Loads the page that a test starts from, which no policy forbids.
    pub async fn load(&mut self, path: &str) -> Result<(), Stop> {
        self.record(&Step::goto(path.to_owned()), Ok(())).await
    }

    /// The values of the templates so far.
    pub fn values(&self) -> &Values {
        &self.values
    }

    async fn record(&mut self, step: &Step, permitted: Result<(), Stop>) -> Result<(), Stop> {
        if let Step::Expect { assertions, .. } = step {
            return self.check(assertions).await;
        }
        let (began, mut log) = (Instant::now(), ActionLog::default());
        let outcome = match step {
            _ if permitted.is_err() => permitted,
            Step::Request(request) => Box::pin(self.request(request, &mut log.lines)).await,
            Step::Script { .. } => Box::pin(self.script(step, &mut log.lines)).await,
            _ => self.on_page(step, &mut log).await,
        };
        self.steps.push(
            StepResult::default()
                .with_title(step.to_string())
                .with_status(if outcome.is_ok() { StepStatus::Passed } else { StepStatus::Failed })
                .with_duration_ms(millis(began))
                .with_log(log.lines)
                .with_healed(
                    log.fallback.filter(|_| outcome.is_ok()).map(|target| target.to_string()),
                ),
        );
        outcome.map_err(|mut failure| {
            if failure.kind == FailureKind::Step {
                failure.message = format!("could not {step}: {}", failure.message);
            }
            failure
        })
    }

    /// Checks a group of assertions under one deadline.
    pub async fn check(&mut self, assertions: &[Assertion]) -> Result<(), Stop> {
        let (began, session) = (Instant::now(), self.page()?);
        let checked = match self.resolve(assertions) {
            Ok(assertions) => {
                let (timeout, hurried) = (self.site.timeout(), self.hurried);
                let group = Group { session, assertions: &assertions, timeout, hurried };
                group.check().await.map_err(|error| browser_failure(&error, FailureKind::Assertion))
            }
            Err(failure) => Err(failure),
        };
        let is_failed = |outcome: &Outcome| matches!(outcome, Outcome::Failed(_));
        let awaited = checked.iter().flatten().position(is_failed).unwrap_or_default();
        let mut mismatches = Vec::new();
        for (at, assertion) in assertions.iter().enumerate() {
            let status = match checked.as_ref().map(|outcomes| &outcomes[at]) {
                Ok(Outcome::Held) => StepStatus::Passed,
                Ok(Outcome::NotChecked) => StepStatus::Skipped,
                Ok(Outcome::Failed(mismatch)) => {
                    mismatches.push(mismatch.clone());
                    StepStatus::Failed
                }
                Err(_) => StepStatus::Failed,
            };
            let duration_ms = if at == awaited { millis(began) } else { 0 };
            self.steps.push(
                StepResult::default()
                    .with_title(format!("expect {assertion}"))
                    .with_status(status)
                    .with_duration_ms(duration_ms),
            );
        }
        checked?;
        let Some(first) = mismatches.first() else { return Ok(()) };
        let more = match mismatches.len() - 1 {
            0 => String::new(),
            others => format!(" (and {others} more)"),
        };
        let message = format!("expected {}, but {}{more}", first.expected, first.seen);
        Err(Box::new(Failure::new(FailureKind::Assertion, message).with_mismatches(mismatches)))
    }

    /// An executor for the parts of one step, with the same settings and a record of its own.
    pub fn aside(&self, values: Values) -> Self {
        Self {
            values,
            known: self.known.clone(),
            steps: Vec::new(),
            warnings: Vec::new(),
            http: self.http.clone(),
            scripts: self.scripts.clone(),
            guard: self.guard.clone(),
            jar: CookieStore::default(),
            calls: Vec::new(),
            ..*self
        }
    }

    /// Checks that the site's policies allow a step that the caller does itself.
    pub async fn permit(&self, step: &Step) -> Result<(), Stop> {
        policy::permit(step, self.site, self.confirmer).await
    }

    /// Writes down such a step.
    pub fn note(&mut self, step: StepResult) {
        self.steps.push(step);
    }

    /// The values, for such a step to expand its templates with.
    pub fn values_mut(&mut self) -> &mut Values {
        &mut self.values
    }

    /// Waits for the page to settle, and fails on any fault that is not excused.
    pub async fn check_health(&mut self) -> Result<(), Stop> {
        let began = Instant::now();
        let outcome = match self.settle(self.page()?).await {
            // The page that closed its own tab has nothing more to go wrong.
            Ok(Settled::Yes) | Err(BrowserError::TabClosed) => self.first_fault(),
            Ok(Settled::No(requests)) => {
                self.warnings.push(never_settled(&requests));
                self.first_fault()
            }
            Err(error) => Err(browser_failure(&error, FailureKind::Health)),
        };
        self.steps.push(
            StepResult::default()
                .with_title("expect no script or server errors".to_owned())
                .with_status(if outcome.is_ok() { StepStatus::Passed } else { StepStatus::Failed })
                .with_duration_ms(millis(began)),
        );
        outcome
    }

    /// The errors in the console and on the network so far, failures first.
    pub fn issues(&self) -> Vec<PageIssue> {
        health::issues_in(
            &self.session.map(Session::journal).unwrap_or_default(),
            self.site,
            &self.known,
        )
    }

    /// The steps that were done, the warnings, and the values by which to mask secrets in them.
    pub fn finish(self) -> (Vec<StepResult>, Vec<String>, Values) {
        (self.steps, self.warnings, self.values)
    }

    async fn settle(&self, session: &Session) -> Result<Settled, BrowserError> {
        session
            .settle(Patience {
                total: self.site.timeout(),
                spinner: IDLE_SPINNER,
                timers: SHORT_TIMERS,
            })
            .await
    }

    fn first_fault(&self) -> Result<(), Stop> {
        match self.issues().into_iter().find(|issue| issue.severity == Severity::Failure) {
            Some(issue) => Err(stop(FailureKind::Health, issue.message)),
            None => Ok(()),
        }
    }

    fn resolve(&mut self, assertions: &[Assertion]) -> Result<Vec<Assertion>, Stop> {
        let each = assertions.iter().map(|assertion| {
            let expanded = assertion.expanded(&mut |placeholder| self.values.lookup(placeholder));
            Ok(match expanded.map_err(|error| unexpandable(&error))? {
                Assertion::UrlEquals { value, .. } => {
                    Assertion::url_equals(url_of(self.site, &value)?)
                }
                other => other,
            })
        });
        each.collect()
    }
}

fn url_of(site: &SiteConfig, path: &str) -> Result<url::Url, Stop> {
    site.url_of(path).map_err(|error| {
        stop(FailureKind::Step, format!("\"{path}\" does not give a URL: {error}"))
    })
}

fn millis(since: Instant) -> u64 {
    since.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
