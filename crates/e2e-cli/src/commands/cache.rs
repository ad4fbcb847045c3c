//! `cache`

use std::collections::BTreeSet;
use std::path::PathBuf;

use e2e_reporter::count;
use e2e_runner::cache::{FolderStore, Identity, Recording, RecordingError};
use e2e_store::Home;
use serde::Serialize;
use serde_json::json;

use crate::args::{CacheCommand, Recordings};
use crate::exit::{Exit, Outcome};
use crate::output;
use crate::site::Site;

#[derive(Serialize)]
struct Entry {
    #[serde(serialize_with = "displayed")]
    file: PathBuf,
    state: State,
    #[serde(flatten)]
    of: Option<Identity>,
    actions: usize,
    bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Used,
    Unused,
    /// Its site's file is elsewhere, or cannot be read, so it may be in use.
    UnknownSite,
    Damaged,
    Newer,
}

/// A path need not be UTF-8.
fn displayed<S: serde::Serializer>(path: &std::path::Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}

pub(crate) fn cache(command: CacheCommand) -> Outcome<()> {
    let (CacheCommand::Ls(which) | CacheCommand::Stats(which) | CacheCommand::Clear { which, .. }) =
        &command;
    let (mut entries, steps) = gather(which)?;
    let with =
        |entries: &[Entry], state| entries.iter().filter(|entry| entry.state == state).count();
    let (json, text) = match command {
        CacheCommand::Ls(_) if entries.is_empty() => {
            (json!({ "version": 1, "recordings": [] }), "There are no recordings.\n".to_owned())
        }
        CacheCommand::Ls(_) => (json!({ "version": 1, "recordings": entries }), table(&entries)),
        CacheCommand::Stats(_) => {
            let lacking = steps
                .iter()
                .filter(|step| entries.iter().all(|entry| entry.of.as_ref() != Some(step)))
                .count();
            let (unused, unreadable) = (
                with(&entries, State::Unused),
                with(&entries, State::Damaged) + with(&entries, State::Newer),
            );
            let bytes: usize = entries.iter().map(|entry| entry.bytes).sum();
            let text = format!(
                "{} in {bytes} bytes: {unused} unused, {unreadable} unreadable.\n{}, of which {lacking} without a recording.\n",
                count(entries.len(), "recording"),
                count(steps.len(), "act step")
            );
            (
                json!({ "version": 1, "recordings": entries.len(), "bytes": bytes, "unused": unused, "unreadable": unreadable, "steps": steps.len(), "stepsWithoutRecording": lacking }),
                text,
            )
        }
        CacheCommand::Clear { unused, .. } => {
            entries
                .retain(|entry| !unused || matches!(entry.state, State::Unused | State::Damaged));
            entries.iter().try_for_each(|entry| e2e_store::remove(&entry.file))?;
            (
                json!({ "version": 1, "removed": entries }),
                format!("Removed {}.\n", count(entries.len(), "recording")),
            )
        }
    };
    if which.json { output::json(&json) } else { output::print(&text) }
}

/// The recordings, and the `act` steps of the sites.
fn gather(which: &Recordings) -> Outcome<(Vec<Entry>, Vec<Identity>)> {
    let home = Home::discover()?;
    let sites: Vec<_> = match &which.site {
        Some(site) => vec![Site::existing(&home, site)?],
        None => home.sites()?.iter().filter_map(|id| Site::existing(&home, id).ok()).collect(),
    };
    let steps: Vec<_> = sites.iter().flat_map(|site| Identity::all_in(&site.config)).collect();
    let folders = sites
        .iter()
        .map(|site| site.cache_dir(&home))
        .chain(which.site.is_none().then(|| home.cache_dir()));
    let mut entries = Vec::new();
    for folder in
        folders.map(|folder| folder.canonicalize().unwrap_or(folder)).collect::<BTreeSet<_>>()
    {
        let unreadable = |error| {
            Exit::Infrastructure
                .because(format!("cannot read {}: {error}. Check \"cache.dir\".", folder.display()))
        };
        for file in FolderStore::new(&folder).files().map_err(unreadable)? {
            let text = e2e_store::read_text(&file).ok().flatten().unwrap_or_default();
            let read = Recording::parse(&text);
            let state = match &read {
                Ok(recording) if steps.contains(&recording.of) => State::Used,
                Ok(recording) if sites.iter().any(|site| site.config.id == recording.of.site) => {
                    State::Unused
                }
                Ok(_) => State::UnknownSite,
                Err(RecordingError::Newer(_)) => State::Newer,
                Err(_) => State::Damaged,
            };
            let (of, actions) =
                read.ok().map(|recording| (recording.of, recording.actions.len())).unzip();
            entries.push(Entry {
                file,
                state,
                of,
                actions: actions.unwrap_or_default(),
                bytes: text.len(),
            });
        }
    }
    if let Some(site) = sites.first().filter(|_| which.site.is_some()) {
        let prefix = Identity::name_prefix(&site.config.id);
        entries.retain(|entry| {
            entry.state != State::UnknownSite
                && entry
                    .file
                    .file_name()
                    .is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
        });
    }
    Ok((entries, steps))
}

fn table(entries: &[Entry]) -> String {
    let rows = entries.iter().map(|entry| {
        let state = json!(entry.state).as_str().unwrap_or_default().replace('_', " ");
        match &entry.of {
            Some(of) => [
                of.site.clone(),
                of.test.clone(),
                entry.actions.to_string(),
                state,
                of.instruction.clone(),
            ],
            None => [
                "-".to_owned(),
                "-".to_owned(),
                "-".to_owned(),
                state,
                entry.file.display().to_string(),
            ],
        }
    });
    output::table(
        [["SITE", "TEST", "ACTIONS", "STATE", "INSTRUCTION"].map(str::to_owned)]
            .into_iter()
            .chain(rows),
    )
}
