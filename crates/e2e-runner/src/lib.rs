//! Replays a site file: a [`SiteConfig`] goes in, and events and a [`RunResult`] come out.
//!
//! ```no_run
//! # async fn replay() -> Result<(), Box<dyn std::error::Error>> {
//! use e2e_runner::{RunOptions, Runner, SiteConfig};
//!
//! let result = Runner::new(SiteConfig::load("shop.json")?, RunOptions::default())?.run().await;
//! println!("{} of {} passed", result.summary.passed, result.summary.total);
//! # Ok(())
//! # }
//! ```
//!
//! A failed test is a value, not an `Err`. The crate knows nothing of models, terminals or HTML.

mod api_attempt;
mod attempt;
mod browser_pool;
pub mod cache;
mod cleanup;
mod conclusion;
mod deployment;
#[doc(hidden)]
pub mod har;
mod hooks;
mod instrument;
mod masking;
mod options;
mod other_records;
mod plan;
mod prepare;
mod progress;
mod queue;
mod recovery;
mod retrying;
mod runner;
mod shard;
mod trace;
mod warnings;

pub use e2e_auth::{Credentials, LoginError, LoginSource, LoginState, Logins, StateError};
pub use e2e_browser::{Browser, BrowserError, LaunchOptions};
pub use e2e_config::SiteConfig;
pub use e2e_guard::WriteGuard;
pub use e2e_result::{
    RunEvent, RunResult, RunStatus, StepEvent, StepId, StepList, TestResult, TestStatus,
};
pub use e2e_secrets::BadTotpSecret;
pub use e2e_steps::{Confirmer, Scripts};
pub use options::{RunError, RunOptions};
pub use runner::Runner;
pub use shard::{Shard, ShardError};
pub use tokio_util::sync::CancellationToken;
pub use trace::TraceMode;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    conclusion::was_left_out,
    instrument::{Instrument, Moment},
    options::{FailureShortcuts, new_run_id},
    prepare::{advice_for, reach},
};
