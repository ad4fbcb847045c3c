//! The operations that list records, by GET or by POST, and where an answer has them.

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_guard::WriteGuard;
use e2e_values::words::{is_listed, terms};
use e2e_vocabulary::List;
use serde_json::Value;

use crate::answer::selector;
use crate::api::Api;
use crate::profile::same_noun;
use crate::schema::{Schema, Schemas};

/// How many objects may be around a list, as in `{"data": {"page": {"list": []}}}`.
const DEEPEST: usize = 3;

impl Api {
    /// Whether an operation is a POST that only reads. Its path must end in a word such as `list` or
    /// `count`, and the write guard must agree. A name such as `get_runs` is not enough: a worker
    /// that asks for work is often noted as alive.
    pub(crate) fn reads_by_post(&self, at: usize) -> bool {
        let (operation, profile) = (&self.operations()[at], &self.profiles[at]);
        let last = profile.shape.rsplit('/').next().unwrap_or_default();
        let is_named = e2e_vocabulary::words_of(last)
            .last()
            .is_some_and(|word| word == "count" || is_listed(List::ListingVerbs, word));
        let address = format!("http://site.invalid{}", profile.shape.replace("{}", "1"));
        let is_trusted = |url| {
            let (method, body) = ("POST".to_owned(), "{}".to_owned());
            let request = OutgoingRequest {
                method,
                url,
                kind: RequestKind::Data,
                body,
                method_override: None,
            };
            WriteGuard::candidate(&request).is_some()
        };
        operation.method == "POST"
            && is_named
            && !profile.creates
            && operation.status != 201
            && self.is_described_as_a_read(at, last)
            && address.parse().is_ok_and(is_trusted)
    }

    /// Whether all that is said of a POST fits a read. `POST /black-list` may well add to one.
    fn is_described_as_a_read(&self, at: usize, last: &str) -> bool {
        let (operation, named) = (&self.operations()[at], &self.catalogue.schemas);
        let summary = &operation.summary;
        let says_so = match terms(summary).first().filter(|first| first.is_ascii()) {
            Some(first) => is_listed(List::ReadingSummaries, first),
            None => {
                List::ReadingSummaries.is_in(summary)
                    && ![List::Writes, List::Creates].iter().any(|list| list.begins(summary))
            }
        };
        let words = e2e_vocabulary::words_of(last);
        let is_all_verbs = words.iter().all(|word| List::ReadingRequests.has(word));
        let has_a_list =
            operation.answer.as_ref().is_some_and(|answer| holds_a_list(answer, named, DEEPEST));
        says_so || (summary.is_empty() && (has_a_list || (is_all_verbs && last != "page")))
    }

    /// The operations that list the records which another one makes.
    pub(crate) fn lists_of(&self, creator: usize) -> Vec<usize> {
        let made = &self.profiles[creator];
        let above = made.collection.rsplit_once('/').map_or("", |(above, _)| above);
        let beside = self.index.in_collection(above).iter();
        let beside = beside.filter(|at| same_noun(&self.profiles[**at].noun, &made.noun));
        let lists = |at: &usize| {
            let operation = &self.operations()[*at];
            let names_a_record = (self.inputs(*at).iter())
                .any(|it| it.required && crate::source::noun_in(it.key()).is_empty());
            (self.profiles[*at].lists && operation.is_read() || self.reads_by_post(*at))
                && operation.origin == self.operations()[creator].origin
                && !names_a_record
        };
        self.index
            .in_collection(&made.collection)
            .iter()
            .chain(beside)
            .copied()
            .filter(lists)
            .collect()
    }
}

fn holds_a_list(schema: &Schema, named: &Schemas, depth: usize) -> bool {
    let whole = schema.resolved(named);
    let is_in_a_field = |(_, field): &(String, Schema)| holds_a_list(field, named, depth - 1);
    whole.items.is_some() || (depth > 0 && whole.fields.iter().any(is_in_a_field))
}

/// The JSONPath of the list that an answer is, or that it only wraps, and its items.
pub(crate) fn records_in<'a>(body: &'a Value, noun: &[String]) -> Option<(String, &'a [Value])> {
    let (mut path, mut value) = ("$".to_owned(), body);
    for _ in 0..=DEEPEST {
        if let Value::Array(items) = value {
            return Some((path, items));
        }
        let fields = value
            .as_object()
            .filter(|it| !["id", "uuid"].iter().any(|key| it.contains_key(*key)))?;
        let holders =
            Vec::from_iter(fields.iter().filter(|(_, it)| it.is_array() || it.is_object()));
        let wraps = |key: &str| {
            same_noun(&terms(key), noun) || is_listed(List::EnvelopeKeys, &terms(key).concat())
        };
        let is_a_count = |it: &Value| it.is_number() || it.is_boolean() || it.is_array();
        let only =
            holders.first().filter(|_| holders.len() == 1 && fields.values().all(is_a_count));
        let named =
            holders.iter().filter(|(key, _)| wraps(key)).max_by_key(|(_, it)| it.is_array());
        let (key, inner) = named.or(only)?;
        (path, value) = (path + &selector(key), inner);
    }
    None
}
