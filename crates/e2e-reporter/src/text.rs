//! Plain text for a terminal.

use e2e_result::{Failure, RunResult, Summary, TestResult, TestStatus};

use crate::refusals::refused_writes;
use crate::{cache_line, duration, inert_line, inert_text, model_line, tally};

/// The most entries of one kind that are printed.
const MAX_LISTED: usize = 20;

/// Why an attempt failed: its message, then what was expected, what was seen and what was closest.
pub fn failure_text(failure: &Failure) -> String {
    let mut lines = vec![inert_line(&failure.message)];
    let mut field = |label: &str, text: &str| {
        lines.push(format!("  {label:<9} {}", inert_line(text)));
    };
    for mismatch in &failure.mismatches {
        field("expected:", &mismatch.expected);
        field("seen:", &mismatch.seen);
        for closest in &mismatch.closest {
            field(if mismatch.ambiguous { "match:" } else { "closest:" }, closest);
        }
    }
    if let Some(url) = &failure.url {
        field("at:", url);
    }
    lines.join("\n")
}

/// The failures, the flaky tests, the healed targets and a last line with the verdict.
///
/// The run's error and warnings are left out, because they belong on standard error.
pub fn summary_text(result: &RunResult) -> String {
    let with = |status| result.tests.iter().filter(move |test| test.status == status);
    let failed = with(TestStatus::Failed).map(|test| entry("FAILED", test, test.failure.as_ref()));
    let flaky =
        with(TestStatus::Flaky).map(|test| entry("FLAKY", test, test.earlier_failures.last()));
    let healed = result.tests.iter().flat_map(|test| {
        test.all_steps().filter_map(|(_, step)| {
            let (title, used) = (inert_line(&step.title), inert_line(step.healed.as_ref()?));
            Some(format!("HEALED {}\n  {title}\n    used:     {used}", inert_line(&test.id)))
        })
    });
    let verdict = crate::words::verdict(result.status);
    let mut blocks = [
        listed(failed.collect(), "failed"),
        listed(flaky.collect(), "flaky"),
        listed(healed.collect(), "healed"),
    ]
    .concat();
    blocks.push(format!(
        "{}{verdict}: {} in {} ({})\n",
        [cache_line(&result.cache), model_line(&result.model)]
            .into_iter()
            .flatten()
            .map(|line| line + "\n")
            .collect::<String>(),
        tally(Summary::of(&result.tests)),
        duration(result.duration_ms),
        inert_line(&result.site),
    ));
    inert_text(&blocks.join("\n\n"))
}

fn entry(label: &str, test: &TestResult, failure: Option<&Failure>) -> String {
    let reason = failure.map(|failure| format!("\n{}", failure_text(failure))).unwrap_or_default();
    let about = test.description.as_ref().map(|words| format!("\n  {}", inert_line(words)));
    let (id, about) = (inert_line(&test.id), about.unwrap_or_default());
    let trace = test.trace.as_ref().map(|path| format!("\n    trace:    {}", inert_line(path)));
    let refused =
        refused_writes(test).into_iter().map(|it| format!("\n    refused:  {}", inert_line(&it)));
    let (reason, refused) = (reason.replace('\n', "\n  "), String::from_iter(refused));
    format!("{label} {id}{about}{reason}{refused}{}", trace.unwrap_or_default())
}

fn listed(mut entries: Vec<String>, word: &str) -> Vec<String> {
    if entries.len() > MAX_LISTED {
        let more = entries.len() - MAX_LISTED;
        entries.truncate(MAX_LISTED);
        entries.push(format!("... and {more} more {word}; see the report."));
    }
    entries
}
