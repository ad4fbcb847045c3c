//! How new JSON is laid out: one line for each thing that a reviewer reads as one.

use serde_json::Value;

use crate::describe::joined;

/// The white space of a file.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    /// One level of indentation.
    pub(crate) step: &'a str,
    pub(crate) newline: &'a str,
}

/// The key of the value that is the whole file.
pub(crate) const ROOT: &str = "";

/// A request, or a list of params, that is longer than this gets a line for each key.
const LONGEST_CALL: usize = 120;

impl Layout<'static> {
    pub(crate) const DEFAULT: Self = Self { step: "  ", newline: "\n" };
}

/// Whether the list at `key` holds objects with ids: pages or interactions.
pub(crate) fn holds_tests(key: &str) -> bool {
    matches!(key, "pages" | "interactions")
}

impl Layout<'_> {
    /// Writes `value`, which is at `key` or in the list at `key`, on a line that starts with `indent`.
    pub(crate) fn block(self, value: &Value, key: &str, indent: &str) -> String {
        let inner = format!("{indent}{}", self.step);
        let expects_several =
            value["assertions"].as_array().is_some_and(|assertions| assertions.len() > 1);
        let is_long_call = (value["action"] == "request"
            || ["params", "signatures"].contains(&key))
            && inline(value).len() > LONGEST_CALL;
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Object(named) if key == "schemas" && !named.is_empty() => {
                let member =
                    |(name, schema): (&String, _)| property(name, &self.schema(schema, &inner));
                ('{', '}', named.iter().map(member).collect())
            }
            Value::Array(items)
                if !items.is_empty() && !["mustNotShow", "styled"].contains(&key) =>
            {
                ('[', ']', items.iter().map(|item| self.block(item, key, &inner)).collect())
            }
            Value::Object(object)
                if key == ROOT
                    || key == "end"
                    || holds_tests(key)
                    || expects_several
                    || is_long_call =>
            {
                let member =
                    |(key, value): (&String, _)| property(key, &self.block(value, key, &inner));
                ('{', '}', object.iter().map(member).collect())
            }
            _ => return inline(value),
        };
        self.lines((open, close), &members, indent)
    }

    /// A JSON Schema, with a line for each keyword and for each of its properties.
    fn schema(self, schema: &Value, indent: &str) -> String {
        let Some(keywords) = schema.as_object().filter(|_| schema["properties"].is_object()) else {
            return inline(schema);
        };
        let member = |(keyword, value): (&String, &Value)| match value.as_object() {
            Some(fields) if keyword == "properties" && !fields.is_empty() => {
                let each =
                    Vec::from_iter(fields.iter().map(|(name, it)| property(name, &inline(it))));
                property(keyword, &self.lines(('{', '}'), &each, &format!("{indent}{}", self.step)))
            }
            _ => property(keyword, &inline(value)),
        };
        self.lines(('{', '}'), &Vec::from_iter(keywords.iter().map(member)), indent)
    }

    fn lines(self, (open, close): (char, char), members: &[String], indent: &str) -> String {
        let (newline, inner) = (self.newline, format!("{indent}{}", self.step));
        format!(
            "{open}{newline}{inner}{}{newline}{indent}{close}",
            members.join(&format!(",{newline}{inner}"))
        )
    }
}

/// Writes `value` on one line.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(inline), ", ")),
        Value::Object(object) if !object.is_empty() => {
            format!(
                "{{ {} }}",
                joined(object.iter().map(|(key, value)| property(key, &inline(value))), ", ")
            )
        }
        _ => value.to_string(),
    }
}

pub(crate) fn property(key: &str, value: &str) -> String {
    format!("{}: {value}", Value::from(key))
}

/// The text of a JSON file that people review, laid out as a site file is.
pub fn lay_out(value: &Value) -> String {
    Layout::DEFAULT.block(value, ROOT, "") + "\n"
}
