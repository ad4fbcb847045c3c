//! What a list's columns hold, and which of them suit a search, a filter or a sort.

use std::collections::{BTreeMap, BTreeSet};

use e2e_assert::{Cell, List, distinct_values, kind_of};
use e2e_config::ValueKind;
use e2e_vocabulary::{List as Words, words_of};

use super::controls::Control;
use super::task::Operation;
use crate::names::slug;

/// A column with fewer different values could be in order by chance.
const FEWEST_TO_SORT: usize = 3;
const MANY_WORDS: usize = 8;

/// The columns of a list that have a name and hold values. One of tokens or passwords is left out.
/// Those of cards are their numbers, statuses and tags, which serve only to sort and to filter.
pub(super) struct Columns<'a> {
    all: Vec<Column<'a>>,
    are_of_cards: bool,
}

pub(super) struct Column<'a> {
    pub(super) name: &'a str,
    pub(super) kind: ValueKind,
    /// The cells that are not blank.
    filled: Vec<&'a Cell>,
    /// How many different values they have.
    distinct: usize,
    rows: usize,
}

impl Column<'_> {
    /// Whether its values mostly tell one record from the others.
    pub(super) fn is_distinctive(&self) -> bool {
        self.distinct * 2 > self.rows && !self.has_symbols()
    }

    pub(super) fn has_symbols(&self) -> bool {
        self.filled.iter().all(|cell| cell.is_symbol)
    }

    /// Whether its name says that it holds the record's own name or code.
    fn names_the_record(&self) -> bool {
        Words::NameColumns.matches(self.name)
    }
}

impl<'a> Columns<'a> {
    pub(super) fn of(list: &'a List) -> Self {
        let marks = list.rows.iter().take(1).flat_map(|row| row.marks.keys());
        let each = list.columns.iter().chain(marks).enumerate().filter_map(|(at, name)| {
            let cells = list.column(Some(name)).ok()?;
            let filled: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_blank()).collect();
            let distinct = filled.iter().map(|cell| cell.value()).collect::<BTreeSet<_>>().len();
            // A state may be drawn as a button.
            let has_buttons = filled.iter().all(|cell| cell.is_control)
                && distinct * 2 <= cells.len()
                && !(distinct > 1 && Words::StateLabels.matches(name));
            // A name with digits is data itself, as in a report with a column for each month.
            let is_named = !name.is_empty()
                && !name.contains(|letter: char| letter.is_ascii_digit())
                && list.position(name).is_none_or(|first| first == at)
                && !Words::ActionColumns.matches(name)
                && !e2e_secrets::is_secret_name(name);
            let kinds: Vec<_> = filled.iter().map(|cell| kind_of(cell.value())).collect();
            let kind = match *kinds.first()? {
                _ if filled.iter().any(|cell| cell.is_symbol) => ValueKind::Any,
                first if kinds.iter().all(|kind| *kind == first) => first,
                _ => ValueKind::Any,
            };
            (is_named && !has_buttons).then_some(Column {
                name,
                kind,
                filled,
                distinct,
                rows: cells.len(),
            })
        });
        Self { all: each.collect(), are_of_cards: list.columns.is_empty() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Column<'a>> {
        self.all.iter()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Column<'a>> {
        self.iter().find(|column| column.name == name)
    }

    /// The sort of value of each column that nearly all rows have filled, and that repeats no other.
    pub(super) fn kinds(&self) -> BTreeMap<String, ValueKind> {
        let texts = |column: &Column<'a>| Vec::from_iter(column.filled.iter().map(|it| &it.text));
        let mut seen = BTreeSet::new();
        let kept = self.iter().filter(|column| {
            let is_mostly_filled = column.filled.len() == column.rows
                || (column.filled.len() >= 5 && column.filled.len() * 5 >= column.rows * 4);
            is_mostly_filled
                && !self.are_of_cards
                && (seen.insert(texts(column))
                    || !matches!(column.kind, ValueKind::Text | ValueKind::Email))
        });
        kept.map(|column| (column.name.to_owned(), column.kind)).collect()
    }

