//! The npm package's launcher, and the workflow that `init` writes.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::interrupting::hanging_site;
use crate::sandbox::{PROGRAM, Sandbox};
use crate::sites::shop_at;

const WORKFLOW: &str = "work/.github/workflows/agent-e2e.yml";

/// Lays the launcher's package out as npm does, and returns the launcher.
fn install_launcher(user: &Sandbox) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../packaging/npm");
    let folder = user.path("node_modules/@agent-e2e/cli");
    for name in ["package.json", "agent-e2e.js"] {
        user.write(&folder.join(name), &std::fs::read_to_string(source.join(name)).unwrap());
    }
    folder.join("agent-e2e.js")
}

fn install_program(user: &Sandbox) {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let cpu = std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let folder = user.path(&format!("node_modules/@agent-e2e/cli-{os}-{cpu}"));
    user.write(&folder.join("package.json"), "{}");
    symlink(PROGRAM, folder.join("agent-e2e")).unwrap();
}

/// Another program, in the surroundings that the sandbox gives `agent-e2e run`.
fn like_a_run(user: &Sandbox, program: &str) -> Command {
    let (usual, mut command) = (user.command(&["run"]), Command::new(program));
    command.env_clear().current_dir(user.path("work")).kill_on_drop(true);
    command.envs(usual.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[tokio::test]
async fn the_launcher_passes_on_the_exit_code_and_names_a_missing_package() {
    let user = Sandbox::new();
    let launcher = install_launcher(&user);
    let launch = async |word| {
        user.ran(&like_a_run(&user, "node").arg(&launcher).arg(word).output().await.unwrap())
    };
    let version = env!("CARGO_PKG_VERSION");
    launch("--version").await.exiting(3).saying(&format!("@{version} is missing. Install again"));
    install_program(&user);
    launch("--version").await.exiting(0).saying(version);
    launch("no-such-command").await.exiting(2);
}

#[tokio::test]
async fn one_ctrl_c_through_the_launcher_is_not_taken_for_two() {
    let (user, (server, asked)) = (Sandbox::new(), hanging_site().await);
    install_program(&user);
    user.add_site(&shop_at(&server.url("")));
    let mut launch = like_a_run(&user, "node");
    launch.arg(install_launcher(&user)).args(["run", "shop", "--concurrency", "1", "--json"]);
    let child = launch.process_group(0).spawn().unwrap();
    asked.notified().await;
    // As a terminal does, this signals both the launcher and the program.
    let group = Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap();
    kill_process_group(group, Signal::INT).unwrap();
    let ran = user.ran(&child.wait_with_output().await.unwrap()).exiting(130);
    assert_eq!(ran.json()["summary"]["passed"], 1);
    user.assert_no_browser_is_left();
}

fn add_project_site(user: &Sandbox, accounts: Value) {
    let mut site = shop_at("https://shop.example.com");
    site["accounts"] = accounts;
    user.write(&user.path("work/.agent-e2e/sites/shop.json"), &site.to_string());
}

#[tokio::test]
async fn the_workflow_pins_this_version_and_passes_each_accounts_variables() {
    let user = Sandbox::new();
    add_project_site(&user, json!({ "big-boss": {} }));
    user.run(&["init", "--github-actions"]).await.exiting(0);
    let text = user.read(user.path(WORKFLOW));
    let workflow: Value = serde_saphyr::from_str(&text).unwrap();
    assert_eq!(workflow["env"]["VERSION"], env!("CARGO_PKG_VERSION"));
    assert!(!text.contains("cargo install"));
    let steps = workflow["jobs"]["replay"]["steps"].as_array().unwrap();
    let replay = steps.iter().find(|step| step["name"] == "Replay").unwrap();
    insta::assert_json_snapshot!(replay["env"]);

    // The step's script, with a program that prints what it was given.
    let stand_in = user.path("bin/agent-e2e");
    let script = "#!/bin/sh\necho \"$1 $2 $(cat \"$AGENT_E2E_AUTH_STATE_BIG_BOSS\") [$AGENT_E2E_AUTH_STATE]\"\nexit 1\n";
    user.write(&stand_in, script);
    std::fs::set_permissions(&stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    user.write(&user.path("work/.agent-e2e/sites/shop.lock.json"), "{}");
    let mut step = like_a_run(&user, "/bin/bash");
    step.args(["-e", "-c", replay["run"].as_str().unwrap()]).env("RUNNER_TEMP", user.path("tmp"));
    step.env("PATH", format!("{}:/usr/bin:/bin", user.path("bin").display()));
    step.envs([("AGENT_E2E_AUTH_STATE", ""), ("AGENT_E2E_AUTH_STATE_BIG_BOSS", "{\"a\": \"%s\"}")]);
    let ran = user.ran(&step.output().await.unwrap()).exiting(1);
    assert_eq!(ran.stdout, "run .agent-e2e/sites/shop.json {\"a\": \"%s\"} []\n");

    add_project_site(&user, json!({ "big-boss": {}, "clerk": {} }));
    let again = user.run(&["init", "--github-actions"]).await.exiting(0);
    again.saying("does not pass AGENT_E2E_USERNAME_CLERK, AGENT_E2E_PASSWORD_CLERK");
    assert_eq!(user.read(user.path(WORKFLOW)), text);
}
