//! Checks a group of assertions against a live page, under one deadline.
//!
//! A page has *settled* when its requests, spinners and short timers have ended. An assertion that
//! holds also gets a [`Permanence`], which says whether it can be expected to go on holding:
//!
//! - `Structure`: it is about the page's content, such as a heading or a row, which stays.
//! - `Notice`: it is about something that goes away by itself, such as a "Saved" toast.
//! - `Unknown`: nothing tells which, as with the page's title.

use std::sync::Arc;
use std::time::Duration;

use e2e_assert::{
    CapturedList, Control, Observation, Subject, Verdict, judge_in_group, needs_a_match,
    needs_settled_page, subject_of,
};
use e2e_browser::{
    BrowserError, Element, Permanence, Request, Session, SettleLimits, Settled, View,
};
use e2e_config::Assertion;
use e2e_result::Mismatch;
use futures::future::join_all;
use tokio::time::{Instant, timeout};

use crate::downloads::judge_download;
use crate::lists::judge_on_list;

/// Settling waits for timers of up to this length: a debounce or a late render, but not a toast's countdown.
pub(crate) const SHORT_TIMERS: Duration = Duration::from_millis(500);
/// How long the search for what comes closest may take.
const EVIDENCE_TIME: Duration = Duration::from_secs(5);
/// The time that settling gets even when the assertions before it used up the deadline.
const LEAST_SETTLING: Duration = Duration::from_secs(1);
/// Tells [`Session::view`] that of a carousel's slides, only the one in sight counts as shown.
const ONLY_CURRENT_SLIDE: bool = true;

/// What became of one assertion.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum CheckStatus {
    /// It held. The value says whether what it found is meant to stay on the page, unlike a toast.
    Held(Permanence),
    Failed(Mismatch),
    NotChecked,
}

pub(crate) struct AssertionGroup<'a> {
    pub(crate) session: &'a Session,
    /// With templates expanded.
    pub(crate) assertions: &'a [Assertion],
    pub(crate) timeout: Duration,
    /// Gives up once the page has settled, without waiting out the deadline.
    pub(crate) fail_once_settled: bool,
    /// Whether the test has done anything since it loaded its page.
    pub(crate) acted: bool,
    /// What the latest `capture_list` step found.
    pub(crate) list: Option<Arc<CapturedList>>,
}

/// What one look at the page says of one assertion.
enum CheckResult {
    Holds(Permanence),
    /// It does not hold. The text says what was seen instead.
    Fails(String),
}

