//! A list of records as it was read from a page, and the row and value that a test takes from it.

mod order;
mod record;
#[cfg(test)]
mod tests;
mod values;
mod verdict;

use std::collections::BTreeMap;

use e2e_config::{Take, Target};
use e2e_vocabulary::List as Words;
use serde::Deserialize;

pub use self::order::{distinct_values, is_in_order};
pub use self::record::{Labelled, RecordText};
pub use self::values::kind_of;
pub use self::verdict::{FEWEST_TO_JUDGE, judge_list};
use crate::normalize;

/// Longer values are cut at a word, since search boxes have limits.
const LONGEST_VALUE: usize = 40;

/// What a list shows at one moment. A list of cards has no columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct List {
    /// The names of the columns. One with no name has an empty one.
    pub columns: Vec<String>,
    /// The records.
    pub rows: Vec<Row>,
}

/// One record of a list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Row {
    /// All that it shows.
    pub text: String,
    /// What names the record: its heading, its first link or its first words.
    pub title: Cell,
    /// One for each column.
    pub cells: Vec<Cell>,
    /// For a card, what stands for columns: `#` for its number, `status` and `tags`.
    #[serde(default)]
    pub marks: BTreeMap<String, Cell>,
}

/// One value of a record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cell {
    /// Its text, or else what stands for it: a field's value, an icon's name, "on" or "off".
    pub text: String,
    /// Its separate texts, such as a name and a badge, the main one first.
    pub parts: Vec<String>,
    /// Whether it is an icon or a switch, whose text a person does not see.
    pub is_symbol: bool,
    /// Whether it holds only buttons or a box to tick the row.
    pub is_control: bool,
    /// Its place among the column's texts in the browser's own alphabetical order, with Chinese by pinyin.
    pub rank: usize,
}

/// A list as a `capture_list` step found it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CapturedList {
    /// What finds its rows.
    pub rows: Target,
    /// What it showed.
    pub list: List,
    /// The row and the value that the step chose.
    pub sample: Sample,
}

/// A row of a list, and a value that was taken from it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sample {
    /// The row's position.
    pub row: usize,
    /// The value as the row shows it.
    pub shown: String,
    /// The value as it is to be typed or chosen.
    pub value: String,
}

impl Cell {
    /// Whether it shows nothing, only a dash, or words such as "N/A".
    pub fn is_blank(&self) -> bool {
        !self.text.contains(|letter: char| letter.is_alphanumeric() || !letter.is_ascii())
            || self.text.chars().all(|letter| "-–—－/ ".contains(letter))
            || Words::BlankValues.matches(&self.text)
    }

    /// Its main text, without what an ellipsis has cut in two.
    pub fn value(&self) -> &str {
        let main = self.parts.first().unwrap_or(&self.text);
        match main.strip_suffix('…').or(main.strip_suffix("...")) {
            Some(kept) => kept.trim_end().rsplit_once(' ').map_or(kept, |(words, _)| words).trim(),
            None => main,
        }
    }

    /// Whether this is its whole text, or one of several values in it.
    pub fn has(&self, value: &str) -> bool {
        let listed = self.text.split([',', '，', '、']);
        let mut values = listed.chain(self.parts.iter().map(String::as_str)).chain([&*self.text]);
        let wanted = folded(value);
        values.any(|own| folded(own) == wanted)
    }
}

impl Row {
    /// Whether it shows a text anywhere, in any case.
    pub fn mentions(&self, text: &str) -> bool {
        let wanted = folded(text);
        let mut texts = self.cells.iter().map(|cell| &cell.text).chain([&self.text]);
        texts.any(|own| own.to_lowercase().contains(&wanted))
    }
}

impl List {
    /// The position of a column. The marks that sorting adds to its name do not count.
    pub fn position(&self, column: &str) -> Option<usize> {
        let bare = |name: &str| folded(name.trim_matches(|letter: char| !letter.is_alphabetic()));
        let exact = self.columns.iter().position(|name| *name == normalize(column));
        let wanted = bare(column);
        exact.or_else(|| {
            self.columns.iter().position(|name| !wanted.is_empty() && bare(name) == wanted)
        })
    }

