//! Finds the point where input reaches an element, and clicks it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::act::{Progress, Result};
use super::input::Click;
use super::{Action, ActionError, Element, RequestKind, Session};

/// Where a covered element is scrolled to, in turn, to get it out from under a sticky bar.
const SCROLL_POSITIONS: [Option<&str>; 4] = [None, Some("center"), Some("end"), Some("start")];

#[derive(Debug, Clone, Copy, Deserialize)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) height: f64,
    hovered: bool,
    /// The page has just been drawn, and has a short timer pending.
    #[serde(default, rename = "mayChange")]
    may_change: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ClickOutcome {
    /// It would have landed on something else, and was swallowed.
    Missed,
    /// A router has taken over the link, and has not changed the address yet.
    Routing,
    Done,
}

impl Session {
    pub(super) async fn click(&self, element: &Element, progress: &mut Progress) -> Result<()> {
        self.click_with(Click::Single, element, progress).await
    }

    pub(super) async fn click_with(
        &self,
        click: Click,
        element: &Element,
        progress: &mut Progress,
    ) -> Result<()> {
        self.check_its_data(progress)?;
        let action = if click == Click::Right { Action::RightClick } else { Action::Click };
        let point = self.aim(element, action, progress).await?;
        self.check_its_data(progress)?;
        self.call_base::<()>(&element.frame, "watchClick", json!([element.handle])).await?;
        self.click_at(point.x, point.y, click).await?;
        let outcome = self.call_base(&element.frame, "clickOutcome", json!([]));
        let outcome: Option<ClickOutcome> = self.unless_navigating(outcome).await;
        if outcome == Some(ClickOutcome::Missed) {
            return Err(ActionError::NotReady("moved away as it was clicked".to_owned()));
        }
        self.tracker.state().is_rerouted |= outcome == Some(ClickOutcome::Routing);
        if outcome.is_none() || element.frame.owner.is_some() {
            self.let_page_react().await;
        }
        Ok(())
    }

    /// A page may draw its toolbar at once, and draw it again with its data, which undoes a click.
    fn check_its_data(&self, progress: &mut Progress) -> Result<()> {
        let state = self.tracker.state();
        progress.awaits_requests = progress.may_wait_for_data
            && state.is_untouched
            && state.awaited_requests().iter().any(|it| it.kind == RequestKind::Data);
        match progress.awaits_requests {
            true => Err(ActionError::NotReady("is on a page whose data is still loading".into())),
            false => Ok(()),
        }
    }

    /// A point on the element that cannot move, or stays put for a frame. For a click or hover, the mouse is there.
    pub(super) async fn aim(
        &self,
        element: &Element,
        action: Action<'_>,
        progress: &mut Progress,
    ) -> Result<Point> {
        let needs = json!({
            "enabled": !matches!(action, Action::Hover),
            "editable": matches!(action, Action::Fill(_) | Action::Type(_)),
            "amongFrames": self.tracker.state().has_frames(),
            // On a link, a page leaves the right button to the browser.
            "bare": matches!(action, Action::RightClick),
        });
        let scroll = SCROLL_POSITIONS[progress.covered % SCROLL_POSITIONS.len()];
        let first =
            self.measure(element, "aimAt", json!([element.handle, needs, scroll, false])).await;
        if matches!(&first, Err(ActionError::NotReady(why)) if why.contains("covered") || why.contains("outside"))
        {
            progress.covered += 1;
        }
        // It stays for as long as the mouse rests where an earlier step has left it.
        if matches!(&first, Err(ActionError::NotReady(why)) if why.contains("covered by tooltip")) {
            self.move_mouse(0.0, 0.0).await?;
        }
        let first = first?;
        let may_lack_its_handler = first.may_change
            && progress.may_wait_for_data
            && matches!(action, Action::Click | Action::RightClick);
        if may_lack_its_handler && !self.listens_for_clicks(element).await? {
            return Err(ActionError::NotReady(
                "is on a page that is still being set up".to_owned(),
            ));
        }
        self.snapshot_during(element, self.confirm_aim(element, action, needs, first)).await
    }

    async fn confirm_aim(
        &self,
        element: &Element,
        action: Action<'_>,
        needs: Value,
        first: Point,
    ) -> Result<Point> {
        let pointing = matches!(action, Action::Click | Action::RightClick | Action::Hover);
        if pointing {
            self.move_mouse(first.x, first.y).await?;
        }
        if element.frame.owner.is_some() {
            self.call_main::<()>("nextFrame", json!([])).await?;
        }
        let second = self.measure(element, "aimAgain", json!([element.handle, needs])).await;
        if let Action::Hover = action {
            // What the hover shows may well cover or move the element.
            return Ok(first);
        }
        let second = second?;
        let shift = [
            first.x - second.x,
            first.y - second.y,
            first.width - second.width,
            first.height - second.height,
        ];
        // The browser learns the position of an out-of-process frame a moment late. Until the element
        // is hovered, a click could land elsewhere.
        let arrived = !pointing || element.frame.owner.is_none() || second.hovered;
        if shift.iter().all(|by| by.abs() < 0.01) && arrived {
            Ok(second)
        } else {
            Err(ActionError::NotReady("is moving".to_owned()))
        }
    }

    pub(super) async fn measure(
        &self,
        element: &Element,
        look: &str,
        args: Value,
    ) -> Result<Point> {
        let mut aim: Value = self.call_base(&element.frame, look, args).await?;
        let mut frame = &element.frame;
        while let Some(owner) = frame.owner.as_deref().filter(|_| aim.get("wait").is_none()) {
            aim =
                self.call_base(&owner.frame, "aimThroughFrame", json!([owner.handle, aim])).await?;
            frame = &owner.frame;
        }
        let obstacle = aim["wait"].as_str().unwrap_or("cannot be measured").to_owned();
        serde_json::from_value(aim).map_err(|_| ActionError::NotReady(obstacle))
    }

    /// Lets the page's handlers run, so that a navigation which they start is known.
    pub(super) async fn let_page_react(&self) {
        self.unless_navigating(self.call_main::<()>("nextTask", json!([]))).await;
    }

    /// Awaits a call, but gives it up if the page navigates, since the browser then holds calls back.
    pub(super) async fn unless_navigating<T>(
        &self,
        call: impl Future<Output = crate::error::Result<T>>,
    ) -> Option<T> {
        // The caller's deadline ends the wait for a page that does not respond.
        let navigating = self
            .tracker
            .until(Duration::from_secs(86_400), |state| state.is_navigating().then_some(()));
        tokio::select! {
            biased;
            answer = call => answer.ok(),
            _ = navigating => None,
        }
    }
}
