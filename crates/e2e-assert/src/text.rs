//! How texts are compared.

use unicode_normalization::UnicodeNormalization;

/// The form in which texts are compared: NFC, with white space collapsed, and without icon glyphs,
/// invisible characters or spaces between Chinese characters. The page-side `normalizeText` agrees.
pub fn normalize(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    let mut gap = false;
    for letter in text.chars().filter(|letter| !is_unreadable(*letter)).nfc() {
        if letter.is_whitespace() {
            gap = true;
            continue;
        }
        let joined = |before| is_chinese(before) && is_chinese(letter);
        if gap && normal.chars().next_back().is_some_and(|before| !joined(before)) {
            normal.push(' ');
        }
        gap = false;
        normal.push(letter);
    }
    normal
}

/// Icon fonts use the private use areas.
fn is_unreadable(letter: char) -> bool {
    matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
        || ['\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}', '\u{ad}'].contains(&letter)
}

fn is_chinese(letter: char) -> bool {
    matches!(
        letter,
        '\u{2e80}'..='\u{2fd5}'
            | '\u{3000}'..='\u{303f}'
            | '\u{3400}'..='\u{4dbf}'
            | '\u{4e00}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff00}'..='\u{ffef}'
            | '\u{20000}'..='\u{323af}'
    )
}
