//! An isolated browser context, and the tab in it that is being worked on.

mod act;
mod aim;
mod attach;
mod console;
mod download;
mod dragging;
mod drawing;
mod emulation;
mod filling;
mod follow_up;
mod input;
mod journal;
mod keyboard;
mod listeners;
mod liveness;
mod locate;
mod login_headers;
mod mocking;
mod navigate;
mod network;
mod picking;
mod remote;
mod replica;
pub(crate) mod resources;
mod samples;
mod script;
mod seeking;
mod service_worker;
mod settle;
pub(crate) mod storage;
mod tracing;
mod tracker;
mod upload;
mod view;
mod watching;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base64::Engine;
use chromiumoxide_cdp::cdp::browser_protocol::{browser, network as cdp_network, page, target};
use chromiumoxide_types::Command;
use e2e_config::{HostPattern, Screen};
use serde_json::{Value, json};
use url::Url;

pub use act::{Action, ActionError, ActionLog, Attempt};
pub use download::{Download, DownloadState};
pub use drawing::{Drawing, DrawnText, Picture, StyledNames, TextPlace};
pub use journal::{
    Dialog, Document, Exchange, Journal, OutOfBounds, Request, RequestKind, ScriptError,
};
pub use locate::{Element, ElementReading, PageIdentity};
pub use mocking::Mock;
pub use remote::RemoteInput;
pub use replica::{Bounds, Replica, ReplicaDocument};
pub use resources::Resource;
pub use script::{Frame, PageScript};
pub use settle::{SettleLimits, Settled};
pub use tracing::{ConsoleMessage, Snapshot, Trace};
pub use view::{Condition, Permanence, View};

pub(crate) use network::header;
pub(crate) use tracker::Tracker;

use crate::boundary::Boundary;
use crate::error::{BrowserError, Result};
use crate::intercept::{self, BasicAuth, Guard, ResponseHook};
use crate::router::PROFILE_CONTEXT;
use crate::{Browser, Profile};

/// How long the browser may take over its own housekeeping, on a machine under load.
const HOUSEKEEPING: Duration = Duration::from_secs(30);
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(5);

/// Picks requests by their URL.
pub type UrlFilter = Arc<dyn Fn(&Url) -> bool + Send + Sync>;

/// Picks requests by their URL and kind.
pub type RequestFilter = Arc<dyn Fn(&Url, RequestKind) -> bool + Send + Sync>;

/// What a session's pages see, and which of their requests matter.
#[derive(Clone)]
pub struct SessionOptions {
    /// The language, such as `zh-CN`.
    pub locale: String,
    /// The time zone, such as `Asia/Shanghai`.
    pub timezone: String,
    /// The device, and the size of the page.
    pub screen: Screen,
    /// Accepts certificates that cannot be verified.
    pub ignore_certificate_errors: bool,
    /// The time allowed for loading a page.
    pub navigation_timeout: Duration,
    /// Requests that are not waited for.
    pub background: RequestFilter,
    /// Requests whose JSON answers are kept in the journal.
    pub keep_json: UrlFilter,
    /// The only hosts that any request may go to. `None` is every host.
    pub allowed_hosts: Option<Vec<HostPattern>>,
}

impl SessionOptions {
    pub(crate) async fn boundary(&self, is_remote: bool) -> Result<Option<Boundary>> {
        let Some(hosts) = &self.allowed_hosts else { return Ok(None) };
        if is_remote {
            return Ok(Some(Boundary::for_remote_browser(hosts)));
        }
        Boundary::around(hosts)
            .await
            .map(Some)
            .map_err(|error| BrowserError::NoLoopback(error.to_string()))
    }
}

impl Default for SessionOptions {
    fn default() -> Self {
        Self {
            locale: "en-US".to_owned(),
            timezone: "UTC".to_owned(),
            screen: Screen::default(),
            ignore_certificate_errors: false,
            navigation_timeout: Duration::from_secs(30),
            background: Arc::new(|_, _| false),
            keep_json: Arc::new(|_| false),
            allowed_hosts: None,
        }
    }
}

