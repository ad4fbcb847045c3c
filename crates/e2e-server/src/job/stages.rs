//! Turning an operation's events into the stages that a person watches.

use std::collections::VecDeque;

use e2e_project::Event;
use e2e_reporter::{Word, count, phase_name};
use e2e_result::{ExploreEvent, RunEvent, TestStatus};

use super::{Job, Progress};
use crate::wording::without_terminal_advice;

/// Of each, only the latest are kept.
const MOST_STAGES: usize = 40;
const MOST_LINES: usize = 200;
const MOST_WARNINGS: usize = 50;

const PLAN: &str = "The plan";
const CALLS: &str = "Calling the API";

#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(crate) name: String,
    pub(crate) done: usize,
    pub(crate) total: usize,
    /// The page or the test that is being worked on.
    pub(crate) subject: String,
    /// Each with the class that colours it, which may be empty.
    pub(crate) lines: VecDeque<(&'static str, String)>,
}

impl Stage {
    pub(crate) fn is_the_plan(&self) -> bool {
        self.name == PLAN
    }
}

impl Job {
    pub(crate) fn hear(&self, event: Event<'_>) {
        let mut progress = self.progress.lock();
        match event {
            Event::Phase(name) => progress.begin(name),
            Event::Plan(calls) => {
                progress.begin(PLAN);
                progress.stage().lines.extend(calls.iter().map(|call| ("", call.clone())));
            }
            Event::Call(line) | Event::Note(line) => progress.add_line("", line),
            Event::Progress { done, total, .. } | Event::ChainEnded { done, total, .. } => {
                (progress.stage().done, progress.stage().total) = (done, total)
            }
            Event::Warning(text) | Event::Error(text) => progress.warn(text),
            Event::Explore(ExploreEvent::Phase { phase, .. }) => progress.begin(phase_name(*phase)),
            Event::Explore(ExploreEvent::Progress { subject, done, total, .. }) => {
                let stage = progress.stage();
                (stage.done, stage.total, stage.subject) = (*done, *total, subject.clone());
            }
            Event::Run(RunEvent::Started { total, .. }) => {
                progress.begin(&format!("Running {}", count(*total, "test")));
                progress.stage().total = *total;
            }
            Event::Run(RunEvent::TestStarted { id, .. }) => progress.stage().subject.clone_from(id),
            Event::Run(RunEvent::TestFinished { result, .. }) => {
                progress.stage().done += 1;
                if matches!(result.status, TestStatus::Failed | TestStatus::Flaky) {
                    progress.add_line(result.status.word(), &result.id);
                }
            }
            _ => {}
        }
    }
}

impl Progress {
    pub(crate) fn warn(&mut self, text: &str) {
        let is_wanted = self.warnings.len() < MOST_WARNINGS;
        self.warnings.extend(is_wanted.then(|| without_terminal_advice(text)));
    }

    fn begin(&mut self, name: &str) {
        self.stages.drain(..(self.stages.len() + 1).saturating_sub(MOST_STAGES));
        self.stages.push(Stage { name: name.to_owned(), ..Stage::default() });
    }

    /// The current one.
    fn stage(&mut self) -> &mut Stage {
        match self.stages.last() {
            None => self.begin("Starting"),
            Some(last) if last.is_the_plan() && !last.lines.is_empty() => self.begin(CALLS),
            Some(_) => {}
        }
        let last = self.stages.len() - 1;
        &mut self.stages[last]
    }

    fn add_line(&mut self, class: &'static str, text: &str) {
        let lines = &mut self.stage().lines;
        lines.drain(..(lines.len() + 1).saturating_sub(MOST_LINES));
        lines.push_back((class, without_terminal_advice(text.trim())));
    }
}
