//! Working backwards from the goals, one call at a time.

use std::collections::BTreeMap;

use e2e_values::Kind;
use serde_json::{Map, Value};

use super::given::{GivenValues, unknown_input};
use super::{Binding, Goal, Node, Plan, ValueSource};
use crate::api::Api;
use crate::catalogue::Place;
use crate::error::ApiError;
use crate::input::Input;
use crate::notes::{Notes, NotesByOperation};
use crate::source::prefix_of;

/// The most calls that are considered for one plan, dead ends included.
const MOST_TRIED: usize = 2000;
/// Planning starts again when a rule asks something of a record that was planned before the rule
/// was met. This bounds how often.
const MOST_PASSES: usize = 5;

/// What rules require of the records in a plan, by the kind of record: the operation that must make
/// it, and the inputs that it must be made with.
#[derive(Clone, Default, PartialEq)]
pub(super) struct RecordRequirements {
    pub(super) creators: BTreeMap<String, usize>,
    pub(super) inputs: BTreeMap<String, Map<String, Value>>,
}

pub(super) struct Builder<'a> {
    pub(super) api: &'a Api,
    pub(super) all_notes: &'a NotesByOperation,
    pub(super) nodes: Vec<Node>,
    /// The operation and the name of each call whose inputs are being planned, the goal's first.
    pub(super) stack: Vec<(usize, String)>,
    pub(super) requirements: RecordRequirements,
    /// The path parameters that were given, by the path that leads to them. They hold for every call.
    pub(super) pinned: BTreeMap<String, ValueSource>,
    /// While it is set, only these calls may be used, and none is added.
    pub(super) scope: Option<Vec<usize>>,
    given_values: GivenValues,
    tried: usize,
}

/// Why a call cannot be planned.
pub(super) type PlanError = String;

impl Api {
    /// Works backwards from the goals until every input has a source. Later goals use the records of
    /// earlier ones. The error says what the API cannot do, and what comes nearest.
    pub fn plan(&self, goals: &[Goal]) -> Result<Plan, ApiError> {
        self.plan_with(&self.all_notes, goals)
    }

    pub(crate) fn plan_with(
        &self,
        all_notes: &NotesByOperation,
        goals: &[Goal],
    ) -> Result<Plan, ApiError> {
        let plan = Builder::plan(self, all_notes, goals)?;
        match self.with_script_values(&plan, all_notes) {
            Some((all_notes, source_scripts)) => {
                Ok(Plan { source_scripts, ..Builder::plan(self, &all_notes, goals)? })
            }
            None => Ok(plan),
        }
    }
}

impl Plan {
    /// A call of an operation that takes all its records from the call at `node` and its ancestors.
    pub(crate) fn call_on(
        &self,
        api: &Api,
        all_notes: &NotesByOperation,
        node: usize,
        at: usize,
    ) -> Option<Node> {
        let (stack, requirements, pinned, given_values) = Default::default();
        let (nodes, scope) = (self.nodes.clone(), Some(ancestors(&self.nodes, node)));
        Builder {
            api,
            all_notes,
            nodes,
            stack,
            requirements,
            pinned,
            scope,
            given_values,
            tried: 0,
        }
        .build(at)
        .ok()
    }
}

/// The call at `node`, and all that it depends on.
pub(crate) fn ancestors(nodes: &[Node], node: usize) -> Vec<usize> {
    let mut ancestors = vec![node];
    for done in 0.. {
        let Some(next) = ancestors.get(done) else { break };
        let needs: Vec<_> = nodes[*next].needs().filter(|need| !ancestors.contains(need)).collect();
        ancestors.extend(needs);
    }
    ancestors
}

impl<'a> Builder<'a> {
    pub(super) fn plan(
        api: &'a Api,
        all_notes: &'a NotesByOperation,
        goals: &[Goal],
    ) -> Result<Plan, ApiError> {
        let (mut requirements, mut goals) = (RecordRequirements::default(), goals.to_vec());
        for pass in 1.. {
            let (nodes, stack, pinned, given_values) = Default::default();
            let mut builder = Self {
                api,
                all_notes,
                nodes,
                stack,
                requirements: requirements.clone(),
                pinned,
                scope: None,
                given_values,
                tried: 0,
            };
            let mut has_moved = false;
            for (number, goal) in goals.iter_mut().enumerate() {
                has_moved |= builder.add_goal(number, goal)?;
            }
            if (builder.requirements == requirements && !has_moved) || pass == MOST_PASSES {
                return Ok(Plan { nodes: builder.nodes, goals, source_scripts: Vec::new() });
            }
            requirements = builder.requirements;
        }
        Ok(Plan::default())
    }

