//! The agent-e2e home folder: where files go, the user's settings, safe writes, locks and rotation.
//!
//! Nothing is created until something is written. The crate does not know what a test is: site
//! files, reports and results are only text to it.

mod error;
mod file;
mod home;
mod key;
mod ledger;
mod runs;
mod settings;

pub use error::StoreError;
pub use file::{FileLock, MAX_FILE_BYTES, read_text, remove, write_if_changed, write_private};
pub use home::{HOME_VARIABLE, Home, HomeKind, lock_file_beside};
pub use key::Key;
pub use ledger::{Ledger, Ledgers};
pub use runs::RunFiles;
pub use settings::{Setting, Settings, Source};
