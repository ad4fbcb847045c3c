//! Collects the text that a reader finds into passages, each under its headings.

use e2e_values::words::brief;

use super::table::{self, Row};
use super::{Document, Passage};
use crate::changes::is_a_serial;
use crate::privacy::masked;
use crate::words::is_wide;

const MOST_PASSAGES: usize = 20_000;
const MOST_COLUMNS: usize = 200;
/// In characters. A longer passage is cut.
const LONGEST_PASSAGE: usize = 2_000;

#[derive(Default)]
pub(super) struct Outline {
    document: Document,
    headings: Vec<(usize, String)>,
    /// That of the paragraph or the cell which is being read.
    text: String,
    /// How many tables are open. The text of an inner one belongs to the outer one's cell.
    tables: usize,
    cells: Vec<String>,
    rows: Vec<Row>,
    is_too_long: bool,
}

impl Outline {
    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Ends a paragraph or a list item.
    pub(super) fn end_paragraph(&mut self) {
        if self.tables > 0 {
            return self.push(" ");
        }
        let text = self.take_text();
        self.add(&text, text.clone());
    }

    pub(super) fn end_heading(&mut self, level: usize) {
        if self.tables > 0 {
            return self.push(" ");
        }
        let text = self.take_text();
        if !text.is_empty() {
            self.headings.retain(|(outer, _)| *outer < level);
            self.headings.push((level, masked(&brief(&text, 100))));
        }
    }

    pub(super) fn begin_table(&mut self) {
        self.end_paragraph();
        self.tables += 1;
    }

    pub(super) fn end_cell(&mut self) {
        if self.tables != 1 {
            return self.push(" ");
        }
        let text = self.take_text();
        self.cells.extend((self.cells.len() < MOST_COLUMNS).then_some(text));
    }

    pub(super) fn end_row(&mut self) {
        if self.tables == 1 {
            let cells = std::mem::take(&mut self.cells);
            self.rows.extend(
                (!self.is_full() && cells.iter().any(|it| !it.is_empty())).then_some(cells),
            );
        }
    }

    pub(super) fn end_table(&mut self) {
        self.end_row();
        self.tables = self.tables.saturating_sub(1);
        if self.tables > 0 {
            return;
        }
        self.is_too_long |= self.is_full();
        let (header, rows) = table::named(&std::mem::take(&mut self.rows));
        self.document.columns.extend(header);
        for mut parts in rows {
            let text = parts.join("; ");
            // A row stays the same if its running number or the order of the columns changes.
            if parts.len() > 1 && is_a_serial(&parts[0]) {
                parts.remove(0);
            }
            parts.sort();
            self.add(&text, parts.join("; "));
        }
    }

    pub(super) fn add_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        for cell in cells.into_iter().take(MOST_COLUMNS) {
            self.push(cell.as_ref());
            self.end_cell();
        }
        self.end_row();
    }

    pub(super) fn is_full(&self) -> bool {
        self.is_too_long || self.document.passages.len() + self.rows.len() > MOST_PASSAGES
    }

    pub(super) fn finish(mut self) -> Result<Document, String> {
        while self.tables > 0 {
            self.end_cell();
            self.end_table();
        }
        self.end_paragraph();
        match self.is_full() {
            true => Err(format!("it has more than {MOST_PASSAGES} paragraphs and rows. Split it")),
            false => Ok(self.document),
        }
    }

    fn add(&mut self, text: &str, whole: String) {
        if text.chars().any(char::is_alphanumeric) && !self.is_full() {
            let headings = self.headings.iter().map(|(_, text)| text.clone()).collect();
            // Masked before the final cut, which could leave half a secret that is no longer recognised.
            let text = brief(&masked(&brief(text, 2 * LONGEST_PASSAGE)), LONGEST_PASSAGE);
            self.document.passages.push(Passage { headings, text, whole });
        }
    }

    /// The text so far, on one line. Chinese that was wrapped gets no space.
    fn take_text(&mut self) -> String {
        let (text, mut line) = (std::mem::take(&mut self.text), String::new());
        let is_unseen = |c: char| c.is_control() || "\u{200b}\u{feff}\u{ad}".contains(c);
        for word in text.split_whitespace().map(|word| word.replace(is_unseen, "")) {
            let is_joined =
                line.is_empty() || (line.ends_with(is_wide) && word.starts_with(is_wide));
            line.extend((!is_joined && !word.is_empty()).then_some(' '));
            line += &word;
        }
        line
    }
}
