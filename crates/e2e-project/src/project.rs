//! A home folder, and who listens to the operations on it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use e2e_config::{ConfigError, SiteConfig};
use e2e_reporter::Language;
use e2e_result::RunResult;
use e2e_runner::CancellationToken;
use e2e_store::{Home, Key, Settings};

use crate::environment;
use crate::error::{ErrorKind, Result};
use crate::events::{Event, Events};
use crate::model::Model;
use crate::person::Person;
use crate::site::Site;

type ModelSource = dyn Fn(&Settings) -> Result<Option<Arc<dyn Model>>> + Send + Sync;

/// A home folder, with the listener, person, model and cancellation of the operations on it.
///
/// It is cheap to clone. Give each operation its own clone to tell their events apart, or to cancel one.
#[derive(Clone)]
pub struct Project {
    pub(crate) home: Home,
    pub(crate) events: Events,
    pub(crate) person: Option<Arc<dyn Person>>,
    pub(crate) model: Arc<ModelSource>,
    pub(crate) cancel: CancellationToken,
    pub(crate) is_ci: bool,
}

/// A site in a list of them.
#[derive(Debug)]
#[non_exhaustive]
pub struct SiteSummary {
    /// The name of its file, without `.json`.
    pub id: String,
    /// What the file says, or what is wrong with it.
    pub config: Result<SiteConfig, ConfigError>,
    /// Its latest stored run.
    pub last_run: Option<RunResult>,
}

impl Project {
    /// The home folder that the command line uses: `AGENT_E2E_HOME`, else the nearest `.agent-e2e/` in
    /// or above the working folder, else `~/.agent-e2e/`.
    pub fn discover() -> Result<Self> {
        Ok(Self::of(Home::discover()?))
    }

    /// A home folder at this path, as `AGENT_E2E_HOME` would name it. It is made when something is first
    /// written.
    ///
    /// Its settings are trusted, and it gets the vault together with the vault's key. So for a folder in a
    /// repository, use [`Self::discover`], which keeps those in the user's own home.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self::of(Home::at(environment::absolute(&folder.into())))
    }

    fn of(home: Home) -> Self {
        Self {
            home,
            events: Events::to(|_| {}),
            person: None,
            model: Arc::new(|_| Ok(None)),
            cancel: CancellationToken::new(),
            is_ci: environment::is_ci(),
        }
    }

    /// Sets the listener. It is called on the operation's own task, so it must not block.
    pub fn on_event(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { events: Events::to(listener), ..self }
    }

    /// Sets who is asked about blocked hosts and the steps that `confirmActions` lists.
    pub fn with_person(self, person: Option<Arc<dyn Person>>) -> Self {
        Self { person, ..self }
    }

    /// Sets where an operation gets a model when it can use one. Pass `e2e_agent::configured_model`.
    pub fn with_model(
        self,
        source: impl Fn(&Settings) -> Result<Option<Arc<dyn Model>>> + Send + Sync + 'static,
    ) -> Self {
        Self { model: Arc::new(source), ..self }
    }

    /// Sets the token that stops operations. They save what they have, and return.
    pub fn with_cancel(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// Says whether this is CI, where logins, hosts and recordings are not saved and a failed test is
    /// retried once. The default comes from the variable `CI`.
    pub fn with_ci(self, is_ci: bool) -> Self {
        Self { is_ci, ..self }
    }

    /// The home folder's path.
    pub fn folder(&self) -> &Path {
        self.home.root()
    }

    /// The places of files in the home folder.
    #[doc(hidden)]
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Finds a site by its id, its URL or the path of its file. A URL that no site has gives a new
    /// site, whose file is written by the first operation that has something to save.
    pub fn find_site(&self, name: &str) -> Result<Site> {
        Site::find(&self.home, name, &self.events.fork())
    }

    /// The same, for a site that must have a file.
    pub fn existing_site(&self, name: &str) -> Result<Site> {
        self.find_site(name)?.existing()
    }

    /// The site with this id in the home folder. Unlike [`Self::find_site`], it never takes the text for a path.
    pub fn site_with_id(&self, id: &str) -> Result<Site> {
        match self.home.site_file(id).is_ok_and(|file| file.is_file()) {
            true => self.find_site(id),
            false => Err(ErrorKind::UnknownSite.because(format!("there is no site {id:?}."))),
        }
    }

    /// The language of reports and notices, by the setting `reports.language`.
    pub fn language(&self) -> Language {
        let settings = Settings::load(&self.home).ok();
        let tag = settings.as_ref().and_then(|settings| settings.get(Key::ReportsLanguage));
        tag.and_then(|tag| Language::of_tag(tag.expose())).unwrap_or_default()
    }

    /// Whether operations have a model, and it is set up in full.
    pub fn has_model(&self) -> bool {
        Settings::load(&self.home)
            .is_ok_and(|settings| matches!((self.model)(&settings), Ok(Some(_))))
    }

    /// For work that changes nothing until it is done, and so can be dropped when it is cancelled.
    pub(crate) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let done = self.cancel.run_until_cancelled(work).await;
        done.unwrap_or_else(|| {
            Err(ErrorKind::Interrupted.because("interrupted; nothing was changed."))
        })
    }

    /// All sites of the home folder, sorted by id.
    pub fn sites(&self) -> Result<Vec<SiteSummary>> {
        let summary = |id: String| {
            let config = SiteConfig::load(self.home.site_file(&id)?);
            let last_run = config.as_ref().ok().and_then(|site| self.last_run(&site.id));
            Ok(SiteSummary { id, config, last_run })
        };
        self.home.sites()?.into_iter().map(summary).collect()
    }

    /// The latest stored run of the site with this id, if it can be read.
    pub fn last_run(&self, site: &str) -> Option<RunResult> {
        serde_json::from_str(&self.home.last_result(site)?).ok()
    }
}