    /// Each row's cell in a column or, with `None`, its title. The error says that there is no such column.
    pub fn column(&self, column: Option<&str>) -> Result<Vec<&Cell>, String> {
        let Some(name) = column else {
            return Ok(self.rows.iter().map(|row| &row.title).collect());
        };
        let marks = Vec::from_iter(self.rows.iter().filter_map(|row| row.marks.get(name)));
        if !marks.is_empty() {
            return Ok(marks);
        }
        let at = self.position(name).ok_or_else(|| format!("the list has no column \"{name}\""))?;
        Ok(self.rows.iter().filter_map(|row| row.cells.get(at)).collect())
    }

    /// Chooses a row, by its position or else by what `take` asks of its value in a column.
    pub fn sample(
        &self,
        column: Option<&str>,
        take: Take,
        nth: Option<usize>,
    ) -> Result<Sample, String> {
        if self.rows.is_empty() {
            return Err("the list has no rows".to_owned());
        }
        let cells = self.column(column)?;
        let filled = (0..cells.len()).filter(|row| !cells[*row].is_blank());
        let sample_of = |row: usize| {
            let shown = match take {
                Take::Common => cells[row].value(),
                _ => shortened(cells[row].value()),
            };
            Sample { row, shown: shown.to_owned(), value: spelled(shown, take) }
        };
        let chosen = match (nth, take) {
            (Some(row), _) if row >= cells.len() => {
                return Err(format!("the list has no row {}", row.saturating_add(1)));
            }
            (Some(row), _) => Some(sample_of(row)),
            // A value that every row has could not show that a filter works.
            (None, Take::Common) => filled.map(sample_of).min_by_key(|sample| {
                let having = cells.iter().filter(|cell| cell.has(&sample.value)).count();
                // A filter offers each of a cell's several values, and not all of them together.
                (
                    having == cells.len(),
                    sample.value.contains([',', '，', '、']),
                    cells.len() - having,
                )
            }),
            // Punctuation means something else to many searches. The first row comes last, since a
            // broken page tends to show that one.
            (None, _) => filled.map(sample_of).min_by_key(|sample| {
                let having = self.rows.iter().filter(|row| row.mentions(&sample.value)).count();
                let is_short = sample.value.chars().count() < 2;
                (
                    is_short,
                    having * 2 > cells.len(),
                    !is_plain(&sample.value),
                    having,
                    sample.row == 0,
                )
            }),
        };
        chosen.ok_or_else(|| format!("the column \"{}\" is blank", column.unwrap_or("title")))
    }
}

/// The form in which values are compared where case makes no difference.
fn folded(text: &str) -> String {
    normalize(text).to_lowercase()
}

fn is_plain(value: &str) -> bool {
    value.chars().all(|letter| letter.is_alphanumeric() || " -_.@".contains(letter))
}

fn shortened(value: &str) -> &str {
    let Some((end, _)) = value.char_indices().nth(LONGEST_VALUE) else { return value };
    value[..end].rsplit_once(' ').map_or(&value[..end], |(words, _)| words)
}

/// What to type for a value. One that is too short to have a part stays whole.
fn spelled(value: &str, take: Take) -> String {
    let has_a_part = value.chars().take_while(|letter| letter.is_alphanumeric()).count() >= 3;
    let part = value.chars().skip(usize::from(has_a_part));
    // Only in ASCII do all databases agree on case.
    let swapped = |letter: char| match letter.is_ascii_uppercase() {
        true => letter.to_ascii_lowercase(),
        false => letter.to_ascii_uppercase(),
    };
    match take {
        Take::Part => part.collect(),
        Take::PartInOtherCase => part.map(swapped).collect(),
        _ => value.to_owned(),
    }
}
