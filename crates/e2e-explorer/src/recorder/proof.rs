//! Proves that a test's steps have an effect: its assertions fail without them, and hold after them.

use e2e_browser::Browser;
use e2e_config::{Page, SiteConfig, Step};
use e2e_result::{Failure, RunResult};
use e2e_runner::{FailureShortcuts, RunError, RunOptions, Runner};
use e2e_steps::WriteGuard;
use serde_json::json;

use crate::Scenario;

/// Replays scenarios in fresh sessions.
pub struct Prover<'a> {
    /// The browser to replay in.
    pub browser: &'a Browser,
    /// The site that the scenarios are for. Its hooks run around the replay.
    pub site: &'a SiteConfig,
    /// How to replay. The replay really does the steps, so a scenario that changed the site's data
    /// when it was recorded changes it again, unless [`RunOptions::guard`] is set to stop its writes.
    pub options: &'a RunOptions,
}

/// Why a scenario is not worth saving.
#[derive(Debug, thiserror::Error)]
pub enum ProofError {
    /// It has no assertions.
    #[error("it checks nothing")]
    NoAssertions,
    /// A test of the site has the same steps and assertions.
    #[error("the site has that test already")]
    Duplicate,
    /// The runner refuses the site with this test in it.
    #[error(transparent)]
    Invalid(#[from] RunError),
    /// It would pass even if its steps did nothing.
    #[error("its assertions hold without its steps too")]
    PassesWithoutSteps,
    /// The replay did not take place, with the run's error if it has one.
    #[error("it could not be replayed: {}", .0.as_deref().unwrap_or("the run was interrupted"))]
    NotReplayed(Option<String>),
    /// The replay failed.
    #[error("it failed in a fresh session: {}", .0.message)]
    Failed(Box<Failure>),
}

impl Prover<'_> {
    /// Checks that a scenario fails without its steps, and then that it passes with them.
    pub async fn prove(&self, scenario: &Scenario) -> Result<(), ProofError> {
        if scenario.test.assertions.is_empty() {
            return Err(ProofError::NoAssertions);
        }
        let mut site = self.site.clone();
        let id = scenario.add_to(&mut site).ok_or(ProofError::Duplicate)?;
        let site = site.only(&[id]);
        if !scenario.test.steps.is_empty() && self.passes_without_steps(&site, scenario).await? {
            return Err(ProofError::PassesWithoutSteps);
        }
        let result = self.run(site, self.options.clone()).await?;
        match result.tests.into_iter().find_map(|test| test.failure) {
            Some(failure) => Err(ProofError::Failed(Box::new(failure))),
            None if result.summary.passed > 0 => Ok(()),
            None => Err(ProofError::NotReplayed(result.error)),
        }
    }

    /// Whether a scenario that writes would pass on a site that saves nothing: its writes are answered
    /// with success, and reach no server.
    pub async fn passes_without_writes(&self, scenario: &Scenario) -> bool {
        let mut scenario = scenario.clone();
        let mocks = ["POST", "PUT", "PATCH", "DELETE"].map(|method| {
            let mock = json!({ "action": "mock", "url": "/**", "method": method, "json": {} });
            serde_json::from_value(mock).ok()
        });
        scenario.test.steps.splice(0..0, mocks.into_iter().flatten());
        let mut site = self.site.clone().with_pages(Vec::new());
        scenario.add_to(&mut site);
        let mut options = self.options.clone().with_guard(WriteGuard::strict(&site));
        (options.failure_shortcuts, options.screenshot_dir) = (FailureShortcuts::ALL, None);
        self.run(site, options).await.is_ok_and(|result| result.summary.passed > 0)
    }

    /// Loads the scenario's page and checks its assertions, with no hooks and no writes.
    async fn passes_without_steps(
        &self,
        site: &SiteConfig,
        scenario: &Scenario,
    ) -> Result<bool, RunError> {
        let expectations =
            scenario.test.steps.iter().filter(|it| matches!(it, Step::Expect { .. }));
        let page = Page::default()
            .with_id("page".to_owned())
            .with_path(scenario.path.clone())
            .with_account(scenario.test.account.clone())
            .with_open(expectations.cloned().collect())
            .with_assertions(scenario.test.assertions.clone());
        let site =
            site.clone().with_pages(vec![page]).with_before(Vec::new()).with_after(Vec::new());
        let mut options = self.options.clone().with_guard(WriteGuard::strict(&site));
        // This run is meant to fail, and nobody reads its failure. So it skips all the slow work that
        // a failure usually gets, such as waiting out the deadline and checking the login again.
        (options.failure_shortcuts, options.screenshot_dir) = (FailureShortcuts::ALL, None);
        Ok(self.run(site, options).await?.summary.passed > 0)
    }

    async fn run(&self, site: SiteConfig, options: RunOptions) -> Result<RunResult, RunError> {
        let runner = Runner::new(site, options.with_url_preflight(false))?;
        Ok(runner.with_browser(self.browser.clone()).run().await)
    }
}
