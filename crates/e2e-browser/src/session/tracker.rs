//! A session's tabs and frames, kept up to date from the browser's events.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use e2e_config::Screen;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;
use url::Url;

use super::console::{self, first_line};
use super::download::KeptDownloads;
use super::network::Traffic;
use super::script::WORLD_NAME;
use super::upload::FileChooser;
use super::watching::{WATCHER_WORLD, Watcher};
use super::{
    Dialog, DialogPolicy, Journal, Mock, OutOfBounds, RequestFilter, RequestKind, Resource,
    SessionOptions, Trace, UrlFilter,
};
use crate::boundary::Boundary;
use crate::connection::{Connection, Event};
use crate::error::{BrowserError, Result};
use crate::intercept::{BasicAuth, Guard, OutgoingRequest, ResponseHook};

/// The limit of each list in the journal. A page in a loop could otherwise fill the memory with its errors.
const MAX_ENTRIES: usize = 200;
const MAX_ALIKE: usize = 8;

pub(crate) struct Tracker {
    pub(crate) connection: Connection,
    pub(super) options: SessionOptions,
    pub(super) boundary: Option<Boundary>,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
pub(crate) struct State {
    /// Every frame, worker and kept download that the session has ever had.
    pub(crate) known: HashSet<String>,
    pub(crate) journal: Journal,
    pub(crate) response_hook: Option<ResponseHook>,
    pub(crate) basic_auth: Option<BasicAuth>,
    pub(crate) answered_challenges: HashSet<String>,
    pub(super) guard: Option<Guard>,
    /// If they are set, this filter and `keep_json` replace those of the session's options.
    pub(super) background: Option<RequestFilter>,
    pub(super) keep_json: Option<UrlFilter>,
    pub(super) dialog_policy: DialogPolicy,
    pub(super) tabs: Vec<Tab>,
    pub(super) frames: HashMap<String, FrameState>,
    pub(super) traffic: Traffic,
    /// The origins of all documents since the last reset.
    pub(super) origins: HashSet<String>,
    /// Whether a service worker has started since the last reset.
    pub(super) has_service_worker: bool,
    /// The target id and the channel of each service worker.
    pub(super) service_workers: HashSet<String>,
    pub(super) last_input: Option<Instant>,
    /// An input is taking the page to another route with no new document, and no action has waited for that.
    pub(super) is_rerouted: bool,
    /// Whether the current document has had no input yet.
    pub(super) is_untouched: bool,
    /// Whether targets pass over the rows of records that tests have made.
    pub(super) skips_test_records: bool,
    pub(super) tab_requested: Option<Instant>,
    /// The file chooser that opened last.
    pub(super) file_chooser: Option<FileChooser>,
    /// The frame of each of the pages' own script contexts, by channel and id.
    pub(super) contexts: HashMap<(String, i64), String>,
    /// The channel and id of each of the journal's exceptions.
    pub(super) exception_ids: Vec<(String, Value)>,
    pub(super) downloads: Option<KeptDownloads>,
    pub(super) keeps_exchanges: bool,
    pub(super) last_block: Option<Instant>,
    /// Interception lets requests for other hosts pass, to test that the browser's proxy stops them.
    pub(super) is_on_trial: bool,
    pub(super) mocks: Vec<Mock>,
    /// If it is set, it replaces that of the session's options.
    pub(super) screen: Option<Screen>,
    /// What an HTML drag carries, while the browser leaves that drag to us.
    pub(super) drag: Option<Value>,
    pub(super) trace: Option<Trace>,
    pub(super) watcher: Option<Watcher>,
    /// The dialog that waits for a person, and its channel.
    pub(super) open_dialog: Option<(String, Dialog)>,
    /// What a replica's requests are answered with.
    pub(super) served: HashMap<Url, Resource>,
    fault: Option<BrowserError>,
}

#[derive(Default)]
pub(super) struct Tab {
    /// The id of the target, and of its main frame.
    pub(super) id: String,
    pub(super) channel: String,
    pub(super) url: String,
    pub(super) prepared: Option<Result<()>>,
    /// False for a window that a page opened unasked.
    pub(super) followed: bool,
    /// Its latest navigation gave no page: it was a download, an empty answer or a stopped request.
    pub(super) fruitless: bool,
    /// When a navigation was announced whose request has not begun.
    pub(super) announced: Option<Instant>,
    /// The journal's entry for the latest request for a document.
    pub(super) request: Option<usize>,
    /// That for the document which it shows.
    pub(super) shown: Option<usize>,
    pub(super) fetching: bool,
    pub(super) parsing: bool,
    pub(super) loaded: bool,
}

#[derive(Default)]
pub(super) struct FrameState {
    pub(super) channel: String,
    pub(super) url: String,
    pub(super) world: Option<World>,
    /// The id of the document's own script context.
    pub(super) own_world: String,
}

/// Our isolated world in one document.
pub(super) struct World {
    pub(super) id: i64,
    pub(super) unique_id: String,
    pub(super) scripts: HashSet<&'static str>,
    /// The frame behind each frame element's handle.
    pub(super) child_frames: HashMap<u64, String>,
}

impl State {
    pub(super) fn current(&self) -> Result<&Tab> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        // A person's browser closes a new tab that got no page; a headless one leaves it blank.
        let mut followed = self.tabs.iter().filter(|tab| tab.followed);
        let first = followed.next();
        let latest = followed.rfind(|tab| !tab.fruitless || tab.url != "about:blank");
        latest.or(first).ok_or(BrowserError::TabClosed)
    }

