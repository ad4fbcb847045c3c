//! The rows as Markdown: by application, by kind, and the bugs that were not caught.

use std::collections::BTreeSet;

use super::bugs::Kind;
use super::row::{Outcome, Row, Trial};
use crate::apps::table::{first_line, share};

pub(super) fn render(rows: &[Row]) -> String {
    let parts = [by_application(rows), by_kind(rows)].into_iter().chain(rows.iter().map(notes));
    let parts = parts.filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n");
    Vec::from_iter(parts).join("\n")
}

fn by_application(rows: &[Row]) -> Vec<String> {
    let header = "| Application | Writes | Tests | Explore | Fingerprint unchanged | Green replays | Caught |";
    let mut lines = vec![format!("{header}\n|---|---|--:|--:|---|--:|--:|")];
    let yes_or_no = |is: bool| if is { "yes" } else { "no" }.to_owned();
    for row in rows {
        let aside = if row.kept_aside { " (kept aside)" } else { "" };
        let green = row.replays.iter().filter(|replay| replay.green).count();
        let cells = [
            Some(yes_or_no(row.allow_writes)),
            row.tests.map(|tests| tests.to_string()),
            row.explore_seconds.map(|seconds| format!("{seconds:.0} s")),
            row.unharmed.map(yes_or_no),
            row.replays.first().map(|_| format!("{green}/{}", row.replays.len())),
            Some(caught(&row.bugs)),
        ];
        let cells = cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())).join(" | ");
        lines.push(format!("| {}{aside} | {cells} |", row.app));
    }
    lines.push(format!("| All | | | | | | {} |", caught(rows.iter().flat_map(|row| &row.bugs))));
    lines
}

fn by_kind(rows: &[Row]) -> Vec<String> {
    let all = || rows.iter().flat_map(|row| &row.bugs);
    let names: String = rows.iter().map(|row| format!(" {} |", row.app)).collect();
    let header = format!("| Kind |{names} All |\n|---|{}", "--:|".repeat(rows.len() + 1));
    let line = |kind: Kind| {
        let is_of_kind = |bug: &&Trial| bug.kind == kind;
        let cells = rows.iter().map(|row| caught(row.bugs.iter().filter(is_of_kind)));
        let cells = cells.chain([caught(all().filter(is_of_kind))]);
        format!("| {kind} | {} |", Vec::from_iter(cells).join(" | "))
    };
    let kinds = BTreeSet::from_iter(all().map(|bug| bug.kind));
    [header].into_iter().chain(kinds.into_iter().map(line)).collect()
}

/// A bug that could not be measured counts as not caught.
fn caught<'a>(bugs: impl IntoIterator<Item = &'a Trial>) -> String {
    let bugs = Vec::from_iter(bugs);
    let caught = bugs.iter().filter(|bug| matches!(bug.outcome, Outcome::Caught(_))).count();
    if bugs.is_empty() { "-".to_owned() } else { share(caught, bugs.len()) }
}

fn notes(row: &Row) -> Vec<String> {
    let error = row.error.iter().map(|error| format!("- Error: {}", first_line(error)));
    let bugs =
        row.bugs.iter().filter_map(|Trial { id, kind, description, outcome }| match outcome {
            Outcome::Caught(_) => None,
            Outcome::Missed => Some(format!("- Missed `{id}` ({kind}): {description}")),
            Outcome::Error(error) => Some(format!("- Not measured `{id}`: {}", first_line(error))),
        });
    let reds = row.replays.iter().zip(1..).flat_map(|(replay, number)| {
        replay.red.iter().map(move |red| {
            format!("- Red in replay {number}, `{}`: {}", red.test, first_line(&red.message))
        })
    });
    let mut lines = Vec::from_iter(error.chain(reds).chain(bugs));
    if !lines.is_empty() {
        lines.insert(0, format!("**{}**\n", row.app));
    }
    lines
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use e2e_result::{RunResult, RunStatus};

    use super::super::row::Failure;
    use super::*;
    use crate::apps::row::Replay;

    #[test]
    fn the_tables_count_only_catches_and_the_notes_list_the_rest() {
        let trial = |id: &str, kind, outcome| Trial {
            id: id.into(),
            kind,
            description: "Broken.".into(),
            outcome,
        };
        let catch = || Outcome::Caught(Failure { test: "t".into(), message: "m".into() });
        let shop = vec![
            trial("a", Kind::Sort, catch()),
            trial("b", Kind::Sort, Outcome::Missed),
            trial("c", Kind::SaveLost, Outcome::Error("exit status: 3\nmore".into())),
        ];
        let wiki = vec![trial("d", Kind::Sort, catch())];
        let replay = |status| {
            let error = (status == RunStatus::Failed).then(|| "no login".to_owned());
            let result = RunResult::default().with_status(status).with_error(error);
            Replay::of(&result, Duration::ZERO, Vec::new())
        };
        let rows = [
            Row { app: "shop".into(), bugs: shop, ..Row::default() },
            Row {
                app: "wiki".into(),
                kept_aside: true,
                allow_writes: true,
                explore_seconds: Some(61.4),
                tests: Some(12),
                unharmed: Some(true),
                replays: Vec::from([RunStatus::Passed, RunStatus::Failed].map(replay)),
                bugs: wiki,
                error: None,
            },
            Row { app: "blog".into(), error: Some("could not explore".into()), ..Row::default() },
        ];
        assert_eq!(rows.each_ref().map(Row::is_complete), [false, true, false]);
        assert_eq!(rows.each_ref().map(Row::is_steady), [true, false, true]);
        let expected = "\
| Application | Writes | Tests | Explore | Fingerprint unchanged | Green replays | Caught |
|---|---|--:|--:|---|--:|--:|
| shop | no | - | - | - | - | 33% (1/3) |
| wiki (kept aside) | yes | 12 | 61 s | yes | 1/2 | 100% (1/1) |
| blog | no | - | - | - | - | - |
| All | | | | | | 50% (2/4) |

| Kind | shop | wiki | blog | All |
|---|--:|--:|--:|--:|
| save-lost | 0% (0/1) | - | - | 0% (0/1) |
| sort | 50% (1/2) | 100% (1/1) | - | 66% (2/3) |

**shop**

- Missed `b` (sort): Broken.
- Not measured `c`: exit status: 3

**wiki**

- Red in replay 2, `(run)`: no login

**blog**

- Error: could not explore
";
        assert_eq!(render(&rows), expected);
    }
}
