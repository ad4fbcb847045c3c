//! Chrome profiles. No browser is ever started on one, only on a copy of its sites' data.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use serde_json::Value;

use crate::scratch::Scratch;

/// Where a profile keeps what sites store. Passwords, history and extensions stay behind.
const SITE_DATA: &[&str] = &[
    "Cookies",
    "Cookies-journal",
    "Cookies-wal",
    "Network",
    "Local Storage",
    "IndexedDB",
    "WebStorage",
    "File System",
    "Service Worker",
];
/// It lists the profiles and, on Windows, holds the key to their cookies.
const LOCAL_STATE: &str = "Local State";

/// The folder of one Chrome profile.
#[derive(Debug, Clone)]
pub struct Profile {
    folder: PathBuf,
    /// For a profile that we made ourselves.
    own: Option<Arc<Scratch>>,
}

/// A name or path that is not a profile's.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// No installed browser has a profile of this name.
    #[error("Chrome, Chromium and Edge have no profile called {name:?}. {}", match known.as_slice() {
        [] => "Give the \"Profile Path\" that chrome://version shows".to_owned(),
        known => format!("They have: {}", known.join(", ")),
    })]
    NoSuchName {
        /// What was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// The folder holds no profile.
    #[error("{} is not a Chrome profile. Give the \"Profile Path\" that chrome://version shows", .0.display())]
    NotAProfile(PathBuf),
}

impl Profile {
    /// The profile in a folder, or the default profile of a user data folder.
    pub fn at(path: &Path) -> Result<Self, ProfileError> {
        let is_profile = |folder: &PathBuf| {
            SITE_DATA.iter().chain(&["Preferences"]).any(|name| folder.join(name).exists())
        };
        let folder = [path.join("Default"), path.to_owned()].into_iter().find(is_profile);
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        Ok(Self {
            folder: folder.ok_or_else(|| ProfileError::NotAProfile(path.to_owned()))?,
            own: None,
        })
    }

    /// The profile that an installed browser shows under a name, or keeps in a folder of that name.
    pub fn named(name: &str) -> Result<Self, ProfileError> {
        let mut known = Vec::new();
        for root in user_data_folders() {
            let state = fs::read(root.join(LOCAL_STATE)).unwrap_or_default();
            let state: Value = serde_json::from_slice(&state).unwrap_or_default();
            for (folder, about) in state["profile"]["info_cache"].as_object().into_iter().flatten()
            {
                let shown = about["name"].as_str().unwrap_or(folder);
                if shown.to_lowercase() == name.to_lowercase() {
                    return Self::at(&root.join(folder));
                }
                known.push(shown.to_owned());
            }
            if let Ok(profile) = Self::at(&root.join(name)) {
                return Ok(profile);
            }
        }
        Err(ProfileError::NoSuchName { name: name.to_owned(), known })
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// What a browser that has ended left in its user data folder.
    pub(crate) fn left_in(scratch: Arc<Scratch>, user_data: &Path) -> Self {
        Self { folder: user_data.join("Default"), own: Some(scratch) }
    }

    /// Whether its cookies may be encrypted with a key from the system's keyring.
    pub(crate) fn is_a_persons(&self) -> bool {
        self.own.is_none()
    }

    pub(crate) fn copy_into(&self, user_data: &Path) -> io::Result<()> {
        let copy = user_data.join("Default");
        fs::create_dir_all(&copy)?;
        copy_tree(&self.folder.with_file_name(LOCAL_STATE), &user_data.join(LOCAL_STATE))?;
        SITE_DATA.iter().try_for_each(|name| copy_tree(&self.folder.join(name), &copy.join(name)))
    }
}

/// Links are left out, or the browser could write through them. A running browser removes files
/// as it goes, and holds its `LOCK` files.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let copied = fs::symlink_metadata(from).and_then(|about| {
        if about.is_dir() {
            fs::create_dir_all(to)?;
            for entry in fs::read_dir(from)? {
                let name = entry?.file_name();
                copy_tree(&from.join(&name), &to.join(&name))?;
            }
        } else if about.is_file() && !from.ends_with("LOCK") {
            io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)?;
        }
        Ok(())
    });
    copied
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub(crate) fn user_data_folders() -> Vec<PathBuf> {
    let named = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let at_home = |path| env::home_dir().map(|home| home.join(path));
    let (root, browsers) = match env::consts::OS {
        "macos" => (
            at_home("Library/Application Support"),
            ["Google/Chrome", "Chromium", "Microsoft Edge"],
        ),
        "windows" => (
            named("LOCALAPPDATA"),
            ["Google/Chrome/User Data", "Chromium/User Data", "Microsoft/Edge/User Data"],
        ),
        _ => (
            named("XDG_CONFIG_HOME").or(at_home(".config")),
            ["google-chrome", "chromium", "microsoft-edge"],
        ),
    };
    root.iter().flat_map(|root| browsers.map(|browser| root.join(browser))).collect()
}
