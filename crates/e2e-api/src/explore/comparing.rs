//! Finding where a record shows the values that it was sent, and asserting that it does.

use e2e_config::{Check, compare_numbers, spelled};
use e2e_steps::Values;
use e2e_values::words::{folded, terms};
use serde_json::Value;

use super::trial::equals;
use crate::answer::selector;
use crate::catalogue::Place;
use crate::plan::{Binding, Plan};
use crate::profile::same_noun;
use crate::source::noun_in;

const DEEPEST: usize = 3;

/// A value inside a record: its JSONPath, and the keys that lead to it.
struct Shown<'a> {
    path: String,
    keys: Vec<&'a str>,
    value: &'a Value,
}

#[derive(Default)]
pub(super) struct Compared {
    pub(super) checks: Vec<Check>,
    /// The inputs that those check.
    pub(super) kept: Vec<String>,
    /// The inputs of which the record has a field, with another value.
    pub(super) lost: Vec<String>,
}

/// Compares the record at a JSONPath with the inputs of the calls that made and changed it.
pub(super) fn compare(
    plan: &Plan,
    sent: &[Binding],
    (path, record): (&str, &Value),
    values: &Values,
) -> Compared {
    let (mut all, mut compared, mut values) = (Vec::new(), Compared::default(), values.clone());
    flatten(Shown { path: path.to_owned(), keys: Vec::new(), value: record }, &mut all);
    all.sort_by_key(|shown| (shown.keys.len(), shown.keys.last() != Some(&"id")));
    for binding in sent
        .iter()
        .filter(|it| it.input.place == Place::Body && !e2e_secrets::is_secret_name(it.input.key()))
    {
        let (input, template) = (&binding.input, plan.template(binding));
        let Ok(value) = values.expand_json(&template) else { continue };
        let keys = Vec::from_iter(input.json_path.iter().flatten().map(|key| folded(key)));
        let is_its_field =
            |shown: &&Shown<'_>| shown.keys.iter().map(|key| folded(key)).eq(keys.iter().cloned());
        let is_its_record = |shown: &&Shown<'_>| {
            let nouns = [terms(input.key()), noun_in(input.key())];
            binding.record().is_some()
                && shown
                    .keys
                    .first()
                    .is_some_and(|key| nouns.iter().any(|it| same_noun(&terms(key), it)))
        };
        let is_unique = spelled(&template).contains("${random}");
        let same = || all.iter().filter(|shown| is_same(shown.value, &value));
        let exact =
            same().find(is_its_field).or(same().find(is_its_record)).or(same().find(|_| is_unique));
        let own = all.iter().rfind(is_its_field);
        let check = match (exact, own) {
            (Some(shown), _) => Some(equals(&shown.path, template)),
            (None, Some(shown)) => in_another_form(shown, &value, &template),
            (None, None) => continue,
        };
        if check.is_some() { &mut compared.kept } else { &mut compared.lost }
            .push(input.name.clone());
        compared.checks.extend(check.filter(|check| !compared.checks.contains(check)));
    }
    compared
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || (one.is_number() && other.is_number() && is_the_same_number(one, other))
}

fn is_the_same_number(one: &Value, other: &Value) -> bool {
    compare_numbers(&spelled(one), &spelled(other)).is_some_and(std::cmp::Ordering::is_eq)
}

/// A server may write a date, a number or a colour in its own way, or add to a text.
fn in_another_form(shown: &Shown<'_>, sent: &Value, template: &Value) -> Option<Check> {
    let (seen, text) = (spelled(shown.value), spelled(sent));
    let containing = |part: Value| {
        Check::default().with_json(Some(shown.path.clone())).with_contains(Some(part))
    };
    let day = text.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok());
    match day {
        Some(day) => seen.contains(day).then(|| containing(day.into())),
        None if sent == template
            && (is_the_same_number(shown.value, sent) || folded(&seen) == folded(&text)) =>
        {
            Some(equals(&shown.path, e2e_values::literal(shown.value)))
        }
        None => (shown.value.is_string() && text.len() > 5 && seen.contains(&text))
            .then(|| containing(template.clone())),
    }
}

/// Of a list, only the first item is looked at, since only one was sent.
fn flatten<'a>(shown: Shown<'a>, all: &mut Vec<Shown<'a>>) {
    let Shown { path, keys, value } = &shown;
    let below = match value {
        _ if keys.len() >= DEEPEST => Vec::new(),
        Value::Array(items) => Vec::from_iter(items.first().map(|value| Shown {
            path: format!("{path}[0]"),
            keys: keys.clone(),
            value,
        })),
        Value::Object(fields) => Vec::from_iter(fields.iter().map(|(key, value)| Shown {
            path: format!("{path}{}", selector(key)),
            keys: [&keys[..], &[key.as_str()]].concat(),
            value,
        })),
        _ => Vec::new(),
    };
    all.push(shown);
    below.into_iter().for_each(|inner| flatten(inner, all));
}
