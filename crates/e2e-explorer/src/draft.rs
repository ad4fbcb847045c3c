//! Turns a crawl into pages with tests.

mod claims;
mod menu;
mod naming;
mod notes;
mod record_kinds;
mod values;

use e2e_browser::Journal;
use e2e_config::{Assertion, DataRequest, KnownIssue, Page, SiteConfig, escape_template};

use e2e_steps::faults_in;

pub(crate) use self::menu::is_a_menu_link;
use self::naming::Namer;
pub(crate) use self::record_kinds::add_coverage;
use self::values::RecordNames;
use crate::assertions::{Claim, any_heading, choose, tell_apart, title_assertion, url_assertions};
use crate::crawl::Crawl;
use crate::data_requests::depended_on;
use crate::excuses::{describe, excuses};
use crate::interaction::TriedControl;
use crate::names::unique;
use crate::route::Routes;
use crate::shape::path_of;
use crate::survey::{ControlKind, FactKind, Survey};
use crate::symptoms;
use crate::tab::{Place, Snapshot};

/// The subject of one test: a template, and the address and steps that reach it.
pub(crate) struct Subject {
    pub(crate) visit: usize,
    pub(crate) place: Place,
    /// The page as the test's own steps reach it.
    pub(crate) confirmed: Option<Snapshot>,
}

pub(crate) struct Drafter<'a> {
    pub(crate) crawl: &'a Crawl,
    pub(crate) routes: &'a Routes<'a>,
    pub(crate) site: &'a SiteConfig,
    pub(crate) username: Option<&'a str>,
}

