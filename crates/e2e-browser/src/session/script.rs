//! Calls page-side scripts in an isolated world, where the page can neither see nor disturb them.

use chromiumoxide_cdp::cdp::browser_protocol::{dom, page};
use chromiumoxide_cdp::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams,
};
use e2e_vocabulary::with_vocabulary;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};

use super::{Element, Session};
use crate::error::{BrowserError, Result};

pub(super) const WORLD_NAME: &str = "agent-e2e";
const STALE_RETRIES: usize = 10;

/// JavaScript whose global functions can be called in a page. It may use those of the base script.
#[derive(Debug)]
pub struct PageScript {
    /// A name that no other script has.
    pub name: &'static str,
    /// A classic script.
    pub source: &'static str,
}

pub(super) static BASE: LazyLock<PageScript> = LazyLock::new(|| PageScript {
    name: "base",
    source: compacted(&with_vocabulary(concat!(
        include_str!("../../page/vendor/dom-accessibility-api.js"),
        include_str!("../../page/dom.js"),
        include_str!("../../page/text.js"),
        include_str!("../../page/aria.js"),
        include_str!("../../page/find.js"),
        include_str!("../../page/aim.js"),
        include_str!("../../page/filling.js"),
        include_str!("../../page/scrolling.js"),
        include_str!("../../page/dragging.js"),
        include_str!("../../page/select_box.js"),
        include_str!("../../page/choice.js"),
        include_str!("../../page/picking.js"),
        include_str!("../../page/activity.js"),
        include_str!("../../page/idleness.js"),
        include_str!("../../page/obstruction.js"),
        include_str!("../../page/permanence.js"),
        include_str!("../../page/condition.js"),
        include_str!("../../page/drawing.js"),
        include_str!("../../page/snapshot.js"),
    )))
    .leak(),
});

/// One of our scripts without its indentation and its lines of comment, and in ASCII. Every document is sent the
/// base script, and the browser loads this form faster.
pub(super) fn compacted(source: &str) -> String {
    let is_comment = |line: &str| {
        line.starts_with("//") || line.starts_with("* ") || ["/**", "*", "*/"].contains(&line)
    };
    let mut text = String::new();
    for line in source.lines().map(str::trim_start).filter(|line| !is_comment(line)) {
        for unit in line.encode_utf16() {
            match u8::try_from(unit).ok().filter(u8::is_ascii) {
                Some(byte) => text.push(byte.into()),
                None => text += &format!("\\u{unit:04x}"),
            }
        }
        text.push('\n');
    }
    text
}

/// One document in one frame. Calls into it are [`BrowserError::Stale`] once the frame has moved on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    id: String,
    pub(super) channel: String,
    pub(super) world: String,
    /// The frame's element in the parent document.
    pub(super) owner: Option<Arc<Element>>,
}

impl Frame {
    /// The element that a script of this frame gave a handle for.
    pub fn element(&self, handle: u64) -> Element {
        Element { frame: self.clone(), handle }
    }
}

impl Session {
    /// The document of the current tab.
    pub async fn main_frame(&self) -> Result<Frame> {
        let id = self.tracker.state().current()?.id.clone();
        self.enter(id, None).await
    }

    /// The document of the current tab, followed by those of its visible frames.
    pub async fn frames(&self) -> Result<Vec<Frame>> {
        let mut frames = vec![self.main_frame().await?];
        let mut done = 0;
        let has_frames = self.tracker.state().has_frames();
        while let Some(frame) = frames.get(done).filter(|_| has_frames).cloned() {
            for handle in self.call_base::<Vec<u64>>(&frame, "visibleFrames", json!([])).await? {
                frames.extend(self.content_of(frame.element(handle)).await?);
            }
            done += 1;
        }
        Ok(frames)
    }

    /// The address of a frame's document.
    pub fn url_of(&self, frame: &Frame) -> String {
        self.tracker
            .state()
            .frames
            .get(&frame.id)
            .map(|frame| frame.url.clone())
            .unwrap_or_default()
    }

