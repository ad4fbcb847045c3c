//! Pages reach only the allowed hosts, and tests take only the allowed actions.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE};
use axum::response::Redirect;
use axum::routing::get;
use e2e_testbed::{Server, pages};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::sandbox::Sandbox;

const WAYS: [&str; 14] = [
    "image", "script", "style", "font", "frame", "fetch", "xhr", "beacon", "socket", "events",
    "worker", "shared", "popup", "hop",
];

/// A page that asks another origin for something in each way, and says when it has.
fn reaching_out(other: &str) -> Router {
    let page = format!(
        "<!doctype html><link rel=stylesheet href={other}/style><style>@font-face {{ font-family: f; src: url({other}/font) }} h1 {{ font-family: f }}</style>
        <h1>Home</h1><img src={other}/image><img src=/away><script src={other}/script></script><iframe src={other}/frame></iframe>
        <script>
        const ended = (target, ...names) => new Promise((done) => names.forEach((name) => target.addEventListener(name, done)));
        const xhr = new XMLHttpRequest(); xhr.open('GET', '{other}/xhr'); xhr.send();
        navigator.sendBeacon('{other}/beacon'); window.open('{other}/popup');
        const shared = new SharedWorker('/shared.js').port; shared.start();
        const events = new EventSource('{other}/events');
        Promise.allSettled([fetch('{other}/fetch'), ended(xhr, 'loadend'), ended(events, 'error').then(() => events.close()),
          ended(new WebSocket('{other}/socket'.replace('http', 'ws')), 'close'), ended(new Worker('/worker.js'), 'message'), ended(shared, 'message'),
        ]).then(() => document.body.append('Asked'));
        </script>"
    );
    let worker = format!("fetch('{other}/worker').catch(() => {{}}).then(() => postMessage(1))");
    let shared = format!(
        "onconnect = (event) => fetch('{other}/shared').catch(() => {{}}).then(() => event.ports[0].postMessage(1))"
    );
    let hop = format!("{other}/hop");
    pages(&[("/", &page), ("/worker.js", &worker), ("/shared.js", &shared)])
        .route("/away", get(move || std::future::ready(Redirect::to(&hop))))
}

