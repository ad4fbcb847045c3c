//! The site's `schemas`, and the references to them.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::problem::{Checked, choices, cited, refuse};

/// What a `$ref` has before the name of one of the site's `schemas`.
pub const SCHEMA_PREFIX: &str = "#/schemas/";

type Schema = Map<String, Value>;

/// The named schemas that a schema refers to, directly or not.
pub fn schemas_used_by(
    schema: &Schema,
    named: &BTreeMap<String, Schema>,
) -> BTreeMap<String, Schema> {
    let (mut used, mut pending) = (BTreeMap::new(), references_in(schema));
    while let Some(reference) = pending.pop() {
        let found = name_in(reference).and_then(|name| named.get_key_value(name));
        if let Some((name, schema)) = found.filter(|(name, _)| !used.contains_key(*name)) {
            pending.extend(references_in(schema));
            used.insert(name.clone(), schema.clone());
        }
    }
    used
}

/// Checks that each `$ref` leads to a named schema. A script does not know their `names`.
pub(crate) fn check_references(schema: &Schema, names: Option<&[&str]>) -> Checked {
    for reference in references_in(schema) {
        match (name_in(reference), names) {
            (None, _) => {
                let help = format!("put it under \"schemas\", and write \"{SCHEMA_PREFIX}NAME\"");
                return refuse(format!("cannot follow {}", cited(reference)), help);
            }
            (Some(name), Some(names)) if !names.contains(&name) => {
                let help =
                    if names.is_empty() { "add it there".to_owned() } else { choices(name, names) };
                return refuse(format!("\"schemas\" has no {}", cited(name)), help);
            }
            _ => {}
        }
    }
    Ok(())
}

fn name_in(reference: &str) -> Option<&str> {
    reference.strip_prefix(SCHEMA_PREFIX)?.split('/').next()
}

fn references_in(schema: &Schema) -> Vec<&str> {
    let own = schema.get("$ref").and_then(Value::as_str);
    let values = schema
        .values()
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    own.into_iter().chain(values.filter_map(Value::as_object).flat_map(references_in)).collect()
}
