//! From a recording of a browser's requests to an OpenAPI document. It keeps the shapes of the
//! requests, and of their values only words such as a status or a currency.

use std::collections::HashMap;

use base64::Engine;
use e2e_config::{SiteConfig, spelled};
use e2e_secrets::is_secret_name;
use e2e_steps::SiteScope;
use e2e_values::words::{is_listed, singular, terms};
use e2e_vocabulary::List;
use serde_json::{Map, Value, json};
use url::Url;

use super::options::ImportOptions;
use crate::error::ApiError;

#[derive(Default)]
struct Recorded {
    paths: Map<String, Value>,
    /// For each id that an answer to a write held: the operation's path and method, and the id's place.
    ids: HashMap<String, (String, String, String)>,
}

pub(super) fn to_spec(
    har: &Value,
    name: &str,
    options: &ImportOptions,
    site: &SiteConfig,
) -> Result<Value, ApiError> {
    let (mut recorded, mut others) = (Recorded::default(), Vec::new());
    let own = site.url_at(options.origin.as_deref(), "").map(|url| url.origin());
    let calls = har["log"]["entries"].as_array().into_iter().flatten().filter_map(|entry| {
        let url: Url = entry["request"]["url"].as_str()?.parse().ok()?;
        let is_write = !["GET", "HEAD", "OPTIONS"].contains(&entry["request"]["method"].as_str()?);
        let is_data = entry["response"]["content"]["mimeType"]
            .as_str()
            .is_some_and(|kind| kind.contains("json"));
        // A form that was accepted usually leads on to a page.
        let succeeded = match entry["response"]["status"].as_u64()? {
            301..=303 => is_write && !leads_to_a_login(&url, &entry["response"]),
            status => (200..300).contains(&status),
        };
        ((is_write || is_data) && succeeded).then_some((url, entry))
    });
    for (url, entry) in calls {
        if Some(url.origin()) == own {
            recorded.add(&url, entry);
        } else if !others.contains(&url.origin().ascii_serialization()) {
            others.push(url.origin().ascii_serialization());
        }
    }
    if recorded.paths.is_empty() {
        let is_known =
            |origin: &String| origin.parse().is_ok_and(|url| SiteScope::of(site).holds(&url));
        let next = match others.iter().any(is_known) {
            _ if others.is_empty() => {
                "Record the browser's network panel while you use the site".to_owned()
            }
            true => format!(
                "It has some for {}. Pass that origin's name as --origin",
                others.join(", ")
            ),
            false => format!(
                "It has some for {}. Import it into that site, or pass --origin NAME=URL",
                others.join(", ")
            ),
        };
        return Err(ApiError::Invalid(format!(
            "{name} holds no API call to the site that succeeded. {next}"
        )));
    }
    let title = name.rsplit(['/', '\\']).next().and_then(|file| file.split('.').next());
    Ok(json!({ "openapi": "3.0.3", "info": { "title": title }, "paths": recorded.paths }))
}

fn leads_to_a_login(asked: &Url, response: &Value) -> bool {
    let target = response["redirectURL"].as_str().and_then(|target| asked.join(target).ok());
    target.is_some_and(|target| e2e_guard::is_named_for_login(&target))
}