impl AssertionGroup<'_> {
    /// What must be there is checked first, and each passes as soon as it holds. What must be
    /// absent is checked afterwards, on a settled page.
    pub(crate) async fn check(&self) -> Result<Vec<CheckStatus>, BrowserError> {
        let mut statuses = vec![CheckStatus::NotChecked; self.assertions.len()];
        let (late, early): (Vec<_>, Vec<_>) =
            (0..statuses.len()).partition(|at| needs_settled_page(&self.assertions[*at]));
        let mut deadline = Instant::now() + self.timeout;
        let mut failing = self.until_they_hold(&early, false, &mut deadline, &mut statuses).await?;
        if failing.is_empty() {
            deadline = deadline.max(Instant::now() + LEAST_SETTLING.min(self.timeout));
            failing = self.until_they_hold(&late, true, &mut deadline, &mut statuses).await?;
        }
        for (at, mismatch) in self.explain(failing).await {
            statuses[at] = CheckStatus::Failed(mismatch);
        }
        Ok(statuses)
    }

    /// The indexes of the assertions that do not hold at this moment.
    pub(crate) async fn failing_now(&self) -> Result<Vec<usize>, BrowserError> {
        let looks = join_all(self.assertions.iter().map(|assertion| self.check_once(assertion)));
        // `before` runs the looks, and fails if the page is still not answering well past the deadline.
        let looks = self.session.before(&mut (Instant::now() + self.timeout), looks).await?;
        let mut failing = Vec::new();
        for (at, look) in looks.into_iter().enumerate() {
            match look {
                Ok(CheckResult::Holds(_)) => {}
                Ok(CheckResult::Fails(_)) | Err(BrowserError::Stale) => failing.push(at),
                Err(error) => return Err(error),
            }
        }
        Ok(failing)
    }

    /// Waits for some of the assertions to hold together on a settled page, and returns those that do not.
    pub(crate) async fn check_some(
        &self,
        which: &[usize],
    ) -> Result<Vec<(usize, Mismatch)>, BrowserError> {
        let mut statuses = vec![CheckStatus::NotChecked; self.assertions.len()];
        let mut deadline = Instant::now() + self.timeout;
        let failing = self.until_they_hold(which, true, &mut deadline, &mut statuses).await?;
        Ok(self.explain(failing).await)
    }

    async fn explain(&self, failing: Vec<(usize, String)>) -> Vec<(usize, Mismatch)> {
        let mut mismatches = Vec::new();
        for (at, seen) in failing {
            let assertion = &self.assertions[at];
            let seen = match self.fail_once_settled {
                true => seen,
                false => self.other_text(assertion).await.unwrap_or(seen),
            };
            let closest =
                if self.fail_once_settled { Vec::new() } else { self.evidence(assertion).await };
            let expected = Mismatch::default().with_expected(assertion.to_string());
            mismatches.push((at, expected.with_seen(seen).with_closest(closest)));
        }
        mismatches
    }

    /// Waits for the assertions at these indexes, and notes in `statuses` those that hold. Returns
    /// the others, each with what was last seen.
    async fn until_they_hold(
        &self,
        which: &[usize],
        settled: bool,
        deadline: &mut Instant,
        statuses: &mut [CheckStatus],
    ) -> Result<Vec<(usize, String)>, BrowserError> {
        let mut failing = not_yet_seen(which);
        let latest = *deadline + self.session.navigation_timeout();
        let mut last_look = false;
        while !failing.is_empty() {
            *deadline = latest.min(*deadline + self.session.wait_for_navigation().await?);
            let left = deadline.saturating_duration_since(Instant::now());
            if settled {
                // Near the deadline, settling still gets some time. Otherwise a poll that happens to be
                // in flight would be reported as a page that never settled.
                let total = left.max(LEAST_SETTLING.min(self.timeout));
                let patience = SettleLimits { total, spinner: total, timers: SHORT_TIMERS };
                if let Settled::No(requests) = self.session.settle(patience).await? {
                    return Ok(which.iter().map(|at| (*at, never_settled(&requests))).collect());
                }
                // These must hold together, and stay so: none is ticked off early.
                failing = not_yet_seen(which);
            }
            let looks =
                join_all(failing.iter().map(|(at, _)| self.check_once(&self.assertions[*at])));
            // `before` runs the looks, and fails if the page is still not answering well past the
            // deadline. It moves the deadline by the time that a navigation takes meanwhile.
            let verdicts = self.session.before(deadline, looks).await?;
            let mut still = Vec::new();
            for ((at, earlier), verdict) in failing.into_iter().zip(verdicts) {
                match verdict {
                    Ok(CheckResult::Holds(permanence)) => {
                        statuses[at] = CheckStatus::Held(permanence)
                    }
                    Ok(CheckResult::Fails(seen)) => still.push((at, seen)),
                    // The page changed in the middle of this look, so the earlier one still stands.
                    Err(BrowserError::Stale) => still.push((at, earlier)),
                    Err(error) => return Err(error),
                }
            }
            failing = still;
            if failing.is_empty() || last_look || Instant::now() >= *deadline {
                break;
            }
            if self.fail_once_settled {
                let patience =
                    SettleLimits { total: left, spinner: left, timers: SHORT_TIMERS * 4 };
                last_look = matches!(self.session.settle(patience).await?, Settled::Yes);
            }
            self.session.next_change().await;
        }
        Ok(failing)
    }

    async fn check_once(&self, assertion: &Assertion) -> Result<CheckResult, BrowserError> {
        let verdict = match assertion {
            Assertion::Download { name, contains, .. } => {
                Some(judge_download(self.session, name.as_deref(), contains.as_deref()).await)
            }
            Assertion::PageStatus { value, .. } => {
                Some(match self.session.page_request().and_then(|page| page.status) {
                    Some(status) if status == *value => Verdict::Holds,
                    Some(status) => Verdict::Fails { seen: format!("it is {status}") },
                    None => Verdict::Fails { seen: "no server has answered".to_owned() },
                })
            }
            _ => judge_on_list(self.session, assertion, self.list.as_deref()).await?,
        };
        match verdict {
            Some(Verdict::Holds) => return Ok(CheckResult::Holds(Permanence::Structure)),
            Some(Verdict::Fails { seen }) => return Ok(CheckResult::Fails(seen)),
            None => {}
        }
        let (observation, found) = self.observe(assertion).await?;
        let is_absence = matches!(assertion, Assertion::TextNotVisible { .. });
        // The rest of the group matters only to `urlContains`: it may match within a return address,
        // as in `/login?next=/orders`, if another assertion says that `/login` is expected.
        if let Verdict::Fails { seen } = judge_in_group(assertion, self.assertions, &observation) {
            // Text that is cut off or illegible counts as not visible. Text under an overlay does
            // not, since it is back when the overlay goes.
            let view = match is_absence {
                true => self.session.view(&found, ONLY_CURRENT_SLIDE).await?,
                false => None,
            };
            return Ok(match view {
                Some(View::Obstructed { covered: is_under_overlay, .. }) if !is_under_overlay => {
                    CheckResult::Holds(Permanence::Structure)
                }
                _ => CheckResult::Fails(seen),
            });
        }
        let is_control = matches!(observation, Observation::Control(_));
        // Until the test has done a step, any slide of a carousel counts as shown.
        let only_current_slide = self.acted;
        let view = match needs_a_match(assertion) || is_control {
            true => self.session.view(&found, only_current_slide).await?,
            false => None,
        };
        Ok(match (view, assertion) {
            // Widgets keep their real field out of sight, so only an overlay hides a control.
            (Some(View::Obstructed { words: what_hides_it, covered: is_under_overlay }), _)
                if is_under_overlay || !is_control =>
            {
                CheckResult::Fails(what_hides_it)
            }
            // A button is disabled, or a title says "Saving", only while the page is at work.
            (_, Assertion::ElementState { enabled: Some(false), .. }) if self.acted => {
                CheckResult::Holds(Permanence::Notice)
            }
            (_, Assertion::TitleContains { .. } | Assertion::TitleEquals { .. }) => {
                CheckResult::Holds(Permanence::Unknown)
            }
            (Some(View::Shown(permanence)), _) if !is_control => CheckResult::Holds(permanence),
            _ => CheckResult::Holds(Permanence::Structure),
        })
    }

    /// What the assertion is about, and the elements that match its target.
    async fn observe(
        &self,
        assertion: &Assertion,
    ) -> Result<(Observation, Vec<Element>), BrowserError> {
        let subject = subject_of(assertion);
        let found = match &subject {
            Subject::Location => {
                let page = self.session.identity().await?;
                return Ok((
                    Observation::Location { url: page.url, title: page.title },
                    Vec::new(),
                ));
            }
            Subject::Matches(target) => self.session.find(target).await?,
            Subject::Control(target) => {
                self.session.prefer_the_field(self.session.find(target).await?).await?
            }
        };
        let observation = match (subject, &found[..]) {
            (Subject::Control(_), [only]) => {
                let read = self.session.read(only, None).await?;
                Observation::Control(Control {
                    values: read.values,
                    is_multiple: read.is_multiple,
                    secret: read.secret,
                    checked: read.checked,
                    enabled: Some(read.enabled),
                    expanded: read.expanded,
                    selected: read.selected,
                })
            }
            _ => Observation::Matches(found.len()),
        };
        Ok((observation, found))
    }

    /// What is in the place of a target that matches nothing: the text of the one element that has all
    /// that the target asks for but its text, or else of the one element that it should be `within`.
    async fn other_text(&self, assertion: &Assertion) -> Option<String> {
        let Subject::Matches(target) = subject_of(assertion) else { return None };
        let names_a_place = target.text.is_some()
            && (target.css.is_some() || target.test_id.is_some() || target.cell.is_some());
        if !(names_a_place || target.within.is_some()) || !needs_a_match(assertion) {
            return None;
        }
        let text_of = async |target: &e2e_config::Target| {
            let [only] = &self.session.find(target).await.ok()?[..] else { return None };
            Some(e2e_assert::quoted(&self.session.read(only, None).await.ok()?.text))
        };
        let look = async {
            self.session.find(&target).await.ok().filter(Vec::is_empty)?;
            if names_a_place
                && let Some(text) = text_of(&target.as_ref().clone().with_text(None)).await
            {
                return Some(format!("it holds {text}"));
            }
            let text = text_of(target.within.as_ref()?).await?;
            Some(format!("no visible element matches in that place, which holds {text}"))
        };
        timeout(EVIDENCE_TIME, look).await.ok()?
    }

    /// The matches, if there are any, and otherwise what comes closest.
    async fn evidence(&self, assertion: &Assertion) -> Vec<String> {
        match subject_of(assertion) {
            Subject::Location => Vec::new(),
            Subject::Matches(target) => closest(self.session, &target).await,
            Subject::Control(target) => closest(self.session, target).await,
        }
    }
}

