//! What is taken for harmless, by its words, its address or its request.

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_config::SiteConfig;
use e2e_steps::Risk::{Downloads, SignsOut, Writes};
use e2e_steps::{WriteGuard, risk_of_label, risk_of_url};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use url::Url;

fn url(path: &str) -> Url {
    Url::parse("https://shop.test").unwrap().join(path).unwrap()
}

fn request(method: &str, path: &str, body: &str) -> OutgoingRequest {
    let (method, body) = (method.to_owned(), body.to_owned());
    OutgoingRequest { method, url: url(path), kind: RequestKind::Data, body, method_override: None }
}

fn guard() -> WriteGuard {
    let safe = json!([
        { "method": "POST", "path": "/orders/list" },
        { "method": "POST", "path": "/rpc", "operation": "action=list" },
    ]);
    let site = json!({ "version": 1, "id": "s", "baseUrl": "https://shop.test", "safeRequests": safe, "pages": [] });
    WriteGuard::of(&SiteConfig::parse(&site.to_string(), "s.json").unwrap())
}

#[test]
fn a_label_is_judged_in_english_and_chinese() {
    let cases = [
        (Some(SignsOut), "Log out|Sign Out|退出登录|注 销"),
        (
            Some(Writes),
            "Delete|Mark all as read|Add to cart|Sync now|批量删除|审核|删除记录|确 定|批量审核|开启",
        ),
        (Some(Downloads), "Export CSV|导出"),
        (
            None,
            "Orders|Deleted items|Details|Archive|退款管理|待审核|已发布|入库单|采购入库|订单审核",
        ),
    ];
    for (risk, labels) in cases {
        labels.split('|').for_each(|label| assert_eq!(risk_of_label(label, true), risk, "{label}"));
    }
    for button in ["Archive", "English", "简体中文"] {
        assert_eq!(risk_of_label(button, false), Some(Writes), "{button}");
    }
}

#[test]
fn an_address_is_judged_by_its_path_query_and_route() {
    let cases = [
        (Some(SignsOut), "/logout /user/sign-out /index.php?a=logOut /#/logout"),
        (
            Some(Writes),
            "/orders/7/delete /del/7 /a?action=purge /a?op=run /7/archive /?lang=de /user/changeStatus /setDefault /user?id=1&status=0 /%E5%88%A0%E9%99%A4",
        ),
        (Some(Downloads), "/report.xlsx /orders/export /orders?format=csv"),
        (
            None,
            "/orders/7/edit /orders?status=0 /change-password /archive /deleted /login?next=/logout /#/runs",
        ),
    ];
    for (risk, paths) in cases {
        paths.split(' ').for_each(|path| assert_eq!(risk_of_url(&url(path)), risk, "{path}"));
    }
}

#[test]
fn the_guard_lets_through_only_what_is_known_to_read() {
    let cases = [
        (true, "GET", "/orders", ""),
        (true, "POST", "/orders/list", "page=2"),
        (true, "POST", "/rpc", r#"{"action": "list", "page": 2}"#),
        (true, "POST", "/graphql", r#"{"query": "query { a(b: \"mutation\") }"}"#),
        (false, "PUT", "/orders/list", ""),
        (false, "POST", "/orders/list", "_method=DELETE"),
        (false, "POST", "https://other.test/orders/list", ""),
        (false, "POST", "/rpc", r#"{"action": "delete"}"#),
        (false, "POST", "/rpc", r#"[{"action": "list"}, {"action": "delete"}]"#),
        (false, "POST", "/graphql", r#"{"query": "query A { a } mutation B { b }"}"#),
        (false, "POST", "/graphql", r#"[{"query": "{ a }"}, {"id": "stored"}]"#),
        (false, "POST", "/save", r#"{"query": "{\"name\": 1}"}"#),
        (false, "GET", "/graphql?query=mutation{a}", ""),
        (false, "POST", "/panels", r#"{"title": "x", "query": "{ a }"}"#),
        (false, "POST", "/panels", r#"{"query": "{job=api}"}"#),
        (false, "POST", "/orders/list?s=/note/create", ""),
        (false, "POST", "/orders/list?/note/create", ""),
        (false, "POST", "/orders/list", "kind=delete"),
    ];
    for (allowed, method, path, body) in cases {
        assert_eq!(guard().allows(&request(method, path, body)), allowed, "{method} {path} {body}");
    }
}

#[test]
fn a_post_is_taken_for_a_read_only_if_its_name_suggests_no_write() {
    let is_candidate = |path: &&str| WriteGuard::candidate(&request("POST", path, "")).is_some();
    let reads = [
        "/orders/list",
        "/api/getUpdateLog",
        "/refund/page",
        "/flow_runs/filter",
        "/menus",
        "/events/count-by/event",
        "/report/sales",
        "/index.php?s=/note/list",
    ];
    assert_eq!(reads.into_iter().filter(is_candidate).collect::<Vec<_>>(), reads);
    let writes = [
        "/orders/updateList",
        "/markAll",
        "/messages/read",
        "/track",
        "/report",
        "/index.php?r=note/create",
        "/rpc?action=save",
    ];
    assert_eq!(writes.into_iter().find(is_candidate), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_mutation_passes_whatever_comes_after_it(rest in r#"(query|\{|\}|\(|\)|"|#|\n| |a|单){0,12}"#) {
        let body = json!({ "query": format!("mutation {{ drop }} {rest}") }).to_string();
        prop_assert!(!guard().allows(&request("POST", "/graphql", &body)));
    }
}
