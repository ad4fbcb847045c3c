//! Mouse and keyboard input that a person makes elsewhere, passed on as it is.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton,
};
use serde::Deserialize;

use super::Session;
use super::keyboard::Chord;
use crate::error::Result;

/// One piece of a person's input. Positions are CSS pixels in the viewport.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the fields are those of the DOM's own events")]
#[non_exhaustive]
pub enum RemoteInput {
    /// The left button goes down.
    Down { x: f64, y: f64 },
    /// It comes up.
    Up { x: f64, y: f64 },
    /// The mouse moves, perhaps with the button held.
    Move { x: f64, y: f64, held: bool },
    /// The wheel turns.
    Wheel { x: f64, y: f64, dx: f64, dy: f64 },
    /// A key such as `Enter` or `Control+A`. One that is not known is ignored.
    Key { key: String },
    /// Text that was pasted, or composed in an input method.
    Text { text: String },
}

impl Session {
    /// Passes a person's input to the current tab.
    pub async fn pass_on(&self, input: RemoteInput) -> Result<()> {
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel};
        let mouse = |kind, x, y, held: bool| DispatchMouseEventParams {
            button: (held || kind == MouseReleased).then_some(MouseButton::Left),
            buttons: Some(held.into()),
            click_count: matches!(kind, MousePressed | MouseReleased).then_some(1),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        self.note_input();
        let event = match input {
            RemoteInput::Down { x, y } => mouse(MousePressed, x, y, true),
            RemoteInput::Up { x, y } => mouse(MouseReleased, x, y, false),
            RemoteInput::Move { x, y, held } => mouse(MouseMoved, x, y, held),
            RemoteInput::Wheel { x, y, dx, dy } => DispatchMouseEventParams {
                delta_x: Some(dx),
                delta_y: Some(dy),
                ..mouse(MouseWheel, x, y, false)
            },
            RemoteInput::Key { key } => {
                let Ok(chord) = Chord::parse(&key) else { return Ok(()) };
                return self.press_chord(&chord).await;
            }
            RemoteInput::Text { text } => {
                return self.send(InsertTextParams::new(text)).await.map(drop);
            }
        };
        self.send(event).await.map(drop)
    }
}
