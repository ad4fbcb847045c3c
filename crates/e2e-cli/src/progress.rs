//! Progress on standard error: one live line on a terminal, and plain lines anywhere else.

use std::io::{self, IsTerminal};
use std::sync::LazyLock;
use std::time::Duration;

use e2e_project::Event;
use e2e_reporter::{count, duration, inert_line, phase_name, round_name};
use e2e_result::{AuditEvent, ExploreEvent, RunEvent, TestResult, TestStatus};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::{Mutex, MutexGuard};

use crate::output;
use e2e_project::environment;

const WAITING: &str = "{spinner:.cyan} {prefix:.bold} {elapsed:.dim}";
const COUNTING: &str =
    "{spinner:.cyan} {prefix:.bold} {bar:24.cyan/dim} {pos}/{len} {elapsed:.dim} {wide_msg}";
const DOWNLOADING: &str = "{spinner:.cyan} {prefix:.bold} {bar:24.cyan/dim} {bytes}/{total_bytes}";

/// A plain log gets a line for each this many bytes of a download.
const BYTES_PER_LINE: u64 = 20 << 20;

/// Where events go.
pub(crate) struct Progress(Mutex<Display>);

#[derive(Default)]
struct Display {
    is_live: bool,
    is_verbose: bool,
    bar: Option<ProgressBar>,
    done: u64,
    total: u64,
    warnings: Vec<String>,
}

impl Progress {
    /// The process has one, as it has one standard error.
    pub(crate) fn shared() -> &'static Self {
        static SHARED: LazyLock<Progress> = LazyLock::new(|| {
            let is_dumb = environment::variable("TERM").is_some_and(|name| name == "dumb");
            let is_live = io::stderr().is_terminal() && !is_dumb && !environment::is_ci();
            Progress(Mutex::new(Display { is_live, ..Display::default() }))
        });
        &SHARED
    }

    pub(crate) fn show(&self, event: Event<'_>) {
        match event {
            Event::Run(event) => self.show_run(event),
            Event::Explore(event) => self.show_explore(event),
            Event::Audit(event) => self.show_audit(event),
            Event::Phase(name) => self.phase(name),
            Event::PhaseEnded => self.clear(),
            Event::ChainEnded { done, total, .. } => {
                self.counted(Some("Running the chains"), done, total)
            }
            Event::Progress { done, total, .. } => self.counted(None, done, total),
            Event::Downloaded { bytes, total, .. } => self.downloaded(bytes, total),
            Event::Note(text) => self.note(text),
            Event::PrivateNote(text) => self.note(text.expose()),
            Event::Warning(text) => self.warn(text),
            Event::Error(text) => self.display().above(|| output::error(text)),
            _ => {}
        }
    }

    /// Also shows what exploring makes of each page and control.
    pub(crate) fn set_verbose(&self, is_verbose: bool) {
        self.display().is_verbose = is_verbose;
    }

    fn display(&self) -> MutexGuard<'_, Display> {
        self.0.lock()
    }

    /// Begins a phase, which ends the one before.
    fn phase(&self, name: &str) {
        self.display().phase(name);
    }

    /// Takes the live line away, before anything goes to standard output.
    pub(crate) fn clear(&self) {
        self.display().clear();
    }

    /// Prints a line that stays.
    fn note(&self, text: &str) {
        self.display().above(|| output::note(text));
    }

    /// Keeps the live line away while a person is asked something.
    pub(crate) fn pausing<T>(&self, ask: impl FnOnce() -> T) -> T {
        let bar = self.display().bar.clone();
        match bar {
            Some(bar) => bar.suspend(ask),
            None => ask(),
        }
    }

    /// Prints a warning, unless the same one was printed before.
    pub(crate) fn warn(&self, message: &str) {
        let mut display = self.display();
        if !display.warnings.iter().any(|known| known == message) {
            display.warnings.push(message.to_owned());
            display.above(|| output::warning(message));
        }
    }

    fn downloaded(&self, bytes: u64, total: Option<u64>) {
        let mut display = self.display();
        if let Some(bar) = &display.bar {
            advance(bar, DOWNLOADING, bytes, total.unwrap_or(bytes));
        } else if bytes / BYTES_PER_LINE > display.done / BYTES_PER_LINE {
            let total = total.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
            output::note(&format!("  {}{total} MiB", bytes >> 20));
        }
        display.done = bytes;
    }

    /// Shows a count of like pieces of work. A plain log gets a line for each tenth.
    fn counted(&self, phase: Option<&str>, done: usize, total: usize) {
        let mut display = self.display();
        if let Some(name) = phase.filter(|_| total > 1 && display.total == 0) {
            display.phase(name);
        }
        (display.done, display.total) = (done as u64, total as u64);
        if total > 1
            && (display.is_live || done == total || done.is_multiple_of(total.div_ceil(10)))
        {
            display.step("", false);
        }
    }

    fn show_explore(&self, event: &ExploreEvent) {
        match event {
            ExploreEvent::Phase { phase, .. } => self.phase(phase_name(*phase)),
            ExploreEvent::Progress { subject, done, total, .. } => {
                let mut display = self.display();
                (display.done, display.total) = (*done as u64, *total as u64);
                display.step(subject, false);
            }
            ExploreEvent::Detail { message, .. } if self.display().is_verbose => {
                self.note(&inert_line(&format!("  {message}")));
            }
            _ => {}
        }
    }

    fn show_audit(&self, event: &AuditEvent) {
        let mut display = self.display();
        match event {
            AuditEvent::Round { round, total, .. } => {
                display.phase(&format!(
                    "Replaying {} while {}",
                    count(*total, "test"),
                    round_name(*round)
                ));
                display.total = *total as u64;
            }
            AuditEvent::Replayed { id, .. } => {
                display.done += 1;
                display.redraw(id);
            }
            _ => {}
        }
    }

    fn show_run(&self, event: &RunEvent) {
        match event {
            RunEvent::Started { total, .. } => {
                let mut display = self.display();
                display.phase(&format!("Running {}", count(*total, "test")));
                display.total = *total as u64;
            }
            RunEvent::LoggingIn => self.note("Logging in"),
            RunEvent::TestStarted { id, .. } => self.display().redraw(id),
            RunEvent::TestRetrying { id, failure, .. } => {
                self.note(&inert_line(&format!("  retrying {id}: {}", failure.message)));
            }
            RunEvent::TestFinished { result, .. } => {
                let mut display = self.display();
                display.done += 1;
                let stays = matches!(result.status, TestStatus::Failed | TestStatus::Flaky);
                display.step(&outcome(result), stays);
            }
            _ => {}
        }
    }
}

