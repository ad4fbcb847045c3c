//! The `request` step: one HTTP call, what is kept of its answer, and what must hold of it.

use std::collections::BTreeMap;
use std::fmt;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::describe::{Escaped, joined};
use crate::schema::needs_one_of;

/// An HTTP call. It has at most one of `json`, `form`, `multipart`, `xml`, `binary` and `body`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(inline)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Request {
    /// The operation of the imported API that it calls, such as `POST /orders`. Importing again says when that changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The HTTP method. The default is `GET`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// A name from `origins`, to call that service instead of `baseUrl`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// Appended to `baseUrl`, unless it is a whole URL. The values of its templates are percent-encoded.
    pub path: String,
    /// Added to the URL. A list gives its name once for each item.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub query: Map<String, Value>,
    /// Sent besides the site's `headers`. An empty value takes one of those away.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// A JSON body. A text that is one template and nothing else takes the type of its value.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub json: Option<Value>,
    /// A URL-encoded body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Map<String, Value>>,
    /// A multipart body. A file is `{"file": PATH}` or `{"filename": …, "content": …}`, with an optional `"type"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multipart: Option<Map<String, Value>>,
    /// An XML body, as one element's name and content. A key that begins with `@` is an attribute, and a list repeats its element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xml: Option<Map<String, Value>>,
    /// A body that is one file, written as in `multipart`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binary: Option<Value>,
    /// A body of plain text, or of the type that `headers` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// How a list or an object is written, by its name in `query`, `form`, `multipart` or `headers`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub styles: BTreeMap<String, Style>,
    /// Sends the browser's cookies and the tokens that its page sends, and gives it the answer's cookies.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub login: bool,
    /// Values to keep from the answer, as `${vars.NAME}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub capture: BTreeMap<String, Capture>,
    /// Says that the captures take a list's item `[0]` only to reach some record. If that one lacks what the following reads need, the next ones are tried.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_record: bool,
    /// The list may be empty. The test's further requests are then not sent, and it warns that nothing was proved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unless_empty: bool,
    /// What must hold of the answer. Without a `status`, the call must succeed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Check>,
    /// Asks again until the assertions hold. A write is never repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub poll: Option<Poll>,
    /// The kind of record that it makes, by which `api make` and `api run` list it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub makes: Option<String>,
    /// The path at which a `DELETE` removes that record, for `--cleanup` and `removeRecords`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delete_at: Option<String>,
}

/// How a list or an object is written where only names and texts can stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Style {
    /// `ids=1,2`
    Comma,
    /// `ids=1 2`
    Space,
    /// `ids=1|2`
    Pipe,
    /// With tabs between the items.
    Tab,
    /// Each field under its own name, as in `page=1&size=20`.
    Fields,
    /// `address[city]=Oslo`
    Brackets,
    /// As JSON.
    Json,
}

/// Where in an answer a value is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Capture {
    /// A JSONPath, such as `$.id`.
    Path(String),
    /// A header, or a value that needs converting.
    Converted(Conversion),
}

/// A value of an answer, and how it is converted. With neither `json` nor `header`, it is the body's text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Conversion {
    /// A JSONPath. Its first match is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub json: Option<String>,
    /// A header's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Keeps only what this regular expression's first group, or else its whole match, finds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// The type to keep it as.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub cast: Option<Cast>,
}

/// A type to convert a value to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cast {
    /// A JSON number.
    Number,
    /// A JSON string.
    String,
}

