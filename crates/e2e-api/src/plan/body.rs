//! A call's body in the media type that its operation takes.

use e2e_config::{Request, escape_template, spelled};
use serde_json::{Map, Value, json};

use crate::catalogue::Body;
use crate::schema::{Schema, Schemas};

/// Puts a body into a request. With no description it is JSON.
pub(super) fn put_body(
    request: &mut Request,
    value: Value,
    is_a_file: bool,
    body: Option<&Body>,
    named: &Schemas,
) {
    let media_type = body.map_or("application/json", |body| &body.media_type);
    let mut usual_type = media_type;
    match (value, body) {
        (Value::Object(fields), Some(body)) if media_type.contains("form") => {
            let used = body.styles.iter().filter(|(name, _)| fields.contains_key(*name));
            request.styles.extend(used.map(|(name, style)| (name.clone(), *style)));
            match media_type.contains("multipart") {
                true => request.multipart = Some(fields),
                false => request.form = Some(fields),
            }
        }
        (value, _) if is_a_file => (request.binary, usual_type) = (Some(value), ""),
        (value, _) if media_type.contains("json") => {
            (request.json, usual_type) = (Some(value), "application/json")
        }
        (value, Some(body)) if media_type.contains("xml") && !value.is_string() => {
            let schema = body.schema.resolved(named);
            let own = schema.reference.as_deref().and_then(|name| name.rsplit('#').next());
            let (name, content) = element(own.unwrap_or("root"), &value, &schema, named, true);
            (request.xml, usual_type) =
                (Some(Map::from_iter([(name, content)])), "application/xml");
        }
        (value, _) => (request.body, usual_type) = (Some(spelled(&value)), ""),
    }
    // For a range such as `image/*`, the file's own type is sent.
    if media_type != usual_type && !media_type.contains('*') {
        request.headers.insert("Content-Type".to_owned(), escape_template(media_type));
    }
}

/// The name and the content of a value's XML element or attribute, as the `xml` key of a request has them.
fn element(
    key: &str,
    value: &Value,
    schema: &Schema,
    named: &Schemas,
    is_root: bool,
) -> (String, Value) {
    let xml = &schema.xml;
    let own = xml.name.as_deref().unwrap_or(key);
    let name = xml.prefix.as_ref().map_or(own.to_owned(), |prefix| format!("{prefix}:{own}"));
    let resolved =
        |schema: Option<&Schema>| schema.map(|it| it.resolved(named)).unwrap_or_default();
    let mut content = match value {
        _ if schema.items.is_some() => {
            let (item, is_wrapped) = (resolved(schema.items.as_deref()), xml.wrapped || is_root);
            let of_item =
                |value| element(if is_wrapped { own } else { key }, value, &item, named, false);
            // A list that a variable holds is one template here.
            let each = value
                .as_array()
                .map_or(value.clone(), |all| all.iter().map(|it| of_item(it).1).collect());
            let item_name = of_item(&Value::Null).0;
            if !is_wrapped {
                return (item_name, each);
            }
            json!({ item_name: each })
        }
        Value::Object(fields) => (fields.iter())
            .map(|(key, field)| {
                let described = schema.fields.iter().find(|(name, _)| name == key);
                element(key, field, &resolved(described.map(|(_, it)| it)), named, false)
            })
            .collect(),
        other => other.clone(),
    };
    if let Some((namespace, fields)) = xml.namespace.as_ref().zip(content.as_object_mut()) {
        let attribute =
            xml.prefix.as_ref().map_or("@xmlns".to_owned(), |it| format!("@xmlns:{it}"));
        fields.insert(attribute, escape_template(namespace).into());
    }
    (if xml.attribute { format!("@{name}") } else { name }, content)
}
