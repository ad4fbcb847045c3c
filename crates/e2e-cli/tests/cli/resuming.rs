//! `run --resume`, after real signals.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::gated::{Gated, verdicts};
use crate::sandbox::Sandbox;

const ONE_BY_ONE: [&str; 2] = ["--concurrency", "1"];
const RESUME: [&str; 3] = ["--concurrency", "1", "--resume"];

fn ledgers(user: &Sandbox) -> Vec<std::path::PathBuf> {
    let paths = user.files().into_keys();
    paths.filter(|path| path.extension().is_some_and(|kind| kind == "jsonl")).collect()
}

#[tokio::test]
async fn after_each_signal_only_the_rest_runs_and_the_whole_is_reported() {
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    let mut site = gated.site(&["broken", "a", "b", "c", "d"]);
    site["pages"][0]["path"] = json!("/save");
    user.add_site(&site);
    for (signal, expected) in
        [(Signal::INT, ["a", "b"]), (Signal::TERM, ["b", "c"]), (Signal::KILL, ["c", "d"])]
    {
        let mut run = gated.run(&user, &RESUME);
        let _held = run.until(expected[1]).await;
        assert_eq!(run.stop(signal).await.1, expected);
    }
    let mut ledger = std::fs::File::options().append(true).open(&ledgers(&user)[0]).unwrap();
    write!(ledger, "\n{{\"id\":\"d\",\"status\":\"pas").unwrap();

    let (ran, seen) =
        gated.run(&user, &[&RESUME[..], &["--junit", "j.xml"]].concat()).finish().await;
    let result = ran.exiting(1).saying("which has finished 4 tests").json();
    assert_eq!(seen, ["d"]);
    assert_eq!(verdicts(&result), "broken:failed a:passed b:passed c:passed d:passed");
    assert_eq!(gated.server.requests().iter().filter(|line| *line == "GET /save").count(), 1);
    assert!(
        user.path(
            result["tests"][0]["failure"]["screenshot"]
                .as_str()
                .unwrap()
                .trim_start_matches("[ROOT]/")
        )
        .is_file()
    );
    assert_eq!(user.read(user.path("work/j.xml")).matches("<testcase").count(), 5);
    assert!(ledgers(&user).is_empty());
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn other_tests_or_another_deployment_are_refused_and_lose_nothing() {
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    let site = gated.site(&["a", "b"]);
    user.add_site(&site);
    let mut run = gated.run(&user, &ONE_BY_ONE);
    let _held = run.until("b").await;
    run.stop(Signal::KILL).await;

    let resume = async |flags: &[&str]| {
        user.run(&[&["run", "shop", "--resume"], flags].concat()).await.exiting(2)
    };
    resume(&["--only", "b"]).await.saying("have changed since");
    resume(&["--base-url", &gated.server.other_site_url("")]).await.saying("it ran against");
    for (place, value) in [("/pages/0/assertions/0/value", json!("Shop")), ("/timeoutMs", json!(9))]
    {
        let mut changed = site.clone();
        *changed.pointer_mut(place).unwrap() = value;
        user.add_site(&changed);
        resume(&[]).await.saying("have changed since");
    }
    user.add_site(&site);
    let (ran, seen) = gated.run(&user, &RESUME).finish().await;
    assert_eq!(verdicts(&ran.exiting(0).json()), "a:passed b:passed");
    assert_eq!(seen, ["b"]);
}

#[tokio::test]
async fn a_run_that_is_still_going_is_neither_resumed_nor_disturbed() {
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    let mut site = gated.site(&["a", "b"]);
    site["pages"][0]["path"] = json!("/");
    user.add_site(&site);
    let mut run = gated.run(&user, &ONE_BY_ONE);
    let _held = run.until("b").await;
    let beside = user.run(&["run", "shop", "--resume", "--only", "a"]).await;
    beside.exiting(0).saying("No run was left unfinished");
    run.stop(Signal::TERM).await;
    let (ran, _) = gated.run(&user, &RESUME).finish().await;
    ran.exiting(0).saying("which has finished 1 test.");
}

/// `AGENT_E2E_KILLS` sets the number of SIGKILLs. A SIGINT or a SIGTERM comes after every third.
#[tokio::test]
async fn kills_at_random_moments_lose_no_finished_result_and_leave_no_process() {
    const MOST_IN_A_ROUND: usize = 5;
    let kills = std::env::var("AGENT_E2E_KILLS").map_or(3, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(8);
    let mut signals = Vec::new();
    for kill in 1..=kills {
        signals.push(Signal::KILL);
        signals.extend(random.choice([Signal::INT, Signal::TERM]).filter(|_| kill % 3 == 0));
    }
    let ids: Vec<_> = (0..=signals.len() * MOST_IN_A_ROUND).map(|at| format!("t{at}")).collect();
    let (user, mut gated) = (Sandbox::new(), Gated::start().await);
    user.add_site(&gated.site(&ids));

    let (flags, mut finished) = (["--resume", "--concurrency", "2"], BTreeSet::new());
    let assert_none_ran_again = |seen: &[String], finished: &BTreeSet<String>| {
        assert!(seen.iter().all(|id| !finished.contains(id)), "{seen:?} after {finished:?}");
    };
    for (round, signal) in signals.into_iter().enumerate() {
        // With no page let through, the moment falls in the start of the run or of its browser.
        let pages = if round % 4 == 1 { 0 } else { random.usize(3..=MOST_IN_A_ROUND) };
        let mut run = gated.run(&user, &flags);
        for _ in 0..pages {
            run.arrival().await;
        }
        tokio::time::sleep(Duration::from_millis(random.u64(..if pages == 0 { 600 } else { 200 })))
            .await;
        let (said, seen) = run.stop(signal).await;
        assert_none_ran_again(&seen, &finished);
        let words =
            said.lines().filter(|line| line.contains("] passed")).flat_map(str::split_whitespace);
        finished.extend(words.map(str::to_owned).filter(|word| ids.contains(word)));
    }
    let (ran, seen) = gated.run(&user, &flags).finish().await;
    assert!(!finished.is_empty());
    assert_none_ran_again(&seen, &finished);
    let all: Vec<_> = ids.iter().map(|id| format!("{id}:passed")).collect();
    assert_eq!(verdicts(&ran.exiting(0).json()), all.join(" "));
    user.assert_no_browser_is_left();
}
