//! The steps that act on a page.

use e2e_browser::{Action, ActionError, ActionLog, Attempt, DialogPolicy, Mock};
use e2e_config::{DialogAnswer, Step, StorageArea, Target};
use e2e_result::{FailureKind, Mismatch};

use super::{Executor, url_of};
use crate::check::{SHORT_TIMERS, closest};
use crate::failure::{StepFailure, action_failure, browser_failure, fail, template_failure};
use crate::{capture, heal, lists, policy};

impl Executor<'_> {
    /// Does a step, and notes the dialogs and tabs that came of it.
    pub(super) async fn on_page(
        &mut self,
        step: &Step,
        log: &mut ActionLog,
    ) -> Result<(), StepFailure> {
        let session = self.page()?;
        let before = session.journal();
        let expanded = step.expanded(&mut |placeholder| self.values.lookup(placeholder));
        let expanded = expanded.map_err(|error| template_failure(&error))?;
        policy::confine(step, &expanded, &self.values, session, self.site).await?;
        match step {
            Step::Goto { .. }
            | Step::Reload { .. }
            | Step::Back { .. }
            | Step::Press { target: None, .. } => session.snapshot(Some(step.to_string())).await,
            _ => session.snapshot_before_input(|| step.to_string()),
        }
        let outcome = self.perform(&expanded, log).await;
        let after = session.journal();
        let dialogs = after.dialogs.iter().skip(before.dialogs.len()).map(|dialog| {
            let answer = if dialog.accepted { "accepted" } else { "dismissed" };
            format!("{answer} the {} dialog \"{}\"", dialog.kind, dialog.message)
        });
        log.lines.extend(dialogs);
        if after.tabs_opened > before.tabs_opened {
            log.lines.push(format!("opened a tab at {}", session.url()));
        }
        outcome
    }

    async fn perform(&mut self, step: &Step, log: &mut ActionLog) -> Result<(), StepFailure> {
        let session = self.page()?;
        // The dialog policy stays after the step, since a page may open its dialog only once a request is answered.
        if !step.is_a_capture() && !matches!(step, Step::Settle { .. } | Step::Mock { .. }) {
            session.set_dialog_policy(match step {
                _ if self.read_only => DialogPolicy::Dismiss,
                Step::Click { dialog: Some(DialogAnswer::Dismiss), .. } => DialogPolicy::Dismiss,
                Step::Click { prompt_text, .. } => DialogPolicy::Accept(prompt_text.clone()),
                _ => DialogPolicy::Accept(None),
            });
        }
        match step {
            Step::Click { target, .. } => self.act(Action::Click, target, log).await,
            Step::DoubleClick { target, .. } => self.act(Action::DoubleClick, target, log).await,
            Step::RightClick { target, .. } => self.act(Action::RightClick, target, log).await,
            Step::Drag { target, to, .. } => self.act(Action::Drag(to), target, log).await,
            Step::Scroll { target, .. } => self.act(Action::Scroll, target, log).await,
            Step::Type { target, value, .. } => self.act(Action::Type(value), target, log).await,
            Step::Back { .. } => match session.back().await {
                Ok(true) => Ok(()),
                Ok(false) => Err(fail(FailureKind::Step, "there is no earlier page".to_owned())),
                Err(error) => Err(browser_failure(&error, FailureKind::Step)),
            },
            Step::Mock { url, method, status, json, body, .. } => {
                let (media_type, body) = match (json, body) {
                    (Some(json), _) => ("application/json", json.to_string()),
                    (_, Some(page)) if page.starts_with('<') => {
                        ("text/html; charset=utf-8", page.clone())
                    }
                    _ => ("text/plain; charset=utf-8", body.clone().unwrap_or_default()),
                };
                let (url, method, status) = (url.clone(), method.clone(), status.unwrap_or(200));
                session.add_mock(Mock { url, method, status, media_type, body });
                Ok(())
            }
            Step::Fill { target, value, .. } => self.act(Action::Fill(value), target, log).await,
            Step::Select { target, value, .. } => {
                self.act(Action::Select(value), target, log).await
            }
            Step::Pick { target, nth, search, .. } => {
                self.act(Action::Pick { nth: *nth, search }, target, log).await
            }
            Step::UploadSample { target, name, .. } => {
                let file = session.sample_file(name).map_err(|error| action_failure(&error))?;
                self.act(Action::Upload(&[file]), target, log).await
            }
            Step::TurnPages { target, until, .. } => self.turn_pages(target, until, log).await,
            Step::Reload { .. } => {
                session.reload().await.map_err(|error| browser_failure(&error, FailureKind::Step))
            }
            Step::Settle { .. } => {
                let settled = self.settle(session, SHORT_TIMERS).await;
                settled.map(drop).map_err(|error| browser_failure(&error, FailureKind::Step))
            }
            Step::Check { target, .. } => self.act(Action::SetChecked(true), target, log).await,
            Step::Uncheck { target, .. } => self.act(Action::SetChecked(false), target, log).await,
            Step::Hover { target, .. } => self.act(Action::Hover, target, log).await,
            Step::Press { target: Some(target), key, .. } => {
                self.act(Action::Press(key), target, log).await
            }
            Step::Press { target: None, key, .. } => session
                .press(key, self.site.timeout())
                .await
                .map_err(|error| action_failure(&error)),
            Step::Upload { target, files, .. } => {
                let files = files
                    .iter()
                    .map(|file| crate::files::find(self.files_dir, file, &self.values))
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(|why| fail(FailureKind::Step, why))?;
                self.act(Action::Upload(&files), target, log).await
            }
            Step::Goto { path, .. } => self.goto(path, log).await,
            Step::Capture { name, target, attribute, regex, .. } => {
                // On a page that has not settled, a placeholder could be taken for the value.
                self.settle(session, SHORT_TIMERS)
                    .await
                    .map_err(|error| browser_failure(&error, FailureKind::Step))?;
                let whole = match target {
                    Some(target) => {
                        capture::read(session, target, attribute.as_deref(), self.site.timeout())
                            .await?
                    }
                    None => session.url(),
                };
                let value = match regex {
                    Some(pattern) => e2e_assert::part_of(pattern, &whole)
                        .map_err(|why| fail(FailureKind::Step, why))?,
                    None => whole.clone(),
                };
                self.values.note_part(&value, &whole);
                self.values.capture_served(name, value.into());
                Ok(())
            }
            Step::CaptureList { rows, name, column, take, nth, .. } => {
                self.settle(session, SHORT_TIMERS)
                    .await
                    .map_err(|error| browser_failure(&error, FailureKind::Step))?;
                let rows = rows.clone().unwrap_or_else(lists::default_rows);
                let choice = (column.as_deref(), take.unwrap_or_default(), *nth);
                let captured = lists::capture(session, rows, choice, self.site.timeout()).await?;
                if let Some(name) = name {
                    self.values.note_part(&captured.sample.value, &captured.sample.shown);
                    self.values.capture_served(name, captured.sample.value.clone().into());
                }
                self.list = Some(captured.into());
                Ok(())
            }
            Step::SetCookie { name, value, .. } => session
                .set_cookie(name, value)
                .await
                .map_err(|error| browser_failure(&error, FailureKind::Step)),
            Step::SetStorage { key, value, area, .. } => {
                let set = session.set_storage(key, value, *area == Some(StorageArea::Session));
                set.await.map_err(|error| browser_failure(&error, FailureKind::Step))
            }
            Step::Act { .. } => {
                Err(fail(FailureKind::Step, "only a test can have such a step".to_owned()))
            }
            Step::Expect { .. } | Step::Request(_) | Step::Script { .. } => Ok(()),
            _ => Err(fail(FailureKind::Step, "this release cannot do such a step".to_owned())),
        }
    }

    async fn goto(&self, path: &str, log: &mut ActionLog) -> Result<(), StepFailure> {
        let (session, url) = (self.page()?, url_of(self.site, path)?);
        let stopped_before = session.journal().out_of_bounds;
        let document =
            session.goto(&url).await.map_err(|error| browser_failure(&error, FailureKind::Step))?;
        if !document.shown {
            let stopped = session.journal().out_of_bounds;
            if let Some(page) =
                stopped.iter().skip(stopped_before.len()).find(|request| request.is_page)
            {
                let origin = page.url.origin().ascii_serialization();
                return Err(fail(
                    FailureKind::Step,
                    format!("it leads to {origin}, which is not allowed"),
                ));
            }
            log.lines.push("the answer was not a page, so the tab stayed where it was".to_owned());
        }
        // Waiting for assertions on an error page would only hide the cause.
        if document.status.is_some_and(|status| status >= 400) && !self.checks_a_status {
            self.first_fault()
        } else {
            Ok(())
        }
    }

    pub(super) async fn act(
        &self,
        action: Action<'_>,
        target: &Target,
        log: &mut ActionLog,
    ) -> Result<(), StepFailure> {
        let session = self.page()?;
        let attempt =
            Attempt { target, fallbacks: &heal::fallbacks(target), timeout: self.site.timeout() };
        let Err(error) = Box::pin(session.act(action, attempt, log)).await else { return Ok(()) };
        let mut failure = action_failure(&error);
        let closest = match &error {
            ActionError::NoMatch => closest(session, target).await,
            ActionError::Ambiguous { matches, .. } => matches.clone(),
            _ => return Err(failure),
        };
        failure.mismatches.push(
            Mismatch::default()
                .with_expected(format!("one {target}"))
                .with_seen(error.to_string())
                .with_closest(closest)
                .with_ambiguous(matches!(error, ActionError::Ambiguous { .. })),
        );
        Err(failure)
    }
}
