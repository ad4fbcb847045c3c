//! WeCom's long connection for bots, as its official client expects it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::routing::any;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Server;

/// The one bot that it knows.
pub const BOT_ID: &str = "bot-4821";
/// That bot's secret.
pub const SECRET: &str = "wecom-5e1c7a9b3d2f8046";

const MOST_BYTES: usize = 20_480;
const PATIENCE: Duration = Duration::from_secs(120);

/// Serves until it is dropped.
#[derive(Debug)]
pub struct WeCom {
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    /// What goes to the bot. `None` closes the connection.
    bot: Option<mpsc::UnboundedSender<Option<Value>>>,
    subscriptions: usize,
    /// The `req_id` of each message that can still be replied to.
    open_requests: Vec<String>,
    deliveries: usize,
    /// The frames that were accepted.
    taken: Vec<Value>,
}

impl WeCom {
    /// Starts on a free port.
    pub async fn start() -> io::Result<Self> {
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        let upgrade =
            async move |socket: WebSocketUpgrade| socket.on_upgrade(|it| converse(it, shared));
        Ok(Self { server: Server::start(Router::new().route("/", any(upgrade))).await?, state })
    }

    /// Its `ws://` address.
    pub fn url(&self) -> String {
        self.server.url("/").replace("http", "ws")
    }

    /// Delivers a user's message in a group, and returns the `req_id` of the replies.
    pub fn deliver(&self, id: &str, user: &str, text: &str) -> String {
        let mut state = self.state.lock();
        state.deliveries += 1;
        let request = format!("delivery-{}", state.deliveries);
        state.open_requests.push(request.clone());
        let body = json!({ "msgid": id, "aibotid": BOT_ID, "chatid": "group", "chattype": "group",
            "from": { "userid": user }, "msgtype": "text", "text": { "content": format!("@tester {text}") } });
        let frame =
            json!({ "cmd": "aibot_msg_callback", "headers": { "req_id": request }, "body": body });
        state.bot.iter().for_each(|bot| drop(bot.send(Some(frame.clone()))));
        request
    }

    /// Closes the connection. The messages so far can then no longer be replied to.
    pub fn disconnect(&self) {
        let mut state = self.state.lock();
        state.open_requests.clear();
        state.bot.take().map(|bot| bot.send(None));
    }

    /// Waits until a bot has subscribed this often, and says whether it has.
    pub async fn subscribed(&self, times: usize) -> bool {
        self.wait_for(|state| (state.subscriptions >= times).then_some(())).await.is_some()
    }

    /// Waits for the first accepted frame that fits.
    pub async fn frame(&self, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        self.wait_for(|state| state.taken.iter().find(|frame| fits(frame)).cloned()).await
    }

    /// Waits for the last text of the reply to a message.
    pub async fn reply_to(&self, request: &str) -> Option<String> {
        let is_last = |it: &Value| {
            it["headers"]["req_id"] == request && it["body"]["stream"]["finish"] == true
        };
        Some(self.frame(is_last).await?["body"]["stream"]["content"].as_str()?.to_owned())
    }

    /// The frames that it has accepted so far.
    pub fn frames(&self) -> Vec<Value> {
        self.state.lock().taken.clone()
    }

    async fn wait_for<T>(&self, look: impl Fn(&State) -> Option<T>) -> Option<T> {
        let looking = async {
            loop {
                if let Some(found) = look(&self.state.lock()) {
                    return found;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(PATIENCE, looking).await.ok()
    }
}

async fn converse(mut socket: WebSocket, state: Arc<Mutex<State>>) {
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    loop {
        let frame = tokio::select! {
            frame = outgoing.recv() => frame.flatten(),
            received = socket.recv() => match received {
                Some(Ok(Message::Text(text))) => {
                    let frame: Value = serde_json::from_str(&text).unwrap_or_default();
                    let (code, words) = state.lock().take(&frame, &sender).err().unwrap_or((0, "ok"));
                    Some(json!({ "headers": frame["headers"], "errcode": code, "errmsg": words }))
                }
                Some(Ok(_)) => continue,
                _ => None,
            },
        };
        let Some(frame) = frame else { return };
        if socket.send(Message::text(frame.to_string())).await.is_err() {
            return;
        }
    }
}

impl State {
    fn take(
        &mut self,
        frame: &Value,
        sender: &mpsc::UnboundedSender<Option<Value>>,
    ) -> Result<(), (u32, &'static str)> {
        let (body, request) = (&frame["body"], &frame["headers"]["req_id"]);
        let fits = |text: &Value| text.as_str().is_some_and(|text| text.len() <= MOST_BYTES);
        match frame["cmd"].as_str().unwrap_or_default() {
            "aibot_subscribe" if body["bot_id"] == BOT_ID && body["secret"] == SECRET => {
                let body =
                    json!({ "msgtype": "event", "event": { "eventtype": "disconnected_event" } });
                let event = json!({ "cmd": "aibot_event_callback", "headers": { "req_id": "event" }, "body": body });
                self.bot.replace(sender.clone()).map(|old| old.send(Some(event)));
                self.subscriptions += 1;
            }
            _ if !self.bot.as_ref().is_some_and(|bot| bot.same_channel(sender)) => {
                return Err((853_000, "invalid bot_id or secret"));
            }
            "ping" => {}
            "aibot_respond_msg" if self.open_requests.iter().all(|open| request != open) => {
                return Err((846_608, "stream message update expired"));
            }
            "aibot_respond_msg"
                if body["msgtype"] == "stream"
                    && body["stream"]["id"].is_string()
                    && fits(&body["stream"]["content"]) =>
            {
                self.open_requests
                    .retain(|open| request != open || body["stream"]["finish"] != true);
            }
            "aibot_send_msg"
                if body["chatid"].is_string()
                    && body["msgtype"] == "markdown"
                    && fits(&body["markdown"]["content"]) => {}
            _ => return Err((40_058, "invalid request parameter")),
        }
        self.taken.push(frame.clone());
        Ok(())
    }
}
