//! What `exec-skill` does, within what the user has allowed.

use e2e_api::{
    Api, Batch, CallContext, Chain, ChainError, ChainErrorKind, CheckResult, Event, Goal, Lesson,
    Plan, Record,
};
use e2e_config::asks_for_secret;
use e2e_result::StepStatus;
use serde_json::{Value, json};

use super::ApiTools;
use crate::AgentEvent;
use crate::answer::{Answer, ToolResult, say};
use crate::driver::Driver;

const MOST_RUNS_UNASKED: usize = 100;
const LONGEST_ANSWER: usize = 2500;

/// Whether a value has a part that fits. A text may be read as JSON again, which undoes its escapes.
fn has_part(value: &Value, fits: &impl Fn(&Value) -> bool) -> bool {
    fits(value)
        || match value {
            Value::Array(items) => items.iter().any(|item| has_part(item, fits)),
            Value::Object(fields) => fields.values().any(|field| has_part(field, fits)),
            Value::String(text) => {
                serde_json::from_str(text).is_ok_and(|inner| has_part(&inner, fits))
            }
            _ => false,
        }
}

fn refuse_secrets(value: &Value) -> ToolResult<()> {
    match has_part(value, &|part| asks_for_secret(&part.to_string())) {
        true => Err(say(
            "Refused: only the user can send a password, a one-time code or an environment variable.",
        )),
        false => Ok(()),
    }
}

impl Driver {
    fn caller<'a>(&'a self, listener: &'a (dyn Fn(Event) + Sync)) -> CallContext<'a> {
        let mut caller = CallContext::new(&self.site, self.account().values());
        (caller.confirmer, caller.cancel, caller.listener) =
            (self.options.confirmer.as_ref(), self.options.cancel.clone(), Some(listener));
        caller.session = self.api_session.as_deref();
        caller.files_dir = self.options.files_dir.as_deref();
        caller
    }

    fn pass_on(&self, event: Event) {
        match event {
            Event::Called(line) | Event::Adjusting(line) => {
                self.frontend.show(AgentEvent::Progress(line))
            }
            Event::Warning(message) => self.frontend.show(AgentEvent::Warning(message)),
            _ => {}
        }
    }
}

impl ApiTools {
    /// Checks all the items together, before any of them is sent.
    pub(super) fn replan(&mut self, api: &Api, mut todo: Vec<Goal>) -> ToolResult {
        refuse_secrets(&json!(todo))?;
        if self.is_done() && self.intent.as_ref().is_some_and(|intent| intent.case.is_some()) {
            return Err(say(
                "Refused: the test case has run, and its result stands. Save the script.",
            ));
        }
        let last = todo.last_mut().ok_or_else(|| say("Give `todo` at least one item."))?;
        last.set.extend(self.intent.iter().flat_map(|intent| intent.set.clone()));
        let goals = [self.maker.goals(), &todo].concat();
        let plan = api.plan(&goals).inspect_err(|error| {
            self.chain_error = Some(ChainError::new(ChainErrorKind::Unsupported, error))
        })?;
        plan.validate(api)?;
        self.check_files(api, &plan)?;
        self.keep_expectations(api, &goals)?;
        let numbered = todo
            .iter()
            .zip(self.maker.goals().len() + 1..)
            .map(|(goal, number)| format!("{number}. {}", goal.operation));
        let answer = say(format!(
            "The plan is possible. To do: {}.",
            numbered.collect::<Vec<_>>().join("; ")
        ))
        .with(plan.text(api));
        (self.todo, self.plan, self.chain_error) = (todo, Some(plan), None);
        Ok(answer)
    }

    /// A plan uploads only files that the user named.
    fn check_files(&self, api: &Api, plan: &Plan) -> ToolResult<()> {
        let named = json!(self.intent.as_ref().map(|intent| &intent.set));
        let is_named = |file: &String| has_part(&named, &|part| part == file);
        if plan.files(api).iter().all(is_named) {
            return Ok(());
        }
        Err(say(
            "Refused: only the user can choose a file of this machine. Leave that field out, and one is generated.",
        ))
    }

