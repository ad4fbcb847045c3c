//! What differs from one machine, browser or CI service to the next.

use std::os::unix::fs::PermissionsExt;

use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::routing::any;
use e2e_testbed::{Server, pages};
use serde_json::json;

use crate::sandbox::Sandbox;

async fn user_with(router: axum::Router, text: &str) -> (Sandbox, Server) {
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
    let page = json!({ "id": "home", "path": "/", "assertions": [{ "type": "text_visible", "value": text }] });
    let hosts = ["127.0.0.1", "localhost"];
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "allowedDomains": hosts, "pages": [page] }));
    (user, server)
}

#[tokio::test]
async fn a_downloaded_browser_with_no_sandbox_gives_way_to_an_installed_one_or_names_the_setting() {
    let (user, _server) = user_with(pages(&[("/", "Here")]), "Here").await;
    let program = |path: std::path::PathBuf, script: &str| {
        user.write(&path, &format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    };
    let (real, arguments) = (user.browser(), user.path("arguments"));
    let refusal = format!(
        "echo \"$@\" >'{}'; printf 'FATAL No usable sandbox!\\n1\\n2\\n3\\n' >&2",
        arguments.display()
    );
    let broken =
        program(user.home("browsers/chrome-headless-shell-1/chrome-headless-shell"), &refusal);
    program(user.path("bin/chrome-headless-shell"), &format!("exec '{}' \"$@\"", real.display()));
    let path = format!("{}:{}", user.path("bin").display(), std::env::var("PATH").unwrap());
    user.run_with(&[("PATH", &path), ("AGENT_E2E_BROWSER", "")], &["run", "shop"]).await.exiting(0);
    // Root always has one.
    let switches = || user.read(&arguments).matches("--no-sandbox").count();
    let usual = switches();
    assert!(
        user.read(&arguments).contains("--do-not-de-elevate --edge-skip-compat-layer-relaunch")
    );

    let with = async |sandbox: &str| {
        let variables =
            [("AGENT_E2E_BROWSER", broken.as_str()), ("AGENT_E2E_BROWSER_SANDBOX", sandbox)];
        user.run_with(&variables, &["run", "shop"]).await
    };
    with("").await.exiting(3).saying("AGENT_E2E_BROWSER_SANDBOX=false");
    with("off").await.exiting(2).saying("true or false");
    with("false").await;
    assert_eq!(switches(), usual + 1);
}

#[tokio::test]
async fn a_page_may_reach_the_local_network_and_follow_a_redirect_that_needs_a_preflight() {
    let page = "<p id=out></p><script>(async () => {
        const ask = (name) => navigator.permissions.query({ name });
        const { state } = await ask('local-network').catch(() => ask('local-network-access'));
        const answer = await fetch(`//localhost:${location.port}/moved`, { headers: { 'x-app': '1' } });
        out.textContent = `${state} ${await answer.text()}` })()</script>";
    let open = [("access-control-allow-origin", "*"), ("access-control-allow-headers", "*")];
    let moved = any(async move |method: Method| match method {
        Method::OPTIONS => (open, "").into_response(),
        _ => (StatusCode::TEMPORARY_REDIRECT, open, [("location", "/there")]).into_response(),
    });
    let router = pages(&[("/", page)])
        .route("/moved", moved)
        .route("/there", any(async move || (open, "arrived")));
    let (user, _server) = user_with(router, "granted arrived").await;
    user.run(&["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn on_gitlab_an_attachments_path_starts_from_the_project() {
    let (user, _server) = user_with(pages(&[("/", "<script>broken()</script>Here")]), "Here").await;
    let project = user.path("work").display().to_string();
    let command = ["run", "shop", "--output", "out", "--junit", "junit.xml"];
    user.run_with(&[("CI_PROJECT_DIR", &project)], &command).await.exiting(1);
    let xml = user.read(user.path("work/junit.xml"));
    let first = xml.split_once("[[ATTACHMENT|").unwrap().1.split_once("]]").unwrap().0;
    assert!(
        first.starts_with("out/")
            && first.ends_with(".jpg")
            && user.path("work").join(first).is_file(),
        "{first}"
    );
}
