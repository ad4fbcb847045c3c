//! Logins that were made elsewhere: by hand, in a running Chrome, in a profile or by Playwright.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::response::{Html, Redirect};
use axum::routing::get;
use e2e_browser::{Browser, LaunchOptions, Profile, SessionOptions};
use e2e_testbed::Server;
use serde_json::json;

use crate::portal::{Portal, Rules};
use crate::sandbox::Sandbox;

async fn start(rules: Rules) -> (Portal, Sandbox) {
    let (portal, user) = (Portal::start(rules).await, Sandbox::new());
    user.add_site(&portal.site(4));
    (portal, user)
}

fn cookie(domain: &str, value: &str) -> serde_json::Value {
    json!({"name": "sid", "value": value, "domain": domain, "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"})
}

#[tokio::test]
async fn only_the_sites_own_part_of_a_playwright_file_is_taken() {
    let (portal, user) = start(Rules { kept_in: Some("indexedDB"), ..Rules::default() }).await;
    let value = json!({"o": [{"k": "token", "v": portal.session()}, {"k": "since", "v": {"d": "2025-01-31T09:30:00.000Z"}}], "id": 1});
    let store = json!({"name": "login", "autoIncrement": false, "indexes": [], "records": [{"key": "me", "valueEncoded": value}]});
    let own = json!({"origin": portal.server.url(""), "localStorage": [], "indexedDB": [{"name": "shop", "version": 2, "stores": [store]}]});
    let other = json!({"origin": "https://bank.example", "localStorage": [{"name": "token", "value": "banks-token"}]});
    let file = user.path("state.json");
    let import = async |state: serde_json::Value| {
        user.write(&file, &format!("\u{feff}{state:#}"));
        user.run(&["auth", "import", "shop", file.to_str().unwrap()]).await
    };
    import(json!({"cookies": [cookie(".bank.example", "banks-cookie")], "origins": [other]}))
        .await
        .exiting(2)
        .saying("no cookie and no storage");
    import(json!({"cookies": [cookie("127.0.0.1", "stale")]}))
        .await
        .exiting(3)
        .saying("nothing was stored");
    import(json!({"cookies": "banks-cookie"})).await.exiting(2).saying("not a saved login");
    assert!(user.shop()["auth"].is_null());

    import(json!({"cookies": [cookie(".bank.example", "banks-cookie")], "origins": [own, other]}))
        .await
        .exiting(0);
    let ran = user.run(&["run", "shop"]).await.exiting(0);
    user.assert_nothing_holds(&portal.books().issued[0], &ran);
    let export = user.run(&["auth", "export", "shop"]).await.exiting(0).stdout;
    assert!(export.contains(&portal.books().issued[0]) && !export.contains("bank"), "{export}");
}

#[tokio::test]
async fn a_session_whose_token_rotates_lasts_from_run_to_run() {
    let (portal, user) =
        start(Rules { kept_in: Some("localStorage"), rotates: true, ..Rules::default() }).await;
    let stored = json!({"origin": portal.server.url(""), "localStorage": [{"name": "token", "value": portal.session()}]});
    user.write(
        &user.path("work/state.json"),
        &json!({"cookies": [], "origins": [stored]}).to_string(),
    );
    user.run(&["auth", "import", "shop", "state.json", "--session", "daily"]).await.exiting(0);
    assert_eq!(user.shop()["auth"], json!({"source": "session", "name": "daily"}));
    for _ in 0..2 {
        assert_eq!(
            user.run(&["run", "shop", "--json"]).await.exiting(0).json()["auth"]["actualFanout"],
            "shared-session"
        );
    }
}

