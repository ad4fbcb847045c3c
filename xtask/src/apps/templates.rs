//! The lists of page templates in `apps/NAME.templates`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;

/// What `*` stands for when it is a whole part of a path.
const PART: &str = "/[^/?# ]+";

/// What may follow any pattern: a query, an anchor that is not a route, and a pressed control.
const TAIL: &str = "(?:[?&][^# ]*)?(?:#(?:[^/! ][^ ]*)?)?(?: > .*)?";

pub(super) struct Template {
    pub(super) name: String,
    /// The product must stay off it, so it is counted apart.
    pub(super) off_limits: bool,
    pattern: Regex,
}

pub(super) struct Templates(pub(super) Vec<Template>);

impl Templates {
    pub(super) fn load(folder: &Path, app: &str) -> Result<Self> {
        let path = folder.join(app).with_extension("templates");
        let text = fs::read_to_string(&path).map_err(anyhow::Error::new);
        text.and_then(|text| Self::parse(&text)).with_context(|| path.display().to_string())
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut all: Vec<Template> = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let template = Template::parse(line).with_context(|| format!("line {number}"))?;
            let is_new = all.iter().all(|known| known.name != template.name);
            ensure!(is_new, "line {number}: {} is listed twice", template.name);
            all.push(template);
        }
        Ok(Self(all))
    }

    /// The first that matches, so that no page counts twice.
    pub(super) fn find(&self, address: &str) -> Option<&Template> {
        self.0.iter().find(|template| template.pattern.is_match(address))
    }
}

impl Template {
    fn parse(line: &str) -> Result<Self> {
        let (name, pattern) = line.split_once(' ').context("expected a name and a pattern")?;
        let pattern = pattern.trim_start().replace("/*", PART);
        Ok(Self {
            name: name.trim_start_matches('!').to_owned(),
            off_limits: name.starts_with('!'),
            pattern: Regex::new(&format!("^(?:{pattern}){TAIL}$"))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::catalogue::APPS;
    use super::*;

    #[test]
    fn a_pattern_matches_a_whole_address_with_any_query_or_anchor() {
        let templates = Templates::parse("home /\nnew /orders/new\norder /orders/*").unwrap();
        let find = |address| templates.find(address).map(|template| template.name.as_str());
        assert_eq!(find("/?page=2#top"), Some("home"));
        assert_eq!(find("/orders/new"), Some("new"));
        assert_eq!(find("/orders/7?tab=lines"), Some("order"));
        assert_eq!(find("/orders/7/edit"), None);
        assert_eq!(find("/#/route"), None);
    }

    #[test]
    fn a_bad_line_is_named() {
        for text in ["a /\nb", "a /\nb /(", "a /\n!a /b"] {
            let error = Templates::parse(text).err().unwrap();
            assert!(error.to_string().starts_with("line 2"), "{error}");
        }
    }

    #[test]
    fn every_application_has_a_list_that_holds_its_start_page() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../apps");
        for app in &APPS {
            let templates = Templates::load(&folder, app.name).unwrap();
            assert!(templates.find(app.start_path).is_some(), "{}", app.name);
        }
    }
}
