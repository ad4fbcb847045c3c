//! Writes a site file, changing an existing one as little as possible.
//!
//! The new text is spliced from slices of the old. The parser's own editing API is not used because
//! it spreads every inserted object over several lines.

use std::collections::{HashMap, HashSet, VecDeque};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::container::{Container, Member, indent_at};
use crate::files::PageFile;
use crate::layout::{Layout, ROOT, holds_tests, inline, property};
use crate::read::{BOM, shaped, trimmed};
use crate::schema::{PAGE_FILE_SCHEMA, SCHEMA};
use crate::{SiteConfig, syntax};

/// The text to write for `site`.
///
/// With `existing` text, the comments, order and white space of whatever did not change are kept, and
/// an unchanged site gives that very text back. Text that is not a site file is ignored, so parse it
/// first and stop on an error rather than overwrite it.
pub fn render(site: &SiteConfig, existing: Option<&str>) -> String {
    let new = to_json(site);
    existing
        .and_then(|text| edited(text, &SCHEMA, trimmed, &new))
        .unwrap_or_else(|| crate::lay_out(&new))
}

/// The same for a page file.
pub(crate) fn render_page_file(file: &PageFile, existing: &str) -> String {
    let new = to_json(file);
    let text = edited(existing, &PAGE_FILE_SCHEMA, |old: PageFile| old, &new);
    text.unwrap_or_else(|| crate::lay_out(&new))
}

/// A new page file for pages of a site file. They keep their text, and the comments on them.
pub(crate) fn as_page_file(site_file: Option<&str>, file: &PageFile) -> String {
    let new = to_json(file);
    let moved = || {
        let text = site_file?.trim_start_matches(BOM);
        let (tree, old) = shaped::<SiteConfig>(text, &SCHEMA).ok()?;
        let (layout, list) = (layout_of(text, &tree)?, &tree.as_object()?.get("pages")?.value);
        let place = Place { key: "pages", indent: layout.step, has_own_line: true };
        let pages = Editor { text, layout }.value(list, &to_json(&old.pages), &new["pages"], place);
        // Comments below the last page are about none of them, and stay in the site file.
        let end = syntax::parse(&pages).ok()?.as_array()?.elements.last()?.end();
        let pages = match pages[end..].find(layout.newline) {
            Some(at) => format!("{}{}{}]", &pages[..end + at], layout.newline, layout.step),
            None => pages,
        };
        let (line, version) = (format!("{}{}", layout.newline, layout.step), &new["version"]);
        Some(format!(
            "{{{line}\"version\": {version},{line}\"pages\": {pages}{0}}}{0}",
            layout.newline
        ))
    };
    moved().unwrap_or_else(|| crate::lay_out(&new))
}

fn to_json(site: &impl Serialize) -> Value {
    // Only a map with keys that are not strings could fail, and a site has none.
    serde_json::to_value(site).unwrap_or_default()
}

/// `normalized` makes of the old file what reading it would.
fn edited<T: Serialize + DeserializeOwned>(
    existing: &str,
    schema: &Value,
    normalized: impl FnOnce(T) -> T,
    new: &Value,
) -> Option<String> {
    let text = existing.trim_start_matches(BOM);
    let bom = &existing[..existing.len() - text.len()];
    let (tree, old) = shaped(text, schema).ok()?;
    let place = Place { key: ROOT, indent: "", has_own_line: true };
    let editor = Editor { text, layout: layout_of(text, &tree)? };
    let body = editor.value(&tree, &to_json(&normalized(old)), new, place);
    Some(format!("{bom}{}{body}{}", &text[..tree.start()], &text[tree.end()..]))
}

fn layout_of<'a>(text: &'a str, tree: &ast::Value<'_>) -> Option<Layout<'a>> {
    let first_key = tree.as_object()?.properties.first()?;
    Some(Layout {
        step: Some(indent_at(text, first_key.start()))
            .filter(|step| !step.is_empty())
            .unwrap_or(Layout::DEFAULT.step),
        newline: ["\r\n", "\n", "\r"]
            .into_iter()
            .find(|newline| text.contains(newline))
            .unwrap_or("\n"),
    })
}

struct Editor<'a> {
    text: &'a str,
    layout: Layout<'a>,
}

/// Where a value is in the file, as far as that decides its layout.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// Its key, or that of its list.
    key: &'a str,
    indent: &'a str,
    has_own_line: bool,
}

