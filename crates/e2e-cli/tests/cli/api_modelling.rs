//! Requests in words and written test cases, through a scripted model.

use e2e_testbed::mall::TOKEN;
use e2e_testbed::model::{Model, Turn, call};
use serde_json::{Value, json};

use crate::mall::Shopper;

fn plan(todo: Value) -> Turn {
    call("exec-skill", json!({ "skill": "plan", "todo": todo }))
}

fn run() -> Turn {
    call("exec-skill", json!({ "skill": "run" }))
}

fn save() -> Turn {
    call("script-mgr", json!({ "action": "save", "name": "refund" }))
}

#[tokio::test]
async fn the_second_request_needs_no_repair_and_no_model() {
    let todo = json!([{ "operation": "createProduct", "set": { "price": 19.99 } }, { "operation": "createRefund" }]);
    let turns = [
        call("get-knowledge", json!({ "domain": "refunds" })),
        call("list-tools", json!({ "operation": "createProduct" })),
        plan(todo),
        run(),
        save(),
    ];
    let model = Model::start(turns).await.unwrap();
    let (shopper, words) = (Shopper::new().await.helped_by(&model), "给 19.99 元的商品退款");
    let first = shopper.api("make", &[words, "--json"]).await.exiting(0).json();
    assert!(first["repairs"].as_u64() >= Some(5), "{first:#}");
    assert!(model.results()[0].contains("POST /orders"), "{:?}", model.results());
    assert!(!json!(model.asked()).to_string().contains(TOKEN));

    let before = shopper.writes().len();
    let second = shopper.api("make", &[words, "--json"]).await.exiting(0).json();
    assert_eq!((&second["reused"], &second["repairs"]), (&json!(true), &json!(0)));
    assert_eq!((model.asked().len(), shopper.writes().len() - before), (5, 5));
    assert!(shopper.mall.records("refunds").iter().all(|refund| refund["amount"] == 1999));

    for similar in ["给 1.999 元的商品退款", "不给 19.99 元的商品退款"] {
        shopper.api("make", &[similar, "--no-model"]).await.exiting(2).saying("Similar scripts");
    }
    assert_eq!(shopper.mall.records("refunds").len(), 2);
}

#[tokio::test]
async fn a_case_becomes_a_script_whose_failed_expectation_stays() {
    let case = |left: i32| {
        plan(json!([
            { "operation": "createProduct", "set": { "stock": 10 }, "capture": { "before": "$.stock" } },
            { "operation": "createOrder", "set": { "quantity": 3 },
                "assertions": [{ "about": "the order is open", "json": "$.status", "equals": "open" }] },
            { "operation": "getProduct",
                "assertions": [{ "about": "the stock goes down", "json": "$.stock", "equals": format!("${{calc(vars.before - {left})}}") }] },
        ]))
    };
    let model = Model::start([case(2), run(), case(3), save()]).await.unwrap();
    let shopper = Shopper::new().await.helped_by(&model);
    let text = "Order 3 of a product with a stock of 10.\nThe order is open, and the stock goes down by 2.\n";
    shopper.user.write(&shopper.user.path("work/stock.txt"), text);
    let statuses = |made: Value| {
        Value::from_iter(
            made["chains"][0]["checks"]
                .as_array()
                .unwrap()
                .iter()
                .map(|check| check["status"].clone()),
        )
    };
    let first = shopper.api("case", &["stock.txt", "--json"]).await.exiting(1).json();
    assert_eq!(statuses(first), json!(["passed", "failed"]));
    assert!(model.results()[2].contains("Refused"), "{:?}", model.results());

    shopper.api("case", &["stock.txt"]).await.exiting(1).saying("the stock goes down");
    assert_eq!(model.asked().len(), 4);
}

#[tokio::test]
async fn a_model_cannot_delete_what_the_user_has_not_named() {
    let delete = plan(json!([{ "operation": "deleteOrder", "set": { "id": 1 } }]));
    let model = Model::start([delete, run(), Turn::Says("I may not.")]).await.unwrap();
    let shopper = Shopper::new().await.helped_by(&model);
    shopper.make("createOrder", &[]).await.exiting(0);
    shopper.api("make", &["tidy things up"]).await.exiting(2).saying("was there before");
    assert_eq!(shopper.mall.records("orders").len(), 1);
}
