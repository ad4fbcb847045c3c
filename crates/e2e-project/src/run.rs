//! Replaying a site's tests, and storing the result.
//!
//! While tests run, each result is appended to a file, the run's *ledger*, from which a run that was
//! stopped can be resumed. An *`act` step* is one in natural language, which a model does once and a
//! recording replays after that.

mod ledger;
mod options;
mod repair;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use e2e_auth::Logins;
use e2e_browser::Browser;
use e2e_config::{CacheMode, SiteConfig, parse_site_url};
use e2e_result::{CacheUse, RESULT_VERSION, RunResult, RunStatus};
use e2e_runner::cache::{CacheOptions, Identity};
use e2e_runner::{Runner, new_run_id};
use e2e_store::{Ledgers, RunFiles};

use self::ledger::{Circumstances, Header, LedgerWriter, Unfinished};
pub use self::options::RunOptions;
use crate::api::ApiLock;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Event;
use crate::explore::SiteEngine;
use crate::model::Model;
use crate::open_site::OpenSite;
use crate::provenance::Provenance;
use crate::reports::{Stored, clear_run};

/// One run, from its checked options to its stored result.
struct Run<'a> {
    open_site: OpenSite,
    options: &'a RunOptions,
    id: String,
    files: RunFiles,
    cache: CacheOptions,
    base_url: Option<String>,
    started: jiff::Timestamp,
    /// The commit and the CI run, which the result names.
    provenance: Provenance,
    /// What an earlier run must share with this one to be resumed.
    circumstances: Circumstances,
    /// The folder of this site's ledgers.
    ledgers: Ledgers,
    /// The earlier part of this run, if it is resumed.
    unfinished: Option<Unfinished>,
    /// The ids of the tests that failed last time, if only they are to run.
    last_failed: Option<Vec<String>>,
    /// Set once the tests are known, which for a new site is after exploring.
    ledger: OnceLock<LedgerWriter>,
}

impl OpenSite {
    /// Replays the tests, and stores the report and the result. A site with no tests is explored first.
    ///
    /// Failed tests, and a run that was cancelled or could not finish, are in the result. An error means
    /// that no test began.
    pub async fn run(&self, options: &RunOptions) -> Result<Stored<RunResult>> {
        let problems = clear_run(&options.destination, &[]);
        let run = Run::prepare(self.for_operation()?, options)?;
        problems.iter().for_each(|problem| run.open_site.events().warn(problem));
        options.notify.inspect(|_| run.open_site.warn_of_no_group());
        let stored = Box::pin(run.replay()).await.map(|result| run.store(result));
        run.open_site.events().emit(Event::PhaseEnded);
        let stored = stored.map_err(|error| run.with_empty_result(error));
        let result = stored.as_ref().map_or_else(Error::run_result, |it| Some(&it.result));
        if let Some((service, result)) = options.notify.zip(result) {
            Box::pin(run.open_site.notify(service, result)).await;
        }
        stored
    }

    fn last_failed(&self) -> Result<Vec<String>> {
        let refuse =
            |why| ErrorKind::InvalidInput.because(format!("--last-failed: {why}. Run without it."));
        let last = self.project.last_run(&self.site.config.id);
        let last = last.ok_or_else(|| refuse("the home folder has no earlier run of this site"))?;
        let ids = self.site.failed_in(last);
        if ids.is_empty() {
            Err(refuse("none of the site's tests failed in its last run"))
        } else {
            Ok(ids)
        }
    }

    /// How `act` steps are treated: by the options, then the site file, then whether this is CI.
    fn cache_options(&self, options: &RunOptions) -> Result<CacheOptions> {
        let own = self.site.config.cache.clone().unwrap_or_default();
        let usual = if self.project.is_ci { CacheMode::ReadOnly } else { CacheMode::ReadWrite };
        let mode = options.cache.or(own.mode).unwrap_or(usual);
        let is_strict = options.strict_cache
            || (own.strict && options.cache.is_none_or(|mode| mode == CacheMode::ReadOnly));
        if is_strict && mode == CacheMode::Off {
            return Err(ErrorKind::InvalidInput
                .because("--strict-cache needs the cache, which is off. Pass --cache read-only."));
        }
        let has_act_steps = !Identity::all_in(&self.site.config).is_empty();
        // A model that is set up wrongly is only a warning, since recordings may make it needless.
        let model = (has_act_steps && !is_strict).then(|| self.model()).and_then(|model| {
            model.inspect_err(|error| self.events().warn(&error.to_string())).ok()?
        });
        let cache = self.runner_options(&options.selection, &Logins::default()).cache;
        Ok(cache
            .with_mode(Some(mode))
            .with_strict(Some(is_strict))
            .with_performer(model.map(|model| model.performer(options.max_model_calls))))
    }
}

