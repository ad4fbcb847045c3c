//! Telling a chat group that a run has failed, or that what failed passes again.

mod webhook;

use std::collections::{BTreeMap, BTreeSet};

use e2e_result::{RunResult, RunStatus, TestStatus};
use e2e_store::{read_text, write_if_changed};
use serde::{Deserialize, Serialize};

pub use self::webhook::ChatService;
use self::webhook::{MOST_BYTES, Webhook};
use crate::error::Result;
use crate::open_site::OpenSite;

const VERSION: u32 = 1;

/// What a site's group has been told.
#[derive(Default, Serialize, Deserialize)]
struct Told {
    version: u32,
    /// For each deployment and shard that is red, the tests that have not passed since they failed.
    red: BTreeMap<String, BTreeSet<String>>,
}

impl OpenSite {
    /// Says before a run, and not only after a failure, that no notice could be sent.
    pub(crate) fn warn_of_no_group(&self) {
        if let Err(why) = Webhook::from_variables() {
            self.events().warn(&format!("no notice will be sent: {why}"));
        }
    }

    /// Whatever goes wrong is only a warning.
    pub(crate) async fn notify(&self, service: ChatService, run: &RunResult) {
        let Ok(webhook) = Webhook::from_variables() else { return };
        let shard = run.shard.iter().map(|it| format!(" {}/{}", it.index, it.total));
        let shard = String::from_iter(shard);
        let environment = String::from_iter(run.environment.iter().map(|it| format!(" {it}")));
        let key = format!("{}{environment}{shard}", run.base_url);
        let before = self.told().red.remove(&key);
        let tests = self.site.tests().into_iter().filter(|test| test.skip.is_none());
        let now = still_red(before.clone(), run, &Vec::from_iter(tests.map(|test| test.id)));
        // Tests that were only removed, or given a `skip`, end the failure with no notice.
        let passes = |id: &String| {
            run.tests.iter().any(|test| test.id == *id && test.status != TestStatus::Skipped)
        };
        let has_recovered = now.is_none()
            && before.as_ref().is_some_and(|red| {
                red.iter().all(|id| id.starts_with('(')) || red.iter().any(passes)
            });
        let mut sent = Ok(());
        if has_recovered || matches!(run.status, RunStatus::Failed | RunStatus::Error) {
            let translator = self.project.language().translator();
            let mut place = format!("{}{environment}{shard}", run.site);
            place
                .extend(has_recovered.then(|| format!(" · {}", translator.translate("Recovered"))));
            sent = webhook
                .send(service, &e2e_reporter::chat_text(run, &place, MOST_BYTES, translator))
                .await;
        }
        if let Err(why) = &sent {
            self.events().warn(&format!("the notice was not sent: {why}"));
        }
        // A recovery that did not arrive is told after the next run.
        if before != now
            && (sent.is_ok() || !has_recovered)
            && let Err(error) = self.keep_told(key, now)
        {
            self.events().warn(&format!("the group may not be told of a recovery: {error}"));
        }
    }

    /// A damaged file costs one notice of a recovery.
    fn told(&self) -> Told {
        let file = self.project.home.notices_file(&self.site.config.id);
        let text = file.and_then(|file| read_text(&file)).ok().flatten();
        serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default()
    }

    fn keep_told(&self, key: String, red: Option<BTreeSet<String>>) -> Result<()> {
        let (home, site) = (&self.project.home, &self.site.config.id);
        let _lock = home.lock_site(site)?;
        let mut told = self.told();
        if told.version <= VERSION {
            told.version = VERSION;
            told.red.remove(&key);
            told.red.extend(red.map(|tests| (key, tests)));
            write_if_changed(&home.notices_file(site)?, &e2e_reporter::any_json(&told)?)?;
        }
        Ok(())
    }
}

/// The tests that are red after a run, or `None` if the site is green. A run of other tests ends no failure.
fn still_red(
    before: Option<BTreeSet<String>>,
    run: &RunResult,
    known: &[String],
) -> Option<BTreeSet<String>> {
    if run.status == RunStatus::Interrupted {
        return before;
    }
    let mut red = before.unwrap_or_default();
    red.retain(|id| known.contains(id));
    for test in &run.tests {
        match test.status {
            TestStatus::Failed => red.insert(test.id.clone()),
            TestStatus::Skipped => false,
            _ => red.remove(&test.id),
        };
    }
    (run.status != RunStatus::Passed || !red.is_empty()).then_some(red)
}
