//! The command line. Doc comments here are the text of `--help`.

mod access;
mod api;
mod endpoint;
mod knowledge;
mod model;
mod options;
mod server;
mod shard;
mod site;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand};
use e2e_runner::Shard;

pub(crate) use self::access::{AuthCommand, DomainsCommand, Hosts};
pub(crate) use self::api::{Amount, ApiCommand, MakeArgs};
pub(crate) use self::knowledge::{AnalyseArgs, KnowledgeCommand};
pub(crate) use self::model::{CacheCommand, Caching, ChatArgs, Guidance, McpArgs};
pub(crate) use self::server::{BotCommand, Notify, ServeArgs};
pub(crate) use self::site::{SiteArgs, Who};
use crate::exit;

const DEFAULT_DEPTH: usize = 5;

/// Explores a web site once, writes its tests as JSON and replays them in Chromium.
#[derive(Parser)]
#[command(name = "agent-e2e", bin_name = "agent-e2e", version, max_term_width = 100)]
#[command(after_help = format!("Start with: agent-e2e run https://your-site.example\n\n{}", exit::HELP))]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Replay a site's tests and write a report; a new URL is explored first
    #[command(after_help = exit::HELP)]
    Run(RunArgs),
    /// Explore a site and add what is new to its tests
    Explore(ExploreArgs),
    /// Serve a web console for the sites, tests, runs and test data of the home folder
    Serve(ServeArgs),
    /// Take requests from a chat service
    #[command(subcommand)]
    Bot(BotCommand),
    /// Print a page's controls, each with a target to paste into a test
    Inspect(InspectArgs),
    /// Turn what you do in a browser into a test
    Record(RecordArgs),
    /// Move a site's pages into several files
    Split {
        /// A site id, a URL or the path of a site file
        site: String,
    },
    /// Measure how many injected faults a site's tests catch
    Audit(AuditArgs),
    /// Propose new assertions for tests that an intended change made red
    Review(ReviewArgs),
    /// Change and run a site's tests in a conversation with a model
    Chat(ChatArgs),
    /// Serve the tools to a coding agent, over MCP on standard input and output
    Mcp(McpArgs),
    /// Make test data and server-side tests from an API's description
    #[command(subcommand)]
    Api(ApiCommand),
    /// Keep what documents, code and traffic say about a site
    #[command(subcommand)]
    Knowledge(KnowledgeCommand),
    /// Write a test strategy for a requirements document, and test what has changed in it
    Analyse(AnalyseArgs),
    /// Combine the results of a run's shards
    #[command(subcommand)]
    Report(ReportCommand),
    /// Write a site's tests for another tool
    #[command(subcommand)]
    Export(ExportCommand),
    /// Store, inspect or remove a site's logins
    #[command(subcommand)]
    Auth(AuthCommand),
    /// Decide which other hosts a site's pages may reach
    #[command(subcommand)]
    AllowedDomains(DomainsCommand),
    /// List, count or remove the recordings of natural-language steps
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Make a .agent-e2e folder here, for a project to keep its tests in git
    Init {
        /// Also write a GitHub Actions workflow that runs them
        #[arg(long)]
        github_actions: bool,
    },
    /// List the sites, or the tests of one
    List {
        /// A site id, a URL or the path of a site file
        site: Option<String>,
    },
    /// Print the JSON Schema of the site file, or of another format
    Schema {
        #[arg(value_enum, default_value = "site")]
        format: Format,
    },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Change settings by answering questions, or set or show them
    Config {
        #[command(subcommand)]
        action: Option<ConfigCommand>,
    },
    /// Manage the browser
    #[command(subcommand)]
    Browser(BrowserCommand),
    /// Print a crontab line that runs a site's tests
    Schedule {
        /// A site id, a URL or the path of a site file
        site: String,
        /// Minute, hour, day of month, month and day of week, such as "0 9 * * 1"
        #[arg(long, value_name = "EXPRESSION")]
        cron: String,
        /// Have the runs tell a chat group when they fail or recover
        #[arg(long, value_name = "SERVICE", value_enum)]
        notify: Option<Notify>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Site,
    Pages,
    Script,
    Result,
    Audit,
}

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// Set one key
    Set {
        /// One of the keys that `config show` lists
        key: String,
        /// The new value; "" removes the key
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Show the settings in effect, the keys that can be set and where data is kept
    Show,
}

#[derive(Subcommand)]
pub(crate) enum BrowserCommand {
    /// Download Chrome for Testing's headless shell
    Install,
}

#[derive(Subcommand)]
pub(crate) enum ReportCommand {
    /// Make one result and report; a missing, repeated or mismatched shard fails it
    Merge(MergeArgs),
}

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// The JSON result of each shard, or the folder that its --output wrote
    #[arg(value_name = "FILE", required = true)]
    pub(crate) files: Vec<PathBuf>,
    /// Write report.html, result.json and junit.xml here, and not the first two in the home folder
    #[arg(long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum ExportCommand {
    /// Write a Playwright Test project
    Playwright(ExportArgs),
}

