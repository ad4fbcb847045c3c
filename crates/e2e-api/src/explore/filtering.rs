//! The tests that a list's filters and its search leave out what they should.

use std::collections::BTreeMap;

use e2e_config::{Capture, Check, Conversion, Request};
use e2e_values::words::{folded, terms};
use e2e_values::{Kind, literal};
use e2e_vocabulary::List;
use serde_json::{Value, json};

use super::Explorer;
use super::paging::key_of;
use super::reaching::Reached;
use super::suite::Draft;
use super::trial::{exists, in_filter, variable};
use crate::answer::selector;
use crate::catalogue::Place;
use crate::input::Input;
use crate::profile::same_noun;
use crate::source::noun_in;

const MOST_TRIED: usize = 16;
const MOST_TESTS: usize = 6;
const MOST_CHOICES: usize = 4;
/// No record has this text.
const NONSENSE: &str = "e2enosuchtext";
/// The fields by which a filter may name a record that the listed one refers to.
const REFERENCE_KEYS: [&str; 5] = ["id", "name", "title", "login", "username"];

/// An input that may filter, and the name of the field that it is about.
struct Filter {
    input: Input,
    subject: String,
}

/// A value of a listed record that a filter may go by.
struct Attribute {
    /// The rest of the JSONPath of its field, and of its key there if the field is another record.
    field: String,
    key: String,
    /// Whether the field is a list.
    is_several: bool,
    sample: Value,
}

impl Attribute {
    /// The JSONPath of the records that do not have this value.
    fn others(&self, list: &str, value: &str) -> String {
        let Self { field, key, .. } = self;
        match self.is_several {
            true => format!("{list}[?!@{field}[?@{key} == {value}]]"),
            false => format!("{list}[?@{field}{key} != {value}]"),
        }
    }
}

