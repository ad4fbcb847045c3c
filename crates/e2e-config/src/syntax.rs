//! JSON with comments and trailing commas: from text to a tree that knows its positions.

use std::collections::HashSet;
use std::ops::Range;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast, parse_to_ast};

use crate::error::{Fault, line_around};
use crate::problem::cited;
use crate::read::MAX_NESTING;
use jsonc_parser::common::Ranged;

/// A fault and the bytes that it is about.
pub(crate) type Located = (Range<usize>, Fault);

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The most values in one file. Each takes over 100 bytes of memory once it is parsed, however
/// short its text is.
const MOST_VALUES: usize = 2_000_000;

pub(crate) const SMALLEST_FILE: &str =
    r#"{"version": 1, "id": "shop", "baseUrl": "https://shop.example.com", "pages": []}"#;

pub(crate) fn parse(text: &str) -> Result<ast::Value<'_>, Located> {
    let broken_string = scan(text, MAX_NESTING)?;
    let parsed = parse_to_ast(text, &CollectOptions::default(), &OPTIONS);
    // An unclosed string upsets everything after it, so only an earlier error matters more.
    let (span, fault) = match (parsed, broken_string) {
        (Err(error), Some(string)) if error.range().end <= string.0.start => explained(&error),
        (_, Some(string)) => string,
        (Err(error), None) => explained(&error),
        (Ok(parsed), None) => {
            let help = || format!("the smallest site file is {SMALLEST_FILE}");
            return parsed.value.ok_or_else(|| (0..0, Fault::new("the file is empty", help())));
        }
    };
    Err(mistyped_punctuation(text, &span).unwrap_or((span, fault)))
}

/// Refuses deep nesting before anything recurses, and too many values before they fill the memory.
/// Returns the first string that holds a raw control character, which the parser would let through.
pub(crate) fn scan(text: &str, most_levels: usize) -> Result<Option<Located>, Located> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut depth, mut values, mut broken_string) = (0_usize, 0, None);
    while let Ok(Some(token)) = scanner.scan() {
        let span = scanner.token_start()..scanner.token_end();
        values +=
            usize::from(matches!(token, Token::Comma | Token::OpenBrace | Token::OpenBracket));
        if values > MOST_VALUES {
            let message = format!("the file has more than {MOST_VALUES} values");
            return Err((
                span,
                Fault::new(message, "check that it is the right file, or split it"),
            ));
        }
        match token {
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.saturating_sub(1),
            Token::String(_) if broken_string.is_none() => {
                broken_string = raw_control(text, span.clone())
            }
            _ => {}
        }
        if depth > most_levels {
            let message = format!("nested more than {most_levels} levels deep");
            let fault = Fault::new(
                message,
                "look for brackets that are not closed, or use fewer levels of \"within\"",
            );
            return Err(broken_string.unwrap_or((span, fault)));
        }
    }
    Ok(broken_string)
}

fn raw_control(text: &str, string: Range<usize>) -> Option<Located> {
    let at = string.start + text.get(string.clone())?.bytes().position(|byte| byte < b' ')?;
    Some(match text.as_bytes()[at] {
        b'\n' | b'\r' => {
            let help = r#"add the closing ", or write \n for a line break"#;
            (string.start..at, Fault::new("this string is not closed on its line", help))
        }
        byte => (
            at..at + 1,
            Fault::new("a control character inside a string", format!("write it as \\u{byte:04x}")),
        ),
    })
}

