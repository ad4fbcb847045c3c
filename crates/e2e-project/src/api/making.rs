//! Planning and sending chains of API calls: from an operation, from words, or from a saved script.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use derive_setters::Setters;
use e2e_api::{Api, Batch, CallContext, Goal, Made, Operation, ScriptMatch, combinations};
use e2e_config::Step;
use e2e_result::RunStatus;
use serde_json::Value;

use super::SiteApi;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Event;
use crate::intent::Intent;
use crate::model::Model;
use crate::text::HOW_TO_SET_A_MODEL;

/// In bytes. A model reads a test case in one piece.
const LONGEST_CASE: usize = 32_000;
const LOOKING: &str = "Looking for a script";

/// How many chains of calls are sent, and with what.
#[derive(Debug, Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct BatchOptions {
    /// Values of fields, each as `KEY=VALUE`. `KEY=A,B` makes a chain for each, in every combination.
    pub set: Vec<String>,
    /// How many chains for each combination. The default is 1.
    #[setters(into)]
    pub count: Option<NonZeroUsize>,
    /// How many chains run at once. The default is 4.
    #[setters(into)]
    pub concurrency: Option<NonZeroUsize>,
    /// After a failure, deletes what was made, the last first.
    pub cleanup: bool,
}

/// What is to be made.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct MakeOptions {
    /// What is wanted, in any language.
    #[setters(into)]
    pub words: String,
    /// The operation to call, instead of words: `POST /path`, or its id.
    #[setters(into)]
    pub operation: Option<String>,
    /// How many, and with which values.
    pub batch: BatchOptions,
    /// Derives the calls although a script has them.
    pub fresh: bool,
    /// Has the project's model, if it has one, work out the calls for words that name no operation.
    pub use_model: bool,
}

impl Default for MakeOptions {
    fn default() -> Self {
        Self {
            words: String::new(),
            operation: None,
            batch: BatchOptions::default(),
            fresh: false,
            use_model: true,
        }
    }
}

/// How a written test case is run.
#[derive(Debug, Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct CaseOptions {
    /// How often the case is run. The default is once.
    #[setters(into)]
    pub count: Option<NonZeroUsize>,
    /// Asks the model although the case has a script.
    pub fresh: bool,
    /// After a failure, deletes what was made, the last first.
    pub cleanup: bool,
}

/// The calls that would be sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Planned {
    /// For a person.
    pub text: String,
    /// As `api plan --json` prints them.
    pub json: Value,
}

/// What sending chains of calls came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApiRun {
    /// The chains, with their records, checks and calls.
    pub made: Made,
    /// The file that holds `made` as JSON, if it could be written.
    pub file: Option<PathBuf>,
}

/// What works out the calls.
enum Planner {
    Script(ScriptMatch),
    Operation(String),
    Model(Arc<dyn Model>),
}

impl BatchOptions {
    /// The entry of `set` for one value, whose commas make no further chains.
    pub fn one_value(key: &str, value: &str) -> String {
        let is_json = value.starts_with(['[', '{']) && serde_json::from_str::<Value>(value).is_ok();
        format!("{key}={}", if is_json { value.to_owned() } else { value.replace(',', "\\,") })
    }

    fn to_batch(&self, fresh: bool) -> Result<Batch> {
        let mut batch = Batch::default();
        (batch.sets, batch.fresh) = (combinations(&self.set)?, fresh);
        batch.count = self.count.map_or(batch.count, NonZeroUsize::get);
        batch.concurrency = self.concurrency.map_or(batch.concurrency, NonZeroUsize::get);
        Ok(batch)
    }
}

impl SiteApi {
    /// Works out the calls that lead to what is wanted, and sends none.
    pub async fn plan(&self, options: &MakeOptions) -> Result<Planned> {
        let (mut api, batch) = (self.catalogue()?, options.batch.to_batch(options.fresh)?);
        let intent = intent_of(options, &batch);
        let plan = match self.planner(&api, options, &intent)? {
            Planner::Script(found) => {
                let steps: Vec<_> = found.script.steps.iter().map(ToString::to_string).collect();
                let lines: String = steps
                    .iter()
                    .zip(1..)
                    .map(|(step, number)| format!("  {number}. {step}\n"))
                    .collect();
                return Ok(Planned {
                    text: format!("The script {} does exactly that:\n{lines}", found.name),
                    json: serde_json::json!({ "version": 1, "script": found.name, "steps": steps }),
                });
            }
            Planner::Operation(key) => {
                // Every combination is planned, so that a wrong value shows now. The first is returned.
                let plans =
                    batch.sets.iter().rev().map(|set| api.plan(&[Goal::new(&key, set.clone())]));
                plans.collect::<Result<Vec<_>, _>>()?.pop().unwrap_or_default()
            }
            Planner::Model(model) => {
                let context = self.open_site.model_context(self.site.clone(), &self.logins);
                model.plan(context, &mut api, &intent).await.map_err(|why| Error::from(&why))?
            }
        };
        let chains = batch.sets.len().saturating_mul(batch.count);
        let more = (chains > 1).then(|| format!("\nThis is the first of {chains} chains.\n"));
        Ok(Planned { text: plan.text(&api) + &more.unwrap_or_default(), json: plan.to_json(&api) })
    }

