//! Reading, replacing and locking single files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use atomic_write_file::OpenOptions;

use crate::StoreError;

/// The largest file that [`read_text`] reads.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads a text file without its byte order mark. A missing file is `None`.
pub fn read_text(path: &Path) -> Result<Option<String>, StoreError> {
    read_bytes(path)?.map(|bytes| decode(path, &bytes)).transpose()
}

/// Reads a file of at most [`MAX_FILE_BYTES`]. A missing file is `None`.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    let bytes = match read_at_most(path, MAX_FILE_BYTES + 1) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(StoreError::io("read", path))?,
    };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(StoreError::TooLarge(path.to_owned()));
    }
    Ok(Some(bytes))
}

/// A file's bytes as text, without its byte order mark. `path` is only for the error.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String, StoreError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(StoreError::NotText(path.to_owned())),
    }
}

/// Replaces a file in one step unless it already holds `text`, and says whether it did.
///
/// Missing folders are created. A symbolic link is replaced and not followed, so that one in a
/// cloned project cannot direct the write elsewhere.
pub fn write_if_changed(path: &Path, text: &str) -> Result<bool, StoreError> {
    write_bytes_if_changed(path, text.as_bytes())
}

/// The same for a file that may not be text.
pub fn write_bytes_if_changed(path: &Path, bytes: &[u8]) -> Result<bool, StoreError> {
    if read_at_most(path, bytes.len() as u64 + 1).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    replace(path, bytes, &OpenOptions::new()).map(|()| true)
}

/// Replaces a file with one that only its owner can read, from its first byte on.
pub fn write_private(path: &Path, text: &str) -> Result<(), StoreError> {
    replace(path, text.as_bytes(), &crate::platform::private())
}

/// Removes a file. One that is missing is no error.
pub fn remove(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.map_err(StoreError::io("remove", path)),
    }
}

fn replace(path: &Path, bytes: &[u8], options: &OpenOptions) -> Result<(), StoreError> {
    create_parent(path)?;
    let written = options.open(path).and_then(|mut file| {
        file.write_all(bytes)?;
        file.commit()
    });
    written.map_err(StoreError::io("write", path))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn create_parent(path: &Path) -> Result<(), StoreError> {
    match path.parent() {
        Some(parent) => fs::create_dir_all(parent).map_err(StoreError::io("create", parent)),
        None => Ok(()),
    }
}

/// The sorted names in a folder that end with `suffix`, without it. A missing folder has none.
pub(crate) fn stems(dir: &Path, suffix: &str) -> Result<Vec<String>, StoreError> {
    let entries = match fs::read_dir(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(StoreError::io("list", dir))?,
    };
    let mut stems = Vec::new();
    for entry in entries {
        let name = entry.map_err(StoreError::io("list", dir))?.file_name();
        stems.extend(name.to_str().and_then(|name| name.strip_suffix(suffix)).map(str::to_owned));
    }
    stems.sort();
    Ok(stems)
}

/// Keeps other processes out of a read-modify-write until it is dropped or its process ends.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Waits for the lock. The file stays afterwards: removing it would let two holders in.
    pub(crate) fn acquire(path: &Path) -> Result<Self, StoreError> {
        create_parent(path)?;
        let opened = File::options().create(true).truncate(false).write(true).open(path);
        let file = opened.map_err(StoreError::io("create", path))?;
        file.lock().map_err(StoreError::io("lock", path))?;
        Ok(Self { _file: file })
    }
}
