//! `knowledge` and `analyse`. Doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::site::{SiteArgs, Who};

#[derive(Subcommand)]
pub(crate) enum KnowledgeCommand {
    /// File what documents, code and traffic say under the site's domains
    Add {
        #[command(flatten)]
        who: Who,
        /// Markdown, text, HTML, Word, CSV or Excel files, HAR files, access logs or folders [default: every known source]
        sources: Vec<PathBuf>,
        /// Print JSON, and nothing else, on standard output
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(crate) struct AnalyseArgs {
    #[command(flatten)]
    pub(crate) site: SiteArgs,
    /// The requirements, as Markdown, text, HTML, Word, CSV or Excel
    pub(crate) file: PathBuf,
    /// The earlier version to compare it with
    #[arg(long, value_name = "FILE|GIT-REF")]
    pub(crate) since: Option<String>,
    /// Turn the cases into tests, and run those and the affected ones; they write to the site
    #[arg(long)]
    pub(crate) run: bool,
    /// Write no new case, although a model is configured
    #[arg(long)]
    pub(crate) no_model: bool,
    /// Print the strategy as JSON, and nothing else, on standard output
    #[arg(long)]
    pub(crate) json: bool,
}
