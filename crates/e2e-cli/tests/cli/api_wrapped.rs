//! An API that wraps its answers, and names its actions in its paths.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, RawQuery};
use axum::routing::any;
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::sandbox::{Ran, Sandbox};

struct Admin {
    user: Sandbox,
    server: Server,
    /// What `/refund/create` answers.
    refund: Arc<Mutex<Value>>,
}

fn description() -> Value {
    let object = |fields: Value, required: &[&str]| json!({"type": "object", "properties": fields, "required": required});
    let json_of = |schema: Value| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let wrapped = |data: &Value| json!({"200": json_of(object(json!({"code": {"type": "integer"}, "msg": {"type": "string"}, "data": data}), &[]))});
    let (number, mut paths) = (json!({"type": "integer"}), Map::new());
    let (record, id) = (
        object(json!({"id": number}), &[]),
        json!([{"name": "id", "in": "query", "required": true, "schema": number}]),
    );
    for (kind, word, field, delete) in [
        ("goods", "商品", "price", "get"),
        ("order", "订单", "goodsId", "delete"),
        ("refund", "退款", "orderId", "delete"),
    ] {
        let body = json_of(object(json!({field: number}), &[field]));
        let list = json!({"type": "array", "items": record});
        paths.extend([
            ("create", json!({"post": {"summary": format!("创建{word}"), "requestBody": body, "responses": wrapped(&number)}})),
            ("print", json!({"post": {"summary": format!("打印{word}"), "parameters": id, "responses": wrapped(&number)}})),
            ("get", json!({"get": {"parameters": id, "responses": wrapped(&record)}})),
            ("list", json!({"get": {"responses": wrapped(&list)}})),
            ("delete", json!({delete: {"parameters": id, "responses": wrapped(&number)}})),
        ].map(|(verb, item)| (format!("/{kind}/{verb}"), item)));
    }
    json!({"openapi": "3.0.3", "info": {"title": "Admin"}, "paths": paths})
}

impl Admin {
    async fn new() -> Self {
        let refund =
            Arc::new(Mutex::new(json!({"code": 1003, "data": null, "msg": "not refundable"})));
        let chosen = Arc::clone(&refund);
        let answer = move |Path((kind, verb)): Path<(String, String)>,
                           RawQuery(query): RawQuery| {
            let id = query.and_then(|query| query.strip_prefix("id=")?.parse::<u32>().ok());
            let ok = |data: Value| json!({"code": 0, "data": data, "msg": ""});
            std::future::ready(Json(match (&*kind, &*verb) {
                ("refund", "create") => chosen.lock().clone(),
                (_, "list") => ok(json!([{"id": 1}])),
                (_, "get") => ok(json!({"id": id})),
                _ => ok(json!(77)),
            }))
        };
        let server =
            Server::start(axum::Router::new().route("/{kind}/{verb}", any(answer))).await.unwrap();
        let user = Sandbox::new();
        let environments = json!({"prod": {"readOnly": true}});
        user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "environments": environments, "pages": []}));
        user.write(&user.path("work/api.json"), &description().to_string());
        user.run(&["api", "import", "shop", "api.json"]).await.exiting(0).saying("apiSuccess");
        Self { user, server, refund }
    }

    async fn make(&self, args: &[&str]) -> Ran {
        self.user.run(&[&["api", "make", "shop"], args].concat()).await
    }

    fn count(&self, start: &str) -> usize {
        self.server.requests().iter().filter(|line| line.starts_with(start)).count()
    }
}

#[tokio::test]
async fn a_wrapped_refusal_fails_touches_nobodys_record_and_is_cleaned_up() {
    let admin = Admin::new().await;
    assert_eq!(admin.user.shop()["apiSuccess"], json!({"path": "$.code", "in": [0, 200]}));
    admin
        .make(&["--op", "POST /refund/create", "--cleanup"])
        .await
        .exiting(1)
        .saying("not refundable");
    assert_eq!(admin.count("GET /order/list"), 0);
    assert_eq!(
        (admin.count("GET /order/get?id=77"), admin.count("DELETE /order/delete?id=77")),
        (1, 1)
    );
}

#[tokio::test]
async fn a_wrapped_answer_that_may_hide_a_write_is_not_repeated() {
    for (answer, words) in [
        (json!({"code": 500, "msg": "系统异常"}), "server error"),
        (json!({"code": 1, "data": 5, "msg": ""}), "add it to \"apiSuccess\""),
    ] {
        let admin = Admin::new().await;
        *admin.refund.lock() = answer;
        admin.make(&["--op", "POST /refund/create"]).await.exiting(3).saying(words);
        assert_eq!(admin.count("POST /refund/create"), 1);
    }
}

#[tokio::test]
async fn with_no_rule_an_answer_that_says_it_failed_is_not_a_record() {
    let admin = Admin::new().await;
    admin.user.add_site(
        &json!({"version": 1, "id": "shop", "baseUrl": admin.server.url(""), "pages": []}),
    );
    admin.make(&["--op", "POST /refund/create"]).await.exiting(1).saying("looks like a failure");
    *admin.refund.lock() = json!({"success": false, "error": "the queue is full"});
    admin.make(&["--op", "POST /refund/create"]).await.exiting(1).saying("looks like a failure");
}

#[tokio::test]
async fn a_get_that_deletes_is_a_write() {
    let admin = Admin::new().await;
    let delete = ["--op", "GET /goods/delete", "--set", "id=1"];
    admin.make(&[&delete[..], &["--env", "prod"]].concat()).await.exiting(2).saying("read-only");
    let script = admin.make(&[&delete[..], &["--json"]].concat()).await.exiting(0).json();
    let run = [
        "api",
        "run",
        "shop",
        script["script"].as_str().unwrap(),
        "--set",
        "id=1",
        "--env",
        "prod",
    ];
    admin.user.run(&run).await.exiting(2).saying("read-only");
    assert_eq!(admin.count("GET /goods/delete"), 1);
}

#[tokio::test]
async fn the_apis_own_words_name_operations_and_records() {
    let admin = Admin::new().await;
    admin.make(&["创建订单", "--set", "goods.price=5"]).await.exiting(0).saying("order id=77");
    admin
        .make(&["--op", "DELETE /order/delete"])
        .await
        .exiting(0)
        .saying("Removed:\n  order id=77");
}
