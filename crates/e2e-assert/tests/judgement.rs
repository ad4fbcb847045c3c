//! The laws of judgement, and its edge cases.

#![allow(clippy::unwrap_used)]

use e2e_assert::{
    ApiOutcome, Control, Fault, Observation, Verdict, api_outcome, judge, needs_settled_page,
    normalize,
};
use e2e_config::{Assertion, FaultKind};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

const TEXT: &str = "[aeé中文，\u{301}\u{a0}\u{3000}\u{200b}\u{e000}\t\n ]{0,12}";

fn assertion(json: Value) -> Assertion {
    serde_json::from_value(json).unwrap()
}

fn holds(kind: &str, value: &str, observation: &Observation) -> bool {
    judge(&assertion(json!({ "type": kind, "value": value })), observation) == Verdict::Holds
}

fn page(url: &str, title: &str) -> Observation {
    Observation::Location { url: url.to_owned(), title: title.to_owned() }
}

#[test]
fn texts_are_normalised_as_a_person_reads_them() {
    for (text, normal) in [
        (" a \u{a0}\n b ", "a b"),
        ("确 定", "确定"),
        ("共 3 条", "共 3 条"),
        ("한 글", "한 글"),
        ("e\u{301}", "é"),
        ("\u{e001} Save\u{200b}", "Save"),
    ] {
        assert_eq!(normalize(text), normal);
    }
}

#[test]
fn urls_that_are_not_utf8_are_told_apart() {
    let beijing = page("http://shop.test/?q=%B1%B1%BE%A9", "");
    assert!(holds("url_equals", "http://shop.test/?q=%b1%b1%be%a9", &beijing));
    assert!(!holds("url_equals", "http://shop.test/?q=%B0%B2%BB%B0", &beijing));
    assert!(!holds("url_contains", "q=%B0%B2", &beijing));
}

#[test]
fn looking_for_nothing_never_holds() {
    assert!(!holds("url_contains", "", &page("http://shop.test/", "")));
    assert!(!holds("title_contains", " \u{e000}", &page("", "Shop")));
    assert!(!holds("text_visible", "", &Observation::Matches(1)));
    assert!(!holds("text_not_visible", "", &Observation::Matches(0)));
}

#[test]
fn an_answer_is_judged_by_its_code_if_it_has_one() {
    let rule = json!({ "path": "$.code", "in": [0, "ok"], "loggedOut": [401] });
    let rule = serde_json::from_value(rule).unwrap();
    for (answer, outcome) in [
        (json!({ "code": "0" }), ApiOutcome::Success),
        (json!({ "code": "ok" }), ApiOutcome::Success),
        (json!([{ "code": 1 }]), ApiOutcome::Success),
        (json!({ "code": "401" }), ApiOutcome::LoggedOut(json!("401"))),
        (json!({ "code": 1 }), ApiOutcome::Failure(json!(1))),
    ] {
        assert_eq!(api_outcome(&rule, &answer), outcome, "{answer}");
    }
}

#[test]
fn every_field_of_a_known_issue_must_hold() {
    let fault = Fault {
        kind: FaultKind::Http,
        message: "answered 500".to_owned(),
        url: "http://shop.test/api/7".parse().ok(),
        status: Some(500),
    };
    let known = json!({ "kind": "http", "message": "answered", "url": "/api/*", "status": 500 });
    assert!(fault.is_excused_by(&serde_json::from_value(known.clone()).unwrap()));
    let others = json!({ "kind": "api", "message": "threw", "url": "/other", "status": 502 });
    for (key, other) in others.as_object().unwrap() {
        let mut known = known.clone();
        known[key] = other.clone();
        assert!(!fault.is_excused_by(&serde_json::from_value(known).unwrap()), "{key}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn normalising_again_or_after_decomposing_changes_nothing(text in TEXT) {
        let normal = normalize(&text);
        prop_assert_eq!(&normalize(&normal), &normal);
        prop_assert_eq!(&normalize(&text.nfd().collect::<String>()), &normal);
        prop_assert!(!normal.contains("  ") && normal.trim() == normal);
    }

    #[test]
    fn a_title_equals_itself_however_it_is_spaced_and_nothing_longer(title in TEXT) {
        let seen = page("", &format!("\n{} ", title.replace(' ', " \u{a0}")));
        let longer = format!("{title}x");
        prop_assert!(holds("title_equals", &title, &seen));
        prop_assert!(!holds("title_equals", &longer, &seen) && !holds("title_contains", &longer, &seen));
    }

    #[test]
    fn a_url_contains_its_parts_encoded_or_not(part in "[^%]{1,12}") {
        let encoded = utf8_percent_encode(&part, NON_ALPHANUMERIC).to_string();
        let seen = page(&format!("http://shop.test/?q={encoded}"), "");
        prop_assert!(holds("url_contains", &part, &seen) && holds("url_contains", &encoded, &seen));
    }

    #[test]
    fn a_text_is_visible_or_not_and_never_both(count in 0..4usize) {
        let seen = Observation::Matches(count);
        prop_assert_ne!(holds("text_visible", "a", &seen), holds("text_not_visible", "a", &seen));
    }

    #[test]
    fn a_count_waits_for_a_settled_page_whenever_more_elements_could_undo_it(
        equals in option::of(0..5usize), min in option::of(0..5usize), max in option::of(0..5usize), count in 0..5usize,
    ) {
        let bounds = serde_json::json!({"type": "element_count", "target": {}, "equals": equals, "min": min, "max": max});
        let bounds: Assertion = serde_json::from_value(bounds).unwrap();
        let holds = |count| judge(&bounds, &Observation::Matches(count)) == Verdict::Holds;
        if holds(count) {
            prop_assert_eq!(needs_settled_page(&bounds), !holds(count + 10));
        }
        let outside = equals.is_some_and(|n| n != count) || Some(count) < min || max.is_some_and(|n| count > n);
        prop_assert_eq!(holds(count), !outside);
    }

    #[test]
    fn a_state_that_a_control_lacks_never_holds(wanted: bool, checked in option::of(any::<bool>())) {
        let state = assertion(json!({ "type": "element_state", "target": { "css": "a" }, "checked": wanted }));
        let control = Observation::Control(Control { checked, ..Control::default() });
        prop_assert_eq!(judge(&state, &control) == Verdict::Holds, checked == Some(wanted));
    }

    #[test]
    fn a_verdict_is_short_and_never_quotes_a_password(value in "[0-9密]{4,600}", secret: bool) {
        let other = assertion(json!({ "type": "element_value", "target": { "css": "a" }, "value": "other" }));
        let control = Control { values: vec![value.clone()], secret, ..Control::default() };
        let Verdict::Fails { seen } = judge(&other, &Observation::Control(control)) else {
            return Err(TestCaseError::fail("another value held"));
        };
        prop_assert!(seen.chars().count() < 250);
        prop_assert_eq!(seen.contains(&value.chars().take(4).collect::<String>()), !secret);
    }
}
