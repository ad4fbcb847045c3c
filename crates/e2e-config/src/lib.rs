//! The agent-e2e site file: its types, templates, URL patterns and JSON Schema, and how it is read,
//! written and merged.
//!
//! It knows nothing of browsers or of the home folder.

mod access_rules;
mod account;
mod act;
mod address;
mod assertion;
mod bounds;
mod building;
mod calc;
mod checks;
mod cleanup;
mod container;
mod deployment;
mod describe;
mod edit;
mod error;
mod expansion;
mod files;
mod grouping;
mod host;
mod js_regex;
mod known_issue;
mod layout;
mod list;
mod merge;
mod named_schemas;
mod network;
mod pattern;
mod policy;
mod problem;
mod read;
mod request;
mod request_rules;
mod role;
mod rules;
mod schema;
mod screen;
mod script;
mod shape;
mod site;
mod step;
mod step_rules;
mod syntax;
mod target;
mod template;
mod tests_of_site;

pub use account::{Account, AuthSource, Disproof, Fanout, Login, Plaintext, RuntimeAuth};
pub use act::{Cache, CacheMode, Param};
pub use address::SiteUrlError;
pub use assertion::Assertion;
pub use checks::{DataRequest, Symptom};
pub use cleanup::Cleanup;
pub use deployment::UnknownEnvironment;
pub use error::ConfigError;
pub use host::DomainPolicy;
pub use known_issue::{FaultKind, KnownIssue};
pub use list::{SortOrder, Take, ValueKind};
pub use network::{ApiSuccess, SafeRequest};
pub use pattern::UrlPattern;
pub use policy::{ActionKind, ActionPolicy};
pub use request::{Capture, Cast, Check, Conversion, Poll, Request, Style};
pub use schema::{page_file_schema, script_schema, site_schema};
pub use screen::{Device, Viewport};
pub use script::{SCRIPT_VERSION, Script, ScriptParam};
pub use site::{Environment, FORMAT_VERSION, Interaction, Isolation, Page, SiteConfig};
pub use step::{DialogAnswer, Step, StorageArea};
pub use target::{Target, TextMatch};

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    account::{ANONYMOUS, DEFAULT_ACCOUNT, is_plain_name},
    act::with_params,
    address::{is_private_host, is_this_machine, parse_site_url, site_id_for},
    calc::compare_numbers,
    checks::Offer,
    edit::render,
    files::SiteFiles,
    host::{HostError, HostPattern},
    layout::lay_out,
    merge::{Merged, merge},
    named_schemas::{SCHEMA_PREFIX, schemas_used_by},
    read::{
        MAX_FILE_BYTES, MAX_NESTING, check_json_limits, decode, line_of_test, parse_json, read_text,
    },
    request_rules::{parse_json_path, selects_several},
    role::is_aria_role,
    screen::Screen,
    template::{
        Placeholder, TemplateError, asks_for_password, asks_for_secret, escape_template, expand,
        expand_json, spelled,
    },
};