#[derive(Args)]
pub(crate) struct ExportArgs {
    /// A site id, a URL or the path of a site file
    pub(crate) site: String,
    /// Use this one of the site's "environments"
    #[arg(long, value_name = "NAME")]
    pub(crate) env: Option<String>,
    /// The project's folder [default: playwright-SITE]
    #[arg(long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Replace files that were edited since the last export
    #[arg(long)]
    pub(crate) force: bool,
    /// Print the folder, the files and what was not exported as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Take only the tests with one of these tags (repeatable, or separated by commas)
    #[arg(long, value_name = "TAG", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub(crate) tag: Vec<String>,
    /// Skip these pages or tests (repeatable, or separated by commas)
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub(crate) skip: Vec<String>,
    /// Take only the tests that failed in the last run
    #[arg(long, conflicts_with_all = ["output", "shard", "resume"])]
    pub(crate) last_failed: bool,
    /// Further attempts for a failed test [default: 0; in CI 1, for tests that sent no write]
    #[arg(long, value_name = "N")]
    pub(crate) retries: Option<u32>,
    /// Skip the remaining tests after this many have failed
    #[arg(long, value_name = "N")]
    pub(crate) max_failures: Option<NonZeroUsize>,
    /// Run part I of N. "auto" reads GitLab's variables, and "auto/N" a Kubernetes Indexed Job's
    #[arg(long, value_name = "I/N", value_parser = shard::parse)]
    pub(crate) shard: Option<Shard>,
    /// Run only what the last run left, if it was interrupted or killed, and report the whole
    #[arg(long)]
    pub(crate) resume: bool,
    /// Which tests get a film strip in the report, and a trace.zip for Playwright's viewer
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    pub(crate) trace: Tracing,
    /// Write the report, the result, the screenshots and the traces here instead of in the home folder
    #[arg(long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// Tell the group at AGENT_E2E_NOTIFY_URL if the run fails, or passes after a failure
    #[arg(long, value_name = "SERVICE", value_enum)]
    pub(crate) notify: Option<Notify>,
    /// Allow blocked hosts of static files, ask about others, and run the tests that lacked them again
    #[arg(long)]
    pub(crate) repair_allowed_domains: bool,
    #[command(flatten)]
    pub(crate) site: SiteArgs,
    #[command(flatten)]
    pub(crate) reach: Reach,
    #[command(flatten)]
    pub(crate) guidance: Guidance,
    #[command(flatten)]
    pub(crate) caching: Caching,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Tracing {
    Off,
    #[default]
    Failed,
    On,
}

#[derive(Args)]
pub(crate) struct InspectArgs {
    #[command(flatten)]
    pub(crate) site: SiteArgs,
    /// The page, as a test's "path" names it
    pub(crate) path: String,
    /// Print the page and its controls as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct RecordArgs {
    #[command(flatten)]
    pub(crate) site: SiteArgs,
    /// The page to start from [default: the site's start page]
    pub(crate) path: Option<String>,
    /// The test's name [default: made from its last click]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) id: Option<String>,
    /// Use the live view, also where a window could open
    #[arg(long)]
    pub(crate) live_view: bool,
    /// Keep what you type as it is, and put ${random} into none of it
    #[arg(long)]
    pub(crate) keep_values: bool,
}

#[derive(Args)]
pub(crate) struct AuditArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Exit with 1 if a smaller share is caught, or on a false alarm; write 90, 90% or 0.9
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub(crate) min_score: Option<f64>,
    /// Write audit.html and audit.json here instead of in the home folder
    #[arg(long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// Print the result as JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) site: SiteArgs,
}

/// A share, in percent. 0.9 is taken for 90, since as a percentage it could never fail.
fn percentage(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(share @ 0.0..=1.0) if !text.ends_with('%') => Ok((share * 1000.0).round() / 10.0),
        Ok(percent @ 0.0..=100.0) => Ok(percent),
        _ => Err("give a percentage from 0 to 100".to_owned()),
    }
}

#[derive(Args)]
pub(crate) struct ReviewArgs {
    #[command(flatten)]
    pub(crate) selection: Selection,
    /// Accept every proposal without asking
    #[arg(long)]
    pub(crate) accept: bool,
    #[command(flatten)]
    pub(crate) site: SiteArgs,
}

/// Which tests are replayed, and where.
#[derive(Args)]
pub(crate) struct Selection {
    /// Take only these pages or tests (repeatable, or separated by commas)
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    pub(crate) only: Vec<String>,
    /// Replay the same tests against another deployment
    #[arg(long, value_name = "URL")]
    pub(crate) base_url: Option<String>,
}

#[derive(Args)]
pub(crate) struct ExploreArgs {
    #[command(flatten)]
    pub(crate) site: SiteArgs,
    #[command(flatten)]
    pub(crate) reach: Reach,
    #[command(flatten)]
    pub(crate) scope: Scope,
    #[command(flatten)]
    pub(crate) guidance: Guidance,
}

/// What `explore` can be told and `run` cannot.
#[derive(Args)]
#[command(next_help_heading = "Exploring")]
pub(crate) struct Scope {
    /// Open only pages at or below this path (repeatable; saved in the site file)
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) include: Vec<String>,
    /// Never open pages at or below this path (repeatable; saved in the site file)
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) exclude: Vec<String>,
    /// Stop exploring after this long, and save what there is [default: 300, or 900 with --allow-writes]
    #[arg(long, value_name = "SECONDS")]
    pub(crate) time_limit: Option<NonZeroU32>,
    /// Begin anew, and not from where an exploration that was cut short stopped
    #[arg(long)]
    pub(crate) restart: bool,
    /// Say what is made of each page and each control
    #[arg(long)]
    pub(crate) verbose: bool,
}

/// How far `run` and `explore` go.
#[derive(Args)]
pub(crate) struct Reach {
    /// How many links to follow from the start page, which is 0
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DEPTH, help_heading = "Exploring")]
    pub(crate) depth: usize,
    /// Stop exploring at this many pages
    #[arg(long, value_name = "N", help_heading = "Exploring")]
    pub(crate) max_pages: Option<NonZeroUsize>,
}
