//! The client against a scripted server.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use e2e_llm::{Client, Endpoint, LlmError, Message, Reply, Tool};
use e2e_testbed::model::{Model, Turn, call};
use serde_json::{Value, json};

const KEY: &str = "sk-test-0123456789";

fn endpoint(url: &str) -> Endpoint {
    let mut endpoint = Endpoint::new(url, "small");
    endpoint = endpoint.with_key(KEY);
    endpoint.patience.first_wait = Duration::ZERO;
    endpoint
}

async fn ask(client: &Client, messages: &[Message]) -> Result<Reply, LlmError> {
    let tool = Tool {
        name: "go".into(),
        description: "Goes".into(),
        parameters: json!({"type": "object"}),
    };
    client.complete(messages, &[tool]).await
}

fn raw(status: u16, body: Value) -> Turn {
    Turn::Raw(status, body.to_string())
}

#[tokio::test]
async fn a_request_holds_only_what_every_provider_takes_and_what_the_settings_add() {
    let model = Model::start([call("go", json!({"to": "北京"}))]).await.unwrap();
    let mut endpoint = endpoint(&format!("{}/chat/completions/", model.url()));
    endpoint.extra_body =
        json!({"enable_thinking": false, "model": "other"}).as_object().unwrap().clone();
    let client = Client::new(endpoint).unwrap();
    let reply = ask(&client, &[Message::user("Hello")]).await.unwrap();
    assert_eq!(reply.calls[0].arguments, Ok(json!({"to": "北京"})));
    assert_eq!(
        model.asked(),
        [json!({
            "enable_thinking": false, "model": "small", "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role": "user", "content": "Hello"}],
            "tools": [{"type": "function", "function": {"name": "go", "description": "Goes", "parameters": {"type": "object"}}}],
        })]
    );
    assert_eq!(model.keys(), [format!("Bearer {KEY}")]);
    assert_eq!((client.usage().calls, client.usage().tokens), (1, 2050));
    assert!(!format!("{client:?}").contains(KEY));
}

#[tokio::test]
async fn a_message_goes_back_whole_but_for_arguments_that_were_cut_short() {
    let message = |arguments: &str| {
        let call = json!({"id": "a", "type": "function", "extra_content": {"signature": "x"}, "function": {"name": "go", "arguments": arguments}});
        json!({"role": "assistant", "content": null, "reasoning_content": "Hm", "tool_calls": [call]})
    };
    let cut =
        json!({"choices": [{"finish_reason": "length", "message": message("{\"to\": \"Li")}]});
    let model = Model::start([raw(200, cut), Turn::Says("Done")]).await.unwrap();
    let client = Client::new(endpoint(&model.url())).unwrap();
    let reply = ask(&client, &[]).await.unwrap();
    assert!(reply.calls[0].arguments.as_ref().unwrap_err().contains("cut short"));
    assert_eq!(ask(&client, &[reply.message]).await.unwrap().text, "Done");
    assert_eq!(model.asked()[1]["messages"][0], message("{}"));
}

#[tokio::test]
async fn each_class_of_error_is_tried_as_often_as_it_deserves() {
    let error = |code: Value, message: &str| json!({"error": {"code": code, "message": message}});
    let cases = [
        (
            raw(400, error(json!(null), "Unknown field")),
            1,
            "refused the request: 400 \"Unknown field\"",
        ),
        (raw(400, json!([error(json!(400), "Bad name")])), 1, "400 \"Bad name\""),
        (
            raw(400, error(json!("context_length_exceeded"), "Too much")),
            1,
            "too long for the model",
        ),
        (
            raw(401, error(json!(1002), &format!("Wrong key {KEY}"))),
            1,
            "refused the key: 401 \"Wrong key ***\"",
        ),
        (raw(402, error(json!(null), "Insufficient Balance")), 1, "no credit"),
        (
            raw(404, json!({"error": "model 'small' not found"})),
            1,
            "404 \"model 'small' not found\"",
        ),
        (raw(429, error(json!("insufficient_quota"), "Check your plan")), 1, "no credit"),
        (
            raw(429, error(json!("insufficient_quota"), "Allocated quota exceeded")),
            6,
            "limiting the rate",
        ),
        (
            raw(
                429,
                error(
                    json!("rate_limit_exceeded"),
                    "Request too large for small on tokens per min",
                ),
            ),
            1,
            "too long",
        ),
        (Turn::Raw(200, "data: {\"choices\": []}\n\n".into()), 3, "broke off"),
        (raw(429, json!({})), 6, "limiting the rate"),
        (
            Turn::Raw(502, "<h1>Bad\n gateway</h1>".into()),
            3,
            "unavailable: 502 \"<h1>Bad gateway</h1>\"",
        ),
        (raw(200, error(json!(503), "Upstream is down")), 3, "unavailable: 503"),
        (raw(200, error(json!("bad_input"), "No")), 1, "refused the request"),
        (Turn::Raw(200, "<html>Welcome</html>".into()), 1, "not a chat completion"),
        (raw(200, json!({"choices": []})), 1, "not a chat completion"),
    ];
    for (turn, tries, words) in cases {
        let model = Model::start(vec![turn; 9]).await.unwrap();
        let client = Client::new(endpoint(&model.url())).unwrap();
        let error = ask(&client, &[]).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!((model.asked().len(), client.usage().calls), (tries, 0), "{error}");
    }
}

