//! Every prompt and tool that a model gets: guided exploring, `act`, making data, chat, and an MCP server.
//!
//! A model never judges. What it adds is replayed by the runner and saved as plain steps. The crate
//! knows nothing of terminals.

mod actor;
mod answer;
mod backend;
mod chat;
mod digest;
mod driver;
mod fence;
mod guide;
mod harness;
mod history;
mod host;
mod mcp;
mod prompts;
mod scenario;
mod snapshot;
mod tools;
mod view;
mod workshop;

pub use actor::Actor;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    backend::{Assistant, Wish, read_routes},
    chat::{Chat, ChatError},
    guide::{Guide, Guided},
    harness::Limits,
    host::{AgentEvent, Person, Project, Projects, Reach},
    mcp::serve_mcp,
    scenario::Scenario,
    view::LiveView,
};
