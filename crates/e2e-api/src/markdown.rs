//! Merging generated lines into a `knowledge.md` that people edit.

use std::collections::BTreeSet;

use crate::knowledge::SOURCE_MARK;

/// A fact's line up to where it names its source.
pub fn without_source(line: &str) -> &str {
    line.rsplit_once(SOURCE_MARK).map_or(line, |(fact, _)| fact)
}

/// Merges three ways by lines: what a source no longer gives goes, what is new is added to
/// its section, and whatever people wrote, changed or deleted stays so.
pub(crate) fn merged(mine: &str, base: &[String], new: &[(&str, Vec<String>)]) -> String {
    let newline = if mine.contains("\r\n") { "\r\n" } else { "\n" };
    let base = BTreeSet::from_iter(base.iter().map(String::as_str));
    let all = BTreeSet::from_iter(new.iter().flat_map(|(_, lines)| lines).map(String::as_str));
    // A fact that people took out stays out when only its heading or its file's name changes.
    let own = BTreeSet::from_iter(mine.lines());
    let taken_out = BTreeSet::from_iter(base.difference(&own).map(|line| without_source(line)));
    let mut lines: Vec<&str> =
        mine.lines().filter(|line| !base.contains(line) || all.contains(line)).collect();
    for (heading, section) in new.iter().map(|(heading, lines)| (*heading, lines)) {
        let mut present = BTreeSet::from_iter(lines.iter().copied());
        let added: Vec<_> = section
            .iter()
            .map(String::as_str)
            .filter(|line| {
                !base.contains(line)
                    && !taken_out.contains(without_source(line))
                    && present.insert(line)
            })
            .collect();
        if added.is_empty() {
            continue;
        }
        let start = lines.iter().position(|line| line.trim() == heading).unwrap_or_else(|| {
            lines.extend(["", heading]);
            lines.len() - 1
        });
        let next = (start + 1..lines.len())
            .find(|at| lines[*at].starts_with("## "))
            .unwrap_or(lines.len());
        let last = (start..next).rfind(|at| !lines[*at].trim().is_empty()).unwrap_or(start);
        lines.splice(last + 1..last + 1, (last == start).then_some("").into_iter().chain(added));
    }
    if lines.iter().copied().eq(mine.lines()) {
        mine.to_owned()
    } else {
        lines.join(newline) + newline
    }
}
