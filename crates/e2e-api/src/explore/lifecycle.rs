//! The test that makes a record with every field, reads it back, changes it and deletes it.

use e2e_config::{Capture, Check, Request, spelled};
use e2e_values::Kind;
use e2e_values::words::{is_listed, terms};
use e2e_vocabulary::List;
use serde_json::Value;

use super::comparing::{Compared, compare};
use super::fields::{Choice, shorten};
use super::reading::{has_fields, is_a_uuid};
use super::resource::Resource;
use super::resources::Derived;
use super::suite::Draft;
use super::trial::{Trial, body_of, exists, variable};
use super::{Explorer, Outcome};
use crate::answer::{record_in, selector};
use crate::caller::Event;
use crate::catalogue::Place;
use crate::input::Input;
use crate::plan::{Binding, Node, param_name};

const MOST_REFERENCES: usize = 6;

/// A test that grows by one stage after another. Each stage is kept only if it has passed.
struct Lifecycle<'a> {
    explorer: &'a Explorer<'a>,
    resource: &'a Resource<'a>,
    outcome: &'a mut Outcome,
    draft: Draft,
    /// The latest value that each of the record's inputs was sent.
    sent: Vec<Binding>,
    /// The inputs whose values the server changes as time passes.
    unsteady: Vec<String>,
    /// The record as it was last read, and its JSONPath in that answer.
    record: (String, Value),
    /// The step whose answer that was.
    read_at: usize,
    /// Where the record is deleted.
    address: String,
}

impl<'a> Explorer<'a> {
    pub(super) async fn write_all(&self, mut derived: Derived, outcome: &mut Outcome) {
        let creators = derived.creators.clone();
        self.caller.emit(Event::Stage("Writing the tests that write"));
        for (done, at) in
            creators.iter().copied().enumerate().take_while(|_| self.stop_reason().is_none())
        {
            self.caller.emit(Event::Progress { done: done + 1, total: creators.len() });
            if outcome.has_left_too_much() {
                break;
            }
            let Some(resource) = self.with_references(at, &derived) else { continue };
            let mut own = Outcome::default();
            if let Err(why) = Box::pin(Lifecycle::test(self, &resource, &mut own)).await {
                own.why_not.insert(at, why);
            } else {
                Box::pin(self.refusals_test(&resource, &mut own)).await;
            }
            if !own.left_behind.is_empty() {
                own.drafts.clear();
                own.why_not.insert(at, "its record may have stayed".to_owned());
                derived.banned.insert(at);
            }
            outcome.extend(own);
        }
    }

    /// Plans a record, with one of each kind that an optional input of it can refer to.
    fn with_references(&self, at: usize, derived: &Derived) -> Option<Resource<'a>> {
        let mut resource = Resource::plan(self, at, derived, &[])?;
        let is_open = |input: &&Input| {
            let source = self.api.candidates(at, input, false).first().map(|best| best.operation);
            input.place == Place::Body
                && input.is_outermost()
                && !input.is_untouched()
                && resource
                    .creator()
                    .bindings
                    .iter()
                    .all(|binding| binding.input.name != input.name)
                && source.is_some_and(|source| derived.creators.contains(&source))
        };
        let mut references = Vec::new();
        for input in
            Vec::from_iter(self.api.inputs(at).iter().filter(is_open).take(MOST_REFERENCES))
        {
            let wider = Resource::plan(self, at, derived, &[&references[..], &[input]].concat());
            let is_proven = |node: &Node| {
                !self.api.creates(node.operation) || derived.creators.contains(&node.operation)
            };
            let is_ours = |wider: &Resource<'_>| {
                let made = |node: usize| self.api.creates(wider.plan.nodes[node].operation);
                wider.plan.nodes.iter().all(is_proven)
                    && wider.references.iter().all(|it| it.record().is_some_and(made))
            };
            if let Some(wider) = wider.filter(is_ours) {
                resource = wider;
                references.push(input);
            }
        }
        Some(resource)
    }
}

