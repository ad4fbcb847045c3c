//! Saving and restoring cookies and storage, and making a used session as good as new.

use chromiumoxide_cdp::cdp::browser_protocol::{network, page, service_worker, storage, target};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::{DialogPolicy, HOUSEKEEPING, Journal, PageScript, Session};
use crate::error::{BrowserError, Result};
use crate::intercept::BLANK_PATH;
use crate::{OriginStorage, StorageState, StoredCookie};

pub(crate) static SCRIPT: PageScript = PageScript {
    name: "storage",
    source: concat!(
        include_str!("../../page/cloning.js"),
        include_str!("../../page/databases.js"),
        include_str!("../../page/storage.js"),
    ),
};

impl Session {
    /// All cookies, and the storage of the current tab's origin. The page is left alone.
    pub async fn storage_state(&self) -> Result<StorageState> {
        Ok(StorageState {
            origins: Vec::from_iter(self.read_storage().await?),
            cookies: self.cookies().await?,
        })
    }

    /// All cookies, and the storage of these origins. It leaves the page first, which could otherwise
    /// go on to change them. No server is asked.
    pub async fn save(&self, origins: &[String]) -> Result<StorageState> {
        let mut saved = Vec::new();
        for origin in origins {
            self.go_to_blank(origin).await?;
            saved.extend(self.read_storage().await?);
        }
        Ok(StorageState { origins: saved, cookies: self.cookies().await? })
    }

    /// The origins of all documents since the session was opened or reset, sorted.
    pub fn origins(&self) -> Vec<String> {
        let mut origins = Vec::from_iter(self.tracker.state().origins.iter().cloned());
        origins.sort();
        origins
    }

    /// Puts saved cookies and storage in place of the session's own. No server is asked.
    pub async fn restore(&self, saved: &StorageState) -> Result<()> {
        for origin in &saved.origins {
            self.replace_storage(origin).await?;
            self.add_databases(origin).await?;
        }
        self.replace_cookies(&saved.cookies).await
    }

    /// Empties the session's cookies, storage, history and journal, and restores saved state. Static
    /// files stay cached and the process stays warm, which makes this much cheaper than a new session.
    ///
    /// The guard stays in force meanwhile. After an error, the session must be dropped.
    pub async fn reset(&self, saved: &StorageState) -> Result<()> {
        // A browser that we did not start may partition a frame's storage, where no reset reaches it.
        if self.browser.is_remote() && self.tracker.state().origins.len() > 1 {
            return Err(BrowserError::Stale);
        }
        let wipe = async {
            let had_service_worker = std::mem::take(&mut self.tracker.state().has_service_worker);
            for origin in self.leave(saved).await? {
                let clear = |kinds: &str| {
                    self.send(storage::ClearDataForOriginParams::new(&origin.origin, kinds))
                };
                // A service worker could write again, even once it is unregistered.
                clear("service_workers").await?;
                self.replace_storage(&origin).await?;
                if had_service_worker {
                    self.send(service_worker::EnableParams::default()).await?;
                    self.send(service_worker::StopAllWorkersParams::default()).await?;
                    self.send(service_worker::DisableParams::default()).await?;
                }
                clear("service_workers,indexeddb,cache_storage,file_systems").await?;
                self.add_databases(&origin).await?;
            }
            self.replace_cookies(&saved.cookies).await?;
            self.start_afresh().await
        };
        tokio::time::timeout(HOUSEKEEPING / 6, wipe)
            .await
            .unwrap_or(Err(BrowserError::Unresponsive))
    }

    /// Like [`Session::reset`] for a session whose login cannot be put back: it removes only the
    /// cookies, web storage entries and databases whose names `kept` does not have.
    pub async fn tidy(&self, kept: &StorageState) -> Result<()> {
        let tidy = async {
            for origin in self.leave(kept).await? {
                self.go_to_blank(&origin.origin).await?;
                self.call_storage::<()>("pruneStorage", json!([origin])).await?;
            }
            let mut cookies = self.cookies().await?;
            let count = cookies.len();
            cookies.retain(|own| {
                kept.cookies
                    .iter()
                    .any(|each| (&each.name, &each.domain) == (&own.name, &own.domain))
            });
            if cookies.len() < count {
                self.replace_cookies(&cookies).await?;
            }
            self.start_afresh().await
        };
        tokio::time::timeout(HOUSEKEEPING, tidy).await.unwrap_or(Err(BrowserError::Unresponsive))
    }

    /// Sets a cookie for the current page's host.
    pub async fn set_cookie(&self, name: &str, value: &str) -> Result<()> {
        let (url, path) = (Some(self.url()), Some("/".to_owned()));
        let set = self.send(network::SetCookieParams {
            url,
            path,
            ..network::SetCookieParams::new(name, value)
        });
        match set.await {
            Err(BrowserError::Protocol { message, .. }) => Err(BrowserError::Script(message)),
            other => other.map(drop),
        }
    }

    /// Sets an entry of the current page's `localStorage`, or of its `sessionStorage`.
    pub async fn set_storage(&self, key: &str, value: &str, for_session: bool) -> Result<()> {
        self.steadily(|| self.call_storage("setStorage", json!([key, value, for_session]))).await
    }