/// Answers everything with a script that fills `#app`.
async fn other_server() -> Server {
    let headers = [(CONTENT_TYPE, "text/javascript"), (ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    let script = "if (self.app) app.innerHTML = '<h1>Orders</h1><p>Lima is open</p>'";
    Server::start(Router::new().fallback(move || std::future::ready((headers.clone(), script))))
        .await
        .unwrap()
}

fn site(base_url: &str, text: &str) -> Value {
    let page =
        json!({"id": "home", "path": "/", "assertions": [{"type": "text_visible", "value": text}]});
    json!({"version": 1, "id": "shop", "baseUrl": base_url, "timeoutMs": 3000, "ignoreCertificateErrors": true, "pages": [page]})
}

/// A shared worker refuses a self-signed certificate, whatever the site file says.
fn assert_asked_in_every_way(other: &Server, scheme: &str) {
    let asked = other.requests().concat() + if scheme == "https" { "shared" } else { "" };
    assert_eq!(
        WAYS.iter().filter(|way| !asked.contains(*way)).collect::<Vec<_>>(),
        [&""; 0],
        "{asked}"
    );
}

#[tokio::test]
async fn another_host_gets_no_request_of_any_kind_until_it_is_approved() {
    for scheme in ["http", "https"] {
        let (other, user) = (other_server().await, Sandbox::new());
        let host = format!(
            "localhost:{}",
            if scheme == "http" { other.port() } else { other.add_tls().await.unwrap() }
        );
        let server = Server::start(reaching_out(&format!("{scheme}://{host}"))).await.unwrap();
        user.add_site(&site(&server.url(""), "Asked"));
        let result = user
            .run(&["run", "shop", "--json", "--skip-url-preflight", "--repair-allowed-domains"])
            .await
            .exiting(0)
            .json();
        assert_eq!(other.requests(), [""; 0]);
        let kinds =
            json!(["page", "frame", "api", "websocket", "beacon", "script", "stylesheet", "media"]);
        assert_eq!(
            (&result["blockedHosts"][0]["host"], &result["blockedHosts"][0]["kinds"]),
            (&json!(host), &kinds)
        );
        assert!(user.read(result["report"].as_str().unwrap()).contains(&host));

        user.run(&["allowed-domains", "inspect", "shop"])
            .await
            .exiting(0)
            .saying(&format!("{host} was asked for"));
        user.run(&["allowed-domains", "reject", "shop", &host]).await.exiting(0);
        assert!(
            user.run(&["run", "shop", "--json"]).await.exiting(0).json()["blockedHosts"].is_null()
        );
        assert_eq!(other.requests(), [""; 0]);

        user.run(&["allowed-domains", "approve", "shop", &host]).await.exiting(0);
        assert_eq!(user.shop()["allowedDomains"], json!(["127.0.0.1", host]));
        user.run(&["run", "shop"]).await.exiting(0);
        assert_asked_in_every_way(&other, scheme);
        user.run(&["allowed-domains", "remove", "shop", &host]).await.exiting(0);
        user.run(&["allowed-domains", "remove", "shop", &host]).await.exiting(2);
    }
}

/// A company's proxy that asks for a password and takes every host for this machine. It lists what it passed on.
async fn company_proxy() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, passed) = (
        format!("http://me:pw@{}", listener.local_addr().unwrap()),
        Arc::new(Mutex::new(Vec::new())),
    );
    let log = Arc::clone(&passed);
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let log = Arc::clone(&log);
            tokio::spawn(async move {
                let mut head = String::new();
                while !head.ends_with("\r\n\r\n") {
                    head.push(stream.read_u8().await?.into());
                }
                assert!(head.contains("Basic bWU6cHc="), "{head}");
                let target = head
                    .split(' ')
                    .nth(1)
                    .unwrap()
                    .trim_start_matches("http://")
                    .split('/')
                    .next()
                    .unwrap()
                    .to_owned();
                let mut host = TcpStream::connect((
                    "127.0.0.1",
                    target.rsplit(':').next().unwrap().parse().unwrap(),
                ))
                .await?;
                log.lock().push(target);
                match head.starts_with("CONNECT") {
                    true => stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
                    false => host.write_all(head.as_bytes()).await?,
                }
                tokio::io::copy_bidirectional(&mut stream, &mut host).await
            });
        }
    });
    (url, passed)
}

#[tokio::test]
async fn the_boundary_holds_behind_a_companys_proxy() {
    let (other, (proxy, passed)) = (other_server().await, company_proxy().await);
    let server = Server::start(reaching_out(&format!(
        "https://api.other.test:{}",
        other.add_tls().await.unwrap()
    )))
    .await
    .unwrap();
    let user = Sandbox::new().with("HTTP_PROXY", &proxy).with("HTTPS_PROXY", &proxy);
    user.add_site(&site(&format!("http://shop.test:{}", server.port()), "Asked"));
    user.run(&["run", "shop"]).await.exiting(0);
    assert!(
        other.requests().is_empty()
            && passed.lock().iter().all(|host| host.starts_with("shop.test"))
    );
    user.run(&["run", "shop", "--allow-host", "*.other.test"]).await.exiting(0);
    assert_asked_in_every_way(&other, "https");
    assert!(user.shop()["allowedDomains"].is_null());
}

/// A site whose page is drawn by a script from another host, which is returned.
async fn drawn_from_elsewhere(other: &Server) -> (Server, String) {
    let host = format!("localhost:{}", other.add_tls().await.unwrap());
    let page = format!("<main id=app></main><script src=https://{host}/app.js></script>");
    (Server::start(pages(&[("/", &page)])).await.unwrap(), host)
}

