//! The one way in which a run reaches a model.

use std::collections::BTreeMap;
use std::sync::Arc;

use e2e_browser::Session;
use e2e_config::{Assertion, SiteConfig};
use e2e_result::{Failure, ModelUse};
use futures::future::BoxFuture;

use super::{Action, Slots, Traffic};
use crate::RunOptions;

/// Does what an `act` step says, in a test's own session. Only `e2e_agent::Actor` implements it.
pub trait Performer: Send + Sync {
    /// Does the task. A failure of the kind `Infrastructure` means that the model is unavailable.
    #[doc(hidden)]
    fn perform<'a>(&'a self, task: Task<'a>) -> BoxFuture<'a, Result<Performed, Failure>>;

    /// What has been asked of the model so far.
    fn usage(&self) -> ModelUse {
        ModelUse::default()
    }
}

/// An `act` step that no recording could finish.
#[non_exhaustive]
pub struct Task<'a> {
    /// What to do, with the params in place. A secret stands in it as `${vars.NAME}`.
    pub instruction: String,
    /// The params in the same form.
    pub params: BTreeMap<String, String>,
    /// If a recording has begun: what it did, in words, and why it stopped.
    pub hand_off: Option<(Vec<String>, String)>,
    /// The writes that were sent already. The session's guard stops them from being sent again.
    pub sent: Vec<String>,
    /// The session, whose guard must be left as it is.
    pub session: Arc<Session>,
    /// Whether that guard stops all writes.
    pub read_only: bool,
    /// The site.
    pub site: &'a SiteConfig,
    /// The run's options, with its logins and this test's account.
    pub options: RunOptions,
    /// The values of the step's templates.
    pub slots: &'a Slots,
    /// Names routes and requests as a recording does.
    pub traffic: &'a Traffic,
}

/// What a model did.
#[derive(Debug, Default)]
pub struct Performed {
    /// The actions that led to the end, without its dead ends. Their texts are templates.
    pub actions: Vec<Action>,
    /// What those made appear or change.
    pub shows: Vec<Assertion>,
    /// Why the actions could not be replayed safely, if that is so.
    pub unrecordable: Option<String>,
    /// Lines for the step's log.
    pub log: Vec<String>,
}
