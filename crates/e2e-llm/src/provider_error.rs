//! What an error from a provider means, and how long to wait before asking again.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::LlmError;

const LONGEST_QUOTE: usize = 500;
const TOO_LONG: &[&str] = &[
    "context_length",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "input length",
    "input token count",
    "too many tokens",
];

/// Judges an answer that is no reply. An error inside a 200 is judged by the code that it carries.
pub(crate) fn classify(status: u16, text: &str) -> LlmError {
    let body = serde_json::from_str(text).unwrap_or(Value::Null);
    // Gemini wraps its errors in a list.
    let body = body.get(0).unwrap_or(&body);
    let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
    let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
    let meant = match status {
        200..300 => code.filter(|code| (400..600).contains(code)).unwrap_or(status.into()),
        _ => status.into(),
    };
    let said = [&error["message"], error, &error["msg"], &error["detail"]]
        .into_iter()
        .find_map(Value::as_str);
    let said: Vec<_> = said.unwrap_or(text).split_whitespace().collect();
    let said: String = said.join(" ").chars().take(LONGEST_QUOTE).collect();
    let words = format!("{meant} {:?}", said.trim_end_matches('.'));
    let lower = text.to_lowercase();
    let says = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
    match meant {
        401 | 403 => LlmError::Unauthorized(words),
        402 => LlmError::NoCredit(words),
        // DashScope reports a rate limit with the code that OpenAI uses for an empty account. It is worth a retry.
        429 if says(&["insufficient_quota"])
            && !says(&["aliyun", "alibabacloud", "allocated quota"]) =>
        {
            LlmError::NoCredit(words)
        }
        // The one request is over the limit for a minute, so no wait would help.
        429 if says(&["request too large"]) => LlmError::TooLong(words),
        429 => LlmError::RateLimited(words),
        413 => LlmError::TooLong(words),
        _ if says(TOO_LONG) => LlmError::TooLong(words),
        408 | 500.. => LlmError::Unavailable(words),
        200..300 if body.get("error").is_none() => LlmError::Malformed(words),
        200..300 if says(&["rate_limit", "rate limit"]) => LlmError::RateLimited(words),
        200..300 if says(&["overloaded", "server_error"]) => LlmError::Unavailable(words),
        _ => LlmError::Rejected(words),
    }
}

/// The wait that a server asks for, in a header or in its error's details.
pub(crate) fn asked_wait(headers: &HeaderMap, text: &str) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let until = |date: &str| {
        let then = jiff::fmt::rfc2822::parse(date).ok()?.timestamp();
        Some(then.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let seconds = (header("retry-after-ms").and_then(|ms| Some(ms.parse::<f64>().ok()? / 1e3)))
        .or_else(|| {
            header("retry-after").and_then(|text| text.parse().ok().or_else(|| until(text)))
        })
        .or_else(|| retry_delay(&serde_json::from_str(text).ok()?));
    Duration::try_from_secs_f64(seconds?).ok()
}

fn retry_delay(value: &Value) -> Option<f64> {
    match value {
        Value::Object(fields) => match fields.get("retryDelay") {
            Some(delay) => delay.as_str()?.trim_end_matches('s').parse().ok(),
            None => fields.values().find_map(retry_delay),
        },
        Value::Array(items) => items.iter().find_map(retry_delay),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_asking_for_a_wait_is_read() {
        let wait = |name: &'static str, value: &str, body: &str| {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            asked_wait(&headers, body).map(|wait| wait.as_millis())
        };
        assert_eq!(wait("retry-after", "2", ""), Some(2000));
        assert_eq!(wait("retry-after-ms", "250", ""), Some(250));
        assert_eq!(wait("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT", ""), Some(0));
        assert_eq!(
            wait("other", "1", r#"[{"error": {"details": [{"retryDelay": "1.5s"}]}}]"#),
            Some(1500)
        );
        for nonsense in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait("retry-after", nonsense, ""), None);
        }
    }
}