    /// Reads from the page, and starts over if it navigates or redraws meanwhile.
    pub async fn steadily<T, F: Future<Output = Result<T>>>(
        &self,
        read: impl Fn() -> F,
    ) -> Result<T> {
        let attempts = async {
            for _ in 0..STALE_RETRIES {
                self.wait_for_navigation().await?;
                match read().await {
                    Err(BrowserError::Stale) => self.next_change().await,
                    other => return other,
                }
            }
            Err(BrowserError::Stale)
        };
        let limited = tokio::time::timeout(self.navigation_timeout(), attempts).await;
        limited.unwrap_or(Err(BrowserError::Unresponsive))
    }

    /// Calls a global function of a script. `args` is an array, and reaches it only as values.
    pub async fn call<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        script: &'static PageScript,
        function: &str,
        args: Value,
    ) -> Result<T> {
        let mut result = self.invoke(frame, script, function, args, true).await?;
        serde_json::from_value(result.get_mut("value").map(Value::take).unwrap_or_default())
            .map_err(|error| {
                BrowserError::Script(format!("{function} gave a wrong answer: {error}"))
            })
    }

    pub(super) async fn call_base<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        function: &str,
        args: Value,
    ) -> Result<T> {
        self.call(frame, &BASE, function, args).await
    }

    /// Calls a function of the base script in the current tab's own document.
    pub(super) async fn call_main<T: DeserializeOwned>(
        &self,
        function: &str,
        args: Value,
    ) -> Result<T> {
        self.call_base(&self.main_frame().await?, function, args).await
    }

    /// Has the base script watch the current tab's own document, if it does not yet.
    pub(super) async fn load_base_script(&self) -> Result<()> {
        let frame = self.main_frame().await?;
        match self.with_world(&frame, |world| world.scripts.contains(BASE.name))? {
            true => Ok(()),
            false => self.call_base(&frame, "nextTask", json!([])).await,
        }
    }

    /// Calls a function, given by its source, in the current document's own world. Only for pages of ours.
    pub(super) async fn call_in_own_world(&self, source: &str, args: Vec<Value>) -> Result<()> {
        let world = {
            let state = self.tracker.state();
            state.frames.get(&state.current()?.id).ok_or(BrowserError::Stale)?.own_world.clone()
        };
        let call = CallFunctionOnParams {
            unique_context_id: Some(world),
            await_promise: Some(true),
            arguments: Some(args.into_iter().map(argument).collect()),
            ..CallFunctionOnParams::new(source)
        };
        outcome(self.send(call).await?).map(drop)
    }

    /// Returns once every event that the page has sent so far has been handled.
    pub(super) async fn barrier(&self) -> Result<()> {
        self.send(page::EnableParams::default()).await.map(drop)
    }

    /// The protocol's name for the object that a function returns.
    pub(super) async fn object_id(
        &self,
        frame: &Frame,
        function: &str,
        args: Value,
    ) -> Result<String> {
        let object = self.invoke(frame, &BASE, function, args, false).await?;
        object["objectId"].as_str().map(str::to_owned).ok_or(BrowserError::Stale)
    }

    /// The document inside a frame element, if it has one.
    pub(super) async fn content_of(&self, owner: Element) -> Result<Option<Frame>> {
        let Element { frame, handle } = &owner;
        let known = self.with_world(frame, |world| world.child_frames.get(handle).cloned())?;
        let id = match known.filter(|id| self.tracker.state().frames.contains_key(id)) {
            Some(id) => id,
            None => {
                let object_id =
                    Some(self.object_id(frame, "elementOf", json!([handle])).await?.into());
                let describe = dom::DescribeNodeParams { object_id, ..Default::default() };
                let node = self.tracker.connection.send(Some(&frame.channel), describe).await?;
                let Some(id) = node["node"]["frameId"].as_str() else { return Ok(None) };
                self.with_world(frame, |world| world.child_frames.insert(*handle, id.to_owned()))?;
                id.to_owned()
            }
        };
        self.enter(id, Some(Arc::new(owner))).await.map(Some)
    }

    async fn enter(&self, id: String, owner: Option<Arc<Element>>) -> Result<Frame> {
        let look = || {
            let state = self.tracker.state();
            let frame = state.frames.get(&id).ok_or(BrowserError::Stale)?;
            Ok((frame.channel.clone(), frame.world.as_ref().map(|world| world.unique_id.clone())))
        };
        let (mut channel, mut world) = look()?;
        if world.is_none() {
            let create = page::CreateIsolatedWorldParams {
                world_name: Some(WORLD_NAME.to_owned()),
                ..page::CreateIsolatedWorldParams::new(id.clone())
            };
            self.tracker.connection.send(Some(&channel), create).await?;
            (channel, world) = look()?;
        }
        Ok(Frame { world: world.ok_or(BrowserError::Stale)?, id, channel, owner })
    }

    pub(super) fn with_world<T>(
        &self,
        frame: &Frame,
        work: impl FnOnce(&mut super::tracker::World) -> T,
    ) -> Result<T> {
        let mut state = self.tracker.state();
        state.current()?;
        let world = state.frames.get_mut(&frame.id).and_then(|frame| frame.world.as_mut());
        world.filter(|world| world.unique_id == frame.world).map(work).ok_or(BrowserError::Stale)
    }

    async fn invoke(
        &self,
        frame: &Frame,
        script: &'static PageScript,
        function: &str,
        args: Value,
        by_value: bool,
    ) -> Result<Value> {
        let (connection, to) = (&self.tracker.connection, Some(frame.channel.as_str()));
        let loads: Vec<BoxFuture<'_, _>> = self.with_world(frame, |world| {
            let missing =
                [&*BASE, script].into_iter().filter(|script| world.scripts.insert(script.name));
            let load = |script: &PageScript| EvaluateParams {
                unique_context_id: Some(frame.world.clone()),
                ..EvaluateParams::new(script.source)
            };
            missing.map(|script| connection.send(to, load(script))).collect()
        })?;
        let call = CallFunctionOnParams {
            unique_context_id: Some(frame.world.clone()),
            arguments: Some(vec![argument(function.into()), argument(args)]),
            return_by_value: Some(by_value),
            await_promise: Some(true),
            ..CallFunctionOnParams::new("function (name, args) { return invoke(name, args); }")
        };
        let called = connection.send(to, call);
        for load in loads {
            outcome(load.await?)?;
        }
        outcome(called.await?)
    }
}

pub(super) fn argument(value: Value) -> CallArgument {
    CallArgument { value: Some(value), ..CallArgument::default() }
}

pub(super) fn outcome(mut answer: Value) -> Result<Value> {
    let Some(details) = answer.get("exceptionDetails") else {
        return Ok(answer.get_mut("result").map(Value::take).unwrap_or_default());
    };
    let message = details["exception"]["description"].as_str().or(details["text"].as_str());
    match message.unwrap_or_default().lines().next().unwrap_or_default() {
        message if message.contains("agent-e2e: detached") => Err(BrowserError::Stale),
        message => Err(BrowserError::Script(
            message.replace("Failed to execute 'matches' on 'Element': ", ""),
        )),
    }
}

#[cfg(test)]
mod tests {
    /// The later one would silently replace the earlier, and `tsc` does not mind.
    #[test]
    fn no_two_functions_of_the_base_script_have_one_name() {
        let declared = super::BASE.source.lines().filter_map(|line| {
            line.trim_start_matches("async ").strip_prefix("function ")?.split('(').next()
        });
        let mut names = Vec::from_iter(declared);
        names.sort_unstable();
        assert!(names.len() > 100);
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
