//! Which kinds of record exploring may make, and the least that it takes to make each.
//!
//! A kind is tried only if its records can be removed again. One whose record stayed is not made a
//! second time, not even as another's parent.

use std::collections::{BTreeMap, BTreeSet};

use e2e_config::SiteConfig;
use e2e_values::Kind;
use e2e_values::words::{brief, has_term, terms};
use e2e_vocabulary::List;
use serde_json::Map;
use tokio::time::Instant;

use super::resource::Resource;
use super::{Explorer, Outcome};
use crate::api::Api;
use crate::caller::{CallContext, Event};
use crate::catalogue::Place;
use crate::lists::records_in;
use crate::maker::PlanRunner;
use crate::plan::{Binding, Goal, Node, Plan, ValueSource};
use crate::profile::same_noun;
use crate::report::{ChainError, ChainErrorKind};
use crate::source::{names_an_id, noun_in};

/// What is known of making records. Operations are given by their indexes in the catalogue.
#[derive(Clone, Default)]
pub(super) struct Derived {
    /// The operations whose record was made and removed, in that order.
    pub(super) creators: Vec<usize>,
    /// For those whose record must be looked up, the JSONPath of its list in that answer.
    pub(super) lists: BTreeMap<usize, String>,
    /// Those whose record could not be removed.
    pub(super) banned: BTreeSet<usize>,
    /// Those that the user has allowed by name.
    allowed: Vec<usize>,
    excluded: BTreeSet<usize>,
}

impl Derived {
    /// Why a plan must not be tried.
    pub(super) fn veto(&self, api: &Api, plan: &Plan) -> Option<String> {
        let goal = plan.nodes.iter().position(|node| node.goal.is_some());
        let of_node = |(at, node): (usize, &Node)| {
            let why = self.why_not(api, plan, at)?;
            Some(if Some(at) == goal {
                format!("it {why}")
            } else {
                format!("it needs {}, which {why}", api.key(node.operation))
            })
        };
        let changes_others = || {
            plan.changes_to_others(api)
                .first()
                .map(|(key, _)| format!("{key} would change a record that is there already"))
        };
        plan.nodes.iter().enumerate().rev().find_map(of_node).or_else(changes_others)
    }

    fn why_not(&self, api: &Api, plan: &Plan, at: usize) -> Option<&'static str> {
        let node = &plan.nodes[at];
        let (operation, profile) =
            (&api.operations()[node.operation], &api.profiles[node.operation]);
        // An English summary says whose record it is, as in "for the current user", which is no sign.
        let words = format!(
            "{} {}",
            profile.noun.join(" "),
            operation.summary.replace(|c: char| c.is_ascii(), "")
        );
        let is_protected = List::ProtectedRecords.matches(&words)
            || has_term(&words, &["role", "permission", "privilege"])
            || profile.shape.starts_with("/auth/")
            || node
                .bindings
                .iter()
                .any(|it| List::ProtectedFields.matches(&terms(it.input.key()).join(" ")));
        let is_in_anothers = node
            .in_path()
            .any(|it| it.record().is_some_and(|from| !api.creates(plan.nodes[from].operation)));
        // A server that does not check it would keep a record that refers to nothing, or to someone's.
        let is_a_made_up_reference = |binding: &Binding| {
            let (key, kind) = (binding.input.key(), noun_in(binding.input.key()));
            matches!(binding.source, ValueSource::Generated { .. })
                && terms(key).last().is_some_and(|last| last == "id")
                && binding.input.schema.kind == Kind::Integer
                && !kind.is_empty()
                && !same_noun(&kind, &profile.noun)
        };
        // Many servers take a second call with the same key, such as a currency, for an update.
        let is_told_apart = |binding: &Binding| {
            binding.is_random()
                || binding.record().is_some_and(|from| api.creates(plan.nodes[from].operation))
        };
        let may_overwrite = profile.creates
            && node.bindings.iter().any(|it| it.input.place != Place::Header)
            && !node.bindings.iter().any(is_told_apart);
        match () {
            () if self.excluded.contains(&node.operation) => Some("is under \"exclude\""),
            () if operation.is_read() => None,
            () if self.banned.contains(&node.operation) => Some("made a record that stayed"),
            () if is_protected && !self.allowed.contains(&node.operation) => Some(
                "seems to hold settings, accounts or payments, or to send something. See --allow-op",
            ),
            () if node.bindings.iter().any(is_a_made_up_reference) => {
                Some("needs the id of a record that no operation makes")
            }
            () if may_overwrite && !self.allowed.contains(&node.operation) => Some(
                "takes no text that tells its record from others, so it could overwrite one. See --allow-op",
            ),
            () if operation.deprecated => Some("is deprecated"),
            () if has_a_parent_not_chosen(api, node) => {
                Some("would put its record into a parent that it cannot choose")
            }
            () if is_in_anothers && !is_inside_ours(api, plan, node) => {
                Some("would add to a record that is there already")
            }
            () if !profile.creates || node.remover.is_some() => None,
            () if lives_where_it_is_made(api, node) && is_inside_ours(api, plan, node) => None,
            () => Some("makes a record that no operation deletes"),
        }
    }
}

