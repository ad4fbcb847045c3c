//! The site, its pages and their interactions.

use std::collections::BTreeMap;
use std::time::Duration;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::{Origin, Url};

use crate::{
    Account, ActionKind, ActionPolicy, ApiSuccess, Assertion, Cache, Cleanup, DataRequest, Device,
    DomainPolicy, KnownIssue, Login, RuntimeAuth, SafeRequest, Step, Symptom, UrlPattern, Viewport,
};

/// The version of the site file format that this release reads and writes.
pub const FORMAT_VERSION: u32 = 1;

/// A day. Deadlines are added to the clock, which a huge value would overflow.
const LONGEST_TIMEOUT_MS: u64 = 86_400_000;

/// A site and its tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct SiteConfig {
    /// Where an editor finds this file's JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The version of the file format.
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    pub version: u32,
    /// The site's name in commands and in the home folder.
    #[schemars(pattern("^[^/]+$"))]
    pub id: String,
    /// What every `path` is appended to, such as `https://shop.example.com`.
    pub base_url: String,
    /// Further origins that belong to the site, by name, such as `{"api": "https://api.example.com"}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<String, String>,
    /// Sent with each `request` step to the site's own origins. Refer to a secret, as in `Bearer ${env.TOKEN}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Further headers for one of the `origins`, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origin_headers: BTreeMap<String, BTreeMap<String, String>>,
    /// Puts every test, hook and script under the write guard.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// Other deployments of the site, by the name that `--env` takes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environments: BTreeMap<String, Environment>,
    /// Where exploring starts. The default is the first page's path, or `/`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_path: Option<String>,
    /// Says that the tests need a login, and where to find it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login: Option<Login>,
    /// Where the default account's login is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Account>,
    /// Further accounts, by the name that `as` takes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub accounts: BTreeMap<String, Account>,
    /// What runs have found out about sharing the login. The tool writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime_auth: Option<RuntimeAuth>,
    /// The hosts that pages may reach: `host` with any port, `host:port` or `*.example.com`. The default is the site's own hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub allowed_domains: Option<Vec<String>>,
    /// Blocked hosts that are not suggested again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected_domains: Vec<String>,
    /// What becomes of a blocked host that serves only static files. The default is `auto-static`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed_domain_policy: Option<DomainPolicy>,
    /// Limits on what tests and exploring may do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action_policy: Option<ActionPolicy>,
    /// The kinds of action that need a person's yes. With no terminal they are refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirm_actions: Vec<ActionKind>,
    /// Milliseconds allowed for one step or one group of assertions. The default is 5000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = LONGEST_TIMEOUT_MS))]
    pub timeout_ms: Option<u64>,
    /// Milliseconds allowed for loading a page. The default is 30000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = LONGEST_TIMEOUT_MS))]
    pub navigation_timeout_ms: Option<u64>,
    /// The browser's language, such as `zh-CN`. The default is `en-US`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub locale: Option<String>,
    /// The browser's time zone, such as `Asia/Shanghai`. The default is `UTC`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub timezone: Option<String>,
    /// The kind of device. The default is `desktop`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// The size of the page. The default is the device's: for a desktop, 1280 by 800.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    /// How tests are kept apart. The default is `reset`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    /// Accepts a certificate that cannot be verified. Anyone on the network could then pose as the site.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_certificate_errors: bool,
    /// How to tell success from failure in an API that answers both with HTTP 200.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_success: Option<ApiSuccess>,
    /// Requests that are not waited for, such as a long poll.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub background_requests: Vec<UrlPattern>,
    /// Requests that only read although their method says otherwise. The write guard lets them through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub safe_requests: Vec<SafeRequest>,
    /// If given, exploring opens only the start page and the pages at or below these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<UrlPattern>,
    /// Exploring never opens the pages at or below these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<UrlPattern>,
    /// Faults that fail no test of the site.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "crate::known_issue::known_issues"
    )]
    pub known_issues: Vec<KnownIssue>,
    /// How the recordings of `act` steps are used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<Cache>,
    /// Whether page content reaches a model between markers that a page cannot forge. The default is true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_boundaries: Option<bool>,
    /// The most characters of page content that a model gets at once. The default is 12000.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 500, max = 1_000_000))]
    pub max_output: Option<usize>,
    /// Steps that run once, before all tests. They may write, and every test can use what they capture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Step>,
    /// Steps that run once, after all tests, however those ended. They may write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Step>,
    /// Files with further pages, such as `shop/orders.json`. Their paths start from this file's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = crate::files::MOST_PAGE_FILES))]
    #[setters(skip)]
    pub(crate) page_files: Vec<String>,
    /// The pages to test.
    pub pages: Vec<Page>,
    /// JSON Schemas by name, to which the `schema` of a request's assertion refers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub schemas: BTreeMap<String, Map<String, Value>>,
    /// The values of `baseUrl` that an environment or another base URL has replaced. No file has it.
    #[doc(hidden)]
    #[serde(skip)]
    #[setters(skip)]
    pub replaced_base_urls: Vec<String>,
}

