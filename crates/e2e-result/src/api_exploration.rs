//! What exploring an API covered and found.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StopReason;

/// What one exploration of an API covered, found and left.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ApiExploration {
    /// Every operation of the catalogue.
    pub operations: Vec<ApiOperation>,
    /// The records that it may have made and could not remove, a sentence for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<String>,
    /// Why it ended before it had tried everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<StopReason>,
}

/// What is tested of one operation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ApiOperation {
    /// Such as `POST /orders`.
    pub operation: String,
    /// The ids of the tests that check it. Those that only call it on their way are not listed.
    pub tests: Vec<String>,
    /// The statuses that those tests get from it.
    pub statuses: Vec<u16>,
    /// The statuses that its description lists.
    pub described_statuses: Vec<u16>,
    /// Why it has no test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_not: Option<String>,
    /// What was wrong with it already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
}

impl ApiExploration {
    /// How many operations have a test.
    pub fn operations_covered(&self) -> usize {
        self.operations.iter().filter(|operation| !operation.tests.is_empty()).count()
    }

    /// Each finding, after its operation.
    pub fn findings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.operations
            .iter()
            .flat_map(|it| it.findings.iter().map(|finding| (&*it.operation, &**finding)))
    }

    /// Each reason for which operations have no test, with those operations. The commonest is first.
    pub fn untested_by_reason(&self) -> Vec<(&str, Vec<&str>)> {
        let mut reasons = BTreeMap::<_, Vec<_>>::new();
        for operation in &self.operations {
            operation
                .why_not
                .iter()
                .for_each(|why| reasons.entry(&**why).or_default().push(&*operation.operation));
        }
        let mut reasons = Vec::from_iter(reasons);
        reasons.sort_by_key(|(_, operations)| Reverse(operations.len()));
        reasons
    }

    /// How many of the described statuses a test gets, and how many are described.
    pub fn statuses_covered(&self) -> (usize, usize) {
        let described = self.operations.iter().map(|it| it.described_statuses.len()).sum::<usize>();
        let untested = self.operations.iter().flat_map(ApiOperation::untested_statuses).count();
        (described - untested, described)
    }
}

impl ApiOperation {
    /// The described statuses that no test gets.
    pub fn untested_statuses(&self) -> impl Iterator<Item = &u16> {
        self.described_statuses.iter().filter(|status| !self.statuses.contains(status))
    }
}
