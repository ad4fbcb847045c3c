//! Follows a person through a live session, and keeps what they do and what comes of it.

mod assertions;

use std::time::Duration;

use e2e_browser::{BrowserError, DialogPolicy, RequestKind};
use e2e_config::{SiteConfig, Step, Target};
use e2e_steps::WriteGuard;
use e2e_vocabulary::List;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use self::assertions::Outcome;
use super::gesture::{Arrival, Gesture, GestureKind, NamedElement};
use super::transcript::{Text, Transcript, sample_name};
use super::{Recorder, Templates, outline_text};
use crate::Scenario;
use crate::survey::SCRIPT;

/// How long the browser may take to say that a file chooser has opened.
const CHOOSER_TIMEOUT: Duration = Duration::from_secs(3);

/// A person's recording.
pub struct Demonstration<'a> {
    recorder: Recorder,
    site: &'a SiteConfig,
    templates: &'a Templates<'a>,
    gestures: UnboundedReceiver<Value>,
    transcript: Transcript,
    /// The page after the last gesture, once it has settled.
    outcome: Option<Outcome>,
    /// All that the pages had shown when the last key was typed, to tell a new name from one that was looked up.
    seen: String,
    /// How many writes the assertions so far have covered, and how many downloads.
    checked: (usize, usize),
    /// If the page has begun to load another by itself, how many downloads there had been. It may turn out to be one more.
    leaving: Option<usize>,
    /// Finds the item of the last drag only where it has landed.
    landed: Option<Target>,
    /// What could not be recorded, in words.
    pub gaps: Vec<String>,
}

impl<'a> Demonstration<'a> {
    /// Begins to watch the recorder's session, which must not have loaded its first page yet.
    /// `is_seen_in_pictures` says that the person has no window, and so cannot see the browser's own popups.
    pub async fn watch(
        recorder: Recorder,
        site: &'a SiteConfig,
        templates: &'a Templates<'a>,
        is_seen_in_pictures: bool,
    ) -> Result<Self, BrowserError> {
        let own =
            concat!(include_str!("../../page/hovers.js"), include_str!("../../page/gestures.js"));
        let last = if is_seen_in_pictures { "drawSelectBoxesInThePage();" } else { "" };
        let gestures = recorder.session.watch(&format!("{}{own}{last}", SCRIPT.source)).await?;
        let (transcript, outcome, seen, checked, leaving, landed, gaps) = Default::default();
        Ok(Self {
            recorder,
            site,
            templates,
            gestures,
            transcript,
            outcome,
            seen,
            checked,
            leaving,
            landed,
            gaps,
        })
    }

    /// The recorder, with which to load the first page.
    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    /// Records until `finished` ends or the tab is closed. After each change, `show` gets the steps in
    /// words, and whether what came of the last one has been seen.
    pub async fn follow(
        &mut self,
        finished: impl Future<Output = ()>,
        show: &(dyn Fn(Vec<String>, bool) + Sync),
    ) {
        let session = std::sync::Arc::clone(&self.recorder.session);
        session.set_dialog_policy(DialogPolicy::Ask);
        session.forget_incidents();
        while self.gestures.try_recv().is_ok() {}
        self.seen = outline_text(&self.recorder.first_outline);
        let (mut finished, mut is_due) = (std::pin::pin!(finished), false);
        // Borrowed apart, so that a gesture can interrupt the look at the page.
        let mut gestures =
            std::mem::replace(&mut self.gestures, tokio::sync::mpsc::unbounded_channel().1);
        loop {
            tokio::select! {
                biased;
                Some(report) = gestures.recv() => {
                    if let Ok(gesture) = serde_json::from_value(report) {
                        is_due |= Box::pin(self.take(gesture)).await;
                    }
                }
                () = session.closed() => return,
                () = &mut finished => break,
                () = Box::pin(self.look()), if is_due => is_due = false,
            }
            show(self.steps_in_words(), !is_due);
        }
        // The page may have gone on after it first settled. A message that has gone since then still counts.
        let earlier = self.outcome.take().filter(|outcome| !outcome.assertions.is_empty());
        if earlier.is_none() && !self.transcript.entries.is_empty() {
            session.unless_a_dialog_opens(Box::pin(self.look())).await;
        }
        self.outcome = earlier.or(self.outcome.take());
    }

