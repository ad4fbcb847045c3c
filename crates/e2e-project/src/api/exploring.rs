//! Exploring a site's API, replaying the new tests, and merging them into the site file.

mod lock;
mod summary;

use std::path::PathBuf;
use std::time::Duration;

use derive_setters::Setters;
use e2e_api::{CallContext, Suite};
use e2e_browser::Browser;
use e2e_config::{Merged, SiteConfig};
use e2e_result::{ApiExploration, LEFT_BEHIND, StopReason, TestStatus};
use e2e_runner::{Runner, TraceMode};

pub(crate) use self::lock::ApiLock;
use super::SiteApi;
use crate::error::{ErrorKind, Result};
use crate::events::Event;
use crate::explore::gained;
use crate::open_site::Selection;

/// How often a new test must pass before it is saved.
const REPLAYS: usize = 2;

/// How far exploring an API goes.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ApiExploreOptions {
    /// Also writes tests that create, change and delete records of their own.
    pub allow_writes: bool,
    /// Operations, as `POST /path` or by id, that may make records although their kind is usually left alone.
    pub allowed_operations: Vec<String>,
    /// Tries nothing new after this long. Replaying the new tests comes on top.
    pub time_limit: Duration,
}

impl Default for ApiExploreOptions {
    fn default() -> Self {
        Self {
            allow_writes: false,
            allowed_operations: Vec::new(),
            time_limit: Duration::from_secs(1800),
        }
    }
}

/// What exploring an API found and saved.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApiExploreReport {
    /// The site file.
    pub path: PathBuf,
    /// The site as it was saved, with the tests that were added, have changed or have vanished.
    pub merged: Merged,
    /// The operations and statuses that are covered, and the findings.
    pub exploration: ApiExploration,
    /// Whether the site file's text changed.
    pub is_written: bool,
    /// The entries that `safeRequests` gained, as lines of JSON. A person should check each.
    pub safe_requests: Vec<String>,
}

impl SiteApi {
    /// Writes tests from the catalogue, and merges those that pass into the site file. With no
    /// catalogue, it first makes one from the calls that the site's pages send in their tests.
    pub async fn explore(&self, options: &ApiExploreOptions) -> Result<ApiExploreReport> {
        let has_catalogue = !self.catalogue_or_empty()?.operations().is_empty();
        if !has_catalogue && !self.has_pages_to_watch() {
            return Err(ErrorKind::InvalidInput.because(format!(
                "the site has no API yet. Import one with `agent-e2e api import {0} SOURCE`, or run `agent-e2e explore {0}` first, so that the calls of its pages can be used.",
                self.open_site.site.name()
            )));
        }
        let browser = match !has_catalogue || self.takes_the_login() {
            true => Some(self.open_site.launch().await?),
            false => None,
        };
        let report = async {
            if let Some(browser) = browser.as_ref().filter(|_| !has_catalogue) {
                Box::pin(self.import_seen_calls(browser)).await?;
            }
            let mut suite = Box::pin(self.find_tests(options, browser.as_ref())).await?;
            let left = Box::pin(self.replay_new_tests(&mut suite, browser.as_ref())).await?;
            self.save(&suite, left)
        };
        let report = Box::pin(report).await;
        if let Some(browser) = browser {
            self.open_site.finish(browser, &self.logins, None).await;
        }
        self.open_site.events().emit(Event::PhaseEnded);
        report
    }

    async fn find_tests(
        &self,
        options: &ApiExploreOptions,
        browser: Option<&Browser>,
    ) -> Result<Suite> {
        let (events, mut session) = (self.open_site.events(), None);
        if let Some(browser) = browser.filter(|_| self.takes_the_login()) {
            session = Some(Box::pin(self.logged_in_session(browser)).await?);
        }
        let listener = |event| match event {
            e2e_api::Event::Stage(name) => events.emit(Event::Phase(name)),
            e2e_api::Event::Progress { done, total } => {
                events.emit(Event::Progress { done, total })
            }
            e2e_api::Event::Warning(message) => events.detail(&message),
            _ => {}
        };
        let mut caller: CallContext<'_> = self.caller();
        caller.session = session.as_deref();
        caller.listener = Some(&listener);
        let mut own = e2e_api::ExploreOptions::default();
        (own.allow_writes, own.time_limit) = (options.allow_writes, options.time_limit);
        own.allowed_operations.clone_from(&options.allowed_operations);
        Ok(self.catalogue()?.explore(&caller, &own).await?)
    }

