//! The model that the settings name, as the operations of a project use it.

use std::sync::Arc;
use std::time::Duration;

use e2e_api::{Api, CallContext, ChainError, Made, Plan, SourceFile};
use e2e_browser::Browser;
use e2e_explorer::ExploreError;
use e2e_llm::{Client, Endpoint};
use e2e_project::text::HOW_TO_SET_A_MODEL;
use e2e_project::{
    Case, Engine, ErrorKind, Events, GuideTask, Guided, Intent, Model, ModelContext, Person, Result,
};
use e2e_result::ModelUse;
use e2e_runner::cache::Performer;
use e2e_store::{Key, Settings};
use futures::future::BoxFuture;
use serde_json::Value;

use crate::actor::Actor;
use crate::backend::{Assistant, read_routes, write_cases};
use crate::frontend::{AgentEvent, Frontend};
use crate::guide::Guide;
use crate::harness::usage_of;

/// The model that the settings name, or `None` if they name none. Pass this function to
/// [`Project::with_model`](e2e_project::Project::with_model).
pub fn configured_model(settings: &Settings) -> Result<Option<Arc<dyn Model>>> {
    Ok(configured_client(settings)?.map(|client| Arc::new(ChatModel(client)) as Arc<dyn Model>))
}

/// The same model's client.
pub fn configured_client(settings: &Settings) -> Result<Option<Client>> {
    let value = |key| settings.get(key).map(|setting| setting.expose());
    let mut endpoint = match (value(Key::LlmBaseUrl), value(Key::LlmModel)) {
        (Some(url), Some(model)) => Endpoint::new(url, model),
        (None, None) => return Ok(None),
        (url, _) => {
            let missing = if url.is_some() { Key::LlmModel } else { Key::LlmBaseUrl };
            return Err(ErrorKind::NeedsModel
                .because(format!("the model's settings lack {missing}. {HOW_TO_SET_A_MODEL}.")));
        }
    };
    endpoint = value(Key::LlmApiKey).into_iter().fold(endpoint, Endpoint::with_key);
    if let Some(fields) = value(Key::LlmExtraBody) {
        Key::LlmExtraBody.check(fields)?;
        endpoint.extra_body = serde_json::from_str(fields).unwrap_or_default();
    }
    let silence = settings.parsed(Key::LlmTimeoutSeconds)?.map(Duration::from_secs);
    endpoint.patience.timeout = silence.unwrap_or(endpoint.patience.timeout);
    endpoint.context_tokens = settings.parsed(Key::LlmContextTokens)?;
    endpoint.has_vision = settings.parsed(Key::LlmVision)? == Some(true);
    Client::new(endpoint).map(Some).map_err(|error| ErrorKind::InvalidInput.because(error))
}

/// A model behind a chat-completions endpoint.
struct ChatModel(Client);

impl ChatModel {
    fn assistant(&self, context: ModelContext) -> Assistant {
        let ModelContext { site, options, events, person, api_session } = context;
        Assistant::new(self.0.clone(), site, options, Arc::new(Relay { events, person }))
            .with_api_session(api_session)
    }
}

impl Model for ChatModel {
    fn usage(&self) -> ModelUse {
        usage_of(&self.0)
    }

    fn preflight(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.0.preflight().await.map_err(|error| ErrorKind::Unavailable.because(error))
        })
    }

    fn performer(&self, max_calls: usize) -> Arc<dyn Performer> {
        Arc::new(Actor::new(self.0.clone(), max_calls))
    }

    fn guide<'a>(
        &'a self,
        context: ModelContext,
        task: GuideTask,
        browser: &'a mut Browser,
        engine: &'a mut dyn Engine,
    ) -> BoxFuture<'a, Result<Guided, ExploreError>> {
        let ModelContext { site, options, events, .. } = context;
        // Exploring runs unattended, so what the model asks for is refused and never put to a person.
        let mut guide = Guide::new(self.0.clone(), Arc::new(Relay { events, person: None }));
        (guide.goal, guide.allows_writes, guide.limits.time) =
            (task.goal, task.allows_writes, task.time_limit);
        Box::pin(async move { guide.explore(browser, site, options, engine).await })
    }

    fn read_routes<'a>(
        &'a self,
        title: &'a str,
        files: &'a [SourceFile],
    ) -> BoxFuture<'a, Result<(Value, Vec<String>)>> {
        Box::pin(async {
            read_routes(&self.0, title, files)
                .await
                .map_err(|error| ErrorKind::Unavailable.because(error))
        })
    }

    fn write_cases<'a>(&'a self, briefing: &'a str) -> BoxFuture<'a, Result<Vec<Case>>> {
        Box::pin(async {
            write_cases(&self.0, briefing)
                .await
                .map_err(|error| ErrorKind::Unavailable.because(error))
        })
    }

    fn plan<'a>(
        &'a self,
        context: ModelContext,
        api: &'a mut Api,
        intent: &'a Intent,
    ) -> BoxFuture<'a, Result<Plan, ChainError>> {
        Box::pin(async { self.assistant(context).plan(api, intent).await })
    }

    fn make<'a>(
        &'a self,
        context: ModelContext,
        api: &'a mut Api,
        caller: &'a CallContext<'a>,
        intent: &'a Intent,
    ) -> BoxFuture<'a, Made> {
        Box::pin(async { self.assistant(context).make(api, caller, intent).await })
    }
}

/// Passes what a model does on to an operation's listener, and its questions to the operation's person.
struct Relay {
    events: Events,
    person: Option<Arc<dyn Person>>,
}

impl Frontend for Relay {
    fn show(&self, event: AgentEvent) {
        match event {
            AgentEvent::Warning(message) => self.events.warn(&message),
            AgentEvent::Called(line) => self.events.detail(&format!("model: {line}")),
            AgentEvent::Progress(line) => self.events.detail(&line),
            AgentEvent::Planned(calls) => self.events.plan(&calls),
            _ => {}
        }
    }

    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, bool> {
        Box::pin(async {
            let Some(person) = &self.person else { return false };
            person.confirm(question).await == Some(true)
        })
    }
}
