//! Which kinds of action a site's tests may take.

use std::fmt;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Step;

/// Limits on what tests and exploring may do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ActionPolicy {
    /// The kinds of action that are never taken.
    pub deny: Vec<ActionKind>,
}

/// The `action` of a step that does something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the step of that name")]
#[non_exhaustive]
pub enum ActionKind {
    Click,
    Fill,
    Select,
    Check,
    Uncheck,
    Press,
    Hover,
    Upload,
    Goto,
    SetCookie,
    SetStorage,
    Act,
    Request,
    Script,
    Mock,
}

impl fmt::Display for ActionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Step {
    /// Its kind, unless it only reads the page.
    pub fn kind(&self) -> Option<ActionKind> {
        Some(match self {
            Self::Click { .. }
            | Self::DoubleClick { .. }
            | Self::RightClick { .. }
            | Self::Drag { .. }
            | Self::TurnPages { .. } => ActionKind::Click,
            Self::Fill { .. } | Self::Type { .. } => ActionKind::Fill,
            Self::Select { .. } | Self::Pick { .. } => ActionKind::Select,
            Self::Check { .. } => ActionKind::Check,
            Self::Uncheck { .. } => ActionKind::Uncheck,
            Self::Press { .. } => ActionKind::Press,
            Self::Hover { .. } | Self::Scroll { .. } => ActionKind::Hover,
            Self::Upload { .. } | Self::UploadSample { .. } => ActionKind::Upload,
            Self::Goto { .. } | Self::Reload { .. } | Self::Back { .. } => ActionKind::Goto,
            Self::Mock { .. } => ActionKind::Mock,
            Self::SetCookie { .. } => ActionKind::SetCookie,
            Self::SetStorage { .. } => ActionKind::SetStorage,
            Self::Act { .. } => ActionKind::Act,
            Self::Request(_) => ActionKind::Request,
            Self::Script { .. } => ActionKind::Script,
            Self::Expect { .. }
            | Self::Capture { .. }
            | Self::CaptureList { .. }
            | Self::Settle { .. } => return None,
        })
    }
}
