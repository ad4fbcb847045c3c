//! The hosts that a site's pages may reach.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::SiteConfig;
use crate::describe::Quoted;

/// A host with any port, a `host:port`, or `*.example.com` for every host below a domain.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostPattern {
    below: bool,
    host: String,
    port: Option<u16>,
}

/// Why a text is not a [`HostPattern`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; write a host such as {}, a host:port, or *.example.com", Quoted(.example))]
pub struct HostError {
    cause: &'static str,
    example: String,
}

/// What becomes of a blocked host that serves only static files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DomainPolicy {
    /// It is added to `allowedDomains` if it uses HTTPS, except in CI.
    #[default]
    AutoStatic,
    /// It waits for approval like any other.
    Manual,
}

impl HostPattern {
    /// A URL's host, with its port unless that is the scheme's usual one.
    #[doc(hidden)]
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { below: false, host: name_in(url)?.to_owned(), port: url.port() })
    }

    /// Whether a URL is at this host.
    #[doc(hidden)]
    pub fn covers(&self, url: &Url) -> bool {
        name_in(url).is_some_and(|host| self.covers_name(host))
            && self.port.is_none_or(|port| Some(port) == url.port_or_known_default())
    }

    /// Whether it covers everything that another pattern does.
    #[doc(hidden)]
    pub fn includes(&self, other: &Self) -> bool {
        let same = (self.below, &self.host) == (other.below, &other.host);
        (same || (self.covers_name(&other.host) && (self.below || !other.below)))
            && (self.port.is_none() || self.port == other.port)
    }

    /// The host's name, unless the pattern stands for many.
    #[doc(hidden)]
    pub fn name(&self) -> Option<&str> {
        (!self.below).then_some(&self.host)
    }

    fn covers_name(&self, host: &str) -> bool {
        let rest = host.strip_suffix(&self.host);
        rest.is_some_and(|rest| if self.below { rest.ends_with('.') } else { rest.is_empty() })
    }
}

fn name_in(url: &Url) -> Option<&str> {
    Some(url.host_str()?.trim_end_matches('.'))
}

impl FromStr for HostPattern {
    type Err = HostError;

    fn from_str(text: &str) -> Result<Self, HostError> {
        let error = |cause| HostError { cause, example: "cdn.example.com".to_owned() };
        let text = text.trim();
        if text.contains(['/', '\\', '@', '?', '#']) {
            let error = error("a host has no scheme and no path");
            let host = Url::parse(text).ok().and_then(|url| Self::of(&url));
            return Err(
                host.map_or(error.clone(), |host| HostError { example: host.to_string(), ..error })
            );
        }
        let (below, rest) = text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
        let (name, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            Some((name, port)) => match port.parse() {
                Ok(port @ 1..) => (name, Some(port)),
                _ => return Err(error("the port is not a number from 1 to 65535")),
            },
            None => (rest, None),
        };
        if name.contains('*') {
            return Err(error(
                "a * can stand only before a domain, and no entry allows every host",
            ));
        }
        let is_label = |label: &str| {
            !label.is_empty()
                && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        match Host::parse(name.trim_end_matches('.')) {
            Ok(Host::Domain(name)) if !name.split('.').all(is_label) => {
                Err(error("not a host's name"))
            }
            Ok(Host::Domain(name)) if below && is_public_top_level(&name) => {
                Err(error("this would allow a whole top-level domain"))
            }
            Ok(Host::Ipv4(_) | Host::Ipv6(_)) if below => {
                Err(error("an address has no hosts below it"))
            }
            Ok(host) => Ok(Self { below, host: host.to_string(), port }),
            Err(_) => Err(error("not a host's name")),
        }
    }
}

fn is_public_top_level(name: &str) -> bool {
    let is_suffix = psl::suffix(name.as_bytes()).is_some_and(|suffix| {
        suffix.as_bytes() == name.as_bytes() && suffix.typ() != Some(psl::Type::Private)
    });
    is_suffix
        && Url::parse(&format!("http://a.{name}")).is_ok_and(|url| !crate::is_private_host(&url))
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.below { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl SiteConfig {
    /// The hosts that pages may reach. The site's own origins are always among them.
    #[doc(hidden)]
    pub fn allowed_hosts(&self) -> Vec<HostPattern> {
        let origins = self.site_origins();
        let own = origins.iter().filter_map(|origin| {
            let url = Url::parse(&origin.ascii_serialization()).ok()?;
            let port = self.allowed_domains.as_ref().and(url.port_or_known_default());
            Some(HostPattern { port, ..HostPattern::of(&url)? })
        });
        let mut hosts = patterns(self.allowed_domains.as_deref().unwrap_or_default());
        for host in own {
            if !hosts.iter().any(|known| known.includes(&host)) {
                hosts.push(host);
            }
        }
        hosts
    }

    /// Whether a host is allowed already.
    #[doc(hidden)]
    pub fn allows_host(&self, host: &HostPattern) -> bool {
        self.allowed_hosts().iter().any(|known| known.includes(host))
    }

    /// Whether `rejectedDomains` covers a host.
    #[doc(hidden)]
    pub fn rejects_host(&self, host: &HostPattern) -> bool {
        patterns(&self.rejected_domains).iter().any(|known| known.includes(host))
    }

    /// Adds a host to `allowedDomains`, and says whether it was missing.
    #[doc(hidden)]
    pub fn allow_host(&mut self, host: &HostPattern) -> bool {
        self.rejected_domains.retain(|entry| entry.parse().as_ref() != Ok(host));
        let is_new = !self.allows_host(host);
        if is_new {
            let so_far = self.allowed_hosts().iter().map(ToString::to_string).collect();
            self.allowed_domains.get_or_insert(so_far).push(host.to_string());
        }
        is_new
    }

    /// Moves a host to `rejectedDomains`.
    #[doc(hidden)]
    pub fn reject_host(&mut self, host: &HostPattern) {
        if !self.rejects_host(host) {
            self.forget_host(host);
            self.rejected_domains.push(host.to_string());
        }
    }

    /// Takes a host out of both lists, and says whether it was in one.
    #[doc(hidden)]
    pub fn forget_host(&mut self, host: &HostPattern) -> bool {
        let before = (self.allowed_domains.clone(), self.rejected_domains.clone());
        for list in self.allowed_domains.iter_mut().chain([&mut self.rejected_domains]) {
            list.retain(|entry| !entry.parse().is_ok_and(|entry| host.includes(&entry)));
        }
        self.allowed_domains.take_if(|list| list.is_empty());
        before != (self.allowed_domains.clone(), self.rejected_domains.clone())
    }
}

fn patterns(list: &[String]) -> Vec<HostPattern> {
    list.iter().filter_map(|entry| entry.parse().ok()).collect()
}
