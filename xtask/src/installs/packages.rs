//! Installing the files of `cargo xtask dist`, with no registry. Each function returns the words that start the program.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use super::User;
use crate::dist;
use crate::workspace::Workspace;

pub(super) fn from_npm(workspace: &Workspace, folder: &Path, user: &User) -> Result<Vec<OsString>> {
    let install = ["npm", "install", "--offline", "--ignore-scripts"].map(OsString::from);
    user.command(&install).args(copies(workspace, "tgz", folder)?).run()?;
    Ok(["npx", "--offline", "agent-e2e"].map(OsString::from).into())
}

pub(super) fn from_wheel(
    workspace: &Workspace,
    folder: &Path,
    user: &User,
) -> Result<Vec<OsString>> {
    user.command(&["python3", "-m", "venv", "venv"].map(OsString::from)).run()?;
    let install = ["venv/bin/pip", "install", "--no-index"].map(OsString::from);
    user.command(&install).args(copies(workspace, "whl", folder)?).run()?;
    Ok(vec!["venv/bin/agent-e2e".into()])
}

/// Copies the packages with this extension to a folder that the user may read.
fn copies(workspace: &Workspace, extension: &str, folder: &Path) -> Result<Vec<OsString>> {
    let mut copies = Vec::new();
    for file in workspace.files(&dist::folder(workspace)?) {
        if file.extension().is_some_and(|own| own == extension) {
            workspace.shell.copy_file(&file, folder)?;
            copies.push(folder.join(file.file_name().unwrap_or_default()).into());
        }
    }
    ensure!(!copies.is_empty(), "there is no .{extension} file: run `cargo xtask dist` first");
    Ok(copies)
}
