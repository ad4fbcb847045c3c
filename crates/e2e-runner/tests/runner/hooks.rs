//! The `before` and `after` steps of a site and of a page.

use axum::routing::post;
use e2e_runner::RunOptions;
use e2e_testbed::{Server, pages};
use serde_json::{Value, json};

use crate::replay::{assert_statuses, count, one_by_one, page, run, serve, site, with};

const DESK: &str = "<h1>Orders</h1><input aria-label=Name id=n><p id=code>A-17</p>
    <button onclick=\"fetch('/write?' + n.value, {method: 'POST'})\">Send</button>
    <script>document.body.append(location.search, ' ', localStorage.note ?? '')</script>";

async fn desk() -> Server {
    serve(pages(&[("/", DESK)]).route("/write", post(|| async {}))).await
}

fn send(text: &str) -> Vec<Value> {
    vec![
        json!({"action": "fill", "target": {"label": "Name"}, "value": text}),
        json!({"action": "click", "target": {"role": "button"}}),
    ]
}

fn writes(server: &Server) -> Vec<String> {
    server
        .requests()
        .iter()
        .filter_map(|line| line.strip_prefix("POST /write?"))
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn hooks_surround_the_run_and_each_test_and_may_write_where_the_test_may_not() {
    let server = desk().await;
    let capture = json!({"action": "capture", "name": "code", "target": {"css": "#code"}});
    let note = json!({"action": "set_storage", "key": "note", "value": "n${random}"});
    let interaction = json!({"id": "send", "readOnly": true, "steps": send("test"), "assertions": [{"type": "text_visible", "value": "Nothing"}]});
    let hooks = json!({"before": ([send("before"), vec![note]].concat()), "after": send("after"), "interactions": [interaction]});
    let keys = json!({
        "timeoutMs": 2000, "before": ([send("start"), vec![capture]].concat()), "after": send("end-${vars.code}"),
        "pages": [with(page("a", "/?${vars.code}", "?A-17 n${random}"), hooks)],
    });
    let (result, _) = run(site(&server.url(""), keys), one_by_one()).await;
    assert_statuses(&result, "Failed: Passed Failed");
    assert_eq!(writes(&server), ["start", "before", "after", "before", "after", "end-A-17"]);
    assert_eq!(result.tests[1].blocked_requests.len(), 1);
    assert_eq!(result.tests[0].all_steps().filter(|(hook, _)| *hook == Some("after")).count(), 4);
}

#[tokio::test]
async fn a_hook_that_fails_is_red_and_the_after_hooks_still_run() {
    let server = desk().await;
    let broken = json!([{"action": "goto", "path": "/missing"}]);
    let pages = [
        with(page("a", "/?a", "Orders"), json!({"before": broken, "after": send("a")})),
        with(page("b", "/", "Orders"), json!({"after": broken})),
    ];
    let (result, _) =
        run(site(&server.url(""), json!({"pages": pages})), RunOptions::default()).await;
    assert_statuses(&result, "Failed: Failed Failed");
    for (test, words) in result.tests.iter().zip(["before hook failed", "after hook failed"]) {
        assert!(test.failure.as_ref().unwrap().message.contains(words), "{test:#?}");
    }
    assert_eq!((writes(&server), result.tests[0].warnings.len()), (vec!["a".to_owned()], 0));

    let keys = json!({"before": broken, "after": send("end"), "startPath": "/", "pages": [page("a", "/?never", "Orders")]});
    let (result, _) = run(site(&server.url(""), keys), RunOptions::default()).await;
    assert_statuses(&result, "Failed: Skipped Failed");
    assert_eq!(
        (
            result.tests[1].id.as_str(),
            count(&server, "GET /?never"),
            count(&server, "POST /write?end")
        ),
        ("(before)", 0, 1)
    );
}
