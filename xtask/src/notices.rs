//! The licences that go with a binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace::Workspace;

pub(crate) fn run(workspace: &Workspace, file: &Path) -> Result<()> {
    let tree = ["tree", "--locked", "--package=e2e-cli", "--edges=normal,no-proc-macro"];
    let tree = workspace.cargo(&tree).args(["--prefix=none", "--format={p}"]).read()?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let all = workspace.cargo(&["metadata", "--locked", "--format-version=1"]).read()?;
    let all: Value = serde_json::from_str(&all)?;

    let mut users_of = BTreeMap::<String, Vec<String>>::new();
    for package in all["packages"].as_array().context("unexpected cargo metadata")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(name.as_str()) {
            continue;
        }
        let mut texts = licences_in(&Path::new(field("manifest_path")).with_file_name(""))?;
        if texts.is_empty() {
            texts.push(format!("{}; see {}", field("license"), field("repository")));
        }
        texts.into_iter().for_each(|text| users_of.entry(text).or_default().push(name.clone()));
    }
    let each =
        users_of.iter().map(|(text, users)| format!("== {}\n\n{text}\n\n", users.join(", ")));
    Ok(workspace.shell.write_file(file, each.collect::<String>())?)
}

fn licences_in(folder: &Path) -> Result<Vec<String>> {
    let is_licence = |entry: &fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_uppercase();
        ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
    };
    let files = fs::read_dir(folder)?.flatten().filter(is_licence);
    Ok(files
        .filter_map(|entry| Some(fs::read_to_string(entry.path()).ok()?.trim().to_owned()))
        .collect())
}
