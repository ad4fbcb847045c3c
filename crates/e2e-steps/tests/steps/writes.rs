//! A guarded session sends no write, by any route, and leaves other sessions free to.

use std::time::Duration;

use serde_json::json;

use crate::bench::{Bench, GENEROUS, click, goto, sees};

const POST: &str = "fetch('/write', { method: 'POST' }).catch(() => {})";

fn writes(bench: &Bench) -> usize {
    bench.server.requests().iter().filter(|line| !line.starts_with("GET ")).count()
}

async fn eventually(what: &str, holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    assert!(tokio::time::timeout(GENEROUS, wait).await.is_ok(), "{what}");
}

/// Runs each script with the guard and then without, which shows that it does write.
async fn only_the_guard_stops(scripts: &[&str]) {
    let mut bench = Bench::start().await;
    bench.serve("/worker.js", POST);
    bench.serve("/poster", &format!("<script>{POST}</script>"));
    for (done, script) in scripts.iter().enumerate() {
        bench.serve("/", &format!(
            "<form id=f method=post action=/write></form><iframe id=i name=inner></iframe><button id=b>Save</button>
             <script>b.onclick = () => {{ {script} }}</script>"
        ));
        for guarded in [true, false] {
            bench.read_only = guarded;
            let session = bench.session().await;
            session.goto(&bench.server.url("/").parse().unwrap()).await.unwrap();
            bench.run_in(&session, json!([click("Save")])).await.passed(script);
            if guarded {
                eventually(&format!("stopped: {script}"), || {
                    !session.journal().blocked.is_empty() || writes(&bench) > done
                })
                .await;
                assert_eq!(writes(&bench), done, "{script}");
            } else {
                eventually(&format!("sent: {script}"), || writes(&bench) == done + 1).await;
                assert_eq!(session.journal().unsafe_sent.len(), 1, "{script}");
            }
        }
    }
}

#[tokio::test]
async fn writes_from_a_page_are_stopped() {
    only_the_guard_stops(&[
        POST,
        "const x = new XMLHttpRequest(); x.open('DELETE', '/write'); x.send()",
        "f.submit()",
        "navigator.sendBeacon('/write', 'x')",
        "onpagehide = () => fetch('/write', { method: 'PUT', keepalive: true }); location = '/next'",
    ])
    .await;
}

#[tokio::test]
async fn writes_from_workers_are_stopped() {
    only_the_guard_stops(&[
        "window.w = new Worker('/worker.js')",
        "window.w = new SharedWorker('/worker.js')",
        "navigator.serviceWorker.register('/worker.js')",
    ])
    .await;
}

#[tokio::test]
async fn writes_from_frames_and_popups_are_stopped() {
    only_the_guard_stops(&[
        "i.src = '{other}/poster'",
        "f.target = 'inner'; f.submit()",
        "window.open('/poster')",
        "f.target = '_blank'; f.submit()",
    ])
    .await;
}

#[tokio::test]
async fn a_parting_beacon_is_stopped_when_the_session_is_reset_or_dropped() {
    let mut bench = Bench::start().await;
    bench.read_only = true;
    bench.serve("/", "Ready<script>onpagehide = document.onvisibilitychange = () => navigator.sendBeacon('/write')</script>");
    let session = bench.session().await;
    bench.run_in(&session, json!([goto("/")])).await.passed("before the reset");
    session.reset(&Default::default()).await.unwrap();
    bench.run_in(&session, json!([goto("/")])).await.passed("after the reset");
    drop(session);
    // A whole test later, the beacon would have arrived.
    bench.passes("Later", json!([sees("Later")])).await;
    assert_eq!(writes(&bench), 0);
}

#[tokio::test]
async fn a_safe_request_is_let_through() {
    let mut bench = Bench::start().await;
    bench.read_only = true;
    bench.set("safeRequests", json!([{ "method": "POST", "path": "/search" }]));
    let page = "<body><script>fetch('/search', { method: 'POST' }).then(() => document.body.append('Found'))</script>";
    bench.passes(page, json!([sees("Found")])).await;
}
