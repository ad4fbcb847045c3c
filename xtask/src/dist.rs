//! This machine's wheel and npm packages, which hold one build of the program.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use xshell::cmd;

use crate::notices;
use crate::workspace::{Workspace, npm_program};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const THIRD_PARTY: &str = "THIRD-PARTY-LICENSES.txt";
const WHEEL: &str = "packaging/wheel";
const NPM: &str = "packaging/npm";
/// What every package holds besides its code.
const TEXTS: [&str; 4] = ["README.md", "LICENSE", "NOTICE", THIRD_PARTY];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The Rust target to build for, if it is not this machine's
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let shell = &workspace.shell;
    let triple = match &options.target {
        Some(triple) => triple.clone(),
        None => cmd!(shell, "rustc --print host-tuple").read()?,
    };
    let platform = node_platform(&triple)?;
    let launcher = launcher_manifest(workspace)?;
    let output = folder(workspace)?;
    shell.remove_path(&output)?;
    shell.create_dir(&output)?;

    notices::run(workspace, &Path::new(WHEEL).join(THIRD_PARTY))?;
    for name in TEXTS.into_iter().filter(|name| *name != THIRD_PARTY) {
        shell.copy_file(name, WHEEL)?;
    }
    build_wheel(workspace, &triple, &output)?;
    let program = format!("agent-e2e{}", if platform[0] == "win32" { ".exe" } else { "" });
    let program = workspace.target_dir()?.join(&triple).join("release").join(program);
    pack(workspace, &manifest_for(platform, &launcher), &program, &output)?;
    pack(workspace, &launcher, &Path::new(NPM).join("agent-e2e.js"), &output)?;
    shell.read_dir(&output)?.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

/// Where the packages are written.
pub(crate) fn folder(workspace: &Workspace) -> Result<PathBuf> {
    Ok(workspace.target_dir()?.join("dist"))
}

/// Node.js's names for a target's system and processor.
fn node_platform(triple: &str) -> Result<[&'static str; 2]> {
    Ok(match triple {
        "x86_64-unknown-linux-gnu" => ["linux", "x64"],
        "aarch64-unknown-linux-gnu" => ["linux", "arm64"],
        "x86_64-apple-darwin" => ["darwin", "x64"],
        "aarch64-apple-darwin" => ["darwin", "arm64"],
        "x86_64-pc-windows-msvc" => ["win32", "x64"],
        _ => bail!("there is no package for {triple}: install with `cargo install` there"),
    })
}

fn launcher_manifest(workspace: &Workspace) -> Result<Value> {
    let path = Path::new(NPM).join("package.json");
    let manifest: Value = serde_json::from_str(&workspace.shell.read_file(&path)?)?;
    let holders = manifest["optionalDependencies"].as_object().into_iter().flatten();
    ensure!(
        holders.map(|(_, version)| version).chain([&manifest["version"]]).all(|it| it == VERSION),
        "set every version in {} to {VERSION}",
        path.display()
    );
    Ok(manifest)
}

/// The manifest of the package that holds the program, which npm installs on that platform alone.
fn manifest_for([os, cpu]: [&str; 2], launcher: &Value) -> Value {
    let name = launcher["name"].as_str().unwrap_or_default();
    let mut manifest = json!({
        "name": format!("{name}-{os}-{cpu}"),
        "version": VERSION,
        "description": format!("The program that {name} starts on {os} {cpu}"),
        "license": launcher["license"],
        "os": [os],
        "cpu": [cpu],
        "preferUnplugged": true,
    });
    if os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    manifest
}

/// On Linux, maturin also refuses a program that needs a glibc later than 2.17.
fn build_wheel(workspace: &Workspace, triple: &str, output: &Path) -> Result<()> {
    let shell = &workspace.shell;
    let tools = workspace.target_dir()?.join("dist-tools");
    let scripts = tools.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let [own_python, maturin] =
        ["python", "maturin"].map(|name| scripts.join(format!("{name}{EXE_SUFFIX}")));
    if !maturin.exists() {
        let python = which::which("python3").or_else(|_| which::which("python"));
        let python = python.context("this task needs Python 3, with its module venv")?;
        cmd!(shell, "{python} -m venv {tools}").run()?;
    }
    cmd!(shell, "{own_python} -m pip install --quiet --requirement {WHEEL}/requirements.txt")
        .run()?;
    let _in_folder = shell.push_dir(WHEEL);
    let build = workspace.building(&maturin).args(["build", "--release", "--locked", "--target"]);
    let old_glibc = ["--zig", "--compatibility", "manylinux2014"];
    let build = build.arg(triple).args(if triple.contains("linux") { &old_glibc[..] } else { &[] });
    Ok(build.arg("--out").arg(output).env("CARGO_ZIGBUILD_PYTHON_PATH", own_python).run()?)
}

fn pack(workspace: &Workspace, manifest: &Value, code: &Path, output: &Path) -> Result<()> {
    let (shell, staging) = (&workspace.shell, tempfile::tempdir()?);
    shell.write_file(staging.path().join("package.json"), format!("{manifest:#}\n"))?;
    shell.copy_file(code, &staging)?;
    for name in TEXTS {
        shell.copy_file(Path::new(WHEEL).join(name), &staging)?;
    }
    let _in_folder = shell.push_dir(&staging);
    let npm = npm_program()?;
    Ok(cmd!(shell, "{npm} pack --silent --pack-destination {output}").ignore_stdout().run()?)
}