    /// The column that a field is for, by its header, its label or its name.
    pub(super) fn named_by(&self, field: &Control) -> Option<&'a str> {
        if let Some(column) = &field.column {
            return self.get(column).map(|column| column.name);
        }
        let labels = field.labels.iter().map(|label| Words::FieldPrompts.remove_from(label));
        let labels: Vec<_> = labels.chain([field.name.clone()]).collect();
        let exact = self.iter().find(|it| labels.iter().any(|label| is_same_name(label, it.name)));
        // "Search by name or email" is for several columns, and so for none in particular.
        let mut similar =
            self.iter().filter(|it| labels.iter().any(|label| is_similar_name(label, it.name)));
        exact.or_else(|| similar.next().filter(|_| similar.next().is_none())).map(|it| it.name)
    }

    pub(super) fn can_be_searched(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|it| it.distinct > 1 && it.kind != ValueKind::Date && !it.has_symbols())
    }

    /// The columns that a search for any text is likely to cover, the likeliest first.
    pub(super) fn to_search(&self) -> Vec<&'a str> {
        let mut columns: Vec<_> =
            self.iter().filter(|it| it.is_distinctive() && !self.are_of_cards).collect();
        columns.retain(|it| !matches!(it.kind, ValueKind::Date | ValueKind::Number));
        columns.sort_by_key(|it| !it.names_the_record());
        columns.into_iter().map(|it| it.name).collect()
    }

    /// The columns whose rows differ, and whose values a filter may offer. Those with the fewest come first.
    pub(super) fn to_filter(&self) -> Vec<&'a str> {
        let mut columns: Vec<_> = self.iter().filter(|it| it.distinct > 1).collect();
        columns.retain(|it| match it.kind {
            ValueKind::Date | ValueKind::Email => false,
            ValueKind::Number => it.distinct <= 5 && it.distinct < it.rows,
            _ => it.distinct < it.rows || !it.names_the_record(),
        });
        columns.sort_by_key(|it| (it.has_symbols(), it.kind == ValueKind::Number, it.distinct));
        columns.into_iter().map(|it| it.name).collect()
    }

    /// The columns to try in a panel.
    pub(super) fn suited_to(&self, operation: Operation) -> Vec<&'a str> {
        if operation == Operation::Search { self.to_search() } else { self.to_filter() }
    }

    /// The columns whose order can be checked: one of each sort of value, and then the others. A status or
    /// another record's name is left out, since it is often sorted by an id that only happens to agree today.
    pub(super) fn to_sort(&self, is_offered: impl Fn(&&str) -> bool) -> Vec<&'a str> {
        let columns = self.iter().filter(|it| {
            // So many words are hardly in the order of their ids by chance, unless they are numbered.
            let has_many_words = it.distinct >= MANY_WORDS
                && it.filled.iter().all(|cell| !cell.text.contains(|it: char| it.is_ascii_digit()));
            let is_own = match it.kind {
                ValueKind::Text | ValueKind::Any => {
                    (it.names_the_record() || has_many_words) && it.is_distinctive()
                }
                _ => true,
            };
            let is_a_tag = self.are_of_cards && it.kind != ValueKind::Number;
            is_own
                && !is_a_tag
                && distinct_values(&it.filled) >= FEWEST_TO_SORT
                && is_offered(&it.name)
        });
        let mut seen = Vec::new();
        let mut ranked = Vec::from_iter(columns.map(|column| {
            let earlier = seen.iter().filter(|kind| **kind == column.kind).count();
            seen.push(column.kind);
            (earlier, column.name)
        }));
        ranked.sort_by_key(|(earlier, _)| *earlier);
        ranked.into_iter().map(|(_, name)| name).collect()
    }

    /// Whether a select box offers the value that a test takes from a column, as far as its options
    /// are known. Of a card's badges, any may be the one that is taken on another day.
    pub(super) fn can_be_chosen(&self, name: &str, value: &str, select_box: &Control) -> bool {
        let Some(column) = self.get(name) else { return false };
        let Some(options) = &select_box.options else { return true };
        let mut badges =
            column.filled.iter().filter(|_| self.are_of_cards).flat_map(|it| &it.parts);
        column.has_symbols()
            || (options.iter().any(|it| it == value) && badges.all(|it| options.contains(it)))
    }

    /// The values of a column.
    pub(super) fn values(&self, name: &str) -> BTreeSet<&'a str> {
        self.get(name).iter().flat_map(|it| &it.filled).map(|cell| cell.value()).collect()
    }
}

/// The id of a test of one column, such as `sort-price`. A column called "#" is the records' number.
pub(super) fn id_for(operation: &str, column: &str) -> String {
    let name = Some(slug(column)).filter(|name| !name.is_empty());
    format!("{operation}-{}", name.as_deref().unwrap_or("number"))
}

/// Whether two names have the same words, as "Unit price" and `unit_price` do.
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| words_of(name).concat();
    letters(one) == letters(other) && !letters(one).is_empty()
}

/// Whether the words of one name are all in the other, as with "状态" and "订单状态".
pub(super) fn is_similar_name(one: &str, other: &str) -> bool {
    let is_in = |part: &str, whole: &str| match e2e_vocabulary::is_unspaced(part) {
        true => part.chars().count() > 1 && whole.contains(part.trim()),
        false => {
            let (part, whole) = (words_of(part), words_of(whole));
            !part.is_empty() && part.iter().all(|word| whole.contains(word))
        }
    };
    is_in(one, other) || is_in(other, one)
}
