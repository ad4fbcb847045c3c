//! Finds the messages in the JSON of a refusal, whatever framework shaped it.

use e2e_config::spelled;
use e2e_vocabulary::List;
use serde_json::Value;

use crate::words::{folded, is_listed};

/// Adds a line for each message in a value, after `lead`, which names the fields that it is under. An
/// object with plain values gives one line, so that a field's name stays with its message.
pub(crate) fn flatten(value: &Value, lead: &str, lines: &mut Vec<String>) {
    let is_flat = |value: &Value| {
        !value.is_object()
            && value.as_array().is_none_or(|items| items.iter().all(|item| !item.is_object()))
    };
    match value {
        Value::Object(fields) => {
            let mut own = Vec::new();
            // Beside its list of errors, an answer may repeat what was sent.
            let has_a_list = ["errors", "detail"].iter().any(|key| value[key].is_array());
            for (key, field) in fields.iter().filter(|(key, field)| {
                let is_an_echo = has_a_list && ["body", "request"].contains(&key.as_str());
                !is_listed(List::ErrorNoiseKeys, &folded(key))
                    && !is_an_echo
                    && !field.is_null()
                    && !field.is_boolean()
            }) {
                match (is_listed(List::ErrorKeys, &folded(key)), is_flat(field)) {
                    // FastAPI gives the way to the field, as in `["body", "price"]`.
                    (true, true) if key == "loc" => own.insert(
                        0,
                        field
                            .as_array()
                            .and_then(|keys| keys.iter().rfind(|key| key.is_string()))
                            .map(spelled)
                            .unwrap_or_default(),
                    ),
                    // A list under `title` or `status` is about the field of that name.
                    (true, true)
                        if field.is_array()
                            && !["errors", "message", "details", "error"]
                                .contains(&key.as_str()) =>
                    {
                        flatten(field, &format!("{key}: "), lines)
                    }
                    (true, true) if field.is_array() => flatten(field, lead, lines),
                    (true, true) => own.extend(
                        (field.is_string() && (key != "type" || fields.len() == 1))
                            .then(|| spelled(field)),
                    ),
                    (true, false) => flatten(field, lead, lines),
                    (false, _) if key == "path" && spelled(field).starts_with('/') => {}
                    (false, _) => flatten(field, &format!("{lead}{key}: "), lines),
                }
            }
            lines.extend((!own.is_empty()).then(|| format!("{lead}{}", own.join(": "))));
        }
        Value::Array(items) => items.iter().for_each(|item| flatten(item, lead, lines)),
        other => lines.push(format!("{lead}{}", spelled(other))),
    }
}
