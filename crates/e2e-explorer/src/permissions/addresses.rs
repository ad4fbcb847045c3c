//! The pages, downloads and requests for data that the explored account reached, as `request` steps.

use std::collections::{BTreeMap, BTreeSet};

use e2e_browser::RequestKind;
use e2e_config::{Page, Request, Step, escape_template};
use e2e_guard::{Risk, is_named_for_login, risk_of_url};
use e2e_steps::{SiteScope, answered_well, graphql_operation};
use e2e_vocabulary::List;
use serde_json::{Map, Value};
use url::Url;

use super::urls::{absent_like, as_asked, is_passing, place_of, with};
use crate::draft::{Drafter, Subject};
use crate::lifecycle::FormRequests;
use crate::links::SkipReason;
use crate::lists::ListTests;
use crate::privacy::Privacy;
use crate::proposals::pattern_for;
use crate::shape::{ID, Part, decoded, essential, is_id, path_of};
use crate::tab::Snapshot;

const MOST_ADDRESSES: usize = 500;
/// One record may be public, or the other account's own, and the next not.
const MOST_OF_A_KIND: usize = 3;

/// One kind of request, with the values of one that was really sent.
pub(super) struct ReachedAddress {
    /// The same for addresses that differ only in their record.
    pub(super) kind: usize,
    pub(super) is_data: bool,
    pub(super) request: Request,
    /// The id of the first page that has it.
    pub(super) page: String,
    pub(super) record: Option<AddressedRecord>,
}

/// The record that an address is about.
pub(super) struct AddressedRecord {
    /// The same request about a record that does not exist, if one can be made.
    pub(super) absent: Option<Request>,
    /// Steps for the record's page that ask the same about whichever record that page shows: a
    /// capture, and the request.
    pub(super) from_its_page: Option<(Step, Request)>,
}

impl ReachedAddress {
    /// Whether it holds the explored account's name, which no other account's test can know.
    pub(super) fn names_the_user(&self) -> bool {
        serde_json::to_string(&self.request).is_ok_and(|json| json.contains("${auth."))
    }
}

/// A request as the browser sent it.
struct Sent<'a> {
    is_data: bool,
    method: &'a str,
    url: Url,
    body: &'a str,
    operation: Option<String>,
}

/// One address of each kind, or a few if it names a record. `pages` has the page of each subject.
pub(super) fn addresses_of(
    drafter: &Drafter<'_>,
    subjects: &[Subject],
    pages: &[Page],
    (lists, forms): (&ListTests, &FormRequests),
    privacy: &Privacy<'_>,
) -> Vec<ReachedAddress> {
    let collector =
        Collector { drafter, privacy, names: drafter.crawl.frontier.shapes.names().collect() };
    let mut kinds: BTreeMap<_, (usize, Vec<_>)> = BTreeMap::new();
    let mut addresses = Vec::new();
    let each = subjects.iter().zip(pages).enumerate();
    for (at, (subject, page)) in each.filter(|(_, (_, page))| !page.assertions.is_empty()) {
        let visits = &drafter.crawl.visits;
        let own = subject.confirmed.iter().chain([&visits[subject.visit].snapshot]);
        let after_controls = visits[subject.visit].interactions.iter().map(|tried| &tried.after);
        let samples = visits.iter().filter(|other| other.same_as == Some(subject.visit));
        let snapshots = own.chain(after_controls).chain(samples.map(|other| &other.snapshot));
        let sent = snapshots.flat_map(|it| collector.sent_by(it).map(|sent| (sent, &it.url)));
        let list_at = &visits[subject.visit].snapshot.url;
        let by_form = forms.get(&page.id).into_iter().flat_map(|it| collector.sent_among(it));
        let by_lists = collector.sent_among(lists.requests_of(at)).chain(by_form);
        let by_lists = by_lists.map(|sent| (sent, list_at));
        for (sent, shown_at) in sent.chain(by_lists).filter(|(it, _)| collector.is_harmless(it)) {
            let (next, records) = (kinds.len(), collector.records_in(&sent.url));
            let (kind, seen) = kinds.entry(collector.kind_of(&sent)).or_insert((next, vec![]));
            if seen.len() < MOST_OF_A_KIND && !seen.contains(&records) {
                seen.push(records);
                addresses.extend(collector.address(&sent, *kind, page, shown_at));
            }
        }
    }
    addresses.truncate(MOST_ADDRESSES);
    addresses
}

