//! The tools that look into the live session.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use e2e_browser::RequestKind;
use e2e_explorer::recorder::outline_text;
use e2e_runner::har;
use e2e_steps::Executor;
use serde_json::json;
use similar::TextDiff;

use super::{SiteTools, pictures};
use crate::answer::{Answer, ToolResult, say};
use crate::call::{Compared, Diagnosis};
use crate::digest::listed;
use crate::frontend::AgentEvent;
use e2e_project::LiveView;

/// The files that are kept for each site.
const MOST_FILES: usize = 20;
/// How long a person has to take the browser over.
const PATIENCE: Duration = Duration::from_secs(300);

impl SiteTools {
    fn without_secrets(&self, url: &url::Url) -> String {
        self.driver.logins.secrets().mask(&har::without_secret_fields(url.as_str()))
    }

    pub(super) async fn diagnose(&mut self, diagnosis: Diagnosis) -> ToolResult {
        match diagnosis {
            Diagnosis::LiveView { wait } => self.live_view(wait == Some(true)).await,
            Diagnosis::Screenshot {} => self.screenshot().await,
            Diagnosis::Errors {} => {
                let live = self.driver.live()?;
                let issues =
                    Executor::new(&live.session, &self.driver.site, live.values.clone()).issues();
                let lines = issues.iter().map(|issue| {
                    let url = issue.url.as_ref().and_then(|url| url.parse::<url::Url>().ok());
                    let hide = |url: url::Url| {
                        issue.message.replace(url.as_str(), &self.without_secrets(&url))
                    };
                    format!(
                        "{:?}, {:?}: {}",
                        issue.kind,
                        issue.severity,
                        url.map_or(issue.message.clone(), hide)
                    )
                });
                Ok(say(format!("The page has had {} errors.", issues.len()))
                    .with(lines.collect::<Vec<_>>().join("\n")))
            }
            Diagnosis::Network { filter, har } => {
                self.network(filter.as_deref(), har == Some(true))
            }
            Diagnosis::Diff { of: Some(Compared::Screenshot) } => self.picture_diff().await,
            Diagnosis::Diff { .. } => {
                self.driver.take_snapshot().await?;
                let (old, new) = (
                    outline_text(&self.driver.live()?.first_outline),
                    self.driver.snapshot.plain(),
                );
                let diff =
                    TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).to_string();
                Ok(say(if diff.is_empty() {
                    "Nothing has changed since browser_open."
                } else {
                    "Changed since browser_open:"
                })
                .with(diff))
            }
            Diagnosis::Inspect { r#ref } => {
                let control = self.driver.control(&r#ref).await?;
                let (found, [x, y, width, height]) =
                    (&control.inspection, control.inspection.bounds);
                let targets = control.targets.iter().map(|target| json!(target).to_string());
                let about = format!(
                    "{}\n{}\nAt {x},{y}, {width} by {height}",
                    found.description, found.tag
                );
                Ok(Answer::default().with(about).with(listed("Targets, best first", targets, 2000)))
            }
        }
    }

    pub(crate) async fn live_view(&mut self, waits: bool) -> ToolResult {
        let view = match self.view.take() {
            Some(view) => view,
            None => LiveView::start(self.driver.taken_over.clone())
                .await
                .map_err(|error| say(format!("The live view cannot listen: {error}.")))?,
        };
        let view = self.view.insert(view);
        view.show(self.driver.live.as_ref().map(|live| Arc::clone(&live.session)));
        let url = view.url().to_owned();
        self.driver.frontend.show(AgentEvent::LiveView(url.clone()));
        if !waits {
            return Ok(say("The user has the address of the live view."));
        }
        self.driver.live()?;
        self.driver
            .frontend
            .show(AgentEvent::Progress(format!("Waiting for you to take over at {url}")));
        let (cancel, mut control) =
            (self.driver.options.cancel.clone(), self.driver.taken_over.subscribe());
        let waiting = async {
            if !*control.borrow()
                && tokio::time::timeout(PATIENCE, control.changed()).await.is_err()
            {
                return Err(say("Nobody took the browser over."));
            }
            self.driver.wait_for_hand_back().await;
            Ok(())
        };
        cancel.run_until_cancelled(waiting).await.unwrap_or_else(|| Err(say("Interrupted.")))?;
        self.driver.take_snapshot().await?;
        Ok(say("The user has handed the browser back. What they did is not in the recording.")
            .with(self.driver.page(None, 0).await))
    }

