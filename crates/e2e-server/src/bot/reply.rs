//! The answer to one message: a text that is replaced as the work goes on.

use std::time::Duration;

use serde_json::json;

use super::connection::{Link, Message, new_id};

/// How often, and at what intervals, a last text is sent as a message of its own.
const MOST_TRIES: usize = 20;
const PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Reply {
    link: Link,
    request_id: String,
    stream_id: String,
    chat: String,
    /// WeCom takes no more of a stream after some minutes, and may not after a new connection.
    has_expired: bool,
}

impl Reply {
    pub(super) fn to(message: &Message, link: Link) -> Self {
        let (request_id, chat) = (message.request_id.clone(), message.chat.clone());
        Self { link, request_id, stream_id: new_id("stream"), chat, has_expired: false }
    }

    pub(super) async fn update(&mut self, text: &str) {
        self.has_expired = self.has_expired || !self.stream(text, false).await;
    }

    pub(super) async fn finish(self, text: &str) {
        if self.stream(text, true).await {
            return;
        }
        let body =
            json!({ "chatid": self.chat, "msgtype": "markdown", "markdown": { "content": text } });
        for _ in 0..MOST_TRIES {
            if self.link.send("aibot_send_msg", &new_id("aibot_send_msg"), body.clone()).await {
                return;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn stream(&self, text: &str, finish: bool) -> bool {
        let body = json!({ "msgtype": "stream", "stream": { "id": self.stream_id, "finish": finish, "content": text } });
        self.link.send("aibot_respond_msg", &self.request_id, body).await
    }
}
