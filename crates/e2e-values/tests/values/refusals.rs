use e2e_values::{Field, Refusal, choices_in, limits_in};
use e2e_vocabulary::List;
use serde_json::{Value, json};

fn refusal(said: Value) -> Refusal {
    Refusal::new(&said, &json!({ "sku": "lamp-k3j9x0a1" }))
}

#[test]
fn allowed_values_are_read_as_frameworks_list_them() {
    for message in [
        "priority must be one of the following values: low, high",
        "Input should be 'low' or 'high'",
        "must be either \"low\" or \"high\"; got 3",
        "Allowed priorities are: [low high]",
        "优先级只能是low或high。请重试",
        "可选值为：low、high",
    ] {
        assert_eq!(choices_in(message), ["low", "high"], "{message}");
    }
    assert_eq!(choices_in("priority is too low"), [""; 0]);
    assert_eq!(limits_in("must be at least 5"), [5, 6, 4]);
}

#[test]
fn missing_fields_are_named_and_plain_words_are_not() {
    for said in [
        json!({ "shopId": ["This field is required."] }),
        json!({ "errors": { "shopId": ["can't be blank"] } }),
        json!({ "detail": [{ "loc": ["body", "shopId"], "msg": "Field required" }] }),
        json!("Missing parameter: shopId"),
        json!({ "code": 500, "msg": "shopId不能为空" }),
        json!("缺少参数：shopId"),
    ] {
        assert_eq!(refusal(said.clone()).missing(), ["shopId"], "{said}");
    }
    assert_eq!(refusal(json!("Authentication required")).missing(), [""; 0]);
}

#[test]
fn a_message_is_about_a_field_by_its_name_its_label_or_its_value() {
    let said = refusal(json!(["Unit price is too low", "库存不足", "lamp-k3j9x0a1 is taken"]));
    let about = |name: &str, description: &str, value: Option<Value>| {
        let (name, description) = (name.to_owned(), description.to_owned());
        said.about(&Field { name, description, ..Field::default() }, value.as_ref())
    };
    assert_eq!(about("unitPrice", "", None).unwrap(), "Unit price is too low");
    assert_eq!(about("stock", "库存，件", None).unwrap(), "库存不足");
    assert_eq!(about("sku", "", Some(json!("lamp-k3j9x0a1"))).unwrap(), "lamp-k3j9x0a1 is taken");
    // The word is only a part of the value that was sent.
    assert_eq!(about("lamp", "", None), None);
}

#[test]
fn the_same_reason_has_the_same_signature_whatever_was_sent() {
    let taken = |sku: &str, id: u32| {
        let said = json!({ "message": format!("{sku} already exists as {id}"), "traceId": sku });
        Refusal::new(&said, &json!([sku]))
    };
    assert_eq!(taken("lamp-abc", 1).signature(), taken("desk-xyz", 22).signature());
    assert_ne!(taken("lamp-abc", 1).signature(), refusal(json!("too long")).signature());
    assert!(taken("lamp-abc", 1).says(List::RefusedDuplicate));
    assert!(!taken("lamp-abc", 1).says(List::RefusedAbsent));
}

#[test]
fn a_field_that_is_only_repeated_from_the_request_is_not_blamed() {
    let error = json!({ "loc": ["body", "code"], "msg": "at most 40 characters" });
    let said = refusal(json!({ "body": { "name": "Lamp", "code": "x" }, "detail": [error] }));
    assert_eq!(said.text(), "code: at most 40 characters");
}
