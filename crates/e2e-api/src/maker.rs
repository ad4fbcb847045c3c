//! Running a plan with real calls, and adjusting it after each refusal.

mod confirming;
mod finding;
pub(crate) mod refusal;
mod repair;
mod saving;
mod search;

use e2e_assert::{Response, extract};
use e2e_config::Capture;
use e2e_steps::{Call, Values};
use serde_json::{Map, Value, json};

use self::finding::Found;
use self::search::Search;
use crate::answer::identity_in;
use crate::api::Api;
use crate::caller::{CallContext, Event};
use crate::envelope;
use crate::error::ApiError;
use crate::notes::Lesson;
use crate::plan::{Goal, Node, Plan, ValueSource, param_name};
use crate::report::{ChainError, ChainErrorKind};

/// Makes one goal after another, each with the records of those before it.
#[derive(Default)]
pub struct PlanRunner {
    /// The plan for the goals that were reached, and for the one that is being tried.
    plan: Plan,
    /// For each of the plan's calls that is completed, its index in `done`.
    order: Vec<usize>,
    /// The completed calls of this plan and of earlier attempts.
    done: Vec<CompletedCall>,
    /// Every call that was sent.
    calls: Vec<Call>,
    /// The operations of which a write may or may not have been done. They are not called again.
    in_doubt: Vec<usize>,
    lessons: Vec<Lesson>,
    repairs: usize,
    /// Refuses a plan, with the reason. An adjustment that leads to such a plan is passed over.
    pub(crate) veto: Option<Box<Veto>>,
}

pub(crate) type Veto = dyn Fn(&Api, &Plan) -> Option<String> + Send + Sync;

/// A call that succeeded, or was refused as its goal expected.
struct CompletedCall {
    /// Equal for a call of a later plan that would send the same, which is then not sent again.
    identity: String,
    /// Its operation's index in the catalogue.
    operation: usize,
    call: Call,
    /// The values of the inputs that were generated or given, by the inputs' names.
    sent: Map<String, Value>,
    read_back: ReadBack,
    /// How many calls had been sent when it ended.
    calls_so_far: usize,
    /// Its record, if that had to be looked up in a list.
    found: Option<Found>,
}

/// What came of reading a record back.
#[derive(Clone, Default, PartialEq)]
enum ReadBack {
    #[default]
    NotTried,
    Confirmed(Value),
    NotFound,
    /// Reading by the value that the plan takes for its id gave another record.
    OtherRecord,
}

/// Why a plan cannot go on as it is.
enum AttemptError {
    /// The plan's call with this index was refused, and adjusting it may help.
    Refused(usize, Box<Call>, ChainError),
    /// Something was found out with no write, and the plan must be made again.
    Replan(Box<Lesson>),
    /// No adjustment can help.
    Fatal(ChainError),
}

impl From<ChainError> for AttemptError {
    fn from(chain_error: ChainError) -> Self {
        Self::Fatal(chain_error)
    }
}

impl CompletedCall {
    fn with_record(&self) -> Call {
        let mut call = self.call.clone();
        call.response = Some(self.response());
        call
    }

    /// Its answer, in which a record that was looked up stands for the body.
    fn response(&self) -> Response {
        let response = self.call.response.clone().unwrap_or_default();
        match &self.found {
            Some(found) => Response { body: found.record.clone(), ..response },
            None => response,
        }
    }
}

impl PlanRunner {
    /// The goals that it has reached.
    pub fn goals(&self) -> &[Goal] {
        let reached =
            self.plan.nodes.iter().take(self.order.len()).filter(|node| node.goal.is_some());
        &self.plan.goals[..reached.count()]
    }

