//! How a run is set up, and why it may not start.

use std::collections::HashMap;
use std::path::PathBuf;
use std::thread::available_parallelism;

use derive_setters::Setters;
use e2e_auth::{Credentials, Logins};
use e2e_browser::LaunchOptions;
use e2e_config::{ConfigError, SiteUrlError};
use e2e_guard::WriteGuard;
use e2e_result::TestResult;
use e2e_steps::{Confirmer, Scripts};
use tokio_util::sync::CancellationToken;

use crate::cache::CacheOptions;
use crate::{Shard, TraceMode};

/// How to run a site's tests.
#[derive(Debug, Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RunOptions {
    /// How many tests run at once. The default is one more than the machine has cores, and at most 8.
    pub concurrency: usize,
    /// How often a failed test runs again. One that then passes is flaky.
    pub retries: u32,
    /// Whether a test that sent a write is retried too.
    pub retry_writes: bool,
    /// Starts no more tests once this many have failed.
    #[setters(into)]
    pub max_failures: Option<usize>,
    /// Runs only these tests. A page's id includes its interactions, and `*` is any text.
    pub only: Vec<String>,
    /// Runs only the tests that have one of these tags.
    #[doc(hidden)]
    pub tags: Vec<String>,
    /// Reports these tests as skipped. They are written as for `only`.
    #[doc(hidden)]
    pub skip: Vec<String>,
    /// Runs only tests with exactly these ids. An id that the site no longer has is no error.
    #[doc(hidden)]
    #[setters(into)]
    pub among: Option<Vec<String>>,
    /// Runs only this part of the selected tests.
    #[setters(into)]
    pub shard: Option<Shard>,
    /// Results of an earlier part of this run. Their tests do not run again.
    pub finished: Vec<TestResult>,
    /// How many milliseconds each test took last time. With several at once, the longest start first.
    pub durations: HashMap<String, u64>,
    /// What `script` steps can run.
    pub scripts: Scripts,
    /// Replaces the site's `baseUrl`.
    #[setters(into)]
    pub base_url: Option<String>,
    /// What the default account logs in with, unless `logins` is given.
    #[setters(into)]
    pub credentials: Option<Credentials>,
    /// The accounts. Runs that are given the same ones share their logins, and leave them open.
    #[setters(into)]
    pub logins: Option<Logins>,
    /// The account of the tests that name none.
    #[setters(into)]
    pub account: Option<String>,
    /// Who is asked about the steps that `confirmActions` lists. With nobody, they are refused.
    #[setters(into)]
    pub confirmer: Option<Confirmer>,
    /// Puts every test and hook under this guard, whatever its `readOnly` says.
    #[setters(into)]
    pub guard: Option<WriteGuard>,
    /// How `act` steps are replayed and recorded.
    pub cache: CacheOptions,
    /// Checks that the site answers before any test runs.
    pub url_preflight: bool,
    /// The run's id. Without it, a new one is made.
    #[setters(into)]
    pub run_id: Option<String>,
    /// Where the pictures of failed tests go. Without it, none are taken.
    #[setters(into)]
    pub screenshot_dir: Option<PathBuf>,
    /// Which tests get a film strip and a trace. They go into `screenshot_dir`, and without it none are made.
    pub trace: TraceMode,
    /// Where the relative paths of `upload` start. Without it, the working folder.
    #[setters(into)]
    pub files_dir: Option<PathBuf>,
    /// Which browser to start.
    pub launch: LaunchOptions,
    /// Ends the run early, with the results so far.
    pub cancel: CancellationToken,
    #[doc(hidden)]
    #[setters(skip)]
    pub failure_shortcuts: FailureShortcuts,
}

/// Work on failed tests that a run leaves out to save time, as an audit does. By default it does all.
#[derive(Debug, Clone, Copy, Default)]
pub struct FailureShortcuts {
    /// An assertion fails once the page has settled without it, instead of at its deadline.
    pub fail_once_settled: bool,
    /// After a failure, the login is checked only if the page looked signed out.
    pub trust_login: bool,
    /// The session of a failed test is emptied and reused, instead of thrown away.
    pub reuse_session: bool,
    /// A failed test's session is not searched for new tokens, so its result may show them unmasked.
    pub skip_token_scan: bool,
}

