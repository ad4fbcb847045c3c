use e2e_config::{SiteConfig, SiteUrlError, is_private_host, parse_site_url, site_id_for};

use crate::sites::{SHOP, file_with, parse};

#[test]
fn a_url_is_read_as_people_type_it() {
    for (typed, url, id) in [
        ("shop.example.com", "https://shop.example.com/", "shop-example-com"),
        (" HTTP://Shop.Example.com/A ", "http://shop.example.com/A", "shop-example-com"),
        ("127.0.0.1:8000/admin/", "http://127.0.0.1:8000/admin/", "127-0-0-1-8000"),
        ("localhost:3000", "http://localhost:3000/", "localhost-3000"),
        ("intranet", "http://intranet/", "intranet"),
        ("intranet:443", "https://intranet/", "intranet"),
        ("example.com:8080", "http://example.com:8080/", "example-com-8080"),
        ("example.com/?to=http://x", "https://example.com/?to=http://x", "example-com"),
        ("[::1]:81", "http://[::1]:81/", "1-81"),
        ("aux", "http://aux/", "aux-80"),
        ("例子.中国/订", "https://xn--fsqu00a.xn--fiqs8s/%E8%AE%A2", "xn--fsqu00a-xn--fiqs8s"),
    ] {
        let parsed = parse_site_url(typed).unwrap();
        assert_eq!((parsed.as_str(), site_id_for(&parsed).as_str()), (url, id));
    }
}

#[test]
fn other_schemes_and_credentials_are_refused() {
    for typed in ["ftp://example.com", "file:///x", "about:blank"] {
        assert!(matches!(parse_site_url(typed), Err(SiteUrlError::Scheme(_))), "{typed}");
    }
    for typed in ["https://me:pw@example.com", "me:pw@example.com"] {
        assert_eq!(parse_site_url(typed), Err(SiteUrlError::Credentials));
    }
    for typed in ["", "http://", "a b", "/orders", "./site.json", "example.com:99999"] {
        assert!(matches!(parse_site_url(typed), Err(SiteUrlError::Malformed(_))), "{typed}");
    }
}

#[test]
fn private_hosts_are_told_from_public_ones() {
    let is_private = |host| is_private_host(&parse_site_url(host).unwrap());
    for host in [
        "localhost",
        "10.1.2.3",
        "172.16.0.1",
        "169.254.7.7",
        "[fd00::1]",
        "[::ffff:10.0.0.1]",
        "a.test.",
        "nas.home.arpa",
    ] {
        assert!(is_private(host), "{host}");
    }
    for host in ["example.com", "172.32.0.1", "[2001:db8::1]", "localhost.example.com", "a.contest"]
    {
        assert!(!is_private(host), "{host}");
    }
}

#[test]
fn a_path_is_appended_to_the_base_url() {
    let site = SiteConfig::default().with_base_url("http://s.test/app/".into());
    for (path, url) in [
        ("/a?b=1", "http://s.test/app/a?b=1"),
        ("a", "http://s.test/app/a"),
        ("/", "http://s.test/app/"),
        ("#/a", "http://s.test/app#/a"),
        ("?to=http://x", "http://s.test/app?to=http://x"),
        ("//other.test", "http://s.test/app//other.test"),
        ("HTTPS://other.test/a", "https://other.test/a"),
    ] {
        assert_eq!(site.url_of(path).unwrap().as_str(), url);
    }
}

#[test]
fn settings_have_defaults() {
    let site = parse(&file_with(r#""pages": []"#));
    assert_eq!((site.timeout().as_secs(), site.navigation_timeout().as_secs()), (5, 30));
    assert_eq!(
        (site.locale(), site.timezone(), site.start_path(), site.viewport().width),
        ("en-US", "UTC", "/", 1280)
    );
    assert_eq!(parse(&file_with(r#""pages": [{"id": "a", "path": "/a"}]"#)).start_path(), "/a");
}

#[test]
fn the_base_url_is_the_first_origin() {
    let origins: Vec<_> =
        parse(SHOP).site_origins().iter().map(url::Origin::ascii_serialization).collect();
    assert_eq!(origins, ["https://shop.example.com", "https://api.example.com"]);
}

#[test]
fn a_wide_colon_is_a_colon_outside_the_path() {
    for typed in ["localhost：8000/a：b", "http：//localhost：8000/a：b"] {
        assert_eq!(parse_site_url(typed).unwrap().as_str(), "http://localhost:8000/a%EF%BC%9Ab");
    }
}