    /// How many writes the person's steps have sent.
    pub fn writes(&self) -> usize {
        let guard = WriteGuard::of(self.site);
        let sent = self.recorder.session.journal().unsafe_sent;
        sent.iter().filter(|it| it.kind != RequestKind::Beacon && !guard.allows(it)).count()
    }

    /// The texts that were typed and saved, each with a template that differs in every run.
    pub fn offers(&self) -> Vec<(String, String)> {
        self.transcript.offers()
    }

    /// The test, with templates for the `varied` offers, and the name and value of each variable that it needs.
    pub fn scenario(
        &mut self,
        name: Option<&str>,
        account: Option<&str>,
        varied: &[(String, String)],
    ) -> (Scenario, Vec<(String, String)>) {
        self.note_secrets();
        self.commit_outcome();
        let (mut steps, variables) =
            self.transcript.steps(varied, &serde_json::json!(self.site).to_string());
        let assertions = match steps.pop_if(|last| matches!(last, Step::Expect { .. })) {
            Some(Step::Expect { assertions, .. }) => assertions,
            _ => Vec::new(),
        };
        let dialogs = self.recorder.session.journal().dialogs;
        self.recorder.wrote =
            self.writes() > 0 || dialogs.iter().any(|it| it.accepted && it.kind != "alert");
        self.recorder.steps = steps;
        // "OK" says nothing about the test.
        let words = self.transcript.entries.iter().rev().map(|entry| &entry.words);
        let words = words.filter(|words| {
            !List::ProceedLabels.has_exactly(words) && words.contains(char::is_alphabetic)
        });
        let last_words = words
            .filter_map(|words| self.templates.text(words))
            .find(|it| !it.is_empty() && !it.contains("${"));
        let name = name.or(last_words.as_deref()).unwrap_or("recorded");
        (self.recorder.scenario(name, account, assertions), variables)
    }

    fn steps_in_words(&self) -> Vec<String> {
        self.transcript.entries.iter().map(|entry| entry.step.to_string()).collect()
    }

    /// Says whether the gesture may have changed the page.
    async fn take(&mut self, gesture: Gesture) -> bool {
        use GestureKind::{
            Arrived, Dialog, DoubleClick, Fill, Landed, Leaving, Point, Press, Undo, Unseen, Upload,
        };
        if gesture.kind != Fill {
            self.note_secrets();
        }
        let downloads = self.recorder.session.offered_downloads().len();
        let is_leaving = self.leaving == Some(downloads);
        self.leaving = (gesture.kind == Leaving).then_some(downloads);
        match (gesture.kind, &gesture.element) {
            (Leaving, _) => self.outcome = None,
            (Arrived, _) => self.arrive(gesture.how.filter(|_| !is_leaving), &gesture.value),
            (Point, Some(element)) => {
                let assertion = self.assertion_for(&gesture, element).await;
                self.transcript.expect(Vec::from_iter(assertion));
                return false;
            }
            (Landed, Some(item)) => self.landed = item.targets.first().cloned(),
            (Undo, _) => {
                self.transcript.undo();
                return false;
            }
            (DoubleClick, _) => self.transcript.double_click(&gesture.value),
            (Upload, None) => self.transcript.upload(&gesture.value),
            (Dialog, _) => {
                let is_password = List::PasswordInputs.matches(&gesture.question);
                let text = self.text_for(&gesture.value, is_password);
                let dropped = self.transcript.answer(&gesture, text);
                self.gaps.extend(dropped.map(|step| {
                    format!(
                        "only a click can answer a dialog so, and this step was left out: {step}"
                    )
                }));
            }
            (Unseen, _) => self.gaps.push(
                "keys were left out, since they went to no field that a test could fill".to_owned(),
            ),
            (Press, None) => {
                self.begin_step().push(Step::press(None, gesture.value.clone())).words.clear()
            }
            (_, Some(element)) => self.add_step(&gesture, element).await,
            (_, None) => {}
        }
        if gesture.kind == Upload {
            let name = sample_name(&gesture.value);
            if let Err(error) = self.recorder.session.choose_sample(&name, CHOOSER_TIMEOUT).await {
                self.gaps.push(format!("a sample file could not be chosen: {error}"));
            }
        }
        true
    }

