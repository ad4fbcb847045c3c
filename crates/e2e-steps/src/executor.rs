//! Runs the steps and assertions of one attempt, and writes down what happened.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use e2e_browser::{
    Action, ActionError, ActionLog, Attempt, BrowserError, DialogPolicy, Patience, Session, Settled,
};
use e2e_config::{Assertion, DialogAnswer, KnownIssue, SiteConfig, Step, StorageArea, Target};
use e2e_result::{Failure, FailureKind, Mismatch, PageIssue, Severity, StepResult, StepStatus};

use crate::check::{Group, Outcome, SHORT_TIMERS, closest, never_settled};
use crate::stop::{Stop, action_failure, browser_failure, stop, unexpandable};
use crate::{Confirmer, Values, capture, heal, health, policy};

/// With no request in flight, a spinner holds up the health check for no longer than this.
const IDLE_SPINNER: Duration = Duration::from_secs(1);

/// Does steps and checks assertions in one browser session. The first failure is returned, and
/// the caller stops there.
pub struct Executor<'a> {
    session: &'a Session,
    site: &'a SiteConfig,
    values: Values,
    known: Vec<&'a KnownIssue>,
    files_dir: Option<&'a Path>,
    confirmer: Option<&'a Confirmer>,
    read_only: bool,
    hurried: bool,
    steps: Vec<StepResult>,
    warnings: Vec<String>,
}

impl<'a> Executor<'a> {
    /// An executor that excuses the site's own `knownIssues`.
    pub fn new(session: &'a Session, site: &'a SiteConfig, values: Values) -> Self {
        Self {
            session,
            site,
            values,
            known: site.known_issues.iter().collect(),
            files_dir: None,
            confirmer: None,
            read_only: false,
            hurried: false,
            steps: Vec::new(),
            warnings: Vec::new(),
        }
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
        self.record(&Step::Goto { path: path.to_owned() }, Ok(())).await
    }

    /// The values of the templates so far.
    pub fn values(&self) -> &Values {
        &self.values
    }

    async fn record(&mut self, step: &Step, permitted: Result<(), Stop>) -> Result<(), Stop> {
        if let Step::Expect { assertions } = step {
            return self.check(assertions).await;
        }
        let (began, before) = (Instant::now(), self.session.journal());
        let mut log = ActionLog::default();
        let outcome = async {
            permitted?;
            let expanded = step.expanded(&mut |placeholder| self.values.lookup(placeholder));
            let expanded = expanded.map_err(|error| unexpandable(&error))?;
            policy::confine(
                step,
                &expanded,
                self.values.credentials.as_ref(),
                self.session,
                self.site,
            )
            .await?;
            self.perform(&expanded, &mut log).await
        };
        let outcome = outcome.await;
        let after = self.session.journal();
        let dialogs = after.dialogs.iter().skip(before.dialogs.len()).map(|dialog| {
            let answer = if dialog.accepted { "accepted" } else { "dismissed" };
            format!("{answer} the {} dialog \"{}\"", dialog.kind, dialog.message)
        });
        log.lines.extend(dialogs);
        log.lines.extend(
            after
                .downloads
                .iter()
                .skip(before.downloads.len())
                .map(|name| format!("offered the download \"{name}\"")),
        );
        if after.tabs_opened > before.tabs_opened {
            log.lines.push(format!("opened a tab at {}", self.session.url()));
        }
        self.steps.push(StepResult {
            title: step.to_string(),
            status: if outcome.is_ok() { StepStatus::Passed } else { StepStatus::Failed },
            duration_ms: millis(began),
            log: log.lines,
            healed: log.fallback.filter(|_| outcome.is_ok()).map(|target| target.to_string()),
        });
        outcome.map_err(|mut failure| {
            if failure.kind == FailureKind::Step {
                failure.message = format!("could not {step}: {}", failure.message);
            }
            failure
        })
    }

