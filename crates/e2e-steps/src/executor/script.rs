//! The `script` step.

use e2e_config::Step;
use e2e_result::FailureKind;

use super::Executor;
use crate::failure::{StepFailure, fail, template_failure};

impl Executor<'_> {
    /// A script sees only its params, and has a `${random}` of its own, so that one test can run it twice.
    pub(super) async fn script(
        &mut self,
        step: &Step,
        log: &mut Vec<String>,
    ) -> Result<(), StepFailure> {
        let Step::Script { name, params, capture, .. } = step else { return Ok(()) };
        let script = self.scripts.used_by([step]).and_then(|_| self.scripts.get(name));
        let script = script.map_err(|why| fail(FailureKind::Step, why))?;
        let mut own = self.values.for_new_test();
        for (param, definition) in &script.params {
            let (values, template) = match params.get(param) {
                Some(given) => (&mut self.values, given.clone()),
                None => (&mut own, definition.default.clone().unwrap_or_default()),
            };
            let value = values.expand_json(&template).map_err(|error| template_failure(&error))?;
            if values.asks_for_password(&template.to_string()) {
                own.note_password_in(param);
            }
            own.capture_json(param, value);
        }
        let (outer, first) = (std::mem::replace(&mut self.values, own), self.steps.len());
        self.search.forget();
        let mut outcome = Ok(());
        for step in &script.steps {
            outcome = Box::pin(self.step(step)).await;
            if outcome.is_err() {
                break;
            }
        }
        self.log_downloads();
        // What a request did is in its log, but only its title says what a step on the page did.
        let has_a_page = script.steps.iter().any(|step| !step.is_call());
        let done = self.steps.drain(first..);
        log.extend(done.flat_map(|it| has_a_page.then_some(it.title).into_iter().chain(it.log)));
        self.logged_downloads.1 = first;
        self.passed.iter_mut().for_each(|(result, _)| *result = first);
        let own = std::mem::replace(&mut self.values, outer);
        self.values.note_served_paths(&own);
        outcome?;
        let mut outputs = own.to_json();
        outputs.retain(|output, _| script.outputs.is_empty() || script.outputs.contains(output));
        let all = outputs.keys().map(|output| (output, output)).filter(|_| capture.is_empty());
        for (variable, output) in all.chain(capture) {
            let value = outputs.get(output).ok_or_else(|| {
                let known = Vec::from_iter(outputs.keys().cloned()).join(", ");
                fail(FailureKind::Step, format!("it has no output {output:?}, only {known}"))
            })?;
            self.values.capture_json(variable, value.clone());
            if own.holds_password(output) {
                self.values.note_password_in(variable);
            }
        }
        Ok(())
    }
}
