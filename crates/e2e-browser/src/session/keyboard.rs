//! The keys of a US keyboard, and what a page is told of each.

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType,
};

const ALT: i64 = 1;
const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;

/// The keys that type no character, each with its Windows key code.
const NAMED_KEYS: &[(&str, i64)] = &[
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("Pause", 19),
    ("CapsLock", 20),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("PrintScreen", 44),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
    ("NumLock", 144),
    ("ScrollLock", 145),
];

/// The keys for signs: the name of the place, the key code, and the character without and with Shift.
const SIGN_KEYS: &[(&str, i64, [char; 2])] = &[
    ("Space", 32, [' ', ' ']),
    ("Semicolon", 186, [';', ':']),
    ("Equal", 187, ['=', '+']),
    ("Comma", 188, [',', '<']),
    ("Minus", 189, ['-', '_']),
    ("Period", 190, ['.', '>']),
    ("Slash", 191, ['/', '?']),
    ("Backquote", 192, ['`', '~']),
    ("BracketLeft", 219, ['[', '{']),
    ("Backslash", 220, ['\\', '|']),
    ("BracketRight", 221, [']', '}']),
    ("Quote", 222, ['\'', '"']),
    ("NumpadMultiply", 106, ['*', '*']),
    ("NumpadAdd", 107, ['+', '+']),
    ("NumpadSubtract", 109, ['-', '-']),
    ("NumpadDecimal", 110, ['.', '.']),
    ("NumpadDivide", 111, ['/', '/']),
];
const ABOVE_DIGITS: &str = ")!@#$%^&*(";

/// Every key that types a character, in the form of [`SIGN_KEYS`]. The number pad comes last.
fn character_keys() -> impl Iterator<Item = (String, i64, [char; 2])> {
    let letters =
        ('A'..='Z').map(|it| (format!("Key{it}"), it as i64, [it.to_ascii_lowercase(), it]));
    let digits = ('0'..='9').zip(ABOVE_DIGITS.chars());
    let digits = digits.map(|(it, above)| (format!("Digit{it}"), it as i64, [it, above]));
    let signs = SIGN_KEYS.iter().map(|(code, number, both)| ((*code).to_owned(), *number, *both));
    let pad = ('0'..='9').zip(96..).map(|(it, number)| (format!("Numpad{it}"), number, [it, it]));
    letters.chain(digits).chain(signs).chain(pad)
}

/// A key with its modifiers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Chord {
    key: String,
    code: String,
    key_code: i64,
    text: String,
    modifiers: i64,
}

impl Chord {
    /// Reads `Enter`, `a`, `Control+Shift+K`, `Control++` or `Alt+Slash`.
    pub(super) fn parse(chord: &str) -> Result<Self, String> {
        let cut = chord.trim_end_matches('+').rfind('+').map_or(0, |at| at + 1);
        let (held, key) = match chord.strip_suffix("++") {
            Some(held) => (held, "+"),
            None => chord.split_at(cut),
        };
        let mut modifiers = 0;
        for modifier in held.split('+').filter(|name| !name.is_empty()) {
            modifiers |= match modifier.to_ascii_lowercase().as_str() {
                "alt" | "option" => ALT,
                "control" | "ctrl" => CONTROL,
                "meta" | "cmd" | "command" => META,
                "shift" => SHIFT,
                _ => {
                    return Err(format!(
                        "{modifier:?} is not a modifier. Use Control, Shift, Alt or Meta"
                    ));
                }
            };
        }
        let mut parsed = Self::single(key, modifiers).ok_or_else(|| {
            let names: Vec<_> = NAMED_KEYS.iter().map(|(name, _)| *name).collect();
            format!(
                "{key:?} is not a key. Use one character, a place such as Space, KeyA or Numpad1, F1 to F24, or one of {}",
                names.join(", ")
            )
        })?;
        if modifiers & !SHIFT != 0 {
            parsed.text.clear();
        }
        Ok(parsed)
    }

    /// The key that types a character.
    pub(super) fn of(character: char) -> Self {
        Self::single(character.encode_utf8(&mut [0; 4]), 0).unwrap_or_default()
    }

    /// What a page is told while text arrives in one piece, as from an input method.
    pub(super) fn unidentified() -> Self {
        Self { key: "Unidentified".to_owned(), ..Self::default() }
    }

