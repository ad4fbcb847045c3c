//! Planning and making data with no model.

use e2e_testbed::mall::{TIMES_OUT, TOKEN};
use serde_json::json;

use crate::mall::Shopper;

#[tokio::test]
async fn a_plan_shows_the_chain_and_sends_nothing() {
    let shopper = Shopper::new().await;
    let plan = shopper.api("plan", &["--op", "createRefund"]).await.exiting(0);
    insta::assert_snapshot!(plan.stdout);
    assert_eq!(shopper.server.requests(), ["GET /openapi.yaml"]);
}

#[tokio::test]
async fn what_the_api_cannot_do_is_refused_before_any_write() {
    let shopper = Shopper::new().await;
    let commands: [&[&str]; 4] = [
        &["api", "make", "shop", "--op", "createRefnd"],
        &["api", "make", "shop", "--op", "createProduct", "--set", "color=red"],
        &["api", "make", "shop", "--op", "createProduct", "--set", "colour=green"],
        &["api", "make", "shop", "ship an order"],
    ];
    insta::assert_snapshot!(shopper.user.transcript(&commands).await);
    assert_eq!(shopper.writes(), [""; 0]);
}

#[tokio::test]
async fn pitfalls_are_learned_once_and_the_chain_is_kept() {
    let shopper = Shopper::new().await;
    let ran = shopper.make("createRefund", &["--set", "product.price=19.99"]).await.exiting(0);
    let first = ran.json();
    assert!(first["repairs"].as_u64() >= Some(5), "{first:#}");
    assert_eq!(shopper.mall.records("refunds")[0]["amount"], 1999);
    assert!(ran.stdout.contains("9007199254740993"), "{}", ran.stdout);
    assert!(shopper.file("products/tool_list.json").1.contains("price is in cents"));
    shopper.user.assert_nothing_holds(TOKEN, &ran);

    let before = shopper.writes().len();
    let second =
        shopper.make("createRefund", &["--set", "product.price=5"]).await.exiting(0).json();
    assert_eq!((&second["reused"], &second["repairs"]), (&json!(true), &json!(0)));
    assert_eq!(shopper.writes().len() - before, 5);
    assert_eq!(shopper.mall.records("refunds")[1]["amount"], 500);

    let similar = shopper.make("createOrder", &[]).await.exiting(0).json();
    assert_eq!((&similar["reused"], &similar["repairs"]), (&json!(false), &json!(0)));
    assert_eq!(shopper.mall.records("refunds").len(), 2);
}

#[tokio::test]
async fn a_batch_has_every_combination() {
    let shopper = Shopper::new().await;
    let args = ["--set", "category=TOY,BOOK", "--set", "stock=1,2", "--count", "2"];
    let made = shopper.make("createProduct", &args).await.exiting(0).json();
    assert_eq!(made["chains"].as_array().unwrap().len(), 8);
    let products = shopper.mall.records("products");
    assert_eq!(products.iter().filter(|product| product["stock"] == 2).count(), 4);
    let titles = std::collections::BTreeSet::from_iter(
        products.iter().map(|each| each["title"].to_string()),
    );
    assert_eq!(titles.len(), 8);
}

#[tokio::test]
async fn a_write_whose_outcome_is_unknown_is_not_repeated() {
    let shopper = Shopper::new().await;
    let note = format!("note={TIMES_OUT}");
    shopper.make("createOrder", &["--set", &note]).await.exiting(3).saying("was not sent again");
    assert_eq!(shopper.mall.records("orders").len(), 1);
}

#[tokio::test]
async fn cleaning_up_removes_only_its_own_records_the_last_first() {
    let shopper = Shopper::new().await;
    shopper.make("createOrder", &[]).await.exiting(0);
    let args = ["--set", "quantity=500", "--cleanup"];
    shopper.make("createOrder", &args).await.exiting(1).saying("more than we have");
    let writes = shopper.writes();
    let last = ["DELETE /api/products/V1%7CP793", "DELETE /api/shops/9007199254740995"];
    assert_eq!(writes[writes.len() - 2..], last);
    assert_eq!(
        (shopper.mall.records("shops").len(), shopper.mall.records("products").len()),
        (1, 1)
    );
}

#[tokio::test]
async fn a_value_that_the_server_ignores_is_no_success() {
    let shopper = Shopper::new().await;
    shopper.make("createProduct", &["--set", "colour=blue"]).await.exiting(1).saying("colour");
}

#[tokio::test]
async fn a_read_only_environment_gets_no_write() {
    let shopper = Shopper::new().await;
    shopper.set(json!({ "environments": { "prod": { "readOnly": true } } }));
    shopper.make("createShop", &["--env", "prod"]).await.exiting(2).saying("read-only");
    assert_eq!(shopper.writes(), [""; 0]);
}

#[tokio::test]
async fn a_value_that_only_looks_like_a_variable_is_a_param() {
    let shopper = Shopper::new().await;
    for name in ["envvars.one", "envvars.two"] {
        shopper.make("createShop", &["--set", &format!("name={name}")]).await.exiting(0);
        assert_eq!(shopper.mall.records("shops").last().unwrap()["name"], name);
    }
}

#[tokio::test]
async fn a_value_from_the_environment_is_sent_and_shown_nowhere() {
    let mut shopper = Shopper::new().await;
    shopper.user = shopper.user.with("TITLE", "made-up-4821");
    let ran = shopper.make("createProduct", &["--set", "title=${env.TITLE}"]).await.exiting(0);
    assert_eq!(shopper.mall.records("products")[0]["title"], "made-up-4821");
    shopper.user.assert_nothing_holds("made-up-4821", &ran);
}
