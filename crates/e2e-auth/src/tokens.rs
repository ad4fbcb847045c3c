//! The values in a state: which are secret, and which have changed.

use std::collections::BTreeSet;

use e2e_browser::StorageState;
use e2e_secrets::{Secrets, is_a_text};
use e2e_vocabulary::words_of;
use serde_json::Value;

const SECRET_WORDS: &[&str] = &[
    "token",
    "sess",
    "auth",
    "jwt",
    "refresh",
    "ticket",
    "secret",
    "credential",
    "passw",
    "remember",
];
/// The bytes that a user's name and a few preferences take.
const MOST_BESIDE_A_LOGIN: usize = 256;
const SHORTEST_TOKEN: usize = 8;
/// A cookie or entry with any name is a token if it is one word of this length.
const UNNAMED_TOKEN: usize = 24;

/// Where a browser keeps a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Cookie,
    Local,
    Session,
    Database,
}

/// One stored value. If that is JSON, each text or number inside it is an entry of its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub(crate) place: Place,
    /// The innermost name that it has.
    name: String,
    value: String,
    http_only: bool,
}

impl Place {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cookie => "cookies",
            Self::Local => "localStorage",
            Self::Session => "sessionStorage",
            Self::Database => "IndexedDB",
        }
    }
}

impl Entry {
    pub(crate) fn is_named(&self, word: &str) -> bool {
        self.name.to_lowercase().contains(word)
    }

    pub(crate) fn is_secret(&self) -> bool {
        let is_named = SECRET_WORDS.iter().any(|word| self.is_named(word))
            || words_of(&self.name).contains(&"sid".to_owned());
        let value = self.value.strip_prefix("Bearer ").unwrap_or(&self.value);
        let is_word = !value.contains([' ', '@'])
            && !value.starts_with('/')
            && !value.contains("://")
            && !is_a_text(&self.name, value);
        let is_random = value.contains(|c: char| c.is_ascii_digit())
            && value.contains(|c: char| c.is_ascii_alphabetic());
        let is_long = value.len() >= UNNAMED_TOKEN
            && (is_named || is_random)
            && !self.name.to_lowercase().ends_with("id");
        is_word
            && (is_long
                || ((is_named || self.http_only) && is_random && value.len() >= SHORTEST_TOKEN))
    }
}

/// Whether it has more than a login, such as a copy of the site's menus or texts. In a later run, that
/// copy would hide what has changed on the site.
pub(crate) fn holds_the_sites_data(state: &StorageState) -> bool {
    let data = entries_of(state)
        .into_iter()
        .filter(|entry| entry.place != Place::Cookie && !entry.is_secret());
    data.map(|entry| entry.name.len() + entry.value.len()).sum::<usize>() > MOST_BESIDE_A_LOGIN
}

/// Every value in a state, except CSRF tokens: they change often and are not part of the login.
pub(crate) fn entries_of(state: &StorageState) -> BTreeSet<Entry> {
    let mut entries = BTreeSet::new();
    for cookie in &state.cookies {
        let (name, value) = (cookie.name.clone(), cookie.value.clone());
        entries.insert(Entry { place: Place::Cookie, name, value, http_only: cookie.http_only });
    }
    for origin in &state.origins {
        for (place, stored) in [(Place::Local, &origin.local), (Place::Session, &origin.session)] {
            stored.iter().for_each(|entry| {
                collect(place, &entry.name, &entry.value.as_str().into(), 0, &mut entries)
            });
        }
        let stores = origin
            .databases
            .iter()
            .flat_map(|database| database["stores"].as_array().into_iter().flatten());
        for record in stores.flat_map(|store| store["records"].as_array().into_iter().flatten()) {
            let key = record["keyEncoded"].as_str().or(record["key"].as_str()).unwrap_or_default();
            let value = record.get("valueEncoded").unwrap_or(&record["value"]);
            collect(Place::Database, key, value, 0, &mut entries);
        }
    }
    entries.retain(|entry| !entry.is_named("csrf") && !entry.is_named("xsrf"));
    entries
}

fn collect(place: Place, name: &str, value: &Value, depth: usize, entries: &mut BTreeSet<Entry>) {
    match value {
        Value::Object(members) => {
            // In `"token": {"value": …}`, the outer name is the telling one.
            let own = |key: &'_ str| {
                if ["value", "v", "data", "content"].contains(&key) {
                    name.to_owned()
                } else {
                    key.to_owned()
                }
            };
            members
                .iter()
                .for_each(|(key, inner)| collect(place, &own(key), inner, depth + 1, entries));
        }
        // An object in IndexedDB is saved as ["o", key, value, …].
        Value::Array(items) if items.first().is_some_and(|tag| tag == "o") => {
            for pair in items[1..].chunks_exact(2) {
                collect(place, pair[0].as_str().unwrap_or(name), &pair[1], depth + 1, entries);
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|inner| collect(place, name, inner, depth + 1, entries))
        }
        Value::String(text)
            if depth < 32
                && text.starts_with(['{', '[', '"'])
                && let Ok(inner) = serde_json::from_str(text) =>
        {
            collect(place, name, &inner, depth + 1, entries);
        }
        other => {
            let value = other.as_str().map_or_else(|| other.to_string(), str::to_owned);
            entries.insert(Entry { place, name: name.to_owned(), value, http_only: false });
        }
    }
}

/// The entries of `before` that have another value `after`.
pub(crate) fn replaced(before: &StorageState, after: &StorageState) -> Vec<Entry> {
    let (before, after) = (entries_of(before), entries_of(after));
    let has_successor =
        |old: &&Entry| after.iter().any(|new| (new.place, &new.name) == (old.place, &old.name));
    before.difference(&after).filter(has_successor).cloned().collect()
}

pub(crate) fn add_tokens(state: &StorageState, secrets: &Secrets) {
    for entry in entries_of(state).iter().filter(|entry| entry.is_secret()) {
        secrets.add(entry.value.strip_prefix("Bearer ").unwrap_or(&entry.value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoded_address_or_notice_in_a_cookie_is_no_token() {
        let is_secret = |name: &str, value: &str| {
            let (name, value) = (name.to_owned(), value.to_owned());
            Entry { place: Place::Cookie, name, value, http_only: true }.is_secret()
        };
        assert!(!is_secret("redirect_to", "%2Facme%2Fshop%2Fissues%3Fpage%3D2"));
        assert!(!is_secret("back", "https%3A%2F%2Fexample.com%2Forders"));
        assert!(!is_secret("flash", "success%3DThe%2Border%2B1042%2Bwas%2Bsaved"));
        assert!(is_secret("next-auth.session-token", "q7Zt0aLm3xY9"));
        assert!(is_secret(".App.BackOffice", "q7Zt0aLm3xY9"));
        assert!(is_secret("back_sessionid", "%2Fq7Zt0aLm3xY9"));
        assert!(is_secret("x", "%2Fq7Zt0aLm3%2BxY9%3D"));
    }
}
