//! A model that makes test data, or turns a written test case into a script.

mod cases;
mod routes;
mod skills;
mod tools;

use std::sync::Arc;

use e2e_api::{Api, CallContext, ChainError, ChainErrorKind, Made, Plan};
use e2e_config::SiteConfig;
use e2e_llm::{Client, Message};
use e2e_project::Intent;
use e2e_runner::RunOptions;

pub(crate) use self::cases::write_cases;
pub(crate) use self::routes::read_routes;
pub(crate) use self::skills::state_of;
pub(crate) use self::tools::ApiTools;
use crate::answer::{ToolResult, say};
use crate::call::Call;
use crate::driver::Driver;
use crate::fence::fenced;
use crate::frontend::Frontend;
use crate::harness::{End, Harness, Limits, ToolHandler};
use crate::history::History;
use crate::prompts;
use crate::tools::{Use, tools_for};

/// A model at work on one site's API.
pub(crate) struct Assistant {
    client: Client,
    driver: Driver,
}

struct ApiTask<'a> {
    driver: &'a mut Driver,
    api: &'a mut Api,
    api_tools: ApiTools,
}

impl ToolHandler for ApiTask<'_> {
    const ENDS_ON_REPLY_WITHOUT_CALLS: bool = true;

    async fn handle(&mut self, call: Call) -> ToolResult {
        match call {
            Call::Api(call) => self.api_tools.handle(call, self.api, self.driver).await,
            _ => Err(say("That tool is not for this work.")),
        }
    }

    fn driver(&self) -> &Driver {
        self.driver
    }

    fn is_finished(&self) -> bool {
        self.api_tools.saved.is_some()
            || (self.api_tools.only_plans && self.api_tools.plan.is_some())
            || self.api_tools.chain_error.as_ref().is_some_and(is_final)
    }
}

/// Nothing that a model does can help after these.
fn is_final(chain_error: &ChainError) -> bool {
    matches!(
        chain_error.kind,
        ChainErrorKind::InDoubt | ChainErrorKind::Unavailable | ChainErrorKind::Interrupted
    )
}

impl Assistant {
    /// The options give the account, the confirmer and the cancellation.
    pub(crate) fn new(
        client: Client,
        site: SiteConfig,
        options: RunOptions,
        frontend: Arc<dyn Frontend>,
    ) -> Self {
        Self { client, driver: Driver::new(site, options, frontend, true) }
    }

    pub(crate) fn with_api_session(mut self, session: Option<Arc<e2e_browser::Session>>) -> Self {
        self.driver.api_session = session;
        self
    }

    /// Has the model plan what is asked for. No call is sent to the site.
    pub(crate) async fn plan(
        &mut self,
        api: &mut Api,
        intent: &Intent,
    ) -> Result<Plan, ChainError> {
        let (api_tools, end) = self.converse(api, intent, true).await;
        api_tools.plan.clone().ok_or_else(|| self.why_not(&api_tools, end))
    }

    /// Has the model plan it and carry it out, and saves the script.
    pub(crate) async fn make(
        &mut self,
        api: &mut Api,
        caller: &CallContext<'_>,
        intent: &Intent,
    ) -> Made {
        let (mut api_tools, end) = self.converse(api, intent, false).await;
        let mut error = None;
        if api_tools.saved.is_none() && api_tools.is_done() {
            error = api_tools
                .save(api, None, None)
                .err()
                .map(|why| ChainError::new(ChainErrorKind::Unsupported, why.text));
        } else if api_tools.saved.is_none() {
            error = Some(self.why_not(&api_tools, end));
        }
        let mut made = api_tools.maker.conclude(api, caller, error).await;
        made.chains.iter_mut().for_each(|chain| api_tools.add_checks_not_reached(chain, caller));
        made.lessons.extend(api_tools.lessons);
        made.script = api_tools.saved;
        made
    }

    async fn converse(
        &mut self,
        api: &mut Api,
        intent: &Intent,
        only_plans: bool,
    ) -> (ApiTools, End) {
        let addition = if intent.case.is_some() {
            prompts::CASE
        } else if only_plans {
            prompts::PLAN
        } else {
            ""
        };
        let mut history = History::new(&format!("{}\n{addition}", prompts::MAKE));
        let given = (!intent.set.is_empty()).then(|| {
            format!(
                "\nThe last action also gets these fields, which you need not set: {}.",
                Vec::from_iter(intent.set.keys().cloned()).join(", ")
            )
        });
        let known = format!(
            "Domains:\n{}\nSimilar scripts:\n{}",
            tools::domains(api),
            tools::similar_scripts(api, &intent.words)
        );
        let task = format!(
            "Request: {}{}\n\n{}",
            intent.words,
            given.unwrap_or_default(),
            fenced(&known, &self.driver.site)
        );
        history.push(Message::user(&self.driver.logins.secrets().mask(&task)));
        let (tools, cancel) = (tools_for(Use::Api), self.driver.options.cancel.clone());
        let harness = Harness {
            client: &self.client,
            tools: &tools,
            limits: Limits::default(),
            cancel: &cancel,
            shared_calls_left: None,
        };
        let api_tools =
            ApiTools { intent: Some(intent.clone()), only_plans, ..ApiTools::default() };
        let mut task = ApiTask { driver: &mut self.driver, api, api_tools };
        let end = Box::pin(harness.converse(&mut history, &mut task)).await;
        (task.api_tools, end)
    }

    /// Whether it failed is never the model's word, but its explanation is passed on.
    fn why_not(&self, api_tools: &ApiTools, end: End) -> ChainError {
        let known = api_tools.chain_error.clone().unwrap_or_else(|| match api_tools.plan {
            Some(_) => {
                ChainError::new(ChainErrorKind::Refused, "the plan was not carried out to its end")
            }
            None => ChainError::new(
                ChainErrorKind::Unsupported,
                "the model found no plan for that. See `agent-e2e api ops SITE`",
            ),
        });
        match end {
            End::Cancelled => ChainError::new(ChainErrorKind::Interrupted, "interrupted"),
            End::Failed(error) => ChainError::new(ChainErrorKind::Unavailable, error),
            End::Stopped(limit) => ChainError::new(
                known.kind,
                format!("{}\nThe model was stopped after {limit}", known.message),
            ),
            End::Said(text) => ChainError::new(
                known.kind,
                format!(
                    "{}\nThe model says: {}",
                    known.message,
                    self.driver.logins.secrets().mask(&text)
                ),
            ),
            End::Finished => known,
        }
    }
}
