//! The words by which a passage and a part of the site are compared.

use std::collections::BTreeSet;

use e2e_api::without;
use e2e_values::words::is_listed;
use e2e_vocabulary::List;

pub(crate) type Words = BTreeSet<String>;

/// Whether a character is Chinese or Japanese, or one of their marks.
pub(crate) fn is_wide(letter: char) -> bool {
    letter >= '\u{2e80}' && !('가'..='힣').contains(&letter)
}

/// The stems of a text's words, or each pair of its Chinese characters, without those that any text has.
pub(crate) fn words_in(text: &str) -> Words {
    let mut words = e2e_api::tokens(&without(List::ProseFillers, text));
    words.retain(|word| {
        !is_listed(List::ProseFillers, word) && word.chars().any(char::is_alphabetic)
    });
    words.iter().filter(|word| word.len() > 1).map(|word| stem(word)).collect()
}

/// Equal for the forms of an English word, such as `cancel`, `cancelled` and `cancelling`.
pub(crate) fn stem(word: &str) -> String {
    let word = e2e_api::stem(word);
    let endings = ["ing", "ed", "e"].into_iter();
    let mut stem = endings
        .filter_map(|end| word.strip_suffix(end))
        .find(|stem| stem.len() > 2)
        .unwrap_or(word)
        .to_owned();
    if matches!(stem.as_bytes(), [_, _, .., one, other] if one == other && one.is_ascii_alphabetic())
    {
        stem.pop();
    }
    stem
}
