//! What steps, assertions and targets must satisfy.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use crate::describe::joined;
use crate::error::Fault;
use crate::problem::{AtPath, Checked, choices, cited, each, refuse};
use crate::request_rules::check_method;
use crate::target::FINDING_KEYS;
use crate::template::is_variable_name;
use crate::{
    Assertion, Placeholder, SiteConfig, Step, Target, TemplateError, TextMatch, expand, js_regex,
};

/// The variables that a test has captured so far.
#[derive(Clone, Default)]
pub(crate) struct Scope<'a> {
    pub(crate) captured: BTreeSet<&'a str>,
    /// A script has added outputs, whose names are not known here.
    is_open: bool,
    /// Whether a `capture_list` step has come.
    has_list: bool,
    /// The names that a request's `origin` may be, where they are known.
    pub(crate) origins: Option<Vec<&'a str>>,
    /// The names of the site's `schemas`, where they are known.
    pub(crate) schemas: Option<Vec<&'a str>>,
}

impl<'a> Scope<'a> {
    pub(crate) fn of(site: &'a SiteConfig) -> Self {
        let elsewhere =
            site.environments.values().flat_map(|environment| environment.origins.keys());
        let names = site.origins.keys().chain(elsewhere).map(String::as_str);
        let schemas = Some(site.schemas.keys().map(String::as_str).collect());
        Self { origins: Some(names.collect()), schemas, ..Self::default() }
    }

