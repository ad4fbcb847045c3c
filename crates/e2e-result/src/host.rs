//! Hosts that pages asked for, and that the site's `allowedDomains` kept them from.

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most examples that are kept of one host.
const MAX_EXAMPLES: usize = 5;

/// A blocked host, with the evidence for deciding about it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct BlockedHost {
    /// The host, as `allowedDomains` would list it.
    pub host: String,
    /// What it was asked for.
    pub kinds: Vec<HostUse>,
    /// Whether every request was encrypted.
    pub secure: bool,
    /// Some of the URLs, without their queries.
    pub examples: Vec<String>,
    /// Some of the tests or pages that asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asked_by: Vec<String>,
}

/// What a page wanted of a host.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HostUse {
    /// To go there, as for single sign-on.
    Page,
    /// To show it in a frame.
    Frame,
    /// Data.
    Api,
    /// A WebSocket.
    WebSocket,
    /// To report a visit or an error.
    Beacon,
    /// A script.
    Script,
    /// A stylesheet.
    Stylesheet,
    /// A picture, a font or a film.
    Media,
}

impl std::fmt::Display for HostUse {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl BlockedHost {
    /// Whether it was asked only for static files, and only over HTTPS.
    #[doc(hidden)]
    pub fn is_static(&self) -> bool {
        let is_file =
            |kind: &HostUse| matches!(kind, HostUse::Script | HostUse::Stylesheet | HostUse::Media);
        self.secure && self.kinds.iter().all(is_file)
    }

    /// What it was asked for, as in `api, script`.
    #[doc(hidden)]
    pub fn uses(&self) -> String {
        self.kinds.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }

    /// One entry for each host, in the order of their names.
    #[doc(hidden)]
    pub fn merge(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        fn join<T: Ord>(list: &mut Vec<T>, more: Vec<T>, most: usize) {
            list.extend(more);
            list.sort();
            list.dedup();
            list.truncate(most);
        }
        let mut hosts = std::collections::BTreeMap::new();
        for Self { host, kinds, secure, examples, asked_by } in all {
            let known =
                hosts.entry(host.clone()).or_insert(Self { host, secure, ..Self::default() });
            known.secure &= secure;
            join(&mut known.kinds, kinds, usize::MAX);
            join(&mut known.examples, examples, MAX_EXAMPLES);
            join(&mut known.asked_by, asked_by, MAX_EXAMPLES);
        }
        hosts.into_values().collect()
    }
}
