//! What people write by hand: devices, tables of inputs, shared steps, statuses and tags, in a run and in its export.

use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use e2e_testbed::{Server, pages};
use serde_json::{Value, json};

use crate::export::outcomes;
use crate::sandbox::Sandbox;

const HOME: &str = "<title>Home</title><label>Name <input id=who></label><p id=out>Ready</p>
    <button onclick='out.textContent = `Hello ${who.value}`' ondblclick=\"out.textContent = 'Twice'\"
      oncontextmenu=\"out.textContent = 'Menu'; return false\">Greet</button>
    <button onclick=\"fetch('/data').then((it) => out.textContent = `Got ${it.status}`)\">Load</button>
    <p draggable=true>Card</p><p ondragover='return false' ondrop=\"out.textContent = 'Dropped'\">Bin</p>
    <a href=/closed>Closed</a><p id=device></p><script>
    device.textContent = `${innerWidth} wide, touch ${navigator.maxTouchPoints > 0}, mobile ${/Mobile/.test(navigator.userAgent)}, Chrome ${/Chrome/.test(navigator.userAgent)}`
    </script>";

async fn user_with_a_site() -> (Sandbox, Server) {
    let closed = get(async || (StatusCode::FORBIDDEN, Html("<h1>Forbidden</h1>")));
    let server = Server::start(pages(&[("/", HOME)]).route("/closed", closed)).await.unwrap();
    let on = |action: &str, text: &str| json!({ "action": action, "target": { "text": text } });
    let sees = |text: &str| json!([{ "type": "text_visible", "value": text }]);
    let expect = |text: &str| json!({ "action": "expect", "assertions": sees(text) });
    let status = |value: u16| json!([{ "type": "page_status", "value": value }]);
    let user = Sandbox::new();
    let script = json!({ "version": 1, "params": { "name": {} }, "steps": [
        { "action": "type", "target": { "label": "Name" }, "value": "${vars.name}" }, on("click", "Greet"), expect("Hello"),
    ] });
    user.write(&user.home("api/shop/scripts/greet.json"), &script.to_string());
    let interactions = json!([
        { "id": "phone", "device": "phone", "tags": ["smoke"], "steps": [], "assertions": sees("412 wide, touch true, mobile true") },
        { "id": "narrow", "viewport": { "width": 600, "height": 600 }, "steps": [], "assertions": sees("600 wide, touch false, mobile false, Chrome true") },
        { "id": "greets", "description": "Greets ${vars.name}", "tags": ["smoke"],
          "each": [{ "name": "Ada", "said": "Hello Ada" }, { "name": "李雷", "said": "Goodbye" }],
          "steps": [{ "action": "script", "name": "greet", "params": { "name": "${vars.name}" } }], "assertions": sees("${vars.said}") },
        { "id": "gestures", "steps": [
            on("double_click", "Greet"), expect("Twice"), on("right_click", "Greet"), expect("Menu"), on("scroll", "Bin"),
            { "action": "drag", "target": { "text": "Card" }, "to": { "text": "Bin" } }, expect("Dropped"),
            { "action": "mock", "url": "/data", "status": 503 }, on("click", "Load"), expect("Got 503"),
            on("click", "Closed"), { "action": "expect", "assertions": status(403) }, { "action": "back" },
        ], "assertions": status(200) },
    ]);
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 3000, "pages": [
        { "id": "home", "path": "/", "assertions": sees("1280 wide, touch false"), "interactions": interactions },
        { "id": "closed", "path": "/closed", "assertions": status(403) },
        { "id": "mocked", "path": "/closed", "before": [{ "action": "mock", "url": "/closed", "body": "<h1>Open</h1>" }], "assertions": sees("Open") },
        { "id": "missing", "path": "/closed", "assertions": status(404) },
    ] }));
    (user, server)
}

fn verdicts(result: &Value) -> Vec<String> {
    let tests = result["tests"].as_array().unwrap().iter();
    let mut all =
        Vec::from_iter(tests.map(|it| format!("{} {}", it["id"], it["status"]).replace('"', "")));
    all.sort();
    all
}

