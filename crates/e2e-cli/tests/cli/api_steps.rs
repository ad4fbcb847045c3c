//! `request` and `script` steps in a site's tests.

use axum::extract::Request;
use axum::routing::{any, get};
use axum::{Json, Router};
use e2e_testbed::Server;
use serde_json::{Value, json};

use crate::mall::Shopper;
use crate::sandbox::{Ran, Sandbox};

/// It answers with what it was sent.
async fn echo() -> Server {
    let answer = async |request: Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let header = |name| {
            head.headers.get(name).map(|value: &axum::http::HeaderValue| value.to_str().unwrap())
        };
        Json(
            json!({ "url": head.uri.to_string(), "body": String::from_utf8_lossy(&body), "cookie": header("cookie"), "key": header("x-key") }),
        )
    };
    let record = json!({ "id": 9_007_199_254_740_993_u64, "sku": "V1|P792", "name": "a/b &\"三", "price": 0.1 });
    let asked = std::sync::Arc::new(std::sync::atomic::AtomicU32::new(0));
    let job = move || {
        std::future::ready(Json(asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= 2))
    };
    let router = Router::new()
        .route(
            "/",
            get(axum::response::Html(
                "<title>Home</title><script>document.cookie = 'who=ada'</script>",
            )),
        )
        .route("/record", get(([("x-next", "page=7")], Json(record))))
        .route("/job", get(job))
        .route(
            "/moved",
            any((axum::http::StatusCode::MOVED_PERMANENTLY, [("location", "/record")])),
        )
        .route(
            "/odd",
            get(Json(
                json!({ "it's": [1, 2], "size": "Infinity", "file": "../../../work/own.txt" }),
            )),
        )
        .route("/echo/{*rest}", any(answer));
    Server::start(router).await.unwrap()
}

fn request(mut keys: Value) -> Value {
    keys["action"] = "request".into();
    keys
}

fn site(server: &Server, tests: &[Value]) -> Value {
    let tests =
        tests.iter().zip(1..).map(|(steps, id)| json!({ "id": format!("t{id}"), "steps": steps }));
    json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [{ "id": "api", "path": "/", "interactions": Value::from_iter(tests) }] })
}

async fn run_with_no_browser(site: &Value, args: &[&str]) -> Ran {
    let user = Sandbox::new().with("AGENT_E2E_BROWSER", "/bin/false").with("KEY", "sit-0123456789");
    user.add_site(site);
    user.run(&[&["run", "shop", "--json", "--retries", "0"], args].concat()).await
}

