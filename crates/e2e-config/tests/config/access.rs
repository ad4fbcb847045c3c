//! Hosts, accounts and environments.

use e2e_config::{HostPattern, SiteConfig};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::sites::seeded;

fn site(keys: &Value) -> Result<SiteConfig, String> {
    let mut site =
        json!({"version": 1, "id": "shop", "baseUrl": "http://shop.example.com:8000", "pages": []});
    site.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    SiteConfig::parse(&site.to_string(), "shop.json")
        .map_err(|error| format!("{}; {}", error.message(), error.help()))
}

#[test]
fn a_pattern_covers_its_hosts_and_no_lookalike() {
    let cases = [
        ("Example.com", "wss://example.com.:9/", "https://a.example.com"),
        ("example.com", "http://example.com", "http://example.com.evil.test"),
        ("example.com:443", "https://example.com", "http://example.com"),
        ("*.example.com", "https://a.b.example.com:8", "https://badexample.com"),
        ("*.example.com:80", "ws://a.example.com", "http://example.com"),
        ("[::1]:81", "http://[0::1]:81", "http://[::1]"),
        ("商店.中国", "http://商店.中国/", "http://商店.中国.test"),
    ];
    for (pattern, inside, outside) in cases {
        let pattern: HostPattern = pattern.parse().unwrap();
        assert_eq!(
            [inside, outside].map(|url| pattern.covers(&url.parse().unwrap())),
            [true, false],
            "{pattern}"
        );
    }
}

#[test]
fn the_sites_own_hosts_are_always_allowed() {
    let hosts = |keys| {
        site(&keys).unwrap().allowed_hosts().iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(
        hosts(json!({"origins": {"api": "https://api.example.com"}})),
        ["shop.example.com", "api.example.com"]
    );
    assert_eq!(
        hosts(json!({"allowedDomains": ["cdn.test"]})),
        ["cdn.test", "shop.example.com:8000"]
    );
}

#[test]
fn what_is_wrong_with_hosts_and_accounts_is_said() {
    let lists = [
        json!([]),
        json!("*"),
        json!([""]),
        json!(["*"]),
        json!(["*.com"]),
        json!(["a.test;*"]),
        json!(["a.test,b.test"]),
        json!(["<local>"]),
        json!(["https://a.test/x"]),
        json!(["a.test:0"]),
    ];
    let others = [
        json!({"accounts": {"anonymous": {}}}),
        json!({"accounts": {"a-b": {}, "A_B": {}}}),
        json!({"accounts": {"审批人": {}}}),
        json!({"accounts": {"boss": {}}, "pages": [{"id": "a", "path": "/", "as": "bos"}]}),
        json!({"auth": {"source": "session"}}),
        json!({"auth": {"source": "vault", "profile": "Work"}}),
        json!({"auth": {"username": "carol"}}),
        json!({"auth": {"password": 90351234}}),
        json!({"auth": {"password": "${env.PASS}"}}),
        json!({"environments": {"sit": {"baseUrl": "sit.test"}}}),
        json!({"actionPolicy": {"deny": ["uplod"]}}),
    ];
    let all = lists.map(|list| json!({"allowedDomains": list})).into_iter().chain(others);
    insta::assert_snapshot!(
        all.map(|keys| format!("{keys}\n  {}\n", site(&keys).unwrap_err())).collect::<String>()
    );
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn a_pattern_reads_back_and_holds_nothing_that_a_browser_takes_for_a_rule(text in "[a-b1*.:;,<>/ \\[\\]%-]{0,10}") {
        if let Ok(pattern) = text.parse::<HostPattern>() {
            let written = pattern.to_string();
            prop_assert!(!written.trim_start_matches("*.").contains(['*', ';', ',', '<', '/', ' ']), "{written}");
            prop_assert_eq!(written.parse::<HostPattern>().unwrap(), pattern);
        }
    }
}

#[test]
fn the_old_deployment_is_not_allowed_on_another() {
    let mut site = e2e_config::SiteConfig::new("s", "https://shop.test");
    site.allow_host(&"cdn.test".parse().unwrap());
    site.rebase("https://preview.test").unwrap();
    let allows = |host: &str| site.allows_host(&host.parse().unwrap());
    assert_eq!(["cdn.test", "preview.test:443", "shop.test:443"].map(allows), [true, true, false]);
}

#[test]
fn a_list_of_hosts_stays_valid_on_another_deployment_and_keeps_other_ports() {
    let mut site = e2e_config::SiteConfig::new("s", "https://shop.test");
    site.allowed_domains = Some(vec!["shop.test".into(), "shop.test:9000".into()]);
    site.rebase("http://preview.test").unwrap();
    assert_eq!(site.allowed_domains.unwrap(), ["preview.test:80", "shop.test:9000"]);
}