impl Editor<'_> {
    /// The text for `new`, where `node` spelled `old`. That may be a short form or hold explicit defaults.
    fn value(&self, node: &ast::Value<'_>, old: &Value, new: &Value, place: Place<'_>) -> String {
        match (node, old, new) {
            _ if old == new => self.text[node.start()..node.end()].to_owned(),
            (ast::Value::Object(node), Value::Object(old), Value::Object(new)) => {
                self.object(node, old, new, place)
            }
            (ast::Value::Array(node), Value::Array(old), Value::Array(new)) => {
                self.array(node, old, new, place)
            }
            // An explicit `[]` or `{}`, which may hold a comment.
            (ast::Value::Array(node), Value::Null, Value::Array(new)) => {
                self.array(node, &[], new, place)
            }
            (ast::Value::Object(node), Value::Null, Value::Object(new)) => {
                self.object(node, &Map::new(), new, place)
            }
            _ => self.fresh(new, place),
        }
    }

    fn fresh(&self, value: &Value, place: Place<'_>) -> String {
        if place.has_own_line {
            self.layout.block(value, place.key, place.indent)
        } else {
            inline(value)
        }
    }

    fn object(
        &self,
        node: &ast::Object<'_>,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
        place: Place<'_>,
    ) -> String {
        let spans = node.properties.iter().map(Ranged::range);
        let container = Container::new(
            self.text,
            node.range,
            spans,
            self.layout,
            place.indent,
            place.has_own_line,
        );
        let mut members = Vec::new();
        for (index, written) in node.properties.iter().enumerate() {
            let key = written.name.as_str();
            if old.contains_key(key) && !new.contains_key(key) {
                continue;
            }
            let [old, new] = [old, new].map(|object| object.get(key).unwrap_or(&Value::Null));
            let value = self.value(&written.value, old, new, inside(&container, key));
            let text = format!("{}{value}", &self.text[written.start()..written.value.start()]);
            members.push((key, Member { text, was: Some(index) }));
        }
        // A new key goes after the one that it follows in a new file.
        let mut next = 0;
        for (key, value) in new {
            next = 1 + members.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
                let text = property(key, &self.fresh(value, inside(&container, key)));
                members.insert(next, (key, Member { text, was: None }));
                next
            });
        }
        container.with_members(members.into_iter().map(|(_, member)| member).collect())
    }

    fn array(
        &self,
        node: &ast::Array<'_>,
        old: &[Value],
        new: &[Value],
        place: Place<'_>,
    ) -> String {
        let spans = node.elements.iter().map(Ranged::range);
        let container = Container::new(
            self.text,
            node.range,
            spans,
            self.layout,
            place.indent,
            place.has_own_line,
        );
        let place = inside(&container, place.key);
        let members =
            new.iter().zip(predecessors(old, new, holds_tests(place.key))).map(|(item, was)| {
                let text = match was.and_then(|index| node.elements.get(index).zip(old.get(index)))
                {
                    Some((written, old)) => self.value(written, old, item, place),
                    None => self.fresh(item, place),
                };
                Member { text, was }
            });
        container.with_members(members.collect())
    }
}

fn inside<'a>(container: &'a Container<'_>, key: &'a str) -> Place<'a> {
    Place { key, indent: container.member_indent(), has_own_line: container.is_multiline() }
}

/// For each new item, the old one that it continues: the same id, an equal value, or else the
/// leftover in its place, which is then taken to have been edited.
fn predecessors(old: &[Value], new: &[Value], by_id: bool) -> Vec<Option<usize>> {
    let identity = |item: &Value| if by_id { item["id"].to_string() } else { item.to_string() };
    let mut unclaimed: HashMap<_, VecDeque<_>> = HashMap::new();
    for (index, item) in old.iter().enumerate() {
        unclaimed.entry(identity(item)).or_default().push_back(index);
    }
    let mut found: Vec<_> =
        new.iter().map(|item| unclaimed.get_mut(&identity(item))?.pop_front()).collect();
    if !by_id {
        let mut leftovers: HashSet<_> = unclaimed.into_values().flatten().collect();
        let mut next = 0;
        for slot in &mut found {
            *slot = slot.or_else(|| leftovers.take(&next));
            next = slot.map_or(next, |index| index + 1);
        }
    }
    found
}
