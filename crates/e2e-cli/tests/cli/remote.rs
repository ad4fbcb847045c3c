//! `--browser-url`, with browsers that are started separately.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use axum::routing::post;
use e2e_testbed::{Server, pages};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::gated::{Gated, verdicts};
use crate::sandbox::Sandbox;
use crate::sites::{TwoPages, shop_at, stopped_server};

/// A browser with a DevTools port. Dropping it kills it.
struct Remote {
    child: Child,
    port: u16,
    path: String,
    _folder: TempDir,
    _closed: TcpSocket,
}

impl Remote {
    async fn start() -> Self {
        let (folder, (closed, _)) = (tempfile::tempdir().unwrap(), stopped_server());
        // What the boundary sends to its unserved proxy stays on a port of this test.
        let rules =
            format!("MAP 127.0.0.1:4 {}, MAP *.invalid ~NOTFOUND", closed.local_addr().unwrap());
        let child = Command::new(Sandbox::new().browser())
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"])
            .args(["--disable-background-networking", "--remote-debugging-port=0"])
            .arg(format!("--host-resolver-rules={rules}"))
            .arg(format!("--user-data-dir={}", folder.path().display()))
            .env("TMPDIR", folder.path())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let file = folder.path().join("DevToolsActivePort");
        let mut remote =
            Self { child, port: 0, path: String::new(), _folder: folder, _closed: closed };
        loop {
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            if let Some((port, path)) = text.trim().split_once('\n') {
                (remote.port, remote.path) = (port.parse().unwrap(), path.to_owned());
                return remote;
            }
            assert!(remote.child.try_wait().unwrap().is_none());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    fn http(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn ws(&self) -> String {
        format!("ws://127.0.0.1:{}{}", self.port, self.path)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

/// A user who could not start a browser.
fn user_without_a_browser() -> Sandbox {
    Sandbox::new().with("AGENT_E2E_BROWSER", "/no/such/browser")
}

#[tokio::test]
async fn the_boundary_and_the_write_guard_hold_and_the_browser_is_left_running() {
    let (user, remote) = (user_without_a_browser(), Remote::start().await);
    let other = Server::start(pages(&[])).await.unwrap();
    let away = other.other_site_url("");
    let page = format!(
        "<!doctype html><h1>Shop</h1><img src={away}/image><iframe src={away}/frame></iframe><script>
        const ended = (target, name) => new Promise((done) => target.addEventListener(name, done));
        Promise.allSettled([fetch('{away}/fetch', {{mode: 'no-cors'}}), fetch('/save?page', {{method: 'POST'}}), ended(window, 'load'),
          ended(new WebSocket('{away}/socket'.replace('http', 'ws')), 'close'), ended(new Worker('/worker.js'), 'message'),
        ]).then(() => document.body.append('Asked'))</script>"
    );
    let worker = format!(
        "Promise.allSettled([fetch('{away}/worker', {{mode: 'no-cors'}}), fetch('/save?worker', {{method: 'POST'}})]).then(() => postMessage(1))"
    );
    let router = pages(&[("/", &page), ("/worker.js", &worker)]).route("/save", post(|| async {}));
    let server = Server::start(router).await.unwrap();
    let writes = || server.requests().iter().filter(|line| line.starts_with("POST")).count();
    let home = json!({"id": "home", "path": "/", "readOnly": true, "assertions": [{"type": "text_visible", "value": "Asked"}]});
    let mut site = json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [home]});
    user.add_site(&site);

    let args = ["run", "shop", "--json", "--skip-url-preflight", "--browser-url"];
    let result = user.run(&[&args[..], &[&remote.http()]].concat()).await.exiting(0).json();
    assert_eq!((other.requests(), writes()), (Vec::new(), 0));
    let host = format!("localhost:{}", other.port());
    assert_eq!(result["blockedHosts"][0]["host"], host);
    assert_eq!(result["tests"][0]["blockedRequests"].as_array().unwrap().len(), 2);

    site["pages"][0]["readOnly"] = json!(false);
    user.add_site(&site);
    user.run(&[&args[..], &[&remote.ws(), "--allow-host", &host]].concat()).await.exiting(0);
    let asked = other.requests().concat();
    for way in ["image", "frame", "fetch", "socket", "worker"] {
        assert!(asked.contains(way), "{way} is not in {asked}");
    }
    assert_eq!(writes(), 2);
}

#[tokio::test]
async fn work_moves_off_an_endpoint_that_dies_and_the_last_one_ends_the_run() {
    let (user, mut gated) = (user_without_a_browser(), Gated::start().await);
    let ((first, second), (_socket, away)) =
        (tokio::join!(Remote::start(), Remote::start()), stopped_server());
    user.add_site(&gated.site(&["a", "b", "c", "d"]));
    let (one, two, port) = (first.http(), second.ws(), first.port);
    let flags = [
        "--concurrency",
        "2",
        "--browser-url",
        &away,
        "--browser-url",
        &one,
        "--browser-url",
        &two,
    ];
    let mut run = gated.run(&user, &flags);
    let held = [run.arrival().await, run.arrival().await];
    drop(first);
    drop(held);
    let (ran, seen) = run.finish().await;
    let ran = ran.exiting(0).saying("the run goes on without the browser at");
    let ran =
        ran.saying(&format!("127.0.0.1:{port} crashed or hung, and its tests went to the others"));
    assert_eq!(verdicts(&ran.json()), "a:passed b:passed c:passed d:passed");
    assert_eq!(seen.len(), 5, "{seen:?}");

    let mut run = gated.run(&user, &["--concurrency", "1", "--browser-url", &two]);
    let _held = run.until("b").await;
    drop(second);
    let result = run.finish().await.0.exiting(3).saying("no browser answers at").json();
    assert_eq!(verdicts(&result), "a:passed b:skipped c:skipped d:skipped");
}

/// A service in front of a browser, which does not pass on a context's proxy.
async fn drop_proxy_settings(listener: TcpListener, port: u16) -> std::io::Result<()> {
    let (mut asking, mut answering) = listener.accept().await?.0.into_split();
    let (mut answers, mut browser) = TcpStream::connect(("127.0.0.1", port)).await?.into_split();
    tokio::spawn(async move { tokio::io::copy(&mut answers, &mut answering).await });
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(asking.read_u8().await?);
    }
    browser.write_all(&head).await?;
    loop {
        let mut frame = vec![asking.read_u8().await?, asking.read_u8().await?];
        let mut length = u16::from(frame[1] & 127);
        if length == 126 {
            length = asking.read_u16().await?;
            frame.extend(length.to_be_bytes());
        }
        let (mask, mut text) = (asking.read_u32().await?.to_be_bytes(), vec![0; length.into()]);
        asking.read_exact(&mut text).await?;
        text.iter_mut().zip(mask.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
        frame.extend([0; 4]);
        frame.extend(String::from_utf8_lossy(&text).replace("\"proxy", "\"other").bytes());
        browser.write_all(&frame).await?;
    }
}

#[tokio::test]
async fn a_browser_that_cannot_keep_the_boundary_is_refused() {
    let (user, remote, site) =
        (user_without_a_browser(), Remote::start().await, TwoPages::start().await);
    user.add_site(&shop_at(&site.server.url("")));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("ws://{}{}", listener.local_addr().unwrap(), remote.path);
    tokio::spawn(drop_proxy_settings(listener, remote.port));
    let ran = user.run(&["run", "shop", "--browser-url", &url]).await;
    ran.exiting(3).saying("cannot keep the boundary").saying("ignores a context's proxy");
    assert_eq!(site.server.requests(), [""; 0]);
}

#[tokio::test]
async fn an_address_with_no_browser_is_explained_without_its_token() {
    let (user, site, (_socket, away)) =
        (user_without_a_browser(), TwoPages::start().await, stopped_server());
    user.add_site(&shop_at(&site.server.url("")));
    let locked = axum::Router::new().fallback(axum::http::StatusCode::UNAUTHORIZED);
    let locked = Server::start(locked).await.unwrap();
    for (address, code, words) in [
        (away.clone(), 3, "nothing listens there"),
        (away.replace("http", "ws"), 3, "no browser answers at"),
        (site.server.url(""), 3, "that is not a browser"),
        (site.server.url("").replace("http", "ws"), 3, "no browser answers at"),
        (locked.url("").replace("http", "ws"), 3, "Check the token"),
        (away.replace("http", "ftp"), 2, "takes a DevTools address"),
    ] {
        let url = format!("{address}/made-up-token?token=made-up-token");
        let ran = user.run(&["run", "shop", "--json", "--browser-url", &url]).await;
        user.assert_nothing_holds("made-up-token", &ran.exiting(code).saying(words));
    }
}

#[tokio::test]
async fn uploads_travel_to_a_remote_browser() {
    let (user, remote) = (user_without_a_browser(), Remote::start().await);
    let page = "<!doctype html><meta charset=utf-8><label>Photo <input type=file></label><button>Choose</button><script>
        const show = async ({target: {files: [file]}}) => document.body.append(`${file.name} ${file.type} ${await file.text()}`);
        document.querySelector('input').onchange = show;
        document.querySelector('button').onclick = () => Object.assign(document.createElement('input'), {type: 'file', onchange: show}).click();
        </script>";
    let server = Server::start(pages(&[("/", page)])).await.unwrap();
    user.write(&user.home("sites/订单.csv"), "一,二");
    let upload = |id: &str, target| {
        let steps = json!([{"action": "upload", "target": target, "files": ["订单.csv"]}]);
        json!({"id": id, "steps": steps, "assertions": [{"type": "text_visible", "value": "订单.csv text/csv 一,二"}]})
    };
    let both = [
        upload("field", json!({"label": "Photo"})),
        upload("chooser", json!({"role": "button", "name": "Choose"})),
    ];
    let home = json!({"id": "home", "path": "/", "interactions": both});
    user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [home]}));
    user.run(&["run", "shop", "--browser-url", &remote.ws()]).await.exiting(0);
}
