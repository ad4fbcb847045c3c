use e2e_result::{RunResult, RunStatus, Summary};
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::sites::shop_at;

#[tokio::test]
async fn with_no_sites_the_list_says_how_to_begin() {
    insta::assert_snapshot!(Sandbox::new().transcript(&[&["list"]]).await);
}

#[tokio::test]
async fn sites_are_listed_with_their_last_run_even_if_one_is_broken() {
    let user = Sandbox::new();
    user.add_site(&shop_at("https://shop.example"));
    user.write(&user.home("sites/blog.json"), r#"{"version": 1, "id": "blog", "pagez": []}"#);
    let result = RunResult::default()
        .with_status(RunStatus::Failed)
        .with_started_at("2026-03-02T09:00:00Z".to_owned())
        .with_summary(Summary::default().with_total(2).with_passed(1).with_failed(1));
    user.write(&user.home("reports/shop/1.html"), "");
    user.write(&user.home("_runs/1.json"), &serde_json::to_string(&result).unwrap());
    insta::assert_snapshot!(user.transcript(&[&["list"]]).await);
}

#[tokio::test]
async fn an_id_a_url_and_a_path_name_the_same_tests() {
    let user = Sandbox::new();
    let mut site = shop_at("https://shop.example");
    site["pages"][0]["readOnly"] = true.into();
    let steps = json!([{ "action": "click", "target": { "text": "导出" } }]);
    site["pages"][1]["interactions"] = json!([{ "id": "导出", "skip": "slow", "steps": steps }]);
    user.add_site(&site);
    let by_id = user.run(&["list", "shop"]).await.exiting(0).stdout;
    for other in ["https://shop.example/orders", "../user/.agent-e2e/sites/shop.json"] {
        assert_eq!(user.run(&["list", other]).await.exiting(0).stdout, by_id);
    }
    insta::assert_snapshot!(by_id);
}
