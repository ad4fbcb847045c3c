//! Finding a way to call each read: which lists give the ids that its address needs.
//!
//! No id is written into a test. It takes the first record of each list, and `anyRecord` goes on to
//! the next ones if that lacks what is needed.

use std::collections::BTreeMap;

use e2e_config::{Capture, Request};
use e2e_values::words::{folded, terms};
use e2e_values::{Kind, samples};
use e2e_vocabulary::List;
use serde_json::Value;

use super::Explorer;
use super::trial::{Trial, exists, variable};
use crate::answer::{identity_in, leaves_of, value_at};
use crate::catalogue::Place;
use crate::extraction::extractions_for;
use crate::input::Input;
use crate::lists::records_in;
use crate::plan::{Binding, Node, Plan, ValueSource, param_name};
use crate::profile::same_noun;
use crate::schema::{Schema, Schemas};
use crate::source::{names_an_id, noun_in, prefix_of};

const MOST_LISTS: usize = 3;
const MOST_FIELDS: usize = 3;
/// A list with fewer records may well be empty on another day.
const FEW: usize = 3;
const PAGE_SIZE: u64 = 20;

/// A way to call a read.
#[derive(Clone, Default)]
pub(super) struct Route {
    /// The lists that give its ids.
    pub(super) before: Vec<Request>,
    pub(super) node: Node,
    /// The operation of the last of those lists, and the rank of the field that is taken from it.
    source: Option<(usize, usize)>,
    /// The fields that the list showed of the record, each with the variable that holds it.
    pub(super) listed: Vec<(String, String)>,
}

/// A read that has answered.
pub(super) struct Reached {
    pub(super) route: Route,
    pub(super) trial: Trial,
    /// The JSONPath of its list, if it answers with one, and the records.
    pub(super) list: Option<(String, Vec<Value>)>,
}

impl Route {
    /// The steps, with the read as `change` leaves it.
    pub(super) fn steps(
        &self,
        explorer: &Explorer<'_>,
        change: impl FnOnce(Request) -> Request,
    ) -> Vec<Request> {
        [self.before.clone(), vec![change(self.request(explorer, &[]))]].concat()
    }

    /// The read, with these values for some of its inputs.
    pub(super) fn request(&self, explorer: &Explorer<'_>, values: &[(&Input, Value)]) -> Request {
        let mut node = self.node.clone();
        node.set(values.iter().map(|(input, value)| Binding::fixed(input, value.clone())));
        Plan::default().request(explorer.api, &node)
    }
}

impl Reached {
    /// Whether its list may be empty on another day.
    pub(super) fn is_scarce(&self, explorer: &Explorer<'_>) -> bool {
        let path = &explorer.api.operations()[self.route.node.operation].path;
        let is_a_feed = List::FeedNames.matches(path) || List::PassingRecords.is_in(path);
        is_a_feed || self.list.as_ref().is_none_or(|(_, records)| records.len() < FEW)
    }

    /// The steps that end with these captures from any record of its list.
    pub(super) fn taking(
        &self,
        explorer: &Explorer<'_>,
        captures: BTreeMap<String, Capture>,
    ) -> Vec<Request> {
        self.route.steps(explorer, |list| {
            list.with_capture(captures)
                .with_any_record(true)
                .with_unless_empty(self.is_scarce(explorer))
        })
    }
}

