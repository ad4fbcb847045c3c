//! What operations ask of a language model. `e2e-agent` implements it.

use std::sync::Arc;
use std::time::Duration;

use e2e_api::{Api, CallContext, ChainError, Made, Plan, SourceFile};
use e2e_browser::{Browser, Session};
use e2e_config::{Login, SiteConfig};
use e2e_explorer::{ExploreError, Explored, Scenario};
use e2e_knowledge::Case;
use e2e_result::ModelUse;
use e2e_runner::cache::Performer;
use futures::future::BoxFuture;
use serde_json::Value;

use crate::error::Result;
use crate::events::Events;
use crate::intent::Intent;
use crate::person::Person;

/// A language model, at work for one operation. Get one from `e2e_agent::configured_model`.
///
/// Do not implement it yourself: its methods may change in any release.
pub trait Model: Send + Sync {
    /// The calls and tokens so far.
    fn usage(&self) -> ModelUse;

    /// Checks that the provider answers.
    #[doc(hidden)]
    fn preflight(&self) -> BoxFuture<'_, Result<()>>;

    /// What does the `act` steps that have no recording.
    #[doc(hidden)]
    fn performer(&self, max_calls: usize) -> Arc<dyn Performer>;

    /// Explores with the engine, and adds to its work. A browser that crashes is replaced.
    #[doc(hidden)]
    fn guide<'a>(
        &'a self,
        context: ModelContext,
        task: GuideTask,
        browser: &'a mut Browser,
        engine: &'a mut dyn Engine,
    ) -> BoxFuture<'a, Result<Guided, ExploreError>>;

    /// An OpenAPI document with the routes that these files declare, and what was left unread.
    #[doc(hidden)]
    fn read_routes<'a>(
        &'a self,
        title: &'a str,
        files: &'a [SourceFile],
    ) -> BoxFuture<'a, Result<(Value, Vec<String>)>>;

    /// The test cases for the requirement that this text tells of.
    #[doc(hidden)]
    fn write_cases<'a>(&'a self, briefing: &'a str) -> BoxFuture<'a, Result<Vec<Case>>>;

    /// Plans the API calls for what a person asked for, and sends none.
    #[doc(hidden)]
    fn plan<'a>(
        &'a self,
        context: ModelContext,
        api: &'a mut Api,
        intent: &'a Intent,
    ) -> BoxFuture<'a, Result<Plan, ChainError>>;

    /// Plans those calls, sends them and saves them as a script.
    #[doc(hidden)]
    fn make<'a>(
        &'a self,
        context: ModelContext,
        api: &'a mut Api,
        caller: &'a CallContext<'a>,
        intent: &'a Intent,
    ) -> BoxFuture<'a, Made>;
}

/// What a model works with.
pub struct ModelContext {
    /// The site as it is run.
    pub site: SiteConfig,
    /// The logins, the account and the cancellation.
    pub options: e2e_runner::RunOptions,
    /// Where its notes and warnings go.
    pub events: Events,
    /// A browser whose login its API calls share.
    pub api_session: Option<Arc<Session>>,
    /// Who it may ask.
    pub person: Option<Arc<dyn Person>>,
}

/// What a model is told when it guides an exploration.
pub struct GuideTask {
    /// What matters most, in the user's words.
    pub goal: Option<String>,
    /// Lifts the write guard for the model's own steps.
    pub allows_writes: bool,
    /// The model's time, without the engine's.
    pub time_limit: Duration,
}

/// The deterministic exploration, which a guiding model starts.
pub trait Engine: Send {
    /// Explores. It is called a second time, with the login, if the model finds a way to log in.
    fn explore<'a>(
        &'a mut self,
        browser: &'a Browser,
        login: Option<Login>,
    ) -> BoxFuture<'a, Result<Explored, ExploreError>>;
}

/// What the engine and a model made together.
#[derive(Debug)]
pub struct Guided {
    /// The engine's result.
    pub explored: Explored,
    /// The login that the model made, which has worked again from its steps.
    pub login: Option<Login>,
    /// The tests that the model recorded.
    pub scenarios: Vec<Scenario>,
}
