//! The GitHub Actions workflow that `init` writes.

use std::collections::BTreeSet;

use e2e_auth::variable_of;
use e2e_config::{ANONYMOUS, DEFAULT_ACCOUNT, SiteConfig};

const TEMPLATE: &str = include_str!("workflow.yml");
/// What begins a line of the Replay step's `env`.
const INDENT: &str = "\n          ";

/// The variables of the default account, and of every other that a site has.
pub(super) fn variables_of(sites: &[SiteConfig]) -> Vec<String> {
    let mut others = BTreeSet::from_iter(sites.iter().flat_map(SiteConfig::account_names));
    others.retain(|name| ![DEFAULT_ACCOUNT, ANONYMOUS].contains(name));
    let each = [DEFAULT_ACCOUNT].into_iter().chain(others).flat_map(|account| {
        ["USERNAME", "PASSWORD", "TOTP_SECRET", "AUTH_STATE"].map(|what| variable_of(account, what))
    });
    let mut seen = BTreeSet::new();
    each.filter(|name| seen.insert(name.clone())).collect()
}

/// A workflow for this release, which takes each variable from the secret of the same name.
pub(super) fn workflow(variables: &[String]) -> String {
    let lines = variables.iter().map(|name| format!("{name}: ${{{{ secrets.{name} }}}}"));
    let text = TEMPLATE.replace("<version>", env!("CARGO_PKG_VERSION"));
    text.replace("<variables>", &Vec::from_iter(lines).join(INDENT))
}

/// Those of the variables that a workflow does not name.
pub(super) fn missing_from(workflow: &str, variables: &[String]) -> Vec<String> {
    variables.iter().filter(|name| !workflow.contains(&format!("{name}:"))).cloned().collect()
}
