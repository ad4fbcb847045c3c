//! The tests that only read: each operation answers as it does now, and refuses what it refuses now.

use std::collections::BTreeMap;

use e2e_config::{Check, Request};
use e2e_result::FailureKind;
use e2e_values::Kind;
use e2e_values::words::{is_listed, terms};
use e2e_vocabulary::List;
use futures::{StreamExt, stream};
use serde_json::{Map, Value, json};
use url::Url;

use super::reaching::Reached;
use super::shapes::is_a_field_name;
use super::suite::Draft;
use super::trial::{equals, exists, variable};
use super::{Explorer, Outcome};
use crate::answer::{identity_in, record_in};
use crate::caller::Event;
use crate::error::ApiError;
use crate::input::Input;

const AT_ONCE: usize = 4;
const ANSWER_TEST: &str = "get";

impl Explorer<'_> {
    pub(super) async fn read_all(&self) -> Result<Outcome, ApiError> {
        let (mut outcome, mut waves) = (Outcome::default(), BTreeMap::<_, Vec<_>>::new());
        for at in (0..self.api.operations().len()).filter(|at| self.only_reads(*at)) {
            // A read comes after the lists that it may take ids from, and after the record that it is below.
            let shape = &self.api.profiles[at].shape;
            let ids = shape.matches("{}").count().max(self.key_inputs(at).len());
            match self.why_not_read(at) {
                Some(why) => drop(outcome.why_not.insert(at, why.to_owned())),
                None => waves.entry((ids, !shape.ends_with("/{}"))).or_default().push(at),
            }
        }
        let (total, mut done) = (waves.values().map(Vec::len).sum(), 0);
        self.caller.emit(Event::Stage("Trying the operations that read"));
        let (mut known, mut statuses) = (Vec::new(), Vec::new());
        for wave in waves.into_values() {
            let (mut reached, earlier) = (Vec::new(), &known);
            let tries = stream::iter(wave)
                .map(|at| async move { (at, Box::pin(self.try_read(at, earlier)).await) });
            let mut tries = tries.buffered(AT_ONCE);
            while let Some((at, tried)) = tries.next().await {
                match tried {
                    Ok((found, tests)) => {
                        reached.push(found);
                        outcome.extend(tests);
                    }
                    Err((status, why)) => {
                        outcome
                            .findings
                            .extend((status >= 500).then(|| (at, format!("it answers {status}"))));
                        outcome.why_not.insert(at, why);
                        statuses.push(status);
                    }
                }
                done += 1;
                self.caller.emit(Event::Progress { done, total });
            }
            drop(tries);
            known.extend(reached);
        }
        self.check_access(&known, &statuses).await.map(|()| outcome)
    }

    /// Finds the reads that writing has broken. A record can leave traces that its deletion does not remove.
    pub(super) async fn read_again(&self, outcome: &mut Outcome) {
        let drafts = outcome.drafts.iter().filter(|draft| draft.kind == ANSWER_TEST);
        let drafts = drafts.filter(|_| !self.caller.cancel.is_cancelled());
        let tries = Vec::from_iter(drafts.map(|draft| Box::pin(self.read(&draft.steps))));
        let trials: Vec<_> = stream::iter(tries).buffered(AT_ONCE).collect().await;
        let failed = trials.iter().filter(|trial| trial.status() >= 500).filter_map(|trial| {
            Some((trial.calls.last()?.step.operation.as_ref()?, trial.status()))
        });
        outcome.left_behind.extend(BTreeMap::from_iter(failed).iter().map(|(key, status)| {
            format!(
                "look why {key} answers {status}. It worked before records were made and deleted"
            )
        }));
    }

    /// Fails if the site is down or does not take the credentials, since a suite of what is left would mislead.
    async fn check_access(&self, known: &[Reached], statuses: &[u16]) -> Result<(), ApiError> {
        let refused = statuses.iter().filter(|status| **status == 401).count();
        if refused > known.len() {
            return Err(ApiError::Unavailable(format!(
                "{refused} operations answered 401, so nothing was saved. Check \"headers\" in the site file, and the variables that they refer to"
            )));
        }
        let failed = statuses.iter().filter(|status| (200..300).contains(*status)).count();
        if failed > known.len() {
            return Err(ApiError::Unsupported(format!(
                "\"apiSuccess\" calls the answers of {failed} reads failures, so nothing was saved. Check its path and its codes in the site file"
            )));
        }
        if !known.is_empty() || self.stop_reason().is_some() {
            return Ok(());
        }
        let trial = self.read(&[Request::new("GET", "/")]).await;
        match trial
            .failure
            .filter(|(kind, _)| *kind == FailureKind::Infrastructure || trial.calls.is_empty())
        {
            Some((_, why)) => Err(ApiError::Unavailable(format!("{why}. Nothing was saved"))),
            None => Ok(()),
        }
    }

    /// A POST reads if its name says so, or if `safeRequests` has it.
    fn only_reads(&self, at: usize) -> bool {
        let operation = &self.api.operations()[at];
        let is_listed = |url: Url| {
            self.site
                .safe_requests
                .iter()
                .any(|it| it.method.eq_ignore_ascii_case("POST") && it.path.matches(&url))
        };
        operation.is_read()
            || (operation.method == "POST"
                && !self.api.creates(at)
                && self.api.sample_url(at, self.site).is_some_and(is_listed))
    }

    fn why_not_read(&self, at: usize) -> Option<&'static str> {
        let (operation, noun) = (&self.api.operations()[at], &self.api.profiles[at].noun);
        let verb = terms(&operation.summary).into_iter().next().unwrap_or_default();
        let is_a_command = [List::Writes, List::CreatingVerbs].iter().any(|list| list.has(&verb))
            || (!operation.summary.is_ascii() && List::Writes.begins(&operation.summary));
        let action = self.api.profiles[at].shape.rsplit_once("/{}/").map(|(_, last)| last);
        match () {
            () if action.is_some_and(|last| List::RecordActions.has(last)) => {
                Some("its address may name an action on a record")
            }
            () if operation.method == "OPTIONS" => Some("it says nothing of the records"),
            () if is_a_command => Some("its summary says that it changes something"),
            () if e2e_secrets::is_secret_name(&noun.join("_")) => Some("it may hand out a secret"),
            () => None,
        }
    }

    async fn try_read(
        &self,
        at: usize,
        known: &[Reached],
    ) -> Result<(Reached, Outcome), (u16, String)> {
        if self.stop_reason().is_some() {
            return Err((0, "exploring stopped before it".to_owned()));
        }
        let (reached, mut outcome) = (Box::pin(self.reach(at, known)).await?, Outcome::default());
        outcome.drafts.push(self.answer_test(&reached).await);
        self.unknown_id_test(&reached, &mut outcome).await;
        Box::pin(self.paging_test(&reached, &mut outcome)).await;
        outcome.drafts.extend(Box::pin(self.filter_tests(&reached)).await);
        Ok((reached, outcome))
    }

    /// It answers with the same status and shape, about the record that was asked for, and not to a stranger.
    async fn answer_test(&self, reached: &Reached) -> Draft {
        let (at, body) = (reached.route.node.operation, reached.trial.body());
        let profile = &self.api.profiles[at];
        let mut checks = vec![Check::default().with_status(Some(reached.trial.status()))];
        let shown = identity_in(body, &profile.name());
        for (key, name) in &reached.route.listed {
            let same = shown.iter().find(|(own, _, value)| {
                own == key && reached.trial.values.variable(name).as_ref() == Some(value)
            });
            checks.extend(same.map(|(_, path, _)| equals(path, variable(name).into())));
        }
        let (path, records) = match &reached.list {
            Some((path, records)) => (format!("{path}[0]"), records.clone()),
            None => record_in(body, &profile.noun)
                .map_or_else(Default::default, |(path, it)| (path, vec![it.clone()])),
        };
        let has_records = reached.list.is_some() && !records.is_empty();
        checks.extend(
            has_fields(&path, lasting_fields(&records))
                .or(has_records.then(|| exists(&path, true))),
        );
        let may_be_empty = has_records && reached.is_scarce(self);
        let mut steps = reached
            .route
            .steps(self, |it| it.with_assertions(checks).with_unless_empty(may_be_empty));
        let mut draft =
            Draft::new(at, ANSWER_TEST, format!("{} answers as it is described", self.api.key(at)));
        draft.answers.push((steps.len() - 1, at, body.clone()));
        draft.statuses.push((at, reached.trial.status()));

        if let Some(stranger) = self.as_a_stranger(reached.route.request(self, &[]), &reached.trial)
        {
            steps.push(stranger);
            let trial = self.read(&steps).await;
            if trial.has_passed() {
                draft.description += ", and not without credentials";
                draft.statuses.push((at, trial.status()));
            } else {
                steps.pop();
            }
        }
        Draft { steps, ..draft }
    }

    async fn unknown_id_test(&self, reached: &Reached, outcome: &mut Outcome) {
        let (route, at) = (&reached.route, reached.route.node.operation);
        let Some(key) = self.key_inputs(at).pop().filter(|_| !route.listed.is_empty()) else {
            return;
        };
        let used = route.node.bindings.iter().find(|binding| binding.input == *key);
        let used = used.and_then(|it| {
            reached
                .trial
                .values
                .clone()
                .expand_json(&crate::plan::Plan::default().template(it))
                .ok()
        });
        let unknown = unknown_id(key, used.as_ref().and_then(Value::as_str));
        let request = route.request(self, &[(key, unknown)]);
        let steps = |request| [route.before.clone(), vec![request]].concat();
        // The status is asserted so that a 404 does not send the trial on to other records.
        let expected = vec![Check::default().with_status(Some(404))];
        let trial = self.read(&steps(request.clone().with_assertions(expected))).await;
        let Some(call) = trial.last() else { return };
        let Some(checks) = self.absence_in(call) else {
            return outcome.findings.push((
                at,
                format!("it answers {} for a record that does not exist", trial.status()),
            ));
        };
        let mut draft = Draft::new(
            at,
            "unknown",
            format!("{} refuses a record that does not exist", self.api.key(at)),
        );
        draft.statuses.push((at, trial.status()));
        outcome.drafts.push(Draft { steps: steps(request.with_assertions(checks)), ..draft });
    }
}

