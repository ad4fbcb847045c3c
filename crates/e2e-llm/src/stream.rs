//! Puts a streamed reply together, into what an answer that is not streamed would have been.

use serde_json::{Value, json};

use crate::LlmError;
use crate::provider_error::classify;

/// Fields that some providers repeat whole in each chunk. Any other text is a next piece.
const WHOLE: [&str; 7] = ["role", "id", "type", "name", "format", "thought_signature", "signature"];

/// Whether a body is server-sent events. A server may ignore `stream`, and answer with JSON.
pub(crate) fn is_a_stream(body: &str) -> bool {
    ["data:", "event:", "id:", ":"].iter().any(|start| body.trim_start().starts_with(start))
}

/// The chat completion that these events spell.
pub(crate) fn assembled(events: &str) -> Result<Value, LlmError> {
    let (mut message, mut usage, mut finish_reason) = (json!({}), Value::Null, Value::Null);
    let mut is_done = false;
    for data in events.lines().filter_map(|line| line.strip_prefix("data:")).map(str::trim) {
        is_done |= data == "[DONE]";
        let Ok(chunk) = serde_json::from_str::<Value>(data) else { continue };
        if !chunk["error"].is_null() {
            return Err(classify(200, data));
        }
        let choice = &chunk["choices"][0];
        for (kept, new) in
            [(&mut usage, &chunk["usage"]), (&mut finish_reason, &choice["finish_reason"])]
        {
            if !new.is_null() && new != "" {
                new.clone_into(kept);
            }
        }
        if choice["delta"].is_object() {
            add(&mut message, "", &choice["delta"]);
        }
    }
    if !is_done && finish_reason.is_null() {
        return Err(LlmError::Unavailable("its reply broke off".to_owned()));
    }
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        call.as_object_mut().and_then(|call| call.shift_remove("index"));
    }
    Ok(
        json!({ "choices": [{ "message": message, "finish_reason": finish_reason }], "usage": usage }),
    )
}

/// Adds the next piece of the field `key`. Fields that only one provider has are kept too, since it asks for them back.
fn add(whole: &mut Value, key: &str, piece: &Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(_), Value::String(next)) if next.is_empty() => {}
        (Value::String(text), Value::String(next)) if !WHOLE.contains(&key) => text.push_str(next),
        (Value::Object(fields), Value::Object(next)) => {
            next.iter()
                .for_each(|(key, piece)| add(fields.entry(key).or_insert(Value::Null), key, piece));
        }
        (whole @ Value::Null, Value::Array(_)) => {
            *whole = json!([]);
            add(whole, key, piece);
        }
        (Value::Array(items), Value::Array(next)) => {
            for piece in next {
                match items.iter_mut().rfind(|item| continues(item, piece, key == "tool_calls")) {
                    Some(item) => add(item, "", piece),
                    None => items.push(piece.clone()),
                }
            }
        }
        (whole, piece) => piece.clone_into(whole),
    }
}

/// Whether a piece belongs to an earlier item. Gemini gives its calls no index, and some servers give all the same.
fn continues(item: &Value, piece: &Value, is_a_call: bool) -> bool {
    let text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    match (text(&piece["id"]) && text(&item["id"]), &piece["index"]) {
        (true, _) => piece["id"] == item["id"] && piece["index"] == item["index"],
        (false, Value::Null) => is_a_call && !text(&piece["function"]["name"]),
        (false, index) => *index == item["index"] && (is_a_call || piece["type"] == item["type"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message_of(deltas: Value) -> Value {
        let events = deltas
            .as_array()
            .unwrap()
            .iter()
            .map(|delta| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": delta}]})));
        let body = format!(": waiting\n\n{}data: [DONE]\n\n", String::from_iter(events));
        assert!(is_a_stream(&body));
        assembled(&body).unwrap()["choices"][0]["message"].take()
    }

    #[test]
    fn pieces_of_text_reasoning_and_interleaved_calls_are_joined() {
        let piece = |index: u8, id: &str, name: &str, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
        let message = message_of(json!([
            {"role": "assistant", "content": null, "reasoning_content": "H"}, {"role": "assistant", "reasoning_content": "m", "content": "北"},
            {"content": "京"}, piece(0, "a", "go", "{\"to\":"), piece(1, "b", "stop", "{"), piece(0, "", "", "1}"), piece(1, "b", "stop", "}"),
        ]));
        let calls = json!([{"id": "a", "function": {"name": "go", "arguments": "{\"to\":1}"}}, {"id": "b", "function": {"name": "stop", "arguments": "{}"}}]);
        assert_eq!(
            message,
            json!({"role": "assistant", "content": "北京", "reasoning_content": "Hm", "tool_calls": calls})
        );
    }

    #[test]
    fn calls_with_no_index_or_the_same_one_stay_apart_and_keep_their_signature() {
        let call = |id: &str| json!({"id": id, "function": {"name": "go", "arguments": "{}"}});
        let signature = json!({"extra_content": {"google": {"thought_signature": "s"}}});
        let message = message_of(
            json!([{"tool_calls": [call("a")]}, {"tool_calls": [signature]}, {"tool_calls": [call("b"), call("")]}]),
        );
        assert_eq!(message["tool_calls"][0]["extra_content"], signature["extra_content"]);
        assert_eq!((&message["tool_calls"][1], &message["tool_calls"][2]), (&call("b"), &call("")));
        let same = ["a", "b"].map(|id| json!({"tool_calls": [{"index": 0, "id": id}]}));
        assert_eq!(message_of(json!(same))["tool_calls"], json!([{"id": "a"}, {"id": "b"}]));
    }

    #[test]
    fn a_stream_that_breaks_off_or_ends_in_an_error_is_no_reply() {
        let begun = "data: {\"choices\": [{\"delta\": {\"content\": \"Half\"}}]}\n\n";
        assert!(matches!(assembled(begun), Err(LlmError::Unavailable(_))));
        let limited = format!("{begun}data: {{\"error\": {{\"code\": 429}}}}\n\ndata: [DONE]\n\n");
        assert!(matches!(assembled(&limited), Err(LlmError::RateLimited(_))));
    }
}
