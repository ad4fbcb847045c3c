//! Masks what must not be copied from a document into the knowledge tree or a prompt.

use std::sync::LazyLock;

use e2e_secrets::Secrets;
use regex::{Captures, Regex};

/// Each pattern's first group is kept, and the rest of its match is masked.
const PATTERNS: [&str; 9] = [
    r"(?i)(bearer |basic )[\w.~+/=-]*\d[\w.~+/=-]{8,}",
    r"(://[^/\s:@]+:)[^/\s@]+",
    r"()[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]*[A-Za-z]",
    // A password by its form alone, such as `Admin@123`.
    r"()[A-Za-z]{3,}[@!$%]\d{3,}[!-~--[,;.)]]*",
    // A mobile number of China, a North American or international one, or an identity or card number.
    r"(^|\D)(?:1[3-9]\d[ -]?\d{4}[ -]?\d{4}|\(\d{3}\) ?\d{3}-\d{4}|\+\d[\d -]{9,}\d|\d{3}-\d\d-\d{4}|\d{4}(?:[ -]\d{4}){3}|\d{15,19}[Xx]?)(?-u:\b)",
    r"(^|[^\d.])\d{1,3}(?:\.\d{1,3}){2}\.\d{2,3}(?-u:\b)",
    r"()(?:eyJ[\w.-]{20,}|(?-u:\b)(?:[A-Fa-f0-9]{32,}|AKIA[A-Z0-9]{12,}|(?:sk|gh[po]|glpat|xox[bp])[-_][\w-]{16,}))",
    r"(?i)((?:session_?id|cookie)=)[!-~--[,;]]+",
    // A value of a query that is more than a word or a small number.
    r"([?&]\w+=)[!-~--[&]]*[+%][!-~--[&]]*",
];

static MASKS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| PATTERNS.iter().flat_map(|pattern| Regex::new(pattern)).collect());
/// A word for a secret, what follows it, and the next word.
static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?i)((?:password|passwd|pwd|secret|token|(?:api|access)[ _-]?key|密码|口令|密钥)["']?)(\s*(?:[:=：]|\bis\b|为|是)\s*["']?|\s)([!-~--["',;]]{5,}[!-~--["',;.)]])"#).ok()
});
/// A length or a duration, such as `8-20` or `3600s`, or a word by which rules speak of a field.
static RULE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:\d{1,3}[-~]\d{1,3}|\d{1,5}[a-z]{1,2}|required|optional|mandatory|string|hidden|masked|minimum|maximum|\*+)$").ok()
});

/// The text without passwords, tokens, mail and network addresses, and phone, card and identity numbers.
pub(crate) fn masked(text: &str) -> String {
    let mask_value = |found: &Captures<'_>| {
        let (all, [name, link, value]) = found.extract();
        let is_a_word = value.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-');
        let is_a_rule = RULE.as_ref().is_some_and(|rule| rule.is_match(value))
            || (is_a_word && !link.contains([':', '：', '=']));
        if is_a_rule { all.to_owned() } else { format!("{name}{link}***") }
    };
    let text = Secrets::default().mask(text);
    let text =
        NAMED.iter().fold(text, |text, named| named.replace_all(&text, mask_value).into_owned());
    MASKS.iter().fold(text, |text, pattern| pattern.replace_all(&text, "${1}***").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_masked_and_rules_about_them_are_not() {
        assert_eq!(MASKS.len(), PATTERNS.len());
        for (text, expected) in [
            ("Log in with password: hunter2, then pay", "Log in with password: ***, then pay"),
            ("账号 admin，密码：abcdef。", "账号 admin，密码：***。"),
            (
                "默认密码 Abc12345，测试账号：admin / Admin@123",
                "默认密码 ***，测试账号：admin / ***",
            ),
            ("The password is Winter!Secret.", "The password is ***."),
            ("Tel.138 0013 8000, 4111-1111-1111-1111", "Tel.***, ***"),
            ("203.0.113.90 asked for /a?name=Li+Si&page=2", "*** asked for /a?name=***&page=2"),
            ("Authorization: Bearer a1b2c3d4e5f6g7", "Authorization: Bearer ***"),
            ("postgres://app:s3cret@db/shop", "postgres://app:***@db/shop"),
            ("客户13800138000（li@corp.example）下单", "客户***（***）下单"),
        ] {
            assert_eq!(masked(text), expected);
        }
        for rule in [
            "A password is at least 8 characters.",
            "Password: required",
            "密码为6-20位",
            "A token is 86400s old",
            "The password cannot change",
            "密码为 8 位以上",
            "At most 99999999 cents",
        ] {
            assert_eq!(masked(rule), rule);
        }
    }
}