const VERDICTS: [&str; 9] = [
    "closed passed",
    "home passed",
    "home/gestures passed",
    "home/greets/1 passed",
    "home/greets/2 failed",
    "home/narrow passed",
    "home/phone passed",
    "missing failed",
    "mocked passed",
];

#[tokio::test]
async fn a_run_takes_devices_rows_scripts_and_statuses_and_then_only_what_failed() {
    let (user, _server) = user_with_a_site().await;
    user.run(&["run", "shop", "--last-failed"]).await.exiting(2).saying("no earlier run");
    let result = user.run(&["run", "shop", "--json", "--concurrency", "1"]).await.exiting(1).json();
    assert_eq!(verdicts(&result), VERDICTS, "{result:#}");
    assert_eq!(result["tests"][4]["description"], "Greets 李雷");
    let message = result["tests"][8]["failure"]["message"].as_str().unwrap();
    assert!(message.starts_with("expected the page's status is 404, but it is 403"), "{message}");
    assert_eq!(result["tests"][6]["warnings"], Value::Null);

    let again = user.run(&["run", "shop", "--json", "--last-failed", "--only", "home"]).await;
    assert_eq!(verdicts(&again.exiting(1).json()), ["home/greets/2 failed"]);
    let tagged =
        user.run(&["run", "shop", "--json", "--tag", "smoke", "--skip", "home/greets"]).await;
    let expected = ["home/greets/1 skipped", "home/greets/2 skipped", "home/phone passed"];
    assert_eq!(verdicts(&tagged.exiting(0).json()), expected);
    user.run(&["run", "shop", "--last-failed"])
        .await
        .exiting(2)
        .saying("none of the site's tests failed");
    user.run(&["run", "shop", "--tag", "smok"]).await.exiting(2).saying("There are: smoke");
    user.run(&["run", "shop", "--skip", "hom"]).await.exiting(2).saying("Did you mean \"home\"");
    user.run(&["run", "shop", "--tag", "smoke", "--only", "closed"])
        .await
        .exiting(2)
        .saying("no test fits");
}

#[tokio::test]
async fn the_export_gives_the_same_verdicts() {
    let (user, _server) = user_with_a_site().await;
    assert_eq!(outcomes(&user, "shop", &[]).await, VERDICTS);
}

#[tokio::test]
async fn inspect_prints_targets_for_a_pages_controls_and_for_the_body_of_an_editors_frame() {
    let page = "<title>Edit</title><label>Name <input></label><button disabled>Save</button>
        <iframe src=/body></iframe><script>fetch('/visit', { method: 'POST' }).catch(() => {})</script>";
    let body = "<body aria-label=Text><p>Old</p><script>document.designMode = 'on'</script>";
    let server = Server::start(pages(&[("/edit", page), ("/body", body)])).await.unwrap();
    let user = Sandbox::new();
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }));
    let printed = user.run(&["inspect", "shop", "/edit"]).await.exiting(0).stdout;
    insta::assert_snapshot!(printed.replace(&server.url(""), "[SITE]"));
    assert!(!server.requests().contains(&"POST /visit".to_owned()));
}

#[tokio::test]
async fn a_rows_nameless_control_is_named_by_its_record_and_a_calendars_day_is_not() {
    let icons = "<button><i class='icon-pen'>&nbsp;</i></button><button><i class='icon-bin'>&nbsp;</i></button><button>&nbsp;</button>";
    let week = |first: u8| {
        format!(
            "<tr>{}",
            String::from_iter((first..first + 7).map(|day| format!("<td><a href=#>{day}</a>")))
        )
    };
    let page = format!(
        "<table><tr><td>Oslo<td>{icons}<tr><td>Lima<td>{icons}</table><table>{}{}</table>",
        week(10),
        week(17)
    );
    let (server, user) = (Server::start(pages(&[("/", &page)])).await.unwrap(), Sandbox::new());
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }));
    let controls =
        user.run(&["inspect", "shop", "/", "--json"]).await.exiting(0).json()["controls"].take();
    for control in &controls.as_array().unwrap()[3..6] {
        assert_eq!(
            control["target"]["within"],
            json!({ "role": "row", "cell": "Lima" }),
            "{control}"
        );
    }
    assert_eq!(controls[7]["target"], json!({ "role": "link", "name": "11" }));
}
