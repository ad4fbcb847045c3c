//! The record of one `request` step that was sent.

use e2e_assert::{ApiOutcome, Response, Verdict, api_outcome};
use e2e_config::{Request, SiteConfig, spelled};
use serde_json::{Map, Value};
use tokio::time::Instant;

use crate::Values;

const LONGEST_EXCERPT: usize = 400;

/// One request and what came of it. It may hold secrets: show it through [`Call::masked`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// The step, with its templates.
    pub step: Request,
    /// The URL that was asked first.
    pub url: String,
    /// The body that was sent.
    pub sent: Value,
    /// Whether the write guard would take it for a write.
    pub is_write: bool,
    /// The last answer, if one came.
    pub response: Option<Response>,
    /// Whether its status, and the site's `apiSuccess`, say that it was done.
    pub succeeded: bool,
    /// What it captured.
    pub captured: Map<String, Value>,
    /// The verdict of each of the step's assertions, if they were reached.
    pub verdicts: Vec<Verdict>,
    /// The step's `deleteAt`, with its templates expanded.
    pub delete_at: Option<String>,
    /// When it was answered, or else sent.
    pub(crate) time: Instant,
}

impl Call {
    /// Whether it is a write that may or may not have been done: it got no answer, or a 5xx.
    pub fn is_in_doubt(&self) -> bool {
        self.is_write && self.response.as_ref().is_none_or(|response| response.status >= 500)
    }

    /// Whether it is a write that was done, or may have been. An answer that `apiSuccess` calls a
    /// failure may hold the new record all the same, if that setting is wrong.
    pub fn may_have_written(&self) -> bool {
        let has_a_record = |answer: &Response| {
            let payload = &answer.body["data"];
            answer.status < 300 && (!payload["id"].is_null() || payload.as_u64() > Some(0))
        };
        self.is_write
            && (self.succeeded
                || self.is_in_doubt()
                || self.response.as_ref().is_some_and(has_a_record))
    }

    /// Whether it has deleted the record at a path.
    pub fn deletes(&self, path: &str) -> bool {
        self.succeeded && self.step.method() == "DELETE" && self.url.ends_with(path)
    }

    /// Its method, URL, body, status and answer, with the secrets masked.
    pub fn masked(&self, values: &Values) -> Value {
        serde_json::json!({
            "method": self.step.method(),
            "url": values.mask(&self.url),
            "sent": values.mask_json(&self.sent),
            "status": self.response.as_ref().map(|response| response.status),
            "answer": self.response.as_ref().map(|response| values.mask_json(&response.body)),
        })
    }

    /// The status and the beginning of the answer, with the secrets masked.
    pub fn outcome(&self, values: &Values) -> String {
        let Some(response) = &self.response else { return "gave no response".to_owned() };
        let text = spelled(&values.mask_json(&response.body));
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match text.char_indices().nth(LONGEST_EXCERPT) {
            _ if text.is_empty() => format!("answered {}", response.status),
            Some((end, _)) => format!("answered {}: {}…", response.status, &text[..end]),
            None => format!("answered {}: {text}", response.status),
        }
    }
}

pub(crate) fn is_success(response: &Response, site: &SiteConfig) -> bool {
    let says_so = |rule| api_outcome(rule, &response.body) == ApiOutcome::Success;
    response.status < 300 && site.api_success.as_ref().is_none_or(says_so)
}
