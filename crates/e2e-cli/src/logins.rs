//! A command's logins: finding them before it, and keeping what is new about them after it.

use e2e_auth::{Given, Keyring, LoginError, Logins, variable_of};
use e2e_browser::Browser;
use e2e_config::{AuthSource, RuntimeAuth, SiteConfig, parse_site_url};

use crate::args::VisitArgs;
use crate::exit::{Exit, Fatal, Outcome};
use crate::visit::Visit;
use crate::{asking, environment, saving};

/// The login flags. On a terminal, a missing password is asked for.
pub(crate) fn given(args: &VisitArgs, account: &str) -> Outcome<Given> {
    let VisitArgs { username, password, totp_secret, otp, .. } = args;
    let mut given = Given {
        username: username.clone(),
        password: password.clone(),
        totp_secret: totp_secret.clone(),
        code: otp.clone(),
    };
    if given.names_a_login()
        && password.is_none()
        && environment::variable(&variable_of(account, "PASSWORD")).is_none()
        && asking::can_ask()
    {
        given.password = Some(asking::password()?);
    }
    Ok(given)
}

impl Visit<'_> {
    pub(crate) fn keyring(&self) -> Keyring {
        Keyring::new(&self.home, &self.site.config.id, self.args.who.env.as_deref())
    }

    /// The logins for a site as [`Visit::effective`] gave it.
    pub(crate) fn logins(&self, site: &SiteConfig, base_url: Option<&str>) -> Outcome<Logins> {
        let typed = Some(self.args.who.site.as_str()).filter(|argument| argument.contains("://"));
        let named: Vec<_> = typed
            .into_iter()
            .chain(base_url)
            .filter_map(|url| parse_site_url(url).ok())
            .map(|url| url.origin())
            .collect();
        Ok(self.keyring().logins(site, self.account(), &self.given, &named)?)
    }

    pub(crate) fn login_failure(&self, error: &LoginError) -> Fatal {
        let site = if self.site.is_new {
            self.args.who.site.clone()
        } else {
            self.site.argument(&self.home)
        };
        Exit::Infrastructure.because(match error {
            LoginError::Browser(error) => e2e_runner::advice_for(error),
            other => other.advice_for(&site, self.account()),
        })
    }

    /// Moves any plaintext password out of the site file.
    pub(crate) fn migrate(&mut self) -> Outcome<()> {
        let (config, path) = (&self.site.config, self.site.path.display().to_string());
        if config
            .account_names()
            .filter_map(|name| config.account(name))
            .all(|account| account.password.is_none())
        {
            return Ok(());
        }
        if environment::is_ci() {
            self.progress.warn(&format!("{path} holds a password. Run the site once outside CI, which moves it to the vault, and set AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD here"));
            return Ok(());
        }
        let moved = saving::edit(&self.home, &self.site, |config| {
            Ok(self.keyring().migrate(config).map(|_| config.clone())?)
        });
        self.site.config = moved.map_err(|fatal| {
            Exit::Usage.because(format!("{path} holds a password that could not be moved to the vault, so nothing was run: {}", fatal.error))
        })?;
        self.progress.warn(&format!("moved the password in {path} to the vault. If the file was ever committed or shared, change the password"));
        Ok(())
    }

    /// Closes the browser and, outside CI, keeps what the next run needs. What another deployment
    /// showed, with `--base-url`, is not kept.
    pub(crate) async fn finish(&self, browser: Browser, logins: &Logins, base_url: Option<&str>) {
        logins.close().await;
        browser.close().await;
        if base_url.is_none() {
            self.remember(logins);
        }
    }

    pub(crate) fn remember(&self, logins: &Logins) {
        if environment::is_ci() || !self.site.path.exists() {
            return;
        }
        let keep = |config: &mut SiteConfig| -> Outcome<()> {
            let names: Vec<_> = config.account_names().map(str::to_owned).collect();
            for name in
                names.iter().filter(|name| *name != self.account() || !self.given.names_a_login())
            {
                config
                    .account(name)
                    .map_or(Ok(()), |kept| self.keyring().refresh(&logins.account(name), kept))?;
            }
            let (account, known) = (logins.account(self.account()), config.account(self.account()));
            if self.given.names_a_login()
                && let Some(kept) = self.keyring().promote(&account, known)?
            {
                if known != Some(&kept) {
                    let what = if kept.source == Some(AuthSource::Vault) {
                        "login"
                    } else {
                        "login's state"
                    };
                    let named =
                        self.args.who.account.as_ref().map(|name| format!(" with --as {name}"));
                    self.progress.note(&format!("Kept the {what}, encrypted. The next run{} needs no --username or --password.", named.unwrap_or_default()));
                }
                config.set_account(self.account(), kept);
            }
            let gist = |found: &RuntimeAuth| {
                (
                    found.actual_fanout,
                    found.disproved.iter().map(|each| each.fanout).collect::<Vec<_>>(),
                )
            };
            let found = logins
                .conclusion()
                .filter(|_| self.args.who.env.is_none())
                .filter(|found| Some(gist(found)) != config.runtime_auth.as_ref().map(gist));
            config.runtime_auth = found.or(config.runtime_auth.take());
            Ok(())
        };
        let has_news = self.site.config.auth.is_some()
            || !self.site.config.accounts.is_empty()
            || logins.conclusion().is_some();
        if has_news && let Err(fatal) = saving::edit(&self.home, &self.site, keep) {
            self.progress.warn(&format!("the login was not kept: {}", fatal.error));
        }
    }
}
