//! Asking the console for data, a written case and an analysis.

use e2e_testbed::mall::TOKEN;
use e2e_testbed::model::{Model, call};
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::console::Console;
use crate::mall::Shopper;

const REFUNDS: [(&str, &str); 2] = [("operation", "POST /refunds"), ("count", "3")];

#[tokio::test]
async fn a_form_shows_its_plan_and_makes_a_table_of_records_after_a_yes() {
    let shopper = Shopper::new().await;
    let console = Console::start(&shopper.user, &[]).await;
    console.get("/sites/shop/ask?q=refund").await.saying("none is set").saying("/refunds");
    assert!(
        console.get("/sites/shop/form?operation=createProduct").await.html.contains("set.title")
    );

    let asked = console
        .job("/sites/shop/form", &REFUNDS)
        .await
        .saying("Go on?")
        .saying("The plan POST /shops");
    console.answer(&asked, "no").await.saying("nothing was written");
    let late = [("question", "1"), ("answer", "yes")];
    assert_eq!(console.post(&format!("{}/answer", asked.path), &late).await.status, 409);
    assert_eq!(shopper.writes(), [""; 0]);

    let asked = console.job("/sites/shop/form", &REFUNDS).await;
    let made = console
        .answer(&asked, "yes")
        .await
        .saying("Done 3 times")
        .saying("POST /refunds answered 201");
    let csv = console.get(&format!("{}/records.csv", made.path)).await.html;
    assert!(
        csv.contains("refund id") && csv.contains("9007199254740993") && csv.lines().count() == 4,
        "{csv}"
    );
    assert!(!made.html.contains(TOKEN));
    assert_eq!(shopper.mall.records("refunds").len(), 3);

    // The chain is now a script, which has a form of its own.
    let script = console.get("/sites/shop/ask").await.after("form?script=").to_owned();
    let asked = console
        .job("/sites/shop/form", &[("script", &script), ("set.product_title", "Tea,green")])
        .await;
    console.answer(&asked.saying("The plan POST /shops"), "yes").await.saying("Tea,green");
    assert_eq!(shopper.mall.records("refunds").len(), 4);
}

#[tokio::test]
async fn a_value_names_no_variable_and_no_file() {
    let shopper = Shopper::new().await;
    let send = json!({ "action": "request", "method": "POST", "path": "/api/shops", "multipart": { "logo": { "file": "${vars.logo}" } } });
    let script =
        json!({ "version": 1, "description": "A logo", "params": { "logo": {} }, "steps": [send] });
    shopper.user.write(&shopper.user.home("api/shop/scripts/logo.json"), &script.to_string());
    let file = shopper.document("private.txt", "private");
    let console = Console::start(&shopper.user, &[]).await;
    for value in ["${env.TOKEN}", r#"["\u0024{env.TOKEN}"]"#, "${auth.password}"] {
        console
            .job("/sites/shop/form", &[("operation", "createShop"), ("set.name", value)])
            .await
            .saying("cannot refer to");
    }
    console
        .job("/sites/shop/form", &[("script", "logo"), ("set.logo", &file)])
        .await
        .saying("only from the command line");
    console
        .post("/sites/shop/form", &[("operation", "createShop"), ("count", "1001")])
        .await
        .saying("from 1 to 1000");
    assert_eq!(shopper.writes(), [""; 0]);
}

#[tokio::test]
async fn a_token_that_is_typed_for_an_import_works_and_is_not_stored() {
    let shopper = Shopper::new().await;
    std::fs::remove_dir_all(shopper.user.home("api")).unwrap();
    shopper.set(json!({ "headers": {} }));
    let console = Console::start(&shopper.user, &[]).await;
    let fields = [("url", "/openapi.yaml"), ("value", &format!("Bearer {TOKEN}"))];
    let imported = console
        .job("/sites/shop/import", &fields)
        .await
        .saying("Imported")
        .saying("API_AUTHORIZATION_SHOP");
    let asked = console.job("/sites/shop/ask", &[("words", "create a shop")]).await;
    let made = console.answer(&asked, "yes").await.saying("Done");
    let mut texts = shopper.user.files().into_values().chain([imported.html, made.html]);
    assert!(texts.all(|text| !text.contains(TOKEN)));
}

