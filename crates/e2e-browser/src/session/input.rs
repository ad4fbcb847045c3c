//! Real mouse and keyboard input.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton,
};
use tokio::time::Instant;

use super::Session;
use super::keyboard::Chord;
use crate::error::{BrowserError, Result};

/// A way to click.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Click {
    Single,
    Double,
    Right,
}

impl Session {
    pub(super) async fn move_mouse(&self, x: f64, y: f64) -> Result<()> {
        self.send(DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y))
            .await
            .map(drop)
    }

    pub(super) async fn click_at(&self, x: f64, y: f64, click: Click) -> Result<()> {
        let (button, held) =
            if click == Click::Right { (MouseButton::Right, 2) } else { (MouseButton::Left, 1) };
        self.note_input();
        for count in 1..=if click == Click::Double { 2 } else { 1 } {
            let event = |kind, buttons| DispatchMouseEventParams {
                button: Some(button.clone()),
                buttons: Some(buttons),
                click_count: Some(count),
                ..DispatchMouseEventParams::new(kind, x, y)
            };
            let (pressed, released) = tokio::join!(
                biased;
                self.send(event(DispatchMouseEventType::MousePressed, held)),
                self.send(event(DispatchMouseEventType::MouseReleased, 0)),
            );
            delivered(pressed.and(released))?;
        }
        Ok(())
    }

    pub(super) async fn press_chord(&self, chord: &Chord) -> Result<()> {
        self.note_input();
        let [down, up] = chord.events();
        let (down, up) = tokio::join!(biased; self.send(down), self.send(up));
        delivered(down.and(up))
    }

    /// Types over the selection, in one piece as an input method does.
    pub(super) async fn type_text(&self, text: &str) -> Result<()> {
        if text.is_empty() {
            return self.press_chord(&Chord::parse("Delete").unwrap_or_default()).await;
        }
        self.note_input();
        delivered(self.send(InsertTextParams::new(text)).await)?;
        // Older search boxes react only to `keydown` or `keyup`, which inserting text does not fire.
        self.press_chord(&Chord::unidentified()).await
    }

    /// Types one key for each character. A line break or a tab is inserted, since its key would
    /// send the form or leave the field.
    pub(super) async fn type_keys(&self, text: &str) -> Result<()> {
        for character in text.chars() {
            match character.is_control() {
                true => self.type_text(&character.to_string()).await?,
                false => self.press_chord(&Chord::of(character)).await?,
            }
        }
        Ok(())
    }

    pub(super) fn note_input(&self) {
        let mut state = self.tracker.state();
        (state.last_input, state.is_untouched) = (Some(Instant::now()), false);
        state.traffic.forget_repeats();
    }
}

/// Input that closes or leaves its page is never acknowledged, and must not be sent again.
pub(super) fn delivered<T>(result: Result<T>) -> Result<()> {
    match result {
        Ok(_) | Err(BrowserError::Stale | BrowserError::TabClosed) => Ok(()),
        Err(error) => Err(error),
    }
}
