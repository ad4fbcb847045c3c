//! `allowed-domains`

use e2e_config::{HostPattern, SiteConfig};
use e2e_store::Home;
use serde_json::json;

use crate::args::{DomainsCommand, Hosts};
use crate::exit::{Exit, Outcome};
use crate::site::Site;
use crate::{asking, hosts, output, saving};

pub(crate) fn domains(command: DomainsCommand) -> Outcome<()> {
    let home = Home::discover()?;
    match command {
        DomainsCommand::Inspect { hosts, json } => inspect(&home, &hosts, json),
        DomainsCommand::Approve(mut args) => {
            if args.hosts.is_empty() && asking::can_ask() {
                for blocked in hosts::candidates(&home, &Site::existing(&home, &args.site)?.config)?
                {
                    if asking::about_host(&blocked)? {
                        args.hosts.extend(blocked.host.parse());
                    }
                }
                if args.hosts.is_empty() {
                    return output::print("No host was approved.\n");
                }
            }
            decide(&home, &args, |site, host| {
                Ok(if site.allow_host(host) { "is now allowed" } else { "was allowed already" })
            })
        }
        DomainsCommand::Reject(args) => decide(&home, &args, |site, host| {
            site.reject_host(host);
            stays_blocked(site, host).map(|()| "stays blocked, and is not suggested again")
        }),
        DomainsCommand::Remove(args) => decide(&home, &args, |site, host| {
            match site.forget_host(host) {
            true => stays_blocked(site, host).map(|()| "is blocked, and will be suggested if a page asks for it"),
            false => stays_blocked(site, host).and(Err(Exit::Usage.because(format!(
                "{host} is neither allowed nor rejected. See `agent-e2e allowed-domains inspect {}`.",
                args.site
            )))),
        }
        }),
    }
}

fn stays_blocked(site: &SiteConfig, host: &HostPattern) -> Outcome<()> {
    match site.allowed_hosts().into_iter().find(|allowed| allowed.includes(host)) {
        Some(wider) => Err(Exit::Usage.because(format!(
            "{host} is allowed as part of {wider}, which is the site's own host or an entry of \"allowedDomains\". Nothing was changed; narrow that in the site file."
        ))),
        None => Ok(()),
    }
}

fn decide(
    home: &Home,
    args: &Hosts,
    change: impl Fn(&mut SiteConfig, &HostPattern) -> Outcome<&'static str>,
) -> Outcome<()> {
    let site = Site::existing(home, &args.site)?;
    if args.hosts.is_empty() {
        return Err(Exit::Usage.because(format!(
            "name a host. `agent-e2e allowed-domains inspect {}` lists them.",
            args.site
        )));
    }
    let said: Outcome<String> = saving::edit(home, &site, |site| {
        args.hosts.iter().map(|host| Ok(format!("{host} {}.\n", change(site, host)?))).collect()
    });
    output::print(&said?)
}

fn inspect(home: &Home, args: &Hosts, json: bool) -> Outcome<()> {
    let site = Site::existing(home, &args.site)?;
    let (config, name) = (&site.config, site.argument(home));
    let allowed: Vec<_> = config.allowed_hosts().iter().map(ToString::to_string).collect();
    let mut blocked = hosts::candidates(home, config)?;
    blocked.retain(|each| {
        args.hosts.is_empty()
            || each.host.parse().is_ok_and(|own| args.hosts.iter().any(|host| host.includes(&own)))
    });
    if json {
        let policy = config.allowed_domain_policy.unwrap_or_default();
        let all = json!({"version": 1, "site": config.id, "policy": policy, "allowed": allowed, "rejected": config.rejected_domains, "blockedHosts": blocked});
        return output::json(&all);
    }
    let mut text = format!("Allowed: {}\n", allowed.join(", "));
    if !config.rejected_domains.is_empty() {
        text += &format!("Rejected: {}\n", config.rejected_domains.join(", "));
    }
    text.extend(blocked.iter().map(|host| format!("\n{}", hosts::evidence(host))));
    text += &match blocked.len() {
        0 => "No blocked host waits for a decision.\n".to_owned(),
        _ => {
            format!("\nDecide with `agent-e2e allowed-domains approve {name} HOST`, or `reject`.\n")
        }
    };
    output::print(&text)
}
