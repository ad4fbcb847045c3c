//! An operation's inputs as one flat list, however deep in its body they are.

use std::collections::BTreeMap;

use e2e_values::words::{folded, has_term, is_listed, terms};
use e2e_values::{Field, Kind};
use e2e_vocabulary::List;
use serde_json::{Value, json};

use crate::catalogue::{Operation, Place};
use crate::schema::{Schema, Schemas};

/// How far an optional object is looked into. A required one is followed further.
const DEEPEST_OPTIONAL: usize = 2;
const DEEPEST: usize = 8;
const MOST_INPUTS: usize = 600;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Input {
    /// Its keys with dots between them, such as `items.quantity`.
    pub(crate) name: String,
    pub(crate) place: Place,
    /// The keys that lead to it in the body. `None` stands for the first item of a list.
    pub(crate) json_path: Vec<Option<String>>,
    /// Its schema, with references resolved. For a list of plain values, the schema of an item.
    pub(crate) schema: Schema,
    /// For a list of plain values, the least number of items.
    pub(crate) min_items: Option<usize>,
    pub(crate) required: bool,
    /// The name of an optional object around it, which cannot be sent without it.
    pub(crate) needed_by: Option<String>,
}

/// The names between a path's braces.
pub(crate) fn parameters_in(path: &str) -> Vec<&str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect()
}

/// The name of an operation's whole body.
pub(crate) const BODY: &str = "body";

#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub(crate) inputs: Vec<Input>,
    /// The name of each object that has alternatives, and how many it has.
    pub(crate) alternatives: Vec<(String, usize)>,
}

/// `chosen` has the alternative to take of each input, from 0, where that is not the first.
pub(crate) fn inputs_of(
    operation: &Operation,
    named: &Schemas,
    chosen: &BTreeMap<String, usize>,
) -> Inputs {
    let mut walk =
        Walk { named, chosen, inputs: Vec::new(), alternatives: Vec::new(), within: Vec::new() };
    for parameter in &operation.parameters {
        let (schema, min_items) = walk.leaf(parameter.schema.resolved(named));
        let name = parameter.name.clone();
        // The site's `headers` and the HTTP client supply these, so a plan need not.
        let is_ours = parameter.place == Place::Header
            && (e2e_secrets::is_secret_name(&name)
                || ["accept", "content-type"].contains(&&*name.to_lowercase()));
        let required = parameter.required && !is_ours;
        let has_fields = parameter.place == Place::Query && !schema.fields.is_empty();
        let input = Input {
            json_path: vec![Some(name.clone())],
            name,
            place: parameter.place,
            schema,
            min_items,
            required,
            needed_by: None,
        };
        if has_fields { walk.descend(&parameter.schema, input) } else { walk.inputs.push(input) }
    }
    let parameters = walk.inputs.len();
    if let Some(body) = &operation.body {
        let file = Schema::of(Kind::File);
        let is_a_file = body.schema.resolved(named).is_scalar() && is_binary(&body.media_type);
        let schema = if is_a_file { &file } else { &body.schema };
        walk.descend(schema, Input::undocumented("", Place::Body, true));
    }
    let (outside, inside) = walk.inputs.split_at_mut(parameters);
    // Frameworks describe bytes in JSON as they describe a file, but there they are a text.
    if operation.body.as_ref().is_some_and(|body| body.media_type.contains("json")) {
        inside
            .iter_mut()
            .filter(|input| input.schema.kind == Kind::File)
            .for_each(|input| input.schema.kind = Kind::String);
    }
    for input in
        inside.iter_mut().filter(|input| outside.iter().any(|other| other.name == input.name))
    {
        input.name = format!("body.{}", input.name);
    }
    Inputs { inputs: walk.inputs, alternatives: walk.alternatives }
}

fn is_binary(media_type: &str) -> bool {
    !["json", "xml", "text/", "form", "yaml", "graphql"]
        .iter()
        .any(|kind| media_type.contains(kind))
}

