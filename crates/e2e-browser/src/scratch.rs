//! Temporary folders that hold a browser's profile, and so perhaps a login.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

const PREFIX: &str = "agent-e2e-";
/// It is locked for as long as the folder's process lives.
const MARK: &str = "in-use";

/// A folder that only its owner can open. It is removed when it is dropped or, after a crash, when
/// the next one is made.
#[derive(Debug)]
pub(crate) struct Scratch {
    mark: Option<File>,
    folder: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        remove_abandoned(&std::env::temp_dir());
        let mut builder = tempfile::Builder::new();
        crate::platform::make_private(&mut builder);
        let folder = builder.prefix(PREFIX).tempdir()?;
        // It gets its name once it is locked, so nobody takes it for abandoned in between.
        let unnamed = folder.path().join("new");
        let mark = File::create(&unnamed)?;
        mark.lock()?;
        fs::rename(unnamed, folder.path().join(MARK))?;
        Ok(Self { mark: Some(mark), folder })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.mark = None;
        // A browser's helper process may still be writing for an instant after it was ended.
        for _ in 0..40 {
            if fs::remove_dir_all(self.path()).is_ok() || !self.path().exists() {
                break;
            }
            std::thread::sleep(Duration::from_millis(25));
        }
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_ours && File::open(entry.path().join(MARK)).is_ok_and(|mark| mark.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
