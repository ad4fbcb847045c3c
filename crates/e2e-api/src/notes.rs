//! What is known about an operation beyond its description: its `toolPrompt`, and rules that plans follow.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::is_default;

/// The notes of each operation, by its key.
pub(crate) type NotesByOperation = BTreeMap<String, Notes>;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Notes {
    pub(crate) prompt: String,
    pub(crate) rules: Vec<Rule>,
    /// The operations that must have been called, on the same records, before it.
    pub(crate) after: Vec<String>,
}

/// How one input of an operation is filled. With nothing but its name, it is sent although the
/// description calls it optional or does not know it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// The input, such as `price` or `items.productId`.
    pub input: String,
    /// It gets this value, which may hold `${random}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Value>,
    /// It comes from the answer of this operation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<String>,
    /// Which part of that answer: a JSONPath, `header:NAME`, or `sent:INPUT` for what that call sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub take: Option<String>,
    /// Only this regular expression's first group of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub regex: Option<String>,
    /// The record that it comes from is made with these inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Map<String, Value>,
    /// A value that a person gives is multiplied by this, as for a price in cents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub times: Option<u64>,
    /// It is made as this one of its schema's alternatives, from 1. The whole body is called `body`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alternative: Option<usize>,
    /// It is not sent, unless a person gives a value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub omit: bool,
}

/// Something that was found out about an operation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Lesson {
    /// The operation.
    pub operation: String,
    /// The pitfall in words, for its `toolPrompt`.
    pub note: String,
    /// The pitfall as rules that plans follow, if it can be put so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    /// An operation that must be called first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
}

impl Rule {
    /// A rule that only has the input sent.
    pub(crate) fn sending(input: &str) -> Self {
        Self { input: input.to_owned(), ..Self::default() }
    }
}

impl Notes {
    pub(crate) fn rule(&self, input: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.input == input)
    }

    /// Adds a lesson. Its rules replace those for the same inputs.
    pub(crate) fn learn(&mut self, lesson: &Lesson) {
        if !self.prompt.contains(&lesson.note) {
            self.prompt = format!("{}\n{}", self.prompt, lesson.note).trim().to_owned();
        }
        for rule in &lesson.rules {
            self.rules.retain(|known| known.input != rule.input);
            self.rules.push(rule.clone());
        }
        self.after.extend(lesson.after.clone().filter(|key| !self.after.contains(key)));
    }
}
