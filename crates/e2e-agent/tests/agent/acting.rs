//! `act` steps: recorded through a scripted model, and replayed on a page that changes.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{any, get};
use e2e_agent::Actor;
use e2e_config::{CacheMode, SiteConfig};
use e2e_result::{FailureKind, RunResult, TestStatus};
use e2e_runner::cache::{CacheOptions, FolderStore};
use e2e_runner::{Browser, RunOptions, Runner};
use e2e_testbed::Server;
use e2e_testbed::model::{Model, Turn, call, finish, on, set};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::bench::{browser, client};

type Change = Arc<Mutex<&'static str>>;

struct Rooms {
    server: Server,
    change: Change,
    browser: Browser,
    folder: TempDir,
    model: Model,
    /// Its assertion holds whatever happens, so only the replay can notice a bug.
    test: Value,
}

impl Rooms {
    async fn start() -> Self {
        let change = Change::default();
        let api = |State(change): State<Change>, method: axum::http::Method| async move {
            let change = *change.lock();
            if change == "a slow server" {
                tokio::time::sleep(std::time::Duration::from_millis(600)).await;
            }
            if change == "the write is refused" && method == "POST" {
                StatusCode::CONFLICT
            } else {
                StatusCode::OK
            }
        };
        let router = Router::new()
            .route("/", get(Html(include_str!("rooms.html"))))
            .route("/change", get(|State(change): State<Change>| async move { *change.lock() }))
            .route("/api/{*rest}", any(api));
        let act = json!({"action": "act", "instruction": "book {room} as {label}", "params": {"room": "Room 1", "label": {"unique": "Slot ${random}"}}});
        Self {
            server: Server::start(router.with_state(Arc::clone(&change))).await.unwrap(),
            change,
            browser: browser().await,
            folder: tempfile::tempdir().unwrap(),
            model: Model::start([]).await.unwrap(),
            test: json!({"id": "book", "steps": [act], "assertions": [{"type": "title_equals", "value": "Rooms"}]}),
        }
    }

    async fn recorded() -> Self {
        let rooms = Self::start().await;
        let detours = [
            on("browser_click", "Help"),
            on("browser_click", "Back"),
            on("browser_click", "Close"),
            on("browser_click", "Inbox"),
        ];
        let rest = [
            on("browser_click", "Room 1 | >> Edit"),
            set("browser_fill", "Label", "oops"),
            set("browser_fill", "Label", "{label}"),
            on("browser_click", "Save"),
            finish(),
        ];
        let result = rooms.run("", detours.into_iter().chain(rest), CacheOptions::default()).await;
        assert_eq!(outcome(&result), "Passed missed no_recording recorded", "{result:#?}");
        rooms
    }

    /// With no turns there is no model.
    async fn run(
        &self,
        change: &'static str,
        turns: impl IntoIterator<Item = Turn>,
        cache: CacheOptions,
    ) -> RunResult {
        *self.change.lock() = change;
        let turns: Vec<_> = turns.into_iter().collect();
        let performer =
            (!turns.is_empty()).then(|| Arc::new(Actor::new(client(&self.model), 12)) as _);
        self.model.then(turns);
        let pages = json!([{"id": "rooms", "path": "/", "interactions": [self.test]}]);
        let site = json!({"version": 1, "id": "hotel", "baseUrl": self.server.url(""), "timeoutMs": 2000, "pages": pages});
        let cache = cache
            .with_store(Some(Arc::new(FolderStore::new(self.folder.path()))))
            .with_performer(performer);
        let options = RunOptions::default().with_cache(cache).with_url_preflight(false);
        Runner::new(SiteConfig::parse(&site.to_string(), "hotel").unwrap(), options)
            .unwrap()
            .with_browser(self.browser.clone())
            .run()
            .await
    }

    async fn replay(&self, change: &'static str) -> String {
        outcome(&self.run(change, [], CacheOptions::default()).await)
    }

    fn texts(&self) -> Vec<String> {
        FolderStore::new(self.folder.path())
            .files()
            .unwrap()
            .iter()
            .map(|file| std::fs::read_to_string(file).unwrap())
            .collect()
    }

    fn sent(&self, path: &str) -> usize {
        self.server
            .requests()
            .iter()
            .filter(|line| line.starts_with(&format!("POST {path}")))
            .count()
    }
}

fn outcome(result: &RunResult) -> String {
    let (test, act) = (&result.tests[0], &result.tests[0].acts[0]);
    format!(
        "{:?} {} {}{}",
        test.status,
        act.outcome,
        act.reason,
        if act.recorded { " recorded" } else { "" }
    )
}

