//! Requests as an HTTP Archive 1.2, without bodies, cookies or other secrets.

use e2e_browser::Request;
use serde_json::{Value, json};

const SECRET_NAMES: [&str; 10] = [
    "auth",
    "authorization",
    "password",
    "token",
    "csrf",
    "xsrf",
    "key",
    "secret",
    "session",
    "signature",
];

pub(crate) fn names_a_secret(name: &str) -> bool {
    e2e_secrets::is_secret_name(name)
        || e2e_vocabulary::words_of(name)
            .iter()
            .any(|word| SECRET_NAMES.iter().any(|secret| word.ends_with(secret)))
}

/// An address with stars for each field of its query whose name says that it is a secret.
pub fn without_secret_fields(address: &str) -> String {
    let Some((path, query)) = address.split_once('?') else { return address.to_owned() };
    let hide = |field: &str| match field.split_once('=') {
        Some((name, _)) if names_a_secret(name) => format!("{name}=***"),
        _ => field.to_owned(),
    };
    format!("{path}?{}", Vec::from_iter(query.split('&').map(hide)).join("&"))
}

/// The archive of those requests whose headers the session has kept. `mask` hides the secrets that are known.
pub fn archive(requests: &[Request], mask: &dyn Fn(&str) -> String) -> Value {
    let entries = Value::from_iter(requests.iter().filter_map(|request| entry(request, mask)));
    let creator = json!({ "name": "agent-e2e", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "entries": entries } })
}

pub(crate) fn entry(request: &Request, mask: &dyn Fn(&str) -> String) -> Option<Value> {
    // A referrer or a redirect repeats an address.
    let shown = |text: &str| mask(&without_secret_fields(text));
    let pair = |name: &str, value: &str| json!({ "name": name, "value": if names_a_secret(name) { "***".to_owned() } else { shown(value) } });
    let headers = |list: &[(String, String)]| {
        list.iter().map(|(name, value)| pair(name, value)).collect::<Value>()
    };
    let exchange = request.exchange.as_ref()?;
    let began = jiff::Timestamp::try_from(exchange.began?).ok()?;
    let took = exchange.took.as_secs_f64() * 1e3;
    let url = shown(request.url.as_str());
    let fields = url.split_once('?').map(|(_, query)| query.as_bytes()).unwrap_or_default();
    let query = Value::from_iter(url::form_urlencoded::parse(fields).map(|it| pair(&it.0, &it.1)));
    Some(json!({
        "startedDateTime": format!("{began:.3}"),
        "time": took,
        "request": {
            "method": request.method, "url": url, "httpVersion": "", "cookies": [],
            "headers": headers(&exchange.request_headers), "queryString": query,
            "headersSize": -1, "bodySize": -1,
        },
        "response": {
            "status": request.status.unwrap_or_default(),
            "statusText": request.error.as_deref().unwrap_or_default(), "httpVersion": "",
            "cookies": [], "headers": headers(&exchange.response_headers),
            "content": { "size": exchange.bytes, "mimeType": request.media_type },
            "redirectURL": "", "headersSize": -1, "bodySize": -1,
        },
        "cache": {},
        "timings": { "send": 0, "wait": took, "receive": 0 },
    }))
}
