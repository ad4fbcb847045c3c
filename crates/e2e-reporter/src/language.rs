//! Showing the product's English sentences in another language.
//!
//! Site files and results hold finished English sentences, so these are translated when they are shown.
//! `locales/README.md` has the format of the files.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

/// A longer text is left as it is.
const LONGEST_TEXT: usize = 1_000;
/// Any text that splits no pair of quotes.
const PHRASE: &str = r#"((?:"(?:[^"\\]|\\.)*"|[^"])+?)"#;

/// The Chinese for what reports and results say.
pub const CHINESE: &str = include_str!("../locales/zh-CN.txt");

static REPORT_WORDS: LazyLock<Translations> = LazyLock::new(|| Translations::of(&[CHINESE]));

/// A language that reports can be shown in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// English.
    #[default]
    English,
    /// Simplified Chinese.
    Chinese,
}

impl Language {
    /// The language of a tag such as `zh-CN` or `en`.
    pub fn of_tag(tag: &str) -> Option<Self> {
        match tag.trim().split(['-', '_', ';']).next()?.to_ascii_lowercase().as_str() {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        }
    }

    /// Its tag, as in HTML.
    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }

    /// What translates the sentences of reports into it.
    #[doc(hidden)]
    pub fn translator(self) -> Translator {
        Translator::new(self, &REPORT_WORDS)
    }
}

/// A language, with the sentences that are known in Chinese.
#[derive(Clone, Copy)]
pub struct Translator {
    /// The language that it gives.
    pub language: Language,
    chinese: &'static LazyLock<Translations>,
}

impl Translator {
    /// One that takes its Chinese from these translations.
    pub fn new(language: Language, chinese: &'static LazyLock<Translations>) -> Self {
        Self { language, chinese }
    }

    /// Translates each line that is known. What stands in double quotes is a page's, and stays.
    pub fn translate(self, text: &str) -> String {
        if self.language == Language::English {
            return text.to_owned();
        }
        let lines = text.split('\n').map(|line| {
            let words = line.trim_start();
            let known = self.chinese.find(words, &mut HashMap::new());
            known.map_or(line.to_owned(), |it| format!("{}{it}", &line[..line.len() - words.len()]))
        });
        Vec::from_iter(lines).join("\n")
    }
}

/// The entries of some files of translations.
pub struct Translations {
    exact: HashMap<&'static str, &'static str>,
    /// In the order in which they are tried.
    patterns: Vec<Pattern>,
}

struct Pattern {
    /// The English is these texts, with a placeholder between each two.
    texts: Vec<&'static str>,
    placeholders: Vec<&'static str>,
    translation: &'static str,
    regex: OnceLock<Option<Regex>>,
}

/// The parts of one text that have been tried. Without it, nested patterns would take exponential time.
type Tried<'a> = HashMap<&'a str, Option<String>>;

impl Translations {
    /// Reads the files. An earlier one's entries come first.
    pub fn of(files: &[&'static str]) -> Self {
        let (mut exact, mut patterns) = (HashMap::new(), Vec::new());
        let lines = files.iter().flat_map(|file| file.lines()).filter(|it| !it.starts_with('#'));
        for (english, translation) in lines.filter_map(|line| line.split_once(" => ")) {
            if english.contains('{') {
                let parts = || english.split(['{', '}']);
                let (texts, placeholders) =
                    (parts().step_by(2).collect(), parts().skip(1).step_by(2).collect());
                patterns.push(Pattern { texts, placeholders, translation, regex: OnceLock::new() });
            } else {
                exact.entry(english).or_insert(translation);
            }
        }
        Self { exact, patterns }
    }

    fn find<'a>(&self, text: &'a str, tried: &mut Tried<'a>) -> Option<String> {
        if let Some(known) = self.exact.get(text) {
            return Some((*known).to_owned());
        }
        if text.len() > LONGEST_TEXT {
            return None;
        }
        if !tried.contains_key(text) {
            let found = self.patterns.iter().find_map(|it| self.fill(it, text, tried));
            tried.insert(text, found);
        }
        tried.get(text)?.clone()
    }

    fn fill<'a>(&self, pattern: &Pattern, text: &'a str, tried: &mut Tried<'a>) -> Option<String> {
        let found = pattern.regex_for(text)?.captures(text)?;
        let mut parts = Vec::new();
        for (kind, part) in pattern.placeholders.iter().zip(found.iter().skip(1)) {
            let part = part?.as_str();
            parts.push(match *kind {
                "" => self.find(part, tried)?,
                "?" => self.find(part, tried).unwrap_or(part.to_owned()),
                _ => part.to_owned(),
            });
        }
        let pieces =
            pattern.translation.split(['{', '}']).enumerate().map(|(at, piece)| match at % 2 {
                0 => Some(piece),
                _ => Some(parts.get(piece.parse().unwrap_or(at / 2 + 1).checked_sub(1)?)?.as_str()),
            });
        pieces.collect()
    }
}

impl Pattern {
    /// It is compiled only once a text has all its words.
    fn regex_for(&self, text: &str) -> Option<&Regex> {
        let mut words = self.texts.iter().flat_map(|own| own.split("(s)"));
        let compile = || {
            let placeholders = self.placeholders.iter().map(|kind| match *kind {
                "n" => r"([0-9][0-9.,]*)",
                "q" => r#"("(?:[^"\\]|\\.)*")"#,
                "=" => "(.+?)",
                _ => PHRASE,
            });
            let parts =
                self.texts.iter().zip(placeholders.chain([""])).map(|(text, placeholder)| {
                    regex::escape(text).replace(r"\(s\)", "s?") + placeholder
                });
            Regex::new(&format!("^{}$", String::from_iter(parts))).ok()
        };
        words.all(|own| text.contains(own)).then(|| self.regex.get_or_init(compile).as_ref())?
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn chinese(text: &str) -> String {
        Language::Chinese.translator().translate(text)
    }

    #[test]
    fn a_sentence_is_translated_around_the_words_of_the_page() {
        for (english, expected) in [
            ("1 of 3 tests failed", "3 个测试中有 1 个失败"),
            (
                "click button \"Failures\" within row \"a and b\"",
                "点击行 \"a and b\" 中的按钮 \"Failures\"",
            ),
            (
                "expected text \"Orders\" is visible, but the text is not on the page",
                "预期文本 \"Orders\" 可见，但页面上没有该文本",
            ),
            (
                "Opens \"订单\" and checks its heading, columns and rows",
                "打开 \"订单\"，检查标题、列、行",
            ),
            ("a sentence that nobody knows and rows", "a sentence that nobody knows and rows"),
        ] {
            assert_eq!(chinese(english), expected);
            assert_eq!(Language::English.translator().translate(english), english);
        }
    }

    #[test]
    fn each_entry_keeps_all_its_placeholders() {
        for line in CHINESE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (english, translation) = line.split_once(" => ").unwrap();
            assert_eq!(english.matches('{').count(), translation.matches('{').count(), "{line}");
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_quoted_text_survives(words in "( and |, |\\. |: | within |button |rows|\\{1\\}|订){0,40}") {
            let (quoted, sentence) = (format!("\"{words}\""), format!("{words}click button \"{words}\""));
            prop_assert!(chinese(&sentence).contains(&quoted));
        }
    }
}