    /// Works out the calls, sends them, and saves them as a script.
    pub async fn make(&self, options: &MakeOptions) -> Result<ApiRun> {
        let mut api =
            if options.operation.is_some() { self.catalogue() } else { self.catalogue_or_empty() }?;
        let batch = self.batch_of(&options.batch, options.fresh)?;
        let (intent, caller) = (intent_of(options, &batch), self.caller());
        self.open_site.events().emit(Event::Phase(LOOKING));
        let made = match self.planner(&api, options, &intent)? {
            Planner::Script(found) => self.replay(&api, &caller, &found.name, &batch).await?,
            Planner::Operation(key) => {
                if let Ok(plan) = api.plan(&[Goal::new(&key, intent.set.clone())]) {
                    self.open_site.events().plan(&plan.outline(&api));
                }
                Box::pin(api.make(&caller, &key, &batch)).await?
            }
            Planner::Model(model) => {
                let first = self.make_with(&*model, &mut api, &caller, &intent).await?;
                self.with_the_rest(first, &api, &caller, &batch).await
            }
        };
        self.conclude(made, &caller, options.batch.cleanup).await
    }

    fn batch_of(&self, options: &BatchOptions, fresh: bool) -> Result<Batch> {
        let batch = options.to_batch(fresh)?;
        let values = batch.sets.iter().flatten();
        for value in values.filter_map(|(_, value)| value.as_str()) {
            self.open_site.check_value(value)?;
        }
        Ok(batch)
    }

    async fn replay(
        &self,
        api: &Api,
        caller: &CallContext<'_>,
        name: &str,
        batch: &Batch,
    ) -> Result<Made> {
        if let Ok(script) = api.scripts().get(name) {
            let call = |step: &Step| {
                let key = step.as_request().and_then(|request| request.operation.as_ref());
                key.and_then(|key| api.operation(key).ok())
                    .map_or(step.to_string(), Operation::title)
            };
            self.open_site.events().plan(&Vec::from_iter(script.steps.iter().map(call)));
        }
        Ok(api.run_script(caller, name, batch).await?)
    }

    /// A model makes the first chain of a batch, and the script that it saved makes the others.
    async fn with_the_rest(
        &self,
        mut made: Made,
        api: &Api,
        caller: &CallContext<'_>,
        batch: &Batch,
    ) -> Made {
        let has_more =
            made.status == RunStatus::Passed && (batch.count > 1 || batch.sets.len() > 1);
        let Some(name) = made.script.clone().filter(|_| has_more) else { return made };
        match api.run_rest(caller, &name, batch, 1).await {
            Ok(rest) => {
                made.status = rest.status;
                made.chains.extend(rest.chains);
            }
            Err(error) => {
                made.status = RunStatus::Failed;
                let message = format!("only the first chain was made: {error}");
                self.open_site.events().emit(Event::Error(&message));
            }
        }
        made
    }

    /// Runs a saved script.
    pub async fn run_script(&self, name: &str, options: &BatchOptions) -> Result<ApiRun> {
        let (caller, api) = (self.caller(), self.catalogue_or_empty()?);
        let made = self.replay(&api, &caller, name, &self.batch_of(options, false)?).await?;
        self.conclude(made, &caller, options.cleanup).await
    }

    /// Runs the written test case in a text file. A model turns it into a script the first time.
    pub async fn run_case(&self, file: &Path, options: &CaseOptions) -> Result<ApiRun> {
        let text =
            e2e_store::read_text(file).map_err(|error| ErrorKind::InvalidInput.because(error))?;
        let text = text.ok_or_else(|| {
            let file = file.display();
            ErrorKind::InvalidInput
                .because(format!("{file} does not exist. Give the path of a text file."))
        })?;
        let name = file.file_stem().unwrap_or_default().display().to_string();
        self.run_named_case((&file.display().to_string(), &name), &text, options).await
    }

    /// Runs a written test case that is in no file. Its first line names its script.
    pub async fn run_case_text(&self, text: &str, options: &CaseOptions) -> Result<ApiRun> {
        let name = text.trim().lines().next().unwrap_or_default();
        self.run_named_case(("the test case", &format!("{name:.40}")), text, options).await
    }

