//! One kind of record, and the rules for which kinds are left alone.

use std::collections::BTreeSet;

use e2e_config::{Assertion, Cleanup, Interaction, Page, Step, Target};
use e2e_vocabulary::List;
use url::Url;

use super::flow_tab::FlowResult;
use super::values::holds_a_marker;
use super::view::{Column, FieldKind, Form, FormField, Purpose};
use crate::crawl::Crawl;
use crate::shape::{ID, general_path};

/// What has been learned of one kind of record.
#[derive(Clone, Default)]
pub(super) struct Kind {
    /// Its list. The ways to find and delete a record are filled in as they are learned.
    pub(super) list: Cleanup,
    /// The control that opens the form for a new record, and its words. A form that is always open
    /// has only the words of its own button.
    pub(super) opener: Option<Target>,
    pub(super) opener_words: String,
    /// The title of its list, and the address of the document that shows its form.
    pub(super) title: String,
    pub(super) form_address: String,
    pub(super) columns: Vec<Column>,
    /// The steps of the list's tests of searching, with the marker as their value.
    pub(super) searches: Vec<Vec<Step>>,
    /// The places of links that the crawl did not dare to follow.
    pub(super) avoided_links: BTreeSet<String>,
    /// Those of the records' pages that it opened.
    pub(super) record_pages: BTreeSet<String>,
    /// For a record with no text of its own: the label of the select box that names its marked
    /// parent, and that parent's name.
    pub(super) parent: Option<(String, String)>,
    /// Whether its list is on the page of a marked parent.
    pub(super) is_in_parent: bool,
    pub(super) way_to_edit: Option<&'static [Purpose]>,
    /// The way by which a real record's "Delete" was found.
    pub(super) way_to_delete: Option<&'static [Purpose]>,
    /// Whether the row's link or "View" has turned out to lead to no read-only page.
    pub(super) has_no_page: bool,
    /// What only the row of our own record has, and not one that mentions it.
    pub(super) sign_of_own_row: Option<Target>,
    /// The cell of any row that names its record.
    pub(super) naming_cell: Option<Target>,
    /// Whether the list alone has not shown that the row with the marker is our record's.
    pub(super) is_row_in_doubt: bool,
    /// The steps that make a record, from the load of the list on, and the record's name.
    pub(super) create: Vec<Step>,
    pub(super) name: String,
    /// How many of those steps load the list.
    pub(super) steps_to_load: usize,
}

impl Kind {
    pub(super) fn listed_on(page: &Page, crawl: &Crawl) -> Self {
        let avoided_links = crawl.avoided.iter().map(|(_, link)| place_of(&link.url)).collect();
        let opened = crawl.visits.iter().map(|visit| &visit.place.url);
        let record_pages = opened.filter(|url| url.query().is_none()).map(place_of);
        let record_pages =
            record_pages.filter(|it| it.trim_end_matches('/').ends_with(ID)).collect();
        let list = Cleanup::default().with_path(page.path.clone()).with_open(page.open.clone());
        let searches = page.interactions.iter().filter_map(steps_to_search).collect();
        Self { list, searches, avoided_links, record_pages, ..Self::default() }
    }

    /// All that says what the records are: the list's address, the way there, and the "New" control.
    pub(super) fn words(&self) -> String {
        let targets = self.list.open.iter().filter_map(Step::target).map(Target::to_string);
        let path = crate::shape::decoded(&self.list.path);
        Vec::from_iter([self.opener_words.clone(), path].into_iter().chain(targets)).join(" ")
    }

    /// What one record is called, such as "customer", if the "New" control says so.
    pub(super) fn noun(&self) -> String {
        let rest = List::NewRecordLabels.remove_from(&self.opener_words).to_lowercase();
        let noun = rest.trim_matches(|letter: char| !letter.is_alphanumeric());
        if List::AnyRecordNouns.matches(noun) { String::new() } else { noun.to_owned() }
    }

    /// Whether a select box with this label seems to choose such a record.
    pub(super) fn is_called(&self, label: &str) -> bool {
        let (noun, label) = (self.noun(), label.to_lowercase());
        let said = format!("{} {}", self.title, self.words()).to_lowercase();
        noun == label || (noun.is_empty() && said.contains(&label))
    }

