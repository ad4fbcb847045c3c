//! Workflow commands and Markdown for GitHub Actions.

use e2e_result::{Failure, RunResult, Summary, TestResult, TestStatus};

use crate::inert::spell_out_hidden;
use crate::{duration, failure_text, inert_line, tally};

/// GitHub shows ten annotations of each level for a step.
const MOST_ANNOTATIONS: usize = 10;
/// A summary may have 1 MiB.
const MOST_ROWS: usize = 100;

/// A file, and the line in it if that is known.
type Place = (String, Option<usize>);

fn failed_or_flaky(
    result: &RunResult,
    status: TestStatus,
) -> impl Iterator<Item = (&TestResult, &Failure)> {
    let tests = result.tests.iter().filter(move |test| test.status == status);
    tests.filter_map(|test| Some((test, test.failure.as_ref().or(test.earlier_failures.last())?)))
}

/// An error for each failed test and a warning for each flaky one, at the file and the line that `place_of` gives for it.
pub fn github_annotations(result: &RunResult, place_of: &dyn Fn(&str) -> Option<Place>) -> String {
    let data = |text: &str| spell_out_hidden(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&inert_line(text)).replace(':', "%3A").replace(',', "%2C");
    let mut commands: String = result
        .error
        .iter()
        .map(|error| format!("::error title=agent-e2e::{}\n", data(&inert_line(error))))
        .collect();
    for (level, status) in [("error", TestStatus::Failed), ("warning", TestStatus::Flaky)] {
        for (test, failure) in failed_or_flaky(result, status).take(MOST_ANNOTATIONS) {
            let place = place_of(&test.id)
                .map(|(file, line)| format!("file={},line={},", property(&file), line.unwrap_or(1)))
                .unwrap_or_default();
            let about = test.description.as_ref().map(|words| inert_line(words) + "\n");
            commands += &format!(
                "::{level} {place}title={}::{}\n",
                property(&test.id),
                data(&(about.unwrap_or_default() + &failure_text(failure)))
            );
        }
    }
    commands
}

/// The verdict and a table of what went wrong, in Markdown.
pub fn github_summary(result: &RunResult) -> String {
    // Punctuation is written as HTML entities, so that a page's text cannot make a link, picture, tag or column.
    let text = |text: &str| -> String {
        let plain = |c: char| !c.is_ascii_punctuation() || ",;'\"()/-?=%".contains(c);
        inert_line(text)
            .chars()
            .take(400)
            .map(|c| if plain(c) { c.to_string() } else { format!("&#{};", u32::from(c)) })
            .collect()
    };
    let shard = result
        .shard
        .as_ref()
        .map(|shard| format!(", shard {}/{}", shard.index, shard.total))
        .unwrap_or_default();
    let (verdict, counts) =
        (crate::words::verdict(result.status), tally(Summary::of(&result.tests)));
    let mut summary = format!(
        "### {verdict}: {}{shard}\n\n{counts} in {}\n\n",
        text(&result.site),
        duration(result.duration_ms)
    );
    summary.extend(result.error.iter().map(|error| format!("{}\n\n", text(error))));
    let rows = [("failed", TestStatus::Failed), ("flaky", TestStatus::Flaky)].into_iter().flat_map(
        |(word, status)| {
            failed_or_flaky(result, status).map(move |(test, failure)| {
                format!("| {} | {word} | {} |\n", text(&test.id), text(&failure.message))
            })
        },
    );
    let rows: String = rows.take(MOST_ROWS).collect();
    if rows.is_empty() {
        summary
    } else {
        format!("{summary}| Test | Status | Why |\n|---|---|---|\n{rows}\n")
    }
}
