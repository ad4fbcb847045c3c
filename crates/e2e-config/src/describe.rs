//! Targets, steps and assertions in a few words, for logs and reports.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Assertion, DialogAnswer, Step, Target, TextMatch};

/// Whether a terminal would act on `c` instead of showing it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows a text with its control characters escaped.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if is_control(c) { c.escape_default().fmt(f) } else { f.write_char(c) }
        })
    }
}

/// Shows a text in double quotes, with its quotes and control characters escaped.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", Escaped(&self.0.replace('"', "\\\"")))
    }
}

impl Display for TextMatch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => Quoted(text).fmt(f),
            Self::Contains(text) => write!(f, "containing {}", Quoted(text)),
            Self::Regex(regex) => write!(f, "matching /{}/", Escaped(regex)),
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        if let Some(role) = &self.role {
            words.push(Escaped(role).to_string());
        } else if self.label.is_some() || self.placeholder.is_some() {
            words.push("field".to_owned());
        } else if self.href.is_some() {
            words.push("link".to_owned());
        } else if self.name.is_some() {
            words.push("element".to_owned());
        }
        if let Some(name) = &self.name {
            let is_short = self.role.is_some() && matches!(name, TextMatch::Plain(_));
            let lead = match name {
                _ if is_short => "",
                TextMatch::Plain(_) => "named ",
                _ => "with name ",
            };
            words.push(format!("{lead}{name}"));
        }
        words.extend(self.label.iter().map(|label| match label {
            TextMatch::Plain(_) => format!("labelled {label}"),
            _ => format!("with label {label}"),
        }));
        words.extend(self.href.iter().map(|href| format!("to {}", Quoted(href))));
        let details = [
            ("placeholder", self.placeholder.as_ref().map(ToString::to_string)),
            ("test id", self.test_id.as_ref().map(ToString::to_string)),
            ("css", self.css.as_deref().map(|css| Quoted(css).to_string())),
            ("text", self.text.as_ref().map(ToString::to_string)),
            ("cell", self.cell.as_ref().map(ToString::to_string)),
        ];
        for (field, value) in details {
            let lead = if words.is_empty() { "" } else { "with " };
            words.extend(value.map(|value| format!("{lead}{field} {value}")));
        }
        if words.is_empty() {
            words.push("element".to_owned());
        }
        words.extend(self.not_text.iter().map(|text| format!("without text {text}")));
        // Before `within`, so that it cannot be read as the container's.
        words.extend(self.nth.map(|nth| format!("(match {})", nth.saturating_add(1))));
        words.extend(self.within.iter().map(|within| format!("within {within}")));
        f.write_str(&words.join(" "))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Click { target, dialog, prompt_text } => {
                write!(f, "click {target}")?;
                match (dialog, prompt_text) {
                    (Some(DialogAnswer::Dismiss), _) => f.write_str(" and dismiss the dialog"),
                    (_, Some(text)) => write!(f, " and answer {}", Quoted(text)),
                    (Some(DialogAnswer::Accept), None) => f.write_str(" and accept the dialog"),
                    (None, None) => Ok(()),
                }
            }
            Self::Fill { target, value } => write!(f, "fill {target} with {}", Quoted(value)),
            Self::Select { target, value } => write!(f, "select {} in {target}", Quoted(value)),
            Self::UploadSample { target, name } => {
                write!(f, "upload a sample named {} to {target}", Quoted(name))
            }
            Self::Pick { target, nth, .. } => {
                write!(f, "pick option {} in {target}", nth.saturating_add(1))
            }
            Self::TurnPages { target, until } => {
                write!(f, "turn pages with {target} until {until} shows")
            }
            Self::DoubleClick { target } => write!(f, "double-click {target}"),
            Self::RightClick { target } => write!(f, "right-click {target}"),
            Self::Drag { target, to } => write!(f, "drag {target} to {to}"),
            Self::Type { target, value } => write!(f, "type {} into {target}", Quoted(value)),
            Self::Scroll { target } => write!(f, "scroll {target}"),
            Self::Back {} => f.write_str("go back"),
            Self::Mock { url, method, status, .. } => {
                f.write_str("answer ")?;
                method.iter().try_for_each(|method| write!(f, "{} ", Escaped(method)))?;
                write!(f, "{} with {}", Escaped(url.as_str()), status.unwrap_or(200))
            }
            Self::Reload {} => f.write_str("load the page again"),
            Self::Settle {} => f.write_str("wait for the page to settle"),
            Self::Check { target } => write!(f, "check {target}"),
            Self::Uncheck { target } => write!(f, "uncheck {target}"),
            Self::Press { target: Some(target), key } => {
                write!(f, "press {} in {target}", Escaped(key))
            }
            Self::Press { target: None, key } => write!(f, "press {}", Escaped(key)),
            Self::Hover { target } => write!(f, "hover over {target}"),
            Self::Upload { target, files } => {
                write!(
                    f,
                    "upload {} to {target}",
                    joined(files.iter().map(|file| Quoted(file)), ", ")
                )
            }
            Self::Goto { path } => write!(f, "go to {}", Escaped(path)),
            Self::SetCookie { name, .. } => write!(f, "set the cookie {}", Quoted(name)),
            Self::SetStorage { key, .. } => write!(f, "set {} in storage", Quoted(key)),
            Self::Act { instruction, .. } => write!(f, "act {}", Quoted(instruction)),
            Self::Request(request) => {
                write!(f, "request {} {}", Escaped(&request.method()), Escaped(&request.path))
            }
            Self::Script { name, .. } => write!(f, "run the script {}", Quoted(name)),
            Self::Expect { assertions } => write!(f, "expect {}", joined(assertions, " and ")),
            Self::CaptureList { name: None, .. } => f.write_str("remember the list"),
            Self::CaptureList { name: Some(name), column, .. } => {
                write!(f, "remember the list, and capture {} from {}", Escaped(name), of(column))
            }
            Self::Capture { name, target, attribute, regex } => {
                write!(f, "capture {} from ", Escaped(name))?;
                if let Some(attribute) = attribute {
                    write!(f, "attribute {} of ", Quoted(attribute))?;
                }
                match target {
                    Some(target) => target.fmt(f)?,
                    None => f.write_str("the URL")?,
                }
                regex.iter().try_for_each(|regex| write!(f, " by regex {}", Quoted(regex)))
            }
        }
    }
}

