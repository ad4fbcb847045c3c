//! Finding the home folder, and the paths inside it.

use std::env;
use std::path::{Path, PathBuf};

use crate::StoreError;
use crate::file::{FileLock, stems};

/// The environment variable that names the home folder.
pub const HOME_VARIABLE: &str = "AGENT_E2E_HOME";

const FOLDER: &str = ".agent-e2e";

/// Files beside a site file are named `<id><suffix>.json`, so no id may end like this.
const COMPANION_SUFFIXES: [&str; 2] = [".lock", ".auth-state"];

/// Leaves room for a suffix within the 255 bytes that file systems allow in a name.
const MAX_ID_BYTES: usize = 200;

/// The folder that holds sites and reports.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
    kind: HomeKind,
    /// Where settings and browsers are. A cloned repository must not be able to supply those.
    own: Option<PathBuf>,
}

/// How the home folder was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HomeKind {
    /// By `AGENT_E2E_HOME`, or by the caller.
    Named,
    /// It is a `.agent-e2e/` in or above the working folder.
    Project,
    /// It is `~/.agent-e2e/`.
    User,
}

impl Home {
    /// `AGENT_E2E_HOME`, else the nearest `.agent-e2e/` above the working folder, else `~/.agent-e2e/`.
    pub fn discover() -> Result<Self, StoreError> {
        if let Some(named) = env::var_os(HOME_VARIABLE).filter(|value| !value.is_empty()) {
            let named = Path::new(&named);
            return std::path::absolute(named).map(Self::at).map_err(StoreError::io("find", named));
        }
        let working = env::current_dir().map_err(StoreError::io("find", Path::new(".")))?;
        // A relative `HOME` would put the settings inside whatever project we are in.
        Self::search(&working, env::home_dir().filter(|home| home.is_absolute()).as_deref())
    }

    /// A home in the given folder, which also holds the settings.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { own: Some(root.clone()), root, kind: HomeKind::Named }
    }

    /// The nearest `.agent-e2e/` in or above `working`, else the one in `user_home`.
    pub fn search(working: &Path, user_home: Option<&Path>) -> Result<Self, StoreError> {
        let own = user_home.map(|home| home.join(FOLDER));
        let nearest = working.ancestors().map(|dir| dir.join(FOLDER)).find(|dir| dir.is_dir());
        match (nearest, &own) {
            (Some(root), _) if Some(&root) != own.as_ref() => {
                Ok(Self { root, kind: HomeKind::Project, own })
            }
            (_, Some(root)) => Ok(Self { root: root.clone(), kind: HomeKind::User, own }),
            (_, None) => Err(StoreError::NoHome),
        }
    }

    /// The folder itself. It may not exist yet.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How the folder was chosen.
    pub fn kind(&self) -> HomeKind {
        self.kind
    }

    /// The settings file, which is never in a project's folder.
    pub fn settings_file(&self) -> Result<PathBuf, StoreError> {
        Ok(self.own()?.join("config.json"))
    }

    /// Where downloaded browsers go, which is never in a project's folder.
    pub fn browsers_dir(&self) -> Result<PathBuf, StoreError> {
        Ok(self.own()?.join("browsers"))
    }

    /// The JSON Schema that site files refer to.
    pub fn schema_file(&self) -> PathBuf {
        self.root.join("site.schema.json")
    }

    /// The folder of site files.
    pub fn sites_dir(&self) -> PathBuf {
        self.root.join("sites")
    }

    /// The folder of HTML reports, with one folder for each site.
    pub fn reports_dir(&self) -> PathBuf {
        self.root.join("reports")
    }

    /// The folder of JSON results.
    pub fn results_dir(&self) -> PathBuf {
        self.root.join("_runs")
    }

    /// The folder of screenshots, with one folder for each run.
    pub fn screenshots_dir(&self) -> PathBuf {
        self.root.join("screenshots")
    }

    /// Where recordings go, unless a site names another folder.
    pub fn cache_dir(&self) -> PathBuf {
        self.root().join("cache")
    }

    /// A site's API catalogue, knowledge tree and scripts.
    pub fn api_dir(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root.join("api").join(checked_id(site)?))
    }

    /// A site's scripts.
    pub fn scripts_dir(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.api_dir(site)?.join("scripts"))
    }

    /// The home folder of a project whose own folder this is.
    pub fn in_project(folder: &Path) -> Self {
        Self { root: folder.join(FOLDER), kind: HomeKind::Project, own: None }
    }

    /// Where a site's pictures and HAR files go, when a model's tools make them.
    pub fn diagnostics_dir(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root().join("diagnostics").join(checked_id(site)?))
    }

    /// A site's file.
    pub fn site_file(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.sites_dir().join(format!("{}.json", checked_id(site)?)))
    }

    /// The key to stored logins, which is never in a project's folder.
    pub fn vault_key_file(&self) -> Result<PathBuf, StoreError> {
        Ok(self.own()?.join("vault.key"))
    }

    /// A site's encrypted passwords, which are never in a project's folder.
    pub fn vault_file(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.own()?.join("vault").join(format!("{}.json", checked_id(site)?)))
    }

    /// A site's encrypted cookies and storage.
    pub fn auth_state_file(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.sites_dir().join(format!("{}.auth-state.json", checked_id(site)?)))
    }

    /// The hosts that a site's pages were kept from.
    pub fn blocked_hosts_file(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root.join("blocked-hosts").join(format!("{}.json", checked_id(site)?)))
    }

    /// The failures that a site's chat group has been told of.
    pub fn notices_file(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root.join("notices").join(format!("{}.json", checked_id(site)?)))
    }

    /// The ids of the latest messages that a bot has taken.
    pub fn messages_file(&self) -> PathBuf {
        self.root.join("bot").join("messages.json")
    }

    /// The documents that were uploaded for a site.
    pub fn documents_dir(&self, site: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root.join("documents").join(checked_id(site)?))
    }

    /// Waits until no other process is changing stored logins or their key.
    pub fn lock_logins(&self) -> Result<FileLock, StoreError> {
        FileLock::acquire(&self.own()?.join("locks").join("logins"))
    }

    /// The ids of all sites, sorted.
    pub fn sites(&self) -> Result<Vec<String>, StoreError> {
        let mut ids = stems(&self.sites_dir(), ".json")?;
        ids.retain(|id| checked_id(id).is_ok());
        Ok(ids)
    }

    /// Waits until no other process is changing the site's files or reports.
    pub fn lock_site(&self, site: &str) -> Result<FileLock, StoreError> {
        FileLock::acquire(&self.root.join("locks").join(format!("site-{}", checked_id(site)?)))
    }

    pub(crate) fn lock_settings(&self) -> Result<FileLock, StoreError> {
        FileLock::acquire(&self.own()?.join("locks").join("settings"))
    }

    fn own(&self) -> Result<&Path, StoreError> {
        self.own.as_deref().ok_or(StoreError::NoHome)
    }
}

/// The lock file of a site file anywhere: `shop.lock.json` for `shop.json`.
pub fn lock_file_beside(site_file: &Path) -> PathBuf {
    site_file.with_extension("lock.json")
}

/// Lets through only ids that are one plain part of a path on every system.
pub(crate) fn checked_id(id: &str) -> Result<&str, StoreError> {
    let plain = (1..=MAX_ID_BYTES).contains(&id.len())
        && id.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
        && !id.starts_with('.')
        && !id.ends_with('.')
        && !COMPANION_SUFFIXES.iter().any(|suffix| id.to_ascii_lowercase().ends_with(suffix));
    if plain { Ok(id) } else { Err(StoreError::BadId(id.to_owned())) }
}
