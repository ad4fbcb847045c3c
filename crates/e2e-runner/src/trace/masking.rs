//! Takes the secrets out of what a trace holds: those that are known, and any value whose name says that it is one.

use std::collections::HashMap;
use std::sync::LazyLock;

use e2e_steps::Values;
use regex::{Match, Regex};
use serde_json::{Map, Value};

use crate::har::{names_a_secret, without_secret_fields};

const MASK: &str = "***";

/// A word and what parts it from a value, as in a logged object, a message or an inline script.
static NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([A-Za-z_][\w-]*)(\\?["']?\s*[:=]\s*| )"#).ok());
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^(?:"[^"]*"?|'[^']*'?|(?:(?i:bearer|basic) )?[^\s,;&{}]+)"#).ok()
});

/// One field of a `multipart/form-data` body: its name, its file's name and its value.
static FORM_PART: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"; name="([^"]*)"(?:; filename="([^"]*)")?\r\n(?:[^\r]+\r\n)*\r\n(?s:(.*?))\r\n--"#,
    )
    .ok()
});

/// Remembers its answers, since most texts are in many snapshots.
pub(super) struct Masker<'a> {
    pub(super) values: &'a Values,
    masked: HashMap<String, String>,
}

impl<'a> Masker<'a> {
    pub(super) fn new(values: &'a Values) -> Self {
        Self { values, masked: HashMap::new() }
    }

    pub(super) fn text(&mut self, text: &str) -> String {
        if text.trim().is_empty() {
            return text.to_owned();
        }
        if let Some(known) = self.masked.get(text) {
            return known.clone();
        }
        self.masked.entry(text.to_owned()).or_insert(self.values.mask(text)).clone()
    }

    /// A whole or a relative URL.
    pub(super) fn address(&mut self, address: &str) -> String {
        self.text(&without_secret_fields(address))
    }

    /// A line of the console, or any other text that may name its values.
    pub(super) fn message(&mut self, text: &str) -> String {
        let text = self.address(text);
        let Some((name, value)) = NAME.as_ref().zip(VALUE.as_ref()) else { return text };
        let (mut masked, mut copied) = (String::new(), 0);
        for found in name.captures_iter(&text) {
            let start = found.get_match().end();
            // After a mere space, as in "token expired", only a word with a digit is taken for a value.
            let is_a_value = |it: &Match<'_>| {
                &found[2] != " " || it.as_str().contains(|sign: char| sign.is_ascii_digit())
            };
            let secret = value.find(&text[start..]).filter(is_a_value);
            if let Some(secret) = secret.filter(|_| start >= copied && names_a_secret(&found[1])) {
                masked += &format!("{}{MASK}", &text[copied..start]);
                copied = start + secret.end();
            }
        }
        masked + &text[copied..]
    }

    pub(super) fn json(&mut self, json: &Value) -> Value {
        match json {
            Value::String(text) => self.text_or_json(text, Self::address).into(),
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => {
                Value::Object(Map::from_iter(fields.iter().map(|(name, field)| {
                    let is_secret = is_secret(fields, name, field);
                    (self.text(name), if is_secret { MASK.into() } else { self.json(field) })
                })))
            }
            other => self.values.mask_json(other),
        }
    }

    /// A text that may itself hold JSON.
    fn text_or_json(&mut self, text: &str, otherwise: fn(&mut Self, &str) -> String) -> String {
        match Some(text)
            .filter(|text| text.starts_with(['{', '[']))
            .map(serde_json::from_str::<Value>)
        {
            Some(Ok(json)) => self.json(&json).to_string(),
            _ => otherwise(self, text),
        }
    }

    /// A request's body as JSON. Only JSON and forms have names by which to judge their values, so
    /// any other body is left out.
    pub(super) fn body(&mut self, body: &str) -> Option<Value> {
        let fields: Vec<(String, String)> = match body.chars().next()? {
            '{' | '[' => return Some(self.json(&serde_json::from_str(body).ok()?)),
            '-' => Vec::from_iter(FORM_PART.as_ref()?.captures_iter(body).map(|part| {
                (part[1].to_owned(), part.get(2).map_or(&part[3], |file| file.as_str()).to_owned())
            })),
            _ if body.contains('=') && !body.contains([' ', '\n', '<']) => {
                url::form_urlencoded::parse(body.as_bytes()).into_owned().collect()
            }
            _ => return None,
        };
        let mut form = Map::new();
        for (name, value) in fields {
            // A field may itself hold JSON.
            let inner = serde_json::from_str::<Value>(&value).ok().filter(Value::is_object);
            let value = inner.unwrap_or(value.into());
            match form.get_mut(&name) {
                Some(Value::Array(earlier)) => earlier.push(value),
                Some(first) => *first = Value::Array(vec![first.take(), value]),
                None => drop(form.insert(name, value)),
            }
        }
        Some(self.json(&Value::Object(form)))
    }

    /// An element's attributes, without its handlers.
    pub(super) fn attributes(&mut self, attributes: &Map<String, Value>) -> Map<String, Value> {
        let kept = attributes.iter().filter(|(name, _)| !name.starts_with("on"));
        Map::from_iter(kept.map(|(name, value)| {
            let text = value.as_str().unwrap_or_default();
            let masked = match name.as_str() {
                _ if is_secret(attributes, name, value) => MASK.to_owned(),
                "class" | "style" | "d" | "src" | "href" | "srcset" => self.address(text),
                _ => self.text_or_json(text, Self::message),
            };
            (name.clone(), masked.into())
        }))
    }
}