impl Display for Assertion {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::UrlContains { value } => write!(f, "URL contains {}", Quoted(value)),
            Self::UrlEquals { value } => write!(f, "URL is {}", Quoted(value)),
            Self::TitleContains { value } => write!(f, "title contains {}", Quoted(value)),
            Self::TitleEquals { value } => write!(f, "title is {}", Quoted(value)),
            Self::TextVisible { value } => write!(f, "text {} is visible", Quoted(value)),
            Self::TextNotVisible { value } => write!(f, "text {} is not visible", Quoted(value)),
            Self::ElementVisible { target } => write!(f, "{target} is visible"),
            Self::ElementCount { target, equals, min, max } => {
                let bounds = [("exactly", equals), ("at least", min), ("at most", max)];
                let bounds = bounds
                    .iter()
                    .filter_map(|(words, bound)| bound.map(|bound| format!("{words} {bound}")));
                write!(f, "{} of {target}", or_else(joined(bounds, " and "), "any number"))
            }
            Self::ListSearched { value } => {
                write!(f, "the search for {} keeps its row and drops others", Quoted(value))
            }
            Self::ListFiltered { column, value, .. } => {
                write!(f, "every row has {} in the column {}", Quoted(value), Quoted(column))
            }
            Self::ListSorted { column, order, .. } => {
                write!(f, "the list is in {order} order of {}", of(column))
            }
            Self::PageStatus { value } => write!(f, "the page's status is {value}"),
            Self::ListPaged { .. } => f.write_str("the next page shows other rows"),
            Self::ListColumns { .. } => f.write_str("each column holds its sort of value"),
            Self::RecordMatchesRow { columns } => {
                let names = joined(columns.iter().map(|name| Quoted(name)), ", ");
                write!(f, "the record shows its row's {}", or_else(names, "title"))
            }
            Self::Download { name, contains } => {
                f.write_str("a file is downloaded")?;
                name.iter().try_for_each(|name| write!(f, " with {} in its name", Quoted(name)))?;
                contains.iter().try_for_each(|text| write!(f, " that contains {}", Quoted(text)))
            }
            Self::ElementValue { target, value } => {
                write!(f, "{target} has value {}", Quoted(value))
            }
            Self::ElementState { target, checked, enabled, expanded, selected } => {
                let states = [
                    (checked, "checked", "unchecked"),
                    (enabled, "enabled", "disabled"),
                    (expanded, "expanded", "collapsed"),
                    (selected, "selected", "not selected"),
                ];
                let states = states
                    .iter()
                    .filter_map(|(state, yes, no)| state.map(|on| if on { yes } else { no }));
                write!(f, "{target} is {}", or_else(joined(states, " and "), "in any state"))
            }
        }
    }
}

/// A list's column in words. With no name, it is the rows' titles.
fn of(column: &Option<String>) -> String {
    column.as_ref().map_or("the titles".to_owned(), |name| format!("the column {}", Quoted(name)))
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn or_else(text: String, fallback: &str) -> String {
    if text.is_empty() { fallback.to_owned() } else { text }
}