#[tokio::test]
async fn a_host_of_static_files_is_added_but_never_in_ci() {
    let (other, user) = (other_server().await, Sandbox::new());
    let (server, host) = drawn_from_elsewhere(&other).await;
    let mut shop = site(&server.url(""), "Orders");
    user.add_site(&shop);
    let command = format!("agent-e2e allowed-domains approve shop {host}");
    user.run_with(&[("CI", "1")], &["run", "shop", "--retries", "0"])
        .await
        .exiting(1)
        .saying(&command);
    user.run_with(&[("CI", "1")], &["explore", "shop"])
        .await
        .exiting(2)
        .saying(&format!("--allow-host {host}"));
    assert_eq!((user.shop(), other.requests()), (shop.clone(), vec![]));

    let result =
        user.run(&["run", "shop", "--json", "--repair-allowed-domains"]).await.exiting(0).json();
    assert_eq!((&result["addedHosts"], &result["summary"]["passed"]), (&json!([host]), &json!(1)));
    assert_eq!(user.shop()["allowedDomains"], json!(["127.0.0.1", host]));

    shop["pages"] = json!([]);
    user.add_site(&shop);
    user.run(&["explore", "shop"]).await.exiting(0).saying(&format!("Allowed {host}"));
    user.run(&["run", "shop"]).await.exiting(0);

    shop["allowedDomainPolicy"] = json!("manual");
    user.add_site(&shop);
    user.run(&["explore", "shop"]).await.exiting(2);
}

#[tokio::test]
async fn a_page_that_stays_empty_without_its_api_is_not_saved() {
    let (other, user) = (other_server().await, Sandbox::new());
    let (api, host) = (other.other_site_url("/api/orders"), format!("localhost:{}", other.port()));
    let orders = format!(
        "<h1>Orders</h1><table><tr><th>City<th>State<tbody id=rows></table>
        <script>fetch('{api}').then(() => rows.innerHTML = '<tr><td>Lima<td>Open', () => {{}})</script>"
    );
    let server = Server::start(pages(&[
        ("/", "<h1>Home</h1><nav><a href=/orders>Orders</a></nav>"),
        ("/orders", &orders),
    ]))
    .await
    .unwrap();
    let mut shop = site(&server.url(""), "");
    shop["pages"] = json!([]);
    user.add_site(&shop);
    user.run(&["explore", "shop"]).await.exiting(2).saying(&format!("--allow-host {host}"));
    assert_eq!((user.shop()["pages"].as_array().unwrap().len(), other.requests()), (1, vec![]));
    user.run(&["explore", "shop", "--allow-host", &host]).await.exiting(0);
    assert_eq!(
        user.run(&["run", "shop", "--json"]).await.exiting(0).json()["summary"]["passed"],
        2
    );
}

#[tokio::test]
async fn a_login_on_a_blocked_host_is_named_and_gets_no_password() {
    let (other, user) = (other_server().await, Sandbox::new());
    let away = other.other_site_url("/login");
    let server =
        Server::start(Router::new().fallback(move || std::future::ready(Redirect::to(&away))))
            .await
            .unwrap();
    let ran =
        user.run(&["run", &server.url("/"), "--username", "carol", "--password", "s3cret"]).await;
    ran.exiting(2).saying(&format!("--allow-host localhost:{}", other.port()));
    assert!(other.requests().is_empty() && !user.home("sites").exists());
}

#[tokio::test]
async fn a_denied_action_is_not_taken_and_one_to_confirm_is_refused_with_no_terminal() {
    let server =
        Server::start(pages(&[("/", "<button onclick=\"fetch('/pressed')\">Pay</button>")]))
            .await
            .unwrap();
    let user = Sandbox::new();
    for (key, value, words) in [
        ("actionPolicy", json!({"deny": ["click", "goto"]}), "denies click"),
        ("confirmActions", json!(["click"]), "no terminal"),
    ] {
        let mut shop = site(&server.url(""), "Pay");
        shop[key] = value;
        shop["pages"][0]["interactions"] =
            json!([{"id": "pay", "steps": [{"action": "click", "target": {"text": "Pay"}}]}]);
        user.add_site(&shop);
        let result = user
            .run(&["run", "shop", "--json", "--skip-url-preflight"])
            .await
            .exiting(1)
            .saying(words)
            .json();
        assert_eq!(
            (&result["tests"][0]["status"], &result["tests"][1]["failure"]["kind"]),
            (&json!("passed"), &json!("policy"))
        );
        user.run(&["explore", "shop"]).await.exiting(0);
        assert!(!server.requests().concat().contains("pressed"));
    }
}
