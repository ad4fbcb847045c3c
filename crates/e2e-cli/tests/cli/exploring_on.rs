//! An exploration that was cut short goes on from where it stopped.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Router;
use axum::extract::Path;
use axum::response::Html;
use axum::routing::get;
use e2e_config::SiteConfig;
use e2e_testbed::Server;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};
use crate::sites::page;

const TOPICS: [&str; 12] = [
    "billing", "shipping", "returns", "privacy", "careers", "press", "security", "partners",
    "warranty", "contact", "pricing", "history",
];

/// Each topic's page has a dialog of its own.
async fn handbook() -> Server {
    let links =
        String::from_iter(TOPICS.map(|topic| format!("<a href=/{topic}>About {topic}</a> ")));
    let topic = async |Path(topic): Path<String>| {
        let body = format!(
            "<h2>Questions on {topic}</h2><label>Your {topic} note <input></label>
            <button onclick=more.showModal()>Details of {topic}</button>
            <dialog id=more><h3>More on {topic}</h3></dialog>"
        );
        Html(page(&format!("All about {topic}"), &body))
    };
    let router = TOPICS.iter().fold(Router::new(), |router, name| {
        router.route(&format!("/{name}"), get(move || topic(Path((*name).to_owned()))))
    });
    let home = Html(page("Handbook", &format!("<nav>{links}</nav>")));
    Server::start(router.route("/", get(home))).await.unwrap()
}

fn files(user: &Sandbox, server: &Server) -> (BTreeSet<String>, Value) {
    let id = e2e_config::site_id_for(&server.url("/").parse().unwrap());
    let site = SiteConfig::load(user.home(&format!("sites/{id}.json"))).unwrap();
    let lock = serde_json::from_str(&user.read(user.home(&format!("sites/{id}.lock.json"))));
    (site.test_ids().into_iter().collect(), lock.unwrap())
}

/// Explores until the server has been asked for this many pages, and presses Ctrl-C.
async fn interrupted(user: &Sandbox, server: &Server, loads: usize, flags: &[&str]) -> Ran {
    let (url, before) = (server.url("/"), loads_of(server));
    let args = [&["explore", &url, "--concurrency", "1"], flags].concat();
    let mut child = user.command(&args).spawn().unwrap();
    while loads_of(server) < before + loads {
        assert!(child.try_wait().unwrap().is_none(), "it ended before {loads} loads");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let pid = Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap();
    kill_process(pid, Signal::INT).unwrap();
    user.ran(&child.wait_with_output().await.unwrap()).exiting(130)
}

fn loads_of(server: &Server) -> usize {
    server.requests().iter().filter(|line| TOPICS.iter().any(|it| line.contains(it))).count()
}

#[tokio::test]
async fn exploring_again_does_only_what_was_left_and_ends_with_the_same_tests() {
    let (server, patient, hurried) = (handbook().await, Sandbox::new(), Sandbox::new());
    let url = server.url("/");
    patient.run(&["explore", &url]).await.exiting(0);
    let ((all, lock), whole) = (files(&patient, &server), loads_of(&server));
    assert!(all.len() > TOPICS.len() * 2 && lock.get("checkpoint").is_none(), "{all:?}");

    // Every page has been opened by then, and half of the dialogs.
    let first = interrupted(&hurried, &server, TOPICS.len() * 3 / 2, &[]).await;
    first.saying("Explore again to go on from there");
    assert!(files(&hurried, &server).0.len() < all.len());

    let before = loads_of(&server);
    let last = hurried.run(&["explore", &url]).await.exiting(0).saying("going on from the last");
    assert!(loads_of(&server) - before < whole, "{whole}");
    assert!(!last.stdout.contains("No longer found") && !last.stdout.contains("Different on"));
    let (ids, lock) = files(&hurried, &server);
    assert_eq!(ids, all);
    assert!(lock.get("checkpoint").is_none() && lock["exploration"].get("stopped").is_none());
    let ran = hurried.run(&["run", &url, "--json"]).await.exiting(0);
    assert_eq!(ran.json()["summary"]["passed"], all.len());
}

#[tokio::test]
async fn restart_and_another_depth_begin_anew() {
    let (server, user) = (handbook().await, Sandbox::new());
    for flags in [&[][..], &["--restart"], &["--depth", "2"]] {
        let ran = interrupted(&user, &server, TOPICS.len() + 3, flags).await;
        assert!(!ran.stderr.contains("going on"), "{flags:?}: {}", ran.stderr);
        assert_ne!(files(&user, &server).1["checkpoint"]["finished"][0], Value::Null);
    }
}
