//! Lets a script watch what a person does in a session, and leaves the browser's dialogs to them.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, HandleJavaScriptDialogParams,
};
use chromiumoxide_cdp::cdp::js_protocol::runtime::AddBindingParams;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::console::first_line;
use super::script::BASE;
use super::tracker::{State, Tracker, push_bounded};
use super::{Dialog, Session};
use crate::connection::Event;
use crate::error::Result;

/// The watcher has a world of its own, since it must be there before the document is.
pub(super) const WATCHER_WORLD: &str = "agent-e2e-watcher";
/// The function by which it reports, with JSON text.
const BINDING: &str = "reportToAgentE2e";
/// For a wait that only a person can end.
const NO_LIMIT: Duration = Duration::from_secs(86_400 * 365);

pub(super) struct Watcher {
    source: Arc<str>,
    reports: UnboundedSender<Value>,
}

impl Session {
    /// Runs a script in every document from now on, after the base script, and returns what it gives
    /// to `reportToAgentE2e`. The answer to a dialog comes as `{"kind": "dialog", "question", "accepted", "value"}`.
    pub async fn watch(&self, script: &str) -> Result<UnboundedReceiver<Value>> {
        let (reports, reported) = unbounded_channel();
        let channel = {
            let mut state = self.tracker.state();
            state.watcher =
                Some(Watcher { source: format!("{}{script}", BASE.source).into(), reports });
            state.current()?.channel.clone()
        };
        self.tracker.install_watcher(&self.tracker.state(), &channel);
        self.barrier().await.map(|()| reported)
    }

    /// The `confirm` or `prompt` that waits for a person, under [`DialogPolicy::Ask`](super::DialogPolicy::Ask).
    pub fn open_dialog(&self) -> Option<Dialog> {
        self.tracker.state().open_dialog.as_ref().map(|(_, dialog)| dialog.clone())
    }

    /// Awaits something, but gives it up while such a dialog is open, since the page then answers nothing.
    pub async fn unless_a_dialog_opens<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let opened = self.tracker.until(NO_LIMIT, |state| state.open_dialog.as_ref().map(drop));
        tokio::select! {
            biased;
            Ok(_) = opened => None,
            done = work => Some(done),
        }
    }

    pub(super) async fn answer_dialog(&self, accept: bool, text: Option<String>) -> Result<()> {
        let Some((channel, _)) = self.tracker.state().open_dialog.clone() else { return Ok(()) };
        let answer = HandleJavaScriptDialogParams { accept, prompt_text: text };
        self.tracker.connection.send(Some(&channel), answer).await.map(drop)
    }

    /// Ends once all its tabs, or its browser, are gone.
    pub async fn closed(&self) {
        let _ = self.tracker.until(NO_LIMIT, |state| state.current().err()).await;
    }
}

impl Tracker {
    pub(super) fn install_watcher(&self, state: &State, channel: &str) {
        let Some(watcher) = &state.watcher else { return };
        let world = Some(WATCHER_WORLD.to_owned());
        let binding = AddBindingParams {
            execution_context_name: world.clone(),
            ..AddBindingParams::new(BINDING)
        };
        self.connection.post(Some(channel), binding);
        let script = AddScriptToEvaluateOnNewDocumentParams {
            world_name: world,
            ..AddScriptToEvaluateOnNewDocumentParams::new(&*watcher.source)
        };
        self.connection.post(Some(channel), script);
    }
}

impl State {
    pub(super) fn on_binding_called(&self, event: &Event) {
        if event.text("/name") == BINDING {
            self.report(serde_json::from_str(event.text("/payload")).unwrap_or_default());
        }
    }

    pub(super) fn leave_dialog_open(&mut self, channel: &str, event: &Event) {
        let (kind, message) = (event.text("/type").to_owned(), first_line(event.text("/message")));
        self.open_dialog = Some((channel.to_owned(), Dialog { kind, message, accepted: false }));
    }

    pub(super) fn on_dialog_closed(&mut self, event: &Event) {
        let Some((_, dialog)) = self.open_dialog.take() else { return };
        let accepted = event.params["result"] == true;
        self.report(
            json!({ "kind": "dialog", "question": dialog.message, "accepted": accepted, "value": event.text("/userInput") }),
        );
        push_bounded(&mut self.journal.dialogs, Dialog { accepted, ..dialog });
    }

    pub(super) fn report(&self, report: Value) {
        // Whoever has stopped listening wants no more.
        let _ = self.watcher.as_ref().map(|watcher| watcher.reports.send(report));
    }
}
