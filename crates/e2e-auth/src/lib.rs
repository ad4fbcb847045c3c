//! Logging in once, and handing the login to other sessions.
//!
//! The crate does not know what a test is.

mod error;
mod form;
mod gate;
mod login;
mod message;
mod state;

pub use e2e_steps::Credentials;
pub use error::LoginError;
pub use form::shows_login_form;
pub use login::log_in;
pub use state::LoginState;