    async fn screenshot(&mut self) -> ToolResult {
        self.driver.take_snapshot().await?;
        self.picture = Some(self.driver.picture(false).await?);
        let picture = self.driver.picture(true).await?;
        let path = self.keep_file("png", &picture)?;
        Ok(Answer { picture: Some(picture), ..say(format!("Saved {}", path.display())) })
    }

    async fn picture_diff(&mut self) -> ToolResult {
        let before = self.picture.as_ref().ok_or_else(|| {
            say("There is no picture to compare with. Call browser_screenshot first.")
        })?;
        let difference = pictures::compare(before, &self.driver.picture(false).await?)
            .ok_or_else(|| say("The two pictures differ in size."))?;
        let Some([left, top, right, bottom]) = difference.bounds else {
            return Ok(say("The page looks the same."));
        };
        let (path, share) = (self.keep_file("png", &difference.picture)?, difference.share * 100.0);
        let text = format!(
            "{share:.2}% of the pixels differ, between {left},{top} and {right},{bottom}. They are red in {}",
            path.display()
        );
        Ok(Answer { picture: Some(difference.picture), ..say(text) })
    }

    fn network(&self, filter: Option<&str>, exports: bool) -> ToolResult {
        let requests = self.driver.live()?.session.journal().requests;
        let shown = |url| self.driver.mask(&self.driver.path_of(&self.without_secrets(url)));
        let chosen = requests.iter().rev().filter(|request| {
            match filter.filter(|words| !words.is_empty()) {
                Some(words) => shown(&request.url).contains(words),
                None => matches!(request.kind, RequestKind::Document | RequestKind::Data),
            }
        });
        let lines = chosen.map(|request| {
            let outcome = request
                .error
                .clone()
                .or(request.status.map(|status| status.to_string()))
                .unwrap_or("no answer".to_owned());
            let took = request.exchange.as_ref().map_or(0, |exchange| exchange.took.as_millis());
            format!(
                "{} {:.300} {outcome} {} {took} ms",
                request.method,
                shown(&request.url),
                request.media_type
            )
        });
        let answer = say(format!("The session has made {} requests.", requests.len()))
            .with(listed("Latest first", lines, self.driver.site.max_output() - 100));
        if !exports {
            return Ok(answer);
        }
        let archive = har::archive(&requests, &|text| self.driver.logins.secrets().mask(text));
        Ok(answer.and(say(format!(
            "Saved {}",
            self.keep_file("har", format!("{archive:#}\n").as_bytes())?.display()
        ))))
    }

    /// Names sort by time, so the oldest files are the first.
    fn keep_file(&self, extension: &str, bytes: &[u8]) -> ToolResult<PathBuf> {
        let folder = self.site.project().home().diagnostics_dir(&self.driver.site.id)?;
        let path = folder.join(format!("{}.{extension}", e2e_runner::new_run_id()));
        let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, bytes));
        written.map_err(|error| say(format!("Cannot write {}: {error}.", path.display())))?;
        let names = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut ours: Vec<_> = names
            .filter(|entry| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(|first: char| first.is_ascii_digit())
            })
            .map(|entry| entry.path())
            .collect();
        ours.sort();
        ours.iter().rev().skip(MOST_FILES).for_each(|old| drop(std::fs::remove_file(old)));
        Ok(path)
    }
}
