//! Storing, exporting and removing the chosen account's login.

use std::path::{Path, PathBuf};

use e2e_auth::{LoginError, LoginState, Logins, SessionFactory, profile_login, read_state};
use e2e_browser::{BrowserError, state_in_running_browser};
use e2e_config::{ANONYMOUS, Account, DEFAULT_ACCOUNT, SiteConfig};
use url::Url;

use crate::error::{ErrorKind, Result};
use crate::open_site::OpenSite;

/// A login that another machine can use. It has no `Debug`, because anyone who has it is logged in.
#[non_exhaustive]
pub struct LoginExport {
    /// The cookies and storage, as JSON.
    pub json: String,
    /// The variable that must name a file with that JSON.
    pub variable: String,
    /// Whether every copy of the login worked. If not, the export may serve for one run at most.
    pub can_be_copied: bool,
}

impl OpenSite {
    /// Stores the login in a Playwright `storageState` file, or in one from [`Self::export_login`].
    /// With a `session` name, the stored state is refreshed after each run.
    pub async fn import_login(&self, file: &Path, session: Option<&str>) -> Result<()> {
        let site = self.site_to_log_in_to()?;
        self.store_state(&site, read_state(file, &site)?, session).await
    }

    /// The same for the login in a running Chrome with this remote debugging address.
    pub async fn import_login_from(&self, browser: &Url, session: Option<&str>) -> Result<()> {
        self.import_from_first_of(std::slice::from_ref(browser), session).await
    }

    /// The same for a Chrome that allows remote debugging in its usual profile, or on port 9222.
    pub async fn import_login_from_running_browser(&self, session: Option<&str>) -> Result<()> {
        self.import_from_first_of(&e2e_browser::debugging_addresses(), session).await
    }

    async fn import_from_first_of(&self, browsers: &[Url], session: Option<&str>) -> Result<()> {
        let site = self.site_to_log_in_to()?;
        let reading = async {
            let mut storage = Err(BrowserError::NotFound);
            for browser in browsers {
                storage = state_in_running_browser(browser, &site.site_origins()).await;
                if !matches!(storage, Err(BrowserError::NotRunning { .. })) {
                    break;
                }
            }
            storage.map_err(|error| ErrorKind::Unavailable.because(error))
        };
        let state = LoginState::of_site(self.project.unless_cancelled(reading).await?, &site);
        let state = state.map_err(|error| {
            ErrorKind::InvalidInput.because(format!("cannot use that browser: {error}"))
        })?;
        self.store_state(&site, state, session).await
    }

    /// Has runs take the login from copies of a Chrome profile, given by its name or its folder.
    /// Returns the folder.
    pub fn use_profile(&self, name: &str) -> Result<PathBuf> {
        let site = self.site_to_log_in_to()?;
        let mut login = profile_login(name)
            .map_err(|error| ErrorKind::InvalidInput.because(format!("--profile: {error}.")))?;
        login.hosts = site.allowed_hosts();
        self.set_account(self.keyring().keep_profile(self.account(), name, &login, &site)?)?;
        Ok(login.profile.path().to_owned())
    }

    /// Logs in, and returns the login.
    pub async fn export_login(&self) -> Result<LoginExport> {
        let site = self.site_to_log_in_to()?;
        let (logins, browser) = (self.account_logins(&site)?, self.launch().await?);
        let logged_in = self.log_in(&site, &logins, &browser).await;
        self.finish(browser, &logins, None).await;
        logged_in?;
        let state = logins.account(self.account()).login();
        Ok(LoginExport {
            json: state.ok_or_else(|| self.login_failure(&LoginError::NoCredentials))?.to_json(),
            variable: e2e_auth::variable_of(self.account(), "AUTH_STATE"),
            can_be_copied: logins.sharing().is_none_or(|found| found.disproved.is_empty()),
        })
    }

    /// Removes all that is stored for the account, and returns whether there was anything.
    pub fn clear_login(&self) -> Result<bool> {
        let name = self.account();
        self.effective(None)?;
        let was_stored = self.keyring().clear(Some(name))?;
        // The site file's entry serves every environment, so clearing one of them leaves it.
        let was_named = self.options.environment.is_none()
            && self.site.edit(|site| Ok(remove_account(site, name)))?;
        Ok(was_stored || was_named)
    }

    pub(super) fn site_to_log_in_to(&self) -> Result<SiteConfig> {
        if self.account() == ANONYMOUS {
            return Err(ErrorKind::InvalidInput.because(
                "the account \"anonymous\" is signed out, and has no login. Choose another --as.",
            ));
        }
        self.apply_options(self.site.reread()?.config, None)
    }

    /// Stores cookies and storage, once a session with them has been seen logged in.
    pub(super) async fn store_state(
        &self,
        site: &SiteConfig,
        state: LoginState,
        session: Option<&str>,
    ) -> Result<()> {
        let site = site.clone().with_runtime_auth(None).with_login(None);
        let logins = Logins::default().with(self.account(), state);
        let account = logins.account(self.account());
        let browser = self.project.launch(&self.launch_options()).await?;
        let opening = async {
            account.open(&SessionFactory::new(&browser, &site)).await.map_err(|error| match error {
                LoginError::Expired => ErrorKind::Login.because(format!(
                    "{} still asks for a login with that state, so nothing was stored. Log in, and try again.",
                    site.base_url
                )),
                other => self.login_failure(&other),
            })
        };
        let opened = self.project.unless_cancelled(opening).await;
        logins.close().await;
        browser.close().await;
        opened?;
        let state = account.login().ok_or_else(|| self.login_failure(&LoginError::Expired))?;
        if !account.can_detect_expiry() {
            self.events().fork().warn(
                "the start page looks the same without this login, so a run cannot tell when it has ended",
            );
        }
        self.set_account(self.keyring().keep_state(self.account(), &state, session)?)
    }

    /// Has the site file refer to a login that has just been stored.
    fn set_account(&self, stored: Account) -> Result<()> {
        self.site.edit(|site| {
            // A way of sharing that failed with the old login may work with this one.
            site.runtime_auth.take_if(|_| self.account() == DEFAULT_ACCOUNT);
            site.set_account(self.account(), stored);
            Ok(())
        })
    }
}

/// An account that tests name stays, empty, so that the file remains valid. Returns whether it changed.
fn remove_account(site: &mut SiteConfig, name: &str) -> bool {
    let before = site.clone();
    let is_used = (before.pages.iter())
        .flat_map(|page| page.interactions.iter().map(|test| &test.account).chain([&page.account]))
        .any(|account| account.as_deref() == Some(name));
    match site.accounts.get_mut(name) {
        Some(account) if is_used => *account = Account::default(),
        Some(_) => drop(site.accounts.remove(name)),
        None if name == DEFAULT_ACCOUNT => (site.auth, site.runtime_auth) = (None, None),
        None => {}
    }
    *site != before
}
