//! The flags and commands that involve a model. Doc comments here are the text of `--help`.

use clap::Args;
use e2e_config::HostPattern;

use super::VisitArgs;

/// What a model is told while it guides an exploration.
#[derive(Args, Default)]
#[command(next_help_heading = "With a model")]
pub(crate) struct Guidance {
    /// Say what matters most, in any language
    #[arg(long, value_name = "WORDS")]
    pub(crate) goal: Option<String>,
    /// Let the model submit forms, so that they become tests; for a staging site
    #[arg(long)]
    pub(crate) allow_writes: bool,
    /// Explore with the engine alone, although a model is configured
    #[arg(long, conflicts_with_all = ["goal", "allow_writes"])]
    pub(crate) no_model: bool,
    /// Do not check first that the model's provider answers
    #[arg(long)]
    pub(crate) skip_llm_preflight: bool,
}

#[derive(Args)]
pub(crate) struct ChatArgs {
    /// Let the model and its tests change data without asking; for a staging site
    #[arg(long)]
    pub(crate) allow_writes: bool,
    /// Do not check first that the model's provider answers
    #[arg(long)]
    pub(crate) skip_llm_preflight: bool,
    #[command(flatten)]
    pub(crate) visit: VisitArgs,
}

#[derive(Args)]
pub(crate) struct McpArgs {
    /// Let the agent and its tests change data without asking; for sites on your own machine or staging
    #[arg(long)]
    pub(crate) allow_writes: bool,
    /// Let pages reach this host too, and a new site there be opened without asking (repeatable)
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub(crate) allow_host: Vec<HostPattern>,
    /// Show the browser's window
    #[arg(long)]
    pub(crate) headed: bool,
}