impl<'a> Lifecycle<'a> {
    async fn test(
        explorer: &'a Explorer<'a>,
        resource: &'a Resource<'a>,
        outcome: &'a mut Outcome,
    ) -> Result<(), String> {
        let at = resource.creator().operation;
        let description = format!("{} makes a record that keeps its values", explorer.api.key(at));
        let draft = Draft { writes: true, ..Draft::new(at, "create-edit-delete", description) };
        let (sent, unsteady, record, address) = Default::default();
        let mut this = Self {
            explorer,
            resource,
            outcome,
            draft,
            sent,
            unsteady,
            record,
            read_at: 0,
            address,
        };
        Box::pin(this.create()).await?;
        Box::pin(this.list()).await;
        Box::pin(this.update()).await;
        Box::pin(this.delete()).await;
        this.outcome.drafts.push(this.draft);
        Ok(())
    }

    /// Runs the steps so far, and then these.
    async fn trying(&mut self, more: &[Request]) -> Option<Trial> {
        let may_go_on =
            self.outcome.left_behind.is_empty() && !self.explorer.caller.cancel.is_cancelled();
        let steps = may_go_on.then(|| [&self.draft.steps[..], more].concat())?;
        Some(self.explorer.write(self.resource, &steps, self.outcome).await)
    }

    /// Adds the steps that a trial has done, each of which must answer as it did.
    fn keep(&mut self, steps: Vec<Request>, trial: &Trial) {
        let first = self.draft.steps.len();
        for (mut step, call) in steps.into_iter().zip(&trial.calls[first..]) {
            let at = step.operation.as_ref().and_then(|key| self.explorer.api.position(key));
            if let Some((at, answer)) = at.zip(call.response.as_ref()) {
                self.draft.statuses.push((at, answer.status));
                if call.succeeded && self.draft.answers.iter().all(|(_, known, _)| *known != at) {
                    self.draft.answers.push((self.draft.steps.len(), at, answer.body.clone()));
                }
                if step.assertions.iter().all(|check| check.status.is_none()) {
                    step.assertions.insert(0, Check::default().with_status(Some(answer.status)));
                }
            }
            self.draft.steps.push(step);
        }
    }

    /// The record in the last answer of a trial, and its JSONPath.
    fn record_of(&self, trial: &Trial) -> (String, Value) {
        let api = self.explorer.api;
        let listed = self.resource.lookup().and_then(|lookup| {
            let text = trial.values.clone().expand(&lookup.template).ok()?;
            lookup.record_in(api, trial.body(), &text)
        });
        let own = record_in(trial.body(), &api.profiles[self.draft.operation].noun);
        listed.or(own.map(|(path, record)| (path, record.clone()))).unwrap_or_default()
    }

    /// Has the last step assert what its answer shows of the values that were sent.
    fn compare_last(&mut self, trial: &Trial) -> Compared {
        (self.record, self.read_at) = (self.record_of(trial), self.draft.steps.len() - 1);
        let steady = self.sent.iter().filter(|it| !self.unsteady.contains(&it.input.name));
        let compared = compare(
            &self.resource.plan,
            &Vec::from_iter(steady.cloned()),
            (&self.record.0, &self.record.1),
            &trial.values,
        );
        self.draft.steps[self.read_at].assertions.extend(compared.checks.clone());
        compared
    }

    /// Runs the steps with these values. If the record does not keep a long text, as when it
    /// escapes one, a short text is tried, so that the field is still checked.
    async fn trying_values(
        &mut self,
        at: usize,
        values: &mut [Binding],
        steps: impl Fn(&[Binding]) -> Vec<Request>,
    ) -> Option<Trial> {
        let trial = self.trying(&steps(values)).await?;
        let (path, record) = self.record_of(&trial);
        let lost = compare(&self.resource.plan, values, (&path, &record), &trial.values).lost;
        self.note_lost(at, lost.iter().filter(|_| trial.has_passed()).cloned());
        let trial = if shorten(values, &lost) { self.trying(&steps(values)).await? } else { trial };
        if trial.has_passed() && values.iter().any(|it| self.resource.plan.template(it).is_number())
        {
            Box::pin(self.note_unsteady(values, &steps(values), &trial)).await;
        }
        Some(trial)
    }

