//! What operations tell their listener while they work.

use std::sync::Arc;

use e2e_result::{AuditEvent, ExploreEvent, RunEvent};
use parking_lot::Mutex;

/// Something that happened in an operation. Its texts may hold a page's words. Only a
/// [`PrivateText`] holds a secret.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// From replaying tests, in a run or a review. Warnings come as [`Event::Warning`] instead.
    Run(&'a RunEvent),
    /// From exploring. Warnings come as [`Event::Warning`] instead.
    Explore(&'a ExploreEvent),
    /// From an audit.
    Audit(&'a AuditEvent),
    /// A part of the work with this name begins, which ends the part before.
    Phase(&'a str),
    /// The current part of the work is over.
    PhaseEnded,
    /// More of the current part is done.
    #[non_exhaustive]
    Progress {
        /// How many of its pieces are.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// These API calls are about to be sent, in this order.
    Plan(&'a [String]),
    /// A saved script has sent an API call. This is its operation and what came of it.
    Call(&'a str),
    /// A chain of API calls has ended.
    #[non_exhaustive]
    ChainEnded {
        /// How many have.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// More of the browser has been downloaded.
    #[non_exhaustive]
    Downloaded {
        /// The bytes so far.
        bytes: u64,
        /// All of them, if the server says.
        total: Option<u64>,
    },
    /// A message for a person.
    Note(&'a str),
    /// A message that only the person who started the operation may see, and no log. It holds the address
    /// of a live view, with which anyone could use the login.
    PrivateNote(PrivateText<'a>),
    /// Something deserves attention. An operation gives each warning once.
    Warning(&'a str),
    /// A part of the work failed, and the operation still returns what was done.
    Error(&'a str),
}

/// A text that `Debug` does not show.
#[derive(Clone, Copy)]
pub struct PrivateText<'a>(pub(crate) &'a str);

impl<'a> PrivateText<'a> {
    /// The text itself.
    pub fn expose(self) -> &'a str {
        self.0
    }
}

impl std::fmt::Debug for PrivateText<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("(private)")
    }
}

/// A listener, and the warnings that it was given. Clones share those.
#[derive(Clone)]
pub struct Events {
    listener: Arc<dyn Fn(Event<'_>) + Send + Sync>,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Events {
    pub(crate) fn to(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), warnings: Arc::default() }
    }

    /// The same listener with its own copy of the warnings, so that operations do not mix theirs.
    pub(crate) fn fork(&self) -> Self {
        Self { listener: Arc::clone(&self.listener), warnings: Arc::new(self.warnings().into()) }
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        match event {
            Event::Run(RunEvent::Warning { message, .. })
            | Event::Explore(ExploreEvent::Warning { message, .. }) => self.warn(message),
            other => (self.listener)(other),
        }
    }

    /// Emits a note.
    pub fn note(&self, text: &str) {
        self.emit(Event::Note(text));
    }

    /// Emits the calls that are about to be sent.
    pub fn plan(&self, calls: &[String]) {
        self.emit(Event::Plan(calls));
    }

    /// Emits a note of one line that is a detail of the current phase.
    pub fn detail(&self, line: &str) {
        self.note(&e2e_reporter::inert_line(&format!("  {line}")));
    }

    /// Emits a warning, unless the same one was given before.
    pub fn warn(&self, message: &str) {
        // It may quote a URL with a token.
        let message = e2e_secrets::Secrets::default().mask(message);
        let mut warnings = self.warnings.lock();
        if !warnings.contains(&message) {
            warnings.push(message.clone());
            drop(warnings);
            self.emit(Event::Warning(&message));
        }
    }

    /// Every warning so far, in order.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }
}
