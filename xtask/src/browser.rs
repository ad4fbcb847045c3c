//! Makes sure that the demo and the tests have a browser.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

pub(crate) const VARIABLE: &str = "AGENT_E2E_BROWSER";

const DEBIAN_PACKAGE: &str = "chromium-headless-shell";

const USUAL: &[&str] = &[
    "chrome-headless-shell",
    DEBIAN_PACKAGE,
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

/// The path of a browser, installed now if need be.
pub(crate) fn ensure(workspace: &Workspace) -> Result<PathBuf> {
    if let Some(chosen) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        // Absolute, since each test binary runs in its own crate's folder.
        let found = which::which(&chosen).with_context(|| {
            format!(
                "{VARIABLE} is {}, which is not a program: correct or unset it",
                chosen.display()
            )
        })?;
        return Ok(std::path::absolute(found)?);
    }
    let home = workspace.target_dir()?.join("browser");
    if let Some(present) = installed().or_else(|| downloaded(workspace, &home)) {
        return Ok(present);
    }
    if is_debian(&workspace.shell) {
        match install_package(&workspace.shell) {
            Ok(browser) => return Ok(browser),
            Err(error) => {
                eprintln!("Could not install {DEBIAN_PACKAGE} ({error}). Downloading a browser.")
            }
        }
    }
    workspace.agent_e2e()?.args(["browser", "install"]).env("AGENT_E2E_HOME", &home).run()?;
    downloaded(workspace, &home).with_context(|| {
        format!("no browser appeared in {}: set {VARIABLE} to Chrome's path", home.display())
    })
}

fn installed() -> Option<PathBuf> {
    USUAL.iter().find_map(|name| which::which(name).ok())
}

fn downloaded(workspace: &Workspace, home: &Path) -> Option<PathBuf> {
    let program = format!("chrome-headless-shell{}", env::consts::EXE_SUFFIX);
    workspace.files(home).into_iter().find(|path| path.ends_with(&program))
}

/// Debian itself: Ubuntu has no such package.
fn is_debian(shell: &Shell) -> bool {
    shell
        .read_file("/etc/os-release")
        .is_ok_and(|text| text.lines().any(|line| line == "ID=debian"))
}

fn install_package(shell: &Shell) -> Result<PathBuf> {
    let is_root = cmd!(shell, "id -u").read()? == "0";
    let apt_get = || {
        let env = if is_root { cmd!(shell, "env") } else { cmd!(shell, "sudo -n env") };
        env.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
    };
    apt_get().arg("update").run()?;
    // With no font at all, text has no size, and so is not visible.
    let packages = [DEBIAN_PACKAGE, "fonts-liberation"];
    apt_get().args(["install", "--yes", "--no-install-recommends"]).args(packages).run()?;
    installed().context("it is not on PATH")
}
