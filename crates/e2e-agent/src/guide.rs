//! Exploring with a model. The engine does its whole work, and the model adds to it.
//!
//! The *engine* is the crawler that writes tests without a model. The model adds *scenarios*: flows
//! of several steps, such as "search for a customer", that are saved as tests. It acts through the
//! [`Driver`], whose `live` field has the open session and the steps recorded in it.
//!
//! The engine first runs when the model opens a page, and again if the model has logged in since.
//! If the model never opens one, the engine runs when the conversation ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use e2e_auth::LoginError;
use e2e_browser::{Browser, BrowserError};
use e2e_config::{Login, SiteConfig};
use e2e_explorer::{ExploreError, Explored};
use e2e_llm::{Client, Message};
use e2e_project::{Engine, Guided};
use e2e_runner::RunOptions;

use crate::answer::{Answer, ToolResult, say};
use crate::call::{BrowserCall, Call, OtherCall};
use crate::digest::digest;
use crate::driver::Driver;
use crate::frontend::{AgentEvent, Frontend};
use crate::harness::{End, Harness, Limits, ToolHandler};
use crate::history::History;
use crate::prompts;
use crate::tools::{Use, tools_with_vision};
use e2e_explorer::Scenario;

/// A model that guides an exploration.
#[non_exhaustive]
pub struct Guide {
    /// What matters most, in the user's words.
    pub goal: Option<String>,
    /// Lifts the write guard for the model's own steps. The engine never writes.
    pub allows_writes: bool,
    /// When the model is stopped.
    pub limits: Limits,
    client: Client,
    frontend: Arc<dyn Frontend>,
}

struct Exploring<'a> {
    driver: Driver,
    /// The site as it was given, with its tests.
    given: SiteConfig,
    engine: &'a mut dyn Engine,
    result: Option<Result<Explored, ExploreError>>,
    login: Option<Login>,
    scenarios: Vec<Scenario>,
    is_finished: bool,
    engine_time: Duration,
}

impl Guide {
    /// A guide with no goal, that may not write.
    pub fn new(client: Client, frontend: Arc<dyn Frontend>) -> Self {
        Self { goal: None, allows_writes: false, limits: Limits::default(), client, frontend }
    }

    /// Explores. `engine` is the deterministic exploration, with the same logins as `options`; it is
    /// called again with the model's login, if that makes one.
    ///
    /// Only the engine can make this fail: a model's failure is a warning. A browser that crashes is replaced.
    pub async fn explore(
        &self,
        browser: &mut Browser,
        site: SiteConfig,
        options: RunOptions,
        engine: &mut dyn Engine,
    ) -> Result<Guided, ExploreError> {
        let cancel = options.cancel.clone();
        let mut driver =
            Driver::new(site.clone(), options, Arc::clone(&self.frontend), self.allows_writes);
        driver.browser = Some(browser.clone());
        // The instructions are the one message that is never dropped.
        let task = driver.mask(&prompts::task(&site, self.allows_writes, self.goal.as_deref()));
        let mut history = History::new(&format!("{}\n## The task\n\n{task}", prompts::EXPLORE));
        history.push(Message::user(&task));
        let mut work = Exploring {
            driver,
            given: site,
            engine,
            result: None,
            login: None,
            scenarios: Vec::new(),
            is_finished: false,
            engine_time: Duration::ZERO,
        };

        let harness = Harness {
            client: &self.client,
            tools: &tools_with_vision(Use::Explore, &self.client),
            limits: self.limits,
            cancel: &cancel,
            // No other conversation shares a count of model calls with this one, so only `limits` apply.
            shared_calls_left: None,
        };
        let end = Box::pin(harness.converse(&mut history, &mut work)).await;
        let why = match &end {
            End::Failed(error) => Some(format!("exploring went on without the model: {error}")),
            End::Stopped(limit) => Some(format!(
                "the model was stopped after {limit}; the engine's tests and the scenarios so far are kept"
            )),
            End::Said(_) | End::Finished | End::Cancelled => None,
        };
        why.into_iter().for_each(|why| self.frontend.show(AgentEvent::Warning(why)));
        if !cancel.is_cancelled() {
            // A model that was stopped left its last recording unfinished.
            if matches!(end, End::Finished) {
                work.save_unnamed().await;
            }
            let _ = Box::pin(work.run_engine()).await;
            // The caller goes on to use the browser, so one that has crashed is started again.
            let _ = work.driver.ensure_browser().await;
        }
        // Drop the model's session, and hand back the browser, which may be a new one by now.
        work.driver.live = None;
        work.driver.browser.into_iter().for_each(|latest| *browser = latest);
        let explored = work.result.unwrap_or(Err(ExploreError::Interrupted))?;
        Ok(Guided { explored, login: work.login, scenarios: work.scenarios })
    }
}

