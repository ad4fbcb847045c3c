//! Sending calls to a site with an account's values, and reporting progress.

use std::path::Path;
use std::sync::Arc;

use e2e_browser::Session;
use e2e_config::{ActionKind, Request, SiteConfig};
use e2e_steps::{Call, Confirmer, Executor, Http, Scripts, Values};
use tokio_util::sync::CancellationToken;

use crate::api::Api;
use crate::error::ApiError;
use crate::plan::Plan;
use crate::report::{ChainError, Record, name_of};

/// Progress. The texts hold no secrets, and may hold a server's words.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A call was sent. This is its operation and what came of it.
    Called(String),
    /// A script sent a call, which is told in the same way once its chain has ended.
    Replayed(String),
    /// The plan is changed in this way, and tried again.
    Adjusting(String),
    /// A part of an exploration begins.
    Stage(&'static str),
    /// A chain of a batch has ended, or an operation of an exploration's stage.
    Progress {
        /// How many chains have ended.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// Something deserves attention.
    Warning(String),
}

/// What calls are sent with.
#[non_exhaustive]
pub struct CallContext<'a> {
    /// The site, in the environment that is wanted.
    pub site: &'a SiteConfig,
    /// The account's values, and the secrets to mask.
    pub values: Values,
    /// Who is asked about the steps that `confirmActions` lists.
    pub confirmer: Option<&'a Confirmer>,
    /// Where the relative paths of files start.
    pub files_dir: Option<&'a Path>,
    /// Ends the work between two calls. A write that is under way is waited for.
    pub cancel: CancellationToken,
    /// Receives each event.
    pub listener: Option<&'a (dyn Fn(Event) + Sync)>,
    /// A logged-in browser, for an API that takes its login.
    pub session: Option<&'a Session>,
    http: Http,
}

impl<'a> CallContext<'a> {
    /// A caller that has no listener, and is never cancelled.
    pub fn new(site: &'a SiteConfig, mut values: Values) -> Self {
        // Expanding the headers registers their secrets, which are then masked should a server
        // repeat them.
        for template in site
            .headers
            .values()
            .chain(site.origin_headers.values().flat_map(|headers| headers.values()))
        {
            let _ = values.expand(template);
        }
        Self {
            site,
            values,
            confirmer: None,
            files_dir: None,
            cancel: CancellationToken::new(),
            listener: None,
            session: None,
            http: Http::default(),
        }
    }

    pub(crate) fn emit(&self, event: Event) {
        self.listener.inspect(|listener| listener(event));
    }

    pub(crate) fn executor_at(&self, site: &'a SiteConfig, values: Values) -> Executor<'a> {
        self.executor_with(site, values, &Scripts::default())
    }

    pub(crate) fn executor_with(
        &self,
        site: &'a SiteConfig,
        values: Values,
        scripts: &Scripts,
    ) -> Executor<'a> {
        let executor = match self.session {
            // The session's guard is for its page, and not for these calls.
            Some(session) => Executor::new(session, site, values)
                .with_request_guard(Some(Arc::new(|_| true)))
                .sharing_login(),
            None => Executor::without_browser(site, values),
        };
        executor
            .with_http_and_scripts(&self.http, scripts)
            .confirming(self.confirmer)
            .files_from(self.files_dir)
    }

    /// Refuses a plan that the site's settings would stop halfway.
    pub(crate) fn check(&self, api: &Api, plan: &Plan) -> Result<(), ApiError> {
        let operations = || plan.nodes.iter().map(|node| &api.operations()[node.operation]);
        let why = match operations().find_map(|operation| {
            operation.origin.as_ref().filter(|name| !self.site.origins.contains_key(*name))
        }) {
            Some(name) => {
                format!("\"origins\" has no {name:?}. Add it to the site file, or pass --env")
            }
            None if self.site.read_only && plan.writes(api) => {
                "this environment is read-only, so nothing was sent. Choose another with --env"
                    .to_owned()
            }
            None if self
                .site
                .action_policy
                .as_ref()
                .is_some_and(|policy| policy.deny.contains(&ActionKind::Request)) =>
            {
                "\"actionPolicy\" denies request. Take it off that list".to_owned()
            }
            None => match plan.unasked_changes(api).first() {
                Some((key, _)) => format!(
                    "the plan would call {key}, which changes data that it did not make. Check the rules in tool_list.json"
                ),
                None => return Ok(()),
            },
        };
        Err(ApiError::Unsupported(why))
    }

    /// The request with the browser's login if there is one, unless it is to be refused.
    pub(crate) fn logged_in(&self, request: Request) -> Request {
        let login = self.session.is_some() && request.access_check().is_none();
        request.with_login(login)
    }

    /// Sends one request. Returns the call if it was sent, and the setback if it failed.
    pub(crate) async fn send(
        &self,
        request: Request,
        values: Values,
    ) -> (Option<Call>, Option<ChainError>) {
        let mut executor = self.executor_at(self.site, values);
        let failure = executor.step(&self.logged_in(request).into()).await.err();
        let (call, values) = (executor.calls().last().cloned(), executor.values());
        call.iter().for_each(|call| self.emit(Event::Called(line_of(call, values))));
        let chain_error = failure.map(|failure| ChainError::of(&failure, call.as_ref(), values));
        (call, chain_error)
    }

    /// Deletes records, the last first. Each record's `removed` and `left` then say what became of
    /// it.
    pub async fn remove<'r>(&self, records: impl DoubleEndedIterator<Item = &'r mut Record>) {
        for record in records.rev().filter(|record| !record.removed) {
            let Some((origin, path)) = record.address.take() else {
                record.left.get_or_insert(
                    "it may have been there before, or no operation is known to delete it"
                        .to_owned(),
                );
                continue;
            };
            let request =
                Request::new("DELETE", &e2e_config::escape_template(&path)).with_origin(origin);
            record.left = self
                .send(request, self.values.for_new_test())
                .await
                .1
                .map(|chain_error| chain_error.message);
            record.removed = record.left.is_none();
        }
    }
}

/// A call's operation, and what came of it.
pub(crate) fn line_of(call: &Call, values: &Values) -> String {
    let answer = call.response.as_ref().filter(|_| call.succeeded);
    let outcome =
        answer.map_or_else(|| call.outcome(values), |it| format!("answered {}", it.status));
    values.mask(&format!("{} {outcome}", name_of(call)))
}
