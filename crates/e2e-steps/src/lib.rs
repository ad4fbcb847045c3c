//! The one executor: it does a step or checks assertions on a page or over HTTP, under the site's
//! policies.
//!
//! The crate does not know how to log in, or which test runs when.

mod call;
mod capture;
mod check;
mod credentials;
mod executor;
mod guard;
mod heal;
mod health;
mod hosts;
mod http;
mod operation;
mod outgoing;
mod policy;
mod risk;
mod scope;
mod scripts;
mod secrets;
mod stop;
mod values;

pub use call::Call;
pub use credentials::{BadTotpSecret, Credentials};
pub use executor::Executor;
pub use guard::WriteGuard;
pub use heal::fallbacks;
pub use health::{fault_of, faults_in};
pub use hosts::{allow_static_hosts, blocked_hosts};
pub use http::Http;
pub use operation::{operation_in, operation_of};
pub use policy::Confirmer;
pub use risk::{Risk, risk_of_label, risk_of_url, words_of};
pub use scope::{SiteScope, session_options};
pub use scripts::Scripts;
pub use secrets::{Secrets, is_secret_name};
pub use values::Values;
