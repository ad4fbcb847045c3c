//! Exported projects, under the real Playwright Test, which `npm ci` installs.

use std::path::Path;

use e2e_testbed::{Server, lists, pages};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::sandbox::Sandbox;

/// Exports a site and runs the project. Gives each test's title and status.
pub(crate) async fn outcomes(
    user: &Sandbox,
    site: &str,
    variables: &[(&str, &str)],
) -> Vec<String> {
    results(user, site, variables).await.into_iter().map(|(outcome, _)| outcome).collect()
}

/// The same, each with the message of its error.
async fn results(user: &Sandbox, site: &str, variables: &[(&str, &str)]) -> Vec<(String, String)> {
    user.run(&["export", "playwright", site, "--output", "project"]).await.exiting(0);
    let modules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../node_modules");
    std::os::unix::fs::symlink(&modules, user.path("work/node_modules")).unwrap();
    let mut command = Command::new(modules.join(".bin/playwright"));
    command
        .args(["test", "--reporter=json", "--retries=0", "--workers=2"])
        .current_dir(user.path("work/project"));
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
            let outcome = format!(
                "{} {}",
                spec["title"].as_str().unwrap(),
                result["status"].as_str().unwrap()
            );
            found.push((
                outcome,
                result["error"]["message"].as_str().unwrap_or_default().to_owned(),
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
        { "action": "hover", "target": { "css": "body > div > input", "within": { "css": "div" } } },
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

/// The tests that exploring writes for [`lists::router`], with each kind of check once.
fn list_tests() -> [(&'static str, Value); 3] {
    let test = |id: &str, steps: Value, check: Value| json!({ "id": id, "readOnly": true, "steps": steps, "assertions": [check] });
    let take = |column: &str, take: &str| json!({ "action": "capture_list", "name": "value", "column": column, "take": take });
    let click = |role: &str, name: &str| json!({ "action": "click", "target": { "role": role, "name": name } });
    let value = "${vars.value}";
    let cities = json!([
        test(
            "columns",
            json!([{ "action": "settle" }]),
            json!({ "type": "list_columns", "columns": { "Name": "text", "Size": "number", "Founded": "date" } }),
        ),
        test(
            "filter",
            json!([take("State", "common"), { "action": "select", "target": { "label": "State" }, "value": value }, click("button", "Apply")]),
            json!({ "type": "list_filtered", "column": "State", "value": value }),
        ),
        test(
            "sort",
            json!([click("link", "Size")]),
            json!({ "type": "list_sorted", "column": "Size", "order": "ascending" }),
        ),
        test(
            "next-page",
            json!([{ "action": "capture_list" }, click("link", "Next")]),
            json!({ "type": "list_paged" }),
        ),
        test(
            "export",
            json!([take("Name", "rare"), click("link", "Export")]),
            json!({ "type": "download", "name": ".csv", "contains": value }),
        ),
    ]);
    let parts = json!([
        test(
            "search",
            json!([take("Name", "part_in_other_case"), { "action": "fill", "target": { "placeholder": "Keyword" }, "value": value }]),
            json!({ "type": "list_searched", "value": value }),
        ),
        test(
            "open-record",
            json!([
                { "action": "capture_list", "rows": { "css": "tbody > tr" }, "nth": 1 },
                { "action": "click", "target": { "role": "button", "name": "View", "nth": 1 } },
            ]),
            json!({ "type": "record_matches_row", "columns": ["Name", "Size"] }),
        ),
    ]);
    let cards = json!({ "css": "main li" });
    let notes = json!([test(
        "sort",
        json!([{ "action": "click", "target": { "role": "menu", "text": "Sort" } }, click("link", "Oldest")]),
        json!({ "type": "list_sorted", "rows": cards, "column": "#", "order": "ascending" }),
    )]);
    [("cities", cities), ("parts", parts), ("notes", notes)]
}

#[tokio::test]
async fn exported_tests_of_lists_pass_on_working_lists_and_say_what_is_wrong_with_broken_ones() {
    let names = ["北京", "de Haan", "Zug 9", "Zug 10", "Évora", "A&B (old)", "Ulm", "Zug", "上海"];
    let working = Server::start(lists::router(&names, false)).await.unwrap();
    let broken = Server::start(lists::router(&lists::CITIES, true)).await.unwrap();
    let pages = [("working", &working), ("broken", &broken)].map(|(state, server)| {
        list_tests().map(|(list, tests)| {
            json!({ "id": format!("{state}-{list}"), "path": server.url(&format!("/{list}")), "interactions": tests })
        })
    });
    let user = Sandbox::new();
    user.add_site(&json!({
        "version": 1, "id": "lists", "baseUrl": working.url(""), "origins": { "broken": broken.url("") },
        "timeoutMs": 2000, "pages": pages.concat(),
    }));
    let found = results(&user, "lists", &[]).await;
    let (passed, failed): (Vec<_>, Vec<_>) =
        found.iter().partition(|(it, _)| it.ends_with(" passed"));
    assert_eq!(passed.iter().filter(|(it, _)| it.starts_with("working-")).count(), 8, "{found:#?}");
    let reasons = [
        r#"the column "Founded" is blank"#,
        r#""cities.csv", of 5 bytes, does not contain "Oslo""#,
        r#"4 of the 6 rows have another "State" than "Active""#,
        "page 2 repeats page 1",
        r#""3,095" comes before "2,945""#,
        r##""#12" comes before "#11""##,
        r#""Name" is "Oslo" in the row, and "Lima" in the record"#,
        r#"5 of the 5 rows without "SLO" are still listed"#,
    ];
    assert_eq!(failed.len(), reasons.len(), "{found:#?}");
    for ((test, error), reason) in failed.into_iter().zip(reasons) {
        assert!(error.contains(reason), "{test}: {error}");
    }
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
