//! The file to which a run adds each result as it comes, so that another can take up where it stopped.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::StoreError;
use crate::file::stems;
use crate::home::checked_id;

const SUFFIX: &str = ".jsonl";

/// Lines that are only ever appended, each in one write, so that a line costs the same however many
/// there are. It is locked for as long as its run lives.
#[derive(Debug)]
pub struct Ledger {
    path: PathBuf,
    file: File,
}

/// The ledgers of runs that could resume one another.
#[derive(Debug, Clone)]
pub struct Ledgers {
    dir: PathBuf,
}

impl Ledgers {
    /// Those of one site and kind of run, under the home folder or another.
    pub fn under(folder: &Path, site: &str, kind: &str) -> Result<Self, StoreError> {
        Ok(Self { dir: folder.join("unfinished").join(checked_id(site)?).join(checked_id(kind)?) })
    }

    /// Begins the ledger of a run.
    pub fn begin(&self, run: &str) -> Result<Ledger, StoreError> {
        let path = self.dir.join(format!("{}{SUFFIX}", checked_id(run)?));
        let open = || {
            fs::create_dir_all(&self.dir)?;
            access().create(true).open(&path)
        };
        // A run that ends at this moment removes the folder, if it is empty.
        let file = open().or_else(|_| open()).map_err(StoreError::io("create", &path))?;
        file.lock().map_err(StoreError::io("lock", &path))?;
        Ok(Ledger { path, file })
    }

    /// Those of the runs that stopped without finishing, oldest first.
    pub fn abandoned(&self) -> Result<Vec<Ledger>, StoreError> {
        let paths = stems(&self.dir, SUFFIX)?.into_iter().map(|run| self.dir.join(run + SUFFIX));
        let open = |path: PathBuf| {
            let file = access().open(&path).ok()?;
            file.try_lock().is_ok().then_some(Ledger { path, file })
        };
        Ok(paths.filter_map(open).collect())
    }
}

/// Windows locks no file that is open only for appending.
fn access() -> fs::OpenOptions {
    let mut options = File::options();
    options.read(true).append(true);
    options
}

impl Ledger {
    /// Adds a text that holds no line break. It starts a new line, so one that was cut short stays apart.
    pub fn append(&self, line: &str) -> Result<(), StoreError> {
        let written = (&self.file).write_all(format!("\n{line}").as_bytes());
        written.map_err(StoreError::io("write", &self.path))
    }

    /// Its lines. Any may have been cut short by a kill or a full disk.
    pub fn lines(&self) -> Result<Vec<String>, StoreError> {
        // On Windows, the lock keeps any other handle from reading.
        let (mut file, mut bytes) = (&self.file, Vec::new());
        let read = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
        read.map_err(StoreError::io("read", &self.path))?;
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// When its last line was added, if the file system says.
    pub fn modified(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.modified().ok()
    }

    /// Removes its file, and the folders that were there only for it.
    pub fn remove(&self) -> Result<(), StoreError> {
        crate::remove(&self.path)?;
        let _ = self.path.ancestors().skip(1).take(3).try_for_each(fs::remove_dir);
        Ok(())
    }
}
