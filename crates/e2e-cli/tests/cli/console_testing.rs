//! Exploring, running, reviewing and recording from the console.

use std::sync::Arc;

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use e2e_testbed::{Server, pages};
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::json;

use crate::console::Console;
use crate::portal::{Portal, Rules, VARIABLES};
use crate::sandbox::Sandbox;

fn site_of(server: &Server, pages: usize) -> Sandbox {
    let user = Sandbox::new();
    let check = json!([{ "type": "text_visible", "value": "Orders" }]);
    let pages = Vec::from_iter(
        (0..pages).map(|it| json!({ "id": format!("p{it}"), "path": "/", "assertions": check })),
    );
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 60_000, "pages": pages }));
    user
}

#[tokio::test]
async fn from_a_url_to_a_red_run_and_an_accepted_change() {
    let heading = Arc::new(Mutex::new("Orders"));
    let shown = Arc::clone(&heading);
    let page = async move || {
        let script = "document.images[0].src = `http://localhost:${location.port}/logo.png`";
        Html(format!(
            "<title>Shop</title><h1>{}</h1><h2>Open</h2><a href=/orders/delete>Delete</a><button>Print</button><img><script>{script}</script>",
            shown.lock()
        ))
    };
    let (server, user) =
        (Server::start(Router::new().route("/", get(page))).await.unwrap(), Sandbox::new());
    let console = Console::start(&user, &[]).await;
    console.get("/").await.saying("Add a site");
    console
        .job("/add", &[("url", &server.url("/"))])
        .await
        .saying("Added 1 test")
        .saying("Opening pages");
    let id = format!("127-0-0-1-{}", server.port());
    let at = |rest: &str| format!("/sites/{id}{rest}");
    console.get(&at("/tests")).await.saying("Opens the start page and checks its heading");

    let host = console
        .get(&at(""))
        .await
        .saying("Blocked hosts")
        .after("name=\"allow\" value=\"")
        .to_owned();
    console.post(&at("/hosts"), &[("allow", "evil.test")]).await.saying("no longer waits");
    console.post(&at("/hosts"), &[("reject", &host)]).await.saying("kept blocked");

    let request = r#"{"method":"GET","path":"/orders/delete"}"#;
    console.post(&at("/requests"), &[("allow", request)]).await.saying("if you are sure");
    console
        .post(&at("/requests"), &[("allow", &request.replace("GET", "POST")), ("sure", "on")])
        .await
        .saying("did not stop");
    console
        .post(&at("/requests"), &[("allow", request), ("sure", "on")])
        .await
        .saying("allowed: explore again");
    console.post(&at("/requests"), &[("forget", request)]).await.saying("If it only reads");

    *heading.lock() = "Sales";
    let red = console.job(&at("/run"), &[]).await.saying("1 of 1 test failed");
    let failure =
        console.get(red.after("class=\"item failed\" href=\"")).await.saying("Step by step");
    assert!(
        failure.html.find("class=\"film\"") < failure.html.find("class=\"steps\"")
            && failure.html.contains("image/jpeg")
    );
    let in_chinese =
        console.request(Method::GET, &failure.path).header("accept-language", "zh-CN,en;q=0.8");
    console.send(in_chinese).await.saying("失败原因").saying("预期标题 \"Orders\" 可见");

    let review =
        console.job(&at("/review"), &[]).await.saying("1 change proposed").saying("\"Sales\"");
    let (decide, accept) =
        (format!("{}/decide", review.path), [("proposal", "0"), ("decision", "accept")]);
    console.post(&decide, &accept).await.saying("Accepted, and saved");
    assert_eq!(console.post(&decide, &accept).await.status, 409);
    console.job(&at("/run"), &[("which", "failed")]).await.saying("1 test passed");
    console.get(&at("/runs")).await.saying("History 2").saying("Slowest tests");
}

#[tokio::test]
async fn a_login_that_is_typed_is_kept_and_shown_nowhere() {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    let console = Console::start(&user, &[]).await;
    let [(_, username), (_, password)] = VARIABLES;
    let url = portal.server.url("/");
    let add = async |password| {
        console.job("/add", &[("url", &url), ("username", username), ("password", password)]).await
    };
    let refused = add("wrong-4821").await.saying("Check the username and password");
    assert!(!refused.text().contains(" --"), "{}", refused.text());
    let explored = add(password).await.saying("Added");
    let run = format!("/sites/127-0-0-1-{}/run", portal.server.port());
    let ran = console.job(&run, &[]).await.saying("passed");
    let id = format!("127-0-0-1-{}", portal.server.port());
    let read =
        json!({ "action": "request", "path": "/api/orders", "assertions": [{ "status": 200 }] });
    let script = json!({ "version": 1, "description": "Reads the orders", "steps": [read] });
    user.write(&user.home(&format!("api/{id}/scripts/orders.json")), &script.to_string());
    console
        .job(&format!("/sites/{id}/form"), &[("script", "orders")])
        .await
        .saying("/api/orders answered 200");
    user.assert_no_browser_is_left();
    assert!(
        user.files()
            .into_values()
            .chain([explored.html, ran.html])
            .all(|text| !text.contains(password))
    );
}

