//! Makes values that fit a field, and reads what a server's refusal asks of them.
//!
//! A field is a name, a type and some constraints, so it may be an API's input or a form's control.
//! The crate knows nothing of OpenAPI, HTTP clients or browsers, and does no I/O. It serves
//! agent-e2e's other crates, and promises nothing to others.

mod field;
mod hints;
mod messages;
mod pattern;
mod refusal;
mod samples;
mod texts;
pub mod words;

pub use field::{Field, Kind};
pub use hints::{choices_in, limits_in};
pub use pattern::shaped_like;
pub use refusal::Refusal;
pub use samples::{literal, samples};
