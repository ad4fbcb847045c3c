//! Listing a page's controls, each with a target that a test can use.

use e2e_auth::Account;
use e2e_browser::{Browser, BrowserError};
use e2e_config::{SiteConfig, Target};
use e2e_explorer::recorder::{Recorder, StepSettings, Templates};
use e2e_runner::{RunOptions, WriteGuard};
use serde::Serialize;

use crate::error::Result;
use crate::events::Event;
use crate::live_session::unavailable;
use crate::open_site::{OpenSite, Selection};

/// What a page offers to a test. Secrets are masked.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PageControls {
    /// Where the browser ended, after any redirect.
    pub url: String,
    /// The page's title.
    pub title: String,
    /// Its controls, in reading order.
    pub controls: Vec<PageControl>,
    /// How many more there are in the later rows of its lists.
    pub in_later_rows: usize,
}

/// One control of a page.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PageControl {
    /// Its role, name and states, such as `button "Save" [disabled]`.
    pub description: String,
    /// The best target that finds it alone. There is none if each would hold a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

impl OpenSite {
    /// Opens a page, logged in and under the write guard, and lists its controls.
    pub async fn inspect(&self, path: &str) -> Result<PageControls> {
        let this = self.for_operation()?;
        let site = this.effective(None)?;
        let logins = this.account_logins(&site)?;
        let options = this.runner_options(&Selection::default(), &logins);
        let (browser, account) = (this.launch().await?, logins.account(this.account()));
        let reading = Box::pin(this.controls_at(path, &browser, &site, &account, &options));
        let found = this.project.unless_cancelled(reading).await;
        this.finish(browser, &logins, None).await;
        this.events().emit(Event::PhaseEnded);
        found
    }

    async fn controls_at(
        &self,
        path: &str,
        browser: &Browser,
        site: &SiteConfig,
        account: &Account,
        options: &RunOptions,
    ) -> Result<PageControls> {
        let (session, values) =
            (self.live_session(browser, site, account).await?, account.values());
        let unavailable = |error: BrowserError| unavailable(account, &error);
        session.set_guard(account.confine(Some(WriteGuard::of(site).into_filter())));
        let mut recorder = Recorder::new(session, values.clone(), path);
        let settings = StepSettings { site, options, read_only: true };
        self.load_first_page(&mut recorder, account, settings).await?;

        let page = recorder.session.identity().await.map_err(unavailable)?;
        let (url, title) = (values.mask(&page.url), values.mask(&page.title));
        let mut found = PageControls { url, title, controls: Vec::new(), in_later_rows: 0 };
        let templates = Templates::new(site, account, values.secrets());
        for line in &recorder.first_outline {
            let Some(element) = &line.element else { continue };
            if line.late {
                found.in_later_rows += 1;
                continue;
            }
            let target = match recorder.control(element, "", &templates).await {
                Ok(control) => control.targets.into_iter().next(),
                // The page has redrawn it meanwhile.
                Err(BrowserError::Stale) => continue,
                Err(error) => return Err(unavailable(error)),
            };
            found
                .controls
                .push(PageControl { description: values.mask(&line.to_string()), target });
        }
        Ok(found)
    }
}
