//! Looking a new record up in its list, when the call that made it did not say which it is.

use e2e_config::spelled;
use serde_json::Value;

use super::PlanRunner;
use super::confirming::{may_be_a_count, says_which_record};
use crate::api::Api;
use crate::caller::CallContext;
use crate::plan::Lookup;

pub(super) struct Found {
    pub(super) lookup: Lookup,
    /// The record's JSONPath in the list's answer.
    pub(super) path: String,
    pub(super) record: Value,
}

impl PlanRunner {
    /// Looks up the record of the call at `at`, if that is needed and can be done.
    pub(super) async fn look_up(&mut self, api: &Api, caller: &CallContext<'_>, at: usize) {
        let done = &self.done[self.order[at]];
        let (answer, Some(kind)) = (done.response(), &done.call.step.makes) else { return };
        let is_said = says_which_record(&answer.body, kind);
        if !done.call.succeeded
            || (is_said && !may_be_a_count(&answer.body))
            || answer.header("location").is_some()
        {
            return;
        }
        let lookup = self.plan.lookup(api, &api.all_notes, at);
        let Some(lookup) = lookup.filter(|lookup| lookup.is_narrow || !is_said) else { return };
        let mut values = self.values(caller, [&lookup.list]);
        for binding in &lookup.list.bindings {
            if let crate::plan::ValueSource::Generated { param, template } = &binding.source
                && let Ok(value) = values.expand_json(template)
            {
                values.capture_json(param, value);
            }
        }
        let text = done.call.sent.get(&lookup.key).map(spelled).unwrap_or_default();
        let (call, _) = caller.send(self.plan.request(api, &lookup.list), values).await;
        self.calls.extend(call.clone());
        let listed = call.and_then(|call| lookup.record_in(api, &call.response?.body, &text));
        // In an empty table, the first record's id is 1 too.
        let listed = listed.filter(|(_, record)| !is_said || record["id"] != 1);
        self.done[self.order[at]].found =
            listed.map(|(path, record)| Found { lookup, path, record });
    }
}
