//! Edits of the site file, and running tests.

use e2e_agent::AgentEvent;
use e2e_testbed::model::{call, on, open, set};
use serde_json::json;

use crate::bench::{Bench, assert_says};

#[tokio::test]
async fn each_edit_is_checked_replayed_shown_and_can_be_undone() {
    let bench = Bench::crm().await;
    let original = bench.text();
    let sees = |text: &str| json!({"type": "text_visible", "value": text});
    let edits = [
        call(
            "set_page",
            json!({"id": "new", "path": "/new", "assertions": [sees("New customer")]}),
        ),
        call(
            "set_assertion",
            json!({"test": "new", "assertion": {"type": "text_visibel", "value": "Tier"}}),
        ),
        call("set_assertion", json!({"test": "neww", "assertion": sees("Tier")})),
        call("set_assertion", json!({"test": "new", "assertion": sees("Tiers")})),
        call("last_failure", json!({})),
        call("remove_assertion", json!({"test": "new", "index": 1})),
        call(
            "set_interaction",
            json!({"page": "home", "id": "notes", "steps": [{"action": "click", "target": {"role": "link", "name": "Notes"}}], "assertions": [sees("Comment")]}),
        ),
        call("decide_domain", json!({"host": "ads.test", "decision": "reject"})),
        call("remove_test", json!({"test": "new"})),
        call("list_pages", json!({})),
        call("read_page", json!({"id": "home"})),
        call("run_tests", json!({"only": ["home/*"]})),
    ];
    let model = bench.talk(edits.into_iter().chain(vec![call("undo", json!({})); 7])).await;
    bench.assert_results("edits", &model);
    assert_eq!(bench.text(), original);
    assert_eq!(
        bench
            .user
            .events
            .lock()
            .iter()
            .filter(|event| matches!(event, AgentEvent::Edited(_)))
            .count(),
        12
    );
    assert_eq!(*bench.user.questions.lock(), [""; 0]);
}

#[tokio::test]
async fn with_a_yes_a_form_becomes_a_test_that_passes_and_can_fail() {
    let bench = Bench::crm().await.agreeing();
    let save = |text: &str| {
        call(
            "save_scenario",
            json!({"id": "Create customer", "assertions": [{"type": "text_visible", "value": text}]}),
        )
    };
    let turns = [
        open("/new"),
        set("browser_fill", "Name", "Ada ${random}"),
        set("browser_select", "Tier", "Gold"),
        on("browser_click", "Save"),
        save("Notes"),
        save("Nowhere"),
        call("save_scenario", json!({"id": "Create customer"})),
        call(
            "set_hook",
            json!({"when": "after", "page": "new", "steps": [{"action": "goto", "path": "/customers/delete-all"}]}),
        ),
        call("decide_domain", json!({"host": "cdn.test", "decision": "approve"})),
    ];
    let results = bench.talk(turns).await.results();
    assert_says(
        &results[3..],
        &[
            "row \"Ada ${random} | Details\"",
            "could not fail",
            "failed when it was replayed",
            "new/create-customer passed",
            "Saved",
            "Saved",
        ],
    );
    assert_eq!(bench.user.questions.lock().len(), 2);
    let file = bench.text().replace(&bench.server.url(""), "[SITE]");
    insta::assert_snapshot!(file);
}

#[tokio::test]
async fn a_persons_test_that_writes_runs_under_the_guard_without_a_yes() {
    let steps = json!([{"action": "click", "target": {"role": "button", "name": "Tidy"}}]);
    let pages = json!([{"id": "notes", "path": "/notes", "interactions": [{"id": "tidy", "steps": steps}]}]);
    let bench = Bench::of(e2e_testbed::crm::router(false), json!({"pages": pages})).await;
    assert_says(
        &bench.talk([call("run_tests", json!({}))]).await.results(),
        &["under the write guard"],
    );
    assert_eq!(bench.writes(), [""; 0]);
    let bench = bench.agreeing();
    bench.talk([call("run_tests", json!({}))]).await;
    assert_eq!(bench.writes(), ["POST /customers"]);
}

#[tokio::test]
async fn a_model_may_mock_data_but_no_page() {
    let page = "<p id=out></p><script>fetch('/count').then((it) => it.text()).then((it) => out.append(`Count ${it}`))</script>";
    let bench = Bench::of(e2e_testbed::pages(&[("/", page)]), json!({})).await.agreeing();
    let script = "<script>document.write(document.cookie)</script>";
    let steps = json!([{"action": "mock", "url": "/", "body": script}]);
    let model = bench
        .talk([
            open("/"),
            call("browser_mock", json!({"url": "/count", "body": "41"})),
            call("browser_reload", json!({})),
            call("browser_mock", json!({"url": "/", "body": script})),
            call("set_hook", json!({"when": "before", "steps": steps})),
            call("set_page", json!({"id": "ok", "path": "/", "device": "phone", "assertions": [{"type": "page_status", "value": "200"}]})),
        ])
        .await;
    assert_says(
        &model.results(),
        &["Count", "Done", "Count 41", "not with a page", "not with a page", "\"value\": 200"],
    );
}