    /// Plans one goal. A given value that only an earlier call has an input for is renamed to be
    /// that call's, and `true` then asks for another pass.
    fn add_goal(&mut self, number: usize, goal: &mut Goal) -> Result<bool, ApiError> {
        let (at, first) = (self.api.catalogue.find(&goal.operation)?, self.nodes.len());
        self.given_values = GivenValues::of(goal);
        self.pinned.clear();
        let node = self.add(at).map_err(ApiError::Unsupported)?;
        self.nodes[node].goal = Some(number);
        for node in first..self.nodes.len() {
            self.add_reader_and_remover(node);
        }
        let mut has_moved = false;
        for key in self.given_values.unused() {
            let owner = self.nodes[first..]
                .iter()
                .rev()
                .find(|node| crate::input::named(&self.inputs_of(node.operation), &key).is_some());
            let Some(owner) = owner else {
                return Err(unknown_input(self.api, &key, &self.nodes[first..]));
            };
            let value = goal.set.shift_remove(&key).unwrap_or_default();
            has_moved =
                goal.set.insert(format!("{}.{key}", owner.name), value).is_none() || has_moved;
        }
        Ok(has_moved)
    }

    /// Plans a call of an operation after all that it needs, and returns its index. On failure
    /// nothing is added.
    pub(super) fn add(&mut self, at: usize) -> Result<usize, PlanError> {
        let key = |at: &usize| self.api.key(*at).as_str();
        if let Some(start) = self.stack.iter().position(|(waiting, _)| *waiting == at) {
            let circle: Vec<_> =
                self.stack[start..].iter().map(|(at, _)| key(at)).chain([key(&at)]).collect();
            return Err(format!(
                "these calls need one another in a circle: {}. Give one of the inputs with --set",
                circle.join(" needs ")
            ));
        }
        self.tried += 1;
        if self.tried > MOST_TRIED || self.scope.is_some() {
            return Err(format!(
                "no way was found to the inputs of {}. Give some of them with --set",
                key(&at)
            ));
        }
        let (known, given_values) = (self.nodes.len(), self.given_values.clone());
        let built = self.build(at).inspect_err(|_| {
            self.nodes.truncate(known);
            self.given_values = given_values;
        });
        self.nodes.push(built?);
        Ok(self.nodes.len() - 1)
    }

    fn build(&mut self, at: usize) -> Result<Node, PlanError> {
        let name = self.name_for(at);
        self.stack.push((at, name.clone()));
        let built = self.bind_all(at, name);
        self.stack.pop();
        built
    }

    fn bind_all(&mut self, at: usize, name: String) -> Result<Node, PlanError> {
        let (api, inputs, notes) = (self.api, self.inputs_of(at), self.notes(at));
        let operation = &api.operations()[at];
        let mut given = BTreeMap::new();
        if self.scope.is_none() {
            for (input, value) in self.given_values.take(&name, self.stack.len() == 1, &inputs) {
                let source = self
                    .given_values
                    .source(&name, input, value, notes.rule(&input.name))
                    .map_err(|why| format!("{}: {why}", operation.key))?;
                if input.place == Place::Path {
                    self.pinned.insert(prefix_of(&operation.path, &input.name), source.clone());
                }
                given.insert(input.name.clone(), source);
            }
        }
        let required = self
            .requirements
            .inputs
            .get(&api.profiles[at].name())
            .filter(|_| api.creates(at) && self.stack.len() > 1);
        for (key, value) in required
            .into_iter()
            .flatten()
            .filter(|(key, _)| inputs.iter().any(|input| input.name == **key))
        {
            given.entry(key.clone()).or_insert(ValueSource::Fixed(value.clone()));
        }
        let mut node = Node { name, operation: at, ..Node::default() };
        for input in self.inputs_to_send(at, &inputs, &notes, &given) {
            let source = match given.remove(&input.name) {
                Some(source) => source,
                None => self.bind(&node, &input, notes.rule(&input.name))?,
            };
            node.bindings.push(Binding { input, source });
        }
        for before in notes.after.iter().filter_map(|key| api.catalogue.find(key).ok()) {
            let planned = self.nodes.iter().rposition(|node| node.operation == before);
            if self.scope.is_none() {
                node.after.push(planned.map_or_else(|| self.add(before), Ok)?);
            }
        }
        Ok(node)
    }

