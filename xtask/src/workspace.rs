//! The checkout, and the tools that tasks run in it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Cmd, Shell};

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
        // `cargo run` describes xtask in these variables. Some build scripts watch them, and would
        // be rebuilt at every switch between a task and plain cargo.
        let own = env::vars_os().map(|(name, _)| name).filter(|name| {
            let name = name.to_string_lossy();
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        });
        own.fold(self.shell.cmd("cargo").args(arguments), Cmd::env_remove)
    }

    /// Builds the command line, and returns a command that runs it.
    pub(crate) fn agent_e2e(&self) -> Result<Cmd<'_>> {
        self.cargo(&["build", "--locked", "--package", "e2e-cli"]).run()?;
        Ok(self.cargo(&["run", "--quiet", "--locked", "--package", "e2e-cli", "--"]).quiet())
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
        let npm =
            which::which("npm").context("this task needs npm: install Node.js 20.19 or later")?;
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
