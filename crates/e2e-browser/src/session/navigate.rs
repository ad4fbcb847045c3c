//! Loading a page, and waiting for a navigation that the page began.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
    StopLoadingParams,
};
use chromiumoxide_types::Command;
use tokio::time::Instant;
use url::Url;

use super::tracker::State;
use super::{Document, Request, Session};
use crate::error::{BrowserError, Result};
use crate::intercept::BLANK_PATH;

/// A navigation or tab that is announced and does not begin within this time never will.
const ANNOUNCEMENT: Duration = Duration::from_secs(1);
/// How long images and frames may hold up a page that is otherwise there.
const LOAD_GRACE: Duration = Duration::from_secs(1);
/// How long a busy page may overrun a deadline before it counts as not responding.
const OVERRUN: Duration = Duration::from_secs(3);

impl State {
    pub(super) fn is_navigating(&self) -> bool {
        let recent = |when: Option<Instant>| when.is_some_and(|when| when.elapsed() < ANNOUNCEMENT);
        let busy =
            self.current().is_ok_and(|tab| tab.fetching || tab.parsing || recent(tab.announced));
        busy || recent(self.tab_requested)
    }

    pub(super) fn awaits_its_server(&self) -> bool {
        self.document_request().is_some_and(|request| !request.ended && request.status.is_none())
    }

    fn document_request(&self) -> Option<&Request> {
        self.journal.requests.get(self.current().ok()?.request?)
    }
}

impl Session {
    /// Loads a page in the current tab. An HTTP error is an answer, not an `Err`.
    pub async fn goto(&self, url: &Url) -> Result<Document> {
        let limit = self.tracker.options.navigation_timeout;
        let deadline = Instant::now() + limit;
        self.tracker.update(|state| {
            state.last_input = None;
            let current = state.current().map(|tab| tab.id.clone()).unwrap_or_default();
            state.tab(&current).map(|tab| (tab.request, tab.announced) = (None, None))
        });
        let left = self.url();
        let navigation = self.send(NavigateParams::new(url.as_str()));
        let Ok(answer) = tokio::time::timeout_at(deadline, navigation).await else {
            return Err(self.give_up_navigation(url.as_str()));
        };
        let answer = answer?;
        let error = answer["errorText"].as_str().unwrap_or_default();
        let shown = !error.contains("ERR_ABORTED");
        if shown && answer.get("loaderId").is_some() {
            // The command's answer can arrive before the new document's events. A call into that document
            // returns only after them.
            let _ = tokio::time::timeout_at(deadline, self.barrier()).await;
            self.finish_navigation(deadline.saturating_duration_since(Instant::now())).await?;
        } else if shown && error.is_empty() && left != url.as_str() {
            self.wait_until_history_leaves(&left).await?;
        }
        let state = self.tracker.state();
        let request = state.document_request();
        let status = request.and_then(|request| request.status);
        let refused = error.contains("AUTH_CREDENTIALS") && state.journal.challenged;
        if shown && !error.is_empty() && status.is_none() && !refused {
            return Err(BrowserError::Unreachable {
                url: url.to_string(),
                reason: error.to_owned(),
            });
        }
        let media_type = request.map(|request| request.media_type.clone()).unwrap_or_default();
        Ok(Document { status: status.or(refused.then_some(401)), media_type, shown })
    }

