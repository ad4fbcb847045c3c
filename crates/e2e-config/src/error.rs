//! Errors that point into a site file.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::{Captures, Regex};

use crate::describe::{Escaped, is_control};

/// Characters of a long line that are shown on each side of the mark.
const CONTEXT: usize = 50;
const LONGEST_MARK: usize = 50;
const LONGEST_MESSAGE: usize = 900;

/// Why a site file cannot be used. It displays as `FILE:LINE:COLUMN: message`, the marked line and advice.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct ConfigError(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
struct Details {
    file_name: String,
    position: Option<(usize, usize)>,
    excerpt: Option<String>,
    fault: Fault,
}

/// What is wrong, and what would be valid.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    message: String,
    help: String,
}

impl Fault {
    pub(crate) fn new(message: impl fmt::Display, help: impl fmt::Display) -> Self {
        Self { message: printable(message), help: printable(help) }
    }

    /// From an error that is worded as "cause; advice".
    pub(crate) fn from_error(error: impl fmt::Display) -> Self {
        let text = error.to_string();
        let (message, help) = text.rsplit_once("; ").unwrap_or((&text, ""));
        Self::new(message, help)
    }
}

impl ConfigError {
    pub(crate) fn of_file(file_name: &str, fault: Fault) -> Self {
        Self(Box::new(Details {
            file_name: file_name.to_owned(),
            position: None,
            excerpt: None,
            fault,
        }))
    }

    pub(crate) fn about(file_name: &str, message: impl fmt::Display, help: &str) -> Self {
        Self::of_file(file_name, Fault::new(message, help))
    }

    pub(crate) fn at(file_name: &str, text: &str, span: Range<usize>, fault: Fault) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line = line_around(text, start);
        let above = &text[..line.start];
        let number = 1 + above.matches(['\n', '\r']).count() - above.matches("\r\n").count();
        let column = 1 + text[line.start..start].chars().count();
        let end = text.ceil_char_boundary(span.end).clamp(start, line.end);
        let excerpt = excerpt(&text[line.clone()], start - line.start..end - line.start, number);
        let file_name = file_name.to_owned();
        Self(Box::new(Details {
            file_name,
            position: Some((number, column)),
            excerpt: Some(excerpt),
            fault,
        }))
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.fault.message
    }

    /// What would be valid, or what to do next.
    pub fn help(&self) -> &str {
        &self.0.fault.help
    }

    /// The line and the column in characters, both from 1. An error about the whole file has none.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.0.position
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Escaped(&self.file_name).fmt(f)?;
        if let Some((line, column)) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.fault.message)?;
        if let Some(excerpt) = &self.excerpt {
            write!(f, "\n{excerpt}")?;
        }
        write!(f, "\nhelp: {}", self.fault.help)
    }
}

/// The line that holds the byte `at`, without its ending.
pub(crate) fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
    start..text[at..].find(['\n', '\r']).map_or(text.len(), |newline| at + newline)
}

fn excerpt(line: &str, mark: Range<usize>, number: usize) -> String {
    let line = without_credentials(line);
    let from = line[..mark.start].char_indices().rev().nth(CONTEXT).map_or(0, |(at, _)| at);
    let mark_end = line[mark.clone()]
        .char_indices()
        .nth(LONGEST_MARK)
        .map_or(mark.end, |(at, _)| mark.start + at);
    let to =
        line[mark_end..].char_indices().nth(CONTEXT).map_or(line.len(), |(at, _)| mark_end + at);

    let shown = |range: Range<usize>| Escaped(&line[range].replace('\t', " ")).to_string();
    let before = format!("{}{}", if from > 0 { "..." } else { "" }, shown(from..mark.start));
    let marked = shown(mark.start..mark_end);
    let source = format!(
        "{before}{marked}{}{}",
        shown(mark_end..to),
        if to < line.len() { "..." } else { " " }
    );

    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source(&source).line_start(number).annotation(mark);
    // The line is cut already, so the renderer must not cut it again.
    let drawn = Renderer::plain()
        .term_width(usize::from(u16::MAX))
        .render(&[Group::with_level(Level::ERROR).element(snippet)]);
    drawn.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// Hides a plaintext login and the `user:password` of a URL byte for byte, as errors end up in CI logs.
fn without_credentials(line: &str) -> String {
    static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let in_url = r#"(://|")([^/"\s]*:[^/"\s]*)(@)"#;
        // The key may be misspelt, and the value unquoted or never closed.
        let in_key = r#"(?i)((?:user_?name|pas\w*[sdw]|pwd|secret|authorization|token)["']?\s*[:：]\s*["']?)((?:[^"\\]|\\.)*)()"#;
        let whole = r#"("auth"\s*:\s*")((?:[^"\\]|\\.)*)()"#;
        [in_url, in_key, whole].into_iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
    });
    let hide =
        |found: &Captures<'_>| format!("{}{}{}", &found[1], "*".repeat(found[2].len()), &found[3]);
    SECRETS
        .iter()
        .fold(line.to_owned(), |line, secret| secret.replace_all(&line, hide).into_owned())
}

fn printable(text: impl fmt::Display) -> String {
    let mut text = text.to_string();
    if text.len() > LONGEST_MESSAGE {
        text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
        text.push_str("...");
    }
    if text.contains(is_control) { Escaped(&text).to_string() } else { text }
}
