//! Explores a site without changing its records, writes tests for what it finds, and replays each before it
//! is kept. It also audits a suite, by breaking pages in the browser and counting what is caught.
//!
//! ```no_run
//! # async fn explore() -> Result<(), Box<dyn std::error::Error>> {
//! use e2e_explorer::{Auditor, ExploreOptions, Explorer};
//! use e2e_runner::{Browser, LaunchOptions, RunOptions, SiteConfig};
//!
//! let browser = Browser::launch(&LaunchOptions::default()).await?;
//! let site = SiteConfig::new("shop", "http://localhost:8000");
//! let site = Explorer::new(site, ExploreOptions::default()).explore(&browser).await?.site;
//! std::fs::write("shop.json", serde_json::to_string_pretty(&site)?)?;
//!
//! let audit = Auditor::new(site, RunOptions::default())?.audit(&browser).await?;
//! println!("caught {} of {} faults", audit.caught, audit.injected);
//! # Ok(())
//! # }
//! ```
//!
//! The crate knows nothing of models, terminals or the home folder.

mod assertions;
mod audit;
mod bounds;
mod checkpoint;
mod crawl;
mod data_requests;
mod discovery;
mod draft;
mod excuses;
mod explorer;
mod feeds;
mod frontier;
mod interaction;
mod languages;
mod lifecycle;
mod likeness;
mod links;
mod lists;
mod lock;
mod missed_hosts;
mod names;
mod observe;
mod options;
#[doc(hidden)]
pub mod outline;
mod permissions;
mod pool;
mod privacy;
mod proposals;
#[doc(hidden)]
pub mod recorder;
mod replay;
mod resuming;
mod review;
mod route;
mod safe_requests;
mod scenario;
mod shape;
mod slowness;
mod stable;
mod start;
mod survey;
mod symptoms;
mod tab;
mod verify;
mod writes;

pub use audit::Auditor;
pub use explorer::{Explored, Explorer};
pub use options::{ExploreError, ExploreOptions};

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    checkpoint::Checkpoint,
    lock::{LockError, LockFile},
    names::{slug, unique},
    options::hosts_to_allow,
    privacy::Privacy,
    review::{Proposal, Review, Reviewer, TestBody},
    scenario::Scenario,
    start::new_site,
    verify::{says_not_kept, unverified},
};
