//! Bad input gets one message and the right exit code, and changes no file.

use e2e_testbed::{Server, pages};

use crate::sandbox::Sandbox;
use crate::sites::{TwoPages, shop_at, stopped_server};

/// Runs commands that must change no file, for a user who has the site `shop` at `[URL]`.
async fn refused(user: Sandbox, commands: &[&[&str]]) -> String {
    let (_socket, url) = stopped_server();
    user.add_site(&shop_at(&url));
    let before = user.files();
    let text = user.transcript(commands).await;
    assert_eq!(user.files(), before);
    text.replace(&url, "[URL]")
}

#[tokio::test]
async fn an_unknown_site_suggests_the_nearest() {
    let commands: &[&[&str]] =
        &[&["run", "shpo", "--json"], &["explore", "warehouse"], &["run", "missing.json"]];
    insta::assert_snapshot!(refused(Sandbox::new(), commands).await);
}

#[tokio::test]
async fn a_broken_site_file_is_pointed_at() {
    let user = Sandbox::new();
    let text =
        "{\n  \"version\": 1,\n  \"id\": \"blog\",\n  \"baseURL\": \"http://blog.test\"\n}\n";
    user.write(&user.path("work/blog.json"), text);
    insta::assert_snapshot!(
        refused(user, &[&["run", "blog.json"], &["explore", "blog.json"]]).await
    );
}

#[tokio::test]
async fn a_broken_lock_file_stops_exploring_before_it_begins() {
    let user = Sandbox::new();
    user.write(&user.home("sites/shop.lock.json"), "<<<<<<< HEAD");
    insta::assert_snapshot!(refused(user, &[&["explore", "shop"]]).await);
}

#[tokio::test]
async fn an_empty_selection_is_wrong_usage() {
    insta::assert_snapshot!(refused(Sandbox::new(), &[&["run", "shop", "--only", "ordres"]]).await);
}

#[tokio::test]
async fn wrong_flags_are_refused_before_a_browser_starts() {
    let user = Sandbox::new().with("AGENT_E2E_PASSWORD", "");
    user.write(&user.path("work/file"), "");
    let commands: &[&[&str]] = &[
        &["run", "shop", "--username", "demo"],
        &["run", "shop", "--concurrency", "0"],
        &["run", "shop", "--base-url", "ftp://shop.test"],
        &["run", "shop", "--output", "file/out"],
        &["run", "shop", "--junit", "."],
        &["run", "http://demo:hunter2@shop.test"],
    ];
    insta::assert_snapshot!(refused(user, commands).await);
}

#[tokio::test]
async fn a_browser_that_is_not_there_is_an_infrastructure_failure() {
    let user = Sandbox::new().with("AGENT_E2E_BROWSER", "/missing/chrome");
    insta::assert_snapshot!(refused(user, &[&["run", "shop"]]).await);
}

#[tokio::test]
async fn a_mirror_without_a_browser_installs_nothing() {
    let mirror = Server::start(pages(&[("/", "empty")])).await.unwrap();
    let user = Sandbox::new().with("AGENT_E2E_BROWSER_MIRROR", &mirror.url(""));
    let text = refused(user, &[&["browser", "install"]]).await;
    insta::assert_snapshot!(text.replace(&mirror.url(""), "[MIRROR]"));
}

#[tokio::test]
async fn an_unreachable_new_url_creates_nothing_and_still_gives_json() {
    let (user, (_socket, url)) = (Sandbox::new(), stopped_server());
    let before = user.files();
    let ran = user.run(&["run", &url, "--json"]).await.exiting(3);
    assert_eq!(ran.json()["status"], "error");
    assert!(ran.json()["report"].is_null());
    assert_eq!(ran.stderr.matches("error:").count(), 1, "{}", ran.stderr);
    assert!(ran.stderr.lines().last().unwrap().contains(&url), "{}", ran.stderr);
    assert_eq!(user.files(), before);
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn an_empty_selection_on_a_new_url_saves_nothing() {
    let (user, site) = (Sandbox::new(), TwoPages::start().await);
    let before = user.files();
    user.run(&["run", &site.server.url("/"), "--only", "warehouse"]).await.exiting(2);
    assert_eq!(user.files(), before);
}
