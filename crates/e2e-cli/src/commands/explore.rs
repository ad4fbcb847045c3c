//! `explore`, and the exploring that `run` does for a new URL.

use std::num::NonZeroUsize;
use std::time::Duration;

use e2e_browser::Browser;
use e2e_explorer::{ExploreOptions, Explored, Explorer};
use e2e_reporter::{count, inert_line, stop_reason};
use e2e_result::{Exploration, StopReason};
use e2e_runner::CancellationToken;

use crate::args::{ExploreArgs, Reach, Scope};
use crate::commands::list::tests_of;
use crate::exit::{Exit, Outcome};
use crate::saving::{self, Saved};
use crate::site::Site;
use crate::visit::Visit;
use crate::{environment, output};

/// The most entries of one list in the summary.
const MAX_LISTED: usize = 15;

pub(crate) async fn explore(args: ExploreArgs, cancel: CancellationToken) -> Outcome<Exit> {
    let visit = Visit::prepare(&args.visit, cancel)?;
    let explorer = visit.explorer(&args.reach, &args.scope)?;
    let browser = visit.launch().await?;
    let explored = visit.explore(explorer, &browser).await;
    browser.close().await;
    let explored = explored?;

    let saved = saving::save(&visit.home, &visit.site, &args.scope, &explored)?;
    output::print(&format!(
        "{}\nReplay them with `agent-e2e run {}`.\n",
        summary(&visit.site, &explored.exploration, &saved),
        visit.site.argument(&visit.home)
    ))?;
    Ok(if visit.was_interrupted(&explored) { Exit::Interrupted } else { Exit::Success })
}

impl Visit<'_> {
    pub(crate) fn explorer(&self, reach: &Reach, scope: &Scope) -> Outcome<Explorer> {
        let mut config = self.site.config.clone();
        saving::add_scope(&mut config, scope);
        if config != self.site.config {
            config.validate().map_err(|error| {
                let (problem, help) = (error.message(), error.help());
                Exit::Usage.because(format!("--include or --exclude: {problem}; {help}"))
            })?;
        }
        let lock = if self.site.is_new { None } else { saving::read_lock(&self.site.path)? };
        let mut options = ExploreOptions::default();
        options.depth = reach.depth;
        options.max_pages = reach.max_pages.map(NonZeroUsize::get);
        options.time_limit = Duration::from_secs(scope.time_limit.get().into());
        options.concurrency = self.args.concurrency;
        options.credentials.clone_from(&self.credentials);
        options.url_preflight = !self.args.skip_url_preflight;
        options.cancel = self.cancel.clone();
        let explorer = Explorer::new(config, options).with_base(lock.map(|lock| lock.site));
        Ok(explorer.on_event(self.progress.explore_listener(scope.verbose)))
    }

    /// Explores, and fails unless that gave at least one page.
    pub(crate) async fn explore(&self, explorer: Explorer, browser: &Browser) -> Outcome<Explored> {
        self.progress.note(&format!("Exploring {}", self.site.config.base_url));
        let explored = explorer.explore(browser).await;
        self.progress.clear();
        let explored = explored?;
        if explored.site.pages.is_empty() {
            return Err(if self.was_interrupted(&explored) {
                Exit::Interrupted
                    .because("interrupted before any test was ready; nothing was saved.")
            } else {
                Exit::Infrastructure.because(format!(
                    "exploring found no page to test, so nothing was saved.\n{}\
                     Check that the URL shows a working page in your own browser.",
                    leftovers(&explored.exploration)
                ))
            });
        }
        if environment::is_ci() {
            self.progress.warn(
                "exploring in CI takes the site as it is now for correct: there was nothing to \
                 compare it with. Explore on your own machine, commit the site file and run that.",
            );
        }
        Ok(explored)
    }

    pub(crate) fn was_interrupted(&self, explored: &Explored) -> bool {
        self.cancel.is_cancelled() || explored.exploration.stopped == Some(StopReason::Interrupted)
    }
}

/// What was added, what no longer fits, what was found and what was left.
pub(crate) fn summary(site: &Site, exploration: &Exploration, saved: &Saved) -> String {
    let Saved { merged, is_written } = saved;
    let vanished = match exploration.stopped {
        Some(_) => "Not reached this time, and kept",
        None => "No longer found, and kept until you delete them",
    };
    let tests = count(tests_of(&merged.site).len(), "test");
    let path = site.path.display();
    [
        listed("Added", &merged.added),
        listed(vanished, &merged.vanished),
        listed("Different on the site now, and kept as they were", &merged.changed),
        leftovers(exploration),
        format!(
            "Covered {} of {} found. ",
            exploration.pages_covered,
            count(exploration.pages_found, "page")
        ),
        match is_written {
            true => format!("Saved {tests} in {path}"),
            false => format!("No change to the {tests} in {path}"),
        },
    ]
    .concat()
}

fn leftovers(exploration: &Exploration) -> String {
    let Exploration { findings, stopped, unvisited, forms, avoided, .. } = exploration;
    let findings: Vec<_> = findings.iter().map(|f| format!("{}: {}", f.page, f.message)).collect();
    let mut text = listed("Findings", &findings);
    if let Some(reason) = stopped {
        let next = match reason {
            StopReason::TimeLimit => "Explore again with a higher --time-limit",
            StopReason::PageLimit => "Explore again with a higher --max-pages",
            StopReason::Interrupted => "Explore again",
        };
        text += &format!("Exploring stopped {}. {next} to go further.\n", stop_reason(*reason));
    }
    text += &listed("Found but not opened", unvisited);
    if !forms.is_empty() || !avoided.is_empty() {
        text += &format!(
            "Left for a person: {} and {} that may change data. A run's report lists them.\n",
            count(forms.len(), "form"),
            count(avoided.len(), "control")
        );
    }
    text
}

fn listed(title: &str, entries: &[String]) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let mut text = format!("{title} ({}):\n", entries.len());
    for entry in entries.iter().take(MAX_LISTED) {
        text += &format!("  {}\n", inert_line(entry));
    }
    if entries.len() > MAX_LISTED {
        text += &format!("  ... and {} more\n", entries.len() - MAX_LISTED);
    }
    text
}
