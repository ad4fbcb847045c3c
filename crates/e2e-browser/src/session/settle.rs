//! Waiting until a page has finished what it was doing.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::tracker::State;
use super::{Request, Session};
use crate::error::{BrowserError, Result};

/// How long both the network and the document must be quiet, unless the page shows that it is idle.
const QUIET: Duration = Duration::from_millis(100);
/// A document that keeps redrawing for this long with no request is animated, not loading.
const ANIMATED_AFTER: Duration = Duration::from_secs(1);
const RECHECK: Duration = Duration::from_millis(40);
/// The longest pause between two checks of a page, for changes that no mutation announces.
const CHANGE_LIMIT: Duration = Duration::from_millis(100);

/// How long to wait for each sign that a page is still at work.
#[derive(Debug, Clone, Copy)]
pub struct SettleLimits {
    /// The limit for everything.
    pub total: Duration,
    /// The limit for a spinner while no request is in flight.
    pub spinner: Duration,
    /// The page's own timeouts are waited for if they were set for at most this long.
    pub timers: Duration,
}

/// How waiting for a page ended.
#[derive(Debug, Clone)]
pub enum Settled {
    /// Its requests have ended, and it is idle or has been quiet for a moment.
    Yes,
    /// These requests kept it busy until the time ran out.
    No(Vec<Request>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Activity {
    quiet_ms: f64,
    spinner: bool,
    timer: bool,
    reading: Vec<String>,
    frames: Vec<u64>,
}

impl State {
    fn last_stirred(&self) -> Option<Instant> {
        self.traffic.last_activity.max(self.last_input)
    }

    /// It changes with each request, input and message.
    fn marks(&self) -> [Option<Instant>; 2] {
        [self.last_stirred(), self.traffic.last_indirect]
    }
}

/// How much longer nothing may happen, after something that happened then.
fn quiet_left(since: Option<Instant>) -> Duration {
    since.map_or(Duration::ZERO, |when| QUIET.saturating_sub(when.elapsed()))
}

impl Session {
    /// Waits until the page's requests have ended, and it is idle or has been quiet for a moment.
    ///
    /// Sockets, event streams, polls and background requests are not waited for. Spinners, timers
    /// and redrawing are, but only requests can make the answer [`Settled::No`].
    pub async fn settle(&self, limits: SettleLimits) -> Result<Settled> {
        let began = Instant::now();
        let mut deadline = began + limits.total;
        let latest = deadline + self.tracker.options.navigation_timeout;
        loop {
            deadline = latest.min(deadline + self.wait_for_navigation().await?);
            let left = deadline.saturating_duration_since(Instant::now());
            let idle =
                self.tracker.until(left, |state| state.awaited_requests().is_empty().then_some(()));
            if idle.await?.is_none() {
                return Ok(Settled::No(
                    self.tracker.state().awaited_requests().into_iter().cloned().collect(),
                ));
            }
            // This comes first. The page would otherwise have to be checked again afterwards.
            let marks = self.tracker.state().marks();
            let was_idle = self.before(&mut deadline, self.becomes_idle(marks)).await?;
            if was_idle && self.tracker.state().marks() != marks && Instant::now() < deadline {
                continue;
            }
            let activity =
                match self.before(&mut deadline, self.activity(limits.timers)).await.flatten() {
                    Err(BrowserError::Stale) => Activity::default(),
                    other => other?,
                };
            let (in_flight, stirred, is_idle) = {
                let mut state = self.tracker.state();
                state.keep_awaiting(&activity.reading);
                let in_flight = !state.awaited_requests().is_empty() || state.is_navigating();
                (in_flight, state.last_stirred(), was_idle && state.marks() == marks)
            };
            let calm = stirred.map_or(Duration::MAX, |when| when.elapsed());
            let idle = calm.min(began.elapsed());
            let drawn = Duration::from_millis(activity.quiet_ms as u64);
            let quiet = if idle > ANIMATED_AFTER { calm } else { calm.min(drawn) };
            let expecting = (activity.spinner && idle < limits.spinner)
                || (activity.timer && idle < limits.timers * 2);
            if !in_flight && (is_idle || quiet >= QUIET) && !expecting {
                return Ok(Settled::Yes);
            }
            if Instant::now() >= deadline {
                let state = self.tracker.state();
                let busy = in_flight
                    || state.traffic.last_activity.is_some_and(|when| when.elapsed() < QUIET);
                let latest = state.journal.requests.iter().rfind(|request| !request.polled);
                let last = state.awaited_requests().first().copied().or(latest);
                return Ok(last
                    .filter(|_| busy)
                    .map_or(Settled::Yes, |last| Settled::No(vec![last.clone()])));
            }
            let is_waited_for = expecting || quiet >= QUIET;
            tokio::time::sleep(if is_waited_for { RECHECK } else { QUIET - quiet }).await;
        }
    }

    /// Waits until the page has no timer, message or animation pending, or else until the network has been
    /// quiet. Says whether it is the first. `marks` are those of [`State::marks`].
    async fn becomes_idle(&self, [stirred, indirect]: [Option<Instant>; 2]) -> bool {
        // Our scripts watch the document from their first call, so that must not come after the wait.
        let _ = self.unless_navigating(self.load_base_script()).await;
        tokio::time::sleep(quiet_left(stirred).min(quiet_left(indirect))).await;
        let limits = json!([quiet_left(stirred).as_millis(), QUIET.as_millis()]);
        let can_tell = quiet_left(indirect).is_zero() && !self.tracker.state().has_frames();
        let is_idle = can_tell
            && self.unless_navigating(self.call_main("becomesIdle", limits)).await == Some(true);
        if !is_idle {
            tokio::time::sleep(quiet_left(stirred)).await;
        }
        is_idle
    }

    /// Whether the page shows a spinner, a skeleton or "Loading…".
    pub async fn shows_spinner(&self) -> Result<bool> {
        Ok(self.steadily(|| self.activity(Duration::ZERO)).await?.spinner)
    }

    /// Waits until the page changes, or for a tenth of a second.
    pub async fn next_change(&self) {
        let waited = self.call_main::<()>("nextChange", json!([CHANGE_LIMIT.as_millis()]));
        if let Ok(Err(_)) = tokio::time::timeout(CHANGE_LIMIT * 2, waited).await {
            // Between two documents, there is no page in which the script could wait.
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Waits a moment for the page's requests to end, and then until it has drawn their answers or is idle.
    pub(super) async fn next_answer(&self) -> Result<()> {
        let ended = |state: &mut State| state.awaited_requests().is_empty().then(|| state.marks());
        if let Some(marks) = self.tracker.until(CHANGE_LIMIT, ended).await? {
            tokio::select! {
                true = self.becomes_idle(marks) => {}
                () = self.next_change() => {}
            }
        }
        Ok(())
    }

    /// The activity of the current tab's document and all its visible frames together.
    async fn activity(&self, timers: Duration) -> Result<Activity> {
        let mut whole = Activity { quiet_ms: f64::MAX, ..Activity::default() };
        let mut frames = vec![self.main_frame().await?];
        let bodies = self.tracker.state().unbuffered_bodies();
        while let Some(frame) = frames.pop() {
            let part: Activity =
                self.call_base(&frame, "pageActivity", json!([timers.as_millis(), bodies])).await?;
            whole.quiet_ms = whole.quiet_ms.min(part.quiet_ms);
            whole.spinner |= part.spinner;
            whole.timer |= part.timer;
            whole.reading.extend(part.reading);
            for handle in part.frames {
                frames.extend(self.content_of(frame.element(handle)).await?);
            }
        }
        Ok(whole)
    }
}
