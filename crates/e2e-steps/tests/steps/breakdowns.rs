//! A page or browser that stops working ends in an error, never in a hang.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use crate::bench::{Bench, GENEROUS, click, goto, lacks, sees};

#[tokio::test]
async fn a_page_in_an_endless_loop_fails_every_kind_of_step_and_spares_other_sessions() {
    let bench = Bench::start().await;
    bench.serve("/", "<button onclick='for (;;);'>Spin</button>");
    let session = bench.session().await;
    bench.run_in(&session, json!([goto("/")])).await.passed("loading");
    let spin = timeout(GENEROUS, bench.fails_in(&session, click("Spin"))).await;
    spin.unwrap().says("the page is not responding");
    let items = [
        sees("Spin"),
        lacks("Error"),
        click("Spin"),
        json!({ "action": "press", "key": "a" }),
        json!({ "action": "capture", "name": "x", "target": { "role": "button" } }),
    ];
    let runs = futures::future::join_all(items.map(|item| bench.fails_in(&session, item)));
    for run in timeout(GENEROUS, runs).await.unwrap() {
        run.says("the page is not responding");
    }
    drop(session);
    bench.passes("Fine", json!([sees("Fine")])).await;
}

#[tokio::test]
async fn a_loop_while_loading_ends_at_the_navigation_timeout() {
    let mut bench = Bench::start().await;
    bench.set("navigationTimeoutMs", json!(2000));
    let run = timeout(GENEROUS, bench.run("<script>for (;;);</script>", json!([]))).await;
    run.unwrap().says("2000 ms");
}

#[tokio::test]
async fn a_crashed_tab_is_an_infrastructure_failure_and_the_browser_lives_on() {
    let bench = Bench::start().await;
    let session = bench.session().await;
    bench.run_in(&session, json!([goto("/")])).await.passed("loading");
    let crash = "chrome://kill".parse().unwrap();
    let (run, _) =
        tokio::join!(bench.run_in(&session, json!([sees("Never")])), session.goto(&crash));
    run.says("Infrastructure: the browser's tab crashed");
    bench.passes("Fine", json!([sees("Fine")])).await;
}

#[tokio::test]
async fn a_killed_browser_is_an_infrastructure_failure() {
    let bench = Bench::start().await;
    let session = bench.session().await;
    bench.run_in(&session, json!([goto("/")])).await.passed("loading");
    let kill = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        bench.browser.clone().close().await;
    };
    let (run, ()) = tokio::join!(bench.run_in(&session, json!([click("Never")])), kill);
    run.says("Infrastructure: the browser closed unexpectedly");
    assert!(!bench.browser.is_alive());
    assert!(bench.browser.session(Default::default()).await.is_err());
}
