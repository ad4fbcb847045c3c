//! What can go wrong with the browser itself.

use std::path::PathBuf;
use std::time::Duration;

/// The browser could not do what was asked.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum BrowserError {
    /// No browser is installed.
    #[error(
        "no Chrome, Chromium or Edge was found. Run `agent-e2e browser install`, or set AGENT_E2E_BROWSER to a browser's path"
    )]
    NotFound,
    /// A window was asked for, and only a headless shell or nothing is installed.
    #[error(
        "--headed needs a full Chrome, Chromium or Edge, and none was found. Install one, or set AGENT_E2E_BROWSER to its path"
    )]
    NoHeadedBrowser,
    /// The program did not come up as a browser.
    #[error(
        "the browser {} did not start: {reason}. Set AGENT_E2E_BROWSER to a working Chrome or Chromium, or unset it and run `agent-e2e browser install`",
        executable.display()
    )]
    #[non_exhaustive]
    Launch {
        /// The program.
        executable: PathBuf,
        /// What happened, with the last of what the program printed.
        reason: String,
    },
    /// The system denies the browser its sandbox.
    #[error(
        "the browser {} cannot start its sandbox: Ubuntu 23.10 and later allow that only to an installed browser, and most containers to none. Install Google Chrome or Chromium or, for a site that you trust, set AGENT_E2E_BROWSER_SANDBOX=false",
        executable.display()
    )]
    #[non_exhaustive]
    NoSandbox {
        /// The program.
        executable: PathBuf,
    },
    /// The browser is gone.
    #[error(
        "the browser closed unexpectedly. Check that the machine has enough memory, and run again"
    )]
    Disconnected,
    /// The tab's process is gone.
    #[error("the browser's tab crashed. Check that the machine has enough memory, and run again")]
    Crashed,
    /// Every tab of the session was closed by its page.
    #[error("the page closed its own tab")]
    TabClosed,
    /// A page got no HTTP response.
    #[error("{url} gave no response ({reason})")]
    Unreachable {
        /// The page.
        url: String,
        /// The browser's name for the cause, such as `net::ERR_CONNECTION_REFUSED`.
        reason: String,
    },
    /// A page answered, but did not finish loading.
    #[error("{url} did not finish loading within {} ms", timeout.as_millis())]
    #[non_exhaustive]
    NavigationTimeout {
        /// The page.
        url: String,
        /// The time allowed.
        timeout: Duration,
    },
    /// The page's main thread is busy.
    #[error("the page is not responding")]
    Unresponsive,
    /// A document or element went away in mid-call. Asking again is right.
    #[error("the page kept changing")]
    Stale,
    /// A page-side script threw, such as for a selector that is not valid.
    #[error("{0}")]
    Script(String),
    /// The proxy that keeps a session within its hosts could not start.
    #[error("cannot listen on 127.0.0.1 ({0}). Check the limit on open files")]
    NoLoopback(String),
    /// A running browser could not be reached.
    #[error(
        "no browser answers at {url} ({reason}). Start Chrome with --remote-debugging-port=9222 and a --user-data-dir of its own, since it ignores the first on its usual profile"
    )]
    #[non_exhaustive]
    NotRunning {
        /// Its address, without any query.
        url: String,
        /// What happened.
        reason: String,
    },
    /// A browser service wants another token.
    #[error("the browser service at {url} refused the connection. Check the token in its address")]
    #[non_exhaustive]
    NotAdmitted {
        /// Its host and port.
        url: String,
    },
    /// A remote browser cannot keep the boundary and the write guard.
    #[error(
        "the browser at {url} cannot keep the boundary and the write guard: {reason}. Use a Chromium endpoint that passes on all of the DevTools protocol"
    )]
    #[non_exhaustive]
    Uncontained {
        /// Its host and port.
        url: String,
        /// What it failed to do.
        reason: String,
    },
    /// A login lives in a profile, which a remote browser cannot open.
    #[error(
        "this login needs a browser profile, which a remote browser cannot open. Leave out --browser-url"
    )]
    RemoteProfile,
    /// The browser refused a command.
    #[error("the browser refused {method}: {message}")]
    #[non_exhaustive]
    Protocol {
        /// The command.
        method: String,
        /// The browser's words.
        message: String,
    },
}

impl BrowserError {
    /// Whether this says nothing about the page: the browser or the server is unavailable.
    #[doc(hidden)]
    pub fn is_infrastructure(&self) -> bool {
        !matches!(
            self,
            Self::TabClosed
                | Self::NavigationTimeout { .. }
                | Self::Unresponsive
                | Self::Stale
                | Self::Script(_)
        )
    }
}

pub(crate) type Result<T, E = BrowserError> = std::result::Result<T, E>;
