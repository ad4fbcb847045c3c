//! An exploration of an API, in lines for a person.

use e2e_reporter::{count, stop_reason};
use e2e_result::LEFT_BEHIND;

use super::ApiExploreReport;
use crate::explore::summary::{listed, listed_in_full, saved_line};

impl ApiExploreReport {
    /// What was added, what no longer fits, what was found and what is covered.
    pub fn summary(&self) -> String {
        let (merged, exploration) = (&self.merged, &self.exploration);
        let findings =
            exploration.findings().map(|(operation, finding)| format!("{operation}: {finding}"));
        let reasons = exploration.untested_by_reason();
        let untested = reasons.iter().map(|(why, names)| match names.len() {
            1 => format!("{}: {why}", names[0]),
            all => format!("{} and {} more: {why}", names[0], all - 1),
        });
        let vanished = if exploration.stopped.is_some() {
            "Not reached this time, and kept"
        } else {
            "No longer found, and kept until you delete them"
        };
        let (statuses, described) = exploration.statuses_covered();
        [
            listed_in_full(LEFT_BEHIND, &exploration.left_behind),
            listed("Added", &merged.added),
            listed(vanished, &merged.vanished),
            listed("Different on the site now, and kept as they were", &merged.changed),
            listed_in_full("Added to \"safeRequests\", so tests will send them; delete any that changes data", &self.safe_requests),
            listed("Findings", &Vec::from_iter(findings)),
            listed("Reasons for which operations have no test", &Vec::from_iter(untested)),
            String::from_iter(exploration.stopped.map(|it| format!("Exploring stopped {}.\n", stop_reason(it)))),
            format!(
                "Covered {} of {}, and {statuses} of their {described} described statuses. A run's report lists them.\n",
                exploration.operations_covered(),
                count(exploration.operations.len(), "operation"),
            ),
            saved_line(&merged.site, &self.path, self.is_written),
        ]
        .concat()
    }
}
