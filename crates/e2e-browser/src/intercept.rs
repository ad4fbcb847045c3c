//! Stops, answers or alters requests before a page sees them.
//!
//! Interception is on the browser as a whole. On a page it would miss service workers, shared
//! workers and the beacons that a page sends as it closes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chromiumoxide_cdp::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse as Reply, ContinueRequestParams,
    ContinueWithAuthParams, EnableParams, FailRequestParams, FulfillRequestParams,
    GetResponseBodyParams, HeaderEntry, RequestPattern, RequestStage,
};
use chromiumoxide_cdp::cdp::browser_protocol::network::{ErrorReason, ResourceType};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Origin, Url};

use crate::connection::{Connection, Event};
use crate::error::Result;
use crate::router::Router;
use crate::session::resources::bytes_in;
use crate::session::{RequestKind, Tracker, header};

/// We answer this path ourselves, on any origin, to reach its storage without asking its server.
pub(crate) const BLANK_PATH: &str = "/__agent-e2e-blank__";

/// How long a new frame's announcement may lag behind its first request.
const ATTRIBUTION_GRACE: Duration = Duration::from_millis(200);

/// Says whether a request may leave the browser.
pub type Guard = Arc<dyn Fn(&OutgoingRequest) -> bool + Send + Sync>;

/// May alter a response before the page sees it.
pub type ResponseHook = Arc<dyn Fn(&IncomingResponse) -> Option<Alteration> + Send + Sync>;

/// Makes a new body from the true one. `None` leaves the response as it is.
pub type Rewrite = Box<dyn FnOnce(Vec<u8>) -> Option<Vec<u8>> + Send>;

/// A request that has not left the browser yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutgoingRequest {
    /// The HTTP method.
    pub method: String,
    /// The URL.
    pub url: Url,
    /// What it is for.
    pub kind: RequestKind,
    /// The body, without any files in it.
    pub body: String,
    /// The method that a header asks the server to assume instead.
    pub method_override: Option<String>,
}

impl OutgoingRequest {
    /// The method that one of these headers asks the server to assume.
    pub fn override_in<'a>(
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Option<String> {
        let overriding = ["x-http-method-override", "x-http-method", "x-method-override"];
        let mut headers = headers.into_iter();
        let (_, method) =
            headers.find(|(name, _)| overriding.contains(&&*name.to_ascii_lowercase()))?;
        Some(method.to_ascii_uppercase()).filter(|method| method != "GET")
    }

    /// Whether its method is one that HTTP defines as changing nothing.
    pub fn has_safe_method(&self) -> bool {
        self.method_override.is_none() && matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
    }
}

/// A successful response that the page has not seen yet.
#[derive(Debug, Clone)]
pub struct IncomingResponse {
    /// The request.
    pub request: OutgoingRequest,
    /// The `Content-Type` header.
    pub content_type: String,
}

/// What is done to a response. Its headers stay.
#[non_exhaustive]
pub enum Alteration {
    /// The page gets this status and this body instead.
    Replace(u16, Vec<u8>),
    /// The page gets a body that is made from the true one.
    Rewrite(Rewrite),
    /// The page gets it this much later.
    Delay(Duration),
}

/// Credentials for HTTP authentication.
#[derive(Debug, Clone)]
pub struct BasicAuth {
    /// The only origin that gets them.
    pub origin: Origin,
    /// The user's name.
    pub username: String,
    /// The password.
    pub password: SecretString,
}

/// Pauses the kinds of request that can carry a write, and on request the responses too.
pub(crate) async fn enable(connection: &Connection, responses: bool) -> Result<()> {
    use ResourceType::{Document, Fetch, Image, Other, Ping, Script, Stylesheet, Xhr};
    let pattern = |kind, stage| RequestPattern {
        url_pattern: None,
        resource_type: Some(kind),
        request_stage: Some(stage),
    };
    let mut patterns = Vec::from(
        [Document, Xhr, Fetch, Ping, Other].map(|kind| pattern(kind, RequestStage::Request)),
    );
    // Only its answer shows that a request is for speculation rules.
    patterns.push(pattern(Other, RequestStage::Response));
    if responses {
        let kinds = [Document, Xhr, Fetch, Script, Stylesheet, Image];
        patterns.extend(kinds.map(|kind| pattern(kind, RequestStage::Response)));
    }
    let enable = EnableParams { patterns: Some(patterns), handle_auth_requests: Some(true) };
    connection.send(None, enable).await.map(drop)
}

