//! Comparing names, searching by words, and making names for files.

use std::collections::BTreeSet;

use e2e_values::words::{folded, is_listed, longest_first, terms};
use e2e_vocabulary::{List, is_unspaced};

/// What a text is searched by. Chinese has no spaces, so it gives each pair of characters.
pub fn tokens(text: &str) -> BTreeSet<String> {
    let split = |word: String| -> Vec<String> {
        let letters: Vec<_> = word.chars().collect();
        match letters.iter().any(|letter| *letter >= '\u{2e80}') && letters.len() > 2 {
            true => letters.windows(2).map(String::from_iter).collect(),
            false => vec![word],
        }
    };
    terms(text).into_iter().flat_map(split).collect()
}

/// The [`tokens`] of a request, without words such as "please" that say nothing of what is wanted.
pub(crate) fn meaningful_tokens(request: &str) -> BTreeSet<String> {
    let mut words = tokens(&without(List::RequestFillers, request));
    words.retain(|word| !is_listed(List::RequestFillers, word));
    words
}

/// A text without the Chinese entries of a list.
pub fn without(list: List, text: &str) -> String {
    match text.is_ascii() {
        true => text.to_owned(),
        false => (longest_first(list).into_iter().filter(|word| is_unspaced(word)))
            .fold(text.to_owned(), |text, word| text.replace(word, " ")),
    }
}

const ABBREVIATIONS: [&str; 9] =
    ["org", "repo", "app", "dept", "env", "config", "cat", "doc", "msg"];

fn is_long_for(short: &str, long: &str) -> bool {
    ABBREVIATIONS.contains(&short) && long.starts_with(&short[..3]) && long.len() > 6
}

/// Whether two words name one thing, as `repo` and `repository` do.
pub(crate) fn is_same_word(one: &str, other: &str) -> bool {
    one == other || is_long_for(one, other) || is_long_for(other, one)
}

/// What is equal for words that name one thing.
pub fn stem(word: &str) -> &str {
    ABBREVIATIONS.into_iter().find(|short| is_long_for(short, word)).unwrap_or(word)
}

/// A name for a file or a folder.
pub fn slug(text: &str) -> String {
    let mut before = ' ';
    let mut spaced = String::new();
    for letter in text.chars().take(80) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        before = letter;
    }
    let parts: Vec<_> =
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let joined = parts.join("-");
    Some(joined[..joined.floor_char_boundary(90)].to_owned())
        .filter(|slug| !slug.is_empty())
        .unwrap_or("general".to_owned())
}

/// Up to `most` of the names, the one most like `wanted` first.
pub(crate) fn nearest(
    wanted: &str,
    names: impl IntoIterator<Item = String>,
    most: usize,
) -> Vec<String> {
    let wanted = folded(wanted);
    let mut scored: Vec<_> = names
        .into_iter()
        .map(|name| {
            (
                strsim::jaro_winkler(&wanted, &folded(name.rsplit('.').next().unwrap_or_default())),
                name,
            )
        })
        .collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().map(|(_, name)| name).take(most).collect()
}

/// A short hash that stays the same across releases.
pub fn hash(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref().iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}
