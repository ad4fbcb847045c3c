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

/// A first cell such as `ID: 3`, `No.: 3` or `序号: 3`.
static SERIAL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)^(?:(?:id|no\.?|nr\.?|#|序号|编号): )?\d+(?:; |$)").ok());

pub(crate) fn is_a_serial(cell: &str) -> bool {
    SERIAL.as_ref().is_some_and(|serial| serial.is_match(cell))
}

/// A requirement without its number.
pub(crate) fn bare(text: &str) -> &str {
    let number = NUMBER.iter().chain(SERIAL.iter()).find_map(|number| number.find(text));
    &text[number.map_or(0, |found| found.end())..]
}

/// What each passage is compared by. A lone `1.5` at the start of one is a value, and no number of a list.
fn keys_of<'a>(passages: &[&'a Passage], is_numbered: bool) -> Vec<&'a str> {
    passages.iter().map(|it| if is_numbered { bare(&it.whole) } else { &it.whole }).collect()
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
    let is_numbered = [old, new]
        .iter()
        .any(|all| all.iter().filter(|it| bare(&it.whole) != it.whole).count() > 1);
    let (old_keys, new_keys) = (keys_of(old, is_numbered), keys_of(new, is_numbered));
    let has_section =
        |all: &[&Passage], it: &Passage| all.iter().any(|own| own.section() == it.section());
    for is_in_place in [true, false] {
        for (key, (passage, change, before)) in
            new_keys.iter().zip(&mut found).filter(|(_, it)| it.1 == Change::Added)
        {
            let is_same = |at: &usize| {
                old_keys[*at] == *key
                    && left[*at].is_some_and(|it| !is_in_place || it.section() == passage.section())
            };
            let Some(same) = (0..left.len()).find(is_same).and_then(|at| left[at].take()) else {
                continue;
            };
            // From "Admins" to "Guests" it means something else. A heading that was renamed changes nothing.
            let has_moved = !is_in_place && has_section(old, passage) && has_section(new, same);
            (*change, *before) =
                if has_moved { (Change::Changed, Some(same)) } else { (Change::Unchanged, None) };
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
        let passages = |texts: &[&str]| Vec::from_iter(texts.iter().map(|it| Passage::of(it)));
        let old = passages(&[
            "1.1 A name is required.",
            "1.2 退款金额不能超过 100 元。",
            "Coupons expire.",
        ]);
        let new =
            passages(&["退款金额不能超过 200 元。", "1.2 A name is required.", "Stock goes down."]);
        let found = compare(&Vec::from_iter(&old), &Vec::from_iter(&new));
        let changes = Vec::from_iter(found.iter().map(|it| it.1));
        assert_eq!(changes, [Change::Changed, Change::Unchanged, Change::Added, Change::Removed]);
        assert_eq!((found[0].2, found[3].0), (Some(&old[1]), &old[2]));
    }

    #[test]
    fn a_change_counts_where_it_is_masked_or_looks_like_a_number_and_so_does_another_heading() {
        for (old, new, expected) in [
            (
                "1.5 seconds is the longest wait.",
                "9.5 seconds is the longest wait.",
                vec![Change::Changed],
            ),
            ("Mail goes to a@x.example.", "Mail goes to b@x.example.", vec![Change::Changed]),
            (
                "# Admins\n- May look\n- May delete\n# Guests\n- May ask",
                "# Admins\n- May look\n# Guests\n- May delete\n- May ask",
                vec![Change::Unchanged, Change::Changed, Change::Unchanged],
            ),
            (
                "|ID|Rule|Who|\n|-|-|-|\n|1|Pay|All|",
                "|ID|Who|Rule|\n|-|-|-|\n|2|All|Pay|",
                vec![Change::Unchanged],
            ),
        ] {
            let [old, new] = [old, new].map(|text| {
                crate::Document::of_bytes("a.md".as_ref(), text.as_bytes()).unwrap().passages
            });
            let found = compare(&Vec::from_iter(&old), &Vec::from_iter(&new));
            assert_eq!(Vec::from_iter(found.iter().map(|it| it.1)), expected, "{new:?}");
        }
    }
}
