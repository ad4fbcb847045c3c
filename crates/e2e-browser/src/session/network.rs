//! Follows requests, to fill the journal and to know which are still worth waiting for.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use chromiumoxide_cdp::cdp::browser_protocol::network::GetResponseBodyParams;
use serde_json::Value;
use tokio::time::Instant;
use url::{Origin, Position, Url};

use super::login_headers::identifies;
use super::resources::bytes_in;
use super::service_worker::StoppedRequests;
use super::tracker::{State, Tracker, push_bounded};
use super::{Exchange, Request, RequestKind};
use crate::connection::Event;
use crate::intercept::BLANK_PATH;

/// The same request, answered this often with no input in between, is a poll.
const POLL_REPEATS: u32 = 3;
pub(super) const MAX_REQUESTS: usize = 20_000;
const MAX_BODY_BYTES: usize = 8 << 10;
const MAX_JSON_BYTES: u64 = 8 << 20;
/// The browser never reports the end of a `no-store` `fetch` whose body the page does not read.
const UNREAD_BODY: Duration = Duration::from_millis(500);

/// Errors that mean that the page, the browser or we cancelled a request.
const CANCELLED: &[&str] =
    &["ERR_ABORTED", "ERR_BLOCKED_BY_", "ERR_CACHE_MISS", "ERR_CONTEXT_SHUT_DOWN"];

#[derive(Default)]
pub(super) struct Traffic {
    open: HashMap<String, OpenRequest>,
    answered: HashMap<u64, u32>,
    /// When a request that is waited for last began or ended.
    pub(super) last_activity: Option<Instant>,
    /// When something last happened whose effect on the page may come later, with no sign meanwhile: a
    /// message on a socket, a worker's request, a script that is compiled on another thread.
    pub(super) last_indirect: Option<Instant>,
    /// Whether the cache may now hold a page or data, and not only static files.
    pub(super) cached_data: bool,
    /// The authentication headers that pages last sent to each origin.
    pub(super) identities: HashMap<Origin, BTreeMap<String, String>>,
    pub(super) stopped_in_workers: StoppedRequests,
    /// Tells a body that arrives after a reset from one that belongs to the journal.
    generation: u64,
}

pub(super) struct OpenRequest {
    pub(super) channel: String,
    pub(super) frame: String,
    pub(super) loader: String,
    entry: usize,
    began: Instant,
    awaited: bool,
    /// Whether its end counts for [`Traffic::last_indirect`].
    is_indirect: bool,
    bytes: u64,
    /// For such a `fetch`: when data last came, or the page was last seen to be reading it.
    unread_since: Option<Instant>,
}

impl Traffic {
    pub(super) fn forget_repeats(&mut self) {
        self.answered.clear();
    }

    pub(super) fn reset(&mut self) {
        *self = Self { generation: self.generation + 1, ..Self::default() };
    }
}

impl State {
    /// The requests that keep the page from being settled, oldest first.
    pub(super) fn awaited_requests(&self) -> Vec<&Request> {
        let unread = |open: &OpenRequest| {
            open.unread_since.is_some_and(|since| since.elapsed() > UNREAD_BODY)
        };
        let awaited = self.traffic.open.values().filter(|open| open.awaited && !unread(open));
        let mut entries: Vec<_> = awaited.map(|open| open.entry).collect();
        entries.sort_unstable();
        entries.into_iter().filter_map(|entry| self.journal.requests.get(entry)).collect()
    }

    pub(super) fn open_requests(&self) -> impl Iterator<Item = &Request> {
        self.traffic.open.values().filter_map(|open| self.journal.requests.get(open.entry))
    }

    fn may_be_pushed_to(&self) -> bool {
        !self.journal.sockets.is_empty() || self.traffic.open.values().any(|open| !open.awaited)
    }

    fn open_request(&self, id: &str) -> Option<&Request> {
        self.journal.requests.get(self.traffic.open.get(id)?.entry)
    }

    /// Notes that we stopped a request, which matters if the sender is a service worker.
    pub(crate) fn note_stopped(&mut self, method: &str, url: &Url, sender: &str) {
        if self.is_service_worker(sender) {
            self.traffic.stopped_in_workers.add(method, url);
        }
    }

    /// Whether it is a page's request that we stopped when a service worker passed it on.
    fn was_stopped_in_a_worker(&self, id: &str, channel: &str) -> bool {
        let stopped = &self.traffic.stopped_in_workers;
        !self.is_service_worker(channel)
            && self.open_request(id).is_some_and(|request| stopped.include(request))
    }

