//! Why a login did not work.

use e2e_browser::BrowserError;
use e2e_steps::Credentials;

/// Why a login did not work. No variant holds the password.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum LoginError {
    /// The site needs a login, and none was given.
    #[error(
        "the site needs a login. Pass --username and --password, or set AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD"
    )]
    NoCredentials,
    /// The form has a field for a username, and none was given.
    #[error("the login at {url} asks for a username. Pass --username, or set AGENT_E2E_USERNAME")]
    NoUsername {
        /// The form's page.
        url: String,
    },
    /// There is no form to complete.
    #[error(
        "found no login form at {url} or behind its links. Start from the URL of the login page"
    )]
    NoForm {
        /// Where the search began.
        url: String,
    },
    /// The page that should lead to the form is broken.
    #[error("could not log in: {url} answered {status}. Check that the site is up")]
    PageBroken {
        /// The page.
        url: String,
        /// Its HTTP status.
        status: u16,
    },
    /// The start leads to HTTP authentication at an origin that is not the site's.
    #[error(
        "{origin} asks for HTTP authentication, but is not part of the site, so it was not given the password. If you trust it, start from its URL or list it in \"origins\""
    )]
    OtherOrigin {
        /// The origin that asked.
        origin: String,
    },
    /// The site did not let us in.
    #[error("the login was refused: {reason}. Check the username and password")]
    Refused {
        /// The page's own words, if it had any.
        reason: String,
    },
    /// A field or button could not be used.
    #[error("could not complete the login form at {url}: {reason}. Run with --headed to watch it")]
    Stuck {
        /// The form's page.
        url: String,
        /// What was in the way.
        reason: String,
    },
    /// The login works, but leaves nothing that another tab could use.
    #[error(
        "the site accepted the login but forgets it when the page is loaded again, so tests cannot share it"
    )]
    NotKept,
    /// The browser or the site is unavailable.
    #[error(transparent)]
    Browser(#[from] BrowserError),
}

impl LoginError {
    /// Pages repeat what was typed, and forms sent by GET put it in addresses.
    pub(crate) fn masked(mut self, credentials: &Credentials) -> Self {
        let texts = match &mut self {
            Self::NoUsername { url }
            | Self::NoForm { url }
            | Self::PageBroken { url, .. }
            | Self::Browser(BrowserError::NavigationTimeout { url, .. }) => vec![url],
            Self::Refused { reason } | Self::Browser(BrowserError::Script(reason)) => vec![reason],
            Self::Stuck { url, reason }
            | Self::Browser(BrowserError::Unreachable { url, reason }) => vec![url, reason],
            _ => Vec::new(),
        };
        for text in texts {
            *text = credentials.mask(text);
        }
        self
    }
}
