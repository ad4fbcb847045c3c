//! Masks what must not be copied from a document into the knowledge tree or a prompt.

use std::sync::LazyLock;

use e2e_secrets::Secrets;
use regex::Regex;

/// Each pattern's first group is kept, and the rest of its match is masked.
const PATTERNS: [&str; 7] = [
    r#"(?i)((?:password|passwd|pwd|secret|token|api[ _-]?key|密码|口令|密钥)["']?\s*(?:[:=：]|\bis\b|为|是)\s*["']?)(?:[!-~--[\d"']]+\d|\d[!-~--["',;]]{3})[!-~--["',;]]*"#,
    r#"(?i)((?:password|passwd|pwd|secret|token|api[ _-]?key|密码|口令|密钥)["']?(?:\s*=\s*["']?|\s*[:：]\s*["']|：))[!-~--["',;]]{4,}"#,
    r"(?i)(bearer |basic )[\w.~+/=-]*\d[\w.~+/=-]{8,}",
    r"(://[^/\s:@]+:)[^/\s@]+",
    r"()[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]*[A-Za-z]",
    // A mobile number of China, an international one, or an identity or card number.
    r"(^|[^\d.])(?:1[3-9]\d{9}|\+\d[\d -]{9,}\d|\d{15,19}[Xx]?)(?-u:\b)",
    r"()(?:eyJ[\w.-]{20,}|(?-u:\b)[A-Fa-f0-9]{32,}|(?-u:\b)(?:sk|gh[po]|glpat|xox[bp])[-_][\w-]{16,})",
];

static MASKS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| PATTERNS.iter().flat_map(|pattern| Regex::new(pattern)).collect());

/// The text without passwords, tokens, mail addresses, and phone and identity numbers.
pub(crate) fn masked(text: &str) -> String {
    let mask = |text: String, pattern: &Regex| pattern.replace_all(&text, "${1}***").into_owned();
    MASKS.iter().fold(Secrets::default().mask(text), mask)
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
            ("Authorization: Bearer a1b2c3d4e5f6g7", "Authorization: Bearer ***"),
            ("postgres://app:s3cret@db/shop", "postgres://app:***@db/shop"),
            ("客户13800138000（li@corp.example）下单", "客户***（***）下单"),
        ] {
            assert_eq!(masked(text), expected);
        }
        for rule in [
            "A password is at least 8 characters.",
            "Password: required",
            "密码为 8 位以上",
            "At most 99999999 cents",
        ] {
            assert_eq!(masked(rule), rule);
        }
    }
}