#[tokio::test]
async fn a_token_that_is_typed_replaces_no_header_of_the_site() {
    let shopper = Shopper::new().await;
    let (console, before) = (Console::start(&shopper.user, &[]).await, shopper.user.shop());
    let fields = [("url", "/openapi.yaml"), ("value", &format!("Bearer {TOKEN}"))];
    console.job("/sites/shop/import", &fields).await.saying("only to read the description");
    assert_eq!(shopper.user.shop()["headers"], before["headers"]);
}

#[tokio::test]
async fn a_number_before_the_records_is_their_count() {
    let shopper = Shopper::new().await;
    let console = Console::start(&shopper.user, &[]).await;
    let asked = console.job("/sites/shop/ask", &[("words", "4 shops"), ("count", "1")]).await;
    console.answer(&asked.saying("carried out 4 times"), "yes").await.saying("Done 4 times");
    assert_eq!(shopper.mall.records("shops").len(), 4);
}

#[tokio::test]
async fn a_pasted_case_goes_to_the_model_whose_writes_wait_for_a_yes_too() {
    let check = json!([{ "about": "the order is paid", "json": "$.status", "equals": "paid" }]);
    let plan = call(
        "exec-skill",
        json!({ "skill": "plan", "todo": [{ "operation": "createOrder", "assertions": check }] }),
    );
    let save = call("script-mgr", json!({ "action": "save", "name": "paid" }));
    let model =
        Model::start([plan, call("exec-skill", json!({ "skill": "run" })), save]).await.unwrap();
    let shopper = Shopper::new().await.helped_by(&model);
    let console = Console::start(&shopper.user, &[]).await;
    let asked = console
        .job("/sites/shop/ask", &[("kind", "case"), ("words", "Order.\r\nIt is paid.")])
        .await;
    let asked =
        asked.saying("Looking for a script").saying("The plan POST /shops").saying("Go on?");
    assert_eq!(shopper.writes(), [""; 0]);
    console.answer(&asked, "yes").await.saying("A check failed").saying("the order is paid");
}

#[tokio::test]
async fn a_new_version_of_a_document_is_compared_with_the_last_one() {
    let shopper = Shopper::new().await;
    let console = Console::start(&shopper.user, &[]).await;
    let upload = async |name: &'static str, text: &'static str| {
        let form =
            Form::new().text("kind", "requirements").part("file", Part::text(text).file_name(name));
        let job =
            console.send(console.request(Method::POST, "/sites/shop/ask").multipart(form)).await;
        console.settled(&job).await
    };
    upload("../../rules.md", "- Only a paid order can be refunded.")
        .await
        .saying("refunded. added")
        .saying("POST /refunds");
    upload("rules.md", "- Only a paid order can be refunded.\n- A shop needs a phone.")
        .await
        .saying("refunded. unchanged");
    upload("rules.docx", "not a zip").await.saying("cannot be read as its name says");
    assert!(
        shopper.user.home("documents/shop/rules.md").is_file()
            && !shopper.user.home("documents/shop/rules.docx").exists()
    );
}

#[tokio::test]
async fn the_queue_has_a_limit_and_a_waiting_job_can_be_cancelled() {
    let shopper = Shopper::new().await;
    let console = Console::start(&shopper.user, &[]).await;
    let mut jobs = Vec::new();
    for _ in 0..20 {
        jobs.push(console.post("/sites/shop/form", &REFUNDS).await);
    }
    assert_eq!(
        console.post("/sites/shop/form", &REFUNDS).await.saying("20 jobs are waiting").status,
        503
    );
    let last = jobs.pop().unwrap().saying("Waiting for its turn");
    console.job(&format!("{}/cancel", last.path), &[]).await.saying("Cancelled");
    assert_eq!(console.post("/sites/shop/form", &REFUNDS).await.status, 200);
    assert_eq!(shopper.writes(), [""; 0]);
}
