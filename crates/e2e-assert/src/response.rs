//! Reading values out of an HTTP answer, and judging assertions about it.

use std::cmp::Ordering;

use e2e_config::{
    Cast, Check, Conversion, compare_numbers, parse_json_path, selects_several, spelled,
};
use serde_json::Value;

use crate::{NamedSchemas, Verdict, violations};

const LONGEST_QUOTE: usize = 200;

/// An HTTP answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Response {
    /// Its status.
    pub status: u16,
    /// Its headers, in order.
    pub headers: Vec<(String, String)>,
    /// Its JSON, or else its text as a string.
    pub body: Value,
}

impl Response {
    /// A header's value. Several are joined by commas.
    pub fn header(&self, name: &str) -> Option<String> {
        let named = self.headers.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.clone()).reduce(|all, next| format!("{all}, {next}"))
    }

    fn matches(&self, path: &str) -> Result<Vec<&Value>, String> {
        Ok(parse_json_path(path)?.query(&self.body).all())
    }
}

/// The value that a capture keeps, or why there is none. Its templates are expanded.
pub fn extract(capture: &Conversion, response: &Response) -> Result<Value, String> {
    let whole = match (&capture.json, &capture.header) {
        (Some(path), _) => {
            let found = response.matches(path)?.into_iter().find(|value| !value.is_null());
            found.cloned().ok_or_else(|| format!("the answer has no {path}"))?
        }
        (_, Some(name)) => {
            response.header(name).ok_or_else(|| format!("the answer has no header {name}"))?.into()
        }
        _ => spelled(&response.body).into(),
    };
    let value = match &capture.regex {
        Some(pattern) => part_of(pattern, &spelled(&whole))?.into(),
        None => whole,
    };
    match (capture.cast, spelled(&value)) {
        (Some(Cast::Number), text) => {
            let whole = text.trim().parse::<u64>().map(Value::from).ok();
            let number = whole.or_else(|| text.trim().parse().ok().map(Value::Number));
            number.ok_or_else(|| format!("{} is not a number", quoted(&value)))
        }
        (Some(_), text) => Ok(text.into()),
        (None, _) => Ok(value),
    }
}

/// The first group of a regular expression's first match, or else the whole match.
pub fn part_of(pattern: &str, text: &str) -> Result<String, String> {
    let regex = regex::Regex::new(pattern).map_err(|error| error.to_string())?;
    let found = regex.captures(text).and_then(|groups| groups.get(1).or(groups.get(0)));
    let missing = || format!("/{pattern}/ finds nothing in {}", quoted(&text.into()));
    found.map(|part| part.as_str().to_owned()).ok_or_else(missing)
}

/// Judges an assertion whose templates are expanded. Its `schema` may refer to those that are `named`.
pub fn judge_response(check: &Check, response: &Response, named: &NamedSchemas) -> Verdict {
    let verdict = judge_conditions(&check.clone().with_schema(None), response);
    let Some(schema) = check.schema.as_ref().filter(|_| verdict == Verdict::Holds) else {
        return verdict;
    };
    let text = check.header.as_ref().map_or(check.value.clone(), |name| response.header(name));
    let (text, path) = (text.map(Value::from), check.json.as_deref().unwrap_or_default());
    let subjects = text.as_ref().map_or_else(|| response.matches(path), |text| Ok(vec![text]));
    let mut found = Vec::new();
    for subject in subjects.iter().flatten() {
        match violations(schema, named, subject) {
            Ok(own) => found.extend(own),
            Err(seen) => return Verdict::Fails { seen },
        }
    }
    let more =
        if found.len() > 1 { format!(", and {} more", found.len() - 1) } else { String::new() };
    match found.first() {
        Some(first) => {
            Verdict::Fails { seen: format!("at {path}{}: {}{more}", first.place, first.message) }
        }
        None if subjects.is_ok_and(|all| !all.is_empty()) => Verdict::Holds,
        None => Verdict::Fails { seen: "nothing matches".to_owned() },
    }
}

