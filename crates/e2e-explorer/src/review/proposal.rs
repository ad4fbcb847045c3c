//! One proposed change to one test, for a person to accept or reject.

use e2e_config::{Assertion, DataRequest, Interaction, Page, SiteConfig, Step, Symptom};

use crate::replay::split_id;

/// A change that would bring a test in line with the site as it is now.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// The test's id.
    pub test: String,
    /// Why the test is red. One that only has a stale target, or is offered a check, is green, and has none.
    pub failure: Option<String>,
    /// The test as it is.
    pub before: TestBody,
    /// The test as it would be.
    pub after: TestBody,
}

/// What a test does and checks.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct TestBody {
    /// Its page's `open` steps.
    pub open: Vec<Step>,
    /// An interaction's steps.
    pub steps: Vec<Step>,
    /// Its closing assertions.
    pub assertions: Vec<Assertion>,
    /// The requests for data that must not fail.
    pub data_requests: Vec<DataRequest>,
    /// What the page must not show.
    pub must_not_show: Vec<Symptom>,
}

impl TestBody {
    pub(crate) fn of(site: &SiteConfig, id: &str) -> Option<Self> {
        let (page_id, interaction) = split_id(id);
        let page = site.pages.iter().find(|page| page.id == page_id)?;
        let own = match interaction {
            Some(id) => Some(page.interactions.iter().find(|test| test.id == id)?),
            None => None,
        };
        Some(Self::on(page, own))
    }

    /// That of an interaction of a page or, with none, of the page's own test.
    #[doc(hidden)]
    pub fn on(page: &Page, interaction: Option<&Interaction>) -> Self {
        let open = page.open.clone();
        match interaction.cloned() {
            Some(Interaction { steps, assertions, data_requests, must_not_show, .. }) => {
                Self { open, steps, assertions, data_requests, must_not_show }
            }
            None => {
                let Page { assertions, data_requests, must_not_show, .. } = page.clone();
                Self { open, steps: Vec::new(), assertions, data_requests, must_not_show }
            }
        }
    }

    /// How many checks it has besides its assertions.
    pub fn checks(&self) -> usize {
        self.data_requests.len() + self.must_not_show.len()
    }

    /// Each step and assertion in words, one to a line.
    pub fn text(&self) -> String {
        let steps = self.open.iter().chain(&self.steps).map(|step| format!("{step}\n"));
        steps
            .chain(self.assertions.iter().map(|assertion| format!("expect {assertion}\n")))
            .chain(
                self.data_requests.iter().map(|request| format!("expect {request} not to fail\n")),
            )
            .chain(self.must_not_show.iter().map(|symptom| format!("expect no {symptom}\n")))
            .collect()
    }
}

impl Proposal {
    /// Why it is made.
    #[doc(hidden)]
    pub fn reason(&self) -> &str {
        match &self.failure {
            Some(failure) => failure,
            None if self.after.checks() > self.before.checks() => "it passes, and can check more",
            None => "it passes, but only by healing a stale target",
        }
    }

    /// Makes the change. If the test was edited after the review, it does nothing and returns false.
    pub fn apply(&self, site: &mut SiteConfig) -> bool {
        let Some(now) = TestBody::of(site, &self.test) else { return false };
        // The tests of one page share `open`, so another proposal may have healed it already.
        let open =
            if now.open == self.after.open { self.before.open.clone() } else { now.open.clone() };
        if (TestBody { open, ..now }) != self.before {
            return false;
        }
        let (page_id, interaction) = split_id(&self.test);
        let TestBody { open, steps, assertions, data_requests, must_not_show } = self.after.clone();
        if let Some((requests, symptoms)) = site.checks_mut(&self.test) {
            (*requests, *symptoms) = (data_requests, must_not_show);
        }
        let Some(page) = site.pages.iter_mut().find(|page| page.id == page_id) else {
            return false;
        };
        page.open = open;
        match page.interactions.iter_mut().find(|test| Some(test.id.as_str()) == interaction) {
            Some(test) => (test.steps, test.assertions) = (steps, assertions),
            None => page.assertions = assertions,
        }
        true
    }
}