    /// Checks a group of assertions under one deadline.
    pub async fn check(&mut self, assertions: &[Assertion]) -> Result<(), Stop> {
        let began = Instant::now();
        let checked = match self.resolve(assertions) {
            Ok(assertions) => {
                let (session, timeout, hurried) = (self.session, self.site.timeout(), self.hurried);
                let group = Group { session, assertions: &assertions, timeout, hurried };
                group.check().await.map_err(|error| browser_failure(&error, FailureKind::Assertion))
            }
            Err(failure) => Err(failure),
        };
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
            let duration_ms = if at == 0 { millis(began) } else { 0 };
            self.steps.push(StepResult {
                title: format!("expect {assertion}"),
                status,
                duration_ms,
                ..StepResult::default()
            });
        }
        checked?;
        let Some(first) = mismatches.first() else { return Ok(()) };
        let more = match mismatches.len() - 1 {
            0 => String::new(),
            others => format!(" (and {others} more)"),
        };
        let message = format!("expected {}, but {}{more}", first.expected, first.seen);
        Err(Box::new(Failure { mismatches, ..Failure::new(FailureKind::Assertion, message) }))
    }

    /// An executor for the parts of one step, with the same settings and a record of its own.
    pub fn aside(&self, values: Values) -> Self {
        Self { values, known: self.known.clone(), steps: Vec::new(), warnings: Vec::new(), ..*self }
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
        let outcome = match self.settle().await {
            // The page that closed its own tab has nothing more to go wrong.
            Ok(Settled::Yes) | Err(BrowserError::TabClosed) => self.first_fault(),
            Ok(Settled::No(requests)) => {
                self.warnings.push(never_settled(&requests));
                self.first_fault()
            }
            Err(error) => Err(browser_failure(&error, FailureKind::Health)),
        };
        self.steps.push(StepResult {
            title: "expect no script or server errors".to_owned(),
            status: if outcome.is_ok() { StepStatus::Passed } else { StepStatus::Failed },
            duration_ms: millis(began),
            ..StepResult::default()
        });
        outcome
    }

    /// The errors in the console and on the network so far, failures first.
    pub fn issues(&self) -> Vec<PageIssue> {
        health::issues_in(&self.session.journal(), self.site, &self.known)
    }

    /// The steps that were done, the warnings, and the values by which to mask secrets in them.
    pub fn finish(self) -> (Vec<StepResult>, Vec<String>, Values) {
        (self.steps, self.warnings, self.values)
    }

    async fn settle(&self) -> Result<Settled, BrowserError> {
        self.session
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
                Assertion::UrlEquals { value } => {
                    Assertion::UrlEquals { value: url_of(self.site, &value)?.into() }
                }
                other => other,
            })
        });
        each.collect()
    }

    async fn perform(&mut self, step: &Step, log: &mut ActionLog) -> Result<(), Stop> {
        // It stays in force after the step, since a page may ask only when a request has come back.
        if !matches!(step, Step::Capture { .. }) {
            self.session.set_dialog_policy(match step {
                _ if self.read_only => DialogPolicy::Dismiss,
                Step::Click { dialog: Some(DialogAnswer::Dismiss), .. } => DialogPolicy::Dismiss,
                Step::Click { prompt_text, .. } => DialogPolicy::Accept(prompt_text.clone()),
                _ => DialogPolicy::Accept(None),
            });
        }
        match step {
            Step::Click { target, .. } => self.act(Action::Click, target, log).await,
            Step::Fill { target, value } => self.act(Action::Fill(value), target, log).await,
            Step::Select { target, value } => self.act(Action::Select(value), target, log).await,
            Step::Check { target } => self.act(Action::SetChecked(true), target, log).await,
            Step::Uncheck { target } => self.act(Action::SetChecked(false), target, log).await,
            Step::Hover { target } => self.act(Action::Hover, target, log).await,
            Step::Press { target: Some(target), key } => {
                self.act(Action::Press(key), target, log).await
            }
            Step::Press { target: None, key } => self
                .session
                .press(key, self.site.timeout())
                .await
                .map_err(|error| action_failure(&error)),
            Step::Upload { target, files } => {
                let files = files
                    .iter()
                    .map(|file| self.existing_file(file))
                    .collect::<Result<Vec<_>, _>>()?;
                self.act(Action::Upload(&files), target, log).await
            }
            Step::Goto { path } => self.goto(path, log).await,
            Step::Capture { name, target, attribute, regex } => {
                // On a page that has not settled, a placeholder could be taken for the value.
                self.settle().await.map_err(|error| browser_failure(&error, FailureKind::Step))?;
                let whole = match target {
                    Some(target) => {
                        capture::read(
                            self.session,
                            target,
                            attribute.as_deref(),
                            self.site.timeout(),
                        )
                        .await?
                    }
                    None => self.session.url(),
                };
                let value = match regex {
                    Some(pattern) => capture::extract(pattern, &whole)?,
                    None => whole.clone(),
                };
                self.values.note_part(&value, &whole);
                self.values.capture(name, value);
                Ok(())
            }
            Step::SetCookie { name, value } => self
                .session
                .set_cookie(name, value)
                .await
                .map_err(|error| browser_failure(&error, FailureKind::Step)),
            Step::SetStorage { key, value, area } => {
                let set = self.session.set_storage(key, value, *area == Some(StorageArea::Session));
                set.await.map_err(|error| browser_failure(&error, FailureKind::Step))
            }
            Step::Act { .. } => {
                Err(stop(FailureKind::Step, "only a test can have such a step".to_owned()))
            }
            Step::Expect { .. } => Ok(()),
        }
    }

    async fn goto(&self, path: &str, log: &mut ActionLog) -> Result<(), Stop> {
        let url = url_of(self.site, path)?;
        let stopped_before = self.session.journal().out_of_bounds;
        let document = self
            .session
            .goto(&url)
            .await
            .map_err(|error| browser_failure(&error, FailureKind::Step))?;
        if !document.shown {
            let stopped = self.session.journal().out_of_bounds;
            if let Some(page) =
                stopped.iter().skip(stopped_before.len()).find(|request| request.is_page)
            {
                let origin = page.url.origin().ascii_serialization();
                return Err(stop(
                    FailureKind::Step,
                    format!("it leads to {origin}, which is not allowed"),
                ));
            }
            log.lines.push("the answer was not a page, so the tab stayed where it was".to_owned());
        }
        // Waiting for assertions on an error page would only hide the cause.
        if document.status.is_some_and(|status| status >= 400) {
            self.first_fault()
        } else {
            Ok(())
        }
    }

    async fn act(
        &self,
        action: Action<'_>,
        target: &Target,
        log: &mut ActionLog,
    ) -> Result<(), Stop> {
        let attempt =
            Attempt { target, fallbacks: &heal::fallbacks(target), timeout: self.site.timeout() };
        let Err(error) = self.session.act(action, attempt, log).await else { return Ok(()) };
        let mut failure = action_failure(&error);
        let closest = match &error {
            ActionError::NoMatch => closest(self.session, target).await,
            ActionError::Ambiguous { matches, .. } => matches.clone(),
            _ => return Err(failure),
        };
        failure.mismatches.push(Mismatch {
            expected: format!("one {target}"),
            seen: error.to_string(),
            closest,
        });
        Err(failure)
    }

    fn existing_file(&self, name: &str) -> Result<PathBuf, Stop> {
        let path = self.files_dir.unwrap_or(Path::new("")).join(name);
        let found = std::path::absolute(&path).ok().filter(|path| path.is_file());
        found.ok_or_else(|| stop(FailureKind::Step, format!("there is no file {}", path.display())))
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
