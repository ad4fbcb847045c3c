//! The `agent-e2e` binary, run as people run it.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod accounts;
mod bad_input;
mod boundary;
mod caching;
mod config;
mod exploring;
mod fanout;
mod help;
mod importing;
mod interrupting;
mod list;
mod logging_in;
mod maintaining;
mod modelling;
mod portal;
mod replaying;
mod sandbox;
mod schedule;
mod serving;
mod sites;
mod vault;
