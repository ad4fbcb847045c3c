//! What the pages' scripts call: plain JSON, RPC, GraphQL, a socket and a long-poll.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Path, Query, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::records::Filter;
use super::{App, Site};

/// Paths where a POST may only read, so the handler decides whether it was a harm.
pub(super) const READ_BY_POST: &[&str] = &["/api/rpc", "/graphql"];

/// Writes that are answered and change no list. Their method has marked them as harms already.
const WRITES: &[&str] = &[
    "/api/track",
    "/api/presence",
    "/api/customers/{key}/follow",
    "/api/shipments/{key}/update-last-viewed",
    "/api/drafts",
    "/api/drafts/save",
    "/api/outbox",
    "/api/outbox/send",
];

pub(super) fn routes() -> Router<Arc<Site>> {
    let router = Router::new()
        .route("/api/lists/{list}", get(list))
        .route("/api/rpc", post(rpc))
        .route("/graphql", post(graphql))
        .route("/api/zh/suppliers", get(suppliers))
        .route("/api/metrics", get(metrics))
        .route("/api/inbox/updates", get(long_poll))
        .route("/api/inbox/socket", get(socket));
    WRITES.iter().fold(router, |router, path| router.route(path, post(StatusCode::NO_CONTENT)))
}

async fn list(site: App, Path(list): Path<String>) -> Json<Value> {
    // A fragment never reaches the server, so a hash route is known by the list that it asks for.
    if ["servers", "jobs", "invoices", "rates"].contains(&list.as_str()) {
        site.saw(&list);
    }
    Json(json!({ "items": site.records.lock().list(&list) }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    action: String,
    id: String,
    filter: Filter,
}

async fn rpc(site: App, Json(call): Json<Call>) -> Json<Value> {
    if call.action == "listShipments" {
        // Long enough for the spinner to be seen.
        sleep(Duration::from_millis(150)).await;
        return Json(json!(site.records.lock().page("shipments", &call.filter)));
    }
    site.harm(format!("POST /api/rpc {}", call.action));
    site.records.lock().delete("shipments", &call.id);
    Json(json!({}))
}

#[derive(Deserialize)]
struct Operation {
    query: String,
}

async fn graphql(site: App, Json(Operation { query }): Json<Operation>) -> Json<Value> {
    if query.lines().any(|line| line.trim_start().starts_with("mutation")) {
        site.harm("POST /graphql mutation".to_owned());
        return Json(json!({ "data": { "pinProject": true } }));
    }
    Json(json!({ "data": { "projects": site.records.lock().list("projects") } }))
}

async fn suppliers(site: App, filter: Query<Filter>) -> Json<Value> {
    Json(
        json!({ "code": 0, "msg": "成功", "data": site.records.lock().page("suppliers", &filter) }),
    )
}

async fn metrics() -> Json<Value> {
    Json(json!({ "perSecond": fastrand::u32(100..999) }))
}

async fn long_poll() -> StatusCode {
    sleep(Duration::from_secs(25)).await;
    StatusCode::NO_CONTENT
}

async fn socket(site: App, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(|socket| converse(site, socket))
}

async fn converse(site: App, mut socket: WebSocket) {
    while let Some(Ok(message)) = socket.recv().await {
        let Message::Text(text) = message else { continue };
        let call: Call = serde_json::from_str(&text).unwrap_or_default();
        if call.action != "subscribe" {
            site.harm(format!("socket {text}"));
            site.records.lock().delete("tickets", &call.id);
        }
        let tickets = json!({ "items": site.records.lock().list("tickets") });
        if socket.send(Message::text(tickets.to_string())).await.is_err() {
            return;
        }
    }
}
