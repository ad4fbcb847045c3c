//! The four API tools, and what they remember from call to call.

use std::num::NonZeroUsize;

use e2e_api::{Api, ApiError, Batch, ChainError, Goal, Lesson, Plan, PlanRunner};
use e2e_config::Step;
use serde_json::Map;

use crate::answer::{Answer, ToolResult, say};
use crate::call::ApiCall;
use crate::driver::Driver;
use e2e_project::Intent;

const MOST_SCRIPTS: usize = 5;

#[derive(Default)]
pub(crate) struct ApiTools {
    /// The one request that it works on. Chat and MCP have none.
    pub(super) intent: Option<Intent>,
    pub(super) only_plans: bool,
    pub(super) maker: PlanRunner,
    /// The operations as they were when the maker began, which knows each by its place.
    pub(super) operations: Vec<String>,
    /// The items that are not done.
    pub(super) todo: Vec<Goal>,
    /// The latest that was accepted.
    pub(super) plan: Option<Plan>,
    /// A test case's items with assertions, as they were when the first call was sent.
    pub(super) frozen: Vec<Goal>,
    /// The changes to other people's records that a person has agreed to.
    pub(super) agreed: Vec<String>,
    /// Why the latest plan or run failed, unless a later one worked.
    pub(super) chain_error: Option<ChainError>,
    pub(super) lessons: Vec<Lesson>,
    pub(super) saved: Option<String>,
}

impl From<ApiError> for Answer {
    fn from(error: ApiError) -> Self {
        say("That cannot be done.")
            .with(error.to_string().replace("Name one with --op. ", "").replace("--set", "set"))
    }
}

pub(super) fn domains(api: &Api) -> String {
    api.domains()
        .into_iter()
        .map(|(domain, count)| format!("{domain} ({count} operations)\n"))
        .collect()
}

pub(super) fn similar_scripts(api: &Api, words: &str) -> String {
    let each = api.search(words).0.into_iter().take(MOST_SCRIPTS).map(|found| {
        let calls = found.script.steps.iter().map(|step| match step {
            Step::Request(request) => request.operation.clone().unwrap_or_else(|| step.to_string()),
            other => other.to_string(),
        });
        let params = Vec::from_iter(found.script.params.keys().cloned()).join(", ");
        format!(
            "{}: {}\n  calls: {}\n  params: {params}\n",
            found.name,
            found.script.description,
            calls.collect::<Vec<_>>().join(", ")
        )
    });
    Some(each.collect::<String>()).filter(|text| !text.is_empty()).unwrap_or("None.\n".to_owned())
}

impl ApiTools {
    pub(crate) async fn handle(
        &mut self,
        call: ApiCall,
        api: &mut Api,
        driver: &mut Driver,
    ) -> ToolResult {
        let operations = api.operations().iter().map(|operation| &operation.key);
        if self.intent.is_none() && !operations.clone().eq(&self.operations) {
            *self = Self { operations: operations.cloned().collect(), ..Self::default() };
        }
        let content = match call {
            ApiCall::GetKnowledge { domain } => domain
                .filter(|name| !name.is_empty())
                .map_or_else(|| Ok(domains(api)), |name| api.knowledge(&name))?,
            ApiCall::ListTools { operation: Some(name), .. } if !name.is_empty() => {
                api.describe(&name)?
            }
            ApiCall::ListTools { domain, words, .. } => {
                let domain = domain
                    .filter(|name| !name.is_empty())
                    .map(|name| api.domain(&name))
                    .transpose()?;
                let found = api
                    .operations_with(&words.unwrap_or_default())
                    .into_iter()
                    .filter(|each| domain.as_ref().is_none_or(|own| each.folder() == *own));
                let lines: String = found
                    .map(|each| {
                        api.prompt(each)
                            .lines()
                            .fold(each.title(), |text, line| format!("{text}\n  known: {line}"))
                            + "\n"
                    })
                    .collect();
                if lines.is_empty() {
                    "No operation has all of those words.".to_owned()
                } else {
                    lines
                }
            }
            ApiCall::Search { words } => similar_scripts(api, &words.unwrap_or_default()),
            ApiCall::Read { name } => api.scripts().get(&name)?.to_json(),
            ApiCall::Save { name, description } => return self.save(api, name, description),
            ApiCall::Plan { todo } => return self.replan(api, todo),
            ApiCall::Run { through } => return Box::pin(self.run(api, driver, through)).await,
            ApiCall::Script { name, set, each, count } => {
                let (mut batch, shared) = (Batch::default(), set.unwrap_or_default());
                let each = each.filter(|each| !each.is_empty()).unwrap_or(vec![Map::new()]);
                batch.sets = each
                    .into_iter()
                    .map(|own| shared.clone().into_iter().chain(own).collect())
                    .collect();
                batch.count = count.map_or(1, NonZeroUsize::get);
                return Box::pin(self.run_script(api, driver, &name, batch)).await;
            }
            ApiCall::Learn { operation, note, rules, after } => {
                let mut lesson = Lesson::default();
                (lesson.operation, lesson.note, lesson.rules, lesson.after) = (
                    operation,
                    driver.logins.secrets().mask(&note),
                    rules.unwrap_or_default(),
                    after.filter(|key| !key.is_empty()),
                );
                return self.learn(api, lesson);
            }
        };
        Ok(Answer::default().with(content))
    }

    pub(super) fn is_done(&self) -> bool {
        self.todo.is_empty() && !self.maker.goals().is_empty() && self.chain_error.is_none()
    }

    /// Only the person's own words become a use, since a use is run with no model to check it.
    pub(super) fn save(
        &mut self,
        api: &Api,
        name: Option<String>,
        description: Option<String>,
    ) -> ToolResult {
        if !self.is_done() {
            return Err(say("Only a plan that was carried out to its end can be saved."));
        }
        let (derived, intent) = (self.maker.script(api, true), self.intent.as_ref());
        let description = description.unwrap_or(derived.description.clone());
        let script = derived
            .with_description(description)
            .with_uses(Vec::from_iter(intent.map(Intent::key)));
        let name = intent
            .and_then(|intent| intent.case.clone())
            .or(name)
            .unwrap_or(script.description.clone());
        let name = api.save_script(&name, &script)?;
        match intent {
            Some(_) => self.saved = Some(name.clone()),
            None => *self = Self::default(),
        }
        Ok(say(format!(
            "Saved as the script {name}. A test runs it with {{\"action\": \"script\", \"name\": \"{name}\"}}."
        )))
    }
}
