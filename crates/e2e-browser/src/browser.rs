//! A running browser, and the routing of its events to sessions.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::{browser, target};
use chromiumoxide_cdp::cdp::js_protocol::runtime;

use crate::boundary::Boundary;
use crate::connection::{Connection, Event, lock};
use crate::error::{BrowserError, Result};
use crate::process::{CHANNEL, Channel, Extras, Process};
use crate::session::{Session, SessionOptions, Tracker};
use crate::{Profile, discover, intercept};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Stands for the context of the browser's profile, whose id is not known beforehand.
pub(crate) const PROFILE_CONTEXT: &str = "";

/// Which browser to start, and how.
#[derive(Debug, Clone, Default)]
pub struct LaunchOptions {
    /// The program. Without it, `AGENT_E2E_BROWSER` is used, and then the usual places are searched.
    pub executable: Option<PathBuf>,
    /// The folder of downloaded browsers, which is searched too.
    pub install_dir: Option<PathBuf>,
    /// Shows the browser's windows.
    pub headed: bool,
}

/// A running browser. Dropping the last clone ends its process and removes its profile.
#[derive(Clone)]
pub struct Browser {
    pub(crate) router: Arc<Router>,
    pub(crate) user_agent: Arc<str>,
    process: Arc<Mutex<Option<Process>>>,
    options: Arc<LaunchOptions>,
}

impl std::fmt::Debug for Browser {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Browser").field("user_agent", &self.user_agent).finish()
    }
}

impl Browser {
    /// Starts a browser with an empty temporary profile.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        Self::launch_over(options, Extras::default(), CHANNEL).await
    }

    /// Starts another browser like this one, as after a crash.
    pub async fn relaunch(&self) -> Result<Self> {
        Self::launch(&self.options).await
    }

    /// Opens a session in a browser of its own, like this one, on a copy of a profile or on an empty
    /// one. Unlike other sessions, it keeps its data on disk.
    pub async fn profile_session(
        &self,
        profile: Option<&Profile>,
        options: SessionOptions,
    ) -> Result<Session> {
        let boundary = options.boundary().await?;
        let switches = boundary.iter().flat_map(|boundary: &Boundary| {
            [
                format!("--proxy-server={}", boundary.address()),
                format!("--proxy-bypass-list={}", boundary.bypass_list()),
            ]
        });
        let extras = Extras { profile, switches: switches.collect(), ..Extras::default() };
        let browser = Self::launch_over(&self.options, extras, CHANNEL).await?;
        Session::open(&browser, None, options, boundary).await
    }

    /// Closes the browser in good order, and keeps its profile.
    pub(crate) async fn into_profile(self) -> Result<Profile> {
        let process = lock(&self.process).take().ok_or(BrowserError::Disconnected)?;
        self.router.connection.post(None, browser::CloseParams::default());
        Ok(process.into_profile().await)
    }

    async fn launch_over(
        options: &LaunchOptions,
        extras: Extras<'_>,
        channel: Channel,
    ) -> Result<Self> {
        // A headless shell cannot read the cookies that a full browser has encrypted.
        let full = || {
            discover::find_browser(None, true)
                .filter(|_| extras.profile.is_some_and(Profile::is_a_persons))
        };
        let named = std::env::var_os("AGENT_E2E_BROWSER").filter(|path| !path.is_empty());
        let executable = (options.executable.clone())
            .or(named.map(PathBuf::from))
            .or_else(full)
            .or_else(|| discover::find_browser(options.install_dir.as_deref(), options.headed))
            .ok_or(if options.headed {
                BrowserError::NoHeadedBrowser
            } else {
                BrowserError::NotFound
            })?;
        let failed = |reason| BrowserError::Launch { executable: executable.clone(), reason };
        let (process, transport) =
            Process::start(&executable, &Extras { headed: options.headed, ..extras }, channel)
                .await
                .map_err(|error| failed(error.to_string()))?;

        let connection = Connection::new(transport.outgoing);
        let router = Arc::new(Router::new(connection.clone()));
        let reader = Arc::clone(&router);
        tokio::spawn(async move {
            reader.connection.read(transport.incoming, |event| reader.route(&event)).await;
            reader.trackers().iter().for_each(|tracker| tracker.fail(BrowserError::Disconnected));
        });

        let version = connection.send(None, browser::GetVersionParams::default());
        let Ok(Ok(version)) = tokio::time::timeout(START_TIMEOUT, version).await else {
            return Err(failed(process.last_words()));
        };
        let attach = target::SetAutoAttachParams {
            flatten: Some(true),
            ..target::SetAutoAttachParams::new(true, true)
        };
        tokio::try_join!(connection.send(None, attach), intercept::enable(&connection, false))?;
        let user_agent = version["userAgent"].as_str().unwrap_or_default().into();
        let (process, options) = (Arc::new(Mutex::new(Some(process))), Arc::new(options.clone()));
        Ok(Self { router, user_agent, process, options })
    }

    /// Opens a tab that shares no cookies, storage or cache with any other session.
    pub async fn session(&self, options: SessionOptions) -> Result<Session> {
        let boundary = options.boundary().await?;
        let create = target::CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: boundary.as_ref().map(Boundary::address),
            proxy_bypass_list: boundary.as_ref().map(Boundary::bypass_list),
            ..Default::default()
        };
        let created = self.router.connection.send(None, create).await?;
        let context = created["browserContextId"].as_str().unwrap_or_default().to_owned();
        Session::open(self, Some(context), options, boundary).await
    }

    /// Whether the browser still answers.
    pub fn is_alive(&self) -> bool {
        !self.router.connection.is_closed()
    }

    /// Ends the browser for every clone, and removes its profile.
    pub async fn close(self) {
        let process = lock(&self.process).take();
        let _ = tokio::task::spawn_blocking(move || drop(process)).await;
    }
}

