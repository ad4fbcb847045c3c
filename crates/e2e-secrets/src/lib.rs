//! An account's credentials, and masking passwords and tokens in any text, however they are spelled.
//!
//! The crate does not know what a step is, how to log in, or where logins are stored.
//!
//! It serves agent-e2e's other crates, and promises only what `e2e-runner` re-exports.

mod credentials;
mod secrets;
mod url_tokens;

pub use credentials::{BadTotpSecret, Credentials};

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    credentials::is_at_one_of,
    secrets::{Secrets, is_a_text, is_secret_name},
    url_tokens::{
        UrlToken, address_variable_for, expand_address, is_url_token, set_variable,
        template_for_address, url_tokens,
    },
};
