//! Installs as users do, and has each program explore and replay the shop outside the checkout.

mod packages;
mod source;

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use e2e_testbed::{Server, shop};
use xshell::{Cmd, Shell};

use crate::browser;
use crate::workspace::Workspace;

const NOBODY: u32 = 65534;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Which to try; the first two take the files of `cargo xtask dist` [default: all]
    #[arg(value_name = "WAY")]
    ways: Vec<Way>,
    /// Compile without optimisations, which is several times quicker
    #[arg(long)]
    debug: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Way {
    Npm,
    Wheel,
    Git,
    Crates,
}

/// Someone who is not root, in an empty home folder of their own.
struct User {
    shell: Shell,
    home: PathBuf,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    for way in if options.ways.is_empty() { Way::value_variants() } else { &options.ways } {
        let folder = tempfile::tempdir()?;
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o755))?;
        let (folder, user) = (folder.path(), User::new(&folder.path().join("home"))?);
        let program = match way {
            Way::Npm => packages::from_npm(workspace, folder, &user)?,
            Way::Wheel => packages::from_wheel(workspace, folder, &user)?,
            Way::Git => source::from_git(workspace, folder, options.debug)?,
            Way::Crates => source::from_crates(workspace, folder, options.debug)?,
        };
        println!("{way:?}: {} tests passed", try_out(workspace, &program, &user)?);
    }
    Ok(())
}

impl User {
    fn new(home: &Path) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(shell.create_dir(home)?);
        if rustix::process::geteuid().is_root() {
            chown(home, Some(NOBODY), Some(NOBODY))?;
        }
        Ok(Self { shell, home: home.to_owned() })
    }

    /// A command of theirs. It gets none of our variables, and so no Rust and no registry.
    fn command(&self, words: &[OsString]) -> Cmd<'_> {
        let drop_root = format!("setpriv --clear-groups --reuid={NOBODY} --regid={NOBODY}");
        let drop_root = drop_root.split(' ').filter(|_| rustix::process::geteuid().is_root());
        let command = self.shell.cmd("env").args(drop_root).args(words).env_clear();
        command.env("HOME", &self.home).env("PATH", "/usr/local/bin:/usr/bin:/bin")
    }
}

/// Returns how many tests passed. `program` is the words that start agent-e2e.
fn try_out(workspace: &Workspace, program: &[OsString], user: &User) -> Result<usize> {
    let (browser, runtime) = (browser::ensure(workspace)?, tokio::runtime::Runtime::new()?);
    let server = runtime.block_on(Server::start(shop::router()))?;
    let run = user.command(program).args(["run", &server.url("/"), "--json"]);
    let run = run.args(["--username", shop::USERNAME, "--password", shop::PASSWORD]);
    let result = run.env(browser::VARIABLE, browser).read()?;
    let result: e2e_result::RunResult = serde_json::from_str(&result).context("no result")?;
    ensure!(result.summary.passed > 0, "{program:?} ran no test");
    let misused = user.command(program).arg("no-such-command").ignore_status().output()?;
    ensure!(misused.status.code() == Some(2), "{program:?} loses the exit code");
    Ok(result.summary.passed)
}
