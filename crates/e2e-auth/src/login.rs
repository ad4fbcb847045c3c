//! Finds a site's login, completes it once and checks that it took.

mod answer;
mod fill;
mod proof;
mod reach;

use std::sync::Arc;
use std::time::Duration;

use e2e_browser::{BasicAuth, Browser, BrowserError, Patience, RequestKind, Session, StorageState};
use e2e_config::SiteConfig;
use e2e_steps::{Credentials, SiteScope, session_options};
use url::Url;

use crate::gate::Gate;
use crate::{LoginError, LoginState, form, message};
use reach::Reached;

const PATIENCE: Patience = Patience {
    total: Duration::from_secs(5),
    spinner: Duration::from_secs(5),
    timers: Duration::from_millis(500),
};
/// How long a page that has settled may take to draw its form.
const FORM_WAIT: Duration = Duration::from_secs(3);

/// Logs in, starting from a page that shows the form, redirects to it or links to it.
///
/// The password is sent once: a second try could lock the account.
pub async fn log_in(
    browser: &Browser,
    site: &SiteConfig,
    start: &Url,
    credentials: &Credentials,
) -> Result<LoginState, LoginError> {
    let session = browser.session(session_options(site)).await?;
    let gate = Arc::new(Gate::default());
    session.set_guard(Some(Arc::clone(&gate).guard(site, credentials.clone())));
    let login = Login { browser, session: &session, site, start, credentials, gate };
    login.run().await.map_err(|error| error.masked(credentials))
}

struct Login<'a> {
    browser: &'a Browser,
    session: &'a Session,
    site: &'a SiteConfig,
    start: &'a Url,
    credentials: &'a Credentials,
    gate: Arc<Gate>,
}

impl Login<'_> {
    async fn run(&self) -> Result<LoginState, LoginError> {
        let mut state = LoginState {
            storage: StorageState::default(),
            basic: None,
            home: self.start.clone(),
            forms: Vec::new(),
            opener: None,
        };
        if let Some(status @ 500..) = self.session.goto(self.start).await?.status {
            return Err(LoginError::PageBroken { url: self.start.to_string(), status });
        }
        match self.reach_form().await? {
            Reached::Challenge(url) => state.basic = Some(self.answer_challenge(&url).await?),
            Reached::Form(way) => {
                let sent = self.complete_form().await?;
                let answer = self.await_answer(&sent).await?;
                self.prove(&way, &sent, &answer, &mut state).await?;
            }
        }
        state.storage = self.storage().await?;
        Ok(state)
    }

    /// The address of the current page, if it asks for HTTP authentication.
    fn challenger(&self) -> Option<Url> {
        let journal = self.session.journal();
        let page =
            journal.requests.iter().rfind(|request| request.kind == RequestKind::Document)?;
        let here = self.here();
        let current = here.scheme().starts_with("chrome") || here.path() == page.url.path();
        (journal.challenged && current && page.status.is_none_or(|status| status == 401))
            .then(|| page.url.clone())
    }

    async fn answer_challenge(&self, url: &Url) -> Result<BasicAuth, LoginError> {
        let origin = url.origin();
        if origin != self.start.origin() && !SiteScope::of(self.site).holds(url) {
            return Err(LoginError::OtherOrigin { origin: origin.ascii_serialization() });
        }
        let basic = BasicAuth {
            origin,
            username: self.credentials.username().unwrap_or_default().to_owned(),
            password: self.credentials.expose_password().into(),
        };
        self.session.set_basic_auth(Some(basic.clone()));
        match load_afresh(self.session, url).await? {
            Some(401) if self.credentials.username().is_none() => {
                Err(LoginError::NoUsername { url: url.to_string() })
            }
            Some(status @ (401 | 403)) => {
                let messages = form::messages(self.session).await.unwrap_or_default();
                let said = message::quote(&messages, self.credentials)
                    .map(|said| format!(", and {said}"))
                    .unwrap_or_default();
                let reason = format!("the server answered {status} to HTTP authentication{said}");
                Err(LoginError::Refused { reason })
            }
            Some(status @ 500..) => Err(LoginError::PageBroken { url: url.to_string(), status }),
            _ => Ok(basic),
        }
    }

    /// The current address. A form sent by GET leaves the password in its query, which is dropped.
    fn here(&self) -> Url {
        let mut url = self.session.url().parse().unwrap_or_else(|_| self.start.clone());
        let password = self.credentials.expose_password();
        if url.query_pairs().any(|(_, value)| value == password) {
            url.set_query(None);
        }
        url
    }

    async fn storage(&self) -> Result<StorageState, BrowserError> {
        self.session.steadily(|| self.session.storage_state()).await
    }
}

/// Goes by way of a blank page: a change of the fragment alone would load nothing, and a reload
/// could post the password again.
async fn load_afresh(session: &Session, url: &Url) -> Result<Option<u16>, BrowserError> {
    if url.fragment().is_some()
        && let Ok(blank) = Url::parse("about:blank")
    {
        session.goto(&blank).await?;
    }
    let status = session.goto(url).await?.status;
    session.settle(PATIENCE).await?;
    Ok(status)
}

/// Whether two addresses differ in nothing but their queries, those of hash routes included.
fn is_same_page(one: &Url, other: &Url) -> bool {
    let page = |url: &Url| {
        let route = url.fragment().and_then(|route| route.split('?').next()).unwrap_or_default();
        (url.origin(), url.path().to_owned(), route.trim_matches('/').to_owned())
    };
    page(one) == page(other)
}
