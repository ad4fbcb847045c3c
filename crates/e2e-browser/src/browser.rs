//! A running browser: one that we start, or a remote one.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::{browser, target};
use derive_setters::Setters;
use futures::StreamExt;
use parking_lot::Mutex;
use url::Url;

use crate::boundary::Boundary;
use crate::connection::Connection;
use crate::error::{BrowserError, Result};
use crate::platform::CHANNEL;
use crate::process::{Channel, Extras, Process};
use crate::router::Router;
use crate::session::{Session, SessionOptions};
use crate::transport::Transport;
use crate::watchdog::Watchdog;
use crate::{Profile, discover, endpoint, intercept};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Which browser to start, and how.
#[derive(Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct LaunchOptions {
    /// The program. Without it, `AGENT_E2E_BROWSER` is used, and then the usual places are searched.
    #[setters(into)]
    pub executable: Option<PathBuf>,
    /// The folder of downloaded browsers, which is searched too.
    #[setters(into)]
    pub install_dir: Option<PathBuf>,
    /// Shows the browser's windows.
    pub headed: bool,
    /// Runs the browser without its sandbox, as a container may need. It is always so for root.
    pub no_sandbox: bool,
    /// The DevTools addresses of remote browsers, to use instead of starting one.
    pub remote: Vec<Url>,
}

/// An address may hold a token, so only its host is shown.
impl std::fmt::Debug for LaunchOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("LaunchOptions")
            .field("executable", &self.executable)
            .field("headed", &self.headed)
            .field("remote", &Vec::from_iter(self.remote.iter().map(endpoint::endpoint_name)))
            .finish_non_exhaustive()
    }
}

/// A running browser. Dropping the last clone ends its process and removes its profile.
#[derive(Clone)]
pub struct Browser {
    pub(crate) router: Arc<Router>,
    user_agent: Arc<str>,
    host: Arc<Host>,
    options: Arc<LaunchOptions>,
}

/// Where a browser runs.
#[derive(Default)]
struct Host {
    process: Mutex<Option<Process>>,
    endpoint: Option<Url>,
    is_closed: AtomicBool,
}

impl std::fmt::Debug for Browser {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Browser").field("user_agent", &self.user_agent).finish()
    }
}

