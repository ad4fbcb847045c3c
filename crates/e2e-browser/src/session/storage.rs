//! Saving and restoring cookies and web storage, and making a used session as good as new.

use chromiumoxide_cdp::cdp::browser_protocol::{network, page, storage, target};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{DialogPolicy, HOUSEKEEPING, Journal, Session};
use crate::error::{BrowserError, Result};
use crate::intercept::BLANK_PATH;

/// Cookies and web storage. It holds secrets, so its `Debug` form shows none of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    /// The cookies of every domain.
    pub cookies: Vec<Cookie>,
    /// The web storage of each origin that has any.
    pub origins: Vec<OriginStorage>,
}

impl std::fmt::Debug for StorageState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("StorageState").finish_non_exhaustive()
    }
}

/// One cookie.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// Its host, with a leading dot if subdomains get it too.
    pub domain: String,
    /// Its path.
    pub path: String,
    /// When it expires, in seconds since 1970, or -1 for the end of the session.
    pub expires: f64,
    /// Whether it is hidden from scripts.
    pub http_only: bool,
    /// Whether it is sent only over HTTPS.
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

/// The web storage of one origin.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OriginStorage {
    /// The origin, such as `https://example.com`.
    pub origin: String,
    /// The entries of `localStorage`.
    pub local: Vec<(String, String)>,
    /// The entries of `sessionStorage`.
    pub session: Vec<(String, String)>,
}

impl Session {
    /// All cookies, and the web storage of the current tab's origin.
    pub async fn storage_state(&self) -> Result<StorageState> {
        let ask = storage::GetCookiesParams { browser_context_id: Some(self.context_id()) };
        let mut answer = self.tracker.connection.send(None, ask).await?;
        let cookies = answer.get_mut("cookies").map(serde_json::Value::take).unwrap_or_default();
        let origin = match self.call_main::<OriginStorage>("readStorage", json!([])).await {
            // An error page or a sandboxed one has no storage.
            Err(BrowserError::Script(_)) => None,
            other => {
                Some(other?).filter(|origin| !origin.local.is_empty() || !origin.session.is_empty())
            }
        };
        let cookies = serde_json::from_value(cookies).unwrap_or_default();
        Ok(StorageState { cookies, origins: Vec::from_iter(origin) })
    }

    /// Puts saved cookies and storage into a session that has not loaded a page yet. No server is asked.
    pub async fn restore(&self, saved: &StorageState) -> Result<()> {
        for origin in &saved.origins {
            self.replace_storage(origin).await?;
        }
        self.set_cookies(saved).await
    }

    /// Empties the session's cookies, storage, history and journal, and restores saved state. Static
    /// files stay cached and the process stays warm, which makes this much cheaper than a new session.
    ///
    /// The guard stays in force meanwhile. After an error, the session must be dropped.
    pub async fn reset(&self, saved: &StorageState) -> Result<()> {
        let reset = tokio::time::timeout(HOUSEKEEPING / 6, self.wipe(saved)).await;
        reset.unwrap_or(Err(BrowserError::Unresponsive))
    }

    async fn wipe(&self, saved: &StorageState) -> Result<()> {
        let connection = &self.tracker.connection;
        let (origins, extra_tabs, cached_data) = self.tracker.update(|state| {
            state.last_input = None;
            state.tab_requested = None;
            state.dialog_policy = DialogPolicy::default();
            let extra_tabs = state.tabs.split_off(state.tabs.len().min(1));
            (Vec::from_iter(state.origins.drain()), extra_tabs, state.traffic.cached_data)
        });
        for tab in extra_tabs {
            connection.send(None, target::CloseTargetParams::new(tab.id)).await?;
        }
        let clear = |origin: &String, kinds: &str| {
            self.send(storage::ClearDataForOriginParams::new(origin, kinds))
        };
        let others = origins
            .iter()
            .filter(|origin| saved.origins.iter().all(|kept| kept.origin != **origin));
        let empty = others
            .map(|origin| OriginStorage { origin: origin.clone(), ..OriginStorage::default() });
        let wanted: Vec<_> = empty.chain(saved.origins.iter().cloned()).collect();
        for origin in &wanted {
            // A service worker would answer for our blank page.
            clear(&origin.origin, "service_workers").await?;
            self.replace_storage(origin).await?;
            clear(
                &origin.origin,
                "service_workers,indexeddb,cache_storage,file_systems,storage_buckets",
            )
            .await?;
        }
        if cached_data {
            self.send(network::ClearBrowserCacheParams::default()).await?;
        }
        let cookies = storage::ClearCookiesParams { browser_context_id: Some(self.context_id()) };
        tokio::try_join!(
            connection.send(None, cookies),
            self.send(page::ResetNavigationHistoryParams::default())
        )?;
        self.set_cookies(saved).await?;
        self.tracker.update(|state| {
            state.journal = Journal::default();
            state.origins.clear();
            state.exception_ids.clear();
            state.last_block = None;
            state.traffic.reset();
            state.tabs.iter_mut().for_each(|tab| tab.request = None);
        });
        Ok(())
    }

    async fn replace_storage(&self, wanted: &OriginStorage) -> Result<()> {
        let Ok(blank) = Url::parse(&format!("{}{BLANK_PATH}", wanted.origin)) else {
            return Ok(());
        };
        self.goto(&blank).await?;
        self.call_main("replaceStorage", json!([wanted])).await
    }

    async fn set_cookies(&self, saved: &StorageState) -> Result<()> {
        let cookies = saved.cookies.iter().filter_map(|cookie| {
            let parsed: network::CookieParam = serde_json::from_value(json!(cookie)).ok()?;
            Some(network::CookieParam {
                expires: parsed.expires.clone().filter(|_| cookie.expires > 0.0),
                ..parsed
            })
        });
        let set = storage::SetCookiesParams {
            cookies: cookies.collect(),
            browser_context_id: Some(self.context_id()),
        };
        if !set.cookies.is_empty() {
            self.tracker.connection.send(None, set).await?;
        }
        Ok(())
    }
}