struct Collector<'a> {
    drafter: &'a Drafter<'a>,
    privacy: &'a Privacy<'a>,
    names: BTreeSet<String>,
}

impl<'a> Collector<'a> {
    /// The page itself, the downloads that it links to, and what it asked for.
    fn sent_by(&self, snapshot: &'a Snapshot) -> impl Iterator<Item = Sent<'a>> {
        let get = |url, is_data| Sent {
            is_data,
            method: "GET",
            url: as_asked(url),
            body: "",
            operation: None,
        };
        let downloads = snapshot.survey.links.iter().filter(|link| {
            link.judgement.skip_reason == Some(SkipReason::RiskyWords(Risk::Downloads))
                && risk_of_url(&link.url) == Some(Risk::Downloads)
        });
        let page = std::iter::once(get(&snapshot.url, false));
        let requests = self.sent_among(&snapshot.journal.requests);
        page.chain(requests).chain(downloads.map(move |link| get(&link.url, true)))
    }

    /// The requests for pages, files and data that succeeded.
    fn sent_among(&self, requests: &'a [e2e_browser::Request]) -> impl Iterator<Item = Sent<'a>> {
        let polls = &self.drafter.site.background_requests;
        let requests = requests.iter().filter(|it| {
            matches!(it.kind, RequestKind::Data | RequestKind::Document)
                && answered_well(it)
                && !polls.iter().any(|pattern| pattern.covers(&it.url))
        });
        requests.map(|it| Sent {
            is_data: it.kind == RequestKind::Data || !it.media_type.contains("html"),
            method: &it.method,
            url: as_asked(&it.url),
            body: &it.body,
            operation: graphql_operation(it),
        })
    }

    fn is_harmless(&self, sent: &Sent<'_>) -> bool {
        let site = self.drafter.site;
        let is_listed = || site.safe_requests.iter().any(|safe| safe.path.matches(&sent.url));
        SiteScope::of(site).holds(&sent.url)
            && !is_named_for_login(&sent.url)
            && risk_of_url(&sent.url) != Some(Risk::SignsOut)
            && (sent.method == "GET" || sent.operation.is_some() || is_listed())
    }

    /// The same for requests that differ only in their record, or in how they page, sort and filter.
    fn kind_of(&self, sent: &Sent<'_>) -> (String, Option<String>) {
        let url = sent.url.clone();
        let general = self.records_in(&url).into_iter().fold(url, |url, it| with(&url, &it, "0"));
        // An export is often the list's address with a field such as `format=csv`.
        let is_a_download = risk_of_url(&general) == Some(Risk::Downloads);
        let (origin, pattern) = (general.origin().ascii_serialization(), pattern_for(&general));
        (
            format!("{} {origin}{pattern} {is_a_download} {}", sent.method, sent.is_data),
            sent.operation.clone(),
        )
    }

    fn address(
        &self,
        sent: &Sent<'_>,
        kind: usize,
        page: &Page,
        shown_at: &Url,
    ) -> Option<ReachedAddress> {
        let url = sent.url.clone();
        let request = self.request(sent, &url)?;
        let own = self.records_in(&url);
        let has_id_field =
            |fields: &Map<String, Value>| fields.keys().any(|it| List::IdFields.has(it));
        let in_body = request.json.as_ref().map(|json| json.get("variables").unwrap_or(json));
        let in_body = in_body.and_then(Value::as_object).or(request.form.as_ref());
        let record = match own.last() {
            Some(id) => Some(AddressedRecord {
                absent: self.request(sent, &with(&url, id, &absent_like(id))),
                from_its_page: (own.len() == 1 && !page.open.is_empty())
                    .then(|| self.about_the_record_at(shown_at, id, sent, &url))
                    .flatten(),
            }),
            None if in_body.is_some_and(has_id_field) => {
                Some(AddressedRecord { absent: None, from_its_page: None })
            }
            None => None,
        };
        Some(ReachedAddress { kind, is_data: sent.is_data, request, page: page.id.clone(), record })
    }

    fn about_the_record_at(
        &self,
        page: &Url,
        id: &str,
        sent: &Sent<'_>,
        url: &Url,
    ) -> Option<(Step, Request)> {
        const MARK: &str = "RECORD-OF-THE-PAGE";
        if self.records_in(page) != [id] {
            return None;
        }
        let marked = with(page, id, MARK);
        let before = path_of(&marked).split_once(MARK)?.0;
        let regex = escape_template(&format!("{}([^/?#&]+)", regex::escape(before)));
        let capture = serde_json::json!({ "action": "capture", "name": "record", "regex": regex });
        let mut request = self.request(sent, &with(url, id, MARK))?;
        request.path = request.path.replace(MARK, "${vars.record}");
        Some((serde_json::from_value(capture).ok()?, request))
    }

    /// The ids and names of records in an address, as they are written.
    fn records_in(&self, url: &Url) -> Vec<String> {
        let (shapes, routes) = (&self.drafter.crawl.frontier.shapes, self.drafter.routes);
        let is_pinned = routes.pinned_record(url).is_some();
        let in_path = shapes.labelled(url).into_iter().filter(|(written, part)| match part {
            Part::Id => true,
            Part::Name(_) => !is_pinned,
            Part::Word(_) => !is_pinned && self.names.contains(&decoded(written)),
        });
        let (url, fields) = (essential(url), shapes.of(url).fields);
        let in_query = path_of(&url).split(['?', '&']).skip(1).filter_map(|it| it.split_once('='));
        let in_query = in_query.filter(|(name, value)| {
            // A field such as `ids[]` may name several.
            fields.get(*name).is_some_and(|it| it == ID)
                || (List::IdFields.has(decoded(name).trim_end_matches("[]")) && is_id(value))
        });
        let all = in_path.map(|(written, _)| written).chain(in_query.map(|(_, value)| value));
        all.map(str::to_owned).collect()
    }

    /// `None` if it would hold a secret, or its body cannot be written down.
    fn request(&self, sent: &Sent<'_>, url: &Url) -> Option<Request> {
        let (origin, path) = place_of(url, self.drafter.site)?;
        let mut request = Request::default().with_origin(origin).with_path(escape_template(&path));
        request.method = (sent.method != "GET").then(|| sent.method.to_owned());
        let body = escape_template(sent.body);
        if body.starts_with(['{', '[']) {
            request.json = Some(serde_json::from_str(&body).ok()?);
        } else if body.starts_with("--") {
            return None;
        } else if !body.is_empty() {
            let fields = url::form_urlencoded::parse(sent.body.as_bytes());
            let fields = fields.map(|(name, it)| (name.into_owned(), escape_template(&it).into()));
            request.form = Some(fields.collect());
        }
        request.json.iter_mut().for_each(drop_passing_fields_in);
        request.form.iter_mut().for_each(drop_passing_fields);
        let mut page = Page::default().with_open(vec![request.into()]);
        self.privacy.clean_page(&mut page);
        page.open.first()?.as_request().cloned()
    }
}

/// Takes out the fields that hold for one request or one session only, such as tokens, at any depth.
fn drop_passing_fields(fields: &mut Map<String, Value>) {
    fields.retain(|name, value| !is_passing(name, &e2e_config::spelled(value)));
    fields.values_mut().for_each(drop_passing_fields_in);
}

fn drop_passing_fields_in(value: &mut Value) {
    match value {
        Value::Object(fields) => drop_passing_fields(fields),
        Value::Array(items) => items.iter_mut().for_each(drop_passing_fields_in),
        _ => {}
    }
}
