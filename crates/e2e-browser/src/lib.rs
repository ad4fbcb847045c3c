//! Chromium over the DevTools protocol: launch it, open isolated sessions, find elements, act on
//! them, watch the network and stop requests.
//!
//! The crate knows nothing of tests or logins, and shows no protocol types.

mod boundary;
mod browser;
mod connection;
mod discover;
mod endpoint;
mod error;
mod install;
mod intercept;
mod process;
mod profile;
mod router;
mod running;
mod scratch;
mod session;
mod state;
mod tls;
mod transport;
mod watchdog;

pub use browser::{Browser, LaunchOptions};
pub use discover::find_browser;
pub use endpoint::endpoint_name;
pub use error::BrowserError;
pub use install::{InstallError, InstallOptions, install};
pub use intercept::{
    Alteration, BasicAuth, Guard, IncomingResponse, OutgoingRequest, Rewrite, Tamper,
};
pub use profile::{Profile, ProfileError};
pub use running::state_in_running_browser;
pub use session::{
    Action, ActionError, ActionLog, Attempt, Dialog, DialogPolicy, Document, Element,
    ElementReading, Exchange, Frame, Journal, OutOfBounds, PageIdentity, PageScript, Patience,
    RemoteInput, Request, RequestFilter, RequestKind, ScriptError, Session, SessionOptions,
    Settled, UrlFilter,
};
pub use state::{Cookie, OriginStorage, StorageEntry, StorageState};
