//! Keeps secrets out of whatever is shown or written.

use std::sync::Arc;

use parking_lot::Mutex;
use regex::{NoExpand, Regex};

/// Masking anything shorter would garble a report and hide nothing.
const SHORTEST: usize = 4;
/// A secret that was cut short is masked if this much of it is left.
const SHORTEST_PART: usize = 8;
/// Only this much of a token is spelled out in its pattern.
const LONGEST_SPELLED: usize = 256;
/// Masking a default such as these would garble every path, and so give it away.
const DEFAULTS: [&str; 6] = ["admin", "demo", "guest", "root", "test", "user"];
const MASK: &str = "***";

/// Passwords and tokens. Clones share one list, and the `Debug` form shows none of it.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Vec<Secret>>>);

#[derive(Clone)]
struct Secret {
    text: String,
    pattern: String,
    regex: Option<Regex>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets")
    }
}

impl Secrets {
    /// Adds a secret, unless it has fewer than four characters or is a default such as "admin".
    pub fn add(&self, secret: &str) {
        let mut all = self.0.lock();
        if secret.chars().count() >= SHORTEST
            && !DEFAULTS.contains(&secret)
            && all.iter().all(|known| known.text != secret)
        {
            all.push(Secret { text: secret.to_owned(), pattern: pattern_of(secret), regex: None });
            // One may be a part of another.
            all.sort_by_key(|each| std::cmp::Reverse(each.text.len()));
        }
    }

    pub(crate) fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.0.lock().clone())))
    }

    /// A text with each secret masked, in its URL-encoded and JSON-escaped spellings too.
    pub fn mask(&self, text: &str) -> String {
        let mut all = self.0.lock();
        all.iter_mut().fold(text.to_owned(), |text, secret| secret.replace_in(text, MASK))
    }

    /// Whether a text holds one. A password such as "orders" is a word that any page may use, and does not count.
    pub fn are_in(&self, text: &str) -> bool {
        let mut all = self.0.lock();
        let is_a_word =
            |text: &str| text.len() < 12 && text.chars().all(|letter| letter.is_ascii_lowercase());
        all.iter_mut().any(|secret| {
            !is_a_word(&secret.text) && secret.replace_in(text.to_owned(), MASK) != text
        })
    }

    /// A JavaScript regular expression for all of them, if there are any.
    pub fn pattern(&self) -> Option<String> {
        let all = self.0.lock();
        let each: Vec<_> = all.iter().map(|secret| secret.pattern.as_str()).collect();
        (!each.is_empty()).then(|| each.join("|"))
    }
}

impl Secret {
    fn replace_in(&mut self, text: String, replacement: &str) -> String {
        let mut text = text.replace(&self.text, replacement);
        if text.contains(['%', '\\', '+']) {
            self.regex = self.regex.take().or_else(|| Regex::new(&self.pattern).ok());
            if let Some(regex) = &self.regex {
                text = regex.replace_all(&text, NoExpand(replacement)).into_owned();
            }
        }
        // An excerpt may begin or end in the middle of it.
        let cuts = || self.text.char_indices().map(|(at, _)| at);
        for at in text.match_indices('…').map(|(at, _)| at).collect::<Vec<_>>().into_iter().rev()
        {
            let (Some(before), Some(after)) = (text.get(..at), text.get(at + '…'.len_utf8()..))
            else {
                continue;
            };
            let is_long = |part: &&str| part.len() >= SHORTEST_PART;
            let head = cuts()
                .rev()
                .map(|cut| &self.text[..cut])
                .filter(is_long)
                .find_map(|part| before.strip_suffix(part));
            let tail = cuts()
                .map(|cut| &self.text[cut..])
                .filter(is_long)
                .find_map(|part| after.strip_prefix(part));
            let before = head.map_or(before.to_owned(), |rest| format!("{rest}{replacement}"));
            let after = tail.map_or(after.to_owned(), |rest| format!("{replacement}{rest}"));
            text = format!("{before}…{after}");
        }
        text
    }
}

/// Whether a field or a header of this name holds a password, a token or a key.
pub fn is_secret_name(name: &str) -> bool {
    let words = crate::words_of(name);
    let ends_with =
        |wanted: &[&str]| words.last().is_some_and(|last| wanted.contains(&last.as_str()));
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    ends_with(&[
        "password",
        "passwd",
        "pwd",
        "secret",
        "token",
        "authorization",
        "auth",
        "cookie",
        "apikey",
        "jwt",
        "otp",
        "session",
        "sessionid",
        "credential",
        "credentials",
        "密码",
    ]) || (ends_with(&["key"]) && has(&["api", "secret", "private", "access", "app", "auth"]))
        || (has(&["password"]) && has(&["confirm", "confirmation", "hash", "again"]))
}

/// A text with one secret replaced.
pub(crate) fn replace(text: &str, secret: &str, replacement: &str) -> String {
    if secret.chars().count() < SHORTEST {
        return text.to_owned();
    }
    Secret { text: secret.to_owned(), pattern: pattern_of(secret), regex: None }
        .replace_in(text.to_owned(), replacement)
}

/// Each encoder escapes its own choice of characters, so each may be spelled any way. The syntax is
/// what Rust and JavaScript share.
fn pattern_of(secret: &str) -> String {
    let either_case = |hex: String| -> String {
        let digit = |c: char| {
            if c.is_ascii_uppercase() {
                format!("[{c}{}]", c.to_ascii_lowercase())
            } else {
                c.to_string()
            }
        };
        hex.chars().map(digit).collect()
    };
    let spelled = secret.chars().take(LONGEST_SPELLED).map(|letter| {
        let plain = format!("\\u{{{:x}}}", u32::from(letter));
        let percent = either_case(
            letter.to_string().bytes().map(|byte| format!("%(?:25)?{byte:02X}")).collect(),
        );
        let units = letter
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!(r"\\+u{unit:04X}"))
            .collect();
        let short = match letter {
            ' ' => r"|\+".to_owned(),
            '"' | '\\' | '/' => format!(r"|\\+{plain}"),
            '\n' => r"|\\+n".to_owned(),
            '\t' => r"|\\+t".to_owned(),
            _ => String::new(),
        };
        format!("(?:{percent}|{}{short}|{plain})", either_case(units))
    });
    let rest = if secret.chars().count() > LONGEST_SPELLED { r"[A-Za-z0-9_.%+/=\-]*" } else { "" };
    spelled.collect::<String>() + rest
}
