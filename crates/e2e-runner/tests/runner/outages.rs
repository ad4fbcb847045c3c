//! A browser or a site that is unavailable.

use e2e_runner::{LaunchOptions, RunEvent, Runner};
use e2e_testbed::pages;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use crate::replay::{HOME, assert_statuses, one_by_one, page, run, serve, site};

fn tests(count: usize) -> Value {
    let pages: Vec<_> = (0..count).map(|at| page(&format!("t{at}"), "/", "Orders")).collect();
    json!({"pages": pages})
}

/// An address that refuses connections for as long as the socket is held.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

#[tokio::test]
async fn preflight_ends_the_run_before_any_test() {
    let (_held, url) = closed_port();
    let (result, events) = run(site(&url, tests(2)), one_by_one()).await;
    assert_eq!(events, ["started 2", "Skipped t0", "Skipped t1"]);
    assert_statuses(&result, "Error: Skipped Skipped");
    let error = result.error.unwrap();
    assert!(error.starts_with(&format!("{url} gave no response")), "{error}");
    assert!(error.ends_with("that the site is running"), "{error}");
}

#[tokio::test]
async fn a_browser_that_does_not_start_ends_the_run() {
    let (folder, (_held, url)) = (tempfile::tempdir().unwrap(), closed_port());
    let executable = Some(folder.path().join("no-browser"));
    let options = one_by_one().with_launch(LaunchOptions::default().with_executable(executable));
    let (result, _) = run(site(&url, tests(1)), options).await;
    assert_statuses(&result, "Error: Skipped");
    assert!(result.error.unwrap().contains("no-browser"));
}

#[tokio::test]
async fn three_infrastructure_failures_in_a_row_end_the_run() {
    let (_held, url) = closed_port();
    let options = one_by_one().with_url_preflight(false);
    let (result, _) = run(site(&url, tests(4)), options).await;
    assert_statuses(&result, "Error: Failed Failed Failed Skipped");
    assert!(result.error.unwrap().starts_with("stopped after 3 infrastructure failures"));
}

#[tokio::test]
async fn a_pass_between_infrastructure_failures_keeps_the_run_going() {
    let ((_held, down), server) = (closed_port(), serve(pages(&[HOME])).await);
    let paths = [("a", &*down), ("b", &down), ("c", "/"), ("d", &down), ("e", "/")];
    let pages = json!({"pages": paths.map(|(id, path)| page(id, path, "Orders"))});
    let (result, _) = run(site(&server.url(""), pages), one_by_one()).await;
    assert_statuses(&result, "Error: Failed Failed Passed Failed Passed");
}

#[tokio::test]
async fn a_site_that_stops_in_mid_run_is_an_error_that_keeps_earlier_results() {
    let server = serve(pages(&[HOME])).await;
    let site = site(&server.url(""), tests(5));
    let server = Mutex::new(Some(server));
    let runner = Runner::new(site, one_by_one()).unwrap().on_event(move |event| {
        if let RunEvent::TestFinished { .. } = event {
            server.lock().take();
        }
    });
    assert_statuses(&runner.run().await, "Error: Passed Failed Failed Failed Skipped");
}
