//! The tools on offer, with their schemas.

use e2e_llm::{Client, Tool};
use serde_json::{Value, json};

use crate::prompts;

/// Who a tool is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Explore,
    Act,
    Chat,
    Mcp,
    Api,
    Routes,
    Cases,
}

pub(crate) fn tools_for(user: Use) -> Vec<Tool> {
    let all: Value = serde_json::from_str(prompts::TOOLS).unwrap_or_default();
    let wanted = format!("{user:?}").to_lowercase();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let own = all["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|tool| text(&tool["for"]).contains(&wanted));
    own.map(|tool| {
        let mut properties = tool["properties"].clone();
        if user == Use::Mcp && tool["name"] != "list_sites" {
            properties["site"] = "$site".into();
        }
        fill_shapes(&mut properties, &all["shapes"]);
        let parameters =
            json!({ "type": "object", "properties": properties, "required": tool["required"] });
        Tool { name: text(&tool["name"]), description: text(&tool["description"]), parameters }
    })
    .collect()
}

/// The same, and the screenshot for a model that may get one.
pub(crate) fn tools_with_vision(user: Use, client: &Client) -> Vec<Tool> {
    let mut tools = tools_for(user);
    if client.endpoint().has_vision {
        tools.extend(tools_for(Use::Chat).into_iter().find(|it| it.name == "browser_screenshot"));
    }
    tools
}

/// Providers differ on `$ref`, so shared parts are spelled out.
fn fill_shapes(value: &mut Value, shapes: &Value) {
    match value {
        Value::String(name) => *value = shapes.get(&*name).unwrap_or(&Value::from(&**name)).clone(),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_shapes(field, shapes)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::call::Call;

    /// Gemini refuses a request in which any property lacks one.
    #[test]
    fn every_property_has_a_type() {
        fn check(schema: &Value, path: &str) {
            let choices = schema["anyOf"].as_array();
            assert!(schema["type"].is_string() || choices.is_some(), "{path}");
            assert_eq!(schema["type"] == "array", schema["items"].is_object(), "{path}");
            choices.into_iter().flatten().chain(schema.get("items")).for_each(|it| check(it, path));
            let properties = schema["properties"].as_object().into_iter().flatten();
            properties.for_each(|(name, property)| check(property, &format!("{path}.{name}")));
        }
        let tools =
            [Use::Explore, Use::Act, Use::Chat, Use::Mcp, Use::Api, Use::Routes, Use::Cases]
                .map(tools_for);
        tools.iter().flatten().for_each(|tool| check(&tool.parameters, &tool.name));
    }

    #[test]
    fn every_tool_on_offer_can_be_called_with_what_its_schema_requires() {
        for (user, count) in
            [(Use::Explore, 20), (Use::Act, 18), (Use::Chat, 50), (Use::Mcp, 53), (Use::Api, 4)]
        {
            let tools = tools_for(user);
            assert_eq!(tools.len(), count);
            for tool in &tools {
                let sample = |key: &Value| {
                    let shape = &tool.parameters["properties"][key.as_str().unwrap()];
                    let value = match shape["type"].as_str().unwrap() {
                        "string" => shape["enum"].get(0).cloned().unwrap_or(json!("a")),
                        "integer" => json!(0),
                        "array" => json!([]),
                        "boolean" => json!(true),
                        _ => json!({}),
                    };
                    (key.as_str().unwrap().to_owned(), value)
                };
                let arguments =
                    tool.parameters["required"].as_array().unwrap().iter().map(sample).collect();
                Call::read(&tool.name, &Value::Object(arguments), &tools).unwrap();
                assert!(!tool.parameters.to_string().contains('$') || tool.name == "save_scenario");
            }
        }
    }
}
