//! `api explore` on APIs that could mislead it into changing records that are not its own.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::extract::{Path, Query};
use axum::http::{Method, StatusCode};
use axum::routing::{any, delete, get, post};
use axum::{Json, Router};
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quirk {
    None,
    AnswersACount,
    AnswersNothing,
    AnswersAnotherId,
    FailsAndSavesNothing,
    HidesNewRecords,
    KeepsDeletedRecords,
    IsBusyOnce,
    DeletesAnyId,
    RoundsPrices,
    /// A new item loses its `slots` after half a second.
    LosesSlots,
}

/// Twelve items, in pages of ten. A new one with the same currency replaces the old one.
/// `/feed`, which the description leaves out, fails once an item has been deleted.
struct Items {
    user: Sandbox,
    server: Server,
    state: Arc<Mutex<(Vec<Value>, Quirk)>>,
}

fn rows() -> Vec<Value> {
    let row = |id: u64| json!({ "id": id, "name": format!("Real {id}"), "currency": if id == 1 { "EUR" } else { "USD" }, "isCurrent": id == 2 });
    (1..=12).map(row).collect()
}

fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_millis().try_into().unwrap()
}

fn create(rows: &mut Vec<Value>, quirk: Quirk, mut row: Value) -> (u16, Value) {
    if row.is_array() {
        row = row.get(0).cloned().unwrap_or_default();
    }
    if quirk == Quirk::FailsAndSavesNothing {
        return (500, json!({ "message": "it clashes with alice@corp.example" }));
    }
    if row["name"].is_null() && row["currency"].is_null() {
        return (400, Value::Null);
    }
    if let Some(old) =
        rows.iter_mut().find(|old| old["currency"] == row["currency"] && row["name"].is_null())
    {
        return (200, old.clone());
    }
    rows.iter_mut()
        .filter(|_| row["isCurrent"] == true)
        .for_each(|old| old["isCurrent"] = false.into());
    row["id"] = fastrand::u32(100..99_999).into();
    row["archived"] = (row["archived"] == true || quirk == Quirk::HidesNewRecords).into();
    if quirk == Quirk::RoundsPrices {
        row["price"] = row["price"].as_f64().map(f64::trunc).into();
    }
    if quirk == Quirk::LosesSlots {
        row["madeAt"] = now_ms().into();
    }
    rows.push(row.clone());
    match quirk {
        Quirk::AnswersACount => (200, json!({ "data": 1 })),
        Quirk::AnswersNothing => (200, json!({})),
        Quirk::AnswersAnotherId => (200, rows[0].clone()),
        _ => (200, row),
    }
}

impl Items {
    async fn start(quirk: Quirk, edit: impl Fn(&mut Value)) -> Self {
        let state = Arc::new(Mutex::new((rows(), quirk)));
        let (shared, other) = (state.clone(), state.clone());
        let reply =
            |(status, body): (u16, Value)| (StatusCode::from_u16(status).unwrap(), Json(body));
        let all = move |method: Method, Query(query): Query<Value>, body: String| async move {
            let (rows, quirk) = &mut *shared.lock();
            let page: usize = query["page"].as_str().map_or(1, |it| it.parse().unwrap());
            reply(match method {
                Method::POST => {
                    create(rows, *quirk, serde_json::from_str(&body).unwrap_or_default())
                }
                _ => (
                    200,
                    rows.iter()
                        .skip(10 * page.saturating_sub(1))
                        .take(if query["page"].is_null() && *quirk != Quirk::AnswersNothing {
                            99
                        } else {
                            10
                        })
                        .cloned()
                        .collect(),
                ),
            })
        };
        let has_deleted = Arc::new(AtomicBool::new(false));
        let is_broken = has_deleted.clone();
        let feed = move || async move {
            reply((if is_broken.load(SeqCst) { 500 } else { 200 }, json!({ "news": "none" })))
        };
        let one = move |method: Method, Path(id): Path<u64>| async move {
            let (rows, quirk) = &mut *other.lock();
            for row in rows
                .iter_mut()
                .filter(|row| row["madeAt"].as_u64().is_some_and(|at| at + 500 < now_ms()))
            {
                row["slots"] = 0.into();
            }
            has_deleted.fetch_or(method == Method::DELETE, SeqCst);
            if method == Method::DELETE && *quirk == Quirk::IsBusyOnce && id < 99_999 {
                *quirk = Quirk::None;
                return reply((503, Value::Null));
            }
            reply(match rows.iter().position(|row| row["id"] == id && row["archived"] != true) {
                Some(at) if method == Method::DELETE && *quirk != Quirk::KeepsDeletedRecords => {
                    (200, rows.remove(at))
                }
                Some(at) => (200, rows[at].clone()),
                None if method == Method::DELETE && *quirk == Quirk::DeletesAnyId => {
                    (200, Value::Null)
                }
                None => (404, Value::Null),
            })
        };
        let json =
            |schema: Value| json!({ "content": { "application/json": { "schema": schema } } });
        let item = json!({ "$ref": "#/components/schemas/条目" });
        let fields = json!({ "id": { "type": "integer", "readOnly": true }, "name": { "type": "string" }, "archived": { "type": "boolean" }, "isCurrent": { "type": "boolean" } });
        let mut spec = json!({ "openapi": "3.0.1", "info": { "title": "Items" },
            "components": { "schemas": { "条目": { "type": "object", "required": ["name"], "properties": fields } } },
            "paths": {
                "/items": {
                    "get": { "responses": { "200": json(json!({ "type": "array", "items": item })) } },
                    "post": { "requestBody": json(item.clone()), "responses": { "200": json(item.clone()) } },
                },
                "/items/{id}": { "get": { "responses": { "200": json(item) } }, "delete": {} },
            } });
        edit(&mut spec);
        let router = Router::new()
            .route("/spec", get(spec.to_string()))
            .route("/items", any(all))
            .route("/feed", get(feed))
            .route("/items/{id}", any(one));
        let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
        user.add_site(
            &json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }),
        );
        user.run(&["api", "import", "shop", &server.url("/spec")]).await.exiting(0);
        Self { user, server, state }
    }

    async fn explore(&self) -> String {
        self.user.run(&["api", "explore", "shop", "--allow-writes"]).await.exiting(0).stdout
    }

    fn rows(&self) -> Vec<Value> {
        self.state.lock().0.clone()
    }
}

