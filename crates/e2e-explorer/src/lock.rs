//! The lock file: what the explorer last generated, which is the base of the next merge.

use e2e_config::{Offer, SiteConfig};
use e2e_result::Exploration;
use serde::{Deserialize, Serialize};

use crate::Checkpoint;

const VERSION: u32 = 1;

/// What the explorer last generated for a site, and what it noted on the way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LockFile {
    /// The version of this format.
    pub version: u32,
    /// The tests as they were generated.
    pub site: SiteConfig,
    /// What was covered, found and left.
    #[serde(default)]
    pub exploration: Exploration,
    /// The checks that the last exploration would add to existing tests, for `review`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<Offer>,
    /// What the last exploration has finished, if it was cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
}

/// A lock file that cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LockError {
    /// It is not what this tool writes.
    #[error(
        "the lock file is damaged: {0}. Restore it from version control, or delete it: generated tests that you deleted will then come back"
    )]
    Damaged(String),
    /// A later release wrote it.
    #[error(
        "the lock file has version {0}, and this release reads version {VERSION}. Upgrade agent-e2e"
    )]
    Newer(u64),
}

impl LockFile {
    /// A lock file of the current version.
    pub fn new(site: SiteConfig, exploration: Exploration) -> Self {
        Self { version: VERSION, site, exploration, offers: Vec::new(), checkpoint: None }
    }

    /// Reads a lock file's text.
    pub fn parse(text: &str) -> Result<Self, LockError> {
        let damaged = |error: serde_json::Error| LockError::Damaged(error.to_string());
        match serde_json::from_str::<serde_json::Value>(text).map_err(damaged)?["version"].as_u64()
        {
            Some(version) if version > VERSION.into() => Err(LockError::Newer(version)),
            _ => serde_json::from_str(text).map_err(damaged),
        }
    }

    /// The text to write.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}
