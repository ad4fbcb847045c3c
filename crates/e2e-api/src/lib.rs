//! Test data from an API's description: a catalogue of operations, plans that work backwards from
//! what is wanted, running those plans, and keeping what worked as scripts and as knowledge.
//!
//! All of it is deterministic. The crate knows nothing of models.
//!
//! It serves agent-e2e's other crates, and promises no API of its own.

mod answer;
mod api;
mod batch;
mod caller;
mod catalogue;
mod describe;
mod envelope;
mod error;
mod explore;
mod extraction;
mod form;
mod import;
mod index;
mod input;
mod intent;
mod knowledge;
mod lists;
mod maker;
mod markdown;
mod notes;
mod plan;
mod profile;
mod record_table;
mod report;
mod schema;
mod scripts;
mod source;
mod tool_list;
mod words;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    api::Api,
    batch::{Batch, combinations},
    caller::{CallContext, Event},
    catalogue::{CATALOGUE_VERSION, Operation, check_version},
    error::ApiError,
    explore::{ExploreOptions, Suite},
    form::FormField,
    import::{ImportOptions, Imported, SKIPPED_FOLDERS, Source, SourceFile, route_files},
    intent::VERBS,
    knowledge::SOURCE_MARK,
    maker::PlanRunner,
    markdown::without_source,
    notes::{Lesson, Rule},
    plan::{Goal, Plan},
    record_table::RecordTable,
    report::{Chain, ChainError, ChainErrorKind, CheckResult, MADE_VERSION, Made, Record},
    scripts::ScriptMatch,
    words::{hash, slug, stem, tokens, without},
};
