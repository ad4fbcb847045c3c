//! The one writer of site files. A change is checked and made under the site's lock, and each file is written whole or not at all.

use std::path::PathBuf;

use e2e_config::{ConfigError, SiteConfig, SiteFiles};
use e2e_explorer::LockFile;
use e2e_store::{lock_file_beside, read_text, write_if_changed};
use similar::TextDiff;

use crate::error::{ErrorKind, Result};
use crate::site::Site;

/// A site file as it was at one moment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Revision {
    /// Its text, or `None` if there was no file.
    pub text: Option<String>,
    /// What it says or, with no file, what it would begin as.
    pub config: SiteConfig,
    /// The path and the text of each page file that it lists. `config` has their pages too.
    pub page_files: Vec<(String, String)>,
}

impl Revision {
    /// What another revision changes, as a unified diff. That of a page file follows its path.
    pub fn diff(&self, new: &Self) -> String {
        let diff = |old: Option<&String>, new: Option<&String>| {
            let [old, new] = [old, new].map(|text| text.map_or("", String::as_str));
            TextDiff::from_lines(old, new).unified_diff().context_radius(2).to_string()
        };
        let parts = new.page_files.iter().filter(|it| !self.page_files.contains(it));
        let parts = parts.map(|(file, text)| {
            let old = self.page_files.iter().find(|(listed, _)| listed == file);
            format!("{file}\n{}", diff(old.map(|(_, text)| text), Some(text)))
        });
        diff(self.text.as_ref(), new.text.as_ref()) + &String::from_iter(parts)
    }

    pub(crate) fn files(&self) -> SiteFiles {
        SiteFiles { main: self.text.clone(), page_files: self.page_files.clone() }
    }
}

impl Site {
    /// Reads the file as it is now. It fails if the file has been deleted since the site was found.
    pub fn revision(&self) -> Result<Revision> {
        if self.is_new {
            return self.revision_or_none();
        }
        Ok(self.checked(SiteFiles::read(&self.path)?)?)
    }

    pub(crate) fn revision_or_none(&self) -> Result<Revision> {
        Ok(match self.files()? {
            SiteFiles { main: None, page_files } => {
                Revision { text: None, config: self.config.clone(), page_files }
            }
            files => self.checked(files)?,
        })
    }

    /// Changes the file as it is now, or begins it for a new site. Comments and order stay. If `change`
    /// fails, or leaves the site invalid, nothing is written.
    ///
    /// `change` runs under the site's lock, so it must not itself edit the site: it would wait for ever.
    pub fn edit<T>(&self, change: impl FnOnce(&mut SiteConfig) -> Result<T>) -> Result<T> {
        let _lock = self.home.lock_site(&self.config.id)?;
        let old = self.revision()?;
        let mut config = old.config.clone();
        let changed = change(&mut config)?;
        self.write(&old, &self.revise(&old, config)?)?;
        Ok(changed)
    }

    /// What the file would be with this configuration, keeping the comments and order of `old`.
    /// Nothing is written.
    pub fn revise(&self, old: &Revision, config: SiteConfig) -> Result<Revision, ConfigError> {
        let revised = self.checked(old.files().revised(&config))?;
        Ok(Revision { config, ..revised })
    }

    /// Puts `new` in the place of `old`, for a change that took too long to hold the lock, or to take one
    /// back. It fails with [`ErrorKind::Conflict`] if the file is no longer `old`.
    pub fn replace(&self, old: &Revision, new: &Revision) -> Result<()> {
        let _lock = self.home.lock_site(&self.config.id)?;
        if self.files()? != old.files() {
            return Err(ErrorKind::Conflict.because(
                "Someone else has changed the site file meanwhile, so it was left as it is.",
            ));
        }
        self.write(old, new)
    }

    /// The caller holds the site's lock.
    pub(crate) fn write(&self, old: &Revision, new: &Revision) -> Result<()> {
        // If a file is a link, its target is changed and the link stays.
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        // The site file comes last, so that it never lists a page file that is not there yet.
        for (file, text) in new.page_files.iter().filter(|it| !old.page_files.contains(it)) {
            write_if_changed(&real(self.path.with_file_name(file)), text)?;
        }
        let path = real(self.path.clone());
        match &new.text {
            // Compared as decoded text, so that an unchanged file keeps its encoding.
            _ if old.text == new.text => {}
            Some(text) => drop(write_if_changed(&path, text)?),
            None => e2e_store::remove(&path)?,
        }
        Ok(())
    }

    /// The lock file, which holds what the last exploration generated, if there is one.
    pub(crate) fn lock_file(&self) -> Result<Option<LockFile>> {
        let path = lock_file_beside(&self.path);
        let parsed = read_text(&path)?.map(|text| LockFile::parse(&text)).transpose();
        parsed
            .map_err(|error| ErrorKind::InvalidFile.because(format!("{}: {error}", path.display())))
    }

    fn files(&self) -> Result<SiteFiles, ConfigError> {
        if self.path.exists() { SiteFiles::read(&self.path) } else { Ok(SiteFiles::default()) }
    }

    pub(crate) fn checked(&self, files: SiteFiles) -> Result<Revision, ConfigError> {
        Ok(Revision {
            config: files.site(&self.path)?,
            text: files.main,
            page_files: files.page_files,
        })
    }
}
