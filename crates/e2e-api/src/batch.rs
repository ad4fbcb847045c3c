//! Making data once or many times: by a script if there is one, and otherwise by deriving one first.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use e2e_config::{Cast, Script, Step};
use e2e_steps::{Scripts, WriteGuard};
use e2e_values::words::folded;
use futures::StreamExt;
use serde_json::{Map, Value};

use crate::api::Api;
use crate::caller::{CallContext, Event, line_of};
use crate::error::ApiError;
use crate::maker::PlanRunner;
use crate::plan::Goal;
use crate::report::{Chain, ChainError, ChainErrorKind, CheckResult, Made, Record};

/// The most chains of one command.
const MOST_CHAINS: usize = 10_000;
/// A batch keeps the calls of this many chains, and of those that failed.
const CHAINS_WITH_CALLS: usize = 10;

/// How many chains are run, and how.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Batch {
    /// The values for each kind of chain, as [`combinations`] gives them.
    pub sets: Vec<Map<String, Value>>,
    /// How many of each kind.
    pub count: usize,
    /// How many run at once.
    pub concurrency: usize,
    /// Derives the chain although a script has it.
    pub fresh: bool,
}

impl Default for Batch {
    fn default() -> Self {
        Self { sets: vec![Map::new()], count: 1, concurrency: 4, fresh: false }
    }
}

impl Batch {
    /// For each chain, the index in `sets` of its values.
    fn chains(&self) -> Result<Vec<usize>, ApiError> {
        match self.sets.len().saturating_mul(self.count) {
            total @ ..=MOST_CHAINS => Ok((0..total).map(|at| at % self.sets.len()).collect()),
            total => Err(ApiError::Unsupported(format!(
                "that is {total} chains, and one command runs at most {MOST_CHAINS}. Lower --count"
            ))),
        }
    }
}

/// Every combination of some `KEY=VALUE` texts. A key may come several times, or list its values with
/// commas. `\,`, a comma before a space, and one inside JSON are plain commas.
pub fn combinations(settings: &[String]) -> Result<Vec<Map<String, Value>>, ApiError> {
    let mut lists: Vec<(&str, Vec<String>)> = Vec::new();
    for setting in settings {
        let wrong =
            || ApiError::Invalid("--set takes KEY=VALUE, as in --set title=Hello".to_owned());
        let (key, text) =
            setting.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or_else(wrong)?;
        let is_json = text.starts_with(['[', '{']) && serde_json::from_str::<Value>(text).is_ok();
        let guarded = text.replace("\\,", "\0").replace(", ", "\0 ");
        let values = if is_json {
            vec![text.to_owned()]
        } else {
            guarded.split(',').map(|value| value.replace('\0', ",")).collect()
        };
        match lists.iter_mut().find(|(known, _)| *known == key.trim()) {
            Some((_, known)) => known.extend(values),
            None => lists.push((key.trim(), values)),
        }
    }
    lists.into_iter().try_fold(vec![Map::new()], |sets, (key, values)| {
        if sets.len().saturating_mul(values.len()) > MOST_CHAINS {
            return Err(ApiError::Unsupported(format!(
                "--set makes more than {MOST_CHAINS} combinations. List fewer values"
            )));
        }
        let with = |set: &Map<_, _>, value: &String| {
            set.clone().into_iter().chain([(key.to_owned(), value.as_str().into())]).collect()
        };
        Ok(sets.iter().flat_map(|set| values.iter().map(move |value| with(set, value))).collect())
    })
}