#[tokio::test]
async fn a_recording_has_no_dead_ends_and_outlives_harmless_changes() {
    let rooms = Rooms::recorded().await;
    let recorded = rooms.texts();
    insta::assert_snapshot!(recorded.concat());
    let harmless = [
        "",
        "no notice",
        "a lookalike of the notice",
        "a banner",
        "a counter",
        "no counter",
        "reordered rows",
        "more rows",
        "fewer rows",
        "a new column",
        "other ids",
        "other dates",
        "other classes",
        "another layout",
        "another test id",
        "slow rendering",
        "a slow server",
        "telemetry",
    ];
    for change in harmless {
        assert_eq!(rooms.replay(change).await, "Passed replayed matched", "{change}");
    }
    assert_eq!((rooms.texts(), rooms.sent("/api/wrong")), (recorded, 0));
}

#[tokio::test]
async fn no_bug_passes_and_none_makes_it_use_the_wrong_control() {
    let rooms = Rooms::recorded().await;
    let bugs = [
        ("another start", "start_route_changed"),
        ("the row is gone", "control_not_found"),
        ("only a lookalike row", "control_not_found"),
        ("the row twice", "control_ambiguous"),
        ("a field is gone", "control_not_found"),
        ("Save became Delete", "control_not_found"),
        ("Save is disabled", "action_failed"),
        ("no write", "writes_changed"),
        ("another write", "writes_changed"),
        ("a double write", "writes_changed"),
        ("the write is refused", "write_failed"),
        ("another end", "end_route_changed"),
        ("an error message", "end_state_changed"),
        ("the value is lost", "end_state_changed"),
    ];
    for (change, reason) in bugs {
        assert_eq!(rooms.replay(change).await, format!("Failed missed {reason}"), "{change}");
    }
    assert_eq!(rooms.sent("/api/wrong"), 0);
}

#[tokio::test]
async fn a_model_goes_on_where_replay_stopped_and_the_recording_is_replaced_once_verified() {
    let mut rooms = Rooms::recorded().await;
    let (recorded, change) = (rooms.texts(), "a reworded button");
    let go_on = || [on("browser_click", "Save changes"), finish()];
    let read_only = CacheOptions::default().with_mode(Some(CacheMode::ReadOnly));
    assert_eq!(
        outcome(&rooms.run(change, go_on(), read_only).await),
        "Passed handed off control_not_found"
    );
    let told = rooms.model.asked().last().unwrap()["messages"][1]["content"].to_string();
    assert!(
        told.contains("fill field labelled")
            && told.contains("Stopped because: could not click button"),
        "{told}"
    );

    let genuine = std::mem::replace(&mut rooms.test["assertions"][0]["value"], "Other".into());
    assert_eq!(
        outcome(&rooms.run(change, go_on(), CacheOptions::default()).await),
        "Failed handed off control_not_found"
    );
    assert_eq!(rooms.texts(), recorded);
    rooms.test["assertions"][0]["value"] = genuine;
    let result = rooms.run(change, go_on(), CacheOptions::default()).await;
    assert_eq!(
        (outcome(&result).as_str(), result.model.calls, result.cache.handed_off),
        ("Passed handed off control_not_found recorded", 2, 1)
    );
    assert_eq!(rooms.replay(change).await, "Passed replayed matched");
    assert_eq!(rooms.texts().concat(), recorded.concat().replace("\"Save\"", "\"Save changes\""));
}

#[tokio::test]
async fn a_write_that_may_have_gone_through_is_not_sent_again() {
    let rooms = Rooms::recorded().await;
    let give_up = call("finish_step", json!({"success": false, "summary": "It shows an error"}));
    let result = rooms
        .run("an error message", [on("browser_click", "Save"), give_up], CacheOptions::default())
        .await;
    assert!(
        result.tests[0]
            .failure
            .as_ref()
            .unwrap()
            .message
            .contains("the model gave up: It shows an error"),
        "{result:#?}"
    );
    assert!(
        rooms.model.results()[0].contains("The guard stopped") && rooms.sent("/api/rooms") == 2
    );
}

