//! Lines that cron reads as they were meant.

use anyhow::{Result, anyhow, bail, ensure};
use croner::Cron;

const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
const DAYS: &str = "sun mon tue wed thu fri sat";

/// Each field's name, its range, and the names that stand for its numbers.
const FIELDS: [(&str, u8, u8, &str); 5] = [
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of month", 1, 31, ""),
    ("month", 1, 12, MONTHS),
    ("day of week", 0, 7, DAYS),
];

/// Cron refuses or cuts a longer command.
const MAX_COMMAND_BYTES: usize = 990;

/// Five fields that cron accepts.
pub(crate) struct Schedule {
    fields: String,
    cron: Cron,
}

impl Schedule {
    /// croner also takes seconds, `L`, `W`, `#` and `?`, which cron refuses, so fields are checked first.
    pub(crate) fn parse(expression: &str) -> Result<Self> {
        let fields: Vec<_> = expression.split_whitespace().collect();
        ensure!(fields.len() == FIELDS.len(), "it needs 5 fields and has {}", fields.len());
        for (field, (name, min, max, names)) in fields.iter().zip(FIELDS) {
            ensure!(
                field.split(',').all(|item| is_item(item, min, max, names)),
                "the {name} {field:?} must be *, or numbers and rising ranges from {min} to {max}, \
                 with a /step only after * or a range"
            );
        }
        let fields = fields.join(" ");
        let cron: Cron = fields.parse().map_err(|error| anyhow!("{error}"))?;
        let start = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0);
        ensure!(cron.find_next_occurrence(&start, true).is_ok(), "that date never comes");
        Ok(Self { fields, cron })
    }

    /// The schedule in English.
    pub(crate) fn describe(&self) -> String {
        self.cron.describe()
    }

    /// The crontab line for a shell command.
    pub(crate) fn line(&self, command: &str) -> String {
        // Cron reads a bare `%` as a line break, even inside quotes.
        format!("{} {}", self.fields, command.replace('%', "\\%"))
    }
}

fn is_item(item: &str, min: u8, max: u8, names: &str) -> bool {
    let number = |text: &str| text.parse::<u8>().ok().filter(|_| !text.starts_with('+'));
    let value = |text: &str| {
        let mut named = names.split_whitespace().zip(min..);
        let named = named.find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, n)| n);
        number(text).or(named).filter(|value| (min..=max).contains(value))
    };
    let is_range = |text: &str| {
        let ends = text.split_once('-').and_then(|(from, to)| value(from).zip(value(to)));
        text == "*" || ends.is_some_and(|(from, to)| from <= to)
    };
    match item.split_once('/') {
        Some((range, step)) => is_range(range) && number(step).is_some_and(|n| n > 0 && n <= max),
        None => is_range(item) || value(item).is_some(),
    }
}

/// One word for `sh`. What no quoting carries through every cron is refused.
pub(crate) fn quote(word: &str) -> Result<String> {
    // U+FFFD stands where a path was not UTF-8.
    if word.contains(['\\', '\u{fffd}']) || e2e_reporter::inert_line(word) != word {
        bail!(
            "{word:?} holds a line break, a backslash or another character that cron would garble"
        );
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return Ok(word.to_owned());
    }
    // Each `%` gets a backslash from `Schedule::line`, which cron takes away again.
    Ok(format!("'{}'", word.replace('\'', "'\"'\"'")))
}

pub(crate) fn check_length(line: &str) -> Result<()> {
    ensure!(line.len() <= MAX_COMMAND_BYTES, "the line would be too long for cron");
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn what_cron_accepts_is_accepted() {
        for good in [
            "0 9 * * 1",
            "*/15 8-18/2 1,15 * MON-fri",
            " 0\t0 29 feb * ",
            "5 4 * * 7",
            "0 0 * * 0-7",
        ] {
            assert!(Schedule::parse(good).is_ok(), "{good}");
        }
    }

    #[test]
    fn what_cron_refuses_or_never_runs_is_refused() {
        let shapes = ["", "@daily", "0 0 9 * * 1", "0 9 * * 1\n* * * * * id", "0 9 * * 1;id"];
        let dialects = ["0 9 L * *", "0 9 ? * 1", "0 9 * * 1#2", "0 9 1W * *", "0 9 * * +1"];
        let values = ["60 * * * *", "0 9 0 * *", "5/10 * * * *", "*/0 * * * *", "0 9-5 * * *"];
        for bad in [shapes, dialects, values].concat().into_iter().chain(["0 0 30 2 *"]) {
            assert!(Schedule::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_word_that_cron_would_garble_is_refused() {
        for word in ["two\nlines", "back\\slash", "\u{1b}[2J"] {
            assert!(quote(word).is_err(), "{word:?}");
        }
    }

    proptest! {
        #![proptest_config(Config {
            cases: 48,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[cfg(unix)]
        #[test]
        fn a_quoted_word_survives_cron_and_the_shell(word in r#"[a%'" $`;&*~#(){}店-]{0,10}"#) {
            let schedule = Schedule::parse("* * * * *").unwrap();
            let line = schedule.line(&format!("printf %s {}", quote(&word).unwrap()));
            prop_assert_eq!(line.matches('%').count(), line.matches("\\%").count());
            let command = line.trim_start_matches(['*', ' ']).replace("\\%", "%");
            let output = std::process::Command::new("sh").args(["-c", &command]).output().unwrap();
            prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), word);
        }
    }
}
