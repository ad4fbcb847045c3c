//! Requests that a test answers in the server's place.

use e2e_config::UrlPattern;
use serde_json::Value;
use url::Url;

use super::network::header;
use super::tracker::State;
use super::{RequestKind, Session};

/// An answer, and the requests that get it.
#[derive(Debug, Clone)]
pub struct Mock {
    /// Their URLs.
    pub url: UrlPattern,
    /// Their method. `None` is any.
    pub method: Option<String>,
    /// The answer's status.
    pub status: u16,
    /// Its media type.
    pub media_type: &'static str,
    /// Its body.
    pub body: String,
}

impl Session {
    /// Answers requests for pages and data until the session is reset. They reach no server, so neither
    /// the boundary nor the guard is asked. A later mock comes before an earlier one.
    pub fn add_mock(&self, mock: Mock) {
        self.tracker.state().mocks.push(mock);
    }

    /// Whether any request is answered so.
    pub fn has_mocks(&self) -> bool {
        !self.tracker.state().mocks.is_empty()
    }

    /// Lets all requests reach their servers again, and returns the mocks that there were.
    pub fn remove_mocks(&self) -> Vec<Mock> {
        std::mem::take(&mut self.tracker.state().mocks)
    }
}

impl State {
    /// The mock that answers a request, which is as the browser's events describe it.
    pub(crate) fn mock_for(&self, request: &Value, url: &Url, kind: RequestKind) -> Option<&Mock> {
        // Before a request to another origin, the browser may ask whether it can send that.
        let (method, kind) = match header(request, "Access-Control-Request-Method") {
            Some(asked) => (asked, RequestKind::Data),
            None => (request["method"].as_str().unwrap_or("GET"), kind),
        };
        let can_be_paused =
            matches!(kind, RequestKind::Document | RequestKind::Data | RequestKind::Beacon);
        self.mocks.iter().filter(|_| can_be_paused).rfind(|mock| {
            mock.method.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(method))
                && mock.url.matches(url)
        })
    }
}