    /// A test case's expectations are fixed before any answer is seen.
    fn keep_expectations(&self, api: &Api, goals: &[Goal]) -> ToolResult<()> {
        if self.intent.as_ref().is_none_or(|intent| intent.case.is_none()) {
            return Ok(());
        }
        let checks: Vec<_> = goals.iter().flat_map(|goal| &goal.assertions).collect();
        if checks.is_empty() || checks.iter().any(|check| check.about.is_none()) {
            return Err(say(
                "A test case needs assertions, each with the case's words for it in `about`.",
            ));
        }
        let key = |goal: &Goal| {
            api.operation(&goal.operation).ok().map(|operation| operation.key.clone())
        };
        let mut rest = goals.iter();
        let is_kept = |old: &&Goal| {
            rest.any(|new| {
                key(new) == key(old)
                    && old.assertions.iter().all(|check| new.assertions.contains(check))
                    && old.set.iter().all(|(name, value)| new.set.get(name) == Some(value))
            })
        };
        match self.frozen.iter().filter(is_kept).count() == self.frozen.len() {
            true => Ok(()),
            false => Err(say(
                "Refused: calls have been sent, so every item with assertions must stay, in order, with its assertions and values. If it cannot pass, say so and stop.",
            )),
        }
    }

    pub(super) fn add_checks_not_reached(&self, chain: &mut Chain, caller: &CallContext<'_>) {
        let goals = self.maker.goals().iter().chain(&self.todo);
        let rest = goals.flat_map(|goal| &goal.assertions).skip(chain.checks.len());
        chain.checks.extend(
            rest.map(|check| CheckResult::of(check, None, &caller.values)).collect::<Vec<_>>(),
        );
    }

    pub(super) async fn run(
        &mut self,
        api: &mut Api,
        driver: &mut Driver,
        through: Option<usize>,
    ) -> ToolResult {
        if self.todo.is_empty() || self.only_plans {
            return Err(say("There is nothing to do. Give a plan first."));
        }
        let goals = [self.maker.goals(), &self.todo].concat();
        let plan = api.plan(&goals)?;
        driver.frontend.show(AgentEvent::Planned(plan.outline(api)));
        self.ask_for(api, driver, &plan).await?;
        self.frozen = goals.into_iter().filter(|goal| !goal.assertions.is_empty()).collect();
        let listener = |event| driver.pass_on(event);
        let (caller, mut answer) = (driver.caller(&listener), Answer::default());
        while let Some(goal) = self
            .todo
            .first()
            .filter(|_| through.is_none_or(|last| self.maker.goals().len() < last))
            .cloned()
        {
            let number = self.maker.goals().len() + 1;
            self.chain_error = self.maker.make(api, &caller, goal.clone()).await.err();
            if let Some(chain_error) = &self.chain_error {
                let what = say(format!("Item {number} failed, and the items before it are done."))
                    .with(&chain_error.message);
                return Err(what.and(answer).with(state_of(&self.maker.chain(api, &caller))));
            }
            self.todo.remove(0);
            answer = answer.with(format!(
                "{number}. {}: {:.LONGEST_ANSWER$}",
                goal.operation,
                self.maker.last_answer(&caller).to_string()
            ));
        }
        let next = if self.todo.is_empty() {
            "All items are done. Save the script, also if an assertion has failed.".to_owned()
        } else {
            format!("Done through item {}.", self.maker.goals().len())
        };
        Ok(say(next).and(answer).with(state_of(&self.maker.chain(api, &caller))))
    }

    /// Writes need leave. A change to a record that was there before needs the user to have named it, or to say yes.
    async fn ask_for(&mut self, api: &Api, driver: &mut Driver, plan: &Plan) -> ToolResult<()> {
        self.check_files(api, plan)?;
        if plan.writes(api) {
            driver.need_writes("The model wants to make data through the API.").await?;
        }
        let words = self
            .intent
            .as_ref()
            .map(|intent| format!("{} {}", intent.words, json!(intent.set)))
            .unwrap_or_default();
        let is_named = |value: &String| {
            let is_apart =
                |letter: Option<char>| letter.is_none_or(|letter| !letter.is_ascii_alphanumeric());
            words.match_indices(value.as_str()).any(|(at, _)| {
                is_apart(words[..at].chars().next_back())
                    && is_apart(words[at + value.len()..].chars().next())
            })
        };
        for (operation, values) in plan.changes_to_others(api) {
            let change = format!("{operation} {}", values.join(" "));
            if (values.is_empty() || !values.iter().all(is_named)) && !self.agreed.contains(&change)
            {
                if !driver
                    .frontend
                    .confirm(&format!(
                        "The model wants to change data that it did not make: {}. Allow that?",
                        change.trim()
                    ))
                    .await
                {
                    let why = format!(
                        "{operation} would change data that was there before, and the user has not asked for that"
                    );
                    self.chain_error = Some(ChainError::new(ChainErrorKind::Unsupported, &why));
                    return Err(say(format!("Refused: {why}.")));
                }
                self.agreed.push(change);
            }
        }
        Ok(())
    }

