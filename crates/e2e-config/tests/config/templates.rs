use e2e_config::{Placeholder, Step, TemplateError, escape_template, expand};
use proptest::prelude::*;
use serde_json::json;

use crate::sites::{SHOP, parse, seeded};

fn lookup(placeholder: Placeholder<'_>) -> Option<String> {
    let value = match placeholder {
        Placeholder::Env("UNSET") => return None,
        Placeholder::Env(name) | Placeholder::Var(name) => name,
        Placeholder::Username => "a.b (1)",
        Placeholder::Password => "${random}",
        Placeholder::Totp => "123456",
        Placeholder::Basic => "YTpi",
        Placeholder::Random => "r4nd",
    };
    Some(value.to_owned())
}

#[test]
fn placeholders_are_replaced_once() {
    let expanded =
        expand("$5 ${env.A}${vars.订单} ${auth.password} $${random} ${random}", &mut lookup);
    assert_eq!(expanded.unwrap(), "$5 A订单 ${random} ${random} r4nd");
}

#[test]
fn bad_placeholders_are_errors() {
    let error = |text| expand(text, &mut lookup).unwrap_err();
    assert_eq!(
        error("${env.agent_E2E_vault_key}"),
        TemplateError::Reserved("agent_E2E_vault_key".into())
    );
    assert_eq!(error("${rand}"), TemplateError::Unknown("rand".into()));
    assert_eq!(error("${random"), TemplateError::Unclosed);
    assert_eq!(
        error("${env.UNSET}").to_string(),
        "`${env.UNSET}` has no value; set that environment variable"
    );
}

#[test]
fn nested_texts_are_expanded_and_values_in_a_regex_are_escaped() {
    let step = |text: &str, regex: &str| -> Step {
        let target = json!({ "name": { "regex": regex }, "css": text, "within": { "text": { "contains": text } } });
        let assertion = json!({ "type": "element_value", "target": target, "value": text });
        serde_json::from_value(json!({ "action": "expect", "assertions": [assertion] })).unwrap()
    };
    let expanded = step("${auth.username}", "^${auth.username}$").expanded(&mut lookup);
    assert_eq!(expanded.unwrap(), step("a.b (1)", r"^a\.b \(1\)$"));
}

#[test]
fn steps_and_assertions_are_described_in_a_line_each() {
    let page = &parse(SHOP).pages[0];
    let steps = page.interactions[0].steps.iter().map(ToString::to_string);
    let assertions =
        page.assertions.iter().chain(&page.interactions[0].assertions).map(ToString::to_string);
    insta::assert_snapshot!(steps.chain(assertions).collect::<Vec<_>>().join("\n"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_escaped_text_expands_to_itself(text in r"(\$|\{|\}|random|订){0,10}") {
        prop_assert_eq!(expand(&escape_template(&text), &mut lookup), Ok(text));
    }
}

#[test]
fn arithmetic_is_exact_and_a_mistake_is_an_error() {
    let calc = |text: &str| expand(&format!("${{calc({text})}}"), &mut lookup);
    assert_eq!(calc("0.1 + 0.2").unwrap(), "0.3");
    assert_eq!(calc("9007199254740993 + 2").unwrap(), "9007199254740995");
    assert_eq!(calc("-(1 + 2) * 4 / 8").unwrap(), "-1.5");
    for text in ["1 / 0", "1 +", "(1", "1 2", "vars.word + 1", &"(".repeat(100_000)] {
        assert!(calc(text).is_err(), "{text:.20}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_agrees_with_whole_numbers(a: i32, b: i32, c: i32) {
        let result = expand(&format!("${{calc({a} - {b} * {c} - 1)}}"), &mut lookup);
        prop_assert_eq!(result.unwrap(), (i64::from(a) - i64::from(b) * i64::from(c) - 1).to_string());
    }

    #[test]
    fn a_calculation_gives_a_number_or_an_error(text in "[-+*/%(). e0-9三]{0,40}") {
        if let Ok(result) = expand(&format!("${{calc({text})}}"), &mut lookup) {
            prop_assert!(result.parse::<f64>().is_ok());
        }
    }
}
