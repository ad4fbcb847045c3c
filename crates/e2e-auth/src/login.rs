//! Finds a site's login, completes it once and checks that it took.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use e2e_browser::{
    Action, ActionError, BasicAuth, Browser, BrowserError, Guard, Patience, RequestKind, Session,
    StorageState,
};
use e2e_config::SiteConfig;
use e2e_steps::{Credentials, WriteGuard, session_options, words_of};
use url::Url;

use crate::form::{self, Form, Message};
use crate::{LoginError, LoginState};

const PATIENCE: Patience = Patience {
    total: Duration::from_secs(5),
    spinner: Duration::from_secs(5),
    timers: Duration::from_millis(500),
};
/// How long a page may take to draw its form.
const FORM_WAIT: Duration = Duration::from_secs(3);
/// How long a site may take to answer a login.
const ANSWER_WAIT: Duration = Duration::from_secs(15);
/// How long a form that stays, and shows no refusal, is given to go away.
const SILENT_WAIT: Duration = Duration::from_secs(4);
const MAX_OPENERS: usize = 3;
/// Tried when the start page neither shows the form nor links to it.
const USUAL_PATHS: &[&str] = &["/login", "/signin"];
const LOGIN_WORDS: &[&str] = &[
    "login",
    "signin",
    "logon",
    "auth",
    "authenticate",
    "oauth",
    "session",
    "token",
    "sso",
    "saml",
];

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
    let submitting = Arc::new(AtomicBool::new(false));
    session.set_guard(Some(guard(site, Arc::clone(&submitting))));
    let login = Login { session: &session, site, start, credentials, submitting };
    login.run().await.map_err(|error| match error {
        LoginError::Refused { reason } => LoginError::Refused { reason: credentials.mask(&reason) },
        LoginError::Stuck { url, reason } => {
            LoginError::Stuck { url: credentials.mask(&url), reason }
        }
        LoginError::Browser(BrowserError::Unreachable { url, reason }) => {
            BrowserError::Unreachable { url: credentials.mask(&url), reason }.into()
        }
        other => other,
    })
}

/// The pages around a login may write like any others. Only the login itself is let through: the
/// first write after the button is pressed, and those that are named for it.
fn guard(site: &SiteConfig, submitting: Arc<AtomicBool>) -> Guard {
    let writes = WriteGuard::of(site);
    Arc::new(move |request| {
        if writes.allows(request) {
            return true;
        }
        let words = words_of(request.url.path());
        let joined = words.windows(2).map(|pair| pair.concat());
        let named =
            words.iter().cloned().chain(joined).any(|word| LOGIN_WORDS.contains(&word.as_str()));
        let in_graphql =
            request.body.contains("mutation") && request.body.to_lowercase().contains("login");
        request.method != "DELETE"
            && request.kind != RequestKind::Beacon
            && (submitting.swap(false, Ordering::Relaxed)
                || named
                || in_graphql
                || WriteGuard::candidate(request).is_some())
    })
}

struct Login<'a> {
    session: &'a Session,
    site: &'a SiteConfig,
    start: &'a Url,
    credentials: &'a Credentials,
    submitting: Arc<AtomicBool>,
}