    /// The URLs of responses that end only if the page reads them.
    pub(super) fn unbuffered_bodies(&self) -> Vec<String> {
        let unbuffered =
            self.traffic.open.values().filter(|open| open.awaited && open.unread_since.is_some());
        unbuffered
            .filter_map(|open| Some(self.journal.requests.get(open.entry)?.url.to_string()))
            .collect()
    }

    /// Goes on waiting for those of them that the page is reading.
    pub(super) fn keep_awaiting(&mut self, urls: &[String]) {
        for open in self.traffic.open.values_mut().filter(|open| open.unread_since.is_some()) {
            let request = self.journal.requests.get(open.entry);
            if request.is_some_and(|request| urls.iter().any(|url| url == request.url.as_str())) {
                open.unread_since = Some(Instant::now());
            }
        }
    }

    pub(super) fn end_requests(&mut self, gone: impl Fn(&OpenRequest) -> bool) {
        let ids = self.traffic.open.iter().filter(|(_, open)| gone(open)).map(|(id, _)| id.clone());
        for id in ids.collect::<Vec<_>>() {
            self.end_request(&id);
        }
    }

    fn end_request(&mut self, id: &str) -> Option<&mut Request> {
        let open = self.traffic.open.remove(id)?;
        if open.awaited {
            self.traffic.last_activity = Some(Instant::now());
        }
        if open.is_indirect || !open.awaited {
            self.traffic.last_indirect = Some(Instant::now());
        }
        for tab in self.tabs.iter_mut().filter(|tab| tab.request == Some(open.entry)) {
            tab.fetching = false;
        }
        let request = self.journal.requests.get_mut(open.entry)?;
        (request.ended, request.took) = (true, open.began.elapsed());
        if let Some(exchange) = request.exchange.as_mut().map(Arc::make_mut) {
            let took = exchange.began.and_then(|began| began.elapsed().ok());
            (exchange.took, exchange.bytes) = (took.unwrap_or_default(), open.bytes);
        }
        if request.status.is_some_and(|status| status < 400) {
            *self.traffic.answered.entry(request.identity).or_default() += 1;
        }
        Some(request)
    }
}

impl Tracker {
    pub(super) fn on_network(
        self: &Arc<Self>,
        state: &mut State,
        name: &str,
        channel: &str,
        event: &Event,
    ) {
        let id = event.text("/requestId");
        match name {
            "requestWillBeSent" => {
                state.traffic.cached_data |=
                    event.params.get("redirectResponse").is_some_and(may_be_reused);
                self.on_request(state, channel, event, "/request");
            }
            "responseReceived" => {
                // A new tab's first request may begin before we can listen.
                if !state.traffic.open.contains_key(id) && event.text("/type") == "Document" {
                    self.on_request(state, channel, event, "/response");
                }
                let is_made_up = event.params["response"]["fromServiceWorker"] == true
                    && event.text("/response/serviceWorkerResponseSource") != "network"
                    && event.text("/type") != "Document";
                if is_made_up && state.was_stopped_in_a_worker(id, channel) {
                    state.end_request(id);
                }
                on_response(state, event);
            }
            "dataReceived" => {
                if let Some(open) = state.traffic.open.get_mut(id) {
                    open.bytes += event.params["dataLength"].as_u64().unwrap_or_default();
                    open.unread_since = open.unread_since.map(|_| Instant::now());
                }
            }
            "loadingFinished" => self.on_finished(state, channel, id),
            "loadingFailed" => {
                let reason = event.text("/errorText");
                let called_off = event.params["canceled"] == true
                    || event.params.get("blockedReason").is_some()
                    || CANCELLED.iter().any(|name| reason.contains(name))
                    || (reason == "net::ERR_FAILED"
                        && event.params.get("corsErrorStatus").is_none()
                        && state.was_stopped_in_a_worker(id, channel));
                let entry =
                    state.traffic.open.get(id).map(|open| open.entry).filter(|_| called_off);
                for tab in
                    state.tabs.iter_mut().filter(|tab| entry.is_some() && tab.request == entry)
                {
                    tab.fruitless = true;
                }
                // The browser hides another origin's error page from the tag that wanted code.
                let not_code = |request: &Request| {
                    matches!(request.kind, RequestKind::Script | RequestKind::Stylesheet)
                        && reason.contains("ERR_BLOCKED_BY_ORB")
                };
                if let Some(request) =
                    state.end_request(id).filter(|request| !called_off || not_code(request))
                {
                    request.error = Some(match event.text("/corsErrorStatus/corsError") {
                        "" => reason.to_owned(),
                        rule => format!("refused by CORS: {rule}"),
                    });
                }
            }
            "webSocketFrameSent" | "webSocketFrameReceived" | "eventSourceMessageReceived" => {
                state.traffic.last_indirect = Some(Instant::now());
            }
            "webSocketCreated" => {
                state.traffic.last_indirect = Some(Instant::now());
                let is_stopped =
                    |url| self.is_out_of_bounds(state, "GET", &url, RequestKind::Other, "");
                if !event.text("/url").parse().is_ok_and(is_stopped) {
                    push_bounded(&mut state.journal.sockets, event.text("/url").to_owned());
                }
            }
            _ => {}
        }
    }

