//! `record`, driven by real mouse and keyboard input through the live view.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::Method;
use axum::routing::any;
use e2e_testbed::{Server, pages};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::sandbox::{Ran, Sandbox};

const PIN: &str = "s3cret-4471";

struct Shop {
    user: Sandbox,
    _server: Server,
    /// The body of each write.
    writes: Arc<Mutex<Vec<Value>>>,
}

/// A person at the live view.
struct Person {
    child: Child,
    view: String,
    client: reqwest::Client,
    /// Their standard error, which is read for as long as they record.
    notes: tokio::task::JoinHandle<String>,
}

impl Shop {
    async fn open() -> Self {
        let (writes, names) =
            (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(vec![json!("Chair")])));
        let noted = Arc::clone(&writes);
        let goods = any(async move |method: Method, body: String| {
            if let Ok(body) = serde_json::from_str::<Value>(&body) {
                names.lock().retain(|name| *name != body["name"]);
                names.lock().splice(0..0, (method == Method::POST).then(|| body["name"].clone()));
                noted.lock().push(body);
            }
            Json(names.lock().clone())
        });
        let router =
            pages(&[("/", include_str!("recording.html")), ("/about", "<h1>About us</h1>")]);
        let (server, user) =
            (Server::start(router.route("/goods", goods)).await.unwrap(), Sandbox::new());
        user.add_site(
            &json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [] }),
        );
        Self { user, _server: server, writes }
    }

    async fn record(&self, flags: &[&str]) -> Person {
        let mut child =
            self.user.command(&[&["record", "shop", "/"], flags].concat()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let view = loop {
            let line = lines.next_line().await.unwrap().expect("it ended with no live view");
            if let Some(url) = line.strip_prefix("Record at ") {
                break url.to_owned();
            }
        };
        let notes = tokio::spawn(async move {
            let mut notes = String::new();
            while let Ok(Some(line)) = lines.next_line().await {
                notes += &(line + "\n");
            }
            notes
        });
        e2e_browser::prepare_tls();
        Person {
            child,
            view,
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            notes,
        }
    }

    /// The recorded test: its steps and assertions in words, and its other keys.
    fn test(&self) -> String {
        let site = e2e_config::SiteConfig::load(self.user.home("sites/shop.json")).unwrap();
        let test = &site.pages[0].interactions[0];
        let steps = test.steps.iter().map(|step| json!(step).to_string());
        let checks = test.assertions.iter().map(|assertion| format!("then {assertion}"));
        let head = format!("{}, read-only: {}, skip: {:?}", test.id, test.read_only, test.skip);
        Vec::from_iter([head].into_iter().chain(steps).chain(checks)).join("\n")
    }
}

impl Person {
    async fn post(&self, path: &str, body: Value) {
        let request = self
            .client
            .post(format!("{}{path}", self.view))
            .header("content-type", "application/json");
        request.body(body.to_string()).send().await.unwrap().error_for_status().unwrap();
    }

    /// An input at the part of the page that has these `--x` and `--y`.
    async fn at(&self, kind: &str, (column, row): (f64, f64), mut input: Value) {
        (input["kind"], input["x"], input["y"]) =
            (kind.into(), (column * 200.0 + 90.0).into(), (row * 60.0 + 15.0).into());
        self.post("input", input).await;
    }

    async fn point_to(&self, place: (f64, f64)) {
        self.at("move", place, json!({ "held": false })).await;
    }

    async fn click_with(&self, place: (f64, f64), button: Value) {
        self.point_to(place).await;
        self.at("down", place, button.clone()).await;
        self.at("up", place, button).await;
    }

    async fn click(&self, place: (f64, f64)) {
        self.click_with(place, json!({})).await;
    }

    async fn press(&self, keys: impl IntoIterator<Item = impl ToString>) {
        for key in keys {
            self.post("input", json!({ "kind": "key", "key": key.to_string() })).await;
        }
    }