/// Knows which session each target, and so each event, belongs to.
pub(crate) struct Router {
    pub(crate) connection: Connection,
    /// Once any session has had a guard, a write that belongs to no known session is stopped.
    pub(crate) ever_guarded: AtomicBool,
    by_context: Mutex<HashMap<String, Arc<Tracker>>>,
    by_channel: Mutex<HashMap<String, Arc<Tracker>>>,
}

impl Router {
    fn new(connection: Connection) -> Self {
        Self {
            connection,
            ever_guarded: AtomicBool::new(false),
            by_context: Mutex::default(),
            by_channel: Mutex::default(),
        }
    }

    pub(crate) fn add(&self, context: &str, tracker: &Arc<Tracker>) {
        lock(&self.by_context).insert(context.to_owned(), Arc::clone(tracker));
    }

    pub(crate) fn remove(&self, context: &str) {
        if let Some(gone) = lock(&self.by_context).remove(context) {
            lock(&self.by_channel).retain(|_, tracker| !Arc::ptr_eq(tracker, &gone));
        }
    }

    fn trackers(&self) -> Vec<Arc<Tracker>> {
        lock(&self.by_context).values().cloned().collect()
    }

    /// The session that has, or once had, a frame or worker.
    pub(crate) fn owner_of(&self, frame: &str) -> Option<Arc<Tracker>> {
        self.trackers().into_iter().find(|tracker| tracker.state().known.contains(frame))
    }

    fn route(self: &Arc<Self>, event: &Event) {
        let tracker = match (event.method.as_str(), &event.channel) {
            ("Fetch.requestPaused", _) => return intercept::on_paused(self, event),
            ("Fetch.authRequired", _) => return intercept::on_challenge(self, event),
            ("Target.attachedToTarget", _) => self.adopt(event),
            ("Target.detachedFromTarget", _) => {
                self.connection.abandon(event.text("/sessionId"), &BrowserError::Stale);
                lock(&self.by_channel).remove(event.text("/sessionId"))
            }
            ("Browser.downloadWillBegin", _) => self.owner_of(event.text("/frameId")),
            (_, Some(channel)) => lock(&self.by_channel).get(channel).cloned(),
            (_, None) => None,
        };
        if let Some(tracker) = tracker {
            tracker.apply(event);
        }
    }

    fn adopt(&self, event: &Event) -> Option<Arc<Tracker>> {
        let channel = event.text("/sessionId");
        let tracker = match &event.channel {
            Some(parent) => lock(&self.by_channel).get(parent).cloned(),
            None => {
                let sessions = lock(&self.by_context);
                sessions
                    .get(event.text("/targetInfo/browserContextId"))
                    .or(sessions.get(PROFILE_CONTEXT))
                    .cloned()
            }
        };
        match &tracker {
            Some(tracker) => {
                drop(lock(&self.by_channel).insert(channel.into(), Arc::clone(tracker)))
            }
            None => {
                self.connection
                    .post(Some(channel), runtime::RunIfWaitingForDebuggerParams::default());
            }
        }
        tracker
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn dropping_the_last_handle_leaves_no_process_or_profile() {
        let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
        let session = browser.session(SessionOptions::default()).await.unwrap();
        let folder = lock(&browser.process).as_ref().unwrap().folder().to_owned();
        let users = || {
            let processes = std::fs::read_dir("/proc").unwrap().flatten();
            let lines =
                processes.filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
            lines
                .filter(|line| String::from_utf8_lossy(line).contains(folder.to_str().unwrap()))
                .count()
        };
        drop(browser);
        assert!(folder.exists() && users() > 1);
        drop(session);
        assert!(!folder.exists());
        let gone = async {
            while users() > 0 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(START_TIMEOUT, gone).await.unwrap();
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn a_program_that_is_not_a_browser_is_named_with_its_last_words() {
        for (program, words) in [
            ("true", "did not answer as a browser does"),
            ("ls", "option"),
            ("/no/such/browser", "No such file"),
        ] {
            for channel in [Channel::Pipes, Channel::Port] {
                let options =
                    LaunchOptions { executable: Some(program.into()), ..Default::default() };
                let error = Browser::launch_over(&options, Extras::default(), channel)
                    .await
                    .unwrap_err()
                    .to_string();
                assert!(
                    error.starts_with(&format!("the browser {program} did not start")),
                    "{error}"
                );
                assert!(error.contains(words) && error.contains("AGENT_E2E_BROWSER"), "{error}");
            }
        }
    }

    #[tokio::test]
    async fn the_port_channel_that_windows_uses_drives_a_page() {
        let site = e2e_testbed::pages(&[("/", "<title>Over a port</title>")]);
        let server = e2e_testbed::Server::start(site).await.unwrap();
        let browser =
            Browser::launch_over(&LaunchOptions::default(), Extras::default(), Channel::Port)
                .await
                .unwrap();
        let session = browser.session(SessionOptions::default()).await.unwrap();
        session.goto(&server.url("/").parse().unwrap()).await.unwrap();
        assert_eq!(session.identity().await.unwrap().title, "Over a port");
    }
}
