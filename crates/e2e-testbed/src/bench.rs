//! The pages of the speed benchmarks: one with a 200 KB script, a dialog and a filter that fetches rows, and large tables.

use std::collections::HashMap;

use axum::extract::{Path, Query};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::Html;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

const CITIES: [&str; 6] = ["Lima", "Oslo", "Cairo", "Quito", "Hanoi", "Perth"];
const ORDERS_IN_A_CITY: usize = 5;
const LIBRARY_BYTES: usize = 200_000;

/// The site. Its page is `/orders`.
pub fn router() -> Router {
    let mut library = String::new();
    while library.len() < LIBRARY_BYTES {
        let number = library.len();
        library += &format!(
            "function format{number}(order) {{ return [order.city, (order.total * {number}).toFixed(2)].join(' / '); }}\n"
        );
    }
    let script = |text: String| {
        get(move || {
            std::future::ready((
                [(CONTENT_TYPE, "text/javascript"), (CACHE_CONTROL, "max-age=3600")],
                text.clone(),
            ))
        })
    };
    let orders = async |Query(query): Query<HashMap<String, String>>| {
        let all = CITIES.iter().cycle().zip(1..=CITIES.len() * ORDERS_IN_A_CITY);
        let wanted = all.filter(|(city, _)| {
            query.get("city").is_none_or(|wanted| wanted.is_empty() || wanted == *city)
        });
        Json(Value::from_iter(
            wanted
                .map(|(city, number)| json!([format!("A{number}"), city, format!("{number}.50")])),
        ))
    };
    Router::new()
        .route("/orders", get(Html(include_str!("../sites/bench/orders.html"))))
        .route("/static/library.js", script(library))
        .route("/static/orders.js", script(include_str!("../sites/bench/orders.js").to_owned()))
        .route("/api/orders", get(orders))
        .route("/table/{rows}", get(table))
}

async fn table(Path(rows): Path<usize>) -> Html<String> {
    let row = |at: usize| {
        format!(
            "<tr><td><a href=/orders>Name {at}</a><td>{}<td>{}<td><button onclick=\"out.textContent = 'Opened {at}'\">Edit</button>",
            CITIES[at % CITIES.len()],
            at * 3
        )
    };
    Html(format!(
        "<!doctype html><title>Table</title><link rel=icon href=data:,><p id=out></p><table><thead><tr><th>Name<th>City<th>Total<th></thead>{}</table>",
        String::from_iter((0..rows).map(row))
    ))
}

/// A site file whose tests click a button near the end of tables of 2,500 and 10,000 rows, by its row's text and by its position.
pub fn tables_site(base_url: &str) -> Value {
    let page = |rows: usize| {
        let at = rows - 100;
        let within = json!({ "role": "row", "text": format!("Name {at}") });
        let test = |(id, key, value): (&str, &str, Value)| {
            let target = json!({ "role": "button", "name": "Edit", key: value });
            let opened = json!({ "type": "text_visible", "value": format!("Opened {at}") });
            json!({ "id": id, "steps": [{ "action": "click", "target": target }], "assertions": [opened] })
        };
        let tests = [("by-row", "within", within), ("by-position", "nth", json!(at))].map(test);
        json!({ "id": format!("rows-{rows}"), "path": format!("/table/{rows}"), "interactions": tests })
    };
    json!({ "version": 1, "id": "tables", "baseUrl": base_url, "timeoutMs": 60_000, "pages": ([2_500, 10_000].map(page)) })
}

/// A site file with this many tests. Each loads the page, opens and closes the dialog, filters, and counts rows.
pub fn site(base_url: &str, tests: usize) -> Value {
    let click = |name| json!({ "action": "click", "target": { "role": "button", "name": name } });
    let test = |(city, number): (&&str, usize)| {
        let is_open = json!({ "action": "expect", "assertions": [{ "type": "element_visible", "target": { "role": "dialog" } }] });
        let fill = json!({ "action": "fill", "target": { "label": "City" }, "value": city });
        let rows = json!({ "type": "element_count", "target": { "role": "row" }, "equals": ORDERS_IN_A_CITY + 1 });
        json!({ "id": format!("filter-{number}"), "steps": [click("Help"), is_open, click("Close"), fill, click("Search")], "assertions": [rows] })
    };
    let interactions = Value::from_iter(CITIES.iter().cycle().zip(1..=tests).map(test));
    json!({ "version": 1, "id": "bench", "baseUrl": base_url, "pages": [{ "id": "orders", "path": "/orders", "interactions": interactions }] })
}
