//! What can go wrong with the home folder.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to find, read or write stored data. Each message ends with the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The user has no home folder.
    #[error("cannot find your home folder. Set AGENT_E2E_HOME to a folder for agent-e2e's data.")]
    NoHome,
    /// An id cannot be part of a path.
    #[error(
        "{0:?} cannot name a site or a run. Use letters, digits, `-`, `_` and `.`, \
         and do not end with `.lock` or `.auth-state`."
    )]
    BadId(String),
    /// The system refused an operation.
    #[error("cannot {action} {}: {cause}. Check the path, its permissions and the free space.", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is past [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES).
    #[error("{} is larger than {} MiB. Check that it is the right file.", .0.display(), crate::MAX_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    /// A file holds bytes that are not text.
    #[error("{} is not UTF-8 text. Save it as UTF-8.", .0.display())]
    NotText(PathBuf),
    /// The settings file cannot be used.
    #[error("{}: {problem} The file was left as it is: correct it, or delete it to start again.", path.display())]
    BrokenSettings {
        /// The file.
        path: PathBuf,
        /// What is wrong, as whole sentences.
        problem: String,
    },
    /// There is no such setting.
    #[error("there is no setting {key:?}. {hint}")]
    UnknownKey {
        /// What was asked for.
        key: String,
        /// The nearest key, or all of them.
        hint: String,
    },
    /// A value does not suit its setting. The value is left out, because it may be a secret.
    #[error("{name} must be {expected}.")]
    BadValue {
        /// The key or the environment variable.
        name: &'static str,
        /// What would be valid.
        expected: &'static str,
    },
}

impl StoreError {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
