//! What differs between operating systems: who may read a file, which on Windows its folder decides,
//! and where the proxy's exceptions are kept.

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

/// The system proxy's exceptions, as the system writes them.
#[cfg(windows)]
pub(crate) fn proxy_exceptions() -> String {
    let path = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings";
    let settings = windows_registry::CURRENT_USER.open(path);
    settings.and_then(|settings| settings.get_string("ProxyOverride")).unwrap_or_default()
}

/// The system proxy's exceptions, as the system writes them. Linux has no such setting.
#[cfg(unix)]
pub(crate) fn proxy_exceptions() -> String {
    let ask = || std::process::Command::new("/usr/sbin/scutil").arg("--proxy").output().ok();
    let printed = cfg!(target_os = "macos").then(ask).flatten().map(|output| output.stdout);
    String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned()
}
