//! Each kind of login is shared in the best way that works, and none fails a test.

use serde_json::{Value, json};

use crate::portal::{FLAGS, PASSWORD, Portal, Rules, VARIABLES};
use crate::sandbox::{Ran, Sandbox};

async fn run(user: &Sandbox, more: &[&str]) -> Ran {
    user.run(&[&["run", "shop", "--json", "--concurrency", "4"], more].concat()).await
}

fn fanouts(result: &Value) -> String {
    format!("{} > {}", result["auth"]["plannedFanout"], result["auth"]["actualFanout"])
        .replace('"', "")
}

/// Runs with flags and then with none, and gives the fan-outs and the logins of both runs.
async fn twice(rules: Rules) -> [(String, usize); 2] {
    let (portal, user) = (Portal::start(rules).await, Sandbox::new());
    user.add_site(&portal.site(6));
    let mut seen = Vec::new();
    let mut files = Vec::new();
    for flags in [&FLAGS[..], &[]] {
        let ran = run(&user, flags).await.exiting(0);
        assert_eq!(ran.json()["summary"]["passed"], 6);
        let tries = std::mem::take(&mut portal.books().tries);
        assert_eq!(ran.json()["auth"]["logins"], tries);
        seen.push((fanouts(&ran.json()), tries));
        files.push(user.read(user.home("sites/shop.json")));
        for secret in portal.books().issued.iter().map(String::as_str).chain([PASSWORD, "s3cret"]) {
            user.assert_nothing_holds(secret, &ran);
        }
        user.assert_no_browser_is_left();
    }
    assert_eq!(files[0], files[1]);
    assert!(seen[0].0.ends_with(user.shop()["runtimeAuth"]["actualFanout"].as_str().unwrap()));
    seen.try_into().unwrap()
}

fn expected(first: (&str, usize), second: (&str, usize)) -> [(String, usize); 2] {
    [first, second].map(|(fanouts, logins)| (fanouts.to_owned(), logins))
}

#[tokio::test]
async fn a_login_in_any_storage_is_copied_and_the_next_run_goes_on_with_it() {
    for kept_in in [None, Some("sessionStorage"), Some("indexedDB")] {
        let seen = twice(Rules { kept_in, one_session: true, ..Rules::default() }).await;
        assert_eq!(
            seen,
            expected(("run-state > run-state", 1), ("run-state > run-state", 0)),
            "{kept_in:?}"
        );
    }
}

#[tokio::test]
async fn tests_take_turns_with_a_token_that_rotates() {
    for kept_in in [None, Some("localStorage")] {
        let seen = twice(Rules { kept_in, rotates: true, ..Rules::default() }).await;
        // The probe shows a spent token, and this site ends the session for that.
        assert_eq!(
            seen,
            expected(("run-state > shared-session", 2), ("shared-session > shared-session", 1)),
            "{kept_in:?}"
        );
    }
}

#[tokio::test]
async fn a_login_that_no_state_holds_is_shared_as_a_profile() {
    let seen = twice(Rules { kept_in: Some("caches"), ..Rules::default() }).await;
    assert_eq!(seen, expected(("run-state > run-profile", 2), ("run-profile > run-profile", 1)));
}

#[tokio::test]
async fn a_rotation_that_the_probe_cannot_see_is_found_in_the_same_run() {
    let (portal, user) =
        (Portal::start(Rules { rotates_inside: true, ..Rules::default() }).await, Sandbox::new());
    user.add_site(&portal.site(12));
    let result = run(&user, &FLAGS).await.exiting(0).json();
    assert_eq!(fanouts(&result), "run-state > shared-session");
    assert!(portal.books().tries <= 3, "{}", portal.books().tries);
}

#[tokio::test]
async fn a_login_that_ends_is_renewed_once_for_all_workers() {
    for is_quiet in [false, true] {
        let (portal, user) = (
            Portal::start(Rules { lifetime: Some(12), is_quiet, ..Rules::default() }).await,
            Sandbox::new(),
        );
        user.add_site(&portal.site(14));
        let result = user
            .run_with(&VARIABLES, &["run", "shop", "--json", "--concurrency", "4"])
            .await
            .exiting(0)
            .json();
        assert_eq!(
            (fanouts(&result).as_str(), portal.books().tries),
            ("run-state > run-state", 2),
            "{result:#}"
        );
        assert_eq!(result["summary"]["passed"], 14);
    }
}

#[tokio::test]
async fn a_real_failure_stays_one_and_costs_no_login() {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    let mut site = portal.site(3);
    site["pages"][1]["assertions"][0]["value"] = json!("Paris");
    user.add_site(&site);
    let result = run(&user, &FLAGS).await.exiting(1).json();
    assert_eq!(
        (&result["tests"][1]["failure"]["kind"], portal.books().tries),
        (&json!("assertion"), 1)
    );
}

#[tokio::test]
async fn the_doctor_says_what_limits_concurrency() {
    let rules = Rules { kept_in: Some("localStorage"), rotates: true, ..Rules::default() };
    let (portal, user) = (Portal::start(rules).await, Sandbox::new());
    user.add_site(&portal.site(1));
    run(&user, &FLAGS).await.exiting(0);
    let said = user.run(&["auth", "doctor", "shop", "--concurrency", "4"]).await.exiting(0).stdout;
    insta::with_settings!({filters => vec![(r"\d{4}-\d\d-\d\d \d\d:\d\d", "[TIME]")]}, { insta::assert_snapshot!(said) });
}

#[tokio::test]
async fn what_a_killed_run_left_is_removed_by_the_next() {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    user.add_site(&portal.site(200));
    let mut child = user.command(&["run", "shop"]).envs(VARIABLES).spawn().unwrap();
    while portal.books().tries == 0 {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    child.kill().await.unwrap();
    assert_eq!(std::fs::read_dir(user.path("tmp")).unwrap().count(), 1);
    user.run_with(&VARIABLES, &["run", "shop", "--only", "t1"]).await.exiting(0);
    user.assert_no_browser_is_left();
}

#[tokio::test]
async fn a_page_test_does_not_pass_on_the_login_page() {
    let portal = Portal::start(Rules { lifetime: Some(8), ..Rules::default() }).await;
    let (user, mut site) = (Sandbox::new(), portal.site(8));
    for page in site["pages"].as_array_mut().unwrap() {
        page["assertions"] = serde_json::json!([{"type": "text_not_visible", "value": "Lima"}]);
    }
    user.add_site(&site);
    let ran = user.run_with(&VARIABLES, &["run", "shop", "--json"]).await.exiting(1);
    assert_eq!(ran.json()["summary"]["passed"], 0);
}
