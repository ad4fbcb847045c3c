//! Hands a refused call to `e2e-values`, without its secrets.

use e2e_secrets::is_secret_name;
use e2e_steps::{Call, Values};
use e2e_values::Refusal;
use e2e_vocabulary::List;
use serde_json::{Value, json};

use crate::api::Api;
use crate::plan::Node;

/// The status and the messages of a refused call. The messages end up in notes and prompts, so their
/// secrets are masked.
pub(crate) fn refusal_of(call: &Call, values: &Values) -> (u16, Refusal) {
    let response = call.response.clone().unwrap_or_default();
    let parts = call.url.split(['/', '?', '=', '&']);
    let ids: Vec<_> = parts.filter(|part| part.contains(|c: char| c.is_ascii_digit())).collect();
    let said = without_secrets(&response.body, values);
    (response.status, Refusal::new(&said, &json!([ids, call.sent])))
}

/// Whether a call that answered 500 was only refused: the message names an input that was left out,
/// and says that it is needed. Some servers give that status to every error.
pub(super) fn names_what_is_missing(api: &Api, node: &Node, call: &Call, values: &Values) -> bool {
    let (500, refusal) = refusal_of(call, values) else { return false };
    let mut unsent = (api.inputs(node.operation).iter())
        .filter(|input| node.bindings.iter().all(|binding| binding.input.name != input.name));
    refusal.says(List::RefusedMissing)
        && unsent.any(|input| refusal.about(&input.field(), None).is_some())
}

/// Masks known secrets, and the value of a key such as `password` unless that is a sentence, which is
/// a message about that input.
fn without_secrets(value: &Value, values: &Values) -> Value {
    let is_sentence = |text: &str| {
        text.contains(' ') || !text.is_ascii() || text.chars().all(char::is_alphabetic)
    };
    let masked = |(name, field): (&String, &Value)| match field.as_str() {
        Some(text) if is_secret_name(name) && !is_sentence(text) => (name.clone(), "***".into()),
        _ => (name.clone(), without_secrets(field, values)),
    };
    match value {
        Value::Object(fields) => Value::Object(fields.iter().map(masked).collect()),
        Value::Array(items) => items.iter().map(|item| without_secrets(item, values)).collect(),
        other => values.mask_json(other),
    }
}
