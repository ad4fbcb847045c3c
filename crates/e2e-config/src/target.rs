//! How a step or an assertion names an element.

use std::borrow::Cow;
use std::fmt;

use derive_setters::Setters;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::schema::needs_one_of;

/// The keys that can find an element. The others only narrow what these find.
pub(crate) const FINDING_KEYS: [&str; 8] =
    ["testId", "role", "name", "label", "placeholder", "text", "href", "css"];

/// Finds visible elements. Every given field must hold.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Setters,
)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("anyOf" = needs_one_of(&FINDING_KEYS)))]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Target {
    /// The element's `data-testid`, `data-test-id`, `data-test`, `data-cy` or `data-qa`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_id: Option<TextMatch>,
    /// The element's ARIA role, such as `button`, `link`, `row` or `dialog`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "crate::role::schema")]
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
    /// The whole text of something inside the element, such as one cell of a row. "Lima" does not find the row of "Lima 2".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<TextMatch>,
    /// Where a link leads, from the path on, such as `/orders/{id}/edit`. `{id}` stands for a part that holds a digit, `*` for any one part and `**` for several. The query counts only if the pattern has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub href: Option<String>,
    /// A CSS selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub css: Option<String>,
    /// Looks only inside the elements that this target finds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Box<Target>>,
    /// Takes one of the matches, counting from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<usize>,
}

/// Text to compare with: a string, `{"contains": …}` or `{"regex": …}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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

impl<'de> Deserialize<'de> for TextMatch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextMatchVisitor)
    }
}

struct TextMatchVisitor;

impl<'de> Visitor<'de> for TextMatchVisitor {
    type Value = TextMatch;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a string, {"contains": …} or {"regex": …}"#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<TextMatch, E> {
        Ok(text.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<TextMatch, A::Error> {
        let (key, text): (String, String) =
            map.next_entry()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        if map.next_key::<de::IgnoredAny>()?.is_some() {
            return Err(de::Error::invalid_length(2, &self));
        }
        match key.as_str() {
            "contains" => Ok(TextMatch::Contains(text)),
            "regex" => Ok(TextMatch::Regex(text)),
            _ => Err(de::Error::unknown_field(&key, &["contains", "regex"])),
        }
    }
}

impl JsonSchema for TextMatch {
    fn schema_name() -> Cow<'static, str> {
        "TextMatch".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let text = |description| json_schema!({ "description": description, "type": "string", "minLength": 1 });
        json_schema!({
            "description": "Text to compare with.",
            "anyOf": [{ "type": "string" }, {
                "type": "object",
                "properties": {
                    "contains": text("Holds if the text contains this."),
                    "regex": text("Holds if this JavaScript regular expression matches somewhere in the text."),
                },
                "additionalProperties": false,
                "minProperties": 1,
                "maxProperties": 1,
            }],
        })
    }
}
