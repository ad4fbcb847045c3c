//! Values that fit a field.

use e2e_config::escape_template;
use e2e_vocabulary::List;
use serde_json::{Value, json};

use crate::field::{Field, Kind};
use crate::pattern::digits;
use crate::texts::texts;
use crate::words::{has_term, is_listed, terms};

/// A field such as `currencyCode` takes a standard code, although its name sounds unique.
const STANDARD_CODES: [&str; 8] =
    ["currency", "country", "language", "locale", "color", "type", "zip", "postal"];

/// The template that expands to exactly this value, even if it holds `${`.
pub fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) => escape_template(text).into(),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(fields) => Value::Object(
            fields.iter().map(|(name, field)| (name.clone(), literal(field))).collect(),
        ),
        other => other.clone(),
    }
}

/// Values for a field of a record of the kind `noun`, the likeliest to be accepted first. There is
/// always one. They are templates, which may hold `${random}`, so that each run has its own.
pub fn samples(field: &Field, noun: &str) -> Vec<Value> {
    let is_unique =
        terms(&field.name).last().is_some_and(|last| is_listed(List::UniqueFields, last));
    // A URL or an email address in an example may be a real one, which the server might contact.
    let is_address = |value: &Value| {
        value.as_str().is_some_and(|text| text.contains("://") || text.contains('@'))
    };
    let is_usable = |value: &&Value| {
        *value != "" && !is_address(value) && value.is_array() == (field.kind == Kind::Array)
    };
    let examples: Vec<_> = field.examples.iter().filter(is_usable).map(literal).collect();
    let generated = match field.kind {
        _ if !field.choices.is_empty() => {
            let first = examples.into_iter().filter(|value| field.choices.contains(value));
            return distinct(first.chain(field.choices.iter().map(literal)));
        }
        Kind::Boolean => vec![json!(false), json!(true)],
        Kind::Integer | Kind::Number => numbers(field, is_unique),
        Kind::Array => vec![json!([])],
        Kind::Object => vec![json!({})],
        Kind::File => {
            vec![json!({ "filename": "file-${random}.txt", "content": "Made by agent-e2e" })]
        }
        Kind::String | Kind::Any => texts(field, noun).into_iter().map(Value::from).collect(),
    };
    // An example can be used only once where values must be unique, so there it comes last.
    match is_unique && !has_term(&field.name, &STANDARD_CODES) {
        true => distinct([generated, examples].concat()),
        false => distinct([examples, generated].concat()),
    }
}

fn distinct(values: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut kept = Vec::new();
    for value in values {
        if !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}

fn numbers(field: &Field, is_unique: bool) -> Vec<Value> {
    let Field { min, max, multiple_of, kind, .. } = *field;
    let (least, most) = (min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX));
    let fitted = |wanted: f64| {
        let within = wanted.min(most).max(least);
        let step = multiple_of.or((kind == Kind::Integer).then_some(1.0));
        let up = step.map_or(within, |step| (within / step).ceil() * step);
        let number = if up > most { up - step.unwrap_or_default() } else { up };
        if number.fract() == 0.0 {
            json!(number as i64)
        } else {
            json!((number * 1e6).round() / 1e6)
        }
    };
    // Nine digits are far above the ids that a server has given out itself, so they clash with
    // none.
    let unique = (is_unique && least <= 1e8 && most >= 1e9 && multiple_of.is_none())
        .then(|| digits(9).into());
    let usual = if has_term(&field.name, &["price", "amount", "stock", "balance", "total"]) {
        [100.0, 1.0, 0.0]
    } else {
        [1.0, 100.0, 0.0]
    };
    unique.into_iter().chain(usual.map(fitted)).collect()
}
