//! What the bot says. Every line is made inert, since most hold words of a site or a user.

use e2e_project::{Error, Result, Site, Verdict};
use e2e_reporter::{Translator, Word, chat_text, fitted, inert_chat};

use super::Place;
use crate::job::{Job, Progress};
use crate::task::{Outcome, checks_of, errors_of, labels_of};
use crate::wording::without_terminal_advice;

/// A message may have 20,480 bytes. Its stages and its outcome each get a part.
const STAGES_BYTES: usize = 6_000;
const OUTCOME_BYTES: usize = 12_000;
/// Of a stage other than the plan, only its last lines are shown.
const MOST_LINES: usize = 5;

const HELP: [&str; 8] = [
    "Say what data you need, as in “create an order x50”. A further line such as “title=Hello” sets a value.",
    "“case: …” runs a written test case.",
    "“analyse: …” reads requirements, and “verify: …” tests them too.",
    "“run” runs the tests, and “run failed” those that failed.",
    "“status” tells why the last run was red.",
    "“use NAME” chooses another site or environment.",
    "“cancel” stops your request.",
    "I ask before I change any data.",
];

pub(super) fn line(words: &str, translator: Translator) -> String {
    inert_chat(&translator.translate(words))
}

pub(super) fn listed(places: &[Place]) -> String {
    Vec::from_iter(places.iter().map(Place::to_string)).join(", ")
}

pub(super) fn help(places: &[Place], current: &Place, translator: Translator) -> String {
    let own = [
        format!("Your requests now go to {current}."),
        format!("You can use only these: {}", listed(places)),
    ];
    Vec::from_iter(
        HELP.into_iter().chain(own.iter().map(String::as_str)).map(|it| line(it, translator)),
    )
    .join("\n")
}

pub(super) fn error(error: &Error, translator: Translator) -> String {
    format!("❌ {}", line(&without_terminal_advice(&error.to_string()), translator))
}

/// Runs of other environments are not this user's to see.
pub(super) fn last_run(site: &Site, place: &Place, translator: Translator) -> Result<String> {
    Ok(match site.history_in(place.environment.as_deref())?.runs.first() {
        Some(run) => {
            let when = run
                .started_at
                .parse()
                .map(|it: jiff::Timestamp| jiff::tz::TimeZone::system().to_datetime(it));
            let when = when.map(|it| it.strftime(" · %F %R").to_string()).unwrap_or_default();
            chat_text(run, &format!("{place}{when}"), OUTCOME_BYTES, translator)
        }
        None => line("No test has run yet.", translator),
    })
}

pub(super) fn job(job: &Job, progress: &Progress, translator: Translator) -> String {
    let say = |words: &str| line(words, translator);
    let place = Place { site: job.site.clone(), environment: job.environment.clone() };
    let mut lines = vec![format!(
        "**{}** {} · {}",
        say(job.title),
        inert_chat(&job.subject),
        inert_chat(&place.to_string())
    )];
    for (stage, number) in progress.stages.iter().zip(1..) {
        let sign =
            if progress.end.is_none() && number == progress.stages.len() { "⏳" } else { "✔" };
        let count = (stage.total > 1).then(|| format!(" {}/{}", stage.done, stage.total));
        lines.push(format!("{sign} {}{}", say(&stage.name), count.unwrap_or_default()));
        let hidden =
            if stage.is_the_plan() { 0 } else { stage.lines.len().saturating_sub(MOST_LINES) };
        lines.extend(stage.lines.iter().skip(hidden).map(|(_, text)| format!("　　{}", say(text))));
    }
    lines.extend(progress.warnings.iter().map(|warning| format!("⚠ {}", say(warning))));
    let ending = match (&progress.question, progress.outcome()) {
        (Some(question), _) => format!(
            "❓ {}\n{}",
            say(&question.text),
            say("Answer “yes” or “no” within ten minutes.")
        ),
        (None, Some(Outcome::Ran(run))) => {
            chat_text(run, &place.to_string(), OUTCOME_BYTES, translator)
        }
        (None, outcome) => {
            let (class, status) = job.status();
            let sign = [("passed", "✅ "), ("failed", "❌ ")]
                .into_iter()
                .find(|it| it.0 == class)
                .unwrap_or_default()
                .1;
            let cause = progress
                .error()
                .into_iter()
                .flat_map(|(cause, _)| Vec::from_iter(cause.lines().map(say)));
            let details = cause.chain(outcome.into_iter().flat_map(|it| details(it, translator)));
            fitted(
                &Vec::from_iter([format!("{sign}{}", say(&status))].into_iter().chain(details)),
                OUTCOME_BYTES,
                translator,
            )
        }
    };
    format!("{}\n\n{ending}", fitted(&lines, STAGES_BYTES, translator))
}

fn details(outcome: &Outcome, translator: Translator) -> Vec<String> {
    let say = |words: &str| line(words, translator);
    match outcome {
        Outcome::Made(made) => {
            let table = made.table();
            let checks = checks_of(made).into_iter().map(|check| {
                let about = check.about.as_ref().unwrap_or(&check.expected);
                let seen =
                    String::from_iter(check.seen.iter().map(|seen| format!(" ({})", say(seen))));
                format!("{}: {}{seen}", say(check.status.word()), inert_chat(about))
            });
            let rows =
                [&table.columns].into_iter().chain(&table.rows).filter(|row| !row.is_empty());
            let rows = rows.map(|row| inert_chat(&row.join(" | ")));
            errors_of(made).iter().map(|why| say(why)).chain(checks).chain(rows).collect()
        }
        Outcome::Analysed(analysis) => {
            let each = analysis.strategy.requirements.iter().map(|it| {
                let sign = match (it.verdict, it.gap) {
                    (Some(Verdict::Failed), _) => "❌",
                    (Some(Verdict::Passed), _) => "✅",
                    (Some(_), _) | (_, Some(_)) => "⚠",
                    _ => "·",
                };
                let notes = labels_of(it).into_iter().map(|(_, words)| say(words));
                let notes = Vec::from_iter(notes.chain(it.problems.iter().map(|why| say(why))));
                format!("{sign} {} ({})", inert_chat(&it.quote), notes.join("; "))
            });
            each.collect()
        }
        _ => Vec::new(),
    }
}