impl Explorer<'_> {
    /// The inputs that say which record a read is about: the parameters at the end of its last
    /// run of them, as in `{owner}/{repo}`, or else an id in its query.
    pub(super) fn key_inputs(&self, at: usize) -> Vec<&Input> {
        let (inputs, path) = (self.api.inputs(at), &self.api.operations()[at].path);
        let in_path = Vec::from_iter(
            inputs.iter().filter(|it| it.place == Place::Path && it.schema.choices.is_empty()),
        );
        let Some(last) = in_path.last() else {
            let is_an_id =
                |it: &&Input| it.required && it.place == Place::Query && names_an_id(it.key());
            return inputs
                .iter()
                .filter(is_an_id)
                .filter(|it| !List::PagingFields.has(it.key()))
                .take(1)
                .collect();
        };
        let collection =
            |input: &Input| prefix_of(path, &input.name).trim_end_matches("/{}").to_owned();
        in_path.iter().copied().filter(|input| collection(input) == collection(last)).collect()
    }

    /// Tries the ways to call a read, and says why if none works. `known` are the reads that have answered.
    pub(super) async fn reach(
        &self,
        at: usize,
        known: &[Reached],
    ) -> Result<Reached, (u16, String)> {
        let mut why = None;
        for route in self.routes(at, known) {
            let trial = self.read(&route.steps(self, |request| request)).await;
            if !trial.has_passed() {
                why.get_or_insert((
                    if trial.is_complete { trial.status() } else { 0 },
                    trial.why(),
                ));
            } else if self.is_the_listed_record(&route, &trial) {
                return Ok(self.with_records(route, trial).await);
            }
        }
        let names =
            Vec::from_iter(self.key_inputs(at).iter().map(|input| input.key())).join(" and ");
        Err(why.unwrap_or((0, format!("no list gives its {names}"))))
    }

    /// A wrong field, such as an id in place of a number, may lead to another record by chance.
    fn is_the_listed_record(&self, route: &Route, trial: &Trial) -> bool {
        let shown = identity_in(trial.body(), &self.api.profiles[route.node.operation].name());
        let listed = route.listed.iter().find(|(key, _)| key == "id");
        let both = listed.zip(shown.iter().find(|(key, ..)| key == "id"));
        both.is_none_or(|((_, name), (.., id))| trial.values.variable(name).as_ref() == Some(id))
    }

    /// If the first parent's list is short or empty, looks for a parent with a longer one.
    async fn with_records(&self, route: Route, mut trial: Trial) -> Reached {
        let noun = &self.api.profiles[route.node.operation].noun;
        let is_null = trial.body().is_null() && self.api.profiles[route.node.operation].lists;
        let path = records_in(trial.body(), noun)
            .map(|(path, _)| path)
            .or(is_null.then(|| "$".to_owned()));
        let items = path
            .iter()
            .filter(|_| !route.before.is_empty())
            .flat_map(|path| (0..FEW).rev().map(move |at| format!("{path}[{at}]")));
        for item in Vec::from_iter(items) {
            if value_at(trial.body(), &item).is_some() {
                break;
            }
            let other = self
                .read(&route.steps(self, |it| it.with_assertions(vec![exists(&item, true)])))
                .await;
            if other.has_passed() && value_at(other.body(), &item).is_some() {
                trial = other;
            }
        }
        let list = records_in(trial.body(), noun).map(|(path, records)| (path, records.to_vec()));
        Reached { route, trial, list }
    }

    fn routes(&self, at: usize, known: &[Reached]) -> Vec<Route> {
        let keys = self.key_inputs(at);
        let Some(last) = keys.last() else {
            // An object in a query often has the schema of the record, whose required fields would filter.
            let whole = self.route(at, Route::default(), &[]);
            let mut plain = whole.clone().unwrap_or_default();
            let fields = plain
                .node
                .bindings
                .extract_if(.., |it| it.input.place == Place::Query && it.input.json_path.len() > 1)
                .count();
            return (fields > 0).then_some(plain).into_iter().chain(whole).collect();
        };
        let path = &self.api.operations()[at].path;
        let prefix = prefix_of(path, &last.name);
        // What has worked for the record itself is the way to all that lies below it.
        let item = known.iter().find(|it| {
            last.place == Place::Path && self.api.profiles[it.route.node.operation].shape == prefix
        });
        let proven = item.and_then(|it| it.route.source);
        let mut lists = Vec::from_iter(
            known.iter().filter_map(|list| Some((self.likeness(at, &keys, list)?, list))),
        );
        lists.sort_by_key(|(score, _)| -score);
        let each =
            lists.into_iter().flat_map(|(_, list)| (0..MOST_FIELDS).map(move |rank| (list, rank)));
        let each = each.filter(|(list, rank)| {
            proven.is_none_or(|it| it == (list.route.node.operation, *rank))
        });
        let found = each
            .take(MOST_LISTS * MOST_FIELDS)
            .filter_map(|(list, rank)| self.route_through(at, &keys, list, rank));
        found.chain(self.route(at, Route::default(), &[])).collect()
    }

    /// A score for a list as the source of a read's keys, if it can be one.
    fn likeness(&self, at: usize, keys: &[&Input], list: &Reached) -> Option<i32> {
        let (operation, own) = (&self.api.operations()[at], &self.api.profiles[at]);
        let source = &self.api.profiles[list.route.node.operation];
        list.list.as_ref().filter(|(_, records)| !records.is_empty())?;
        let collection = match keys[0].place {
            Place::Path => {
                prefix_of(&operation.path, &keys[0].name).trim_end_matches("/{}").to_owned()
            }
            _ => own.collection.clone(),
        };
        // The list must lie below the same records as the read does.
        let parents = |shape: &str| shape[..shape.rfind("{}").map_or(0, |at| at + 2)].to_owned();
        let below =
            collection.strip_prefix(&parents(&source.shape)).filter(|rest| !rest.contains("{}"))?;
        let named = noun_in(keys.last()?.key());
        let its_own = (own.collection == collection).then(|| (own.noun.clone(), 20));
        let nouns =
            below.rsplit('/').map(terms).take(2).zip([20, 0]).chain([(named, 10)]).chain(its_own);
        let fit = nouns.filter_map(|(noun, bonus)| Some(source.fit(&noun)? + bonus)).max();
        let is_of_the_service =
            self.api.operations()[list.route.node.operation].origin == operation.origin;
        let score =
            if source.collection == collection { 200 } else { fit.filter(|fit| *fit >= 45)? };
        is_of_the_service
            .then(|| score - 30 * i32::from(list.is_scarce(self)) - source.shape.len() as i32 / 8)
    }

    /// The route that takes the keys from a list: the last of them from its field of this rank.
    fn route_through(
        &self,
        at: usize,
        keys: &[&Input],
        list: &Reached,
        rank: usize,
    ) -> Option<Route> {
        let (source, (path, records)) =
            (&self.api.profiles[list.route.node.operation], list.list.as_ref()?);
        let (record, own) = (records.first()?, &self.api.profiles[at]);
        let leaves = leaves_of(&Schema::infer(record), &[], &Schemas::new());
        let mut captures = BTreeMap::new();
        let mut take = |place: &str| {
            let name = param_name(&source.name(), place.trim_start_matches('$'));
            captures
                .insert(name.clone(), Capture::Path(place.replacen('$', &format!("{path}[0]"), 1)));
            name
        };
        let mut values =
            Vec::from_iter(list.route.node.in_path().map(|it| Plan::default().template(it)));
        for input in keys {
            let found = extractions_for(input, &source.noun, &leaves, &[]).into_iter();
            let mut found = found.filter(|it| {
                it.regex.is_none() && value_at(record, &it.place).is_some_and(|it| it != "")
            });
            let extraction = found.nth(if Some(input) == keys.last() { rank } else { 0 })?;
            values.push(variable(&take(&extraction.place)).into());
        }
        let is_the_record = (own.shape.ends_with("/{}") || keys[0].place == Place::Query)
            && (own.collection == source.collection || same_noun(&own.noun, &source.noun));
        let shown = ["id", "name", "title"].into_iter().filter(|key| {
            is_the_record
                && !record[key].is_null()
                && !record[key].is_object()
                && !record[key].is_array()
        });
        let listed = shown.map(|key| (key.to_owned(), take(&format!("$.{key}")))).collect();
        let (before, source) =
            (list.taking(self, captures), Some((list.route.node.operation, rank)));
        self.route(at, Route { before, source, listed, ..Route::default() }, &values)
    }

    /// Fills the read's inputs: its ids with these values, in order, and the other required ones with samples.
    fn route(&self, at: usize, route: Route, ids: &[Value]) -> Option<Route> {
        let (keys, mut ids, mut bindings) = (self.key_inputs(at), ids.iter(), Vec::new());
        let inputs = self.api.inputs(at);
        let has_fields =
            |input: &Input| inputs.iter().any(|it| it.required && it.is_inside(&input.name));
        for input in inputs.iter().filter(|input| input.required && !has_fields(input)) {
            let is_an_id = keys.contains(&input)
                || (input.place == Place::Path && input.schema.choices.is_empty());
            let value = match () {
                () if is_an_id => ids.next().cloned().or(input.example())?,
                () if List::PageSizeFields.has(input.key())
                    && input.schema.kind != Kind::String =>
                {
                    PAGE_SIZE.min(input.schema.max.map_or(u64::MAX, |most| most as u64)).into()
                }
                () => input
                    .example()
                    .or(samples(&input.field(), &folded(input.key())).into_iter().next())?,
            };
            bindings.push(Binding { input: input.clone(), source: ValueSource::Fixed(value) });
        }
        Some(Route { node: Node { operation: at, bindings, ..Node::default() }, ..route })
    }
}