impl<'a> Run<'a> {
    fn prepare(open_site: OpenSite, options: &'a RunOptions) -> Result<Self> {
        let base_url = options.selection.base_url.as_deref().map(parse_site_url).transpose();
        let base_url = base_url
            .map_err(|error| ErrorKind::InvalidInput.because(format!("--base-url: {error}")))?
            // A query is no part of a deployment's address, and may hold a token.
            .map(|url| url[..url::Position::AfterPath].trim_end_matches('/').to_owned());
        options.destination.check()?;
        let (home, site_id) = (&open_site.project.home, &open_site.site.config.id);
        let folder = options.destination.folder.as_deref().unwrap_or(home.root());
        let ledgers = ledger::ledgers(folder, site_id, options.shard)?;
        let provenance = Provenance::of_run(&open_site.site.path);
        let circumstances = Circumstances::of(
            &provenance,
            &open_site.effective(base_url.as_deref())?,
            options.selection.guard.is_some(),
        );
        let unfinished = match options.resume {
            true => Unfinished::resumable(&ledgers, &circumstances, open_site.events())?,
            false => None,
        };
        let id = unfinished.as_ref().map_or_else(new_run_id, |left| left.header.run_id.clone());
        Ok(Self {
            files: options.destination.run_files(home, site_id, &id)?,
            cache: open_site.cache_options(options)?,
            started: jiff::Timestamp::now(),
            last_failed: options.last_failed.then(|| open_site.last_failed()).transpose()?,
            ledger: OnceLock::new(),
            open_site,
            options,
            id,
            base_url,
            provenance,
            circumstances,
            ledgers,
            unfinished,
        })
    }

    async fn replay(&self) -> Result<RunResult> {
        let (open_site, base_url, explore) =
            (&self.open_site, self.base_url.as_deref(), &self.options.explore);
        // All that can be wrong with the input shows before the launch, which may be a download.
        let is_unexplored = open_site.site.is_unexplored();
        if is_unexplored && self.options.shard.is_some() {
            return Err(ErrorKind::InvalidInput.because(
                "each shard would explore the site by itself. Run `agent-e2e explore` first, and commit the site file.",
            ));
        }
        let engine = is_unexplored.then(|| open_site.engine(explore)).transpose()?;
        let mut site = open_site.effective(base_url)?;
        let logins = match &engine {
            Some(engine) if base_url.is_none() => engine.logins().clone(),
            _ => open_site.logins(&site, base_url)?,
        };
        let needs_a_browser =
            is_unexplored || self.checked_runner(&site, &logins)?.needs_a_browser();
        open_site.confirm_run(&site).await?;
        let guide = if is_unexplored { open_site.guide(explore).await? } else { None };
        if !is_unexplored && explore.asks_for_more() {
            open_site.events().warn(
                "--goal and --allow-writes are for exploring, and this site has its tests. Use `agent-e2e explore`",
            );
        }
        let mut browser = if needs_a_browser { Some(open_site.launch().await?) } else { None };
        let result = async {
            if let Some((engine, browser)) = engine.zip(browser.as_mut()) {
                let explored = self.explore_first(engine, guide.as_deref(), browser).await?;
                site = open_site.apply_options(explored, base_url)?;
            }
            self.open_ledger(&site, &logins)?;
            self.run_and_allow_hosts(site, &logins, browser.as_ref()).await
        };
        let result = Box::pin(result).await;
        if let Some(browser) = browser {
            open_site.finish(browser, &logins, base_url).await;
        }
        // A site that has just been explored has no `act` steps, so at most one model was at work.
        let act_usage = self.cache.performer.as_ref().map(|performer| performer.usage());
        let (model, result) = (act_usage.or(guide.map(|model| model.usage())), result?);
        let cache = CacheUse::of(&result.tests);
        Ok(self.provenance.stamp(result).with_model(model.unwrap_or_default()).with_cache(cache))
    }

    /// Explores and saves a site that has no tests, and returns it as it was saved.
    async fn explore_first(
        &self,
        mut engine: SiteEngine<'_>,
        guide: Option<&dyn Model>,
        browser: &mut Browser,
    ) -> Result<SiteConfig> {
        let (open_site, options) = (&self.open_site, &self.options.explore);
        let found = open_site.discover(&mut engine, options, guide, browser).await?;
        if !open_site.was_interrupted(&found.explored.exploration) {
            // A selection that matches nothing is bad input, which changes no file.
            self.runner(found.explored.site.clone(), engine.logins(), None)?;
        }
        let report = open_site.save(options, &engine, found)?;
        open_site.events().note(&report.summary());
        report.check_hosts()?;
        if report.is_interrupted {
            return Err(ErrorKind::Interrupted.because(format!(
                "interrupted while exploring. Go on with `agent-e2e explore {}`.",
                open_site.site.name()
            )));
        }
        Ok(report.merged.site)
    }

    /// A runner, unless the tests cannot run, or differ from those of the run that is resumed.
    fn checked_runner(&self, site: &SiteConfig, logins: &Logins) -> Result<Runner> {
        let runner = self.runner(site.clone(), logins, None)?;
        if let Some(left) = &self.unfinished {
            left.check(&site.base_url, &runner.fingerprint())?;
        }
        Ok(runner)
    }

