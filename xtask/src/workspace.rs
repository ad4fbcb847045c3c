//! The checkout, and the tools that tasks run in it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Cmd, Shell};

/// Names a ready `agent-e2e`, so that no task builds one.
const BINARY_VARIABLE: &str = "AGENT_E2E_BIN";

pub(crate) struct Workspace {
    /// Its current folder is the root of the checkout.
    pub(crate) shell: Shell,
}

impl Workspace {
    pub(crate) fn open() -> Result<Self> {
        let shell = Shell::new()?;
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
        shell.change_dir(root.context("xtask is not inside the workspace")?);
        Ok(Self { shell })
    }

    pub(crate) fn cargo(&self, arguments: &[&str]) -> Cmd<'_> {
        self.building(Path::new("cargo")).args(arguments)
    }

    /// A command for cargo, or for a program that calls it.
    pub(crate) fn building(&self, program: &Path) -> Cmd<'_> {
        // `cargo run` describes xtask in these variables. Some build scripts watch them, and would
        // be rebuilt at every switch between a task and plain cargo.
        let own = env::vars_os().map(|(name, _)| name).filter(|name| {
            let name = name.to_string_lossy();
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        });
        own.fold(self.shell.cmd(program), Cmd::env_remove)
    }

    /// Builds the command line, and returns a command that runs it.
    pub(crate) fn agent_e2e(&self) -> Result<Cmd<'_>> {
        Ok(self.shell.cmd(self.binary(false)?).quiet())
    }

    /// The path of the command line: the one that `AGENT_E2E_BIN` names, or else one built now.
    pub(crate) fn binary(&self, release: bool) -> Result<PathBuf> {
        if let Some(ready) = env::var_os(BINARY_VARIABLE).filter(|path| !path.is_empty()) {
            let found = which::which(&ready).with_context(|| {
                let ready = ready.display();
                format!("{BINARY_VARIABLE} is {ready}, which is not a program: correct or unset it")
            })?;
            return Ok(std::path::absolute(found)?);
        }
        // With `--package`, dependencies get fewer features than in the tests, and are built again.
        let build = self.cargo(&["build", "--locked", "--workspace", "--bin", "agent-e2e"]);
        let build = build.args(release.then_some("--release"));
        let messages = build.arg("--message-format=json-render-diagnostics").read()?;
        let built = messages.lines().rev().find_map(|line| {
            Some(serde_json::from_str::<Value>(line).ok()?.get("executable")?.as_str()?.into())
        });
        built.context("cargo names no program that it built")
    }

    /// What `cargo metadata` says of the workspace's own crates.
    pub(crate) fn metadata(&self) -> Result<Value> {
        let json = self.cargo(&["metadata", "--no-deps", "--format-version=1"]).read()?;
        Ok(serde_json::from_str(&json)?)
    }

    pub(crate) fn target_dir(&self) -> Result<PathBuf> {
        let metadata = self.metadata()?;
        Ok(metadata["target_directory"].as_str().context("cargo names no target folder")?.into())
    }

    /// An npm command, with the pinned packages installed first if they are missing.
    pub(crate) fn npm(&self, arguments: &[&str]) -> Result<Cmd<'_>> {
        let npm = npm_program()?;
        if !self.shell.path_exists("node_modules") {
            self.shell.cmd(&npm).args(["ci", "--ignore-scripts"]).run()?;
        }
        Ok(self.shell.cmd(npm).args(arguments))
    }

    /// Every file under a folder, which need not exist.
    pub(crate) fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = self.shell.read_dir(folder).unwrap_or_default().into_iter();
        entries
            .flat_map(|path| if path.is_dir() { self.files(&path) } else { vec![path] })
            .collect()
    }
}

pub(crate) fn npm_program() -> Result<PathBuf> {
    which::which("npm").context("this task needs npm: install Node.js 20.19 or later")
}
