//! The operations on a site's API: importing its description, and making data through it.

mod browser_login;
mod exploring;
mod importing;
mod making;
mod seen_calls;

use std::sync::Arc;

use e2e_api::{Api, CallContext, ScriptMatch};
use e2e_auth::Logins;
use e2e_browser::{Browser, Session};
use e2e_config::SiteConfig;
use e2e_runner::Confirmer;

pub(crate) use self::exploring::ApiLock;
pub use self::exploring::{ApiExploreOptions, ApiExploreReport};
pub use self::importing::{ImportOptions, ImportReport};
pub use self::making::{ApiRun, BatchOptions, CaseOptions, MakeOptions, Planned};
use crate::error::Result;
use crate::events::Event;
use crate::open_site::OpenSite;

/// A site's API, with the account that calls it. It goes by the site file as it was when
/// [`OpenSite::api`] was called, and by its own imports.
pub struct SiteApi {
    open_site: OpenSite,
    /// The site in the chosen environment.
    site: SiteConfig,
    logins: Logins,
    confirmer: Option<Confirmer>,
    /// The browser and the session of [`Self::share_browser_login`].
    browser: Option<Browser>,
    session: Option<Arc<Session>>,
    listener: Box<dyn Fn(e2e_api::Event) + Send + Sync>,
}

impl OpenSite {
    /// Prepares for operations on the site's API. That starts no browser.
    pub fn api(&self) -> Result<SiteApi> {
        let open_site = self.for_operation()?;
        let site = open_site.for_api_calls()?;
        let (logins, events) = (open_site.account_logins(&site)?, open_site.events().clone());
        let listener = Box::new(move |event| match event {
            e2e_api::Event::Called(line) => events.detail(&line),
            e2e_api::Event::Replayed(line) => events.emit(Event::Call(&line)),
            e2e_api::Event::Adjusting(line) => events.detail(&format!("trying: {line}")),
            e2e_api::Event::Progress { done, total } => {
                events.emit(Event::ChainEnded { done, total })
            }
            e2e_api::Event::Warning(message) => events.warn(&message),
            _ => {}
        });
        Ok(SiteApi {
            confirmer: open_site.confirmer(),
            open_site,
            site,
            logins,
            listener,
            browser: None,
            session: None,
        })
    }
}

impl SiteApi {
    /// The imported operations, with what is known about them. It fails if nothing was imported.
    #[doc(hidden)]
    pub fn catalogue(&self) -> Result<Api> {
        Ok(Api::open_imported(&self.open_site.project.home, &self.site.id)?)
    }

    /// The saved scripts that share a word with these, the most alike first. With no words, all of them.
    pub fn scripts(&self, words: &str) -> Result<Vec<ScriptMatch>> {
        let (found, broken) = self.catalogue_or_empty()?.search(words);
        broken.iter().for_each(|why| self.open_site.events().warn(why));
        Ok(found)
    }

    /// Scripts that people wrote need no import.
    #[doc(hidden)]
    pub fn catalogue_or_empty(&self) -> Result<Api> {
        Ok(Api::open(&self.open_site.project.home, &self.site.id)?)
    }

    fn caller(&self) -> CallContext<'_> {
        let mut caller =
            CallContext::new(&self.site, self.logins.account(self.open_site.account()).values());
        caller.confirmer = self.confirmer.as_ref();
        caller.session = self.session.as_deref();
        caller.cancel = self.open_site.project.cancel.clone();
        caller.listener = Some(&*self.listener);
        caller.files_dir = self.open_site.site.path.parent();
        caller
    }
}
