//! Chromium over the DevTools protocol: launch it, open isolated sessions, find elements, act on
//! them, watch the network and stop requests.
//!
//! The crate knows nothing of tests or logins, and shows no protocol types.
//!
//! It serves agent-e2e's other crates, and promises only what `e2e-runner` re-exports.

mod boundary;
mod browser;
mod connection;
mod discover;
mod endpoint;
mod error;
#[cfg(feature = "install")]
mod install;
mod intercept;
mod platform;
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
pub use error::BrowserError;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    discover::find_browser,
    endpoint::endpoint_name,
    intercept::{
        Alteration, BasicAuth, Guard, IncomingResponse, OutgoingRequest, ResponseHook, Rewrite,
    },
    profile::{Profile, ProfileError},
    running::{debugging_addresses, state_in_running_browser},
    session::{
        Action, ActionError, ActionLog, Attempt, Bounds, Condition, ConsoleMessage, Dialog,
        DialogPolicy, Document, Download, DownloadState, Drawing, DrawnText, Element,
        ElementReading, Exchange, Frame, Journal, Mock, OutOfBounds, PageIdentity, PageScript,
        Permanence, Picture, RemoteInput, Replica, ReplicaDocument, Request, RequestFilter,
        RequestKind, Resource, ScriptError, Session, SessionOptions, SettleLimits, Settled,
        Snapshot, StyledNames, TextPlace, Trace, UrlFilter, View,
    },
    state::{Cookie, OriginStorage, StorageEntry, StorageState, StoredCookie},
    tls::prepare_tls,
};
#[cfg(feature = "install")]
#[doc(hidden)]
pub use install::{InstallError, InstallOptions, install};