/// Lists the assertions at these indexes as failing, before any look at them. Each look that finishes
/// replaces the text. So it is reported only if the page changed in the middle of every look, which
/// is what the message of `BrowserError::Stale` says.
fn not_yet_seen(which: &[usize]) -> Vec<(usize, String)> {
    which.iter().map(|at| (*at, BrowserError::Stale.to_string())).collect()
}

/// For a failure's report: the matches of a target, or what comes closest, or what the page says.
pub(crate) async fn closest(session: &Session, target: &e2e_config::Target) -> Vec<String> {
    let look = async {
        let found = session.find(target).await?;
        let near = if found.is_empty() {
            session.closest(target).await?
        } else {
            session.describe(&found).await?
        };
        Ok::<_, BrowserError>(match (near.is_empty(), session.excerpt().await?) {
            (false, _) => near,
            (true, text) if text.is_empty() => vec!["the page is blank".to_owned()],
            (true, text) => vec![format!("the page says \"{text}\"")],
        })
    };
    timeout(EVIDENCE_TIME, look).await.ok().and_then(Result::ok).unwrap_or_default()
}

pub(crate) fn never_settled(requests: &[Request]) -> String {
    let named: Vec<_> = requests
        .iter()
        .take(3)
        .map(|request| format!("{} {}", request.method, request.url))
        .collect();
    format!(
        "the page never settled: it was still busy with {}. If that is a long poll, list it in \"backgroundRequests\"; if it is slow, raise \"timeoutMs\"",
        named.join(" and ")
    )
}
