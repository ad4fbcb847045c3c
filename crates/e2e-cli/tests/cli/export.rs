//! Exported projects, under the real Playwright Test, which `npm ci` installs.

use std::path::Path;

use e2e_testbed::{Server, pages};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::sandbox::Sandbox;

/// Exports a site and runs the project. Gives each test's title and status.
pub(crate) async fn outcomes(
    user: &Sandbox,
    site: &str,
    variables: &[(&str, &str)],
) -> Vec<String> {
    user.run(&["export", "playwright", site, "--output", "project"]).await.exiting(0);
    let modules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../node_modules");
    std::os::unix::fs::symlink(&modules, user.path("work/node_modules")).unwrap();
    let mut command = Command::new(modules.join(".bin/playwright"));
    command.args(["test", "--reporter=json", "--retries=0"]).current_dir(user.path("work/project"));
    command.env("AGENT_E2E_BROWSER", user.browser()).envs(variables.iter().copied());
    let output = command
        .kill_on_drop(true)
        .output()
        .await
        .unwrap_or_else(|error| panic!("{error}: run `npm ci`"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["errors"], json!([]));
    let (mut suites, mut found) = (vec![&report], Vec::new());
    while let Some(suite) = suites.pop() {
        suites.extend(suite["suites"].as_array().into_iter().flatten());
        for spec in suite["specs"].as_array().into_iter().flatten() {
            let result = &spec["tests"][0]["results"][0];
            eprintln!("{}: {}", spec["title"], result["error"]["message"]);
            found.push(format!(
                "{} {}",
                spec["title"].as_str().unwrap(),
                result["status"].as_str().unwrap()
            ));
        }
    }
    found.sort();
    found
}

#[tokio::test]
async fn an_exported_project_gives_the_same_verdicts_and_names_what_it_lacks() {
    let form = "<title>Form</title><h1>客户 `${x}` */ \"</h1><div><label>Name<b hidden>taken</b></label><input placeholder='a \"name\"'></div><label>Size <select><option>S<option>L</select></label>
        <label><input type=checkbox> Agree</label><button onclick=\"out.textContent = 'Hello ' + document.querySelector('input').value\"><i role=img aria-label=disk></i>Save</button><p id=out></p>";
    let router =
        pages(&[("/", form), ("/throws", "<title>Throws</title><script>broken()</script>")]);
    let (server, user) = (Server::start(router).await.unwrap(), Sandbox::new());
    let sees = |text: &str| json!([{ "type": "element_visible", "target": { "text": text } }]);
    let steps = json!([
        { "action": "fill", "target": { "label": "Name" }, "value": "Ada" },
        { "action": "hover", "target": { "placeholder": "a \"name\"" } },
        { "action": "select", "target": { "label": "Size" }, "value": "L" },
        { "action": "check", "target": { "label": "Agree" } },
        { "action": "click", "target": { "role": "button", "name": "Save" } },
    ]);
    let interactions = json!([
        { "id": "greets", "steps": steps, "assertions": sees("Hello Ada") },
        { "id": "wrong", "steps": steps, "assertions": sees("Hello Bob") },
        { "id": "words", "steps": [{ "action": "act", "instruction": "save the form" }], "assertions": sees("Hello") },
    ]);
    user.add_site(&json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "timeoutMs": 2000, "pages": [
        { "id": "form", "path": "/", "assertions": sees("客户 `$${x}` */ \""), "interactions": interactions },
        { "id": "throws", "path": "/throws", "assertions": [{ "type": "title_contains", "value": "Throws" }] },
    ] }));
    let expected = [
        "form passed",
        "form/greets passed",
        "form/words skipped",
        "form/wrong failed",
        "throws failed",
    ];
    assert_eq!(outcomes(&user, "shop", &[]).await, expected);

    let again = ["export", "playwright", "shop", "--output", "project"];
    user.run(&again).await.exiting(0).saying("not exported: form/words");
    user.write(&user.path("work/project/tests/form.spec.ts"), "// mine\n");
    user.run(&again).await.exiting(2).saying("was edited since");
}

#[tokio::test]
async fn exporting_beside_the_site_file_keeps_the_files_that_it_uploads() {
    let user = Sandbox::new();
    let upload =
        json!({ "action": "upload", "target": { "label": "Photo" }, "files": ["files/a.txt"] });
    let test = json!({ "id": "up", "steps": [upload], "assertions": [{ "type": "text_visible", "value": "Done" }] });
    let site = json!({ "version": 1, "id": "shop", "baseUrl": "http://shop.test", "pages": [{ "id": "form", "path": "/", "interactions": [test] }] });
    user.write(&user.path("work/shop.json"), &site.to_string());
    user.write(&user.path("work/files/a.txt"), "kept");
    user.run(&["export", "playwright", "shop.json", "--output", "."]).await.exiting(0);
    assert_eq!(user.read(user.path("work/files/a.txt")), "kept");
}
