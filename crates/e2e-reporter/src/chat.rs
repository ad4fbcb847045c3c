//! A run in a few lines for a chat group, in which a page's text can neither mention nor link.

use e2e_result::{RunResult, RunStatus, Summary, TestStatus};

use crate::words::headline;
use crate::{Translator, inert_line};

const LONGEST_LINE: usize = 200;
const MOST_FAILURES: usize = 10;
/// What is kept free for the line that says how much was left out.
const LAST_LINE_BYTES: usize = 80;

/// A text on one line, with look-alikes in place of the signs that chat services act on.
pub fn inert_chat(text: &str) -> String {
    let line = inert_line(text).replace("://", ":／／");
    let words = line.split(' ').map(|word| {
        let may_be_an_address = word.matches('.').count() > 2;
        let next_ones = word.chars().skip(1).chain([' ']);
        String::from_iter(word.chars().zip(next_ones).map(|(letter, next)| match letter {
            // A bare host name becomes a link too.
            '.' if next.is_alphabetic() || (may_be_an_address && next.is_numeric()) => '․',
            '@' | '<' | '>' | '[' | ']' | '&' | '*' | '`' | '#' | '|' | '~' | '\\' => {
                char::from_u32(u32::from(letter) + 0xfee0).unwrap_or(' ')
            }
            other => other,
        }))
    });
    let line = Vec::from_iter(words).join(" ");
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// As many of the entries as fit into this size, one below the other, and then how many did not.
pub fn fitted(entries: &[String], most_bytes: usize, translator: Translator) -> String {
    let mut room = most_bytes.saturating_sub(LAST_LINE_BYTES);
    let fits =
        |entry: &&String| room.checked_sub(entry.len() + 1).map(|left| room = left).is_some();
    let mut kept = Vec::from_iter(entries.iter().take_while(fits).cloned());
    let more = entries.len() - kept.len();
    kept.extend((more > 0).then(|| translator.translate(&format!("and {more} more"))));
    kept.join("\n")
}

/// The verdict, and then each failure in words. `place` names the site and its environment.
pub fn chat_text(
    run: &RunResult,
    place: &str,
    most_bytes: usize,
    translator: Translator,
) -> String {
    let say = |text: &str| inert_chat(&translator.translate(text));
    let sign = if run.status == RunStatus::Passed { "✅" } else { "❌" };
    let verdict = say(&headline(run.status, Summary::of(&run.tests)));
    let mut head = format!("{sign} agent-e2e · {} · {verdict}", inert_chat(place));
    head.extend(run.error.iter().map(|error| format!("\n{}", say(error))));
    let failed = run.tests.iter().filter(|test| test.status == TestStatus::Failed);
    let entries = Vec::from_iter(failed.zip(1..).map(|(test, number): (_, usize)| {
        let about = test.description.iter().map(|words| format!(": {}", say(words)));
        let why = test.failure.iter().map(|failure| format!("\n    {}", say(&failure.message)));
        format!("{number}) {}{}", inert_chat(&test.id), String::from_iter(about.chain(why)))
    }));
    let wanted = entries.iter().take(MOST_FAILURES).map(|entry| entry.len() + 1).sum::<usize>();
    let room = most_bytes.saturating_sub(head.len() + 1).min(wanted + LAST_LINE_BYTES);
    format!("{head}\n{}", fitted(&entries, room, translator)).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_and_links_are_broken_and_amounts_are_not() {
        let hostile = "<@all> <!channel> <at user_id=\"all\"></at> [a](https://x.test) www.x.test 10.0.0.1 &lt;";
        let shown = inert_chat(hostile);
        for sign in ["@", "<", "[", "://", "x.test", "0.0", "&"] {
            assert!(!shown.contains(sign), "{sign} in {shown}");
        }
        assert_eq!(inert_chat("order_7 costs 19.99.\nPaid"), "order_7 costs 19.99. Paid");
    }
}