/// How `confirm` and `prompt` are answered. An `alert` is always closed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum DialogPolicy {
    /// Presses Cancel.
    #[default]
    Dismiss,
    /// Presses OK, after typing this into a `prompt`.
    Accept(Option<String>),
    /// Leaves it open for a person.
    Ask,
}

/// Tabs that share cookies and storage with each other and with nothing else.
///
/// Calls go to the current tab: the latest that an action opened, while it is open. Dropping the
/// session closes its tabs.
pub struct Session {
    browser: Browser,
    /// `None` for the context of the browser's profile.
    context: Option<String>,
    tracker: Arc<Tracker>,
    samples: samples::Samples,
}

impl Session {
    pub(crate) async fn open(
        browser: &Browser,
        context: Option<String>,
        options: SessionOptions,
        boundary: Option<Boundary>,
    ) -> Result<Self> {
        let connection = &browser.router.connection;
        let tracker = Arc::new(Tracker::new(connection.clone(), options, boundary));
        browser.router.add(context.as_deref().unwrap_or(PROFILE_CONTEXT), &tracker);
        let session =
            Self { browser: browser.clone(), context, tracker, samples: Default::default() };

        let tab = target::CreateTargetParams {
            browser_context_id: session.context_id(),
            ..target::CreateTargetParams::new("about:blank")
        };
        // A person's click may copy, and a headless browser would refuse it with an exception.
        let mut permissions = vec!["clipboard-write"];
        // Chrome asks before a public page reaches a private address, and nobody is there to answer. The
        // boundary decides instead. The permission was one at first, and is two now.
        if session.tracker.boundary.is_some() {
            permissions.extend(["local-network-access", "local-network", "loopback-network"]);
        }
        for name in permissions {
            let (permission, granted) =
                (browser::PermissionDescriptor::new(name), browser::PermissionSetting::Granted);
            let grant = browser::SetPermissionParams {
                browser_context_id: session.context_id(),
                ..browser::SetPermissionParams::new(permission, granted)
            };
            connection.post(None, grant);
        }
        tokio::try_join!(session.save_downloads_in(None), connection.send(None, tab))?;
        let ready =
            session.tracker.until(HOUSEKEEPING, |state| state.tabs.first()?.prepared.clone());
        ready.await?.ok_or(BrowserError::Crashed)??;
        Ok(session)
    }

    /// Takes over those options that can change in an open session: which requests matter, and
    /// further allowed hosts.
    pub fn adapt(&self, options: &SessionOptions) {
        let mut state = self.tracker.state();
        state.background = Some(Arc::clone(&options.background));
        state.keep_json = Some(Arc::clone(&options.keep_json));
        if let Some((boundary, hosts)) =
            self.tracker.boundary.as_ref().zip(options.allowed_hosts.as_ref())
        {
            boundary.widen(hosts);
        }
    }

    /// Whether it is one of this browser's sessions.
    pub fn is_in(&self, browser: &Browser) -> bool {
        Arc::ptr_eq(&self.browser.router, &browser.router)
    }

    /// Ends a session from [`Browser::profile_session`], and keeps its profile until that is dropped.
    pub async fn into_profile(self) -> Result<Profile> {
        if self.context.is_some() {
            return Err(BrowserError::Script("this session has no profile".to_owned()));
        }
        self.browser.clone().into_profile().await
    }

    /// Has every request from now on, workers' included, pass a guard. `None` lifts it.
    pub fn set_guard(&self, guard: Option<Guard>) {
        self.browser.router.ever_guarded.fetch_or(guard.is_some(), Ordering::Relaxed);
        self.tracker.state().guard = guard;
    }

    /// Has responses from now on pass through a function that may replace them. The cache is bypassed meanwhile.
    pub async fn set_response_hook(&self, response_hook: Option<ResponseHook>) -> Result<()> {
        if response_hook.is_some() {
            intercept::enable(&self.tracker.connection, true).await?;
        }
        self.send(cdp_network::SetCacheDisabledParams::new(response_hook.is_some())).await?;
        self.tracker.state().response_hook = response_hook;
        Ok(())
    }

