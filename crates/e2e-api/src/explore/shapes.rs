//! The JSON Schemas that tests hold answers to: the description's, less what is wrong with it already.

use std::collections::BTreeMap;

use e2e_assert::{NamedSchemas, Violation, violations};
use e2e_config::SCHEMA_PREFIX;
use e2e_values::Kind;
use serde_json::{Map, Value, json};

use crate::schema::{Schema, Schemas};

/// Excusing one fault may uncover another below it.
const MOST_ROUNDS: usize = 6;
const DEEPEST_PART: usize = 6;

type JsonSchema = Map<String, Value>;

pub(super) struct Shapes<'a> {
    described: &'a Schemas,
    /// The name in the site file of each schema of the catalogue.
    names: BTreeMap<&'a str, String>,
    pub(super) named: NamedSchemas,
}

impl<'a> Shapes<'a> {
    pub(super) fn of(described: &'a Schemas) -> Self {
        let mut shapes = Self { described, names: BTreeMap::new(), named: NamedSchemas::new() };
        for name in described.keys() {
            let plain =
                |text: &str| text.replace(|c: char| !c.is_alphanumeric() && !"_.".contains(c), "-");
            let short = plain(name.split_once('#').map_or(name, |(_, own)| own));
            let own = if shapes.named.contains_key(&short) { plain(name) } else { short };
            shapes.named.insert(own.clone(), JsonSchema::new());
            shapes.names.insert(name, own);
        }
        for (name, schema) in described {
            let mut converted = shapes.converted(schema, true);
            // A parent that lists its children, each of which includes it, would be checked without end.
            if schema
                .parts_and_alternatives()
                .1
                .iter()
                .any(|it| shapes.extends(it, name, DEEPEST_PART))
            {
                converted.shift_remove("anyOf");
            }
            shapes
                .named
                .extend(shapes.names.get(name.as_str()).map(|own| (own.clone(), converted)));
        }
        shapes
    }

    /// Whether the named schema is among a schema's parts, or theirs.
    fn extends(&self, schema: &Schema, name: &str, depth: usize) -> bool {
        let named = schema.reference.as_ref().and_then(|it| self.described.get(it));
        let mut parts = schema.parts_and_alternatives().0.iter().chain(named);
        schema.reference.as_deref() == Some(name)
            || (depth > 0 && parts.any(|part| self.extends(part, name, depth - 1)))
    }

    /// The schema for an answer such as `sample`, and what had to be excused in it. With no
    /// description, it has the sample's types.
    pub(super) fn fitted(
        &mut self,
        described: Option<&Schema>,
        sample: &Value,
    ) -> (Option<JsonSchema>, Vec<String>) {
        let says_more = |schema: &&Schema| {
            let whole = schema.resolved(self.described);
            whole.kind != Kind::Any && (whole.kind != Kind::Object || !whole.fields.is_empty())
        };
        let (mut described, mut excused) = (described.filter(says_more), Vec::new());
        if described
            .take_if(|it| {
                (it.resolved(self.described).kind == Kind::Array) != sample.is_array()
                    && it.others.is_empty()
            })
            .is_some()
        {
            let (seen, said) =
                if sample.is_array() { ("a list", "none") } else { ("no list", "one") };
            excused.push(format!("its answer is {seen}, and described as {said}"));
        }
        let mut own = match described {
            // A server may write an empty list as `null`.
            Some(schema) => {
                self.converted(schema, schema.resolved(self.described).kind == Kind::Array)
            }
            None => type_of(sample),
        };
        for _ in 0..MOST_ROUNDS {
            let Ok(found) = violations(&own, &self.named, sample) else {
                excused.push("its schema cannot be used, so its answer is not checked".to_owned());
                break;
            };
            if found.is_empty() {
                return (Some(own).filter(|own| !own.is_empty()), excused);
            }
            let mut document = json!({ "own": own, "schemas": std::mem::take(&mut self.named) });
            for violation in &found {
                let schema =
                    document.pointer_mut(&violation.pointer).and_then(Value::as_object_mut);
                excused.extend(schema.and_then(|schema| excuse(schema, violation)));
            }
            own = serde_json::from_value(document["own"].take()).unwrap_or_default();
            self.named = serde_json::from_value(document["schemas"].take()).unwrap_or_default();
        }
        (None, excused)
    }

