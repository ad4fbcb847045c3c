//! Putting text into a field.

use serde_json::{Value, json};

use super::act::Result;
use super::{ActionError, Element, Session};

impl ActionError {
    /// Why a `fill` fails whose field stays as it was.
    pub const TEXT_NOT_TAKEN: &str = "the field did not take the text, in one piece or key by key. To test that it refuses a text, use \"type\"";
}

impl Session {
    /// Replaces a field's content. A field that throws pasted text away, as an input mask may, gets it key by key.
    pub(super) async fn fill(&self, field: &Element, value: &str) -> Result<()> {
        if !self.focus_field(field, Some(value)).await? {
            self.note_input();
            self.let_page_react().await;
            return Ok(());
        }
        let requests = || self.tracker.state().journal.requests.len();
        let sent_before = requests();
        self.type_text(value).await?;
        // A box for a scanner sends its text and empties itself. Typing again would send that again.
        if !self.has_refused(field, value).await || requests() > sent_before {
            return Ok(());
        }
        self.focus_field(field, Some(value)).await?;
        self.type_keys(value).await?;
        match self.has_refused(field, value).await {
            true => Err(ActionError::Refused(ActionError::TEXT_NOT_TAKEN.to_owned())),
            false => Ok(()),
        }
    }

    /// Types after what a field holds, or at its caret if it has the focus.
    pub(super) async fn type_into(&self, field: &Element, value: &str) -> Result<()> {
        self.focus_field(field, None).await?;
        Ok(self.type_keys(value).await?)
    }

    /// With a `replacement`, it selects the field's content. Says false if the field takes no typing, and was given that directly.
    async fn focus_field(&self, field: &Element, replacement: Option<&str>) -> Result<bool> {
        let arguments = json!([field.handle, replacement]);
        let begun: Value = self.call_base(&field.frame, "beginFill", arguments).await?;
        match begun["refused"].as_str() {
            Some(why) => Err(ActionError::Refused(why.to_owned())),
            None => Ok(begun["typed"] != true),
        }
    }

    /// It also lets the page's handlers run. A field that is gone has taken its text.
    async fn has_refused(&self, field: &Element, value: &str) -> bool {
        let look = self.call_base(&field.frame, "hasRefused", json!([field.handle, value]));
        let answer = self.unless_navigating(look).await;
        if answer.is_none() || field.frame.owner.is_some() {
            self.let_page_react().await;
        }
        answer == Some(true)
    }
}
