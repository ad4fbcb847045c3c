//! One kind of record: the steps that make, read and delete one, with its parents.

use std::collections::BTreeMap;
use std::time::Duration;

use e2e_config::{Capture, Request, spelled};
use e2e_steps::Executor;
use e2e_values::words::{folded, is_listed};
use e2e_vocabulary::List;
use serde_json::{Map, Value};

use super::resources::{Derived, is_inside_ours};
use super::trial::Trial;
use super::{Explorer, Outcome};
use crate::api::Api;
use crate::catalogue::Place;
use crate::input::Input;
use crate::lists::records_in;
use crate::notes::{NotesByOperation, Rule};
use crate::plan::{Binding, Goal, Lookup, Node, Plan, ValueSource, ancestors};
use crate::source::{names_an_id, noun_in};

/// The most pages of a list in which a record is looked for.
const MOST_PAGES: usize = 50;
/// Longer than a busy machine takes from one step of a test to the next.
const A_MOMENT: Duration = Duration::from_millis(1_100);

pub(super) struct Resource<'a> {
    api: &'a Api,
    /// Its last call makes the record. Every sample in it stands as its template, since a test has no params.
    pub(super) plan: Plan,
    /// The optional inputs that refer to other records of the plan. They are not among the call's own.
    pub(super) references: Vec<Binding>,
    pub(super) updater: Option<Node>,
    /// For each call, how to find its record in a list.
    lookups: Vec<Option<Lookup>>,
    /// The JSONPath of that list, for the operations whose answers do not identify their records.
    lists: BTreeMap<usize, String>,
}

impl<'a> Resource<'a> {
    /// Plans a record, and one for each of these optional inputs to refer to.
    pub(super) fn plan(
        explorer: &Explorer<'a>,
        at: usize,
        derived: &Derived,
        references: &[&Input],
    ) -> Option<Self> {
        let (api, mut notes) = (explorer.api, explorer.api.all_notes.clone());
        let rules = references.iter().map(|input| Rule::sending(&input.name));
        notes.entry(api.key(at).clone()).or_default().rules.extend(rules);
        let plan = api.plan_with(&notes, &[Goal::new(api.key(at), Map::new())]).ok();
        let mut plan = plan.filter(|plan| derived.veto(api, plan).is_none())?;
        plan.nodes.iter_mut().for_each(inline_samples);
        let last = plan.nodes.len().checked_sub(1)?;
        let is_optional =
            |binding: &mut Binding| references.iter().any(|input| input.name == binding.input.name);
        let references = plan.nodes[last].bindings.extract_if(.., is_optional).collect();
        let lookups = (0..=last).map(|node| {
            let mut lookup = plan.lookup(api, &notes, node)?;
            inline_samples(&mut lookup.list);
            Some(lookup)
        });
        let (lookups, updater) = (lookups.collect(), updater_of(api, &plan, &notes));
        Some(Self { api, plan, references, updater, lookups, lists: derived.lists.clone() })
    }

    /// The call that makes the record.
    pub(super) fn creator(&self) -> &Node {
        &self.plan.nodes[self.plan.nodes.len() - 1]
    }

    pub(super) fn lookup(&self) -> Option<&Lookup> {
        self.lookups.last()?.as_ref()
    }

    pub(super) fn is_inside_ours(&self) -> bool {
        is_inside_ours(self.api, &self.plan, self.creator())
    }

    pub(super) fn request(&self, node: &Node) -> Request {
        self.plan.request(self.api, node)
    }

    pub(super) fn read(&self) -> Option<Request> {
        Some(self.request(self.creator().reader.as_ref()?))
    }

    pub(super) fn delete(&self) -> Option<Request> {
        Some(self.request(self.creator().remover.as_ref()?))
    }

    /// The steps that make the parents and then the record, with these further inputs.
    pub(super) fn making(&self, extra: &[Binding]) -> Vec<Request> {
        let mut creator = self.creator().clone();
        creator.set(extra.iter().cloned());
        [self.parents_of(&creator), self.creating(self.plan.nodes.len() - 1, &creator)].concat()
    }

    /// The steps that make what a call of the record's operation needs.
    pub(super) fn parents_of(&self, creator: &Node) -> Vec<Request> {
        let mut needed =
            Vec::from_iter(creator.needs().flat_map(|need| ancestors(&self.plan.nodes, need)));
        needed.sort_unstable();
        needed.dedup();
        needed.into_iter().flat_map(|at| self.creating(at, &self.plan.nodes[at])).collect()
    }