impl Browser {
    /// Starts a browser with an empty temporary profile, or connects to the first of the remote
    /// ones that answers.
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let Some((last, others)) = options.remote.split_last() else {
            return Self::launch_over(options, Extras::default(), CHANNEL).await;
        };
        for endpoint in others {
            match Self::connect(options, endpoint).await {
                Err(BrowserError::NotRunning { .. }) => {}
                other => return other,
            }
        }
        Self::connect(options, last).await
    }

    async fn connect(options: &LaunchOptions, endpoint: &Url) -> Result<Self> {
        let host = Host { endpoint: Some(endpoint.clone()), ..Host::default() };
        let no_answer = |_: &Host| BrowserError::NotRunning {
            url: endpoint::endpoint_name(endpoint),
            reason: "it did not answer as a browser does".to_owned(),
        };
        let browser =
            Self::over(endpoint::connect(endpoint).await?, host, options, no_answer).await?;
        endpoint::prove_containment(&browser, endpoint).await?;
        Ok(browser)
    }

    /// Its address, if it is remote.
    #[doc(hidden)]
    pub fn endpoint(&self) -> Option<&Url> {
        self.host.endpoint.as_ref()
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.host.endpoint.is_some()
    }

    /// Starts another browser like this one, as after a crash.
    #[doc(hidden)]
    pub async fn relaunch(&self) -> Result<Self> {
        Self::launch(&self.options).await
    }

    /// Opens a session in a browser of its own, like this one, on a copy of a profile or on an empty
    /// one. Unlike other sessions, it keeps its data on disk.
    #[doc(hidden)]
    pub async fn profile_session(
        &self,
        profile: Option<&Profile>,
        options: SessionOptions,
    ) -> Result<Session> {
        if self.is_remote() {
            return Err(BrowserError::RemoteProfile);
        }
        let boundary = options.boundary(false).await?;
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
        let process = self.host.process.lock().take().ok_or(BrowserError::Disconnected)?;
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
        if let Some(executable) =
            options.executable.clone().or(named.map(PathBuf::from)).or_else(full)
        {
            return Self::start(executable, options, extras, channel).await;
        }
        // A downloaded browser may be unable to start where an installed one can.
        let (mut first_error, mut tried) = (None, Vec::new());
        for executable in discover::browsers(options.install_dir.as_deref(), options.headed) {
            let real = executable.canonicalize().unwrap_or_else(|_| executable.clone());
            if !tried.contains(&real) {
                tried.push(real);
                match Self::start(executable, options, extras.clone(), channel).await {
                    Ok(browser) => return Ok(browser),
                    Err(error) => drop(first_error.get_or_insert(error)),
                }
            }
        }
        let none =
            if options.headed { BrowserError::NoHeadedBrowser } else { BrowserError::NotFound };
        Err(first_error.unwrap_or(none))
    }

    async fn start(
        executable: PathBuf,
        options: &LaunchOptions,
        mut extras: Extras<'_>,
        channel: Channel,
    ) -> Result<Self> {
        extras.headed = options.headed;
        extras.switches.extend(options.no_sandbox.then(|| "--no-sandbox".to_owned()));
        let failed = |reason| BrowserError::Launch { executable: executable.clone(), reason };
        let started = Process::start(&executable, &extras, channel).await;
        let (process, transport) = started.map_err(|error| failed(error.to_string()))?;
        let no_answer = |host: &Host| match host.process.lock().as_ref() {
            Some(process) if process.lacks_a_sandbox() => {
                BrowserError::NoSandbox { executable: executable.clone() }
            }
            process => failed(process.map(Process::last_words).unwrap_or_default()),
        };
        let host = Host { process: Mutex::new(Some(process)), ..Host::default() };
        Self::over(transport, host, options, no_answer).await
    }

    /// `no_answer` is the error for a program that does not answer.
    async fn over(
        transport: Transport,
        host: Host,
        options: &LaunchOptions,
        no_answer: impl FnOnce(&Host) -> BrowserError,
    ) -> Result<Self> {
        let (connection, host) = (Connection::new(transport.outgoing), Arc::new(host));
        let router = Arc::new(Router::new(connection.clone()));
        let (reader, watched) = (Arc::clone(&router), Arc::downgrade(&host));
        tokio::spawn(async move {
            let watchdog = Watchdog::default();
            let given_up = async {
                let is_wanted =
                    || watched.upgrade().is_some_and(|host| !host.is_closed.load(Relaxed));
                if watchdog.detects_hang(&reader.connection, is_wanted).await {
                    drop(watched.upgrade().and_then(|host| host.process.lock().take()));
                }
            };
            let incoming =
                transport.incoming.inspect(|_| watchdog.note_message()).take_until(given_up);
            reader.connection.read(incoming.boxed(), |event| reader.route(&event)).await;
            reader.trackers().iter().for_each(|tracker| tracker.fail(BrowserError::Disconnected));
        });

        let version = connection.send(None, browser::GetVersionParams::default());
        let Ok(Ok(version)) = tokio::time::timeout(START_TIMEOUT, version).await else {
            return Err(no_answer(&host));
        };
        let attach = target::SetAutoAttachParams {
            flatten: Some(true),
            ..target::SetAutoAttachParams::new(true, true)
        };
        tokio::try_join!(connection.send(None, attach), intercept::enable(&connection, false))?;
        let user_agent = version["userAgent"].as_str().unwrap_or_default().into();
        Ok(Self { router, user_agent, host, options: Arc::new(options.clone()) })
    }

    /// Opens a tab that shares no cookies, storage or cache with any other session.
    #[doc(hidden)]
    pub async fn session(&self, options: SessionOptions) -> Result<Session> {
        let boundary = options.boundary(self.is_remote()).await?;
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

    /// Asks the browser something. One that hangs is given up after 20 s.
    #[doc(hidden)]
    pub async fn answers(&self) -> bool {
        self.router.connection.send(None, browser::GetVersionParams::default()).await.is_ok()
    }

    /// Whether the browser is still connected.
    #[doc(hidden)]
    pub fn is_alive(&self) -> bool {
        !self.router.connection.is_closed()
    }

    /// Ends the browser for every clone, and removes its profile. A remote one is only disconnected.
    pub async fn close(self) {
        self.host.is_closed.store(true, Relaxed);
        let process = self.host.process.lock().take();
        let _ = tokio::task::spawn_blocking(move || drop(process)).await;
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
        let folder = browser.host.process.lock().as_ref().unwrap().folder().to_owned();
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
    async fn a_page_can_draw_with_webgl() {
        let page = "<canvas id=c></canvas><script>document.title = c.getContext('webgl')</script>";
        let server = e2e_testbed::Server::start(e2e_testbed::pages(&[("/", page)])).await.unwrap();
        let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
        let session = browser.session(SessionOptions::default()).await.unwrap();
        session.goto(&server.url("/").parse().unwrap()).await.unwrap();
        assert_eq!(session.identity().await.unwrap().title, "[object WebGLRenderingContext]");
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
