//! The web console and the WeCom bot. Both turn a person's request into an operation of `e2e-project`,
//! run it as a job that outlives the request, and show how that goes.
//!
//! The crate writes no file itself, and holds no model code. It serves agent-e2e's command, and promises no API of its own.

mod bot;
mod console;
mod job;
mod queue;
mod task;
mod wording;

// Only for agent-e2e's command.
#[doc(hidden)]
pub use self::{
    bot::{BotOptions, Place, run_wecom_bot},
    console::{Console, ConsoleOptions},
};