    /// How one is made and deleted, for whoever takes over.
    pub(super) fn describe(&self, form: &Form) -> String {
        let way = self.way_to_delete.unwrap_or_default().iter().map(|purpose| match purpose {
            Purpose::More => "open its menu, ",
            Purpose::Edit => "open its form, ",
            Purpose::Tick => "tick only its row, ",
            _ => "open its page, ",
        });
        let fields = form.fields.iter().map(|field| {
            format!("{}{}", field.label, if field.required { " (required)" } else { "" })
        });
        format!(
            "Make one with \"{}\". To delete it: find its row, {}click its control to delete. Fields: {}",
            self.opener_words,
            String::from_iter(way),
            Vec::from_iter(fields).join(", ")
        )
    }

    /// Whether one can be made with no other marked record.
    pub(super) fn stands_alone(&self) -> bool {
        self.parent.is_none() && !self.is_in_parent
    }

    /// Whether a page is reached through the link of one of these records.
    pub(super) fn leads_to(&self, page: &Page) -> bool {
        let next = page.open.get(self.list.open.len()).and_then(Step::target);
        self.stands_alone()
            && page.path == self.list.path
            && page.open.starts_with(&self.list.open)
            && next.is_some_and(|link| link.href.is_some())
    }

    pub(super) fn column(&self, field: &FormField) -> Option<&Column> {
        self.columns.iter().find(|column| is_same_name(&column.name, &field.label))
    }

    /// Refuses settings, payments and whatever sends something, by their words and by `form_address`.
    pub(super) fn check_words(&self, form_address: &str) -> FlowResult<()> {
        let words = format!("{} {form_address}", self.words());
        match List::ProtectedRecords.matches(&words) {
            true => Err("left alone, since it seems to hold settings, accounts or payments, or to send something".to_owned()),
            false => Ok(()),
        }
    }

    /// Whether the list will show the marker of a record that is made with this form.
    pub(super) fn shows_a_marker(&self, form: &Form) -> bool {
        let mut marked = form.fields.iter().filter(|field| holds_a_marker(field));
        marked.any(|field| {
            let is_its_name =
                field.kind == FieldKind::Text && (field.required || self.columns.is_empty());
            self.column(field).is_some() || is_its_name
        })
    }
}

/// The steps by which a test searches its list, changed to search for the marker.
fn steps_to_search(test: &Interaction) -> Option<Vec<Step>> {
    test.assertions.iter().find(|it| matches!(it, Assertion::ListSearched { .. }))?;
    let steps = test.steps.iter().map(|step| match step {
        Step::CaptureList { .. } => Step::settle(),
        Step::Fill { target, .. } => Step::fill(target.clone(), Cleanup::MARKER),
        other => other.clone(),
    });
    Some(steps.collect())
}

/// Whether a control such as "New label" is about what the address of a list ends with.
pub(super) fn names_the_list(words: &str, address: &str) -> bool {
    let noun = List::NewRecordLabels.remove_from(words).trim().to_lowercase();
    let path = address.split('?').next().unwrap_or(address).trim_end_matches('/');
    !noun.is_empty() && path.rsplit('/').next().is_some_and(|last| last.starts_with(&noun))
}

/// A link's path and route, with their ids left open.
pub(super) fn place_of(link: &Url) -> String {
    let route = link.fragment().and_then(|route| link.join(route).ok());
    [Some(link), route.as_ref()].into_iter().flatten().map(general_path).collect()
}

/// Whether a column or a label is called as a field is, apart from a unit in brackets, or a word
/// before it, as in "Name" and "Customer name".
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| {
        let name = name.split(['(', '（']).next().unwrap_or(name);
        name.trim().replace('_', " ").to_lowercase()
    });
    let ends_with = |long: &str, short: &str| {
        let lead = long.strip_suffix(short).filter(|_| short.chars().count() > 1);
        lead.is_some_and(|lead| !lead.ends_with(|letter: char| letter.is_ascii_alphanumeric()))
    };
    ends_with(&one, &other) || ends_with(&other, &one)
}

/// Refuses a form that sets a password, takes a payment or sends something.
pub(super) fn check_fields(form: &Form) -> FlowResult<()> {
    let is_protected = |field: &&FormField| {
        let is_a_choice = matches!(field.kind, FieldKind::Choice | FieldKind::Radio);
        let needs_a_person =
            field.required && !field.has_value() && List::PersonFields.matches(&field.label);
        let may_send = List::SendingFields.matches(&field.label) && !field.declines_to_send();
        field.kind == FieldKind::Password
            || (is_a_choice && (needs_a_person || may_send))
            || (field.kind != FieldKind::Toggle && List::ProtectedFields.matches(&field.label))
    };
    match form.fields.iter().find(is_protected) {
        Some(field) => Err(format!(
            "left alone, since its field \"{}\" is for a password, a payment or a recipient",
            field.label
        )),
        None => Ok(()),
    }
}
