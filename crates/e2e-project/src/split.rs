//! Moving a site's pages into several files.

use std::path::PathBuf;

use crate::error::{ErrorKind, Result};
use crate::site::Site;

impl Site {
    /// Moves the site file's pages into page files, by their paths, and returns the files that were
    /// made or changed. They go into a folder beside the site file, and named like it.
    pub fn split(&self) -> Result<Vec<PathBuf>> {
        let _lock = self.home.lock_site(&self.config.id)?;
        let old = self.revision()?;
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let new = self.checked(old.files().split(&old.config, &format!("{stem}.pages")))?;
        let changed = new.page_files.iter().filter(|file| !old.page_files.contains(file));
        let mut written = Vec::new();
        for (file, _) in changed {
            let path = self.path.with_file_name(file);
            if path.exists() && old.page_files.iter().all(|(listed, _)| listed != file) {
                return Err(ErrorKind::Conflict.because(format!(
                    "{} is in the way, so nothing was changed. Move it, or list it under \"pageFiles\".",
                    path.display()
                )));
            }
            written.push(path);
        }
        self.write(&old, &new)?;
        Ok(written)
    }
}
