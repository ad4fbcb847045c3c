//! The lists of bugs in `apps/regressions/APP/bugs.json`.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::rules::Rule;
use crate::apps::catalogue::App;

const FILE: &str = "bugs.json";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct BugList {
    /// The name of its folder, and the stem of its script in `apps/`.
    #[serde(skip)]
    pub(super) name: String,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    start_path: String,
    username: Option<String>,
    password: Option<String>,
    #[serde(default)]
    accounts: Vec<String>,
    api_host: Option<String>,
    /// For bugs in an API: the path of its description.
    pub(super) description: Option<String>,
    /// For an API that takes a browser's login, and not HTTP Basic: the path of the login page.
    pub(super) login_path: Option<String>,
    /// Measured only when named, so that nobody tunes the product to it.
    #[serde(default)]
    pub(super) kept_aside: bool,
    pub(super) bugs: Vec<Bug>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bug {
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) description: String,
    source: String,
    /// The name of a file in the list's folder.
    pub(super) patch: Option<String>,
    #[serde(default)]
    pub(super) sql: Vec<String>,
    #[serde(default)]
    pub(super) proxy: Vec<Rule>,
}

/// In the order of the table's lines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    SaveLost,
    SaveFails,
    FieldDropped,
    ValueChanged,
    WrongLink,
    EditIgnored,
    DeleteIgnored,
    Search,
    Filter,
    Sort,
    Paging,
    WrongRecord,
    Column,
    RawText,
    Export,
    Permission,
    Styles,
    ReadFails,
    AnswerShape,
    UnknownId,
    Validation,
}

impl Kind {
    /// Words in the ids of the tests that are likeliest to catch such a bug.
    fn likely_tests(self) -> &'static [&'static str] {
        match self {
            Self::Search | Self::Filter => &["/search", "/filter-", "/site-search"],
            Self::Sort => &["/sort-"],
            Self::Paging => &["/next-page"],
            Self::WrongRecord | Self::ReadFails | Self::AnswerShape => &["/open-record", "/get-"],
            Self::UnknownId => &["/unknown-"],
            Self::Validation => &["/refuses-"],
            Self::Column | Self::RawText | Self::Styles => &["/columns"],
            Self::Export => &["/export"],
            Self::Permission => &["signed-out/", "closed-to-", "/needs-login"],
            _ => &["/create-edit-delete"],
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl BugList {
    /// The list of every folder that has one, by name.
    pub(super) fn load_all(root: &Path) -> Result<Vec<Self>> {
        let entries = fs::read_dir(root).with_context(|| root.display().to_string())?;
        let folders = entries.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()?;
        let folders = folders.iter().filter(|folder| folder.join(FILE).exists());
        folders
            .map(|folder| {
                Self::load(folder).with_context(|| folder.join(FILE).display().to_string())
            })
            .collect()
    }

    fn load(folder: &Path) -> Result<Self> {
        let list = Self::parse(&fs::read_to_string(folder.join(FILE))?)?;
        for patch in list.bugs.iter().filter_map(|bug| bug.patch.as_ref()) {
            ensure!(folder.join(patch).is_file(), "there is no file {patch}");
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, folder: folder.to_owned(), ..list })
    }

    fn parse(text: &str) -> Result<Self> {
        let list: Self = serde_json::from_str(text)?;
        for name in &list.accounts {
            ensure!(e2e_config::is_plain_name(name), "{name:?} cannot name an account");
        }
        let mut ids = BTreeSet::new();
        for bug in &list.bugs {
            bug.check().with_context(|| format!("bug {:?}", bug.id))?;
            ensure!(ids.insert(&bug.id), "bug {:?} is listed twice", bug.id);
        }
        Ok(list)
    }

    pub(super) fn app(&self) -> App<'_> {
        App {
            name: &self.name,
            start_path: &self.start_path,
            username: self.username.as_deref(),
            password: self.password.as_deref(),
            accounts: &self.accounts,
            api_host: self.api_host.as_deref(),
            shell_path: None,
        }
    }
}

impl Bug {
    /// The tests that suit its kind: first those whose page is named in its id, and then the rest.
    pub(super) fn likely_tests<'a>(&self, all: &'a [String]) -> [Vec<&'a str>; 2] {
        let suits = |id: &&str| self.kind.likely_tests().iter().any(|words| id.contains(words));
        let is_named = |id: &&str| {
            let page = id.split('/').next().unwrap_or_default();
            self.id.split('-').any(|word| word.len() > 3 && page.contains(word))
        };
        let (named, rest) = all.iter().map(String::as_str).filter(suits).partition(is_named);
        [named, rest]
    }

    fn check(&self) -> Result<()> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
        };
        ensure!(self.id.split('-').all(is_word), "an id is lower-case words joined by \"-\"");
        ensure!(self.description.lines().count() == 1, "a description is one line");
        ensure!(
            ["code: ", "changelog: "].iter().any(|start| self.source.starts_with(start)),
            "a source starts with \"code: \" or \"changelog: \""
        );
        ensure!(
            self.patch.is_some() || !self.sql.is_empty() || !self.proxy.is_empty(),
            "it needs \"patch\", \"sql\" or \"proxy\""
        );
        Ok(())
    }
}

