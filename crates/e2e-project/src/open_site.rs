//! A site with the options that all operations on it share.

use std::path::Path;
use std::sync::Arc;

use derive_setters::Setters;
use e2e_auth::{GivenLogin, Keyring, Logins, variable_of};
use e2e_browser::{Browser, LaunchOptions};
use e2e_config::{ANONYMOUS, CacheMode, DEFAULT_ACCOUNT, HostPattern, SiteConfig};
use e2e_runner::cache::{CacheOptions, FolderStore};
use e2e_runner::{CancellationToken, RunOptions, Scripts, WriteGuard};
use e2e_store::{Key, Settings};
use tokio::sync::OnceCell;
use url::Url;

use crate::environment;
use crate::error::{ErrorKind, Result};
use crate::events::{Event, Events};
use crate::model::{Model, ModelContext};
use crate::project::Project;
use crate::site::Site;

/// How a site is reached: where, as whom and in which browser. It has no `Debug`, because it holds the
/// password. Parts of a login that it lacks come from the `AGENT_E2E_…` variables or the vault.
#[derive(Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct SiteOptions {
    /// One of the site's `environments`.
    #[setters(into)]
    pub environment: Option<String>,
    /// The account to use. `anonymous` is signed out.
    #[setters(into)]
    pub account: Option<String>,
    /// The name to log in with. Outside CI, a login that works is kept in the vault.
    #[setters(into)]
    pub username: Option<String>,
    /// Its password.
    #[setters(into)]
    pub password: Option<String>,
    /// The key of its authenticator app.
    #[setters(into)]
    pub totp_secret: Option<String>,
    /// One code from that app. The login's state is then kept instead of the password.
    #[setters(into)]
    pub otp: Option<String>,
    /// How many pages are open at once.
    pub concurrency: usize,
    /// Checks first that the site answers.
    pub url_preflight: bool,
    /// Shows the browser's window.
    pub headed: bool,
    /// The DevTools addresses of remote browsers, to use instead of starting one.
    pub browser_urls: Vec<Url>,
    /// Further hosts that pages may reach. Exploring saves them in the site file.
    pub allow_hosts: Vec<HostPattern>,
    /// Blocked hosts to go on without. Exploring saves them in the site file.
    pub reject_hosts: Vec<HostPattern>,
    /// Asks the person once, before the first API call or run that may write.
    pub confirm_writes: bool,
    /// For requests by people who may not read this machine's files and variables: a value that they
    /// give can name neither.
    pub untrusted_values: bool,
}

impl Default for SiteOptions {
    fn default() -> Self {
        Self {
            environment: None,
            account: None,
            username: None,
            password: None,
            totp_secret: None,
            otp: None,
            concurrency: RunOptions::default().concurrency,
            url_preflight: true,
            headed: false,
            browser_urls: Vec::new(),
            allow_hosts: Vec::new(),
            reject_hosts: Vec::new(),
            confirm_writes: false,
            untrusted_values: false,
        }
    }
}

impl SiteOptions {
    /// The account's name, which is `default` if none was chosen.
    pub fn account_name(&self) -> &str {
        self.account.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }

    /// Whether there is a username, and no password here or in the environment. Ask for one then.
    pub fn lacks_password(&self) -> bool {
        self.given().names_a_login()
            && self.password.is_none()
            && environment::variable(&variable_of(self.account_name(), "PASSWORD")).is_none()
    }

    /// Whether a site that is opened with these options might be sent a password.
    pub fn has_password(&self) -> bool {
        !matches!(self.given().credentials(self.account_name()), Ok(None))
    }

    pub(crate) fn given(&self) -> GivenLogin {
        let Self { username, password, totp_secret, otp, .. } = self.clone();
        GivenLogin { username, password, totp_secret, code: otp }
    }
}

