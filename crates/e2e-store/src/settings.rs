//! The user's settings: `config.json`, overridden by the environment.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::file::write_private;
use crate::{Home, Key, StoreError, read_text};

const VERSION: u64 = 1;
const DEFAULT_MAX_PER_SITE: usize = 7;

/// A secret shorter than this shows none of its characters.
const MIN_LENGTH_FOR_HINT: usize = 20;

/// The settings in effect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    values: BTreeMap<Key, Setting>,
}

/// One value and where it came from. Displaying or debugging it masks a secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Setting {
    key: Key,
    value: String,
    source: Source,
}

/// Where a value came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Nobody set it.
    Default,
    /// The settings file.
    File,
    /// The named environment variable.
    Environment(&'static str),
}

impl Settings {
    /// Reads the settings file, if there is one, and the environment.
    pub fn load(home: &Home) -> Result<Self, StoreError> {
        Self::load_with(home, |name| std::env::var(name).ok())
    }

    /// The same with another environment. An empty variable counts as unset.
    pub fn load_with(
        home: &Home,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, StoreError> {
        // A user with no home folder, as in some containers, still has the environment.
        let mut stored = match home.settings_file() {
            Ok(path) => read(&path)?,
            Err(_) => BTreeMap::new(),
        };
        let values = Key::ALL.into_iter().filter_map(|key| {
            let overridden = key.variable().and_then(|name| {
                let value = variable(name)?.trim().to_owned();
                (!value.is_empty()).then_some((value, Source::Environment(name)))
            });
            let default = (key == Key::ReportsMaxPerSite)
                .then(|| (DEFAULT_MAX_PER_SITE.to_string(), Source::Default));
            let from_file = stored.remove(&key).map(|value| (value, Source::File));
            let (value, source) = overridden.or(from_file).or(default)?;
            Some((key, Setting { key, value, source }))
        });
        Ok(Self { values: values.collect() })
    }

    /// Changes keys in the settings file, all or none. An empty value removes its key.
    pub fn save(home: &Home, changes: &[(Key, &str)]) -> Result<(), StoreError> {
        let changes = || changes.iter().map(|(key, value)| (*key, value.trim()));
        changes().filter(|(_, value)| !value.is_empty()).try_for_each(|(k, v)| k.check(v))?;
        let path = home.settings_file()?;
        // The file is read once before locking, so that a broken one leaves no lock folder behind.
        read(&path)?;
        let _lock = home.lock_settings()?;
        let mut stored = read(&path)?;
        stored.extend(changes().map(|(key, value)| (key, value.to_owned())));
        stored.retain(|_, value| !value.is_empty());
        // A symbolic link is followed and not replaced, since people link this file into their dotfiles.
        write_private(&path.canonicalize().unwrap_or(path), &render(&stored))
    }

    /// A key's value, unless it is unset and has no default.
    pub fn get(&self, key: Key) -> Option<&Setting> {
        self.values.get(&key)
    }

    /// How many runs to keep for each site.
    pub fn max_reports_per_site(&self) -> usize {
        let count = self.get(Key::ReportsMaxPerSite).and_then(|count| count.value.parse().ok());
        count.unwrap_or(DEFAULT_MAX_PER_SITE)
    }

    /// A key's number or flag. A variable may hold anything, so the value is checked.
    #[doc(hidden)]
    pub fn parsed<T: std::str::FromStr>(&self, key: Key) -> Result<Option<T>, StoreError> {
        let Some(setting) = self.get(key) else { return Ok(None) };
        key.check(&setting.value).map(|()| setting.value.parse().ok())
    }

    /// The browser that the user named.
    pub fn browser_path(&self) -> Option<PathBuf> {
        self.get(Key::BrowserPath).map(|path| PathBuf::from(&path.value))
    }
}

impl Setting {
    /// The value itself, even if it is a secret.
    pub fn expose(&self) -> &str {
        &self.value
    }

    /// Where the value came from.
    pub fn source(&self) -> Source {
        self.source
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.key.is_secret() {
            return f.pad(&self.value);
        }
        let length = self.value.chars().count();
        let hidden = if length < MIN_LENGTH_FOR_HINT { length } else { length - 4 };
        f.pad(&format!("********{}", self.value.chars().skip(hidden).collect::<String>()))
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} from {:?}", self.to_string(), self.source)
    }
}

fn read(path: &Path) -> Result<BTreeMap<Key, String>, StoreError> {
    match read_text(path)? {
        Some(text) if !text.trim().is_empty() => parse(&text)
            .map_err(|problem| StoreError::BrokenSettings { path: path.to_owned(), problem }),
        _ => Ok(BTreeMap::new()),
    }
}

/// Walks the JSON by hand, because serde's messages would quote a misplaced API key.
fn parse(text: &str) -> Result<BTreeMap<Key, String>, String> {
    let root = serde_json::from_str(text).map_err(|error| format!("not valid JSON: {error}."))?;
    let Value::Object(mut root) = root else {
        return Err("the settings must be a JSON object.".to_owned());
    };
    match root.shift_remove("version").map(|version| version.as_u64()) {
        None | Some(Some(VERSION)) => {}
        Some(Some(newer)) if newer > VERSION => {
            return Err(format!("version {newer} needs a newer agent-e2e."));
        }
        Some(_) => return Err(format!("version must be {VERSION}.")),
    }
    let entries = root.into_iter().flat_map(|(group, value)| match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(field, value)| (format!("{group}.{field}"), value)).collect()
        }
        other => vec![(group, other)],
    });
    let mut stored = BTreeMap::new();
    for (name, value) in entries.filter(|(_, value)| !value.is_null() && value != "") {
        let key: Key = name.parse().map_err(|error: StoreError| error.to_string())?;
        let value = match value {
            Value::String(text) => text,
            Value::Number(number) => number.to_string(),
            Value::Bool(flag) if matches!(key, Key::LlmVision | Key::BrowserSandbox) => {
                flag.to_string()
            }
            Value::Object(_) if key == Key::LlmExtraBody => value.to_string(),
            _ => return Err(format!("{key} must be a string or a number.")),
        };
        key.check(&value).map_err(|error| error.to_string())?;
        stored.insert(key, value);
    }
    Ok(stored)
}

fn render(stored: &BTreeMap<Key, String>) -> String {
    let mut root = json!({ "version": VERSION });
    for (key, value) in stored {
        let (group, field) = key.place();
        root[group][field] = match (key, value.parse::<u32>()) {
            (
                Key::ReportsMaxPerSite | Key::LlmTimeoutSeconds | Key::LlmContextTokens,
                Ok(count),
            ) => count.into(),
            (Key::LlmExtraBody | Key::LlmVision | Key::BrowserSandbox, _) => {
                serde_json::from_str(value).unwrap_or_default()
            }
            _ => value.as_str().into(),
        };
    }
    format!("{root:#}\n")
}
