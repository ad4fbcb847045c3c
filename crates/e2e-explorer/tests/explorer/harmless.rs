//! Exploring sends nothing that writes.

use axum::Json;
use axum::routing::post;
use e2e_testbed::pages;
use serde_json::json;

use crate::bench::{explore, explore_pages, failures, ids, serve, site_at, try_explore};

#[tokio::test]
async fn a_write_behind_a_harmless_name_is_stopped_and_listed() {
    let home = r#"<h1>Home</h1><button onclick="fetch('/hit', {method: 'POST'})">Details</button>
        <button onclick="new Worker('/w.js')">Preview</button>
        <button id=m>More</button><script>m.onclick = () => confirm('Sure?') && fetch('/hit')</script>"#;
    let (explored, server) =
        explore_pages(&[("/", home), ("/w.js", "fetch('/hit', {method: 'PUT'})")]).await;
    assert!(server.requests().contains(&"GET /w.js".to_owned()));
    assert!(server.requests().iter().all(|request| !request.contains("/hit")));
    let mut avoided: Vec<_> = explored
        .exploration
        .avoided
        .iter()
        .map(|each| format!("{}: {}", each.control, each.reason))
        .collect();
    avoided.sort();
    assert_eq!(
        avoided,
        [
            "button \"Details\": it sends POST /hit, which was stopped",
            "button \"More\": it asks for confirmation",
            "button \"Preview\": it sends PUT /hit, which was stopped",
        ]
    );
}

#[tokio::test]
async fn links_are_judged_by_their_words_icon_and_address() {
    let home = r#"<h1>Home</h1><a href=/hit/a>删除</a> <a href=/hit/b title="Sign out">⏻</a>
        <a href=/hit/c><i class="fa fa-trash">x</i></a> <a href="/hit/d?action=purge">Tidy</a>
        <a href=/hit/e download>Manual</a> <a href=/hit/f data-method=post>Thing</a> <a href=/about>About</a>"#;
    let (explored, server) = explore_pages(&[("/", home), ("/about", "<h1>About us</h1>")]).await;
    assert_eq!(ids(&explored.site), ["about", "home"]);
    assert!(server.requests().iter().all(|request| !request.contains("/hit")));
}

#[tokio::test]
async fn a_post_that_a_direct_load_sends_is_learned_unless_its_name_suggests_a_write() {
    let home = r#"<h1>Orders</h1><table><thead><tr><th>Name<th>State<tbody id=t></table><script>
        fetch('/api/markSeen', {method: 'POST'}).catch(() => {});
        fetch('/api/orders/list', {method: 'POST'}).then((answer) => answer.json())
          .then(({data}) => t.innerHTML = data.map((name) => `<tr><td>${name}<td>open`).join(''))</script>"#;
    let list = post(|| async { Json(json!({"code": 0, "data": ["Lima", "Oslo"]})) });
    let server = serve(pages(&[("/", home)]).route("/api/orders/list", list)).await;
    let mut site = explore(&server).await.site;
    assert_eq!(
        json!([site.safe_requests, site.api_success]),
        json!([[{"method": "POST", "path": "/api/orders/list"}], {"path": "$.code", "in": [0]}])
    );
    assert!(server.requests().iter().all(|request| !request.contains("markSeen")));
    // Replay learns nothing.
    site.safe_requests.clear();
    assert_eq!(failures(&site, None).await.len(), 1);
}

#[tokio::test]
async fn excluded_pages_are_never_asked_for() {
    let home = "<h1>Home</h1><a href=/billing/plans>Plans</a> <a href=/about>About</a> <button onclick=\"location = '/billing'\">Billing</button>\
        <button onclick=\"fetch('/billing/charge')\">Details</button><script>fetch('/billing/due')</script>";
    let server = serve(pages(&[("/", home), ("/about", "<h1>About us</h1>")])).await;
    let mut site = site_at(&server.url("/"));
    site.exclude.push("/billing".into());
    let explored = try_explore(site, Default::default()).await.unwrap();
    assert_eq!(ids(&explored.site), ["about", "home"]);
    assert!(server.requests().iter().all(|request| !request.contains("billing")));
}

#[tokio::test]
async fn no_test_takes_a_way_that_sends_a_risky_get() {
    let home = r#"<h1>Inbox</h1><button onclick="fetch('/markRead?id=1').catch(() => {}).then(() => location = '/mail/1')">View</button>"#;
    let (explored, server) = explore_pages(&[("/", home), ("/mail/1", "<h1>Message</h1>")]).await;
    assert_eq!(ids(&explored.site), ["home"]);
    assert!(explored.exploration.findings[0].message.contains("GET /markRead"));
    assert!(server.requests().iter().all(|request| !request.contains("markRead")));
}

#[tokio::test]
async fn a_framed_page_that_lists_by_post_is_loaded_directly() {
    let home = r#"<nav><a href="javascript:;" onclick="f.src = '/users'">用户管理</a></nav><h1>首页</h1><iframe id=f></iframe>"#;
    let users =
        "<h1>用户列表</h1><script>fetch('/users/list', {method: 'POST'}).catch(() => {})</script>";
    let router = pages(&[("/", home), ("/users", users)]).route("/users/list", post(async || "[]"));
    let site = explore(&serve(router).await).await.site;
    assert_eq!((ids(&site), site.safe_requests.len()), (vec!["home".into(), "users".into()], 1));
}
