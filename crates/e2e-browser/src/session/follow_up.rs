//! Actions that begin with a click and go on: ticking, choosing from a custom list, choosing files.

use e2e_config::{Target, TextMatch};
use serde::Deserialize;
use serde_json::json;

use super::act::{Progress, Result};
use super::keyboard::Chord;
use super::locate::Visibility;
use super::{Action, ActionError, ActionLog, Attempt, Element, Frame, Session};
use crate::error::BrowserError;

impl Session {
    pub(super) async fn click_then_follow_up(
        &self,
        element: &Element,
        action: Action<'_>,
        attempt: Attempt<'_>,
        progress: &mut Progress,
        log: &mut ActionLog,
    ) -> Result<()> {
        self.click(element, progress).await?;
        progress.clicked = Some(element.clone());
        self.follow_up(element, action, attempt, progress, log).await
    }

    /// Finishes an action after its opening click. Unlike the click, this may be retried.
    pub(super) async fn follow_up(
        &self,
        clicked: &Element,
        action: Action<'_>,
        attempt: Attempt<'_>,
        progress: &mut Progress,
        log: &mut ActionLog,
    ) -> Result<()> {
        match action {
            Action::SetChecked(wanted) => {
                let target = log.fallback.as_ref().unwrap_or(attempt.target);
                // A ticked item may leave its list, and a target by position would then find another item.
                let target = Some(target)
                    .filter(|target| progress.pinned.is_none() && !is_positional(target));
                self.confirm_checked(clicked, target, wanted).await
            }
            Action::Upload(files) => self.answer_file_chooser(files).await,
            Action::Select(wanted) => self.click_option(&clicked.frame, wanted, progress).await,
            Action::Pick { nth, search } => {
                self.go_on_picking(&clicked.frame, (nth, search), attempt, progress, log).await
            }
            _ => Ok(()),
        }
    }

    /// Checks that the click ticked or cleared the control. `target` finds it again if it was redrawn.
    /// If it is gone, the click had an effect, which counts as success.
    async fn confirm_checked(
        &self,
        clicked: &Element,
        target: Option<&Target>,
        wanted: bool,
    ) -> Result<()> {
        let reading = match (self.read(clicked, None).await, target) {
            (Err(BrowserError::Stale), Some(target)) => {
                match &self.find_with(target, Visibility::Transparent).await?[..] {
                    [redrawn] => self.read(redrawn, None).await?,
                    _ => return Ok(()),
                }
            }
            (Err(BrowserError::Stale | BrowserError::TabClosed), _) => return Ok(()),
            (reading, _) => reading?,
        };
        if reading.checked == Some(wanted) {
            Ok(())
        } else {
            Err(ActionError::NotReady("did not change when it was clicked".to_owned()))
        }
    }

    async fn click_option(
        &self,
        frame: &Frame,
        wanted: &str,
        progress: &mut Progress,
    ) -> Result<()> {
        let items = Target::css("li, dd, [class*=option], [class*=item]");
        for target in
            [Target::role("option").named(wanted), items.with_text(Some(whole_text(wanted)))]
        {
            // The list of a custom select box is drawn last.
            let Some(option) = self.find(&target).await?.pop() else { continue };
            return self.choose(&option, frame, progress).await;
        }
        let ShownOptions { shown, scrolled, searchable } =
            self.call_base(frame, "seekOption", json!([])).await?;
        // The option may be in a list that is still loading.
        let is_whole = !scrolled
            && !progress.options.is_empty()
            && shown.iter().all(|own| progress.options.contains(own));
        if searchable && (is_whole || !progress.has_spare_time) {
            self.type_text(wanted).await?;
        }
        for option in shown {
            if !progress.options.contains(&option) {
                progress.options.push(option);
            }
        }
        let others = match &progress.options[..progress.options.len().min(12)] {
            [] => String::new(),
            first => format!(", only {}", json!(first)),
        };
        Err(ActionError::NotReady(format!(
            "showed no option {wanted:?} when it was clicked{others}"
        )))
    }

    /// Clicks an option of the select box in `frame`.
    async fn choose(&self, option: &Element, frame: &Frame, progress: &mut Progress) -> Result<()> {
        let stays_open: bool =
            self.call_base(&option.frame, "takesSeveral", json!([option.handle])).await?;
        self.click(option, progress).await?;
        if stays_open {
            // The option was clicked, so this must not be retried: a second click would deselect it.
            let _ = self.close_list(frame).await;
        }
        Ok(())
    }

    pub(super) async fn close_list(&self, frame: &Frame) -> Result<()> {
        self.call_base::<()>(frame, "nextFrame", json!([])).await?;
        if self.call_base(frame, "isSelectBoxFocused", json!([])).await? {
            self.press_chord(&Chord::parse("Escape").map_err(ActionError::Refused)?).await?;
            self.let_page_react().await;
        }
        Ok(())
    }
}

/// What an open list shows.
#[derive(Deserialize)]
struct ShownOptions {
    shown: Vec<String>,
    scrolled: bool,
    searchable: bool,
}

fn is_positional(target: &Target) -> bool {
    target.nth.is_some() || target.within.as_deref().is_some_and(is_positional)
}

/// Spaces are optional, because the page's text has lost those between Chinese characters.
fn whole_text(text: &str) -> TextMatch {
    let escaped = |letter| ["\\^$.*+?()[]{}|".contains(letter).then_some('\\'), Some(letter)];
    let words =
        text.split_whitespace().map(|word| word.chars().flat_map(escaped).flatten().collect());
    TextMatch::Regex(format!("^{}$", words.collect::<Vec<String>>().join(" ?")))
}
