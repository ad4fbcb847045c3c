//! The steps of a test.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Assertion, Param, Request, Take, Target, UrlPattern};

/// One thing to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    tag = "action",
    rename_all = "snake_case",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
#[non_exhaustive]
pub enum Step {
    /// Clicks an element. If that opens a tab, the test goes on there.
    #[non_exhaustive]
    Click {
        /// The element to click.
        target: Target,
        /// The answer to a `confirm` or `prompt` that the click opens. The default is to accept, and a read-only test always dismisses.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dialog: Option<DialogAnswer>,
        /// What to type into a `prompt` that the click opens.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        prompt_text: Option<String>,
    },
    /// Replaces the content of a field.
    #[non_exhaustive]
    Fill {
        /// The field.
        target: Target,
        /// The new content.
        value: String,
    },
    /// Chooses an option of a select box.
    #[non_exhaustive]
    Select {
        /// The select box.
        target: Target,
        /// The option's text or value.
        value: String,
    },
    /// Ticks a checkbox, radio button or switch, unless it is ticked already.
    #[non_exhaustive]
    Check {
        /// The control.
        target: Target,
    },
    /// Clears a checkbox or switch, unless it is clear already.
    #[non_exhaustive]
    Uncheck {
        /// The control.
        target: Target,
    },
    /// Presses a key.
    #[non_exhaustive]
    Press {
        /// The element to focus first. Without it, the key goes to whatever has the focus.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<Target>,
        /// A key such as `Enter`, `Escape`, `ArrowDown`, `a` or `Control+A`.
        #[schemars(length(min = 1))]
        key: String,
    },
    /// Moves the mouse over an element.
    #[non_exhaustive]
    Hover {
        /// The element.
        target: Target,
    },
    /// Chooses files for a file field.
    #[non_exhaustive]
    Upload {
        /// The file field, or the control that opens the file chooser.
        target: Target,
        /// The files. A relative path starts from the site file's folder.
        files: Vec<String>,
    },
    /// Loads another page.
    #[non_exhaustive]
    Goto {
        /// Appended to `baseUrl`, unless it is a whole `http://` or `https://` URL.
        path: String,
    },
    /// Checks assertions between steps.
    #[non_exhaustive]
    Expect {
        /// What must hold.
        #[schemars(length(min = 1))]
        assertions: Vec<Assertion>,
    },
    /// Keeps a value for later steps and assertions, as `${vars.NAME}`.
    #[non_exhaustive]
    Capture {
        /// The variable's name.
        name: String,
        /// The element whose text, or field whose value, is kept. Without it, the page's URL is kept.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<Target>,
        /// Keeps this attribute of the element instead.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        attribute: Option<String>,
        /// Keeps only what this regular expression's first group, or else its whole match, finds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        regex: Option<String>,
    },
    /// Sets a cookie for the current page's host.
    #[non_exhaustive]
    SetCookie {
        /// Its name.
        #[schemars(length(min = 1))]
        name: String,
        /// Its value.
        value: String,
    },
    /// Sets an entry in the web storage of the current page's origin.
    #[non_exhaustive]
    SetStorage {
        /// Its key.
        key: String,
        /// Its value.
        value: String,
        /// Which storage. The default is `local`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        area: Option<StorageArea>,
    },
    /// Sends an HTTP request, with no browser.
    Request(Box<Request>),
    /// Runs a saved script.
    #[non_exhaustive]
    Script {
        /// Its name, as `agent-e2e api scripts` lists it.
        #[schemars(length(min = 1))]
        name: String,
        /// Values for its params.
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        params: Map<String, Value>,
        /// The outputs to keep, as `{"VARIABLE": "OUTPUT"}`. Without it, all are kept under their own names.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        capture: BTreeMap<String, String>,
    },
    /// Has a model do something once. A recording of it is replayed from then on, if a later assertion passed.
    #[non_exhaustive]
    Act {
        /// What to do, in any language. `{name}` stands for a param.
        instruction: String,
        /// Values for the instruction, by name.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        params: BTreeMap<String, Param>,
    },
    /// Chooses an option of a select box by its position, for options that are records and so may change.
    #[non_exhaustive]
    Pick {
        /// The select box.
        target: Target,
        /// The position from 0, or the last option if there are fewer. A prompt such as "Choose one" does not count, nor does a record that a test made.
        nth: usize,
        /// Texts to type into a box that shows options only for a search. The next is tried if one finds nothing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        search: Vec<String>,
    },
    /// Gives a file field a small file that is made for the test.
    #[non_exhaustive]
    UploadSample {
        /// The file field, or the control that opens the file chooser.
        target: Target,
        /// The file's name. It is a picture if that ends in `.png` or `.jpg`, a document for `.pdf`, and otherwise a line of text.
        #[schemars(length(min = 1))]
        name: String,
    },
    /// Loads the current page again.
    #[non_exhaustive]
    Reload {},
    /// Waits until the page has settled.
    #[non_exhaustive]
    Settle {},
    /// Remembers what a list shows and chooses one of its rows, for the assertions about lists.
    #[non_exhaustive]
    CaptureList {
        /// The list's rows. The default is every table row. Headers and "No data" do not count.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rows: Option<Target>,
        /// Keeps a value of the chosen row as `${vars.NAME}`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        /// The column of that value. Without it, the row's title.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        column: Option<String>,
        /// Which of the column's values is kept. The default is `rare`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        take: Option<Take>,
        /// Chooses the row at this position from 0, whatever it holds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        nth: Option<usize>,
    },
    /// Goes through a list's pages until one shows something. It ends without failing on the last page, or after 100.
    #[non_exhaustive]
    TurnPages {
        /// The control that leads to the next page.
        target: Target,
        /// What to look for.
        until: Box<Target>,
    },
    /// Clicks an element twice.
    #[non_exhaustive]
    DoubleClick {
        /// The element.
        target: Target,
    },
    /// Clicks an element with the right button.
    #[non_exhaustive]
    RightClick {
        /// The element.
        target: Target,
    },
    /// Drags an element onto another.
    #[non_exhaustive]
    Drag {
        /// The element to drag, or its handle.
        target: Target,
        /// Where to drop it.
        to: Box<Target>,
    },
    /// Types into a field key by key, after what it holds.
    #[non_exhaustive]
    Type {
        /// The field.
        target: Target,
        /// The text.
        #[schemars(length(min = 1))]
        value: String,
    },
    /// Scrolls an element into view. A box that scrolls goes on by almost its own height.
    #[non_exhaustive]
    Scroll {
        /// The element.
        target: Target,
    },
    /// Goes back to the previous page.
    #[non_exhaustive]
    Back {},
    /// Answers requests in the server's place, for the rest of the test.
    #[non_exhaustive]
    Mock {
        /// A pattern for their URLs.
        url: UrlPattern,
        /// Their method. The default is any.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        method: Option<String>,
        /// The answer's status. The default is 200.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(range(min = 200, max = 599))]
        status: Option<u16>,
        /// The answer, as JSON.
        #[serde(
            default,
            skip_serializing_if = "Option::is_none",
            deserialize_with = "crate::request::given"
        )]
        json: Option<Value>,
        /// The answer, as text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        body: Option<String>,
    },
}