    /// The call `node`, in the place of the plan's call at `at`, and the one that looks its record up if that is needed.
    pub(super) fn creating(&self, at: usize, node: &Node) -> Vec<Request> {
        match self.lookups[at].as_ref().zip(self.lists.get(&node.operation)) {
            Some((lookup, list)) => {
                vec![self.request(node), self.finding(at, lookup, &lookup.path_in(list))]
            }
            None => vec![
                self.request(node)
                    .with_capture(self.captures(at))
                    .with_delete_at(self.delete_at(at)),
            ],
        }
    }

    fn finding(&self, at: usize, lookup: &Lookup, path: &str) -> Request {
        lookup
            .capturing(self.api, &self.plan, path, self.captures(at))
            .with_delete_at(self.delete_at(at))
    }

    fn captures(&self, at: usize) -> BTreeMap<String, Capture> {
        let own = self.plan.nodes.iter().flat_map(|node| [Some(node), node.remover.as_deref()]);
        let lists = self.lookups.iter().flatten().map(|lookup| &lookup.list);
        let referring = Node { bindings: self.references.clone(), ..Node::default() };
        let others = [self.creator().reader.as_deref(), self.updater.as_ref(), Some(&referring)];
        self.plan.captures(at, own.chain(others).flatten().chain(lists))
    }

    fn delete_at(&self, at: usize) -> Option<String> {
        Some(self.plan.address(self.api, self.plan.nodes[at].remover.as_ref()?))
    }
}

enum Search {
    /// The step that captures its address.
    Found(Box<Request>),
    Absent,
    Unknown,
}

impl Explorer<'_> {
    /// Runs steps that make a resource's records, and removes those.
    pub(super) async fn write(
        &self,
        resource: &Resource<'_>,
        steps: &[Request],
        outcome: &mut Outcome,
    ) -> Trial {
        self.write_and_read_later(resource, steps, &[], outcome).await
    }

    /// The same, with these further steps after a pause. The trial is theirs if they were reached.
    pub(super) async fn write_and_read_later(
        &self,
        resource: &Resource<'_>,
        steps: &[Request],
        later: &[Request],
        outcome: &mut Outcome,
    ) -> Trial {
        let mut executor = self.executor();
        let mut trial = self.run(&mut executor, steps).await;
        if trial.has_passed() && !later.is_empty() {
            tokio::time::sleep(A_MOMENT).await;
            trial = self.run(&mut executor, later).await;
        }
        trial.left_behind = Box::pin(self.remove_all(executor, resource)).await;
        outcome.left_behind.extend(trial.left_behind.clone());
        trial
    }

    /// Removes the records of an executor's calls, and says which may have stayed. If its last write
    /// did not say whether it made a record, or which, the list is asked.
    pub(super) async fn remove_all(
        &self,
        mut executor: Executor<'_>,
        resource: &Resource<'_>,
    ) -> Vec<String> {
        let (key, mut calls) =
            (self.api.key(resource.creator().operation), executor.calls().to_vec());
        let unknown = calls.iter().rposition(|call| call.is_write).filter(|at| {
            calls[*at].step.operation.as_ref() == Some(key)
                && calls[*at].may_have_written()
                && calls[*at..].iter().all(|call| call.delete_at.is_none())
        });
        if let Some((at, lookup)) = unknown.zip(resource.lookup()) {
            let text = calls[at].sent.get(&lookup.key).map(spelled).unwrap_or_default();
            match self.search(&mut executor, resource, lookup.of_text(&text), &text).await {
                Search::Found(finding) => {
                    calls.truncate(at + 1);
                    calls.extend(self.run(&mut executor, &[*finding]).await.calls);
                }
                Search::Absent if !calls[at].succeeded => calls.truncate(at),
                _ => {}
            }
            executor = executor.having_sent(calls);
        }
        Box::pin(executor.remove_records()).await
    }

    /// Whether an operation's record must be looked up in a list that may have it on any page.
    pub(super) fn is_looked_up_by_pages(&self, at: usize, derived: &Derived) -> bool {
        let has_pages = |lookup: &Lookup| {
            let paging = self.paging_of(lookup.list.operation);
            !lookup.is_narrow && paging.page.or(paging.offset).is_some()
        };
        derived.lists.contains_key(&at)
            && Resource::plan(self, at, derived, &[])
                .is_some_and(|it| it.lookup().is_some_and(has_pages))
    }

    /// Looks through a list's pages for the record with this text.
    async fn search(
        &self,
        executor: &mut Executor<'_>,
        resource: &Resource<'_>,
        mut lookup: Lookup,
        text: &str,
    ) -> Search {
        let mut seen = 0;
        let (at, paging) = (lookup.list.operation, self.paging_of(lookup.list.operation));
        for number in 1..=MOST_PAGES {
            let listed = self.run(executor, &[resource.request(&lookup.list)]).await;
            let Some((_, records)) = records_in(listed.body(), &self.api.profiles[at].noun)
                .filter(|_| listed.has_passed())
            else {
                return if number > 1 && listed.status() == 404 {
                    Search::Absent
                } else {
                    Search::Unknown
                };
            };
            if let Some((path, _)) = lookup.record_in(self.api, listed.body(), text) {
                return Search::Found(
                    resource.finding(resource.plan.nodes.len() - 1, &lookup, &path).into(),
                );
            }
            seen += records.len();
            match paging.page.zip(Some(number)).or(paging.offset.zip(Some(seen))) {
                Some((input, next)) if !records.is_empty() => {
                    lookup.list.set([Binding::fixed(input, next.into())])
                }
                _ => return Search::Absent,
            }
        }
        Search::Unknown
    }
}