pub(crate) fn on_paused(router: &Arc<Router>, event: &Event) {
    let connection = &router.connection;
    let id = event.text("/requestId").to_owned();
    let Some(request) = outgoing_request(event) else {
        // The guard cannot judge a URL that we cannot parse.
        return connection.post(None, FailRequestParams::new(id, ErrorReason::BlockedByClient));
    };
    let owner = router.owner_of(event.text("/frameId"));
    let params = &event.params;
    if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
        if is_speculation_rules(params) {
            return connection.post(None, FailRequestParams::new(id, ErrorReason::BlockedByClient));
        }
        let owner = owner.filter(|_| params["resourceType"] != "Other");
        let response_hook = owner.and_then(|owner| owner.state().response_hook.clone());
        return match response_hook.filter(|_| params["responseStatusCode"] == 200) {
            Some(response_hook) => {
                let headers = serde_json::from_value(params["responseHeaders"].clone());
                let headers = headers.unwrap_or_default();
                drop(tokio::spawn(alter(connection.clone(), id, request, headers, response_hook)));
            }
            None => connection.post(None, ContinueRequestParams::new(id)),
        };
    }
    if request.url.path() == BLANK_PATH {
        return connection.post(None, blank_page(id));
    }
    let details = &params["request"];
    if owner.is_some() || request.has_safe_method() {
        return decide(router, id, request, details, event.text("/frameId"));
    }
    let (router, frame) = (Arc::clone(router), event.text("/frameId").to_owned());
    let details = details.clone();
    tokio::spawn(async move {
        tokio::time::sleep(ATTRIBUTION_GRACE).await;
        decide(&router, id, request, &details, &frame);
    });
}

/// The browser would fetch the links that such rules name without pausing those requests for the guard.
fn is_speculation_rules(response: &serde_json::Value) -> bool {
    let mut headers = response["responseHeaders"].as_array().into_iter().flatten();
    headers.any(|header| {
        header["value"]
            .as_str()
            .is_some_and(|text| text.starts_with("application/speculationrules"))
    })
}

fn decide(router: &Router, id: String, mut request: OutgoingRequest, details: &Value, frame: &str) {
    let owner = router.owner_of(frame);
    let is_passed_on =
        owner.as_ref().is_some_and(|owner| owner.state().passes_on_a_navigation(&request, frame));
    if is_passed_on {
        request.kind = RequestKind::Document;
    }
    if let Some(answer) = owner.as_ref().and_then(|owner| mocked(&id, owner, &request, details)) {
        return router.connection.post(None, answer);
    }
    // An aborted navigation leaves the page where it is; any other reason shows an error page.
    let reason = match request.kind {
        RequestKind::Document => ErrorReason::Aborted,
        _ => ErrorReason::BlockedByClient,
    };
    let allowed = match owner {
        Some(owner) => {
            let (method, url) = (request.method.clone(), request.url.clone());
            let allowed = owner.admit(request, frame);
            if !allowed {
                owner.state().note_stopped(&method, &url, frame);
            }
            allowed
        }
        None => {
            request.has_safe_method()
                || !router.ever_guarded.load(Ordering::Relaxed)
                || router.is_foreign(frame)
        }
    };
    if allowed {
        router.connection.post(None, ContinueRequestParams::new(id));
    } else if is_passed_on {
        // Whatever fails in a service worker shows an error page. "No Content" leaves the page as it is.
        let headers = vec![HeaderEntry::new("Cache-Control", "no-store")];
        router.connection.post(None, fulfilment(id, 204, headers, b""));
    } else {
        router.connection.post(None, FailRequestParams::new(id, reason));
    }
}

async fn alter(
    connection: Connection,
    id: String,
    request: OutgoingRequest,
    mut headers: Vec<HeaderEntry>,
    response_hook: ResponseHook,
) {
    let header = headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
    let content_type = header.map(|header| header.value.clone()).unwrap_or_default();
    // The body of an event stream never ends.
    let is_stream = content_type.contains("event-stream");
    let replacement = match response_hook(&IncomingResponse { request, content_type }) {
        Some(Alteration::Replace(status, body)) => Some((status, body)),
        Some(Alteration::Rewrite(rewrite)) if !is_stream => {
            let answer = connection.send(None, GetResponseBodyParams::new(id.clone())).await;
            answer.ok().and_then(|answer| Some((200, rewrite(bytes_in(&answer, "body"))?)))
        }
        Some(Alteration::Delay(delay)) => {
            tokio::time::sleep(delay).await;
            None
        }
        _ => None,
    };
    let Some((status, body)) = replacement else {
        return connection.post(None, ContinueRequestParams::new(id));
    };
    let outdated = ["content-length", "content-encoding", "cache-control", "etag", "last-modified"];
    headers.retain(|header| !outdated.contains(&header.name.to_ascii_lowercase().as_str()));
    headers.push(HeaderEntry::new("Cache-Control", "no-store"));
    connection.post(None, fulfilment(id, status, headers, &body));
}

