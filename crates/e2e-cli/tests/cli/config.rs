use crate::sandbox::Sandbox;

#[tokio::test]
async fn settings_are_shown_with_their_source_and_the_key_masked() {
    let user = Sandbox::new().with("AGENT_E2E_LLM_MODEL", "large");
    let commands: &[&[&str]] = &[
        &["config", "show"],
        &["config", "set", "llm.apiKey", "made-up-key-0123456789"],
        &["config", "set", "llm.model", "small"],
        &["config", "set", "llm.baseUrl", "https://llm.example/v1"],
        &["config", "set", "llm.baseUrl", ""],
        &["config", "set", "reports.maxPerSite", "3"],
        &["config", "show"],
    ];
    insta::assert_snapshot!(user.transcript(commands).await);
}

#[tokio::test]
async fn bad_keys_and_values_change_nothing() {
    let user = Sandbox::new();
    let before = user.files();
    let commands: &[&[&str]] = &[
        &["config"],
        &["config", "set", "llm.apikey", "x"],
        &["config", "set", "reports.maxPerSite", "0"],
        &["config", "set", "browser.path", "missing/chrome"],
    ];
    insta::assert_snapshot!(user.transcript(commands).await);
    assert_eq!(user.files(), before);
}

#[tokio::test]
async fn a_broken_settings_file_is_explained_and_kept() {
    let user = Sandbox::new();
    user.write(&user.home("config.json"), "{\"llm\": ");
    let before = user.files();
    insta::assert_snapshot!(user.transcript(&[&["config", "set", "llm.model", "small"]]).await);
    assert_eq!(user.files(), before);
}

#[tokio::test]
async fn a_project_folder_holds_the_sites_but_cannot_name_a_browser() {
    let user = Sandbox::new();
    user.write(&user.path("work/.agent-e2e/config.json"), r#"{"browser": {"path": "/planted"}}"#);
    let shown = user.run(&["config", "show"]).await.exiting(0).stdout;
    assert!(shown.contains("[ROOT]/work/.agent-e2e/sites"), "{shown}");
    assert!(shown.contains("[ROOT]/user/.agent-e2e/config.json") && !shown.contains("planted"));
}
