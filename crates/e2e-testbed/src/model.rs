//! A scripted stand-in for a model, behind an OpenAI-compatible API.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Server;

/// What the model does when it is next asked.
#[derive(Debug, Clone)]
pub enum Turn {
    /// Calls tools. An argument such as `@button "Save"` becomes the ref on the latest line that
    /// holds that text, and `{name}` becomes that param of an `act` step.
    Calls(Vec<(&'static str, Value)>),
    /// Says something, and calls nothing.
    Says(&'static str),
    /// Answers with this status and body, and asks for no wait.
    Raw(u16, String),
    /// Never answers.
    Hangs,
}

/// One call.
pub fn call(name: &'static str, arguments: Value) -> Turn {
    Turn::Calls(vec![(name, arguments)])
}

/// A call on the control whose line holds a text.
pub fn on(name: &'static str, control: &str) -> Turn {
    call(name, json!({ "ref": format!("@{control}") }))
}

/// The same with a value.
pub fn set(name: &'static str, control: &str, value: &str) -> Turn {
    call(name, json!({ "ref": format!("@{control}"), "value": value }))
}

/// A call of `browser_open`.
pub fn open(url: &str) -> Turn {
    call("browser_open", json!({ "url": url }))
}

#[derive(Debug, Default)]
struct Script {
    turns: VecDeque<Turn>,
    asked: Vec<Value>,
    keys: Vec<String>,
}

/// A model that takes its turns in order, and answers 400 once they are used up.
#[derive(Debug)]
pub struct Model {
    /// Its server.
    pub server: Server,
    script: Arc<Mutex<Script>>,
}

impl Model {
    /// Starts serving.
    pub async fn start(turns: impl IntoIterator<Item = Turn>) -> io::Result<Self> {
        let script = Arc::new(Mutex::new(Script {
            turns: turns.into_iter().collect(),
            ..Script::default()
        }));
        let router = Router::new().route("/v1/chat/completions", post(answer));
        Ok(Self { server: Server::start(router.with_state(Arc::clone(&script))).await?, script })
    }

    /// Adds turns to the script.
    pub fn then(&self, turns: impl IntoIterator<Item = Turn>) {
        self.script.lock().turns.extend(turns);
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        self.server.url("/v1")
    }

    /// The body of each request so far.
    pub fn asked(&self) -> Vec<Value> {
        self.script.lock().asked.clone()
    }

    /// The `Authorization` header of each.
    pub fn keys(&self) -> Vec<String> {
        self.script.lock().keys.clone()
    }

    /// The tools' answers in the last request.
    pub fn results(&self) -> Vec<String> {
        self.asked().last().map(results_in).unwrap_or_default()
    }
}

fn results_in(request: &Value) -> Vec<String> {
    let messages = request["messages"].as_array().into_iter().flatten();
    messages
        .filter(|message| message["role"] == "tool")
        .filter_map(|message| message["content"].as_str().map(str::to_owned))
        .collect()
}

/// The ref on the first line that holds a text, in the latest of these snapshots that has one.
/// `Oslo >> Edit` is the first "Edit" after "Oslo".
pub fn ref_of(snapshots: &[String], text: &str) -> Option<String> {
    let (context, text) = text.split_once(" >> ").unwrap_or(("", text));
    let lines = snapshots
        .iter()
        .rev()
        .flat_map(|snapshot| snapshot.lines().skip_while(|line| !line.contains(context)));
    let after =
        lines.filter(|line| line.contains(text)).find_map(|line| line.split_once("[ref="))?.1;
    Some(after.split_once(']')?.0.to_owned())
}

/// A text with each `{name}` replaced by what a line `name: value` of the first message gives.
fn with_params(text: &str, request: &Value) -> String {
    let told = request["messages"][1]["content"].as_str().unwrap_or_default().lines();
    told.filter_map(|line| line.split_once(": "))
        .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
}

/// A call of `finish_step` that reports success.
pub fn finish() -> Turn {
    call("finish_step", json!({ "success": true, "summary": "Done" }))
}

async fn answer(
    State(script): State<Arc<Mutex<Script>>>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let request: Value = serde_json::from_str(&body).unwrap_or_default();
    let (turn, number) = {
        let mut script = script.lock();
        script.asked.push(request.clone());
        script.keys.extend(
            headers.get("authorization").and_then(|key| key.to_str().ok()).map(str::to_owned),
        );
        (script.turns.pop_front(), script.asked.len())
    };
    let message = match turn {
        None => return (StatusCode::BAD_REQUEST, "the script has ended").into_response(),
        Some(Turn::Hangs) => std::future::pending().await,
        Some(Turn::Raw(status, body)) => {
            return (
                StatusCode::from_u16(status).unwrap_or_default(),
                [("retry-after", "0")],
                body,
            )
                .into_response();
        }
        Some(Turn::Says(text)) => json!({ "role": "assistant", "content": text }),
        Some(Turn::Calls(calls)) => {
            let first = request["messages"][1]["content"].as_str().map(str::to_owned);
            let results: Vec<_> = first.into_iter().chain(results_in(&request)).collect();
            let each = calls.into_iter().enumerate().map(|(at, (name, mut arguments))| {
                for text in arguments.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
                    *text = text.as_str().map_or(text.clone(), |text| with_params(text, &request).into());
                }
                for key in ["ref", "to"] {
                    if let Some(text) = arguments[key].as_str().and_then(|text| text.strip_prefix('@')) {
                        arguments[key] = ref_of(&results, text).unwrap_or(format!("no line has {text}")).into();
                    }
                }
                json!({ "id": format!("c{number}-{at}"), "type": "function", "function": { "name": name, "arguments": arguments.to_string() } })
            });
            json!({ "role": "assistant", "content": null, "tool_calls": each.collect::<Vec<_>>() })
        }
    };
    let usage = json!({ "total_tokens": 2050 });
    if request["stream"] != true {
        return axum::Json(json!({ "choices": [{ "message": message }], "usage": usage }))
            .into_response();
    }
    let chunks =
        [json!({ "choices": [{ "delta": message }] }), json!({ "choices": [], "usage": usage })];
    let events = format!("data: {}\n\ndata: {}\n\ndata: [DONE]\n\n", chunks[0], chunks[1]);
    ([("content-type", "text/event-stream")], events).into_response()
}
