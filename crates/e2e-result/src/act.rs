//! What became of a natural-language step.

use std::fmt;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What became of one `act` step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ActResult {
    /// Its instruction, as the site file has it.
    pub instruction: String,
    /// Who did it.
    pub outcome: ActOutcome,
    /// Why.
    pub reason: ActReason,
    /// What was seen, where the recording did not serve.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether a new recording was written.
    pub recorded: bool,
}

impl ActResult {
    /// One with only what is required.
    pub fn new(instruction: String, outcome: ActOutcome, reason: ActReason) -> Self {
        Self { instruction, outcome, reason, detail: None, recorded: false }
    }
}

/// Who did an `act` step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActOutcome {
    /// Its recording did, to the end.
    Replayed,
    /// Its recording stopped, and a model went on from there.
    HandedOff,
    /// No recording could do it. A model did all of it, or nobody did.
    Missed,
}

/// Why an `act` step had its outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActReason {
    /// The page did what it did when it was recorded.
    Matched,
    /// The cache is off.
    CacheOff,
    /// There is no recording.
    NoRecording,
    /// The recording is damaged, or from a newer release.
    Unreadable,
    /// The step starts on another route than its recording.
    StartRouteChanged,
    /// A control is gone, or has another name.
    ControlNotFound,
    /// Several controls fit.
    ControlAmbiguous,
    /// A control is there, and could not be used.
    ActionFailed,
    /// A write was not sent, or another was.
    WritesChanged,
    /// A write was sent, and did not succeed.
    WriteFailed,
    /// The step ends on another route.
    EndRouteChanged,
    /// What appeared or changed at its end no longer does.
    EndStateChanged,
}

impl fmt::Display for ActOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Replayed => "replayed",
            Self::HandedOff => "handed off",
            Self::Missed => "missed",
        })
    }
}

impl fmt::Display for ActReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
