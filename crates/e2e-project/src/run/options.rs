//! What a run can be told.

use std::num::NonZeroUsize;

use derive_setters::Setters;
use e2e_config::CacheMode;
use e2e_runner::{Shard, TraceMode};

use crate::explore::ExploreOptions;
use crate::notices::ChatService;
use crate::open_site::Selection;
use crate::reports::Destination;

/// How a site's tests are run.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RunOptions {
    /// Which tests, and against which deployment.
    pub selection: Selection,
    /// Runs only the selected tests that have one of these tags.
    pub tags: Vec<String>,
    /// Reports these pages or tests as skipped.
    pub skip: Vec<String>,
    /// Runs only the selected tests that failed in the last run which the home folder has.
    pub last_failed: bool,
    /// Where the report and the result go.
    pub destination: Destination,
    /// Tells the group at `AGENT_E2E_NOTIFY_URL` if the run fails, or passes after a failure.
    #[setters(into)]
    pub notify: Option<ChatService>,
    /// Which tests get a film strip and a trace. The default is those that fail.
    pub trace: TraceMode,
    /// Further attempts at a failed test. The default is none, and in CI one if the test sent no write.
    #[setters(into)]
    pub retries: Option<u32>,
    /// Skips the remaining tests after this many have failed.
    #[setters(into)]
    pub max_failures: Option<NonZeroUsize>,
    /// Runs only this part of the selection.
    #[setters(into)]
    pub shard: Option<Shard>,
    /// Runs only what the last run left, if that was interrupted or killed, and reports the whole.
    pub resume: bool,
    /// Outside CI, adds blocked hosts of static files to the site file, if its `allowedDomainPolicy` says so.
    pub add_static_hosts: bool,
    /// Allows blocked hosts of static files, asks about others, and runs the tests that lacked them again.
    pub repair_hosts: bool,
    /// What may be done with the recordings of `act` steps. The default is the site file's, else
    /// read-write, and in CI read-only.
    #[setters(into)]
    pub cache: Option<CacheMode>,
    /// Makes no model call: a recording that is missing or stale fails its test.
    pub strict_cache: bool,
    /// The most model calls for all `act` steps together.
    pub max_model_calls: usize,
    /// How a site that has no tests yet is explored.
    pub explore: ExploreOptions,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            tags: Vec::new(),
            skip: Vec::new(),
            last_failed: false,
            notify: None,
            destination: Destination::default(),
            trace: TraceMode::Failed,
            retries: None,
            max_failures: None,
            shard: None,
            resume: false,
            add_static_hosts: true,
            repair_hosts: false,
            cache: None,
            strict_cache: false,
            max_model_calls: 200,
            explore: ExploreOptions::default(),
        }
    }
}
