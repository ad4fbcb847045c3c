//! The table of what is tested of each kind of record, and the records that were left behind.

use e2e_result::{LEFT_BEHIND, OperationCoverage, RecordKind, RunResult, TestResult, TestStatus};

use crate::words::Word;

/// A reason that holds for more kinds than this is given once, below the table.
const MOST_REPEATS: usize = 2;

pub(super) struct Kinds<'a> {
    pub(super) rows: Vec<KindRow<'a>>,
    /// The reasons that many kinds share. Cells refer to them by number, from 1.
    pub(super) footnotes: Vec<&'a str>,
}

/// One kind of record.
pub(super) struct KindRow<'a> {
    pub(super) kind: &'a RecordKind,
    pub(super) cells: Vec<Cell>,
    /// Each reason of its own, after the operations that it keeps from being tested.
    pub(super) gaps: Vec<(String, &'a str)>,
}

/// One operation on it.
pub(super) struct Cell {
    pub(super) operation: &'static str,
    /// The outcome of its tests in this run, or `untested`.
    pub(super) outcome: &'static str,
    pub(super) footnote: Option<usize>,
}

impl<'a> Kinds<'a> {
    pub(super) fn of(run: &'a RunResult) -> Self {
        let kinds = run.exploration.as_ref().map_or(&[][..], |explored| &explored.record_kinds);
        let mut footnotes = Vec::new();
        for why in kinds.iter().flat_map(reasons_of) {
            let sharing = kinds.iter().filter(|kind| reasons_of(kind).any(|own| own == why));
            if !footnotes.contains(&why) && sharing.count() > MOST_REPEATS {
                footnotes.push(why);
            }
        }
        let rows = kinds.iter().map(|kind| KindRow::of(kind, &run.tests, &footnotes)).collect();
        Self { rows, footnotes }
    }
}

fn reasons_of(kind: &RecordKind) -> impl Iterator<Item = &str> {
    kind.operations.iter().filter_map(|coverage| coverage.why_not.as_deref())
}

impl<'a> KindRow<'a> {
    fn of(kind: &'a RecordKind, results: &'a [TestResult], footnotes: &[&str]) -> Self {
        let mut row = Self { kind, cells: Vec::new(), gaps: Vec::new() };
        for coverage in &kind.operations {
            let operation = coverage.operation.name();
            let (outcome, why) = outcome_of(coverage, results);
            let footnote = footnotes.iter().position(|note| Some(*note) == why).map(|at| at + 1);
            row.cells.push(Cell { operation, outcome, footnote });
            let Some(why) = why.filter(|_| footnote.is_none()) else { continue };
            match row.gaps.iter_mut().find(|(_, known)| *known == why) {
                Some((operations, _)) => operations.extend([", ", operation]),
                None => row.gaps.push((operation.to_owned(), why)),
            }
        }
        row
    }
}

/// The outcome that most deserves attention and, if no test ran, the reason.
fn outcome_of<'a>(
    coverage: &'a OperationCoverage,
    results: &'a [TestResult],
) -> (&'static str, Option<&'a str>) {
    if coverage.tests.is_empty() {
        return ("untested", coverage.why_not.as_deref());
    }
    let own = || results.iter().filter(|test| coverage.tests.contains(&test.id));
    let mut ran = [TestStatus::Failed, TestStatus::Flaky, TestStatus::Passed].into_iter();
    match ran.find(|status| own().any(|test| test.status == *status)) {
        Some(status) => (status.word(), None),
        None => {
            let why = own().find_map(|test| test.skip_reason.as_deref());
            (TestStatus::Skipped.word(), Some(why.unwrap_or("its test was not in this run")))
        }
    }
}

/// What this run, and then the latest exploration, made and could not remove.
pub(super) fn left_behind(run: &RunResult) -> Vec<String> {
    let now = run.warnings.iter().filter_map(|warning| warning.strip_prefix(LEFT_BEHIND));
    let now = now.map(|rest| format!("By this run: {}", rest.trim_start_matches([':', ' '])));
    let earlier = run.exploration.iter().flat_map(|explored| &explored.left_behind);
    let through_the_api = run.api_exploration.iter().flat_map(|explored| &explored.left_behind);
    now.chain(earlier.map(|record| format!("By exploring {}: {}", record.page, record.message)))
        .chain(through_the_api.map(|record| format!("By exploring the API: {record}")))
        .collect()
}
