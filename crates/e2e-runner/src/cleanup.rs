//! What is done around a test that makes records: sweeping before it, and cleaning up after it.

use std::time::SystemTime;

use e2e_browser::Session;
use e2e_config::{Cleanup, Step};
use e2e_result::{Failure, FailureKind, LEFT_BEHIND, TestResult};
use e2e_steps::{Executor, Markers, Values};

use crate::attempt::RunContext;
use crate::hooks::leave_page;
use crate::plan::Test;

/// Why a later entry of a cleanup is not done. It may be the parent by which the earlier record is found.
const KEPT: &str = "it was not tried, since the record before it is still there";

impl RunContext<'_> {
    /// Removes what killed runs of a test have left, and gives the test a marker of its own.
    pub(crate) async fn sweep(&self, test: &Test<'_>, session: &Session, values: &mut Values) {
        let markers = Markers::of_test(&test.id);
        let mut executor = self.executor(Some(session), values.clone());
        let mut stuck = Vec::new();
        for cleanup in test.cleanup() {
            // If the list cannot be searched, the test itself will fail and say why.
            for marker in executor.abandoned(cleanup, &markers).await.unwrap_or_default() {
                if stuck.contains(&marker) {
                    self.left_behind(cleanup, &marker, KEPT, values);
                    continue;
                }
                match executor.remove(cleanup, &marker).await {
                    Ok(_) => (self.warn)(format!(
                        "{}: removed the record {marker}, which an earlier run had left",
                        test.id
                    )),
                    Err(failure) => {
                        self.left_behind(cleanup, &marker, &failure.message, values);
                        stuck.push(marker);
                    }
                }
            }
        }
        leave_page(session).await;
        session.forget_faults();
        values.capture(Cleanup::VARIABLE, markers.make(SystemTime::now()));
    }

    /// Removes the records that a test has left. It fails the test if it cannot. After a crash there
    /// is no session.
    pub(crate) async fn clean_up(
        &self,
        test: &Test<'_>,
        session: Option<&Session>,
        values: &Values,
        result: &mut TestResult,
    ) {
        let Some(marker) = values.variable(Cleanup::VARIABLE) else { return };
        let marker = e2e_config::spelled(&marker);
        let mut executor = self.executor(session, values.clone());
        // A save that is still on its way would make its record after the search for it.
        let _ = executor.step(&Step::settle()).await;
        let mut is_stuck = false;
        for cleanup in test.cleanup() {
            if is_stuck {
                self.left_behind(cleanup, &marker, KEPT, values);
                continue;
            }
            match executor.remove(cleanup, &marker).await {
                Ok(false) if result.failure.is_some() => result
                    .warnings
                    .push(format!("the cleanup found no record with {marker} at {}", cleanup.path)),
                Ok(_) => {}
                Err(failure) => {
                    is_stuck = true;
                    let message = self.left_behind(cleanup, &marker, &failure.message, values);
                    match &mut result.failure {
                        Some(own) => {
                            own.message = format!("{message}. The test failed: {}", own.message)
                        }
                        None => result.failure = Some(Failure::new(FailureKind::Step, message)),
                    }
                }
            }
        }
    }

    /// Deletes what the requests of a test with `removeRecords` have made. It fails the test if it cannot.
    pub(crate) async fn remove_records(
        &self,
        test: &Test<'_>,
        executor: &mut Executor<'_>,
        result: &mut TestResult,
    ) {
        if !test.interaction.is_some_and(|own| own.remove_records) {
            return;
        }
        for why in Box::pin(executor.remove_records()).await {
            let message = format!("{LEFT_BEHIND}: {why}");
            (self.warn)(message.clone());
            result.failure.get_or_insert(Failure::new(FailureKind::Step, message));
        }
    }

    /// Warns at once, since an interrupted test has no result to say it in. Returns the warning.
    fn left_behind(&self, cleanup: &Cleanup, marker: &str, why: &str, values: &Values) -> String {
        let message = values.mask(&format!(
            "{LEFT_BEHIND}: look for a record with {marker} at {}, and delete it. Removing it failed: {why}",
            cleanup.path
        ));
        (self.warn)(message.clone());
        message
    }
}
