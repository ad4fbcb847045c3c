//! Word's `.docx`, as it reads with all tracked changes accepted, and without what is struck through.

use std::collections::HashMap;
use std::io::Read;

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use super::{Outline, archive_of};

type Failure = Box<dyn std::error::Error>;

pub(super) fn read(bytes: &[u8], outline: &mut Outline) -> Result<(), String> {
    let mut archive = archive_of(bytes)?;
    let mut part = |name: &str| -> Result<String, Failure> {
        let mut text = String::new();
        archive.by_name(name)?.read_to_string(&mut text)?;
        Ok(text)
    };
    let levels = part("word/styles.xml").and_then(|xml| heading_levels(&xml)).unwrap_or_default();
    let body = part("word/document.xml").and_then(|xml| read_body(&xml, &levels, outline));
    body.map_err(|error| error.to_string())
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found =
        tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == name.as_bytes())?;
    Some(String::from_utf8_lossy(&found.value).into_owned())
}

/// Level 9 means ordinary text.
fn outline_level(tag: &BytesStart<'_>) -> Option<usize> {
    attribute(tag, "val")?.parse::<usize>().ok().filter(|level| *level < 9).map(|level| level + 1)
}

/// The level of each style that is a heading. Ids differ with Word's language, and names do not.
fn heading_levels(xml: &str) -> Result<HashMap<String, usize>, Failure> {
    let (mut reader, mut levels, mut id) = (Reader::from_str(xml), HashMap::new(), None);
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(levels),
            _ => continue,
        };
        let name = attribute(&tag, "val").unwrap_or_default().to_lowercase();
        let level = match tag.local_name().as_ref() {
            b"style" => {
                id = attribute(&tag, "styleId");
                None
            }
            b"name" if name == "title" => Some(0),
            b"name" => name.strip_prefix("heading ").and_then(|level| level.parse().ok()),
            b"outlineLvl" => outline_level(&tag),
            _ => None,
        };
        levels.extend(id.clone().zip(level));
    }
}

fn read_body(
    xml: &str,
    levels: &HashMap<String, usize>,
    outline: &mut Outline,
) -> Result<(), Failure> {
    let (mut reader, mut level, mut is_in_text) = (Reader::from_str(xml), None, false);
    let mut is_struck = false;
    loop {
        match reader.read_event()? {
            // These hold a second copy of a text box, a text that was moved away, or an earlier style.
            Event::Start(tag)
                if matches!(
                    tag.local_name().as_ref(),
                    b"Fallback" | b"moveFrom" | b"pPrChange"
                ) =>
            {
                reader.read_to_end(tag.name())?;
            }
            Event::Start(tag) if tag.local_name().as_ref() == b"t" => is_in_text = !is_struck,
            Event::Start(tag) if tag.local_name().as_ref() == b"tbl" => outline.begin_table(),
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                b"pStyle" => level = attribute(&tag, "val").and_then(|id| levels.get(&id).copied()),
                b"outlineLvl" => level = outline_level(&tag),
                b"br" | b"tab" | b"cr" => outline.push(" "),
                b"r" => is_struck = false,
                b"strike" | b"dstrike" => {
                    is_struck =
                        !attribute(&tag, "val").is_some_and(|it| it == "0" || it == "false");
                }
                b"noBreakHyphen" => outline.push("-"),
                _ => {}
            },
            Event::Text(text) if is_in_text => outline.push(&text.decode()?),
            Event::GeneralRef(entity) if is_in_text => match entity.resolve_char_ref()? {
                Some(letter) => outline.push(&letter.to_string()),
                None => {
                    outline.push(resolve_predefined_entity(&entity.decode()?).unwrap_or_default())
                }
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                b"t" => is_in_text = false,
                b"p" => match level.take() {
                    Some(level) => outline.end_heading(level),
                    None => outline.end_paragraph(),
                },
                b"tc" => outline.end_cell(),
                b"tr" => outline.end_row(),
                b"tbl" => outline.end_table(),
                _ => {}
            },
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
