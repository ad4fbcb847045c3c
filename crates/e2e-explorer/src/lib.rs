//! Explores a site without changing it, writes tests for what it finds, and replays each before it
//! is kept. It also audits a suite, by breaking pages in the browser and counting what is caught.
//!
//! The crate knows nothing of models, terminals or the home folder.

mod assertions;
mod audit;
mod crawl;
mod draft;
mod explorer;
mod frontier;
mod interaction;
mod likeness;
mod lock;
mod names;
mod observe;
mod options;
pub mod outline;
mod pool;
mod privacy;
mod proposals;
mod replay;
mod review;
mod route;
mod shape;
mod stable;
mod start;
mod starving;
mod survey;
mod tab;
mod verify;

pub use audit::Auditor;
pub use explorer::{Explored, Explorer};
pub use lock::{LockError, LockFile};
pub use names::{slug, unique};
pub use options::{ExploreError, ExploreOptions, hosts_to_allow};
pub use privacy::Privacy;
pub use review::{Proposal, Review, Reviewer, TestBody};
pub use start::new_site;
