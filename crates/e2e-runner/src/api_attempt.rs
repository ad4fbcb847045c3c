//! One attempt of a test that only calls the API.

use e2e_auth::Account;
use e2e_guard::WriteGuard;
use e2e_result::StepList;
use e2e_steps::Values;

use crate::attempt::{AttemptResult, RunContext};
use crate::masking::mask_secrets;
use crate::plan::Test;
use crate::progress::Progress;

impl RunContext<'_> {
    pub(crate) async fn attempt_without_browser(
        &self,
        test: &Test<'_>,
        account: &Account,
    ) -> AttemptResult {
        let mut result = test.blank_result();
        let values =
            self.site_hook_values.get().into_iter().fold(account.values(), Values::inheriting);
        let before = self.page_hook(StepList::Before, test, None, account, values).await;
        let guard = self.guard_of(test).map(WriteGuard::into_filter);
        let mut executor = self.executor(None, before.values).with_request_guard(guard);
        // The first planned step loads the page, which this test does without.
        let steps = test.planned_steps().split_off(1);
        let mut progress = Progress::new(&test.id, &steps, self.step_listener);
        (result.before, result.failure) = (before.steps, before.failure);
        if let Some(row) = test.row().filter(|_| result.failure.is_none()) {
            result.failure = executor.take_row(row).err().map(|failure| *failure);
        }
        for step in &steps {
            if result.failure.is_none() {
                result.failure =
                    progress.run(step, &mut executor).await.err().map(|failure| *failure);
            }
        }
        self.remove_records(test, &mut executor, &mut result).await;
        let wrote = executor.calls().iter().any(|call| call.is_write);
        let (done, warnings, values) = executor.finish();
        result.warnings = warnings;
        result.steps = progress.results(done);
        let after = self.page_hook(StepList::After, test, None, account, values).await;
        let wrote = wrote || before.wrote || after.wrote;
        let values = after.conclude(&mut result);
        mask_secrets(&mut result, &values);
        AttemptResult {
            result,
            wrote,
            changed_data: wrote,
            values: Some(values),
            ..AttemptResult::default()
        }
    }
}
