//! An address, taken apart into what names a record and what says which of its pages or actions is meant.

use std::collections::BTreeSet;

use e2e_guard::{is_a_reading_name, is_plural};
use e2e_vocabulary::{List, is_unspaced, plain_words};
use url::{Position, Url};

use crate::shape::{ID, Part, Shapes, decoded, essential, fields_of, is_id};

#[derive(Debug, Clone)]
pub(super) struct Address {
    url: Url,
    /// The parts of the path and of a hash route, and then those of a route in the query.
    parts: Vec<Piece>,
    /// The fields of the query that do more than page, sort or track.
    fields: Vec<(String, Piece)>,
}

#[derive(Debug, Clone)]
struct Piece {
    text: String,
    is_a_record: bool,
}

impl Piece {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), is_a_record: is_id(text) }
    }
}

impl Address {
    pub(super) fn of(url: &Url, shapes: &Shapes) -> Self {
        let labelled = shapes.labelled(url).into_iter().map(|(written, part)| Piece {
            text: decoded(written),
            is_a_record: !matches!(part, Part::Word(_)),
        });
        let (mut parts, mut fields): (Vec<_>, _) = (labelled.collect(), Vec::new());
        for (name, value) in fields_of(url) {
            // `?s=/orders/7` is a path in all but its place.
            if value.contains('/') && name.len() < 6 && !value.contains("://") {
                parts.extend(value.split('/').filter(|part| !part.is_empty()).map(Piece::new));
            } else {
                // `popup=1` is a switch, and not a record's id.
                let is_a_record = is_id(&value) && !List::ViewFields.has(&name);
                fields.push((name, Piece { text: value, is_a_record }));
            }
        }
        Self { url: essential(url), parts, fields }
    }

    fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.parts.iter().chain(self.fields.iter().map(|(_, value)| value))
    }

    fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.parts.iter_mut().chain(self.fields.iter_mut().map(|(_, value)| value))
    }

    /// The ids and names of the records in it.
    pub(super) fn records(&self) -> impl Iterator<Item = &str> {
        self.pieces().filter(|piece| piece.is_a_record).map(|piece| piece.text.as_str())
    }

    /// The words of its path that may name a kind of record.
    pub(super) fn sections(&self) -> impl Iterator<Item = String> {
        let words = self.parts.iter().map(|part| singular(&part.text));
        words.filter(|word| !List::Commands.has(word))
    }

    fn is_built_like(&self, other: &Self) -> bool {
        self.parts.len() == other.parts.len()
            && self
                .fields
                .iter()
                .map(|(name, _)| name)
                .eq(other.fields.iter().map(|(name, _)| name))
    }

    pub(super) fn differs_in_one_piece(&self, other: &Self) -> bool {
        let differences =
            self.pieces().zip(other.pieces()).filter(|(own, its)| own.text != its.text);
        self.is_built_like(other) && differences.count() == 1
    }

    /// Takes whatever differs from the same link of another row for a record's name.
    pub(super) fn mark_differences(&mut self, other: &Self) {
        if self.is_built_like(other) {
            for (own, its) in self.pieces_mut().zip(other.pieces()) {
                own.is_a_record |= own.text != its.text;
            }
        }
    }

    /// If this address continues another link of its row, takes the end of that for a record's name.
    pub(super) fn mark_end_of(&mut self, other: &Self) {
        if (2..self.parts.len()).contains(&other.parts.len()) && other.is_at_or_above(self) {
            self.parts[other.parts.len() - 1].is_a_record = true;
        }
    }

    pub(super) fn mark_name(&mut self, name: &str) {
        let named = self.pieces_mut().filter(|piece| piece.text.eq_ignore_ascii_case(name));
        named.for_each(|piece| piece.is_a_record = true);
    }

    pub(super) fn has_id(&self) -> bool {
        self.records().any(is_id)
    }

    pub(super) fn has_record_in_path(&self) -> bool {
        self.parts.iter().any(|part| part.is_a_record)
    }

    pub(super) fn has_id_field(&self) -> bool {
        self.fields.iter().any(|(name, value)| value.is_a_record && is_an_id_field(name))
    }

    /// Whether it is built like `/cart/add?product=7`.
    pub(super) fn adds_a_record(&self) -> bool {
        self.has_id() && self.last_word().is_some_and(|word| List::Creates.has(word))
    }

    /// Whether it is one word, such as `/reports`, which leaves no room for both a record and an action.
    pub(super) fn is_a_section(&self) -> bool {
        self.parts.len() < 2 && self.fields.is_empty()
    }

    /// Whether it names a record, and none that `page` does not.
    pub(super) fn is_only_about(&self, page: &Self) -> bool {
        self.records().next().is_some()
            && self.records().all(|record| page.records().any(|own| own == record))
    }

    /// Whether it is the address of `page` or of one above it, with no query of its own.
    pub(super) fn is_at_or_above(&self, page: &Self) -> bool {
        self.parts.len() <= page.parts.len()
            && self.parts.iter().zip(&page.parts).all(|(own, its)| own.text == its.text)
            && self.fields.iter().all(|(name, value)| page.has_field(name, &value.text))
    }

    fn has_field(&self, name: &str, value: &str) -> bool {
        self.fields.iter().any(|(own, its)| own == name && its.text == value)
    }

    /// Whether it holds a token against forged requests. One that `page` has too is the session's.
    pub(super) fn has_a_token_beyond(&self, page: &Self) -> bool {
        self.fields.iter().any(|(name, _)| {
            List::TokenFields.ends(name)
                && !(List::ListFields.is_in(name) || List::PagingFields.begins(name))
                && page.fields.iter().all(|(own, _)| own != name)
        })
    }

    /// The parts after the last record in the path.
    fn tail(&self) -> &[Piece] {
        let last = self.parts.iter().rposition(|part| part.is_a_record);
        last.map_or(&[], |last| &self.parts[last + 1..])
    }

    /// The last part that is neither a record nor the word `id`. It says what the address is for.
    fn last_word(&self) -> Option<&str> {
        let mut words =
            self.parts.iter().rev().filter(|part| !part.is_a_record).map(|part| part.text.as_str());
        words.find(|word| !List::IdFields.has(word))
    }

    pub(super) fn ends_in_a_record(&self) -> bool {
        self.tail().is_empty()
    }

    pub(super) fn ends_in_a_reading_verb(&self) -> bool {
        self.parts.last().is_some_and(|last| List::Reads.has(&last.text))
    }

    /// Whether it ends like `/posts/7/how-to-bake-bread`.
    pub(super) fn ends_in_a_title(&self) -> bool {
        matches!(self.tail(), [title] if plain_words(&title.text).len() > 3)
    }

    /// Whether it opens the form for a new record below or beside the one it names.
    pub(super) fn ends_in_a_form(&self) -> bool {
        self.tail().len() > 1 || self.last_word().is_some_and(|word| plain_words(word) == ["new"])
    }

    /// Whether its last word is a form's: `new`, `edit` or `import`. With `or_a_page` it may also name
    /// what is changed, as `password` does.
    pub(super) fn names_a_form(&self, or_a_page: bool) -> bool {
        self.last_word().is_some_and(|word| match List::Creates.begins(word) {
            true => self.ends_in_a_form(),
            false => List::Reads.is_in(word) || (or_a_page && List::Pages.has(word)),
        })
    }

    /// Whether a label is just the record that the address ends in.
    pub(super) fn is_named(&self, label: &str) -> bool {
        let label = label.trim_start_matches('#');
        let is_the_end = |piece: &Piece| {
            // After an id, a word is more likely an action than a name.
            piece.text == label && (piece.is_a_record || !self.has_id())
        };
        self.parts.last().is_some_and(is_the_end)
            && (self.fields.is_empty() || !self.has_id_field())
            || self
                .fields
                .iter()
                .any(|(name, value)| is_the_end(value) && !List::CommandFields.has(name))
    }

    /// Whether a label is a name that takes the last few parts of the path, as `team/tool` does.
    pub(super) fn ends_in_parts_of(&self, label: &str) -> bool {
        let path = Vec::from_iter(self.parts.iter().map(|part| part.text.as_str()));
        label.contains('/') && path.ends_with(&Vec::from_iter(label.split('/')))
    }

    /// Whether a label begins with a word of the address that is not known to read, as "Tick" does
    /// with `/tick/7`.
    pub(super) fn has_unknown_word_of(&self, label: &str) -> bool {
        let Some(first) = plain_words(label).into_iter().next() else { return false };
        let parts = self.pieces().filter(|piece| !piece.is_a_record).map(|piece| &piece.text);
        let mut words = parts.chain(self.fields.iter().map(|(name, _)| name));
        words.any(|word| plain_words(word).first() == Some(&first) && !is_known(word))
    }

    /// Whether its last word and its whole query are known to read. `sections` are kinds of record.
    pub(super) fn reads(&self, page: &Self, sections: &BTreeSet<String>) -> bool {
        let is_a_kind_of_record = |word: &str| {
            let word = singular(word);
            sections.contains(&word) || page.parts.iter().any(|part| singular(&part.text) == word)
        };
        let path_reads = self.last_word().is_none_or(|word| match List::Creates.begins(word) {
            true => !self.has_id() || self.ends_in_a_form(),
            false => is_known(word) || (self.ends_in_a_record() && is_a_kind_of_record(word)),
        });
        let is_a_list = self.parts.last().is_some_and(|last| {
            !last.is_a_record && (is_plural(&last.text) || List::Pages.has(&last.text))
        });
        // On a list, `owner_id=me` is a filter as `owner_id=7` is. A bare `id` names one of its records.
        let filters = |name: &str| {
            List::FilterFields.is_in(name) || (is_an_id_field(name) && !List::IdFields.has(name))
        };
        let field_reads = |(name, value): &(String, Piece)| {
            page.has_field(name, &value.text)
                || (is_a_list && filters(name))
                || (value.is_a_record && (is_an_id_field(name) || is_known(name) || is_a_kind_of_record(name)))
                || List::ViewFields.has(name)
                || (!value.is_a_record && (is_known(&value.text) || is_a_kind_of_record(&value.text)))
                // jQuery adds this to keep the answer out of caches.
                || name == "_"
                || List::PagingFields.has(name)
        };
        path_reads && self.fields.iter().all(field_reads)
    }

    /// Whether it leads into a part of a record that is known to read, as `/repos/shop/src/main` does.
    /// Below an id that holds only for the links of a list, since `/payments/capture` looks the same.
    pub(super) fn is_in_a_known_part(&self, is_in_a_list: bool) -> bool {
        let is_filtered = self.tail().len() == 1 && !self.has_id_field();
        self.tail()
            .first()
            .is_some_and(|first| is_known(&first.text) && !List::Creates.begins(&first.text))
            && (is_in_a_list || is_filtered || !self.parts.iter().any(|part| is_id(&part.text)))
    }

    /// A pattern for it that leaves open its records and tokens.
    pub(super) fn pattern(&self) -> String {
        let general = |written: &str, text: &str| match self.records().any(|record| record == text)
        {
            true if is_id(text) && text.contains(|letter: char| letter.is_ascii_digit()) => {
                ID.to_owned()
            }
            true => "*".to_owned(),
            false => written.to_owned(),
        };
        let path = |path: &str| {
            path.split('/').map(|part| general(part, &decoded(part))).collect::<Vec<_>>().join("/")
        };
        let field = |field: &str| match field.split_once('=') {
            Some((name, _)) if List::TokenFields.ends(name) => format!("{name}=**"),
            Some((name, value)) => {
                format!("{name}={}", path(&value.replace("%2F", "/").replace('+', "%20")))
            }
            None => field.to_owned(),
        };
        let with_query = |text: &str| match text.split_once('?') {
            Some((before, query)) => {
                format!(
                    "{}?{}",
                    path(before),
                    query.split('&').map(field).collect::<Vec<_>>().join("&")
                )
            }
            None => path(text),
        };
        let route = self.url.fragment().map(|route| format!("#{}", with_query(route)));
        with_query(&self.url[Position::BeforePath..Position::AfterQuery])
            + &route.unwrap_or_default()
    }
}

fn is_an_id_field(name: &str) -> bool {
    // `uid` and `aid` are one word.
    List::IdFields.ends(name) || (name.len() < 5 && name.ends_with("id") && !List::States.has(name))
}

/// A part of a path without its extension or plural ending, in one spelling.
fn singular(part: &str) -> String {
    let stem = part.split('.').next().unwrap_or_default();
    plain_words(stem).concat().trim_end_matches('s').to_owned()
}

/// Whether a part of an address names a page, a kind of record or a file, or is a verb that reads.
fn is_known(part: &str) -> bool {
    let name = match part.rsplit_once('.') {
        Some((stem, extension)) if List::ScriptTypes.has(extension) => stem,
        // `todo.tick` is an operation, and `README.md` a file.
        Some((_, extension)) if extension.len() < 4 => return true,
        _ => part,
    };
    let words = plain_words(name);
    let is_a_known_word =
        |word: &String| List::Reads.has(word) || List::Pages.has(word) || is_plural(word);
    List::Pages.has(name)
        || (!words.is_empty() && words.iter().all(is_a_known_word))
        || (List::Reads.begins(name) && !List::Setters.begins(name))
        || is_a_reading_name(name)
        || (is_unspaced(name) && List::Pages.ends(name))
}
