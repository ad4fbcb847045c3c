//! Installing with cargo. Each function returns the words that start the program.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use xshell::{Cmd, cmd};

use crate::workspace::Workspace;

pub(super) fn from_git(workspace: &Workspace, root: &Path, debug: bool) -> Result<Vec<OsString>> {
    let url = format!("file://{}", workspace.shell.current_dir().display());
    install(workspace, root, debug)?.args(["--locked", "--git", &url, "e2e-cli"]).run()?;
    Ok(vec![root.join("bin/agent-e2e").into()])
}

pub(super) fn from_crates(
    workspace: &Workspace,
    root: &Path,
    debug: bool,
) -> Result<Vec<OsString>> {
    let (shell, crates) = (&workspace.shell, root.join("crates"));
    let package = ["package", "--workspace", "--locked", "--no-verify", "--allow-dirty"];
    let unpublished = ["--exclude=xtask", "--exclude=e2e-testbed", "--exclude=e2e-examples"];
    workspace.cargo(&package).args(unpublished).run()?;
    let mut patches = Vec::new();
    for archive in shell.read_dir(workspace.target_dir()?.join("package"))? {
        let file = archive.file_name().unwrap_or_default().to_string_lossy();
        let Some((name, _)) = file.strip_suffix(".crate").and_then(|stem| stem.rsplit_once('-'))
        else {
            continue;
        };
        let unpacked = shell.create_dir(crates.join(name))?;
        cmd!(
            shell,
            "tar --extract --touch --strip-components=1 --file {archive} --directory {unpacked}"
        )
        .quiet()
        .run()?;
        // The others are not on crates.io, or not in this state.
        patches.extend(
            (name != "e2e-cli")
                .then(|| format!("--config=patch.crates-io.{name}.path={unpacked:?}")),
        );
    }
    install(workspace, root, debug)?
        .args(patches)
        .arg("--path")
        .arg(crates.join("e2e-cli"))
        .run()?;
    Ok(vec![root.join("bin/agent-e2e").into()])
}

fn install<'a>(workspace: &'a Workspace, root: &Path, debug: bool) -> Result<Cmd<'a>> {
    let install = workspace.cargo(&["install", "--target-dir"]).arg(workspace.target_dir()?);
    Ok(install.arg("--root").arg(root).args(debug.then_some("--debug")))
}