    pub(crate) fn check_steps(&mut self, steps: &'a [Step]) -> Checked {
        each(steps, |step| {
            if let Step::Request(request) = step {
                return self.check_request(request);
            }
            self.check_templates_of(step)?;
            check_step(step)?;
            match step {
                Step::Capture { name, .. } => drop(self.captured.insert(name)),
                Step::CaptureList { name, .. } => {
                    self.has_list = true;
                    self.captured.extend(name.as_deref());
                }
                Step::Expect { assertions } => {
                    self.check_assertions(assertions).at("assertions")?
                }
                Step::Script { capture, .. } => {
                    self.is_open |= capture.is_empty();
                    self.captured.extend(capture.keys().map(String::as_str));
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Checks the steps of a hook, a login or a script. They cannot be `act` steps, because they belong to no
    /// test whose assertions could verify the recording.
    pub(crate) fn check_plain_steps(&mut self, steps: &'a [Step]) -> Checked {
        each(steps, |step| match step {
            Step::Act { .. } => {
                refuse("only a test can have an \"act\" step", "write plain steps here")
                    .at("action")
            }
            _ => Ok(()),
        })?;
        self.check_steps(steps)
    }

    pub(crate) fn check_assertions(&self, assertions: &[Assertion]) -> Checked {
        each(assertions, |assertion| {
            let compares_with_a_list = matches!(
                assertion,
                Assertion::ListSearched { .. }
                    | Assertion::ListPaged { .. }
                    | Assertion::RecordMatchesRow { .. }
            );
            if compares_with_a_list && !self.has_list {
                let help = "add a \"capture_list\" step before the step that changes the list";
                return refuse("there is no list to compare with", help).at("type");
            }
            self.check_templates_of(assertion).and_then(|()| check_assertion(assertion))
        })
    }

    pub(crate) fn check_templates_of(&self, item: &impl Serialize) -> Checked {
        self.check_templates_in(&serde_json::to_value(item).unwrap_or_default())
    }

    fn check_templates_in(&self, value: &Value) -> Checked {
        match value {
            Value::String(text) => self.check_template(text),
            Value::Array(items) => each(items, |item| self.check_templates_in(item)),
            Value::Object(object) => object
                .iter()
                .try_for_each(|(key, value)| self.check_templates_in(value).at(key.as_str())),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_template(&self, text: &str) -> Checked {
        let mut missing = None;
        let expanded = expand(text, &mut |placeholder| match placeholder {
            Placeholder::Var(name) if !self.is_open && !self.captured.contains(name) => {
                missing = Some(name.to_owned());
                None
            }
            _ => Some(String::new()),
        });
        let Some(name) = missing else {
            return match expanded {
                // Whether the calculation has a result depends on values that only a run has.
                Ok(_) | Err(TemplateError::Undefined(_)) => Ok(()),
                Err(error) => Err(Fault::from_error(error).into()),
            };
        };
        let help = match Vec::from_iter(self.captured.iter().copied()).as_slice() {
            [] => "add a \"capture\" step before it, in this test or in the page's \"open\""
                .to_owned(),
            names => choices(&name, names),
        };
        refuse(format!("no earlier step captures {}", cited(&name)), help)
    }
}

fn check_step(step: &Step) -> Checked {
    step.target().map_or(Ok(()), check_target).at("target")?;
    match step {
        Step::Press { key, .. } if key.is_empty() => {
            refuse("the key is empty", "write one such as \"Enter\"").at("key")
        }
        Step::TurnPages { until, .. } => check_target(until).at("until"),
        Step::Drag { to, .. } => check_target(to).at("to"),
        Step::Type { value, .. } if value.is_empty() => {
            refuse("there is nothing to type", "write a text, or empty the field with \"fill\"")
                .at("value")
        }
        Step::Mock { json: Some(_), body: Some(_), .. } => {
            refuse("an answer has one body", "keep either \"json\" or \"body\"").at("body")
        }
        Step::Mock { url, method, .. } => {
            not_blank(url.as_str()).at("url")?;
            method.as_deref().map_or(Ok(()), check_method).at("method")
        }
        Step::Act { instruction, params } => crate::act::check(instruction, params),
        Step::SetCookie { name, .. } | Step::UploadSample { name, .. } => {
            not_blank(name).at("name")
        }
        Step::Upload { files, .. } => each(files, |file| not_blank(file)).at("files"),
        Step::Expect { assertions } if assertions.is_empty() => {
            refuse("this step checks nothing", "add an assertion, or remove the step")
                .at("assertions")
        }
        Step::CaptureList { rows, name, .. } => {
            rows.as_ref().map_or(Ok(()), check_target).at("rows")?;
            name.as_deref().map_or(Ok(()), check_variable_name).at("name")
        }
        Step::Capture { name, .. } if !is_variable_name(name) => {
            check_variable_name(name).at("name")
        }
        Step::Script { name, capture, .. } => {
            not_blank(name).at("name")?;
            capture
                .keys()
                .try_for_each(|name| check_variable_name(name).at(name.as_str()))
                .at("capture")
        }
        Step::Capture { target: None, attribute: Some(_), .. } => refuse(
            "an attribute needs an element",
            "add a \"target\", or remove this to capture the URL",
        )
        .at("attribute"),
        Step::Capture { regex: Some(regex), .. } => check_capture_regex(regex).at("regex"),
        _ => Ok(()),
    }
}

pub(crate) fn check_variable_name(name: &str) -> Checked {
    if is_variable_name(name) {
        return Ok(());
    }
    refuse("not a name for a variable", "use letters, digits, \"_\" and \"-\", as in \"orderId\"")
}

fn check_assertion(assertion: &Assertion) -> Checked {
    match assertion {
        Assertion::UrlContains { value }
        | Assertion::TitleContains { value }
        | Assertion::TextVisible { value }
            if value.trim().is_empty() =>
        {
            refuse("with an empty value this check cannot fail", "write the text to look for")
                .at("value")
        }
        Assertion::TextNotVisible { value } if value.trim().is_empty() => refuse(
            "with an empty value this check cannot pass",
            "write the text that must be absent",
        )
        .at("value"),
        Assertion::ElementCount { target, equals, min, max } => {
            check_target(target).at("target")?;
            check_bounds(*equals, *min, *max)
        }
        Assertion::ElementState {
            checked: None,
            enabled: None,
            expanded: None,
            selected: None,
            ..
        } => refuse(
            "this check names no state",
            r#"add "checked", "enabled", "expanded" or "selected""#,
        ),
        Assertion::ListSearched { value } => not_blank(value).at("value"),
        Assertion::ListFiltered { rows, column, value } => {
            not_blank(column).at("column")?;
            not_blank(value).at("value")?;
            rows.as_ref().map_or(Ok(()), check_target).at("rows")
        }
        Assertion::ListColumns { columns, .. } if columns.is_empty() => {
            refuse("this check names no column", r#"add one, as in {"Price": "number"}"#)
                .at("columns")
        }
        Assertion::ListColumns { rows, .. } | Assertion::ListSorted { rows, .. } => {
            rows.as_ref().map_or(Ok(()), check_target).at("rows")
        }
        Assertion::Download { name, contains } => {
            name.as_deref().map_or(Ok(()), not_blank).at("name")?;
            contains.as_deref().map_or(Ok(()), not_blank).at("contains")
        }
        Assertion::ElementVisible { target }
        | Assertion::ElementValue { target, .. }
        | Assertion::ElementState { target, .. } => check_target(target).at("target"),
        _ => Ok(()),
    }
}

fn check_bounds(equals: Option<usize>, min: Option<usize>, max: Option<usize>) -> Checked {
    match (equals, min, max) {
        (None, None, None) => refuse("this count has no bound", r#"add "equals", "min" or "max""#),
        (None, Some(0), None) => {
            refuse("at least 0 is a check that cannot fail", r#"raise it, or add "max""#).at("min")
        }
        (_, Some(min), Some(max)) if min > max => refuse(
            format!("no count is at least {min} and at most {max}"),
            r#"make "min" no greater than "max""#,
        )
        .at("min"),
        (Some(equals), ..)
            if min.is_some_and(|min| equals < min) || max.is_some_and(|max| equals > max) =>
        {
            refuse(
                format!("{equals} is outside the other bounds"),
                r#"keep either "equals", or "min" and "max""#,
            )
            .at("equals")
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_target(target: &Target) -> Checked {
    let Target {
        test_id,
        role,
        name,
        label,
        placeholder,
        text,
        not_text,
        cell,
        href,
        css,
        within,
        nth: _,
    } = target;
    let has_text = [test_id, name, label, placeholder, text].iter().any(|field| field.is_some());
    if !has_text && [role, href, css].iter().all(|field| field.is_none()) {
        let help = format!("add at least one of {}", joined(FINDING_KEYS.map(cited), ", "));
        return refuse("this target says nothing that finds an element", help);
    }
    let whole =
        [("testId", test_id), ("name", name), ("label", label), ("placeholder", placeholder)];
    for (key, field) in
        whole.into_iter().chain([("text", text), ("notText", not_text), ("cell", cell)])
    {
        match field {
            Some(TextMatch::Regex(regex)) => check_target_regex(regex).at("regex"),
            Some(TextMatch::Contains(text)) => not_blank(text).at("contains"),
            // An empty whole name is meaningful: it finds a control that has none.
            Some(TextMatch::Plain(text)) if matches!(key, "text" | "notText" | "cell") => {
                not_blank(text)
            }
            _ => Ok(()),
        }
        .at(key)?;
    }
    href.as_deref().map_or(Ok(()), not_blank).at("href")?;
    css.as_deref().map_or(Ok(()), not_blank).at("css")?;
    within.as_deref().map_or(Ok(()), check_target).at("within")
}

fn not_blank(text: &str) -> Checked {
    if text.trim().is_empty() {
        refuse("this text is empty", "fill it in, or remove it")
    } else {
        Ok(())
    }
}

/// The text with each template replaced by `1`, so that its syntax can be checked. A digit is valid
/// wherever a value may be put into a regex or a JSONPath.
pub(crate) fn with_sample_values(text: &str) -> String {
    expand(text, &mut |_| Some("1".to_owned())).unwrap_or_default()
}

fn check_target_regex(regex: &str) -> Checked {
    if regex.is_empty() {
        return not_blank(regex);
    }
    js_regex::check(&with_sample_values(regex)).or_else(|cause| {
        let help = r"write a JavaScript one without flags, and put \\ before a character that stands for itself";
        refuse(format!("not a valid regular expression: {cause}"), help)
    })
}

pub(crate) fn check_capture_regex(regex: &str) -> Checked {
    regex::Regex::new(&with_sample_values(regex)).map(drop).or_else(|error| {
        // The lines before the last draw the pattern, which the excerpt shows already.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let help = r#"write one such as "/orders/(\\d+)"; a capture has no look-around and no back-references"#;
        refuse(format!("not a valid regular expression: {cause}"), help)
    })
}