    /// Finds the numbers that the record shows at first and not a moment later, such as a count that decays.
    async fn note_unsteady(&mut self, values: &[Binding], more: &[Request], first: &Trial) {
        let (steps, reading) = ([&self.draft.steps[..], more].concat(), self.reading());
        if reading.is_empty() || !self.outcome.left_behind.is_empty() {
            return;
        }
        let later =
            self.explorer.write_and_read_later(self.resource, &steps, &reading, self.outcome).await;
        let sent = [&self.sent[..], values].concat();
        let kept = |trial: &Trial| {
            let (path, record) = self.record_of(trial);
            compare(&self.resource.plan, &sent, (&path, &record), &trial.values).kept
        };
        let (at_first, in_the_end) = (kept(first), kept(&later));
        let gone =
            at_first.into_iter().filter(|name| later.has_passed() && !in_the_end.contains(name));
        for name in gone {
            let finding = format!("its {name} changes by itself, and is not checked");
            self.outcome.findings.push((self.draft.operation, finding));
            self.unsteady.push(name);
        }
    }

    fn note_lost(&mut self, at: usize, lost: impl Iterator<Item = String>) {
        let names = Vec::from_iter(lost).join(", ");
        self.outcome.findings.extend(
            (!names.is_empty())
                .then(|| (at, format!("the record does not keep what was sent for {names}"))),
        );
    }

    /// The step that reads the record: its own, or else its list's.
    fn reading(&self) -> Vec<Request> {
        let listing = self.resource.lookup().filter(|lookup| lookup.is_narrow);
        Vec::from_iter(
            self.resource.read().or(listing.map(|lookup| self.resource.request(&lookup.list))),
        )
    }

    async fn create(&mut self) -> Result<(), String> {
        let (resource, at, reading) = (self.resource, self.draft.operation, self.reading());
        let steps = |extra: &[Binding]| [resource.making(extra), reading.clone()].concat();
        let plain = self.trying(&steps(&[])).await.ok_or("exploring stopped before it")?;
        if !plain.has_passed() {
            return Err(plain.why());
        }
        let notes = self.explorer.api.all_notes.get(self.explorer.api.key(at));
        let is_open = |input: &Input| {
            // The sample of a required number is whole, and would not show that decimals are lost.
            if input.schema.kind == Kind::Number && input.required {
                return notes.is_none_or(|notes| notes.rule(&input.name).is_none());
            }
            let is_sent = |it: &Binding| {
                it.input.name == input.name
                    || input.is_inside(&it.input.name) && it.input.schema.is_scalar()
            };
            !resource.creator().bindings.iter().any(is_sent)
        };
        let mut choices = self.explorer.choices(at, &self.record_of(&plain).1, 0, is_open);
        choices.extend(
            resource.references.iter().map(|binding| Choice::from([vec![binding.clone()]])),
        );
        let mut extra = self.explorer.accepted(resource, (at, choices), steps, self.outcome).await;
        let trial =
            self.trying_values(at, &mut extra, steps).await.ok_or("exploring stopped before it")?;
        if !trial.has_passed() {
            return Err(trial.why());
        }
        let mut creator = resource.creator().clone();
        creator.set(extra.clone());
        self.sent = creator.bindings.clone();
        self.draft.steps = resource.parents_of(&creator);
        self.keep(steps(&extra).split_off(self.draft.steps.len()), &trial);
        self.address =
            trial.calls.iter().rev().find_map(|call| call.delete_at.clone()).unwrap_or_default();
        let lost = self.compare_last(&trial).lost;
        self.note_lost(
            at,
            lost.into_iter().filter(|name| extra.iter().all(|it| it.input.name != *name)),
        );
        let (path, record) = &self.record;
        let fields = record.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
        self.draft.steps[self.read_at].assertions.extend(has_fields(path, fields));
        Ok(())
    }

