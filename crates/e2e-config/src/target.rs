//! How a step or an assertion names an element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Finds visible elements. Every given field must hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Target {
    /// The element's `data-testid`, `data-test-id`, `data-test`, `data-cy` or `data-qa`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_id: Option<TextMatch>,
    /// The element's ARIA role, such as `button`, `link`, `row` or `dialog`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The element's whole accessible name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<TextMatch>,
    /// The whole label of a form field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<TextMatch>,
    /// The whole placeholder of a form field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<TextMatch>,
    /// Text that the element contains. Alone, it finds the innermost such element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<TextMatch>,
    /// Text that the element does not contain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_text: Option<TextMatch>,
    /// Where a link leads, from the path on, such as `/orders/{id}/edit`. `{id}` stands for a part that holds a digit, `*` for any one part and `**` for several. The query counts only if the pattern has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub href: Option<String>,
    /// A CSS selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub css: Option<String>,
    /// Looks only inside the elements that this target finds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Box<Target>>,
    /// Takes one of the matches, counting from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<usize>,
}

/// Text to compare with: a string, `{"contains": …}` or `{"regex": …}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TextMatch {
    /// Holds if the text contains this.
    Contains(String),
    /// Holds if this JavaScript regular expression matches somewhere in the text.
    Regex(String),
    /// Compared as the field says: whole, or contained for `text` and `notText`.
    #[serde(untagged)]
    Plain(String),
}

impl From<&str> for TextMatch {
    fn from(text: &str) -> Self {
        Self::Plain(text.to_owned())
    }
}

impl From<String> for TextMatch {
    fn from(text: String) -> Self {
        Self::Plain(text)
    }
}
