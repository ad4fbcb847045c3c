//! The agent-e2e home folder: where files go, the user's settings, safe writes, locks and rotation.
//!
//! Nothing is created until something is written. The crate does not know what a test is: site
//! files, reports and results are only text to it.
//!
//! It serves agent-e2e's other crates, and promises no API of its own.

mod error;
mod file;
mod home;
mod key;
mod ledger;
mod platform;
mod proxy;
mod runs;
mod settings;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    error::StoreError,
    file::{
        FileLock, MAX_FILE_BYTES, decode, read_bytes, read_text, remove, write_bytes_if_changed,
        write_if_changed, write_private,
    },
    home::{HOME_VARIABLE, Home, HomeKind, lock_file_beside},
    key::Key,
    ledger::{Ledger, Ledgers},
    platform::is_open_to_others,
    proxy::is_proxy_exception,
    runs::RunFiles,
    settings::{Setting, Settings, Source},
};