impl Api {
    /// Calls an operation, with all that it needs. Nothing is sent unless every chain can be planned.
    pub async fn make(
        &mut self,
        caller: &CallContext<'_>,
        operation: &str,
        batch: &Batch,
    ) -> Result<Made, ApiError> {
        let (operation, chains) = (self.operation(operation)?.clone(), batch.chains()?);
        let goals: Vec<_> =
            batch.sets.iter().map(|set| Goal::new(&operation.key, set.clone())).collect();
        let params_for = |api: &Self| -> Result<Vec<_>, ApiError> {
            goals
                .iter()
                .map(|goal| {
                    api.plan(std::slice::from_ref(goal))
                        .and_then(|plan| caller.check(api, &plan).map(|()| plan.given()))
                })
                .collect()
        };
        let params = params_for(self)?;
        let (Some(first), Some(given)) = (goals.first(), params.first()) else {
            return Ok(Made::of(Vec::new()));
        };
        let mut keys = Vec::from_iter(given.keys().cloned());
        keys.sort();
        let with =
            if keys.is_empty() { String::new() } else { format!(" with {}", keys.join(", ")) };
        let request = format!("{}{with}", operation.key);
        let fits = |name: &str| self.scripts().used_by([&step_for(name, given)]).is_ok();
        if let Some(found) =
            self.exact_script(&request).filter(|found| !batch.fresh && fits(&found.name))
        {
            let runs = chains.iter().map(|at| step_for(&found.name, &params[*at])).collect();
            let made = Made::of(self.run_all(caller, &self.scripts(), runs, batch, 0).await);
            return Ok(Made { script: Some(found.name), reused: true, ..made });
        }

        let mut maker = PlanRunner::default();
        let error = maker.make(self, caller, first.clone()).await.err();
        let mut made = maker.conclude(self, caller, error).await;
        if !made.chains.iter().all(Chain::has_passed) {
            return Ok(made);
        }
        let script = maker.script(self, false).with_uses(vec![request]);
        let name = format!(
            "{}{with}",
            if operation.id.is_empty() { &operation.key } else { &operation.id }
        );
        made.script = self
            .save_script(&name, &script)
            .map_err(|error| {
                caller.emit(Event::Warning(format!("the script was not saved: {error}")))
            })
            .ok();
        // The first chain may have taught a rule, such as "in cents", that changes the params.
        let params = params_for(self).unwrap_or(params);
        let runs = chains.iter().skip(1).map(|at| step_for("derived", &params[*at])).collect();
        made.chains.extend(
            self.run_all(caller, &Scripts::default().with("derived", script), runs, batch, 1).await,
        );
        Ok(Made { status: Made::of(made.chains.clone()).status, ..made })
    }

    /// Runs a script. A key of `sets` is a param, or the end of one's name.
    pub async fn run_script(
        &self,
        caller: &CallContext<'_>,
        name: &str,
        batch: &Batch,
    ) -> Result<Made, ApiError> {
        self.run_rest(caller, name, batch, 0).await
    }

    /// Like [`Api::run_script`], but skips the first `done` chains, which were made while the
    /// script was derived.
    pub async fn run_rest(
        &self,
        caller: &CallContext<'_>,
        name: &str,
        batch: &Batch,
        done: usize,
    ) -> Result<Made, ApiError> {
        let scripts = self.scripts();
        let script = scripts.get(name).map_err(ApiError::Invalid)?;
        if self.search(name).0.iter().any(|found| found.name == name && found.is_stale) {
            caller.emit(Event::Warning(format!("the API has changed since the script {name} was derived. If it fails, derive it anew with `api make --fresh`")));
        }
        let steps: Vec<_> =
            batch.sets.iter().map(|set| step_for(name, &params_from(&script, set))).collect();
        let used = scripts
            .used_by(&steps)
            .map_err(|why| ApiError::Unsupported(format!("{why}. Give values with --set")))?;
        let writes = |step: &Step| matches!(step, Step::Request(request) if !["GET", "HEAD", "OPTIONS"].contains(&&*request.method()));
        if caller.site.read_only
            && caller.site.safe_requests.is_empty()
            && used.values().flat_map(|script| &script.steps).any(writes)
        {
            return Err(ApiError::Unsupported(
                "this environment is read-only, so nothing was sent. Choose another with --env"
                    .to_owned(),
            ));
        }
        let runs = batch.chains()?.into_iter().skip(done).map(|at| steps[at].clone()).collect();
        let made = Made::of(self.run_all(caller, &scripts, runs, batch, done).await);
        Ok(Made { script: Some(name.to_owned()), reused: true, ..made })
    }

    /// Runs a chain for each step, `before` others having run already. After a failure or an
    /// interruption no further chain begins, and those under way finish.
    async fn run_all(
        &self,
        caller: &CallContext<'_>,
        scripts: &Scripts,
        runs: Vec<Step>,
        batch: &Batch,
        before: usize,
    ) -> Vec<Chain> {
        let total = before + runs.len();
        let (done, has_failed) = (&AtomicUsize::new(before), &AtomicBool::new(false));
        let one = |(at, step): (usize, Step)| async move {
            if has_failed.load(Relaxed) {
                return None;
            }
            let chain = match caller.cancel.is_cancelled() {
                true => Chain {
                    error: Some(ChainError::new(ChainErrorKind::Interrupted, "interrupted")),
                    ..Chain::default()
                },
                false => {
                    self.run_one(caller, scripts, &step, before + at < CHAINS_WITH_CALLS).await
                }
            };
            has_failed.fetch_or(!chain.has_passed(), Relaxed);
            caller.emit(Event::Progress { done: done.fetch_add(1, Relaxed) + 1, total });
            Some((at, chain))
        };
        let ended = futures::stream::iter(runs.into_iter().enumerate())
            .map(one)
            .buffer_unordered(batch.concurrency.max(1));
        let mut chains: Vec<_> = ended.filter_map(std::future::ready).collect().await;
        chains.sort_by_key(|(at, _)| *at);
        chains.into_iter().map(|(_, chain)| chain).collect()
    }

