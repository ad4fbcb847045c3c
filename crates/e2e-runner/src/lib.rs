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

mod attempt;
pub mod cache;
mod calling;
mod conclusion;
mod fleet;
mod hooks;
mod instrument;
mod masking;
mod options;
mod plan;
mod prepare;
mod queue;
mod recovery;
mod retrying;
mod runner;
mod shard;

pub use e2e_auth::{Credentials, LoginSource, LoginState, Logins};
pub use e2e_browser::{Browser, LaunchOptions};
pub use e2e_config::SiteConfig;
pub use e2e_result::{RunEvent, RunResult, RunStatus, TestResult, TestStatus};
pub use e2e_steps::{Confirmer, Scripts, WriteGuard};
pub use instrument::{Instrument, Moment};
pub use options::{RunError, RunOptions, new_run_id};
pub use prepare::{advice_for, reach};
pub use runner::Runner;
pub use shard::{Shard, ShardError};
pub use tokio_util::sync::CancellationToken;