    /// Derives and sends the calls for one more goal. What it finds out is added to the knowledge tree.
    ///
    /// An assertion that does not hold is no error: it is in [`PlanRunner::chain`].
    pub async fn make(
        &mut self,
        api: &mut Api,
        caller: &CallContext<'_>,
        goal: Goal,
    ) -> Result<(), ChainError> {
        let goals = [self.goals(), &[goal]].concat();
        let mut search = Search::new(api.all_notes.clone());
        let outcome = loop {
            let error = match api
                .plan_with(&search.all_notes(), &goals)
                .and_then(|plan| caller.check(api, &plan).map(|()| plan))
                .and_then(|plan| match self.veto.as_ref().and_then(|veto| veto(api, &plan)) {
                    Some(why) => Err(ApiError::Unsupported(why)),
                    None => Ok(plan),
                }) {
                Ok(plan) => {
                    self.plan = plan;
                    Box::pin(self.advance(api, caller, &mut search)).await.err()
                }
                Err(error) if search.has_no_open_refusal() => {
                    break Err(ChainError::new(ChainErrorKind::Unsupported, error));
                }
                Err(_) => match search.next() {
                    Ok(_) => continue,
                    Err(chain_error) => break Err(chain_error),
                },
            };
            let next = match error {
                None => break Ok(()),
                Some(AttemptError::Fatal(chain_error)) => Err(chain_error),
                Some(AttemptError::Replan(lesson)) => search.learn(*lesson),
                Some(AttemptError::Refused(node, call, chain_error)) => {
                    let (status, refusal) = refusal::refusal_of(&call, &caller.values);
                    let operation = api.key(self.plan.nodes[node].operation).clone();
                    let signature = format!("{status} {}", refusal.signature());
                    search.refused(&operation, signature, chain_error, || {
                        self.adjustments(api, node, status, &refusal)
                    })
                }
            };
            match next {
                Ok(note) => caller.emit(Event::Adjusting(note)),
                Err(chain_error) => break Err(chain_error),
            }
            self.repairs += 1;
        };
        for lesson in search.into_proven(outcome.is_ok()) {
            if let Err(error) = api.learn(&lesson) {
                caller.emit(Event::Warning(format!("a lesson was not kept: {error}")));
            }
            self.lessons.push(lesson);
        }
        outcome
    }

    /// Sends the plan's calls that are not completed yet, and reads each record back.
    async fn advance(
        &mut self,
        api: &Api,
        caller: &CallContext<'_>,
        search: &mut Search,
    ) -> Result<(), AttemptError> {
        self.order.clear();
        for at in 0..self.plan.nodes.len() {
            let node = self.plan.nodes[at].clone();
            let identity = self.identity(&node);
            let known = self.done.iter().position(|done| done.identity == identity);
            if known.is_none() {
                let done = self.send(api, caller, at, identity).await?;
                search.succeeded(api.key(node.operation));
                self.done.push(done);
            }
            self.order.push(known.unwrap_or(self.done.len() - 1));
            if known.is_none() {
                self.look_up(api, caller, at).await;
            }
            let confirmed = self.confirm(api, caller, at).await;
            // After such a lesson the plan has the wrong id for the record, which must not be
            // deleted by it.
            if !matches!(confirmed, Err(AttemptError::Replan(_))) {
                self.note_delete_path(api, caller, at);
            }
            if let Err(error) = confirmed {
                self.order.pop();
                return Err(error);
            }
        }
        Ok(())
    }

    fn identity(&self, node: &Node) -> String {
        let inputs = node.bindings.iter().map(|binding| match &binding.source {
            ValueSource::Given { value, times, .. } => json!([binding.input.name, value, times]),
            ValueSource::Fixed(value) | ValueSource::Generated { template: value, .. } => {
                json!([binding.input.name, value])
            }
            // Once the call is done, it does not matter by which field it named the record.
            ValueSource::Record { node, .. } => json!([binding.input.name, self.order[*node]]),
        });
        let after: Vec<_> = node.after.iter().map(|node| self.order[*node]).collect();
        let goal = node.goal.map(|goal| json!([goal, self.plan.goals[goal].assertions]));
        // Two records may be made by equal calls, which this count tells apart.
        let earlier =
            self.order.iter().filter(|done| self.done[**done].operation == node.operation).count();
        json!([node.operation, earlier, goal, after, inputs.collect::<Vec<_>>()]).to_string()
    }

