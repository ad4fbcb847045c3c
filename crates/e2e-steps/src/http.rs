//! Sends one request, once, and reads its answer.

use std::collections::HashMap;
use std::error::Error;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use e2e_assert::Response;
use e2e_config::SiteConfig;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder, multipart};
use serde_json::Value;
use url::Url;

use crate::outgoing::{Payload, PreparedRequest};

/// The largest answer that is read.
const MAX_ANSWER_BYTES: usize = 32 << 20;

/// The connections of `request` steps. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Http {
    clients: Arc<Mutex<HashMap<Route, Client>>>,
    keeps_text: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    /// As in a browser, this machine and the system's exceptions are not reached through a company's proxy.
    is_direct: bool,
    /// Plain HTTP needs no trusted roots, which are slow to load and missing in some containers.
    verifies: bool,
}

/// Why there is no answer.
pub(crate) enum SendError {
    /// The step itself is at fault, and nothing was sent.
    Invalid(String),
    /// No connection was made.
    Unreachable(String),
    /// The server may have acted on it.
    Lost(String),
    TooLarge,
}

impl Http {
    /// Connections whose answers are not read as JSON, for a caller that has limits of its own.
    pub fn keeping_text() -> Self {
        Self { keeps_text: true, ..Self::default() }
    }

    /// Posts JSON to an address that is not the site's. The error says why there is no answer.
    pub async fn post_json(
        &self,
        url: &Url,
        body: &Value,
        limit: Duration,
    ) -> Result<Response, String> {
        let payload = Payload::Text { media_type: "application/json", text: body.to_string() };
        let (method, url, headers) = ("POST".to_owned(), url.clone(), Vec::new());
        let outgoing = PreparedRequest { method, url, headers, payload, shown: Value::Null };
        let settings =
            SiteConfig::default().with_navigation_timeout_ms(limit.as_millis().try_into().ok());
        self.send(&outgoing, &settings).await.map_err(|error| error.reason())
    }

    pub(crate) async fn send(
        &self,
        outgoing: &PreparedRequest,
        site: &SiteConfig,
    ) -> Result<Response, SendError> {
        let client = self
            .client(&outgoing.url, site)
            .map_err(|error| SendError::Unreachable(cause(&error)))?;
        let request = build(&client, outgoing).map_err(SendError::Invalid)?;
        let lost = |error: reqwest::Error| match error {
            _ if error.is_builder() => SendError::Invalid(cause(&error)),
            _ if error.is_connect() => SendError::Unreachable(cause(&error)),
            _ if error.is_timeout() => {
                SendError::Lost(format!("waited {} ms", site.navigation_timeout().as_millis()))
            }
            _ => SendError::Lost(cause(&error)),
        };
        let mut answer = request.timeout(site.navigation_timeout()).send().await.map_err(lost)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(lost)? {
            bytes.extend(chunk);
            if bytes.len() > MAX_ANSWER_BYTES {
                return Err(SendError::TooLarge);
            }
        }
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        let headers = answer.headers().iter().map(header).collect();
        let response =
            Response { status: answer.status().as_u16(), headers, body: Default::default() };
        let media_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
        let label =
            media_type.split_once("charset=").map_or("", |(_, label)| label.trim_matches('"'));
        let encoding =
            encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
        let bytes = unpacked(bytes, &response.header("content-encoding").unwrap_or_default())?;
        let text = encoding.decode(&bytes).0;
        let json = (!self.keeps_text).then(|| serde_json::from_str(&text).ok()).flatten();
        Ok(Response { body: json.unwrap_or_else(|| text.into()), ..response })
    }

