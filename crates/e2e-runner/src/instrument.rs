//! A way into the sessions of a run, by which an audit breaks pages.

use e2e_browser::Session;
use futures::future::BoxFuture;

/// Sees and alters the sessions of a run.
pub trait Instrument: Send + Sync {
    /// Called at each moment of an attempt that the attempt reaches. It waits meanwhile.
    fn at<'a>(&'a self, moment: Moment, test: &'a str, session: &'a Session) -> BoxFuture<'a, ()>;

    /// Whether an assertion fails once the page has settled without it, instead of at its deadline.
    fn expects_failures(&self) -> bool {
        false
    }
}

/// A moment in an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// Before the last of the steps that lead to the test's page: the load, or the last of `open`.
    Arriving,
    /// After that step.
    Arrived,
    /// The attempt is over.
    Leaving,
}
