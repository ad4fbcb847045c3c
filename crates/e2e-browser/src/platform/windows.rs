//! Windows, where a file's rights come from its folder.

use std::fs::OpenOptions;
use std::process::{Child, Command};

use crate::process::Channel;

pub(crate) const CHANNEL: Channel = Channel::Port;

pub(crate) fn prepare(_: &mut Command) {}

pub(crate) fn kill_tree(child: &Child) {
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
}

pub(crate) fn make_private(_: &mut tempfile::Builder<'_, '_>) {}

#[cfg_attr(not(feature = "install"), expect(dead_code))]
pub(crate) fn unpack_as(_: &mut OpenOptions, _: Option<u32>) {}
