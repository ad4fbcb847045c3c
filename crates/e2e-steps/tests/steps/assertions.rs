//! Every assertion, holding and failing.

use e2e_result::StepStatus::{Failed, Passed, Skipped};
use serde_json::json;

use crate::bench::{Bench, check, goto, lacks, sees};

const ORDERS: &str = "<title>Orders – Shop</title><h1>Recent orders</h1><p hidden>Archived orders</p>
    <table><tr><th>City<tr><td>Lima<tr><td>Oslo</table>
    <label>Search <input value=tea></label><label>Password <input type=password value=hunter22></label>
    <label><input type=checkbox checked> Paid</label><button disabled aria-expanded=false>More</button>
    <details open><summary>Notes</summary></details><div role=tab aria-selected=true>All</div>";

#[tokio::test]
async fn every_assertion_can_hold() {
    let list = json!([goto("/?q=订单#/top"), [
        { "type": "url_contains", "value": "q=订单" },
        { "type": "url_equals", "value": "/?q=%E8%AE%A2%E5%8D%95#/top" },
        { "type": "title_contains", "value": "Orders" },
        { "type": "title_equals", "value": "Orders – Shop" },
        sees("Recent"), lacks("Archived"),
        { "type": "element_visible", "target": { "role": "heading", "name": "Recent orders" } },
        { "type": "element_count", "target": { "role": "row" }, "equals": 3 },
        { "type": "element_count", "target": { "role": "cell" }, "min": 2, "max": 2 },
        { "type": "element_count", "target": { "role": "dialog" }, "equals": 0 },
        { "type": "element_value", "target": { "label": "Search" }, "value": "tea" },
        { "type": "element_state", "target": { "label": "Paid" }, "checked": true, "enabled": true },
        { "type": "element_state", "target": { "text": "More" }, "enabled": false, "expanded": false },
        { "type": "element_state", "target": { "text": "Notes" }, "expanded": true },
        { "type": "element_state", "target": { "role": "tab" }, "selected": true },
    ]]);
    check(ORDERS, list).await;
}

#[tokio::test]
async fn a_failure_says_what_was_expected_seen_and_closest() {
    let list = json!([
        { "type": "url_contains", "value": "/orders" },
        { "type": "url_equals", "value": "/orders" },
        { "type": "title_contains", "value": "orders" },
        { "type": "title_equals", "value": "Orders" },
        sees("Recent invoices"), sees("Archived orders"), sees("zzz"), lacks("Lima"),
        { "type": "element_visible", "target": { "role": "heading", "name": "Recent" } },
        { "type": "element_visible", "target": { "role": "cell", "within": { "role": "row", "text": "Rome" } } },
        { "type": "element_visible", "target": { "css": "p[" } },
        { "type": "element_count", "target": { "role": "row" }, "min": 4 },
        { "type": "element_count", "target": { "role": "cell" }, "max": 1 },
        { "type": "element_value", "target": { "label": "Search" }, "value": "coffee" },
        { "type": "element_value", "target": { "label": "Password" }, "value": "other" },
        { "type": "element_value", "target": { "css": "input" }, "value": "tea" },
        { "type": "element_state", "target": { "text": "More" }, "enabled": true, "checked": false },
    ]);
    insta::assert_snapshot!(Bench::start().await.failures(ORDERS, list).await);
}

#[tokio::test]
async fn a_group_reports_each_assertion_and_does_not_judge_absence_on_the_wrong_page() {
    let group = json!([sees("Lima"), sees("Rome"), sees("Bern"), lacks("Error")]);
    let run = Bench::start().await.fails(ORDERS, json!([group])).await;
    let statuses: Vec<_> = run.steps.iter().map(|step| step.status).collect();
    assert_eq!(statuses, [Passed, Failed, Failed, Skipped]);
    run.says("(and 1 more)");
}

#[tokio::test]
async fn an_empty_captured_value_proves_nothing() {
    let mut bench = Bench::start().await;
    bench.hurried = true;
    let capture = json!({ "action": "capture", "name": "x", "target": { "role": "textbox" } });
    for assertion in [
        sees("${vars.x}"),
        json!({ "type": "element_visible", "target": { "role": "paragraph", "text": "${vars.x}" } }),
    ] {
        bench.run("<input><p>Words", json!([capture, assertion])).await.says("Assertion: ");
    }
}
