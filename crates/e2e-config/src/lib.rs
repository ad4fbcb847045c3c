//! The agent-e2e site file: its types, templates, URL patterns and JSON Schema, and how it is read,
//! written and merged.
//!
//! It knows nothing of browsers or of the home folder.

mod address;
mod assertion;
mod describe;
mod expansion;
mod network;
mod pattern;
mod site;
mod step;
mod target;
mod template;

pub use address::{SiteUrlError, is_private_host, parse_site_url, site_id_for};
pub use assertion::Assertion;
pub use network::{ApiSuccess, FaultKind, KnownIssue, SafeRequest};
pub use pattern::UrlPattern;
pub use site::{FORMAT_VERSION, Interaction, Login, Page, SiteConfig, Viewport};
pub use step::{DialogAnswer, Step};
pub use target::{Target, TextMatch};
pub use template::{Placeholder, TemplateError, escape_template, expand};
