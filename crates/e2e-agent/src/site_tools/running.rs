//! The long tools: running, auditing and exploring.

use std::num::NonZeroUsize;
use std::sync::Arc;

use e2e_config::CacheMode;
use e2e_project::{AuditOptions, Event, ExploreOptions, OpenSite, RunOptions, Selection};
use e2e_reporter::{audit_text, round_name, summary_text};
use e2e_result::{AuditEvent, ExploreEvent, RunEvent, RunResult};
use e2e_runner::{Runner, WriteGuard};

use super::SiteTools;
use crate::answer::{Answer, ToolResult, say};
use crate::frontend::AgentEvent;

/// The verdict in our own words, and the failures.
pub(super) fn verdict_of(result: &RunResult) -> Answer {
    let summary = summary_text(result);
    let (failures, verdict) =
        summary.trim_end().rsplit_once('\n').unwrap_or(("", summary.trim_end()));
    let notes = result.error.iter().chain(&result.warnings);
    notes.fold(say(verdict).with(failures), Answer::with)
}

/// A line for each piece of an operation's work.
fn progress_of(event: Event<'_>) -> Option<String> {
    Some(match event {
        Event::Phase(name) => name.to_owned(),
        Event::Run(RunEvent::TestFinished { result, .. }) => {
            format!("{:?} {}", result.status, result.id)
        }
        Event::Audit(AuditEvent::Round { round, total, .. }) => {
            format!("Replaying {total} tests while {}", round_name(*round))
        }
        Event::Explore(ExploreEvent::Progress { subject, done, total, .. }) => {
            format!("[{done}/{total}] {subject}")
        }
        Event::Note(text) => text.to_owned(),
        _ => return None,
    })
}

impl SiteTools {
    pub(super) async fn run_tests(&mut self, only: Vec<String>) -> ToolResult {
        let (guard, note) = self.guard_for(&only).await?;
        let options = RunOptions::default()
            .with_selection(Selection::default().with_only(only).with_guard(guard))
            // In a conversation, each host needs the person's yes.
            .with_add_static_hosts(false)
            .with_cache(CacheMode::ReadOnly);
        // The result holds the run's warnings.
        let run = self.in_our_browser(false).await?.run(&options).await;
        self.restore_guard();
        let run = run?;
        let report = match (&run.result.report, &run.error) {
            (Some(path), _) => format!("Report: {path}"),
            (None, error) => format!(
                "No report: {}",
                error.as_ref().map(ToString::to_string).unwrap_or_default()
            ),
        };
        let answer = verdict_of(&run.result).and(note).and(say(report));
        self.failed_run = Some(run.result);
        Ok(answer)
    }

    pub(super) async fn audit(&mut self, only: Vec<String>) -> ToolResult {
        let (guard, note) = self.guard_for(&only).await?;
        let options = AuditOptions::default()
            .with_selection(Selection::default().with_only(only).with_guard(guard));
        let audit = self.in_our_browser(true).await?.audit(&options).await;
        self.restore_guard();
        let audit = audit
            .map_err(|error| say("The audit could not be done.").with(error.to_string()))?
            .result;
        let report = audit.report.as_ref().map(|path| format!("Report: {path}"));
        Ok(say(format!("The tests caught {}% of the faults.", audit.score))
            .and(note)
            .and(say(report.unwrap_or_default()))
            .with(audit_text(&audit)))
    }

    pub(super) async fn explore(
        &mut self,
        max_pages: Option<NonZeroUsize>,
        depth: Option<usize>,
    ) -> ToolResult {
        let site = self.in_our_browser(true).await?;
        self.driver.live = None;
        let mut options = ExploreOptions::default().with_max_pages(max_pages);
        options.depth = depth.unwrap_or(options.depth);
        let report = site.explore(&options).await.and_then(|report| {
            site.save_logins(&self.driver.logins);
            report.check_hosts().map(|()| report)
        });
        let report = report.map_err(|error| say("Exploring failed.").with(error.to_string()))?;
        self.reload()?;
        let (id, tests) = (&self.driver.site.id, self.driver.site.test_ids().len());
        Ok(say(format!("The site {id} has {tests} tests.")).with(report.summary()))
    }

    /// The site, set up so that its operations use the conversation's browser and logins, and show their
    /// progress to the person.
    async fn in_our_browser(&mut self, shows_warnings: bool) -> ToolResult<OpenSite> {
        self.launch().await?;
        let browser = self.driver.ensure_browser().await?;
        let (logins, cancel) = (self.driver.logins.clone(), self.driver.options.cancel.clone());
        Ok(self.site.sharing(browser, logins, cancel, self.listener(shows_warnings)))
    }

    pub(super) fn listener(
        &self,
        shows_warnings: bool,
    ) -> impl Fn(Event<'_>) + Send + Sync + use<> {
        let frontend = Arc::clone(&self.driver.frontend);
        move |event| match event {
            Event::Warning(text) if shows_warnings => {
                frontend.show(AgentEvent::Warning(text.to_owned()))
            }
            other => progress_of(other)
                .into_iter()
                .for_each(|line| frontend.show(AgentEvent::Progress(line))),
        }
    }

    /// Asks before tests or hooks that may write. With no yes, they run under the guard.
    async fn guard_for(&mut self, only: &[String]) -> ToolResult<(Option<WriteGuard>, Answer)> {
        let site = self.driver.site.clone();
        let ids = Runner::new(site.clone(), self.driver.options.clone().with_only(only.to_vec()))
            .map_err(|error| say(error.to_string()))?
            .test_ids();
        let chosen = site.only(&ids);
        let has_hooks = !site.before.is_empty() || !site.after.is_empty();
        let may_write = chosen.pages.iter().filter(|page| page.skip.is_none()).any(|page| {
            let has_tests = !page.assertions.is_empty() || !page.interactions.is_empty();
            (has_tests && (has_hooks || !page.before.is_empty() || !page.after.is_empty()))
                || (!page.open.is_empty() && !page.assertions.is_empty() && !page.read_only)
                || page.interactions.iter().any(|test| !test.read_only && test.skip.is_none())
        });
        if may_write
            && self
                .driver
                .need_writes("Some of these tests or their hooks may change data.")
                .await
                .is_err()
        {
            let note = "Writes are not allowed, so every test ran under the write guard, and one that writes has failed for that reason.";
            return Ok((Some(WriteGuard::strict(&site)), say(note)));
        }
        // The strict guard also stops loads that sound like writes, which a generated test's page may make.
        // So it is used only once the model has edited the file, and may have added such a load itself.
        let is_doubted = !self.driver.allows_writes && self.file.is_edited();
        Ok((is_doubted.then(|| WriteGuard::strict(&site)), Answer::default()))
    }

    /// A login that cannot be copied lives in the live session. A run then uses that session too, and
    /// leaves it under the run's guard.
    pub(super) fn restore_guard(&mut self) {
        self.driver.set_guard();
    }
}
