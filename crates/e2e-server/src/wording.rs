//! The words that people see: in their language, and with no advice that takes a terminal.

use std::sync::LazyLock;

use e2e_project::{ErrorKind, Language};
use e2e_reporter::{CHINESE, Translations, Translator};
use regex::Regex;

const OWN_CHINESE: &str = include_str!("../locales/zh-CN.txt");

static WORDS: LazyLock<Translations> = LazyLock::new(|| Translations::of(&[OWN_CHINESE, CHINESE]));

/// A sentence that names a flag or a command, unless it is the first and so gives the cause.
static TERMINAL_ADVICE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?m)([.?])[ \n][A-Z](?:[^.\n`]|\.\S)*(?: --[a-z]|`agent-e2e |AGENT_E2E_PASSWORD)(?:[^.\n]|\.\S)*\.?").ok()
});

pub(crate) fn translator(language: Language) -> Translator {
    Translator::new(language, &WORDS)
}

/// A message of an operation without its advice for the command line.
pub(crate) fn without_terminal_advice(message: &str) -> String {
    let mut text = message.replace(r#" or add to "knownIssues""#, "");
    for pattern in TERMINAL_ADVICE.iter() {
        while pattern.is_match(&text) {
            text = pattern.replace(&text, "$1").into_owned();
        }
    }
    text
}

/// What someone with no terminal can do about an error, where its message does not say.
pub(crate) fn next_step(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::Login => {
            "Enter the login when you add the site or explore it again. For a captcha or single sign-on, choose to log in by hand."
        }
        ErrorKind::NeedsHosts => {
            "Decide about the blocked hosts on the site's overview, and explore again."
        }
        ErrorKind::NeedsModel => {
            "Use a form on the Ask page, or have whoever started agent-e2e set a model."
        }
        ErrorKind::Unsupported => "Use a form on the Ask page, or say it in other words.",
        ErrorKind::UnknownSite => "Choose one of the sites on the first page.",
        ErrorKind::Conflict => "Load the page again, to see it as it is now.",
        ErrorKind::InvalidFile | ErrorKind::Io => "Show this to whoever started agent-e2e.",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn advice_about_flags_goes_and_the_cause_stays() {
        for (message, shown) in [
            ("POST /a needs id. Give it with --set id=VALUE", "POST /a needs id."),
            (
                "Blocked 1 host: a.test (api). See `agent-e2e allowed-domains inspect a`.",
                "Blocked 1 host: a.test (api).",
            ),
            ("it is down. Pass --env. Check the address.", "it is down. Check the address."),
            ("--last-failed: none failed", "--last-failed: none failed"),
        ] {
            assert_eq!(without_terminal_advice(message), shown);
        }
    }

    #[test]
    fn every_sentence_of_a_template_has_its_chinese() {
        let literal =
            Regex::new(r#""([^"\n]+)"(?:\|format\([^|]*\))?\|t\b|\[\[(.+?)\]\]"#).unwrap();
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let files = ["e2e-server/templates", "e2e-reporter/templates", "e2e-project/page"]
            .into_iter()
            .flat_map(|folder| crates.join(folder).read_dir().unwrap());
        let texts = Vec::from_iter(
            files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()),
        );
        let sentences = texts.iter().flat_map(|text| literal.captures_iter(text));
        let mut sentences =
            Vec::from_iter(sentences.map(|found| found.extract::<1>().1[0].replace("{}", "7")));
        assert!(sentences.len() > 200);
        sentences.retain(|english| translator(Language::Chinese).translate(english) == *english);
        assert_eq!(sentences, [""; 0]);
    }
}
