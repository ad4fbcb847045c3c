//! The tests that a write is refused without a required field, without credentials, and for an unknown id.

use e2e_config::{Check, Request};
use e2e_secrets::is_secret_name;

use super::reading::unknown_id;
use super::resource::Resource;
use super::suite::Draft;
use super::trial::Trial;
use super::{Explorer, Outcome};
use crate::catalogue::Place;
use crate::plan::{Binding, Node, ValueSource};

const MOST_FIELDS: usize = 3;

impl Explorer<'_> {
    /// A request as someone with no credentials would send it, if the site has any. `earlier` are the calls before it.
    pub(super) fn as_a_stranger(&self, mut request: Request, earlier: &Trial) -> Option<Request> {
        let own = request.origin.as_ref().and_then(|name| self.site.origin_headers.get(name));
        let headers = self.site.headers.iter().chain(own.into_iter().flatten());
        let credentials =
            Vec::from_iter(headers.filter(|(name, value)| {
                is_secret_name(name) || e2e_config::asks_for_secret(value)
            }));
        if credentials.is_empty() && self.caller.session.is_none() {
            return None;
        }
        // `refused` by itself leaves out only the headers that are named as secrets.
        let others = credentials
            .into_iter()
            .map(|(name, _)| name.as_str())
            .filter(|name| !is_secret_name(name));
        let mut answers = earlier.calls.iter().filter_map(|call| call.response.as_ref());
        let has_cookies =
            self.caller.session.is_none() && answers.any(|it| it.header("set-cookie").is_some());
        request.headers.extend(
            others
                .chain(has_cookies.then_some("Cookie"))
                .map(|name| (name.to_owned(), String::new())),
        );
        Some(request.with_assertions(vec![Check::default().with_refused(Some(true))]))
    }

    pub(super) async fn refusals_test(&self, resource: &Resource<'_>, outcome: &mut Outcome) {
        let (creator, last) = (resource.creator(), resource.plan.nodes.len() - 1);
        let (at, parents) = (creator.operation, resource.parents_of(creator));
        let mut draft = Draft {
            writes: true,
            steps: parents.clone(),
            ..Draft::new(at, "refuses", String::new())
        };
        let mut refused = Vec::new();
        for field in
            creator.bindings.iter().filter(|it| self.may_leave_out(resource, it)).take(MOST_FIELDS)
        {
            if !outcome.left_behind.is_empty() || self.stop_reason().is_some() {
                return;
            }
            let mut node = creator.clone();
            node.bindings.retain(|other| other.input.name != field.input.name);
            let request = refusable(resource.creating(last, &node).swap_remove(0));
            let trial = self
                .write(resource, &[parents.clone(), vec![request.clone()]].concat(), outcome)
                .await;
            match trial.last().map(|call| self.refusal_in(call)) {
                Some(Some(checks)) => {
                    draft.steps.push(request.with_assertions(checks));
                    draft.statuses.push((at, trial.status()));
                    refused.push(field.input.name.clone());
                }
                Some(None) if field.input.required => {
                    outcome.findings.push((
                        at,
                        format!(
                            "it answers {} without the required {}",
                            trial.status(),
                            field.input.name
                        ),
                    ));
                }
                _ => {}
            }
        }
        let plain = match outcome.left_behind.is_empty() && self.stop_reason().is_none() {
            true => self.write(resource, &resource.making(&[]), outcome).await,
            false => return,
        };
        if Box::pin(self.add_strangers(resource, &plain, &mut draft, outcome)).await {
            refused.push("credentials".to_owned());
        }
        let unknown = Box::pin(self.unknown_deletion_test(resource, &plain, outcome)).await;
        outcome.drafts.extend(unknown);
        draft.description =
            format!("{} is refused without {}", self.api.key(at), refused.join(", or without "));
        outcome.drafts.extend((!refused.is_empty()).then_some(draft));
    }

    /// Deleting an id that no record has is refused. A read comes first, and ends the test if one has it.
    async fn unknown_deletion_test(
        &self,
        resource: &Resource<'_>,
        plain: &Trial,
        outcome: &mut Outcome,
    ) -> Option<Draft> {
        let creator = resource.creator();
        let (reader, remover) = creator.reader.as_deref().zip(creator.remover.as_deref())?;
        let shape_of = |node: &Node| &self.api.profiles[node.operation].shape;
        if shape_of(reader) != shape_of(remover)
            || !shape_of(reader).ends_with("/{}")
            || !outcome.left_behind.is_empty()
        {
            return None;
        }
        let address = plain.calls.iter().rev().find_map(|call| call.delete_at.as_ref())?;
        let (mut draft, at) =
            (Draft::new(remover.operation, "unknown-delete", String::new()), remover.operation);
        draft.steps = resource.parents_of(creator);
        for node in [reader, remover] {
            let (mut node, key) = (node.clone(), &node.key()?.input);
            node.set([Binding::fixed(
                key,
                unknown_id(key, address.trim_end_matches('/').rsplit('/').next()),
            )]);
            let request = resource.request(&node);
            let trial = self
                .write(
                    resource,
                    &[&draft.steps[..], std::slice::from_ref(&request)].concat(),
                    outcome,
                )
                .await;
            let checks = self.refusal_in(trial.last()?)?;
            draft.steps.push(request.with_assertions(checks));
            draft.statuses.push((node.operation, trial.status()));
        }
        let description = format!("{} refuses a record that does not exist", self.api.key(at));
        Some(Draft { writes: true, description, ..draft })
    }

    /// Whether a field seems to be needed, and its record could be removed should it be made without it.
    fn may_leave_out(&self, resource: &Resource<'_>, field: &Binding) -> bool {
        let (input, creator) = (&field.input, resource.creator());
        let is_ruled = self
            .api
            .all_notes
            .get(self.api.key(creator.operation))
            .is_some_and(|it| it.rule(&input.name).is_some());
        let mut keys = creator.remover.iter().flat_map(|remover| &remover.bindings);
        let is_its_address = keys.any(|it| matches!(&it.source, ValueSource::Record { extraction, .. } if extraction.sent() == Some(&input.name)));
        let is_looked_up = resource.creating(resource.plan.nodes.len() - 1, creator).len() > 1;
        let finds_it = is_its_address
            || (is_looked_up && resource.lookup().is_some_and(|it| it.key == input.key()));
        input.place == Place::Body
            && input.is_outermost()
            && (input.required || is_ruled)
            && (!finds_it || resource.is_inside_ours())
    }

    /// Adds the calls that a stranger is refused: making a record, and changing and deleting one of the test's.
    async fn add_strangers(
        &self,
        resource: &Resource<'_>,
        plain: &Trial,
        draft: &mut Draft,
        outcome: &mut Outcome,
    ) -> bool {
        let creator = resource.creator();
        let making = resource.creating(resource.plan.nodes.len() - 1, creator);
        let update =
            resource.updater.as_ref().filter(|node| node.in_path().next().is_some()).map(|node| {
                let mut node = node.clone();
                node.bindings.retain(|it| it.input.place != Place::Body);
                resource.request(&node)
            });
        let on_a_record =
            update.into_iter().chain(resource.delete()).map(|request| (true, request));
        let (mut has_record, mut is_refused) = (false, false);
        for (needs_a_record, request) in
            [(false, refusable(making[0].clone()))].into_iter().chain(on_a_record)
        {
            let Some(request) =
                self.as_a_stranger(request, plain).filter(|_| outcome.left_behind.is_empty())
            else {
                break;
            };
            let at = request.operation.as_ref().and_then(|key| self.api.position(key));
            let first = if needs_a_record && !has_record { &making[..] } else { &[] };
            let steps = [&draft.steps[..], first, &[request]].concat();
            let trial = self.write(resource, &steps, outcome).await;
            if trial.has_passed() {
                (draft.steps, has_record, is_refused) = (steps, has_record || needs_a_record, true);
                draft.statuses.extend(at.zip(Some(trial.status())));
            } else if trial.last().is_some_and(|call| call.succeeded) {
                outcome.findings.extend(at.zip(Some("it needs no credentials".to_owned())));
            }
        }
        is_refused
    }
}

/// A call that makes a record, as one that is to be refused. It captures only what would remove the record.
fn refusable(request: Request) -> Request {
    if request.delete_at.is_some() { request } else { request.with_capture(Default::default()) }
}