    async fn send(
        &mut self,
        api: &Api,
        caller: &CallContext<'_>,
        at: usize,
        identity: String,
    ) -> Result<CompletedCall, AttemptError> {
        let node = self.plan.nodes[at].clone();
        let key = api.key(node.operation);
        if caller.cancel.is_cancelled() {
            return Err(ChainError::new(ChainErrorKind::Interrupted, "interrupted").into());
        }
        if self.in_doubt.contains(&node.operation) {
            return Err(ChainError::new(
                ChainErrorKind::InDoubt,
                format!("an earlier {key} may have been done, so it is not sent again"),
            )
            .into());
        }
        self.check_sources(api, &node)?;
        let (mut values, mut sent) = (self.values(caller, [&node]), Map::new());
        for binding in &node.bindings {
            if let ValueSource::Given { param, value, .. }
            | ValueSource::Generated { param, template: value } = &binding.source
            {
                let known = values
                    .variable(param)
                    .filter(|_| *param != param_name(&node.name, &binding.input.name));
                let value = known
                    .map_or_else(|| values.expand_json(value), Ok)
                    .map_err(|error| ChainError::new(ChainErrorKind::Unsupported, error))?;
                values.capture_json(param, value.clone());
                sent.insert(binding.input.name.clone(), value);
            }
        }
        let (call, chain_error) = caller.send(self.plan.request(api, &node), values).await;
        self.calls.extend(call.clone());
        let chain_error = chain_error.map(|error| match &call {
            Some(call) if refusal::names_what_is_missing(api, &node, call, &caller.values) => {
                let message = format!("{key} {}", call.outcome(&caller.values));
                ChainError::new(ChainErrorKind::Refused, caller.values.mask(&message))
            }
            _ => error,
        });
        let completed = |call| CompletedCall {
            identity,
            operation: node.operation,
            call,
            sent,
            read_back: ReadBack::NotTried,
            calls_so_far: self.calls.len(),
            found: None,
        };
        let goal = node.goal.map(|goal| &self.plan.goals[goal]);
        let says_failure = |call: &Call| {
            caller.site.api_success.is_none()
                && goal.is_none_or(|goal| goal.assertions.is_empty())
                && call.response.as_ref().is_some_and(|answer| envelope::says_failure(&answer.body))
        };
        match (call, chain_error) {
            (Some(call), _) if call.succeeded && says_failure(&call) => {
                let outcome = call.outcome(&caller.values);
                let message = format!(
                    "{key} {outcome}, which looks like a failure. Say how to tell with \"apiSuccess\" in the site file"
                );
                Err(ChainError::new(ChainErrorKind::Refused, message).into())
            }
            (Some(call), None) => Ok(completed(call)),
            (call, Some(chain_error))
                if chain_error.kind != ChainErrorKind::Refused || call.is_none() =>
            {
                self.in_doubt.extend(
                    (chain_error.kind == ChainErrorKind::InDoubt).then_some(node.operation),
                );
                Err(chain_error.into())
            }
            // A failed expectation is a result, and nothing is adjusted to make it hold.
            (Some(call), _)
                if call.succeeded
                    || goal.is_some_and(Goal::expects_refusal)
                    || (!call.verdicts.is_empty()
                        && call.step.assertions.iter().all(|check| check.status.is_none())) =>
            {
                Ok(completed(call))
            }
            (Some(call), Some(chain_error)) => {
                Err(AttemptError::Refused(at, call.into(), chain_error))
            }
            (None, _) => {
                Err(ChainError::new(ChainErrorKind::Unsupported, format!("{key} was not sent"))
                    .into())
            }
        }
    }

    /// What a script would capture from the call at `at`, for these further calls.
    fn captures<'a>(
        &'a self,
        at: usize,
        users: impl IntoIterator<Item = &'a Node>,
    ) -> Vec<(String, Capture)> {
        let (node, done) = (&self.plan.nodes[at], &self.done[self.order[at]]);
        let is_param =
            |name: &String| done.sent.keys().any(|input| param_name(&node.name, input) == *name);
        let identifying =
            done.call.step.makes.iter().flat_map(|kind| identity_in(&done.response().body, kind));
        let named = identifying
            .map(|(key, path, _)| (param_name(&node.name, &key), Capture::Path(path)))
            .filter(|(name, _)| !is_param(name));
        let captured = done
            .call
            .step
            .capture
            .clone()
            .into_iter()
            .filter(|(name, _)| done.call.captured.contains_key(name));
        named.chain(self.plan.captures(at, users)).chain(captured).collect()
    }

    /// The variables after the calls that are done, with a new `${random}`.
    fn values<'a>(
        &'a self,
        caller: &CallContext<'_>,
        users: impl IntoIterator<Item = &'a Node>,
    ) -> Values {
        let (mut values, users) = (caller.values.for_new_test(), Vec::from_iter(users));
        for (at, done) in self.order.iter().map(|done| &self.done[*done]).enumerate() {
            for binding in &self.plan.nodes[at].bindings {
                if let (
                    ValueSource::Given { param, .. } | ValueSource::Generated { param, .. },
                    Some(value),
                ) = (&binding.source, done.sent.get(&binding.input.name))
                {
                    values.capture_json(param, value.clone());
                }
            }
            let response = done.response();
            for (name, capture) in
                self.captures(at, self.plan.nodes.iter().chain(users.iter().copied()))
            {
                if let Ok(value) = values
                    .expand_capture(capture.conversion())
                    .and_then(|capture| extract(&capture, &response))
                {
                    values.capture_json(&name, value);
                }
            }
        }
        values
    }
}
