//! A client for OpenAI-compatible chat completions with tools. It holds no prompts, and knows nothing
//! of the rest of agent-e2e.

mod client;
mod error;
mod message;
mod reply;
mod verdict;

pub use client::{Client, Endpoint, Patience, Usage};
pub use error::LlmError;
pub use message::{Message, Tool, ToolCall};
pub use reply::Reply;
