//! What a `request` step, and the headers of a site, must satisfy.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use crate::named_schemas::check_references;
use crate::problem::{AtPath, Checked, choices, cited, each, refuse};
use crate::step_rules::{Scope, check_capture_regex, check_variable_name, with_sample_values};
use crate::{Capture, Check, Request};

/// Bounds a JSONPath, since its parser recurses and takes exponential time on nested filters.
const MOST_BRACKETS: usize = 8;
const FILE_KEYS: [&str; 4] = ["file", "filename", "content", "type"];

impl<'a> Scope<'a> {
    /// Checks a `request` step. The variables that it captures may be used in its own assertions.
    pub(crate) fn check_request(&mut self, request: &'a Request) -> Checked {
        let Request { capture, assertions, delete_at, json, form, multipart, body, .. } = request;
        self.check_templates_of(&Request {
            assertions: Vec::new(),
            delete_at: None,
            ..request.clone()
        })?;
        request.method.as_deref().map_or(Ok(()), check_method).at("method")?;
        request.origin.iter().try_for_each(|name| self.check_origin_name(name)).at("origin")?;
        check_header_names(&request.headers).at("headers")?;
        let encoded = [form, multipart, &request.xml].map(Option::is_some);
        let whole = [json.is_some(), request.binary.is_some(), body.is_some()];
        if encoded.iter().chain(&whole).filter(|is_given| **is_given).count() > 1 {
            return refuse(
                "a request has one body",
                r#"keep one of "json", "form", "multipart", "xml", "binary" and "body""#,
            );
        }
        multipart.iter().try_for_each(check_parts).at("multipart")?;
        if let Some(file) = &request.binary {
            check_parts(&Map::from_iter([("binary".to_owned(), file.clone())]))?;
        }
        if request.xml.as_ref().is_some_and(|xml| xml.len() != 1) {
            return refuse("XML has one outermost element", r#"write {"order": {…}}"#).at("xml");
        }
        let takes_the_first =
            |capture: &Capture| capture.conversion().json.is_some_and(|path| path.contains("[0]"));
        if request.any_record && !capture.values().any(takes_the_first) {
            let help = r#"capture a field of a list's first item, such as "$[0].id""#;
            return refuse("no record is taken here", help).at("anyRecord");
        }
        if request.poll.is_some() && assertions.is_empty() && capture.is_empty() {
            return refuse("there is nothing to wait for", r#"add "assertions""#).at("poll");
        }
        for (name, capture) in capture {
            check_variable_name(name)
                .and(check_capture(capture))
                .at(name.as_str())
                .at("capture")?;
            self.captured.insert(name);
        }
        if assertions.iter().filter(|check| check.refused.is_some()).count() > 1 {
            return refuse("a request has one \"refused\"", "remove the others").at("assertions");
        }
        each(assertions, |check| {
            // A schema is taken as it is written.
            self.check_templates_of(&check.clone().with_schema(None))?;
            let mut schema = check.schema.iter();
            schema.try_for_each(|it| check_references(it, self.schemas.as_deref())).at("schema")?;
            check_check(check)
        })
        .at("assertions")?;
        delete_at.iter().try_for_each(|path| self.check_template(path)).at("deleteAt")
    }

    /// Checks the headers of a site or an environment. They cannot use a test's variables.
    pub(crate) fn check_shared_headers(
        &self,
        all: &BTreeMap<String, String>,
        by_origin: &BTreeMap<String, BTreeMap<String, String>>,
    ) -> Checked {
        let check =
            |headers| check_header_names(headers).and(Scope::default().check_templates_of(headers));
        check(all).at("headers")?;
        let mut each = by_origin.iter();
        each.try_for_each(|(name, headers)| {
            self.check_origin_name(name).and(check(headers)).at(name.as_str())
        })
        .at("originHeaders")
    }

    fn check_origin_name(&self, name: &str) -> Checked {
        let Some(names) = self.origins.as_ref().filter(|names| !names.contains(&name)) else {
            return Ok(());
        };
        let help = if names.is_empty() { "add it there".to_owned() } else { choices(name, names) };
        refuse(format!("\"origins\" has no {}", cited(name)), help)
    }
}

fn check_header_names(headers: &BTreeMap<String, String>) -> Checked {
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    match headers.keys().find(|name| name.is_empty() || !name.chars().all(is_token)) {
        Some(name) => refuse("not a header's name", "use letters, digits and \"-\", with no colon")
            .at(name.as_str()),
        None => Ok(()),
    }
}

pub(crate) fn check_method(method: &str) -> Checked {
    if method.is_empty() || !method.chars().all(|c| c.is_ascii_alphabetic() || c == '-') {
        return refuse("not an HTTP method", "write one such as \"POST\"");
    }
    Ok(())
}

/// Reads a JSONPath whose templates are expanded.
pub fn parse_json_path(path: &str) -> Result<JsonPath, String> {
    if bare_parts(path).filter(|c| ['(', '?'].contains(c)).count() > MOST_BRACKETS {
        return Err(format!("the JSONPath has more than {MOST_BRACKETS} filters and parentheses"));
    }
    JsonPath::parse(path).map_err(|error| format!("not a valid JSONPath: {error}"))
}

/// Whether a JSONPath has a wildcard, a filter, a slice or a descent.
pub fn selects_several(path: &str) -> bool {
    let bare: String = bare_parts(path).collect();
    bare.contains(['*', '?', ':', ',']) || bare.contains("..")
}

/// The characters of a JSONPath that stand outside its quoted names.
fn bare_parts(path: &str) -> impl Iterator<Item = char> {
    let (mut quote, mut is_escaped) = (None, false);
    path.chars().filter(move |&c| {
        match quote {
            None => quote = ['\'', '"'].contains(&c).then_some(c),
            Some(open) if c == open && !is_escaped => quote = None,
            Some(_) => is_escaped = c == '\\' && !is_escaped,
        }
        quote.is_none()
    })
}

pub(crate) fn check_json_path(path: &str) -> Checked {
    parse_json_path(path)
        .map(drop)
        .or_else(|why| refuse(why, "write a JSONPath such as \"$.code\""))
}

fn check_parts(parts: &Map<String, Value>) -> Checked {
    let each = parts.iter().flat_map(|(name, part)| {
        let items = part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice);
        items.iter().map(move |item| (name, item))
    });
    for (name, part) in each {
        let Some(file) = part
            .as_object()
            .filter(|file| file.contains_key("file") || file.contains_key("filename"))
        else {
            continue;
        };
        let checked = match file.keys().find(|key| !FILE_KEYS.contains(&key.as_str())) {
            Some(key) => refuse(format!("unknown key {}", cited(key)), choices(key, &FILE_KEYS)),
            None if file.contains_key("file") == file.contains_key("content") => {
                refuse("a file has a path or a content", r#"give one of "file" and "content""#)
            }
            None => Ok(()),
        };
        checked.at(name.as_str())?;
    }
    Ok(())
}

fn check_capture(capture: &Capture) -> Checked {
    let conversion = capture.conversion();
    if conversion.json.is_some() && conversion.header.is_some() {
        return refuse("a capture has one source", r#"keep either "json" or "header""#);
    }
    conversion
        .json
        .iter()
        .try_for_each(|path| check_json_path(&with_sample_values(path)))
        .at("json")?;
    conversion.regex.as_deref().map_or(Ok(()), check_capture_regex).at("regex")
}

fn check_check(check: &Check) -> Checked {
    let Check { status, header, json, value, .. } = check;
    if check.refused.is_some() || check.or_status.is_some() || check.unless_gone {
        return check_refusal(check);
    }
    let subjects = [status.is_some(), header.is_some(), json.is_some(), value.is_some()];
    if subjects.iter().filter(|is_given| **is_given).count() != 1 {
        let help = r#"give exactly one of "status", "header", "json" and "value""#;
        return refuse("an assertion looks at one thing", help);
    }
    if status.is_some() != check.conditions().is_empty() {
        return match status {
            Some(_) => refuse("a status takes no condition", r#"write only {"status": 200}"#),
            None => refuse(
                "this assertion has no condition",
                r#"add "equals", "contains", "min", "max", "count" or "exists""#,
            ),
        };
    }
    if check.contains.as_ref().is_some_and(|part| part == "")
        || check.matches.as_deref() == Some("")
    {
        return refuse("with an empty text this check cannot fail", "write the text to look for");
    }
    if check.schema.as_ref().is_some_and(Map::is_empty) {
        return refuse("with an empty schema this check cannot fail", r#"add a "type""#);
    }
    for (key, bound) in [("min", &check.min), ("max", &check.max), ("count", &check.count)] {
        let is_number = |bound: &Value| {
            bound.is_number() || bound.as_str().is_some_and(|text| text.contains("${"))
        };
        if !bound.as_ref().is_none_or(is_number) {
            return refuse("expected a number", "write digits without quotes, or a template")
                .at(key);
        }
    }
    json.iter().try_for_each(|path| check_json_path(&with_sample_values(path))).at("json")?;
    check.matches.as_deref().map_or(Ok(()), check_capture_regex).at("matches")
}

fn check_refusal(check: &Check) -> Checked {
    let Check { refused, or_status, unless_gone, .. } = *check;
    let own =
        Check { refused, or_status, unless_gone, about: check.about.clone(), ..Check::default() };
    if *check != own {
        return refuse(
            "\"refused\" takes no other subject and no condition",
            "make two assertions",
        );
    }
    if refused != Some(true) && (or_status.is_some() || unless_gone) {
        return refuse("this says how access is refused", r#"add "refused": true"#);
    }
    if or_status.is_some_and(|status| !(300..600).contains(&status)) {
        return refuse("this status is no refusal", "write one from 300 to 599").at("orStatus");
    }
    Ok(())
}