/// Which tests are replayed, and against what.
#[derive(Debug, Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Selection {
    /// Test ids, page ids, or patterns with `*`. With none, all tests.
    pub only: Vec<String>,
    /// Another deployment of the site.
    #[setters(into)]
    pub base_url: Option<String>,
    /// Puts every test and hook under this guard, whatever its `readOnly` says.
    #[setters(into)]
    pub guard: Option<WriteGuard>,
}

/// A site that is ready for operations. Each one reads the site file afresh, and starts and closes its
/// own browser.
#[derive(Clone)]
pub struct OpenSite {
    pub(crate) project: Project,
    pub(crate) site: Site,
    pub(crate) options: SiteOptions,
    pub(crate) settings: Arc<Settings>,
    /// A browser and logins that the caller keeps open from one operation to the next.
    pub(crate) shared: Option<(Browser, Logins)>,
    /// What the person said when they were asked about writing.
    pub(crate) may_write: Arc<OnceCell<bool>>,
}

impl Project {
    /// Checks the options and reads the settings. Outside CI, a password that stands in the site file is
    /// moved to the vault.
    pub fn open(&self, site: Site, options: SiteOptions) -> Result<OpenSite> {
        let settings = Arc::new(Settings::load(&self.home)?);
        settings.parsed::<bool>(Key::BrowserSandbox)?;
        settings.parsed::<String>(Key::ReportsLanguage)?;
        // An id that cannot name a folder must show now, and not when there are results to lose.
        self.home.site_file(&site.config.id)?;
        if options.account_name() == ANONYMOUS && options.given().names_a_login() {
            return Err(ErrorKind::InvalidInput
                .because("--as anonymous is signed out. Leave out --username and --password."));
        }
        let project = Self { events: self.events.fork(), ..self.clone() };
        let mut open =
            OpenSite { project, site, options, settings, shared: None, may_write: Arc::default() };
        open.move_passwords_to_vault()?;
        Ok(open)
    }
}

