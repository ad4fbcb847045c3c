//! The runs that the home folder keeps of a site, and what they show together.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use e2e_result::{RunResult, TestResult, TestStatus};

use crate::error::{ErrorKind, Result};
use crate::open_site::OpenSite;
use crate::site::Site;

/// A site's stored runs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct History {
    /// The latest first.
    pub runs: Vec<RunResult>,
}

/// One test over the stored runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TestHistory {
    /// The test's id.
    pub id: String,
    /// What it checks.
    pub description: Option<String>,
    /// Its outcome each time that it ran, the oldest first.
    pub outcomes: Vec<TestStatus>,
    /// The median of the times that it took to pass.
    pub median_ms: u64,
}

impl History {
    /// The tests that passed only on a retry, or whose outcome on one deployment has turned three times or more.
    /// Two turns are a bug and its fix.
    pub fn flaky_tests(&self) -> Vec<TestHistory> {
        let is_flaky = |test: &TestHistory| {
            let turns = test.outcomes.windows(2).filter(|pair| pair[0] != pair[1]).count();
            turns >= 3 || test.outcomes.contains(&TestStatus::Flaky)
        };
        self.tests().into_iter().filter(is_flaky).collect()
    }

    /// The tests that have passed, the slowest first.
    pub fn slowest_tests(&self) -> Vec<TestHistory> {
        let mut tests = self.tests();
        tests.retain(|test| test.median_ms > 0);
        tests.sort_by_key(|test| Reverse(test.median_ms));
        tests
    }

    /// A test's latest result that is not a skip, with its run and its place in that.
    pub fn latest(&self, test: &str) -> Option<(&RunResult, usize)> {
        self.runs.iter().find_map(|run| {
            let has_run = |own: &TestResult| own.id == test && own.status != TestStatus::Skipped;
            Some((run, run.tests.iter().position(has_run)?))
        })
    }

    /// One for each test and deployment.
    fn tests(&self) -> Vec<TestHistory> {
        let mut results = BTreeMap::<_, Vec<&TestResult>>::new();
        for run in self.runs.iter().rev() {
            for test in run.tests.iter().filter(|test| test.status != TestStatus::Skipped) {
                results.entry((&test.id, &run.base_url, &run.environment)).or_default().push(test);
            }
        }
        let each = results.into_iter().map(|((id, ..), all)| {
            let passed = all.iter().filter(|test| test.status == TestStatus::Passed);
            let mut times = Vec::from_iter(passed.map(|test| test.duration_ms));
            times.sort_unstable();
            TestHistory {
                id: id.clone(),
                description: all.last().and_then(|test| test.description.clone()),
                outcomes: all.iter().map(|test| test.status).collect(),
                median_ms: times.get(times.len() / 2).copied().unwrap_or_default(),
            }
        });
        each.collect()
    }
}

impl Site {
    /// The runs that the home folder keeps. One that cannot be read is left out.
    pub fn history(&self) -> Result<History> {
        let ids = self.home.runs(&self.config.id)?;
        Ok(History { runs: ids.iter().rev().filter_map(|id| self.stored_run(id).ok()).collect() })
    }

    /// Those of the runs that tested this environment, or the usual deployment for `None`.
    pub fn history_in(&self, environment: Option<&str>) -> Result<History> {
        let mut history = self.history()?;
        history
            .runs
            .retain(|run| run.environment.as_deref() == environment && self.can_repeat(run));
        Ok(history)
    }

    /// Whether a run's environment leads to the address that it tested. After `--base-url` it does not.
    pub fn can_repeat(&self, run: &RunResult) -> bool {
        let url = self.base_url_of(run.environment.as_deref());
        url.is_some_and(|url| url.trim_end_matches('/') == run.base_url.trim_end_matches('/'))
    }

    /// The tests that failed in a run, and that the site still has.
    pub(crate) fn failed_in(&self, run: RunResult) -> Vec<String> {
        let known = self.config.test_ids();
        let failed = run.tests.into_iter().filter(|test| test.status == TestStatus::Failed);
        failed.map(|test| test.id).filter(|id| known.contains(id)).collect()
    }

    pub(crate) fn base_url_of(&self, environment: Option<&str>) -> Option<&str> {
        let own = match environment {
            Some(name) => self.config.environments.get(name)?.base_url.as_deref(),
            None => None,
        };
        Some(own.unwrap_or(&self.config.base_url))
    }

    /// One of the stored runs. It names no picture outside the home folder.
    pub fn stored_run(&self, id: &str) -> Result<RunResult> {
        let files = self.home.run_files(&self.config.id, id)?;
        let text = e2e_store::read_text(&files.result)?.unwrap_or_default();
        let run =
            serde_json::from_str::<RunResult>(&text).ok().filter(|it| it.site == self.config.id);
        let mut run = run.ok_or_else(|| {
            ErrorKind::InvalidInput.because("that run is no longer kept. Open one of the latest.")
        })?;
        let folder = self.home.screenshots_dir().canonicalize().ok();
        let is_outside = |path: &str| {
            let real = Path::new(path).canonicalize().ok();
            !real.zip(folder.as_ref()).is_some_and(|(real, folder)| real.starts_with(folder))
        };
        for test in &mut run.tests {
            for failure in test.failure.iter_mut().chain(&mut test.earlier_failures) {
                failure.screenshot.take_if(|path| is_outside(path));
            }
            for frame in &mut test.film {
                frame.picture.take_if(|picture| is_outside(&picture.path));
            }
        }
        Ok(run)
    }
}

impl OpenSite {
    /// The site's tests that failed in the last run of this environment. It is an error if there are none.
    pub fn failed_tests(&self) -> Result<Vec<String>> {
        let last =
            self.site.history_in(self.options.environment.as_deref())?.runs.into_iter().next();
        let ids = last.map(|run| self.site.failed_in(run)).filter(|ids| !ids.is_empty());
        ids.ok_or_else(|| {
            ErrorKind::InvalidInput
                .because("No test failed in the last run of this environment. Run all tests.")
        })
    }
}

#[cfg(test)]
mod tests {
    use TestStatus::{Failed, Flaky, Passed, Skipped};

    use super::*;

    #[test]
    fn a_test_that_broke_and_was_mended_is_not_flaky() {
        for (outcomes, is_flaky) in [
            (vec![Passed, Failed, Skipped, Failed, Passed], false),
            (vec![Passed, Failed, Passed, Failed], true),
            (vec![Passed, Flaky], true),
        ] {
            let run = |it: &TestStatus| {
                RunResult::default().with_tests(vec![TestResult::default().with_status(*it)])
            };
            let history = History { runs: outcomes.iter().map(run).collect() };
            assert_eq!(history.flaky_tests().len(), usize::from(is_flaky), "{outcomes:?}");
        }
    }
}
