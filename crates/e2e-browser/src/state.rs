//! What a browser keeps for sites. Its JSON is that of Playwright's `storageState`, with
//! `sessionStorage` added.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Cookies, web storage and IndexedDB. It holds secrets, so its `Debug` form shows none of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    /// The cookies of every domain.
    pub cookies: Vec<Cookie>,
    /// The storage of each origin that has any.
    #[serde(default)]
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
    #[serde(default)]
    pub expires: f64,
    /// Whether it is hidden from scripts.
    #[serde(default)]
    pub http_only: bool,
    /// Whether it is sent only over HTTPS.
    #[serde(default)]
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

impl Cookie {
    /// Whether a browser would send it to a host.
    pub fn is_for(&self, host: &str) -> bool {
        host == self.domain.trim_start_matches('.')
            || (self.domain.starts_with('.') && host.ends_with(&self.domain))
    }
}

/// The storage of one origin.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OriginStorage {
    /// The origin, such as `https://example.com`.
    pub origin: String,
    /// The entries of `localStorage`.
    #[serde(rename = "localStorage", default)]
    pub local: Vec<StorageEntry>,
    /// The entries of `sessionStorage`.
    #[serde(rename = "sessionStorage", default, skip_serializing_if = "Vec::is_empty")]
    pub session: Vec<StorageEntry>,
    /// Each IndexedDB database, with its stores and their records.
    #[serde(rename = "indexedDB", default, skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<Value>,
}

impl OriginStorage {
    pub(crate) fn is_empty(&self) -> bool {
        self.local.is_empty() && self.session.is_empty() && self.databases.is_empty()
    }
}

/// One entry of web storage.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StorageEntry {
    /// Its key.
    pub name: String,
    /// Its value.
    pub value: String,
}
