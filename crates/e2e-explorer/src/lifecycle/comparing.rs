//! Compares a form that was loaded afresh with what was saved.

use e2e_assert::normalize;
use e2e_config::{Assertion, Target, escape_template};

use super::filling::{Held, Record};
use super::flow_tab::FlowTab;
use super::view::{FieldKind, Form, FormField};

impl FlowTab<'_> {
    /// Has the test check each field that holds what was saved. Returns the labels of those that do not.
    pub(super) fn compare(&mut self, form: &Form, record: &Record) -> Vec<String> {
        let (mut assertions, mut differing) = (Vec::new(), Vec::new());
        for (label, held) in &record.0 {
            let Some(field) = form.field(label) else { continue };
            match self.assertion_for(field, held) {
                Some(assertion) => assertions.push(assertion),
                None => {
                    if let Held::Text(saved) | Held::InForm(saved) = held {
                        let saved = self.expand(saved);
                        self.lessons.note_altered(label, &saved, &field.value);
                    }
                    if field.kind == FieldKind::Choice && field.is_searchable {
                        self.unsteady_boxes.push(field.caption.clone());
                    }
                    differing.push(label.clone());
                }
            }
        }
        self.expect_values(assertions);
        differing
    }

    fn assertion_for(&self, field: &FormField, held: &Held) -> Option<Assertion> {
        let target = || Some(self.template(field.shown.as_ref().or(field.target.as_ref())?));
        match held {
            Held::Radio(at) => {
                let option = field.options.get(*at).filter(|option| option.checked)?;
                Some(Assertion::element_checked(self.template(option.target.as_ref()?), true))
            }
            Held::Toggle(is_on) => Some(Assertion::element_checked(target()?, *is_on))
                .filter(|_| field.checked == *is_on),
            // A form may show the file's name in a field of its own.
            Held::File(stem) if !field.is_bare => {
                let name = self.expand(stem);
                let shown = escape_template(&field.value).replace(&name, stem);
                let is_the_name = field.value.split('.').next() == Some(&name);
                Some(Assertion::element_value(target()?, shown)).filter(|_| is_the_name)
            }
            Held::File(stem) => {
                self.shown_file(field, target()?, stem).map(Assertion::element_visible)
            }
            Held::Text(template) | Held::InForm(template) => {
                self.same_text(field, target()?, template)
            }
        }
    }

    fn same_text(&self, field: &FormField, target: Target, template: &str) -> Option<Assertion> {
        let (saved, shown) = (normalize(&self.expand(template)), normalize(&field.value));
        if field.is_bare {
            let showing = target.with_text(Some(template.into()));
            return shown.contains(&saved).then(|| Assertion::element_visible(showing));
        }
        let choices = |text: &str| {
            let mut choices = Vec::from_iter(text.split(", ").map(str::to_owned));
            choices.sort_unstable();
            choices
        };
        if saved == shown || (field.is_multiple && choices(&saved) == choices(&shown)) {
            return Some(Assertion::element_value(target, template));
        }
        let is_respelled = !template.contains("${") && is_spelled_otherwise(&saved, &shown);
        is_respelled.then(|| Assertion::element_value(target, escape_template(&field.value)))
    }

    /// What shows in `area` that the field has its file: the name or, if the site renames files, a picture or a link.
    fn shown_file(&self, field: &FormField, area: Target, stem: &str) -> Option<Target> {
        let name = self.expand(stem);
        if field.value.contains(&name) {
            return Some(area.with_text(Some(stem.into())));
        }
        let named = field.files.iter().find(|file| file.address.contains(&name));
        let file = named.or_else(|| field.files.iter().find(|file| file.is_picture))?;
        let (tag, attribute) = if file.is_picture { ("img", "src") } else { ("a", "href") };
        let css = match named {
            Some(_) => format!("{tag}[{attribute}*=\"{stem}\"]"),
            None => "img:not([src=\"\"])".to_owned(),
        };
        Some(Target::css(css).with_within(Some(Box::new(area))))
    }
}

/// Whether a site shows the number or the date that was saved in a spelling of its own, such as "7.00"
/// for 7, or "13/03/2036" for 2036-03-13. Our days are above 12, so none passes for a month.
pub(super) fn is_spelled_otherwise(saved: &str, shown: &str) -> bool {
    let parts = |text: &str| {
        let parts = text.split(|letter: char| !letter.is_ascii_digit());
        let mut numbers: Vec<u64> = parts.filter_map(|part| part.parse().ok()).collect();
        numbers.retain(|number| *number > 0);
        numbers.sort_unstable();
        numbers
    };
    match (saved.parse::<f64>(), shown.replace(',', ".").parse::<f64>()) {
        (Ok(saved), Ok(shown)) => saved == shown,
        _ => {
            !saved.contains(char::is_alphabetic)
                && !parts(saved).is_empty()
                && parts(saved) == parts(shown)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_spelling_counts_as_the_saved_value_and_another_value_does_not() {
        let date = "2036-03-13";
        for (saved, shown) in [("7", "7.00"), ("7", "7:00"), ("7.25", "7,250"), (date, "13/3/2036")]
        {
            assert!(is_spelled_otherwise(saved, shown), "{shown}");
        }
        for (saved, shown) in
            [("7", "70"), ("7.25", "25.7"), (date, "2036/03/12"), (date, ""), ("a1", "b1")]
        {
            assert!(!is_spelled_otherwise(saved, shown), "{shown}");
        }
    }
}