/// Whether a record belongs to a parent that another operation has in its path, and this one does
/// not ask for. The server would take an existing one, or make one that stays.
fn has_a_parent_not_chosen(api: &Api, creator: &Node) -> bool {
    let (at, made) = (creator.operation, &api.profiles[creator.operation]);
    let names = |key: &str, parent: &[String]| names_an_id(key) && same_noun(&noun_in(key), parent);
    let twins = api.index.about(&made.answers).into_iter().map(|other| &api.profiles[other]);
    let twins = twins
        .filter(|twin| twin.creates && twin.answers == made.answers && !made.shape.contains("{}"));
    let mut parents =
        twins.filter_map(|twin| Some(terms(twin.shape.rsplit_once("/{}")?.0.rsplit('/').next()?)));
    parents.any(|parent| {
        api.leaves(at).iter().any(|leaf| matches!(&leaf.keys[..], [key] if names(key, &parent)))
            && api.inputs(at).iter().all(|input| !same_noun(&noun_in(input.key()), &parent))
    })
}

/// Whether a record is read at the path that makes it, and so goes with the record that it is inside.
/// A fork is listed there too, but is of a kind that is also made elsewhere.
fn lives_where_it_is_made(api: &Api, creator: &Node) -> bool {
    let made = &api.profiles[creator.operation];
    let is_read_there = creator
        .reader
        .as_ref()
        .is_some_and(|reader| api.profiles[reader.operation].collection == made.collection);
    let is_made_elsewhere = |other: &usize| {
        let other = &api.profiles[*other];
        other.creates
            && other.answers == made.answers
            && !other.shape.starts_with(&made.shape[..made.shape.find("{}").unwrap_or_default()])
    };
    let is_listed_there = !made.answers.is_empty() && !api.lists_of(creator.operation).is_empty();
    is_read_there
        || (is_listed_there && !api.index.about(&made.answers).iter().any(is_made_elsewhere))
}

/// Whether a call's path leads through a record that the plan makes and removes.
pub(super) fn is_inside_ours(api: &Api, plan: &Plan, node: &Node) -> bool {
    let mut parents =
        node.in_path().filter_map(|binding| binding.record()).map(|at| &plan.nodes[at]);
    parents.any(|parent| api.creates(parent.operation) && parent.remover.is_some())
}

