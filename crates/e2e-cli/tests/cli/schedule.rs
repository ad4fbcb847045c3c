use serde_json::json;

use crate::sandbox::{PROGRAM, Sandbox};
use crate::sites::shop_at;

/// The program's own path may or may not need quotes.
async fn transcript(user: &Sandbox, commands: &[&[&str]]) -> String {
    let program = std::fs::canonicalize(PROGRAM).unwrap();
    let text = user.transcript(commands).await;
    text.replace(program.to_str().unwrap(), "[PROGRAM]").replace("'[PROGRAM]'", "[PROGRAM]")
}

#[tokio::test]
async fn the_line_has_absolute_quoted_paths_and_no_secrets() {
    let user = Sandbox::new().with("AGENT_E2E_PASSWORD", "hunter2");
    let mut site = shop_at("https://shop.example");
    user.write(&user.path("work/it's 100%.json"), &site.to_string());
    site["login"] = json!({ "path": "/login" });
    user.add_site(&site);
    let commands: &[&[&str]] = &[
        &["schedule", "https://shop.example", "--cron", "0 9 * * 1"],
        &["schedule", "it's 100%.json", "--cron", "*/15 8-18 * * *"],
    ];
    insta::assert_snapshot!(transcript(&user, commands).await);
}

#[tokio::test]
async fn the_line_leads_back_to_the_same_home() {
    let command: &[&[&str]] = &[&["schedule", "shop", "--cron", "0 9 * * 1"]];
    let site = shop_at("https://shop.example").to_string();
    let named = Sandbox::new().with("AGENT_E2E_HOME", "my data");
    named.write(&named.path("work/my data/sites/shop.json"), &site);
    let project = Sandbox::new();
    project.write(&project.path("work/.agent-e2e/sites/shop.json"), &site);
    insta::assert_snapshot!(
        transcript(&named, command).await + &transcript(&project, command).await
    );
}

#[tokio::test]
async fn a_bad_expression_site_or_path_prints_no_line() {
    let user = Sandbox::new();
    user.add_site(&shop_at("https://shop.example"));
    user.write(&user.path("work/two\nlines.json"), &shop_at("https://shop.example").to_string());
    let commands: &[&[&str]] = &[
        &["schedule", "shop", "--cron", "0 0 9 * * 1"],
        &["schedule", "shop", "--cron", "0 25 * * *"],
        &["schedule", "shop", "--cron", "0 0 30 2 *"],
        &["schedule", "https://new.example", "--cron", "0 9 * * 1"],
        &["schedule", "two\nlines.json", "--cron", "0 9 * * 1"],
    ];
    insta::assert_snapshot!(transcript(&user, commands).await);
}
