//! A fault together with the way to it from the top of the file.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use crate::describe::{Quoted, joined};
use crate::error::Fault;

const LONGEST_WORD: usize = 60;
const LONGEST_LIST: usize = 24;

pub(crate) type Checked = Result<(), Problem>;

/// A fault in a value. Each enclosing value adds its key or index as the problem is returned.
#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) fault: Fault,
    /// Innermost first.
    way: Vec<Turn>,
    marks_key: bool,
}

#[derive(Debug)]
pub(crate) enum Turn {
    Key(String),
    Index(usize),
}

impl From<&str> for Turn {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Turn {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self { fault, way: Vec::new(), marks_key: false }
    }
}

impl Problem {
    /// A fault in the key itself, not in its value.
    pub(crate) fn of_key(key: &str, fault: Fault) -> Self {
        Self { fault, way: vec![key.into()], marks_key: true }
    }

    /// Where the problem is in the text. A short form may end the way early.
    pub(crate) fn span(&self, root: &ast::Value<'_>) -> Range<usize> {
        let (mut node, mut marked) = (root, root.range());
        for turn in self.way.iter().rev() {
            let next = match (turn, node) {
                (Turn::Key(key), ast::Value::Object(object)) => {
                    object.get(key).map(|it| (it.name.range(), &it.value))
                }
                (Turn::Index(index), ast::Value::Array(array)) => {
                    array.elements.get(*index).map(|it| (it.range(), it))
                }
                _ => None,
            };
            let Some((key, value)) = next else { break };
            (node, marked) = (value, if self.marks_key { key } else { value.range() });
        }
        marked.start..marked.end
    }
}

pub(crate) trait Under {
    /// Says that the check was of the value at `turn`.
    fn under(self, turn: impl Into<Turn>) -> Self;
}

impl Under for Checked {
    fn under(self, turn: impl Into<Turn>) -> Self {
        self.map_err(|mut problem| {
            problem.way.push(turn.into());
            problem
        })
    }
}

pub(crate) fn refuse(message: impl std::fmt::Display, help: impl std::fmt::Display) -> Checked {
    Err(Fault::new(message, help).into())
}

/// Checks every item of a list.
pub(crate) fn each<T>(
    items: impl IntoIterator<Item = T>,
    mut check: impl FnMut(T) -> Checked,
) -> Checked {
    items.into_iter().enumerate().try_for_each(|(index, item)| check(item).under(index))
}

/// A word from the file, quoted and short enough for a message.
pub(crate) fn cited(word: &str) -> String {
    match word.char_indices().nth(LONGEST_WORD) {
        Some((end, _)) => format!("{}...", Quoted(&word[..end])),
        None => Quoted(word).to_string(),
    }
}

/// Advice for a `word` that is none of `valid`: the nearest, and the choices.
pub(crate) fn choices(word: &str, valid: &[&str]) -> String {
    let listed = |words: &[&str]| joined(words.iter().map(|word| cited(word)), ", ");
    let list = match valid.get(..LONGEST_LIST) {
        Some(first) if valid.len() > LONGEST_LIST => {
            format!("valid here: {} and others", listed(first))
        }
        _ => format!("valid here: {}", listed(valid)),
    };
    match nearest(word, valid) {
        Some(nearest) if valid.len() > LONGEST_LIST => format!("did you mean {}?", cited(nearest)),
        Some(nearest) => format!("did you mean {}? ({list})", cited(nearest)),
        None => list,
    }
}

pub(crate) fn nearest<'a>(word: &str, valid: &[&'a str]) -> Option<&'a str> {
    let folded = |word: &str| -> String {
        word.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .take(LONGEST_WORD)
            .collect()
    };
    let word = folded(word);
    let likeness = |candidate: &str| {
        let candidate = folded(candidate);
        let is_part =
            word.len() >= 3 && (candidate.contains(&word) || word.starts_with(&candidate));
        let likeness = strsim::normalized_damerau_levenshtein(&word, &candidate);
        if is_part { likeness.max(0.5 + likeness / 2.0) } else { likeness }
    };
    let scored = valid.iter().rev().map(|&candidate| (likeness(candidate), candidate));
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