#[tokio::test]
async fn a_person_logs_in_through_another_host() {
    let (portal, user) = start(Rules { kept_in: Some("localStorage"), ..Rules::default() }).await;
    let (token, back) = (portal.session(), portal.server.url("/callback"));
    // The page stands in for the person, who takes longer than the first look at the login page.
    let person = format!(
        "<h1>Single sign-on</h1><script>document.cookie = 'sso=idps-cookie'; setTimeout(() => location = '{back}#{token}', 4000)</script>"
    );
    let provider = Server::start(axum::Router::new().route("/", get(Html(person)))).await.unwrap();
    let away = provider.other_site_url("/");
    let gateway = Server::start(
        axum::Router::new().fallback(move || std::future::ready(Redirect::to(&away))),
    )
    .await
    .unwrap();
    let mut site = portal.site(2);
    site["login"]["path"] = json!(gateway.url("/"));
    user.add_site(&site);

    user.run_with(&[("AGENT_E2E_BROWSER", &user.windowless_browser())], &["auth", "login", "shop"])
        .await
        .exiting(0);
    assert_eq!(user.shop()["auth"], json!({"source": "state"}));
    user.run(&["run", "shop"]).await.exiting(0);
    assert!(!user.run(&["auth", "export", "shop"]).await.exiting(0).stdout.contains("idps-cookie"));
}

#[tokio::test]
async fn a_running_chrome_gives_the_sites_state_and_is_left_as_it_was() {
    let (portal, user) = start(Rules { kept_in: Some("sessionStorage"), ..Rules::default() }).await;
    let (folder, token) = (user.path("user/.config/chromium"), portal.session());
    let mut chrome = tokio::process::Command::new(user.browser())
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--remote-debugging-port=0",
            &format!("--user-data-dir={}", folder.display()),
        ])
        .arg(portal.server.url(&format!("/callback#{token}")))
        .stderr(std::process::Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap();
    while portal.books().sessions[0].2 == 0 {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    let endpoint = format!(
        "http://127.0.0.1:{}",
        user.read(folder.join("DevToolsActivePort")).lines().next().unwrap()
    );
    let mut site = portal.site(2);
    site["origins"] = json!({"api": portal.server.other_site_url("")});
    user.add_site(&site);
    let imported = user.run(&["auth", "import", "shop", "--browser-url", &endpoint]).await;
    let found = user.run(&["auth", "import", "shop"]).await;
    let is_running = chrome.try_wait().unwrap().is_none();
    let group = rustix::process::Pid::from_raw(chrome.id().unwrap().cast_signed()).unwrap();
    rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap();
    chrome.wait().await.unwrap();
    imported.exiting(0);
    found.exiting(0);
    assert!(is_running && !portal.server.requests().concat().contains("blank"));
    user.run(&["run", "shop"]).await.exiting(0);
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                contents(&path)
            } else {
                [(path.clone(), std::fs::read(&path).unwrap_or_default())].into()
            }
        })
        .collect()
}

async fn logged_in_profile(portal: &Portal) -> Profile {
    let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
    let session = browser.profile_session(None, SessionOptions::default()).await.unwrap();
    session.goto(&portal.server.url("/login").parse().unwrap()).await.unwrap();
    session.set_storage("token", &portal.session(), false).await.unwrap();
    session.into_profile().await.unwrap()
}

#[tokio::test]
async fn a_profile_is_used_only_once_bound_and_is_never_changed() {
    let (portal, user) = start(Rules { kept_in: Some("localStorage"), ..Rules::default() }).await;
    let chrome = user.path(if cfg!(target_os = "macos") {
        "user/Library/Application Support/Chromium"
    } else {
        "user/.config/chromium"
    });
    user.write(
        &chrome.join("Local State"),
        &json!({"profile": {"info_cache": {"Profile 2": {"name": "Work"}}}}).to_string(),
    );
    let folder = chrome.join("Profile 2");
    std::fs::rename(logged_in_profile(&portal).await.path(), &folder).unwrap();
    let before = contents(&chrome);

    let mut site = portal.site(4);
    site["auth"] = json!({"source": "profile", "profile": "Work"});
    user.add_site(&site);
    user.run(&["run", "shop"]).await.exiting(3).saying("auth profile shop");
    user.run(&["auth", "profile", "shop", "--profile", "Play"])
        .await
        .exiting(2)
        .saying("They have: Work");
    for (profile, fanout) in
        [("work", "per-session-profile"), (folder.to_str().unwrap(), "shared-session")]
    {
        user.run(&["auth", "profile", "shop", "--profile", profile]).await.exiting(0);
        let auth = user.run(&["run", "shop", "--json"]).await.exiting(0).json()["auth"].take();
        assert_eq!(auth, json!({"plannedFanout": fanout, "actualFanout": fanout, "logins": 0}));
        user.assert_no_browser_is_left();
    }
    assert!(contents(&chrome) == before);
}
