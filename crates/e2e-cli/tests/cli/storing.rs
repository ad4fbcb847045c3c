//! A full disk, and two runs at once.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use e2e_testbed::model::{Model, finish, on};
use e2e_testbed::{Server, pages};
use serde_json::json;

use crate::portal::{FLAGS, Portal, Rules};
use crate::sandbox::{PROGRAM, Ran, Sandbox};

/// Runs a command whose every write to a file fails. Its browser has no such limit.
async fn on_a_full_disk(user: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Ran {
    let browser = user.path("unlimited.sh");
    let script =
        format!("#!/bin/sh\nulimit -S -f unlimited\nexec '{}' \"$@\"\n", user.browser().display());
    user.write(&browser, &script);
    std::fs::set_permissions(&browser, PermissionsExt::from_mode(0o755)).unwrap();
    let usual = user.command(args);
    let mut command = tokio::process::Command::new("/bin/sh");
    command.args(["-c", "trap '' XFSZ; ulimit -S -f 0; exec \"$@\"", "sh", PROGRAM]).args(args);
    command.env_clear().current_dir(user.path("work")).kill_on_drop(true);
    command.envs(usual.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("AGENT_E2E_BROWSER", browser).envs(variables.iter().copied());
    user.ran(&command.stdin(std::process::Stdio::null()).output().await.unwrap())
}

fn files_in(user: &Sandbox, folder: &str) -> BTreeMap<PathBuf, String> {
    let mut files = user.files();
    files.retain(|path, _| path.starts_with(user.home(folder)) && path.is_file());
    assert!(!files.is_empty(), "{folder}");
    files
}

#[tokio::test]
async fn a_site_file_and_a_vault_survive_two_runs_at_once_and_a_full_disk() {
    let (portal, user) = (Portal::start(Rules::default()).await, Sandbox::new());
    user.add_site(&portal.site(1));
    let args = [&["run", "shop"], &FLAGS[..]].concat();
    let approve = |host| ["allowed-domains", "approve", "shop", host];
    let (one, two) = (approve("one.invalid"), approve("two.invalid"));
    let all = futures::future::join_all([&args[..], &args, &one, &two].map(|args| user.run(args)));
    all.await.into_iter().for_each(|ran| drop(ran.exiting(0)));
    let allowed = user.shop()["allowedDomains"].to_string();
    assert!(allowed.contains("one.invalid") && allowed.contains("two.invalid"), "{allowed}");

    let kept =
        || [files_in(&user, "sites"), files_in(&user, "vault"), files_in(&user, "vault.key")];
    let before = kept();
    on_a_full_disk(&user, &[], &approve("three.invalid")).await.exiting(3).saying("shop.json");
    let ran = on_a_full_disk(&user, &[], &args).await.exiting(3).saying("the login was not kept");
    ran.saying("Passed: 1 passed").saying("this run cannot be resumed");
    assert_eq!(kept(), before);
    portal.books().sessions.clear();
    user.run(&["run", "shop"]).await.exiting(0);
}

#[tokio::test]
async fn a_recording_survives_two_runs_at_once_and_a_full_disk() {
    let page = |label| {
        format!(
            "<!doctype html><h1>Shop</h1><button onclick=\"document.body.append('Opened')\">{label}</button>"
        )
    };
    let server = Server::start(pages(&[("/", &page("Show"))])).await.unwrap();
    let redesigned = Server::start(pages(&[("/", &page("Reveal"))])).await.unwrap();
    let steps = json!([{"action": "act", "instruction": "Open the list"}]);
    let test = json!({"id": "open", "steps": steps, "assertions": [{"type": "text_visible", "value": "Opened"}]});
    let user = Sandbox::new().with("AGENT_E2E_LLM_MODEL", "small");
    user.add_site(&json!({"version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 2000, "pages": [{"id": "home", "path": "/", "interactions": [test]}]}));
    let clicking =
        async |label| Model::start([on("browser_click", label), finish()]).await.unwrap();
    let record = async || {
        let model = clicking("Show").await;
        user.run_with(&[("AGENT_E2E_LLM_BASE_URL", &model.url())], &["run", "shop"])
            .await
            .exiting(0);
    };
    tokio::join!(record(), record());
    let before = files_in(&user, "cache");
    assert_eq!(before.len(), 1);

    let model = clicking("Reveal").await;
    let args = ["run", "shop", "--base-url", &redesigned.url("")];
    let ran = on_a_full_disk(&user, &[("AGENT_E2E_LLM_BASE_URL", &model.url())], &args).await;
    ran.exiting(3).saying("Passed: 1 passed").saying("/cache/");
    assert_eq!(files_in(&user, "cache"), before);
    user.run(&["run", "shop", "--strict-cache"]).await.exiting(0).saying("1 replayed");
}