    fn on_request(&self, state: &mut State, channel: &str, event: &Event, source: &str) {
        let Some(details) = event.params.pointer(source) else { return };
        let Some(url) = details["url"].as_str().and_then(|url| url.parse::<Url>().ok()) else {
            return;
        };
        let full = state.journal.requests.len() >= MAX_REQUESTS;
        state.journal.overflowed |= full;
        if !url.scheme().starts_with("http") || url.path() == BLANK_PATH || full {
            return;
        }
        let method = details["method"].as_str().unwrap_or("GET").to_owned();
        let kind = RequestKind::named(event.text("/type"));
        let (id, frame) = (event.text("/requestId"), event.text("/frameId"));
        let is_mocked = state.mock_for(details, &url, kind).is_some();
        if !is_mocked && self.is_out_of_bounds(state, &method, &url, kind, frame) {
            state.note_stopped(&method, &url, channel);
            // If it was redirected there, its earlier hop ends here.
            if let Some(hop) = state.end_request(id).cloned() {
                state.note_stopped(&hop.method, &hop.url, channel);
            }
            if let Some(tab) = state.tab(frame).filter(|_| kind == RequestKind::Document) {
                (tab.announced, tab.fruitless) = (None, true);
            }
            return;
        }
        if kind == RequestKind::Data {
            let tokens = headers_of(details).into_iter().filter(|(name, _)| identifies(name));
            state.traffic.identities.entry(url.origin()).or_default().extend(tokens);
        }
        let body = details["postData"].as_str().unwrap_or_default();
        let identity = identity(&method, &url, body);
        let polled = kind == RequestKind::Data
            && state.traffic.answered.get(&identity).is_some_and(|times| *times >= POLL_REPEATS);
        let awaited = !matches!(kind, RequestKind::Beacon | RequestKind::Other)
            && !polled
            && !state.background.as_ref().unwrap_or(&self.options.background)(&url, kind);
        let kept =
            if kind == RequestKind::Data { body.floor_char_boundary(MAX_BODY_BYTES) } else { 0 };
        let request = Request {
            body: body[..kept].into(),
            identity,
            polled,
            is_mocked,
            exchange: state.keeps_exchanges.then(|| {
                let (began, request_headers) = (Some(SystemTime::now()), headers_of(details));
                Arc::new(Exchange { began, request_headers, ..Exchange::default() })
            }),
            ..Request::new(method, url, kind)
        };

        // A redirect keeps its id, and takes the place of the request before it.
        let entry =
            state.traffic.open.get(id).map_or(state.journal.requests.len(), |open| open.entry);
        match state.journal.requests.get_mut(entry) {
            Some(earlier) => {
                let (method, url) = earlier.as_sent();
                let redirected_from = Some((method.to_owned(), url.clone()));
                let (identity, body) = (earlier.identity, Arc::clone(&earlier.body));
                *earlier = Request { redirected_from, identity, body, ..request };
            }
            None => state.journal.requests.push(request),
        }
        // A script that the document itself names has run by the time that it has loaded. A server that
        // holds a socket or a stream open may send the result of a request there.
        let is_indirect = frame.is_empty()
            || (kind == RequestKind::Script && event.text("/initiator/type") != "parser")
            || (kind == RequestKind::Data && state.may_be_pushed_to());
        let open = OpenRequest {
            is_indirect,
            channel: channel.to_owned(),
            frame: frame.to_owned(),
            loader: event.text("/loaderId").to_owned(),
            entry,
            began: Instant::now(),
            awaited,
            bytes: 0,
            unread_since: None,
        };
        state.traffic.open.insert(id.to_owned(), open);
        let traffic = &mut state.traffic;
        *if awaited { &mut traffic.last_activity } else { &mut traffic.last_indirect } =
            Some(Instant::now());
        if let Some(tab) = state.tab(frame).filter(|_| kind == RequestKind::Document) {
            (tab.request, tab.fetching, tab.announced) = (Some(entry), true, None);
            tab.fruitless = false;
        }
    }