fn with_pages(spec: &mut Value) {
    spec["paths"]["/items"]["get"]["parameters"] =
        json!([{ "name": "page", "in": "query", "schema": { "type": "integer" } }]);
}

#[tokio::test]
async fn however_a_creation_answers_the_data_stays_as_it_was() {
    for quirk in
        [Quirk::None, Quirk::AnswersACount, Quirk::AnswersNothing, Quirk::FailsAndSavesNothing]
    {
        let items = Items::start(quirk, with_pages).await;
        let said = items.explore().await;
        assert_eq!(items.rows(), rows(), "{quirk:?}");
        assert_eq!(said.contains("create-edit-delete"), quirk == Quirk::None, "{quirk:?}: {said}");
        assert!(!said.contains("LEFT BEHIND"), "{quirk:?}: {said}");
        assert!(items.user.files().values().all(|text| !text.contains("alice@")), "{quirk:?}");
    }
}

#[tokio::test]
async fn a_creation_that_could_overwrite_a_record_is_not_sent() {
    let rate = json!({ "required": ["currency"], "properties": { "currency": { "type": "string", "enum": ["EUR", "USD"] } } });
    let items = Items::start(Quirk::None, |spec| {
        spec["paths"]["/items"]["post"]["requestBody"]["content"]["application/json"]["schema"] =
            rate.clone();
    })
    .await;
    assert!(items.explore().await.contains("it could overwrite one"));
    assert_eq!(items.rows(), rows());
}

#[tokio::test]
async fn a_replay_deletes_no_other_record_and_reports_its_own() {
    let items = Items::start(Quirk::None, |_| ()).await;
    items.explore().await;
    for (quirk, words) in [
        (Quirk::AnswersAnotherId, "holds another record"),
        (Quirk::HidesNewRecords, "never saved or is hidden"),
    ] {
        *items.state.lock() = (rows(), quirk);
        items.user.run(&["run", "shop"]).await.exiting(1).saying(words);
        assert_eq!(items.rows()[..12], rows(), "{quirk:?}");
    }
}

#[tokio::test]
async fn with_no_way_to_read_one_record_its_list_shows_that_it_is_gone() {
    let items = Items::start(Quirk::None, |spec| {
        drop(spec["paths"]["/items/{id}"].as_object_mut().unwrap().remove("get"))
    })
    .await;
    items.explore().await;
    items.state.lock().1 = Quirk::KeepsDeletedRecords;
    items.user.run(&["run", "shop"]).await.exiting(1).saying("FAILED api-items/create-edit-delete");
}

#[tokio::test]
async fn a_schema_with_a_chinese_name_is_checked() {
    let items = Items::start(Quirk::None, |_| ()).await;
    items.user.run(&["api", "explore", "shop"]).await.exiting(0);
    items.state.lock().0[5]["isCurrent"] = "no".into();
    items.user.run(&["run", "shop"]).await.exiting(1).saying("$[5].isCurrent");
}

