//! As much of a JSON Schema as it takes to make a valid value and to find one in an answer.

use std::collections::BTreeMap;

use e2e_values::Kind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A schema that refers to itself, or to a long line of others, is followed this far.
const DEEPEST_REFERENCE: usize = 12;
/// The most schemas that one is merged from.
const MOST_PARTS: usize = 200;

/// Named schemas. They may refer to one another in circles.
pub(crate) type Schemas = BTreeMap<String, Schema>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Schema {
    /// The named schema that it extends.
    #[serde(rename = "ref", skip_serializing_if = "is_default")]
    pub(crate) reference: Option<String>,
    /// Others that it extends. If it has `others`, the last of these is its first alternative.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parts: Vec<Schema>,
    /// Its further alternatives. Unless one is chosen, their fields can be set, and none is required.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) others: Vec<Schema>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub(crate) kind: Kind,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) format: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) fields: Vec<(String, Schema)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) required: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) items: Option<Box<Schema>>,
    #[serde(rename = "enum", skip_serializing_if = "is_default")]
    pub(crate) choices: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) default: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) example: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) pattern: Option<String>,
    /// For a number its value, for a text its length, and for a list its items.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) min: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) max: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) multiple_of: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) read_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) nullable: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) write_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) xml: Xml,
}

/// How a value is written in XML.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Xml {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) namespace: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) prefix: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) attribute: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) wrapped: bool,
}

/// The state of merging one schema with all that it extends.
struct Merging<'a> {
    named: &'a Schemas,
    budget: usize,
    /// The alternative to take of the first choice that is met. Of any later one it is the first.
    wanted: Option<usize>,
    /// How many alternatives that choice has.
    alternatives: usize,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Schema {
    pub(crate) fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The schema of a real value.
    pub(crate) fn infer(value: &Value) -> Self {
        match value {
            Value::Null => Self::default(),
            Value::Bool(_) => Self::of(Kind::Boolean),
            Value::Number(number) => {
                Self::of(if number.is_f64() { Kind::Number } else { Kind::Integer })
            }
            Value::String(_) => Self::of(Kind::String),
            Value::Array(items) => Self {
                items: items.first().map(|item| Self::infer(item).into()),
                ..Self::of(Kind::Array)
            },
            Value::Object(fields) => {
                let given = fields.iter().filter(|(_, field)| !field.is_null());
                Self {
                    fields: given.map(|(name, field)| (name.clone(), Self::infer(field))).collect(),
                    ..Self::of(Kind::Object)
                }
            }
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        !matches!(self.kind, Kind::Array | Kind::Object)
    }

    /// This schema with all that it extends merged in. Its fields and items still hold references,
    /// and `reference` is the name of the nearest named schema.
    pub(crate) fn resolved(&self, named: &Schemas) -> Self {
        self.resolved_as(named, 0).0
    }

    /// The same with this one of its alternatives, from 0, and how many it has.
    pub(crate) fn resolved_as(&self, named: &Schemas, alternative: usize) -> (Self, usize) {
        let mut merging =
            Merging { named, budget: MOST_PARTS, wanted: Some(alternative), alternatives: 1 };
        let mut whole = Self::default();
        whole.absorb(self, 0, &mut merging);
        whole.kind = match whole.kind {
            Kind::Any if !whole.fields.is_empty() => Kind::Object,
            Kind::Any if whole.items.is_some() => Kind::Array,
            Kind::Any => whole.choices.first().map_or(Kind::Any, |choice| Self::infer(choice).kind),
            kind => kind,
        };
        (whole, merging.alternatives)
    }

    /// The schemas that it extends in any case, and its alternatives.
    pub(crate) fn parts_and_alternatives(&self) -> (&[Self], Vec<&Self>) {
        match self.parts.split_last().filter(|_| !self.others.is_empty()) {
            Some((first, parts)) => (parts, [first].into_iter().chain(&self.others).collect()),
            None => (&self.parts, Vec::new()),
        }
    }

    /// Merges `part`, and all that it extends, into this schema. Whatever is set already stays.
    fn absorb(&mut self, part: &Self, depth: usize, merging: &mut Merging<'_>) {
        fn fill<T: Default + PartialEq + Clone>(own: &mut T, other: &T) {
            if is_default(own) {
                own.clone_from(other);
            }
        }
        if depth > DEEPEST_REFERENCE || merging.budget == 0 {
            return;
        }
        merging.budget -= 1;
        fill(&mut self.reference, &part.reference);
        fill(&mut self.kind, &part.kind);
        fill(&mut self.format, &part.format);
        fill(&mut self.description, &part.description);
        fill(&mut self.items, &part.items);
        fill(&mut self.choices, &part.choices);
        fill(&mut self.default, &part.default);
        fill(&mut self.example, &part.example);
        fill(&mut self.pattern, &part.pattern);
        fill(&mut self.min, &part.min);
        fill(&mut self.max, &part.max);
        fill(&mut self.multiple_of, &part.multiple_of);
        fill(&mut self.write_only, &part.write_only);
        fill(&mut self.xml, &part.xml);
        (self.read_only, self.nullable) =
            (self.read_only || part.read_only, self.nullable || part.nullable);
        self.required.extend(part.required.iter().cloned());
        self.add_fields(&part.fields);
        let (parts, mut others) = part.parts_and_alternatives();
        let wanted = merging.wanted.take_if(|_| !others.is_empty());
        merging.alternatives = wanted.map_or(merging.alternatives, |_| others.len());
        let at = wanted.filter(|at| *at < others.len()).unwrap_or_default();
        let chosen = (!others.is_empty()).then(|| others.remove(at));
        let referent = part.reference.as_ref().and_then(|name| merging.named.get(name));
        for inner in referent.into_iter().chain(parts).chain(chosen) {
            self.absorb(inner, depth + 1, merging);
        }
        for other in others {
            let mut alternative = Self::default();
            alternative.absorb(other, depth + 1, merging);
            if !self.fields.is_empty() {
                self.add_choices(&alternative.fields);
                self.add_fields(&alternative.fields);
            } else if !self.choices.is_empty() {
                self.choices.extend(alternative.choices);
            }
        }
    }

    /// Adds the choices of another alternative's fields, since a field that tells alternatives
    /// apart may have the value of any of them.
    fn add_choices(&mut self, others: &[(String, Self)]) {
        for (name, own) in self.fields.iter_mut().filter(|(_, own)| !own.choices.is_empty()) {
            let theirs = others.iter().filter(|(other, _)| other == name);
            let new = theirs
                .flat_map(|(_, field)| &field.choices)
                .filter(|new| !own.choices.contains(new));
            own.choices.extend(Vec::from_iter(new.cloned()));
        }
    }

    fn add_fields(&mut self, fields: &[(String, Self)]) {
        let known = self.fields.len();
        for field in fields {
            if !self.fields[..known].iter().any(|(name, _)| *name == field.0) {
                self.fields.push(field.clone());
            }
        }
    }
}
