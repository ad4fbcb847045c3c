//! Order, isolation, concurrency, retries and limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use e2e_runner::{CancellationToken, RunOptions};
use e2e_testbed::pages;
use serde_json::json;
use tokio::sync::Barrier;

use crate::replay::{HOME, assert_statuses, count, one_by_one, page, run, serve, site, with};

/// `/flaky` is broken the first time, and `/broken` always.
fn unreliable() -> Router {
    let visits = Arc::new(AtomicUsize::new(0));
    let flaky = move || async move {
        let first = visits.fetch_add(1, Ordering::Relaxed) == 0;
        (if first { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, Html("Orders"))
    };
    let broken = || async { (StatusCode::INTERNAL_SERVER_ERROR, Html("Oops")) };
    let writes = "<script>fetch('/save', {method: 'POST'}).catch(() => {}).then(() => { document.body.append('Orders'); missing(); })</script><body>";
    pages(&[HOME, ("/writes", writes)])
        .route("/flaky", get(flaky))
        .route("/broken", get(broken))
        .route("/save", post(|| async {}))
}

#[tokio::test]
async fn events_come_in_order_and_a_pass_on_retry_is_flaky() {
    let server = serve(unreliable()).await;
    let skipped = with(page("d", "/never", "Orders"), json!({"skip": "not ready"}));
    let pages = json!({"pages": [
        page("a", "/", "Orders"), page("b", "/flaky", "Orders"), page("c", "/broken", "Orders"), skipped
    ]});
    let options = one_by_one().with_retries(1);
    let (result, events) = run(site(&server.url(""), pages), options).await;
    assert_statuses(&result, "Failed: Passed Flaky Failed Skipped");
    assert_eq!(
        events.join(", "),
        "started 4, begin a, Passed a, begin b, retry b, begin b, Flaky b, \
         begin c, retry c, begin c, Failed c, Skipped d"
    );
    let flaky = &result.tests[1];
    assert_eq!((flaky.attempts, flaky.earlier_failures.len(), &flaky.failure), (2, 1, &None));
    assert_eq!(result.tests[3].skip_reason.as_deref(), Some("not ready"));
    assert_eq!(count(&server, "GET /never"), 0);
}

#[tokio::test]
async fn a_run_with_only_flaky_tests_passes() {
    let server = serve(unreliable()).await;
    let site = site(&server.url(""), json!({"pages": [page("a", "/flaky", "Orders")]}));
    let options = one_by_one().with_retries(2).with_retry_writes(false);
    assert_statuses(&run(site, options).await.0, "Passed: Flaky");
}

#[tokio::test]
async fn a_test_that_wrote_is_retried_only_if_that_is_allowed() {
    for (retry_writes, read_only, attempts, writes) in
        [(false, false, 1, 1), (true, false, 2, 2), (false, true, 2, 0)]
    {
        let server = serve(unreliable()).await;
        let test = with(page("a", "/writes", "Orders"), json!({"readOnly": read_only}));
        let options = one_by_one().with_retries(1).with_retry_writes(retry_writes);
        let (result, _) = run(site(&server.url(""), json!({"pages": [test]})), options).await;
        assert_statuses(&result, "Failed: Failed");
        assert_eq!((result.tests[0].attempts, count(&server, "POST /save")), (attempts, writes));
    }
}

#[tokio::test]
async fn no_test_sees_what_another_left() {
    let leaves = "<body><script>
        document.body.append(document.cookie || localStorage.a || sessionStorage.a ? 'Used' : 'Fresh');
        document.cookie = 'a=1'; localStorage.a = sessionStorage.a = 1</script>";
    let server = serve(pages(&[("/", leaves)])).await;
    let pages = json!({"pages": [page("a", "/", "Fresh"), page("b", "/", "Fresh")]});
    let (result, _) = run(site(&server.url(""), pages), one_by_one()).await;
    assert_statuses(&result, "Passed: Passed Passed");
}

/// No page is answered until all three have been asked for.
#[tokio::test]
async fn tests_run_together_and_only_the_read_only_one_is_kept_from_writing() {
    let barrier = Arc::new(Barrier::new(3));
    let meet = move || async move {
        barrier.wait().await;
        Html(
            "<body><script>fetch('/save' + location.search, {method: 'POST'}).then(() => 'Saved', () => 'Stopped')
            .then((text) => document.body.append(text))</script>",
        )
    };
    let server = serve(Router::new().route("/", get(meet)).route("/save", post(|| async {}))).await;
    let guarded = with(page("b", "/?b", "Stopped"), json!({"readOnly": true}));
    let pages = json!({"pages": [page("a", "/?a", "Saved"), guarded, page("c", "/?c", "Saved")]});
    let (result, _) = run(site(&server.url(""), pages), RunOptions::default()).await;
    assert_statuses(&result, "Passed: Passed Passed Passed");
    assert_eq!(["a", "b", "c"].map(|id| count(&server, &format!("POST /save?{id}"))), [1, 0, 1]);
    let blocked: Vec<_> = result.tests.iter().flat_map(|test| &test.blocked_requests).collect();
    assert_eq!(json!(blocked), json!([{"method": "POST", "url": server.url("/save?b")}]));
}

#[tokio::test]
async fn no_test_starts_once_the_limit_of_failures_is_reached() {
    let server = serve(unreliable()).await;
    let tests = [("a", "/broken"), ("b", "/"), ("c", "/broken"), ("d", "/")];
    let pages = json!({"pages": tests.map(|(id, path)| page(id, path, "Orders"))});
    let options = one_by_one().with_max_failures(Some(2));
    let (result, _) = run(site(&server.url(""), pages), options).await;
    assert_statuses(&result, "Failed: Failed Passed Failed Skipped");
    assert!(result.tests[3].skip_reason.as_ref().unwrap().contains("limit of 2"));
}

#[tokio::test]
async fn cancelling_keeps_the_results_so_far() {
    let cancel = CancellationToken::new();
    let trigger = cancel.clone();
    let hang = move || async move {
        trigger.cancel();
        std::future::pending::<()>().await
    };
    let server = serve(pages(&[HOME]).route("/hang", get(hang))).await;
    let tests = [("a", "/"), ("b", "/hang"), ("c", "/")];
    let pages = json!({"pages": tests.map(|(id, path)| page(id, path, "Orders"))});
    let (result, events) =
        run(site(&server.url(""), pages), one_by_one().with_cancel(cancel)).await;
    assert_statuses(&result, "Interrupted: Passed Skipped Skipped");
    assert_eq!(events[3..], ["begin b", "Skipped b", "Skipped c"]);
}