struct Walk<'a> {
    named: &'a Schemas,
    chosen: &'a BTreeMap<String, usize>,
    inputs: Vec<Input>,
    alternatives: Vec<(String, usize)>,
    /// The named schemas that are being walked.
    within: Vec<Option<String>>,
}

impl Walk<'_> {
    fn leaf(&self, schema: Schema) -> (Schema, Option<usize>) {
        let item = schema.items.as_deref().cloned().unwrap_or_default().resolved(self.named);
        if schema.kind != Kind::Array || !item.is_scalar() {
            return (schema, None);
        }
        let example =
            item.example.clone().or(schema.example.as_ref().and_then(|list| list.get(0).cloned()));
        (
            Schema {
                description: schema.description,
                example,
                read_only: schema.read_only,
                ..item
            },
            Some(schema.min.unwrap_or(1.0).clamp(1.0, 20.0) as usize),
        )
    }

    fn descend(&mut self, schema: &Schema, at: Input) {
        let name = if at.name.is_empty() { BODY.to_owned() } else { at.name.clone() };
        let chosen = self.chosen.get(&name).copied().unwrap_or_default();
        let (schema, alternatives) = schema.resolved_as(self.named, chosen);
        let (schema, min_items) = self.leaf(schema);
        if schema.read_only || self.inputs.len() > MOST_INPUTS {
            return;
        }
        self.alternatives.extend((alternatives > 1).then(|| (name.clone(), alternatives)));
        let is_item = at.json_path.last() == Some(&None);
        if !is_item && (!at.json_path.is_empty() || schema.is_scalar()) {
            self.inputs.push(Input { name, schema: schema.clone(), min_items, ..at.clone() });
        }
        let is_circular = schema.reference.is_some() && self.within.contains(&schema.reference);
        if is_circular
            || at.json_path.iter().flatten().count()
                >= if at.required { DEEPEST } else { DEEPEST_OPTIONAL }
            || at.json_path.len() > 2 * DEEPEST
        {
            return;
        }
        self.within.push(schema.reference.clone());
        let below = |segment: Option<&String>| [&at.json_path[..], &[segment.cloned()]].concat();
        if let Some(item) = schema.items.as_ref().filter(|_| min_items.is_none()) {
            self.descend(item, Input { json_path: below(None), ..at.clone() });
        }
        for (key, field) in &schema.fields {
            let is_required = schema.required.contains(key);
            let needed_by = at
                .needed_by
                .clone()
                .or(Some(at.name.clone()))
                .filter(|_| is_required && !at.required);
            let name = if at.name.is_empty() { key.clone() } else { format!("{}.{key}", at.name) };
            self.descend(
                field,
                Input {
                    name,
                    json_path: below(Some(key)),
                    required: at.required && is_required,
                    needed_by,
                    ..at.clone()
                },
            );
        }
        self.within.pop();
    }
}

impl Input {
    /// An input that the description lacks, and that a rule names.
    pub(crate) fn undocumented(name: &str, place: Place, required: bool) -> Self {
        let json_path =
            name.split('.').filter(|key| !key.is_empty()).map(|key| Some(key.to_owned())).collect();
        Self {
            name: name.to_owned(),
            place,
            json_path,
            schema: Schema::default(),
            min_items: None,
            required,
            needed_by: None,
        }
    }

    /// Its own key, without those of the objects around it.
    pub(crate) fn key(&self) -> &str {
        self.json_path.iter().flatten().next_back().unwrap_or(&self.name)
    }

    /// Whether it is a field of the record itself, also where the body is a list of records.
    pub(crate) fn is_outermost(&self) -> bool {
        matches!(self.json_path[..], [Some(_)] | [None, Some(_)])
    }

    pub(crate) fn is_inside(&self, container: &str) -> bool {
        self.name.strip_prefix(container).is_some_and(|rest| rest.starts_with('.'))
    }

    /// Whether it is what people know a record by.
    pub(crate) fn is_naming(&self) -> bool {
        self.place == Place::Body
            && self.json_path.len() == 1
            && self.schema.kind == Kind::String
            && ["name", "title"].contains(&&*folded(self.key()))
    }

