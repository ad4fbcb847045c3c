//! APIs that wrap each answer, as in `{"code": 0, "data": …}`, and so answer errors with HTTP 200.

use e2e_config::{ApiSuccess, spelled};
use e2e_values::Kind;
use e2e_values::words::is_listed;
use e2e_vocabulary::List;
use serde_json::{Value, json};

use crate::catalogue::Catalogue;
use crate::schema::Schema;

const STATUS: [&str; 8] =
    ["success", "ok", "code", "errcode", "errCode", "errno", "resultCode", "retCode"];
const PAYLOAD: [&str; 4] = ["data", "result", "rows", "payload"];
const MESSAGE: [&str; 5] = ["msg", "message", "errmsg", "errMsg", "error"];
/// The codes that mean success. 1 is not among them, since it means failure as often.
const SUCCESS: [&str; 8] = ["0", "200", "20000", "00000", "000000", "true", "ok", "success"];

fn first<'a>(body: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| body.get(key))
}

fn has_payload(body: &Value) -> bool {
    let empty = [Value::Null, json!(false), json!(""), json!(0), json!([]), json!({})];
    first(body, &PAYLOAD).is_some_and(|payload| !empty.contains(payload))
}

/// Whether an answer says that it failed, for a site with no `apiSuccess`.
pub(crate) fn says_failure(body: &Value) -> bool {
    let is_unusual = |code: &Value| !SUCCESS.contains(&&*spelled(code).to_lowercase());
    first(body, &STATUS).is_some_and(is_unusual)
        && first(body, &MESSAGE).is_some()
        && body.get("id").is_none()
        && !has_payload(body)
}

/// Why a write that `apiSuccess` calls a failure may have been done all the same.
pub(crate) fn why_in_doubt(body: &Value) -> Option<&'static str> {
    let message = first(body, &MESSAGE).map(spelled).unwrap_or_default().to_lowercase();
    let mut codes = STATUS.iter().filter_map(|key| spelled(body.get(key)?).parse::<u16>().ok());
    let is_a_record =
        first(body, &PAYLOAD).is_some_and(|data| !data.is_object() || data.get("id").is_some());
    match () {
        // Some frameworks give every error the code 500, even one that only refuses an input. Only
        // whole words count, or a `ClassNotFoundException` would have the write sent again.
        () if List::RefusedInput.is_in(&message) => None,
        () if codes.any(|code| (500..600).contains(&code)) => Some("That is a server error"),
        () if (has_payload(body) && is_a_record) || is_listed(List::SuccessMessages, &message) => {
            Some("If that code means success, add it to \"apiSuccess\" in the site file")
        }
        () => None,
    }
}

/// The `apiSuccess` to propose, if most of the answers that the API describes are wrapped.
pub(crate) fn proposed_api_success(catalogue: &Catalogue) -> Option<ApiSuccess> {
    let described = catalogue.operations.iter().filter_map(|operation| operation.answer.as_ref());
    let answers: Vec<_> = described.map(|answer| answer.resolved(&catalogue.schemas)).collect();
    let field = |answer: &Schema, key: &str| {
        answer.fields.iter().find(|(name, _)| name == key).map(|(_, field)| field.clone())
    };
    let wraps = |answer: &&Schema| {
        field(answer, "id").is_none()
            && PAYLOAD.iter().chain(&MESSAGE).any(|key| field(answer, key).is_some())
    };
    // A field whose default means success says more than one that is merely named like a status.
    let has_a_default = |key: &&&str| {
        let mut defaults =
            answers.iter().filter(wraps).filter_map(|answer| field(answer, key)?.default);
        defaults.any(|code| SUCCESS.contains(&&*spelled(&code).to_lowercase()))
    };
    STATUS.iter().chain(&["status"]).filter(has_a_default).chain(&STATUS).find_map(|key| {
        let codes: Vec<_> =
            answers.iter().filter(wraps).filter_map(|answer| field(answer, key)).collect();
        let code = codes.first().filter(|_| 2 * codes.len() > answers.len())?;
        let mut success = match code.kind {
            Kind::Boolean => vec![json!(true)],
            Kind::String => ["0", "200", "00000", "000000", "ok", "OK", "success", "SUCCESS"]
                .map(Value::from)
                .into(),
            _ => vec![json!(0), json!(200)],
        };
        let is_success = |example: &Value| {
            !success.contains(example) && SUCCESS.contains(&&*spelled(example).to_lowercase())
        };
        success.extend(code.example.clone().filter(is_success));
        Some(ApiSuccess::default().with_path(format!("$.{key}")).with_success(success))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_error_leaves_a_write_in_doubt_unless_it_refuses_an_input() {
        let is_in_doubt = |message| why_in_doubt(&json!({ "code": 500, "msg": message })).is_some();
        assert!(is_in_doubt("java.lang.ClassNotFoundException") && is_in_doubt("系统异常"));
        assert!(!is_in_doubt("Shop not found") && !is_in_doubt("名称不能为空"));
    }
}
