//! What an exploration that was cut short has finished, so that the next goes on from there.
//!
//! The next one opens every page again, since only the links tell which pages are one template and how a test
//! reaches them. It skips the rest of the finished work, which is most of it.

use std::collections::BTreeSet;
use std::fmt::Debug;

use e2e_config::SiteConfig;
use serde::{Deserialize, Serialize};

use crate::ExploreOptions;
use crate::tab::Place;

/// The finished work of an exploration that was cut short.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// A hash of the settings that decide what there is to do.
    scope: String,
    /// A hash of each piece of work. An address or a control's words could name a person.
    finished: BTreeSet<String>,
}

/// Something that is done on one page.
#[derive(Debug)]
#[expect(dead_code, reason = "the fields are hashed, through `Debug`")]
pub(crate) enum Work<'a> {
    /// Its own test.
    Page,
    /// Trying a control by these steps, which led to nothing further to do.
    Control { steps: &'a dyn Debug, is_fruitful: bool },
    /// A task on its list, which led to no further task.
    ListTask { task: &'a dyn Debug, gave_a_test: bool },
    /// All tests of its list.
    List,
}

impl Checkpoint {
    /// The earlier checkpoint if it is of the same exploration, and otherwise an empty one.
    pub(crate) fn new(earlier: Option<&Self>, site: &SiteConfig, options: &ExploreOptions) -> Self {
        let ExploreOptions { account, depth, allow_writes, .. } = options;
        let include = Vec::from_iter(site.include.iter().map(ToString::to_string));
        let scope = hash(&(&site.base_url, include, account, depth, allow_writes));
        let earlier = earlier.filter(|earlier| earlier.scope == scope).cloned();
        earlier.unwrap_or(Self { scope, finished: BTreeSet::new() })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.finished.is_empty()
    }

    pub(crate) fn has(&self, place: &Place, work: &Work<'_>) -> bool {
        !self.is_empty() && self.finished.contains(&key(place, work))
    }

    /// The outcome with which a piece of work was finished, if it was.
    pub(crate) fn outcome<'a>(
        &self,
        place: &Place,
        work: impl Fn(bool) -> Work<'a>,
    ) -> Option<bool> {
        [true, false].into_iter().find(|outcome| self.has(place, &work(*outcome)))
    }

    pub(crate) fn add(&mut self, place: &Place, work: &Work<'_>) {
        self.finished.insert(key(place, work));
    }
}

fn key(place: &Place, work: &Work<'_>) -> String {
    hash(&(place.url.as_str(), &place.steps, work))
}

/// A later release may spell a value another way, and then only does that work again.
fn hash(value: &dyn Debug) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, format!("{value:?}").as_bytes());
    digest.as_ref().iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}
