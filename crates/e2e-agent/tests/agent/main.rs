//! The tools and the harness, with a scripted model and a real browser.
#![allow(clippy::unwrap_used)]

mod acting;
mod bench;
mod budgets;
mod diagnostics;
mod editing;
mod hostile;
mod snapshots;
mod watching;
