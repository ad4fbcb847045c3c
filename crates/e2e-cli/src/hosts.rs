//! The blocked hosts that wait for a decision, kept from one command to the next.

use e2e_config::SiteConfig;
use e2e_reporter::{count, inert_line};
use e2e_result::BlockedHost;
use e2e_store::{Home, read_text, write_if_changed};
use serde::{Deserialize, Serialize};

use crate::exit::Outcome;
use crate::visit::Visit;

const VERSION: u32 = 1;
const MOST_KEPT: usize = 200;

#[derive(Default, Serialize, Deserialize)]
struct Candidates {
    version: u32,
    hosts: Vec<BlockedHost>,
}

pub(crate) fn is_undecided(blocked: &BlockedHost, site: &SiteConfig) -> bool {
    blocked.host.parse().is_ok_and(|host| !site.allows_host(&host) && !site.rejects_host(&host))
}

/// A file that cannot be read loses nothing: the next run finds the hosts again.
pub(crate) fn candidates(home: &Home, site: &SiteConfig) -> Outcome<Vec<BlockedHost>> {
    let text = read_text(&home.blocked_hosts_file(&site.id)?)?.unwrap_or_default();
    let mut hosts = serde_json::from_str::<Candidates>(&text).unwrap_or_default().hosts;
    hosts.retain(|host| is_undecided(host, site));
    Ok(hosts)
}

/// What a host was asked for, and by whom.
pub(crate) fn evidence(host: &BlockedHost) -> String {
    let head =
        format!("{} was asked for {}, by {}", host.host, host.uses(), host.asked_by.join(", "));
    let examples = host.examples.iter().map(|url| format!("  {url}"));
    [head].into_iter().chain(examples).map(|line| inert_line(&line) + "\n").collect()
}

impl Visit<'_> {
    /// Keeps blocked hosts for `allowed-domains`, and says how to decide about them.
    pub(crate) fn note_blocked(&self, blocked: &[BlockedHost]) {
        if blocked.is_empty() {
            return;
        }
        let keep = || -> Outcome<()> {
            let mut hosts = BlockedHost::merge(
                candidates(&self.home, &self.site.config)?.into_iter().chain(blocked.to_vec()),
            );
            hosts.truncate(MOST_KEPT);
            let text = serde_json::to_string_pretty(&Candidates { version: VERSION, hosts })
                .unwrap_or_default();
            write_if_changed(&self.home.blocked_hosts_file(&self.site.config.id)?, &(text + "\n"))?;
            Ok(())
        };
        if let Err(fatal) = keep() {
            self.progress.warn(&fatal.error.to_string());
        }
        let named: Vec<_> =
            blocked.iter().take(5).map(|host| format!("{} ({})", host.host, host.uses())).collect();
        self.progress.note(&format!(
            "Blocked {}: {}{}. See `agent-e2e allowed-domains inspect {}`.",
            count(blocked.len(), "host"),
            named.join(", "),
            if blocked.len() > named.len() { " and others" } else { "" },
            self.site.argument(&self.home)
        ));
    }
}
