//! Sending requests, retrying those that may yet pass, and counting.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{RequestBuilder, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value, json};
use url::{Host, Url};

use crate::provider_error::{asked_wait, classify};
use crate::stream::{assembled, is_a_stream};
use crate::{LlmError, Message, Reply, Tool};

const COMPLETIONS: &str = "/chat/completions";
/// A stream spends some 200 bytes on each token.
const MOST_BYTES: usize = 32 << 20;
/// A server that only says "still here" is given up on after this, or after the limit on silence if that is longer.
const LONGEST_REPLY: Duration = Duration::from_secs(30 * 60);

/// Where a model is. The `Debug` form shows only its name, since the address may hold a key too.
#[derive(Clone)]
#[non_exhaustive]
pub struct Endpoint {
    /// What `/chat/completions` is appended to, unless it ends so already.
    pub base_url: String,
    /// The model's name.
    pub model: String,
    /// Local servers need none.
    api_key: Option<SecretString>,
    /// Fields that are added to each request. No temperature or token limit is sent otherwise, since
    /// some models refuse each.
    pub extra_body: Map<String, Value>,
    /// How many tokens the model can read at once, if that is known.
    pub context_tokens: Option<usize>,
    /// Whether it may be sent screenshots.
    pub has_vision: bool,
    /// How long to wait, and how often to try.
    #[doc(hidden)]
    pub patience: Patience,
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Endpoint").field("model", &self.model).finish_non_exhaustive()
    }
}

/// How long to wait, and how often to try.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Patience {
    /// How long the server may be silent, before its reply or within it: 120 s.
    pub timeout: Duration,
    /// Further tries after a server error, a timeout or a broken connection: 2.
    pub retries: u32,
    /// Further tries after a 429: 5.
    pub rate_retries: u32,
    /// The first wait where the server names none: 1 s. It doubles each time.
    pub first_wait: Duration,
    /// A server that asks for a longer wait than this is given up on: 120 s.
    pub longest_wait: Duration,
}

/// What has been asked of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The replies that it gave.
    pub calls: u64,
    /// The tokens sent and received, as the provider counts them.
    pub tokens: u64,
}

/// A model. Clones share one count of its use.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    endpoint: Arc<Endpoint>,
    calls: Arc<AtomicU64>,
    tokens: Arc<AtomicU64>,
    /// The fields that the provider's refusals have asked for. `null` leaves one out.
    learned: Arc<Mutex<Map<String, Value>>>,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Client").field(&self.endpoint).finish()
    }
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Endpoint {
    /// An endpoint with no key.
    pub fn new(base_url: &str, model: &str) -> Self {
        let patience = Patience {
            timeout: Duration::from_secs(120),
            retries: 2,
            rate_retries: 5,
            first_wait: Duration::from_secs(1),
            longest_wait: Duration::from_secs(120),
        };
        let (base_url, model) = (base_url.to_owned(), model.to_owned());
        Self {
            base_url,
            model,
            api_key: None,
            extra_body: Map::new(),
            context_tokens: None,
            has_vision: false,
            patience,
        }
    }

    /// The same with an API key.
    pub fn with_key(self, key: impl Into<String>) -> Self {
        Self { api_key: Some(key.into().into()), ..self }
    }

    /// The same with these fields added to each request.
    pub fn with_extra_body(self, extra_body: Map<String, Value>) -> Self {
        Self { extra_body, ..self }
    }
}

