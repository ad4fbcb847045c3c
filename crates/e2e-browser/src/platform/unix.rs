//! Linux and macOS.

use std::fs::{OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use command_fds::{CommandFdExt, FdMapping};
use futures::StreamExt;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;

use crate::process::Channel;
use crate::transport::Transport;

pub(crate) const CHANNEL: Channel = Channel::Pipes;

pub(crate) fn prepare(command: &mut Command) {
    // In a group of its own it misses the terminal's Ctrl-C, and can be killed as a whole.
    command.process_group(0);
    if geteuid().is_root() {
        command.arg("--no-sandbox");
    }
}

pub(crate) fn attach_pipes(command: &mut Command) -> io::Result<Transport> {
    let (browser_reads, we_write) = io::pipe()?;
    let (we_read, browser_writes) = io::pipe()?;
    let mappings = vec![
        FdMapping { parent_fd: browser_reads.into(), child_fd: 3 },
        FdMapping { parent_fd: browser_writes.into(), child_fd: 4 },
    ];
    command.arg("--remote-debugging-pipe").fd_mappings(mappings).map_err(io::Error::other)?;
    Ok(over_pipes(
        pipe::Sender::from_owned_fd(we_write.into())?,
        pipe::Receiver::from_owned_fd(we_read.into())?,
    ))
}

pub(crate) fn kill_tree(child: &Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// Messages on the pipes end with a zero byte.
fn over_pipes(mut to_browser: pipe::Sender, from_browser: pipe::Receiver) -> Transport {
    let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        while let Some(mut message) = queue.recv().await {
            message.push('\0');
            if to_browser.write_all(message.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    let messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
    let incoming = futures::stream::unfold(messages, |mut messages| async {
        Some((messages.next_segment().await.ok()??, messages))
    });
    Transport { outgoing, incoming: incoming.boxed() }
}

pub(crate) fn make_private(folder: &mut tempfile::Builder<'_, '_>) {
    folder.permissions(Permissions::from_mode(0o700));
}

/// Of an archive's `mode`, only the right to run counts.
#[cfg_attr(not(feature = "install"), expect(dead_code))]
pub(crate) fn unpack_as(file: &mut OpenOptions, mode: Option<u32>) {
    file.mode(0o644 | (mode.unwrap_or(0o111) & 0o111));
}
