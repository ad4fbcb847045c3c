//! Faults that the health check finds, and what excuses them.

use e2e_config::{ApiSuccess, FaultKind, KnownIssue, spelled};
use serde_json::Value;
use url::Url;

/// Something that went wrong on a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// Its kind.
    pub kind: FaultKind,
    /// What happened.
    pub message: String,
    /// The request, or the script that threw.
    pub url: Option<Url>,
    /// The HTTP status.
    pub status: Option<u16>,
}

impl Fault {
    /// Whether every field of a `knownIssues` entry holds for this fault.
    pub fn is_excused_by(&self, known: &KnownIssue) -> bool {
        known.kind.is_none_or(|kind| kind == self.kind)
            && known.message.as_ref().is_none_or(|text| self.message.contains(text))
            && known.status.is_none_or(|status| self.status == Some(status))
            && known
                .url
                .as_ref()
                .is_none_or(|pattern| self.url.as_ref().is_some_and(|url| pattern.matches(url)))
    }
}

/// What a JSON answer says of itself, by the site's `apiSuccess`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ApiOutcome {
    /// It succeeded, or has no status field.
    Success,
    /// The login has ended. This is the field's value.
    LoggedOut(Value),
    /// It failed. This is the field's value.
    Failure(Value),
}

/// Judges a JSON answer. `0` and `"0"` are the same code, since APIs mix them.
pub fn api_outcome(rule: &ApiSuccess, answer: &Value) -> ApiOutcome {
    let Some(code) =
        e2e_config::parse_json_path(&rule.path).ok().and_then(|path| path.query(answer).first())
    else {
        return ApiOutcome::Success;
    };
    let listed = |values: &[Value]| values.iter().any(|value| spelled(value) == spelled(code));
    if listed(&rule.success) {
        ApiOutcome::Success
    } else if listed(&rule.logged_out) {
        ApiOutcome::LoggedOut(code.clone())
    } else {
        ApiOutcome::Failure(code.clone())
    }
}
