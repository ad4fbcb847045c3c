//! Film strips and traces: what they show, what they hide, and what they do not cost.

use std::io::Read;
use std::path::Path;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post, put};
use e2e_testbed::{Server, pages};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const KEY: &str = "k3y-9f27d1c0aa";
/// The page and its API have these, and no test knows them.
const UNKNOWN_SECRETS: [&str; 5] =
    ["pem22ee", "csrf77aa", "hidden88bb", "logged99cc", "answered11dd"];

const FORM: &str = "<!doctype html><meta name=csrf-token content=csrf77aa><link rel=stylesheet href=/form.css>
    <input type=hidden name=authenticity_token value=hidden88bb><label>Name <input id=who></label>
    <label>Key <input id=note oninput='echo.textContent = value'></label><p id=echo></p>
    <iframe src=/inner></iframe><div id=host></div><textarea name=private_key>pem22ee</textarea><div style=height:2000px></div>
    <button style='position:absolute;left:100px;top:1500px;width:80px;height:30px' onclick=save()>Save</button>
    <script>host.attachShadow({ mode: 'open' }).innerHTML = '<b>In the shadow</b>';
    const save = async () => {
      const body = JSON.stringify({ name: who.value, note: note.value });
      const answer = await (await fetch('/save', { method: 'POST', body })).json();
      console.warn('kept', answer.kept, { accessToken: 'logged99cc' });
    }</script>";

async fn user_with_a_site() -> (Sandbox, Server) {
    let router = pages(&[
        ("/list", "<a href=/form>New</a>"),
        ("/form", FORM),
        ("/inner", "<p>Inside"),
        ("/done", "<h1>Lost</h1><button>Go</button> <button>Go</button>"),
    ])
    .route(
        "/form.css",
        get(async || ([(CONTENT_TYPE, "text/css")], "button { color: rgb(1, 2, 3) }")),
    )
    .route("/save", post(async || Json(json!({ "kept": false, "token": "answered11dd" }))));
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new().with("KEY", KEY));
    let click = |text: &str| json!({ "action": "click", "target": { "text": text } });
    let fill = |label: &str, value: &str| json!({ "action": "fill", "target": { "label": label }, "value": value });
    let sees = |text: &str| json!([{ "type": "text_visible", "value": text }]);
    let script = json!({ "version": 1, "steps": [click("New"), fill("Name", "Ada")] });
    user.write(&user.home("api/shop/scripts/begin.json"), &script.to_string());
    let steps = json!([{ "action": "script", "name": "begin" }, fill("Key", "${env.KEY}"), click("Save"), { "action": "settle" }, { "action": "goto", "path": "/done" }]);
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 2500, "pages": [
        { "id": "list", "path": "/list", "assertions": sees("New"), "interactions": [{ "id": "save", "steps": steps, "assertions": sees("Saved") }] },
        { "id": "done", "path": "/done", "interactions": [{ "id": "go", "steps": [click("Go")], "assertions": sees("Gone") }] },
    ] }));
    (user, server)
}

fn unpacked(user: &Sandbox, trace: &Value) -> String {
    let path = trace.as_str().unwrap().replace("[ROOT]", user.path("").to_str().unwrap());
    let (mut zip, mut all) =
        (zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap(), Vec::new());
    (0..zip.len()).for_each(|at| drop(zip.by_index(at).unwrap().read_to_end(&mut all)));
    String::from_utf8_lossy(&all).into_owned()
}

