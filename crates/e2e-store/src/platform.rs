//! What differs between operating systems: who may read a file. On Windows, its folder decides.

use std::path::Path;

use atomic_write_file::OpenOptions;

#[cfg(unix)]
pub(crate) fn private() -> OpenOptions {
    use std::os::unix::fs::OpenOptionsExt as _;

    use atomic_write_file::unix::OpenOptionsExt as _;

    let mut options = OpenOptions::new();
    options.preserve_mode(false).mode(0o600);
    options
}

#[cfg(windows)]
pub(crate) fn private() -> OpenOptions {
    OpenOptions::new()
}

/// Whether other users have any right to a file.
#[cfg(unix)]
pub fn is_open_to_others(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::mode(&about) & 0o077 != 0)
}

/// Whether other users have any right to a file.
#[cfg(windows)]
pub fn is_open_to_others(_: &Path) -> bool {
    false
}
