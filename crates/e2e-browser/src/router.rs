//! The routing of a browser's events to its sessions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chromiumoxide_cdp::cdp::js_protocol::runtime;
use parking_lot::Mutex;

use crate::connection::{Connection, Event};
use crate::session::Tracker;
use crate::{BrowserError, intercept};

/// Stands for the context of the browser's profile, whose id is not known beforehand.
pub(crate) const PROFILE_CONTEXT: &str = "";

/// Knows which session each target, and so each event, belongs to.
pub(crate) struct Router {
    pub(crate) connection: Connection,
    /// Once any session has had a guard, a write that belongs to no known session is stopped.
    pub(crate) ever_guarded: AtomicBool,
    by_context: Mutex<HashMap<String, Arc<Tracker>>>,
    by_channel: Mutex<HashMap<String, Arc<Tracker>>>,
    /// The tabs and workers of a shared browser's other users.
    foreign: Mutex<HashSet<String>>,
}

impl Router {
    pub(crate) fn new(connection: Connection) -> Self {
        Self {
            connection,
            ever_guarded: AtomicBool::new(false),
            by_context: Mutex::default(),
            by_channel: Mutex::default(),
            foreign: Mutex::default(),
        }
    }

    pub(crate) fn add(&self, context: &str, tracker: &Arc<Tracker>) {
        self.by_context.lock().insert(context.to_owned(), Arc::clone(tracker));
    }

    pub(crate) fn remove(&self, context: &str) {
        if let Some(gone) = self.by_context.lock().remove(context) {
            self.by_channel.lock().retain(|_, tracker| !Arc::ptr_eq(tracker, &gone));
        }
    }

    pub(crate) fn trackers(&self) -> Vec<Arc<Tracker>> {
        self.by_context.lock().values().cloned().collect()
    }

    pub(crate) fn is_foreign(&self, frame: &str) -> bool {
        self.foreign.lock().contains(frame)
    }

    /// The session that has, or once had, a frame or worker.
    pub(crate) fn owner_of(&self, frame: &str) -> Option<Arc<Tracker>> {
        self.trackers().into_iter().find(|tracker| tracker.state().known.contains(frame))
    }

    pub(crate) fn route(self: &Arc<Self>, event: &Event) {
        let tracker = match (event.method.as_str(), &event.channel) {
            ("Fetch.requestPaused", None) => return intercept::on_paused(self, event),
            ("Fetch.authRequired", _) => return intercept::on_challenge(self, event),
            ("Target.attachedToTarget", _) => self.adopt(event),
            ("Target.detachedFromTarget", _) => {
                self.connection.abandon(event.text("/sessionId"), &BrowserError::Stale);
                self.by_channel.lock().remove(event.text("/sessionId"))
            }
            ("Browser.downloadWillBegin", _) => self.owner_of(event.text("/frameId")),
            ("Browser.downloadProgress", _) => self.owner_of(event.text("/guid")),
            (_, Some(channel)) => self.by_channel.lock().get(channel).cloned(),
            (_, None) => None,
        };
        if let Some(tracker) = tracker {
            tracker.apply(event);
        }
    }

    fn adopt(&self, event: &Event) -> Option<Arc<Tracker>> {
        let channel = event.text("/sessionId");
        let tracker = match &event.channel {
            Some(parent) => self.by_channel.lock().get(parent).cloned(),
            None => {
                let sessions = self.by_context.lock();
                sessions
                    .get(event.text("/targetInfo/browserContextId"))
                    .or(sessions.get(PROFILE_CONTEXT))
                    .cloned()
            }
        };
        match &tracker {
            Some(tracker) => {
                drop(self.by_channel.lock().insert(channel.into(), Arc::clone(tracker)))
            }
            None => {
                self.foreign.lock().insert(event.text("/targetInfo/targetId").to_owned());
                self.connection
                    .post(Some(channel), runtime::RunIfWaitingForDebuggerParams::default());
            }
        }
        tracker
    }
}
