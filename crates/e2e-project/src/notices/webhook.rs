//! The incoming webhooks of chat services: their messages, their signatures and their refusals.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use e2e_secrets::Secrets;
use e2e_steps::Http;
use ring::hmac;
use serde_json::{Value, json};
use url::Url;

use crate::environment::variable;

const URL_VARIABLE: &str = "AGENT_E2E_NOTIFY_URL";
const SECRET_VARIABLE: &str = "AGENT_E2E_NOTIFY_SECRET";

/// WeCom takes 4,096 bytes, and Slack splits a text of more than 4,000 characters. The others take more.
pub(super) const MOST_BYTES: usize = 4_000;
const PATIENCE: Duration = Duration::from_secs(10);
/// Slack takes one message a second, and shards may end together.
const PAUSE_AFTER_429: Duration = Duration::from_secs(2);
/// A part of the address that is this long may be its key.
const SHORTEST_KEY: usize = 8;

/// A service whose groups can be told of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChatService {
    /// WeCom, 企业微信.
    WeCom,
    /// Feishu or Lark, 飞书.
    Feishu,
    /// DingTalk, 钉钉.
    DingTalk,
    /// Slack.
    Slack,
}

/// It has no `Debug`, since its address is a secret too.
pub(super) struct Webhook {
    url: Url,
    secret: Option<String>,
}

impl Webhook {
    pub(super) fn from_variables() -> Result<Self, String> {
        let url = variable(URL_VARIABLE).and_then(|text| Url::parse(text.trim()).ok());
        let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
        let url =
            url.ok_or(format!("set {URL_VARIABLE} to the https address of the group's webhook"))?;
        Ok(Self { url, secret: variable(SECRET_VARIABLE).map(|it| it.trim().to_owned()) })
    }

    /// The error holds neither the address nor the secret.
    pub(super) async fn send(&self, service: ChatService, text: &str) -> Result<(), String> {
        let (url, body) = self.request(service, text, jiff::Timestamp::now());
        let http = Http::default();
        let mut answer = http.post_json(&url, &body, PATIENCE).await;
        if answer.as_ref().is_ok_and(|answer| answer.status == 429) {
            tokio::time::sleep(PAUSE_AFTER_429).await;
            answer = http.post_json(&url, &body, PATIENCE).await;
        }
        let what = match answer {
            Ok(answer) if answer.status < 300 && is_accepted(service, &answer.body) => {
                return Ok(());
            }
            Ok(answer) => {
                format!("answered {} {}", answer.status, e2e_config::spelled(&answer.body))
            }
            Err(why) => why,
        };
        let what = e2e_reporter::inert_line(&self.secrets().mask(&what));
        Err(format!("the webhook {what:.200}. Check {URL_VARIABLE} and {SECRET_VARIABLE}"))
    }

    fn request(&self, service: ChatService, text: &str, now: jiff::Timestamp) -> (Url, Value) {
        let mut url = self.url.clone();
        let body = match service {
            ChatService::WeCom => json!({ "msgtype": "markdown", "markdown": { "content": text } }),
            ChatService::Feishu => {
                let mut body = json!({ "msg_type": "text", "content": { "text": text } });
                if let Some(secret) = &self.secret {
                    let time = now.as_second().to_string();
                    body["sign"] = signature(&format!("{time}\n{secret}"), "").into();
                    body["timestamp"] = time.into();
                }
                body
            }
            ChatService::DingTalk => {
                if let Some(secret) = &self.secret {
                    let time = now.as_millisecond().to_string();
                    let sign = signature(secret, &format!("{time}\n{secret}"));
                    url.query_pairs_mut()
                        .append_pair("timestamp", &time)
                        .append_pair("sign", &sign);
                }
                json!({ "msgtype": "text", "text": { "content": text } })
            }
            ChatService::Slack => json!({ "text": text, "mrkdwn": false, "unfurl_links": false }),
        };
        (url, body)
    }

    fn secrets(&self) -> Secrets {
        let (secrets, address) = (Secrets::default(), self.url.as_str());
        let parts = self.url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
        let parts = parts.filter(|part| part.len() >= SHORTEST_KEY);
        parts.chain([address]).chain(self.secret.as_deref()).for_each(|part| secrets.add(part));
        secrets
    }
}

/// All but Slack refuse with the status 200, and a code in the body.
fn is_accepted(service: ChatService, body: &Value) -> bool {
    let code = ["errcode", "code", "StatusCode"].into_iter().find_map(|key| body.get(key));
    code.map_or(service == ChatService::Slack, |code| *code == 0)
}

fn signature(key: &str, message: &str) -> String {
    STANDARD
        .encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), message.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values come from Python's `hmac`, used as each service's documentation shows.
    #[test]
    fn feishu_signs_in_the_body_and_dingtalk_in_the_query() {
        let url = "https://chat.test/send?access_token=a".parse().unwrap();
        let webhook = Webhook { url, secret: Some("SECdemo".to_owned()) };
        let now = jiff::Timestamp::from_second(1_700_000_000).unwrap();
        let (_, body) = webhook.request(ChatService::Feishu, "red", now);
        assert_eq!(
            (&body["timestamp"], &body["sign"]),
            (&json!("1700000000"), &json!("U1q8KAchlt+ocM9vRG/rtwroY6XMkyjtyUV9XOpczwI="))
        );
        let (url, _) = webhook.request(ChatService::DingTalk, "red", now);
        assert_eq!(
            url.query(),
            Some(
                "access_token=a&timestamp=1700000000000&sign=lOvVf9TQCVugV68mGbSZCg0gzOl1SVjxWi1MyVZCUuA%3D"
            )
        );
    }
}
