//! `act` steps from the command line, `cache` and `init`.

use e2e_testbed::model::{Model, finish, on, set};
use e2e_testbed::{Server, crm};
use serde_json::json;

use crate::sandbox::Sandbox;

#[tokio::test]
async fn a_step_is_recorded_outside_ci_and_replays_on_another_host_with_no_model() {
    let (server, other) = (
        Server::start(crm::router(false)).await.unwrap(),
        Server::start(crm::router(false)).await.unwrap(),
    );
    let turns = [
        on("browser_click", "New customer"),
        set("browser_fill", "textbox \"Name\"", "{name}"),
        on("browser_click", "Save"),
        finish(),
    ];
    let model = Model::start(turns.iter().chain(&turns).cloned()).await.unwrap();
    let (user, url) = (Sandbox::new().with("WHO", "made-up-secret"), model.url());
    let act = json!({"action": "act", "instruction": "新增客户 {name}", "params": {"name": {"unique": "${env.WHO} ${random}"}}});
    let test = json!({"id": "add", "steps": [act], "assertions": [{"type": "text_visible", "value": "${random}"}]});
    let mut site = json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [{"id": "home", "path": "/", "interactions": [test]}]});
    user.add_site(&site);
    let settings = [
        ("AGENT_E2E_LLM_BASE_URL", url.as_str()),
        ("AGENT_E2E_LLM_MODEL", "small"),
        ("CI", "true"),
    ];

    user.run_with(&settings, &["run", "shop", "--strict-cache"])
        .await
        .exiting(1)
        .saying("REPLAY_STALE");
    user.run_with(&settings, &["run", "shop"])
        .await
        .exiting(0)
        .saying("Cache 0 replayed · 0 handed off · 1 missed")
        .saying("4 model calls");
    assert!(!user.home("cache").exists());
    let ran = user.run_with(&settings[..2], &["run", "shop"]).await.exiting(0);
    user.assert_nothing_holds("made-up-secret", &ran);
    assert!(!json!(model.asked()).to_string().contains("made-up-secret"));
    let result =
        user.run(&["run", "shop", "--json", "--base-url", &other.url("")]).await.exiting(0).json();
    assert_eq!(
        (&result["cache"]["replayed"], &result["model"]["calls"], model.server.requests().len()),
        (&json!(1), &json!(0), 8)
    );
    user.run_with(&settings[..2], &["run", "shop", "--no-cache"])
        .await
        .exiting(3)
        .saying("the script has ended");

    user.write(&user.home("cache/notes.json"), "Not ours");
    user.write(&user.home("cache/a--b--1--0123456789ab.json"), "<<<<<<< HEAD");
    user.run(&["cache", "ls"])
        .await
        .exiting(0)
        .saying("shop  home/add  3        used     新增客户 {name}")
        .saying("damaged");
    user.run(&["cache", "clear", "--unused"]).await.exiting(0).saying("Removed 1 recording.");
    site["pages"][0]["interactions"][0]["id"] = "renamed".into();
    user.add_site(&site);
    let stats = user.run(&["cache", "stats", "--json"]).await.exiting(0).json();
    assert_eq!(
        [&stats["recordings"], &stats["unused"], &stats["stepsWithoutRecording"]],
        [1, 1, 1]
    );
    user.run(&["cache", "clear", "shop"]).await.exiting(0).saying("Removed 1 recording.");
    assert_eq!(std::fs::read_dir(user.home("cache")).unwrap().count(), 1);
}

#[tokio::test]
async fn init_keeps_tests_in_git_and_reports_and_logins_out() {
    let user = Sandbox::new();
    user.run(&["init", "--github-actions"])
        .await
        .exiting(0)
        .saying("Wrote .github/workflows/agent-e2e.yml");
    let kept = ["cache/a.json", "sites/a.json", "sites/a.lock.json"];
    for file in kept.iter().chain(&[
        "sites/a.auth-state.json",
        "reports/a/1.html",
        "_runs/1.json",
        "vault/a.json",
        "vault.key",
        "config.json",
        "diagnostics/a/1.har",
    ]) {
        user.write(&user.path("work/.agent-e2e").join(file), "{}");
    }
    let git = |args: &[&str]| {
        std::process::Command::new("git")
            .args(args)
            .current_dir(user.path("work/.agent-e2e"))
            .output()
            .unwrap()
            .stdout
    };
    git(&["init", ".."]);
    let listed = String::from_utf8(git(&["ls-files", "--others", "--exclude-standard"])).unwrap();
    assert_eq!(
        listed.lines().collect::<Vec<_>>(),
        [".gitignore", kept[0], "site.schema.json", kept[1], kept[2]]
    );

    user.write(&user.path("work/.agent-e2e/.gitignore"), "mine");
    user.run(&["init"]).await.exiting(0).saying("Kept .agent-e2e/.gitignore");
    assert_eq!(user.read(user.path("work/.agent-e2e/.gitignore")), "mine");
}