fn explained(error: &ParseError) -> Located {
    use ParseErrorKind as Kind;
    let help = match error.kind() {
        Kind::ExpectedComma => "add a comma here, or write \\\" for a quote inside a string",
        Kind::ExpectedColonAfterObjectKey | Kind::ExpectedObjectValue => r#"write "key": value"#,
        Kind::ExpectedStringObjectProperty => "put the key in double quotes",
        Kind::SingleQuotedStringsNotAllowed => "use double quotes",
        Kind::String(_) => {
            r#"close the string with ", and write \\ for a backslash, as in "\\d+" or "C:\\files""#
        }
        Kind::UnterminatedArray => "add the ] that closes it; the file may have been cut short",
        Kind::UnterminatedObject => "add the } that closes it; the file may have been cut short",
        Kind::UnterminatedCommentBlock => "add the */ that closes it",
        Kind::MultipleRootJsonValues => {
            "a site file is one object; remove what follows it, or look for an extra } above"
        }
        Kind::UnexpectedComma | Kind::UnexpectedColon => {
            "remove it, or add the value that belongs before it"
        }
        Kind::UnexpectedCloseBrace | Kind::UnexpectedCloseBracket => {
            "add the missing value, or check that the brackets pair up"
        }
        Kind::UnexpectedTokenInObject => {
            "a key in double quotes or a } belongs here; check the commas and brackets above"
        }
        _ => {
            "a value is a string in double quotes, a decimal number, true, false, [...] or {...}; a comment starts with //"
        }
    };
    let range = error.range();
    (
        range.start..range.end,
        Fault::new(format!("invalid JSON: {}", error.kind().to_string().to_lowercase()), help),
    )
}

/// Names the cause when the error comes from a word processor, an input method or another program.
fn mistyped_punctuation(text: &str, span: &Range<usize>) -> Option<Located> {
    let start = text.floor_char_boundary(span.start);
    let line = line_around(text, start);
    if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| text[line.clone()].starts_with(marker))
    {
        return Some((
            line,
            Fault::new(
                "the file has an unresolved merge conflict",
                "resolve it and remove the markers",
            ),
        ));
    }
    if text[line.clone()].trim_start().starts_with("```") {
        return Some((
            line,
            Fault::new("a Markdown code fence is not JSON", "remove the ``` lines"),
        ));
    }
    let found = |at: usize, c: char| Some((at..at + c.len_utf8(), lookalike(c)?));
    let rest = &text[start..line.end];
    // The parser may blame the start of the word that the character is stuck to.
    let (offset, next) =
        rest.char_indices().find(|(_, c)| !c.is_alphanumeric() && !c.is_whitespace()).unzip();
    if let Some(located) = offset.zip(next).and_then(|(offset, c)| found(start + offset, c)) {
        return Some(located);
    }
    // A string that opens with a straight quote and closes with a curly one.
    let whole = &text[line.clone()];
    let is_unpaired = (whole.matches('"').count() - whole.matches("\\\"").count()) % 2 == 1;
    let is_stray = whole.matches('“').count() != whole.matches('”').count();
    let (offset, c) = whole
        .char_indices()
        .rfind(|(_, c)| matches!(c, '“' | '”'))
        .filter(|_| is_unpaired && is_stray)?;
    found(line.start + offset, c)
}

fn lookalike(c: char) -> Option<Fault> {
    let (name, plain) = match c {
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' | '「' | '」' => ("curly quote", '"'),
        '、' => ("full-width punctuation", ','),
        '【' => ("full-width punctuation", '['),
        '】' => ("full-width punctuation", ']'),
        '\u{ff01}'..='\u{ff5e}' => {
            ("full-width punctuation", char::from_u32(u32::from(c) - 0xfee0)?)
        }
        '\0' => {
            return Some(Fault::new(
                "a NUL character, as in UTF-16 with no byte order mark",
                "save the file as UTF-8",
            ));
        }
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
            return Some(Fault::new(
                format!("an invisible character, U+{:04X}", u32::from(c)),
                "delete it",
            ));
        }
        _ => return None,
    };
    let help = format!(
        "type the ASCII {plain} instead; an input method or a word processor may have replaced it"
    );
    Some(Fault::new(format!("{name} {c} is not JSON syntax"), help))
}

/// Refuses a key that an object has twice, as one of the two would be dropped silently.
pub(crate) fn check_unique_keys(node: &ast::Value<'_>) -> Result<(), Located> {
    match node {
        ast::Value::Array(array) => array.elements.iter().try_for_each(check_unique_keys),
        ast::Value::Object(object) => {
            let mut seen = HashSet::new();
            object.properties.iter().try_for_each(|property| {
                let key = property.name.as_str();
                if !seen.insert(key) {
                    let fault = Fault::new(
                        format!("the key {} appears twice", cited(key)),
                        "remove one, or join the two",
                    );
                    return Err((property.name.start()..property.name.end(), fault));
                }
                check_unique_keys(&property.value)
            })
        }
        _ => Ok(()),
    }
}
