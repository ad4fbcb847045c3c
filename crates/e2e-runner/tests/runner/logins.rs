//! The login of a run.

use e2e_runner::{Credentials, RunOptions, RunResult, SiteConfig};
use e2e_testbed::{Server, pages};
use serde_json::json;

use crate::replay::{HOME, assert_statuses, count, page, run, serve, site};

const APP: &str = "<body><script>
    const go = async () => {
      await fetch('/login', {method: 'POST'});
      if (p.value != 'open-sesame') return note.innerText = 'Wrong password';
      document.cookie = 'a=1'; localStorage.b = sessionStorage.c = 1; location.reload();
    };
    document.write(document.cookie && localStorage.b && sessionStorage.c && !location.search ? 'Orders'
      : '<input id=p type=password><button onclick=go()>Log in</button><p id=note>')</script>";

async fn private_site(paths: &[&str]) -> (Server, SiteConfig) {
    let server =
        serve(pages(&[("/", APP)]).route("/login", axum::routing::post(|| async {}))).await;
    let pages: Vec<_> = paths
        .iter()
        .enumerate()
        .map(|(at, path)| page(&format!("t{at}"), path, "Orders"))
        .collect();
    let site = site(&server.url(""), json!({"login": {"path": "/"}, "pages": pages}));
    (server, site)
}

async fn run_with(site: SiteConfig, password: &str) -> (RunResult, Vec<String>) {
    let credentials = Some(Credentials::new(None, password.into()));
    run(site, RunOptions::default().with_credentials(credentials)).await
}

#[tokio::test]
async fn one_login_serves_every_test() {
    let (server, site) = private_site(&["/"; 4]).await;
    let (result, events) = run_with(site, "open-sesame").await;
    assert_statuses(&result, "Passed: Passed Passed Passed Passed");
    assert_eq!(events[..2], ["started 4", "logging in"]);
    assert_eq!(count(&server, "POST /login"), 1);
}

#[tokio::test]
async fn a_wrong_password_ends_the_run_with_the_words_of_the_page() {
    let (server, site) = private_site(&["/"; 2]).await;
    let (result, _) = run_with(site, "not-this-one").await;
    assert_statuses(&result, "Error: Skipped Skipped");
    assert!(result.error.unwrap().contains("\"Wrong password\""));
    assert_eq!(count(&server, "POST /login"), 1);
}

#[tokio::test]
async fn a_site_that_needs_a_login_does_not_run_without_one() {
    let (_server, site) = private_site(&["/"]).await;
    let (result, _) = run(site, RunOptions::default()).await;
    assert_statuses(&result, "Error: Skipped");
    assert!(result.error.unwrap().contains("AGENT_E2E_PASSWORD"));
}

#[tokio::test]
async fn a_failure_at_the_login_form_says_so() {
    let (_server, site) = private_site(&["/?expired"]).await;
    let (result, _) = run_with(site, "open-sesame").await;
    let message = &result.tests[0].failure.as_ref().unwrap().message;
    assert!(message.ends_with("the page asks for a login"), "{message}");
}

#[tokio::test]
async fn credentials_for_a_site_with_no_login_give_a_warning() {
    let server = serve(pages(&[HOME])).await;
    let site = site(&server.url(""), json!({"pages": [page("a", "/", "Orders")]}));
    let (result, _) = run_with(site, "open-sesame").await;
    assert_statuses(&result, "Passed: Passed");
    assert!(result.warnings[0].ends_with("the tests run signed out"));
}
