//! How a description says that a list or an object is written in a URL, a header or a form.

use e2e_config::Style;
use serde_json::Value;

use crate::catalogue::Place;

/// The style of a parameter, or of a form's field by its `encoding`. With none, a list repeats its name.
pub(super) fn style_of(described: &Value, place: Place, is_swagger: bool) -> Option<Style> {
    if is_swagger {
        return match described["collectionFormat"].as_str().unwrap_or("csv") {
            _ if described["type"] != "array" => None,
            "multi" => None,
            "ssv" => Some(Style::Space),
            "tsv" => Some(Style::Tab),
            "pipes" => Some(Style::Pipe),
            _ => Some(Style::Comma),
        };
    }
    let explode = described["explode"].as_bool();
    match described["style"].as_str() {
        _ if described["content"]
            .as_object()
            .is_some_and(|it| it.keys().any(|kind| kind.contains("json"))) =>
        {
            Some(Style::Json)
        }
        _ if matches!(place, Place::Path | Place::Header) => None,
        Some("deepObject") => Some(Style::Brackets),
        Some("spaceDelimited") if explode != Some(true) => Some(Style::Space),
        Some("pipeDelimited") if explode != Some(true) => Some(Style::Pipe),
        _ if explode == Some(false) => Some(Style::Comma),
        // A form's field that names no style goes by its content type, which for an object is JSON.
        None if place == Place::Body && explode.is_none() => None,
        _ if place == Place::Body => Some(Style::Fields),
        _ => None,
    }
}

/// What stands before a path parameter's value, and between its items if that is not a comma.
pub(super) fn marks_of(described: &Value, name: &str) -> (String, Option<String>) {
    let prefix = match described["style"].as_str() {
        Some("label") => ".".to_owned(),
        Some("matrix") => format!(";{name}="),
        _ => return (String::new(), None),
    };
    (prefix.clone(), (described["explode"] == true).then_some(prefix))
}