#[tokio::test]
async fn a_timeout_an_outage_and_a_rate_limit_are_outlasted() {
    let turns = [Turn::Hangs, raw(500, json!({})), raw(429, json!({})), Turn::Says("At last")];
    let model = Model::start(turns).await.unwrap();
    let mut endpoint = endpoint(&model.url());
    endpoint.patience.timeout = Duration::from_secs(2);
    assert_eq!(ask(&Client::new(endpoint).unwrap(), &[]).await.unwrap().text, "At last");
}

#[tokio::test]
async fn the_preflight_costs_no_call_and_minds_only_what_would_stop_one() {
    let model = Model::start([]).await.unwrap();
    let client = Client::new(endpoint(&model.url())).unwrap();
    client.preflight().await.unwrap();
    assert_eq!(model.server.requests(), ["GET /v1/models"]);

    // The port stays ours, and takes no connection.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed =
        Client::new(endpoint(&format!("http://{}", socket.local_addr().unwrap()))).unwrap();
    assert!(matches!(closed.preflight().await, Err(LlmError::Unavailable(_))));
}

#[tokio::test]
async fn a_field_that_a_provider_refuses_is_changed_once_and_for_all() {
    let refusals = [
        (
            "Function tools with reasoning_effort are not supported for small",
            "reasoning_effort",
            json!("none"),
        ),
        ("Extra inputs are not permitted: stream_options", "stream_options", Value::Null),
        ("Your organization must be verified to stream this model", "stream", json!(false)),
    ];
    for (words, field, value) in refusals {
        let refusal = raw(400, json!({"error": {"message": words}}));
        let model = Model::start([refusal.clone(), Turn::Says("Yes"), refusal]).await.unwrap();
        let client = Client::new(endpoint(&model.url())).unwrap();
        assert_eq!(ask(&client, &[]).await.unwrap().text, "Yes");
        assert!(matches!(ask(&client, &[]).await, Err(LlmError::Rejected(_))));
        let sent = Vec::from_iter(model.asked().iter().map(|request| request[field] == value));
        assert_eq!(sent, [false, true, true], "{field}");
    }
}

#[tokio::test]
async fn a_reply_may_take_longer_than_the_limit_on_silence() {
    let slowly = async || {
        let pieces = futures::stream::unfold(0, async |sent| {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let choice =
                json!({"delta": {"content": "a"}, "finish_reason": (sent == 29).then_some("stop")});
            (sent < 30).then(|| {
                (
                    std::io::Result::Ok(format!("data: {}\n\n", json!({"choices": [choice]}))),
                    sent + 1,
                )
            })
        });
        axum::body::Body::from_stream(pieces)
    };
    let router = axum::Router::new().route("/chat/completions", axum::routing::post(slowly));
    let server = e2e_testbed::Server::start(router).await.unwrap();
    let mut endpoint = endpoint(&server.url(""));
    endpoint.patience.timeout = Duration::from_secs(2);
    assert_eq!(ask(&Client::new(endpoint).unwrap(), &[]).await.unwrap().text, "a".repeat(30));
}