    fn single(key: &str, modifiers: i64) -> Option<Self> {
        let chord = |key: &str, code: &str, key_code, text: &str| {
            let (key, code, text) = (key.to_owned(), code.to_owned(), text.to_owned());
            Some(Self { key, code, key_code, text, modifiers })
        };
        let key = if key == "Esc" { "Escape" } else { key };
        if let Some((name, number)) = NAMED_KEYS.iter().find(|it| it.0.eq_ignore_ascii_case(key)) {
            let side = if matches!(number, 16..=18 | 91) { "Left" } else { "" };
            let text = if *name == "Enter" { "\r" } else { "" };
            return chord(name, &format!("{name}{side}"), *number, text);
        }
        if let Some(number @ 1..=24) = key.strip_prefix('F').and_then(|it| it.parse::<i64>().ok()) {
            return chord(key, key, 111 + number, "");
        }
        let character = key.parse::<char>().ok();
        let found = character_keys().find(|(code, _, both)| {
            code.eq_ignore_ascii_case(key) || character.is_some_and(|it| both.contains(&it))
        });
        let Some((code, number, [plain, shifted])) = found else {
            return character.and_then(|_| chord(key, "", 0, key));
        };
        let typed = match character {
            _ if modifiers & SHIFT != 0 => shifted,
            // Shortcuts are written with capitals, as in `Control+A`.
            Some(character) if modifiers == 0 || !character.is_ascii_alphabetic() => character,
            _ => plain,
        };
        chord(&typed.to_string(), &code, number, &typed.to_string())
    }

    /// The events of pressing it and of letting it go.
    pub(super) fn events(&self) -> [DispatchKeyEventParams; 2] {
        use DispatchKeyEventType::{KeyDown, KeyUp, RawKeyDown};
        let event = |kind| DispatchKeyEventParams {
            key: Some(self.key.clone()),
            code: Some(self.code.clone()),
            windows_virtual_key_code: Some(self.key_code),
            modifiers: Some(self.modifiers),
            is_keypad: self.code.starts_with("Numpad").then_some(true),
            ..DispatchKeyEventParams::new(kind)
        };
        // On macOS the browser leaves this shortcut to the system.
        let select_all = self.code == "KeyA" && [CONTROL, META].contains(&self.modifiers);
        let down = DispatchKeyEventParams {
            text: Some(self.text.clone()).filter(|text| !text.is_empty()),
            commands: select_all.then(|| vec!["selectAll".to_owned()]),
            ..event(if self.text.is_empty() { RawKeyDown } else { KeyDown })
        };
        [down, event(KeyUp)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_with_their_modifiers() {
        let read = |text| Chord::parse(text).map(|chord| (chord.key, chord.text, chord.modifiers));
        assert_eq!(read("Enter"), Ok(("Enter".into(), "\r".into(), 0)));
        assert_eq!(read("Control+A"), Ok(("a".into(), String::new(), CONTROL)));
        assert_eq!(read("Shift+a"), Ok(("A".into(), "A".into(), SHIFT)));
        assert_eq!(read("Control++"), Ok(("+".into(), String::new(), CONTROL)));
        assert_eq!(read("+"), Ok(("+".into(), "+".into(), 0)));
        assert_eq!(read("中"), Ok(("中".into(), "中".into(), 0)));
        assert!(read("Entre").unwrap_err().contains("Enter"));
        assert!(read("Hyper+a").unwrap_err().contains("modifier"));
    }

    #[test]
    fn every_character_of_the_keyboard_has_its_place_and_its_key_code() {
        for character in ' '..='~' {
            let chord = Chord::of(character);
            assert!(chord.key_code > 0 && !chord.code.is_empty(), "{chord:?}");
            assert_eq!(chord.text, character.to_string());
        }
        let read =
            |text| Chord::parse(text).map(|it| format!("{} {} {}", it.key, it.code, it.key_code));
        let keys = ["Control+/", "Shift+/", "*", "Numpad1", "space", "Shift"];
        let expected = [
            "/ Slash 191",
            "? Slash 191",
            "* Digit8 56",
            "1 Numpad1 97",
            "  Space 32",
            "Shift ShiftLeft 16",
        ];
        assert_eq!(keys.map(|key| read(key).unwrap()), expected);
    }
}
