//! The flags that say how a site is reached. Doc comments here are the text of `--help`.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use e2e_config::{HostPattern, is_plain_name};
use url::Url;

use super::endpoint;

/// Each session is a browser process, so more than this is a slip of the finger.
const MAX_CONCURRENCY: u64 = 64;

/// A site, one of its deployments and one of its accounts.
#[derive(Args, Clone, Default)]
pub(crate) struct Who {
    /// A site id, a URL or the path of a site file
    pub(crate) site: String,
    /// Use this one of the site's "environments"
    #[arg(long, value_name = "NAME")]
    pub(crate) env: Option<String>,
    /// Use this account; "anonymous" is signed out
    #[arg(long = "as", value_name = "ACCOUNT", value_parser = plain_name)]
    pub(crate) account: Option<String>,
}

/// What every command that opens a site takes. It has no `Debug`, because it holds the password.
#[derive(Args, Clone, Default)]
pub(crate) struct SiteArgs {
    #[command(flatten)]
    pub(crate) who: Who,
    /// How many pages are open at once [default: one more than the cores, at most 8]
    #[arg(long, value_name = "N", hide_default_value = true)]
    #[arg(default_value_t = e2e_runner::RunOptions::default().concurrency)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_CONCURRENCY))]
    pub(crate) concurrency: usize,
    /// Do not check first that the site answers
    #[arg(long)]
    pub(crate) skip_url_preflight: bool,
    /// Show the browser's window
    #[arg(long)]
    pub(crate) headed: bool,
    /// Use the Chromium at this ws:// or http:// DevTools address (repeatable)
    #[arg(long, value_name = "URL", value_parser = endpoint::BrowserUrl, conflicts_with = "headed")]
    pub(crate) browser_url: Vec<Url>,
    /// Let pages reach this host too (repeatable; saved in the site file when exploring)
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub(crate) allow_host: Vec<HostPattern>,
    /// Go on without this blocked host (repeatable; saved in the site file when exploring)
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub(crate) reject_host: Vec<HostPattern>,
    /// The name to log in with; once it works, the login is kept in the vault [or AGENT_E2E_USERNAME]
    #[arg(long, value_name = "NAME", help_heading = "Login")]
    pub(crate) username: Option<String>,
    /// Its password; other users of this machine can see a flag [or AGENT_E2E_PASSWORD, or asked for]
    #[arg(long, allow_hyphen_values = true, help_heading = "Login")]
    pub(crate) password: Option<String>,
    /// The key of its authenticator app, in base 32 or as a URL [or AGENT_E2E_TOTP_SECRET]
    #[arg(long, value_name = "KEY", help_heading = "Login")]
    pub(crate) totp_secret: Option<String>,
    /// One code from that app; the login's state is then kept instead of the password
    #[arg(long, value_name = "CODE", help_heading = "Login")]
    pub(crate) otp: Option<String>,
}

pub(super) fn plain_name(text: &str) -> Result<String, &'static str> {
    if is_plain_name(text) { Ok(text.to_owned()) } else { Err("use A to Z, digits, - and _") }
}
