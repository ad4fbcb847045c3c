//! `api explore`: its tests pass, fail for each kind of bug, and leave the data as it was.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::helpdesk::{Bug, Helpdesk, TOKEN};
use crate::portal::{Portal, Rules, VARIABLES};
use crate::sandbox::{Ran, Sandbox};

async fn imported(server: &Server, spec: &str) -> Sandbox {
    let user = Sandbox::new().with("TOKEN", TOKEN);
    let site = json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] });
    user.write(&user.home("sites/shop.json"), &format!("{site:#}"));
    let (spec, header) = (server.url(spec), "Authorization: Bearer ${env.TOKEN}");
    user.run(&["api", "import", "shop", &spec, "--header", header]).await.exiting(0);
    user
}

async fn explored(flags: &[&str]) -> (Helpdesk, Sandbox, Ran) {
    let desk = Helpdesk::start().await;
    let (user, before) = (imported(&desk.server, "/openapi.yaml").await, desk.data());
    let ran = user.run(&[&["api", "explore", "shop"], flags].concat()).await.exiting(0);
    assert_eq!(desk.data(), before);
    (desk, user, ran)
}

async fn failed_tests(user: &Sandbox) -> Vec<String> {
    let result = user.run(&["run", "shop", "--json", "--retries", "0"]).await.json();
    let failed =
        result["tests"].as_array().unwrap().iter().filter(|test| test["status"] != "passed");
    failed.map(|test| test["id"].as_str().unwrap().split_once('/').unwrap().1.to_owned()).collect()
}

#[tokio::test]
async fn without_leave_to_write_it_only_reads_and_says_what_it_covers() {
    let (desk, user, ran) = explored(&[]).await;
    insta::assert_snapshot!(ran.stdout);
    for line in desk.server.requests() {
        let is_a_read = line.starts_with("GET") || line.starts_with("POST /api/projects/search");
        assert!(is_a_read && !line.contains("clear") && !line.contains("reindex"), "{line}");
    }
    user.assert_nothing_holds(TOKEN, &ran);
    user.assert_nothing_holds("Printers", &ran);
    let result = user.run(&["run", "shop", "--json"]).await.exiting(0).json();
    let report = user.read(result["report"].as_str().unwrap());
    assert!(report.contains("The generated tests check <b>4 operations</b>"), "{report}");
}

#[tokio::test]
async fn each_bug_fails_the_test_that_is_about_it_and_leaves_no_record() {
    let (desk, user, ran) = explored(&["--allow-writes"]).await;
    insta::assert_snapshot!(ran.stdout);
    let tests = user.shop()["pages"][0]["interactions"].as_array().unwrap().clone();
    let lifecycle =
        tests.iter().find(|test| test["id"] == "create-edit-delete-projects-project-id-tickets");
    insta::assert_json_snapshot!(lifecycle.unwrap());
    let sent = desk.server.requests().join("\n");
    assert!(["webhooks", "reviews", "get_work"].iter().all(|word| !sent.contains(word)), "{sent}");

    let before = desk.data();
    assert_eq!(failed_tests(&user).await, [""; 0]);
    for (bug, test) in [
        (Bug::SaveLost, "create-edit-delete"),
        (Bug::FieldDropped, "create-edit-delete"),
        (Bug::TextCut, "create-edit-delete"),
        (Bug::LabelLost, "create-edit-delete"),
        (Bug::EditIgnored, "create-edit-delete"),
        (Bug::PatchWipesOthers, "create-edit-delete"),
        (Bug::DeleteIgnored, "create-edit-delete"),
        (Bug::RequiredAccepted, "refuses"),
        (Bug::OpenToWriting, "refuses"),
        (Bug::OpenToReading, "get"),
        (Bug::OtherRecord, "get"),
        (Bug::ListEmpty, "get"),
        (Bug::TypeChanged, "get"),
        (Bug::PageIgnored, "next-page"),
        (Bug::FilterIgnored, "filter-state"),
        (Bug::SearchIgnored, "search-q"),
        (Bug::UnknownAccepted, "unknown"),
    ] {
        desk.books().bug = Some(bug);
        let failed = failed_tests(&user).await;
        assert!(failed.iter().any(|id| id.starts_with(test)), "{bug:?}: {failed:?}");
        assert_eq!(desk.data(), before, "{bug:?}");
    }
}

#[tokio::test]
async fn the_tests_stay_green_as_records_come_and_go() {
    let (desk, user, _) = explored(&[]).await;
    for number in 0..12 {
        desk.books()
            .add("projects", json!({ "name": format!("Empty {number}"), "description": null }));
    }
    desk.books().records.get_mut("projects/1/tickets").unwrap().drain(..2);
    assert_eq!(failed_tests(&user).await, [""; 0]);
}

