//! Tells, for each page that lists records, which operations on them are tested and why the others are not.

use e2e_config::{Assertion, Page, SiteConfig};
use e2e_result::{Exploration, Finding, OperationCoverage, RecordKind, RecordOperation};

use super::naming::Namer;
use super::values::RecordNames;
use super::{Drafter, Subject};
use crate::feeds::is_an_overview;
use crate::survey::{FactKind, Survey};

/// What a note in `not_written` begins with if the test that writes lacks only its edit.
const NO_EDIT: &str = "editing is not tested: ";

impl Drafter<'_> {
    /// An entry for each page. Those that are known to list records have one for the list itself;
    /// [`add_coverage`] fills in the rest once all tests are written.
    pub(crate) fn record_kinds(&self, subjects: &[Subject], pages: &[Page]) -> Vec<RecordKind> {
        let (records, values) = (RecordNames::of(self.crawl), self.user_names());
        let namer = Namer { drafter: self, values: &values, records: &records };
        let each = subjects.iter().zip(pages).map(|(subject, page)| {
            let visit = &self.crawl.visits[subject.visit];
            let is_a_list = !self.routes.names_a_record(&visit.place.url)
                && !is_an_overview(visit)
                && lists_records(&visit.snapshot.survey);
            let list = OperationCoverage::tested(RecordOperation::List, vec![page.id.clone()]);
            RecordKind::default()
                .with_page(page.id.clone())
                .with_name(namer.name(visit))
                .with_operations(Vec::from_iter(is_a_list.then_some(list)))
        });
        each.collect()
    }
}

/// Whether a page has a table that is no form's layout, or a list of links to records.
fn lists_records(survey: &Survey) -> bool {
    let own = || survey.facts.iter().filter(|fact| fact.feed.is_none() && !fact.in_dialog);
    let is_a_form = survey.forms.iter().any(|form| form.fields.len() > 2);
    !is_a_form && (own().any(|fact| fact.kind == FactKind::Column) || survey.has_cards_of_records())
}

/// Completes `record_kinds`. `sites` has the new tests, and those that the file has already.
pub(crate) fn add_coverage(notes: &mut Exploration, sites: [&SiteConfig; 2], may_write: bool) {
    let mut kinds = std::mem::take(&mut notes.record_kinds);
    kinds.retain_mut(|kind| {
        let pages = sites.iter().flat_map(|site| &site.pages);
        let pages: Vec<_> = pages.filter(|page| page.id == kind.page).collect();
        let may_write = may_write && !sites[0].read_only;
        let list = List { id: &kind.page, pages, notes, may_write };
        let is_a_list = !kind.operations.is_empty()
            || list.note(&notes.not_read, "").is_some()
            || !list.tests_of(RecordOperation::Search).is_empty()
            || !list.tests_of(RecordOperation::Create).is_empty();
        kind.operations = RecordOperation::ALL.iter().map(|it| list.coverage(*it)).collect();
        is_a_list
    });
    notes.record_kinds = kinds;
}

/// One list's page, as it was just generated and as the site file has it.
struct List<'a> {
    id: &'a str,
    pages: Vec<&'a Page>,
    notes: &'a Exploration,
    may_write: bool,
}

impl List<'_> {
    fn coverage(&self, operation: RecordOperation) -> OperationCoverage {
        match self.tests_of(operation) {
            tests if tests.is_empty() => {
                OperationCoverage::untested(operation, self.why_not(operation))
            }
            tests => OperationCoverage::tested(operation, tests),
        }
    }

    fn tests_of(&self, operation: RecordOperation) -> Vec<String> {
        let covers = |id: &str| match operation {
            RecordOperation::List => id == "columns",
            RecordOperation::Search => id == "search" || id.starts_with("search-"),
            RecordOperation::Filter => id == "filter" || id.starts_with("filter-"),
            RecordOperation::Sort => id.starts_with("sort-"),
            RecordOperation::Paging => id == "next-page",
            RecordOperation::Export => id == "export",
            RecordOperation::View => id == "open-record",
            RecordOperation::Edit if self.note(&self.notes.not_written, NO_EDIT).is_some() => false,
            _ => id == "create-edit-delete",
        };
        let all = self.pages.iter().flat_map(|page| &page.interactions);
        let mut ids: Vec<_> = all
            .filter(|test| covers(&test.id))
            .map(|test| format!("{}/{}", self.id, test.id))
            .collect();
        let mut assertions = self.pages.iter().flat_map(|page| &page.assertions);
        let has_rows = assertions.any(|it| matches!(it, Assertion::ElementCount { .. }));
        ids.extend((operation == RecordOperation::List && has_rows).then(|| self.id.to_owned()));
        ids.sort();
        ids.dedup();
        ids
    }

    fn why_not(&self, operation: RecordOperation) -> String {
        let writing = |prefix| self.note(&self.notes.not_written, prefix);
        let reason = match operation {
            _ if self.pages.is_empty() => "its page has no test; see the findings",
            RecordOperation::List => "it had no rows when it was explored",
            RecordOperation::Create | RecordOperation::Edit | RecordOperation::Delete => {
                writing(NO_EDIT).or(writing("")).unwrap_or(match self.may_write {
                    true => "it has no form for a new record, or one that another list tests",
                    false => "explored without --allow-writes, or in a read-only environment",
                })
            }
            _ => {
                let noted = self.note(&self.notes.not_read, &format!("{}: ", operation.name()));
                noted.unwrap_or("no test for it was written, or none passed when it was replayed")
            }
        };
        reason.to_owned()
    }

    /// The rest of the first note about this page that begins so.
    fn note<'n>(&self, notes: &'n [Finding], prefix: &str) -> Option<&'n str> {
        let mut own = notes.iter().filter(|note| note.page == self.id);
        own.find_map(|note| note.message.strip_prefix(prefix))
    }
}
