//! `api/<id>/tests.lock.json`: what `api explore` last generated, which is the base of its next merge.
//!
//! It is apart from the pages' lock file, so that each kind of exploring leaves the other's tests alone.

use std::path::PathBuf;

use e2e_config::SiteConfig;
use e2e_result::ApiExploration;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{ErrorKind, Result};
use crate::site::Site;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct ApiLock {
    version: u32,
    pub(super) site: SiteConfig,
    pub(crate) exploration: ApiExploration,
}

fn path_of(site: &Site) -> Result<PathBuf> {
    Ok(site.home.api_dir(&site.config.id)?.join("tests.lock.json"))
}

impl ApiLock {
    pub(super) fn new(site: SiteConfig, exploration: ApiExploration) -> Self {
        Self { version: VERSION, site, exploration }
    }

    pub(crate) fn read(site: &Site) -> Result<Option<Self>> {
        let path = path_of(site)?;
        let Some(text) = e2e_store::read_text(&path)? else { return Ok(None) };
        let refuse =
            |why: String| ErrorKind::InvalidFile.because(format!("{}: {why}.", path.display()));
        let damaged = |error: serde_json::Error| {
            refuse(format!(
                "it is damaged: {error}. Restore it from version control, or delete it: generated tests that you deleted will then come back"
            ))
        };
        let value: Value = serde_json::from_str(&text).map_err(damaged)?;
        match value["version"].as_u64() {
            Some(version) if version > VERSION.into() => Err(refuse(format!(
                "it has version {version}, and this release reads version {VERSION}. Upgrade agent-e2e"
            ))),
            _ => serde_json::from_value(value).map(Some).map_err(damaged),
        }
    }

    pub(super) fn write(&self, site: &Site) -> Result<()> {
        e2e_store::write_if_changed(&path_of(site)?, &e2e_reporter::any_json(self)?)?;
        Ok(())
    }
}
