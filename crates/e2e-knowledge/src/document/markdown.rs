//! Markdown and plain text.

use std::sync::LazyLock;

use e2e_vocabulary::List;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Outline, html};

/// What begins an item of a list in plain text, such as `-`, `2.`, `(3)` or `4、`.
static BULLET: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(?:[-*•·]\s+|\d+[.)]\s+|\d+[、）]\s*|[(（]\d+[)）]\s*)").ok());
/// A short line that begins with `#`, `一、`, `第二章` or `3.1`, and is no sentence.
static HEADING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"^(?:#+\s+|[一二三四五六七八九十]+、|第.{1,3}[章节]|\d+\.\d[\d.]*\s)[^。；;.!?，,]{1,40}$",
    )
    .ok()
});

/// Blocks of code, and text that is struck through, are left out.
pub(super) fn read(text: &str, outline: &mut Outline) {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    let (mut skipped, mut markup) = (0_usize, String::new());
    for event in Parser::new_ext(text, options) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_) | Tag::Strikethrough) => {
                skipped += 1
            }
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_) | TagEnd::Strikethrough) => {
                skipped = skipped.saturating_sub(1);
            }
            Event::Text(text) | Event::Code(text) if skipped == 0 => outline.push(&text),
            Event::SoftBreak | Event::HardBreak => outline.push(" "),
            Event::InlineHtml(tag) if tag.starts_with("<br") => outline.push(" "),
            Event::Html(line) => markup += &line,
            Event::End(TagEnd::HtmlBlock) => html::read(&std::mem::take(&mut markup), outline),
            Event::Start(Tag::List(_) | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                outline.end_paragraph();
            }
            Event::End(TagEnd::Heading(level)) => outline.end_heading(level as usize),
            Event::Start(Tag::Table(_)) => outline.begin_table(),
            Event::End(TagEnd::TableCell) => outline.end_cell(),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => outline.end_row(),
            Event::End(TagEnd::Table) => outline.end_table(),
            _ => {}
        }
    }
}

/// A passage ends at an empty line, before an item of a list, and where a sentence ends a line.
pub(super) fn read_plain(text: &str, outline: &mut Outline) {
    let mut lines = text.trim_start().lines().map(str::trim).peekable();
    // A short first line is the title, unless it is itself a rule.
    let is_a_title = |line: &&str| {
        line.chars().count() <= 30
            && !List::Obligations.is_in(line)
            && !line.contains(|c: char| "。；，.;,".contains(c))
            && text.trim().contains('\n')
    };
    if let Some(title) = lines.next_if(is_a_title) {
        outline.push(title.trim_start_matches('#'));
        outline.end_heading(1);
    }
    for line in lines {
        let is_numbered = line.starts_with(|c: char| c.is_ascii_digit())
            && line.split(' ').next().is_some_and(|it| it.contains('.'));
        if HEADING.as_ref().is_some_and(|it| it.is_match(line)) && !List::Obligations.is_in(line) {
            outline.end_paragraph();
            outline.push(line.trim_start_matches('#'));
            outline.end_heading(if line.starts_with(|c: char| c.is_ascii_digit()) { 2 } else { 1 });
            continue;
        }
        let bullet = BULLET.as_ref().and_then(|bullet| bullet.find(line));
        if bullet.is_some() || is_numbered || line.is_empty() {
            outline.end_paragraph();
        }
        outline.push(&line[bullet.map_or(0, |found| found.end())..]);
        outline.push(" ");
        if line.ends_with(['.', '!', '?', ';', ':', '。', '！', '？', '；', '：']) {
            outline.end_paragraph();
        }
    }
}
