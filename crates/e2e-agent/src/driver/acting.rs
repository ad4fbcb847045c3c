//! An action on a ref: it becomes a step with a target, which the recorder does and keeps.

use e2e_browser::{BrowserError, OutgoingRequest};
use e2e_config::{Step, Target};
use e2e_explorer::outline::{Inspection, inspect};
use e2e_explorer::recorder::{Control, StepSettings};
use e2e_guard::Risk;
use serde_json::{Value, json};

use super::masking::refuse_secrets;
use super::{Driver, no_page};
use crate::answer::{Answer, ToolResult, say};
use crate::call::BrowserCall;

impl Driver {
    pub(crate) async fn control(&mut self, name: &str) -> ToolResult<Control> {
        let stale = || {
            say(format!(
                "There is no {name:.20} on the page now. Call browser_snapshot, and use a ref from that."
            ))
        };
        self.live()?;
        let element = self.snapshot.element(name).ok_or_else(stale)?.clone();
        let hint = self.act_instruction.clone().unwrap_or_default();
        match self.live()?.control(&element, &hint, &self.templates()).await {
            Err(BrowserError::Stale) => {}
            other => return Ok(other?),
        }
        // A page that refreshes itself redraws its controls while the model thinks.
        let before = self.snapshot.clone();
        self.take_snapshot().await?;
        let redrawn = self.snapshot.successor(&before, &element).ok_or_else(stale)?;
        Ok(self.live()?.control(redrawn, &hint, &self.templates()).await?)
    }

    pub(super) async fn act(&mut self, call: BrowserCall) -> ToolResult {
        let (step, control) = self.step_for(call).await?;
        let is_pressed = step.presses();
        let pressed = match (&control, &step) {
            (None, Step::Press { key, .. })
                if key == " "
                    || ["enter", "space"].iter().any(|name| key.to_lowercase().ends_with(name)) =>
            {
                self.focused().await?
            }
            _ => control.as_ref().filter(|_| is_pressed).map(|control| control.inspection.clone()),
        };
        // "Submit" sounds like a write, but is allowed on the login form.
        let is_risky = pressed.is_some_and(|pressed| {
            matches!(pressed.risk(), Some(Risk::Writes | Risk::SignsOut))
                && !(self.is_at_the_form() && pressed.only_proceeds())
        });
        // No words say what a drop does, and a mocked answer may set off anything.
        let is_risky = is_risky || matches!(step, Step::Drag { .. });
        if is_risky || matches!(step, Step::Mock { .. }) {
            self.need_writes(&format!("To {step} may change data or sign out.")).await?;
        }
        let may_log_in = self.open_gate(&step)?;
        self.set_guard();

        let recorder = self.live.as_mut().ok_or_else(no_page)?;
        if self.act_instruction.is_none() {
            recorder.session.forget_incidents();
        }
        let known_hosts = recorder.session.journal().out_of_bounds.len();
        let settings = StepSettings {
            site: &self.site,
            options: &self.options,
            read_only: !self.allows_writes,
        };
        let report = recorder.perform(&step, control.as_ref(), settings).await;
        recorder.wrote |= is_risky;
        if may_log_in {
            self.close_gate(report.sent_unsafe_request);
        }

        let (is_done, looked) = (report.failure.is_none(), self.snapshot.clone());
        let mut answer = match &report.failure {
            None => say("Done.").with(format!("Recorded: {step}")),
            Some(failure) => say("Not done.").with(e2e_reporter::failure_text(failure)),
        };
        let log = report.log.iter().filter(|line| !line.starts_with("waiting"));
        answer = log.fold(answer, Answer::with).and(self.newly_blocked_hosts(known_hosts));
        if !report.blocked.is_empty() {
            let stopped = say("The guard stopped a request, so the site did not get it.");
            answer = answer.and(stopped.with(stopped_lines(&report.blocked)));
        }
        self.take_snapshot().await?;
        let acted_on = control.as_ref().map(|control| &control.element);
        let others = |snapshot: &crate::snapshot::Snapshot| -> Vec<_> {
            snapshot
                .lines
                .iter()
                .filter(|(line, _)| {
                    is_pressed || acted_on.is_none() || line.element.as_ref() != acted_on
                })
                .cloned()
                .collect()
        };
        let answer = match others(&looked) == others(&self.snapshot) && is_done {
            true => answer.and(say("Nothing else on the page changed.")),
            false => {
                let page = self.page(None, answer.content.chars().count()).await;
                answer.with(page)
            }
        };
        if is_done { Ok(answer) } else { Err(answer) }
    }

    async fn focused(&self) -> ToolResult<Option<Inspection>> {
        let live = self.live()?;
        let found = live.session.find(&Target::css(":focus:not(body)")).await?;
        match found.last() {
            Some(element) => Ok(Some(inspect(&live.session, element, live.values.random()).await?)),
            None => Ok(None),
        }
    }