#[tokio::test]
async fn a_list_that_was_short_may_be_empty_and_the_test_says_so() {
    let desk = Helpdesk::start().await;
    desk.books().records.get_mut("projects/1/tickets").unwrap().truncate(1);
    let user = imported(&desk.server, "/openapi.yaml").await;
    user.run(&["api", "explore", "shop"]).await.exiting(0);
    desk.books().records.remove("projects/1/tickets");
    let result = user.run(&["run", "shop", "--json"]).await.exiting(0);
    assert!(result.stdout.contains("lists no such record, so the test proved little"));
}

#[tokio::test]
async fn pages_are_tested_on_a_parent_with_two_records_if_the_first_has_one() {
    let desk = Helpdesk::start().await;
    desk.books().records.get_mut("projects/1/tickets").unwrap().truncate(2);
    desk.books().add("projects/8/tickets", json!({ "title": "Static", "state": "open" }));
    let user = imported(&desk.server, "/openapi.yaml").await;
    user.run(&["api", "explore", "shop"])
        .await
        .exiting(0)
        .saying("next-page-projects-project-id-tickets");
}

#[tokio::test]
async fn exploring_again_keeps_edits_and_weakens_nothing() {
    let (desk, user, _) = explored(&[]).await;
    let mut site = user.shop();
    let tests = site["pages"][0]["interactions"].as_array_mut().unwrap();
    let deleted = tests.remove(0)["id"].clone();
    tests[0]["description"] = "Mine".into();
    user.add_site(&site);
    desk.books().bug = Some(Bug::TypeChanged);
    let again = user.run(&["api", "explore", "shop", "--json"]).await.exiting(0).json();
    assert_eq!((&again["added"], &user.shop()), (&json!([]), &site), "{deleted} came back");
    assert!(
        again["changed"].as_array().unwrap().contains(&json!("the schema Changes")),
        "{again:#}"
    );
    assert_ne!(failed_tests(&user).await, [""; 0]);
}

#[tokio::test]
async fn a_record_that_is_saved_and_answered_with_500_is_found_and_removed() {
    let desk = Helpdesk::start().await;
    desk.books().bug = Some(Bug::FailsAfterSaving);
    let (user, before) = (imported(&desk.server, "/openapi.yaml").await, desk.data());
    let ran = user.run(&["api", "explore", "shop", "--allow-writes"]).await.exiting(0);
    assert!(
        ran.stdout.contains("POST /projects: it answers 500 to a value of description"),
        "{}",
        ran.stdout
    );
    assert_eq!(desk.data(), before);

    // A replay does not look for it, and says where to look.
    desk.books().bug = None;
    let user = imported(&desk.server, "/openapi.yaml").await;
    user.run(&["api", "explore", "shop", "--allow-writes"]).await.exiting(0);
    desk.books().bug = Some(Bug::FailsAfterSaving);
    user.run(&["run", "shop"]).await.exiting(1).saying("LEFT BEHIND: look for what POST");
}

#[tokio::test]
async fn nothing_is_saved_or_written_where_exploring_cannot_work() {
    let desk = Helpdesk::start().await;
    let user = imported(&desk.server, "/openapi.yaml").await;
    let mut site = user.shop();
    site["environments"] = json!({ "prod": { "readOnly": true } });
    user.add_site(&site);
    let explore = ["api", "explore", "shop", "--allow-writes"];
    user.run_with(&[("TOKEN", "wrong-token-4821")], &explore)
        .await
        .exiting(3)
        .saying("answered 401");
    user.run(&[&explore[..], &["--env", "prod"]].concat()).await.exiting(2).saying("read-only");
    user.run(&[&explore[..], &["--allow-op", "POST /hooks"]].concat())
        .await
        .exiting(2)
        .saying("POST /webhooks");
    assert_eq!(user.shop(), site);
}

