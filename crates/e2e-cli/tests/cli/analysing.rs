//! `analyse`

use std::process::Command;

use e2e_testbed::model::{Model, Turn, call, finish, on, set};
use e2e_testbed::{Server, crm};
use serde_json::{Value, json};

use crate::mall::Shopper;
use crate::sandbox::Sandbox;

const BEFORE: &str = "# Mall\n\nVersion: 1\n\n## Products\n\n1. A product's price is in cents.\n\n## Orders\n\n2. An order of more than 5 of a product is refused.\n3. A shop can be deleted by its owner.\n";
/// The bundled service ignores a product's colour.
const AFTER: &str = "# Mall\n\nVersion: 2\n\n## Products\n\n1. A new product keeps the colour that it was given.\n2. A product's price is in cents.\n\n## Orders\n\n3. An order of more than the stock of a product is refused.\n\n## 售后\n\n4. 退款必须全额退回。\n5. 用户可以领取优惠券。\n";

fn column(strategy: &Value, key: &str) -> Value {
    strategy["requirements"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[tokio::test]
async fn with_no_model_it_says_what_changed_and_what_that_touches() {
    let shopper = Shopper::new().await;
    shopper.api("explore", &["--allow-writes"]).await.exiting(0);
    let bugs = shopper
        .document("bugs.csv", "Id,Title\n7,A refund paid back half\n8,A shop's name was cut\n");
    shopper.add(&[&bugs]).await.exiting(0);
    let file = shopper.document("docs/mall.md", BEFORE);
    for args in [
        &["init", "-q"][..],
        &["add", "."],
        &["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a"],
    ] {
        let mut git = Command::new("git");
        git.args(args)
            .current_dir(shopper.user.path("user/docs"))
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success());
    }
    shopper.document("docs/mall.md", AFTER);
    let writes = shopper.writes();
    let by_git = shopper
        .user
        .run(&["analyse", "shop", &file, "--since", "HEAD", "--json"])
        .await
        .exiting(0)
        .json();
    assert_eq!(
        column(&by_git, "change"),
        json!(["added", "unchanged", "changed", "added", "added", "removed"])
    );
    insta::assert_snapshot!(shopper.file("strategies/mall.md").1);

    let old = shopper.document("old.md", BEFORE);
    let by_file = shopper
        .user
        .run(&["analyse", "shop", &file, "--since", &old, "--json"])
        .await
        .exiting(0)
        .json();
    assert_eq!((by_file, shopper.writes()), (by_git, writes));
    shopper
        .user
        .run(&["analyse", "shop", &file, "--since=--output=x"])
        .await
        .exiting(2)
        .saying("no revision");
}

fn cases(title: &str, expected: &str) -> Turn {
    call(
        "report_cases",
        json!({ "cases": [{ "title": title, "kind": "normal", "steps": ["Do it"], "expected": [expected] }] }),
    )
}

fn script(todo: Value) -> [Turn; 3] {
    let save = call("script-mgr", json!({ "action": "save" }));
    [
        call("exec-skill", json!({ "skill": "plan", "todo": todo })),
        call("exec-skill", json!({ "skill": "run" })),
        save,
    ]
}

#[tokio::test]
async fn only_the_requirement_that_the_service_gets_wrong_fails_and_replays_need_no_model() {
    let written = [
        cases("Blue stays blue", "It is blue"),
        cases("One too many", "It is refused"),
        cases("全额退款", "全额退回"),
    ];
    let scripts = [
        json!([{ "operation": "createProduct", "set": { "colour": "blue" }, "assertions": [{ "about": "It is blue", "json": "$.colour", "equals": "blue" }] }]),
        json!([{ "operation": "createProduct", "set": { "stock": 2 } }, { "operation": "createOrder", "set": { "quantity": 2 } }, { "operation": "createOrder", "set": { "quantity": 1 }, "assertions": [{ "about": "It is refused", "status": 409 }] }]),
        json!([{ "operation": "createOrder", "capture": { "paid": "$.total" } }, { "operation": "createRefund", "assertions": [{ "about": "全额退回", "json": "$.amount", "equals": "${vars.paid}" }] }]),
    ];
    let model = Model::start(written.into_iter().chain(scripts.into_iter().flat_map(script)))
        .await
        .unwrap();
    let shopper = Shopper::new().await;
    shopper.api("explore", &["--allow-writes"]).await.exiting(0);
    let shopper = shopper.helped_by(&model);
    let (file, old) = (shopper.document("mall.md", AFTER), shopper.document("old.md", BEFORE));
    let analyse = ["analyse", "shop", &file, "--since", &old, "--run"];
    let first = shopper.user.run(&[&analyse[..], &["--json"]].concat()).await.exiting(1).json();
    assert_eq!(
        column(&first, "verdict"),
        json!(["failed", null, "passed", "passed", "unproven", null]),
        "{first:#}"
    );
    // No call deletes a refund, so only that case's records stay.
    assert_eq!(["products", "shops"].map(|kind| shopper.mall.records(kind).len()), [1, 1]);
    assert!(model.asked()[1].to_string().contains("It was before: An order of more than 5"));

    let asked = model.asked().len();
    shopper
        .user
        .run(&analyse)
        .await
        .exiting(1)
        .saying("1. [added, FAILED] A new product keeps the colour");
    shopper
        .user
        .run(&["run", "shop", "--tag", "requirement"])
        .await
        .exiting(1)
        .saying("2 passed, 1 failed");
    assert_eq!(model.asked().len(), asked);

    // The test of a requirement that was taken back is kept, and skipped.
    shopper.document(
        "mall.md",
        AFTER.replace("1. A new product keeps the colour that it was given.\n", ""),
    );
    shopper.user.run(&analyse).await.exiting(0);
    shopper.user.run(&["run", "shop", "--tag", "requirement"]).await.exiting(0).saying("1 skipped");
}

#[tokio::test]
async fn a_case_for_a_page_is_recorded_in_the_browser_and_replayed() {
    let server = Server::start(crm::router(false)).await.unwrap();
    let case = json!({ "title": "Add Ada", "kind": "normal", "page": "customers", "steps": ["Add the customer Ada"], "expected": ["Ada"] });
    let turns = [
        call("report_cases", json!({ "cases": [case] })),
        on("browser_click", "New customer"),
        set("browser_fill", "textbox \"Name\"", "Ada"),
        on("browser_click", "Save"),
        finish(),
    ];
    let (model, user) = (Model::start(turns).await.unwrap(), Sandbox::new());
    let page = json!({ "id": "customers", "path": "/", "description": "Opens \"Customers\"", "assertions": [{ "type": "text_visible", "value": "New customer" }] });
    user.add_site(
        &json!({ "version": 1, "id": "shop", "baseUrl": server.url(""), "pages": [page] }),
    );
    user.write(&user.path("work/crm.txt"), "A new customer is shown in the list.\n");
    let url = model.url();
    let settings = [("AGENT_E2E_LLM_BASE_URL", url.as_str()), ("AGENT_E2E_LLM_MODEL", "small")];
    user.run_with(&settings, &["analyse", "shop", "crm.txt", "--run"])
        .await
        .exiting(0)
        .saying("[added, passed]");
    user.run(&["run", "shop", "--tag", "requirement", "--strict-cache"]).await.exiting(0);
}

#[tokio::test]
async fn cases_that_people_wrote_stay_with_their_own_requirement_and_document() {
    let shopper = Shopper::new().await;
    let text = "# Orders\n\n1.1 A note is kept.\n\n# Refunds\n\n2.1 A note is kept.\n";
    let file = shopper.document("a/rules.md", text);
    let mut strategy =
        shopper.user.run(&["analyse", "shop", &file, "--json"]).await.exiting(0).json();
    for (at, title) in ["Of an order", "Of a refund"].into_iter().enumerate() {
        strategy["requirements"][at]["cases"] = json!([{ "title": title, "kind": "normal", "steps": ["Do it"], "expected": ["It is kept"] }]);
    }
    shopper.user.write(&shopper.file("strategies/rules.json").0, &strategy.to_string());
    shopper
        .user
        .run(&["analyse", "shop", &shopper.document("b/rules.md", "A shop has a name.")])
        .await
        .exiting(0);
    shopper.document("a/rules.md", text.replace(".1 ", ".2 "));
    let again =
        shopper.user.run(&["analyse", "shop", &file, "--json", "--run"]).await.exiting(2).json();
    assert_eq!(column(&again, "cases"), column(&strategy, "cases"));
    assert_eq!(column(&again, "verdict"), json!(["unproven", "unproven"]));
}
