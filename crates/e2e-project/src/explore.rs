//! Exploring a site, and merging what was found into its file.

mod engine;
mod saving;
pub(crate) mod summary;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use derive_setters::Setters;
use e2e_auth::{LoginError, Logins};
use e2e_browser::Browser;
use e2e_config::{Merged, SiteConfig, UrlPattern};
use e2e_explorer::{ExploreError, hosts_to_allow};
use e2e_result::{BlockedHost, Exploration, ModelUse, StopReason};

pub(crate) use self::engine::SiteEngine;
pub(crate) use self::saving::gained;
use crate::error::{ErrorKind, Result};
use crate::model::{Engine, GuideTask, Guided, Model};
use crate::open_site::OpenSite;
use crate::text::HOW_TO_SET_A_MODEL;

/// How far exploring goes, and what a model's part in it is.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ExploreOptions {
    /// How many links to follow from the start page.
    pub depth: usize,
    /// The most pages to write tests for.
    #[setters(into)]
    pub max_pages: Option<NonZeroUsize>,
    /// Opens only pages at or below these paths. They are saved in the site file.
    pub include: Vec<String>,
    /// Never opens pages at or below these paths. They are saved in the site file.
    pub exclude: Vec<String>,
    /// Stops after this long, and saves what there is.
    pub time_limit: Duration,
    /// Begins anew even if the last exploration was cut short. Otherwise it goes on from where that stopped.
    pub restart: bool,
    /// Tells the model what matters most.
    #[setters(into)]
    pub goal: Option<String>,
    /// Also writes tests that create, edit and delete records of their own, and lets a model submit forms.
    pub allow_writes: bool,
    /// Has the project's model, if it has one, guide the exploration.
    pub use_model: bool,
    /// Checks first that the model's provider answers.
    pub model_preflight: bool,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        let usual = e2e_explorer::ExploreOptions::default();
        Self {
            depth: usual.depth,
            max_pages: None,
            include: Vec::new(),
            exclude: Vec::new(),
            time_limit: usual.time_limit,
            restart: false,
            goal: None,
            allow_writes: false,
            use_model: true,
            model_preflight: true,
        }
    }
}

impl ExploreOptions {
    /// The defaults with `allow_writes` set so, and with the time limit that suits that.
    pub fn writing_if(allow_writes: bool) -> Self {
        let usual = Self::default();
        // Whoever allows writes wants depth, which a large site gets only once its pages have been found.
        let time_limit = usual.time_limit * if allow_writes { 3 } else { 1 };
        Self { allow_writes, time_limit, ..usual }
    }

    /// Whether it asks for more than plain exploring, so that a model which is configured must work.
    pub(crate) fn asks_for_more(&self) -> bool {
        self.goal.is_some() || self.allow_writes
    }

    /// Adds the `include` and `exclude` patterns that the site lacks.
    fn add_scope_to(&self, site: &mut SiteConfig) {
        for (list, given) in
            [(&mut site.include, &self.include), (&mut site.exclude, &self.exclude)]
        {
            for pattern in
                given.iter().flat_map(|text| UrlPattern::from(text.as_str()).split_list())
            {
                if !list.contains(&pattern) {
                    list.push(pattern);
                }
            }
        }
    }
}

/// What an exploration found and saved.
#[derive(Debug)]
#[non_exhaustive]
pub struct ExploreReport {
    /// The site file.
    pub path: PathBuf,
    /// The site as it was saved, with the tests that were added, have changed or have vanished.
    pub merged: Merged,
    /// The coverage, the findings and what was left for a person.
    pub exploration: Exploration,
    /// Whether the site file's text changed.
    pub is_written: bool,
    /// The entries that `safeRequests` gained, as lines of JSON. A person should check each.
    pub safe_requests: Vec<String>,
    /// The patterns that `backgroundRequests` gained.
    pub background_requests: Vec<String>,
    /// The blocked hosts without which some pages stayed empty. Those pages got no tests.
    pub needed_hosts: Vec<BlockedHost>,
    /// Whether it was cancelled before it was done.
    pub is_interrupted: bool,
    /// What a model was used for.
    pub model: ModelUse,
}

impl ExploreReport {
    /// What was added, what no longer fits, what was found and what was left, as lines for a person.
    pub fn summary(&self) -> String {
        summary::merge_summary(
            &self.merged,
            &self.safe_requests,
            &self.background_requests,
            &self.exploration,
        ) + &summary::saved_line(&self.merged.site, &self.path, self.is_written)
    }

    /// Fails if pages were left out for want of a host.
    pub fn check_hosts(&self) -> Result<()> {
        check_hosts(&self.needed_hosts)
    }
}

fn check_hosts(needed: &[BlockedHost]) -> Result<()> {
    if needed.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::NeedsHosts.because(format!(
        "pages that stay empty were left out. They were kept from {}, and explore again.",
        hosts_to_allow(needed)
    )))
}

