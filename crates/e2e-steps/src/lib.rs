//! The one executor: it does a step or checks assertions on a page or over HTTP, under the site's
//! policies.
//!
//! The crate does not know how to log in, or which test runs when. It leaves masking to
//! `e2e-secrets`, and judging what writes to `e2e-guard`.
//!
//! It serves agent-e2e's other crates, and promises only what `e2e-runner` re-exports.

mod call;
mod capture;
mod check;
mod data_faults;
mod downloads;
mod encoding;
mod executor;
mod failure;
mod files;
mod heal;
mod health;
mod hosts;
mod http;
mod lists;
mod marker;
mod outgoing;
mod policy;
mod recheck;
mod scope;
mod scripts;
mod symptoms;
mod timer;
mod values;

pub use e2e_guard::WriteGuard;
pub use e2e_secrets::{BadTotpSecret, Credentials};
pub use marker::Markers;
pub use policy::Confirmer;
pub use scripts::Scripts;

// Only for agent-e2e's other crates.
#[doc(hidden)]
pub use self::{
    call::Call,
    data_faults::{answered_well, describes, graphql_operation},
    downloads::judge_download,
    executor::Executor,
    heal::fallbacks,
    health::{failures_in, fault_of, faults_in},
    hosts::{allow_static_hosts, blocked_hosts},
    http::Http,
    lists::{ROWS_SCRIPT, default_rows, judge_on_list, read_list, read_record},
    scope::{SiteScope, session_options},
    symptoms::{Sighting, SymptomReport, symptom_told_by, symptoms_on},
    timer::StepTimer,
    values::Values,
};
