//! Test data from an API's description: a catalogue of operations, plans that work backwards from
//! what is wanted, running those plans, and keeping what worked as scripts and as knowledge.
//!
//! All of it is deterministic. The crate knows nothing of models.

mod api;
mod batch;
mod catalogue;
mod envelope;
mod error;
mod import;
mod input;
mod knowledge;
mod library;
mod maker;
mod notes;
mod outcome;
mod plan;
mod sample;
mod schema;
mod source;
mod words;

pub use api::Api;
pub use batch::{Batch, combinations};
pub use catalogue::{CATALOGUE_VERSION, Operation};
pub use error::ApiError;
pub use import::{ImportOptions, Imported, Source, SourceFile, route_files};
pub use library::Found;
pub use maker::{Caller, Event, Maker};
pub use notes::{Lesson, Rule};
pub use outcome::{Chain, CheckResult, MADE_VERSION, Made, Record, Setback, SetbackKind};
pub use plan::{Goal, Plan};
