//! Runs in a real browser, against small sites on loopback.
#![allow(clippy::unwrap_used)]

mod deployments;
mod hooks;
mod logins;
mod observing;
mod other_records;
mod outages;
mod replay;
mod results;
mod scheduling;
mod selection;