impl Login<'_> {
    async fn run(&self) -> Result<LoginState, LoginError> {
        let mut state = LoginState {
            storage: StorageState::default(),
            basic: None,
            home: self.start.clone(),
            form: None,
            opener: None,
        };
        let status = self.session.goto(self.start).await?.status;
        if status == Some(401) && self.session.journal().challenged {
            state.basic = Some(self.answer_challenge().await?);
            self.session.settle(PATIENCE).await?;
            state.storage = self.session.steadily(|| self.session.storage_state()).await?;
            return Ok(state);
        }
        if let Some(status @ 500..) = status {
            return Err(LoginError::PageBroken { url: self.start.to_string(), status });
        }

        let opener = self.reach_form().await?;
        let form_url = self.session.url();
        let before = form::messages(self.session).await?;
        let signature = self.complete_form().await?;
        let complaint = self.await_answer(&signature, &before).await?;
        state.form = Some(signature);

        // A page without the form may still be a refusal, so the proof is a fresh load of the start.
        let landing = self.session.url().parse().unwrap_or_else(|_| self.start.clone());
        self.load_afresh(self.start).await?;
        if state.is_missing_from(self.session).await? {
            let elsewhere = without_query(landing.as_str()) != without_query(&form_url);
            if let Some(reason) = complaint {
                return Err(LoginError::Refused { reason });
            }
            self.load_afresh(&landing).await?;
            if !elsewhere || state.is_missing_from(self.session).await? {
                return Err(LoginError::NotKept);
            }
            state.home = landing;
        } else if let Some(opener) = opener {
            let stays =
                form::openers(self.session).await?.iter().any(|(_, caption)| *caption == opener);
            match complaint {
                Some(reason) if stays => return Err(LoginError::Refused { reason }),
                _ => state.opener = Some(opener).filter(|_| !stays),
            }
        }
        state.storage = self.session.steadily(|| self.session.storage_state()).await?;
        Ok(state)
    }

    async fn answer_challenge(&self) -> Result<BasicAuth, LoginError> {
        // The start may have been redirected to its own HTTPS address, but not to another host.
        let asked =
            self.session.url().parse::<Url>().ok().filter(|url| url.host() == self.start.host());
        let basic = BasicAuth {
            origin: asked.as_ref().unwrap_or(self.start).origin(),
            username: self.credentials.username().unwrap_or_default().to_owned(),
            password: self.credentials.expose_password().into(),
        };
        self.session.set_basic_auth(Some(basic.clone()));
        match self.session.goto(self.start).await?.status {
            Some(status @ (401 | 403)) => {
                let said = self.session.excerpt().await.unwrap_or_default();
                let said = if said.is_empty() { said } else { format!(", and says \"{said}\"") };
                Err(LoginError::Refused {
                    reason: format!("the server answered {status} to HTTP authentication{said}"),
                })
            }
            _ => Ok(basic),
        }
    }

    /// A change of the fragment alone would not load anything.
    async fn load_afresh(&self, url: &Url) -> Result<(), BrowserError> {
        if self.session.goto(url).await?.status.is_none() {
            self.session.reload().await?;
        }
        self.session.settle(PATIENCE).await.map(drop)
    }

    /// Brings the form into view, and returns the caption of the start page's control that led to it.
    async fn reach_form(&self) -> Result<Option<String>, LoginError> {
        let mut tried: Vec<String> = Vec::new();
        let mut usual = USUAL_PATHS.iter().filter_map(|path| self.site.url_of(path).ok());
        let mut since = Instant::now();
        let mut wait = FORM_WAIT;
        loop {
            self.session.settle(PATIENCE).await?;
            if form::find(self.session).await?.is_some() {
                return Ok(tried.into_iter().next());
            }
            let opener = form::openers(self.session)
                .await?
                .into_iter()
                .find(|(_, caption)| !tried.contains(caption));
            if let Some((element, caption)) = opener.filter(|_| tried.len() < MAX_OPENERS) {
                match self.session.act_on(Action::Click, &element, FORM_WAIT).await {
                    Err(ActionError::Browser(BrowserError::Stale))
                        if since.elapsed() < FORM_WAIT =>
                    {
                        continue;
                    }
                    Err(ActionError::Browser(error)) if error.is_infrastructure() => {
                        return Err(error.into());
                    }
                    _ => tried.push(caption),
                }
                since = Instant::now();
            } else if since.elapsed() < wait {
                self.session.next_change().await;
            } else if let Some(url) = usual.next() {
                self.session.goto(&url).await?;
                wait = Duration::ZERO;
            } else {
                return Err(LoginError::NoForm { url: self.start.to_string() });
            }
        }
    }

    /// Fills the form and submits it, starting over if it is redrawn meanwhile. Returns its signature.
    async fn complete_form(&self) -> Result<String, LoginError> {
        let deadline = Instant::now() + ANSWER_WAIT;
        let url = self.session.url();
        loop {
            let outcome = match form::find(self.session).await? {
                Some(Form { username: Some(_), .. }) if self.credentials.username().is_none() => {
                    return Err(LoginError::NoUsername { url });
                }
                Some(form) => self.fill_and_submit(&form).await.map(|()| form.signature),
                None => Err(BrowserError::Stale.into()),
            };
            match outcome {
                Ok(signature) => return Ok(signature),
                Err(ActionError::Browser(BrowserError::Stale)) if Instant::now() < deadline => {
                    self.session.next_change().await
                }
                Err(ActionError::Browser(error)) if error.is_infrastructure() => {
                    return Err(error.into());
                }
                Err(error) => return Err(LoginError::Stuck { url, reason: error.to_string() }),
            }
        }
    }

    async fn fill_and_submit(&self, form: &Form) -> Result<(), ActionError> {
        let timeout = self.site.timeout().max(FORM_WAIT);
        let typed = [
            form.username.as_ref().zip(self.credentials.username()),
            Some((&form.password, self.credentials.expose_password())),
        ];
        for (field, text) in typed.into_iter().flatten() {
            // Fields that fight autofill are read-only until they are clicked.
            self.session.act_on(Action::Click, field, timeout).await?;
            self.session.act_on(Action::Fill(text), field, timeout).await?;
        }
        self.submitting.store(true, Ordering::Relaxed);
        match &form.submit {
            Some(button) => self.session.act_on(Action::Click, button, timeout).await,
            None => self.session.act_on(Action::Press("Enter"), &form.password, timeout).await,
        }
    }

    /// Waits for the form to go. Returns what the next page says, if that sounds like a refusal.
    async fn await_answer(
        &self,
        signature: &str,
        before: &[Message],
    ) -> Result<Option<String>, LoginError> {
        let mut silent_since = None;
        let mut seen: Vec<Message> = Vec::new();
        loop {
            // A toast may be gone again by the time that the page has settled.
            let mut settling =
                std::pin::pin!(self.session.settle(Patience { total: ANSWER_WAIT, ..PATIENCE }));
            while tokio::time::timeout(Duration::from_millis(500), &mut settling).await.is_err() {
                seen.extend(
                    form::messages(self.session).await?.into_iter().filter(|each| each.boxed),
                );
            }
            self.submitting.store(false, Ordering::Relaxed);
            let now = form::messages(self.session).await?;
            let journal = self.session.journal();
            let alerts = journal.dialogs.iter().map(|dialog| Message {
                text: dialog.message.clone(),
                boxed: true,
                refusal: true,
            });
            let all: Vec<_> = alerts.chain(now).chain(seen.iter().cloned()).collect();
            let fresh = |test: fn(&Message) -> bool| {
                all.iter().find(|each| test(each) && !before.contains(each))
            };
            let quote = |message: &Message| format!("the page says \"{}\"", message.text);
            let refusal = fresh(|each| each.boxed && each.refusal).or(fresh(|each| each.refusal));

            let form = form::find(self.session).await?;
            if form.is_none_or(|form| !form.sure && form.signature != signature) {
                return Ok(refusal.map(quote));
            }
            // A greeting may be shown for a moment before the page moves on.
            if refusal.is_some()
                || silent_since.get_or_insert_with(Instant::now).elapsed() > SILENT_WAIT
            {
                let standing = all.iter().find(|each| each.boxed && each.refusal);
                let words = refusal
                    .or(fresh(|each| each.boxed))
                    .or(fresh(|_| true))
                    .or(standing)
                    .map(quote);
                let answer = journal.requests.iter().rfind(|request| {
                    request.status.is_some_and(|status| status >= 400) && request.method != "GET"
                });
                let status = answer.and_then(|request| {
                    Some(format!("{} answered {}", request.url.path(), request.status?))
                });
                let reason = words
                    .or(status)
                    .unwrap_or_else(|| "the form stayed, and gave no reason".to_owned());
                return Err(LoginError::Refused { reason });
            }
            self.session.next_change().await;
        }
    }
}

fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}
