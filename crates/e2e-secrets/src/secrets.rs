//! Keeps secrets out of whatever is shown or written.

mod folding;
mod pattern;
mod search;
mod spellings;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use e2e_config::Placeholder;
use e2e_vocabulary::List;
use parking_lot::Mutex;

use self::search::FoldedText;
pub(crate) use self::search::Secret;
use crate::url_tokens::{address_secrets, is_url_token, url_tokens, variable};

/// Masking anything shorter would garble a report and hide nothing.
pub(crate) const SHORTEST: usize = 4;
/// Default passwords that are also common words. Masking "admin" in every path would give it away.
const DEFAULTS: [&str; 6] = ["admin", "demo", "guest", "root", "test", "user"];
const MASK: &str = "***";

/// Passwords and tokens. Clones share one list, and the `Debug` form shows none of it.
///
/// The credentials in URLs are masked with them, whether or not they are on the list.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Vec<Arc<Secret>>>>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets")
    }
}

impl Secrets {
    /// Adds a secret, unless it has fewer than four characters or is a default such as "admin".
    pub fn add(&self, secret: &str) {
        if is_maskable(secret) {
            self.insert(Arc::new(Secret::new(secret, MASK)));
        }
    }

    /// Reads an environment variable, and adds its value to be masked as `${env.NAME}`. One that looks
    /// like a credential goes on the `shared` list too: the site may show it to a test that never read it.
    pub fn read_variable(&self, name: &str, shared: &Self) -> Option<String> {
        let value = variable(name)?;
        let secret = Arc::new(Secret::new(&value, &Placeholder::Env(name).to_string()));
        if is_maskable(&value) && is_url_token(name, value.trim()) {
            shared.insert(Arc::clone(&secret));
        }
        self.insert(secret);
        Some(value)
    }

    /// Adds a secret even if it is short or a default, unless the list has it already.
    fn insert(&self, secret: Arc<Secret>) {
        let mut all = self.0.lock();
        if all.iter().all(|known| known.text != secret.text) {
            all.push(secret);
        }
    }

    /// A new list with the same secrets. Unlike a clone, it does not share later ones.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().clone())))
    }

    /// A new list with the secrets of both.
    pub fn and(&self, other: &Self) -> Self {
        let both = self.copy();
        both.extend(other);
        both
    }

    /// Adds the secrets of another list.
    pub fn extend(&self, other: &Self) {
        let others = other.0.lock().clone();
        others.into_iter().for_each(|secret| self.insert(secret));
    }

    /// A text with each secret masked: whole or in part, escaped, or in base64 or hex.
    pub fn mask(&self, text: &str) -> String {
        let all = self.all();
        let mut places = places_in(text, &all);
        // A token that is also a known secret keeps that secret's replacement, such as `${env.KEY}`,
        // and its exact end.
        for token in url_tokens(text) {
            if !places.iter().any(|(place, _)| place.contains(&token.value.start)) {
                places.push((token.value, MASK));
            }
        }
        replace_places(text, places)
    }

    /// Whether a text holds one. A password such as "orders" is a word that any page may use, and does not count.
    pub fn are_in(&self, text: &str) -> bool {
        let mut all = self.all();
        all.retain(|secret| {
            secret.text.len() >= 12 || !secret.text.bytes().all(|byte| byte.is_ascii_lowercase())
        });
        !places_in(text, &all).is_empty() || !url_tokens(text).is_empty()
    }

    /// A JavaScript regular expression for all of them, if there are any.
    pub fn pattern(&self) -> Option<String> {
        let mut all = self.all();
        all.retain(|secret| is_maskable(&secret.text));
        let mut each: Vec<_> = all.iter().flat_map(|secret| secret.patterns()).collect();
        // One may be a part of another, and the first alternative that matches is taken.
        each.sort_by(|one, other| other.cmp(one));
        let mut seen = std::collections::HashSet::new();
        let each: Vec<_> = each
            .iter()
            .map(|(_, pattern)| pattern.as_str())
            .filter(|it| seen.insert(*it))
            .collect();
        (!each.is_empty()).then(|| each.join("|"))
    }

    fn all(&self) -> Vec<Arc<Secret>> {
        let own = self.0.lock().clone();
        [own, address_secrets()].concat()
    }
}

pub(crate) fn is_maskable(secret: &str) -> bool {
    secret.chars().count() >= SHORTEST && !DEFAULTS.contains(&secret.trim())
}

/// Whether a field or a header of this name holds a password, a token or a key.
pub fn is_secret_name(name: &str) -> bool {
    let words = e2e_vocabulary::words_of(name);
    let ends_with =
        |wanted: &[&str]| words.last().is_some_and(|last| wanted.contains(&last.as_str()));
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    words.last().is_some_and(|last| List::SecretFields.has_exactly(last))
        || (ends_with(&["key"]) && has(&["api", "secret", "private", "access", "app", "auth"]))
        || (has(&["password"]) && has(&["confirm", "confirmation", "hash", "again"]))
}

/// Whether a cookie holds an address or a notice, which looks like a token once it is encoded.
pub fn is_a_text(name: &str, value: &str) -> bool {
    let (words, name) = (e2e_vocabulary::words_of(name), name.to_lowercase());
    let of_texts =
        ["flash", "message", "notice", "redirect", "return", "next", "back", "referer", "url"];
    let of_tokens = ["token", "sess", "auth", "jwt", "refresh", "secret", "key", "sid", "ticket"];
    let text = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
    let has_words = text.split([' ', '+']).filter(|it| (1..12).contains(&it.len())).count() > 1;
    words.iter().any(|word| of_texts.contains(&word.as_str()))
        && !of_tokens.iter().any(|part| name.contains(part))
        && (text.starts_with('/') || text.contains("://") || has_words)
}

/// A text with one secret replaced.
pub(crate) fn replace(text: &str, secret: &str, replacement: &str) -> String {
    replace_places(text, places_in(text, &[Arc::new(Secret::new(secret, replacement))]))
}

/// Where the secrets are in a text, each with its replacement.
fn places_in<'a>(text: &str, secrets: &'a [Arc<Secret>]) -> Vec<(Range<usize>, &'a str)> {
    if secrets.is_empty() {
        return Vec::new();
    }
    let searched = FoldedText::of(text);
    let each = secrets.iter().flat_map(|secret| {
        secret.places_in(&searched).into_iter().map(|place| (place, secret.replacement.as_str()))
    });
    each.collect()
}

/// Places that overlap are replaced as one, so that no piece of either is left.
fn replace_places(text: &str, mut places: Vec<(Range<usize>, &str)>) -> String {
    places.sort_by_key(|(place, _)| (place.start, Reverse(place.end)));
    let (mut masked, mut copied) = (Vec::new(), 0);
    for (place, replacement) in places {
        if let Some(before) = text.as_bytes().get(copied..place.start) {
            masked.extend([before, replacement.as_bytes()]);
        }
        copied = copied.max(place.end);
    }
    masked.extend(text.as_bytes().get(copied..));
    // The match for a secret that was cut short may begin or end inside a UTF-8 character.
    String::from_utf8_lossy(&masked.concat()).into_owned()
}
