//! Writing lists and objects where JSON cannot stand: in a query, a form, a header or XML.

use std::collections::BTreeMap;

use e2e_config::{Style, spelled};
use serde_json::{Map, Value};

/// The fields with each style applied. A list that is left gives its name once for each item.
pub(crate) fn styled(fields: &Value, styles: &BTreeMap<String, Style>) -> Value {
    let mut flat = Map::new();
    for (name, value) in fields.as_object().into_iter().flatten() {
        let separator = match styles.get(name) {
            Some(Style::Comma) => ",",
            Some(Style::Space) => " ",
            Some(Style::Pipe) => "|",
            Some(Style::Tab) => "\t",
            Some(style @ (Style::Fields | Style::Brackets)) => {
                let has_own_names = *style == Style::Fields && value.is_object();
                spread(if has_own_names { "" } else { name }, value, *style, &mut flat);
                continue;
            }
            style => {
                let is_json = style.is_some() && !value.is_null();
                flat.insert(
                    name.clone(),
                    if is_json { value.to_string().into() } else { value.clone() },
                );
                continue;
            }
        };
        let parts = parts_of(value);
        flat.extend((!parts.is_empty()).then(|| (name.clone(), parts.join(separator).into())));
    }
    flat.into()
}

/// A list's items, or an object's names and values in turn.
pub(crate) fn parts_of(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(spelled).collect(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, it)| [key.clone(), spelled(it)]).collect()
        }
        other => vec![spelled(other)],
    }
}

fn spread(name: &str, value: &Value, style: Style, flat: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let below = match style {
                    Style::Brackets => format!("{name}[{key}]"),
                    _ if name.is_empty() => key.clone(),
                    _ => format!("{name}.{key}"),
                };
                spread(&below, field, style, flat);
            }
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            for (at, item) in items.iter().enumerate() {
                spread(&format!("{name}[{at}]"), item, style, flat);
            }
        }
        Value::Array(_) if style == Style::Brackets => {
            drop(flat.insert(format!("{name}[]"), value.clone()))
        }
        _ => drop(flat.insert(name.to_owned(), value.clone())),
    }
}

/// A document whose outermost element is the one field of `root`.
pub(crate) fn xml(root: &Value) -> Result<String, String> {
    Ok(format!(r#"<?xml version="1.0" encoding="UTF-8"?>{}"#, content_of(root)?))
}

fn content_of(value: &Value) -> Result<String, String> {
    let Some(fields) = value.as_object() else { return Ok(escaped(value)) };
    let children = fields.iter().filter(|(name, _)| !name.starts_with('@'));
    children.map(|(name, child)| element(name, child)).collect()
}

fn element(name: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::Null => return Ok(String::new()),
        Value::Array(items) => return items.iter().map(|item| element(name, item)).collect(),
        _ => {}
    }
    let mut tag = checked(name)?.to_owned();
    for (key, field) in value.as_object().into_iter().flatten() {
        if let Some(attribute) = key.strip_prefix('@').filter(|_| !field.is_null()) {
            tag += &format!(" {}=\"{}\"", checked(attribute)?, escaped(field));
        }
    }
    Ok(format!("<{tag}>{}</{name}>", content_of(value)?))
}

fn escaped(value: &Value) -> String {
    html_escape::encode_double_quoted_attribute(&spelled(value)).into_owned()
}

/// A name may come from a captured object, and must not become markup.
fn checked(name: &str) -> Result<&str, String> {
    let is_a_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c));
    if is_a_name { Ok(name) } else { Err(format!("{name:?} cannot be a name in XML")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_style_writes_what_the_openapi_specification_shows() {
        let (list, object) = (json!(["blue", "black"]), json!({ "R": 100, "G": 200 }));
        for (style, value, expected) in [
            (Style::Comma, &list, json!({ "color": "blue,black" })),
            (Style::Comma, &object, json!({ "color": "R,100,G,200" })),
            (Style::Space, &list, json!({ "color": "blue black" })),
            (Style::Pipe, &list, json!({ "color": "blue|black" })),
            (Style::Fields, &object, object.clone()),
            (Style::Fields, &json!({}), json!({})),
            (Style::Fields, &json!({ "a": { "b": [1] } }), json!({ "a.b": [1] })),
            (Style::Brackets, &object, json!({ "color[R]": 100, "color[G]": 200 })),
            (Style::Brackets, &json!([{ "a": [1] }]), json!({ "color[0][a][]": [1] })),
            (Style::Json, &list, json!({ "color": r#"["blue","black"]"# })),
        ] {
            let styles = BTreeMap::from([("color".to_owned(), style)]);
            assert_eq!(styled(&json!({ "color": value }), &styles), expected, "{style:?}");
        }
    }

    #[test]
    fn text_stays_text_in_xml() {
        let written = xml(&json!({ "pet": { "@id": "\"7", "tag": ["<a>", "b&"], "owner": null } }));
        let expected = r#"<pet id="&quot;7"><tag>&lt;a&gt;</tag><tag>b&amp;</tag></pet>"#;
        assert!(written.unwrap().ends_with(expected));
        assert!(xml(&json!({ "pet": { "a><b": 1 } })).is_err());
    }
}
