//! Dragging an element onto another, for HTML drag and drop and for scripts that follow the pointer.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    CancelDraggingParams, DispatchDragEventType, DispatchMouseEventParams, DispatchMouseEventType,
    MouseButton, SetInterceptDragsParams,
};
use chromiumoxide_types::{Command, Method, MethodId};
use e2e_config::Target;
use serde::Serialize;
use serde_json::{Value, json};

use super::act::{Progress, Result};
use super::input::delivered;
use super::{Action, ActionError, Element, Session};

/// The first moves, in pixels. Browsers and libraries take a shorter way for a click.
const FIRST_MOVES: [f64; 2] = [6.0, 12.0];
/// In how many moves the rest of the way is gone. A sortable list reacts to each item that is passed.
const MOVES: u8 = 8;
/// Some libraries look at the pointer only on a timer.
const REST: Duration = Duration::from_millis(120);
/// How long the browser may take to hand over a drag that the page has begun.
const HANDOVER: Duration = Duration::from_secs(2);

type Place = (f64, f64);

/// The generated type leaves out an empty list of items, which the browser then refuses.
#[derive(Serialize)]
struct DragEvent {
    r#type: DispatchDragEventType,
    x: f64,
    y: f64,
    data: Value,
}

impl Method for DragEvent {
    fn identifier(&self) -> MethodId {
        "Input.dispatchDragEvent".into()
    }
}

impl Command for DragEvent {
    type Response = Value;
}

impl Session {
    pub(super) async fn drag(
        &self,
        source: &Element,
        to: &Target,
        progress: &mut Progress,
    ) -> Result<()> {
        // Once a list is being sorted, a copy of an item or its new position could match instead.
        let known = self.drop_zone(to).await?;
        // A place to drop may show only while something is dragged.
        if known.is_none() && progress.has_spare_time {
            return Err(ActionError::NotReady(format!("has no {to} to be dropped on")));
        }
        let start = self.aim(source, Action::Click, progress).await?;
        self.call_base::<()>(&source.frame, "watchDrag", json!([])).await?;
        self.send(SetInterceptDragsParams::new(true)).await?;
        self.note_input();
        let start = (start.x, start.y);
        let dropped = self.carry(source, start, to, known).await;
        let was_handed_over = self.tracker.state().drag.take().is_some();
        if dropped.is_err() {
            let _ = match was_handed_over {
                true => self.send(CancelDraggingParams::default()).await.map(drop),
                false => self.left_button(DispatchMouseEventType::MouseReleased, start).await,
            };
        }
        let _ = self.unless_navigating(self.send(SetInterceptDragsParams::new(false))).await;
        // The button has been pressed, so nothing may be tried again.
        dropped.map_err(|error| match error {
            ActionError::Browser(error) if error.is_infrastructure() => error.into(),
            other => ActionError::Refused(other.to_string()),
        })
    }

    async fn drop_zone(&self, to: &Target) -> Result<Option<Element>> {
        self.at_most_one(self.find(to).await?).await
    }

    async fn carry(
        &self,
        source: &Element,
        start: Place,
        to: &Target,
        known: Option<Element>,
    ) -> Result<()> {
        self.left_button(DispatchMouseEventType::MousePressed, start).await?;
        for way in FIRST_MOVES {
            self.left_button(DispatchMouseEventType::MouseMoved, (start.0 + way, start.1)).await?;
        }
        if self.call_base(&source.frame, "dragBegan", json!([])).await? {
            self.tracker.until(HANDOVER, |state| state.drag.as_ref().map(drop)).await?;
            self.drag_event(DispatchDragEventType::DragEnter, start).await?;
        }
        let zone = match known {
            Some(zone) => Some(zone),
            None => self.drop_zone(to).await?,
        };
        let zone = zone.ok_or(ActionError::Refused(format!("there is no {to} to drop it on")))?;
        let middle = self.measure(&zone, "middleOf", json!([zone.handle])).await?;
        // A sortable list swaps two items only once the pointer is past the middle.
        let past = |from: f64, middle: f64, size: f64| {
            middle + (middle - from).clamp(-size / 4.0, size / 4.0)
        };
        let end = (past(start.0, middle.x, middle.width), past(start.1, middle.y, middle.height));
        for done in 1..=MOVES {
            let share = f64::from(done) / f64::from(MOVES);
            let between = |from: f64, to: f64| from + (to - from) * share;
            self.move_held((between(start.0, end.0), between(start.1, end.1))).await?;
        }
        tokio::time::sleep(REST).await;
        self.move_held(end).await?;
        if !self.drag_event(DispatchDragEventType::Drop, end).await? {
            self.left_button(DispatchMouseEventType::MouseReleased, end).await?;
        }
        Ok(())
    }

    async fn move_held(&self, to: Place) -> Result<()> {
        if !self.drag_event(DispatchDragEventType::DragOver, to).await? {
            self.left_button(DispatchMouseEventType::MouseMoved, to).await?;
        }
        Ok(self.call_main("nextFrame", json!([])).await?)
    }

    /// Says false, and sends nothing, unless the browser has handed over an HTML drag.
    async fn drag_event(&self, kind: DispatchDragEventType, (x, y): Place) -> Result<bool> {
        let Some(data) = self.tracker.state().drag.clone() else { return Ok(false) };
        delivered(self.send(DragEvent { r#type: kind, x, y, data }).await)?;
        Ok(true)
    }

    async fn left_button(
        &self,
        kind: DispatchMouseEventType,
        (x, y): Place,
    ) -> crate::error::Result<()> {
        let event = DispatchMouseEventParams {
            button: Some(MouseButton::Left),
            buttons: Some((kind != DispatchMouseEventType::MouseReleased).into()),
            click_count: Some((kind != DispatchMouseEventType::MouseMoved).into()),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        delivered(self.send(event).await)
    }
}