/// Something that must hold of an answer: a `status`, `refused`, or a `header`, `json` or `value` with conditions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("anyOf" = needs_one_of(&["status", "refused", "header", "json", "value"])))]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Check {
    /// What it stands for, in the words of a written test case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// The HTTP status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 100, max = 999))]
    pub status: Option<u16>,
    /// The name of the header to look at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The JSONPath to look at. `$` is the whole body, even one that is not JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub json: Option<String>,
    /// A template to look at, such as `${calc(vars.before - vars.after)}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// It is this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub equals: Option<Value>,
    /// It is there, and is not this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub not_equals: Option<Value>,
    /// A text holds this text, a list has such an item, or an object has these fields.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub contains: Option<Value>,
    /// This regular expression finds something in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<String>,
    /// It is a number, and at least this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub min: Option<Value>,
    /// It is a number, and at most this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub max: Option<Value>,
    /// The list, or the matches of the JSONPath, are this many.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "given")]
    pub count: Option<Value>,
    /// Whether it is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    /// It fits this JSON Schema, in which `{"$ref": "#/schemas/NAME"}` is one of the site's `schemas`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Map<String, Value>>,
    /// Whether the server refuses access: with 401 or 403, by leading to the login, or in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<bool>,
    /// With `refused`: a further status that this address refuses with, such as 404 or 302.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 300, max = 599))]
    pub or_status: Option<u16>,
    /// With `refused`: the address names a record, so a 404 passes, with a warning that nothing was proved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unless_gone: bool,
}

/// How a request is repeated.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters,
)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Poll {
    /// Milliseconds until it gives up. The default is the site's `timeoutMs`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 86_400_000))]
    pub timeout_ms: Option<u64>,
    /// Milliseconds between two calls. The default is 250.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 10, max = 3_600_000))]
    pub interval_ms: Option<u64>,
}

/// Here `null` is a value like any other.
pub(crate) fn given<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

impl Request {
    /// A call with nothing but its method and path.
    pub fn new(method: &str, path: &str) -> Self {
        Self { method: Some(method.to_owned()), path: path.to_owned(), ..Self::default() }
    }

    /// The paths of the files that it uploads.
    #[doc(hidden)]
    pub fn files(&self) -> Vec<String> {
        let parts = self.multipart.iter().flat_map(Map::values).chain(&self.binary);
        let each = parts
            .flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        each.filter_map(|part| part.get("file").map(crate::spelled)).collect()
    }

    /// Its assertion about whether access is refused, if it has one.
    #[doc(hidden)]
    pub fn access_check(&self) -> Option<&Check> {
        self.assertions.iter().find(|check| check.refused.is_some())
    }

    /// The method, in capitals.
    pub fn method(&self) -> String {
        self.method.as_deref().unwrap_or("GET").to_ascii_uppercase()
    }
}

impl Capture {
    /// The same in its long form.
    #[doc(hidden)]
    pub fn conversion(&self) -> Conversion {
        match self {
            Self::Path(path) => Conversion { json: Some(path.clone()), ..Conversion::default() },
            Self::Converted(conversion) => conversion.clone(),
        }
    }
}

impl From<Conversion> for Capture {
    fn from(conversion: Conversion) -> Self {
        match conversion {
            Conversion { json: Some(path), header: None, regex: None, cast: None } => {
                Self::Path(path)
            }
            other => Self::Converted(other),
        }
    }
}

impl Check {
    /// Each condition, in words.
    pub(crate) fn conditions(&self) -> Vec<String> {
        let Self { equals, not_equals, contains, min, max, count, .. } = self;
        let compared = [("is", equals), ("is not", not_equals), ("contains", contains)];
        let bounds = [("is at least", min), ("is at most", max), ("has a count of", count)];
        (compared.into_iter().chain(bounds))
            .filter_map(|(words, value)| Some(format!("{words} {}", value.as_ref()?)))
            .chain(self.matches.iter().map(|regex| format!("matches /{regex}/")))
            .chain(self.exists.map(|is| if is { "is there" } else { "is not there" }.to_owned()))
            .chain(self.schema.iter().map(|_| "fits its schema".to_owned()))
            .collect()
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(refused) = self.refused {
            return f.write_str(if refused { "access is refused" } else { "access is given" });
        }
        let subject = match (self.status, &self.header) {
            (Some(status), _) => return write!(f, "status is {status}"),
            (_, Some(name)) => format!("header {name}"),
            _ => self.json.clone().or(self.value.clone()).unwrap_or_default(),
        };
        Escaped(&format!("{subject} {}", joined(self.conditions(), " and "))).fmt(f)
    }
}

impl Poll {
    /// The milliseconds between two tries.
    #[doc(hidden)]
    pub fn interval(&self) -> u64 {
        self.interval_ms.unwrap_or(250)
    }
}
