//! Exploring and chatting with a scripted model.

use std::process::Stdio;

use e2e_testbed::model::{Model, Turn, call, on, open, set};
use e2e_testbed::{Server, crm, pages};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::sandbox::{Ran, Sandbox};

const KEY: &str = "sk-scripted-0123456789";

pub(crate) fn user_of(model: &Model) -> Sandbox {
    Sandbox::new()
        .with("AGENT_E2E_LLM_BASE_URL", &model.url())
        .with("AGENT_E2E_LLM_MODEL", "small")
        .with("AGENT_E2E_LLM_API_KEY", KEY)
}

fn create_a_customer() -> [Turn; 4] {
    [
        open("/new"),
        set("browser_fill", "Name", "Ada ${random}"),
        on("browser_click", "Save"),
        call("save_scenario", json!({"id": "create"})),
    ]
}

pub(crate) async fn chat(user: &Sandbox, site: &str, lines: &str) -> Ran {
    let mut child = user.command(&["chat", site]).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(lines.as_bytes()).await.unwrap();
    user.ran(&child.wait_with_output().await.unwrap())
}

#[tokio::test]
async fn a_model_logs_in_at_an_unusual_form_and_adds_a_flow_which_then_replays_without_it() {
    let log_in = [
        open("/"),
        Turn::Calls(vec![
            ("browser_select", json!({"ref": "@Branch", "value": "North"})),
            ("browser_fill", json!({"ref": "@Badge", "value": "${auth.username}"})),
            ("browser_fill", json!({"ref": "@Passphrase", "value": "${auth.password}"})),
            ("browser_click", json!({"ref": "@button \"Enter\""})),
        ]),
    ];
    let turns = log_in
        .into_iter()
        .chain(create_a_customer())
        .chain([call("finish_exploration", json!({}))]);
    let (model, server) =
        (Model::start(turns).await.unwrap(), Server::start(crm::router(true)).await.unwrap());
    let (user, url) = (user_of(&model), server.url("/"));
    let flags = [
        "--username",
        crm::USERNAME,
        "--password",
        crm::PASSWORD,
        "--allow-writes",
        "--goal",
        "新增客户",
    ];
    let ran = user
        .run(&[&["run", &url], &flags[..]].concat())
        .await
        .exiting(0)
        .saying("AI 14.3k tokens · 7 model calls · small");
    for secret in [crm::PASSWORD, crm::USERNAME, KEY] {
        user.assert_nothing_holds(secret, &ran);
        assert!(!json!(model.asked()).to_string().contains(secret));
    }
    assert!(
        model.asked()[0].to_string().contains("Goal: 新增客户")
            && model.results()[5].contains("Forms that no test submits")
    );

    std::fs::remove_file(user.home(&format!("sites/127-0-0-1-{}.auth-state.json", server.port())))
        .unwrap();
    let asked = model.server.requests();
    let result = user.run(&["run", &url, "--json"]).await.exiting(0).json();
    assert!(
        result["tests"].as_array().unwrap().iter().any(|test| test["id"] == "new/create"),
        "{result:#}"
    );
    assert_eq!(
        (&result["model"], &result["auth"]["logins"], model.server.requests()),
        (&json!({"calls": 0, "tokens": 0}), &json!(1), asked)
    );
}

#[tokio::test]
async fn a_record_that_the_engine_could_not_make_goes_to_the_model_with_what_was_learned() {
    let list = "<title>Gates</title><h1>Gates</h1><a href=/new>New gate</a><table><thead><tr><th>Name<th>Actions
        <tbody><tr><td>North<td><button>Delete</button><tr><td>South<td><button>Delete</button></table>";
    let form = "<title>New gate</title><h1>New gate</h1><label>Name <input required></label><p class=error id=said></p>
        <button onclick='said.textContent = `Ask the keeper first`'>Save</button>";
    let server = Server::start(pages(&[("/", list), ("/new", form)])).await.unwrap();
    let model = Model::start([open("/"), call("finish_exploration", json!({}))]).await.unwrap();
    let url = server.url("/");
    user_of(&model)
        .run(&["explore", &url, "--allow-writes", "--skip-llm-preflight"])
        .await
        .exiting(0);
    let digest = model.results().concat();
    for part in ["could not finish", "Ask the keeper first", "with \"New gate\"", "Name (required)"]
    {
        assert!(digest.contains(part), "{part}: {digest}");
    }
}

