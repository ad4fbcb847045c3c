//! The file to which a run adds each result as it comes, so that another can take up where it stopped.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use crate::file::stems;
use crate::home::checked_id;
use crate::{Home, StoreError};

const SUFFIX: &str = ".jsonl";

/// Lines that are only ever appended, each in one write, so that a line costs the same however many
/// there are. It is locked for as long as its run lives.
#[derive(Debug)]
pub struct Ledger {
    path: PathBuf,
    file: File,
}

impl Home {
    /// Begins the ledger of a run. Runs that could resume one another have the same `kind`.
    pub fn new_ledger(&self, site: &str, kind: &str, run: &str) -> Result<Ledger, StoreError> {
        let dir = self.ledgers_dir(site, kind)?;
        fs::create_dir_all(&dir).map_err(StoreError::io("create", &dir))?;
        let path = dir.join(format!("{}{SUFFIX}", checked_id(run)?));
        let opened = File::options().create(true).append(true).open(&path);
        let file = opened.map_err(StoreError::io("create", &path))?;
        file.lock().map_err(StoreError::io("lock", &path))?;
        Ok(Ledger { path, file })
    }

    /// The ledgers of the runs that stopped without finishing, oldest first.
    pub fn abandoned_ledgers(&self, site: &str, kind: &str) -> Result<Vec<Ledger>, StoreError> {
        let dir = self.ledgers_dir(site, kind)?;
        let paths = stems(&dir, SUFFIX)?.into_iter().map(|run| dir.join(run + SUFFIX));
        let open = |path: PathBuf| {
            let file = File::options().append(true).open(&path).ok()?;
            file.try_lock().is_ok().then_some(Ledger { path, file })
        };
        Ok(paths.filter_map(open).collect())
    }

    fn ledgers_dir(&self, site: &str, kind: &str) -> Result<PathBuf, StoreError> {
        Ok(self.root().join("unfinished").join(checked_id(site)?).join(checked_id(kind)?))
    }
}

impl Ledger {
    /// Adds a text that holds no line break. It starts a new line, so one that was cut short stays apart.
    pub fn append(&self, line: &str) -> Result<(), StoreError> {
        let written = (&self.file).write_all(format!("\n{line}").as_bytes());
        written.map_err(StoreError::io("write", &self.path))
    }

    /// Its lines. Any may have been cut short by a kill or a full disk.
    pub fn lines(&self) -> Result<Vec<String>, StoreError> {
        let bytes = fs::read(&self.path).map_err(StoreError::io("read", &self.path))?;
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// Removes its file.
    pub fn remove(&self) -> Result<(), StoreError> {
        crate::remove(&self.path)
    }
}
