//! What is sent for each way in which a description can say how to write a value.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::routing::{get, post};
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

async fn importing(server: &Server, description: &Value) -> Sandbox {
    let user = Sandbox::new();
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }));
    user.write(&user.path("work/api.json"), &description.to_string());
    user.run(&["api", "import", "shop", "api.json"]).await.exiting(0);
    user
}

/// Calls the one operation of a description. Gives the last request's address, its `x-tags` or
/// content type, and its body. A body with the text `first` is refused.
async fn sent(description: Value, set: &[&str]) -> String {
    let last = Arc::new(Mutex::new(String::new()));
    let kept = last.clone();
    let record = move |uri: Uri, headers: HeaderMap, body: String| async move {
        let header =
            ["x-tags", "content-type"].iter().find_map(|name| headers.get(*name)?.to_str().ok());
        let decoded = url::form_urlencoded::parse(
            format!("={uri} {} {body}", header.unwrap_or_default()).replace('&', "%26").as_bytes(),
        )
        .next()
        .unwrap()
        .1
        .trim()
        .to_owned();
        *kept.lock() = decoded;
        if body.contains("first") {
            (StatusCode::BAD_REQUEST, "no")
        } else {
            (StatusCode::OK, "{}")
        }
    };
    let server = Server::start(Router::new().fallback(record)).await.unwrap();
    let user = importing(&server, &description).await;
    user.write(&user.home("sites/logo.bin"), "own bytes");
    let set = set.iter().flat_map(|value| ["--set", value]);
    user.run(&Vec::from_iter(["api", "make", "shop", "--op", "call"].into_iter().chain(set)))
        .await
        .exiting(0);
    last.lock().clone()
}

fn described(method: &str, path: &str, mut operation: Value, schemas: Value) -> Value {
    operation["operationId"] = "call".into();
    json!({ "openapi": "3.0.3", "info": { "title": "T" }, "paths": { path: { method: operation } }, "components": { "schemas": schemas } })
}

fn with_parameter(place: &str, more: Value, schema: Value) -> Value {
    let name = if place == "header" { "x-tags" } else { "ids" };
    let mut parameter = json!({ "name": name, "in": place, "required": true, "schema": schema });
    parameter.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    described(
        "get",
        if place == "path" { "/a/{ids}" } else { "/a" },
        json!({ "parameters": [parameter] }),
        json!({}),
    )
}

fn with_body(media_type: &str, media: Value, schemas: Value) -> Value {
    described(
        "post",
        "/send",
        json!({ "requestBody": { "content": { media_type: media } } }),
        schemas,
    )
}

