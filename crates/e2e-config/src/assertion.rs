//! What a test checks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::needs_one_of;
use crate::{SortOrder, Target, ValueKind};

/// Something that must hold on the page.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Assertion {
    /// The page's URL contains a text.
    #[non_exhaustive]
    UrlContains {
        /// The text, percent-encoded or not.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// The page's URL is exactly this.
    #[non_exhaustive]
    UrlEquals {
        /// A whole URL, or a path to append to `baseUrl`.
        value: String,
    },
    /// The page's title contains a text.
    #[non_exhaustive]
    TitleContains {
        /// The text.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// The page's title is exactly this.
    #[non_exhaustive]
    TitleEquals {
        /// The title.
        value: String,
    },
    /// A person can see a text.
    #[non_exhaustive]
    TextVisible {
        /// The text.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// A text cannot be seen, once the page has settled.
    #[non_exhaustive]
    TextNotVisible {
        /// The text.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// At least one element is visible.
    #[non_exhaustive]
    ElementVisible {
        /// The element.
        target: Target,
    },
    /// The number of visible elements is within bounds. `equals` and `max` wait for the page to settle.
    #[schemars(extend("anyOf" = needs_one_of(&["equals", "min", "max"])))]
    #[non_exhaustive]
    ElementCount {
        /// The elements to count.
        target: Target,
        /// The exact number.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        equals: Option<usize>,
        /// The least number.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        min: Option<usize>,
        /// The greatest number.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        max: Option<usize>,
    },
    /// A form field holds a value.
    #[non_exhaustive]
    ElementValue {
        /// The field. It must be the only match.
        target: Target,
        /// The value, or the text of a select box's chosen option.
        value: String,
    },
    /// A control is in a state.
    #[schemars(extend("anyOf" = needs_one_of(&["checked", "enabled", "expanded", "selected"])))]
    #[non_exhaustive]
    ElementState {
        /// The control. It must be the only match.
        target: Target,
        /// Whether it is ticked.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        checked: Option<bool>,
        /// Whether it can be used.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        enabled: Option<bool>,
        /// Whether what it controls is open.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expanded: Option<bool>,
        /// Whether it is the chosen tab, option or page.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        selected: Option<bool>,
    },
    /// The list of the latest `capture_list` has kept the row that holds a value, and lost others.
    #[non_exhaustive]
    ListSearched {
        /// What was searched for.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// Every row of a list has a value in a column.
    #[non_exhaustive]
    ListFiltered {
        /// The list's rows. The default is those of the latest `capture_list`, or else every table row.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rows: Option<Target>,
        /// The column's name.
        #[schemars(length(min = 1))]
        column: String,
        /// The whole cell, or one of several values in it.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// A column of a list is in order, as numbers, dates or texts.
    #[non_exhaustive]
    ListSorted {
        /// The list's rows. The default is those of the latest `capture_list`, or else every table row.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rows: Option<Target>,
        /// The column's name. Without it, each row's title.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        column: Option<String>,
        /// The direction.
        order: SortOrder,
        /// Whether the column holds names or codes, so that 10 may come before 9.
        #[serde(default, rename = "asText", skip_serializing_if = "std::ops::Not::not")]
        as_text: bool,
    },
    /// The list of the latest `capture_list` now shows other rows.
    #[non_exhaustive]
    ListPaged {
        /// How many rows may show again, in a list that grows all the time. The default is none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        overlap: Option<usize>,
    },
    /// Columns of a list are filled, each with its own sort of value.
    #[non_exhaustive]
    ListColumns {
        /// The list's rows. The default is those of the latest `capture_list`, or else every table row.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rows: Option<Target>,
        /// What each column holds, by its name.
        #[schemars(extend("minProperties" = 1))]
        columns: BTreeMap<String, ValueKind>,
    },
    /// The page, or its open dialog, shows the values of the row that the latest `capture_list` chose.
    #[non_exhaustive]
    RecordMatchesRow {
        /// The names of the columns to compare. Without any, the row's title.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        columns: Vec<String>,
    },
    /// The test has downloaded a file.
    #[non_exhaustive]
    Download {
        /// Text that its name contains.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(length(min = 1))]
        name: Option<String>,
        /// Text that the file contains. Spreadsheets and other zip files are looked into.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(length(min = 1))]
        contains: Option<String>,
    },
    /// The current page was answered with an HTTP status, which is then no fault.
    #[non_exhaustive]
    PageStatus {
        /// The status, such as 403.
        #[schemars(range(min = 200, max = 599))]
        value: u16,
    },
}