impl Drafter<'_> {
    /// One page for each subject, in the same order. A page that shows nothing stable has no assertions.
    pub(crate) fn pages(&self, subjects: &[Subject]) -> Vec<Page> {
        let (records, user_names) = (RecordNames::of(self.crawl), self.user_names());
        let values: Vec<_> =
            subjects.iter().map(|subject| self.values_around(subject, &user_names)).collect();
        let claims: Vec<_> = subjects
            .iter()
            .zip(&values)
            .map(|(subject, values)| self.claims(subject, values, &records))
            .collect();
        let mut ids: Vec<String> = Vec::new();
        let each = subjects.iter().enumerate().map(|(at, subject)| {
            let others: Vec<_> = claims
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != at)
                .map(|(_, claims)| &claims[..])
                .collect();
            let namer = Namer { drafter: self, values: &values[at], records: &records };
            let mut page = self.page(subject, &namer, &claims[at], &others);
            if let Some(words) = namer.distinction(subject)
                && ids.contains(&page.id)
                && !page.id.contains(&words)
            {
                page.id = format!("{}-{words}", page.id);
            }
            ids.push(page.id.clone());
            if !page.assertions.is_empty() {
                page.assertions.extend(self.menu_links(subject, subjects));
            }
            page
        });
        each.collect()
    }

    fn page(
        &self,
        subject: &Subject,
        namer: &Namer<'_>,
        claims: &[Claim],
        others: &[&[Claim]],
    ) -> Page {
        let (visit, values) = (&self.crawl.visits[subject.visit], namer.values);
        let of_record = self.routes.names_a_record(&visit.place.url);
        let mut chosen = choose(claims, of_record);
        tell_apart(&mut chosen, claims, others);
        let surveys = self.surveys(subject);
        let mut content: Vec<_> = chosen.iter().map(|claim| claim.assertion.clone()).collect();
        let dialog = visit.snapshot.survey.dialog.as_ref().filter(|dialog| dialog.frames_a_page);
        content.extend(dialog.map(|dialog| Assertion::element_visible(dialog.target.clone())));
        let headed = dialog.is_none()
            && surveys
                .iter()
                .all(|survey| survey.facts.iter().any(|fact| fact.kind == FactKind::Heading));
        if headed && chosen.iter().all(|claim| claim.kind != FactKind::Heading) {
            content.insert(0, any_heading());
        }
        let mut assertions = Vec::new();
        if !content.is_empty() {
            let shown_at = subject.confirmed.as_ref().unwrap_or(&visit.snapshot);
            assertions.extend(url_assertions(
                &self.crawl.frontier.shapes,
                self.site,
                &shown_at.url,
            ));
            let mut names = values.to_vec();
            if self.crawl.frontier.shapes.of(&shown_at.url).is_record() {
                names.extend(surveys.iter().flat_map(|survey| &survey.data_in_title).cloned());
            }
            let in_title = namer.records.names_in(&shown_at.survey.title, visit);
            names.extend(in_title.map(str::to_owned));
            assertions.extend(title_assertion(&surveys, &names));
            assertions.append(&mut content);
        }

        let snapshots = self.snapshots(subject);
        let mut known_issues =
            self.excuses(snapshots.iter().map(|snapshot| &snapshot.journal), &[]);
        let data_requests = depended_on(&snapshots, values, self.site);
        let shown = symptoms::PageChecks::of(&snapshots);
        known_issues.extend(shown.excuses.iter().cloned());
        let mut interactions: Vec<e2e_config::Interaction> = Vec::new();
        // One record's buttons may depend on its state, so another record must have them too.
        let others: Vec<_> = self
            .snapshots(subject)
            .into_iter()
            .filter(|snapshot| {
                snapshot.url != visit.snapshot.url && !snapshot.survey.controls.is_empty()
            })
            .collect();
        let is_general = |tried: &&TriedControl| {
            let has_it = |snapshot: &&Snapshot| {
                tried.control.in_chrome
                    || snapshot
                        .survey
                        .controls
                        .iter()
                        .any(|control| control.key == tried.control.key)
            };
            !of_record
                || tried.control.kind == ControlKind::Tab
                || (!others.is_empty() && others.iter().all(has_it))
        };
        for tried in visit.interactions.iter().filter(is_general) {
            if let Some(mut test) = tried.test(values, of_record) {
                test.id = unique(&test.id, |id| interactions.iter().any(|other| other.id == *id));
                namer.describe_interaction(tried, &mut test);
                test.known_issues = self.excuses([&tried.after.journal], &known_issues);
                test.data_requests = self.asked_by(tried, values);
                symptoms::forbid_after_steps(
                    &mut test,
                    &shown.forbidden,
                    &known_issues,
                    &tried.after.symptoms,
                );
                interactions.push(test);
            }
        }
        let path = subject
            .place
            .url
            .as_str()
            .strip_prefix(self.site.base_url.trim_end_matches('/'))
            .unwrap_or(path_of(&subject.place.url));
        Page::default()
            .with_id(namer.id(subject))
            .with_description(Some(namer.description(subject, &chosen)))
            .with_path(escape_template(path))
            .with_read_only(true)
            .with_open(subject.place.steps.clone())
            .with_assertions(assertions)
            .with_data_requests(data_requests)
            .with_must_not_show(shown.forbidden)
            .with_styled(shown.styled)
            .with_known_issues(known_issues)
            .with_interactions(interactions)
    }

    /// The requests for data that an interaction's steps send, and not the load before them.
    fn asked_by(&self, tried: &TriedControl, values: &[String]) -> Vec<DataRequest> {
        let mut after = tried.after.clone();
        let loaded = tried.before.journal.requests.len().min(after.journal.requests.len());
        let on_load: Vec<_> = after.journal.requests.drain(..loaded).collect();
        // A poll's next round may or may not fall within the steps.
        after.journal.requests.retain(|new| on_load.iter().all(|old| old.identity != new.identity));
        depended_on(&[&after], values, self.site)
    }

    /// Every snapshot of the subject's template: in other sessions and, for a record's page, of other records.
    fn snapshots<'s>(&'s self, subject: &'s Subject) -> Vec<&'s Snapshot> {
        let own = &self.crawl.visits[subject.visit];
        let shapes = &self.crawl.frontier.shapes;
        let samples = self.crawl.visits.iter().filter(|other| {
            other.same_as == Some(subject.visit)
                && self.routes.names_a_record(&own.place.url)
                && shapes.of(&other.place.url) == shapes.of(&own.place.url)
        });
        subject
            .confirmed
            .iter()
            .chain([&own.snapshot])
            .chain(&own.again)
            .chain(samples.map(|other| &other.snapshot))
            .collect()
    }

    fn surveys<'s>(&'s self, subject: &'s Subject) -> Vec<&'s Survey> {
        self.snapshots(subject).into_iter().map(|snapshot| &snapshot.survey).collect()
    }

    fn excuses<'j>(
        &self,
        journals: impl IntoIterator<Item = &'j Journal>,
        known: &[KnownIssue],
    ) -> Vec<KnownIssue> {
        let faults = journals.into_iter().flat_map(|journal| faults_in(journal, self.site));
        let mut entries = excuses(faults, self.site.known_issues.iter().chain(known));
        entries.sort_by_key(describe);
        entries
    }
}
