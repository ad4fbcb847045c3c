//! What documents say about a site: reading them, filing their facts in the knowledge tree, and
//! finding what each requirement touches.
//!
//! All of it is deterministic. The crate knows nothing of models.
//!
//! It serves agent-e2e's other crates, and promises only what `e2e-project` re-exports.

mod analysing;
mod changes;
mod code;
mod document;
mod facts;
mod filing;
mod privacy;
mod strategy;
mod subjects;
mod traffic;
mod words;

pub use self::filing::{Filed, FiledSource};
pub use self::strategy::{Case, Change, Gap, Requirement, Strategy, Verdict};

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    analysing::{CASE_TAG, analyse, briefing},
    document::Document,
    filing::add_sources,
    strategy::STRATEGY_VERSION,
};
