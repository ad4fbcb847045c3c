//! What steps have changed on a page, and the assertions that would notice if they no longer did.

use std::collections::HashSet;

use e2e_config::{Assertion, Step, Target};
use e2e_vocabulary::List;
use serde_json::Value;

use super::{Recorder, Templates};
use crate::outline::{Line, lasting_address};

/// A longer text is more likely to be reworded than to break.
const LONGEST_TEXT: usize = 80;
const DEEPEST_INDENT: usize = 12;

/// The difference between two outlines of a page.
pub struct Changes<'a> {
    /// The lines of the later outline whose names the earlier one lacks.
    pub new_lines: Vec<&'a Line>,
    old_text: String,
}

impl<'a> Changes<'a> {
    /// Compares two outlines.
    pub fn between(before: &[Line], after: &'a [Line]) -> Self {
        let known: HashSet<_> = before.iter().map(|line| &line.name).collect();
        let new_lines = after.iter().filter(|line| !known.contains(&line.name)).collect();
        Self { new_lines, old_text: outline_text(before) }
    }

    /// The words of a line that a test can assert: short, with no date or id, and not there before.
    pub fn assertable_words<'l>(&self, line: &'l Line) -> Option<&'l str> {
        line.lasting_words()
            .filter(|words| words.chars().count() <= LONGEST_TEXT && !self.old_text.contains(words))
    }
}

impl Recorder {
    /// Assertions on what the steps have caused, and would cause again: a new address, a value that
    /// they typed, a message and an open dialog. `now` is the page's present outline.
    pub async fn propose_assertions(
        &self,
        now: &[Line],
        templates: &Templates<'_>,
    ) -> Vec<Assertion> {
        let changes = Changes::between(&self.first_outline, now);
        let urls = self.session.url().parse().ok().zip(self.first_url.parse().ok());
        let address = urls.and_then(|(now, first)| templates.text(&lasting_address(&now, &first)?));
        let texts = [self.typed_value_shown(&changes), self.new_message(&changes, templates)];

        let mut found = Vec::from_iter(address.map(Assertion::url_contains));
        found.extend(texts.into_iter().flatten().map(Assertion::text_visible));
        let dialog = Target::role("dialog");
        if !changes.old_text.contains("- dialog")
            && self.session.find(&dialog).await.is_ok_and(|open| !open.is_empty())
        {
            found.push(Assertion::element_visible(dialog));
        }
        found
    }

    /// The first value with `${random}` in it that a step typed and that the page now shows.
    fn typed_value_shown(&self, changes: &Changes<'_>) -> Option<String> {
        let mut values = self.values.clone();
        self.steps.iter().find_map(|step| match step {
            Step::Fill { value, .. } if value.contains("${random}") => {
                let text = values.expand(value).ok()?;
                changes
                    .new_lines
                    .iter()
                    .any(|line| line.name.contains(&text))
                    .then(|| value.clone())
            }
            _ => None,
        })
    }

    /// A new text that is not a record's: from a dialog or a toast if there is one, or else a heading.
    fn new_message(&self, changes: &Changes<'_>, templates: &Templates<'_>) -> Option<String> {
        let mut lines = changes.new_lines.clone();
        lines.retain(|line| {
            matches!(&*line.role, "heading" | "text")
                && (line.urgent || !line.listed)
                && !line.name.contains(self.values.random())
                && !is_a_passing_status(&line.name)
        });
        // "Working" will pass, and "Pending" may stay. So such a text serves only if there is no other.
        let may_pass =
            |line: &Line| line.role == "text" && List::ProgressMessages.matches(&line.name);
        lines.sort_by_key(|line| (may_pass(line), !line.urgent, line.role != "heading"));
        lines.into_iter().find_map(|line| templates.text(changes.assertable_words(line)?))
    }
}

/// Whether a text is like "Saving…", which a faster site would never be seen to show.
fn is_a_passing_status(text: &str) -> bool {
    text.ends_with('…') || text.ends_with("...") || List::LoadingMessages.matches(text)
}

/// An outline as text, for comparing.
pub fn outline_text(lines: &[Line]) -> String {
    lines.iter().map(|line| line_text(line, "")).collect()
}

/// One line of an outline, with its indent, address and value. `suffix` follows its name and states.
pub fn line_text(line: &Line, suffix: &str) -> String {
    let mut text = format!("{}- {line}{suffix}", "  ".repeat(line.depth.min(DEEPEST_INDENT)));
    if !line.href.is_empty() {
        text += &format!(" -> {}", line.href.replace(char::is_whitespace, " "));
    }
    if !line.value.is_empty() {
        text += &format!(": {}", Value::from(&*line.value));
    }
    text + "\n"
}
