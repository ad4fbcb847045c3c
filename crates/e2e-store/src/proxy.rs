//! The hosts that the settings of Windows or macOS keep away from the system's proxy.
//!
//! Our HTTP libraries read that proxy, but none of its exceptions on macOS and only some on Windows.
//! The rules are a browser's: <https://chromium.googlesource.com/chromium/src/+/HEAD/net/docs/proxy.md#Proxy-bypass-rules>.

use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};
use wildmatch::WildMatch;

use crate::platform;

/// The rule for every host name that has no dot.
const PLAIN_NAMES: &str = "<local>";
const PROXY_VARIABLES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];

/// Whether the system's settings say to reach an address with no proxy. They say nothing about a proxy
/// that a variable names.
pub fn is_proxy_exception(url: &Url) -> bool {
    static RULES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match PROXY_VARIABLES.iter().any(|name| is_set(name) || is_set(&name.to_uppercase())) {
            true => Vec::new(),
            false => rules_in(&platform::proxy_exceptions()),
        }
    });
    RULES.iter().any(|rule| covers(rule, url))
}

/// The rules in a list as Windows keeps it, or in what `scutil --proxy` prints on macOS.
fn rules_in(settings: &str) -> Vec<String> {
    if !settings.starts_with("<dictionary>") {
        return settings.split([';', ',', ' ', '\n']).map(str::to_lowercase).collect();
    }
    // What is indented further belongs to one network interface.
    let lines = || settings.lines().filter_map(|line| line.strip_prefix("  "));
    let listed = lines().skip_while(|line| !line.starts_with("ExceptionsList")).skip(1);
    let listed = listed.map_while(|line| Some(line.split_once(" : ")?.1.to_lowercase()));
    let skips_plain_names = lines().any(|line| line == "ExcludeSimpleHostnames : 1");
    listed.chain(skips_plain_names.then(|| PLAIN_NAMES.to_owned())).collect()
}

fn covers(rule: &str, url: &Url) -> bool {
    let (scheme, rule) = rule.trim().split_once("://").unwrap_or((url.scheme(), rule.trim()));
    let address = match url.host() {
        _ if scheme != url.scheme() => return false,
        Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
        _ => None,
    };
    let host = url.host_str().unwrap_or_default();
    if rule == PLAIN_NAMES {
        return address.is_none() && !host.contains('.');
    }
    if let Some(network) = network_in(rule) {
        return address.is_some_and(|address| network.contains(&address));
    }
    let pattern =
        WildMatch::new(&format!("{}{rule}", if rule.starts_with('.') { "*" } else { "" }));
    let port = url.port_or_known_default().unwrap_or_default();
    pattern.matches(host) || (rule.contains(':') && pattern.matches(&format!("{host}:{port}")))
}

/// macOS leaves out the zeros at the end, as in `169.254/16`.
fn network_in(rule: &str) -> Option<IpNet> {
    let (start, bits) = rule.split_once('/')?;
    let zeros = ".0".repeat(3_usize.saturating_sub(start.matches('.').count()));
    rule.parse().or_else(|_| format!("{start}{zeros}/{bits}").parse()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn direct<'a>(settings: &str, urls: &[&'a str]) -> Vec<&'a str> {
        let rules = rules_in(settings);
        let is_direct = |url: &&str| rules.iter().any(|rule| covers(rule, &url.parse().unwrap()));
        urls.iter().copied().filter(is_direct).collect()
    }

    #[test]
    fn the_exceptions_of_windows_have_wildcards_ports_and_plain_names() {
        let settings = "172.2*; *.Corp.example;oa.example:8080;https://*shop.example;<local>;";
        let covered = [
            "http://172.21.0.4/",
            "https://erp.corp.example/",
            "http://oa.example:8080/",
            "https://myshop.example/",
            "http://intranet/",
        ];
        let others = [
            "http://172.31.0.4/",
            "https://corp.example/",
            "http://oa.example/",
            "http://myshop.example/",
            "http://[fd00::1]/",
        ];
        assert_eq!(direct(settings, &[covered, others].concat()), covered);
    }

    #[test]
    fn the_exceptions_of_macos_have_short_networks_and_leave_out_those_of_one_interface() {
        let settings = "<dictionary> {
  ExceptionsList : <array> {
    0 : *.local
    1 : 169.254/16
    2 : .corp.example
    3 : fd00::/8
  }
  ExcludeSimpleHostnames : 1
  HTTPProxy : proxy.example
  __SCOPED__ : <dictionary> {
    en0 : <dictionary> {
      ExceptionsList : <array> {
        0 : scoped.example
      }
    }
  }
}";
        let covered = [
            "http://nas.local/",
            "http://169.254.3.4/",
            "https://erp.corp.example/",
            "http://[fd00::1]/",
            "http://intranet/",
        ];
        let others = ["http://169.253.3.4/", "http://proxy.example/", "http://scoped.example/"];
        assert_eq!(direct(settings, &[&covered[..], &others].concat()), covered);
        assert_eq!(direct("<dictionary> {\n  HTTPEnable : 0\n}", &covered), [""; 0]);
    }
}
