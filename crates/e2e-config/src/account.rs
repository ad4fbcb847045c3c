//! What a site file says about logging in. It refers to secrets, and is not meant to hold any.

use std::fmt;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SiteConfig, Step};

/// The name of the account that `auth` describes.
pub const DEFAULT_ACCOUNT: &str = "default";
/// The name of the account that is signed out.
pub const ANONYMOUS: &str = "anonymous";

/// Where the site's login is. It holds no credentials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Login {
    /// A page that shows the login form, redirects to it or links to it. The default is the start page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What to do on that page, instead of finding and completing a form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

/// Where an account's login is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Account {
    /// What is stored for it. Without this, the login must come from flags or the environment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<AuthSource>,
    /// For the source `session`: its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For the source `profile`: the Chrome profile's name or path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// Moved into the vault, and out of this file, by the next command that opens the site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub username: Option<Plaintext>,
    /// Moved into the vault, and out of this file, by the next command that opens the site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<Plaintext>,
    /// Moved into the vault, and out of this file, by the next command that opens the site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totp_secret: Option<Plaintext>,
}

/// A secret that should not stay in the file.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Plaintext(String);

impl Plaintext {
    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Plaintext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// What is stored for an account.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AuthSource {
    /// A username and password, encrypted.
    Vault,
    /// Cookies, web storage and IndexedDB, encrypted.
    State,
    /// A named state that is refreshed after each run.
    Session,
    /// A Chrome profile, of which only copies are used.
    Profile,
}

/// How tests share one login.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fanout {
    /// Each test gets a copy of one session's cookies and storage.
    RunState,
    /// The run logs in to a profile of its own, and each worker gets a copy of that.
    RunProfile,
    /// Each worker gets a copy of the user's profile.
    PerSessionProfile,
    /// The tests take turns in one session.
    SharedSession,
}

/// What runs have found out about sharing the login. The tool writes it; delete it to start again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RuntimeAuth {
    /// What was tried first.
    pub planned_fanout: Fanout,
    /// What worked.
    pub actual_fanout: Fanout,
    /// What did not work, and is not tried again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disproved: Vec<Disproof>,
}

impl RuntimeAuth {
    /// One with only what is required.
    pub fn new(planned_fanout: Fanout, actual_fanout: Fanout) -> Self {
        Self { planned_fanout, actual_fanout, disproved: Vec::new() }
    }
}

/// A way of sharing the login that did not work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Disproof {
    /// The way.
    pub fanout: Fanout,
    /// What was seen.
    pub reason: String,
}

impl Disproof {
    /// One with only what is required.
    pub fn new(fanout: Fanout, reason: String) -> Self {
        Self { fanout, reason }
    }
}

impl fmt::Display for AuthSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Fanout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Whether a text can name an account, a session or an environment. Such names become part of the
/// names of environment variables.
pub fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}

impl SiteConfig {
    /// What the file says about an account.
    #[doc(hidden)]
    pub fn account(&self, name: &str) -> Option<&Account> {
        if name == DEFAULT_ACCOUNT { self.auth.as_ref() } else { self.accounts.get(name) }
    }

    /// Replaces what the file says about an account.
    #[doc(hidden)]
    pub fn set_account(&mut self, name: &str, account: Account) {
        match name {
            DEFAULT_ACCOUNT => self.auth = Some(account),
            _ => drop(self.accounts.insert(name.to_owned(), account)),
        }
    }

    /// The default account's name, followed by those in `accounts`.
    #[doc(hidden)]
    pub fn account_names(&self) -> impl Iterator<Item = &str> {
        [DEFAULT_ACCOUNT].into_iter().chain(self.accounts.keys().map(String::as_str))
    }

    /// Whether an account's tests must not run signed out.
    #[doc(hidden)]
    pub fn needs_login(&self, account: &str) -> bool {
        match account {
            ANONYMOUS => false,
            DEFAULT_ACCOUNT => self.login.is_some() || self.auth.is_some(),
            _ => true,
        }
    }

    /// Where logging in starts.
    #[doc(hidden)]
    pub fn login_path(&self) -> &str {
        self.login.as_ref().and_then(|login| login.path.as_deref()).unwrap_or(self.start_path())
    }
}
