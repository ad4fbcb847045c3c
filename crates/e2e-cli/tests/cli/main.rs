//! The `agent-e2e` binary, run as people run it.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod accounts;
mod api_importing;
mod api_making;
mod api_modelling;
mod api_steps;
mod bad_input;
mod boundary;
mod caching;
mod config;
mod exploring;
mod export;
mod fanout;
mod help;
mod importing;
mod interrupting;
mod list;
mod logging_in;
mod maintaining;
mod mall;
mod modelling;
mod portal;
mod replaying;
mod sandbox;
mod schedule;
mod serving;
mod sites;
mod vault;
