//! What was measured on one application, as it is saved.

use serde::{Deserialize, Serialize};

use super::bugs::Kind;
use crate::apps::row::Replay;
use crate::saved_row::SavedRow;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Row {
    pub(super) app: String,
    pub(super) kept_aside: bool,
    pub(super) allow_writes: bool,
    pub(super) explore_seconds: Option<f64>,
    pub(super) tests: Option<usize>,
    /// Whether exploring and each replay without a bug left the fingerprint unchanged.
    pub(super) unharmed: Option<bool>,
    /// Those without a bug.
    pub(super) replays: Vec<Replay>,
    pub(super) bugs: Vec<Trial>,
    /// Why no bug was tried.
    pub(super) error: Option<String>,
}

/// One bug, and what the tests made of it.
#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) description: String,
    pub(super) outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Outcome {
    Caught(Failure),
    Missed,
    /// The measurement failed, which is not a catch.
    Error(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) test: String,
    pub(super) message: String,
}

impl Row {
    /// Whether the application was left unharmed, and each replay without a bug was green.
    pub(super) fn is_steady(&self) -> bool {
        self.unharmed != Some(false) && self.replays.iter().all(|replay| replay.green)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.error.is_none()
            && !self.bugs.iter().any(|bug| matches!(bug.outcome, Outcome::Error(_)))
    }
}

impl SavedRow for Row {
    fn app(&self) -> &str {
        &self.app
    }
}