    fn client(&self, url: &Url, site: &SiteConfig) -> reqwest::Result<Client> {
        let is_direct = e2e_config::is_this_machine(url) || e2e_store::is_proxy_exception(url);
        let is_plain = url.scheme() == "http";
        let route = Route { is_direct, verifies: !is_plain && !site.ignore_certificate_errors };
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        e2e_browser::prepare_tls();
        let builder = Client::builder()
            .user_agent(concat!("agent-e2e/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .tls_danger_accept_invalid_certs(!route.verifies);
        let client = if is_direct { builder.no_proxy() } else { builder }.build()?;
        Ok(clients.entry(route).or_insert(client).clone())
    }
}

impl SendError {
    pub(crate) fn reason(&self) -> String {
        match self {
            Self::Invalid(why) => why.clone(),
            Self::Unreachable(why) | Self::Lost(why) => format!("gave no response ({why})"),
            Self::TooLarge => format!("answered with more than {} MiB", MAX_ANSWER_BYTES >> 20),
        }
    }
}

/// The client's own unpacking is not used, since it hides `Content-Encoding` and `Content-Length`
/// from assertions.
fn unpacked(bytes: Vec<u8>, encoding: &str) -> Result<Vec<u8>, SendError> {
    let reader: Box<dyn Read> = match encoding.trim().to_ascii_lowercase().as_str() {
        _ if bytes.is_empty() => return Ok(bytes),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&bytes[..])),
        "deflate" => Box::new(ZlibDecoder::new(&bytes[..])),
        _ => return Ok(bytes),
    };
    let mut plain = Vec::new();
    let read = reader.take(MAX_ANSWER_BYTES as u64 + 1).read_to_end(&mut plain);
    read.map_err(|error| SendError::Lost(format!("its {encoding} data is damaged: {error}")))?;
    if plain.len() > MAX_ANSWER_BYTES { Err(SendError::TooLarge) } else { Ok(plain) }
}

/// Of several headers with one name the last counts, and an empty one takes the others away.
fn build(client: &Client, outgoing: &PreparedRequest) -> Result<RequestBuilder, String> {
    let mut headers = HeaderMap::new();
    let media_type = match &outgoing.payload {
        Payload::Text { media_type, .. } => Some(*media_type),
        Payload::File(file) => {
            Some(file.media_type.as_deref().unwrap_or("application/octet-stream"))
        }
        _ => None,
    };
    if let Some(media_type) = media_type {
        let value =
            media_type.parse().map_err(|_| format!("{media_type:?} is not a media type"))?;
        headers.insert(CONTENT_TYPE, value);
    }
    headers.insert("accept", HeaderValue::from_static("application/json, */*;q=0.8"));
    for (name, value) in &outgoing.headers {
        let key: HeaderName =
            name.parse().map_err(|_| format!("{name:?} is not a header's name"))?;
        let value = HeaderValue::from_bytes(value.as_bytes())
            .map_err(|_| format!("the header {name} holds a line break or a control character"))?;
        drop(if value.is_empty() { headers.remove(key) } else { headers.insert(key, value) });
    }
    let method = outgoing.method.parse().map_err(|_| "that is not an HTTP method")?;
    let request = client.request(method, outgoing.url.clone());
    Ok(match &outgoing.payload {
        Payload::Text { text, .. } => request.headers(headers).body(text.clone()),
        Payload::File(file) => request.headers(headers).body(file.content.clone()),
        // Some servers refuse a write that does not state its length.
        Payload::None if ["POST", "PUT", "PATCH"].contains(&&*outgoing.method) => {
            request.headers(headers).header("content-length", 0)
        }
        Payload::None => request.headers(headers),
        Payload::Parts(parts) => {
            // The multipart encoder sets the content type, since only it knows the parts' boundary.
            headers.remove(CONTENT_TYPE);
            let mut form = multipart::Form::new().percent_encode_noop();
            for part in parts {
                let inert =
                    |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
                let mut built = multipart::Part::bytes(part.content.clone());
                if let Some(filename) = &part.filename {
                    built = built.file_name(inert(filename));
                }
                if let Some(media_type) = &part.media_type {
                    built = built
                        .mime_str(media_type)
                        .map_err(|_| format!("{media_type:?} is not a media type"))?;
                }
                form = form.part(inert(&part.name), built);
            }
            request.headers(headers).multipart(form)
        }
    })
}

/// The innermost cause, since the outer ones only repeat the URL.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