    fn merged(&self, mine: &SiteConfig, suite: &Suite) -> Result<Merged> {
        let base = ApiLock::read(&self.open_site.site)?.map(|lock| lock.site);
        let mut generated = suite.site();
        let account = self.open_site.options.account.clone();
        generated.pages.iter_mut().for_each(|page| page.account.clone_from(&account));
        Ok(e2e_config::merge(base.as_ref(), mine, &generated))
    }

    /// Leaves out each new test that does not pass every time. Returns what those runs left behind.
    async fn replay_new_tests(
        &self,
        suite: &mut Suite,
        browser: Option<&Browser>,
    ) -> Result<Vec<String>> {
        let mut left = Vec::new();
        for _ in 0..REPLAYS {
            let merged = self.merged(&self.open_site.site.config, suite)?;
            if merged.added.is_empty() {
                break;
            }
            self.open_site.events().emit(Event::Phase("Replaying the new tests"));
            // The site's hooks may write, and the tests were found without them.
            let site =
                merged.site.only(&merged.added).with_before(Vec::new()).with_after(Vec::new());
            let options = self.open_site.runner_options(&Selection::default(), &self.logins);
            let runner = Runner::new(
                self.open_site.apply_options(site, None)?,
                options.with_trace(TraceMode::Off),
            )?;
            let result =
                Box::pin(browser.cloned().into_iter().fold(runner, Runner::with_browser).run())
                    .await;
            let warnings =
                result.warnings.iter().filter_map(|warning| warning.strip_prefix(LEFT_BEHIND));
            left.extend(warnings.map(|rest| rest.trim_start_matches([':', ' ']).to_owned()));
            for test in result.tests.iter().filter(|test| test.status != TestStatus::Passed) {
                let why =
                    test.failure.as_ref().map_or("it was not replayed", |failure| &failure.message);
                self.open_site.events().detail(&format!("{}: {why}", test.id));
                // The message may quote the site's records, which must not be committed with the findings.
                let step =
                    test.steps.iter().find(|step| step.status == e2e_result::StepStatus::Failed);
                suite.leave_out(
                    &test.id,
                    &step.map_or("it did not pass again".to_owned(), |it| {
                        format!("in a replay, it failed to {}", it.title)
                    }),
                );
            }
        }
        Ok(left)
    }

    fn save(&self, suite: &Suite, left: Vec<String>) -> Result<ApiExploreReport> {
        let (site, mut exploration) = (&self.open_site.site, suite.exploration());
        exploration.left_behind.extend(left);
        if self.open_site.project.cancel.is_cancelled() {
            exploration.stopped = Some(StopReason::Interrupted);
        }
        let _lock = self.open_site.project.home.lock_site(&site.config.id)?;
        // Read again: exploring takes minutes, in which a person or another run may have changed it.
        let old = site.revision_or_none()?;
        let merged = self.merged(&old.config, suite)?;
        let new = site.revise(&old, merged.site.clone()).map_err(|error| {
            let left = String::from_iter(exploration.left_behind.iter().map(|it| format!("\n{LEFT_BEHIND}: {it}")));
            ErrorKind::Unavailable.because(format!(
                "the explored tests do not make a valid site file ({}), so nothing was saved. Put the operation's path under \"exclude\", and report this as a bug.{left}",
                error.message()
            ))
        })?;
        site.write(&old, &new)?;
        // Last: after a crash, a lock file that was ahead would make the new tests look deleted.
        ApiLock::new(merged.base.clone(), exploration.clone()).write(site)?;
        Ok(ApiExploreReport {
            path: site.path.clone(),
            is_written: old.files() != new.files(),
            safe_requests: gained(&old.config.safe_requests, &merged.site.safe_requests),
            merged,
            exploration,
        })
    }
}