impl OpenSite {
    /// The site, as it was when it was opened.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &SiteOptions {
        &self.options
    }

    /// The project that opened it.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The user's settings.
    #[doc(hidden)]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A copy with another listener and cancellation, whose operations use a browser and logins that
    /// the caller closes. The caller then also calls [`Self::save_logins`].
    #[doc(hidden)]
    pub fn sharing(
        &self,
        browser: Browser,
        logins: Logins,
        cancel: CancellationToken,
        listener: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Self {
        let project = self.project.clone().with_cancel(cancel).on_event(listener);
        Self { project, shared: Some((browser, logins)), ..self.clone() }
    }

    /// The copy that one operation works on: the site file as it is now, and its own list of warnings.
    /// A password that has been put into the file meanwhile is moved to the vault.
    #[doc(hidden)]
    pub fn for_operation(&self) -> Result<Self> {
        let project = Project { events: self.events().fork(), ..self.project.clone() };
        let mut copy = Self { project, site: self.site.reread()?, ..self.clone() };
        copy.move_passwords_to_vault()?;
        Ok(copy)
    }

    pub(crate) fn events(&self) -> &Events {
        &self.project.events
    }

    pub(crate) fn account(&self) -> &str {
        self.options.account_name()
    }

    pub(crate) fn keyring(&self) -> Keyring {
        Keyring::new(&self.project.home, &self.site.config.id, self.options.environment.as_deref())
    }

    /// A new model, if one is configured.
    pub(crate) fn model(&self) -> Result<Option<Arc<dyn Model>>> {
        (self.project.model)(&self.settings)
    }

    pub(crate) fn model_context(&self, site: SiteConfig, logins: &Logins) -> ModelContext {
        let options = self.runner_options(&Selection::default(), logins);
        let Project { events, person, .. } = self.project.clone();
        ModelContext { site, options, events, person, api_session: None }
    }

    /// The site file's configuration as the options change it. It is never written back to the file.
    pub(crate) fn effective(&self, base_url: Option<&str>) -> Result<SiteConfig> {
        self.apply_options(self.site.config.clone(), base_url)
    }

    /// Applies the environment, another base URL, the hosts and the account to a configuration.
    #[doc(hidden)]
    pub fn apply_options(
        &self,
        mut site: SiteConfig,
        base_url: Option<&str>,
    ) -> Result<SiteConfig> {
        let invalid = |message: String| ErrorKind::InvalidInput.because(message);
        if let Some(name) = &self.options.environment {
            site.enter_environment(name).map_err(|error| invalid(format!("--env: {error}")))?;
            // What was learned about sharing logins is true of the usual deployment only.
            site.runtime_auth = None;
        }
        if let Some(url) = base_url {
            site.rebase(url).map_err(|error| invalid(format!("--base-url: {error}")))?;
        }
        for host in &self.options.allow_hosts {
            site.allow_host(host);
        }
        self.options.reject_hosts.iter().for_each(|host| site.reject_host(host));
        let name = self.account();
        if ![DEFAULT_ACCOUNT, ANONYMOUS].contains(&name)
            && !site.accounts.contains_key(name)
            && self.options.given().credentials(name)?.is_some()
        {
            site.accounts.insert(name.to_owned(), Default::default());
        }
        Ok(site)
    }

    pub(crate) fn launch_options(&self) -> LaunchOptions {
        LaunchOptions::default()
            .with_executable(self.settings.browser_path())
            .with_install_dir(self.project.home.browsers_dir().ok())
            .with_headed(self.options.headed)
            .with_no_sandbox(matches!(self.settings.parsed(Key::BrowserSandbox), Ok(Some(false))))
            .with_remote(self.options.browser_urls.clone())
    }

    /// The runner's options for a selection. Recordings are only read: `run` alone may write them.
    #[doc(hidden)]
    pub fn runner_options(&self, selection: &Selection, logins: &Logins) -> RunOptions {
        let cache = CacheOptions::default()
            .with_store(Some(Arc::new(FolderStore::new(self.site.cache_dir()))))
            .with_mode(Some(CacheMode::ReadOnly))
            .naming_the_site(self.site.name());
        let scripts = self.project.home.scripts_dir(&self.site.config.id).map(Scripts::in_folder);
        RunOptions::default()
            .with_concurrency(self.options.concurrency)
            .with_only(selection.only.iter().map(|id| id.trim().to_owned()).collect())
            .with_guard(selection.guard.clone())
            .with_logins(Some(logins.clone()))
            .with_account(self.options.account.clone())
            .with_confirmer(self.confirmer())
            .with_url_preflight(self.options.url_preflight)
            .with_files_dir(self.site.path.parent().map(Path::to_owned))
            .with_cache(cache)
            .with_scripts(scripts.unwrap_or_default())
            .with_launch(self.launch_options())
            .with_cancel(self.project.cancel.clone())
    }

    /// In CI the file is left alone, since a change there would be thrown away with the checkout.
    fn move_passwords_to_vault(&mut self) -> Result<()> {
        let (config, path) = (&self.site.config, self.site.path.display().to_string());
        let accounts = config.account_names().filter_map(|name| config.account(name));
        if !accounts.into_iter().any(|account| account.password.is_some()) {
            return Ok(());
        }
        if self.project.is_ci {
            self.events().warn(&format!(
                "{path} holds a password. Run the site once outside CI, which moves it to the vault, and \
                 set AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD here"
            ));
            return Ok(());
        }
        let moved =
            self.site.edit(|config| Ok(self.keyring().migrate(config).map(|_| config.clone())?));
        self.site.config = moved.map_err(|error| {
            ErrorKind::InvalidFile.because(format!(
                "{path} holds a password that could not be moved to the vault, so nothing was run: {error}"
            ))
        })?;
        self.events().warn(&format!(
            "moved the password in {path} to the vault. If the file was ever committed or shared, change \
             the password"
        ));
        Ok(())
    }
}
