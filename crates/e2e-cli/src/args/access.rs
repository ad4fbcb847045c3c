//! The commands for logins and hosts. Doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use e2e_config::HostPattern;
use url::Url;

use super::site::{SiteArgs, Who, plain_name};

#[derive(Subcommand)]
pub(crate) enum AuthCommand {
    /// Log in by hand in a window or a live view, through single sign-on, a second factor or a captcha
    Login {
        #[command(flatten)]
        who: Who,
        /// Keep the state under this name, and refresh it after each run
        #[arg(long, value_name = "NAME", value_parser = plain_name)]
        session: Option<String>,
    },
    /// Take the site's login from a running Chrome, or from a file
    Import {
        #[command(flatten)]
        who: Who,
        /// A Playwright storageState file, or one from `auth export`
        #[arg(conflicts_with = "browser_url")]
        file: Option<PathBuf>,
        /// The remote debugging address of a Chrome, such as http://127.0.0.1:9222
        #[arg(long, value_name = "URL", value_parser = super::endpoint::BrowserUrl)]
        browser_url: Option<Url>,
        /// Keep the state under this name, and refresh it after each run
        #[arg(long, value_name = "NAME", value_parser = plain_name)]
        session: Option<String>,
    },
    /// Write the login, not encrypted, for AGENT_E2E_AUTH_STATE
    Export {
        #[command(flatten)]
        site: SiteArgs,
        /// Write this file, which only you can read, instead of standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Take the login from copies of a Chrome profile
    Profile {
        #[command(flatten)]
        who: Who,
        /// The profile's name, or its folder
        #[arg(long, value_name = "NAME|PATH")]
        profile: String,
    },
    /// Try the login, and say how tests can share it
    Doctor {
        #[command(flatten)]
        site: SiteArgs,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove an account's reference, and all that is stored for it
    Clear {
        #[command(flatten)]
        who: Who,
    },
}

#[derive(Subcommand)]
pub(crate) enum DomainsCommand {
    /// Show the allowed and rejected hosts, and the blocked ones with their evidence
    Inspect {
        #[command(flatten)]
        hosts: Hosts,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Let pages reach a host; with none, ask about each blocked one
    Approve(Hosts),
    /// Keep a host blocked, and stop suggesting it
    Reject(Hosts),
    /// Take a host out of the allowed and the rejected ones
    Remove(Hosts),
}

#[derive(Args)]
pub(crate) struct Hosts {
    /// A site id, a URL or the path of a site file
    pub(crate) site: String,
    /// A host with any port, a host:port, or *.example.com
    #[arg(value_name = "HOST")]
    pub(crate) hosts: Vec<HostPattern>,
}
