//! Logins in a real browser, against small sites on loopback.
#![allow(clippy::unwrap_used)]

mod basic;
mod forms;
mod refusals;
mod sessions;
mod site;
mod ways;
