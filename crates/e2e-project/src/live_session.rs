//! A logged-in session for a person to look at, outside any test.

use std::sync::Arc;

use e2e_auth::{Account, SessionFactory};
use e2e_browser::{Browser, Session};
use e2e_config::SiteConfig;
use e2e_explorer::recorder::{Recorder, StepSettings};

use crate::error::{ErrorKind, Result};
use crate::open_site::OpenSite;

impl OpenSite {
    /// A session that is logged in as the account, and that no test has used.
    pub(crate) async fn live_session(
        &self,
        browser: &Browser,
        site: &SiteConfig,
        account: &Account,
    ) -> Result<Arc<Session>> {
        let factory = SessionFactory::new(browser, site);
        let opened = Box::pin(account.open(&factory)).await;
        opened.map_err(|error| {
            ErrorKind::Login.because(error.advice_for(&site.id, account.name()))
        })?;
        let lease = account.lease(&factory).await;
        Ok(lease.map_err(|error| unavailable(account, &error))?.detach())
    }

    /// Loads a recorder's first page, and warns of an error on it.
    pub(crate) async fn load_first_page(
        &self,
        recorder: &mut Recorder,
        account: &Account,
        settings: StepSettings<'_>,
    ) -> Result<()> {
        let loaded = Box::pin(recorder.load(settings)).await;
        account.note_secrets(&recorder.session).await;
        if let Some(fault) = loaded.map_err(|error| unavailable(account, &error))? {
            let message = account.values().mask(&fault.message);
            self.events().warn(&format!("the page has an error that fails a test: {message}"));
        }
        Ok(())
    }
}

pub(crate) fn unavailable(account: &Account, error: &dyn std::error::Error) -> crate::Error {
    ErrorKind::Unavailable.because(account.values().mask(&error.to_string()))
}
