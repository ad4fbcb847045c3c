//! What a test finds of the tests that used its tab before it.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, COOKIE, SET_COOKIE};
use axum::response::Redirect;
use axum::routing::{get, post};
use e2e_testbed::{Server, pages};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Runs a test for each path, one after another.
async fn visit(server: &Server, paths: &[&str], isolation: Option<&str>) {
    let ready = json!([{"type": "text_visible", "value": "Ready"}]);
    let page = |(at, path)| json!({"id": format!("t{at}"), "path": path, "assertions": ready});
    let mut site = json!({
        "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 20_000,
        "allowedDomains": ["127.0.0.1", "localhost"], "pages": Vec::from_iter(paths.iter().enumerate().map(page)),
    });
    isolation.into_iter().for_each(|isolation| site["isolation"] = json!(isolation));
    let user = Sandbox::new();
    user.add_site(&site);
    user.run(&["run", "shop", "--concurrency", "1", "--skip-url-preflight"]).await.exiting(0);
}

fn count(server: &Server, path: &str) -> usize {
    server.requests().iter().filter(|line| **line == format!("GET {path}")).count()
}

/// How often `/static.js` is fetched shows whether a tab was used again.
fn with_static_file(router: Router) -> Router {
    let headers = [(CONTENT_TYPE, "text/javascript"), (CACHE_CONTROL, "max-age=600")];
    router.route("/static.js", get((headers, "")))
}

#[tokio::test]
async fn a_warm_tab_keeps_nothing_but_static_files_on_either_origin_and_a_fresh_one_nothing() {
    for (isolation, fetches) in [(None, 2), (Some("fresh"), 4)] {
        let found = Arc::new(Mutex::new(BTreeMap::<String, Vec<Value>>::new()));
        let log = Arc::clone(&found);
        let note = move |Path(host): Path<String>, body: String| {
            log.lock().entry(host).or_default().push(serde_json::from_str(&body).unwrap());
            async {}
        };
        let cookies = async |headers: HeaderMap| {
            let sent = headers.get(COOKIE).map(|sent| sent.to_str().unwrap().to_owned());
            ([(SET_COOKIE, "server=1; HttpOnly; SameSite=None; Secure")], sent.unwrap_or_default())
        };
        let worker =
            "onactivate = () => setInterval(() => caches.open('late'), 5); onfetch = () => {}";
        let router = pages(&[("/", include_str!("isolation.html")), ("/worker.js", worker)])
            .route("/cookies", get(cookies))
            .route("/found/{host}", post(note));
        let server = Server::start(with_static_file(router)).await.unwrap();
        visit(&server, &["/", "/"], isolation).await;

        let found = found.lock();
        for host in ["127.0.0.1", "localhost"] {
            assert_eq!(found[host][1], found[host][0], "{host} {isolation:?}");
        }
        assert_eq!(count(&server, "/static.js"), fetches, "{isolation:?}");
    }
}

#[tokio::test]
async fn data_and_redirects_are_asked_for_again_however_long_they_may_be_cached() {
    let asking = |path: &str| {
        format!(
            "<body><script>fetch('{path}').then((answer) => answer.text()).then(() => document.body.append('Ready'))</script>"
        )
    };
    let cached = |kind, body| get(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=600")], body));
    let frame = "<body><script>onmessage = () => document.body.append('Ready');
        document.write(`<iframe src=//localhost:${location.port}/inner></iframe>`)</script>";
    let router = pages(&[
        ("/fetches", &asking("/data")),
        ("/follows", &asking("/moved")),
        ("/works", "<body><script>new Worker('/worker.js').onmessage = () => document.body.append('Ready')</script>"),
        ("/worker.js", "fetch('/data?worker').then((answer) => answer.text()).then(postMessage)"),
        ("/frames", frame),
        ("/inner", "<script>fetch('/data?frame').then((answer) => answer.text()).then(() => parent.postMessage(1, '*'))</script>"),
        ("/new", "Ready"),
    ])
    .route("/data", cached("application/json", "[]"))
    .route("/page", cached("text/html", "Ready"))
    .route("/moved", get(Redirect::permanent("/new")))
    .route("/old", get(Redirect::permanent("/new")));
    let server = Server::start(router).await.unwrap();
    let paths = ["/fetches", "/follows", "/works", "/frames", "/page", "/old"];
    visit(&server, &paths.map(|path| [path; 2]).concat(), None).await;
    let asked = ["/data", "/moved", "/data?worker", "/data?frame", "/page", "/old"];
    assert_eq!(asked.map(|path| (path, count(&server, path))), asked.map(|path| (path, 2)));
}