/// As many Chinese admin frameworks have it: every answer is 200, and making a record gives no id.
#[tokio::test]
async fn a_record_whose_id_is_not_answered_is_looked_up_in_its_list() {
    let posts =
        Arc::new(Mutex::new(vec![json!({ "postId": 1, "postName": "董事长", "remark": null })]));
    let done = || Json(json!({ "code": 200, "msg": "操作成功" }));
    let [made, changed, listed, read, deleted] = [(); 5].map(|()| posts.clone());
    let body = json!({ "content": { "application/json": { "schema": { "$ref": "#/components/schemas/Post" } } } });
    let wrapped = json!({ "200": { "content": { "*/*": { "schema": { "properties": { "code": { "type": "integer" }, "msg": { "type": "string" } } } } } } });
    let (writing, plain) =
        (json!({ "requestBody": body, "responses": wrapped }), json!({ "responses": wrapped }));
    let filter = json!([{ "name": "post", "in": "query", "required": true, "schema": { "$ref": "#/components/schemas/Post" } }]);
    let fields = json!({ "postId": { "type": "integer" }, "postName": { "type": "string" }, "remark": { "type": "string" } });
    let spec = json!({ "openapi": "3.0.1", "info": { "title": "Admin" },
        "components": { "schemas": { "Post": { "type": "object", "required": ["postName"], "properties": fields } } },
        "paths": {
            "/system/post": { "post": writing, "put": writing },
            "/system/post/list": { "get": { "parameters": filter, "responses": wrapped } },
            "/system/post/{postId}": { "get": plain, "delete": plain },
        } });
    let create = move |Json(mut post): Json<Value>| async move {
        if !post["postName"].is_string() {
            return Json(json!({ "code": 500, "msg": "岗位名称不能为空" }));
        }
        post["postId"] = fastrand::u32(2..).into();
        made.lock().push(post);
        done()
    };
    let update = move |Json(post): Json<Value>| async move {
        changed
            .lock()
            .iter_mut()
            .filter(|it| it["postId"] == post["postId"])
            .for_each(|it| *it = post.clone());
        done()
    };
    let list = move |Query(query): Query<Value>| async move {
        let fits = |it: &&Value| query["postName"].is_null() || it["postName"] == query["postName"];
        Json(json!({ "code": 200, "rows": Vec::from_iter(listed.lock().iter().filter(fits)) }))
    };
    let item = get(move |Path(id): Path<u32>| async move {
        Json(json!({ "code": 200, "data": read.lock().iter().find(|it| it["postId"] == id) }))
    });
    let item = item.delete(move |Path(id): Path<u32>| async move {
        deleted.lock().retain(|it| it["postId"] != id);
        done()
    });
    let router = Router::new()
        .route("/spec", get(spec.to_string()))
        .route("/system/post", post(create).put(update))
        .route("/system/post/list", get(list))
        .route("/system/post/{id}", item);
    let server = Server::start(router).await.unwrap();
    let (user, before) = (imported(&server, "/spec").await, posts.lock().clone());
    let ran = user.run(&["api", "explore", "shop", "--allow-writes"]).await.exiting(0);
    for words in ["Covered 5 of 5 operations", "/get-system-post-post-id", "/search-post-name"] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
    assert!(!ran.stdout.contains("does not keep"), "{}", ran.stdout);
    assert_eq!(failed_tests(&user).await, [""; 0]);
    assert_eq!(*posts.lock(), before);

    // With a wrong `apiSuccess`, every record would be made and taken for refused.
    let (right, mut wrong) = (user.shop(), user.shop());
    wrong["apiSuccess"]["in"] = json!([0]);
    user.add_site(&wrong);
    user.run(&["api", "explore", "shop", "--allow-writes"]).await.exiting(2).saying("apiSuccess");
    assert_eq!(*posts.lock(), before);
    user.add_site(&right);

    user.run(&["api", "make", "shop", "--op", "GET /system/post/{postId}", "--count", "2"])
        .await
        .exiting(0);
    assert_eq!(posts.lock().len(), 3);
}

#[tokio::test]
async fn a_site_with_no_description_gets_tests_of_the_calls_that_its_pages_send() {
    let (portal, user) = (
        Portal::start(Rules { kept_in: Some("localStorage"), ..Rules::default() }).await,
        Sandbox::new(),
    );
    let page = json!({ "id": "home", "path": "/", "assertions": [{ "type": "text_visible", "value": "Orders" }] });
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": portal.server.url(""), "login": { "path": "/" }, "pages": [page] }));
    let ran = user.run_with(&VARIABLES, &["api", "explore", "shop", "--json"]).await.exiting(0);
    assert_eq!(ran.json()["added"], json!(["api-orders/get-api-orders"]));
    let steps = user.shop()["pages"][1]["interactions"][0]["steps"].clone();
    assert_eq!(
        (&steps[0]["login"], &steps[1]["assertions"]),
        (&json!(true), &json!([{ "refused": true }]))
    );
    user.run_with(&VARIABLES, &["run", "shop", "--tag", "api"]).await.exiting(0);
}
