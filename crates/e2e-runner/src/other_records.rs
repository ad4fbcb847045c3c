//! Tries a test on the next records, when it takes any record and the first lacks what it needs.
//!
//! A list's first record changes with the data. A new one may have no children yet, and so a page
//! without their section. A page that is broken is so for the next records too.

use e2e_auth::Account;
use e2e_result::{FailureKind, Severity, StepId, StepList, StepStatus, TestResult};

use crate::attempt::{AttemptResult, RunContext};
use crate::plan::Test;
use crate::prepare::Unavailable;
use crate::retrying::AttemptOptions;

/// The positions of the links that are tried. A row often has two links to its record.
const NEXT_LINKS: [usize; 2] = [1, 2];
const MOST_TRIES: usize = 4;

impl RunContext<'_> {
    /// The result on another record, if the test passes there although its `first` attempt failed.
    pub(crate) async fn pass_on_another_record(
        &self,
        test: &Test<'_>,
        first: &AttemptResult,
        (picture_name, account, how): (&str, &Account, AttemptOptions),
    ) -> Result<Option<TestResult>, Unavailable> {
        // An audit's faults are on every record.
        let is_worth_it = !self.options.failure_shortcuts.fail_once_settled;
        let may_repeat = test.page.any_record && test.read_only() && !first.wrote && !first.crashed;
        let reached = steps_passed(test, &first.result).filter(|_| is_worth_it && may_repeat);
        let (Some(reached), Some(failure)) = (reached, &first.result.failure) else {
            return Ok(None);
        };
        let choices = (0..reached).rev().filter(|at| test.page.open[*at].opens_the_first_record());
        let mut tries = 0..MOST_TRIES;
        for at in choices {
            for (nth, _) in NEXT_LINKS.into_iter().zip(&mut tries) {
                let mut page = test.page.clone();
                page.open[at].target_mut().into_iter().for_each(|link| link.nth = Some(nth));
                let (other, name) =
                    (Test { page: &page, ..test.clone() }, format!("{picture_name}-other"));
                let mut result =
                    Box::pin(self.attempt_once(&other, &name, account, how)).await?.result;
                if result.failure.is_none() {
                    let why = &failure.message;
                    result.warnings.push(format!("passed on a later record; on the first, {why}"));
                    return Ok(Some(result));
                }
                match steps_passed(test, &result) {
                    None => return Ok(None),
                    // There is no further link of this kind.
                    Some(passed) if passed <= at => break,
                    Some(_) => {}
                }
            }
        }
        Ok(None)
    }
}

/// How many of the page's `open` steps were done, if the failure may be due to the record: a target
/// on the way is missing, or one of the page's own assertions does not hold. An error never is.
fn steps_passed(test: &Test<'_>, result: &TestResult) -> Option<usize> {
    let kind = result.failure.as_ref()?.kind;
    let has_an_error = result.issues.iter().any(|issue| issue.severity == Severity::Failure);
    if has_an_error || !matches!(kind, FailureKind::Step | FailureKind::Assertion) {
        return None;
    }
    match result.steps.iter().find(|step| step.status == StepStatus::Failed)?.id? {
        StepId::Step(StepList::Open, at) | StepId::Expect(StepList::Open, at, _) => Some(at),
        // A list of one row is in any order, so an interaction could pass there although it is broken.
        StepId::Assertion(_) if test.interaction.is_none() => Some(test.page.open.len()),
        _ => None,
    }
}