#[tokio::test]
async fn a_model_that_fails_or_is_interrupted_loses_none_of_the_engines_tests() {
    let server = Server::start(pages(&[("/", "<title>Desk</title><h1>Desk</h1>")])).await.unwrap();
    let model =
        Model::start([Turn::Raw(400, json!({"error": {"message": "No such model"}}).to_string())])
            .await
            .unwrap();
    let result = user_of(&model).run(&["run", &server.url("/"), "--json"]).await.exiting(0).json();
    assert!(
        result["warnings"][0].as_str().unwrap().contains("No such model")
            && result["summary"]["passed"] == 1,
        "{result:#}"
    );

    let model = Model::start([open("/"), Turn::Hangs]).await.unwrap();
    let user = user_of(&model);
    let child =
        user.command(&["explore", &server.url("/"), "--skip-llm-preflight"]).spawn().unwrap();
    while model.asked().len() < 2 {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    kill_process(Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap(), Signal::INT)
        .unwrap();
    user.ran(&child.wait_with_output().await.unwrap()).exiting(130).saying("Saved 1 test");
    assert_eq!(model.server.requests().len(), 2);
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn chat_reads_a_pipe_asks_before_a_write_and_undoes() {
    let remove = [call("remove_test", json!({"test": "new"})), Turn::Says("Gone")];
    let turns =
        create_a_customer().into_iter().chain([Turn::Says("已添加\u{1b}[2J")]).chain(remove);
    let (model, server) =
        (Model::start(turns).await.unwrap(), Server::start(crm::router(false)).await.unwrap());
    let user = user_of(&model);
    user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": []}));
    let ran = chat(&user, "shop", "\u{feff}添加一个新增客户的测试\r\n是\r\nRemove it\n/undo\n")
        .await
        .exiting(0);
    let ran = ran
        .saying("Allow writes to")
        .saying("+          \"id\": \"create\"")
        .saying("已添加")
        .saying("7 model calls");
    assert!(!ran.stdout.contains('\u{1b}'));
    assert_eq!(model.asked()[0]["messages"][1]["content"], "添加一个新增客户的测试");
    assert_eq!(user.shop()["pages"][0]["interactions"][0]["readOnly"], Value::Null);
    user.assert_no_browser_is_left();
    user.run(&["run", "shop"]).await.exiting(0).saying("1 passed");
    chat(&user, "shop", "More\n").await.exiting(3).saying("the script has ended");
}

#[tokio::test]
async fn what_needs_a_model_says_so_and_changes_nothing() {
    let (user, server) = (Sandbox::new(), Server::start(pages(&[])).await.unwrap());
    user.run(&["chat", &server.url("/")]).await.exiting(2).saying("chat needs a model");
    user.run(&["explore", &server.url("/"), "--goal", "Orders"])
        .await
        .exiting(2)
        .saying("none is configured");
    user.run_with(&[("AGENT_E2E_LLM_MODEL", "small")], &["chat", &server.url("/")])
        .await
        .exiting(2)
        .saying("lack llm.baseUrl");
    assert!(server.requests().is_empty() && !user.home("").exists());
}

#[tokio::test]
async fn a_goal_needs_its_model_to_answer() {
    let server = Server::start(pages(&[("/", "<h1>Orders</h1>")])).await.unwrap();
    let refusing = axum::Router::new().fallback(axum::http::StatusCode::UNAUTHORIZED);
    let model = Server::start(refusing).await.unwrap();
    let user = Sandbox::new()
        .with("AGENT_E2E_LLM_BASE_URL", &model.url(""))
        .with("AGENT_E2E_LLM_MODEL", "small");
    user.run(&["explore", &server.url("/"), "--goal", "orders"])
        .await
        .exiting(3)
        .saying("refused the key");
}

#[tokio::test]
async fn a_screenshot_is_sent_once_if_the_user_allows_it_and_an_empty_reply_is_not_sent_back() {
    let server = Server::start(pages(&[("/", "<h1>Here</h1>")])).await.unwrap();
    for (vision, expected) in [("true", [false, false, true, false, false]), ("", [false; 5])] {
        let looking =
            [open("/"), call("browser_screenshot", json!({})), call("browser_errors", json!({}))];
        let model = Model::start(looking.into_iter().chain([Turn::Says(""), Turn::Says("Done")]))
            .await
            .unwrap();
        let user = user_of(&model).with("AGENT_E2E_LLM_VISION", vision);
        user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": []}));
        chat(&user, "shop", "Look\nAgain\n").await.exiting(0);
        let asked = model.asked();
        assert_eq!(
            Vec::from_iter(asked.iter().map(|it| it.to_string().contains("data:image/png"))),
            expected
        );
        assert!(
            asked[4]["messages"].as_array().unwrap().iter().all(|message| message["content"] != "")
        );
    }
}

#[tokio::test]
async fn no_request_is_larger_than_the_context_that_the_user_names() {
    let page =
        String::from_iter((0..300).map(|row| format!("<p>This is the paragraph number {row}")));
    let server = Server::start(pages(&[("/", &page)])).await.unwrap();
    let turns = (0..8).map(|at| open(&format!("/?{at}"))).chain([Turn::Says("Done")]);
    let model = Model::start(turns).await.unwrap();
    let user = user_of(&model).with("AGENT_E2E_LLM_CONTEXT_TOKENS", "20000");
    user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": []}));
    chat(&user, "shop", "Look\n").await.exiting(0);
    let sizes = Vec::from_iter(model.asked().iter().map(|request| request.to_string().len()));
    assert!(sizes.len() == 9 && sizes.iter().all(|size| *size < 60_000), "{sizes:?}");

    let user = user.with("AGENT_E2E_LLM_CONTEXT_TOKENS", "4096");
    chat(&user, "shop", "Look\n").await.exiting(3).saying("llm.contextTokens is 4096");
    assert_eq!(model.asked().len(), 9);
}