    pub(super) fn learn(&mut self, api: &mut Api, mut lesson: Lesson) -> ToolResult {
        refuse_secrets(&json!(lesson))?;
        if self.only_plans || has_part(&json!(lesson.rules), &|part| part.get("file").is_some()) {
            return Err(say(
                "Refused: nothing is learned while only planning, and no rule names a file.",
            ));
        }
        api.check_lesson(&lesson)?;
        lesson.operation.clone_from(&api.operation(&lesson.operation)?.key);
        api.learn(&lesson)?;
        self.lessons.push(lesson);
        Ok(say("Noted. Every plan follows it from now on, this one too."))
    }

    pub(super) async fn run_script(
        &mut self,
        api: &Api,
        driver: &mut Driver,
        name: &str,
        batch: Batch,
    ) -> ToolResult {
        if self.intent.is_some() {
            return Err(say(
                "No script is exactly this request. Read a similar one, and plan with its operations and values.",
            ));
        }
        refuse_secrets(&json!(batch.sets))?;
        let script = api.scripts().get(name)?;
        let used = api.scripts().used_by(&script.steps).unwrap_or_default();
        let mut steps = script.steps.iter().chain(used.values().flat_map(|inner| &inner.steps));
        if batch.sets.iter().any(|set| !set.is_empty())
            && steps
                .any(|step| step.as_request().is_some_and(|request| !request.files().is_empty()))
        {
            return Err(say(
                "Refused: that script uploads a file of this machine, so only the user can give it values.",
            ));
        }
        let total = batch.sets.len().saturating_mul(batch.count);
        driver.need_writes(&format!("The model wants to run the script {name}.")).await?;
        // Leave to write is not leave to fill the site.
        if total > MOST_RUNS_UNASKED
            && !driver
                .frontend
                .confirm(&format!(
                    "The model wants to run the script {name} {total} times. Allow that?"
                ))
                .await
        {
            return Err(say(format!(
                "Refused: more than {MOST_RUNS_UNASKED} runs need the user's yes. They can use `agent-e2e api run`."
            )));
        }
        let listener = |event| driver.pass_on(event);
        let chains = api.run_script(&driver.caller(&listener), name, &batch).await?.chains;
        let done = chains.iter().filter(|chain| chain.error.is_none()).count();
        let state = match &chains[..] {
            [only] => state_of(only),
            _ => {
                Vec::from_iter(chains.iter().filter_map(|chain| chain.records.last()).map(line_of))
                    .join("\n")
            }
        };
        let times = if total > 1 { format!(" {done} of {total} times") } else { String::new() };
        match chains.iter().find_map(|chain| chain.error.as_ref()) {
            Some(error) if total > 1 => Err(say(format!("The script ran{times}, and failed."))
                .with(&error.message)
                .with(state)),
            Some(error) => Err(say("The script failed.").with(&error.message).with(state)),
            None => Ok(say(format!("The script ran{times}.")).with(state)),
        }
    }
}

fn line_of(record: &Record) -> String {
    format!("Made: {} {}", record.kind, json!(record.fields))
}

pub(crate) fn state_of(chain: &Chain) -> String {
    let records = chain.records.iter().map(line_of);
    let failed = chain.checks.iter().filter(|check| check.status == StepStatus::Failed);
    let failed = failed.map(|check| {
        format!("Failed: {}, but {}", check.expected, check.seen.as_deref().unwrap_or_default())
    });
    records
        .chain(failed)
        .chain([format!("Variables: {}", chain.outputs)])
        .collect::<Vec<_>>()
        .join("\n")
}
