//! Writing a site in a line or two, and running it.

use std::sync::Arc;

use axum::Router;
use e2e_runner::{RunEvent, RunOptions, RunResult, Runner, SiteConfig};
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub(crate) const HOME: (&str, &str) = ("/", "<h1>Orders</h1>");

pub(crate) async fn serve(router: Router) -> Server {
    Server::start(router).await.unwrap()
}

/// A test that passes if the page shows a text.
pub(crate) fn page(id: &str, path: &str, text: &str) -> Value {
    json!({"id": id, "path": path, "assertions": [{"type": "text_visible", "value": text}]})
}

pub(crate) fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

pub(crate) fn site(base_url: &str, keys: Value) -> SiteConfig {
    let site = with(json!({"version": 1, "id": "shop", "baseUrl": base_url}), keys);
    SiteConfig::parse(&site.to_string(), "shop.json").unwrap()
}

pub(crate) fn one_by_one() -> RunOptions {
    RunOptions::default().with_concurrency(1)
}

/// The result, and a line for each event.
pub(crate) async fn run(site: SiteConfig, options: RunOptions) -> (RunResult, Vec<String>) {
    let events = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&events);
    let runner = Runner::new(site, options).unwrap().on_event(move |event| {
        record.lock().push(match event {
            RunEvent::Started { total, .. } => format!("started {total}"),
            RunEvent::LoggingIn => "logging in".to_owned(),
            RunEvent::TestStarted { id, .. } => format!("begin {id}"),
            RunEvent::TestRetrying { id, .. } => format!("retry {id}"),
            RunEvent::TestFinished { result, .. } => format!("{:?} {}", result.status, result.id),
            other => format!("{other:?}"),
        });
    });
    // Spawning compiles only while the future is `Send`.
    let result = tokio::spawn(runner.run()).await.unwrap();
    let events = events.lock().clone();
    (result, events)
}

#[track_caller]
pub(crate) fn assert_statuses(result: &RunResult, expected: &str) {
    let each: Vec<_> = result.tests.iter().map(|test| format!("{:?}", test.status)).collect();
    assert_eq!(format!("{:?}: {}", result.status, each.join(" ")), expected, "{result:#?}");
}

pub(crate) fn count(server: &Server, request: &str) -> usize {
    server.requests().iter().filter(|each| *each == request).count()
}