/// Makes and removes one record of each kind, parents first.
pub(super) async fn derive_all(
    api: &mut Api,
    (caller, site, deadline): (&CallContext<'_>, &SiteConfig, Instant),
    allowed: Vec<usize>,
    outcome: &mut Outcome,
) -> Derived {
    let all = 0..api.operations().len();
    let mut derived = Derived {
        allowed,
        excluded: all.clone().filter(|at| is_excluded(api, site, *at)).collect(),
        ..Derived::default()
    };
    let goal_of = |api: &Api, at: usize| Goal::new(api.key(at), Map::new());
    let mut creators = Vec::from_iter(all.filter(|at| api.creates(*at)));
    creators
        .sort_by_cached_key(|at| api.plan(&[goal_of(api, *at)]).map_or(0, |plan| plan.nodes.len()));
    caller.emit(Event::Stage("Making and removing a record of each kind"));
    for (done, at) in creators.iter().copied().enumerate() {
        if (Explorer { api, caller, site, deadline }).stop_reason().is_some()
            || outcome.has_left_too_much()
        {
            break;
        }
        caller.emit(Event::Progress { done: done + 1, total: creators.len() });
        let (known, mut maker) = (derived.clone(), PlanRunner::default());
        maker.veto = Some(Box::new(move |api, plan| known.veto(api, plan)));
        let error = Box::pin(maker.make(api, caller, goal_of(api, at))).await.err();
        derived.lists.extend(maker.looked_up().map(|(at, path)| (at, path.to_owned())));
        let explorer = Explorer { api, caller, site, deadline };
        let mut executor = explorer.executor().having_sent(maker.calls_with_records());
        let has_no_address = executor.calls().iter().all(|call| call.delete_at.is_none());
        let left = match Resource::plan(&explorer, at, &derived, &[]) {
            Some(resource) => Box::pin(explorer.remove_all(executor, &resource)).await,
            None => executor.remove_records().await,
        };
        let why_not = match error {
            _ if !left.is_empty() => Some("its record may have stayed".to_owned()),
            Some(error) => {
                caller.emit(Event::Warning(error.message.clone()));
                Some(reason(&error))
            }
            None if has_no_address || explorer.is_looked_up_by_pages(at, &derived) => Some(
                "its answer does not say which record it made, and a test could not be sure to find it"
                    .to_owned(),
            ),
            None => Box::pin(explorer.prove_removal(at, &mut derived, outcome)).await.err(),
        };
        if !left.is_empty() {
            derived.banned.insert(at);
            outcome.left_behind.extend(left);
        }
        match why_not {
            Some(why) => drop(outcome.why_not.insert(at, why)),
            None => derived.creators.push(at),
        }
    }
    derived
}

/// Why no record could be made. The answer is left out: it may quote records, and this is committed.
fn reason(error: &ChainError) -> String {
    let first = error.message.split(". Give ").next().unwrap_or_default();
    let status = first.find(" answered ").map(|at| at + " answered 500".len());
    let first = status.and_then(|end| first.get(..end)).unwrap_or(first);
    let lead =
        if error.kind == ChainErrorKind::Unsupported { "" } else { "no record could be made: " };
    format!("{lead}{}", brief(first, 300))
}

fn is_excluded(api: &Api, site: &SiteConfig, at: usize) -> bool {
    api.sample_url(at, site)
        .is_none_or(|url| site.excluded().iter().any(|pattern| pattern.covers_any_spelling(&url)))
}

impl Explorer<'_> {
    /// Checks that a record can no longer be read once it is deleted.
    async fn prove_removal(
        &self,
        at: usize,
        derived: &mut Derived,
        outcome: &mut Outcome,
    ) -> Result<(), String> {
        let resource =
            Resource::plan(self, at, derived, &[]).ok_or("it could not be planned again")?;
        let lookup = resource.lookup().filter(|_| resource.read().is_none());
        let read = resource.read().or(lookup.map(|lookup| resource.request(&lookup.list)));
        let (Some(delete), Some(read)) = (resource.delete(), read) else {
            return Ok(());
        };
        let steps = [resource.making(&[]), vec![read.clone(), delete, read]].concat();
        let trial = self.write(&resource, &steps, outcome).await;
        if !trial.left_behind.is_empty() {
            derived.banned.insert(at);
            return Err("its record may have stayed".to_owned());
        }
        // A deletion that takes more than an address fails here, and the record goes with its parent.
        let Some(last) = trial.last() else { return Ok(()) };
        let is_a_list = records_in(trial.body(), &self.api.profiles[at].noun).is_some();
        let is_listed = lookup.is_some_and(|lookup| {
            let text = trial.values.clone().expand(&lookup.template).unwrap_or_default();
            lookup.record_in(self.api, trial.body(), &text).is_some()
        });
        let is_read = lookup.is_none() && !is_a_list && self.absence_in(last).is_none();
        if last.succeeded && (is_read || is_listed) {
            derived.banned.insert(at);
            outcome
                .findings
                .push((at, "its record can still be read after it was deleted".to_owned()));
            let is_gone_with_its_parent = resource.is_inside_ours();
            outcome.left_behind.extend((!is_gone_with_its_parent).then(|| {
                trial.values.mask(&format!(
                    "{} still shows a record that was deleted, as it does one made just before it",
                    last.url
                ))
            }));
            return Err("deleting leaves its record".to_owned());
        }
        Ok(())
    }
}
