//! Every check but the tests.

use anyhow::{Context, Result, ensure};

use crate::workspace::Workspace;
use crate::{codegen, layers};

/// Goes on after a failure, so that one run shows everything there is to fix.
pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let cargo = |arguments| Ok(workspace.cargo(arguments).run()?);
    let clippy = ["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"];
    let checks: [(&str, &dyn Fn() -> Result<()>); 6] = [
        ("rustfmt", &|| cargo(&["fmt", "--all", "--check"])),
        ("layers", &|| layers::run(workspace)),
        ("codegen", &|| codegen::run(workspace, true)),
        ("JavaScript", &|| Ok(workspace.npm(&["run", "--silent", "lint"])?.run()?)),
        ("cargo-deny", &|| {
            which::which("cargo-deny").context("run `cargo install --locked cargo-deny` first")?;
            // Advisories are left out: they need the internet, and change with no commit.
            cargo(&["deny", "--locked", "check", "bans", "licenses", "sources"])
        }),
        ("clippy", &|| cargo(&clippy)),
    ];
    let mut failed = Vec::new();
    for (name, check) in checks {
        if let Err(error) = check() {
            eprintln!("{name}: {error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    Ok(())
}
