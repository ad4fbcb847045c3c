//! Reading a site's state out of a person's running browser, without disturbing it.

use std::path::Path;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::{fetch, network, page, storage, target};
use chromiumoxide_cdp::cdp::js_protocol::runtime;
use serde_json::Value;
use url::{Origin, Url};

use crate::connection::Connection;
use crate::error::{BrowserError, Result};
use crate::intercept::{BLANK_PATH, blank_page};
use crate::session::storage::{SCRIPT, cookies_in};
use crate::transport::Transport;
use crate::{OriginStorage, StorageState};

const USUAL_ADDRESS: &str = "http://127.0.0.1:9222";
const READING: Duration = Duration::from_secs(30);

/// The cookies and storage that a browser with remote debugging holds for some origins, and for no
/// others. `endpoint` is its `http://` or `ws://` address.
pub async fn state_in_running_browser(endpoint: &Url, origins: &[Origin]) -> Result<StorageState> {
    let Transport { outgoing, incoming } = crate::endpoint::connect(endpoint).await?;
    let connection = Connection::new(outgoing);
    let events = connection.read(incoming, |event| {
        if event.method == "Fetch.requestPaused" {
            connection
                .post(event.channel.as_deref(), blank_page(event.text("/requestId").to_owned()));
        }
    });
    tokio::select! {
        state = tokio::time::timeout(READING, read(&connection, origins)) => state.unwrap_or(Err(BrowserError::Unresponsive)),
        () = events => Err(BrowserError::Disconnected),
    }
}

/// Where a person's own browser may listen for remote debugging, likeliest first. One that was told
/// to at `chrome://inspect/#remote-debugging` leaves its address in its user data folder.
pub fn debugging_addresses() -> Vec<Url> {
    let announced = crate::profile::user_data_folders()
        .into_iter()
        .filter_map(|folder| debugging_address_in(&folder));
    announced.chain([USUAL_ADDRESS.to_owned()]).filter_map(|address| address.parse().ok()).collect()
}

/// The browser writes its port and path into its user data folder once it listens.
pub(crate) fn debugging_address_in(user_data: &Path) -> Option<String> {
    let text = std::fs::read_to_string(user_data.join("DevToolsActivePort")).ok()?;
    let (port, path) = text.trim().split_once('\n')?;
    Some(format!("ws://127.0.0.1:{}{path}", port.trim().parse::<u16>().ok()?))
}

async fn read(connection: &Connection, origins: &[Origin]) -> Result<StorageState> {
    let targets = connection.send(None, target::GetTargetsParams::default()).await?;
    let mut state = StorageState::default();
    let mut context = None;
    for origin in origins {
        let tab = targets["targetInfos"].as_array().into_iter().flatten().find(|tab| {
            let url = tab["url"].as_str().and_then(|url| Url::parse(url).ok());
            tab["type"] == "page" && url.is_some_and(|url| url.origin() == *origin)
        });
        context = context.or(tab.and_then(|tab| tab["browserContextId"].as_str()));
        // Only a tab that is open has `sessionStorage`.
        let stored = match tab {
            Some(tab) => read_tab(connection, text(tab, "/targetId"), None).await,
            None => {
                let opened =
                    connection.send(None, target::CreateTargetParams::new("about:blank")).await?;
                let stored = read_tab(connection, text(&opened, "/targetId"), Some(origin)).await;
                connection
                    .send(None, target::CloseTargetParams::new(text(&opened, "/targetId")))
                    .await?;
                stored
            }
        };
        state.origins.extend(stored?.filter(|stored| !stored.is_empty()));
    }
    // The tab may be in a private window. The usual context cannot be asked for by its id.
    let in_context =
        storage::GetCookiesParams { browser_context_id: context.map(|id| id.to_owned().into()) };
    let cookies = match connection.send(None, in_context).await {
        Ok(cookies) => cookies,
        Err(_) => connection.send(None, storage::GetCookiesParams::default()).await?,
    };
    state.cookies = cookies_in(cookies);
    state.cookies.retain(|cookie| {
        origins.iter().any(|origin| matches!(origin, Origin::Tuple(_, host, _) if cookie.is_for(&host.to_string())))
    });
    Ok(state)
}

async fn read_tab(
    connection: &Connection,
    tab: String,
    go_to: Option<&Origin>,
) -> Result<Option<OriginStorage>> {
    let attach = target::AttachToTargetParams {
        flatten: Some(true),
        ..target::AttachToTargetParams::new(tab.clone())
    };
    let channel = text(&connection.send(None, attach).await?, "/sessionId");
    let to = Some(channel.as_str());
    if let Some(origin) = go_to {
        connection.send(to, fetch::EnableParams::default()).await?;
        connection.send(to, network::EnableParams::default()).await?;
        connection.send(to, network::SetBypassServiceWorkerParams::new(true)).await?;
        connection
            .send(to, page::NavigateParams::new(origin.ascii_serialization() + BLANK_PATH))
            .await?;
    }
    let world = connection.send(to, page::CreateIsolatedWorldParams::new(tab)).await?;
    let evaluate = runtime::EvaluateParams {
        context_id: world["executionContextId"].as_i64().map(runtime::ExecutionContextId::new),
        await_promise: Some(true),
        return_by_value: Some(true),
        ..runtime::EvaluateParams::new(format!(
            "(() => {{ {}\nreturn readStorage(); }})()",
            SCRIPT.source
        ))
    };
    let answer = connection.send(to, evaluate).await?;
    Ok(serde_json::from_value(answer["result"]["value"].clone()).ok())
}

fn text(answer: &Value, pointer: &str) -> String {
    answer.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
}
