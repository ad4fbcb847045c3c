//! `mcp`, spoken to as a client would.

use std::process::Stdio;

use e2e_testbed::mall::{Mall, TOKEN};
use e2e_testbed::model::ref_of;
use e2e_testbed::{Server, crm};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::sandbox::Sandbox;

pub(crate) struct Client {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    /// The methods of the server's own messages so far.
    heard: Vec<String>,
}

impl Client {
    pub(crate) async fn start(user: &Sandbox, capabilities: Value) -> Self {
        let mut child =
            user.command(&["mcp"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { child, lines, last_id: 0, heard: Vec::new() };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        client.ask("initialize", hello).await;
        assert_eq!(client.answer().await["serverInfo"]["name"], "agent-e2e");
        client.send(json!({"method": "notifications/initialized"})).await;
        client
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes())
            .await
            .unwrap();
    }

    async fn ask(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params})).await;
    }

    /// Standard output holds nothing but messages.
    async fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.next_line().await.unwrap().unwrap()).unwrap()
    }

    /// The result of the last request. Questions on the way get a yes.
    async fn answer(&mut self) -> Value {
        loop {
            let message = self.next().await;
            self.heard.extend(message["method"].as_str().map(str::to_owned));
            if message["method"] == "elicitation/create" {
                self.send(json!({"id": message["id"], "result": {"action": "accept", "content": {"allow": true}}})).await;
            } else if message["id"] == self.last_id {
                return message["result"].clone();
            }
        }
    }

    async fn begin(&mut self, name: &str, arguments: Value) {
        self.ask(
            "tools/call",
            json!({"name": name, "arguments": arguments, "_meta": {"progressToken": self.last_id}}),
        )
        .await;
    }

    pub(crate) async fn call(&mut self, name: &str, arguments: Value, words: &str) -> String {
        self.begin(name, arguments).await;
        let result = self.answer().await;
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        assert!(
            text.contains(words) && result["isError"] == text.starts_with("Error"),
            "{words:?} is not in {result:#}"
        );
        text
    }

    pub(crate) async fn leave(mut self, user: &Sandbox) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().await.unwrap().success());
        user.assert_no_browser_is_left();
    }
}

#[tokio::test]
async fn a_client_explores_adds_a_test_runs_it_and_reads_a_failure() {
    let (user, server) = (Sandbox::new(), Server::start(crm::router(false)).await.unwrap());
    let mut client = Client::start(&user, json!({"elicitation": {}})).await;
    client.call("list_sites", json!({}), "no sites yet").await;
    client.call("run_tests", json!({}), "Say which site").await;
    client.call("explore_site", json!({"site": server.url("/"), "depth": 0}), "Saved").await;
    assert!(client.heard.contains(&"notifications/progress".to_owned()));

    let page = [client.call("browser_open", json!({"url": "/new"}), "New customer").await];
    client
        .call(
            "browser_fill",
            json!({"ref": ref_of(&page, "Name"), "value": "Ada ${random}"}),
            "Done",
        )
        .await;
    client.call("browser_click", json!({"ref": ref_of(&page, "Save")}), "Ada ${random} |").await;
    assert!(client.heard.contains(&"elicitation/create".to_owned()));
    client.call("save_scenario", json!({"id": "create"}), "new/create passed").await;
    client.begin("browser_screenshot", json!({})).await;
    assert_eq!(client.answer().await["content"][1]["mimeType"], "image/png");

    client
        .call(
            "set_assertion",
            json!({"test": "home", "assertion": {"type": "title_equals", "value": "ERP"}}),
            "Failed",
        )
        .await;
    client.call("run_tests", json!({"only": ["new"]}), "1 passed").await;
    client.call("undo", json!({}), "Undone").await;
    client.call("audit_site", json!({"only": ["new"]}), "of the faults").await;
    client.call("list_sites", json!({}), "passed").await;
    client.leave(&user).await;
}

