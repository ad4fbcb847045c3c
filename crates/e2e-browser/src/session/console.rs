//! Exceptions and console errors, from the browser's events.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::network::MAX_REQUESTS;
use super::tracker::{State, push_bounded};
use super::{Request, RequestKind, ScriptError};
use crate::connection::Event;

const MAX_MESSAGE: usize = 500;
const MAX_REPEATS: usize = 5;
/// An error this soon after a request was stopped may be the page's reaction to that.
const REACTION_TIME: Duration = Duration::from_secs(2);

pub(super) fn on_event(state: &mut State, name: &str, channel: &str, event: &Event) {
    let params = &event.params;
    match name {
        "exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let message = match &details["exception"] {
                Value::Null => event.text("/exceptionDetails/text").to_owned(),
                thrown => words_for(thrown),
            };
            if state.is_rejection_of_a_stopped_request(channel, &message) {
                return;
            }
            let error = script_error(state, channel, &message, details);
            state.trace_message("exception", || error.message.clone());
            // One error that repeats must not crowd out the others.
            if state.journal.exceptions.iter().filter(|known| **known == error).count()
                >= MAX_REPEATS
            {
                return;
            }
            push_bounded(&mut state.journal.exceptions, error);
            push_bounded(
                &mut state.exception_ids,
                (channel.to_owned(), details["exceptionId"].clone()),
            );
        }
        // A rejection that gets its handler late was not unhandled after all.
        "exceptionRevoked" => {
            let revoked = (channel.to_owned(), params["exceptionId"].clone());
            let at = state.exception_ids.iter().rposition(|id| *id == revoked);
            if let Some(at) = at.filter(|at| *at < state.journal.exceptions.len()) {
                state.exception_ids.remove(at);
                state.journal.exceptions.remove(at);
            }
        }
        "consoleAPICalled" => {
            let arguments = || params["args"].as_array().into_iter().flatten();
            let text = || Vec::from_iter(arguments().map(words_for)).join(" ");
            state.trace_message(event.text("/type"), || first_line(&text()));
            if event.text("/type") == "error" {
                let error = script_error(state, channel, &text(), params);
                push_bounded(&mut state.journal.console_errors, error);
            }
        }
        _ => {}
    }
}

/// The browser says only in its log that it will not run a script or apply a stylesheet that it has
/// fetched, as when a server answers every unknown path with its home page.
pub(super) fn on_log_entry(state: &mut State, event: &Event) {
    let (text, source) = (event.text("/entry/text"), event.text("/entry/url"));
    let is_about = |request: &&mut Request| {
        matches!(request.kind, RequestKind::Script | RequestKind::Stylesheet)
            && [&request.url, request.as_sent().1].iter().any(|url| {
                text.contains(&format!("'{url}'"))
                    || (text.contains("module") && source == url.as_str())
            })
    };
    let why = match text {
        _ if event.text("/entry/level") != "error" => return,
        _ if text.contains("Content Security Policy") => return on_forbidden(state, text),
        _ if text.contains("MIME type") => {
            "its content type is not that of a script or a stylesheet"
        }
        _ if text.contains("'integrity' attribute") => "it does not match its integrity hash",
        _ => return,
    };
    if let Some(request) = state.journal.requests.iter_mut().rfind(is_about) {
        request.error.get_or_insert(format!("the browser refused it, because {why}"));
    }
}

/// A request that the page's content security policy forbids is never sent, and may have no other event.
fn on_forbidden(state: &mut State, text: &str) {
    let (what, rest) = text.split_once('\'').unwrap_or_default();
    let url = rest.split('\'').next().and_then(|url| url.parse::<Url>().ok());
    let kind = match what.to_lowercase() {
        what if what.contains("script") => Some(RequestKind::Script),
        what if what.contains("stylesheet") => Some(RequestKind::Stylesheet),
        what if what.contains("connect") => Some(RequestKind::Data),
        _ => None,
    };
    let has_room = state.journal.requests.len() < MAX_REQUESTS;
    let is_enforced = !text.to_lowercase().replace('-', " ").contains("report only");
    if let Some((url, kind)) = url.zip(kind).filter(|_| is_enforced && has_room) {
        let why = "the browser refused it, because the page's content security policy forbids it";
        let request = Request::new("GET".to_owned(), url, kind);
        state.journal.requests.push(Request {
            ended: true,
            error: Some(why.to_owned()),
            ..request
        });
    } else {
        let error = ScriptError {
            message: first_line(text),
            script: None,
            document: None,
            after_block: false,
        };
        push_bounded(&mut state.journal.console_errors, error);
    }
}

fn script_error(state: &State, channel: &str, message: &str, details: &Value) -> ScriptError {
    let url = |value: Option<&Value>| value?.as_str()?.parse::<Url>().ok();
    let context = (channel.to_owned(), details["executionContextId"].as_i64().unwrap_or_default());
    let frame = state.contexts.get(&context).and_then(|frame| state.frames.get(frame));
    ScriptError {
        message: first_line(message),
        script: url(details.get("url"))
            .or_else(|| url(details.pointer("/stackTrace/callFrames/0/url"))),
        document: frame.and_then(|frame| frame.url.parse().ok()),
        after_block: state.last_block.is_some_and(|when| when.elapsed() < REACTION_TIME),
    }
}

/// A thrown or logged value in words. Many libraries throw plain objects.
fn words_for(value: &Value) -> String {
    let properties = value.pointer("/preview/properties").and_then(Value::as_array);
    match (&value["value"], value["description"].as_str(), properties) {
        (Value::String(text), ..) => text.clone(),
        (_, Some(class), Some(properties)) if value["subtype"] != "error" => {
            let field = |each: &Value| {
                Some(format!("{}: {}", each["name"].as_str()?, each["value"].as_str()?))
            };
            format!(
                "{class} {{{}}}",
                properties.iter().filter_map(field).collect::<Vec<_>>().join(", ")
            )
        }
        (_, Some(description), _) => description.to_owned(),
        (Value::Null, ..) => "undefined".to_owned(),
        (other, ..) => other.to_string(),
    }
}

pub(super) fn first_line(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(MAX_MESSAGE) {
        // Masking recognises the first part of a secret only if an ellipsis marks the cut.
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