    /// Whether it takes sentences.
    pub(crate) fn is_long_text(&self) -> bool {
        terms(self.key()).last().is_some_and(|last| is_listed(List::LongTextFields, last))
    }

    /// Whether it grants rights, involves people, changes other records or sends something, so
    /// that it is not sent unasked.
    pub(crate) fn is_untouched(&self) -> bool {
        let (words, kind) = (terms(&self.name).join(" "), self.schema.kind);
        // A description in English is a sentence, in which any of these words may stand by chance.
        let label = self.schema.description.replace(|c: char| c.is_ascii(), "");
        let lists = [List::UntouchedFields, List::SendingFields, List::ProtectedFields];
        let is_listed = lists.iter().any(|list| list.matches(&words) || list.matches(&label));
        e2e_secrets::is_secret_name(self.key())
            || (is_listed && !(kind == Kind::String && self.is_long_text()))
            || (kind == Kind::Boolean
                && (List::Writes.is_in(&words)
                    || self.has_word(&["unset"])
                    || [&words, &label].iter().any(|text| List::UntouchedFlags.is_in(text))))
    }

    /// Whether one of the words of its key is among these.
    pub(crate) fn has_word(&self, wanted: &[&str]) -> bool {
        has_term(self.key(), wanted)
    }

    /// What `e2e-values` needs to know of it. The examples of a secret are left out, so that no record
    /// is made with a password that anyone can read in the description.
    pub(crate) fn field(&self) -> Field {
        let Schema {
            kind,
            format,
            description,
            choices,
            default,
            example,
            pattern,
            min,
            max,
            multiple_of,
            ..
        } = self.schema.clone();
        let is_secret = e2e_secrets::is_secret_name(self.key());
        let examples = default.into_iter().chain(example).filter(|_| !is_secret).collect();
        let name = self.key().to_owned();
        Field { name, description, kind, format, choices, examples, pattern, min, max, multiple_of }
    }

    /// The template of its example, unless that is a secret's.
    pub(crate) fn example(&self) -> Option<Value> {
        let is_open = !e2e_secrets::is_secret_name(self.key());
        self.schema.example.as_ref().filter(|_| is_open).map(e2e_values::literal)
    }

    /// Puts a value at its place in a body.
    pub(crate) fn put(&self, body: &mut Value, value: Value) {
        let slot = self.json_path.iter().fold(body, |at, segment| match segment {
            Some(key) => {
                if !at.is_object() {
                    *at = json!({});
                }
                &mut at[key]
            }
            None => {
                if at.get(0).is_none() {
                    *at = json!([null]);
                }
                &mut at[0]
            }
        });
        *slot = value;
    }

    /// Its type and limits, in a few words.
    pub(crate) fn describe(&self) -> String {
        let Schema { kind, format, choices, description, .. } = &self.schema;
        let mut text = format!(
            "{}: {}{}",
            self.name,
            if self.min_items.is_some() { "list of " } else { "" },
            format!("{kind:?}").to_lowercase()
        );
        let choices = (!choices.is_empty()).then(|| format!("one of {}", json!(choices)));
        let notes = [
            Some(format.clone()),
            self.required.then(|| "required".to_owned()),
            choices,
            Some(description.clone()),
        ];
        notes
            .into_iter()
            .flatten()
            .filter(|note| !note.is_empty())
            .for_each(|note| text += &format!(", {note}"));
        text
    }
}

/// The input that a person's name for it means: its whole name, its last key if only one has that, or its description.
pub(crate) fn named<'a>(inputs: &'a [Input], name: &str) -> Option<&'a Input> {
    let wanted = folded(&name.replace("[0]", "").replace(".0.", "."));
    let only = |test: &dyn Fn(&Input) -> bool| {
        let mut found = inputs.iter().filter(|input| test(input));
        found.next().filter(|_| found.next().is_none())
    };
    (inputs.iter().find(|input| input.name == name))
        .or_else(|| inputs.iter().find(|input| folded(&input.name) == wanted))
        .or_else(|| only(&|input| folded(input.key()) == wanted))
        .or_else(|| {
            only(&|input| !wanted.is_empty() && folded(&input.schema.description) == wanted)
        })
}
