//! A task that has been asked for: its stages so far, its open question and its outcome.

mod asking;
mod stages;

use std::collections::BTreeMap;
use std::sync::Arc;

use e2e_project::{CancellationToken, ErrorKind, Result, ViewSlot};
use parking_lot::Mutex;
use tokio::sync::oneshot;

pub(crate) use self::asking::Question;
pub(crate) use self::stages::Stage;
use crate::task::Outcome;

pub(crate) struct Job {
    pub(crate) id: String,
    /// The site's id.
    pub(crate) site: String,
    pub(crate) environment: Option<String>,
    pub(crate) title: &'static str,
    /// The person's own words for it, if there are any.
    pub(crate) subject: String,
    /// See [`crate::task::Task::times`].
    pub(crate) times: usize,
    pub(crate) asked_at: jiff::Timestamp,
    pub(crate) cancel: CancellationToken,
    pub(crate) view: ViewSlot,
    /// The console's page from which it can be asked for again.
    pub(crate) asked_from: String,
    /// For each proposal of a review that has been decided, whether it was accepted.
    pub(crate) decisions: Mutex<BTreeMap<usize, bool>>,
    pub(crate) progress: Mutex<Progress>,
    /// Where the answer to the open question goes.
    pub(crate) answer: Mutex<Option<oneshot::Sender<bool>>>,
    /// Keeps to one question at a time, and counts them.
    pub(crate) questions: tokio::sync::Mutex<u64>,
}

/// How far a job has come.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub(crate) has_begun: bool,
    pub(crate) stages: Vec<Stage>,
    pub(crate) warnings: Vec<String>,
    pub(crate) question: Option<Question>,
    /// Whether the person did not allow its writes.
    pub(crate) was_declined: bool,
    pub(crate) end: Option<Arc<Result<Outcome>>>,
}

impl Job {
    pub(crate) fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.progress.lock().end.is_some()
    }

    /// The class that colours it, and how it stands in one sentence.
    pub(crate) fn status(&self) -> (&'static str, String) {
        let (progress, is_cancelled) = (self.progress.lock(), self.cancel.is_cancelled());
        let (class, words) = match progress.end.as_deref() {
            Some(_) if progress.was_declined => ("skipped", "Stopped, and nothing was written"),
            Some(Ok(outcome)) => return outcome.verdict(),
            Some(Err(error)) if error.kind() == ErrorKind::Interrupted => ("skipped", "Cancelled"),
            Some(Err(_)) => ("failed", "It could not be done"),
            None if is_cancelled => ("running", "Stopping"),
            None if progress.question.is_some() || self.view.routes().is_some() => {
                ("flaky", "Waiting for you")
            }
            None if progress.has_begun => ("running", "Working"),
            None => ("running", "Waiting for its turn"),
        };
        (class, words.to_owned())
    }
}

impl Progress {
    pub(crate) fn outcome(&self) -> Option<&Outcome> {
        self.end.as_deref().filter(|_| !self.was_declined)?.as_ref().ok()
    }

    /// Why it could not be done, and what to do about it.
    pub(crate) fn error(&self) -> Option<(String, Option<&'static str>)> {
        let error =
            self.end.as_deref()?.as_ref().err().filter(|it| it.kind() != ErrorKind::Interrupted)?;
        let cause = crate::wording::without_terminal_advice(&error.to_string());
        Some((cause, crate::wording::next_step(error.kind())))
    }
}