/// The answer of the session's mock for a request, if it has one. A page of any origin may read it.
fn mocked(
    id: &str,
    owner: &Tracker,
    request: &OutgoingRequest,
    details: &Value,
) -> Option<FulfillRequestParams> {
    let given = |name| header(details, name);
    let asked_method = given("Access-Control-Request-Method");
    let mock = owner.state().mock_for(details, &request.url, request.kind)?.clone();
    let headers = [
        ("Content-Type", Some(mock.media_type)),
        ("Cache-Control", Some("no-store")),
        ("Access-Control-Allow-Origin", given("Origin")),
        ("Access-Control-Allow-Credentials", Some("true")),
        ("Access-Control-Allow-Methods", asked_method),
        ("Access-Control-Allow-Headers", given("Access-Control-Request-Headers")),
        ("Access-Control-Max-Age", Some("0")),
    ];
    let headers =
        headers.into_iter().filter_map(|(name, value)| Some(HeaderEntry::new(name, value?)));
    let (status, body) =
        if asked_method.is_some() { (204, "") } else { (mock.status, &*mock.body) };
    Some(fulfilment(id.to_owned(), status, headers.collect(), body.as_bytes()))
}

pub(crate) fn blank_page(id: String) -> FulfillRequestParams {
    let headers = vec![HeaderEntry::new("Content-Type", "text/html")];
    fulfilment(id, 200, headers, b"<!doctype html><link rel=icon href=data:,>")
}

pub(crate) fn fulfilment(
    id: String,
    status: u16,
    headers: Vec<HeaderEntry>,
    body: &[u8],
) -> FulfillRequestParams {
    FulfillRequestParams {
        response_headers: Some(headers),
        body: Some(BASE64.encode(body).into()),
        ..FulfillRequestParams::new(id, status)
    }
}

fn outgoing_request(event: &Event) -> Option<OutgoingRequest> {
    let request = &event.params["request"];
    let entries = request["postDataEntries"].as_array().into_iter().flatten();
    let body: Vec<u8> = entries
        .filter_map(|entry| BASE64.decode(entry["bytes"].as_str()?).ok())
        .flatten()
        .collect();
    let headers = request["headers"].as_object().into_iter().flatten();
    let method_override = OutgoingRequest::override_in(
        headers.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))),
    );
    Some(OutgoingRequest {
        method: event.text("/request/method").to_ascii_uppercase(),
        url: event.text("/request/url").parse().ok()?,
        kind: RequestKind::named(event.text("/resourceType")),
        body: String::from_utf8_lossy(&body).into_owned(),
        method_override,
    })
}

/// Answers an HTTP authentication challenge once. A second one means that the password was refused.
pub(crate) fn on_challenge(router: &Router, event: &Event) {
    let id = event.text("/requestId").to_owned();
    let origin = event.text("/request/url").parse().map(|url: Url| url.origin()).ok();
    let owner = router.owner_of(event.text("/frameId"));
    let credentials =
        owner.filter(|_| event.text("/authChallenge/source") != "Proxy").and_then(|owner| {
            let mut state = owner.state();
            state.journal.challenged |= event.text("/resourceType") == "Document";
            let known =
                state.basic_auth.clone().filter(|auth| Some(&auth.origin) == origin.as_ref());
            known.filter(|_| state.answered_challenges.insert(id.clone()))
        });
    let response = match credentials {
        Some(auth) => AuthChallengeResponse {
            response: Reply::ProvideCredentials,
            username: Some(auth.username),
            password: Some(auth.password.expose_secret().to_owned()),
        },
        None => AuthChallengeResponse::new(Reply::CancelAuth),
    };
    router.connection.post(None, ContinueWithAuthParams::new(id, response));
}
