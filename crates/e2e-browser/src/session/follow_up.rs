//! Actions that begin with a click and go on: ticking, choosing from a custom list, choosing files.

use e2e_config::{Target, TextMatch};

use super::act::{Progress, Result};
use super::locate::Sight;
use super::{Action, ActionError, ActionLog, Attempt, Element, Session};
use crate::error::BrowserError;

impl Session {
    pub(super) async fn click_then_follow_up(
        &self,
        element: &Element,
        action: Action<'_>,
        attempt: Attempt<'_>,
        progress: &mut Progress,
        log: &ActionLog,
    ) -> Result<()> {
        self.click(element, progress).await?;
        progress.clicked = Some(element.clone());
        self.follow_up(element, action, attempt, progress, log).await
    }

    /// The second half, which may be tried many times.
    pub(super) async fn follow_up(
        &self,
        clicked: &Element,
        action: Action<'_>,
        attempt: Attempt<'_>,
        progress: &mut Progress,
        log: &ActionLog,
    ) -> Result<()> {
        match action {
            Action::SetChecked(wanted) => {
                let target = log.fallback.as_ref().unwrap_or(attempt.target);
                // Once a ticked item has left its list, its position is another's.
                let target = Some(target)
                    .filter(|target| progress.pinned.is_none() && !is_positional(target));
                self.confirm_checked(clicked, target, wanted).await
            }
            Action::Upload(files) => self.answer_file_chooser(files).await,
            Action::Select(wanted) => self.click_option(wanted, progress).await,
            _ => Ok(()),
        }
    }

    /// `target` finds the control again if it was redrawn. One that is gone has changed.
    async fn confirm_checked(
        &self,
        clicked: &Element,
        target: Option<&Target>,
        wanted: bool,
    ) -> Result<()> {
        let reading = match (self.read(clicked, None).await, target) {
            (Err(BrowserError::Stale), Some(target)) => {
                match &self.find_with(target, Sight::Faint).await?[..] {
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

    async fn click_option(&self, wanted: &str, progress: &mut Progress) -> Result<()> {
        let option = Target {
            role: Some("option".to_owned()),
            name: Some(wanted.into()),
            ..Target::default()
        };
        let css = "li, dd, [class*=option], [class*=item]".to_owned();
        let item = Target { css: Some(css), text: Some(whole_text(wanted)), ..Target::default() };
        for target in [option, item] {
            // The list of a custom select box is drawn last.
            if let Some(option) = self.find(&target).await?.last() {
                return self.click(option, progress).await;
            }
        }
        Err(ActionError::NotReady(format!("showed no option {wanted:?} when it was clicked")))
    }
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