impl Client {
    /// Checks the settings. Nothing is sent yet.
    pub fn new(endpoint: Endpoint) -> Result<Self, LlmError> {
        let wrong = |text: &str| LlmError::Settings(text.to_owned());
        let base = Url::parse(endpoint.base_url.trim())
            .ok()
            .filter(|url| url.scheme().starts_with("http") && url.has_host());
        let base = base.ok_or_else(|| {
            wrong("llm.baseUrl is not a URL. Write one such as https://api.example.com/v1")
        })?;
        let mut headers = HeaderMap::new();
        if let Some(key) = &endpoint.api_key {
            let value = HeaderValue::from_str(&format!("Bearer {}", key.expose_secret()));
            let mut value = value.map_err(|_| {
                wrong("llm.apiKey holds a character that no header can. Copy it again")
            })?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        // It fails only when the process has chosen a provider already.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder()
            .default_headers(headers)
            .user_agent(concat!("agent-e2e/", env!("CARGO_PKG_VERSION")))
            // A redirect would take the conversation to a host that the user did not name.
            .redirect(redirect::Policy::none())
            .read_timeout(endpoint.patience.timeout)
            .timeout(LONGEST_REPLY.max(endpoint.patience.timeout));
        let http = if is_loopback(&base) { http.no_proxy().tls_certs_only([]) } else { http };
        let http = if e2e_store::is_proxy_exception(&base) { http.no_proxy() } else { http };
        let http = http.build().map_err(|error| LlmError::Unavailable(innermost(&error)))?;
        Ok(Self {
            http,
            base,
            endpoint: Arc::new(endpoint),
            calls: Arc::default(),
            tokens: Arc::default(),
            learned: Arc::default(),
        })
    }

    /// The model's name.
    pub fn model(&self) -> &str {
        &self.endpoint.model
    }

    /// Where it is, and what it can do.
    #[doc(hidden)]
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// What has been asked of it so far.
    #[doc(hidden)]
    pub fn usage(&self) -> Usage {
        Usage { calls: self.calls.load(Relaxed), tokens: self.tokens.load(Relaxed) }
    }

    /// Checks, at no cost in tokens, that the provider answers and does not refuse the key.
    #[doc(hidden)]
    pub async fn preflight(&self) -> Result<(), LlmError> {
        let answer = self.send(self.http.get(self.url_of("/models"))).await?;
        // Not every provider lists its models, and not every key may ask.
        let is_about_scopes = ["scope", "permission"].iter().any(|word| answer.text.contains(word));
        let wants_another_header = self.base.host_str() == Some("api.anthropic.com");
        match answer.status {
            401 if !is_about_scopes && !wants_another_header => Err(classify(401, &answer.text)),
            _ => Ok(()),
        }
    }

    /// Asks for the next message of a conversation.
    #[doc(hidden)]
    pub async fn complete(&self, messages: &[Message], tools: &[Tool]) -> Result<Reply, LlmError> {
        let Patience { mut retries, mut rate_retries, first_wait: mut usual, longest_wait, .. } =
            self.endpoint.patience;
        loop {
            let body = self.request_body(messages, tools);
            let request =
                self.http.post(self.url_of(COMPLETIONS)).header(CONTENT_TYPE, "application/json");
            let (error, asked) = match self.send(request.body(body.to_string())).await {
                Ok(answer) => match self.reply_in(&answer, tools) {
                    Ok(reply) => return Ok(reply),
                    Err(LlmError::Rejected(_)) if self.adapt(&body, &answer.text) => continue,
                    Err(error) => (error, asked_wait(&answer.headers, &answer.text)),
                },
                Err(error) => (error, None),
            };
            let left = match error {
                LlmError::RateLimited(_) => &mut rate_retries,
                LlmError::Unavailable(_) => &mut retries,
                _ => return Err(error),
            };
            let wait = asked.unwrap_or(usual);
            if *left == 0 || wait > longest_wait {
                return Err(error);
            }
            (*left, usual) = (*left - 1, usual.saturating_mul(2));
            tokio::time::sleep(wait).await;
        }
    }

    fn request_body(&self, messages: &[Message], tools: &[Tool]) -> Value {
        let mut body = Map::from_iter([("stream".to_owned(), json!(true))]);
        // Without this, a stream does not say how many tokens it took.
        body.insert("stream_options".to_owned(), json!({ "include_usage": true }));
        body.extend(self.learned.lock().clone());
        body.extend(self.endpoint.extra_body.clone());
        if body["stream"] != true || body["stream_options"].is_null() {
            body.shift_remove("stream_options");
        }
        let mut body = Value::Object(body);
        body["model"] = self.model().into();
        body["messages"] = messages.iter().map(|message| message.0.clone()).collect();
        if !tools.is_empty() {
            body["tools"] = tools.iter().map(Tool::to_json).collect();
        }
        body
    }

    /// Changes a field that a refusal names, for all later requests, unless the user has set it. Says
    /// whether the request that was `sent` is worth another try.
    fn adapt(&self, sent: &Value, refusal: &str) -> bool {
        let words =
            Vec::from_iter(refusal.split(|sign: char| !sign.is_alphanumeric() && sign != '_'));
        let names =
            |wanted: &[&str]| words.iter().any(|word| wanted.contains(&&*word.to_lowercase()));
        let (field, value) = match () {
            // Some of OpenAI's models take tools on this API only if they do not reason.
            () if names(&["reasoning_effort"]) && sent["tools"].is_array() => {
                ("reasoning_effort", json!("none"))
            }
            () if names(&["stream_options", "include_usage"]) => ("stream_options", Value::Null),
            () if names(&["stream", "streaming"]) => ("stream", json!(false)),
            () => return false,
        };
        let is_new = sent[field] != value && !self.endpoint.extra_body.contains_key(field);
        self.learned.lock().extend(is_new.then(|| (field.to_owned(), value)));
        is_new
    }

    fn reply_in(&self, answer: &Answer, tools: &[Tool]) -> Result<Reply, LlmError> {
        let body = match answer.status {
            300.. => Value::Null,
            _ if is_a_stream(&answer.text) => assembled(&answer.text)?,
            _ => serde_json::from_str(&answer.text).unwrap_or_default(),
        };
        let reply = Reply::read(&body, tools, self.calls.load(Relaxed) + 1);
        let reply = reply.ok_or_else(|| classify(answer.status, &answer.text))?;
        let count = |name: &str| body["usage"][name].as_u64().unwrap_or_default();
        let parts = count("prompt_tokens").saturating_add(count("completion_tokens"));
        self.calls.fetch_add(1, Relaxed);
        self.tokens.fetch_add(count("total_tokens").max(parts), Relaxed);
        Ok(reply)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Answer, LlmError> {
        let broken = |error: reqwest::Error| {
            let origin = self.base.origin().ascii_serialization();
            LlmError::Unavailable(match error.is_timeout() {
                true => {
                    format!(
                        "{origin} was silent for {:?}; llm.timeoutSeconds gives a slow model longer",
                        self.endpoint.patience.timeout
                    )
                }
                false => format!("{origin} gave no answer ({})", innermost(&error.without_url())),
            })
        };
        let mut response = request.send().await.map_err(broken)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MOST_BYTES {
                return Err(LlmError::Malformed(format!(
                    "it is larger than {} MiB",
                    MOST_BYTES >> 20
                )));
            }
        }
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        // Providers quote a key that they refuse. A short one, such as "none", is no secret.
        if let Some(key) = self
            .endpoint
            .api_key
            .as_ref()
            .map(ExposeSecret::expose_secret)
            .filter(|key| key.len() >= 8)
        {
            text = text.replace(key, "***");
        }
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), text })
    }

    /// A query in the base URL stays, as Azure's `api-version` must.
    fn url_of(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}{path}",
            self.base.path().trim_end_matches('/').trim_end_matches(COMPLETIONS)
        ));
        url
    }
}

fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http"
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            other => other == Some(Host::Domain("localhost")),
        }
}

fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
