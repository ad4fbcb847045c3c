//! The film strip of a test: the page at each step, with what was sent and logged meanwhile.

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::StepStatus;

/// One step, or one group of assertions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct FilmFrame {
    /// What it does. A group has a line for each assertion.
    pub title: String,
    /// The outcome.
    pub status: StepStatus,
    /// The page just before the step's input. A step that gives none, or that failed, has the page as it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<FilmPicture>,
    /// The requests for pages and data, and any other that failed, until the next step that acts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<FilmRequest>,
    /// What the page logged or threw in that time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<ConsoleLine>,
}

/// The page at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct FilmPicture {
    /// The path of a JPEG file.
    pub path: String,
    /// Where the browser was.
    pub url: String,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// The left, top, width and height of each element that the step's targets found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<[i32; 4]>,
}

/// A request, and what came of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct FilmRequest {
    /// The HTTP method.
    pub method: String,
    /// The URL.
    pub url: String,
    /// Where it was redirected to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirected_to: Option<String>,
    /// The status of its last answer, if it got one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why it got no whole answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether a `mock` step answered it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mocked: bool,
    /// How long it took.
    pub duration_ms: u64,
    /// The beginning of the JSON or the form's fields that it sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    /// The beginning of its answer, if that is JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

/// A message in the console.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ConsoleLine {
    /// `log`, `warning`, `error` and so on, or `exception`.
    pub level: String,
    /// Its first line.
    pub text: String,
}
