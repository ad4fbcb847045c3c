//! The step and the assertions that are about a list of records: their values and constructors.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Assertion, Step, Target};

/// Which value of a column `capture_list` keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Take {
    /// One that as few rows as possible contain, for a search.
    #[default]
    Rare,
    /// A rare one without its first character, for a search that also matches inside a word.
    Part,
    /// Such a part with the case of its letters swapped, for a search that ignores case.
    PartInOtherCase,
    /// The one that most rows have, for a filter.
    Common,
}

/// The direction in which a column is sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SortOrder {
    /// The smallest first.
    Ascending,
    /// The greatest first.
    Descending,
}

/// The sort of value that a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ValueKind {
    /// Words.
    Text,
    /// A figure, perhaps with a currency or a unit.
    Number,
    /// A date, a time or an age.
    Date,
    /// An email address.
    Email,
    /// Anything that is not blank.
    Any,
}

impl fmt::Display for SortOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Step {
    /// Remembers a list, and chooses its row at a position. `None` stands for every table row.
    pub fn capture_list(rows: Option<Target>, nth: Option<usize>) -> Self {
        Self::CaptureList { rows, name: None, column: None, take: None, nth }
    }

    /// Remembers a list, and keeps a value of one of its columns, or with `None` of its titles.
    pub fn capture_list_value(
        rows: Option<Target>,
        name: impl Into<String>,
        column: Option<String>,
        take: Take,
    ) -> Self {
        let take = Some(take).filter(|take| *take != Take::default());
        Self::CaptureList { rows, name: Some(name.into()), column, take, nth: None }
    }

    /// Whether it only keeps something of the page for later.
    #[doc(hidden)]
    pub fn is_a_capture(&self) -> bool {
        matches!(self, Self::Capture { .. } | Self::CaptureList { .. })
    }
}

impl Assertion {
    /// The remembered list has kept the row that holds a value, and lost others.
    pub fn list_searched(value: impl Into<String>) -> Self {
        Self::ListSearched { value: value.into() }
    }

    /// Every row has a value in a column.
    pub fn list_filtered(
        rows: Option<Target>,
        column: impl Into<String>,
        value: impl Into<String>,
    ) -> Self {
        Self::ListFiltered { rows, column: column.into(), value: value.into() }
    }

    /// A column, or with `None` the rows' titles, is in order.
    pub fn list_sorted(rows: Option<Target>, column: Option<String>, order: SortOrder) -> Self {
        Self::ListSorted { rows, column, order, as_text: false }
    }

    /// The same check of sorting for a column of names or codes. Any other assertion stays as it is.
    pub fn sorted_as_text(mut self) -> Self {
        if let Self::ListSorted { as_text, .. } = &mut self {
            *as_text = true;
        }
        self
    }

    /// The remembered list shows other rows, apart from at most `overlap`.
    pub fn list_paged(overlap: usize) -> Self {
        Self::ListPaged { overlap: Some(overlap).filter(|rows| *rows > 0) }
    }

    /// These columns are filled, each with its sort of value.
    pub fn list_columns(rows: Option<Target>, columns: BTreeMap<String, ValueKind>) -> Self {
        Self::ListColumns { rows, columns }
    }

    /// The page shows what the chosen row had in these columns, or with none its title.
    pub fn record_matches_row(columns: Vec<String>) -> Self {
        Self::RecordMatchesRow { columns }
    }

    /// A file has been downloaded whose name and content contain these texts.
    pub fn download(name: Option<String>, contains: Option<String>) -> Self {
        Self::Download { name, contains }
    }
}
