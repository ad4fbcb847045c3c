//! What a message asks for.

use std::sync::LazyLock;

use e2e_project::{BatchOptions, Language, Result};
use regex::Regex;

use crate::task::{Task, times};

/// A count at the end of a line, as in `refund an order x50`.
static COUNT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(.*[^A-Za-z0-9 ]|.* ) *[xX×*] ?([0-9]+)$").ok());

pub(super) enum Request {
    Help,
    /// Choose this site or environment.
    Use(String),
    /// How the last run went.
    Status,
    Answer(bool),
    Cancel,
    Do(Box<Task>),
}

/// In a group, a message begins with the bot's name. Some clients end that with a narrow space.
pub(super) fn without_mention<'a>(text: &'a str, name: Option<&str>) -> &'a str {
    let Some(named) = text.trim().strip_prefix('@') else { return text.trim() };
    let ended = || named.split_once('\u{2005}').or(named.split_once(char::is_whitespace));
    let rest = name.and_then(|name| named.strip_prefix(name));
    rest.unwrap_or_else(|| ended().unwrap_or_default().1).trim()
}

/// The language of a message, unless it is too short to tell, as `yes` is.
pub(super) fn language_of(text: &str) -> Option<Language> {
    match text {
        text if text.contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c)) => {
            Some(Language::Chinese)
        }
        text => (text.split_whitespace().count() > 2).then_some(Language::English),
    }
}

impl Request {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let run = |last_failed| Self::Do(Task::Run { only: Vec::new(), last_failed }.into());
        Ok(match text.trim_end_matches(['.', '!', '?', '。', '！', '？']).to_lowercase().as_str()
        {
            "" | "help" | "sites" | "帮助" | "站点" => Self::Help,
            "yes" | "y" | "是" | "确认" => Self::Answer(true),
            "no" | "n" | "否" | "不" => Self::Answer(false),
            "cancel" | "stop" | "取消" | "停止" => Self::Cancel,
            "status" | "why" | "结果" | "为什么" => Self::Status,
            "run" | "运行" => run(false),
            "run failed" | "重跑失败" => run(true),
            _ => match text
                .split_once(char::is_whitespace)
                .map(|(first, rest)| (first.to_lowercase(), rest))
            {
                Some((first, place))
                    if ["use", "切换"].contains(&&*first) && !place.trim().contains(' ') =>
                {
                    Self::Use(place.trim().to_owned())
                }
                _ => Self::Do(task_in(text)?.into()),
            },
        })
    }
}

fn task_in(text: &str) -> Result<Task> {
    let (label, rest) = text.split_once([':', '：']).unwrap_or_default();
    let (label, count) = counted(label);
    let analyse = |run| Task::analysing(rest, run);
    Ok(match label.to_lowercase().as_str() {
        "case" | "用例" => Task::Case { text: rest.trim().to_owned(), count: times(count)? },
        "analyse" | "analyze" | "分析" => analyse(false),
        "verify" | "验证" => analyse(true),
        _ => {
            let (set, words): (Vec<_>, Vec<_>) =
                text.lines().map(str::trim).partition(|line| is_a_value(line));
            let words = words.join("\n");
            let (words, count) = counted(&words);
            let set = set.into_iter().filter_map(|line| line.split_once('='));
            let set = set.map(|(key, value)| BatchOptions::one_value(key, value)).collect();
            Task::making(words, BatchOptions::default().with_set(set).with_count(times(count)?))?
        }
    })
}

fn is_a_value(line: &str) -> bool {
    line.split_once('=').is_some_and(|(key, _)| !key.is_empty() && !key.contains(' '))
}

/// The words, and the count after them, which may be empty.
fn counted(text: &str) -> (&str, &str) {
    let found = COUNT.as_ref().and_then(|pattern| pattern.captures(text.trim()));
    found.map(|it| it.extract().1).map_or((text.trim(), ""), |[words, count]| (words.trim(), count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_only_what_follows_a_sign_of_its_own() {
        for (text, expected) in [
            ("@bot refund an order x50", "Make data refund an order × 50"),
            ("退款订单×3\ntitle=a x2", "Make data 退款订单 × 3"),
            ("@Test Bot 20 paid orders", "Make data paid orders × 20"),
            ("@My Bot\u{2005}创建 5 个已退款的订单", "Make data 已退款的订单 × 5"),
            ("100 yuan coupon", "Make data 100 yuan coupon"),
            ("包含3个商品的订单", "Make data 包含3个商品的订单"),
            ("order an xbox360", "Make data order an xbox360"),
            ("use a coupon", "Make data use a coupon"),
            ("用例 x2：下单后库存减少\n第二步", "Run a test case 下单后库存减少 × 2"),
            ("@机器人\u{2005}运行。", "Run all tests "),
        ] {
            let text = without_mention(text, Some("Test Bot"));
            let Ok(Request::Do(task)) = Request::parse(text) else { panic!("{text}") };
            let (title, subject) = task.title();
            assert_eq!(format!("{title} {subject}"), expected);
        }
        assert!(Request::parse("an order x1001").is_err());
    }
}
