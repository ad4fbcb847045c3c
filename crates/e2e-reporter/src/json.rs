//! The result as JSON.

use e2e_result::{AuditResult, RunResult};

use crate::RenderError;
use crate::inert::{is_hidden, replace_log_markers};

/// The result as indented JSON that ends with a line break.
///
/// It is safe to print: what would act on a terminal or a CI log is written as a JSON escape, which
/// a parser reads back unchanged.
pub fn json(result: &RunResult) -> Result<String, RenderError> {
    any_json(result)
}

/// An audit's result, in the same way as [`json`].
pub fn audit_json(audit: &AuditResult) -> Result<String, RenderError> {
    any_json(audit)
}

/// Any value, in the same way as [`json`].
pub fn any_json(value: &impl serde::Serialize) -> Result<String, RenderError> {
    let raw =
        serde_json::to_string_pretty(value).map_err(|error| RenderError::new("JSON", error))?;
    let mut text = String::with_capacity(raw.len() + 1);
    for c in replace_log_markers(&raw, "\\u0023").chars() {
        if is_hidden(c) { text.push_str(&format!("\\u{:04x}", c as u32)) } else { text.push(c) }
    }
    text.push('\n');
    Ok(text)
}
