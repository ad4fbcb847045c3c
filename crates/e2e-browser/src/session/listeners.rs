//! Asks the browser which elements listen for events, which no script can see.

use chromiumoxide_cdp::cdp::browser_protocol::{dom, dom_debugger};
use chromiumoxide_cdp::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, ExecutionContextId,
};
use futures::future::join_all;
use serde_json::{Value, json};

use super::script::outcome;
use super::{Element, Frame, Session};
use crate::error::{BrowserError, Result};

const MAX_LISTENING_ELEMENTS: usize = 400;
const CLICK_EVENTS: [&str; 7] =
    ["click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "change"];

impl Session {
    /// The handles of the elements that have a listener of their own for one of these events.
    pub async fn listening_elements(&self, frame: &Frame, events: &[&str]) -> Result<Vec<u64>> {
        let (connection, to) = (&self.tracker.connection, Some(frame.channel.as_str()));
        let world = self.with_world(frame, |world| ExecutionContextId::new(world.id))?;
        let document = self.object_id(frame, "documentObject", json!([])).await?;
        let mut nodes = self.listening_nodes(frame, document, -1, events).await?;
        nodes.dedup();
        let objects = nodes.into_iter().take(MAX_LISTENING_ELEMENTS).map(|node| {
            let resolve = dom::ResolveNodeParams {
                backend_node_id: Some(dom::BackendNodeId::new(node)),
                execution_context_id: Some(world),
                ..Default::default()
            };
            connection.send(to, resolve)
        });
        let arguments = (join_all(objects).await.into_iter())
            .filter_map(|object| {
                Some(object.ok()?.pointer("/object/objectId")?.as_str()?.to_owned())
            })
            .map(|id| CallArgument { object_id: Some(id.into()), ..CallArgument::default() });
        let call = CallFunctionOnParams {
            unique_context_id: Some(frame.world.clone()),
            arguments: Some(arguments.collect()),
            return_by_value: Some(true),
            ..CallFunctionOnParams::new("function (...nodes) { return handlesOfOwn(nodes); }")
        };
        let handles = outcome(connection.send(to, call).await?)?;
        Ok(handles["value"].as_array().into_iter().flatten().filter_map(Value::as_u64).collect())
    }

    /// Whether an element, or the link or button that it is part of, has a listener of its own for a click.
    pub(super) async fn listens_for_clicks(&self, element: &Element) -> Result<bool> {
        let object = self.object_id(&element.frame, "clickableOf", json!([element.handle])).await?;
        Ok(!self.listening_nodes(&element.frame, object, 1, &CLICK_EVENTS).await?.is_empty())
    }

    /// The ids of the nodes that listen, from an object down to a depth. -1 is any depth.
    async fn listening_nodes(
        &self,
        frame: &Frame,
        object: String,
        depth: i64,
        events: &[&str],
    ) -> Result<Vec<i64>> {
        let (connection, to) = (&self.tracker.connection, Some(frame.channel.as_str()));
        let describe =
            dom::DescribeNodeParams { object_id: Some(object.into()), ..Default::default() };
        let described = connection.send(to, describe).await?;
        // Asked about an isolated world's document, Chromium mixes the worlds up and may crash.
        let in_main_world = dom::ResolveNodeParams {
            backend_node_id: described["node"]["backendNodeId"]
                .as_i64()
                .map(dom::BackendNodeId::new),
            ..Default::default()
        };
        let resolved = connection.send(to, in_main_world).await?;
        let node = resolved["object"]["objectId"].as_str().ok_or(BrowserError::Stale)?.to_owned();
        let ask = dom_debugger::GetEventListenersParams {
            depth: Some(depth),
            pierce: Some(true),
            ..dom_debugger::GetEventListenersParams::new(node)
        };
        let found = connection.send(to, ask).await?;
        let listeners = (found["listeners"].as_array().into_iter().flatten())
            .filter(|listener| events.iter().any(|event| listener["type"] == *event));
        Ok(listeners.filter_map(|listener| listener["backendNodeId"].as_i64()).collect())
    }
}
