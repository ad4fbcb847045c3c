//! Finds what there is to test: crawls, looks at each page again and tries the lists, within the time.

use std::collections::BTreeSet;

use e2e_config::{Page, SiteConfig};
use e2e_result::{ExplorePhase, Finding, StopReason};
use tokio::time::Instant;
use url::Url;

use crate::ExploreError;
use crate::checkpoint::{Checkpoint, Work};
use crate::crawl::{Crawl, Reserve};
use crate::draft::Subject;
use crate::lists::ListTests;
use crate::observe::observe_again;
use crate::pool::Pool;
use crate::route::Routes;

/// Everything that tests are drafted from.
#[derive(Default)]
pub(crate) struct Discovery {
    pub(crate) crawl: Crawl,
    pub(crate) subjects: Vec<Subject>,
    /// Why the other templates get no test.
    pub(crate) unreached: Vec<Finding>,
    pub(crate) list_tests: ListTests,
}

impl Discovery {
    /// Ends early enough for the tests to be replayed before `end`.
    pub(crate) async fn make(
        pool: &mut Pool<'_>,
        home: Url,
        earlier: Checkpoint,
        end: Instant,
    ) -> Result<Self, ExploreError> {
        let mut found = Self { crawl: Crawl::new(home, earlier), ..Self::default() };
        pool.limits.lock().bounds.is_at_start = true;
        found.advance(pool, Reserve::ToTryLists, end).await?;
        // The time that was kept for the lists is a guess, and what they left of it goes back to the crawl.
        let has_time_left = !found.list_tests.is_cut_short && !pool.options.cancel.is_cancelled();
        if has_time_left && found.crawl.stopped == Some(StopReason::TimeLimit) {
            found.crawl.stopped = None;
            found.advance(pool, Reserve::ToReplay(found.list_tests.loads_to_replay()), end).await?;
        }
        Ok(found)
    }

    async fn advance(
        &mut self,
        pool: &mut Pool<'_>,
        reserve: Reserve,
        end: Instant,
    ) -> Result<(), ExploreError> {
        pool.begin(ExplorePhase::Crawling, end);
        self.crawl.run(pool, reserve, end).await?;
        if self.crawl.visits.is_empty() && pool.options.cancel.is_cancelled() {
            return Err(ExploreError::Interrupted);
        }
        let (crawl, routes) = (&self.crawl, Routes::of(&self.crawl));
        let replaying = pool.time_for(crawl.loads_to_finish(false));
        pool.begin(ExplorePhase::Observing, end.checked_sub(replaying).unwrap_or(Instant::now()));
        let seen = std::mem::take(&mut self.subjects);
        (self.subjects, self.unreached) = observe_again(crawl, &routes, seen, pool).await?;
        pool.begin(ExplorePhase::TryingLists, end);
        Box::pin(self.list_tests.find(&self.subjects, crawl, &routes, pool, end)).await
    }

    /// What is finished, given each subject's drafted page and the site after its replay.
    pub(crate) fn checkpoint(&self, drafted: &[Page], site: &SiteConfig) -> Checkpoint {
        let (crawl, mut finished) = (&self.crawl, self.crawl.earlier.clone());
        let mut failed = BTreeSet::new();
        for (at, (subject, draft)) in self.subjects.iter().zip(drafted).enumerate() {
            let saved = site.pages.iter().find(|page| page.id == draft.id);
            // A page that failed its replay took its other tests with it, perhaps in a short outage.
            if saved.is_none() && !draft.assertions.is_empty() {
                failed.insert(subject.visit);
                continue;
            }
            self.list_tests.add_finished_to(&mut finished, at);
            if subject.is_seen_twice(crawl) && saved.is_none_or(|page| page.skip.is_none()) {
                finished.add(&crawl.visits[subject.visit].place, &Work::Page);
            }
        }
        for (probe, is_fruitful) in
            crawl.finished.iter().filter(|(it, _)| !failed.contains(&it.visit))
        {
            finished.add(&crawl.visits[probe.visit].place, &probe.as_work(*is_fruitful));
        }
        finished
    }
}