impl FailureShortcuts {
    /// For a run whose tests are meant to fail, and whose failures are shown to nobody.
    pub const ALL: Self = Self {
        fail_once_settled: true,
        trust_login: true,
        reuse_session: true,
        skip_token_scan: true,
    };
}

/// One test more than there are cores keeps them busy while a test waits. The limit spares the site.
fn concurrency_for(cores: usize) -> usize {
    const MOST: usize = 8;
    (cores + 1).min(MOST)
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            concurrency: concurrency_for(available_parallelism().map_or(1, usize::from)),
            retries: 0,
            retry_writes: true,
            max_failures: None,
            only: Vec::new(),
            tags: Vec::new(),
            skip: Vec::new(),
            among: None,
            shard: None,
            finished: Vec::new(),
            durations: HashMap::new(),
            scripts: Scripts::default(),
            base_url: None,
            credentials: None,
            logins: None,
            account: None,
            confirmer: None,
            guard: None,
            cache: CacheOptions::default(),
            url_preflight: true,
            run_id: None,
            screenshot_dir: None,
            trace: TraceMode::Off,
            files_dir: None,
            launch: LaunchOptions::default(),
            cancel: CancellationToken::new(),
            failure_shortcuts: FailureShortcuts::default(),
        }
    }
}

impl RunOptions {
    /// The accounts that a run with these options uses.
    #[doc(hidden)]
    pub fn logins(&self) -> Logins {
        self.logins.clone().unwrap_or_else(|| Logins::with_credentials(self.credentials.clone()))
    }
}

/// A run that makes no sense as it was asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The site breaks a rule of the format.
    #[error(transparent)]
    Site(#[from] ConfigError),
    /// The replacement for `baseUrl` is not a URL.
    #[error("the base URL cannot be used: {0}")]
    BaseUrl(#[from] SiteUrlError),
    /// The site has no tests.
    #[error("the site {0} has no tests. Explore it, or give a page assertions or interactions")]
    NoTests(String),
    /// A script that a test or hook runs is missing, broken or wrongly called.
    #[error("{0}")]
    Script(String),
    /// The site has no such account.
    #[error("the site has no account {name:?}. It has: {}", known.join(", "))]
    #[non_exhaustive]
    NoAccount {
        /// What was asked for.
        name: String,
        /// The accounts that there are.
        known: Vec<String>,
    },
    /// A selection matches no test.
    #[error("no test matches {pattern:?}. {}", match nearest {
        Some(id) => format!("Did you mean {id:?}?"),
        None => "Run `agent-e2e list SITE` to see the tests".to_owned(),
    })]
    #[non_exhaustive]
    NoMatch {
        /// The selection.
        pattern: String,
        /// The test whose id is most like it.
        nearest: Option<String>,
    },
    /// No test has a tag that was asked for.
    #[error("no test has the tag {tag:?}. {}", match known.as_slice() {
        [] => "Add \"tags\" to a page or an interaction".to_owned(),
        known => format!("There are: {}", known.join(", ")),
    })]
    #[non_exhaustive]
    NoTag {
        /// What was asked for.
        tag: String,
        /// The tags that there are.
        known: Vec<String>,
    },
    /// Each part of the selection matches a test, but no test matches them all.
    #[error("no test fits all of the selection. Leave out a part of it")]
    NothingSelected,
}

/// A new id for a run, such as `20250131-093000-125-k3x9`. Ids sort by time, in UTC.
pub fn new_run_id() -> String {
    let suffix: String = (0..4).map(|_| fastrand::digit(36)).collect();
    format!("{}-{suffix}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_default_concurrency_follows_the_cores_up_to_a_limit() {
        assert_eq!([1, 2, 4, 64].map(super::concurrency_for), [2, 3, 5, 8]);
    }
}
