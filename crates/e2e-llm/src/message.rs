//! What a conversation is made of.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// A tool that a model may call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments. Some providers refuse a `oneOf` at the top.
    pub parameters: Value,
}

/// A model's request to use a tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCall {
    /// What the answer must refer to.
    pub id: String,
    /// The tool's name, which may be no tool's.
    pub name: String,
    /// A JSON object, or why the model's arguments are not one.
    pub arguments: Result<Value, String>,
}

/// One message. An assistant's keeps all the provider's own fields, since providers ask for them back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message(pub(crate) Value);

impl Message {
    /// The instructions that begin a conversation.
    pub fn system(text: &str) -> Self {
        Self(json!({ "role": "system", "content": text }))
    }

    /// What the user says.
    pub fn user(text: &str) -> Self {
        Self(json!({ "role": "user", "content": text }))
    }

    /// A PNG picture with a caption. It comes from the user, since a tool's answer can hold only text.
    pub fn picture(caption: &str, png: &[u8]) -> Self {
        let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
        let parts = json!([{ "type": "text", "text": caption }, { "type": "image_url", "image_url": { "url": url } }]);
        Self(json!({ "role": "user", "content": parts }))
    }

    /// The answer to a tool call.
    pub fn tool(call: &ToolCall, text: &str) -> Self {
        Self(json!({ "role": "tool", "tool_call_id": call.id, "content": text }))
    }

    /// `system`, `user`, `assistant` or `tool`.
    pub fn role(&self) -> &str {
        self.0["role"].as_str().unwrap_or_default()
    }

    /// Its text, if it is plain text.
    pub fn text(&self) -> &str {
        self.0["content"].as_str().unwrap_or_default()
    }

    /// Replaces its text.
    pub fn set_text(&mut self, text: &str) {
        self.0["content"] = text.into();
    }

    /// The bytes that it takes in a request.
    pub fn size(&self) -> usize {
        self.0.to_string().len()
    }
}

impl Tool {
    /// The bytes that it takes in a request.
    pub fn size(&self) -> usize {
        self.to_json().to_string().len()
    }

    pub(crate) fn to_json(&self) -> Value {
        let Self { name, description, parameters } = self;
        json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
    }
}
