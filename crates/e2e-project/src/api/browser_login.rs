//! Calling an API with a browser's login, where no header takes the place of that.

use std::sync::Arc;

use e2e_browser::{Browser, Session};
use e2e_secrets::is_secret_name;
use e2e_steps::Executor;

use super::SiteApi;
use crate::error::{ErrorKind, Result};

impl SiteApi {
    /// Whether calls go with a browser's login, since the site has one and no header takes its place.
    pub(super) fn takes_the_login(&self) -> bool {
        let mut headers =
            self.site.headers.iter().chain(self.site.origin_headers.values().flatten());
        let source = self.site.auth.as_ref().and_then(|auth| auth.source);
        let has_a_state = source.is_some_and(|source| source != e2e_config::AuthSource::Vault);
        (self.site.login.is_some() || has_a_state)
            && !headers
                .any(|(name, value)| is_secret_name(name) || e2e_config::asks_for_secret(value))
    }

    pub(super) async fn logged_in_session(&self, browser: &Browser) -> Result<Arc<Session>> {
        let account = self.logins.account(self.open_site.account());
        let session = self.open_site.live_session(browser, &self.site, &account).await?;
        // The page shows which token the API takes, by sending it. Its own writes are stopped.
        session
            .set_guard(account.confine(Some(e2e_runner::WriteGuard::of(&self.site).into_filter())));
        let mut executor = Executor::new(&session, &self.site, account.values());
        let loaded = Box::pin(executor.load(self.site.start_path())).await;
        loaded.map_err(|failure| {
            ErrorKind::Unavailable.because(account.values().mask(&failure.message))
        })?;
        account.note_secrets(&session).await;
        Ok(session)
    }

    /// If the site has a login and no header with credentials, logs a browser in, and has the calls that
    /// make data share that login. Call [`Self::close`] afterwards, also after an error.
    pub async fn share_browser_login(&mut self) -> Result<()> {
        if self.takes_the_login() && self.browser.is_none() {
            let browser = self.browser.insert(self.open_site.launch().await?).clone();
            self.open_site.events().emit(crate::Event::Phase("Logging in"));
            let session = Box::pin(self.logged_in_session(&browser));
            self.session = Some(self.open_site.project.unless_cancelled(session).await?);
        }
        Ok(())
    }

    /// Closes that browser, if there is one.
    pub async fn close(self) {
        if let Some(browser) = self.browser {
            self.open_site.finish(browser, &self.logins, None).await;
        }
    }
}
