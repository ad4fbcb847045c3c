//! The JSON Schemas of the results. Later releases may add keys and words, so a reader should allow those.

use serde_json::Value;

use crate::{AuditResult, RunResult};

/// The JSON Schema of a [`RunResult`].
pub fn result_schema() -> Value {
    schemars::schema_for!(RunResult).to_value()
}

/// The JSON Schema of an [`AuditResult`].
pub fn audit_schema() -> Value {
    schemars::schema_for!(AuditResult).to_value()
}