    async fn run_one(
        &self,
        caller: &CallContext<'_>,
        scripts: &Scripts,
        step: &Step,
        keeps_calls: bool,
    ) -> Chain {
        let guard = caller.site.read_only.then(|| WriteGuard::of(caller.site).into_filter());
        let mut executor =
            caller.executor_with(caller.site, caller.values.with_own_secrets(), scripts);
        if guard.is_some() {
            executor = executor.with_request_guard(guard);
        }
        let failure = Box::pin(executor.step(step)).await.err();
        let (calls, values) = (executor.calls(), executor.values());
        calls.iter().for_each(|call| caller.emit(Event::Replayed(line_of(call, values))));
        let Step::Script { name, params, .. } = step else { return Chain::default() };
        let steps = scripts.get(name).map(|script| script.steps.clone()).unwrap_or_default();
        let mut sent = calls.iter();
        let checks = steps.iter().filter_map(Step::as_request).flat_map(|request| {
            let verdicts = sent
                .find(|call| call.step == *request)
                .map(|call| call.verdicts.clone())
                .unwrap_or_default();
            Vec::from_iter(
                request
                    .assertions
                    .iter()
                    .enumerate()
                    .map(|(at, check)| CheckResult::of(check, verdicts.get(at), values)),
            )
        });
        let failed = calls.last().filter(|call| {
            !call.succeeded
                || call.captured.len() < call.step.capture.len()
                || call.verdicts.iter().any(|verdict| *verdict != e2e_assert::Verdict::Holds)
        });
        Chain {
            set: values.mask_json(&params.clone().into()),
            records: (0..calls.len())
                .filter_map(|at| {
                    let mut call = calls[at].clone();
                    // A record that had to be looked up has its address from the next call.
                    let lookup = calls.get(at + 1).filter(|next| next.step.makes.is_none());
                    call.delete_at = call.delete_at.or(lookup.and_then(|it| it.delete_at.clone()));
                    Some(Record::of(&call, self, values)?.after(&calls[at + 1..]))
                })
                .collect(),
            outputs: values.mask_json(&values.to_json().into()),
            checks: checks.collect(),
            calls: calls
                .iter()
                .filter(|_| keeps_calls || failure.is_some())
                .map(|call| call.masked(values))
                .collect(),
            error: failure.map(|failure| ChainError::of(&failure, failed, values)),
        }
    }
}

fn step_for(name: &str, params: &Map<String, Value>) -> Step {
    Step::script(name.to_owned(), params.clone())
}

/// The script's params for the values that a person gave. `title` means `issue_title` if no other
/// param ends so. A text is parsed as JSON unless its param holds a text.
fn params_from(script: &Script, set: &Map<String, Value>) -> Map<String, Value> {
    let each = set.iter().map(|(key, value)| {
        let ending: Vec<_> = script
            .params
            .keys()
            .filter(|name| {
                name.match_indices('_').any(|(at, _)| folded(&name[at..]) == folded(key))
            })
            .collect();
        let same = script
            .params
            .keys()
            .find(|name| *name == key)
            .or(script.params.keys().find(|name| folded(name) == folded(key)));
        let name = same.or(ending.first().copied().filter(|_| ending.len() == 1)).unwrap_or(key);
        let is_text = script.params.get(name).is_some_and(|param| {
            match (param.cast, param.default.as_ref().and_then(Value::as_str)) {
                (Some(cast), _) => cast == Cast::String,
                (None, default) => default.is_some_and(|default| !default.starts_with("${calc(")),
            }
        });
        let parsed =
            value.as_str().filter(|_| !is_text).and_then(|text| serde_json::from_str(text).ok());
        (name.clone(), parsed.unwrap_or(value.clone()))
    });
    each.collect()
}