#[tokio::test]
async fn a_write_with_the_name_of_a_read_is_not_sent() {
    let items = Items::start(Quirk::None, |spec| {
        for (path, summary) in [
            ("/ip/black-list", "Block an address"),
            ("/stock/count", "Record a stock count"),
            ("/wishList", "添加心愿列表"),
            ("/mailing_list", ""),
            ("/orders/search", "查询订单"),
        ] {
            spec["paths"][path] = json!({ "post": { "summary": summary } });
        }
        spec["paths"]["/items/{id}/clone"] = json!({ "get": {} });
    })
    .await;
    items.user.run(&["api", "explore", "shop"]).await.exiting(0);
    let mut sent = items.server.requests();
    sent.retain(|line| !line.starts_with("GET") || line.contains("clone"));
    sent.dedup();
    assert_eq!(sent, ["POST /orders/search"]);
}

#[tokio::test]
async fn a_deletion_is_tried_again_and_one_of_an_unknown_id_must_be_refused() {
    let items = Items::start(Quirk::IsBusyOnce, |_| ()).await;
    assert!(!items.explore().await.contains("LEFT BEHIND"));
    assert_eq!(*items.state.lock(), (rows(), Quirk::None));
    items.state.lock().1 = Quirk::DeletesAnyId;
    items.user.run(&["run", "shop"]).await.exiting(1).saying("FAILED api-items/unknown-delete");
}

#[tokio::test]
async fn a_required_number_is_sent_with_decimals() {
    let items = Items::start(Quirk::None, |spec| {
        let item = &mut spec["components"]["schemas"]["条目"];
        item["properties"]["price"] = json!({ "type": "number", "minimum": 0 });
        item["required"] = json!(["name", "price"]);
    })
    .await;
    items.explore().await;
    items.state.lock().1 = Quirk::RoundsPrices;
    items.user.run(&["run", "shop"]).await.exiting(1).saying("$.price");
}

#[tokio::test]
async fn a_required_field_is_left_out_of_a_body_that_is_a_list_of_records() {
    let items = Items::start(Quirk::None, |spec| {
        let schema = "/paths/~1items/post/requestBody/content/application~1json/schema";
        let schema = spec.pointer_mut(schema).unwrap();
        *schema = json!({ "type": "array", "items": schema.clone() });
    })
    .await;
    items.explore().await;
    assert!(items.user.shop().to_string().contains("POST /items is refused without name"));
}

#[tokio::test]
async fn a_read_that_writing_has_broken_is_reported() {
    let items =
        Items::start(Quirk::None, |spec| spec["paths"]["/feed"] = json!({ "get": {} })).await;
    let said = items.explore().await;
    assert!(said.contains("LEFT BEHIND") && said.contains("why GET /feed answers 500"), "{said}");
}

#[tokio::test]
async fn a_record_is_not_deleted_while_the_server_still_works_on_its_files() {
    let is_working = Arc::new(AtomicBool::new(false));
    let is_busy = is_working.clone();
    let upload = move || async move {
        is_working.store(true, SeqCst);
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(500)).await;
            is_working.store(false, SeqCst);
        });
    };
    let remove = move || async move {
        if is_busy.load(SeqCst) { StatusCode::CONFLICT } else { StatusCode::OK }
    };
    let router = Router::new()
        .route("/items", post("{}"))
        .route("/items/7/files", post(upload))
        .route("/items/7", delete(remove));
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
    let steps = json!([
        { "action": "request", "method": "POST", "path": "/items", "deleteAt": "/items/7" },
        { "action": "request", "method": "POST", "path": "/items/7/files" },
    ]);
    let test = json!({ "id": "upload", "removeRecords": true, "steps": steps });
    let page = json!({ "id": "api", "path": "/", "interactions": [test] });
    user.add_site(
        &json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [page] }),
    );
    user.run(&["run", "shop", "--retries", "0"]).await.exiting(0);
    assert_eq!(server.requests().last().unwrap(), "DELETE /items/7");
}

#[tokio::test]
async fn a_number_that_changes_by_itself_is_not_checked() {
    let items = Items::start(Quirk::LosesSlots, |spec| {
        let fields = &mut spec["components"]["schemas"]["条目"]["properties"];
        fields["slots"] = json!({ "type": "integer" });
        fields["width"] = json!({ "type": "integer" });
    })
    .await;
    items.explore().await;
    let site = items.user.shop().to_string();
    assert!(site.contains("$.width") && !site.contains("$.slots"), "{site}");
}