    /// Closes all tabs but the first. Returns the origins that were used or are wanted, each with
    /// what it should hold.
    async fn leave(&self, wanted: &StorageState) -> Result<Vec<OriginStorage>> {
        let (used, extra_tabs) = self.tracker.update(|state| {
            state.last_input = None;
            state.tab_requested = None;
            state.dialog_policy = DialogPolicy::default();
            let extra_tabs = state.tabs.split_off(state.tabs.len().min(1));
            (Vec::from_iter(state.origins.drain()), extra_tabs)
        });
        for tab in extra_tabs {
            self.tracker.connection.send(None, target::CloseTargetParams::new(tab.id)).await?;
        }
        let others = used
            .into_iter()
            .filter(|origin| wanted.origins.iter().all(|kept| kept.origin != *origin));
        let empty = others.map(|origin| OriginStorage { origin, ..OriginStorage::default() });
        Ok(empty.chain(wanted.origins.iter().cloned()).collect())
    }

    async fn start_afresh(&self) -> Result<()> {
        if self.tracker.state().traffic.cached_data {
            self.send(network::ClearBrowserCacheParams::default()).await?;
        }
        self.discard_downloads().await?;
        self.set_screen(self.tracker.options.screen).await?;
        // The pointer would otherwise open whatever menu the next page draws beneath it.
        if self.tracker.state().last_input.is_some() {
            self.move_mouse(-1.0, -1.0).await?;
        }
        self.send(page::ResetNavigationHistoryParams::default()).await?;
        self.tracker.update(|state| {
            state.journal = Journal::default();
            state.origins.clear();
            state.exception_ids.clear();
            state.contexts.clear();
            state.last_block = None;
            state.traffic.reset();
            state.tabs.iter_mut().for_each(|tab| (tab.request, tab.shown) = (None, None));
            state.mocks.clear();
            state.trace = None;
        });
        Ok(())
    }

    async fn go_to_blank(&self, origin: &str) -> Result<()> {
        let blank = Url::parse(origin).and_then(|origin| origin.join(BLANK_PATH)).ok();
        let blank = blank.filter(|url| url.scheme().starts_with("http"));
        let blank =
            blank.ok_or_else(|| BrowserError::Script(format!("{origin:?} is not an origin")))?;
        // A service worker would otherwise answer the request for our blank page.
        self.send(network::SetBypassServiceWorkerParams::new(true)).await?;
        let loaded = self.goto(&blank).await;
        self.send(network::SetBypassServiceWorkerParams::new(false)).await?;
        loaded.map(drop)
    }

    async fn read_storage(&self) -> Result<Option<OriginStorage>> {
        match self.call_storage::<OriginStorage>("readStorage", json!([])).await {
            // An error page or a sandboxed one has no storage.
            Err(BrowserError::Script(_)) => Ok(None),
            other => Ok(Some(other?).filter(|origin| !origin.is_empty())),
        }
    }

    async fn replace_storage(&self, wanted: &OriginStorage) -> Result<()> {
        self.go_to_blank(&wanted.origin).await?;
        let entries = vec![json!(wanted.local), json!(wanted.session)];
        self.call_in_own_world(include_str!("../../page/blank.js"), entries).await
    }

    async fn add_databases(&self, wanted: &OriginStorage) -> Result<()> {
        if wanted.databases.is_empty() {
            return Ok(());
        }
        self.call_storage("writeDatabases", json!([wanted.databases])).await
    }

    async fn call_storage<T: DeserializeOwned>(&self, function: &str, args: Value) -> Result<T> {
        self.call(&self.main_frame().await?, &SCRIPT, function, args).await
    }

    pub(super) async fn cookies(&self) -> Result<Vec<StoredCookie>> {
        let ask = storage::GetCookiesParams { browser_context_id: self.context_id() };
        Ok(cookies_in(self.tracker.connection.send(None, ask).await?))
    }

    pub(super) async fn set_cookies(&self, cookies: &[StoredCookie]) -> Result<()> {
        let each =
            cookies.iter().filter_map(|cookie| serde_json::from_value(cookie.to_param()).ok());
        let set = storage::SetCookiesParams {
            cookies: each.collect(),
            browser_context_id: self.context_id(),
        };
        self.tracker.connection.send(None, set).await.map(drop)
    }

    async fn replace_cookies(&self, cookies: &[StoredCookie]) -> Result<()> {
        let clear = storage::ClearCookiesParams { browser_context_id: self.context_id() };
        self.tracker.connection.send(None, clear).await?;
        if !cookies.is_empty() && self.set_cookies(cookies).await.is_err() {
            // One cookie that this browser does not take must not keep the others from being set.
            for cookie in cookies.chunks(1) {
                let _ = self.set_cookies(cookie).await;
            }
        }
        Ok(())
    }
}

/// The cookies in the browser's answer, in an order that does not depend on when they were set.
pub(crate) fn cookies_in(answer: Value) -> Vec<StoredCookie> {
    let listed = answer["cookies"].as_array().into_iter().flatten();
    // An opaque partition ends with its frame, and cannot be named again.
    let lasting = listed.filter(|cookie| cookie["partitionKeyOpaque"] != true);
    let mut cookies: Vec<_> =
        lasting.filter_map(|cookie| StoredCookie::deserialize(cookie).ok()).collect();
    cookies.sort_by(|one, other| (&one.domain, &one.name).cmp(&(&other.domain, &other.name)));
    cookies
}
