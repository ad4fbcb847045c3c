//! Saving each result as it comes, and `--resume`.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use e2e_result::{FailureKind, TestResult};
use e2e_runner::Shard;
use e2e_store::{Ledger, Ledgers};
use serde::{Deserialize, Serialize};

use crate::exit::{Exit, Outcome};
use crate::progress::Progress;

const VERSION: u32 = 1;

/// A ledger's first line. Each later one is a test's result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Heading {
    version: u32,
    pub(crate) run_id: String,
    base_url: String,
    /// The runner's fingerprint.
    tests: String,
}

/// What a run left.
pub(crate) struct Unfinished {
    pub(crate) heading: Heading,
    pub(crate) results: Vec<TestResult>,
    ledger: Arc<Ledger>,
}

/// Shards that share a folder each resume their own.
pub(crate) fn ledgers(folder: &Path, site: &str, shard: Option<Shard>) -> Outcome<Ledgers> {
    let kind = shard.map(|shard| format!("{}-of-{}", shard.index(), shard.total()));
    Ok(Ledgers::under(folder, site, kind.as_deref().unwrap_or("whole"))?)
}

impl Unfinished {
    /// The latest run that stopped early. A test that the infrastructure failed has no verdict yet.
    pub(crate) fn find(ledgers: &Ledgers) -> Outcome<Option<Self>> {
        for ledger in ledgers.abandoned()?.into_iter().rev() {
            let lines = ledger.lines()?;
            let Some(heading) = lines.first().and_then(|line| serde_json::from_str(line).ok())
            else {
                continue;
            };
            let (each, mut seen) = (
                lines.iter().rev().filter_map(|line| serde_json::from_str::<TestResult>(line).ok()),
                HashSet::new(),
            );
            let latest = each.filter(|result| seen.insert(result.id.clone()));
            let results = latest.filter(|result| {
                result
                    .failure
                    .as_ref()
                    .is_none_or(|failure| failure.kind != FailureKind::Infrastructure)
            });
            return Ok(Some(Self {
                heading,
                results: results.collect(),
                ledger: Arc::new(ledger),
            }));
        }
        Ok(None)
    }

    pub(crate) fn check(&self, base_url: &str, tests: &str) -> Outcome<()> {
        let why = match &self.heading {
            Heading { version, .. } if *version > VERSION => {
                "a newer agent-e2e began it".to_owned()
            }
            Heading { base_url: own, .. } if own != base_url => format!("it ran against {own}"),
            Heading { tests: own, .. } if own != tests => {
                "the tests, or the selection, have changed since".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Exit::Usage.because(format!(
            "cannot resume the run {}: {why}. Run without --resume.",
            self.heading.run_id
        )))
    }
}

/// The ledger of this run. If it cannot be written, the run goes on without.
#[derive(Clone)]
pub(crate) struct Keeper {
    ledger: Option<Arc<Ledger>>,
    progress: Progress,
}

impl Keeper {
    pub(crate) fn resuming(unfinished: &Unfinished, progress: &Progress) -> Self {
        Self { ledger: Some(Arc::clone(&unfinished.ledger)), progress: progress.clone() }
    }

    /// A new run takes the place of those that were left unfinished.
    pub(crate) fn begin(
        ledgers: &Ledgers,
        base_url: &str,
        run_id: &str,
        tests: String,
        progress: &Progress,
    ) -> Self {
        let heading = Heading {
            version: VERSION,
            run_id: run_id.to_owned(),
            base_url: base_url.to_owned(),
            tests,
        };
        let begun = ledgers.begin(run_id).and_then(|ledger| {
            ledger.append(&serde_json::json!(heading).to_string())?;
            ledgers.abandoned()?.iter().try_for_each(Ledger::remove)?;
            Ok(Arc::new(ledger))
        });
        let ledger = begun
            .map_err(|error| progress.warn(&format!("this run cannot be resumed: {error}")))
            .ok();
        Self { ledger, progress: progress.clone() }
    }

    pub(crate) fn keep(&self, result: &TestResult) {
        let kept = self
            .ledger
            .iter()
            .filter(|_| result.attempts > 0)
            .try_for_each(|ledger| ledger.append(&serde_json::json!(result).to_string()));
        if let Err(error) = kept {
            self.progress.warn(&format!("--resume would run some tests again: {error}"));
        }
    }

    /// Once the whole result is safe elsewhere.
    pub(crate) fn discard(&self) {
        let _ = self.ledger.iter().try_for_each(|ledger| ledger.remove());
    }
}