fn inline_samples(node: &mut Node) {
    // `${random}` is the same throughout a test, so the second record of a kind needs something more.
    let number = node.name.chars().next_back().filter(char::is_ascii_digit);
    for binding in &mut node.bindings {
        if let ValueSource::Generated { template, .. } = &binding.source {
            let own = template
                .as_str()
                .zip(number)
                .map(|(text, it)| text.replace("${random}@", &format!("${{random}}{it}@")));
            binding.source = ValueSource::Fixed(own.map_or(template.clone(), Value::from));
        }
    }
    [&mut node.reader, &mut node.remover]
        .into_iter()
        .flatten()
        .for_each(|inner| inline_samples(inner));
}

/// The call that changes the record of the plan's last call, and surely no other.
fn updater_of(api: &Api, plan: &Plan, notes: &NotesByOperation) -> Option<Node> {
    let last = plan.nodes.len() - 1;
    let (creator, made) = (&plan.nodes[last], &api.profiles[plan.nodes[last].operation]);
    let items = [&creator.reader, &creator.remover].into_iter().flatten();
    let items = Vec::from_iter(
        items.map(|node| &api.profiles[node.operation].shape).filter(|it| it.ends_with("/{}")),
    );
    let updates = |at: &usize| {
        let (method, shape) = (api.operations()[*at].method.as_str(), &api.profiles[*at].shape);
        let verb = shape
            .strip_prefix(&format!("{}/", made.collection))
            .map(|rest| folded(rest.trim_end_matches("/{}")));
        let is_named =
            verb.is_some_and(|verb| is_listed(List::UpdatingVerbs, verb.trim_end_matches("byid")));
        match method {
            _ if *at == creator.operation || api.operations()[*at].body.is_none() => false,
            "PUT" | "PATCH" => is_named || items.contains(&shape) || *shape == made.collection,
            _ => method == "POST" && is_named,
        }
    };
    let mut found = Vec::from_iter((0..api.operations().len()).filter(updates));
    found.sort_by_key(|at| api.operations()[*at].method != "PATCH");
    found.into_iter().find_map(|at| {
        let is_the_id = |input: &Input| {
            let noun = noun_in(input.key());
            input.json_path.len() == 1
                && names_an_id(input.key())
                && folded(input.key()).ends_with("id")
                && (noun.is_empty() || noun == made.noun)
        };
        let is_by_path = api.profiles[at].shape.ends_with("/{}");
        let ids = api.inputs(at).iter().filter(|input| !is_by_path && is_the_id(input));
        let mut notes = notes.clone();
        notes
            .entry(api.key(at).clone())
            .or_default()
            .rules
            .extend(ids.map(|input| Rule::sending(&input.name)));
        let mut node = plan.call_on(api, &notes, last, at)?;
        inline_samples(&mut node);
        let picks = |it: &&Binding| {
            if is_by_path { it.input.place == Place::Path } else { is_the_id(&it.input) }
        };
        let key = node.bindings.iter().rposition(|it| picks(&it)).filter(|key| node.bindings[*key].record() == Some(last))?;
        // The planner's guess of which field is the id could be another record's, so it takes the
        // one by which the record was read or deleted.
        let mut proven = [&creator.reader, &creator.remover].into_iter().flatten().filter_map(|other| {
            let (own, theirs) = (&node.bindings[key].input, other.key()?);
            let is_the_same = api.profiles[other.operation].shape == api.profiles[at].shape || folded(theirs.input.key()) == folded(own.key());
            is_the_same.then(|| theirs.source.clone())
        });
        let is_certain = matches!(&node.bindings[key].source, ValueSource::Record { extraction, .. } if extraction.is_certain);
        match proven.next() {
            Some(source) => node.bindings[key].source = source,
            None if is_certain => {}
            None => return None,
        }
        Some(node)
    })
}
