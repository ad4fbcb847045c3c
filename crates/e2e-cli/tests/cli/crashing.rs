//! Browsers and tabs that crash or hang in mid-run.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::gated::{Gated, verdicts};
use crate::sandbox::Sandbox;

const ONE_BY_ONE: [&str; 2] = ["--concurrency", "1"];

#[track_caller]
fn assert_says(text: &Value, words: &str) {
    assert!(text.to_string().contains(words), "{words:?} is not in {text}");
}

#[tokio::test]
async fn a_killed_browser_or_tab_is_replaced_and_its_test_runs_again() {
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    user.add_site(&gated.site(&["a", "b", "c"]));
    let mut run = gated.run(&user, &ONE_BY_ONE);
    let _held = run.until("a").await;
    run.signal_tabs(Signal::KILL);
    let _held = run.until("b").await;
    run.signal_browser(Signal::KILL);
    let (ran, seen) = run.finish().await;
    let result = ran.exiting(0).saying("another took its place").json();
    assert_eq!(seen, ["a", "a", "b", "b", "c"]);
    assert_eq!(verdicts(&result), "a:passed b:passed c:passed");
    for test in &result["tests"].as_array().unwrap()[..2] {
        assert_eq!(test["attempts"], 1);
        assert_says(&test["warnings"], "ran again");
    }
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn a_test_that_wrote_is_not_run_again_until_the_run_is_resumed() {
    let (user, mut gated) = (Sandbox::new().with("CI", "true"), Gated::start().await);
    user.add_site(&gated.site(&["writes", "b"]));
    let mut run = gated.run(&user, &ONE_BY_ONE);
    let _held = run.until("writes").await;
    run.signal_browser(Signal::KILL);
    let (ran, seen) = run.finish().await;
    let result = ran.exiting(3).json();
    assert_eq!(seen, ["writes", "b"]);
    assert_eq!(verdicts(&result), "writes:failed b:passed");
    assert_says(&result["tests"][0]["failure"], "had sent a write");

    let (ran, seen) = gated.run(&user, &["--resume"]).finish().await;
    ran.exiting(0);
    assert_eq!(seen, ["writes"]);
}

#[tokio::test]
async fn a_test_that_crashes_the_browser_twice_fails_and_those_beside_it_pass() {
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    user.add_site(&gated.site(&["fatal", "b", "c", "d"]));
    let mut run = gated.run(&user, &["--concurrency", "4"]);
    let mut held = Vec::new();
    for _ in 0..4 {
        held.push(run.arrival().await);
    }
    run.signal_browser(Signal::KILL);
    held.push(run.until("fatal").await);
    run.signal_browser(Signal::KILL);
    let (ran, seen) = run.finish().await;
    let result = ran.exiting(3).json();
    assert_eq!(verdicts(&result), "fatal:failed b:passed c:passed d:passed");
    assert_eq!(seen.len(), 8, "{seen:?}");
    assert_says(&result["tests"][0]["failure"], "twice during this test");
    user.assert_no_browser_is_left();
}

/// These mostly wait, so they share one test's time.
#[tokio::test]
async fn what_hangs_is_replaced_and_an_endless_loop_costs_one_test() {
    let start = async |ids: &[&str]| {
        let (user, gated) = (Sandbox::new(), Gated::start().await);
        let mut site = gated.site(ids);
        site["timeoutMs"] = json!(4000);
        user.add_site(&site);
        (user, gated)
    };
    let stopped = async |is_the_browser: bool| {
        let (user, mut gated) = start(&["a", "b"]).await;
        let mut run = gated.run(&user, &ONE_BY_ONE);
        let _held = run.until("a").await;
        match is_the_browser {
            true => run.signal_browser(Signal::STOP),
            false => run.signal_tabs(Signal::STOP),
        }
        let (ran, seen) = run.finish().await;
        assert_eq!(verdicts(&ran.exiting(0).json()), "a:passed b:passed");
        assert_eq!(seen, ["a", "a", "b"]);
        user.assert_no_browser_is_left();
    };
    let looping = async {
        let (user, mut gated) = start(&["spins", "b"]).await;
        let (ran, seen) = gated.run(&user, &ONE_BY_ONE).finish().await;
        assert_eq!(verdicts(&ran.exiting(1).json()), "spins:failed b:passed");
        assert_eq!(seen, ["spins", "b"]);

        // A busy tab does not outlive a killed run either.
        let mut run = gated.run(&user, &["--concurrency", "1", "--only", "spins"]);
        run.until("spins").await;
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
        run.stop(Signal::KILL).await;
    };
    tokio::join!(stopped(true), stopped(false), looping);
}
