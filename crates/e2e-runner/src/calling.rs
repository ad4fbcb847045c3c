//! One attempt of a test that only calls the API.

use e2e_auth::Account;
use e2e_steps::{Values, WriteGuard};

use crate::attempt::{Attempted, Stage, with_steps_not_reached};
use crate::hooks::Hook;
use crate::masking::mask_secrets;
use crate::plan::Test;

impl Stage<'_> {
    pub(crate) async fn attempt_calls(&self, test: &Test<'_>, account: &Account) -> Attempted {
        let mut result = test.blank_result();
        let hook = |name, steps| Hook { name, steps, page: test.page };
        let values = self.shared.get().into_iter().fold(account.values(), Values::inheriting);
        let before = self.page_hook(hook("before", &test.page.before), None, account, values).await;
        let guard = self.guard_of(test).map(WriteGuard::into_filter);
        let mut executor = self.executor(None, before.values).guarded(guard);
        let steps = [test.page.open.as_slice(), test.steps()].concat();
        (result.before, result.failure) = (before.steps, before.failure);
        for step in &steps {
            if result.failure.is_none() {
                result.failure = executor.step(step).await.err().map(|failure| *failure);
            }
        }
        let wrote = executor.calls().iter().any(|call| call.is_write);
        let (done, _, values) = executor.finish();
        result.steps = with_steps_not_reached(done, &steps);
        let after = self.page_hook(hook("after", &test.page.after), None, account, values).await;
        let wrote = wrote || before.wrote || after.wrote;
        let values = after.conclude(&mut result);
        mask_secrets(&mut result, &values);
        Attempted {
            result,
            wrote,
            changed_data: wrote,
            values: Some(values),
            ..Attempted::default()
        }
    }
}
