//! What differs between operating systems: starting and ending a browser, and the rights of its files.

#[cfg_attr(unix, path = "platform/unix.rs")]
#[cfg_attr(windows, path = "platform/windows.rs")]
mod own;

pub(crate) use own::*;