    /// Before the next step, what a write or a download has led to becomes assertions.
    fn begin_step(&mut self) -> &mut Transcript {
        // After a reload, an item's place shows that the order was saved.
        let last = self.transcript.entries.last().map(|entry| &entry.step);
        let shows_a_place =
            self.landed.is_some() && matches!(last, Some(Step::Drag { .. } | Step::Reload { .. }));
        if self
            .outcome
            .as_ref()
            .is_some_and(|outcome| shows_a_place || outcome.counts != self.checked)
        {
            self.commit_outcome();
        }
        self.outcome = None;
        &mut self.transcript
    }

    fn commit_outcome(&mut self) {
        let Some(Outcome { outline, url, assertions, counts }) = self.outcome.take() else {
            return;
        };
        self.transcript.expect(assertions);
        (self.recorder.first_outline, self.recorder.first_url, self.checked) =
            (outline, url, counts);
    }

    fn arrive(&mut self, how: Option<Arrival>, url: &str) {
        let path = url.strip_prefix(&self.site.base_url).filter(|path| path.starts_with('/'));
        let step = match how {
            Some(Arrival::Back) => Step::back(),
            Some(Arrival::Reload) => Step::reload(),
            Some(Arrival::Goto) => match self.templates.text(path.unwrap_or(url)) {
                Some(path) => Step::goto(path),
                None => return self.gaps.push("an address with a secret was left out".to_owned()),
            },
            None => return self.outcome = None,
        };
        self.begin_step().push(step);
    }

    async fn add_step(&mut self, gesture: &Gesture, element: &NamedElement) {
        let to = match &gesture.to {
            Some(zone) => self.target_for(zone).await,
            None => None,
        };
        let target =
            self.target_for(element).await.filter(|_| gesture.to.is_some() == to.is_some());
        let Some(target) = target else {
            let gap = "a step was left out, since no target without a secret names its element";
            return self.gaps.push(gap.to_owned());
        };
        let text = self.text_for(&gesture.value, gesture.is_password);
        self.begin_step().add(gesture, target, text, to);
        let seen = &self.seen;
        if let Some(typed) = self.transcript.entries.last_mut().and_then(|it| it.typed.as_mut()) {
            typed.may_vary &= !seen.contains(&typed.text);
        }
    }

    fn text_for(&mut self, typed: &str, is_password: bool) -> Text {
        let own_password = self.recorder.values.expand("${auth.password}").ok();
        match self.templates.text(typed) {
            _ if typed.is_empty() => Text::Template(String::new()),
            Some(template) if !is_password => Text::Template(template),
            _ if own_password.as_deref() == Some(typed) => {
                Text::Template("${auth.password}".to_owned())
            }
            _ => Text::Secret,
        }
    }

    /// The best target with no secret in it. The page may have changed by now, so one that finds nothing will do.
    async fn target_for(&self, element: &NamedElement) -> Option<Target> {
        let mut first = None;
        for literal in &element.targets {
            let Some(target) = self.templates.target(literal) else { continue };
            let session = &self.recorder.session;
            let finding = tokio::time::timeout(Duration::from_millis(500), session.find(literal));
            if !element.has_frames || !matches!(finding.await, Ok(Ok(found)) if found.len() > 1) {
                return Some(target);
            }
            first.get_or_insert(target);
        }
        first
    }

    /// From now on, no text with one of the typed passwords in it gets into the test.
    fn note_secrets(&self) {
        let secrets = self.transcript.entries.iter().filter_map(|entry| entry.secret.as_deref());
        secrets.for_each(|secret| self.recorder.values.secrets().add(secret));
    }
}