#[tokio::test]
async fn the_key_the_modes_and_bad_files() {
    let mut rooms = Rooms::recorded().await;
    let (file, asked) = (
        FolderStore::new(rooms.folder.path()).files().unwrap().remove(0),
        rooms.model.asked().len(),
    );
    let help = || [on("browser_click", "Help"), finish()];
    let off = CacheOptions::default().with_mode(Some(CacheMode::Off));
    assert_eq!(outcome(&rooms.run("", help(), off).await), "Passed missed cache_off");
    for (text, words) in [("{\"version\": 1,", "damaged"), ("{\"version\": 2}", "version 2")] {
        std::fs::write(&file, text).unwrap();
        let result = rooms.run("", [], CacheOptions::default()).await;
        assert!(
            outcome(&result) == "Failed missed unreadable" && result.warnings[0].contains(words),
            "{result:#?}"
        );
        assert!(result.tests[0].failure.as_ref().unwrap().message.contains("needs a model"));
    }

    rooms.test["steps"][0]["params"]["room"] = "Room 2".into();
    let strict = CacheOptions::default().with_strict(Some(true));
    let result = rooms.run("", help(), strict).await;
    let failure = result.tests[0].failure.as_ref().unwrap();
    assert!(
        failure.kind == FailureKind::ReplayStale
            && failure
                .message
                .contains("`agent-e2e run hotel --only rooms/book --cache read-write`")
    );
    assert_eq!(
        (outcome(&result).as_str(), rooms.model.asked().len()),
        ("Failed missed no_recording", asked + 2)
    );

    rooms.test["assertions"] = json!([]);
    let result = rooms
        .run(
            "",
            (0..20).map(|at| call("browser_snapshot", json!({"filter": at}))),
            CacheOptions::default(),
        )
        .await;
    assert!(
        result.tests[0].status == TestStatus::Passed
            && result.warnings[0].contains("no assertion follows it"),
        "{result:#?}"
    );
    let result = rooms.run("", [finish()], CacheOptions::default()).await;
    assert!(
        result.model.calls == 12
            && result.tests[0].failure.as_ref().unwrap().message.contains("--max-model-calls"),
        "{result:#?}"
    );
    assert_eq!(rooms.texts().len(), 1);
}

#[tokio::test]
async fn an_owed_write_is_let_through_and_a_lost_one_is_not_recorded_away() {
    let mut rooms = Rooms::start().await;
    rooms.test["steps"] = json!([{"action": "act", "instruction": "Close orders 7 and 8"}]);
    let close = |row: &str| on("browser_click", &format!("row \"{row} >> button"));
    let result =
        rooms.run("orders", [close("7"), close("8"), finish()], CacheOptions::default()).await;
    let text = rooms.texts().concat();
    assert!(text.contains(r#""cell": "7""#) && !text.contains("optional"), "{result:#?}{text}");

    let result =
        rooms.run("orders, reworded", [close("8"), finish()], CacheOptions::default()).await;
    assert_eq!(
        (outcome(&result).as_str(), rooms.sent("/api/close/8")),
        ("Passed handed off control_not_found recorded", 2)
    );
    let result = rooms.run("orders", [finish()], CacheOptions::default()).await;
    assert!(
        outcome(&result) == "Passed handed off control_not_found"
            && result.warnings[0].contains("fewer writes"),
        "{result:#?}"
    );
}

#[tokio::test]
async fn gestures_are_recorded_and_replayed_with_no_model() {
    let page = "<title>Rooms</title><p id=out></p><input aria-label=Code onkeydown=\"out.append(event.key)\">
        <button ondblclick=\"out.append(' twice')\" oncontextmenu=\"out.append(' menu'); return false\">Tile</button>
        <button draggable=true>Card</button><button ondragover='return false' ondrop=\"out.append(' dropped')\">Bin</button>";
    let mut rooms = Rooms::start().await;
    rooms.server = Server::start(e2e_testbed::pages(&[("/", page)])).await.unwrap();
    rooms.test["assertions"] = json!([{"type": "text_visible", "value": "ab twice menu dropped"}]);
    let turns = [
        set("browser_type", "Code", "ab"),
        on("browser_double_click", "Tile"),
        on("browser_right_click", "Tile"),
        call("browser_scroll", json!({})),
        call("browser_drag", json!({"ref": "@Card", "to": "@Bin"})),
        call("browser_settle", json!({})),
        finish(),
    ];
    let result = rooms.run("", turns, CacheOptions::default()).await;
    assert_eq!(outcome(&result), "Passed missed no_recording recorded", "{result:#?}");
    let recording: Value = serde_json::from_str(&rooms.texts()[0]).unwrap();
    let kinds = recording["actions"].as_array().unwrap().iter().map(|it| &it["do"]["action"]);
    let expected = json!(["type", "double_click", "right_click", "scroll", "drag", "settle"]);
    assert_eq!(json!(Vec::from_iter(kinds)), expected);
    assert!(rooms.replay("").await.starts_with("Passed replayed"));
}