impl OpenSite {
    /// Explores the site and merges the new tests into its file. What people have edited, added or
    /// deleted there stays so. It fails, and saves nothing, if no page could be tested.
    pub async fn explore(&self, options: &ExploreOptions) -> Result<ExploreReport> {
        let this = self.for_operation()?;
        let mut engine = this.engine(options)?;
        let guide = this.guide(options).await?;
        let mut browser = this.launch().await?;
        let found =
            Box::pin(this.discover(&mut engine, options, guide.as_deref(), &mut browser)).await;
        let report = found.and_then(|found| this.save(options, &engine, found));
        this.finish(browser, engine.logins(), None).await;
        let model = guide.map(|model| model.usage()).unwrap_or_default();
        Ok(ExploreReport { model, ..report? })
    }

    /// Checks the options and sets the engine up, before any browser is started or downloaded.
    pub(crate) fn engine(&self, options: &ExploreOptions) -> Result<SiteEngine<'_>> {
        let mut site = self.effective(None)?;
        options.add_scope_to(&mut site);
        if site != self.site.config {
            site.validate().map_err(|error| {
                let (problem, help) = (error.message(), error.help());
                ErrorKind::InvalidInput
                    .because(format!("--include or --exclude: {problem}; {help}"))
            })?;
        }
        let logins: Logins = self.account_logins(&site)?;
        let mut lock = if self.site.is_new { None } else { self.site.lock_file()? };
        lock.iter_mut().filter(|_| options.restart).for_each(|lock| lock.checkpoint = None);
        let explorer_options = e2e_explorer::ExploreOptions::default()
            .with_depth(options.depth)
            .with_max_pages(options.max_pages.map(NonZeroUsize::get))
            .with_time_limit(options.time_limit)
            .with_allow_writes(options.allow_writes)
            .with_concurrency(self.options.concurrency)
            .with_account(self.options.account.clone())
            .with_confirmer(self.confirmer())
            .with_adds_static_hosts(!self.project.is_ci)
            .with_url_preflight(self.options.url_preflight)
            .with_cancel(self.project.cancel.clone());
        Ok(SiteEngine::new(self, site, lock, explorer_options, logins))
    }

    /// The model that guides an exploration. One that does not work is only a warning, unless the
    /// options ask for something that takes a model.
    pub(crate) async fn guide(&self, options: &ExploreOptions) -> Result<Option<Arc<dyn Model>>> {
        if !options.use_model {
            return Ok(None);
        }
        let mut model = self.model();
        if let (Ok(Some(found)), true) = (&model, options.model_preflight)
            && let Some(Err(error)) =
                self.project.cancel.run_until_cancelled(found.preflight()).await
        {
            model = Err(error);
        }
        match model {
            Ok(None) if options.goal.is_some() => Err(ErrorKind::NeedsModel.because(format!(
                "--goal guides a model, and none is configured. {HOW_TO_SET_A_MODEL}."
            ))),
            Err(error) if !options.asks_for_more() => {
                self.events().warn(&format!("exploring goes on without the model: {error}"));
                Ok(None)
            }
            other => other,
        }
    }

    /// Explores without saving, and fails unless that gave at least one page.
    pub(crate) async fn discover(
        &self,
        engine: &mut SiteEngine<'_>,
        options: &ExploreOptions,
        guide: Option<&dyn Model>,
        browser: &mut Browser,
    ) -> Result<Guided> {
        self.events().note(&format!("Exploring {}", engine.site.base_url));
        let found = match guide {
            Some(model) => {
                let context = self.model_context(engine.site.clone(), engine.logins());
                let ExploreOptions { goal, allow_writes, time_limit, .. } = options.clone();
                let task = GuideTask { goal, allows_writes: allow_writes, time_limit };
                model.guide(context, task, browser, engine).await
            }
            None => (engine.explore(browser, None).await).map(|explored| Guided {
                explored,
                login: None,
                scenarios: Vec::new(),
            }),
        };
        let found = found.map_err(|error| match error {
            ExploreError::Login(error) if !matches!(error, LoginError::Blocked { .. }) => {
                self.login_failure(&error)
            }
            other => other.into(),
        })?;
        let explored = &found.explored;
        if explored.site.pages.is_empty() {
            check_hosts(&explored.needed_hosts)?;
            return Err(if self.was_interrupted(&explored.exploration) {
                ErrorKind::Interrupted
                    .because("interrupted before any test was ready; nothing was saved.")
            } else {
                ErrorKind::Unavailable.because(format!(
                    "exploring found no page to test, so nothing was saved.\n{}\
                     Check that the URL shows a working page in your own browser.",
                    summary::leftovers(&explored.exploration)
                ))
            });
        }
        if self.project.is_ci {
            self.events().warn(
                "exploring in CI takes the site as it is now for correct: there was nothing to \
                 compare it with. Explore on your own machine, commit the site file and run that.",
            );
        }
        Ok(found)
    }

    pub(crate) fn was_interrupted(&self, exploration: &Exploration) -> bool {
        self.project.cancel.is_cancelled() || exploration.stopped == Some(StopReason::Interrupted)
    }
}
