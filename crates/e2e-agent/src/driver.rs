//! The browser tools: one live session, which a model looks at and acts in under the site's guards.

mod acting;
mod guards;
mod logging_in;
mod masking;
mod opening;
mod proving;

use std::sync::Arc;

use e2e_auth::{Account, Logins};
use e2e_browser::Browser;
use e2e_config::{DEFAULT_ACCOUNT, SiteConfig};
use e2e_explorer::outline::{Line, marked_picture};
use e2e_explorer::recorder::Recorder;
use e2e_runner::RunOptions;
use tokio::sync::watch;

pub(crate) use self::guards::risky_step;
use self::logging_in::LoginAttempt;
use crate::answer::{Answer, ToolResult, say};
use crate::call::BrowserCall;
use crate::frontend::{AgentEvent, Frontend};
use crate::snapshot::Snapshot;

/// Room in `maxOutput` for what stands above a snapshot.
const HEADER_ROOM: usize = 300;

pub(crate) struct Driver {
    pub(crate) browser: Option<Browser>,
    /// The site as it is run: the environment and flags may have changed what its file says.
    pub(crate) site: SiteConfig,
    pub(crate) options: RunOptions,
    pub(crate) logins: Logins,
    pub(crate) frontend: Arc<dyn Frontend>,
    pub(crate) allows_writes: bool,
    /// Whether a person has taken the session over.
    pub(crate) taken_over: watch::Sender<bool>,
    /// The session, and what was done in it since `browser_open`.
    pub(crate) live: Option<Recorder>,
    /// The latest snapshot. It outlives the session, so that no ref is given twice.
    pub(crate) snapshot: Snapshot,
    /// Why the engine's login failed. It is not tried again.
    pub(crate) login_problem: Option<e2e_auth::LoginError>,
    /// The instruction of the `act` step whose session this is. The driver then leaves the test's guard and journal alone.
    pub(crate) act_instruction: Option<String>,
    /// A browser whose login the API calls share.
    pub(crate) api_session: Option<Arc<e2e_browser::Session>>,
    login: LoginAttempt,
}

impl Driver {
    pub(crate) fn new(
        site: SiteConfig,
        options: RunOptions,
        frontend: Arc<dyn Frontend>,
        allows_writes: bool,
    ) -> Self {
        let (logins, allows_writes) = (options.logins(), allows_writes && !site.read_only);
        Self {
            browser: None,
            site,
            options: options.with_logins(Some(logins.clone())),
            logins,
            frontend,
            allows_writes,
            taken_over: watch::Sender::new(false),
            live: None,
            snapshot: Snapshot::default(),
            login_problem: None,
            act_instruction: None,
            api_session: None,
            login: LoginAttempt::default(),
        }
    }

    pub(crate) fn account(&self) -> Arc<Account> {
        self.logins.account(self.options.account.as_deref().unwrap_or(DEFAULT_ACCOUNT))
    }

    pub(crate) fn live(&self) -> ToolResult<&Recorder> {
        self.live.as_ref().ok_or_else(no_page)
    }

    pub(crate) async fn handle(&mut self, call: BrowserCall) -> ToolResult {
        let cancel = self.options.cancel.clone();
        let work = async {
            self.wait_for_hand_back().await;
            match call {
                BrowserCall::Open { url } => self.open(&url).await,
                BrowserCall::Snapshot { filter } => {
                    self.take_snapshot().await?;
                    Ok(Answer::default().with(self.page(filter.as_deref(), 0).await))
                }
                action => self.act(action).await,
            }
        };
        let outcome = cancel
            .run_until_cancelled(Box::pin(work))
            .await
            .unwrap_or_else(|| Err(say("Interrupted.")));
        match outcome {
            Err(answer) if self.has_crashed().await => {
                self.live = None;
                Err(answer.and(say("The browser crashed. browser_open starts it again.")))
            }
            other => other,
        }
    }

    /// The browser, which is started again if it has crashed.
    pub(crate) async fn ensure_browser(&mut self) -> ToolResult<Browser> {
        let browser = self.browser.clone().ok_or_else(|| say("There is no browser."))?;
        if browser.is_alive() {
            return Ok(browser);
        }
        self.live = None;
        self.logins.close().await;
        self.frontend
            .show(AgentEvent::Warning("the browser crashed, and was started again".to_owned()));
        let again = browser.relaunch().await?;
        browser.close().await;
        Ok(self.browser.insert(again).clone())
    }

    /// Takes a new snapshot.
    pub(crate) async fn take_snapshot(&mut self) -> ToolResult<()> {
        let lines = self.live()?.outline(&self.site).await?;
        self.set_snapshot(lines).await
    }

    /// Gives an outline its refs, and first learns the session's tokens so that they are masked in it.
    async fn set_snapshot(&mut self, lines: Vec<Line>) -> ToolResult<()> {
        self.account().note_secrets(&self.live()?.session).await;
        self.snapshot = self.snapshot.followed_by(lines);
        Ok(())
    }

    /// The latest snapshot under its address, leaving room for `taken` characters of something else.
    pub(crate) async fn page(&self, filter: Option<&str>, taken: usize) -> String {
        let Some(live) = &self.live else { return String::new() };
        let title = live.session.identity().await.unwrap_or_default().title;
        let head = format!(
            "Page: {:.180} {:.80?}\n",
            self.mask(&self.path_of(&live.session.url())),
            self.mask(&title)
        );
        let room = self.site.max_output().saturating_sub(taken + HEADER_ROOM);
        head + &self.snapshot.text(room, filter, &|text| self.mask(text))
    }

    /// A picture of the page as it is now, with its refs.
    pub(crate) async fn screenshot(&mut self) -> ToolResult {
        self.take_snapshot().await?;
        Ok(Answer { picture: Some(self.picture(true).await?), ..say("The picture follows.") })
    }

    /// A PNG of the page with its secrets covered, and on request the latest snapshot's refs.
    pub(crate) async fn picture(&self, refs: bool) -> ToolResult<Vec<u8>> {
        let live = self.live()?;
        let controls = self.snapshot.controls().filter(|_| refs);
        let labels: Vec<_> =
            controls.map(|(element, number)| (element.clone(), format!("e{number}"))).collect();
        Ok(marked_picture(&live.session, &labels, live.values.secret_pattern().as_deref()).await?)
    }

    /// A URL of the site as a test would write it. Any other is left whole.
    pub(crate) fn path_of(&self, url: &str) -> String {
        let below = url.trim().strip_prefix(self.site.base_url.trim_end_matches('/'));
        match below
            .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
            .unwrap_or(url.trim())
        {
            "" => self.site.start_path().to_owned(),
            path => path.to_owned(),
        }
    }

    pub(crate) async fn wait_for_hand_back(&mut self) {
        if *self.taken_over.borrow() {
            self.frontend
                .show(AgentEvent::Progress("Waiting for you to hand the browser back".to_owned()));
            let _ = self.taken_over.subscribe().wait_for(|is_taken| !is_taken).await;
            self.live.iter_mut().for_each(|live| live.has_gaps = true);
        }
    }

    async fn has_crashed(&self) -> bool {
        let is_gone = self.browser.as_ref().is_some_and(|browser| !browser.is_alive());
        match &self.live {
            Some(live) if !is_gone => matches!(
                live.session.main_frame().await,
                Err(e2e_browser::BrowserError::Crashed | e2e_browser::BrowserError::Disconnected)
            ),
            _ => is_gone,
        }
    }
}

fn no_page() -> Answer {
    say("No page is open. Call browser_open first.")
}
