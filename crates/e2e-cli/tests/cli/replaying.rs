//! `run` on a site that has a file.

use std::fs;

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::sites::{TwoPages, shop_at, stopped_server};

async fn user_with_shop() -> (Sandbox, TwoPages) {
    let (user, site) = (Sandbox::new(), TwoPages::start().await);
    user.add_site(&shop_at(&site.server.url("")));
    (user, site)
}

#[tokio::test]
async fn a_green_run_prints_its_summary_and_report_and_leaves_the_site_file_alone() {
    let (user, _site) = user_with_shop().await;
    let before = user.read(user.home("sites/shop.json"));
    let ran = user.run(&["run", "shop"]).await.exiting(0);
    let (summary, report) = ran.stdout.trim_end().split_once("\nReport: ").unwrap();
    assert!(summary.starts_with("Passed: 2 passed in "), "{summary}");
    assert!(user.read(report).contains("All 2 tests passed"));
    assert!(ran.stderr.contains("[2/2] passed") && !ran.stderr.contains('\u{1b}'), "{ran:#?}");
    assert_eq!(user.read(user.home("sites/shop.json")), before);
    assert!(user.run(&["list"]).await.stdout.contains("passed (2 passed)"));
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn a_stopped_server_gives_exit_3_and_reports_with_every_test_skipped() {
    let (user, (_socket, url)) = (Sandbox::new(), stopped_server());
    user.add_site(&shop_at(&url));
    let ran = user.run(&["run", "shop", "--json", "--junit", "junit.xml"]).await.exiting(3);
    let result = ran.json();
    assert_eq!((&result["status"], &result["summary"]["skipped"]), (&json!("error"), &json!(2)));
    let stored = user.home(&format!("_runs/{}.json", result["runId"].as_str().unwrap()));
    assert_eq!(user.read(stored), ran.stdout);
    assert!(user.read(result["report"].as_str().unwrap()).contains("could not finish"));
    assert!(user.read(user.path("work/junit.xml")).contains("errors=\"1\""));
    assert!(ran.stderr.lines().last().unwrap().starts_with("error: "), "{}", ran.stderr);
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn only_and_base_url_choose_the_tests_and_the_deployment() {
    let (user, production) = user_with_shop().await;
    let preview = TwoPages::start().await;
    let args =
        ["run", "shop", "--only", "orders", "--base-url", &preview.server.url("/"), "--json"];
    let result = user.run(&args).await.exiting(0).json();
    assert_eq!(
        (&result["tests"][0]["id"], &result["summary"]["total"]),
        (&json!("orders"), &json!(1))
    );
    assert_eq!(production.server.requests(), [""; 0]);
}

#[tokio::test]
async fn ci_retries_once_unless_it_is_false() {
    for (ci, attempts) in [("true", 2), ("false", 1)] {
        let (user, site) = user_with_shop().await;
        site.change_heading("Other");
        let user = user.with("CI", ci);
        let ran = user.run(&["run", "shop", "--only", "orders", "--json"]).await.exiting(1);
        assert_eq!(ran.json()["tests"][0]["attempts"], attempts);
    }
}

#[tokio::test]
async fn old_runs_lose_their_report_result_and_screenshots() {
    let (user, site) = user_with_shop().await;
    site.change_heading("Other");
    user.run(&["config", "set", "reports.maxPerSite", "1"]).await.exiting(0);
    user.run(&["run", "shop", "--only", "orders"]).await.exiting(1);
    let last = user.run(&["run", "shop", "--only", "orders", "--json"]).await.exiting(1).json();
    for folder in ["reports/shop", "_runs", "screenshots"] {
        let paths = fs::read_dir(user.home(folder)).unwrap().map(|entry| entry.unwrap().path());
        let runs: Vec<_> = paths.map(|path| path.file_stem().unwrap().to_owned()).collect();
        assert_eq!(runs, [last["runId"].as_str().unwrap()], "{folder}");
    }
}

#[tokio::test]
async fn output_takes_every_file_and_the_home_gets_none() {
    let (user, site) = (Sandbox::new(), TwoPages::start().await);
    site.change_heading("Other");
    user.write(&user.path("work/shop.json"), &shop_at(&site.server.url("")).to_string());
    let ran = user.run(&["run", "shop.json", "--output", "out", "--json"]).await.exiting(1);
    assert_eq!(ran.json()["report"], "[ROOT]/work/out/report.html");
    assert_eq!(user.read(user.path("work/out/result.json")), ran.stdout);
    assert!(user.path("work/out/screenshots").is_dir() && !user.home("").exists());
}

#[tokio::test]
async fn a_report_that_cannot_be_written_loses_no_verdict() {
    let (user, _site) = user_with_shop().await;
    user.write(&user.home("reports"), "a file in the folder's place");
    let ran = user.run(&["run", "shop", "--junit", "junit.xml"]).await.exiting(3);
    assert!(ran.stdout.starts_with("Passed: ") && !ran.stdout.contains("Report:"), "{ran:#?}");
    assert!(user.path("work/junit.xml").exists());
}
