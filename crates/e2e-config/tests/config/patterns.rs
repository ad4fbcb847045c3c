use e2e_config::UrlPattern;
use proptest::prelude::*;
use url::Url;

use crate::sites::seeded;

fn url(text: &str) -> Url {
    Url::parse("http://s.test").unwrap().join(text).unwrap()
}

/// `below` are covered but not matched.
#[track_caller]
fn check(pattern: &str, matched: &[&str], below: &[&str], others: &[&str]) {
    let pattern = UrlPattern::from(pattern);
    for (urls, expected) in
        [(matched, (true, true)), (below, (false, true)), (others, (false, false))]
    {
        for text in urls {
            assert_eq!(
                (pattern.matches(&url(text)), pattern.covers(&url(text))),
                expected,
                "{pattern} on {text}"
            );
        }
    }
}

#[test]
fn a_path_pattern_ignores_origin_query_fragment_and_trailing_slash() {
    check(
        "/orders/",
        &["/orders", "/orders/?a=1#/b", "https://x.test/orders"],
        &["/orders/1"],
        &["/orders2", "/a/orders"],
    );
    check("/", &["/", "/?a"], &["/a/b"], &[]);
    check("", &[], &[], &["/", "/a"]);
}

#[test]
fn wildcards_keep_to_their_parts() {
    check("/a/*/c", &["/a/b/c", "/a/b%2Fb/c"], &["/a/b/c/d"], &["/a/b/b/c", "/a/c"]);
    check("/a/**", &["/a", "/a/", "/a/b/c"], &[], &["/ab"]);
    check("/a/**/c", &["/a/b/b/c"], &[], &["/a/b"]);
    check("*.js", &["/a.js", "/static/a.js?v=1"], &[], &["/a.json"]);
    check(
        "/o/{id}",
        &["/o/7", "/o/A-7x", "/o/deadbeefcafe"],
        &["/o/7/edit"],
        &["/o/new", "/o/face", "/o/a%2Fb", "/o/新"],
    );
    check("/o/item-{id}.html", &["/o/item-12.html"], &[], &["/o/item-.html"]);
}

#[test]
fn the_query_and_fragment_count_only_when_the_pattern_has_them() {
    check(
        "/api?do=list",
        &["/api?do=list", "/api/?do=list#x"],
        &["/api?do=list&p=2"],
        &["/api", "/api?do=listen"],
    );
    check("/api?q=*", &["/api?q=a%26b"], &["/api?q=a&b"], &[]);
    check("/in?next=/a b", &["/in?next=%2Fa+b", "/in?next=/a%20b"], &[], &[]);
    check("/in?next=http://x", &["/in?next=http://x"], &[], &[]);
    check(
        "#/orders",
        &["/app?x#/orders/", "/#/orders?p=2"],
        &["/#/orders/1"],
        &["/orders", "/#/orders2"],
    );
    check("/app#/o?p={id}", &["/app/#/o?p=2"], &[], &["/app#/o", "/#/o?p=2"]);
}

#[test]
fn a_pattern_with_a_scheme_looks_at_the_origin() {
    check(
        "HTTP://S.test:80",
        &["/"],
        &["/a"],
        &["http://s.test:81/", "http://s.test.x.test/", "https://s.test/"],
    );
    check("https://*.x.test/a", &["https://api.x.test/a"], &[], &["https://y.test/b.x.test/a"]);
    check("http://localhost:*/a", &["http://localhost:81/a"], &[], &[]);
    check("http://例子.test/a", &["http://例子.test/a"], &[], &[]);
}

#[test]
fn a_bare_word_matches_anywhere_in_the_path() {
    check("api/poll", &["/v1/api/poll/2", "/api/polling"], &[], &["/api?api/poll"]);
}

#[test]
fn encoded_and_decoded_spellings_are_equal() {
    check("/订单", &["/%e8%ae%a2%E5%8D%95"], &[], &[]);
    check("/%E8%AE%A2", &["/订"], &[], &[]);
    check("/a/b", &["/%61/b"], &[], &["/a%2Fb"]);
    check("/%2A", &["/*"], &[], &["/a"]);
}

#[test]
fn many_wildcards_do_not_backtrack() {
    check(&format!("/{}b", "**a".repeat(40)), &[], &[], &[&"a".repeat(5000)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_matched_is_covered(pattern in r"(/|\*|\?|#|&|%|%2F|a|1|订|\{id\}|://){0,6}", path in "/a[/a1订?#&%]{0,6}") {
        let pattern = UrlPattern::from(pattern);
        prop_assert!(pattern.covers(&url(&path)) || !pattern.matches(&url(&path)));
    }

    #[test]
    fn a_url_matches_itself(path in "/a[/a1订?#&%+ ]{0,10}") {
        prop_assert!(UrlPattern::from(url(&path).as_str()).matches(&url(&path)));
    }
}
