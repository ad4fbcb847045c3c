//! The record of what happened in a session.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use url::Url;

use crate::OutgoingRequest;

/// What has happened in a session's tabs, frames and workers.
#[derive(Debug, Clone, Default)]
pub struct Journal {
    /// Every HTTP request. One that was redirected is listed under its last URL.
    pub requests: Vec<Request>,
    /// How many of them came before [`Session::forget_faults`](super::Session::forget_faults).
    pub judged: usize,
    /// Whether there were too many to list, so that the later ones were neither awaited nor judged.
    pub overflowed: bool,
    /// Uncaught exceptions and unhandled rejections.
    pub exceptions: Vec<ScriptError>,
    /// Calls of `console.error`.
    pub console_errors: Vec<ScriptError>,
    /// Requests that the guard stopped.
    pub blocked: Vec<OutgoingRequest>,
    /// Requests that were stopped because their host is not allowed. They are in no other list.
    pub out_of_bounds: Vec<OutOfBounds>,
    /// Requests with an unsafe method that were let through.
    pub unsafe_sent: Vec<OutgoingRequest>,
    /// The browser's own dialogs.
    pub dialogs: Vec<Dialog>,
    /// The names of files that were offered for download.
    pub downloads: Vec<String>,
    /// How many tabs the pages opened.
    pub tabs_opened: usize,
    /// The URLs of WebSockets that were opened.
    pub sockets: Vec<String>,
    /// Whether a page asked for HTTP authentication.
    pub challenged: bool,
}

/// One request and what came of it.
#[derive(Debug, Clone)]
pub struct Request {
    /// The HTTP method.
    pub method: String,
    /// The URL.
    pub url: Url,
    /// The method and URL that the page sent, if that was redirected.
    pub redirected_from: Option<(String, Url)>,
    /// The beginning of its body, if it is a request for data.
    pub body: Arc<str>,
    /// The same for requests with the same method, URL and body, apart from timestamps.
    pub identity: u64,
    /// What it is for.
    pub kind: RequestKind,
    /// The HTTP status, once there is a response.
    pub status: Option<u16>,
    /// The response's media type.
    pub media_type: String,
    /// Why the connection broke, or why the browser refused a script or a stylesheet. A request that the page or we cancelled has none.
    pub error: Option<String>,
    /// Whether it is over.
    pub ended: bool,
    /// How long it took, once it is over.
    pub took: Duration,
    /// Whether the page asks for it again and again by itself.
    pub polled: bool,
    /// Whether a mock has answered it, and no server.
    pub is_mocked: bool,
    /// The answer, if it is JSON and the session was asked to keep it.
    pub json: Option<Arc<Value>>,
    /// Whether that answer was read, is not empty, and is not JSON.
    pub is_not_json: bool,
    /// Its headers and times, if the session was asked to keep them.
    pub exchange: Option<Arc<Exchange>>,
}

impl Request {
    /// A request that has just begun.
    pub(super) fn new(method: String, url: Url, kind: RequestKind) -> Self {
        Self {
            method,
            url,
            kind,
            redirected_from: None,
            body: Arc::default(),
            identity: 0,
            status: None,
            media_type: String::new(),
            error: None,
            ended: false,
            took: Duration::ZERO,
            polled: false,
            is_mocked: false,
            json: None,
            is_not_json: false,
            exchange: None,
        }
    }

    /// The method and URL that the page sent, before any redirect.
    pub fn as_sent(&self) -> (&str, &Url) {
        match &self.redirected_from {
            Some((method, url)) => (method, url),
            None => (&self.method, &self.url),
        }
    }
}

/// The headers and times of a request. Headers may hold secrets.
#[derive(Debug, Clone, Default)]
pub struct Exchange {
    /// When it began.
    pub began: Option<SystemTime>,
    /// How long it took, once it is over.
    pub took: Duration,
    /// The request's headers, without cookies.
    pub request_headers: Vec<(String, String)>,
    /// The response's headers, without cookies.
    pub response_headers: Vec<(String, String)>,
    /// The size of the response's body.
    pub bytes: u64,
}

/// A request for a host that is not allowed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutOfBounds {
    /// The HTTP method.
    pub method: String,
    /// The URL, which for a WebSocket begins with `ws`.
    pub url: Url,
    /// What it is for.
    pub kind: RequestKind,
    /// Whether it is for the page of a whole tab, and not for a frame or a part of a page.
    pub is_page: bool,
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RequestKind {
    /// A page or a frame.
    Document,
    /// A script.
    Script,
    /// A stylesheet.
    Stylesheet,
    /// `fetch` or `XMLHttpRequest`.
    Data,
    /// An image or a font.
    Asset,
    /// A beacon.
    Beacon,
    /// Media, an event stream, a prefetch or anything else.
    Other,
}

impl RequestKind {
    pub(crate) fn named(resource_type: &str) -> Self {
        match resource_type {
            "Document" => Self::Document,
            "Script" => Self::Script,
            "Stylesheet" => Self::Stylesheet,
            "XHR" | "Fetch" => Self::Data,
            "Image" | "Font" => Self::Asset,
            "Ping" | "CSPViolationReport" => Self::Beacon,
            _ => Self::Other,
        }
    }
}

/// An error that a page's script raised or logged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScriptError {
    /// Its first line.
    pub message: String,
    /// The script.
    pub script: Option<Url>,
    /// The document in which it ran.
    pub document: Option<Url>,
    /// Whether it came straight after the guard stopped a request.
    pub after_block: bool,
}

/// An `alert`, `confirm`, `prompt` or `beforeunload` dialog.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialog {
    /// Which of those it was.
    pub kind: String,
    /// What it said.
    pub message: String,
    /// Whether OK was pressed.
    pub accepted: bool,
}

/// What came of loading a page.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    /// The HTTP status. A change of the fragment has none.
    pub status: Option<u16>,
    /// The media type.
    pub media_type: String,
    /// False if the tab stayed where it was: for a download, an empty answer or a stopped request.
    pub shown: bool,
}
