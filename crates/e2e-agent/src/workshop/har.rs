//! Requests as an HTTP Archive 1.2, without bodies, cookies or other secrets.

use e2e_browser::Request;
use e2e_steps::Secrets;
use serde_json::{Value, json};

const SECRET_NAMES: [&str; 8] =
    ["auth", "token", "csrf", "xsrf", "key", "secret", "session", "signature"];

pub(super) fn archive(requests: &[Request], secrets: &Secrets) -> Value {
    let pair = |name: &str, value: &str| {
        let is_secret = SECRET_NAMES.iter().any(|word| name.to_lowercase().contains(word));
        json!({ "name": name, "value": if is_secret { "***".to_owned() } else { secrets.mask(value) } })
    };
    let headers = |list: &[(String, String)]| {
        list.iter().map(|(name, value)| pair(name, value)).collect::<Value>()
    };
    let entries = requests.iter().filter_map(|request| {
        let exchange = request.exchange.as_ref()?;
        let (began, took) = (jiff::Timestamp::try_from(exchange.began?).ok()?, exchange.took.as_secs_f64() * 1e3);
        let query: Value = request.url.query_pairs().map(|(name, value)| pair(&name, &value)).collect();
        Some(json!({
            "startedDateTime": format!("{began:.3}"),
            "time": took,
            "request": {
                "method": request.method, "url": secrets.mask(request.url.as_str()), "httpVersion": "", "cookies": [],
                "headers": headers(&exchange.request_headers), "queryString": query, "headersSize": -1, "bodySize": -1,
            },
            "response": {
                "status": request.status.unwrap_or_default(), "statusText": request.error.as_deref().unwrap_or_default(), "httpVersion": "",
                "cookies": [], "headers": headers(&exchange.response_headers), "content": { "size": exchange.bytes, "mimeType": request.media_type },
                "redirectURL": "", "headersSize": -1, "bodySize": -1,
            },
            "cache": {},
            "timings": { "send": 0, "wait": took, "receive": 0 },
        }))
    });
    let creator = json!({ "name": "agent-e2e", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "entries": entries.collect::<Value>() } })
}