    /// A request whose JSON is wanted ends only once that has been read.
    fn on_finished(self: &Arc<Self>, state: &mut State, channel: &str, id: &str) {
        let Some(open) = state.traffic.open.get(id) else { return };
        let wanted = state.journal.requests.get(open.entry).is_some_and(|request| {
            let textual =
                request.media_type.contains("json") || request.media_type.starts_with("text/");
            let keeps = state.keep_json.as_ref().unwrap_or(&self.options.keep_json);
            request.kind == RequestKind::Data && textual && keeps(&request.url)
        });
        if !wanted || open.bytes > MAX_JSON_BYTES {
            state.end_request(id);
            return;
        }
        let body = self.connection.send(Some(channel), GetResponseBodyParams::new(id.to_owned()));
        let (tracker, id, entry) = (Arc::clone(self), id.to_owned(), open.entry);
        let generation = state.traffic.generation;
        tokio::spawn(async move {
            let body = body.await.map(|answer| bytes_in(&answer, "body")).unwrap_or_default();
            let json = serde_json::from_slice::<Value>(&body).ok().map(Arc::new);
            tracker.update(|state| {
                if state.traffic.generation == generation {
                    state.end_request(&id);
                    if let Some(request) = state.journal.requests.get_mut(entry) {
                        request.is_not_json = json.is_none() && !body.trim_ascii().is_empty();
                        request.json = json;
                    }
                }
            });
        });
    }
}

fn on_response(state: &mut State, event: &Event) {
    let Some(open) = state.traffic.open.get_mut(event.text("/requestId")) else { return };
    let Some(request) = state.journal.requests.get_mut(open.entry) else { return };
    let response = &event.params["response"];
    if let Some(exchange) = request.exchange.as_mut().map(Arc::make_mut) {
        exchange.response_headers = headers_of(response);
    }
    request.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
    event.text("/response/mimeType").clone_into(&mut request.media_type);
    open.awaited &=
        !["text/event-stream", "multipart/x-mixed-replace"].contains(&&*request.media_type);

    let control = header(response, "cache-control").unwrap_or_default().to_ascii_lowercase();
    let unbuffered = event.text("/type") == "Fetch" && control.contains("no-store");
    open.unread_since = unbuffered.then(Instant::now);
    let data = matches!(request.kind, RequestKind::Document | RequestKind::Data);
    state.traffic.cached_data |= data && may_be_reused(response);
}

pub(crate) fn header<'a>(message: &'a Value, wanted: &str) -> Option<&'a str> {
    let mut headers = message["headers"].as_object()?.iter();
    headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?.1.as_str()
}

/// Whether the browser may give this response again without asking the server.
fn may_be_reused(response: &Value) -> bool {
    let control = header(response, "cache-control").unwrap_or_default().to_ascii_lowercase();
    let revalidated =
        ["no-store", "no-cache", "max-age=0"].iter().any(|rule| control.contains(rule));
    let fresh = control.contains("max-age")
        || header(response, "expires").is_some_and(|when| when.len() > 2);
    // With no caching headers, the browser caches by heuristics. HTML with a `Last-Modified` date is
    // taken for a static file, and does not count.
    let guessed = matches!(response["status"].as_u64(), Some(300 | 301 | 308 | 410))
        || (response["mimeType"] != "text/html" && header(response, "last-modified").is_some());
    !revalidated && (fresh || guessed)
}

fn headers_of(message: &Value) -> Vec<(String, String)> {
    let headers = message["headers"].as_object().into_iter().flatten();
    let kept = headers.filter(|(name, _)| !name.to_ascii_lowercase().ends_with("cookie"));
    kept.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
}

/// What makes two requests the same one, leaving out the timestamps that defeat caches.
fn identity(method: &str, url: &Url, body: &str) -> u64 {
    let arguments = format!("{} {body} ", url.query().unwrap_or_default());
    let parts = arguments.split_inclusive(|letter: char| !letter.is_ascii_digit());
    let timeless: String = parts.map(|part| if part.len() > 10 { "#" } else { part }).collect();
    let mut hasher = DefaultHasher::new();
    (method, &url[..Position::AfterPath], timeless).hash(&mut hasher);
    hasher.finish()
}