impl Exploring<'_> {
    /// Runs the engine if it has not run, or the model has logged in since. The answer is its digest.
    async fn run_engine(&mut self) -> ToolResult {
        let login = self.driver.take_login();
        if self.result.is_some() && login.is_none() {
            return Ok(Answer::default());
        }
        if login.is_some() {
            self.driver.logins.close().await;
        }
        let began = Instant::now();
        let mut result = self.explore_once(login.clone()).await;
        if self.driver.browser.as_ref().is_some_and(|browser| !browser.is_alive()) {
            result = self.explore_once(login.clone()).await;
        }
        self.engine_time += began.elapsed();
        match result {
            Ok(explored) => {
                self.driver.site = e2e_config::merge(None, &self.given, &explored.site).site;
                let site = &mut self.driver.site;
                // The engine may have corrected these, and exploring runs no hooks.
                (site.base_url, site.login) =
                    (explored.site.base_url.clone(), explored.site.login.clone());
                site.allowed_domains.clone_from(&explored.site.allowed_domains);
                (site.before, site.after) = (Vec::new(), Vec::new());
                site.pages
                    .iter_mut()
                    .for_each(|page| (page.before, page.after) = (Vec::new(), Vec::new()));
                let found = digest(site, &explored.exploration, site.max_output() / 2);
                let text = format!(
                    "The engine has written and verified {}.",
                    e2e_reporter::count(explored.site.test_ids().len(), "test")
                );
                let text = if login.is_some() {
                    format!("Your login works and is kept, and the site was explored anew. {text}")
                } else {
                    text
                };
                (self.result, self.login, self.driver.login_problem) =
                    (Some(Ok(explored)), login, None);
                Ok(say(text).with(found))
            }
            Err(ExploreError::Login(
                problem @ (LoginError::NoForm { .. } | LoginError::Stuck { .. }),
            )) if login.is_none() => {
                self.driver.login_problem = Some(problem.clone());
                self.result = Some(Err(ExploreError::Login(problem)));
                Ok(Answer::default())
            }
            Err(ExploreError::Login(problem)) if matches!(self.result, Some(Ok(_))) => {
                let warning = format!(
                    "the model's login did not work from its steps, so the tests are signed out: {problem}"
                );
                self.driver.frontend.show(AgentEvent::Warning(warning));
                self.is_finished = true;
                Err(say("The login's steps did not work when they were replayed."))
            }
            Err(error) => {
                let answer = say("The engine could not explore.").with(error.to_string());
                (self.result, self.is_finished) = (Some(Err(error)), true);
                Err(answer)
            }
        }
    }

    async fn explore_once(&mut self, login: Option<Login>) -> Result<Explored, ExploreError> {
        let browser = self.driver.ensure_browser().await.map_err(|_| BrowserError::Disconnected)?;
        self.engine.explore(&browser, login).await
    }

    async fn save(&mut self, id: &str, assertions: Vec<e2e_config::Assertion>) -> ToolResult {
        let scenario = Box::pin(self.driver.prove(id, assertions)).await?;
        let id = scenario.add_to(&mut self.driver.site).unwrap_or_default();
        let checks: Vec<_> = scenario
            .test
            .assertions
            .iter()
            .map(|assertion| format!("Asserts: {assertion}"))
            .collect();
        self.scenarios.push(scenario);
        Ok(say(format!("Saved {id}, which passed in a fresh session.")).with(checks.join("\n")))
    }

    /// A flow that the model did and did not name is kept too, if it proves itself.
    async fn save_unnamed(&mut self) {
        let Some(live) = self.driver.live.as_ref().filter(|live| live.is_an_unsaved_flow()) else {
            return;
        };
        let Some(last) = live.steps.last().filter(|_| matches!(self.result, Some(Ok(_)))) else {
            return;
        };
        // A step is written with its target in quotes, as in `click button "Save"`. The first quoted
        // text of the last step names the scenario.
        let description = last.to_string();
        let first_quoted = description.split('"').nth(1);
        let outcome = self.save(first_quoted.unwrap_or("scenario"), Vec::new()).await;
        if outcome.is_ok() {
            self.driver.announce("save_scenario", &outcome);
        }
    }
}

impl ToolHandler for Exploring<'_> {
    // The model must call `finish_exploration`. A reply with no tool call does not end exploring.
    const ENDS_ON_REPLY_WITHOUT_CALLS: bool = false;

    async fn handle(&mut self, call: Call) -> ToolResult {
        match call {
            Call::Browser(BrowserCall::Open { url }) => {
                // Opening a page starts a new recording, so the flow before it is saved first. This is
                // also where the engine runs, so that the model gets its findings with the page.
                self.save_unnamed().await;
                let found = Box::pin(self.run_engine()).await?;
                let cancel = self.driver.options.cancel.clone();
                match cancel
                    .run_until_cancelled(Box::pin(self.driver.load(&url)))
                    .await
                    .unwrap_or_else(|| Err(say("Interrupted.")))
                {
                    Ok(loaded) => {
                        let answer = found.and(loaded);
                        let page = self.driver.page(None, answer.content.chars().count()).await;
                        Ok(answer.with(page))
                    }
                    Err(refusal) => Err(refusal.and(found)),
                }
            }
            Call::Browser(call) => self.driver.handle(call).await,
            Call::Diagnose(_) => self.driver.screenshot().await,
            Call::Other(OtherCall::SaveScenario { id, assertions }) => {
                self.save(&id, assertions.unwrap_or_default()).await
            }
            // Of the tools that exploring offers, only `finish_exploration` is left.
            _ => {
                self.is_finished = true;
                Ok(say("Finished."))
            }
        }
    }

    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn is_finished(&self) -> bool {
        self.is_finished
    }

    fn time_outside_model(&self) -> Duration {
        self.engine_time
    }
}
