//! Narrows what a page showed to what it will show with other records too.

use super::values::RecordNames;
use super::{Drafter, Subject};
use crate::assertions::{Claim, claims_of, lasting_claims};
use crate::feeds::is_a_feed;
use crate::shape::Part;
use crate::survey::{FactKind, Survey};

impl Drafter<'_> {
    /// What can be asserted of a subject. Of a page in a dialog, that is only what the dialog adds.
    pub(super) fn claims(
        &self,
        subject: &Subject,
        values: &[String],
        records: &RecordNames,
    ) -> Vec<Claim> {
        let visit = &self.crawl.visits[subject.visit];
        let mut claims = lasting_claims(&self.surveys(subject), values);
        if !self.routes.names_a_record(&visit.place.url) {
            add_late_tables(&mut claims, &self.surveys(subject), values);
        }
        records.remove_from(&mut claims, visit);
        // The passages on a page of activity tell what has happened lately.
        let is_no_passage = |claim: &Claim| claim.kind != FactKind::Text;
        if is_a_feed(visit) && claims.iter().any(is_no_passage) {
            claims.retain(is_no_passage);
        }
        // A link such as "Watch" turns into its opposite when someone uses it.
        let avoided = self.crawl.avoided.iter().filter(|(at, _)| *at == subject.visit);
        // One to a record shows its name, in a sidebar too.
        let links = visit.snapshot.survey.links.iter();
        let to_records = links.filter(|it| self.is_another_record(&it.url, &visit.snapshot.url));
        let changing: Vec<_> =
            avoided.map(|(_, link)| link).chain(to_records).map(|link| &link.text).collect();
        claims.retain(|claim| claim.kind != FactKind::Nav || !changing.contains(&&claim.words));
        if self.routes.names_a_record(&visit.place.url) {
            // A sentence describes this record's present state, and may change.
            let is_sentence = |claim: &Claim| {
                claim.kind == FactKind::Text && claim.words.ends_with(['.', '。', '!', '！'])
            };
            if !claims.iter().all(is_sentence) {
                claims.retain(|claim| !is_sentence(claim));
            }
            // A link to another record shows that record's name. It is data even if every sample had it,
            // as when all the orders seen are one customer's.
            let links = visit
                .snapshot
                .survey
                .links
                .iter()
                .filter(|link| self.is_another_record(&link.url, &visit.snapshot.url));
            let names: Vec<_> = links.map(|link| &link.text).collect();
            claims.retain(|claim| !names.contains(&&claim.words));
            let may_be_empty: Vec<_> = (self.surveys(subject).into_iter())
                .flat_map(|survey| about_lists_of_records(claims_of(survey, values)))
                .map(|claim| claim.assertion)
                .collect();
            // A new record has nothing in its lists yet. They are asserted only if nothing else can be.
            let lasts = |claim: &Claim| !may_be_empty.contains(&claim.assertion);
            if claims.iter().any(|claim| claim.kind != FactKind::Nav && lasts(claim)) {
                claims.retain(lasts);
            }
        }
        if let Some(below) = visit.parent.filter(|_| visit.snapshot.survey.has_a_page_in_a_dialog())
        {
            let old = claims_of(&self.crawl.visits[below].snapshot.survey, values);
            claims.retain(|claim| old.iter().all(|known| known.assertion != claim.assertion));
        }
        claims
    }

    fn is_another_record(&self, link: &url::Url, page: &url::Url) -> bool {
        let (parts, own) =
            (self.crawl.frontier.shapes.labelled(link), crate::shape::parts_of(page));
        parts.last().is_some_and(|(written, part)| {
            *part == Part::Id && !own.iter().any(|own| own == written)
        })
    }
}

/// The claims about lists of other records, with their headings and columns, which an empty list often lacks.
fn about_lists_of_records(mut claims: Vec<Claim>) -> Vec<Claim> {
    let tables = claims.iter().filter(|claim| claim.kind == FactKind::Rows && claim.lists_records);
    let tables: Vec<_> = tables.map(|claim| claim.group).collect();
    let is_a_column =
        |claim: &&Claim| claim.kind == FactKind::Column && tables.contains(&claim.group);
    let columns: Vec<_> = claims.iter().filter(is_a_column).map(|it| it.words.clone()).collect();
    claims.retain(|claim| {
        claim.lists_records
            || claim.in_list_section
            || (matches!(claim.kind, FactKind::Column | FactKind::Text)
                && columns.contains(&claim.words))
    });
    claims
}

/// Adds the columns and rows of a table that one look at the page came too early for. Replay waits for them.
fn add_late_tables(claims: &mut Vec<Claim>, surveys: &[&Survey], values: &[String]) {
    for kind in [FactKind::Column, FactKind::Rows] {
        let shows_it = |survey: &&Survey| survey.facts.iter().any(|fact| fact.kind == kind);
        let showing: Vec<_> = surveys.iter().copied().filter(shows_it).collect();
        if showing.len() < surveys.len() {
            let late = lasting_claims(&showing, values).into_iter();
            claims.extend(late.filter(|claim| claim.kind == kind));
        }
    }
}