impl Recorded {
    fn add(&mut self, url: &Url, entry: &Value) {
        let (mut path, mut parameters, mut uses) = (String::new(), Vec::new(), Vec::new());
        let mut before = "";
        for part in url.path().split('/').skip(1) {
            let is_id = !part.is_empty()
                && (part.chars().all(|c| c.is_ascii_digit())
                    || self.ids.contains_key(part)
                    || part.contains(['@', '%', '='])
                    || (part.len() >= 12 && !is_made_of_words(part))
                    || (part.len() >= 8 && part.chars().filter(char::is_ascii_digit).count() >= 3));
            if is_id {
                let noun = terms(before).pop().unwrap_or(format!("part{}", parameters.len()));
                let name = format!("{}_id", singular(&noun));
                parameters.push(json!({ "name": name, "in": "path", "schema": { "type": if part.parse::<u64>().is_ok() { "integer" } else { "string" } } }));
                path += &format!("/{{{name}}}");
                uses.push((name, part.to_owned()));
            } else {
                path += &format!("/{part}");
            }
            before = if is_id { "" } else { part };
        }
        parameters.extend(url.query_pairs().map(|(name, value)| {
            let value = value.parse::<u64>().ok().filter(|_| List::PagingFields.has(&name)).map_or(value.into(), Value::from);
            // A word such as `action=list` may be what chooses the operation.
            let schema = shape(&name, &value, true);
            json!({ "name": name, "in": "query", "required": !schema["example"].is_null(), "schema": schema })
        }));
        let method = spelled(&entry["request"]["method"]).to_lowercase();
        let (posted, content) = (&entry["request"]["postData"], &entry["response"]["content"]);
        let mut operation =
            json!({ "operationId": format!("{method} {path}"), "parameters": parameters });
        if let Some((media_type, sent)) = sent_in(posted) {
            let named = sent
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| crate::source::names_an_id(name));
            uses.extend(named.map(|(name, value)| (name.clone(), spelled(value))));
            operation["requestBody"] =
                json!({ "content": { media_type: { "schema": shape("", &sent, true) } } });
        }
        let text = content["text"].as_str().unwrap_or_default();
        let decoded = base64::engine::general_purpose::STANDARD
            .decode(text)
            .ok()
            .filter(|_| content["encoding"] == "base64");
        let answer: Value =
            serde_json::from_slice(&decoded.unwrap_or(text.into())).unwrap_or_default();
        let described =
            json!({ "content": { "application/json": { "schema": shape("", &answer, false) } } });
        operation["responses"] = json!({ spelled(&entry["response"]["status"]): described });
        for (input, value) in uses {
            self.link(&input, &value, &operation["operationId"]);
        }
        if method == "post" {
            let inner = ["data", "result"]
                .into_iter()
                .filter_map(|key| Some((format!("/{key}"), answer.get(key)?)));
            for (prefix, fields) in [(String::new(), &answer)].into_iter().chain(inner) {
                let ids = fields.as_object().into_iter().flatten().filter(|(name, _)| {
                    ["id", "uuid", "number", "slug", "key"].contains(&name.as_str())
                });
                for (name, id) in ids.rev() {
                    self.ids.insert(
                        spelled(id),
                        (path.clone(), method.clone(), format!("{prefix}/{name}")),
                    );
                }
            }
        }
        let known = &mut self.paths.entry(path).or_insert(json!({}))[method];
        if known.is_null() {
            *known = operation;
        }
    }

    /// Links an input to the earlier answer that held its value. A short value may be any record's
    /// id, so planning is left to go by names then.
    fn link(&mut self, input: &str, value: &str, to: &Value) {
        let Some((path, method, pointer)) = self.ids.get(value).filter(|_| value.len() >= 4) else {
            return;
        };
        let answers =
            self.paths.get_mut(path).and_then(|item| item[method]["responses"].as_object_mut());
        for answer in answers.into_iter().flat_map(Map::values_mut) {
            let link = json!({ "operationId": to, "parameters": { input: format!("$response.body#{pointer}") } });
            answer["links"][format!("{} {input}", spelled(to))] = link;
        }
    }
}

/// Whether a part of a path is made of words, as `getUserByID` is and a token is not.
fn is_made_of_words(part: &str) -> bool {
    let words = e2e_vocabulary::words_of(part);
    words.iter().all(|word| word.len() <= 14) && 3 * words.len() <= part.len()
}

fn sent_in(posted: &Value) -> Option<(&'static str, Value)> {
    let (media_type, text) =
        (posted["mimeType"].as_str()?, posted["text"].as_str().unwrap_or_default());
    let listed = posted["params"].as_array().into_iter().flatten().map(|part| {
        (
            spelled(&part["name"]),
            if part["fileName"].is_string() { Value::Null } else { part["value"].clone() },
        )
    });
    if media_type.contains("multipart") {
        Some(("multipart/form-data", Value::Object(listed.collect())))
    } else if media_type.contains("urlencoded") {
        // Browsers leave `params` percent-encoded, as the text is. Other tools give only one of the two.
        let joined =
            Vec::from_iter(listed.map(|(name, value)| format!("{name}={}", spelled(&value))))
                .join("&");
        let pairs =
            url::form_urlencoded::parse(if text.is_empty() { &joined } else { text }.as_bytes())
                .map(|(name, value)| (name.into_owned(), value.into()));
        Some(("application/x-www-form-urlencoded", Value::Object(pairs.collect())))
    } else {
        Some(("application/json", serde_json::from_str(text).ok()?))
    }
}

/// The JSON Schema of a recorded value. The fields that a request filled are taken to be required.
fn shape(name: &str, value: &Value, is_sent: bool) -> Value {
    let is_choice = !is_secret_name(name)
        && (terms(name).last().is_some_and(|last| is_listed(List::EnumFields, last))
            || List::PagingFields.has(name));
    let mut schema = match value {
        Value::Null => json!({}),
        Value::Bool(_) => json!({ "type": "boolean" }),
        Value::Number(number) => {
            // An amount that is whole in one answer has a fraction in the next.
            let is_whole = !number.is_f64() && (is_sent || crate::source::names_an_id(name));
            json!({ "type": if is_whole { "integer" } else { "number" } })
        }
        Value::String(_) => json!({ "type": "string" }),
        Value::Array(items) => {
            json!({ "type": "array", "items": shape(name, items.first().unwrap_or(&Value::Null), is_sent) })
        }
        Value::Object(fields) => {
            let is_filled = |field: &Value| !field.is_null() && field != "" && *field != json!([]);
            let required: Vec<_> = fields
                .iter()
                .filter(|(_, field)| is_sent && is_filled(field))
                .map(|(name, _)| name)
                .collect();
            let properties: Map<_, _> = fields
                .iter()
                .map(|(name, field)| (name.clone(), shape(name, field, is_sent)))
                .collect();
            json!({ "type": "object", "properties": properties, "required": required })
        }
    };
    let is_word = spelled(value).len() <= 24
        && spelled(value).chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    if is_sent && (value.is_boolean() || (is_choice && is_word && !value.is_null())) {
        schema["example"] = value.clone();
    }
    schema
}
