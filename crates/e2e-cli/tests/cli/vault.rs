//! What is stored of a login, and where it may go.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::portal::{FLAGS, PASSWORD, Portal, Rules, USER, VARIABLES};
use crate::sandbox::Sandbox;

/// A user whose first run has put the login in the vault. Its session has ended since.
async fn with_a_vault() -> (Portal, Sandbox) {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    user.add_site(&portal.site(1));
    user.run(&[&["run", "shop"], &FLAGS[..]].concat()).await.exiting(0).saying("Kept the login");
    portal.books().sessions.clear();
    (portal, user)
}

#[tokio::test]
async fn one_command_explores_and_keeps_the_login_and_no_file_names_the_user() {
    let (portal, user) = (
        Portal::start(Rules { kept_in: Some("localStorage"), ..Rules::default() }).await,
        Sandbox::new(),
    );
    let url = portal.server.url("/");
    let ran = user.run(&[&["run", &url], &FLAGS[..]].concat()).await.exiting(0);
    user.assert_nothing_holds("s3cret", &ran);
    let sites: String = user
        .files()
        .iter()
        .filter(|(path, _)| path.starts_with(user.home("sites")))
        .map(|(_, text)| text.as_str())
        .collect();
    assert!(
        sites.contains("/people/${auth.username}/settings") && !sites.contains(USER),
        "{sites}"
    );
    for file in ["vault.key", &format!("vault/127-0-0-1-{}.json", portal.server.port())] {
        assert_eq!(user.home(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    portal.books().sessions.clear();
    user.run(&["run", &url]).await.exiting(0);
    assert_eq!(portal.books().tries, 2);
}

#[tokio::test]
async fn a_kept_login_does_not_bring_back_the_sites_own_data() {
    for (bytes, logins) in [(20, 1), (2000, 2)] {
        let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
        let mut site = portal.site(1);
        let field =
            |action, css, value| json!({"action": action, "target": {"css": css}, "value": value});
        site["login"] = json!({"path": "/", "steps": [
            {"action": "set_storage", "key": "menus", "value": "a ".repeat(bytes / 2)},
            field("fill", "input:not([type=password])", "${auth.username}"),
            field("fill", "[type=password]", "${auth.password}"),
            {"action": "click", "target": {"role": "button"}},
        ]});
        user.add_site(&site);
        user.run(&[&["run", "shop"], &FLAGS[..]].concat()).await.exiting(0);
        user.run(&["run", "shop"]).await.exiting(0);
        assert_eq!(portal.books().tries, logins);
    }
}

#[tokio::test]
async fn a_stored_password_goes_only_where_it_was_stored_for_or_the_user_says() {
    let (portal, user) = with_a_vault().await;
    let (other, genuine) = (Portal::start(Rules::default()).await, user.shop());
    let elsewhere = other.server.url("");
    let typing =
        json!([{"action": "fill", "target": {"label": "Password"}, "value": "${auth.password}"}]);
    let changes = [
        ("baseUrl", json!(elsewhere), 3, "is not sent to"),
        ("login", json!({"path": elsewhere}), 3, "not for that origin"),
        ("login", json!({"path": elsewhere, "steps": typing}), 3, "the stored password is not for"),
        (
            "pages",
            json!([{"id": "a", "path": format!("{elsewhere}/?${{auth.password}}"), "assertions": genuine["pages"][0]["assertions"]}]),
            1,
            "the stored password is not for",
        ),
    ];
    for (key, value, code, words) in changes {
        let mut site = genuine.clone();
        site[key] = value;
        site["origins"] = json!({"other": elsewhere});
        user.add_site(&site);
        user.run(&["run", "shop"]).await.exiting(code).saying(words);
        assert!(other.books().tries == 0 && !other.server.requests().concat().contains("s3cret"));
        portal.books().sessions.clear();
    }
    user.add_site(&genuine);
    user.run(&["run", "shop", "--base-url", &elsewhere]).await.exiting(0);
    assert_eq!(other.books().tries, 1);
}

#[tokio::test]
async fn a_script_does_not_carry_a_stored_password_elsewhere_under_another_name() {
    let (_portal, user) = with_a_vault().await;
    let (other, mut site) = (Portal::start(Rules::default()).await, user.shop());
    let elsewhere = other.server.url("");
    let send = |to: &str| json!({"action": "request", "path": format!("{to}/?${{vars.word}}")});
    for (name, to) in [("near", ""), ("far", elsewhere.as_str())] {
        let script =
            json!({"version": 1, "description": name, "params": {"word": {}}, "steps": [send(to)]});
        user.write(&user.home(&format!("api/shop/scripts/{name}.json")), &script.to_string());
    }
    let call = |name, word| json!({"action": "script", "name": name, "params": {"word": word}});
    site["origins"] = json!({"other": elsewhere});
    for (steps, code) in [
        (json!([call("far", "${auth.basic}")]), 1),
        (json!([call("near", "${auth.password}"), send(&elsewhere)]), 1),
        (json!([call("far", "plain")]), 0),
    ] {
        site["pages"][0]["before"] = steps;
        user.add_site(&site);
        let ran = user.run(&["run", "shop"]).await.exiting(code);
        if code == 1 {
            ran.saying("the stored password is not for");
        }
        assert_eq!(other.server.requests().is_empty(), code == 1);
    }
}

#[tokio::test]
async fn a_password_that_comes_with_a_url_goes_to_no_other_origin() {
    let (portal, other) =
        (Portal::start(Rules::default()).await, Portal::start(Rules::default()).await);
    let (user, mut site, url) = (Sandbox::new(), other.site(1), portal.server.url("/"));
    site["id"] = json!(format!("127-0-0-1-{}", portal.server.port()));
    user.add_site(&site);
    user.run_with(&VARIABLES, &["run", &url]).await.exiting(2).saying("it was not sent");
    user.run_with(&VARIABLES, &["run", &url, "--base-url", &url]).await.exiting(0);
    assert_eq!((portal.books().tries, other.server.requests().len()), (1, 0));
}

#[tokio::test]
async fn a_refused_password_is_not_sent_again_by_any_later_run() {
    let (portal, user) = with_a_vault().await;
    portal.books().password = "changed-9035".to_owned();
    user.run(&["run", "shop", "--retries", "2"]).await.exiting(3).saying("Wrong password");
    user.run(&["run", "shop"]).await.exiting(3).saying("not tried again");
    assert_eq!(portal.books().tries, 2);
    user.run(&["run", "shop", "--username", USER, "--password", "changed-9035"]).await.exiting(0);
    user.run(&["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn another_key_opens_nothing_and_clearing_leaves_nothing() {
    let (_portal, user) = with_a_vault().await;
    let before = user.read(user.home("vault/shop.json"));
    user.run_with(&[("AGENT_E2E_VAULT_KEY", "another")], &["run", "shop"])
        .await
        .exiting(3)
        .saying("does not open with this key");
    assert_eq!(user.read(user.home("vault/shop.json")), before);
    user.run_with(
        &[("AGENT_E2E_VAULT_KEY", user.read(user.home("vault.key")).trim())],
        &["run", "shop"],
    )
    .await
    .exiting(0);

    user.run(&["auth", "clear", "shop"]).await.exiting(0).saying("Removed");
    assert!(
        !user.home("vault/shop.json").exists() && !user.home("sites/shop.auth-state.json").exists()
    );
    assert!(user.shop()["auth"].is_null() && user.shop()["runtimeAuth"].is_null());
    user.run(&["run", "shop"]).await.exiting(3).saying("needs a login");
}

#[tokio::test]
async fn in_ci_nothing_is_stored_and_an_export_is_enough() {
    let (portal, user) = with_a_vault().await;
    let file = user.path("login.json").display().to_string();
    user.run(&["auth", "export", "shop", "--output", &file]).await.exiting(0);
    assert!(!user.read(&file).contains("s3cret"));

    let job = Sandbox::new().with("CI", "true");
    job.add_site(&portal.site(2));
    let (before, tries) = (job.read(job.home("sites/shop.json")), portal.books().tries);
    job.run_with(&[("AGENT_E2E_AUTH_STATE", &file)], &["run", "shop"]).await.exiting(0);
    assert_eq!(portal.books().tries, tries);
    job.run_with(&VARIABLES, &["run", "shop"]).await.exiting(0);
    job.run(&[&["run", "shop"], &FLAGS[..]].concat()).await.exiting(0);
    assert_eq!(job.read(job.home("sites/shop.json")), before);
    assert!(
        ["vault.key", "vault", "sites/shop.auth-state.json"]
            .iter()
            .all(|file| !job.home(file).exists())
    );

    portal.books().sessions.clear();
    let ran = job
        .run_with(&[("AGENT_E2E_AUTH_STATE", &file)], &["run", "shop", "--json"])
        .await
        .exiting(3)
        .saying("auth login shop");
    assert_eq!(ran.json()["summary"]["failed"], 0);
}

#[tokio::test]
async fn a_plaintext_login_is_moved_to_the_vault_or_the_run_stops() {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    let mut site = portal.site(1);
    site["auth"] = json!({"username": USER, "password": PASSWORD});
    user.add_site(&site);
    user.write(&user.home("vault"), "in the way");
    user.run(&["run", "shop"]).await.exiting(2).saying("could not be moved to the vault");
    assert_eq!((user.shop(), portal.books().tries), (site.clone(), 0));

    std::fs::remove_file(user.home("vault")).unwrap();
    let ran = user.run(&["run", "shop"]).await.exiting(0).saying("moved the password");
    assert_eq!(user.shop()["auth"], json!({"source": "vault"}));
    user.assert_nothing_holds("s3cret", &ran);
    user.assert_nothing_holds(USER, &ran);

    site["auth"]["pasword"] = json!(PASSWORD);
    user.write(&user.home("sites/shop.json"), &site.to_string());
    let error = user.run(&["run", "shop"]).await.exiting(2).stderr;
    assert!(!error.contains("s3cret") && !error.contains("4821"), "{error}");
}

#[tokio::test]
async fn a_token_that_a_page_shows_is_in_no_result_and_no_screenshot() {
    let (portal, user) = (
        Portal::start(Rules { kept_in: Some("localStorage"), ..Rules::default() }).await,
        Sandbox::new(),
    );
    let mut site = portal.site(1);
    site["pages"][0] = json!({"id": "debug", "path": "/debug", "assertions": [{"type": "text_visible", "value": "token=none"}]});
    user.add_site(&site);
    let mut pictures = Vec::new();
    for _ in 0..2 {
        let ran = user
            .run_with(&VARIABLES, &["run", "shop", "--json"])
            .await
            .exiting(1)
            .saying("token=***");
        user.assert_nothing_holds(portal.books().issued.last().unwrap(), &ran);
        pictures.push(user.read(ran.json()["tests"][0]["failure"]["screenshot"].as_str().unwrap()));
    }
    assert!(portal.books().issued.len() == 2 && pictures[0] == pictures[1]);
}

#[tokio::test]
async fn an_imported_state_does_not_fall_back_on_an_earlier_password() {
    let (portal, user) = with_a_vault().await;
    let cookie =
        json!({"name": "sid", "value": portal.session(), "domain": "127.0.0.1", "path": "/"});
    user.write(
        &user.path("work/state.json"),
        &json!({"cookies": [cookie], "origins": []}).to_string(),
    );
    user.run(&["auth", "import", "shop", "state.json"]).await.exiting(0);
    portal.books().sessions.clear();
    user.run(&["run", "shop"]).await.exiting(3).saying("the saved login has ended");
    assert_eq!(portal.books().tries, 1);

    user.write(
        &user.home("sites/shop.json"),
        &json!({"version": 1, "auth": "carol:s3cret"}).to_string(),
    );
    let error = user.run(&["run", "shop"]).await.exiting(2).stderr;
    assert!(!error.contains("s3cret"), "{error}");
}
