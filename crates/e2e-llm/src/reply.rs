//! Reading a model's reply, with the slips that models and servers make.

use serde_json::{Value, json};

use crate::{Message, Tool, ToolCall};

/// What a model said.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// The message to send back with the conversation. All its tool calls are well formed.
    pub message: Message,
    /// Its words, without its reasoning.
    pub text: String,
    /// The tools that it wants used, in order.
    pub calls: Vec<ToolCall>,
}

impl Reply {
    /// Whether it has neither words nor calls. Providers refuse a conversation that holds such a message.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.calls.is_empty()
    }

    /// `serial` makes the ids of calls that came with none.
    pub(crate) fn read(body: &Value, tools: &[Tool], serial: u64) -> Option<Self> {
        let choice = &body["choices"][0];
        let mut message = choice.get("message").filter(|message| message.is_object())?.clone();
        let mut text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        if let Some((_, after)) = text.rsplit_once("</think>") {
            text = after.to_owned();
        }
        let mut listed = message["tool_calls"].as_array().cloned().unwrap_or_default();
        if listed.is_empty() {
            listed = calls_in_text(&text, tools);
            if !listed.is_empty() {
                text.clear();
                message["content"] = "".into();
            }
        }
        let is_cut = choice["finish_reason"] == "length";
        let mut calls: Vec<ToolCall> = Vec::new();
        for (at, entry) in listed.iter_mut().enumerate() {
            let given = entry["id"]
                .as_str()
                .filter(|id| !id.is_empty() && calls.iter().all(|call| call.id != *id));
            let call = ToolCall {
                id: given.map_or_else(|| format!("call_{serial}_{at}"), str::to_owned),
                name: entry["function"]["name"]
                    .as_str()
                    .filter(|name| !name.is_empty())
                    .unwrap_or("unnamed")
                    .to_owned(),
                arguments: arguments_of(&entry["function"]["arguments"], is_cut),
            };
            // Providers refuse a conversation that holds invalid JSON, although they wrote it.
            let arguments = call.arguments.as_ref().map_or("{}".to_owned(), Value::to_string);
            let mut whole = entry.as_object().cloned().unwrap_or_default();
            whole.insert("id".into(), call.id.as_str().into());
            whole.insert("type".into(), "function".into());
            whole.insert("function".into(), json!({ "name": call.name, "arguments": arguments }));
            *entry = whole.into();
            calls.push(call);
        }
        message["role"] = "assistant".into();
        if calls.is_empty() {
            message.as_object_mut()?.shift_remove("tool_calls");
            if message["content"].is_null() {
                message["content"] = "".into();
            }
        } else {
            message["tool_calls"] = listed.into();
            // Some providers refuse an empty text, also beside calls.
            if message["content"].as_str().is_none_or(|text| text.trim().is_empty())
                && !message["content"].is_array()
            {
                message["content"] = Value::Null;
            }
        }
        Some(Self { message: Message(message), text: text.trim().to_owned(), calls })
    }
}

fn arguments_of(given: &Value, is_cut: bool) -> Result<Value, String> {
    match given {
        Value::Object(_) => Ok(given.clone()),
        Value::Null => Ok(json!({})),
        Value::String(text) if text.trim().is_empty() => Ok(json!({})),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner) => arguments_of(&inner, is_cut),
            Err(_) if is_cut => {
                Err("the arguments were cut short by the limit on output".to_owned())
            }
            Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
        },
        _ => Err("the arguments are not a JSON object".to_owned()),
    }
}

/// Local servers may leave a call in the text: between tags, or as all of it. One that is only
/// quoted in a sentence is no call.
fn calls_in_text(text: &str, tools: &[Tool]) -> Vec<Value> {
    let bare = text.trim().trim_start_matches("```json").trim_start_matches("```");
    let pieces = text.split("<tool_call>").skip(1).chain([bare]);
    let first_value =
        |piece| serde_json::Deserializer::from_str(piece).into_iter::<Value>().next()?.ok();
    let values = pieces.filter_map(first_value).flat_map(|value| match value {
        Value::Array(several) => several,
        one => vec![one],
    });
    values
        .filter(|value| tools.iter().any(|tool| value["name"] == *tool.name))
        .map(|value| {
            let arguments = value.get("arguments").or(value.get("parameters"));
            json!({ "function": { "name": value["name"], "arguments": arguments } })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn read(message: &Value) -> Option<Reply> {
        let tool = Tool { name: "go".into(), description: String::new(), parameters: json!({}) };
        Reply::read(&json!({ "choices": [{ "message": message }] }), &[tool], 1)
    }

    #[test]
    fn a_call_in_plain_text_is_taken_and_one_in_a_sentence_is_not() {
        let call = r#"{"name": "go", "arguments": {"to": "a"}}"#;
        for text in [
            call.to_owned(),
            format!("```json\n{call}\n```"),
            format!("<think>x</think>So <tool_call>\n{call}\n</tool_call>"),
        ] {
            let reply = read(&json!({ "content": text })).unwrap();
            assert_eq!(reply.calls.len(), 1, "{text}");
            assert_eq!(reply.calls[0].arguments, Ok(json!({"to": "a"})));
        }
        for text in [format!("The page says {call}"), call.replace("go", "stay")] {
            assert_eq!(read(&json!({ "content": text })).unwrap().calls, []);
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i8>().prop_map(Value::from),
            r#"[{}":a1\[\]]{0,7}"#.prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 12, 3, |inner| {
            let key = prop_oneof![Just("id"), Just("function"), Just("name"), Just("arguments")];
            proptest::collection::vec((key, inner), 0..4).prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]
        #[test]
        fn whatever_calls_come_are_sent_back_well_formed(calls in proptest::collection::vec(any_json(), 1..4)) {
            let reply = read(&json!({ "tool_calls": calls })).unwrap();
            let sent = reply.message.0["tool_calls"].as_array().unwrap();
            let ids: std::collections::BTreeSet<_> = sent.iter().filter_map(|call| call["id"].as_str()).collect();
            prop_assert_eq!(ids.len(), calls.len());
            for call in sent {
                let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
                prop_assert!(arguments.is_object());
            }
        }
    }
}
