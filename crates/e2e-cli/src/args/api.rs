//! The `api` commands. Doc comments here are the text of `--help`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::site::{SiteArgs, Who};

#[derive(Subcommand)]
pub(crate) enum ApiCommand {
    /// Read an API's description into a catalogue and a knowledge tree
    Import(ImportArgs),
    /// Write tests from the operations, and add those that pass to the site file
    Explore {
        #[command(flatten)]
        access: Access,
        /// Also create, change and delete records of its own
        #[arg(long)]
        allow_writes: bool,
        /// An operation that may make records although its kind is usually left alone (repeatable)
        #[arg(long, value_name = "OPERATION", requires = "allow_writes")]
        allow_op: Vec<String>,
        /// Try nothing new after this many seconds
        #[arg(long, value_name = "SECONDS", default_value = "1800")]
        time_limit: NonZeroU64,
    },
    /// List the operations, or describe one
    Ops {
        #[command(flatten)]
        access: Access,
        /// Only those with these words, or the one with this id or "METHOD /path"
        words: Vec<String>,
    },
    /// List or search the saved scripts
    Scripts {
        #[command(flatten)]
        access: Access,
        /// Only those that share a word with these, the most alike first
        words: Vec<String>,
    },
    /// Show the calls that lead to what you want, and send none
    Plan(MakeArgs),
    /// Make data: derive the calls, send them, and save them as a script
    Make(MakeArgs),
    /// Run a saved script
    Run {
        #[command(flatten)]
        access: Access,
        /// Its name
        script: String,
        #[command(flatten)]
        amount: Amount,
    },
    /// Turn a written test case into a script, run it, and sum up each check
    Case {
        #[command(flatten)]
        access: Access,
        /// A text file with the steps and the expected results
        file: PathBuf,
        /// Ask the model although this case has a script
        #[arg(long)]
        fresh: bool,
        /// After a failure, delete what was made, the last first
        #[arg(long)]
        cleanup: bool,
    },
}

/// A site, and what its API is called with. It has no `Debug`, because it holds the password.
#[derive(Args)]
pub(crate) struct Access {
    #[command(flatten)]
    pub(crate) who: Who,
    /// Print JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
    /// The name for ${auth.username} and ${auth.basic} [or AGENT_E2E_USERNAME, or the vault]
    #[arg(long, value_name = "NAME", help_heading = "Login")]
    username: Option<String>,
    /// Its password; other users of this machine can see a flag [or AGENT_E2E_PASSWORD]
    #[arg(long, allow_hyphen_values = true, help_heading = "Login")]
    password: Option<String>,
}

#[derive(Args)]
pub(crate) struct ImportArgs {
    #[command(flatten)]
    pub(crate) access: Access,
    /// A Swagger 2 or OpenAPI 3 file or URL, a HAR file, or a folder of code
    pub(crate) source: String,
    /// A header for this and all later calls, such as 'Authorization: Bearer ${env.TOKEN}' (repeatable)
    #[arg(long, value_name = "NAME: VALUE")]
    pub(crate) header: Vec<String>,
    /// The business line [default: the description's title]
    #[arg(long, value_name = "NAME")]
    pub(crate) line: Option<String>,
    /// The service among the site's "origins" that it describes; with a URL, that is added
    #[arg(long, value_name = "NAME[=URL]")]
    pub(crate) origin: Option<String>,
}

#[derive(Args)]
pub(crate) struct MakeArgs {
    #[command(flatten)]
    pub(crate) access: Access,
    /// What you want, in any language
    #[arg(required_unless_present = "op")]
    pub(crate) intent: Option<String>,
    /// The operation to call: "POST /path", or its id
    #[arg(long, value_name = "OPERATION")]
    pub(crate) op: Option<String>,
    #[command(flatten)]
    pub(crate) amount: Amount,
    /// Derive the calls although a script has them
    #[arg(long)]
    pub(crate) fresh: bool,
    /// Do without the model, although one is configured
    #[arg(long)]
    pub(crate) no_model: bool,
}

/// How many chains, and with what.
#[derive(Args)]
pub(crate) struct Amount {
    /// A field's value; KEY=A,B makes one chain for each, in every combination (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
    /// How many chains for each combination
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) count: NonZeroUsize,
    /// How many chains run at once
    #[arg(long, value_name = "N", default_value = "4")]
    pub(crate) concurrency: NonZeroUsize,
    /// After a failure, delete what was made, the last first
    #[arg(long)]
    pub(crate) cleanup: bool,
}

impl ApiCommand {
    pub(crate) fn access(&self) -> &Access {
        match self {
            Self::Import(ImportArgs { access, .. })
            | Self::Plan(MakeArgs { access, .. })
            | Self::Make(MakeArgs { access, .. })
            | Self::Explore { access, .. }
            | Self::Ops { access, .. }
            | Self::Scripts { access, .. }
            | Self::Run { access, .. }
            | Self::Case { access, .. } => access,
        }
    }
}

impl Access {
    pub(crate) fn site(&self) -> SiteArgs {
        SiteArgs {
            who: self.who.clone(),
            username: self.username.clone(),
            password: self.password.clone(),
            ..SiteArgs::default()
        }
    }
}