/// Whether one of an object's fields, or of an element's attributes, is a secret: by its own name or,
/// as in a hidden field, a `meta` or a list of a form's fields, by the `name` beside it.
fn is_secret(all: &Map<String, Value>, name: &str, value: &Value) -> bool {
    let tells_nothing = matches!(value, Value::Null | Value::Bool(_)) || value == "";
    let is_named_beside = || {
        let mut names = ["name", "id"].into_iter().filter_map(|key| all.get(key)?.as_str());
        ["value", "content"].contains(&name) && names.any(names_a_secret)
    };
    !tells_nothing && (names_a_secret(name) || is_named_beside())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_masked_by_their_names_in_bodies_and_messages() {
        let values = Values::new(None);
        let mut masker = Masker::new(&values);
        let form = "user%5Bpassword%5D=hunter22&tag=a&tag=b&data=%7B%22apiKey%22%3A1%7D";
        let masked = json!({"user[password]": "***", "tag": ["a", "b"], "data": {"apiKey": "***"}});
        assert_eq!(masker.body(form), Some(masked));
        let parts = "--b\r\nContent-Disposition: form-data; name=\"csrf_token\"\r\n\r\nabc\r\n\
                     --b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\
                     Content-Type: text/plain\r\n\r\n\r\n--b--\r\n";
        assert_eq!(masker.body(parts), Some(json!({"csrf_token": "***", "file": "a.txt"})));
        let nested = r#"[{"name": "password", "value": "a"}, {"data": "{\"token\":\"b\"}"}]"#;
        let masked = json!([{"name": "password", "value": "***"}, {"data": "{\"token\":\"***\"}"}]);
        assert_eq!(masker.body(nested), Some(masked));
        let logged = masker.message("login: password=abc, token x9y, token expired");
        assert_eq!(logged, "login: password=***, token ***, token expired");
        let attributes =
            json!({"ng-init": "csrf_token='abc'", "onclick": "go()", "data-all": "[{\"key\":7}]"});
        let masked = json!({"ng-init": "csrf_token=***", "data-all": "[{\"key\":\"***\"}]"});
        assert_eq!(json!(masker.attributes(attributes.as_object().unwrap())), masked);
        assert_eq!(masker.body("<login password=\"x\"/>"), None);
        assert_eq!(masker.body("{\"password\": \"cut sh"), None);
        assert_eq!(
            masker.message("Object {id: 7, accessToken: abc} Authorization: Bearer xyz"),
            "Object {id: 7, accessToken: ***} Authorization: ***"
        );
    }
}