#[tokio::test]
async fn a_long_call_is_cancelled_and_a_client_that_cannot_ask_gets_no_yes() {
    let hanging = crm::router(false).route("/slow", axum::routing::get(std::future::pending::<()>));
    let (user, server) = (
        Sandbox::new().with("AGENT_E2E_PASSWORD", "s3cret-4821"),
        Server::start(hanging).await.unwrap(),
    );
    let slow = json!({"id": "slow", "path": "/slow", "assertions": [{"type": "title_contains", "value": "CRM"}]});
    user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "startPath": "/", "navigationTimeoutMs": 3_600_000, "pages": [slow]}));
    let mut client = Client::start(&user, json!({})).await;
    client.begin("run_tests", json!({})).await;
    while !server.requests().contains(&"GET /slow".to_owned()) {
        client.next().await;
    }
    client
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": client.last_id}}))
        .await;
    client.call("allow_writes", json!({}), "--allow-writes").await;
    user.write(&user.path("work/.env"), "KEY=made-up-value");
    assert!(
        !client.call("list_pages", json!({"site": ".env"}), ".env:1").await.contains("made-up")
    );
    client
        .call(
            "list_pages",
            json!({"site": "https://new.invalid"}),
            "would be sent AGENT_E2E_PASSWORD",
        )
        .await;
    client.leave(&user).await;
}

#[tokio::test]
async fn a_client_imports_an_api_makes_a_batch_and_analyses_requirements_within_its_folder() {
    let (mall, staging) = (Mall::default(), Mall::default());
    let server = Server::start(mall.router()).await.unwrap();
    let other = Server::start(staging.router()).await.unwrap();
    let user = Sandbox::new().with("TOKEN", TOKEN);
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [],
        "headers": { "Authorization": "Bearer ${env.TOKEN}" }, "environments": { "staging": { "baseUrl": other.url("") } } }));
    for name in ["work/rules.md", "work/.notes.md", "user/diary.md"] {
        user.write(&user.path(name), "A shop must have a phone.\n");
    }

    let mut silent = Client::start(&user, json!({})).await;
    silent
        .call("import_api", json!({ "source": other.url("/openapi.yaml") }), "needs the user's yes")
        .await;
    silent.call("import_api", json!({ "source": server.url("/openapi.yaml") }), "Imported").await;
    for outside in [".notes.md", "../user/diary.md"] {
        silent.call("add_knowledge", json!({ "sources": [outside] }), "needs the user's yes").await;
        silent
            .call(
                "analyse_requirements",
                json!({ "file": "rules.md", "since": outside }),
                "needs the user's yes",
            )
            .await;
    }
    silent
        .call("add_knowledge", json!({ "sources": ["rules.md"] }), "1 domains were changed")
        .await;
    silent.call("get-knowledge", json!({ "domain": "shops" }), "must have a phone").await;
    silent.call("explore_api", json!({ "writes": true }), "Refused").await;
    silent.call("run_case", json!({ "file": "rules.md" }), "Refused").await;
    silent.leave(&user).await;
    assert!(
        server.requests().iter().all(|line| line.starts_with("GET")) && other.requests().is_empty()
    );

    user.run(&["api", "make", "shop", "--op", "createShop"]).await.exiting(0);
    let mut client = Client::start(&user, json!({ "elicitation": {} })).await;
    client.call("explore_api", json!({ "writes": true }), "create-edit-delete-shops").await;
    client
        .call(
            "analyse_requirements",
            json!({ "file": "rules.md", "run": true }),
            "(added, unproven)",
        )
        .await;
    client.call("run_case", json!({ "file": "rules.md" }), "takes a model").await;
    client.call("use_environment", json!({ "name": "live" }), "staging").await;
    client.call("use_environment", json!({ "name": "staging" }), &other.url("")).await;
    let batch = json!({ "skill": "script", "name": "create-shop", "each": [{ "name": "A" }, { "name": "B" }], "count": 2 });
    client.call("exec-skill", batch, "The script ran 4 of 4 times").await;
    assert_eq!(client.heard.iter().filter(|method| *method == "elicitation/create").count(), 2);
    client.leave(&user).await;
    let mut names =
        Vec::from_iter(staging.records("shops").iter().map(|shop| shop["name"].to_string()));
    names.sort();
    assert_eq!((names.concat(), mall.records("shops").len()), (r#""A""A""B""B""#.to_owned(), 1));
}
