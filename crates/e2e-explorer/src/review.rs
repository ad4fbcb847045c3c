//! After an intended change to a site: proposes what its red tests should expect now.
//!
//! Nothing here edits a test. A proposal has passed a replay, and is for a person to accept.

mod mend;
mod offers;
mod proposal;
mod suspicion;

use std::sync::Arc;

use e2e_browser::Browser;
use e2e_config::{Offer, SiteConfig, Step};
use e2e_result::{FailureKind, RunEvent, RunStatus, Severity, TestResult};
use e2e_runner::{RunError, RunOptions, Runner};
use tokio::time::Instant;

use self::mend::{CurrentPage, heal};
pub use self::proposal::{Proposal, TestBody};
use crate::pool::Pool;
use crate::replay::{failed_in, runner_for};
use crate::tab::{Job, JobResult, Place};
use crate::{ExploreError, ExploreOptions, start};

/// Assertions that wait for a settled page are checked only once the others hold, so mending one
/// may bring another to light.
const ROUNDS: usize = 3;

/// One review of a site's tests.
pub struct Reviewer {
    runner: Runner,
    options: RunOptions,
    offers: Vec<Offer>,
    listener: Arc<dyn Fn(&RunEvent) + Send + Sync>,
}

/// What a review came to.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// The changes, in the site file's order.
    pub proposals: Vec<Proposal>,
    /// Red tests for which there is none, each with the reason.
    pub unmended: Vec<(String, String)>,
}

/// A review under way.
struct ReviewRun<'a> {
    reviewer: &'a Reviewer,
    browser: &'a Browser,
}

impl Reviewer {
    /// Checks the site and the selection. The tests will be replayed as a run does it.
    pub fn new(site: SiteConfig, options: RunOptions) -> Result<Self, RunError> {
        let runner = Runner::new(site, options.clone())?;
        let options = crate::replay::for_parts(options);
        Ok(Self { runner, options, offers: Vec::new(), listener: Arc::new(|_| {}) })
    }

    /// Also proposes these checks, which the last exploration offered.
    pub fn with_offers(self, offers: Vec<Offer>) -> Self {
        Self { offers, ..self }
    }

    /// Tells a listener of each replay, as it happens.
    pub fn on_event(mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// Replays the tests, and looks again at the pages of those that fail.
    pub async fn review(self, browser: &Browser) -> Result<Review, ExploreError> {
        let reached = self.options.cancel.run_until_cancelled(self.runner.preflight(browser)).await;
        reached.ok_or(ExploreError::Interrupted)?.map_err(ExploreError::Unavailable)?;
        let run = ReviewRun { reviewer: &self, browser };
        let site = self.runner.site();
        let mut review = Review::default();
        let mut open = Vec::new();
        let results = run.replay(site.only(&self.runner.test_ids())).await?;
        for result in results.iter().cloned() {
            let failure = result.failure.as_ref().map(|failure| failure.message.clone());
            let Some(before) = TestBody::of(site, &result.id) else {
                let why = |failure| format!("it has no assertions of its own to change: {failure}");
                review.unmended.extend(failure.map(|failure| (result.id, why(failure))));
                continue;
            };
            let mut proposal =
                Proposal { test: result.id.clone(), failure, after: before.clone(), before };
            heal(&mut proposal.after, &result);
            match run.current_page_of(&proposal, &result).await? {
                None if proposal.after == proposal.before => {}
                None => review.proposals.push(proposal),
                Some(Ok(current)) => open.push((proposal, result, current)),
                Some(Err(why)) => review.give_up(proposal, why),
            }
        }
        for round in 1..=ROUNDS {
            let (mut mended, mut trying) = (site.clone(), Vec::new());
            for (mut proposal, result, current) in std::mem::take(&mut open) {
                match current.mend(&proposal.after.assertions, &result, proposal.test.contains('/'))
                {
                    Ok(mut assertions) => {
                        let logins = self.options.logins();
                        assertions
                            .retain(|assertion| !logins.secrets().are_in(&assertion.to_string()));
                        proposal.after.assertions = assertions;
                        proposal.apply(&mut mended);
                        trying.push((proposal, current));
                    }
                    Err(why) => {
                        review.give_up(proposal, &self.options.logins().secrets().mask(&why));
                    }
                }
            }
            let ids: Vec<_> = trying.iter().map(|(proposal, _)| proposal.test.clone()).collect();
            for ((proposal, current), result) in
                trying.into_iter().zip(run.replay(mended.only(&ids)).await?)
            {
                match &result.failure {
                    None => review.proposals.push(proposal),
                    Some(failure) if failure.kind == FailureKind::Assertion && round < ROUNDS => {
                        open.push((proposal, result, current))
                    }
                    Some(_) => review.give_up(proposal, "it still fails with new assertions"),
                }
            }
        }
        run.propose_offers(&results, &mut review).await?;
        let ids = self.runner.test_ids();
        review.proposals.sort_by_key(|proposal| ids.iter().position(|id| *id == proposal.test));
        Ok(review)
    }
}

impl Review {
    fn give_up(&mut self, proposal: Proposal, why: &str) {
        self.unmended
            .push((proposal.test, format!("{why}: {}", proposal.failure.unwrap_or_default())));
    }
}

impl ReviewRun<'_> {
    async fn replay(&self, site: SiteConfig) -> Result<Vec<TestResult>, ExploreError> {
        let Some(runner) = runner_for(site, &self.reviewer.options)? else { return Ok(Vec::new()) };
        let listener = Arc::clone(&self.reviewer.listener);
        let run = runner
            .with_browser(self.browser.clone())
            .on_event(move |event| listener(event))
            .run()
            .await;
        match run.status {
            RunStatus::Interrupted => Err(ExploreError::Interrupted),
            RunStatus::Error => Err(ExploreError::Unavailable(run.error.unwrap_or_default())),
            _ => Ok(run.tests),
        }
    }

