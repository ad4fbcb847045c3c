//! The `agent-e2e` binary, run as people run it.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod accounts;
mod api_importing;
mod api_making;
mod api_modelling;
mod api_steps;
mod api_wrapped;
mod bad_input;
mod boundary;
mod caching;
mod config;
mod crashing;
mod entries;
mod exploring;
mod export;
mod fanout;
mod fuzzing;
mod gated;
mod hand_written;
mod harmless;
mod help;
mod importing;
mod interrupting;
mod isolation;
mod list;
mod logging_in;
mod maintaining;
mod mall;
mod manual;
mod modelling;
mod portal;
mod remote;
mod replaying;
mod resuming;
mod sandbox;
mod schedule;
mod serving;
mod sharding;
mod sites;
mod staleness;
mod stored;
mod storing;
mod vault;
