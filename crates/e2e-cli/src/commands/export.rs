//! `export playwright`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use e2e_config::{SiteConfig, Step};
use e2e_reporter::count;
use e2e_reporter::playwright::{Export, Recorded, export};
use e2e_runner::Scripts;
use e2e_runner::cache::{FolderStore, Identity, Recording};
use e2e_store::{Home, read_text, write_if_changed};
use serde_json::json;

use crate::args::ExportArgs;
use crate::exit::{Exit, Outcome};
use crate::output;
use crate::results::check_folder;
use crate::site::Site;

/// A copy of what the last export wrote, by which edits are told from our own files.
const MANIFEST: &str = ".agent-e2e-export.json";

pub(crate) fn playwright(args: &ExportArgs) -> Outcome<()> {
    let home = Home::discover()?;
    let found = Site::existing(&home, &args.site)?;
    let mut site = found.config.clone();
    args.env
        .iter()
        .try_for_each(|name| site.enter_environment(name))
        .map_err(|error| Exit::Usage.because(format!("--env: {error}")))?;
    let folder =
        args.output.clone().unwrap_or_else(|| PathBuf::from(format!("playwright-{}", site.id)));
    check_folder("--output", &folder)?;
    let pages = site.pages.iter().flat_map(|page| {
        page.interactions
            .iter()
            .flat_map(|test| &test.steps)
            .chain(&page.before)
            .chain(&page.open)
            .chain(&page.after)
    });
    let steps: Vec<_> = pages
        .chain(&site.before)
        .chain(&site.after)
        .chain(site.login.iter().flat_map(|login| &login.steps))
        .collect();
    let scripts = Scripts::in_folder(home.scripts_dir(&site.id)?);
    // A script that is missing is named by the export.
    let used = steps
        .iter()
        .flat_map(|step| scripts.used_by([*step]).unwrap_or_default())
        .map(|(name, script)| (name, (*script).clone()))
        .collect();
    let exported = export(&site, &used, &recordings(&site, &found.cache_dir(&home)));
    write(&exported, &folder, args.force)?;
    let mut not_exported = exported.not_exported.clone();
    let mut taken = BTreeMap::new();
    for name in &exported.uploads {
        let from = found.path.with_file_name("").join(name);
        let to = folder.join("files").join(from.file_name().unwrap_or_default());
        let real = from.canonicalize().ok();
        let problem = match *taken.entry(to.clone()).or_insert(real.clone()) == real {
            true => copy(&from, &to).err().map(|error| format!("({error}); put it in files/")),
            false => Some("has the name of another; rename one".to_owned()),
        };
        not_exported.extend(problem.map(|why| format!("the file {name} {why}")));
    }
    not_exported.iter().for_each(|what| output::warning(&format!("not exported: {what}")));
    if args.json {
        let files = Vec::from_iter(exported.files.keys());
        return output::json(
            &json!({ "version": 1, "site": site.id, "folder": folder.to_string_lossy(), "files": files, "notExported": not_exported }),
        );
    }
    let (tests, folder) = (count(site.test_ids().len(), "test"), folder.display());
    output::print(&format!(
        "Wrote {tests} to {folder}. Its README.md says what differs.\nThere, run: npm install && npx playwright install chromium && npx playwright test\n"
    ))
}

/// Copying a file onto itself would empty it.
fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    if to.canonicalize().ok() != Some(from.canonicalize()?) {
        to.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::copy(from, to)?;
    }
    Ok(())
}

fn recordings(site: &SiteConfig, folder: &Path) -> BTreeMap<(String, usize), Recorded> {
    let (wanted, files) =
        (Identity::all_in(site), FolderStore::new(folder).files().unwrap_or_default());
    let all = files.iter().filter_map(|path| Recording::parse(&read_text(path).ok()??).ok());
    let each = all.filter(|recording| wanted.contains(&recording.of)).map(|recording| {
        let ending =
            (!recording.end.shows.is_empty()).then_some((Step::expect(recording.end.shows), false));
        let actions = recording.actions.into_iter().map(|action| (action.step, action.optional));
        ((recording.of.test, recording.of.step), actions.chain(ending).collect())
    });
    each.collect()
}

/// Nothing is written if that would lose an edit.
fn write(exported: &Export, folder: &Path, force: bool) -> Outcome<()> {
    let manifest: serde_json::Value =
        serde_json::from_str(&read_text(&folder.join(MANIFEST))?.unwrap_or_default())
            .unwrap_or_default();
    let is_ours = |name: &str, text: &str| manifest["files"][name] == text.replace("\r\n", "\n");
    for (name, new) in exported.files.iter().filter(|_| !force) {
        if read_text(&folder.join(name))?.is_some_and(|old| old != *new && !is_ours(name, &old)) {
            return Err(Exit::Usage.because(format!("{} was not written by an export, or was edited since. Choose another --output, or pass --force.", folder.join(name).display())));
        }
    }
    let gone = manifest["files"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
        .filter(|name| !exported.files.contains_key(*name));
    for name in gone.filter(|name| name.starts_with("tests/") && !name.contains("..")) {
        if read_text(&folder.join(name))?.is_some_and(|old| is_ours(name, &old)) {
            e2e_store::remove(&folder.join(name))?;
        }
    }
    exported
        .files
        .iter()
        .try_for_each(|(name, text)| write_if_changed(&folder.join(name), text).map(drop))?;
    write_if_changed(
        &folder.join(MANIFEST),
        &json!({ "version": 1, "files": exported.files }).to_string(),
    )?;
    Ok(())
}