    /// `shown` is what errors call it.
    async fn run_named_case(
        &self,
        (shown, name): (&str, &str),
        text: &str,
        options: &CaseOptions,
    ) -> Result<ApiRun> {
        let refuse = |kind: ErrorKind, why: &str| kind.because(format!("{shown} {why}."));
        if text.trim().is_empty() || text.len() > LONGEST_CASE {
            let why =
                format!("is empty, or longer than {LONGEST_CASE} bytes. Put one test case in it");
            return Err(refuse(ErrorKind::InvalidInput, &why));
        }
        let (mut api, mut intent, caller) = (self.catalogue()?, Intent::new(text), self.caller());
        intent.case = Some(name.to_owned());
        let batch = BatchOptions::default().with_count(options.count).to_batch(false)?;
        self.open_site.events().emit(Event::Phase(LOOKING));
        let made = match api.exact_script(&intent.key()).filter(|_| !options.fresh) {
            Some(found) => self.replay(&api, &caller, &found.name, &batch).await?,
            None => {
                let why = format!(
                    "has no script yet, and writing one takes a model. {HOW_TO_SET_A_MODEL}"
                );
                let model =
                    self.open_site.model()?.ok_or_else(|| refuse(ErrorKind::NeedsModel, &why))?;
                let first = self.make_with(&*model, &mut api, &caller, &intent).await?;
                self.with_the_rest(first, &api, &caller, &batch).await
            }
        };
        self.conclude(made, &caller, options.cleanup).await
    }

    /// The name of the script of a test case. If a model has to write it, the records of that try are removed.
    pub(crate) async fn script_for_case(
        &self,
        name: &str,
        text: &str,
        use_model: bool,
    ) -> Result<String> {
        let (mut api, mut intent, caller) =
            (self.catalogue_or_empty()?, Intent::new(text), self.caller());
        intent.case = Some(name.to_owned());
        if let Some(found) = api.exact_script(&intent.key()) {
            return Ok(found.name);
        }
        let model = self.open_site.model()?.filter(|_| use_model).ok_or_else(|| {
            ErrorKind::NeedsModel
                .because(format!("writing its script takes a model. {HOW_TO_SET_A_MODEL}."))
        })?;
        let mut made = self.make_with(&*model, &mut api, &caller, &intent).await?;
        caller
            .remove(
                Vec::from_iter(made.chains.iter_mut().flat_map(|chain| &mut chain.records))
                    .into_iter(),
            )
            .await;
        let error = made.chains.iter().find_map(|chain| chain.error.as_ref()).map(Error::from);
        made.script.ok_or_else(|| {
            error.unwrap_or(ErrorKind::Unsupported.because("the model saved no script"))
        })
    }

    /// A saved script is preferred, and a model is the last resort.
    fn planner(&self, api: &Api, options: &MakeOptions, intent: &Intent) -> Result<Planner> {
        if let Some(name) = &options.operation {
            return Ok(Planner::Operation(api.operation(name)?.key.clone()));
        }
        let script = api.exact_script(&intent.key()).or_else(|| api.exact_script(&intent.words));
        if let Some(found) = script.filter(|_| !options.fresh) {
            return Ok(Planner::Script(found));
        }
        if api.operations().is_empty() {
            // This fails, and says how to import.
            self.catalogue()?;
        }
        let model = if options.use_model { self.open_site.model()? } else { None };
        if let Some(model) = model.filter(|_| api.operation(&intent.words).is_err()) {
            return Ok(Planner::Model(model));
        }
        let operation = api.operation_for(&intent.words).map_err(|error| {
            let similar = api.search(&intent.words).0.into_iter().take(3).map(|found| found.name);
            let scripts = match Vec::from_iter(similar).join(", ").as_str() {
                "" => String::new(),
                names => format!("\nSimilar scripts, for `api run`: {names}"),
            };
            ErrorKind::Unsupported.because(format!(
                "{error}{scripts}\nA model could split the request into several. {HOW_TO_SET_A_MODEL}."
            ))
        })?;
        Ok(Planner::Operation(operation.key.clone()))
    }

    async fn make_with(
        &self,
        model: &dyn Model,
        api: &mut Api,
        caller: &CallContext<'_>,
        intent: &Intent,
    ) -> Result<Made> {
        if self.site.read_only && intent.case.is_none() {
            return Err(ErrorKind::InvalidInput.because(
                "this environment is read-only, so nothing was sent. Choose another with --env.",
            ));
        }
        let mut context = self.open_site.model_context(self.site.clone(), &self.logins);
        context.api_session.clone_from(&self.session);
        let mut made = model.make(context, api, caller, intent).await;
        made.model = model.usage();
        Ok(made)
    }

    /// Cleans up after a failure if that was asked for, and stores every call with its answer.
    async fn conclude(
        &self,
        mut made: Made,
        caller: &CallContext<'_>,
        cleanup: bool,
    ) -> Result<ApiRun> {
        self.open_site.events().emit(Event::PhaseEnded);
        if cleanup && made.status != RunStatus::Passed {
            let records =
                Vec::from_iter(made.chains.iter_mut().flat_map(|chain| &mut chain.records));
            caller.remove(records.into_iter()).await;
        }
        let path =
            self.open_site.project.home.diagnostics_dir(&self.site.id)?.join("api-calls.json");
        let written = e2e_store::write_if_changed(&path, &e2e_reporter::any_json(&made)?)
            .inspect_err(|error| self.open_site.events().warn(&error.to_string()));
        Ok(ApiRun { made, file: written.is_ok().then_some(path) })
    }
}

fn intent_of(options: &MakeOptions, batch: &Batch) -> Intent {
    let mut intent = Intent::new(&options.words);
    intent.set = batch.sets.first().cloned().unwrap_or_default();
    intent
}
