//! Compares what was saved with what the record's row and its read-only page show.

use e2e_assert::normalize;
use e2e_config::{Assertion, Cleanup, Target};

use super::filling::{Held, Record};
use super::flow_tab::FlowTab;
use super::kind::is_same_name;
use super::view::{Shown, View};

impl FlowTab<'_> {
    /// Has the test check that `record` is in the list, with each saved value in the cell that shows it now.
    pub(super) async fn check_row(&mut self, record: &Target, list: &View, saved: &Record) {
        self.expect(vec![Assertion::element_visible(record.clone())]);
        let mut checks = Vec::new();
        for cell in &list.cells {
            let Some(text) = self.text_to_expect(cell, saved) else { continue };
            let cell = cell.target.clone().inside(record.clone());
            // The whole text is better, since "500" contains "5".
            let targets = [cell.clone().named(text.clone()), cell.with_text(Some(text.into()))];
            checks.extend(self.check_of_first_found(targets).await);
        }
        if list.cells.is_empty() {
            for text in saved.texts().into_iter().filter(|text| !text.is_empty()) {
                let card = record.clone().with_cell(Some(text.into()));
                checks.extend(self.check_of_first_found([card]).await);
            }
        }
        self.expect_values(checks);
    }

    /// Has the test check the saved values that a record's page shows. Says whether there are any.
    pub(super) async fn check_details(&mut self, page: &View, saved: &Record) -> bool {
        let mut checks = Vec::new();
        for (label, held) in &saved.0 {
            let own = Record(vec![(label.clone(), held.clone())]);
            let beside = page.details.iter().filter(|it| is_same_name(&it.label, label));
            let beside = beside.filter_map(|shown| {
                let text = self.text_to_expect(shown, &own)?;
                Some(self.template(&shown.target).with_text(Some(text.into())))
            });
            // A title has no label.
            let unique = match held {
                Held::File(stem) => Some(stem),
                _ => saved.text_of(label).filter(|text| text.contains("${")),
            };
            let targets = Vec::from_iter(beside.chain(unique.map(|it| Target::text(it.as_str()))));
            checks.extend(self.check_of_first_found(targets).await);
        }
        let has_any = !checks.is_empty();
        self.expect_values(checks);
        has_any
    }

    /// A count, since a wide table may have scrolled the value out of sight.
    async fn check_of_first_found(
        &self,
        targets: impl IntoIterator<Item = Target>,
    ) -> Option<Assertion> {
        for target in targets {
            if self.finds(&target).await {
                return Some(Assertion::element_count(target, 1..));
            }
        }
        None
    }

    /// A template for what a cell or a labelled value will show in every run, if it shows something that was saved.
    fn text_to_expect(&self, shown: &Shown, saved: &Record) -> Option<String> {
        let text = &shown.text;
        let mut under_label = saved.0.iter().filter(|(label, _)| is_same_name(label, &shown.label));
        let from_label = under_label.find_map(|(_, held)| match held {
            Held::Text(template) | Held::InForm(template) => self.as_shown(template, text),
            Held::Toggle(_) | Held::Radio(_) => {
                (!text.contains(|it: char| it.is_ascii_digit())).then(|| self.template_text(text))
            }
            Held::File(_) => None,
        });
        // Under another name, only a value that no other field could have counts.
        let is_unique = |it: &String| it.contains(Cleanup::MARKER) || it.contains("${random}");
        let mut unique = saved.texts().into_iter().filter(is_unique);
        let found = from_label.or_else(|| unique.find_map(|it| self.as_shown(&it, text)));
        found.filter(|text| !text.is_empty())
    }

    fn as_shown(&self, template: &str, text: &str) -> Option<String> {
        let value = normalize(&self.expand(template));
        let uncut = text.trim_end_matches(['.', '…', ' ']);
        if !template.contains("${") && is_formatted(&value, text) {
            Some(self.template_text(text))
        } else if text.contains(&value) {
            Some(template.to_owned())
        } else {
            // A list may cut a long text short.
            let is_cut = template.starts_with(Cleanup::MARKER) && uncut.len() > self.marker.len();
            (is_cut && value.starts_with(uncut)).then(|| self.template_text(uncut))
        }
    }
}

/// Whether a text shows a number or a date, such as "¥7.00" for 7 or "March 13, 2036" for 2036-03-13,
/// and has no other number that might change, as in "9 years from now".
fn is_formatted(value: &str, text: &str) -> bool {
    let numbers = |text: &str| -> Vec<u64> {
        let parts = text.split(|letter: char| !letter.is_ascii_digit());
        parts.filter_map(|part| part.parse().ok()).filter(|number| *number > 0).collect()
    };
    let (saved, shown) = (numbers(value), numbers(text));
    !value.contains(char::is_lowercase)
        && shown.len() >= saved.len().clamp(1, 2)
        && shown.iter().all(|number| saved.contains(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formatted_value_counts_and_one_that_changes_with_time_does_not() {
        for (value, text) in [("7", "¥7.00"), ("2036-03-13", "March 13, 2036"), ("7.25", "7,25 €")]
        {
            assert!(is_formatted(value, text), "{text}");
        }
        for text in ["in 3 years", "2036-03-13 (9 years left)", "2036-03-12", "soon"] {
            assert!(!is_formatted("2036-03-13", text), "{text}");
        }
    }
}
