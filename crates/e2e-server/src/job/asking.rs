//! An operation's questions, which wait in its job until someone answers.

use std::time::Duration;

use e2e_project::{ErrorKind, Person, Result, ViewSlot};
use e2e_result::BlockedHost;
use futures::future::BoxFuture;
use tokio::sync::oneshot;

use super::Job;

/// A job whose question has no answer after this long is cancelled.
const PATIENCE: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub(crate) struct Question {
    /// An answer names it, so that a late one is not taken for the next question's.
    pub(crate) number: u64,
    pub(crate) text: String,
    /// What helps to decide, in the site's own words.
    pub(crate) evidence: Vec<String>,
}

impl Job {
    pub(crate) fn answer(&self, number: u64, yes: bool) -> Result<()> {
        let open = self.progress.lock().question.take_if(|question| question.number == number);
        let sent = open.and_then(|_| self.answer.lock().take()?.send(yes).ok());
        sent.ok_or_else(|| {
            ErrorKind::Conflict.because("That question has been answered, or has expired.")
        })
    }

    async fn ask(&self, text: String, evidence: Vec<String>) -> Option<bool> {
        let mut asked = self.questions.lock().await;
        *asked += 1;
        let (sender, answer) = oneshot::channel();
        *self.answer.lock() = Some(sender);
        self.progress.lock().question = Some(Question { number: *asked, text, evidence });
        let answer = self.cancel.run_until_cancelled(tokio::time::timeout(PATIENCE, answer)).await;
        let mut progress = self.progress.lock();
        progress.question = None;
        if matches!(answer, Some(Err(_))) {
            progress.warn("Nobody answered within ten minutes.");
            self.cancel.cancel();
        }
        answer?.ok()?.ok()
    }
}

impl Person for Job {
    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<bool>> {
        Box::pin(self.ask(question.to_owned(), Vec::new()))
    }

    fn allow_host<'a>(&'a self, host: &'a BlockedHost) -> BoxFuture<'a, Option<bool>> {
        Box::pin(
            self.ask(format!("Let the site's pages reach {}?", host.host), host.examples.clone()),
        )
    }

    fn allow_writes<'a>(&'a self, base_url: &'a str) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async move {
            let answer =
                self.ask(format!("This changes data at {base_url}. Go on?"), Vec::new()).await;
            if answer != Some(true) {
                // A model would otherwise go on looking for another way.
                self.progress.lock().was_declined = true;
                self.cancel.cancel();
            }
            answer
        })
    }

    fn view_slot(&self) -> Option<&ViewSlot> {
        Some(&self.view)
    }
}
