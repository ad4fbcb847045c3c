//! Pure judgement: an assertion and an observation give a verdict, and a fault is excused or not.
//!
//! The crate does no I/O and does not know how anything was observed.
//!
//! It serves agent-e2e's other crates, and promises no API of its own.

mod address;
mod breakdown;
mod fault;
mod list;
mod rendering;
mod response;
mod schema;
mod text;
mod verdict;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    breakdown::{PageText, has_broken_down, is_error_message},
    fault::{ApiOutcome, Fault, api_outcome, error_in},
    list::{
        CapturedList, Cell, FEWEST_TO_JUDGE, Labelled, List, RecordText, Row, Sample,
        distinct_values, is_in_order, judge_list, kind_of,
    },
    rendering::{KeyLikeness, RenderingFault, is_raw_value, key_likeness, rendering_fault},
    response::{Response, extract, judge_response, part_of},
    schema::{NamedSchemas, Violation, violations},
    text::normalize,
    verdict::{
        Control, Observation, Subject, Verdict, judge, judge_in_group, needs_a_match,
        needs_settled_page, quoted, subject_of,
    },
};
