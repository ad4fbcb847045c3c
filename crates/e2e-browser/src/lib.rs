//! Chromium over the DevTools protocol: launch it, open isolated sessions, find elements, act on
//! them, watch the network and stop requests.
//!
//! The crate knows nothing of tests or logins, and shows no protocol types.

mod browser;
mod connection;
mod discover;
mod error;
mod install;
mod intercept;
mod process;
mod session;
mod transport;

pub use browser::{Browser, LaunchOptions};
pub use error::BrowserError;
pub use install::{InstallError, InstallOptions, install};
pub use intercept::{
    Alteration, BasicAuth, Guard, IncomingResponse, OutgoingRequest, Rewrite, Tamper,
};
pub use session::{
    Action, ActionError, ActionLog, Attempt, Cookie, Dialog, DialogPolicy, Document, Element,
    ElementReading, Frame, Journal, OriginStorage, PageIdentity, PageScript, Patience, Request,
    RequestFilter, RequestKind, ScriptError, Session, SessionOptions, Settled, StorageState,
    UrlFilter,
};