    async fn step_for(&mut self, call: BrowserCall) -> ToolResult<(Step, Option<Control>)> {
        use BrowserCall::{
            Back, Check, Click, DoubleClick, Drag, Fill, Goto, Hover, Mock, Open, Press, Reload,
            RightClick, Scroll, Select, Settle, Snapshot, Type, Uncheck, Upload,
        };
        self.live()?;
        let name = match &call {
            Click { r#ref }
            | Fill { r#ref, .. }
            | Select { r#ref, .. }
            | Check { r#ref }
            | Uncheck { r#ref }
            | Hover { r#ref }
            | DoubleClick { r#ref }
            | RightClick { r#ref }
            | Drag { r#ref, .. }
            | Type { r#ref, .. }
            | Upload { r#ref, .. } => Some(r#ref),
            Press { r#ref, .. } | Scroll { r#ref } => {
                r#ref.as_ref().filter(|name| !name.is_empty())
            }
            Goto { .. } | Open { .. } | Snapshot { .. } => None,
            Reload {} | Back {} | Settle {} | Mock { .. } => None,
        };
        let control = match name {
            Some(name) => Some(self.control(name).await?),
            None => None,
        };
        let best = control.as_ref().and_then(|control| control.targets.first().cloned());
        let nameless = || say("No target can name that control. Use another.");
        let target = || best.clone().ok_or_else(nameless);
        let step = match call {
            Click { .. } => Step::click(target()?),
            Fill { value, .. } => Step::fill(target()?, value),
            Select { value, .. } => Step::select(target()?, value),
            Check { .. } => Step::check(target()?),
            Uncheck { .. } => Step::uncheck(target()?),
            Hover { .. } => Step::hover(target()?),
            Press { key, .. } => Step::press(control.as_ref().map(|_| target()).transpose()?, key),
            Upload { file, .. } => Step::upload(target()?, vec![file]),
            Goto { url } | Open { url } => Step::goto(self.path_of(&url)),
            DoubleClick { .. } => Step::double_click(target()?),
            RightClick { .. } => Step::right_click(target()?),
            Drag { to, .. } => {
                let zone = self.control(&to).await?.targets.into_iter().next();
                Step::drag(target()?, zone.ok_or_else(nameless)?)
            }
            Type { value, .. } => Step::type_keys(target()?, value),
            Scroll { .. } if control.is_none() => Step::scroll(Target::css("body")),
            Scroll { .. } => Step::scroll(target()?),
            Reload {} => Step::reload(),
            Back {} => Step::back(),
            Settle {} => Step::settle(),
            Mock { url, method, status, body } => mock_step(&url, method, status, body)?,
            Snapshot { .. } => return Err(no_page()),
        };
        match (&step, &control) {
            (Step::Fill { value, .. }, Some(control)) => {
                self.admit_value(value, &control.element, &control.inspection).await?
            }
            (Step::Goto { path, .. }, _) => self.admit_path(path).await?,
            (Step::Upload { files, .. }, _) => self.confirm_upload(files).await?,
            (
                Step::Select { value: text, .. }
                | Step::Type { value: text, .. }
                | Step::Press { key: text, .. },
                _,
            ) => refuse_secrets(text)?,
            (Step::Mock { .. }, _) if self.may_log_in() => {
                return Err(say("Refused: nothing can be mocked before the login is made."));
            }
            (Step::Mock { .. }, _) => refuse_secrets(&json!(step).to_string())?,
            _ => {}
        }
        Ok((step, control))
    }

    /// Asks the user before an upload, since any of their files may hold a secret.
    pub(crate) async fn confirm_upload(&self, files: &[String]) -> ToolResult<()> {
        refuse_secrets(&files.concat())?;
        let question =
            format!("Let the site {} be sent the file {}?", self.site.base_url, files.join(", "));
        if self.frontend.confirm(&question).await {
            Ok(())
        } else {
            Err(say("Refused: an upload needs the user's yes."))
        }
    }
}

/// A body that is JSON is answered as JSON.
fn mock_step(
    url: &str,
    method: Option<String>,
    status: Option<u16>,
    body: Option<String>,
) -> ToolResult<Step> {
    if status.is_some_and(|status| !(200..600).contains(&status)) {
        return Err(say("The status must be from 200 to 599."));
    }
    let mut step = json!({ "action": "mock", "url": url, "method": method, "status": status });
    match body.as_deref().map(serde_json::from_str::<Value>) {
        Some(Ok(answer)) => step["json"] = answer,
        _ => step["body"] = json!(body),
    }
    serde_json::from_value(step).map_err(|error| say(format!("The arguments are wrong: {error}.")))
}

fn stopped_lines(blocked: &[OutgoingRequest]) -> String {
    (blocked.iter().take(5))
        .map(|request| {
            // Masking recognises the first part of a secret only if an ellipsis marks the cut.
            let cut = if request.url.as_str().len() > 200 { "…" } else { "" };
            format!("Stopped: {} {:.200}{cut}\n", request.method, request.url.as_str())
        })
        .collect()
}
