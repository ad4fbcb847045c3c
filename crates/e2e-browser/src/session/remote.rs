//! Mouse and keyboard input that a person makes elsewhere, passed on as it is.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton,
};
use serde::Deserialize;
use serde_json::json;

use super::Session;
use super::keyboard::Chord;
use crate::error::Result;

/// One piece of a person's input. Positions are CSS pixels in the viewport.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the fields are those of the DOM's own events")]
#[non_exhaustive]
pub enum RemoteInput {
    /// A button goes down.
    Down(ButtonInput),
    /// It comes up.
    Up(ButtonInput),
    /// The mouse moves, perhaps with the button held.
    Move { x: f64, y: f64, held: bool },
    /// The wheel turns.
    Wheel { x: f64, y: f64, dx: f64, dy: f64 },
    /// A key such as `Enter` or `Control+A`. One that is not known is ignored.
    Key { key: String },
    /// Text that was pasted, or composed in an input method.
    Text { text: String },
    /// The browser's Back button.
    Back,
    /// Its Reload button.
    Reload,
    /// Takes back the last step of a recording. The page stays as it is.
    Undo,
    /// The answer to the `confirm` or `prompt` that is open.
    Answer { accept: bool, text: Option<String> },
}

/// A button of the mouse, and where it is.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct ButtonInput {
    x: f64,
    y: f64,
    /// Whether it is the right one.
    #[serde(default)]
    right: bool,
    /// Whether Alt is held.
    #[serde(default)]
    alt: bool,
    /// 2 for the second click of a double click.
    count: Option<u8>,
}

impl Session {
    /// Passes a person's input to the current tab.
    pub async fn pass_on(&self, input: RemoteInput) -> Result<()> {
        match input {
            RemoteInput::Answer { accept, text } => self.answer_dialog(accept, text).await,
            RemoteInput::Undo => {
                self.tracker.state().report(json!({ "kind": "undo" }));
                Ok(())
            }
            // Input that opens a dialog is not acknowledged until that is answered.
            other => self.unless_a_dialog_opens(self.send_input(other)).await.unwrap_or(Ok(())),
        }
    }

    async fn send_input(&self, input: RemoteInput) -> Result<()> {
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel};
        let mouse = |kind, x, y, held: bool| DispatchMouseEventParams {
            button: held.then_some(MouseButton::Left),
            buttons: Some(held.into()),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        let button = |kind, input: ButtonInput| DispatchMouseEventParams {
            button: Some(if input.right { MouseButton::Right } else { MouseButton::Left }),
            buttons: Some(i64::from(kind == MousePressed) << u8::from(input.right)),
            click_count: Some(input.count.unwrap_or(1).into()),
            modifiers: Some(input.alt.into()),
            ..DispatchMouseEventParams::new(kind, input.x, input.y)
        };
        self.note_input();
        let event = match input {
            RemoteInput::Down(input) => button(MousePressed, input),
            RemoteInput::Up(input) => button(MouseReleased, input),
            RemoteInput::Back => return self.back().await.map(drop),
            RemoteInput::Reload => return self.reload().await,
            RemoteInput::Answer { .. } | RemoteInput::Undo => return Ok(()),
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
