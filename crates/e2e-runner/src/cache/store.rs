//! Where recordings are kept.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;

/// What a store is doing. `Box::pin(async move { … })` makes one.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send + 'a>>;

/// Keeps the text of each recording under its name. A name holds only letters, digits, `-` and `_`.
pub trait RecordingStore: Send + Sync {
    /// The text, or `None` if there is none.
    fn load<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>>;

    /// Replaces the text. A reader must get the old one or the new one, whole.
    fn save<'a>(&'a self, name: &'a str, text: &'a str) -> Pending<'a, ()>;
}

/// A folder with a file `NAME.json` for each recording.
#[derive(Debug, Clone)]
pub struct FolderStore(PathBuf);

impl FolderStore {
    /// The folder is made when something is first saved.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// The files that are named as recordings are, in order. Others may share the folder.
    #[doc(hidden)]
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let is_ours = |path: &Path| {
            let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
            stem.and_then(|stem| stem.rsplit_once("--")).is_some_and(|(_, hash)| {
                hash.len() == 12 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
            })
        };
        let entries = match std::fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|path| is_ours(path));
        files.sort();
        Ok(files)
    }

    fn file(&self, name: &str) -> io::Result<PathBuf> {
        if name.contains(['/', '\\', ':']) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "a recording's name is no path",
            ));
        }
        Ok(self.0.join(format!("{name}.json")))
    }
}

impl RecordingStore for FolderStore {
    fn load<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        Box::pin(async move { e2e_store::read_text(&self.file(name)?).map_err(io::Error::other) })
    }

    fn save<'a>(&'a self, name: &'a str, text: &'a str) -> Pending<'a, ()> {
        Box::pin(async move {
            e2e_store::write_if_changed(&self.file(name)?, text).map(drop).map_err(io::Error::other)
        })
    }
}
