//! The table of what is tested of each operation of the API.

use std::collections::HashMap;

use e2e_result::{ApiOperation, RunResult, TestStatus};

use crate::words::Word;

#[derive(Default)]
pub(super) struct Operations<'a> {
    /// Those with a test, the ones that deserve attention first.
    pub(super) tested: Vec<OperationRow<'a>>,
    /// The others, by their reasons.
    pub(super) untested: Vec<(&'a str, Vec<&'a str>)>,
    pub(super) findings: Vec<(&'a str, &'a str)>,
}

pub(super) struct OperationRow<'a> {
    pub(super) name: &'a str,
    /// The outcome of its tests in this run.
    pub(super) outcome: &'static str,
    pub(super) tests: usize,
    pub(super) statuses: String,
    pub(super) untested_statuses: String,
}

impl<'a> Operations<'a> {
    pub(super) fn of(run: &'a RunResult) -> Self {
        let Some(exploration) = &run.api_exploration else { return Self::default() };
        let results: HashMap<_, _> = run.tests.iter().map(|test| (&test.id, test.status)).collect();
        let by_attention =
            [TestStatus::Failed, TestStatus::Flaky, TestStatus::Passed, TestStatus::Skipped];
        let rank = |operation: &ApiOperation| {
            let has = |status: &TestStatus| {
                operation.tests.iter().any(|id| results.get(id) == Some(status))
            };
            by_attention[..3].iter().position(has).unwrap_or(3)
        };
        let mut tested =
            Vec::from_iter(exploration.operations.iter().filter(|it| !it.tests.is_empty()));
        tested.sort_by_cached_key(|operation| rank(operation));
        let row = |operation: &'a ApiOperation| OperationRow {
            name: &operation.operation,
            outcome: by_attention[rank(operation)].word(),
            tests: operation.tests.len(),
            statuses: spaced(operation.statuses.iter()),
            untested_statuses: spaced(operation.untested_statuses()),
        };
        Self {
            tested: tested.into_iter().map(row).collect(),
            untested: exploration.untested_by_reason(),
            findings: exploration.findings().collect(),
        }
    }
}

fn spaced<'a>(statuses: impl Iterator<Item = &'a u16>) -> String {
    Vec::from_iter(statuses.map(u16::to_string)).join(" ")
}