fn named(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn requiring(name: &str, value: &str) -> Value {
    json!({ "type": "object", "required": [name], "properties": { name: { "type": "string", "example": value } } })
}

#[tokio::test]
async fn a_parameter_is_written_in_its_style() {
    let list = json!({ "type": "array", "items": { "type": "integer" } });
    let object =
        json!({ "type": "object", "properties": { "page": { "type": "integer" }, "sort": list } });
    let (ids, fields): (&[&str], &[&str]) = (&["ids=[1,2]"], &["page=3", "sort=[1,2]"]);
    for (place, more, schema, set, expected) in [
        ("query", json!({}), &list, ids, "/a?ids=1&ids=2"),
        ("query", json!({ "explode": false }), &list, ids, "/a?ids=1,2"),
        ("query", json!({ "style": "pipeDelimited" }), &list, ids, "/a?ids=1|2"),
        ("query", json!({}), &object, &[], "/a"),
        ("query", json!({}), &object, fields, "/a?page=3&sort=1&sort=2"),
        ("query", json!({ "style": "deepObject" }), &object, &fields[..1], "/a?ids[page]=3"),
        ("query", json!({ "explode": false }), &object, &fields[..1], "/a?ids=page,3"),
        (
            "query",
            json!({ "content": { "application/json": { "schema": object } } }),
            &Value::Null,
            &fields[..1],
            r#"/a?ids={"page":3}"#,
        ),
        ("query", json!({ "example": "en" }), &json!({ "type": "string" }), &[], "/a?ids=en"),
        ("path", json!({}), &list, ids, "/a/1,2"),
        ("path", json!({ "style": "matrix" }), &list, ids, "/a/;ids=1,2"),
        (
            "path",
            json!({ "examples": { "one": { "value": 7 } } }),
            &json!({ "type": "integer" }),
            &[],
            "/a/7",
        ),
        ("header", json!({}), &list, &["x-tags=[1,2]"], "/a 1,2"),
    ] {
        assert_eq!(sent(with_parameter(place, more, schema.clone()), set).await, expected);
    }
}

#[tokio::test]
async fn swagger_2_has_a_collection_format_and_says_what_it_consumes() {
    let swagger = |method: &str, mut operation: Value| {
        operation["operationId"] = "call".into();
        json!({ "swagger": "2.0", "paths": { "/a": { method: operation } }, "definitions": { "Pet": requiring("tag", "x") } })
    };
    for (format, expected) in [
        (Value::Null, "/a?ids=1,2"),
        (json!("ssv"), "/a?ids=1 2"),
        (json!("multi"), "/a?ids=1&ids=2"),
    ] {
        let ids = json!({ "name": "ids", "in": "query", "type": "array", "items": { "type": "integer" }, "collectionFormat": format });
        assert_eq!(
            sent(swagger("get", json!({ "parameters": [ids] })), &["ids=[1,2]"]).await,
            expected
        );
    }
    let pet = json!({ "name": "pet", "in": "body", "schema": { "$ref": "#/definitions/Pet" } });
    let written =
        sent(swagger("post", json!({ "consumes": ["application/xml"], "parameters": [pet] })), &[])
            .await;
    assert!(written.ends_with("<Pet><tag>x</tag></Pet>"), "{written}");
}

#[tokio::test]
async fn a_body_is_written_in_its_media_type() {
    let form = json!({ "schema": { "required": ["address"], "properties": { "address": requiring("city", "Oslo") } },
        "encoding": { "address": { "style": "deepObject", "explode": true } } });
    let form = with_body("application/x-www-form-urlencoded", form, json!({}));
    assert_eq!(sent(form, &[]).await, "/send application/x-www-form-urlencoded address[city]=Oslo");

    let binary = with_body(
        "image/png",
        json!({ "schema": { "type": "string", "format": "binary" } }),
        json!({}),
    );
    assert_eq!(sent(binary.clone(), &[]).await, "/send image/png Made by agent-e2e");
    assert_eq!(sent(binary, &["body=logo.bin"]).await, "/send image/png own bytes");

    let tags = json!({ "type": "array", "xml": { "wrapped": true }, "items": { "type": "string", "xml": { "name": "tag" } } });
    let age = json!({ "type": "integer", "xml": { "attribute": true } });
    let pet =
        json!({ "Pet": { "xml": { "name": "pet" }, "properties": { "age": age, "tags": tags } } });
    let xml = sent(
        with_body("text/xml", json!({ "schema": named("Pet") }), pet),
        &["age=3", r#"tags=["a<","b"]"#],
    )
    .await;
    let expected = r#"/send text/xml <?xml version="1.0" encoding="UTF-8"?><pet age="3"><tags><tag>a&lt;</tag><tag>b</tag></tags></pet>"#;
    assert_eq!(xml, expected);
}

#[tokio::test]
async fn a_discriminator_has_the_value_of_the_alternative_that_is_sent() {
    let child = |own: Value| json!({ "allOf": [named("Pet"), own] });
    let mut parent = requiring("kind", "");
    parent["discriminator"] = json!({ "propertyName": "kind" });
    let family = json!({ "Pet": parent, "Cat": child(requiring("purr", "p")), "Dog": child(requiring("bark", "b")) });
    let apart = json!({ "Cat": requiring("purr", "p"), "Dog": requiring("bark", "b") });
    let choice = |mapping: Value| json!({ "oneOf": [named("Cat"), named("Dog")], "discriminator": { "propertyName": "kind", "mapping": mapping } });
    for (schema, schemas, set, expected) in [
        (named("Dog"), &family, &[][..], json!({ "kind": "Dog", "bark": "b" })),
        (named("Pet"), &family, &[], json!({ "kind": "Cat", "purr": "p" })),
        (named("Pet"), &family, &["kind=Dog"], json!({ "kind": "Dog", "bark": "b" })),
        (choice(Value::Null), &apart, &[], json!({ "kind": "Cat", "purr": "p" })),
        (
            choice(json!({ "dog": "Dog" })),
            &apart,
            &["bark=x"],
            json!({ "kind": "dog", "bark": "x" }),
        ),
    ] {
        let written =
            sent(with_body("application/json", json!({ "schema": schema }), schemas.clone()), set)
                .await;
        assert_eq!(
            serde_json::from_str::<Value>(written.rsplit(' ').next().unwrap()).unwrap(),
            expected
        );
    }
}

#[tokio::test]
async fn the_next_alternative_is_tried_when_the_first_is_refused() {
    let choice =
        json!({ "schema": { "oneOf": [requiring("card", "first"), requiring("bank", "second")] } });
    let description = described(
        "post",
        "/orders",
        json!({ "requestBody": { "content": { "application/json": choice } } }),
        json!({}),
    );
    assert_eq!(sent(description, &[]).await, r#"/orders application/json {"bank":"second"}"#);
}

#[tokio::test]
async fn a_har_file_s_form_has_each_field_once_and_may_lead_to_a_page() {
    let server = Server::start(Router::new()).await.unwrap();
    let entry = |path: &str, next: &str| {
        let posted = json!({ "mimeType": "application/x-www-form-urlencoded", "text": "user%5Bcity%5D=a+b",
            "params": [{ "name": "user%5Bcity%5D", "value": "a+b" }] });
        json!({ "request": { "method": "POST", "url": server.url(path), "postData": posted }, "response": { "status": 302, "redirectURL": next } })
    };
    let har = json!({ "log": { "entries": [entry("/orders", "/orders/1"), entry("/secret", "/login")] } });
    let user = importing(&server, &har).await;
    let plan = user
        .run(&["api", "plan", "shop", "--op", "POST /orders", "--json"])
        .await
        .exiting(0)
        .json();
    assert_eq!(
        Vec::from_iter(plan["calls"][0]["inputs"].as_object().unwrap().keys()),
        ["user[city]"]
    );
    user.run(&["api", "plan", "shop", "--op", "POST /secret"]).await.exiting(2);
}

#[tokio::test]
async fn a_compressed_answer_is_unpacked_and_keeps_its_headers() {
    // `{"id":7}`, as gzip gives it.
    let packed: &[u8] = &[
        31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 171, 86, 202, 76, 81, 178, 50, 175, 5, 0, 67, 95, 7, 18,
        8, 0, 0, 0,
    ];
    let server =
        Server::start(Router::new().route("/a", get(([("content-encoding", "gzip")], packed))))
            .await
            .unwrap();
    let checks = json!([{ "json": "$.id", "equals": 7 }, { "header": "content-encoding", "equals": "gzip" }]);
    let test = json!({ "id": "a", "steps": [{ "action": "request", "path": "/a", "assertions": checks }] });
    let user = Sandbox::new();
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [{ "id": "api", "path": "/", "interactions": [test] }] }));
    user.run(&["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn cleaning_up_removes_a_record_that_has_the_id_of_a_deleted_one() {
    let exists = Arc::new(Mutex::new(false));
    let kept = exists.clone();
    let note = move |method: Method| async move {
        *kept.lock() = method == Method::POST;
        r#"{"id": 1}"#
    };
    let router = Router::new()
        .route("/notes", post(note.clone()))
        .route("/notes/1", axum::routing::delete(note));
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }));
    let make = json!({ "action": "request", "method": "POST", "path": "/notes", "makes": "note", "deleteAt": "/notes/1" });
    let steps = json!([make, { "action": "request", "method": "DELETE", "path": "/notes/1" }, make, { "action": "request", "path": "/gone" }]);
    user.write(
        &user.home("api/shop/scripts/twice.json"),
        &json!({ "version": 1, "steps": steps }).to_string(),
    );
    user.run(&["api", "run", "shop", "twice", "--cleanup"]).await.exiting(1);
    assert!(!*exists.lock());
}

#[tokio::test]
async fn a_description_with_too_many_values_is_refused_from_a_file_and_from_a_server() {
    let text = format!(r#"{{"openapi": "3.0.0", "x": [{}0]}}"#, "0,".repeat(2_100_000));
    let server = Server::start(Router::new().route("/spec", get(text.clone()))).await.unwrap();
    let user = Sandbox::new();
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }));
    user.write(&user.path("work/api.json"), &text);
    for source in ["api.json", &server.url("/spec")] {
        user.run(&["api", "import", "shop", source])
            .await
            .exiting(2)
            .saying("more than 2000000 values");
    }
}