    /// The guard that is in force.
    pub fn guard(&self) -> Option<Guard> {
        self.tracker.state().guard.clone()
    }

    /// Sets the answer to HTTP authentication challenges.
    pub fn set_basic_auth(&self, credentials: Option<BasicAuth>) {
        self.tracker.state().basic_auth = credentials;
    }

    /// Sets the answer to the browser's own dialogs.
    pub fn set_dialog_policy(&self, policy: DialogPolicy) {
        self.tracker.state().dialog_policy = policy;
    }

    /// What has happened since the session was opened or reset.
    pub fn journal(&self) -> Journal {
        self.tracker.state().journal.clone()
    }

    /// Takes the errors so far out of the journal, so that what follows is judged by itself.
    pub fn forget_faults(&self) {
        let mut state = self.tracker.state();
        state.exception_ids.clear();
        let journal = &mut state.journal;
        (journal.exceptions, journal.console_errors) = (Vec::new(), Vec::new());
        journal.judged = journal.requests.len();
    }

    /// Empties the journal's lists of stopped requests, writes and dialogs, each of which has a limit.
    pub fn forget_incidents(&self) {
        let journal = &mut self.tracker.state().journal;
        (journal.blocked, journal.unsafe_sent, journal.dialogs) =
            (Vec::new(), Vec::new(), Vec::new());
    }

    /// Has the journal keep each request's headers and times from now on.
    pub fn keep_exchanges(&self) {
        self.tracker.state().keeps_exchanges = true;
    }

    /// The address of the current tab. It is known even when the page does not respond.
    pub fn url(&self) -> String {
        self.tracker.state().current().map(|tab| tab.url.clone()).unwrap_or_default()
    }

    /// The time allowed for loading a page.
    pub fn navigation_timeout(&self) -> Duration {
        self.tracker.options.navigation_timeout
    }

    /// Replaces what a regular expression matches with stars, in the texts and fields of every frame.
    pub async fn conceal(&self, pattern: &str) -> Result<()> {
        let conceal = || async {
            for frame in self.frames().await? {
                self.call_base::<()>(&frame, "conceal", json!([pattern])).await?;
            }
            Ok(())
        };
        let concealed = tokio::time::timeout(SCREENSHOT_TIMEOUT, self.steadily(conceal)).await;
        concealed.unwrap_or(Err(BrowserError::Unresponsive))
    }

    /// A JPEG picture of the viewport.
    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        self.capture(page::CaptureScreenshotFormat::Jpeg, Some(70)).await
    }

    /// A PNG picture of the viewport.
    pub async fn exact_screenshot(&self) -> Result<Vec<u8>> {
        self.capture(page::CaptureScreenshotFormat::Png, None).await
    }

    async fn capture(
        &self,
        format: page::CaptureScreenshotFormat,
        quality: Option<i64>,
    ) -> Result<Vec<u8>> {
        let capture =
            page::CaptureScreenshotParams { format: Some(format), quality, ..Default::default() };
        let picture = tokio::time::timeout(SCREENSHOT_TIMEOUT, self.send(capture)).await;
        let picture = picture.map_err(|_| BrowserError::Unresponsive)??;
        let data = picture["data"].as_str().unwrap_or_default();
        base64::engine::general_purpose::STANDARD.decode(data).map_err(|_| BrowserError::Stale)
    }

    fn context_id(&self) -> Option<browser::BrowserContextId> {
        self.context.as_ref().map(browser::BrowserContextId::new)
    }

    /// Sends a command to the current tab.
    async fn send<C: Command>(&self, command: C) -> Result<Value> {
        let channel = self.tracker.state().current()?.channel.clone();
        self.tracker.connection.send(Some(&channel), command).await
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(context) = self.context.take() else { return };
        let dispose =
            target::DisposeBrowserContextParams::new(browser::BrowserContextId::new(&context));
        let disposed = self.tracker.connection.send(None, dispose);
        let router = Arc::clone(&self.browser.router);
        // The guard stays in force until the context is closed, since a closing page may still send beacons.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                let _ = disposed.await;
                router.remove(&context);
            });
        }
    }
}
