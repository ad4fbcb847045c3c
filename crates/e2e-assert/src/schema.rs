//! Where a value does not fit a JSON Schema.

use std::collections::BTreeMap;

use boon::{Compiler, ErrorKind, InstanceToken, Schemas, SchemeUrlLoader, ValidationError};
use e2e_config::schemas_used_by;
use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value, json};

const ADDRESS: &str = "urn:site";

/// A site's `schemas`.
pub type NamedSchemas = BTreeMap<String, Map<String, Value>>;

/// One keyword of a schema that a value breaks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// Where it is in the value, as the rest of a JSONPath, such as `[0].name`.
    pub place: String,
    /// The JSON pointer of the schema that has the keyword. It begins with `/schemas/NAME`, or with `/own`.
    pub pointer: String,
    /// Such as `type`.
    pub keyword: &'static str,
    /// For `type`, the type that was found. For `required`, the missing fields.
    pub names: Vec<String>,
    /// What is wrong, in words.
    pub message: String,
}

/// The violations of a schema, or why it is no valid one.
pub fn violations(
    schema: &Map<String, Value>,
    named: &NamedSchemas,
    value: &Value,
) -> Result<Vec<Violation>, String> {
    let (mut compiler, mut compiled) = (Compiler::new(), Schemas::new());
    // The default loader would read any file that a schema names.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    let mut document = json!({ "own": schema, "schemas": schemas_used_by(schema, named) });
    encode_references(&mut document);
    let invalid = |error| format!("the schema is not valid: {error:#}");
    compiler.add_resource(ADDRESS, document).map_err(invalid)?;
    let index = compiler.compile(&format!("{ADDRESS}#/own"), &mut compiled).map_err(invalid)?;
    let mut found = Vec::new();
    compiled.validate(value, index).err().iter().for_each(|error| collect(error, &mut found));
    Ok(found)
}

/// A reference is a URI, which has only ASCII. People and descriptions write names in any script.
fn encode_references(value: &mut Value) {
    if let Some(Value::String(reference)) = value.get_mut("$ref") {
        *reference = utf8_percent_encode(reference, CONTROLS).to_string();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(encode_references),
        Value::Object(fields) => fields.values_mut().for_each(encode_references),
        _ => {}
    }
}

fn collect(error: &ValidationError<'_, '_>, found: &mut Vec<Violation>) {
    let names = match &error.kind {
        ErrorKind::Group
        | ErrorKind::Schema { .. }
        | ErrorKind::Reference { .. }
        | ErrorKind::AllOf
            if !error.causes.is_empty() =>
        {
            return error.causes.iter().for_each(|cause| collect(cause, found));
        }
        ErrorKind::Type { got, .. } => vec![got.to_string()],
        ErrorKind::Required { want } => want.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    };
    let place = error.instance_location.tokens.iter().map(|token| match token {
        InstanceToken::Prop(name) => format!(".{name}"),
        InstanceToken::Item(at) => format!("[{at}]"),
    });
    let pointer = error.schema_url.split_once('#').map_or("", |(_, pointer)| pointer);
    found.push(Violation {
        place: place.collect(),
        pointer: percent_decode_str(pointer).decode_utf8_lossy().into_owned(),
        keyword: error.kind.keyword_path().map_or("", |path| path.keyword),
        names,
        message: error.kind.to_string(),
    });
}
