//! Logging in, keeping logins safely, and sharing one login among many sessions.
//!
//! The crate does not know what a test is.

mod account;
mod by_hand;
mod error;
mod evidence;
mod form;
mod gate;
mod keyring;
mod login;
mod logins;
mod message;
mod source;
mod state;
mod tokens;

pub use account::{Account, Alone, Lease, Receipt, Venue};
pub use by_hand::log_in_by_hand;
pub use e2e_steps::Credentials;
pub use error::LoginError;
pub use form::shows_login_form;
pub use gate::Gate;
pub use keyring::{Given, Keyring, KeyringError, profile_login, read_state, variable_of};
pub use login::log_in;
pub use logins::Logins;
pub use source::{LoginSource, ProfileLogin};
pub use state::{LoginState, StateError};