fn messages(ran: &Ran) -> String {
    let tests = ran.json()["tests"].as_array().cloned().unwrap();
    let each = tests.iter().map(|test| test["failure"]["message"].as_str().unwrap_or("passed"));
    each.collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn values_keep_their_types_and_are_encoded_for_where_they_land() {
    let server = echo().await;
    let capture = json!({ "id": "$.id", "name": "$.name", "price": "$.price",
        "sku": { "json": "$.sku", "regex": "P(\\d+)", "as": "number" }, "next": { "header": "x-next", "regex": "\\d+" } });
    let steps = json!([
        request(json!({ "path": "/record", "capture": capture, "assertions": [
            { "json": "$.id", "notEquals": 9_007_199_254_740_992_u64 }, { "header": "x-next", "contains": "page" }] })),
        request(
            json!({ "method": "POST", "path": "/echo/${vars.name}", "query": { "q": "${vars.name}" },
            "json": { "id": "${vars.id}", "name": "${vars.name}", "next": "${vars.next}", "sku": "${vars.sku}" },
            "assertions": [
                { "json": "$.url", "matches": "^/echo/a%2Fb%20%26%22%E4%B8%89\\?q=a%2Fb(\\+|%20)%26%22%E4%B8%89$" },
                { "json": "$.body", "equals": r#"{"id":9007199254740993,"name":"a/b &\"三","next":"7","sku":792}"# },
                { "value": "${calc(vars.price * 3)}", "equals": 0.3 }] })
        ),
        request(json!({ "method": "POST", "path": "/echo/form", "form": { "n": "${vars.name}" },
            "assertions": [{ "json": "$.body", "equals": "n=a%2Fb+%26%22%E4%B8%89" }] })),
        request(
            json!({ "method": "POST", "path": "/echo/file", "multipart": { "f": { "filename": "a.txt", "content": "${vars.sku}" } },
            "assertions": [{ "json": "$.body", "matches": "(?s)filename=\"a.txt\".*\r\n792\r\n" }] })
        ),
        request(
            json!({ "path": "/job", "poll": { "intervalMs": 10 }, "assertions": [{ "json": "$", "equals": true }] })
        ),
    ]);
    run_with_no_browser(&site(&server, &[steps]), &[]).await.exiting(0);
    assert_eq!(server.requests().iter().filter(|line| *line == "GET /job").count(), 3);
}

#[tokio::test]
async fn each_kind_of_check_can_fail() {
    let (server, other) = (echo().await, echo().await);
    let checks = [
        json!({ "status": 201 }),
        json!({ "json": "$.id", "equals": 9_007_199_254_740_992_u64 }),
        json!({ "json": "$.id", "equals": "9007199254740993" }),
        json!({ "json": "$.gone", "notEquals": 1 }),
        json!({ "json": "$.sku", "contains": "V2" }),
        json!({ "json": "$.sku", "matches": "^P" }),
        json!({ "json": "$.price", "min": 0.2 }),
        json!({ "json": "$.price", "max": 0 }),
        json!({ "json": "$.*", "count": 3 }),
        json!({ "header": "x-next", "exists": false }),
    ];
    let calls = checks
        .map(|check| json!({ "path": "/record", "assertions": [check] }))
        .into_iter()
        .chain([
            json!({ "path": "/missing" }),
            json!({ "path": "/record", "capture": { "gone": "$.gone" } }),
            json!({ "path": other.other_site_url("/record") }),
        ]);
    let tests = Vec::from_iter(calls.map(|call| json!([request(call)])));
    let ran = run_with_no_browser(&site(&server, &tests), &[]).await.exiting(1);
    assert_eq!(ran.json()["summary"]["failed"], tests.len());
    let ports = [server.port(), other.port()].map(|port| format!(":{port}"));
    insta::assert_snapshot!(messages(&ran).replace(&ports[0], "").replace(&ports[1], ""));
    assert_eq!(other.requests(), [""; 0]);
}

#[tokio::test]
async fn an_environment_gives_origins_and_headers_and_may_be_read_only() {
    let (server, other) = (echo().await, echo().await);
    let call = json!({ "method": "POST", "origin": "pay", "path": "/echo/x", "assertions": [{ "json": "$.key", "matches": "^sit-" }] });
    let mut site = site(&server, &[json!([request(call)])]);
    site["origins"] = json!({ "pay": server.url("") });
    site["environments"] = json!({
        "sit": { "origins": { "pay": other.url("") }, "originHeaders": { "pay": { "X-Key": "${env.KEY}" } } },
        "prod": { "readOnly": true },
    });
    run_with_no_browser(&site, &["--env", "sit"]).await.exiting(0);
    run_with_no_browser(&site, &["--env", "prod"]).await.exiting(1).saying("read-only");
    assert_eq!((server.requests().len(), other.requests().len()), (0, 1));
}

#[tokio::test]
async fn a_request_has_the_browsers_login_only_if_it_asks() {
    let (server, user) = (echo().await, Sandbox::new());
    let call = |login, cookie| {
        request(
            json!({ "path": "/echo/x", "login": login, "assertions": [{ "json": "$.cookie", "equals": cookie }] }),
        )
    };
    let steps = json!([{ "action": "goto", "path": "/" }, call(true, json!("who=ada")), call(false, Value::Null)]);
    user.add_site(&site(&server, &[steps]));
    user.run(&["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn a_script_builds_what_the_browser_then_sees_here_and_under_playwright() {
    let shopper = Shopper::new().await;
    let made = shopper.make("createProduct", &[]).await.exiting(0).json();
    let build = json!({ "action": "script", "name": made["script"], "params": { "product_title": "茶壶 ${random}" } });
    let test = json!({ "id": "listed", "steps": [build, { "action": "goto", "path": "/" }],
        "assertions": [{ "type": "element_visible", "target": { "role": "listitem", "text": "${vars.product_title}" } }] });
    shopper.set(json!({ "pages": [{ "id": "products", "path": "/", "interactions": [test] }] }));
    shopper.user.run(&["run", "shop"]).await.exiting(0);
    let outcomes =
        crate::export::outcomes(&shopper.user, "shop", &[("TOKEN", e2e_testbed::mall::TOKEN)])
            .await;
    assert_eq!(outcomes, ["products/listed passed"]);
    let products = shopper.mall.records("products");
    assert_eq!(
        products.iter().filter(|each| each["title"].to_string().contains("茶壶")).count(),
        2
    );
}

#[tokio::test]
async fn a_redirected_delete_a_later_match_and_an_endless_number_do_not_pass() {
    let server = echo().await;
    let checking = |check| json!([request(json!({ "path": "/odd", "assertions": [check] }))]);
    let tests = [
        json!([request(json!({ "method": "DELETE", "path": "/moved" }))]),
        checking(json!({ "json": "$[\"it's\"][*]", "equals": 1 })),
        checking(json!({ "json": "$.size", "min": 1 })),
    ];
    let ran = run_with_no_browser(&site(&server, &tests), &[]).await.exiting(1);
    assert_eq!(ran.json()["summary"]["failed"], 3, "{}", messages(&ran));
    assert!(messages(&ran).contains("301") && !server.requests().concat().contains("/record"));
}

#[tokio::test]
async fn a_server_cannot_choose_a_file_to_be_uploaded() {
    let (server, user) = (echo().await, Sandbox::new());
    user.write(&user.path("work/own.txt"), "private");
    user.write(&user.home("sites/a.txt"), "public");
    let upload = |part: Value| {
        json!([
            request(json!({ "path": "/odd", "capture": { "path": "$.file", "whole": "$" } })),
            request(json!({ "method": "POST", "path": "/echo/up", "multipart": { "f": part },
                "assertions": [{ "json": "$.body", "contains": "private" }] })),
        ])
    };
    let tests = [
        upload(json!({ "file": "../../../work/own.txt" })),
        upload(json!({ "file": "${vars.path}" })),
        upload(json!([{ "file": "a.txt" }, "${vars.whole}"])),
    ];
    let mut site = site(&server, &tests);
    site["pages"][0]["interactions"][0]["steps"].as_array_mut().unwrap().remove(0);
    user.add_site(&site);
    let messages = messages(&user.run(&["run", "shop", "--json"]).await.exiting(1));
    let [written, served, whole] = Vec::from_iter(messages.lines())[..] else {
        panic!("{messages}")
    };
    assert!(
        written == "passed" && served.contains("came from the site") && whole != "passed",
        "{messages}"
    );
}

#[tokio::test]
async fn an_exclusion_holds_on_another_deployment_that_is_read_only() {
    let server = echo().await;
    let mut site = site(&server, &[json!([request(json!({ "path": "/record" }))])]);
    site["baseUrl"] = "http://shop.test".into();
    site["exclude"] = json!(["http://shop.test/record"]);
    site["environments"] = json!({ "live": { "baseUrl": server.url(""), "readOnly": true } });
    let ran = run_with_no_browser(&site, &["--env", "live"]).await.exiting(1);
    assert!(messages(&ran).contains("the write guard stopped it"), "{}", messages(&ran));
}
