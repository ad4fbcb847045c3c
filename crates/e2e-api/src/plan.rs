//! A plan: the calls that lead to what is wanted, each with a source for each of its inputs.

mod alternatives;
mod binding;
mod body;
mod builder;
mod given;
mod lookup;
mod ownership;
mod script_values;
mod steps;
mod text;

use std::collections::BTreeMap;

use e2e_config::{Capture, Check, SCRIPT_VERSION, Script, Step};
use e2e_vocabulary::words_of;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use self::builder::ancestors;
pub(crate) use self::lookup::Lookup;
use crate::api::Api;
use crate::catalogue::Place;
use crate::error::ApiError;
use crate::extraction::Extraction;
use crate::input::Input;

/// One call that is wanted. Whatever it needs is derived.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Goal {
    /// An operation's id, or `POST /path`.
    pub operation: String,
    /// Values for its inputs. `order.note` is for the call that makes the order.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub set: Map<String, Value>,
    /// Values to keep from its answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub capture: BTreeMap<String, Capture>,
    /// What must hold of its answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Check>,
    /// Whether a read is repeated until they hold.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub poll: bool,
}

/// The calls for some goals, in order. Making one sends nothing.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(crate) nodes: Vec<Node>,
    pub(crate) goals: Vec<Goal>,
    /// The saved scripts that it has copied values from.
    pub(crate) source_scripts: Vec<String>,
}

/// One call.
#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    /// What its variables begin with.
    pub(crate) name: String,
    /// Its operation's index in the catalogue.
    pub(crate) operation: usize,
    /// The index of the goal that asks for it. A call that only supplies others has none.
    pub(crate) goal: Option<usize>,
    pub(crate) bindings: Vec<Binding>,
    /// The calls that must come first although it takes nothing from them.
    pub(crate) after: Vec<usize>,
    /// The calls that read its record back, and remove it.
    pub(crate) reader: Option<Box<Node>>,
    pub(crate) remover: Option<Box<Node>>,
}

/// An input that is sent, and where its value comes from.
#[derive(Debug, Clone)]
pub(crate) struct Binding {
    pub(crate) input: Input,
    pub(crate) source: ValueSource,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ValueSource {
    /// A value from the goal's `set`. It is multiplied by `times`, if a rule says so.
    Given { param: String, value: Value, times: Option<u64> },
    /// A rule's value, or a template that refers to earlier calls.
    Fixed(Value),
    /// A sample that fits the input. A script has it as the default of `param`.
    Generated { param: String, template: Value },
    /// A value of the earlier call at `node`.
    Record { node: usize, extraction: Extraction, evidence: crate::source::Evidence },
}

/// The name of the variable for a call's input, or for a value of its answer.
pub(crate) fn param_name(node: &str, input: &str) -> String {
    let parts = input.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let words: Vec<_> = parts
        .flat_map(|part| {
            if part.contains(char::is_numeric) { vec![part.to_lowercase()] } else { words_of(part) }
        })
        .collect();
    format!("{node}_{}", if words.is_empty() { "id".to_owned() } else { words.join("_") })
}

impl Goal {
    /// A call of an operation, with values for some of its inputs.
    pub fn new(operation: &str, set: Map<String, Value>) -> Self {
        Self { operation: operation.to_owned(), set, ..Self::default() }
    }

    pub(crate) fn expects_refusal(&self) -> bool {
        self.assertions.iter().any(|check| check.status >= Some(300))
    }
}

impl Node {
    /// The indexes of the calls that it directly depends on.
    pub(crate) fn needs(&self) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter_map(Binding::record).chain(self.after.iter().copied())
    }

    /// The input that says which record it is about: in `/orders/{id}`, or in `/order/get?id=`.
    pub(crate) fn key(&self) -> Option<&Binding> {
        let is_id = |binding: &&Binding| {
            binding.input.place == Place::Query && crate::source::names_an_id(&binding.input.name)
        };
        self.in_path().next_back().or_else(|| self.bindings.iter().rfind(is_id))
    }

    /// Sends these inputs too, in place of any of the same name and of the objects around them.
    pub(crate) fn set(&mut self, bindings: impl IntoIterator<Item = Binding>) {
        for new in bindings {
            self.bindings.retain(|old| {
                old.input.name != new.input.name && !new.input.is_inside(&old.input.name)
            });
            self.bindings.push(new);
        }
    }

    pub(crate) fn in_path(&self) -> impl DoubleEndedIterator<Item = &Binding> {
        self.bindings.iter().filter(|binding| binding.input.place == Place::Path)
    }
}

impl Binding {
    /// Whether it gets a made-up value that no other record has.
    pub(crate) fn is_random(&self) -> bool {
        let (ValueSource::Generated { template, .. } | ValueSource::Fixed(template)) = &self.source
        else {
            return false;
        };
        ["${random", "${uuid"].iter().any(|mark| template.to_string().contains(mark))
    }

    pub(crate) fn fixed(input: &Input, template: Value) -> Self {
        Self { input: input.clone(), source: ValueSource::Fixed(template) }
    }

    /// The index of the earlier call that its value comes from, if any.
    pub(crate) fn record(&self) -> Option<usize> {
        if let ValueSource::Record { node, .. } = self.source { Some(node) } else { None }
    }

    pub(crate) fn is_given(&self) -> bool {
        matches!(self.source, ValueSource::Given { .. })
    }
}

impl Plan {
    /// Whether it sends a write.
    pub fn writes(&self, api: &Api) -> bool {
        self.nodes.iter().any(|node| !api.is_read(node.operation))
    }

    /// Checks the goals' captures and assertions as a script's are checked.
    pub fn validate(&self, api: &Api) -> Result<(), ApiError> {
        // The plan's variables are known only once its calls are answered. After a `script` step
        // the parser lets any variable pass, so one is put first.
        let steps = [Step::script("earlier", Map::new())]
            .into_iter()
            .chain(self.nodes.iter().map(|node| self.request(api, node).into()));
        let script = Script::default().with_version(SCRIPT_VERSION).with_steps(steps.collect());
        let checked = Script::parse(&script.to_json(), "the plan");
        checked
            .map(drop)
            .map_err(|error| ApiError::Invalid(format!("{}: {}", error.message(), error.help())))
    }

    /// The files of this machine that it would upload.
    pub fn files(&self, api: &Api) -> Vec<String> {
        let mut values = e2e_steps::Values::new(None);
        for binding in self.nodes.iter().flat_map(|node| &node.bindings) {
            if let ValueSource::Given { param, value, .. } = &binding.source {
                values.capture_json(param, value.clone());
            }
        }
        let written = self.nodes.iter().flat_map(|node| self.request(api, node).files());
        written.map(|file| values.expand(&file).unwrap_or(file)).collect()
    }
}
