//! Ctrl-C and SIGTERM.

use std::sync::Arc;

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use e2e_testbed::Server;
use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::Notify;

use crate::sandbox::{Ran, Sandbox};
use crate::sites::{page, shop_at};

/// A site whose `/orders` never answers, and tells when it is asked.
pub(crate) async fn hanging_site() -> (Server, Arc<Notify>) {
    let asked = Arc::new(Notify::new());
    let tell = Arc::clone(&asked);
    let hang = move || {
        tell.notify_one();
        std::future::pending::<()>()
    };
    let home = Html(page("Welcome", "<nav><a href='/orders'>Orders</a></nav>"));
    let router = Router::new().route("/", get(home)).route("/orders", get(hang));
    (Server::start(router).await.unwrap(), asked)
}

async fn signalled(user: &Sandbox, args: &[&str], asked: &Notify, signals: &[Signal]) -> Ran {
    let child = user.command(args).spawn().unwrap();
    let pid = Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap();
    let mut output = std::pin::pin!(child.wait_with_output());
    tokio::select! {
        () = asked.notified() => {}
        early = &mut output => panic!("ended early: {:#?}", user.ran(&early.unwrap())),
    }
    for signal in signals {
        kill_process(pid, *signal).unwrap();
    }
    let ran = user.ran(&output.await.unwrap()).exiting(130);
    user.assert_no_browser_is_left();
    ran
}

#[tokio::test]
async fn a_signal_ends_a_run_with_what_it_has() {
    for signal in [Signal::INT, Signal::TERM] {
        let (user, (server, asked)) = (Sandbox::new(), hanging_site().await);
        user.add_site(&shop_at(&server.url("")));
        let args = ["run", "shop", "--concurrency", "1", "--json"];
        let ran = signalled(&user, &args, &asked, &[signal]).await;
        let result = ran.json();
        let statuses = [&result, &result["tests"][0], &result["tests"][1]].map(|it| &it["status"]);
        assert_eq!(statuses, ["interrupted", "passed", "skipped"]);
        let stored = user.home(&format!("_runs/{}.json", result["runId"].as_str().unwrap()));
        assert_eq!(user.read(stored), ran.stdout);
    }
}

#[tokio::test]
async fn ctrl_c_while_exploring_skips_the_replay() {
    let (user, (server, asked)) = (Sandbox::new(), hanging_site().await);
    let ran = signalled(&user, &["run", &server.url("/"), "--json"], &asked, &[Signal::INT]).await;
    assert_eq!(ran.json()["status"], "interrupted");
    assert!(!user.home("reports").exists());
}

#[tokio::test]
async fn a_second_signal_still_leaves_no_browser() {
    let (user, (server, asked)) = (Sandbox::new(), hanging_site().await);
    user.add_site(&shop_at(&server.url("")));
    let ran = signalled(&user, &["run", "shop"], &asked, &[Signal::INT, Signal::TERM]).await;
    assert!(ran.stderr.contains("Stopping"), "{}", ran.stderr);
}
