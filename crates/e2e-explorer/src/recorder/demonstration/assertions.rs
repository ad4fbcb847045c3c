//! Chooses a recording's assertions: from what the steps have changed, and from what a person points at.

use std::time::Duration;

use e2e_browser::SettleLimits;
use e2e_config::{Assertion, Target};

use super::Demonstration;
use crate::outline::Line;
use crate::recorder::gesture::{Gesture, NamedElement};
use crate::recorder::{Changes, outline_text};

const SETTLING: SettleLimits = SettleLimits {
    total: Duration::from_secs(10),
    spinner: Duration::from_secs(2),
    timers: Duration::from_millis(500),
};
const TOOLTIP: &str = "[role=tooltip], [class*=tooltip i]:not(:has(a, button, input))";
const MOST_TYPED_CHECKS: usize = 3;
const LONGEST_TEXT: usize = 120;

/// What the steps since the last assertions have brought about.
pub(super) struct Outcome {
    pub(super) outline: Vec<Line>,
    pub(super) url: String,
    pub(super) assertions: Vec<Assertion>,
    /// How many writes and downloads there had been.
    pub(super) counts: (usize, usize),
}

impl Demonstration<'_> {
    /// The assertion that a person asks for by pointing at an element.
    pub(super) async fn assertion_for(
        &self,
        gesture: &Gesture,
        element: &NamedElement,
    ) -> Option<Assertion> {
        let target = self.target_for(element).await;
        if let Some(checked) = gesture.checked {
            return Some(Assertion::element_checked(target?, checked));
        }
        if gesture.is_field {
            return Some(Assertion::element_value(target?, self.templates.text(&gesture.value)?));
        }
        let text = gesture.value.as_str();
        let mut typed =
            self.transcript.entries.iter().filter_map(|it| Some(it.typed.as_ref()?.text.as_str()));
        // A record that the replay makes has another number and another date.
        let may_differ = self.writes() > 0 && text.contains(|letter: char| letter.is_ascii_digit());
        if text.chars().count() > LONGEST_TEXT || (may_differ && typed.clone().all(|it| it != text))
        {
            let mut line = Line::default();
            line.name = text.chars().take(LONGEST_TEXT).collect();
            let own = typed.rfind(|typed| typed.len() > 1 && text.contains(typed));
            let words = own.or(line.lasting_words()).unwrap_or(&line.name);
            return Some(Assertion::text_visible(self.templates.text(words)?));
        }
        target.map(Assertion::element_visible)
    }

    /// Waits for the page to settle, and notes what the steps have brought about.
    pub(super) async fn look(&mut self) {
        let session = &self.recorder.session;
        let _ = session.settle(SETTLING).await;
        let Ok(outline) = self.recorder.outline(self.site).await else { return };
        let assertions = self.recorder.propose_assertions(&outline, self.templates).await;
        let mut lasting = Vec::new();
        for assertion in assertions {
            // A tooltip shows only for as long as the pointer happens to rest there.
            let tooltip = match &assertion {
                Assertion::TextVisible { value, .. } => {
                    Some(Target::css(TOOLTIP).with_text(Some(value.as_str().into())))
                }
                _ => None,
            };
            lasting.extend((!self.finds(tooltip.as_ref()).await).then_some(assertion));
        }
        let mut assertions = lasting;
        if self.finds(self.landed.as_ref()).await {
            let landed = self.landed.as_ref().and_then(|target| self.templates.target(target));
            assertions.extend(landed.map(Assertion::element_visible));
        }
        let (url, downloads) = (session.url(), session.offered_downloads());
        let counts = (self.writes(), downloads.len());
        let has_written = counts.0 > self.checked.0;

        let is_drawn = |line: &&Line| matches!(&*line.role, "text" | "heading" | "row" | "link");
        let shows = |lines: &[&Line], text: &str| lines.iter().any(|line| line.name.contains(text));
        let changes = Changes::between(&self.recorder.first_outline, &outline);
        let new = Vec::from_iter(changes.new_lines.into_iter().filter(is_drawn));
        let [before, now] = [&self.recorder.first_outline, &outline]
            .map(|lines| Vec::from_iter(lines.iter().filter(is_drawn)));
        let mut own = Vec::new();
        for typed in self.transcript.entries.iter_mut().rev().filter_map(|it| it.typed.as_mut()) {
            let template = self.templates.text(&typed.text).filter(|text| text.chars().count() > 1);
            let Some(template) = template.filter(|text| !text.contains('\n')) else { continue };
            if shows(&new, &typed.text) && !shows(&before, &typed.text) {
                typed.was_saved |= has_written;
                own.insert(0, Assertion::text_visible(template));
            } else if has_written
                && typed.was_saved
                && typed.may_vary
                && typed.text.contains(char::is_alphabetic)
                && shows(&before, &typed.text)
                && !shows(&now, &typed.text)
            {
                typed.was_removed = true;
                own.push(Assertion::text_not_visible(template));
            }
        }
        assertions.extend(own.into_iter().take(MOST_TYPED_CHECKS));
        let names = downloads.iter().skip(self.checked.1);
        assertions.extend(names.map(|name| Assertion::download_named(ending_of(name))));
        let is_typing = self.transcript.entries.last().is_some_and(|it| it.typed.is_some());
        if !is_typing {
            self.seen += &outline_text(&outline);
        }
        let mut unique = Vec::new();
        assertions.into_iter().for_each(|it| unique.extend((!unique.contains(&it)).then_some(it)));
        self.outcome = Some(Outcome { outline, url, assertions: unique, counts });
    }

    async fn finds(&self, target: Option<&Target>) -> bool {
        let Some(target) = target else { return false };
        self.recorder.session.find(target).await.is_ok_and(|found| !found.is_empty())
    }
}

/// A file's name often holds a date, so only its ending is asserted.
fn ending_of(name: &str) -> String {
    e2e_config::escape_template(name.rfind('.').map_or(name, |dot| &name[dot..]))
}
