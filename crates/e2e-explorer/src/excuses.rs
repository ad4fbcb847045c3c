//! Entries for `knownIssues` that excuse one fault, and as little else as they can.

use e2e_assert::Fault;
use e2e_config::{FaultKind, KnownIssue};
use e2e_vocabulary::List;

use crate::proposals::pattern_for;
use crate::shape::ID;

/// A longer word is an id, and not the number of an error.
const LONGEST_CODE: usize = 7;
/// A message this short, such as `TypeError`, is the beginning of many others.
const SHORT_MESSAGE: usize = 20;

/// Entries for those of some faults that no `known` entry excuses.
pub(crate) fn excuses<'a>(
    faults: impl IntoIterator<Item = Fault>,
    known: impl IntoIterator<Item = &'a KnownIssue> + Clone,
) -> Vec<KnownIssue> {
    let mut entries: Vec<KnownIssue> = Vec::new();
    for fault in faults {
        let fits = |entry: &KnownIssue| fault.is_excused_by(entry);
        if !known.clone().into_iter().any(fits) && !entries.iter().any(fits) {
            entries.push(excuse(&fault));
        }
    }
    entries
}

/// An entry that excuses this fault and little else.
pub(crate) fn excuse(fault: &Fault) -> KnownIssue {
    let entry = already_so(fault.kind);
    if fault.kind == FaultKind::Exception {
        let thrown = fault.message.trim_start_matches("uncaught ").trim();
        // The query of a link to an error's explanation holds the page's data.
        let link = thrown.find("://").and_then(|at| Some(at + thrown[at..].find('?')?));
        let message = without_ids(&thrown[..link.unwrap_or(thrown.len())]);
        let is_short = message.len() < SHORT_MESSAGE;
        let at_end =
            link.is_none() && (is_short || message.ends_with(|last: char| last.is_ascii_digit()));
        let message = if is_short { format!("uncaught {message}") } else { message };
        return entry.with_message(Some(message)).with_at_end(at_end);
    }
    let answer = fault.message.split_once(" answered ").filter(|_| fault.kind == FaultKind::Api);
    let message = answer.map(|(_, answer)| match answer.starts_with('$') {
        true => answer.to_owned(),
        false => without_ids(answer),
    });
    let ends_in_a_code = |text: &String| text.ends_with(|last: char| last.is_ascii_digit());
    entry
        .with_at_end(message.as_ref().is_some_and(ends_in_a_code))
        .with_message(message)
        .with_url(fault.url.as_ref().map(pattern_for))
        .with_status(fault.status.filter(|_| fault.kind == FaultKind::Http))
}

/// The beginning of an entry for a fault that exploring met.
pub(crate) fn already_so(kind: FaultKind) -> KnownIssue {
    let reason = Some("It was already so when the site was explored.".to_owned());
    KnownIssue::default().with_kind(Some(kind)).with_reason(reason)
}

/// The message with `{id}` for each id, count and time, which differ from one run to the next.
/// The number of the error stays, and so does a name such as `utf8`.
pub(crate) fn without_ids(message: &str) -> String {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.:-".contains(letter);
    let mut general = String::new();
    for piece in message.split_inclusive(|letter: char| !is_in_word(letter)) {
        let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let before = general.trim_end_matches([' ', ':', '：', '#', '=', '(', '[']).to_lowercase();
        let is_code = word.len() <= LONGEST_CODE
            && (List::ErrorCodeNames.written().iter().any(|name| before.ends_with(name))
                || (word.starts_with(char::is_uppercase) && !word.contains('-')));
        let is_name = digits <= 2 && word.starts_with(char::is_alphabetic) && !word.contains('-');
        general += if digits == 0 || is_code || is_name { word } else { ID };
        general += &piece[word.len()..];
    }
    general
}

/// A known issue in words, without what varies from one run to the next.
pub(crate) fn describe(issue: &KnownIssue) -> String {
    let url = issue.url.as_ref().map_or("", |url| url.as_str());
    match (issue.kind, issue.status, issue.message.as_deref()) {
        (Some(FaultKind::Exception), _, Some(message)) => {
            format!("a script throws {}", message.trim_start_matches("uncaught "))
        }
        (Some(FaultKind::Content), _, Some(message)) => message.to_owned(),
        (_, Some(status), _) => format!("{url} answers {status}"),
        (_, _, Some(code)) => format!("{url} answers {code}"),
        _ => format!("{url} gives no answer that the page can use"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excuse_covers_no_other_operation_or_status() {
        let answer = |query: &str| Fault {
            kind: FaultKind::Http,
            message: String::new(),
            url: format!("https://shop.test/api.php?{query}").parse().ok(),
            status: Some(500),
        };
        let entry = excuse(&answer("action=banner&t=1"));
        assert!(answer("t=2&action=banner").is_excused_by(&entry));
        assert!(!answer("action=total").is_excused_by(&entry));
    }

    #[test]
    fn an_excuse_for_an_exception_covers_its_other_ids_and_no_other_error() {
        let thrown = |message: &str| Fault {
            kind: FaultKind::Exception,
            message: format!("uncaught {message}"),
            url: None,
            status: None,
        };
        let react = |number: u16, text: &str| {
            format!(
                "Error: Minified React error #{number}; visit https://react.dev/errors/{number}?args[]={text} for more"
            )
        };
        let status = |code: u16| format!("Error: Request failed with status code {code}");
        // What was seen, the same fault another day, and another fault.
        let cases: [[&str; 3]; 9] = [
            [&react(418, "Lima"), &react(418, "Oslo"), &react(185, "Lima")],
            [
                "Error: Minified React error #41",
                "Error: Minified React error #41",
                "Error: Minified React error #418",
            ],
            [&status(404), &status(404), &status(403)],
            ["Error", "Error", "Error: the menu is gone"],
            ["Error", "Error", "TypeError"],
            [
                "Error: NG0100: changed after it was checked",
                "Error: NG0100: changed after it was checked",
                "Error: NG0200: changed after it was checked",
            ],
            [
                "Error: the chart for order 4711 has no data",
                "Error: the chart for order 82 has no data",
                "Error: the chart for order 4711 crashed",
            ],
            [
                "Error: expired at 2024-05-01T10:00:03.120Z.",
                "Error: expired at 2025-01-09T23:59:00.001Z.",
                "Error: expired at login.",
            ],
            [
                "TypeError: Cannot read properties of null (reading '0')",
                "TypeError: Cannot read properties of null (reading '0')",
                "TypeError: Cannot read properties of null (reading 'name')",
            ],
        ];
        for [seen, again, other] in cases {
            let entry = excuse(&thrown(seen));
            assert!(
                thrown(seen).is_excused_by(&entry) && thrown(again).is_excused_by(&entry),
                "{entry:?}"
            );
            assert!(!thrown(other).is_excused_by(&entry), "{entry:?} excuses {other}");
        }
    }
}
