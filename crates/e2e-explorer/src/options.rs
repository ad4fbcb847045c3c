//! How an exploration is set up, and why it may come to nothing.

use std::time::Duration;

use derive_setters::Setters;
use e2e_auth::{Credentials, LoginError, Logins};
use e2e_browser::BrowserError;
use e2e_config::ConfigError;
use e2e_result::BlockedHost;
use e2e_runner::advice_for;
use e2e_steps::Confirmer;
use tokio_util::sync::CancellationToken;

/// How to explore a site.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ExploreOptions {
    /// How many links away from the start page to go.
    pub depth: usize,
    /// The most pages to write tests for.
    #[setters(into)]
    pub max_pages: Option<usize>,
    /// The time for everything, replaying the new tests included.
    pub time_limit: Duration,
    /// How many tabs work at once.
    pub concurrency: usize,
    /// What the default account logs in with, unless `logins` is given.
    #[setters(into)]
    pub credentials: Option<Credentials>,
    /// The accounts. A run that is given the same ones goes on with the exploration's login.
    #[setters(into)]
    pub logins: Option<Logins>,
    /// The account to explore as, which the tests then name. Without it, the default one.
    #[setters(into)]
    pub account: Option<String>,
    /// Who is asked about the steps that `confirmActions` lists. With nobody, they are refused.
    #[setters(into)]
    pub confirmer: Option<Confirmer>,
    /// Whether hosts of static files are allowed as the site's `allowedDomainPolicy` says.
    pub adds_static_hosts: bool,
    /// Also writes tests that create, edit and delete records of their own. That gets `time_limit` once more.
    pub allow_writes: bool,
    /// Checks that the site answers before anything else.
    pub url_preflight: bool,
    /// Ends the exploration early, with the tests so far.
    pub cancel: CancellationToken,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        Self {
            depth: 5,
            max_pages: None,
            time_limit: Duration::from_secs(300),
            concurrency: e2e_runner::RunOptions::default().concurrency,
            credentials: None,
            logins: None,
            account: None,
            confirmer: None,
            adds_static_hosts: true,
            allow_writes: false,
            url_preflight: true,
            cancel: CancellationToken::new(),
        }
    }
}

/// Longer than any exploration, and short enough to add to a clock's time.
pub(crate) const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// An exploration, audit or review that could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExploreError {
    /// The site breaks a rule of the format.
    #[error(transparent)]
    Site(#[from] ConfigError),
    /// The start page leads to another site.
    #[error(
        "{from} leads to {to}, which is another site. Explore that URL instead or, if it is a login page, pass --username and --password"
    )]
    #[non_exhaustive]
    LeavesTheSite {
        /// The start page.
        from: String,
        /// The origin that it leads to.
        to: String,
    },
    /// The start page stays empty while it is kept from these hosts.
    #[error("the start page stays empty while it is kept from {}", hosts_to_allow(.0))]
    StartPageStarved(Vec<BlockedHost>),
    /// The start page is an error page.
    #[error("{url} answered {status}. Check the URL, and that the site is up")]
    #[non_exhaustive]
    StartPageBroken {
        /// The start page.
        url: String,
        /// Its HTTP status.
        status: u16,
    },
    /// The browser or the site is unavailable.
    #[error("{}", advice_for(.0))]
    Browser(#[from] BrowserError),
    /// The login failed.
    #[error(transparent)]
    Login(LoginError),
    /// No test could be replayed, for this reason.
    #[error("{0}")]
    Unavailable(String),
    /// It was cancelled before it had a result.
    #[error("interrupted before there was a result; nothing was saved")]
    Interrupted,
}

impl From<LoginError> for ExploreError {
    fn from(error: LoginError) -> Self {
        match error {
            LoginError::Browser(error) => Self::Browser(error),
            other => Self::Login(other),
        }
    }
}

impl ExploreError {
    /// Whether the cause is in what was asked for, and not in the site or the browser.
    #[doc(hidden)]
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Site(_) | Self::LeavesTheSite { .. })
            || !self.needed_hosts().is_empty()
    }

    /// The blocked hosts without which it seems that the site cannot be explored.
    #[doc(hidden)]
    pub fn needed_hosts(&self) -> &[BlockedHost] {
        match self {
            Self::StartPageStarved(hosts) | Self::Login(LoginError::Blocked { hosts, .. }) => hosts,
            _ => &[],
        }
    }

    /// Whether it was cancelled.
    #[doc(hidden)]
    pub fn is_interrupted(&self) -> bool {
        matches!(self, Self::Interrupted)
    }
}

/// Names blocked hosts, and the flags that decide about them.
pub fn hosts_to_allow(hosts: &[BlockedHost]) -> String {
    let named: Vec<_> =
        hosts.iter().map(|host| format!("{} ({})", host.host, host.uses())).collect();
    let flags: Vec<_> = hosts.iter().map(|host| format!("--allow-host {}", host.host)).collect();
    format!(
        "{}. Pass {} for what you trust, or --reject-host for what the site can do without",
        named.join(" and "),
        flags.join(" ")
    )
}