/// The named lists, or else all that are not kept aside. With `only`, they hold just those bugs.
pub(super) fn choose(all: &[BugList], names: &[String], only: &[String]) -> Result<Vec<BugList>> {
    let known = Vec::from_iter(all.iter().map(|list| list.name.as_str()));
    for name in names {
        let is_known = known.contains(&name.as_str());
        ensure!(is_known, "there are no bugs for {name}, only for {}", known.join(", "));
    }
    let is_chosen =
        |list: &&BugList| names.contains(&list.name) || names.is_empty() && !list.kept_aside;
    let mut chosen = Vec::from_iter(all.iter().filter(is_chosen).cloned());
    for id in only {
        let exists = chosen.iter().flat_map(|list| &list.bugs).any(|bug| bug.id == *id);
        ensure!(exists, "none of the chosen applications has a bug {id}");
    }
    for list in &mut chosen {
        list.bugs.retain(|bug| only.is_empty() || only.contains(&bug.id));
    }
    chosen.retain(|list| !list.bugs.is_empty());
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn bug(id: &str) -> Value {
        json!({ "id": id, "kind": "sort", "description": "D.", "source": "code: a", "sql": [";"] })
    }

    fn parse(bugs: &[Value]) -> Result<BugList> {
        BugList::parse(&json!({ "startPath": "/", "bugs": bugs }).to_string())
    }

    #[test]
    fn a_bad_bug_is_refused_with_the_reason() {
        for (key, value, reason) in [
            ("id", json!("../up"), "lower-case words"),
            ("id", json!("first"), "listed twice"),
            ("kind", json!("slow"), "save-lost"),
            ("description", json!(""), "one line"),
            ("source", json!("memory"), "starts with"),
            ("sql", json!([]), "it needs"),
            ("pacth", json!("a.patch"), "unknown field"),
            ("proxy", json!([{ "url": "(" }]), "unclosed group"),
        ] {
            let mut second = bug("second");
            assert!(parse(&[bug("first"), second.clone()]).is_ok());
            second[key] = value;
            let error = format!("{:#}", parse(&[bug("first"), second]).err().unwrap());
            assert!(error.contains(reason), "{key}: {error}");
        }
    }

    fn chosen(names: &[&str], only: &[&str]) -> Result<String> {
        let all = [("open", false), ("aside", true)].map(|(name, kept_aside)| BugList {
            name: name.into(),
            kept_aside,
            ..parse(&[bug(&format!("{name}-1")), bug(&format!("{name}-2"))]).unwrap()
        });
        let owned = |words: &[&str]| Vec::from_iter(words.iter().map(ToString::to_string));
        let lists = choose(&all, &owned(names), &owned(only))?;
        Ok(Vec::from_iter(lists.into_iter().flat_map(|list| list.bugs).map(|bug| bug.id)).join(" "))
    }

    #[test]
    fn an_application_kept_aside_runs_only_when_named() {
        assert_eq!(chosen(&[], &[]).unwrap(), "open-1 open-2");
        assert_eq!(chosen(&["aside"], &[]).unwrap(), "aside-1 aside-2");
        assert!(chosen(&[], &["aside-1"]).is_err());
    }

    #[test]
    fn only_narrows_the_bugs_and_unknown_names_are_refused() {
        assert_eq!(chosen(&["open", "aside"], &["aside-2"]).unwrap(), "aside-2");
        assert!(chosen(&[], &["open-3"]).is_err());
        assert!(chosen(&["other"], &[]).unwrap_err().to_string().ends_with("open, aside"));
    }

    #[test]
    fn every_committed_list_parses_and_has_a_script_and_its_probes() {
        let apps = Path::new(env!("CARGO_MANIFEST_DIR")).join("../apps");
        let lists = ["regressions", "regressions/api"]
            .map(|folder| BugList::load_all(&apps.join(folder)).unwrap());
        assert!(lists.iter().all(|each| !each.is_empty()));
        for list in lists.concat() {
            assert!(apps.join(&list.name).with_extension("sh").is_file(), "{}", list.name);
            let probes = fs::read_to_string(list.folder.join("probes.py")).unwrap();
            for bug in &list.bugs {
                let start = format!("\ndef {}(", bug.id.replace('-', "_"));
                assert!(probes.contains(&start), "{} has no probe for {}", list.name, bug.id);
            }
        }
    }
}
