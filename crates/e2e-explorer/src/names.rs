//! Readable ids for pages, which stay the same from one exploration to the next.

use e2e_config::{Page, SiteConfig};

use crate::shape::{ID, Part, Shape, decoded};

const LONGEST: usize = 32;

/// Lower-case words with dashes. Chinese stays as it is.
pub fn slug(text: &str) -> String {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-").to_lowercase();
    joined.chars().take(LONGEST).collect::<String>().trim_end_matches('-').to_owned()
}

/// The id that a page's address suggests, such as `orders`, `orders-detail` or `reports-stock`.
pub(crate) fn natural_id(shape: &Shape, start: &Shape) -> String {
    let shared =
        shape.parts.iter().zip(&start.parts).take_while(|(one, other)| one == other).count();
    // Only a start page that is the root of the others, like `/admin/`, is left out of their names.
    let mut parts = &shape.parts[if shared == start.parts.len() { shared } else { 0 }..];
    if parts.len() > 1 && matches!(parts[0], Part::Name(_)) {
        parts = &parts[1..];
    }
    let word = |part: &Part| match part {
        Part::Word(word) => Some(decoded(word.rsplit_once('.').map_or(word, |(stem, _)| stem))),
        _ => None,
    };
    // A flag such as `_popup=1` is the framework's, and says nothing about the page.
    let fields = shape
        .fields
        .iter()
        .filter(|(name, value)| !name.starts_with('_') || ![ID, "id"].contains(&value.as_str()));
    let in_query = fields.map(|(name, value)| match value.as_str() {
        ID if name.to_lowercase().ends_with("id") => "detail",
        ID => name,
        _ => value,
    });
    let ends_in_a_record = parts.last().is_some_and(|last| word(last).is_none());
    let mut words: Vec<_> = parts
        .iter()
        .filter_map(word)
        .chain(ends_in_a_record.then(|| "detail".to_owned()))
        .chain(in_query.map(str::to_owned))
        .map(|word| slug(&word))
        .collect();
    words.retain(|word| !word.is_empty() && word != "index");
    words.dedup();
    match &words[words.len().saturating_sub(4)..] {
        [] => "home".to_owned(),
        last => last.join("-"),
    }
}

/// Gives each page its account, and the id that it had before or else its own, made unique.
pub(crate) fn align(
    pages: &mut [Page],
    account: Option<&str>,
    base: Option<&SiteConfig>,
    mine: &SiteConfig,
) {
    for (page, account) in pages.iter_mut().zip(account.into_iter().cycle()) {
        (page.id, page.account) = (format!("{account}-{}", page.id), Some(account.to_owned()));
    }
    let mut generated_before = base.map(|base| base.pages.clone()).unwrap_or_default();
    generated_before.retain(|old| old.account.as_deref() == account);
    let known = || {
        generated_before
            .iter()
            .chain(mine.pages.iter().filter(|old| old.account.as_deref() == account))
    };
    let mut taken: Vec<String> = Vec::new();
    let mut unplaced = Vec::new();
    for page in pages.iter_mut() {
        match known().find(|old| {
            (&old.path, &old.open) == (&page.path, &page.open)
                && !taken.contains(&old.id)
                && (base.is_none() || generated_before.contains(old))
        }) {
            Some(old) => {
                page.id.clone_from(&old.id);
                taken.push(page.id.clone());
            }
            None => unplaced.push(page),
        }
    }
    for page in unplaced {
        // A page that people wrote keeps its id to itself; a generated one may just have moved.
        let is_theirs = |id: &String| {
            mine.pages.iter().any(|old| old.id == *id)
                && generated_before.iter().all(|old| old.id != *id)
        };
        page.id = unique(&page.id, |id| taken.contains(id) || is_theirs(id));
        taken.push(page.id.clone());
    }
}

/// The id, with a number after it if it is taken.
pub fn unique(id: &str, is_taken: impl Fn(&String) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{id}-{number}"));
    [id.to_owned()].into_iter().chain(numbered).find(|id| !is_taken(id)).unwrap_or_default()
}
