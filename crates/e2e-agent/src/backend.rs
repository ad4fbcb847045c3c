//! A model that makes test data, or turns a written test case into a script.

mod desk;
mod routes;
mod skills;

use std::sync::Arc;

use e2e_api::{Api, Caller, Made, Plan, Setback, SetbackKind};
use e2e_config::SiteConfig;
use e2e_llm::{Client, Message};
use e2e_runner::RunOptions;
use serde_json::{Map, Value};

pub(crate) use self::desk::{ApiCall, Desk};
pub use self::routes::read_routes;
use crate::answer::{Outcome, say};
use crate::driver::Driver;
use crate::fence::fenced;
use crate::harness::{End, Hands, Harness, Limits};
use crate::history::History;
use crate::tools::{Call, Use, tools_for};
use crate::{Person, prompts};

/// What a person has asked for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Wish {
    /// Their words.
    pub words: String,
    /// Values for the last action, which the model cannot change.
    pub set: Map<String, Value>,
    /// The name of the written test case that the words are, if they are one.
    pub case: Option<String>,
}

impl Wish {
    /// Data, in words.
    pub fn new(words: &str) -> Self {
        let lines = words.trim().lines().flat_map(|line| line.split('\r')).map(str::trim_end);
        Self { words: Vec::from_iter(lines).join("\n"), ..Self::default() }
    }

    /// What its script lists among its `uses`. A test case is long and may hold anything, so it is a hash.
    pub fn key(&self) -> String {
        let keys = Vec::from_iter(std::collections::BTreeSet::from_iter(self.set.keys().cloned()))
            .join(", ");
        match self.case {
            Some(_) => {
                let text = self.words.split_whitespace().collect::<Vec<_>>().join(" ");
                let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
                digest
                    .as_ref()
                    .iter()
                    .take(8)
                    .fold("the test case ".to_owned(), |key, byte| format!("{key}{byte:02x}"))
            }
            None if keys.is_empty() => self.words.clone(),
            None => format!("{} with {keys}", self.words),
        }
    }
}

/// A model at work on one site's API.
pub struct Assistant {
    /// When it is stopped.
    pub limits: Limits,
    client: Client,
    driver: Driver,
}

struct Errand<'a> {
    driver: &'a mut Driver,
    api: &'a mut Api,
    desk: Desk,
}

impl Hands for Errand<'_> {
    const ENDS_WITH_WORDS: bool = true;

    async fn handle(&mut self, call: Call) -> Outcome {
        match call {
            Call::Api(call) => self.desk.handle(call, self.api, self.driver).await,
            _ => Err(say("That tool is not for this work.")),
        }
    }

    fn driver(&self) -> &Driver {
        self.driver
    }

    fn is_finished(&self) -> bool {
        self.desk.saved.is_some()
            || (self.desk.only_plans && self.desk.plan.is_some())
            || self.desk.setback.as_ref().is_some_and(is_final)
    }
}

/// Nothing that a model does can help after these.
fn is_final(setback: &Setback) -> bool {
    matches!(
        setback.kind,
        SetbackKind::InDoubt | SetbackKind::Unavailable | SetbackKind::Interrupted
    )
}

impl Assistant {
    /// The options give the account, the confirmer and the cancellation.
    pub fn new(
        client: Client,
        site: SiteConfig,
        options: RunOptions,
        person: Arc<dyn Person>,
    ) -> Self {
        Self { limits: Limits::default(), client, driver: Driver::new(site, options, person, true) }
    }

    /// Has the model plan what is wished for. No call is sent to the site.
    pub async fn plan(&mut self, api: &mut Api, wish: &Wish) -> Result<Plan, Setback> {
        let (desk, end) = self.converse(api, wish, true).await;
        desk.plan.clone().ok_or_else(|| self.why_not(&desk, end))
    }

    /// Has the model plan it and carry it out, and saves the script.
    pub async fn make(&mut self, api: &mut Api, caller: &Caller<'_>, wish: &Wish) -> Made {
        let (mut desk, end) = self.converse(api, wish, false).await;
        let mut error = None;
        if desk.saved.is_none() && desk.is_done() {
            error = desk
                .save(api, None, None)
                .err()
                .map(|why| Setback::new(SetbackKind::Unsupported, why.text));
        } else if desk.saved.is_none() {
            error = Some(self.why_not(&desk, end));
        }
        let mut made = desk.maker.conclude(api, caller, error).await;
        made.chains.iter_mut().for_each(|chain| desk.add_checks_not_reached(chain, caller));
        made.lessons.extend(desk.lessons);
        made.script = desk.saved;
        made
    }

    async fn converse(&mut self, api: &mut Api, wish: &Wish, only_plans: bool) -> (Desk, End) {
        let addition = if wish.case.is_some() {
            prompts::CASE
        } else if only_plans {
            prompts::PLAN
        } else {
            ""
        };
        let mut history = History::new(&format!("{}\n{addition}", prompts::MAKE));
        let given = (!wish.set.is_empty()).then(|| {
            format!(
                "\nThe last action also gets these fields, which you need not set: {}.",
                Vec::from_iter(wish.set.keys().cloned()).join(", ")
            )
        });
        let known = format!(
            "Domains:\n{}\nSimilar scripts:\n{}",
            desk::domains(api),
            desk::similar_scripts(api, &wish.words)
        );
        let task = format!(
            "Request: {}{}\n\n{}",
            wish.words,
            given.unwrap_or_default(),
            fenced(&known, &self.driver.site)
        );
        history.push(Message::user(&self.driver.logins.secrets().mask(&task)));
        let (tools, cancel) = (tools_for(Use::Api), self.driver.options.cancel.clone());
        let harness = Harness {
            client: &self.client,
            tools: &tools,
            limits: self.limits,
            cancel: &cancel,
            allowance: None,
        };
        let desk = Desk { wish: Some(wish.clone()), only_plans, ..Desk::default() };
        let mut errand = Errand { driver: &mut self.driver, api, desk };
        let end = Box::pin(harness.converse(&mut history, &mut errand)).await;
        (errand.desk, end)
    }

    /// Whether it failed is never the model's word, but its explanation is passed on.
    fn why_not(&self, desk: &Desk, end: End) -> Setback {
        let known = desk.setback.clone().unwrap_or_else(|| match desk.plan {
            Some(_) => {
                Setback::new(SetbackKind::Refused, "the plan was not carried out to its end")
            }
            None => Setback::new(
                SetbackKind::Unsupported,
                "the model found no plan for that. See `agent-e2e api ops SITE`",
            ),
        });
        match end {
            End::Cancelled => Setback::new(SetbackKind::Interrupted, "interrupted"),
            End::Failed(error) => Setback::new(SetbackKind::Unavailable, error),
            End::Stopped(limit) => Setback::new(
                known.kind,
                format!("{}\nThe model was stopped after {limit}", known.message),
            ),
            End::Said(text) => Setback::new(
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
