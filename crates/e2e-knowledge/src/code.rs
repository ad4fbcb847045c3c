//! What code shows with no model: which file declares which route.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::document::Passage;
use crate::facts::{Fact, GENERAL, Section};
use crate::subjects::Subjects;

/// A route's method and path, as in `app.get("/orders")` or `@PostMapping("/create")`.
static ROUTE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?i)[.@\[:]\s*(?:http|map)?(get|post|put|patch|delete|route|request)(?:mapping)?\(\s*(?:(?:value|path)\s*=\s*)?["'`](/[\w{}:<>/*.-]*)["'`]"#).ok()
});

/// The routes in a folder of code, or in one file.
pub(crate) fn facts(path: &Path, subjects: &Subjects) -> Vec<Fact> {
    let mut facts = Vec::new();
    for file in e2e_api::route_files(path) {
        let mut prefix = "";
        for found in ROUTE.iter().flat_map(|pattern| pattern.captures_iter(&file.text)) {
            let (_, [verb, own]) = found.extract();
            let verb = verb.to_uppercase();
            // Spring's mapping on a class stands before those of its methods.
            if verb == "REQUEST" && prefix.is_empty() {
                prefix = own;
                continue;
            }
            let method =
                Some(verb).filter(|it| it != "ROUTE" && it != "REQUEST").map(|it| it + " ");
            let route =
                format!("{}{}{own}", method.unwrap_or_default(), prefix.trim_end_matches('/'));
            let passage = Passage::of(&route.replace('<', "{").replace('>', "}"));
            let domain = subjects.touched_by(&passage).first().map(|it| it.domain.clone());
            facts.push(Fact {
                domain: domain.unwrap_or(GENERAL.to_owned()),
                section: Section::Code,
                text: format!("`{route}` is declared here."),
                place: file.name.replace('\\', "/"),
            });
        }
    }
    facts
}
