//! Finding the values of a record in an answer, whatever the answer wraps it in.

use e2e_assert::{Response, extract};
use e2e_config::{Conversion, spelled};
use e2e_values::Kind;
use e2e_values::words::{folded, is_listed, terms};
use e2e_vocabulary::List;
use serde_json::Value;

use crate::schema::{Schema, Schemas};

const DEEPEST: usize = 4;
const MOST_LEAVES: usize = 400;

/// A plain value in an answer.
#[derive(Debug, Clone)]
pub(crate) struct Leaf {
    /// Its JSONPath.
    pub(crate) path: String,
    /// The keys that lead to it inside the record, without those of the envelopes around the
    /// record.
    pub(crate) keys: Vec<String>,
    pub(crate) kind: Kind,
}

/// A key as a part of a JSONPath.
pub(crate) fn selector(key: &str) -> String {
    match key.chars().all(|c| c.is_alphanumeric() || c == '_')
        && key.starts_with(|c: char| !c.is_ascii_digit())
    {
        true => format!(".{key}"),
        false => format!("[{}]", serde_json::Value::from(e2e_config::escape_template(key))),
    }
}

/// The plain values of an answer about `noun`, the outermost first.
pub(crate) fn leaves_of(answer: &Schema, noun: &[String], named: &Schemas) -> Vec<Leaf> {
    let (mut leaves, mut level) =
        (Vec::new(), vec![(answer.clone(), "$".to_owned(), Vec::<String>::new())]);
    for _ in 0..=DEEPEST {
        for (schema, path, keys) in std::mem::take(&mut level).into_iter().take(MOST_LEAVES) {
            let schema = schema.resolved(named);
            if schema.is_scalar() {
                leaves.push(Leaf { path, keys, kind: schema.kind });
                continue;
            }
            level.extend(
                schema
                    .items
                    .filter(|_| keys.is_empty())
                    .map(|item| (*item, format!("{path}[0]"), keys.clone())),
            );
            let is_record =
                schema.fields.iter().any(|(key, _)| ["id", "uuid"].contains(&key.as_str()));
            for (key, field) in schema.fields.into_iter().filter(|_| keys.len() < 2) {
                let words = terms(&key);
                let holds_more = key == "data" || !field.resolved(named).is_scalar();
                let wraps = keys.is_empty()
                    && !is_record
                    && holds_more
                    && (words == noun || is_listed(List::EnvelopeKeys, &words.concat()));
                let path = format!("{path}{}", selector(&key));
                level.push((
                    field,
                    path,
                    if wraps { Vec::new() } else { [&keys[..], &[key]].concat() },
                ));
            }
        }
    }
    leaves
}

/// The value at a JSONPath.
pub(crate) fn value_at(body: &Value, path: &str) -> Option<Value> {
    let response = Response { body: body.clone(), ..Response::default() };
    extract(&Conversion::default().with_json(Some(path.to_owned())), &response).ok()
}

/// The key, the JSONPath and the value of each field that identifies the record in a body.
pub(crate) fn identity_in(body: &Value, kind: &str) -> Vec<(String, String, Value)> {
    let noun = terms(kind);
    let leaves = leaves_of(&Schema::infer(body), &noun, &Schemas::new());
    let is_wrapped = leaves.iter().any(|leaf| leaf.path.starts_with("$.data"));
    let found = leaves
        .into_iter()
        .filter(|leaf| leaf.keys.len() < 2 && (!is_wrapped || leaf.path.starts_with("$.data")))
        .filter_map(|leaf| {
            let key = leaf.keys.first().cloned().unwrap_or("id".to_owned());
            let own = folded(&key);
            let value = value_at(body, &leaf.path).filter(|value| {
                *value != "" && !value.is_boolean() && spelled(value).len() <= 200
            })?;
            is_listed(List::IdentifyingFields, own.strip_prefix(&noun.concat()).unwrap_or(&own))
                .then_some((key, leaf.path, value))
        });
    found.collect()
}

/// The JSONPath of the one record that an answer is, or that it only wraps, and that record.
pub(crate) fn record_in<'a>(body: &'a Value, noun: &[String]) -> Option<(String, &'a Value)> {
    let fields = body.as_object()?;
    let is_a_record = ["id", "uuid", "name"].iter().any(|key| fields.contains_key(*key));
    let wraps = |(key, inner): &(&String, &Value)| {
        inner.is_object()
            && (terms(key) == noun || is_listed(List::EnvelopeKeys, &terms(key).concat()))
    };
    Some(match fields.iter().find(wraps).filter(|_| !is_a_record) {
        Some((key, inner)) => (format!("${}", selector(key)), inner),
        None => ("$".to_owned(), body),
    })
}
