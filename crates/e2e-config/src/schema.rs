//! The site file's JSON Schema.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::files::PageFile;
use crate::{Script, SiteConfig};

/// The site file's schema. The parser checks files against it, so the two cannot drift apart.
pub(crate) static SCHEMA: LazyLock<Value> = LazyLock::new(site_schema);

pub(crate) static SCRIPT_SCHEMA: LazyLock<Value> = LazyLock::new(script_schema);

pub(crate) static PAGE_FILE_SCHEMA: LazyLock<Value> = LazyLock::new(page_file_schema);

/// The JSON Schema of a file that a site file lists under `pageFiles`.
pub fn page_file_schema() -> Value {
    with_short_known_issues(schema_of::<PageFile>("agent-e2e page file"))
}

/// The JSON Schema of a script's file.
pub fn script_schema() -> Value {
    schema_of::<Script>("agent-e2e script")
}

fn schema_of<T: JsonSchema>(title: &str) -> Value {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tighten));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    schema["title"] = title.into();
    schema
}

/// The JSON Schema of the site file. The parser refuses whatever it refuses, and also
/// checks what it cannot express, such as unique ids, URLs and templates.
pub fn site_schema() -> Value {
    with_short_known_issues(schema_of::<SiteConfig>("agent-e2e site file"))
}

/// The short form is added here and not on the type, which other formats embed in its full form.
fn with_short_known_issues(mut schema: Value) -> Value {
    let issue = schema["$defs"]["KnownIssue"].take();
    let short = json!({ "description": "Text that the fault's message contains.", "type": "string", "minLength": 1 });
    schema["$defs"]["KnownIssue"] =
        json!({ "description": issue["description"], "anyOf": [short, issue] });
    schema
}

/// Removes what schemars derives from Rust's types: `null` for optional keys, which a file leaves
/// out instead, and formats such as `uint32`, which mean nothing to validators.
fn tighten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.get("format").is_some_and(Value::is_string) {
        schema.shift_remove("format");
    }
    if let Some(types) = schema.get_mut("type")
        && let Some([only, null]) = types.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *types = only.clone();
    }
    if let Some([Value::Object(only), null]) =
        schema.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && null["type"] == "null"
    {
        let only = only.clone();
        schema.shift_remove("anyOf");
        schema.extend(only);
    }
}

/// Requires at least one of `keys`.
pub(crate) fn needs_one_of(keys: &[&str]) -> Value {
    keys.iter().map(|key| json!({ "required": [key] })).collect()
}
