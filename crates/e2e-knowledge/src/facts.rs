//! The facts of one file, each with the domain and the section of the tree that it belongs in.

use std::path::Path;

use e2e_api::ApiError;
use e2e_config::SiteConfig;
use e2e_store::read_text;
use e2e_values::words::has_term;
use e2e_vocabulary::List;
use serde::{Deserialize, Serialize};

use crate::document::{Document, EXTENSIONS, Passage, extension_of, invalid};
use crate::subjects::Subjects;
use crate::traffic;

/// The domain of what is about no operation and no page.
pub(crate) const GENERAL: &str = "site/general";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Section {
    Requirements,
    Design,
    Code,
    Traffic,
    Cases,
    Bugs,
}

pub(crate) struct Fact {
    /// As `LINE/DOMAIN`.
    pub(crate) domain: String,
    pub(crate) section: Section,
    pub(crate) text: String,
    /// Where it is in its source: a heading, or a file of a folder.
    pub(crate) place: String,
}

impl Section {
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Requirements => "## Requirements",
            Self::Design => "## Design",
            Self::Code => "## Code",
            Self::Traffic => "## Traffic",
            Self::Cases => "## Past test cases",
            Self::Bugs => "## Past bugs",
        }
    }

    /// What a file's name, its columns or a heading say that it holds.
    fn named_by(words: &str) -> Option<Self> {
        let lists = [
            (List::BugSources, Self::Bugs),
            (List::CaseSources, Self::Cases),
            (List::DesignSources, Self::Design),
        ];
        lists.into_iter().find(|(list, _)| list.is_in(words)).map(|(_, section)| section)
    }
}

/// Whether a file is named as a recording of traffic is, such as `access.log.1`.
pub(crate) fn is_traffic(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_a_log = name.split(['.', '_', '-']).skip(1).any(|part| part == "log");
    name.ends_with(".har") || (is_a_log && !EXTENSIONS.contains(&extension_of(path).as_str()))
}

pub(crate) fn of_file(
    path: &Path,
    site: &SiteConfig,
    subjects: &Subjects,
) -> Result<Vec<Fact>, ApiError> {
    let extension = extension_of(path);
    if is_traffic(path) || extension == "txt" || extension.is_empty() {
        let text = read_text(path)?.unwrap_or_default();
        let requests = if extension == "har" {
            traffic::of_har(path, &text, site)?
        } else {
            traffic::of_log(&text)
        };
        // A log with any name must not be filed as prose, since that would keep its values.
        let logged = text.lines().filter(|line| line.contains(" HTTP/") || line.starts_with("{\""));
        if is_traffic(path) || 4 * logged.count() > text.lines().count() {
            let why = "no line of it is a request, such as `\"GET /orders HTTP/1.1\" 200`. Give an access log in the common format";
            return if requests.is_empty() {
                Err(invalid(path, why))
            } else {
                Ok(traffic::facts(&requests, subjects))
            };
        }
    }
    let document = Document::read(path)?;
    if document.columns.iter().any(|it| has_term(it, &["ip", "addr"]))
        && document.columns.iter().any(|it| has_term(it, &["status"]))
    {
        return Err(invalid(
            path,
            "it seems to be a log, whose values must not be kept. Give an access log in the common format",
        ));
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_a_table = ["csv", "tsv", "xlsx", "xls"].contains(&extension.as_str());
    let of_whole = Section::named_by(&name)
        .or(Section::named_by(&document.columns.join(" ")).filter(|_| is_a_table));
    let each = document.passages.iter().flat_map(|passage| {
        let of_title = passage.headings.first().and_then(|it| Section::named_by(it));
        let is_a_bug = passage
            .text
            .split("; ")
            .filter_map(|cell| cell.split_once(": "))
            .any(|(_, value)| List::BugSources.has(value));
        of_passage(
            passage,
            is_a_bug
                .then_some(Section::Bugs)
                .or(of_title)
                .or(of_whole)
                .unwrap_or(Section::Requirements),
            subjects,
        )
    });
    Ok(each.collect())
}

/// A passage is filed with its best operation and with its best page, since domains are read one at a time.
fn of_passage(passage: &Passage, section: Section, subjects: &Subjects) -> Vec<Fact> {
    let touched = subjects.touched_by(passage);
    let best =
        [true, false].map(|is_a_call| touched.iter().find(|it| it.method.is_some() == is_a_call));
    let mut domains = Vec::from_iter(best.into_iter().flatten().map(|it| it.domain.clone()));
    domains.extend(domains.is_empty().then(|| GENERAL.to_owned()));
    let place = passage.section().to_owned();
    let fact =
        |domain| Fact { domain, section, text: escaped(&passage.text), place: place.clone() };
    domains.into_iter().map(fact).collect()
}

/// A text that stays text in Markdown: it makes no tag, link or picture.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('<', "\\<").replace("](", "]\\(")
}

/// The reverse of [`escaped`].
pub(crate) fn unescaped(text: &str) -> String {
    text.replace("]\\(", "](").replace("\\<", "<").replace("\\\\", "\\")
}