impl Step {
    /// Whether it clicks the first link that fits an address pattern, as a way to a record's page does.
    #[doc(hidden)]
    pub fn opens_the_first_record(&self) -> bool {
        matches!(self, Self::Click { target, .. } if target.href.is_some() && target.nth == Some(0))
    }

    /// Whether it presses a mouse button or a key, and so may set off what a control does.
    #[doc(hidden)]
    pub fn presses(&self) -> bool {
        matches!(
            self,
            Self::Click { .. }
                | Self::DoubleClick { .. }
                | Self::RightClick { .. }
                | Self::Drag { .. }
                | Self::Press { .. }
        )
    }

    /// Whether it is a `request` or a `script`, which by themselves use no page.
    #[doc(hidden)]
    pub fn is_call(&self) -> bool {
        matches!(self, Self::Request(_) | Self::Script { .. })
    }

    /// What a `request` step sends.
    #[doc(hidden)]
    pub fn as_request(&self) -> Option<&Request> {
        if let Self::Request(request) = self { Some(request) } else { None }
    }

    /// The element that it is about, if it has one.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Click { target, .. }
            | Self::Fill { target, .. }
            | Self::Select { target, .. }
            | Self::Pick { target, .. }
            | Self::TurnPages { target, .. }
            | Self::Check { target }
            | Self::Uncheck { target }
            | Self::Hover { target }
            | Self::DoubleClick { target }
            | Self::RightClick { target }
            | Self::Drag { target, .. }
            | Self::Type { target, .. }
            | Self::Scroll { target }
            | Self::UploadSample { target, .. }
            | Self::Upload { target, .. } => Some(target),
            Self::Press { target, .. } | Self::Capture { target, .. } => target.as_ref(),
            _ => None,
        }
    }

    /// The same, to change it.
    pub fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Self::Click { target, .. }
            | Self::Fill { target, .. }
            | Self::Select { target, .. }
            | Self::Pick { target, .. }
            | Self::TurnPages { target, .. }
            | Self::Check { target }
            | Self::Uncheck { target }
            | Self::Hover { target }
            | Self::DoubleClick { target }
            | Self::RightClick { target }
            | Self::Drag { target, .. }
            | Self::Type { target, .. }
            | Self::Scroll { target }
            | Self::UploadSample { target, .. }
            | Self::Upload { target, .. } => Some(target),
            Self::Press { target, .. } | Self::Capture { target, .. } => target.as_mut(),
            _ => None,
        }
    }
}

impl From<Request> for Step {
    fn from(request: Request) -> Self {
        Self::Request(Box::new(request))
    }
}

/// The answer to one of the browser's own dialogs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DialogAnswer {
    /// Presses OK.
    Accept,
    /// Presses Cancel.
    Dismiss,
}

/// One of a page's two web storages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StorageArea {
    /// `localStorage`.
    Local,
    /// `sessionStorage`.
    Session,
}