    /// The record is in its list, if that shows it however many others there are.
    async fn list(&mut self) {
        let Some(lookup) =
            self.resource.lookup().filter(|it| it.is_narrow && self.resource.read().is_some())
        else {
            return;
        };
        let request = self.resource.request(&lookup.list);
        let Some(trial) =
            self.trying(std::slice::from_ref(&request)).await.filter(Trial::has_passed)
        else {
            return;
        };
        let (path, _) = self.record_of(&trial);
        if is_found_in_a_list(&path) {
            self.keep(vec![request.with_assertions(vec![exists(&path, true)])], &trial);
        }
    }

    /// Whether an input may be part of the record's address, so that changing it would lose the record.
    fn holds_the_address(&self, input: &Input) -> bool {
        let last = self.address.rsplit(['/', '=']).next().unwrap_or_default();
        let is_by_name = !is_a_uuid(last) && !last.chars().all(|c| c.is_ascii_digit());
        let is_naming = terms(input.key())
            .last()
            .is_some_and(|word| is_listed(List::UniqueFields, word) || word == "path");
        let is_looked_up_by = self.resource.read().is_none()
            && self.resource.lookup().is_some_and(|it| it.key == input.key());
        is_looked_up_by
            || (is_by_name && is_naming)
            || self
                .record
                .1
                .get(input.key())
                .is_some_and(|value| value.is_string() && spelled(value) == last)
    }

    /// The updater with what it must be sent in any case. A PUT replaces the record, so it gets all that the record was made with.
    fn updater(&mut self) -> Option<Node> {
        let mut node = self.resource.updater.clone()?;
        let is_whole = self.explorer.api.operations()[node.operation].method != "PATCH";
        node.bindings.retain(|it| it.input.required || it.record().is_some());
        for input in
            self.explorer.api.inputs(node.operation).iter().filter(|it| it.place == Place::Body)
        {
            let own = node.bindings.iter().find(|it| it.input.name == input.name);
            if own.is_some_and(|it| it.record().is_some()) || !(is_whole || input.required) {
                continue;
            }
            if let Some(sent) = self.sent.iter().find(|it| it.input.name == input.name) {
                node.set([Binding { input: input.clone(), source: sent.source.clone() }]);
            } else if own.is_some() {
                self.take_from_the_record(input, &mut node);
            }
        }
        Some(node)
    }

    /// Gives an input such as a version the value that the record was last read with, if it has one.
    fn take_from_the_record(&mut self, input: &Input, node: &mut Node) {
        if input.json_path.len() == 1 && !self.record.1[input.key()].is_null() {
            let (name, path) = (
                param_name("read", input.key()),
                format!("{}{}", self.record.0, selector(input.key())),
            );
            self.draft.steps[self.read_at].capture.insert(name.clone(), Capture::Path(path));
            node.set([Binding::fixed(input, variable(&name).into())]);
        }
    }

