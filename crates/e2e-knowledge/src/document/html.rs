//! HTML, such as a wiki's export.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::Outline;

const SKIPPED: [&str; 10] =
    ["script", "style", "title", "nav", "template", "noscript", "pre", "del", "s", "svg"];
const BLOCKS: [&str; 12] =
    ["p", "div", "li", "ul", "ol", "dt", "dd", "section", "article", "blockquote", "hr", "body"];

pub(super) fn read(text: &str, outline: &mut Outline) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut skipped, mut is_in_a_cell) = (Vec::new(), false);
    for token in Tokenizer::new_with_emitter(text, emitter).flatten() {
        let (name, is_start) = match &token {
            Token::StartTag(tag) if tag.self_closing && *tag.name == b"svg" => continue,
            Token::StartTag(tag) => (String::from_utf8_lossy(&tag.name), true),
            Token::EndTag(tag) => (String::from_utf8_lossy(&tag.name), false),
            Token::String(text) if skipped.is_empty() => {
                outline.push(&String::from_utf8_lossy(text));
                continue;
            }
            _ => continue,
        };
        let level = name.strip_prefix('h').and_then(|digit| digit.parse().ok());
        match (&*name, level) {
            (name, _) if is_start && SKIPPED.contains(&name) => skipped.push(name.to_owned()),
            (name, _) if !skipped.is_empty() => {
                drop(skipped.pop_if(|open| !is_start && open == name))
            }
            (_, Some(level)) if !is_start => outline.end_heading(level),
            ("table", _) if is_start => outline.begin_table(),
            // The end tags of cells and rows may be left out.
            (name @ ("td" | "th" | "tr" | "table"), _) => {
                if std::mem::replace(&mut is_in_a_cell, is_start && name != "tr") {
                    outline.end_cell();
                }
                match name {
                    "tr" => outline.end_row(),
                    "table" => outline.end_table(),
                    _ => {}
                }
            }
            ("br", _) => outline.push(" "),
            (name, level) if level.is_some() || BLOCKS.contains(&name) => outline.end_paragraph(),
            _ => {}
        }
    }
    outline.end_paragraph();
}
