use e2e_config::SiteConfig;

use crate::sites::SHOP;

/// The errors of the sample file after each one of these replacements.
fn errors_after(replacements: &[(&str, &str)]) -> String {
    let error_after = |(from, to): &(&str, &str)| {
        assert!(SHOP.contains(from), "{from}");
        SiteConfig::parse(&SHOP.replacen(from, to, 1), "site.json").expect_err(to).to_string()
    };
    replacements.iter().map(error_after).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn syntax_errors_name_their_cause() {
    let errors = errors_after(&[
        (SHOP, " // nothing"),
        ("{", "```json\n{"),
        ("4000,", "4000"),
        ("4000,", "4000，"),
        ("\"locale\":", "\"locale\"："),
        ("\"zh-CN\"", "“zh-CN”"),
        ("\"zh-CN\"", "\"zh-CN”"),
        ("\"zh-CN\"", "\"zh-CN"),
        ("\"zh-CN\"", "'zh-CN'"),
        ("\"locale\"", "locale"),
        ("\\\\d", "\\d"),
        ("zh-CN", "\u{1b}[2J"),
        ("  \"locale\"", "<<<<<<< HEAD\n  \"locale\""),
        ("\"locale\"", "\"timezone\""),
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn wrong_words_and_types_are_marked_where_they_are() {
    let errors = errors_after(&[
        ("\"version\": 1", "\"future\": 1, \"version\": 2"),
        ("\"version\": 1", "\"version\": 0"),
        ("\"baseUrl\"", "\"base_url\""),
        ("\"hover\"", "\"hoover\""),
        ("\"action\": \"press\"", "\"type\": \"press\""),
        ("\"action\": \"press\", ", ""),
        ("title_contains", "titleContains"),
        ("\"text\": \"Lima\"", "\"txet\": \"Lima\""),
        ("\"heading\"", "\"headng\""),
        ("\"heading\"", "\"h1\""),
        ("\"accept\"", "\"ok\""),
        ("\"contains\": \"状态\"", "\"contains\": \"状态\", \"regex\": \"a\""),
        (", \"value\": \"已发货\"", ""),
        ("{ \"testId\": \"gift\" }", "\"#gift\""),
        ("4000", "\"4s\""),
        ("4000", "0"),
        ("\"zh-CN\"", "null"),
        ("1440", "0"),
        ("\"nth\": 1", "\"nth\": -1"),
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn bad_settings_are_explained() {
    let errors = errors_after(&[
        ("商店-example-com", "../shop"),
        ("https://shop.example.com", "shop.example.com"),
        ("https://shop.example.com", "https://me:hunter2@shop.example.com"),
        ("https://shop.example.com", "https://shop.example.com/#/"),
        ("https://api.example.com", "https://api.example.com/v1"),
        ("$.code", "code"),
        ("\"origin\": \"api\"", "\"origin\": \"apo\""),
        ("\"kind\": \"http\", \"url\": \"/api/banner\", \"status\": 503, ", ""),
        ("\"id\": \"orders\"", "\"id\": \"a/b\""),
        ("\"id\": \"edit\"", "\"id\": \"\""),
        ("\"id\": \"edit\",", "\"id\": \"edit\", \"steps\": [] }, { \"id\": \"edit\","),
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn tests_that_cannot_work_are_explained() {
    let errors = errors_after(&[
        ("{ \"role\": \"row\", \"text\": \"Lima\" }", "{}"),
        (", \"min\": 2", ""),
        ("\"min\": 2", "\"min\": 0"),
        ("\"min\": 2", "\"min\": 2, \"max\": 1"),
        ("\"min\": 2", "\"min\": 2, \"equals\": 1"),
        (", \"checked\": true, \"enabled\": false", ""),
        ("\"订单\"", "\" \""),
        ("\"press\", \"key\": \"Enter\"", "\"expect\", \"assertions\": []"),
        ("${random}", "${rand}"),
        ("env.CITY", "env.AGENT_E2E_VAULT_KEY"),
        ("\"Search\"", "\"${vars.order}\""),
        ("/${vars.order}", "/${vars.ordre}"),
        ("d+)", "d+"),
        ("(?! as)", "(?! as"),
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn a_long_line_is_cut_around_the_mark() {
    let text = SHOP.replace('\n', "").replace("\"hover\"", &format!("\"{}\"", "悬".repeat(5000)));
    insta::assert_snapshot!(SiteConfig::parse(&text, "site.json").unwrap_err());
}

#[test]
fn another_encoding_is_refused_at_its_first_bad_byte() {
    let error =
        SiteConfig::from_bytes(b"{\r\n  \"id\": \"\xb6\xa9\xb5\xa5\"}", "site.json").unwrap_err();
    assert_eq!((error.message(), error.position()), ("the file is not valid UTF-8", Some((2, 10))));
}

#[test]
fn rows_tags_and_mocks_that_could_not_work_are_refused() {
    let tests = [
        r#""each": [{"a": 1}, {"b": 2}], "steps": [{"action": "goto", "path": "/${vars.a}"}]"#,
        r#""each": [{"a b": 1}], "steps": []"#,
        r#""tags": ["a,b"], "steps": []"#,
        r#""steps": [{"action": "mock", "url": "/a", "json": {}, "body": ""}]"#,
        r#""steps": [{"action": "mock", "url": "/a", "status": 99}]"#,
    ];
    let errors = tests.map(|test| {
        let test = format!(
            r#"{{"id": "t", {test}, "assertions": [{{"type": "page_status", "value": 200}}]}}"#
        );
        let pages = format!(r#"[{{"id": "p", "path": "/", "interactions": [{test}]}}]"#);
        let site =
            format!(r#"{{"version": 1, "id": "s", "baseUrl": "http://a.test", "pages": {pages}}}"#);
        let error = SiteConfig::parse(&site, "site.json").expect_err(&test);
        format!("{}; {}", error.message(), error.help())
    });
    insta::assert_snapshot!(errors.join("\n"));
}
