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
