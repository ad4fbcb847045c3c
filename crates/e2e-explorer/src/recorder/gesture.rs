//! What the page script `gestures.js` reports of a person's doings.

use e2e_config::Target;
use serde::Deserialize;

/// One thing that a person has done.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Gesture {
    pub(super) kind: GestureKind,
    pub(super) element: Option<NamedElement>,
    /// Where something was dropped.
    pub(super) to: Option<NamedElement>,
    /// A field's whole text, an option, a key, an address, or what a file field accepts.
    #[serde(default)]
    pub(super) value: String,
    /// What a dialog asked.
    #[serde(default)]
    pub(super) question: String,
    /// How a document was reached, unless the page itself led there.
    pub(super) how: Option<Arrival>,
    pub(super) checked: Option<bool>,
    #[serde(default)]
    pub(super) accepted: bool,
    #[serde(default)]
    pub(super) is_field: bool,
    #[serde(default)]
    pub(super) is_password: bool,
    /// How many more characters of free text the field takes.
    #[serde(default)]
    pub(super) room: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GestureKind {
    Click,
    /// The last clicks on the element whose id is the value were one double click.
    DoubleClick,
    RightClick,
    Hover,
    Drag,
    Check,
    Uncheck,
    Fill,
    Select,
    Press,
    /// A file chooser opens. With no element, the last click has opened it.
    Upload,
    /// The person has answered the `confirm` or `prompt` of the last click.
    Dialog,
    /// The person points at something that the test is to check.
    Point,
    /// The item of the last drag has come to rest. Its target finds it only in that place.
    Landed,
    /// The person takes the last step back.
    Undo,
    /// A key was typed into something that is no field or control.
    Unseen,
    /// The page has begun to load another.
    Leaving,
    Arrived,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Arrival {
    Back,
    Reload,
    Goto,
}

/// An element, and how a test can name it.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NamedElement {
    /// The same for the same element of the same document.
    pub(super) id: String,
    /// What it says, unless it is a field.
    pub(super) words: String,
    /// Those that find it alone in its document, best first. Their texts are literal.
    pub(super) targets: Vec<Target>,
    /// Whether another document of the tab may have a match too.
    pub(super) has_frames: bool,
}
