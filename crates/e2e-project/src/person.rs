//! The questions that an operation may have for a person.

use e2e_config::Step;
use e2e_result::BlockedHost;
use futures::future::BoxFuture;

use crate::live_view::ViewSlot;

/// Someone who can be asked while an operation waits. With nobody, every answer is no.
///
/// An answer of `None` means that they stopped the operation instead of answering.
pub trait Person: Send + Sync {
    /// Asks a question that takes a yes or a no.
    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Option<bool>>;

    /// Asks whether pages may reach a host that they were kept from.
    fn allow_host<'a>(&'a self, host: &'a BlockedHost) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async {
            self.confirm(&format!("Let the site's pages reach {}?", host.host)).await
        })
    }

    /// Asks about a step of a kind that the site's `confirmActions` lists.
    fn allow_step<'a>(&'a self, step: &'a Step) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async move { self.confirm(&format!("May the test {step}?")).await })
    }

    /// Asks whether an operation may change data at this address. See [`SiteOptions::confirm_writes`](crate::SiteOptions).
    fn allow_writes<'a>(&'a self, base_url: &'a str) -> BoxFuture<'a, Option<bool>> {
        Box::pin(
            async move { self.confirm(&format!("This changes data at {base_url}. Go on?")).await },
        )
    }

    /// Where they see a live view, if that is a page of the caller's own and never a window.
    #[doc(hidden)]
    fn view_slot(&self) -> Option<&ViewSlot> {
        None
    }

    /// For a login by hand that is not noticed: how they can say that it is done, in words such as "press
    /// Enter here", and a future that completes when they do.
    fn wait_for_login(&self) -> Option<(&str, BoxFuture<'_, ()>)> {
        None
    }
}