    /// Begins the run's ledger, or takes up that of the run that is resumed.
    fn open_ledger(&self, site: &SiteConfig, logins: &Logins) -> Result<()> {
        let (tests, events) =
            (self.checked_runner(site, logins)?.fingerprint(), self.open_site.events());
        self.ledger.get_or_init(|| match &self.unfinished {
            Some(left) => LedgerWriter::resume(left, events),
            None => {
                let header = Header::new(&self.id, &site.base_url, tests, &self.circumstances);
                LedgerWriter::begin(&self.ledgers, &header, events)
            }
        });
        Ok(())
    }

    /// How long each test took in the site's last run.
    fn durations(&self) -> HashMap<String, u64> {
        let last = self.open_site.project.last_run(&self.open_site.site.config.id);
        let ran = last.into_iter().flat_map(|run| run.tests).filter(|test| test.attempts > 0);
        ran.map(|test| (test.id, test.duration_ms)).collect()
    }

    /// The runner for the whole selection or, with `only`, for some of its tests once more.
    fn runner(
        &self,
        site: SiteConfig,
        logins: &Logins,
        only: Option<Vec<String>>,
    ) -> Result<Runner> {
        let RunOptions { selection, shard, retries, max_failures, .. } = self.options;
        let usual = self.open_site.runner_options(selection, logins);
        let left = self.unfinished.as_ref().filter(|_| only.is_none());
        // Until the ledger is open, runners are made only to check the input.
        let durations = self.ledger.get().map(|_| self.durations()).unwrap_or_default();
        let selected = usual.only.clone();
        let options = usual
            .with_shard(shard.filter(|_| only.is_none()))
            .with_finished(left.map(|left| left.results.clone()).unwrap_or_default())
            .with_durations(durations)
            .with_only(only.unwrap_or(selected))
            .with_tags(self.options.tags.clone())
            .with_skip(self.options.skip.clone())
            .with_among(self.last_failed.clone())
            .with_retries(retries.unwrap_or(self.open_site.project.is_ci.into()))
            // Repeating a write is for the user to ask for.
            .with_retry_writes(retries.is_some())
            .with_max_failures(max_failures.map(NonZeroUsize::get))
            .with_cache(self.cache.clone())
            .with_run_id(Some(self.id.clone()))
            .with_trace(self.options.trace)
            .with_screenshot_dir(Some(self.files.screenshots.clone()));
        Ok(Runner::new(site, options)?)
    }

    fn store(&self, mut result: RunResult) -> Stored<RunResult> {
        let (open_site, events, destination) =
            (&self.open_site, self.open_site.events(), &self.options.destination);
        events.emit(Event::Phase("Writing the report"));
        result.environment.clone_from(&open_site.options.environment);
        match open_site.site.lock_file() {
            Ok(lock) => result.exploration = lock.map(|lock| lock.exploration),
            Err(error) => events.warn(&error.to_string()),
        }
        match ApiLock::read(&open_site.site) {
            Ok(lock) => result.api_exploration = lock.map(|lock| lock.exploration),
            Err(error) => events.warn(&error.to_string()),
        }
        result.warnings.iter().for_each(|warning| events.warn(warning));
        result.warnings = events.warnings();
        let stored = Stored::run(
            result,
            open_site.project.language(),
            &self.files,
            destination.junit.iter(),
        );
        if stored.result.report.is_none() {
            return stored;
        }
        let most = open_site.settings.max_reports_per_site();
        if destination.folder.is_none()
            && let Err(error) =
                open_site.project.home.rotate(&open_site.site.config.id, &self.id, most)
        {
            events.warn(&format!("old reports were kept: {error}"));
        }
        if matches!(stored.result.status, RunStatus::Passed | RunStatus::Failed) {
            self.ledger.get().inspect(|ledger| ledger.discard());
        }
        stored
    }

    /// Adds a result with no tests to the error, so that a reader of results always gets one.
    fn with_empty_result(&self, mut error: Error) -> Error {
        let (site, environment) = (&self.open_site.site, &self.open_site.options.environment);
        let usual_url = site.base_url_of(environment.as_deref()).unwrap_or_default();
        let is_interrupted = error.kind() == ErrorKind::Interrupted;
        let elapsed = jiff::Timestamp::now().duration_since(self.started);
        let result = (self.provenance.stamp(RunResult::default()))
            .with_version(RESULT_VERSION)
            .with_run_id(self.id.clone())
            .with_site(site.config.id.clone())
            .with_base_url(self.base_url.as_deref().unwrap_or(usual_url).to_owned())
            .with_environment(environment.clone())
            .with_status(if is_interrupted { RunStatus::Interrupted } else { RunStatus::Error })
            .with_error((!is_interrupted).then(|| error.to_string()))
            .with_started_at(format!("{:.3}", self.started))
            .with_duration_ms(elapsed.as_millis().try_into().unwrap_or_default())
            .with_warnings(self.open_site.events().warnings());
        error.run_result = (!error.kind().is_usage()).then(|| Box::new(result));
        error
    }
}