impl Display {
    fn phase(&mut self, name: &str) {
        self.clear();
        if !self.is_live {
            return output::note(&inert_line(name));
        }
        let bar = ProgressBar::no_length().with_style(style(WAITING)).with_prefix(inert_line(name));
        bar.enable_steady_tick(Duration::from_millis(100));
        self.bar = Some(bar.with_finish(ProgressFinish::AndClear));
    }

    fn clear(&mut self) {
        (self.done, self.total) = (0, 0);
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    /// Shows that a piece of work is done. On a terminal its line stays only if asked to.
    fn step(&self, subject: &str, stays: bool) {
        self.redraw(subject);
        if stays || !self.is_live {
            let line = format!("  [{}/{}] {}", self.done, self.total, inert_line(subject));
            self.above(|| output::note(&line));
        }
    }

    fn redraw(&self, subject: &str) {
        if let Some(bar) = &self.bar {
            bar.set_message(inert_line(subject));
            advance(bar, COUNTING, self.done, self.total);
        }
    }

    fn above(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// Moves the bar, which is only a spinner until its first move.
fn advance(bar: &ProgressBar, template: &str, done: u64, total: u64) {
    if bar.length().is_none() {
        bar.set_style(style(template));
    }
    bar.set_length(total);
    bar.set_position(done);
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template);
    style.unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("━╸─")
}

fn outcome(test: &TestResult) -> String {
    let word = match test.status {
        TestStatus::Passed => "passed",
        TestStatus::Failed => "FAILED",
        TestStatus::Flaky => "flaky",
        TestStatus::Skipped => return format!("skipped {}", test.id),
    };
    format!("{word} {} ({})", test.id, duration(test.duration_ms))
}