impl Explorer<'_> {
    pub(super) async fn filter_tests(&self, reached: &Reached) -> Vec<Draft> {
        let (at, mut drafts) = (reached.route.node.operation, Vec::new());
        let Some((list, records)) =
            reached.list.as_ref().filter(|(_, records)| !records.is_empty())
        else {
            return drafts;
        };
        let is_relevant =
            |filter: &Filter| is_a_search(filter) || !attributes(filter, records).is_empty();
        for filter in self.filters(reached).into_iter().filter(is_relevant).take(MOST_TRIED) {
            if drafts.len() >= MOST_TESTS {
                break;
            }
            let (mut kind, mut steps) = ("search", None);
            if is_a_search(&filter) {
                steps = self.search_steps(reached, &filter, (list, records)).await;
            }
            if steps.is_none() {
                (kind, steps) =
                    ("filter", self.filter_steps(reached, &filter, (list, records)).await);
            }
            let description = format!(
                "{} leaves out the records that {} does not fit",
                self.api.key(at),
                filter.input.name
            );
            let draft = Draft::new(at, &format!("{kind} {}", filter.subject), description);
            drafts.extend(steps.map(|steps| Draft { steps, ..draft }));
        }
        drafts
    }

    /// The optional inputs of a list. In a body, one may lie below the kind of record and above an
    /// operator, as in `{"flows": {"name": {"any": […]}}}`.
    fn filters(&self, reached: &Reached) -> Vec<Filter> {
        let (at, named) = (reached.route.node.operation, &self.api.catalogue.schemas);
        let is_open = |input: &&Input| {
            let outer = input
                .json_path
                .first()
                .and_then(Option::as_deref)
                .filter(|_| input.json_path.len() > 1);
            let is_about_others = outer.is_some_and(|outer| {
                e2e_guard::is_plural(outer)
                    && !List::QueryFields.has(outer)
                    && !same_noun(&terms(outer), &self.api.profiles[at].noun)
            });
            matches!(input.place, Place::Query | Place::Body)
                && (!input.required || input.json_path.len() > 1)
                && !is_about_others
                && !List::PagingFields.has(input.key())
                && !e2e_secrets::is_secret_name(input.key())
        };
        let each = self.api.inputs(at).iter().filter(is_open).filter_map(|input| {
            let subject = input.key().to_owned();
            if input.schema.is_scalar() {
                let outer = input
                    .json_path
                    .iter()
                    .flatten()
                    .rev()
                    .nth(1)
                    .filter(|_| List::FilterOperators.has(&subject));
                return Some(Filter {
                    input: input.clone(),
                    subject: outer.cloned().unwrap_or(subject),
                });
            }
            let mut operators = input.schema.fields.iter().filter(|_| input.json_path.len() > 1);
            let (key, schema) = operators.find(|(key, _)| List::FilterOperators.has(key))?;
            let schema = schema.resolved(named);
            let item = schema.items.as_ref().map(|item| item.resolved(named));
            let input = Input {
                name: format!("{}.{key}", input.name),
                json_path: [&input.json_path[..], &[Some(key.clone())]].concat(),
                min_items: item.as_ref().map(|_| 1),
                schema: item.unwrap_or(schema),
                ..input.clone()
            };
            Some(Filter { input, subject })
        });
        each.collect()
    }

    /// A text that no record has finds nothing, and a record's own name finds it.
    async fn search_steps(
        &self,
        reached: &Reached,
        filter: &Filter,
        (list, records): (&str, &[Value]),
    ) -> Option<Vec<Request>> {
        let search = |text: &str, check| {
            reached
                .route
                .request(self, &[(&filter.input, text.into())])
                .with_assertions(vec![check])
        };
        let nothing = search(NONSENSE, exists(&format!("{list}[0]"), false));
        let (key, sample) = key_of(records)?;
        let mut names = [filter.subject.as_str(), "name", "title", "login", "username"].into_iter();
        let name =
            names.find(|name| records[0][*name].as_str().is_some_and(|text| !text.is_empty()));
        let capture =
            |name: &str, rest: &str| (name.to_owned(), Capture::Path(format!("{list}[0]{rest}")));
        let finding = name.map(|name| {
            let is_found =
                exists(&format!("{list}[?@{key} == {}]", in_filter("wanted", sample)), true);
            let taking = reached.taking(
                self,
                [
                    capture("wanted", &key),
                    ("text".to_owned(), filled(format!("{list}[0]{}", selector(name)))),
                ]
                .into(),
            );
            [taking, vec![search(&variable("text"), is_found), nothing.clone()]].concat()
        });
        let plain =
            [reached.taking(self, [capture("wanted", &key)].into()), vec![nothing]].concat();
        for steps in finding.into_iter().chain([plain]) {
            if self.read(&steps).await.has_passed() {
                return Some(steps);
            }
        }
        None
    }

    /// Every record that is listed has the value that was asked for, which is not so without the filter.
    async fn filter_steps(
        &self,
        reached: &Reached,
        filter: &Filter,
        (list, records): (&str, &[Value]),
    ) -> Option<Vec<Request>> {
        let choices = match filter.input.schema.kind {
            Kind::Boolean => vec![json!(true), json!(false)],
            _ => filter.input.schema.choices.iter().take(MOST_CHOICES).cloned().collect(),
        };
        for attribute in attributes(filter, records) {
            let none_but = |value: &str| {
                Check::default()
                    .with_json(Some(attribute.others(list, value)))
                    .with_count(Some(0.into()))
            };
            let first = if attribute.is_several { "[0]" } else { "" };
            let path = format!("{list}[0]{}{first}{}", attribute.field, attribute.key);
            let wanted =
                if attribute.sample.is_string() { filled(path) } else { Capture::Path(path) };
            let before = reached.taking(self, BTreeMap::from([("wanted".to_owned(), wanted)]));
            let own = vec![
                exists(&format!("{list}[0]"), true),
                none_but(&in_filter("wanted", &attribute.sample)),
            ];
            // A list may leave out some records by itself, such as closed ones, which only a choice shows.
            let chosen = choices
                .iter()
                .map(|choice| (literal(choice), vec![none_but(&literal(choice).to_string())]));
            for (value, checks) in [(variable("wanted").into(), own)].into_iter().chain(chosen) {
                let steps = |values: &[(&Input, Value)]| {
                    [
                        before.clone(),
                        vec![reached.route.request(self, values).with_assertions(checks.clone())],
                    ]
                    .concat()
                };
                let unfiltered = self.read(&steps(&[])).await;
                let can_fail = unfiltered.is_complete && !unfiltered.has_passed();
                let steps = steps(&[(&filter.input, value)]);
                if can_fail && self.read(&steps).await.has_passed() {
                    return Some(steps);
                }
            }
        }
        None
    }
}

/// Captures a text. An empty one filters nothing, so the next record is tried.
fn filled(path: String) -> Capture {
    Conversion::default().with_json(Some(path)).with_regex(Some(".+".to_owned())).into()
}

fn is_a_search(filter: &Filter) -> bool {
    let schema = &filter.input.schema;
    matches!(schema.kind, Kind::String | Kind::Any)
        && schema.choices.is_empty()
        && List::SearchFields.is_in(&filter.subject)
}

/// The values of the records that a filter is named after.
fn attributes(filter: &Filter, records: &[Value]) -> Vec<Attribute> {
    let is_named = |field: &str| {
        let bare = |name: &str| folded(name.strip_prefix("is_").unwrap_or(name));
        bare(field) == bare(&filter.subject)
            || same_noun(&terms(field), &terms(&filter.subject))
            || same_noun(&terms(field), &noun_in(&filter.subject))
    };
    let mut found: Vec<Attribute> = Vec::new();
    for (name, value) in
        records.iter().filter_map(Value::as_object).flatten().filter(|(name, _)| is_named(name))
    {
        let item = value.get(0).unwrap_or(value);
        let keyed = REFERENCE_KEYS.iter().filter_map(|key| Some((selector(key), item.get(key)?)));
        for (key, sample) in [(String::new(), item)].into_iter().chain(keyed) {
            let (field, is_plain) = (
                selector(name),
                sample.is_number()
                    || sample.is_boolean()
                    || sample.as_str().is_some_and(|it| !it.is_empty()),
            );
            if is_plain && found.iter().all(|known| (&known.field, &known.key) != (&field, &key)) {
                found.push(Attribute {
                    field,
                    key,
                    is_several: value.is_array(),
                    sample: sample.clone(),
                });
            }
        }
    }
    found
}
