//! A table's rows as texts, with each cell after its column's name, and without those that name people.

use e2e_secrets::is_secret_name;
use e2e_vocabulary::{List, is_unspaced, words_of};

/// A header is among this many first rows.
const MOST_ROWS_ABOVE: usize = 6;
const LONGEST_NAME: usize = 40;

pub(super) type Row = Vec<String>;

/// The table's header, and the parts of each other row's text.
pub(super) fn named(rows: &[Row]) -> (Row, Vec<Vec<String>>) {
    let width =
        |row: &Row| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let widest = rows.iter().take(2 * MOST_ROWS_ABOVE).map(width).max().unwrap_or_default();
    let is_a_name = |cell: &String| {
        cell.chars().count() <= LONGEST_NAME && !cell.ends_with(['.', '。', ':', '：'])
    };
    let is_a_header = |row: &Row| {
        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        filled > 1 && 3 * filled > 2 * widest && row.iter().all(is_a_name)
    };
    let is_a_label =
        |row: &Row| row.first().is_some_and(|it| is_private(it) || List::DocumentLabels.has(it));
    // A form has a name and a value in each row.
    let is_a_form = widest == 2 && rows.iter().skip(1).any(is_a_label);
    let at = rows.iter().take(MOST_ROWS_ABOVE).position(is_a_header).filter(|_| !is_a_form);
    let each = rows.iter().enumerate().filter(|(own, _)| Some(*own) != at).map(|(own, row)| {
        let filled = row.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        match (at.filter(|at| *at < own).map(|at| &rows[at]), &row[..width(row)]) {
            (Some(header), _) => filled
                .filter_map(|(at, cell)| part(header.get(at).map_or("", |it| it), cell))
                .collect(),
            (None, [name, value])
                if is_a_form || name.ends_with([':', '：']) || is_private(name) =>
            {
                Vec::from_iter(part(name, value))
            }
            (None, _) => filled.map(|(_, cell)| cell.clone()).collect(),
        }
    });
    (at.map(|at| rows[at].clone()).unwrap_or_default(), each.collect())
}

fn part(name: &str, cell: &str) -> Option<String> {
    match name.trim_end_matches([':', '：']) {
        "" => Some(cell.to_owned()),
        name => (!is_private(name)).then(|| format!("{name}: {cell}")),
    }
}

/// Whether a column holds people or secrets. One such as "Password rule" only speaks of them.
fn is_private(name: &str) -> bool {
    let words = words_of(name);
    let is_listed = |entry: &str| match is_unspaced(entry) {
        true => {
            name.trim_end_matches([':', '：']).ends_with(entry)
                || name.starts_with(entry) && entry.ends_with('谁')
        }
        false => {
            words.concat() == entry
                || words.last().is_some_and(|last| last == entry)
                || (entry.len() > 8 && words.concat().ends_with(entry))
        }
    };
    List::PersonColumns.keys().any(is_listed)
        || words.last().is_some_and(|last| last.is_ascii() && is_secret_name(last))
}