    /// Formats and patterns are left out: servers differ from them in harmless ways.
    fn converted(&self, schema: &Schema, may_be_null: bool) -> JsonSchema {
        let (mut own, may_be_null) = (JsonSchema::new(), may_be_null || schema.nullable);
        let mut put = |keyword: &str, value: Value| drop(own.insert(keyword.to_owned(), value));
        let (parts, alternatives) = schema.parts_and_alternatives();
        let whole = schema.resolved(self.described);
        // A named schema takes `null` wherever it is used, so the use must say that it does not.
        let is_strict_use = !may_be_null
            && !whole.nullable
            && alternatives.is_empty()
            && schema.reference.is_some();
        let kind = if (is_strict_use || !schema.fields.is_empty())
            && alternatives.is_empty()
            && !whole.is_scalar()
        {
            whole.kind
        } else {
            schema.kind
        };
        if !matches!(kind, Kind::Any | Kind::File) {
            put("type", if may_be_null { json!([kind, "null"]) } else { json!(kind) });
        }
        if let Some(name) = schema.reference.as_ref().and_then(|name| self.names.get(name.as_str()))
        {
            put("$ref", format!("{SCHEMA_PREFIX}{name}").into());
        }
        let all = |schemas: Vec<&Schema>| {
            Value::from_iter(schemas.into_iter().map(|it| self.converted(it, may_be_null)))
        };
        for (keyword, schemas) in [("allOf", Vec::from_iter(parts)), ("anyOf", alternatives)] {
            if !schemas.is_empty() {
                put(keyword, all(schemas));
            }
        }
        if !schema.choices.is_empty() {
            put(
                "enum",
                schema.choices.iter().cloned().chain(may_be_null.then_some(Value::Null)).collect(),
            );
        }
        if let Some(item) = &schema.items {
            put("items", self.converted(item, false).into());
        }
        let is_hidden =
            |name: &String| whole.fields.iter().any(|(own, field)| own == name && field.write_only);
        let required = Vec::from_iter(schema.required.iter().filter(|name| !is_hidden(name)));
        if !required.is_empty() {
            put("required", json!(required));
        }
        // Servers write `null` for a field that may be left out, whatever the description says.
        let fields = schema.fields.iter().map(|(name, field)| {
            (name.clone(), self.converted(field, !whole.required.contains(name)))
        });
        let fields = Map::from_iter(
            fields.filter(|(_, it)| !it.is_empty()).map(|(name, it)| (name, it.into())),
        );
        if !fields.is_empty() {
            put("properties", fields.into());
        }
        own
    }
}

/// The type of a value, and those of the fields of a record. The keys of a map are data, and are left out.
fn type_of(sample: &Value) -> JsonSchema {
    let below = |value: &Value| {
        let mut schema = type_of(value);
        let kind = schema.get_mut("type")?;
        *kind = json!([kind.take(), "null"]);
        Some(Value::from(schema))
    };
    let schema = match sample {
        Value::Null => json!({}),
        Value::Number(_) => json!({ "type": "number" }),
        Value::Array(items) => match items.first().filter(|it| it.is_object()).and_then(below) {
            Some(item) => json!({ "type": "array", "items": item }),
            None => json!({ "type": "array" }),
        },
        Value::Object(fields)
            if ["id", "data", "name", "code"].iter().any(|key| fields.contains_key(*key)) =>
        {
            let each = fields
                .iter()
                .filter(|(name, _)| is_a_field_name(name))
                .filter_map(|(name, field)| Some((name.clone(), below(field)?)));
            json!({ "type": "object", "properties": Map::from_iter(each) })
        }
        other => json!({ "type": Schema::infer(other).kind }),
    };
    serde_json::from_value(schema).unwrap_or_default()
}

/// Whether a key looks like a field's name, and not like data such as an address or a date.
pub(super) fn is_a_field_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Loosens the one keyword that is broken, and says so there and in the result.
fn excuse(schema: &mut JsonSchema, violation: &Violation) -> Option<String> {
    let Violation { keyword, names, place, .. } = violation;
    let described = schema.get(*keyword)?.clone();
    let mut listed = described.as_array().cloned().unwrap_or(vec![described.clone()]);
    let before = listed.len();
    let fault = match *keyword {
        "type" => {
            let usual = e2e_config::spelled(listed.first()?);
            listed.extend(Vec::from_iter(
                names.iter().map(|name| json!(name)).filter(|it| !listed.contains(it)),
            ));
            format!("is of the type {}, and described as {usual}", names.concat())
        }
        "required" => {
            listed.retain(|name| !names.iter().any(|missing| name == missing));
            format!("lacks {}, described as required", names.join(" and "))
        }
        _ => {
            listed.clear();
            format!("does not fit the description's {keyword:?}")
        }
    };
    if listed.len() == before {
        return None;
    }
    drop(if listed.is_empty() {
        schema.shift_remove(*keyword)
    } else {
        schema.insert((*keyword).to_owned(), listed.into())
    });
    schema.insert("$comment".to_owned(), format!("Excused: it {fault}.").into());
    let parts = place.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest));
    Some(format!("${} {fault}", Vec::from_iter(parts).join("[*]")))
}