fn judge_conditions(check: &Check, response: &Response) -> Verdict {
    let fails = |seen| Verdict::Fails { seen };
    let (subject, is_text) = match (check.status, &check.header, &check.json) {
        (Some(status), ..) if status == response.status => return Verdict::Holds,
        (Some(_), ..) => return fails(format!("the status is {}", response.status)),
        (_, Some(name), _) => (response.header(name).map(Value::from), true),
        (_, _, Some(path)) => match response.matches(path) {
            Err(why) => return fails(why),
            Ok(found) if selects_several(path) => return judge_matches(check, found),
            Ok(found) => (found.first().copied().cloned(), false),
        },
        _ => (check.value.clone().map(Value::from), true),
    };
    match subject {
        None if only_absence_is_asked(check) => Verdict::Holds,
        None => fails("it is not there".to_owned()),
        Some(value) if holds(check, &value, is_text) => Verdict::Holds,
        Some(Value::Array(items)) if check.count.is_some() => {
            fails(format!("it has {} items", items.len()))
        }
        Some(value) => fails(format!("it is {}", quoted(&value))),
    }
}

/// `count` and `contains` are about the matches as a list. Any other condition must hold of each.
fn judge_matches(check: &Check, found: Vec<&Value>) -> Verdict {
    let list = Value::Array(found.iter().copied().cloned().collect());
    let of_list = Check::default().with_count(check.count.clone());
    let of_each = check
        .clone()
        .with_count(None)
        .with_contains(None)
        .with_exists(None)
        .with_about(None)
        .with_json(None);
    let has = |part: &Value| contains(&list, part) || found.iter().any(|item| contains(item, part));
    let all_hold = holds(&of_list, &list, false)
        && check.contains.as_ref().is_none_or(has)
        && check.exists.is_none_or(|wanted| wanted != found.is_empty())
        && (of_each == Check::default()
            || (!found.is_empty() && found.iter().all(|item| holds(&of_each, item, false))));
    match found.len() {
        _ if all_hold => Verdict::Holds,
        0 => Verdict::Fails { seen: "nothing matches".to_owned() },
        count => Verdict::Fails { seen: format!("it has {count}: {}", quoted(&list)) },
    }
}

fn only_absence_is_asked(check: &Check) -> bool {
    let Check { equals, not_equals, contains, min, max, count, .. } = check;
    let compares =
        [equals, not_equals, contains, min, max, count].iter().any(|value| value.is_some());
    check.exists == Some(false) && !compares && check.matches.is_none()
}

/// A header, or a template, has no JSON type, and is compared by its spelling.
fn holds(check: &Check, value: &Value, is_text: bool) -> bool {
    let order = |other: &Value| compare_numbers(&spelled(value), &spelled(other));
    let is = |other: &Value| match is_text {
        true if other.is_number() => order(other) == Some(Ordering::Equal),
        true => spelled(value) == spelled(other),
        false => same(value, other),
    };
    let finds = |pattern: &String| {
        regex::Regex::new(pattern).is_ok_and(|regex| regex.is_match(&spelled(value)))
    };
    let length = value.as_array().map(|items| items.len().to_string());
    check.exists != Some(false)
        && check.equals.as_ref().is_none_or(is)
        && check.not_equals.as_ref().is_none_or(|other| !is(other))
        && check.contains.as_ref().is_none_or(|part| contains(value, part))
        && check.matches.as_ref().is_none_or(finds)
        && check.min.as_ref().is_none_or(|least| order(least).is_some_and(Ordering::is_ge))
        && check.max.as_ref().is_none_or(|most| order(most).is_some_and(Ordering::is_le))
        && check.count.as_ref().is_none_or(|count| length == Some(spelled(count)))
}

fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => {
            compare_numbers(&one.to_string(), &other.to_string()) == Some(Ordering::Equal)
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
        }
        (Value::Object(fields), Value::Object(others)) => {
            fields.len() == others.len() && has_fields(one, other)
        }
        _ => one == other,
    }
}

fn has_fields(whole: &Value, part: &Value) -> bool {
    part.as_object().is_some_and(|fields| {
        !fields.is_empty()
            && fields.iter().all(|(key, field)| whole.get(key).is_some_and(|own| same(own, field)))
    }) || whole == part
}

fn contains(whole: &Value, part: &Value) -> bool {
    match whole {
        // A template may expand to the empty string. Every text contains that, so it must not pass.
        Value::String(text) => part != "" && text.contains(&spelled(part)),
        Value::Array(items) => items.iter().any(|item| same(item, part) || has_fields(item, part)),
        _ => has_fields(whole, part),
    }
}

fn quoted(value: &Value) -> String {
    let text = value.to_string();
    let cut = text.char_indices().nth(LONGEST_QUOTE);
    cut.map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
