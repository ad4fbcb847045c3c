//! Actions on elements. Each retries under one deadline until its input can be sent, and sends it once.

use std::path::PathBuf;
use std::time::Duration;

use e2e_config::Target;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::input::Click;
use super::keyboard::Chord;
use super::locate::Visibility;
use super::picking::Picking;
use super::{Element, RequestKind, Session, SettleLimits};
use crate::error::BrowserError;

/// A fallback is tried only after this long, and with no request in flight: the target may yet appear.
const FALLBACK_AFTER: Duration = Duration::from_millis(700);

/// How long a page's first click waits for its requests for data, one of which may be a long poll.
const FIRST_DATA: Duration = Duration::from_secs(3);

/// Timers of up to this long are waited for on a new route. One may end the old view's fading out.
const ROUTE_TIMERS: Duration = Duration::from_millis(500);

/// Something to do to an element.
#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    /// Clicks it.
    Click,
    /// Clicks it twice.
    DoubleClick,
    /// Clicks it with the right button.
    RightClick,
    /// Drags it onto what a target finds.
    Drag(&'a Target),
    /// Scrolls it into view or, if it scrolls itself, onward.
    Scroll,
    /// Types into it key by key.
    Type(&'a str),
    /// Moves the mouse over it.
    Hover,
    /// Replaces its content.
    Fill(&'a str),
    /// Chooses the option with this text or value.
    Select(&'a str),
    /// Chooses the option at this position, or the last one.
    Pick {
        /// The position from 0.
        nth: usize,
        /// Texts to type, one after another, while the box shows no options.
        search: &'a [String],
    },
    /// Ticks or clears it.
    SetChecked(bool),
    /// Focuses it and presses a key.
    Press(&'a str),
    /// Gives it files.
    Upload(&'a [PathBuf]),
}

/// Which element to act on, and how long to try.
#[derive(Debug, Clone, Copy)]
pub struct Attempt<'a> {
    /// Must find exactly one element.
    pub target: &'a Target,
    /// Tried in order if the target finds nothing.
    pub fallbacks: &'a [Target],
    /// The time allowed, not counting navigation.
    pub timeout: Duration,
}

/// What an action waited for.
#[derive(Debug, Clone, Default)]
pub struct ActionLog {
    /// Each different obstacle, in order.
    pub lines: Vec<String>,
    /// The fallback that was used.
    pub fallback: Option<Target>,
}

/// Why an action was not done.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum ActionError {
    /// Nothing matched.
    #[error("no visible element matches")]
    NoMatch,
    /// Several elements matched.
    #[error("{count} elements match; add \"within\" or \"nth\" to choose one")]
    Ambiguous {
        /// How many.
        count: usize,
        /// The first few, in words.
        matches: Vec<String>,
    },
    /// The element never became ready for input.
    #[error("the element {0}")]
    NotReady(String),
    /// The action makes no sense for the element.
    #[error("{0}")]
    Refused(String),
    /// The browser failed.
    #[error(transparent)]
    Browser(#[from] BrowserError),
}

pub(super) type Result<T> = std::result::Result<T, ActionError>;

impl Session {
    /// Does an action once its element is visible, stable, enabled and not covered, and waits for
    /// a navigation that it starts.
    pub async fn act(
        &self,
        action: Action<'_>,
        attempt: Attempt<'_>,
        log: &mut ActionLog,
    ) -> Result<()> {
        self.keep_trying(action, attempt, Progress::default(), log).await
    }

    /// The same for an element that a script found. It is [`BrowserError::Stale`] if that is redrawn.
    pub async fn act_on(
        &self,
        action: Action<'_>,
        element: &Element,
        timeout: Duration,
    ) -> Result<()> {
        let attempt = Attempt { target: &Target::default(), fallbacks: &[], timeout };
        let progress = Progress { pinned: Some(element.clone()), ..Progress::default() };
        self.keep_trying(action, attempt, progress, &mut ActionLog::default()).await
    }

    async fn keep_trying(
        &self,
        action: Action<'_>,
        attempt: Attempt<'_>,
        mut progress: Progress,
        log: &mut ActionLog,
    ) -> Result<()> {
        // Until a new route has its data, the old one's controls are still there, and about to be redrawn.
        if std::mem::take(&mut self.tracker.state().is_rerouted) {
            let total = attempt.timeout / 2;
            self.settle(SettleLimits { total, spinner: Duration::ZERO, timers: ROUTE_TIMERS })
                .await?;
        }
        let began = Instant::now();
        let mut deadline = began + attempt.timeout;
        let latest = deadline + self.tracker.options.navigation_timeout;
        loop {
            deadline = latest.min(deadline + self.wait_for_navigation().await?);
            progress.may_fall_back = began.elapsed() >= FALLBACK_AFTER.min(attempt.timeout / 2)
                && (Instant::now() >= deadline
                    || self.tracker.state().awaited_requests().is_empty());
            progress.time_left = deadline.saturating_duration_since(Instant::now());
            progress.has_spare_time = began.elapsed() < attempt.timeout / 2;
            progress.may_wait_for_data = progress.has_spare_time && began.elapsed() < FIRST_DATA;
            let once = self.try_action(action, attempt, &mut progress, log);
            let Err(obstacle) = self.before(&mut deadline, once).await? else {
                return Ok(self.wait_for_navigation().await.map(drop)?);
            };
            let passing = !matches!(obstacle, ActionError::Refused(_) | ActionError::Browser(_))
                || (matches!(obstacle, ActionError::Browser(BrowserError::Stale))
                    && progress.pinned.is_none());
            if !passing || Instant::now() >= deadline {
                return Err(obstacle);
            }
            let line = format!("waiting: {obstacle}");
            if log.lines.len() < 20 && !log.lines.contains(&line) {
                log.lines.push(line);
            }
            match std::mem::take(&mut progress.awaits_requests) {
                true => self.next_answer().await?,
                false => self.next_change().await,
            }
        }
    }

    /// Presses a key in whatever has the focus.
    pub async fn press(&self, key: &str, timeout: Duration) -> Result<()> {
        let chord = Chord::parse(key).map_err(ActionError::Refused)?;
        self.wait_for_navigation().await?;
        let pressed = async {
            self.press_chord(&chord).await?;
            self.let_page_react().await;
            Ok::<_, BrowserError>(())
        };
        self.before(&mut (Instant::now() + timeout), pressed).await??;
        Ok(self.wait_for_navigation().await.map(drop)?)
    }

    async fn try_action(
        &self,
        action: Action<'_>,
        attempt: Attempt<'_>,
        progress: &mut Progress,
        log: &mut ActionLog,
    ) -> Result<()> {
        if let Some(clicked) = progress.clicked.clone() {
            return self.follow_up(&clicked, action, attempt, progress, log).await;
        }
        // Handlers may not be attached while the page's scripts are on their way.
        let loading = |kind| matches!(kind, RequestKind::Script | RequestKind::Stylesheet);
        if progress.has_spare_time
            && self.tracker.state().awaited_requests().iter().any(|request| loading(request.kind))
        {
            progress.awaits_requests = true;
            return Err(ActionError::NotReady(
                "is on a page whose scripts are still loading".to_owned(),
            ));
        }
        let element = self.only_match(attempt, action, progress, log).await?;
        let (frame, handle) = (&element.frame, element.handle);
        match action {
            Action::Click => return self.click(&element, progress).await,
            Action::Hover => {
                self.aim(&element, action, progress).await?;
                self.note_input();
            }
            Action::Fill(value) => {
                self.aim(&element, action, progress).await?;
                return self.fill(&element, value).await;
            }
            Action::Type(value) => {
                self.aim(&element, action, progress).await?;
                self.type_into(&element, value).await?;
            }
            Action::DoubleClick => return self.click_with(Click::Double, &element, progress).await,
            Action::RightClick => return self.click_with(Click::Right, &element, progress).await,
            Action::Drag(to) => Box::pin(self.drag(&element, to, progress)).await?,
            Action::Scroll => {
                self.snapshot_during(&element, async { Result::Ok(()) }).await?;
                self.note_input();
                self.call_base::<()>(frame, "scrollElement", json!([handle])).await?;
            }
            Action::Press(key) => {
                let chord = Chord::parse(key).map_err(ActionError::Refused)?;
                self.aim(&element, action, progress).await?;
                self.call_base::<()>(frame, "focusElement", json!([handle])).await?;
                self.press_chord(&chord).await?;
            }
            Action::Select(wanted) => {
                self.aim(&element, action, progress).await?;
                self.note_input();
                let chosen: Value =
                    self.call_base(frame, "chooseOption", json!([handle, wanted])).await?;
                if chosen.is_array() {
                    return Err(ActionError::NotReady(format!(
                        "has no option {wanted:?}, only {chosen}"
                    )));
                } else if chosen == "custom" {
                    return self
                        .click_then_follow_up(&element, action, attempt, progress, log)
                        .await;
                }
            }
            Action::Pick { nth, .. } => {
                self.aim(&element, action, progress).await?;
                self.note_input();
                let picked: String =
                    self.call_base(frame, "pickOption", json!([handle, nth])).await?;
                if picked == "empty" {
                    return Err(ActionError::NotReady("has no options".to_owned()));
                } else if picked == "custom" {
                    progress.picking = Picking::among(self.frames().await?);
                    return self
                        .click_then_follow_up(&element, action, attempt, progress, log)
                        .await;
                }
            }
            Action::SetChecked(wanted) => match self.read(&element, None).await?.checked {
                None => {
                    return Err(ActionError::Refused(
                        "it is not a checkbox, radio button or switch".to_owned(),
                    ));
                }
                Some(checked) if checked == wanted => {
                    self.snapshot_during(&element, async { Result::Ok(()) }).await?;
                }
                Some(_) => {
                    return self
                        .click_then_follow_up(&element, action, attempt, progress, log)
                        .await;
                }
            },
            Action::Upload(files) => {
                if !self.fill_file_field(&element, files).await? {
                    self.tracker.state().file_chooser = None;
                    return self
                        .click_then_follow_up(&element, action, attempt, progress, log)
                        .await;
                }
            }
        }
        self.let_page_react().await;
        Ok(())
    }

    async fn only_match(
        &self,
        attempt: Attempt<'_>,
        action: Action<'_>,
        progress: &mut Progress,
        log: &mut ActionLog,
    ) -> Result<Element> {
        if let Some(element) = &progress.pinned {
            return Ok(element.clone());
        }
        log.fallback = None;
        let mut found = self.find(attempt.target).await?;
        if found.is_empty() {
            // File fields are usually hidden behind a button.
            let visibility = if let Action::Upload(_) = action {
                Visibility::Any
            } else {
                Visibility::Transparent
            };
            found = self.find_with(attempt.target, visibility).await?;
        }
        for fallback in attempt.fallbacks.iter().filter(|_| progress.may_fall_back) {
            if found.is_empty() {
                found = Some(self.find(fallback).await?)
                    .filter(|found| found.len() == 1)
                    .unwrap_or_default();
                log.fallback = found.first().map(|_| fallback.clone());
            }
        }
        if found.is_empty() && progress.may_fall_back && !progress.has_sought {
            progress.has_sought = true;
            found = self.seek(attempt.target, Instant::now() + progress.time_left).await?;
        }
        if matches!(action, Action::Fill(_) | Action::Type(_) | Action::Select(_)) {
            found = self.prefer_the_field(found).await?;
        }
        self.at_most_one(found).await?.ok_or(ActionError::NoMatch)
    }
}

#[derive(Default)]
pub(super) struct Progress {
    /// The element that got the click that an action begins with, which must not be repeated.
    pub(super) clicked: Option<Element>,
    /// How often the element was found covered.
    pub(super) covered: usize,
    may_fall_back: bool,
    /// Whether lists have been scrolled through in search of the element.
    has_sought: bool,
    time_left: Duration,
    /// The element, when it is given in place of a target.
    pub(super) pinned: Option<Element>,
    /// Less than half of the timeout has passed, so there is time to wait for what is not strictly needed.
    pub(super) has_spare_time: bool,
    pub(super) may_wait_for_data: bool,
    /// Whether the last try was given up for a request, and not for anything that the page shows.
    pub(super) awaits_requests: bool,
    /// The options that a custom select box has shown so far.
    pub(super) options: Vec<String>,
    pub(super) picking: Picking,
}