    /// Whether any tab has a frame inside it.
    pub(super) fn has_frames(&self) -> bool {
        self.frames.len() > self.tabs.len()
    }

    pub(super) fn tab(&mut self, id: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    pub(super) fn frame(&mut self, id: &str, channel: &str) -> &mut FrameState {
        self.known.insert(id.to_owned());
        let frame = self.frames.entry(id.to_owned()).or_default();
        if frame.channel != channel {
            *frame = FrameState { channel: channel.to_owned(), ..FrameState::default() };
        }
        frame
    }
}

impl Tracker {
    pub(crate) fn new(
        connection: Connection,
        options: SessionOptions,
        boundary: Option<Boundary>,
    ) -> Self {
        let changed = watch::Sender::new(());
        Self { connection, options, boundary, state: Mutex::default(), changed }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state and wakes whoever waits for it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.send_replace(());
        result
    }

    pub(crate) fn fail(&self, fault: BrowserError) {
        self.update(|state| state.fault = Some(fault));
    }

    /// Waits until `look` finds something, for at most `limit`.
    pub(super) async fn until<T>(
        &self,
        limit: Duration,
        mut look: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<Option<T>> {
        let deadline = Instant::now() + limit;
        let mut changed = self.changed.subscribe();
        loop {
            {
                let mut state = self.state();
                if let Some(fault) = &state.fault {
                    return Err(fault.clone());
                }
                if let Some(found) = look(&mut state) {
                    return Ok(Some(found));
                }
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
            // Some conditions come true by time passing, with no event.
            let recheck = deadline.min(Instant::now() + Duration::from_millis(100));
            let _ = tokio::time::timeout_at(recheck, changed.changed()).await;
        }
    }

    /// Whether a request is for a host that is not allowed. If so, it is noted.
    pub(super) fn is_out_of_bounds(
        &self,
        state: &mut State,
        method: &str,
        url: &Url,
        kind: RequestKind,
        frame: &str,
    ) -> bool {
        if state.is_on_trial || self.boundary.as_ref().is_none_or(|boundary| boundary.allows(url)) {
            return false;
        }
        let is_page = kind == RequestKind::Document && state.tab(frame).is_some();
        let entry = OutOfBounds { method: method.to_owned(), url: url.clone(), kind, is_page };
        let noted = &mut state.journal.out_of_bounds;
        // One host's many pictures must not crowd out another host.
        let alike =
            noted.iter().filter(|other| other.kind == kind && other.url.origin() == url.origin());
        if alike.count() < MAX_ALIKE && !noted.contains(&entry) {
            push_bounded(noted, entry);
        }
        state.last_block = Some(Instant::now());
        true
    }

    /// Asks the boundary and the guard about a request, and notes the answer.
    pub(crate) fn admit(&self, request: OutgoingRequest, frame: &str) -> bool {
        let OutgoingRequest { method, url, kind, .. } = &request;
        if self.is_out_of_bounds(&mut self.state(), method, url, *kind, frame) {
            return false;
        }
        let guard = self.state().guard.clone();
        let allowed = guard.is_none_or(|guard| guard(&request));
        self.update(|state| {
            if !allowed {
                state.last_block = Some(Instant::now());
                push_bounded(&mut state.journal.blocked, request);
            } else if !request.has_safe_method() {
                push_bounded(&mut state.journal.unsafe_sent, request);
            }
        });
        allowed
    }

    pub(crate) fn apply(self: &Arc<Self>, event: &Event) {
        let channel = event.channel.as_deref().unwrap_or_default();
        self.update(|state| match event.method.split_once('.').unwrap_or_default() {
            ("Network", name) => self.on_network(state, name, channel, event),
            ("Log", "entryAdded") => console::on_log_entry(state, event),
            ("Page", name) => self.on_page(state, name, channel, event),
            ("Runtime", name) => on_runtime(state, name, channel, event),
            ("Target", "attachedToTarget") => self.on_attached(state, event),
            ("Target", "detachedFromTarget") => {
                let channel = event.text("/sessionId");
                state.tabs.retain(|tab| tab.channel != channel);
                state.frames.retain(|_, frame| frame.channel != channel);
                state.end_requests(|request| request.channel == channel);
            }
            ("Fetch", "requestPaused") => self.serve(state, channel, event),
            ("Input", "dragIntercepted") => {
                state.drag = event.params.get("data").cloned();
            }
            ("Browser", name) => self.on_download(state, name, event),
            ("Inspector", "targetCrashed") => {
                self.connection.abandon(channel, &BrowserError::Crashed);
                if state.tabs.iter().any(|tab| tab.channel == channel) {
                    state.fault = Some(BrowserError::Crashed);
                }
            }
            _ => {}
        });
    }

    fn on_page(&self, state: &mut State, name: &str, channel: &str, event: &Event) {
        let frame = event.text("/frameId");
        match name {
            "frameAttached" => drop(state.frame(frame, channel)),
            // A frame that is swapped lives on in another process.
            "frameDetached" if event.text("/reason") != "swap" => {
                state.frames.remove(frame);
                state.end_requests(|request| request.frame == frame);
            }
            "frameNavigated" => on_navigated(state, channel, event),
            "windowOpen" => state.tab_requested = Some(Instant::now()),
            "javascriptDialogOpening" => self.on_dialog(state, channel, event),
            "javascriptDialogClosed" => state.on_dialog_closed(event),
            "fileChooserOpened" => {
                let node = event.params["backendNodeId"].as_i64();
                let multiple = event.text("/mode") == "selectMultiple";
                state.file_chooser =
                    node.map(|node| FileChooser { channel: channel.to_owned(), node, multiple });
            }
            _ => {}
        }
        let own = |tab: &&mut Tab| tab.channel == channel && (frame.is_empty() || frame == tab.id);
        let Some(tab) = state.tabs.iter_mut().find(own) else { return };
        match name {
            "frameRequestedNavigation" if event.text("/disposition") == "currentTab" => {
                tab.announced = Some(Instant::now());
            }
            "navigatedWithinDocument" => {
                state.is_rerouted |= state.last_input.is_some()
                    && route_of(&tab.url) != route_of(event.text("/url"));
                event.text("/url").clone_into(&mut tab.url);
                tab.announced = None;
            }
            "domContentEventFired" => tab.parsing = false,
            "loadEventFired" => tab.loaded = true,
            "frameStoppedLoading" if !tab.fetching => (tab.parsing, tab.loaded) = (false, true),
            _ => {}
        }
    }

    fn on_dialog(&self, state: &mut State, channel: &str, event: &Event) {
        let kind = event.text("/type");
        let (accept, typed) = match (&state.dialog_policy, kind) {
            (_, "alert" | "beforeunload") => (true, None),
            (DialogPolicy::Accept(text), _) => {
                (true, Some(text.as_deref().unwrap_or(event.text("/defaultPrompt")).to_owned()))
            }
            (DialogPolicy::Dismiss, _) => (false, None),
            (DialogPolicy::Ask, _) => return state.leave_dialog_open(channel, event),
        };
        self.connection
            .post(Some(channel), HandleJavaScriptDialogParams { accept, prompt_text: typed });
        let message = first_line(event.text("/message"));
        push_bounded(
            &mut state.journal.dialogs,
            Dialog { kind: kind.to_owned(), message, accepted: accept },
        );
    }
}

/// A URL without its queries.
fn route_of(url: &str) -> Vec<&str> {
    url.split('#').filter_map(|part| part.split('?').next()).collect()
}

fn on_navigated(state: &mut State, channel: &str, event: &Event) {
    let (id, loader) = (event.text("/frame/id"), event.text("/frame/loaderId"));
    let url = match event.text("/frame/unreachableUrl") {
        "" => format!("{}{}", event.text("/frame/url"), event.text("/frame/urlFragment")),
        unreachable => unreachable.to_owned(),
    };
    if event.text("/frame/securityOrigin").starts_with("http") {
        state.origins.insert(event.text("/frame/securityOrigin").to_owned());
    }
    state.frame(id, channel).url.clone_from(&url);
    // Nothing more is heard of the requests of a document that is gone.
    let whole_tab = state.tab(id).is_some();
    state.end_requests(|request| {
        let here = request.frame == id || (whole_tab && request.channel == channel);
        here && request.loader != loader
    });
    if let Some(tab) = state.tab(id) {
        (tab.announced, tab.fetching, tab.parsing, tab.loaded) = (None, false, true, false);
        (tab.url, tab.shown) = (url, tab.request);
        (state.is_rerouted, state.is_untouched) = (false, true);
        state.traffic.forget_repeats();
    }
}

fn on_runtime(state: &mut State, name: &str, channel: &str, event: &Event) {
    let params = &event.params;
    match name {
        "executionContextCreated" => {
            let id = params["context"]["id"].as_i64().unwrap_or_default();
            let frame = event.text("/context/auxData/frameId");
            if event.text("/context/name") == WORLD_NAME {
                let unique_id = event.text("/context/uniqueId").to_owned();
                let world =
                    World { id, unique_id, scripts: HashSet::new(), child_frames: HashMap::new() };
                state.frame(frame, channel).world = Some(world);
            } else if !frame.is_empty() && event.text("/context/name") != WATCHER_WORLD {
                event
                    .text("/context/uniqueId")
                    .clone_into(&mut state.frame(frame, channel).own_world);
                state.contexts.insert((channel.to_owned(), id), frame.to_owned());
            }
        }
        "bindingCalled" => state.on_binding_called(event),
        "executionContextDestroyed" => {
            for frame in state.frames.values_mut() {
                frame
                    .world
                    .take_if(|world| world.unique_id == event.text("/executionContextUniqueId"));
            }
        }
        "executionContextsCleared" => {
            for frame in state.frames.values_mut().filter(|frame| frame.channel == channel) {
                frame.world = None;
            }
        }
        _ => console::on_event(state, name, channel, event),
    }
}

pub(super) fn push_bounded<T>(list: &mut Vec<T>, entry: T) {
    if list.len() < MAX_ENTRIES {
        list.push(entry);
    }
}