/// An id that no record has, of the same form as one that is `used`.
pub(super) fn unknown_id(key: &Input, used: Option<&str>) -> Value {
    match used {
        Some(text) if is_a_uuid(text) => json!("00000000-0000-4000-8000-000000000000"),
        Some(text) if text.parse::<u64>().is_err() && key.schema.kind != Kind::Integer => {
            json!("e2enosuchrecord")
        }
        _ => json!(2_147_483_600),
    }
}

pub(super) fn is_a_uuid(text: &str) -> bool {
    text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// The assertion that the record at a path has these fields.
pub(super) fn has_fields(path: &str, names: Vec<&String>) -> Option<Check> {
    let schema = Map::from_iter([
        ("type".to_owned(), json!("object")),
        ("required".to_owned(), json!(names)),
    ]);
    (!names.is_empty())
        .then(|| Check::default().with_json(Some(path.to_owned())).with_schema(Some(schema)))
}

/// The fields that every record will have. Many servers leave out a field that is empty, so these
/// are the ones that identify a record, and those that were seen although they were empty. Some leave
/// out only `null`, so other empty values count only beside one.
fn lasting_fields(records: &[Value]) -> Vec<&String> {
    let empty = [Value::Null, json!(""), json!(0), json!(false), json!([]), json!({})];
    let fields = || records.iter().filter_map(Value::as_object).flatten();
    let identifies = |name: &str| is_listed(List::IdentifyingFields, name);
    // With nothing that identifies it, it may be a map, whose keys are data.
    let shows_empty_fields = fields().any(|(_, value)| value.is_null())
        && fields().any(|(name, _)| identifies(name) || crate::source::names_an_id(name));
    let names = records.first().and_then(Value::as_object).into_iter().flat_map(Map::keys);
    let is_lasting = |name: &&String| {
        is_a_field_name(name)
            && records.iter().all(|record| record.get(name).is_some())
            && (identifies(name)
                || (shows_empty_fields && records.iter().any(|it| empty.contains(&it[name]))))
    };
    names.filter(is_lasting).collect()
}
