//! Texts, templates and JSON as TypeScript. Whatever a site file says stays inside a string.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::inert::is_hidden;

const FIXTURES: [&str; 6] = ["page", "site", "api", "auth", "vars", "random"];
/// Each module of `support`, and what tests use of it.
const MODULES: [(&str, &[&str]); 5] = [
    ("api", &["holds", "inPath"]),
    ("fixtures", &["expect", "share", "test"]),
    ("locators", &["byLabel", "byRole"]),
    ("scripts", &["scripts"]),
    (
        "words",
        &[
            "calc",
            "env",
            "escaped",
            "newRandom",
            "part",
            "partOf",
            "pattern",
            "spellings",
            "testId",
            "whole",
        ],
    ),
];

static VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"vars\.([\w-]+)|random").ok());
static PLAIN_STRING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).ok());

/// The body of a test, a hook or a script.
#[derive(Default)]
pub(super) struct Block {
    pub(super) name: String,
    pub(super) lines: Vec<String>,
    /// What could not be written.
    pub(super) gaps: Vec<String>,
    pub(super) tags: Vec<String>,
    pub(super) acts: usize,
    pub(super) answers: usize,
}

impl Block {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(super) fn line(&mut self, line: String) {
        if line.contains("auth.totp") {
            self.gaps.push("a one-time code".to_owned());
        }
        self.lines.push(line);
    }

    /// It asks only for the fixtures that it uses, so that a test of the API starts no browser.
    pub(super) fn function(&self) -> String {
        let body = self.lines.join("\n");
        let used: Vec<_> = FIXTURES.into_iter().filter(|name| uses(&body, name)).collect();
        format!("async ({{ {} }}) => {{\n{}}}", used.join(", "), indented(&body))
    }
}

fn uses(code: &str, name: &str) -> bool {
    let bare = PLAIN_STRING.as_ref().map_or(code.into(), |strings| strings.replace_all(code, ""));
    let is_apart = |letter: Option<char>| {
        letter.is_none_or(|letter| !letter.is_alphanumeric() && letter != '_')
    };
    // A quote inside a template literal is escaped, so no code is taken for a string.
    bare.match_indices(name).any(|(at, _)| {
        is_apart(bare[..at].chars().next_back())
            && !bare[..at].ends_with(['.', '/'])
            && is_apart(bare[at + name.len()..].chars().next())
    })
}

pub(super) fn imports(body: &str, folder: &str) -> String {
    let lines = MODULES.iter().filter_map(|(module, names)| {
        let used: Vec<_> = names
            .iter()
            .copied()
            .filter(|name| uses(body, name) && !body.starts_with(&format!("export const {name} ")))
            .collect();
        (!used.is_empty())
            .then(|| format!("import {{ {} }} from \"{folder}/{module}\";\n", used.join(", ")))
    });
    lines.collect()
}

pub(super) fn indented(code: &str) -> String {
    code.lines().map(|line| format!("  {line}\n")).collect()
}

fn escaped(text: &str, is_template: bool) -> String {
    let each = text.chars().map(|c| match c {
        '\\' => "\\\\".to_owned(),
        '"' if is_template => "\\x22".to_owned(),
        '"' => "\\\"".to_owned(),
        '`' | '$' if is_template => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if is_hidden(c) => c.escape_unicode().to_string(),
        _ => c.to_string(),
    });
    each.collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text, false))
}

pub(super) fn member(owner: &str, key: &str) -> String {
    if is_identifier(key) { format!("{owner}.{key}") } else { format!("{owner}[{}]", quoted(key)) }
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && key != "__proto__"
}

/// The code for a placeholder. One that is not valid stays text, since a calculation is copied as it is.
fn expression(name: &str) -> String {
    let template = format!("${{{name}}}");
    let tried = e2e_config::expand(&template, &mut |_| Some("1".to_owned()));
    match name.split_once(['.', '(']) {
        _ if !matches!(tried, Ok(_) | Err(e2e_config::TemplateError::Undefined(_))) => {
            quoted(&template)
        }
        Some(("env", variable)) => format!("env({})", quoted(variable)),
        Some(("vars", variable)) => member("vars", variable),
        Some(("auth", "password")) => "auth.password".to_owned(),
        Some(("auth", "basic")) => "auth.basic".to_owned(),
        Some(("auth", "totp")) => "auth.totp".to_owned(),
        Some(("auth", _)) => "auth.username".to_owned(),
        Some(("calc", rest)) => {
            let operand = |found: &regex::Captures<'_>| {
                found.get(1).map_or("parseInt(random, 36)".to_owned(), |name| {
                    format!("Number({})", member("vars", name.as_str()))
                })
            };
            format!(
                "calc({}",
                VARIABLE
                    .as_ref()
                    .map(|pattern| pattern
                        .replace_all(&rest.replace("--", "- -"), operand)
                        .into_owned())
                    .unwrap_or_default()
            )
        }
        _ => "random".to_owned(),
    }
}

/// A template as a string. `wrap` names a function that each of its values passes through.
pub(super) fn wrapped(template: &str, wrap: Option<&str>) -> String {
    let (mut code, mut rest, mut has_values) = (String::new(), template, false);
    while let Some((before, after)) = rest.split_once("${") {
        let placeholder = after.split_once('}').filter(|_| !before.ends_with('$'));
        code += &escaped(before, true);
        let Some((name, tail)) = placeholder else {
            (code, rest) = (code + "{", after);
            continue;
        };
        code += &format!(
            "${{{}}}",
            wrap.map_or_else(
                || expression(name),
                |function| format!("{function}({})", expression(name))
            )
        );
        (rest, has_values) = (tail, true);
    }
    if has_values {
        format!("`{code}{}`", escaped(rest, true))
    } else {
        quoted(&template.replace("$${", "${"))
    }
}

pub(super) fn text(template: &str) -> String {
    wrapped(template, None)
}

/// JSON whose texts are templates. One that is a single placeholder keeps its value's type.
pub(super) fn value(json: &Value) -> String {
    written(json, &|template| {
        let only = template
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'))
            .filter(|name| !name.contains('}'));
        only.map_or_else(|| text(template), expression)
    })
}

pub(super) fn literal(json: &Value) -> String {
    written(json, &quoted)
}

fn written(json: &Value, string: &dyn Fn(&str) -> String) -> String {
    match json {
        Value::String(text) => string(text),
        Value::Number(number)
            if !number.is_f64()
                && number.as_f64().is_some_and(|number| number.abs() >= 2f64.powi(53)) =>
        {
            format!("{number}n")
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| written(item, string)).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) if !fields.is_empty() => {
            let key = |key: &str| {
                if is_identifier(key) {
                    key.to_owned()
                } else if key == "__proto__" {
                    format!("[{}]", quoted(key))
                } else {
                    quoted(key)
                }
            };
            let each = fields
                .iter()
                .map(|(name, field)| format!("{}: {}", key(name), written(field, string)));
            format!("{{ {} }}", each.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
