//! An object or a list as it is written: its members, and the comments and white space around each.

use jsonc_parser::common::Range;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::layout::Layout;

const NEWLINES: [char; 2] = ['\n', '\r'];

/// A member of the container that is to be written.
pub(crate) struct Member {
    pub(crate) text: String,
    /// The old member whose comments it keeps.
    pub(crate) was: Option<usize>,
}

/// What surrounds one member. It moves with the member, and goes when that goes.
#[derive(Clone, Copy, Default)]
struct Surroundings<'a> {
    /// From the end of the previous line.
    lead: &'a str,
    before_comma: &'a str,
    /// The rest of the member's last line.
    tail: &'a str,
}

pub(crate) struct Container<'a> {
    open: &'a str,
    /// The rest of the opening bracket's line.
    head: &'a str,
    members: Vec<Surroundings<'a>>,
    has_trailing_comma: bool,
    /// From the end of the last member's line to the closing bracket.
    foot: String,
    close: &'a str,
    is_multiline: bool,
    member_indent: String,
    newline: &'a str,
}

impl<'a> Container<'a> {
    /// `indent` and `has_own_line` describe the member that the container is the value of.
    pub(crate) fn new(
        text: &'a str,
        span: Range,
        members: impl Iterator<Item = Range>,
        layout: Layout<'a>,
        indent: &str,
        has_own_line: bool,
    ) -> Self {
        let spans: Vec<_> = members.collect();
        let ends = [span.start + 1].into_iter().chain(spans.iter().map(|member| member.end));
        let starts = spans.iter().map(|member| member.start).chain([span.end - 1]);
        let gaps: Vec<_> = ends.zip(starts).map(|(from, to)| Gap::new(&text[from..to])).collect();
        let members: Vec<_> = (gaps.iter().zip(&gaps[1..]))
            .map(|(before, after)| Surroundings {
                lead: before.rest,
                before_comma: after.before_comma.unwrap_or_default(),
                tail: after.tail,
            })
            .collect();

        let last = &gaps[spans.len()];
        let on_own_line = members
            .iter()
            .find_map(|member| member.lead.rsplit_once(NEWLINES))
            .map(|(_, line)| line);
        let opens_up = members.is_empty() && has_own_line;
        let foot = if opens_up && !last.rest.contains(NEWLINES) {
            format!("{}{}{indent}", last.rest.trim_end(), layout.newline)
        } else {
            last.rest.to_owned()
        };
        Self {
            open: &text[span.start..=span.start],
            head: gaps[0].tail,
            has_trailing_comma: last.before_comma.is_some(),
            foot,
            close: &text[span.end - 1..span.end],
            is_multiline: on_own_line.is_some() || opens_up,
            member_indent: match on_own_line {
                Some(line) => indent_of(line).to_owned(),
                None if opens_up => format!("{indent}{}", layout.step),
                None => indent.to_owned(),
            },
            newline: layout.newline,
            members,
        }
    }

    pub(crate) fn is_multiline(&self) -> bool {
        self.is_multiline
    }

    pub(crate) fn member_indent(&self) -> &str {
        &self.member_indent
    }

    /// The container's text with these members in place of the old.
    pub(crate) fn with_members(&self, members: Vec<Member>) -> String {
        let new_line = format!("{}{}", self.newline, self.member_indent);
        let padding = |member: Option<&Surroundings<'a>>| {
            member.map(|it| it.lead).filter(|lead| lead.trim().is_empty())
        };
        let mut text = format!("{}{}", self.open, self.head);
        let mut tail = self.head;
        let push_after = |text: &mut String, tail: &str, next: &str| {
            // A line comment would swallow whatever came next on its line.
            if tail.contains("//") && !next.starts_with(NEWLINES) {
                text.push_str(&new_line);
            }
            text.push_str(next);
        };
        for (index, member) in members.iter().enumerate() {
            let usual_lead = match index {
                _ if self.is_multiline => &new_line,
                0 => padding(self.members.first()).unwrap_or(""),
                _ => padding(self.members.get(1)).unwrap_or(" "),
            };
            let old = member.was.and_then(|was| self.members.get(was)).copied();
            let mut around =
                old.unwrap_or(Surroundings { lead: usual_lead, ..Surroundings::default() });
            if !self.is_multiline
                && around.lead.trim().is_empty()
                && (index == 0) != (member.was == Some(0))
            {
                around.lead = usual_lead;
            }
            push_after(&mut text, tail, around.lead);
            let comma = if index + 1 < members.len() || self.has_trailing_comma { "," } else { "" };
            text.extend([member.text.as_str(), around.before_comma, comma, around.tail]);
            tail = around.tail;
        }
        push_after(&mut text, tail, &self.foot);
        text + self.close
    }
}

/// What lies between two members, or a member and a bracket: white space, comments and perhaps a comma.
struct Gap<'a> {
    before_comma: Option<&'a str>,
    /// Up to the end of the line, if the gap has one.
    tail: &'a str,
    rest: &'a str,
}

impl<'a> Gap<'a> {
    fn new(gap: &'a str) -> Self {
        let mut scanner = Scanner::new(gap, &ScannerOptions::default());
        let (mut comma, mut line_end, mut space_start) = (None, None, 0);
        loop {
            let token = scanner.scan().ok().flatten();
            let space = &gap[space_start..scanner.token_start()];
            line_end = line_end.or(space.find(NEWLINES).map(|at| space_start + at));
            match token {
                Some(Token::Comma) => (comma, line_end) = (Some(scanner.token_start()), None),
                Some(_) => {}
                None => break,
            }
            space_start = scanner.token_end();
        }
        let after_comma = comma.map_or(0, |comma| comma + 1);
        let line_end = line_end.unwrap_or(after_comma);
        Self {
            before_comma: comma.map(|comma| &gap[..comma]),
            tail: &gap[after_comma..line_end],
            rest: &gap[line_end..],
        }
    }
}

/// The indentation of the line that holds the byte `at`.
pub(crate) fn indent_at(text: &str, at: usize) -> &str {
    indent_of(text[..at].rsplit(NEWLINES).next().unwrap_or_default())
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
