//! A client for OpenAI-compatible chat completions with tools. It holds no prompts, and knows nothing
//! of the rest of agent-e2e.

mod client;
mod error;
mod message;
mod provider_error;
mod reply;
mod stream;

pub use client::{Client, Endpoint};
pub use error::LlmError;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    client::{Patience, Usage},
    message::{Message, Tool, ToolCall},
    reply::Reply,
};
