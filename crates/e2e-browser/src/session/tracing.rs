//! Keeps copies of the page and its console, from which a test's trace is made afterwards.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::json;

use super::tracker::State;
use super::{Element, Frame, Session};
use crate::error::Result;
use crate::intercept::BLANK_PATH;

/// The oldest snapshots are dropped beyond this many, or beyond this much HTML.
const MOST_SNAPSHOTS: usize = 80;
const MOST_HTML_BYTES: usize = 64 << 20;
/// The oldest messages are dropped beyond this many.
const MOST_MESSAGES: usize = 1_000;
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(2);

/// What a session has kept since [`Session::start_tracing`].
#[derive(Debug, Default)]
pub struct Trace {
    /// Oldest first.
    pub snapshots: VecDeque<Snapshot>,
    /// When the latest snapshot that had to be dropped was taken.
    pub dropped_until: Option<SystemTime>,
    /// Oldest first.
    pub console: VecDeque<ConsoleMessage>,
    /// The texts of the stylesheets that the snapshots refer to.
    pub(super) styles: HashMap<String, String>,
    /// The step whose snapshot is due once its element is ready for input.
    pub(super) due: Option<String>,
}

/// The current tab at one moment.
#[derive(Debug)]
pub struct Snapshot {
    /// When it was taken.
    pub taken_at: SystemTime,
    /// The step that was about to act, if one was.
    pub step: Option<String>,
    /// The tab's own document, then those of its visible frames.
    pub(super) documents: Vec<DocumentCopy>,
}

#[derive(Debug)]
pub(super) struct DocumentCopy {
    pub(super) url: String,
    pub(super) html: String,
    /// For the handle of each frame element, the place of its document in the snapshot.
    pub(super) frames: HashMap<u64, usize>,
}

/// A call of `console`, or an uncaught exception.
#[derive(Debug, Clone)]
pub struct ConsoleMessage {
    /// When it came.
    pub at: SystemTime,
    /// `log`, `warning`, `error` and so on, or `exception`.
    pub level: String,
    /// Its first line.
    pub text: String,
}

#[derive(Deserialize)]
struct Copied {
    html: String,
    styles: HashMap<String, String>,
    frames: Vec<u64>,
}

impl Snapshot {
    /// The tab's address.
    pub fn url(&self) -> &str {
        self.documents.first().map_or("", |document| &document.url)
    }

    fn size(&self) -> usize {
        self.documents.iter().map(|document| document.html.len()).sum()
    }
}

impl Trace {
    fn add(&mut self, snapshot: Snapshot) {
        self.snapshots.push_back(snapshot);
        while self.snapshots.len() > MOST_SNAPSHOTS
            || self.snapshots.iter().map(Snapshot::size).sum::<usize>() > MOST_HTML_BYTES
        {
            self.dropped_until = self.snapshots.pop_front().map(|oldest| oldest.taken_at);
        }
    }
}

impl State {
    pub(super) fn trace_message(&mut self, level: &str, text: impl FnOnce() -> String) {
        let Some(Trace { console, .. }) = &mut self.trace else { return };
        if console.len() == MOST_MESSAGES {
            console.pop_front();
        }
        console.push_back(ConsoleMessage {
            at: SystemTime::now(),
            level: level.into(),
            text: text(),
        });
    }
}

impl Session {
    /// Begins a trace, which lasts until it is taken or the session is reset.
    pub fn start_tracing(&self) {
        self.keep_exchanges();
        self.tracker.state().trace = Some(Trace::default());
    }

    /// Ends the trace, and hands it over.
    pub fn take_trace(&self) -> Option<Trace> {
        self.tracker.state().trace.take()
    }

    /// Has the trace, if there is one, get a snapshot once the next action's element is ready for input.
    pub fn snapshot_before_input(&self, step: impl FnOnce() -> String) {
        if let Some(trace) = &mut self.tracker.state().trace {
            trace.due = Some(step());
        }
    }

    /// Adds a snapshot to the trace, if there is one. A page that cannot be copied is left out.
    pub async fn snapshot(&self, step: Option<String>) {
        let Some(snapshot) = self.copy_tab(step, None).await else { return };
        if let Some(trace) = &mut self.tracker.state().trace {
            trace.add(snapshot);
        }
    }

    /// Makes the snapshot that is due while `check` looks at an element, and keeps it if that succeeds.
    pub(super) async fn snapshot_during<T, E>(
        &self,
        element: &Element,
        check: impl Future<Output = std::result::Result<T, E>>,
    ) -> std::result::Result<T, E> {
        let due = self.tracker.state().trace.as_ref().and_then(|trace| trace.due.clone());
        if due.is_none() {
            return check.await;
        }
        let (snapshot, checked) = tokio::join!(biased; self.copy_tab(due, Some(element)), check);
        if let Some(trace) = self.tracker.state().trace.as_mut().filter(|_| checked.is_ok()) {
            trace.due = None;
            snapshot.into_iter().for_each(|snapshot| trace.add(snapshot));
        }
        checked
    }

    fn copy_tab<'a>(
        &'a self,
        step: Option<String>,
        target: Option<&'a Element>,
    ) -> BoxFuture<'a, Option<Snapshot>> {
        Box::pin(async move {
            self.tracker.state().trace.as_ref()?;
            let url = self.url();
            if !url.starts_with("http") || url.ends_with(BLANK_PATH) {
                return None;
            }
            let taken_at = SystemTime::now();
            let copying = self.unless_navigating(self.copy_documents(target));
            let documents = tokio::time::timeout(SNAPSHOT_TIMEOUT, copying).await.ok()??;
            (!documents.is_empty()).then_some(Snapshot { taken_at, step, documents })
        })
    }

    async fn copy_documents(&self, target: Option<&Element>) -> Result<Vec<DocumentCopy>> {
        let mut documents: Vec<DocumentCopy> = Vec::new();
        let mut frames: VecDeque<(Frame, Option<(usize, u64)>)> =
            VecDeque::from([(self.main_frame().await?, None)]);
        while let Some((frame, owner)) = frames.pop_front() {
            let handle = target.filter(|it| it.frame.world == frame.world).map(Element::handle);
            let copied = self.call_base(&frame, "snapshotDocument", json!([handle])).await;
            let Ok(Some(Copied { html, styles, frames: owners })) = copied else { continue };
            if let Some(trace) = &mut self.tracker.state().trace {
                trace.styles.extend(styles);
            }
            let place = documents.len();
            if let Some((parent, handle)) = owner {
                documents[parent].frames.insert(handle, place);
            }
            let url = if place == 0 { self.url() } else { self.url_of(&frame) };
            documents.push(DocumentCopy { url, html, frames: HashMap::new() });
            for handle in owners {
                let inner = self.content_of(frame.element(handle)).await.ok().flatten();
                frames.extend(inner.map(|inner| (inner, Some((place, handle)))));
            }
        }
        Ok(documents)
    }
}