    async fn update(&mut self) {
        let Some(updater) = self.updater() else { return };
        let (resource, at, reading, before) =
            (self.resource, updater.operation, self.reading(), self.draft.steps.clone());
        let steps = |changes: &[Binding]| {
            let mut node = updater.clone();
            node.set(changes.iter().cloned());
            [vec![resource.request(&node)], reading.clone()].concat()
        };
        let is_own = |input: &Input| {
            updater.bindings.iter().any(|it| {
                it.input.name == input.name
                    && resource.plan.template(it) == variable(&param_name("read", input.key()))
            })
        };
        let choices = self.explorer.choices(at, &self.record.1, 1, |input| {
            !self.holds_the_address(input) && !is_own(input)
        });
        let all = |changes: &[Binding]| [before.clone(), steps(changes)].concat();
        let mut changes = self.explorer.accepted(resource, (at, choices), all, self.outcome).await;
        let trial = if changes.is_empty() {
            None
        } else {
            self.trying_values(at, &mut changes, steps).await
        };
        let Some(trial) = trial.filter(Trial::has_passed) else {
            self.outcome.why_not.insert(at, "it accepted no change of a record".to_owned());
            return;
        };
        let made_with = self.sent.clone();
        let compared = self.keep_change(steps(&changes), &changes, &trial);
        self.draft.description += ", and can be changed";

        // A PATCH of one field leaves the others as they are.
        let is_a_text = |it: &&Binding| {
            it.input.schema.kind == Kind::String && compared.kept.contains(&it.input.name)
        };
        let one = changes.iter().filter(is_a_text).find_map(|change| {
            let earlier = made_with.iter().find(|it| it.input.name == change.input.name)?;
            Some([Binding { input: change.input.clone(), source: earlier.source.clone() }])
        });
        let is_partial = self.explorer.api.operations()[at].method == "PATCH"
            && updater.bindings.iter().all(|it| it.input.place != Place::Body);
        if let Some(one) = one.filter(|_| is_partial && changes.len() > 1)
            && let Some(trial) = self.trying(&steps(&one)).await.filter(Trial::has_passed)
        {
            self.keep_change(steps(&one), &one, &trial);
        }
    }

    fn keep_change(&mut self, steps: Vec<Request>, changes: &[Binding], trial: &Trial) -> Compared {
        self.keep(steps, trial);
        self.sent.retain(|old| changes.iter().all(|new| new.input.name != old.input.name));
        self.sent.extend(changes.iter().cloned());
        self.compare_last(trial)
    }

    async fn delete(&mut self) {
        let Some(mut remover) = self.resource.creator().remover.as_deref().cloned() else { return };
        for binding in remover
            .bindings
            .clone()
            .iter()
            .filter(|it| it.input.place == Place::Body && it.record().is_none())
        {
            self.take_from_the_record(&binding.input, &mut remover);
        }
        let mut steps = [vec![self.resource.request(&remover)], self.reading()].concat();
        if steps.len() == 1 {
            steps.extend(self.listing_that_shows_it().await);
        }
        let is_checked = steps.len() > 1;
        let Some(trial) = self.trying(&steps).await.filter(|trial| trial.last().is_some()) else {
            return;
        };
        if let (Some(read), Some(call)) = (steps.get_mut(1), trial.last()) {
            let is_unlisted = is_found_in_a_list(&self.record.0)
                && call.succeeded
                && body_of(call) != &Value::Null
                && !is_found_in_a_list(&self.record_of(&trial).0);
            let gone = is_unlisted
                .then(|| vec![exists(&self.record.0, false)])
                .or(self.explorer.absence_in(call));
            let Some(gone) = gone else { return };
            read.assertions = gone;
        } else if !trial.has_passed() {
            return;
        }
        self.keep(steps, &trial);
        self.draft.description +=
            if is_checked { ", and is gone once it is deleted" } else { ", and can be deleted" };
    }

    /// The call of the whole list, if that has the record now. On another day the record may be on a
    /// later page, so a test can only assert that it is absent.
    async fn listing_that_shows_it(&mut self) -> Option<Request> {
        let request = self.resource.request(&self.resource.lookup()?.list);
        let trial = self.trying(std::slice::from_ref(&request)).await.filter(Trial::has_passed)?;
        self.record = Some(self.record_of(&trial)).filter(|(path, _)| is_found_in_a_list(path))?;
        Some(request)
    }
}

/// Whether a record's JSONPath picks it from a list by a filter, as a lookup's does.
fn is_found_in_a_list(path: &str) -> bool {
    path.contains("[?")
}