    async fn wait_until(&self, holds: impl Fn(&Value) -> bool) {
        for _ in 0..600 {
            let state = self.client.get(format!("{}state", self.view)).send().await.unwrap();
            if holds(&serde_json::from_str(&state.text().await.unwrap()).unwrap()) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        panic!("the live view never showed it");
    }

    /// Waits, as a person does, until the recorder has seen what came of the last step.
    async fn look(&self) {
        self.wait_until(|state| state["isSettled"] == true).await;
    }

    async fn answer(&self, text: &str) {
        self.wait_until(|state| state["dialog"].is_object()).await;
        self.post("input", json!({ "kind": "answer", "accept": true, "text": text })).await;
    }

    async fn finish(self, shop: &Shop) -> Ran {
        self.post("control", json!(false)).await;
        let ran = shop.user.ran(&self.child.wait_with_output().await.unwrap());
        Ran { stderr: self.notes.await.unwrap(), ..ran }
    }
}

#[tokio::test]
async fn a_record_that_is_made_and_deleted_becomes_a_test_with_a_random_name_and_no_password() {
    let shop = Shop::open().await;
    let person = shop.record(&["--id", "Add a lamp"]).await;
    person.click((3.0, 3.0)).await;
    person.click((0.0, 0.0)).await;
    person.press("Desk lampp".chars()).await;
    person.press(["Backspace", "Tab"]).await;
    person.press(PIN.chars()).await;
    person.press(["Tab", "L"]).await;
    person.click((3.0, 0.0)).await;
    person.click((4.0, 0.0)).await;
    person.look().await;
    person.click((-0.3, 5.0)).await;
    person.answer("").await;
    person.look().await;
    let ran = person.finish(&shop).await.exiting(0).saying("Set RECORDED_PASSWORD").saying("+ ");
    insta::assert_snapshot!(shop.test());
    shop.user.assert_nothing_holds(PIN, &ran);

    // The person's two writes, and those of one replay.
    let writes = shop.writes.lock().clone();
    assert_eq!(writes.len(), 4, "{writes:?}");
    assert_eq!(
        writes[0],
        json!({ "name": "Desk lamp", "pin": PIN, "size": "Large", "gift": true })
    );
    assert_eq!((&writes[2]["pin"], &writes[2]["size"]), (&json!(PIN), &json!("Large")));
    assert!(writes[2]["name"].as_str().unwrap().starts_with("Desk lamp "));
    assert_eq!(writes[3]["name"], writes[2]["name"]);
    shop.user.run_with(&[("RECORDED_PASSWORD", PIN)], &["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn gestures_menus_frames_dialogs_and_pointing_are_recorded() {
    let shop = Shop::open().await;
    let person = shop.record(&[]).await;
    let (tile, status) = ((1.0, 1.0), (-0.35, 1.0));
    let check = async || {
        person.look().await;
        person.click_with(status, json!({ "alt": true })).await;
    };
    person.click(tile).await;
    person.click_with(tile, json!({ "count": 2 })).await;
    check().await;
    person.click_with(tile, json!({ "right": true })).await;
    person.point_to((2.0, 1.0)).await;
    person.click((2.0, 1.7)).await;
    person.look().await;
    person.point_to((3.0, 1.0)).await;
    tokio::time::sleep(Duration::from_millis(600)).await;
    person.click((3.0, 2.0)).await;
    person.point_to((0.0, 3.0)).await;
    person.at("down", (0.0, 3.0), json!({})).await;
    for column in [0.1, 0.3, 0.6, 0.9, 1.0] {
        person.at("move", (column, 3.0), json!({ "held": true })).await;
    }
    person.at("up", (1.0, 3.0), json!({})).await;
    check().await;
    person.click((2.0, 3.0)).await;
    check().await;
    person.click((4.0, 3.0)).await;
    person.answer("Bob").await;
    check().await;
    person.click((4.0, 1.0)).await;
    person.wait_until(|state| state["url"].as_str().unwrap().ends_with("/about")).await;
    person.look().await;
    person.post("input", json!({ "kind": "reload" })).await;
    person.post("input", json!({ "kind": "back" })).await;
    person.look().await;
    person.click((4.0, 1.0)).await;
    person.wait_until(|state| state["url"].as_str().unwrap().ends_with("/about")).await;
    let ran = person.finish(&shop).await;
    insta::assert_snapshot!(shop.test());
    ran.exiting(0).saying("fails without its steps");
    assert_eq!(crate::export::outcomes(&shop.user, "shop", &[]).await, ["home/about passed"]);
}

#[tokio::test]
async fn a_recording_that_could_not_fail_is_kept_as_skipped_and_an_empty_one_is_not_kept() {
    let shop = Shop::open().await;
    let before = shop.user.shop();
    shop.record(&[]).await.finish(&shop).await.exiting(1).saying("nothing was recorded");
    assert_eq!(shop.user.shop(), before);

    let person = shop.record(&[]).await;
    person.click((1.0, 1.0)).await;
    person.click_with((4.0, 0.0), json!({ "alt": true })).await;
    person.finish(&shop).await.exiting(1).saying("hold without its steps too");
    assert!(shop.test().contains("skip: Some(\"recorded, but"), "{}", shop.test());
    assert_eq!(*shop.writes.lock(), Vec::<Value>::new(), "pointing at Save must not press it");
}

#[tokio::test]
async fn a_recording_is_printed_if_the_site_file_cannot_take_it() {
    let shop = Shop::open().await;
    let person = shop.record(&[]).await;
    person.click((0.0, 0.0)).await;
    person.press("Lamp".chars()).await;
    shop.user.write(&shop.user.home("sites/shop.json"), "{ half edited");
    person.finish(&shop).await.exiting(2).saying("was not saved").saying("\"value\": \"Lamp\"");
}

#[tokio::test]
async fn a_dragged_items_place_is_checked_also_after_a_reload_and_a_misclick_can_be_removed() {
    let shop = Shop::open().await;
    let person = shop.record(&["--id", "reorder"]).await;
    person.click((1.0, 1.0)).await;
    person.post("input", json!({ "kind": "undo" })).await;
    person.point_to((2.0, 5.0)).await;
    person.at("down", (2.0, 5.0), json!({})).await;
    person.at("move", (2.0, 5.7), json!({ "held": true })).await;
    person.at("up", (2.0, 5.7), json!({})).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    person.look().await;
    person.post("input", json!({ "kind": "reload" })).await;
    person.wait_until(|state| state["steps"].to_string().contains("again")).await;
    person.look().await;
    person.finish(&shop).await.exiting(0);
    insta::assert_snapshot!(shop.test());
}
