//! What `records.js` and `fields.js` report of a page.

use e2e_browser::Element;
use e2e_config::{Target, TextMatch};
use e2e_vocabulary::List;
use serde::Deserialize;
use url::Url;

/// A page, as far as its records go. Its targets hold literal texts, and no templates.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub(super) address: String,
    pub(super) title: String,
    pub(super) controls: Vec<Control>,
    /// The row, card or link of the record with the marker.
    pub(super) record: Option<Target>,
    /// What shows that the page or its dialog is about the record with the marker.
    pub(super) proof: Option<Target>,
    /// The texts of each row's cells, or of each card's parts.
    pub(super) rows: Vec<Vec<String>>,
    /// The same of the record with the marker.
    pub(super) record_texts: Vec<String>,
    /// The cells of its row, with targets to use within it.
    pub(super) cells: Vec<Shown>,
    /// The labelled values of a page that shows the marker.
    pub(super) details: Vec<Shown>,
    /// Whether a control outside the rows deletes, even if it is disabled.
    pub(super) offers_to_delete: bool,
    /// The addresses of all links in the rows.
    pub(super) row_links: Vec<String>,
    pub(super) columns: Vec<Column>,
    pub(super) pager: Pager,
    pub(super) is_newest_first: bool,
    pub(super) searches: Vec<Search>,
    pub(super) has_dialog: bool,
    /// Whether the document was loaded since the last look.
    pub(super) is_fresh: bool,
    pub(super) prompt: Option<Prompt>,
    pub(super) form: Option<Form>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Purpose {
    New,
    /// A record's link to its own page.
    Link,
    View,
    Edit,
    /// Opens a menu of actions.
    More,
    /// Selects a row.
    Tick,
    Delete,
    /// Says that it deletes the selected rows.
    DeleteTicked,
    /// Answers "Are you sure?" with yes.
    Agree,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Control {
    pub(super) purpose: Purpose,
    pub(super) words: String,
    pub(super) target: Option<Target>,
    pub(super) link: Option<Url>,
    /// Whether it is in the row of the record that was looked for.
    pub(super) in_record: bool,
    pub(super) in_dialog: bool,
    /// Whether it stands among tabs or in a menu of the site.
    pub(super) in_chrome: bool,
    /// Whether it sends a form.
    pub(super) submits: bool,
    /// Whether the last look did not see it.
    pub(super) is_new: bool,
    /// Whether it is new, and in a menu or a dialog that floats over the page.
    pub(super) pops: bool,
    #[serde(skip)]
    pub(super) element: Option<Element>,
    pub(super) handle: u64,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Column {
    pub(super) name: String,
    /// Whether its rows differ.
    pub(super) varies: bool,
    /// What its cells say, without repeats.
    pub(super) texts: Vec<String>,
}

/// A value outside any form, with its column's name or its label.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Shown {
    pub(super) label: String,
    pub(super) text: String,
    pub(super) target: Target,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Pager {
    /// The highest page that it names.
    pub(super) pages: usize,
    pub(super) next: Option<Target>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Search {
    pub(super) field: Target,
    /// The field's label and placeholder.
    pub(super) words: String,
    pub(super) button: Option<Target>,
}

/// An empty field beside a text that names the record.
#[derive(Debug, Deserialize)]
pub(super) struct Prompt {
    pub(super) field: Option<Target>,
    pub(super) text: String,
    /// The part of that text with the marker that is nearest before the field.
    pub(super) quote: Shown,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Form {
    pub(super) save: Option<Target>,
    /// Whether the last look did not see it.
    pub(super) is_new: bool,
    pub(super) fields: Vec<FormField>,
    /// The error messages anywhere on its page.
    pub(super) complaints: Vec<String>,
    /// Its controls that add a row for a child record, and those that unfold a part of it.
    pub(super) row_adders: Vec<FormButton>,
    pub(super) folds: Vec<FormButton>,
    pub(super) popup: Option<Popup>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct FormButton {
    pub(super) words: String,
    pub(super) target: Option<Target>,
}

/// A calendar or a list of options that is open.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Popup {
    pub(super) ok: Option<Target>,
    /// A plain field beside it, or its own layer over the page. A click there closes it, and does nothing else.
    pub(super) outside: Option<Target>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FieldKind {
    Text,
    /// A text area or an editor.
    Long,
    Choice,
    Toggle,
    Radio,
    /// A date or a time that cannot be typed.
    Calendar,
    /// One whose record is chosen in a dialog or a window.
    Chooser,
    File,
    Password,
    /// One that is not filled, such as a total.
    #[default]
    Other,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct FormField {
    /// What it is known by: its caption, with whatever tells it from others that have the same.
    pub(super) label: String,
    pub(super) caption: String,
    /// For one of several checkboxes: their common caption, and its position.
    pub(super) group: String,
    pub(super) place_in_group: Option<usize>,
    /// The title above its group or its row.
    pub(super) section: String,
    /// Whether it belongs to a child record.
    pub(super) is_in_row: bool,
    /// 0 for the start of a range, and 1 for its end.
    pub(super) place_in_range: Option<isize>,
    /// What opens a chooser's list, or moves an option into the second of two boxes.
    pub(super) button: Option<Target>,
    /// What shows its value, if it does not do so itself.
    pub(super) shown: Option<Target>,
    /// The types of file that it takes, and the links and pictures beside it.
    pub(super) accept: String,
    pub(super) files: Vec<ShownFile>,
    pub(super) is_multiple: bool,
    /// Whether it is a drawn select box, which may show options only for a search.
    pub(super) is_searchable: bool,
    /// Whether it may take a text that is none of its options.
    pub(super) is_typeable: bool,
    /// Whether it is an editor for code, whose real field holds only a part of its text.
    pub(super) is_code: bool,
    pub(super) kind: FieldKind,
    pub(super) target: Option<Target>,
    pub(super) name: String,
    /// Its placeholder and classes.
    pub(super) hints: String,
    #[serde(rename = "type")]
    pub(super) input_type: String,
    pub(super) required: bool,
    /// The limits of a number or a date, or of a text's length, as the page writes them.
    pub(super) min: String,
    pub(super) max: String,
    pub(super) step: String,
    pub(super) pattern: String,
    pub(super) value: String,
    /// Whether it is a drawn box that has only a text, and no value.
    pub(super) is_bare: bool,
    pub(super) checked: bool,
    pub(super) is_empty_choice: bool,
    pub(super) options: Vec<RadioButton>,
    /// The error message beside it.
    pub(super) complaint: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShownFile {
    pub(super) is_picture: bool,
    pub(super) address: String,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct RadioButton {
    pub(super) label: String,
    pub(super) target: Option<Target>,
    pub(super) checked: bool,
}

impl View {
    /// Whether the page is about the record with the marker, and does not merely mention it.
    pub(super) fn is_about(&self, marker: &str) -> bool {
        let mut fields = self.form.iter().flat_map(|form| &form.fields);
        self.title.contains(marker) || fields.any(|field| field.value.contains(marker))
    }

    /// The control of the record's row with this purpose, if it has just one.
    pub(super) fn in_record(&self, purpose: Purpose) -> Option<&Control> {
        only(self.controls.iter().filter(|it| it.in_record && it.purpose == purpose))
    }

    /// The controls with this purpose that the last step has brought up, outside any list. Behind a
    /// dialog, none counts.
    pub(super) fn brought_up(&self, purpose: Purpose) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(move |it| {
            let is_reachable = it.in_dialog || it.pops || !self.has_dialog;
            // A question may pop up inside the row that it is about.
            let is_elsewhere = !it.in_record || purpose == Purpose::Agree;
            it.purpose == purpose && it.is_new && is_elsewhere && is_reachable
        })
    }
}

/// The first of some controls, if they are one control or links to one address.
pub(super) fn only<'a>(mut controls: impl Iterator<Item = &'a Control>) -> Option<&'a Control> {
    let first = controls.next()?;
    controls.all(|other| other.link.is_some() && other.link == first.link).then_some(first)
}

impl FormField {
    /// Whether it shows a value, and not just a prompt such as "Please select".
    pub(super) fn has_value(&self) -> bool {
        self.value.contains(char::is_alphanumeric) && !List::ChoicePrompts.matches(&self.value)
    }

    /// Whether it is a choice such as "Send reminders" that says no.
    pub(super) fn declines_to_send(&self) -> bool {
        let checked = self.options.iter().find(|option| option.checked);
        let answer = checked.map_or(&self.value, |option| &option.label);
        List::SendingFields.matches(&self.label)
            && !List::Suppressions.matches(&self.label)
            && List::NoLabels.matches(answer)
    }

    /// Whether it is a switch such as "Send a notification".
    pub(super) fn is_sending_switch(&self) -> bool {
        self.kind == FieldKind::Toggle
            && List::SendingFields.matches(&format!("{} {}", self.group, self.caption))
    }
}

impl Form {
    /// Whether one of its fields holds a text.
    pub(super) fn shows(&self, text: &str) -> bool {
        self.fields.iter().any(|field| field.value.contains(text))
    }

    /// Fields are known by their labels, from one form of a record to the next.
    pub(super) fn keep_named_fields(&mut self) {
        let mut seen = std::collections::HashSet::new();
        self.fields.retain(|field| {
            // A box that narrows a long list of options is no part of the record.
            let is_a_filter = !field.required && List::SearchLabels.matches(&field.label);
            field.kind == FieldKind::Password
                || (!is_a_filter && !field.label.is_empty() && seen.insert(field.label.clone()))
        });
    }

    /// The words on its button.
    pub(super) fn save_words(&self) -> String {
        match self.save.as_ref().and_then(|save| save.name.as_ref().or(save.text.as_ref())) {
            Some(TextMatch::Plain(words)) => words.clone(),
            _ => String::new(),
        }
    }

    /// Whether its button leads to its next page.
    pub(super) fn goes_on(&self) -> bool {
        List::NextStepLabels.matches(&self.save_words())
    }

    pub(super) fn field(&self, label: &str) -> Option<&FormField> {
        self.fields.iter().find(|field| field.label == label)
    }
}
