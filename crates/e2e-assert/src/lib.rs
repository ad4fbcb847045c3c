//! Pure judgement: an assertion and an observation give a verdict, and a fault is excused or not.
//!
//! The crate does no I/O and does not know how anything was observed.

mod fault;
mod response;
mod text;
mod verdict;

pub use fault::{ApiOutcome, Fault, api_outcome};
pub use response::{Response, extract, judge_response, part_of};
pub use text::normalize;
pub use verdict::{Control, Observation, Subject, Verdict, judge, needs_settled_page, subject_of};
