//! The browser's process and temporary profile. Dropping the handle removes both.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::scratch::Scratch;
use crate::transport::Transport;
use crate::{Profile, platform};

const SWITCHES: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--no-startup-window",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-client-side-phishing-detection",
    "--disable-search-engine-choice-screen",
    "--metrics-recording-only",
    // Several tabs work at once, and none may be treated as being in the background.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-back-forward-cache",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    // Containers give /dev/shm 64 MB.
    "--disable-dev-shm-usage",
    // A reset clears storage by origin, which would miss what a frame keeps partitioned by its parent.
    // An http address must stay one. With requests intercepted, `AvoidCors…` aborts a redirect between
    // origins. `TcpPort…` has Windows run out of sockets. `DeferRenderer…` makes every input wait for a frame.
    "--disable-features=ThirdPartyStoragePartitioning,Translate,MediaRouter,OptimizationHints,HttpsUpgrades,\
     HttpsFirstBalancedModeAutoEnable,PaintHolding,Prerender2,RenderDocument,SpareRendererForSitePerProcess,\
     AvoidCorsURLLoaderRestartOnRedirect,TcpPortRandomizationWin,DeferRendererTasksAfterInput",
    // On Windows, Chrome that an administrator starts and Edge would each start anew, in a process that is not ours.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    "--force-color-profile=srgb",
    "--mute-audio",
    // WebRTC would otherwise send its packets past the boundary.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/// Keeps the browser from asking for the system's keyring.
const NO_KEYRING: &[&str] = &["--password-store=basic", "--use-mock-keychain"];
const USER_DATA: &str = "profile";
/// How long a browser that was asked to close may take to save its profile.
const SAVING: Duration = Duration::from_secs(10);

const HEADLESS_SWITCHES: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    // With no window to protect, two processes fewer make each page load a fifth cheaper.
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    // Says that there is a mouse, or menus that open on hover are laid out for touch.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/// The in-process GPU's thread sets this while the browser starts. If it is new, the environment may
/// move in memory while another thread reads it, and the browser crashes. Empty, it changes nothing.
const SET_AT_START: &str = "VK_ICD_FILENAMES";

const LOG_FILE: &str = "browser.log";

/// How we talk to the browser. With pipes it opens no port and exits when we do, even by SIGKILL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    #[cfg(unix)]
    Pipes,
    #[cfg_attr(all(unix, not(test)), expect(dead_code, reason = "Unix has pipes"))]
    Port,
}

pub(crate) struct Process {
    child: Child,
    folder: Arc<Scratch>,
}

/// What a browser is started with, besides the usual.
#[derive(Clone, Default)]
pub(crate) struct Extras<'a> {
    pub(crate) headed: bool,
    pub(crate) profile: Option<&'a Profile>,
    pub(crate) switches: Vec<String>,
}

impl Process {
    pub(crate) async fn start(
        executable: &Path,
        extras: &Extras<'_>,
        channel: Channel,
    ) -> io::Result<(Self, Transport)> {
        let folder = Arc::new(Scratch::new()?);
        let user_data = folder.path().join(USER_DATA);
        extras.profile.iter().try_for_each(|profile| profile.copy_into(&user_data)).map_err(
            |error| {
                io::Error::other(format!(
                    "its profile could not be copied ({error}); close the browser that uses it"
                ))
            },
        )?;
        let mut profile = std::ffi::OsString::from("--user-data-dir=");
        profile.push(user_data);
        let mut command = Command::new(executable);
        command.args(SWITCHES).args(if extras.headed { &[] } else { HEADLESS_SWITCHES });
        command.args(if extras.profile.is_some_and(Profile::is_a_persons) {
            &[]
        } else {
            NO_KEYRING
        });
        command.args(&extras.switches).arg(profile);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(std::fs::File::create(folder.path().join(LOG_FILE))?);
        // What the browser puts in the temporary folder goes when its own folder does.
        command.env("TMPDIR", folder.path());
        if !extras.headed {
            command.env(SET_AT_START, std::env::var_os(SET_AT_START).unwrap_or_default());
        }
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("AGENT_E2E_") {
                command.env_remove(name);
            }
        }
        platform::prepare(&mut command);
        match channel {
            #[cfg(unix)]
            Channel::Pipes => {
                let transport = platform::attach_pipes(&mut command)?;
                Ok((Self { child: command.spawn()?, folder }, transport))
            }
            Channel::Port => {
                let child = command.arg("--remote-debugging-port=0").spawn()?;
                let mut process = Self { child, folder };
                let transport = Transport::over_socket(&process.endpoint().await?)
                    .await
                    .map_err(std::io::Error::other)?;
                Ok((process, transport))
            }
        }
    }

    async fn endpoint(&mut self) -> io::Result<String> {
        let user_data = self.folder.path().join(USER_DATA);
        let deadline = Instant::now() + Duration::from_secs(30);
        while Instant::now() < deadline && self.child.try_wait()?.is_none() {
            if let Some(address) = crate::running::debugging_address_in(&user_data) {
                return Ok(address);
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Err(io::Error::other(self.last_words()))
    }

    /// Waits for a browser that was asked to close, and keeps its profile.
    pub(crate) async fn into_profile(mut self) -> Profile {
        let deadline = Instant::now() + SAVING;
        while Instant::now() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Profile::left_in(Arc::clone(&self.folder), &self.folder.path().join(USER_DATA))
    }

    #[cfg(all(test, target_os = "linux"))]
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Whether the program has said that the system denies it a sandbox.
    pub(crate) fn lacks_a_sandbox(&self) -> bool {
        let (log, signs) =
            (self.log(), ["No usable sandbox", "SUID sandbox helper", "move to new namespace"]);
        signs.iter().any(|sign| log.contains(sign))
    }

    fn log(&self) -> String {
        let log = std::fs::read(self.folder.path().join(LOG_FILE)).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }

    /// The end of what the program printed, which names a missing library or display.
    pub(crate) fn last_words(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        match lines[lines.len().saturating_sub(3)..].join(" | ") {
            words if words.is_empty() => "it did not answer as a browser does".to_owned(),
            words => words.chars().filter(|letter| !letter.is_control()).take(600).collect(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        platform::kill_tree(&self.child);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
