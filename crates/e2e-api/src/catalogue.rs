//! The operations of a site's APIs, as `catalogue.json` keeps them.

use std::collections::BTreeMap;

use e2e_config::Style;
use e2e_values::words::{folded, terms};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::ApiError;
use crate::schema::{Schema, Schemas, is_default};
use crate::words::tokens;

/// The version of the catalogue, and of the knowledge tree's `tool_list.json`, that this release reads and writes.
pub const CATALOGUE_VERSION: u32 = 1;

/// A GET whose path ends with one of these writes.
const COMMANDS: [&str; 12] = [
    "delete", "del", "remove", "destroy", "cancel", "clear", "reset", "disable", "enable",
    "approve", "reject", "revoke",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Catalogue {
    pub(crate) version: u32,
    pub(crate) operations: Vec<Operation>,
    /// Each name begins with its source's.
    pub(crate) schemas: Schemas,
    /// The lines of each domain's `knowledge.md` that the last import wrote: the base for merging.
    #[serde(default)]
    pub(crate) generated: BTreeMap<String, Vec<String>>,
}

/// One thing that an API can do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Operation {
    /// Its name everywhere, such as `POST /orders`. That of another service begins with the service's name and a colon.
    pub key: String,
    /// Its `operationId`, or the empty text.
    #[serde(skip_serializing_if = "is_default")]
    pub id: String,
    /// The HTTP method, in capitals.
    pub method: String,
    /// Its path, as the description has it.
    pub path: String,
    /// What it does.
    #[serde(skip_serializing_if = "is_default")]
    pub summary: String,
    /// Its business line.
    pub line: String,
    /// Its domain.
    pub domain: String,
    /// The status that it is documented to succeed with, or 0.
    pub status: u16,
    /// Every status that it is documented to answer with.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) statuses: Vec<u16>,
    /// The name of the description that it was imported from.
    pub(crate) source: String,
    /// The name, among the site's `origins`, of its service.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) origin: Option<String>,
    /// What comes before its path.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) base: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) deprecated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) body: Option<Body>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) answer: Option<Schema>,
    /// Where the description says that its inputs come from.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) links: Vec<Link>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    #[serde(rename = "in")]
    pub(crate) place: Place,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) required: bool,
    pub(crate) schema: Schema,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) style: Option<Style>,
    /// In a path: what stands before its value, and between its items if that is not a comma.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) marks: (String, Option<String>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Body {
    pub(crate) media_type: String,
    pub(crate) schema: Schema,
    /// The styles of a form's fields.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) styles: BTreeMap<String, Style>,
}

/// A description's statement that `input` is the value at `take` of a call of the operation `from`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) input: String,
    pub(crate) from: String,
    pub(crate) take: String,
}

/// Refuses a stored file whose version is above `known`, since a newer release wrote it.
pub fn check_version(file: &Value, known: u32) -> Result<(), String> {
    match file["version"].as_u64() {
        Some(version) if version > known.into() => Err(format!(
            "it has version {version}, and this agent-e2e reads version {known}; upgrade agent-e2e"
        )),
        _ => Ok(()),
    }
}

/// A path with its parameters' names left out, and with no final slash.
pub(crate) fn shape_of(path: &str) -> String {
    let parts = path.split('/').filter(|part| !part.is_empty());
    parts
        .map(
            |part| if part.starts_with(['{', ':']) { "/{}".to_owned() } else { format!("/{part}") },
        )
        .collect()
}

impl Operation {
    /// Where it is kept in the knowledge tree: `LINE/DOMAIN`.
    pub fn folder(&self) -> String {
        format!("{}/{}", self.line, self.domain)
    }

    /// Whether it only reads. A GET such as `/order/delete` does not.
    pub(crate) fn is_read(&self) -> bool {
        let last = self.path.split('/').rfind(|part| !part.is_empty() && !part.starts_with('{'));
        let is_a_command = || {
            let words = e2e_vocabulary::words_of(last.unwrap_or_default());
            words.first().is_some_and(|verb| COMMANDS.contains(&verb.as_str()))
                || matches!(&words[..], [.., last] if COMMANDS[..3].contains(&last.as_str()))
        };
        matches!(&*self.method, "GET" | "HEAD" | "OPTIONS") && !is_a_command()
    }

    /// The text that searches match it by.
    pub(crate) fn text(&self) -> String {
        format!("{} {} {} {}", self.id, self.summary, self.path, self.domain)
    }

    /// Its key and summary.
    pub fn title(&self) -> String {
        if self.summary.is_empty() {
            self.key.clone()
        } else {
            format!("{} ({})", self.key, self.summary)
        }
    }
}

impl Catalogue {
    /// An operation by its key or its id. A path may have its base, and any names for its parameters.
    pub(crate) fn find(&self, name: &str) -> Result<usize, ApiError> {
        let name = name.trim();
        let (method, path) = name.split_once(char::is_whitespace).unwrap_or(("", name));
        let shape = shape_of(path.trim());
        let tests: [&dyn Fn(&Operation) -> bool; 4] = [
            &|each| each.key == name,
            &|each| each.id == name,
            &|each| {
                each.method.eq_ignore_ascii_case(method)
                    && [shape_of(&each.path), shape_of(&format!("{}{}", each.base, each.path))]
                        .contains(&shape)
            },
            &|each| !each.id.is_empty() && folded(&each.id) == folded(name),
        ];
        for test in tests {
            let found: Vec<_> =
                (0..self.operations.len()).filter(|at| test(&self.operations[*at])).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    return Err(
                        self.unsupported(&format!("{name:?} names several operations"), &found)
                    );
                }
            }
        }
        Err(self.unsupported(&format!("the API has no operation {name:?}"), &self.like(name)))
    }

    /// The operations that share the most words with a text, best first.
    pub(crate) fn like(&self, text: &str) -> Vec<usize> {
        let (wanted, spelled) = (tokens(text), terms(text).concat());
        let score = |operation: &Operation| {
            let own = tokens(&format!("{} {}", operation.method, operation.text()));
            let shared = wanted.intersection(&own).count() as f64;
            let likeness = |name: &str| strsim::sorensen_dice(&spelled, &terms(name).concat());
            shared / wanted.len().max(1) as f64
                + likeness(&operation.key).max(likeness(&operation.id))
        };
        let mut scored: Vec<_> = self.operations.iter().map(score).zip(0..).collect();
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        scored.into_iter().map(|(_, at)| at).take(5).collect()
    }

    /// An error that says `why`, and lists these operations as the nearest.
    pub(crate) fn unsupported(&self, why: &str, nearest: &[usize]) -> ApiError {
        let lines =
            nearest.iter().take(8).map(|at| format!("\n  {}", self.operations[*at].title()));
        ApiError::Unsupported(format!(
            "{why}. Name one with --op. The nearest are:{}",
            lines.collect::<String>()
        ))
    }
}