    /// A change of only the fragment is answered before the page has made it. Until then, a reload
    /// would load the old address.
    async fn wait_until_history_leaves(&self, left: &str) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < OVERRUN {
            let history = self.send(GetNavigationHistoryParams::default()).await?;
            let at = history["currentIndex"].as_u64().and_then(|at| usize::try_from(at).ok());
            if history["entries"][at.unwrap_or_default()]["url"] != left {
                break;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    /// Why the browser itself cannot load a page, when interception lets it try.
    pub(crate) async fn load_past_interception(&self, url: &str) -> Result<String> {
        self.tracker.state().is_on_trial = true;
        let answer = self.send(NavigateParams::new(url)).await?;
        Ok(answer["errorText"].as_str().unwrap_or_default().to_owned())
    }

    /// Loads the current page again.
    pub async fn reload(&self) -> Result<()> {
        self.navigate_by(ReloadParams::default()).await
    }

    /// Goes back to the previous page. Says false if the tab has shown no other page of a site.
    pub async fn back(&self) -> Result<bool> {
        self.wait_for_navigation().await?;
        let history = self.send(GetNavigationHistoryParams::default()).await?;
        let at = history["currentIndex"].as_u64().and_then(|at| usize::try_from(at).ok());
        let previous = at.and_then(|at| history["entries"].get(at.checked_sub(1)?));
        let is_a_sites = |url: &str| url.starts_with("http") && !url.ends_with(BLANK_PATH);
        let previous = previous.filter(|entry| entry["url"].as_str().is_some_and(is_a_sites));
        let Some(id) = previous.and_then(|entry| entry["id"].as_i64()) else { return Ok(false) };
        self.note_input();
        self.navigate_by(NavigateToHistoryEntryParams::new(id)).await.map(|()| true)
    }

    async fn navigate_by(&self, command: impl Command) -> Result<()> {
        self.tracker.update(|state| {
            let current = state.current().map(|tab| tab.id.clone()).unwrap_or_default();
            state.tab(&current).map(|tab| tab.announced = Some(Instant::now()))
        });
        self.send(command).await?;
        self.finish_navigation(self.navigation_timeout()).await
    }

    /// The request that the current tab's document came from.
    pub fn page_request(&self) -> Option<Request> {
        let state = self.tracker.state();
        state.journal.requests.get(state.current().ok()?.shown?).cloned()
    }

    /// Waits for a navigation that is under way, and says how long that took.
    pub async fn wait_for_navigation(&self) -> Result<Duration> {
        let began = Instant::now();
        if !self.tracker.state().is_navigating() {
            return Ok(Duration::ZERO);
        }
        self.finish_navigation(self.tracker.options.navigation_timeout).await?;
        Ok(began.elapsed())
    }

    /// Does some work on the page, which is [`BrowserError::Unresponsive`] if that takes until well
    /// past the deadline. The browser holds calls back while a tab navigates, so the time that one
    /// navigation takes meanwhile moves the deadline.
    pub async fn before<T>(
        &self,
        deadline: &mut Instant,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let limit =
            |deadline: Instant| deadline.saturating_duration_since(Instant::now()) + OVERRUN;
        let mut work = std::pin::pin!(work);
        let leaving =
            self.tracker.until(limit(*deadline), |state| state.is_navigating().then_some(()));
        tokio::select! {
            biased;
            done = &mut work => return Ok(done),
            leaving = leaving => leaving?.ok_or(BrowserError::Unresponsive)?,
        }
        let began = Instant::now();
        let done = tokio::select! {
            biased;
            done = &mut work => Some(done),
            arrived = self.wait_for_navigation() => arrived.map(|_| None)?,
        };
        *deadline += began.elapsed();
        match done {
            Some(done) => Ok(done),
            None => tokio::time::timeout(limit(*deadline), work)
                .await
                .map_err(|_| BrowserError::Unresponsive),
        }
    }

    /// The request for the current tab's page, if that got no response at all.
    pub fn unanswered_page(&self) -> Option<Request> {
        let state = self.tracker.state();
        state
            .document_request()
            .filter(|page| page.status.is_none() && page.error.is_some())
            .cloned()
    }

    async fn finish_navigation(&self, limit: Duration) -> Result<()> {
        let deadline = Instant::now() + limit;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let parsed = self.tracker.until(left, |state| (!state.is_navigating()).then_some(()));
            if parsed.await?.is_none() {
                return Err(self.give_up_navigation(&self.url()));
            }
            let loaded = self.tracker.until(LOAD_GRACE, |state| {
                let moved_on = state.is_navigating();
                (moved_on || state.current().map_or(true, |tab| tab.loaded)).then_some(moved_on)
            });
            if loaded.await? != Some(true) {
                return Ok(());
            }
        }
    }

    fn give_up_navigation(&self, fallback_url: &str) -> BrowserError {
        let timeout = self.tracker.options.navigation_timeout;
        let state = self.tracker.state();
        if let Ok(tab) = state.current() {
            self.tracker.connection.post(Some(&tab.channel), StopLoadingParams::default());
        }
        let request = state.document_request();
        let url = request.map_or(fallback_url, |request| request.url.as_str()).to_owned();
        match request.and_then(|request| request.status) {
            Some(_) => BrowserError::NavigationTimeout { url, timeout },
            None => BrowserError::Unreachable {
                url,
                reason: format!("waited {} ms", timeout.as_millis()),
            },
        }
    }
}
