//! How an application was explored, which is kept beside its tests for `--same-tests`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

const FILE: &str = "explored.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Explored {
    /// The home folder that holds the tests.
    pub(super) home: PathBuf,
    pub(super) port: u16,
    pub(super) allow_writes: bool,
    pub(super) seconds: f64,
    /// Whether the fingerprint was unchanged.
    pub(super) unharmed: bool,
}

impl Explored {
    pub(super) fn load(logs: &Path) -> Result<Self> {
        let path = logs.join(FILE);
        let json = fs::read_to_string(&path).with_context(|| {
            format!("could not read {}; run once without --same-tests", path.display())
        })?;
        serde_json::from_str(&json).with_context(|| path.display().to_string())
    }

    pub(super) fn save(&self, logs: &Path) -> Result<()> {
        Ok(fs::write(logs.join(FILE), serde_json::to_string_pretty(self)?)?)
    }
}
