//! Turns a [`RunResult`](e2e_result::RunResult) into HTML, JSON, JUnit XML and text for a terminal,
//! merges the results of shards, and writes a site as a Playwright project.
//!
//! ```
//! fn save(result: &e2e_result::RunResult) -> Result<(), Box<dyn std::error::Error>> {
//!     std::fs::write("report.html", e2e_reporter::html(result)?)?;
//!     std::fs::write("junit.xml", e2e_reporter::junit(result)?)?;
//!     Ok(())
//! }
//! ```
//!
//! Whatever a page said stays text in each of them. The crate writes no files and reads only
//! screenshots. It does not know about browsers or the runner.

mod audit;
mod chat;
#[doc(hidden)]
pub mod filters;
mod github;
mod html;
mod inert;
mod json;
mod junit;
mod language;
mod merge;
#[doc(hidden)]
pub mod playwright;
mod refusals;
mod staleness;
mod table;
mod text;
mod words;

pub use audit::audit_html;
pub use html::{html, html_in};
pub use json::{audit_json, json};
pub use junit::junit;
pub use language::Language;
pub use merge::merge_shards;
pub use text::summary_text;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    audit::{audit_text, round_name},
    chat::{chat_text, fitted, inert_chat},
    github::{github_annotations, github_summary},
    html::{STYLES, failure_html},
    inert::{inert_line, inert_text},
    json::any_json,
    language::{CHINESE, Translations, Translator},
    merge::merge_shards_of,
    staleness::{Expected, LONGEST_RUN_GAP},
    table::table,
    text::failure_text,
    words::{
        Word, cache_line, count, counts, duration, headline, model_line, phase_name, stop_reason,
        tally, verdict,
    },
};

/// A report could not be rendered.
#[derive(Debug, thiserror::Error)]
#[error("cannot render the {format} report: {cause}")]
pub struct RenderError {
    format: &'static str,
    cause: String,
}

impl RenderError {
    fn new(format: &'static str, cause: impl ToString) -> Self {
        Self { format, cause: cause.to_string() }
    }
}
