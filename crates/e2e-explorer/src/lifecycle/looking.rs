//! Takes a [`View`] of a page, whose list, dialog and form may each be in a frame of their own.

use e2e_browser::{BrowserError, Frame, Session};
use e2e_config::Target;
use e2e_steps::SiteScope;
use serde::Deserialize;
use serde_json::{Value, json};

use super::refusals::answered_in;
use super::view::View;
use crate::survey::{SCRIPT, own_frames};

/// The keys under which `viewRecords` gives targets.
const TARGET_KEYS: [&str; 10] =
    ["target", "record", "proof", "save", "field", "button", "shown", "ok", "outside", "next"];

/// A dialog that shows a page in a frame.
#[derive(Deserialize)]
struct Framing {
    /// That of the framed page.
    address: String,
    scope: Value,
    /// The dialog's own button that saves the framed form.
    save: Option<Target>,
    /// The error messages outside the frame.
    complaints: Vec<String>,
}

impl View {
    /// Looks at the record with a marker or, with none, at the list's first. Of a page with frames,
    /// it is the one frame that has the content.
    pub(super) async fn take(
        session: &Session,
        scope: &SiteScope,
        marker: Option<&str>,
    ) -> Result<Self, BrowserError> {
        let look = || async {
            let (mut views, mut dialogs) = (Vec::new(), Vec::<Framing>::new());
            // Frames come after the document around them.
            for frame in own_frames(session, scope).await? {
                let dialog = dialogs.iter().find(|it| it.address == session.url_of(&frame));
                let is_in_a_dialog = dialog.is_some();
                let (view, framing) = Self::of_frame(session, &frame, marker, dialog).await?;
                let pops = framing.is_none() && view.controls.iter().any(|control| control.pops);
                let weight = (
                    pops,
                    is_in_a_dialog,
                    view.form.is_some(),
                    !view.rows.is_empty(),
                    !view.controls.is_empty(),
                );
                views.push((weight, view));
                dialogs.extend(framing);
            }
            Ok(views.into_iter().max_by_key(|(weight, _)| *weight).unwrap_or_default().1)
        };
        session.steadily(look).await
    }

    /// `dialog` is the one that shows this frame. Returns the frame's own such dialog too.
    async fn of_frame(
        session: &Session,
        frame: &Frame,
        marker: Option<&str>,
        dialog: Option<&Framing>,
    ) -> Result<(Self, Option<Framing>), BrowserError> {
        // A dialog that is still fading in has no visible fields.
        session.call::<()>(frame, &SCRIPT, "transitionsEnded", json!([])).await?;
        let save = dialog.and_then(|it| it.save.clone());
        let mut found: Value =
            session.call(frame, &SCRIPT, "viewRecords", json!([marker, save])).await?;
        let framing = Framing::deserialize(&found["framing"]).ok();
        // The list behind the dialog often has a filter with the label of a field.
        if let Some(dialog) = dialog {
            confine(&mut found, &dialog.scope);
        }
        let mut view =
            Self::deserialize(found).map_err(|error| BrowserError::Script(error.to_string()))?;
        for control in &mut view.controls {
            control.element = Some(frame.element(control.handle));
        }
        if let Some(form) = &mut view.form {
            form.keep_named_fields();
            form.save = save.or(form.save.take());
            form.complaints.extend(dialog.iter().flat_map(|it| it.complaints.clone()));
            form.complaints.extend(answered_in(&session.journal()));
        }
        Ok((view, framing))
    }
}

/// Makes each target in a part of a view find only what is inside `scope`.
fn confine(part: &mut Value, scope: &Value) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(|item| confine(item, scope)),
        // The targets of cells are used within their row's.
        Value::Object(members) => {
            for (key, member) in members.iter_mut().filter(|(key, _)| *key != "cells") {
                if !TARGET_KEYS.contains(&key.as_str()) || !member.is_object() {
                    confine(member, scope);
                    continue;
                }
                let mut outermost = member;
                while outermost["within"].is_object() {
                    outermost = &mut outermost["within"];
                }
                outermost["within"] = scope.clone();
            }
        }
        _ => {}
    }
}

/// The control by which the last change can be taken back, if a passing message has one.
pub(super) async fn undo_control(
    session: &Session,
    scope: &SiteScope,
) -> Result<Option<Target>, BrowserError> {
    let look = || async {
        for frame in own_frames(session, scope).await? {
            if let Some(undo) = session.call(&frame, &SCRIPT, "undoControl", json!([])).await? {
                return Ok(Some(undo));
            }
        }
        Ok(None)
    };
    session.steadily(look).await
}

#[cfg(test)]
mod tests;
