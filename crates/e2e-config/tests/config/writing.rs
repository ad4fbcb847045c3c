use e2e_config::{Assertion, SiteConfig, render};
use jsonc_parser::{Scanner, ScannerOptions};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::sites::{SHOP, file_with, parse, seeded, site};

const BY_HAND: &str = r#"// Ask before editing.
{
    "id": "s", "version": 1,
    "baseUrl": "http://s.test/", // staging
    "knownIssues": ["ResizeObserver"],
    "exclude": [
        // none yet
    ],
    "pages": [
        // The list.
        {"path": "/a", "id": "a", "readOnly": false, "assertions": [
            {"type": "text_visible", "value": "\u8ba2"}, // first
            {"type": "text_visible", /* second */ "value": "b"},
        ]},
        {"id": "b", "path": "/b"} // last
    ]
}"#;

fn changed_by_tool() -> SiteConfig {
    let mut site = parse(BY_HAND);
    site.locale = Some("zh-CN".into());
    site.exclude.push("/admin".into());
    site.known_issues.extend(parse(SHOP).known_issues);
    site.pages[0].assertions[1] = Assertion::text_visible("B");
    site.pages[0].assertions.push(Assertion::title_contains("T"));
    site.pages.swap(0, 1);
    site.pages.extend(parse(SHOP).pages);
    site.pages[2].interactions.clear();
    site
}

#[test]
fn a_new_file_has_one_line_for_each_step_and_assertion() {
    assert_eq!(render(&parse(SHOP), None), SHOP.replace("\r\n", "\n"));
}

#[test]
fn edits_keep_comments_order_and_spelling() {
    insta::assert_snapshot!(render(&changed_by_tool(), Some(BY_HAND)));
}

#[test]
fn edits_keep_line_endings_and_the_byte_order_mark() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let site = changed_by_tool();
    assert_eq!(render(&site, Some(&windows(BY_HAND))), windows(&render(&site, Some(BY_HAND))));
}

#[test]
fn additions_to_a_written_file_look_as_if_it_were_new() {
    let mut site = parse(SHOP);
    site.pages[0].interactions.clear();
    site.origins.clear();
    site.safe_requests.clear();
    site.schema = None;
    let fresh = render(&parse(SHOP), None);
    assert_eq!(render(&parse(SHOP), Some(&render(&site, None))), fresh);
    site.pages.clear();
    assert_eq!(render(&parse(SHOP), Some(&render(&site, None))), fresh);
}

#[test]
fn short_forms_survive_when_nothing_changed() {
    for text in [BY_HAND, &file_with(r#""timeoutMs": 5e3, "pages": []"#)] {
        assert_eq!(render(&parse(text), Some(text)), text);
    }
}

#[test]
fn text_that_is_no_site_file_is_ignored() {
    assert_eq!(render(&parse(SHOP), Some("{ nonsense")), render(&parse(SHOP), None));
}

/// A site, and its file with all kinds of white space and comments between the tokens.
fn untidy_file() -> impl Strategy<Value = (SiteConfig, String)> {
    let filler =
        select(vec!["", "", " ", "\n\t", "\r\n", " // a, ] \n", "/* b,\n// */", "\n\n// c\n  "]);
    (site(), vec(filler, 1..12), any::<bool>()).prop_map(|(site, fillers, has_trailing_commas)| {
        let tidy = render(&site, None);
        let (mut scanner, mut fillers) =
            (Scanner::new(&tidy, &ScannerOptions::default()), fillers.iter().cycle());
        let (mut text, mut previous) = (String::new(), "");
        while scanner.scan().unwrap().is_some() {
            let token = &tidy[scanner.token_start()..scanner.token_end()];
            if has_trailing_commas && matches!(token, "]" | "}") && !matches!(previous, "[" | "{") {
                text.push(',');
            }
            text.extend([fillers.next().unwrap(), token]);
            previous = token;
        }
        (site, text)
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_over_any_file_reads_back(site in site(), (old, text) in untidy_file()) {
        prop_assert_eq!(&render(&old, Some(&text)), &text);
        let written = render(&site, Some(&format!("// kept\n{text}")));
        prop_assert!(written.starts_with("// kept"));
        prop_assert_eq!(parse(&written), site);
    }

    #[test]
    fn a_new_file_is_plain_json(site in site()) {
        prop_assert_eq!(serde_json::from_str::<SiteConfig>(&render(&site, None)).unwrap(), site);
    }

    #[test]
    fn merging_loses_no_comment((mine, text) in untidy_file(), generated in site()) {
        let written = render(&e2e_config::merge(None, &mine, &generated).site, Some(&text));
        for comment in ["// a, ]", "/* b,", "// c"] {
            prop_assert_eq!(written.matches(comment).count(), text.matches(comment).count());
        }
    }
}
