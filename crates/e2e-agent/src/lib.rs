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
pub use backend::{Assistant, Wish, read_routes};
pub use chat::{Chat, ChatError};
pub use guide::{Guide, Guided};
pub use harness::Limits;
pub use host::{AgentEvent, Person, Project, Projects, Reach};
pub use mcp::serve_mcp;
pub use scenario::Scenario;
pub use view::LiveView;
