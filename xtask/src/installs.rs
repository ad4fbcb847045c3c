//! Installs as users do, and has each binary explore and replay the shop outside the checkout.

use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use e2e_testbed::{Server, shop};
use xshell::cmd;

use crate::browser;
use crate::workspace::Workspace;

const NOBODY: u32 = 65534;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Build without optimisations, which is several times quicker
    #[arg(long)]
    debug: bool,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (shell, target) = (&workspace.shell, workspace.target_dir()?);
    let folder = tempfile::tempdir()?;
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o755))?;
    let install = |root: &Path| {
        let install = workspace.cargo(&["install", "--target-dir"]).arg(&target);
        install.arg("--root").arg(root).args(options.debug.then_some("--debug"))
    };

    let root = folder.path().join("from-git");
    let url = format!("file://{}", shell.current_dir().display());
    install(&root).args(["--locked", "--git", &url, "e2e-cli"]).run()?;
    try_out(workspace, &root)?;

    let package = ["package", "--workspace", "--locked", "--no-verify", "--allow-dirty"];
    let unpublished = ["--exclude=xtask", "--exclude=e2e-testbed", "--exclude=e2e-examples"];
    workspace.cargo(&package).args(unpublished).run()?;
    let (root, crates) = (folder.path().join("from-crates"), folder.path().join("crates"));
    let mut patches = Vec::new();
    for archive in shell.read_dir(target.join("package"))? {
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
    install(&root).args(patches).arg("--path").arg(crates.join("e2e-cli")).run()?;
    try_out(workspace, &root)
}

fn try_out(workspace: &Workspace, root: &Path) -> Result<()> {
    let (shell, browser) = (xshell::Shell::new()?, browser::ensure(workspace)?);
    let home = shell.create_dir(root.join("home"))?;
    shell.change_dir(&home);
    let mut launcher = Vec::new();
    if rustix::process::geteuid().is_root() {
        chown(&home, Some(NOBODY), Some(NOBODY))?;
        let user = [format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")];
        launcher
            .extend(["setpriv".to_owned(), "--clear-groups".to_owned()].into_iter().chain(user));
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let server = runtime.block_on(Server::start(shop::router()))?;
    let (program, url) = (root.join("bin/agent-e2e"), server.url("/"));
    let run = cmd!(shell, "env {launcher...} {program} run {url} --json")
        .args(["--username", shop::USERNAME, "--password", shop::PASSWORD])
        .env("HOME", &home)
        .env_remove("AGENT_E2E_HOME")
        .env(browser::VARIABLE, browser);
    let result: e2e_result::RunResult = serde_json::from_str(&run.read()?).context("no result")?;
    ensure!(result.summary.passed > 0, "{} ran no test", program.display());
    println!("{}: {} tests passed", program.display(), result.summary.passed);
    Ok(())
}