    /// The inputs that are sent: those that are required, given or ruled, a file, and a record's name.
    fn inputs_to_send(
        &self,
        at: usize,
        inputs: &[Input],
        notes: &Notes,
        given: &BTreeMap<String, ValueSource>,
    ) -> Vec<Input> {
        let method = self.api.operations()[at].method.as_str();
        let has_given_body = inputs
            .iter()
            .any(|input| input.place == Place::Body && given.contains_key(&input.name));
        let is_named = self.api.creates(at)
            || (["PUT", "PATCH"].contains(&method)
                && !has_given_body
                && self.pinned.is_empty()
                && inputs.iter().any(|input| input.place == Place::Path));
        let is_wanted = |input: &Input| match notes.rule(&input.name) {
            _ if given.contains_key(&input.name) || input.place == Place::Path => true,
            Some(rule) => {
                !rule.omit && (input.required || rule.times.is_none() || rule.value.is_some())
            }
            None => {
                input.required || input.schema.kind == Kind::File || (is_named && input.is_naming())
            }
        };
        let wanted: Vec<_> = inputs.iter().filter(|input| is_wanted(input)).collect();
        let is_sent = |container: &String| {
            wanted.iter().any(|input| input.name == *container || input.is_inside(container))
        };
        let mut all: Vec<_> = inputs
            .iter()
            .filter(|input| is_wanted(input) || input.needed_by.as_ref().is_some_and(is_sent))
            .cloned()
            .collect();
        let is_whole = |input: &Input| {
            given.contains_key(&input.name)
                || notes.rule(&input.name).is_some_and(|rule| rule.value.is_some())
        };
        let whole: Vec<_> =
            all.iter().filter(|input| is_whole(input)).map(|input| input.name.clone()).collect();
        all.retain(|input| !whole.iter().any(|container| input.is_inside(container)));
        // An object is sent through its fields, so it is dropped once one of them is included. One
        // that refers to a record, like `product: {id}`, gets its `id`.
        for container in all.clone().iter().filter(|input| {
            matches!(input.schema.kind, Kind::Object | Kind::Array) && !is_whole(input)
        }) {
            let id = inputs.iter().find(|input| {
                input.name == format!("{}.id", container.name)
                    && !self.api.candidates(at, input, false).is_empty()
            });
            all.extend(id.filter(|id| !all.contains(id)).cloned());
            if all.iter().any(|input| input.is_inside(&container.name)) {
                all.retain(|input| input.name != container.name);
            }
        }
        all
    }

    /// An operation's inputs, with the undocumented ones that its rules name.
    fn inputs_of(&self, at: usize) -> Vec<Input> {
        let is_goal = self.scope.is_none() && self.stack.len() == 1;
        let given = if is_goal { &self.given_values.left[..] } else { &[] };
        let mut inputs = self.api.chosen_inputs(at, &self.notes(at), given);
        let place = if self.api.is_read(at) { Place::Query } else { Place::Body };
        for rule in self.notes(at).rules.into_iter().filter(|rule| rule.alternative.is_none()) {
            if !inputs.iter().any(|input| input.name == rule.input) {
                inputs.push(Input::undocumented(&rule.input, place, false));
            }
        }
        inputs
    }

    fn notes(&self, at: usize) -> Notes {
        self.all_notes.get(self.api.key(at)).cloned().unwrap_or_default()
    }

    /// A name for a call that no other call of the plan has, such as `order` or `order2`.
    fn name_for(&self, at: usize) -> String {
        let (profile, method) =
            (&self.api.profiles[at], self.api.operations()[at].method.to_lowercase());
        let plain = if profile.creates || method == "post" {
            profile.name()
        } else {
            format!("{method}_{}", profile.name())
        };
        let is_free = |name: &String| {
            self.nodes.iter().all(|node| node.name != *name)
                && self.stack.iter().all(|(_, own)| own != name)
        };
        [plain.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{plain}{number}")))
            .find(is_free)
            .unwrap_or(plain)
    }

    /// Finds the calls that read a call's record back, and remove it.
    fn add_reader_and_remover(&mut self, node: usize) {
        let (api, at) = (self.api, self.nodes[node].operation);
        self.scope = Some(ancestors(&self.nodes, node));
        if api.creates(at) {
            let is_chosen = api.profiles[at].shape.ends_with("/{}");
            let is_of_it = |built: &Node| {
                built.key().is_some_and(|last| {
                    last.record() == Some(node) || (is_chosen && last.is_given())
                })
            };
            let mut first = |method| {
                api.item_operations(at, method)
                    .into_iter()
                    .find_map(|item| self.build(item).ok().filter(is_of_it))
                    .map(Box::new)
            };
            (self.nodes[node].reader, self.nodes[node].remover) = (first("GET"), first("DELETE"));
        } else if self.nodes[node].goal.is_some()
            && ["POST", "PUT", "PATCH"].contains(&&*api.operations()[at].method)
        {
            let shape = &api.profiles[at].shape;
            let item = &shape[..shape.rfind("{}").map_or(0, |at| at + 2)];
            let reader = (0..api.profiles.len()).find(|other| {
                api.operations()[*other].method == "GET"
                    && !item.is_empty()
                    && api.profiles[*other].shape == item
            });
            self.nodes[node].reader =
                reader.and_then(|reader| self.build(reader).ok()).map(Box::new);
        }
        self.scope = None;
    }
}
