//! Requests that a test answers in the server's place.

use e2e_browser::StorageState;
use serde_json::json;

use crate::bench::{Bench, click, goto, titled};

const ASKS: &str = "<button onclick=\"fetch(window.to ?? '/data.json', window.how)
    .then(async (it) => document.title = `${it.status} ${await it.text()}`)\">Ask</button>";

#[tokio::test]
async fn a_mock_answers_until_the_session_is_reset_and_its_status_is_no_fault() {
    let bench = Bench::start().await;
    bench.serve("/", ASKS);
    bench.serve("/data.json", "real");
    let session = bench.session().await;
    let list = json!([
        goto("/"),
        { "action": "mock", "url": "/data.json", "body": "first" },
        { "action": "mock", "url": "/data.json", "status": 500, "json": { "by": "${auth.username}" } },
        { "action": "mock", "url": "/data.json", "method": "POST", "body": "another method" },
        click("Ask"),
        titled("500 {\"by\":\"ada\"}"),
    ]);
    bench.run_in(&session, list).await.passed(ASKS);
    assert!(!bench.server.requests().contains(&"GET /data.json".to_owned()));
    session.reset(&StorageState::default()).await.unwrap();
    bench.run_in(&session, json!([goto("/"), click("Ask"), titled("200 real")])).await.passed(ASKS);
}

#[tokio::test]
async fn a_mocked_write_to_another_host_needs_no_permission_since_it_is_never_sent() {
    let mut bench = Bench::start().await;
    bench.read_only = true;
    bench.set("allowedDomains", json!(["127.0.0.1"]));
    let other = bench.server.url("/orders").replace("127.0.0.1", "localhost");
    let page = format!(
        "{ASKS}<script>to = '{other}'; how = {{ method: 'PUT', headers: {{ 'X-Key': 1 }}, credentials: 'include' }}</script>"
    );
    let mock = json!({ "action": "mock", "url": "/orders", "method": "put", "status": 201, "body": "made" });
    let run = bench.passes(&page, json!([mock, click("Ask"), titled("201 made")])).await;
    assert!(run.journal.blocked.is_empty() && run.journal.out_of_bounds.is_empty());
    assert!(bench.server.requests().iter().all(|it| !it.contains("/orders")));
}
