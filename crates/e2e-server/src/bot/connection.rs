//! WeCom's long connection: JSON frames on a WebSocket, each answered by a frame with the same `req_id`.

use std::collections::HashMap;
use std::time::Duration;

use e2e_project::{Error, ErrorKind};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, interval_at, timeout};
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use super::BotOptions;

const PING_EVERY: Duration = Duration::from_secs(30);
/// How long connecting, and the answer to a frame, may take.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A secret that has worked may be refused by mistake, so it is tried this often.
const MOST_REFUSALS: usize = 5;
const MOST_FRAME_BYTES: usize = 1 << 20;

/// What a user has sent.
pub(super) struct Message {
    /// It is the same if the message is delivered again.
    pub(super) id: String,
    /// What a reply refers to.
    pub(super) request_id: String,
    /// The group, or else the user.
    pub(super) chat: String,
    pub(super) user: String,
    /// It is empty for a picture, a file and the like.
    pub(super) text: String,
}

/// A frame, and who is told whether WeCom has taken it.
type Outgoing = (Value, oneshot::Sender<bool>);

/// Sends frames on whichever connection is open.
#[derive(Clone)]
pub(super) struct Link(mpsc::UnboundedSender<Outgoing>);

/// Why a connection has ended.
enum End {
    Lost(String),
    Refused(String),
    /// Another program has connected as the same bot.
    Replaced,
}

fn frame(command: &str, request_id: &str, body: Value) -> Value {
    json!({ "cmd": command, "headers": { "req_id": request_id }, "body": body })
}

/// WeCom's own client begins each with the command's name.
pub(super) fn new_id(command: &str) -> String {
    format!("{command}_{}", crate::queue::random_id().unwrap_or_default())
}

impl Link {
    pub(super) fn new() -> (Self, mpsc::UnboundedReceiver<Outgoing>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    /// Says whether WeCom has taken it.
    pub(super) async fn send(&self, command: &str, request_id: &str, body: Value) -> bool {
        let (sender, taken) = oneshot::channel();
        self.0.send((frame(command, request_id, body), sender)).is_ok()
            && matches!(timeout(PATIENCE, taken).await, Ok(Ok(true)))
    }
}

/// Connects, and does so again whenever the connection is lost. It ends only if trying again cannot help.
pub(super) async fn keep_open(
    options: &BotOptions,
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
    receive: &(dyn Fn(Message) + Sync),
    log: &(dyn Fn(&str) + Sync),
) -> Error {
    e2e_project::prepare_tls();
    let (mut pause, mut refusals_left) = (Duration::from_secs(1), 0);
    loop {
        let mut subscribed = || {
            (pause, refusals_left) = (Duration::from_secs(1), MOST_REFUSALS);
            log("Connected to WeCom");
        };
        let why = match converse(options, &mut outgoing, receive, &mut subscribed).await {
            End::Replaced => {
                return ErrorKind::Unavailable.because(
                    "another program has connected as this bot. Run only one for each bot.",
                );
            }
            End::Refused(why) if refusals_left == 0 => {
                return ErrorKind::Login.because(format!(
                    "WeCom refused the bot ({why}). Check AGENT_E2E_WECOM_BOT_ID and AGENT_E2E_WECOM_SECRET."
                ));
            }
            End::Refused(why) => {
                refusals_left -= 1;
                why
            }
            End::Lost(why) => why,
        };
        log(&format!("No connection to WeCom ({why}). Trying again in {} s", pause.as_secs()));
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

async fn converse(
    options: &BotOptions,
    outgoing: &mut mpsc::UnboundedReceiver<Outgoing>,
    receive: &(dyn Fn(Message) + Sync),
    subscribed: &mut (dyn FnMut() + Send),
) -> End {
    let config = WebSocketConfig::default().max_message_size(Some(MOST_FRAME_BYTES));
    let connecting =
        tokio_tungstenite::connect_async_with_config(options.url.as_str(), Some(config), true);
    let mut socket = match timeout(PATIENCE, connecting).await {
        Ok(Ok((socket, _))) => socket,
        Ok(Err(error)) => return End::Lost(error.to_string()),
        Err(_) => return End::Lost("it did not answer".to_owned()),
    };
    let subscription = new_id("aibot_subscribe");
    let mut next = Some(frame(
        "aibot_subscribe",
        &subscription,
        json!({ "bot_id": options.bot_id, "secret": options.secret }),
    ));
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let (mut waiting, mut is_subscribed, mut silent_pings) =
        (HashMap::<String, oneshot::Sender<bool>>::new(), false, 0);
    loop {
        if let Some(frame) = next.take()
            && !matches!(
                timeout(PATIENCE, socket.send(Frame::text(frame.to_string()))).await,
                Ok(Ok(()))
            )
        {
            return End::Lost("it took no more frames".to_owned());
        }
        tokio::select! {
            _ = pings.tick() => {
                if silent_pings == 2 || !is_subscribed {
                    return End::Lost("it fell silent".to_owned());
                }
                silent_pings += 1;
                waiting.retain(|_, taken| !taken.is_closed());
                next = Some(json!({ "cmd": "ping", "headers": { "req_id": new_id("ping") } }));
            }
            Some((frame, taken)) = outgoing.recv(), if is_subscribed => {
                // Its sender may have given up while there was no connection.
                if !taken.is_closed() {
                    waiting.insert(text_at(&frame, "/headers/req_id"), taken);
                    next = Some(frame);
                }
            }
            received = socket.next() => {
                let frame = match received {
                    Some(Ok(Frame::Close(_))) | None => return End::Lost("it was closed".to_owned()),
                    Some(Ok(frame)) => parsed(&frame.into_data()),
                    Some(Err(error)) => return End::Lost(error.to_string()),
                };
                let (request_id, is_taken) = (text_at(&frame, "/headers/req_id"), frame["errcode"] == 0);
                silent_pings = 0;
                match frame["cmd"].as_str() {
                    Some("aibot_msg_callback") => message_in(&frame).into_iter().for_each(receive),
                    Some(_) if frame["body"]["event"]["eventtype"] == "disconnected_event" => return End::Replaced,
                    _ if request_id == subscription && is_taken => {
                        is_subscribed = true;
                        subscribed();
                    }
                    _ if request_id == subscription => {
                        let words = text_at(&frame, "/errmsg").replace(&options.secret, "***");
                        return End::Refused(format!("{} {words:.200}", frame["errcode"]));
                    }
                    _ => drop(waiting.remove(&request_id).map(|taken| taken.send(is_taken))),
                }
            }
        }
    }
}

/// WeCom may pass a user's control characters on unescaped, which its own client drops too.
fn parsed(bytes: &[u8]) -> Value {
    let text =
        String::from_utf8_lossy(bytes).replace(|c: char| c < ' ' && c != '\n' && c != '\t', "");
    serde_json::from_str(&text).unwrap_or_default()
}

fn text_at(frame: &Value, pointer: &str) -> String {
    frame.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}

fn message_in(frame: &Value) -> Option<Message> {
    let given = |pointer| Some(text_at(frame, pointer)).filter(|text| !text.is_empty());
    let user = given("/body/from/userid")?;
    Some(Message {
        id: given("/body/msgid")?,
        request_id: given("/headers/req_id")?,
        chat: given("/body/chatid").unwrap_or(user.clone()),
        text: text_at(frame, "/body/text/content"),
        user,
    })
}