#[tokio::test]
async fn a_failed_test_gets_a_film_and_a_trace_with_no_secret_and_no_second_write() {
    let (user, server) = user_with_a_site().await;
    let ran = user.run(&["run", "shop", "--json", "--output", "out"]).await.exiting(1);
    let result = ran.json();
    let [green, save, ambiguous] = &result["tests"].as_array().unwrap()[..] else { panic!() };
    assert_eq!((&green["film"], &green["trace"]), (&Value::Null, &Value::Null));
    assert_eq!(save["warnings"], Value::Null);
    let count = |request: &str| server.requests().iter().filter(|it| *it == request).count();
    assert_eq!((count("POST /save"), count("GET /form")), (1, 1));

    let frames = save["film"].as_array().unwrap().iter().map(|frame| {
        let requests = frame["requests"].as_array().into_iter().flatten();
        let requests = requests.map(|it| {
            format!(
                "\n  {} {} {} {} {}",
                it["method"], it["url"], it["status"], it["sent"], it["answer"]
            )
        });
        let console =
            frame["console"].as_array().into_iter().flatten().map(|it| format!("\n  {it}"));
        let (url, marks) =
            (&frame["picture"]["url"], frame["picture"]["marks"].as_array().map_or(0, Vec::len));
        format!(
            "{} {} at {url}, {marks} marked{}",
            frame["status"],
            frame["title"],
            String::from_iter(requests.chain(console))
        )
    });
    insta::assert_snapshot!(
        Vec::from_iter(frames).join("\n").replace(&server.url(""), "").replace(['"', '\\'], "")
    );
    // The page was scrolled to bring the button to the middle of the viewport.
    assert_eq!(save["film"][5]["picture"]["marks"], json!([[100, 385, 80, 30]]));
    assert_eq!(ambiguous["film"][1]["picture"]["marks"].as_array().unwrap().len(), 2);
    let report = user.read(user.path("work/out/report.html"));
    assert_eq!(report.matches("alt=\"The page at step").count(), 11);

    let trace = unpacked(&user, &save["trace"]);
    assert!(trace.contains("In the shadow") && trace.contains("Inside"));
    for secret in UNKNOWN_SECRETS.into_iter().chain([KEY]) {
        assert!(!trace.contains(secret), "{secret}");
        user.assert_nothing_holds(secret, &ran);
    }

    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/trace_viewer.mjs");
    let path = save["trace"].as_str().unwrap().replace("[ROOT]", user.path("").to_str().unwrap());
    let mut viewer = tokio::process::Command::new("node");
    viewer.arg(script).arg(user.browser()).args([&path, "Save"]).kill_on_drop(true);
    let shown = user.ran(&viewer.output().await.unwrap()).exiting(0).json();
    assert_eq!(shown["steps"].as_array().unwrap().len(), 9, "{shown:#}");
    let page = [&shown["target"], &shown["color"], &shown["frame"], &shown["values"]];
    assert_eq!(json!(page), json!(["Save", "rgb(1, 2, 3)", "Inside", ["***", "Ada", "***"]]));
    assert!(shown["network"].as_str().unwrap().contains("POST"), "{shown:#}");
    assert!(shown["console"][0].as_str().unwrap().starts_with("kept false"), "{shown:#}");
}

#[tokio::test]
async fn off_traces_nothing_and_on_traces_a_green_test_and_a_merged_report_keeps_its_films() {
    let (user, _server) = user_with_a_site().await;
    let traced = async |flags: &[&str]| {
        let result =
            user.run(&[&["run", "shop", "--json", "--skip", "list/save"], flags].concat()).await;
        let result = result.exiting(1).json();
        Vec::from_iter(result["tests"].as_array().unwrap().iter().map(|it| it["trace"].is_string()))
    };
    assert_eq!(traced(&["--trace", "off"]).await, [false; 3]);
    assert_eq!(
        traced(&["--trace", "on", "--shard", "1/1", "--output", "out"]).await,
        [true, false, true]
    );
    std::fs::rename(user.path("work/out"), user.path("work/fetched")).unwrap();
    user.run(&["report", "merge", "fetched", "--output", "all"]).await.exiting(1);
    assert_eq!(
        user.read(user.path("work/all/report.html")).matches("alt=\"The page at step").count(),
        2
    );
}

#[tokio::test]
async fn a_write_that_the_site_refused_is_named_under_the_failure_that_followed() {
    let page = "<button onclick=\"fetch('/order', { method: 'PUT' })\">Move</button>";
    let router = pages(&[("/", page)]).route("/order", put(async || StatusCode::BAD_REQUEST));
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
    let steps = json!([{ "action": "click", "target": { "text": "Move" } }]);
    let moved = json!([{ "type": "text_visible", "value": "Moved" }]);
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 2500, "pages": [
        { "id": "list", "path": "/", "interactions": [{ "id": "move", "steps": steps, "assertions": moved }] },
    ] }));
    let ran = user.run(&["run", "shop", "--output", "out"]).await.exiting(1);
    for text in [ran.stdout.clone(), user.read(user.path("work/out/report.html"))] {
        assert!(text.contains("/order got 400, after step 2"), "{text}");
    }
}