impl SiteConfig {
    /// The time allowed for one step or one group of assertions.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(5_000))
    }

    /// The time allowed for loading a page.
    pub fn navigation_timeout(&self) -> Duration {
        Duration::from_millis(self.navigation_timeout_ms.unwrap_or(30_000))
    }

    /// The browser's language.
    pub fn locale(&self) -> &str {
        self.locale.as_deref().unwrap_or("en-US")
    }

    /// The browser's time zone.
    pub fn timezone(&self) -> &str {
        self.timezone.as_deref().unwrap_or("UTC")
    }

    /// The most characters of page content that a model gets at once.
    #[doc(hidden)]
    pub fn max_output(&self) -> usize {
        self.max_output.unwrap_or(12_000)
    }

    /// Where exploring starts.
    #[doc(hidden)]
    pub fn start_path(&self) -> &str {
        // A hook may capture what a path needs, and itself starts here.
        let first = self
            .pages
            .first()
            .map(|page| page.path.as_str())
            .filter(|path| !path.contains("${vars."));
        self.start_path.as_deref().or(first).unwrap_or("/")
    }

    /// Appends `path` to `baseUrl`. A whole `http://` or `https://` URL is taken as it is.
    #[doc(hidden)]
    pub fn url_of(&self, path: &str) -> Result<Url, url::ParseError> {
        let path = path.trim();
        let is_web = |scheme: &str| {
            scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
        };
        if path.split_once("://").is_some_and(|(scheme, _)| is_web(scheme)) {
            return Url::parse(path);
        }
        let is_suffix = path.is_empty() || path.starts_with(['#', '?']);
        let slash = if is_suffix || path.starts_with('/') { "" } else { "/" };
        Url::parse(&format!("{}{slash}{path}", self.base_url.trim().trim_end_matches('/')))
    }

    /// The same for one of the `origins`, or with none for `baseUrl`. `None` if that gives no URL.
    #[doc(hidden)]
    pub fn url_at(&self, origin: Option<&str>, path: &str) -> Option<Url> {
        let base_url = origin.map_or(Some(&self.base_url), |name| self.origins.get(name))?.clone();
        Self { base_url, ..Self::default() }.url_of(path).ok()
    }

    /// The origins that belong to the site, each once: that of `baseUrl`, then those of `origins`.
    #[doc(hidden)]
    pub fn site_origins(&self) -> Vec<Origin> {
        let mut origins = Vec::new();
        for url in [&self.base_url]
            .into_iter()
            .chain(self.origins.values())
            .filter_map(|text| Url::parse(text).ok())
        {
            if !origins.contains(&url.origin()) {
                origins.push(url.origin());
            }
        }
        origins
    }
}

/// Another deployment of the site.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Environment {
    /// Replaces the site's `baseUrl`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// Replaces the site's `origins` of the same names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<String, String>,
    /// Replaces the site's `headers` of the same names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Replaces the site's `originHeaders` for the same origins.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub origin_headers: BTreeMap<String, BTreeMap<String, String>>,
    /// The kind of device there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// The size of the page there. The default is the device's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    /// Puts every test, hook and script under the write guard there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

/// How tests are kept apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Isolation {
    /// A tab is emptied and used again, which keeps static files cached.
    Reset,
    /// Each test gets a new browser context.
    Fresh,
}

/// One page. With assertions, it is the test named by its `id`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Page {
    /// The page's name, unique in the site.
    #[schemars(pattern("^[^/]+$"))]
    pub id: String,
    /// What its test checks, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Appended to `baseUrl`. It may hold a query, a `#/route` and templates.
    pub path: String,
    /// The reason to skip this page and its interactions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The account for this page and its interactions: a name from `accounts`, `default` or `anonymous`.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// Words by which `--tag` selects this page and its interactions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The kind of device for this page and its interactions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// The size of the page for this page and its interactions. The default is the device's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    /// Puts the page's test under the write guard. An interaction has its own `readOnly`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// Steps that run before each test of this page, in its session. They may write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Step>,
    /// Steps that run after each test of this page, a failed one too. They may write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Step>,
    /// Steps that lead from `path` to the page, such as a click on the first row of a list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open: Vec<Step>,
    /// Says that `open` clicks the first link of a kind only to reach some record. If that record lacks what a read-only test needs, the next ones are tried.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_record: bool,
    /// What must hold once the page is open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Assertion>,
    /// The requests for data that must not fail in the page's test. An interaction has its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub data_requests: Vec<DataRequest>,
    /// What fails this one test if the page shows it at the end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_not_show: Vec<Symptom>,
    /// For the symptom `unstyled`: for each stylesheet, a few classes, ids, tags or variables that only it styles, such as `.toolbar, #filters`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub styled: Vec<String>,
    /// Faults that fail neither the page nor its interactions.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "crate::known_issue::known_issues"
    )]
    pub known_issues: Vec<KnownIssue>,
    /// Tests that each start from a fresh load of the page.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub interactions: Vec<Interaction>,
}

/// Something to do on a page. It is the test `PAGE/ID`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Interaction {
    /// The interaction's name, unique in its page.
    #[schemars(pattern("^[^/]+$"))]
    pub id: String,
    /// What it checks, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The reason to skip this test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The account for this test. The default is its page's.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// Words by which `--tag` selects this test, besides its page's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The kind of device for this test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// The size of the page for this test. The default is the device's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub viewport: Option<Viewport>,
    /// Makes one test for each of these objects, with its fields as `${vars.NAME}`. They are the tests `PAGE/ID/1`, `PAGE/ID/2` and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1))]
    pub each: Vec<Map<String, Value>>,
    /// The numbers of the rows of `each` that a selection has left out. No file has it.
    #[serde(skip)]
    #[setters(skip)]
    pub(crate) rows_left_out: Vec<usize>,
    /// Puts the test under the write guard. Without it, the test may write.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// What must hold after the steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Assertion>,
    /// How to remove the records that it makes. With this, the test has a `${vars.marker}` to put into them, and runs alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cleanup: Vec<Cleanup>,
    /// After the test, however it ended, deletes each record that its requests made, by their `deleteAt`. With this, the test runs alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remove_records: bool,
    /// The requests for data that must not fail in this test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub data_requests: Vec<DataRequest>,
    /// What fails this one test if the page shows it at the end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_not_show: Vec<Symptom>,
    /// Faults that do not fail this test.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "crate::known_issue::known_issues"
    )]
    pub known_issues: Vec<KnownIssue>,
}
