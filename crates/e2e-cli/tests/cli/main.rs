//! The `agent-e2e` binary, run as people run it.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod bad_input;
mod config;
mod exploring;
mod help;
mod interrupting;
mod list;
mod maintaining;
mod replaying;
mod sandbox;
mod schedule;
mod sites;
