//! Carries the protocol's messages, over a pair of pipes or a WebSocket.

use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

/// Both directions of a connection. The stream ends when the browser does.
pub(crate) struct Transport {
    pub(crate) outgoing: mpsc::UnboundedSender<String>,
    pub(crate) incoming: BoxStream<'static, Vec<u8>>,
}

impl Transport {
    pub(crate) async fn over_socket(url: &str) -> tokio_tungstenite::tungstenite::Result<Self> {
        // Screenshots are large, and without TCP_NODELAY some calls take ten times as long.
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) =
            tokio_tungstenite::connect_async_with_config(url, Some(config), true).await?;
        let (mut sink, stream) = socket.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await {
                if sink.send(Message::text(message)).await.is_err() {
                    break;
                }
            }
        });
        let incoming = stream
            .take_while(|message| std::future::ready(message.is_ok()))
            .filter_map(|message| async { Some(message.ok()?.into_data().to_vec()) });
        Ok(Self { outgoing, incoming: incoming.boxed() })
    }
}