#[tokio::test]
async fn a_run_is_repeated_only_where_it_ran() {
    let server = Server::start(pages(&[("/", "<h1>Sales</h1>")])).await.unwrap();
    let (user, check) = (Sandbox::new(), json!([{ "status": 201 }]));
    let steps = json!([{ "action": "request", "path": "/", "assertions": check }]);
    let page =
        json!({ "id": "api", "path": "/", "interactions": [{ "id": "red", "steps": steps }] });
    let environments = json!({ "mirror": { "readOnly": true } });
    user.add_site(&json!({
        "version": 1, "id": "shop", "baseUrl": server.url(""), "environments": environments,
        "pages": [page, { "id": "home", "path": "/", "assertions": [{ "type": "text_visible", "value": "Sales" }] }]
    }));
    let console = Console::start(&user, &[]).await;
    let page_of = async |flags: &[&str]| {
        let result =
            user.run(&[&["run", "shop", "--json"], flags].concat()).await.exiting(1).json();
        console.get(&format!("/sites/shop/runs/{}", result["runId"].as_str().unwrap())).await
    };
    let mirrored = page_of(&["--env", "mirror"]).await;
    assert!(mirrored.html.contains(r#"name="environment" value="mirror""#));
    console.job("/sites/shop/run", &[("which", "failed")]).await.saying("No test failed");
    let passing = [("which", "selected"), ("only", "home")];
    console.job("/sites/shop/run", &passing).await.saying("passed");
    assert!(console.get("/sites/shop/tests").await.html.contains("Run the failed tests"));
    let failed = [("which", "failed"), ("environment", "mirror")];
    console.job("/sites/shop/run", &failed).await.saying("api/red");
    let elsewhere = page_of(&["--base-url", &format!("http://localhost:{}", server.port())]).await;
    assert!(!elsewhere.html.contains(r#"name="environment""#));
}

#[tokio::test]
async fn two_people_and_the_command_line_lose_none_of_their_edits() {
    let server = Server::start(pages(&[])).await.unwrap();
    let user = site_of(&server, 12);
    let (one, other) = (Console::start(&user, &[]).await, Console::start(&user, &[]).await);
    let skips = (0..12).map(async |at| {
        [&one, &other][at % 2].post("/sites/shop/skip", &[("skip", &format!("p{at}"))]).await
    });
    tokio::join!(
        futures::future::join_all(skips),
        user.run(&["allowed-domains", "approve", "shop", "cdn.example"])
    );
    one.post("/sites/shop/skip", &[("include", "p3")]).await;
    let site = user.shop();
    assert_eq!(
        site["pages"].as_array().unwrap().iter().filter(|page| page["skip"].is_string()).count(),
        11
    );
    assert!(site["allowedDomains"].to_string().contains("cdn.example"));
    other.post("/sites/shop/skip", &[("skip", "gone")]).await.saying("no longer has the test");
}

#[tokio::test]
async fn a_run_is_cancelled_by_its_button_and_by_stopping_the_console() {
    let server = Server::start(pages(&[("/", "<h1>Sales</h1>")])).await.unwrap();
    let user = site_of(&server, 2);
    let mut console = Console::start(&user, &[]).await;
    let selected = [("which", "selected"), ("only", "p1")];
    let begin = async |console: &Console| {
        let job = console.post("/sites/shop/run", &selected).await;
        while !console.get(&job.path).await.text().contains("Running 1 test") {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        job
    };
    let job = begin(&console).await;
    console.get("/").await.saying("Run the selected tests · shop");
    console.job(&format!("{}/cancel", job.path), &[]).await.saying("No test ran");
    begin(&console).await;
    let pid =
        rustix::process::Pid::from_raw(console.process.id().unwrap().try_into().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
    assert!(console.process.wait().await.unwrap().success());
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn a_test_is_recorded_in_the_consoles_own_page() {
    let html = "<button style='position:fixed;inset:0;height:99px' onclick='this.after(Object.assign(document.createElement(`h1`), {textContent:`Opened`}))'>Open</button>";
    let server = Server::start(pages(&[("/", html)])).await.unwrap();
    let user = site_of(&server, 0);
    let console = Console::start(&user, &[]).await;
    let job =
        console.job("/sites/shop/record", &[("name", "open")]).await.saying("Waiting for you");
    let view = job.after("<iframe class=\"view\" src=\"").to_owned();
    console
        .send(console.request(Method::GET, &view).header("accept-language", "zh"))
        .await
        .saying("添加检查");
    let post = async |part: &str, body: serde_json::Value| {
        let request = console
            .request(Method::POST, &format!("{view}{part}"))
            .header("content-type", "application/json");
        assert_eq!(console.send(request.body(body.to_string())).await.status, 204);
    };
    for kind in ["down", "up"] {
        post("input", json!({ "kind": kind, "x": 20, "y": 20 })).await;
    }
    while !console.get(&format!("{view}state")).await.html.contains("click button") {}
    post("control", json!(false)).await;
    while console.get(&view).await.status != 404 {}
    console.settled(&job).await.saying("The test was saved");
    assert_eq!(user.shop()["pages"][0]["interactions"][0]["id"], "open");
}
