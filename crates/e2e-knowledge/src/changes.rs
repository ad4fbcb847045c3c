//! Which requirements are new, changed or gone since another version of their document.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::Passage;
use crate::strategy::Change;
use crate::words::{Words, words_in};

/// The share of their words that two versions of one requirement have in common, at least.
const ALIKE: f64 = 0.5;

/// A number such as `3.1` or `2、` before a requirement. It moves when another is put in.
static NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:\d+(?:\.\d+)+\.?\s|\d+[.)]\s|\d+[、）]|[(（]\d+[)）])\s*").ok()
});

fn bare(text: &str) -> &str {
    &text[NUMBER.as_ref().and_then(|number| number.find(text)).map_or(0, |found| found.end())..]
}

fn likeness(one: &Words, other: &Words) -> f64 {
    2.0 * one.intersection(other).count() as f64 / (one.len() + other.len()).max(1) as f64
}

/// Each passage of `new` with its change and its earlier version, and then those that are gone.
pub(crate) fn compare<'a>(
    old: &[&'a Passage],
    new: &[&'a Passage],
) -> Vec<(&'a Passage, Change, Option<&'a Passage>)> {
    let mut left = Vec::from_iter(old.iter().map(|it| Some(*it)));
    let mut found = Vec::from_iter(new.iter().map(|it| (*it, Change::Added, None)));
    for (passage, change, _) in &mut found {
        let own = bare(&passage.text);
        if let Some(same) = left
            .iter_mut()
            .find(|it| it.is_some_and(|it| it.text.ends_with(own) && bare(&it.text) == own))
        {
            (*same, *change) = (None, Change::Unchanged);
        }
    }
    let earlier = Vec::from_iter(
        left.iter().enumerate().filter_map(|(at, it)| Some((at, words_in(&(*it)?.text)))),
    );
    let mut pairs = Vec::new();
    for (at, (passage, ..)) in found.iter().enumerate().filter(|(_, it)| it.1 == Change::Added) {
        let words = words_in(&passage.text);
        let each = earlier.iter().map(|(other, theirs)| (likeness(&words, theirs), at, *other));
        pairs.extend(each.filter(|(likeness, ..)| *likeness >= ALIKE));
    }
    pairs.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (_, at, other) in pairs {
        if found[at].1 == Change::Added && left[other].is_some() {
            (found[at].1, found[at].2) = (Change::Changed, left[other].take());
        }
    }
    found.extend(left.into_iter().flatten().map(|it| (it, Change::Removed, None)));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_number_counts_and_a_moved_requirement_does_not() {
        let passages = |texts: &[&str]| {
            Vec::from_iter(
                texts.iter().map(|it| Passage { headings: Vec::new(), text: (*it).to_owned() }),
            )
        };
        let old =
            passages(&["1.1 A name is required.", "退款金额不能超过 100 元。", "Coupons expire."]);
        let new =
            passages(&["退款金额不能超过 200 元。", "1.2 A name is required.", "Stock goes down."]);
        let found = compare(&Vec::from_iter(&old), &Vec::from_iter(&new));
        let changes = Vec::from_iter(found.iter().map(|it| it.1));
        assert_eq!(changes, [Change::Changed, Change::Unchanged, Change::Added, Change::Removed]);
        assert_eq!((found[0].2, found[3].0), (Some(&old[1]), &old[2]));
    }
}
