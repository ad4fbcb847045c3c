//! Reads the stylesheets, pictures and fonts that a session's pages have loaded.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::{io, network, page};
use serde_json::Value;
use url::Url;

use super::Session;
use crate::error::Result;

const MOST_RESOURCE_BYTES: usize = 8 << 20;

/// A file that a page needs in order to be drawn.
#[derive(Debug, Clone)]
pub struct Resource {
    /// Its media type.
    pub media_type: String,
    /// Its content.
    pub body: Arc<[u8]>,
}

impl Session {
    /// The content of a file: from the current page, or else from the cache, or else by a GET request
    /// that no guard is asked about. `None` if it is not to be had, or is larger than 8 MiB.
    pub async fn resource(&self, url: &Url) -> Option<Vec<u8>> {
        let frame = self.tracker.state().current().ok()?.id.clone();
        let held =
            self.send(page::GetResourceContentParams::new(frame.clone(), url.as_str())).await;
        let body = match held.map(|answer| bytes_in(&answer, "content")) {
            Ok(body) if !body.is_empty() => body,
            _ => self.load_resource(frame, url).await.ok()??,
        };
        (body.len() <= MOST_RESOURCE_BYTES).then_some(body)
    }

    async fn load_resource(&self, frame: String, url: &Url) -> Result<Option<Vec<u8>>> {
        let options = network::LoadNetworkResourceOptions::new(false, true);
        let load = network::LoadNetworkResourceParams {
            frame_id: Some(frame.into()),
            ..network::LoadNetworkResourceParams::new(url.as_str(), options)
        };
        let loaded = self.send(load).await?;
        let Some(stream) = loaded["resource"]["stream"].as_str() else { return Ok(None) };
        let (stream, mut body) = (io::StreamHandle::new(stream), Vec::new());
        while body.len() <= MOST_RESOURCE_BYTES {
            let part = self.send(io::ReadParams::new(stream.clone())).await?;
            body.extend(bytes_in(&part, "data"));
            if part["eof"] != false {
                break;
            }
        }
        self.send(io::CloseParams::new(stream)).await.map(|_| Some(body))
    }
}

/// The bytes under a key of the browser's answer, which says whether they are in base 64.
pub(crate) fn bytes_in(answer: &Value, key: &str) -> Vec<u8> {
    let text = answer[key].as_str().unwrap_or_default();
    match answer["base64Encoded"].as_bool() {
        Some(true) => BASE64_STANDARD.decode(text).unwrap_or_default(),
        _ => text.into(),
    }
}