    /// For a red test: what its page shows now, or why new assertions would not fix it.
    async fn current_page_of(
        &self,
        proposal: &Proposal,
        result: &TestResult,
    ) -> Result<Option<Result<CurrentPage, &'static str>>, ExploreError> {
        let Some(failure) = &result.failure else { return Ok(None) };
        let body = &proposal.after;
        Ok(Some(match failure.kind {
            _ if result
                .blocked_hosts
                .iter()
                .any(|host| host.kinds.contains(&e2e_result::HostUse::Api)) =>
            {
                Err("its page was kept from a host, so approve or reject that first")
            }
            _ if result.issues.iter().any(|issue| issue.severity == Severity::Failure) => {
                Err("the page has an error, so fix the site or add to \"knownIssues\"")
            }
            FailureKind::Assertion
                if (0..body.assertions.len()).any(|at| failed_in(result, at)) =>
            {
                self.look(body, result).await?
            }
            FailureKind::Infrastructure => Err("it could not be replayed"),
            FailureKind::Health => Err("the site is at fault, and not the test"),
            _ => Err("a step fails, so edit the step or delete the test"),
        }))
    }

    /// Looks at a test's page twice. If it shows a record, also at its list and at the next record.
    async fn look(
        &self,
        body: &TestBody,
        result: &TestResult,
    ) -> Result<Result<CurrentPage, &'static str>, ExploreError> {
        let (site, given) = (self.reviewer.runner.site(), &self.reviewer.options);
        let place = match site.url_of(&result.path) {
            Ok(url) if !result.path.contains("${") => Place { url, steps: body.open.clone() },
            _ => Place {
                url: start::start_url(site)?,
                steps: [&[Step::goto(result.path.clone())], &body.open[..]].concat(),
            },
        };
        let job = |place: Place| Job { steps: body.steps.clone(), ..Job::load(place, false) };
        let mut jobs = vec![job(place.clone()), job(place.clone())];
        let mut next = place.clone();
        if let Some(nth) =
            next.steps.last_mut().and_then(Step::target_mut).and_then(|target| target.nth.as_mut())
        {
            *nth += 1;
            let list =
                Place { url: place.url, steps: place.steps[..place.steps.len() - 1].to_vec() };
            jobs.extend([job(next), Job::load(list, false)]);
        }

        let options = ExploreOptions {
            concurrency: given.concurrency,
            account: result.account.clone(),
            confirmer: given.confirmer.clone(),
            adds_static_hosts: false,
            cancel: given.cancel.clone(),
            ..ExploreOptions::default()
        };
        let logins = given.logins();
        let mut pool = Pool::new(self.browser, site.clone(), &[], &options, &logins, &|_| {});
        pool.deadline = Instant::now() + crate::options::NO_LIMIT;
        let outcomes = pool.run(&jobs).await?;
        let mut values = Vec::from_iter(pool.account.username());
        if let Some(JobResult::Loaded { page, .. }) = outcomes.get(3) {
            let listed = page.survey.links.iter().filter(|link| link.list.is_some());
            values.extend(listed.flat_map(|link| link.row.iter().chain([&link.text])).cloned());
        }
        let (mut snapshots, mut before) = (Vec::new(), None);
        for outcome in outcomes.iter().take(3) {
            match outcome {
                JobResult::Loaded { page, .. } if page.survey.is_an_error_page() => {
                    return Ok(Err("the page says that it is an error page"));
                }
                JobResult::Loaded { page, after: None } => snapshots.push(&**page),
                JobResult::Loaded { page, after: Some((_, after)) }
                    if after.journal.blocked.len() == page.journal.blocked.len() =>
                {
                    snapshots.push(after);
                    before = before.or(Some(&**page));
                }
                JobResult::Loaded { .. } => {
                    return Ok(Err(
                        "it changes data, so only a person can say what it should expect",
                    ));
                }
                JobResult::MissingHosts(_) => {
                    return Ok(Err("the page stays empty while a host is blocked"));
                }
                JobResult::AsksForLogin => return Ok(Err("the page asks for a login")),
                _ => {}
            }
        }
        Ok(CurrentPage::of(site, &snapshots, before, &values).ok_or("the page shows no content"))
    }
}
