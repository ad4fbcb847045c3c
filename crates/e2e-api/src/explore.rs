//! Writing a suite of tests from the catalogue, by trying each test before it is kept.

mod comparing;
mod fields;
mod filtering;
mod lifecycle;
mod paging;
mod reaching;
mod reading;
mod refusals;
mod resource;
mod resources;
mod shapes;
mod suite;
mod trial;

use std::collections::BTreeMap;
use std::time::Duration;

use e2e_config::{SafeRequest, SiteConfig};
use e2e_result::StopReason;
use tokio::time::Instant;
use url::Url;

use self::suite::Draft;
pub use self::suite::Suite;
use crate::api::Api;
use crate::caller::CallContext;
use crate::error::ApiError;

/// An answer that takes longer is a stream, or too slow for a test.
const PATIENCE_MS: u64 = 15_000;
const MOST_LEFT_BEHIND: usize = 2;

/// How far exploring an API goes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ExploreOptions {
    /// Also makes, changes and deletes records of its own.
    pub allow_writes: bool,
    /// The operations that may make records although their kind is usually left alone.
    pub allowed_operations: Vec<String>,
    /// Nothing new is tried after this long.
    pub time_limit: Duration,
}

/// What every part of one exploration works with.
struct Explorer<'a> {
    api: &'a Api,
    caller: &'a CallContext<'a>,
    /// The site, with each POST that only reads among its `safeRequests`.
    site: &'a SiteConfig,
    deadline: Instant,
}

/// What a part of an exploration has found out.
#[derive(Default)]
struct Outcome {
    drafts: Vec<Draft>,
    /// Why an operation has no test, by its index in the catalogue.
    why_not: BTreeMap<usize, String>,
    findings: Vec<(usize, String)>,
    left_behind: Vec<String>,
}

impl Outcome {
    /// Whether writing must end, since removing records does not work as it should on this site.
    fn has_left_too_much(&self) -> bool {
        self.left_behind.len() >= MOST_LEFT_BEHIND
    }

    fn extend(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.why_not.extend(other.why_not);
        self.findings.extend(other.findings);
        self.left_behind.extend(other.left_behind);
    }
}

impl Explorer<'_> {
    fn stop_reason(&self) -> Option<StopReason> {
        match () {
            () if self.caller.cancel.is_cancelled() => Some(StopReason::Interrupted),
            () => (Instant::now() >= self.deadline).then_some(StopReason::TimeLimit),
        }
    }
}

impl Api {
    /// Tries the operations, and returns the tests that have passed. What is learned about making
    /// records is added to the knowledge tree.
    pub async fn explore(
        &mut self,
        caller: &CallContext<'_>,
        options: &ExploreOptions,
    ) -> Result<Suite, ApiError> {
        if options.allow_writes && caller.site.read_only {
            let why = "this environment is read-only. Leave out --allow-writes, or choose another with --env";
            return Err(ApiError::Unsupported(why.to_owned()));
        }
        let allowed = options.allowed_operations.iter().map(|name| self.catalogue.find(name));
        let allowed = allowed.collect::<Result<Vec<_>, _>>()?;
        let mut site = caller.site.clone();
        site.navigation_timeout_ms.get_or_insert(PATIENCE_MS);
        site.safe_requests.extend(
            (0..self.operations().len()).filter_map(|at| self.safe_request(at, caller.site)),
        );
        let (site, deadline) =
            (&site, Instant::now() + options.time_limit.min(Duration::from_secs(1 << 30)));

        let mut outcome =
            Box::pin(Explorer { api: self, caller, site, deadline }.read_all()).await?;
        if options.allow_writes {
            let derived = Box::pin(resources::derive_all(
                self,
                (caller, site, deadline),
                allowed,
                &mut outcome,
            ))
            .await;
            Box::pin(
                Explorer { api: self, caller, site, deadline }.write_all(derived, &mut outcome),
            )
            .await;
            Box::pin(Explorer { api: self, caller, site, deadline }.read_again(&mut outcome)).await;
        }
        let stopped = Explorer { api: self, caller, site, deadline }.stop_reason();
        Ok(Suite::of(self, caller, outcome, options.allow_writes, stopped))
    }

    /// An operation's address, with some id for each of its path's parameters.
    fn sample_url(&self, at: usize, site: &SiteConfig) -> Option<Url> {
        let operation = &self.operations()[at];
        site.url_at(
            operation.origin.as_deref(),
            &format!("{}{}", operation.base, with_parameters(&operation.path, "1")),
        )
    }

    /// The entry of `safeRequests` that an operation needs, if it is a POST that only reads.
    fn safe_request(&self, at: usize, site: &SiteConfig) -> Option<SafeRequest> {
        let operation = Some(&self.operations()[at]).filter(|_| self.reads_by_post(at))?;
        let path = format!("{}{}", operation.base, with_parameters(&operation.path, "*"));
        let url = site.url_at(operation.origin.as_deref(), &path)?;
        Some(
            SafeRequest::new("POST".to_owned(), url.path().into())
                .with_origin(operation.origin.clone()),
        )
    }
}

fn with_parameters(path: &str, value: &str) -> String {
    Vec::from_iter(path.split('/').map(|part| if part.contains('{') { value } else { part }))
        .join("/")
}
