//! `run --notify`

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query};
use axum::routing::{get, post};
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const KEY: &str = "7f3a9c1e-5b2d-8046";

/// A site whose tests are requests, and the webhook of a group.
struct Team {
    user: Sandbox,
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The site's tests pass if this is `ok`.
    health: String,
    is_refusing: bool,
    /// The query and the body of each notice.
    notices: Vec<(Value, Value)>,
}

impl Team {
    async fn new(tests: usize) -> Self {
        let state = Arc::new(Mutex::new(State { health: "ok".to_owned(), ..State::default() }));
        let (site, group) = (state.clone(), state.clone());
        let health = async move || json!({ "health": site.lock().health }).to_string();
        let hook =
            async move |Path(key): Path<String>, Query(query): Query<Value>, body: String| {
                let mut state = group.lock();
                if state.is_refusing {
                    return json!({ "errcode": 93000, "errmsg": format!("invalid webhook {key}") })
                        .to_string();
                }
                state.notices.push((query, serde_json::from_str(&body).unwrap()));
                json!({ "errcode": 0 }).to_string()
            };
        let router = Router::new().route("/health", get(health)).route("/hook/{key}", post(hook));
        let server = Server::start(router).await.unwrap();
        let test = |id: String, checks: Value| {
            let step = json!({ "action": "request", "path": "/health", "assertions": checks });
            json!({ "id": id, "description": "The service is well", "readOnly": true, "steps": [step] })
        };
        let checked = (1..=tests)
            .map(|it| test(format!("t{it}"), json!([{ "json": "$.health", "equals": "ok" }])));
        let all =
            Vec::from_iter(checked.chain([test("up".to_owned(), json!([{ "status": 200 }]))]));
        let user =
            Sandbox::new().with("AGENT_E2E_NOTIFY_URL", &server.url(&format!("/hook/{KEY}")));
        let pages = json!([{ "id": "api", "path": "/", "interactions": all }]);
        user.add_site(
            &json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": pages }),
        );
        Self { user, server, state }
    }

    /// Returns what the group was sent meanwhile too.
    async fn run(&self, health: &str, flags: &[&str]) -> (Ran, Vec<(Value, Value)>) {
        self.state.lock().health = health.to_owned();
        let ran = self.user.run(&[&["run", "shop", "--notify"], flags].concat()).await;
        self.user.assert_nothing_holds(KEY, &ran);
        (ran, std::mem::take(&mut self.state.lock().notices))
    }
}

#[tokio::test]
async fn the_group_hears_of_failures_and_once_of_the_recovery() {
    let team = Team::new(1).await;
    let mut heard = String::new();
    for (health, flags) in [
        ("ok", &["--only", "api"][..]),
        ("down", &["--output", "out"]),
        ("down", &["--only", "api/up"]),
        ("down", &["--skip", "api/t1"]),
        ("ok", &[]),
        ("ok", &[]),
    ] {
        let (_, notices) = team.run(health, &[&["wecom"], flags].concat()).await;
        let texts = notices.iter().map(|(_, body)| body["markdown"]["content"].as_str().unwrap());
        heard += &format!(
            "--- {health} {flags:?}\n{}",
            String::from_iter(texts.map(|it| format!("{it}\n")))
        );
    }
    insta::assert_snapshot!(heard.replace(&team.server.port().to_string(), "PORT"));
}

#[tokio::test]
async fn each_service_gets_its_own_form_within_its_size_and_with_no_mention_or_link() {
    let mut team = Team::new(40).await;
    team.user =
        team.user.with("AGENT_E2E_NOTIFY_SECRET", "SEC-4821").with("AGENT_E2E_LANGUAGE", "zh-CN");
    let hostile = format!("<@all> <!channel> [a](https://evil.test) {}", "库存".repeat(400));
    for (service, place) in [
        ("wecom", "/markdown/content"),
        ("feishu", "/content/text"),
        ("dingtalk", "/text/content"),
        ("slack", "/text"),
    ] {
        let (ran, notices) = team.run(&hostile, &[service]).await;
        assert!(!ran.exiting(1).stderr.contains("notice"));
        let [(query, body)] = &notices[..] else { panic!("{notices:?}") };
        let text = body.pointer(place).unwrap().as_str().unwrap();
        assert!(
            text.len() <= 4000 && text.contains("41 个测试中有 40 个失败") && text.contains("另有"),
            "{text}"
        );
        assert!(
            text.contains("channel")
                && ["@", "<", "[", "://", "evil.test"].iter().all(|it| !text.contains(it)),
            "{text}"
        );
        assert_eq!(
            (body["sign"].is_string(), query["sign"].is_string()),
            (service == "feishu", service == "dingtalk")
        );
    }
}

#[tokio::test]
async fn a_notice_that_fails_changes_no_exit_code_and_a_lost_recovery_is_told_later() {
    let team = Team::new(1).await;
    team.state.lock().is_refusing = true;
    team.run("down", &["wecom"])
        .await
        .0
        .exiting(1)
        .saying("the notice was not sent")
        .saying("93000");
    team.run("ok", &["wecom"]).await.0.exiting(0).saying("the notice was not sent");
    team.state.lock().is_refusing = false;
    assert!(team.run("ok", &["wecom"]).await.1[0].1.to_string().contains("Recovered"));

    let unset = [("AGENT_E2E_NOTIFY_URL", "")];
    team.user
        .run_with(&unset, &["run", "shop", "--notify", "slack"])
        .await
        .exiting(0)
        .saying("set AGENT_E2E_NOTIFY_URL");
    let line = team
        .user
        .run(&["schedule", "shop", "--cron", "0 9 * * 1", "--notify", "feishu"])
        .await
        .exiting(0);
    assert!(
        line.stdout.ends_with(" run shop --notify feishu\n") && !line.stdout.contains(KEY),
        "{}",
        line.stdout
    );
}
