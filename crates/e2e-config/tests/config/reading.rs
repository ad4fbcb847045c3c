use e2e_config::{MAX_FILE_BYTES, SiteConfig, site_schema};
use proptest::prelude::*;
use serde_json::Value;

use crate::sites::{SHOP, file_with, parse, seeded};

#[test]
fn files_are_read_as_editors_save_them() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SHOP}").encode_utf16().flat_map(to_bytes).collect()
    };
    for bytes in [
        format!("\u{feff}{SHOP}").into_bytes(),
        SHOP.replace('\n', "\r\n").into_bytes(),
        SHOP.replace(",\n", ", // why\n/* what */")
            .replace("}\n  ]", "},\n  ],")
            .replace("],,", "],")
            .into_bytes(),
        SHOP.replace("shop.example.com\"", "shop.example.com/\"")
            .replace("4000", "4e3")
            .into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(SiteConfig::from_bytes(&bytes, "site.json"), Ok(parse(SHOP)));
    }
}

#[test]
fn a_file_is_loaded_from_its_path() {
    assert_eq!(SiteConfig::load("tests/config/shop.json"), Ok(parse(SHOP)));
    assert!(
        SiteConfig::load("absent.json")
            .unwrap_err()
            .to_string()
            .starts_with("absent.json: cannot read")
    );
}

#[test]
fn a_known_issue_may_be_a_string() {
    let with = |issue| parse(&file_with(&format!(r#""knownIssues": [{issue}], "pages": []"#)));
    assert_eq!(with(r#""boom""#), with(r#"{"message": "boom"}"#));
}

#[test]
fn an_interaction_sees_what_the_page_captured() {
    let page = r#""pages": [{"id": "a", "path": "/", "open": [{"action": "capture", "name": "n"}],
        "interactions": [{"id": "b", "steps": [{"action": "goto", "path": "${vars.n}"}]}]}]"#;
    assert_eq!(parse(&file_with(page)).validate(), Ok(()));
}

#[test]
fn target_regexes_follow_javascript() {
    let is_valid = |regex: &str| {
        let text = SHOP.replace(r#""^Save(?! as)""#, &Value::from(regex).to_string());
        SiteConfig::parse(&text, "site.json").is_ok()
    };
    for regex in [
        r"(?<=a)(?<n>b)\k<n>+?",
        "a{,}{",
        "[^]",
        "[(*-]",
        r"[\u4e00-\u9fa5]{2,}",
        "(?i:a)|",
        "^${random}+$",
    ] {
        assert!(is_valid(regex), "{regex}");
    }
    for regex in
        ["(a", "a)", "[a", "*a", "a**", "a|+", "(?i)a", "(?P<n>a)", "a\\", "a{3,2}", "[z-a]", ""]
    {
        assert!(!is_valid(regex), "{regex}");
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let message =
        |text: &str| SiteConfig::parse(text, "site.json").unwrap_err().message().to_owned();
    assert_eq!(message(&" ".repeat(MAX_FILE_BYTES + 1)), "the file is larger than 16 MiB");
    assert_eq!(message(&"[".repeat(100_000)), "nested more than 64 levels deep");
    assert_eq!(message(&"0,".repeat(2_000_001)), "the file has more than 2000000 values");
    assert!(
        message(&SHOP.replace("$.code", &format!("$[?{}", "(".repeat(100_000))))
            .contains("JSONPath")
    );
    let nested = |levels| {
        let target = format!(
            r#"{}{{"css": "a"}}{}"#,
            r#"{"css": "a", "within": "#.repeat(levels),
            "}".repeat(levels)
        );
        SiteConfig::parse(&SHOP.replace(r#"{ "role": "row" }"#, &target), "site.json")
    };
    assert!(nested(58).is_ok() && nested(59).is_err());
}

#[test]
fn a_site_built_in_code_is_checked_like_a_file() {
    let mut site = parse(SHOP);
    site.pages.push(site.pages[0].clone());
    assert_eq!(site.validate().unwrap_err().message(), r#"another page has the id "orders""#);
}

#[test]
fn the_example_in_the_docs_is_valid_and_in_the_written_form() {
    let docs = include_str!("../../../../docs/site-file.md").replace("\r\n", "\n");
    let example = docs.split_once("```json\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(e2e_config::render(&parse(example), None), example);
}

#[test]
fn the_schema_describes_every_key_and_allows_no_null() {
    fn check(schema: &Value) {
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            assert!(property["description"].is_string() || property["const"].is_string(), "{key}");
        }
        schema.as_object().into_iter().flat_map(|object| object.values()).for_each(check);
        schema.as_array().into_iter().flatten().for_each(check);
    }
    check(&site_schema());
    assert!(!site_schema().to_string().contains("null"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_is_valid_or_has_a_located_error(at in 0..SHOP.len(), cut in 0..9_usize, noise in "[\"{}\\[\\],:\\\\/*\n\r\u{1b}“，订a0-]{0,3}") {
        let text = [&SHOP[..SHOP.floor_char_boundary(at)], &noise, &SHOP[SHOP.ceil_char_boundary(at + cut)..]].concat();
        match SiteConfig::parse(&text, "site.json") {
            Ok(site) => prop_assert_eq!(site.validate(), Ok(())),
            Err(error) => {
                prop_assert!(error.position().is_some() && !error.help().is_empty());
                prop_assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'));
            }
        }
    }
}
