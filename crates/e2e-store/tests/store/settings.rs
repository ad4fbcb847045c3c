use std::fs;

use e2e_store::{Home, Key, Settings, Source, write_if_changed};

use crate::empty_home;

fn load(home: &Home) -> Settings {
    Settings::load_with(home, |_| None).unwrap()
}

#[test]
fn the_environment_beats_the_file_which_beats_the_default() {
    let (_dir, home) = empty_home();
    Settings::save(&home, &[(Key::LlmModel, "small"), (Key::LlmApiKey, "stored")]).unwrap();
    let settings = Settings::load_with(&home, |name| match name {
        "AGENT_E2E_LLM_MODEL" => Some("large".to_owned()),
        _ => Some(String::new()),
    })
    .unwrap();
    let seen = |key| settings.get(key).map(|setting| (setting.expose(), setting.source()));
    assert_eq!(seen(Key::LlmModel), Some(("large", Source::Environment("AGENT_E2E_LLM_MODEL"))));
    assert_eq!(seen(Key::LlmApiKey), Some(("stored", Source::File)));
    assert_eq!(seen(Key::ReportsMaxPerSite), Some(("7", Source::Default)));
    assert_eq!(seen(Key::BrowserPath), None);
}

#[test]
fn a_file_without_a_version_opens_and_gains_one() {
    let (_dir, home) = empty_home();
    let path = home.settings_file().unwrap();
    write_if_changed(&path, r#"{"llm": {"model": "small", "apiKey": "k"}}"#).unwrap();
    Settings::save(&home, &[(Key::ReportsMaxPerSite, "3"), (Key::LlmApiKey, "")]).unwrap();
    let text: String = fs::read_to_string(path).unwrap().split_whitespace().collect();
    assert_eq!(text, r#"{"version":1,"llm":{"model":"small"},"reports":{"maxPerSite":3}}"#);
    assert_eq!(load(&home).max_reports_per_site(), 3);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_file_even_if_others_could_before() {
    use std::os::unix::fs::PermissionsExt;
    let (_dir, home) = empty_home();
    let path = home.settings_file().unwrap();
    write_if_changed(&path, "{}").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    Settings::save(&home, &[(Key::LlmApiKey, "secret")]).unwrap();
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_api_key_is_masked_when_displayed_or_debugged() {
    let (_dir, home) = empty_home();
    for (key, shown) in [("hunter2", "********"), ("hunter2-0123456789-wxyz", "********wxyz")] {
        Settings::save(&home, &[(Key::LlmApiKey, key)]).unwrap();
        let settings = load(&home);
        assert_eq!(settings.get(Key::LlmApiKey).unwrap().to_string(), shown);
        assert!(!format!("{settings:?}").contains("hunter2"));
    }
}

#[test]
fn a_broken_file_is_explained_without_its_secrets_and_never_overwritten() {
    let (_dir, home) = empty_home();
    let path = home.settings_file().unwrap();
    let deep = "[".repeat(10_000);
    for (text, problem) in [
        ("{\"llm\": {\n\"apiKey\": \"hunter2\"", "line 2"),
        (r#""hunter2""#, "must be a JSON object"),
        (r#"{"version": 2}"#, "needs a newer agent-e2e"),
        (r#"{"version": "1"}"#, "version must be 1"),
        (r#"{"llm": {"apikey": "hunter2"}}"#, "Did you mean llm.apiKey?"),
        (r#"{"llm": {"apiKey": ["hunter2"]}}"#, "must be a string"),
        (r#"{"reports": {"maxPerSite": "hunter2"}}"#, "a whole number"),
        (&deep, "recursion limit"),
    ] {
        write_if_changed(&path, text).unwrap();
        let error = Settings::save(&home, &[(Key::LlmModel, "small")]).unwrap_err().to_string();
        assert!(error.contains(problem) && error.contains("config.json"), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_bad_value_changes_nothing() {
    let (_dir, home) = empty_home();
    for bad in [
        (Key::ReportsMaxPerSite, "0"),
        (Key::ReportsMaxPerSite, "-1"),
        (Key::LlmBaseUrl, "api.example.com"),
        (Key::LlmBaseUrl, "https://me:secret@api.example.com"),
        (Key::LlmApiKey, "two\nlines"),
        (Key::BrowserPath, "bin/chromium"),
    ] {
        assert!(Settings::save(&home, &[(Key::LlmModel, "small"), bad]).is_err(), "{bad:?}");
    }
    assert!(!home.root().exists());
}

#[test]
fn an_unknown_key_suggests_the_nearest_or_lists_them_all() {
    let hint = |name: &str| name.parse::<Key>().unwrap_err().to_string();
    assert!(hint("llm.modle").ends_with("Did you mean llm.model?"));
    assert!(hint("maxpersite").ends_with("Did you mean reports.maxPerSite?"));
    assert!(hint("colour").contains("Use one of llm.baseUrl, llm.apiKey"));
}
