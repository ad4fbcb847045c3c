//! Which of an application's templates the generated page tests end on.

use std::collections::BTreeMap;

use e2e_config::{SiteConfig, Step, Target, TextMatch};
use e2e_result::{TestResult, TestStatus};
use serde::{Deserialize, Serialize};

use super::catalogue::App;
use super::templates::Templates;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Coverage {
    /// Each covered template, with the first test that ends on it.
    pub(super) covered: BTreeMap<String, String>,
    pub(super) missed: Vec<String>,
    /// How many templates are off limits.
    pub(super) off_limits: usize,
    /// Each of those that a test ends on, with the first such test.
    pub(super) trespassed: BTreeMap<String, String>,
    /// Addresses that match no template, and so may show a gap in the list.
    pub(super) unlisted: Vec<String>,
}

impl Coverage {
    pub(super) fn of(
        templates: &Templates,
        app: &App,
        site: &SiteConfig,
        tests: &[TestResult],
    ) -> Self {
        let mut coverage = Self::default();
        for page in &site.pages {
            let ran = |test: &&TestResult| test.id == page.id && test.status != TestStatus::Skipped;
            let Some(url) = tests.iter().find(ran).and_then(|test| test.url.as_deref()) else {
                continue;
            };
            let address = url.strip_prefix(site.base_url.trim_end_matches('/')).unwrap_or(url);
            let address = match app.shell_path {
                Some(shell) => framed_address(address, shell, &page.open),
                None => address.to_owned(),
            };
            let Some(template) = templates.find(&address) else {
                coverage.unlisted.push(address);
                continue;
            };
            let reached = match template.off_limits {
                true => &mut coverage.trespassed,
                false => &mut coverage.covered,
            };
            reached.entry(template.name.clone()).or_insert_with(|| page.id.clone());
        }
        for template in &templates.0 {
            if template.off_limits {
                coverage.off_limits += 1;
            } else if !coverage.covered.contains_key(&template.name) {
                coverage.missed.push(template.name.clone());
            }
        }
        coverage
    }

    pub(super) fn total(&self) -> usize {
        self.covered.len() + self.missed.len()
    }
}

/// Where a test is when pages are shown in frames. The shell's hash names only the page that its
/// tab began with, so the last link followed says more, and so does a control pressed after it.
fn framed_address(address: &str, shell: &str, open: &[Step]) -> String {
    let clicks = open.iter().rev().filter_map(|step| match step {
        Step::Click { target, .. } => Some(target),
        _ => None,
    });
    let (path, hash) = address.split_once('#').unwrap_or((address, ""));
    let link = clicks.clone().find_map(|target| target.href.as_deref());
    let tab = Some(hash).filter(|hash| hash.starts_with(shell));
    let page = if path == shell { link.or(tab).unwrap_or(shell) } else { address };
    match clicks.clone().next().filter(|last| last.href.is_none()).and_then(name_of) {
        Some(control) => format!("{page} > {control}"),
        None => page.to_owned(),
    }
}

fn name_of(target: &Target) -> Option<&str> {
    match target.name.as_ref().or(target.text.as_ref())? {
        TextMatch::Plain(name) | TextMatch::Contains(name) | TextMatch::Regex(name) => Some(name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::catalogue::APPS;
    use super::*;

    #[test]
    fn only_page_tests_that_ran_cover_a_template() {
        let templates = Templates::parse("a /a\nb /b\nc /c\n!out /out").unwrap();
        let pages = ["one", "two", "three", "four"].map(|id| json!({ "id": id, "path": "/" }));
        let site = json!({ "version": 1, "id": "s", "baseUrl": "http://s.test", "pages": pages });
        let tests = [
            ("one", TestStatus::Passed, "/a?page=2"),
            ("one/next", TestStatus::Passed, "/b"),
            ("two", TestStatus::Skipped, "/c"),
            ("three", TestStatus::Passed, "/out"),
            ("four", TestStatus::Passed, "/other"),
        ]
        .map(|(id, status, path)| {
            let url = Some(format!("http://s.test{path}"));
            TestResult::default().with_id(id.into()).with_status(status).with_url(url)
        });
        let site = SiteConfig::parse(&site.to_string(), "s.json").unwrap();
        assert_eq!(
            json!(Coverage::of(&templates, &APPS[0], &site, &tests)),
            json!({
                "covered": { "a": "one" }, "missed": ["b", "c"], "offLimits": 1,
                "trespassed": { "out": "three" }, "unlisted": ["/other"],
            })
        );
    }

    #[test]
    fn a_framed_page_is_known_by_its_tab_its_link_and_its_button() {
        let row = Step::click(Target::default().with_href(Some("/app/a/{id}/".into())));
        let button = Step::click(Target::default().with_name(Some("Log".into())));
        let check = |address, open: &[Step]| framed_address(address, "/app/", open);
        assert_eq!(check("/app/#/", &[]), "/app/");
        assert_eq!(check("/app/#/app/a/", &[]), "/app/a/");
        assert_eq!(check("/app/#/app/a/", &[button.clone(), row.clone()]), "/app/a/{id}/");
        let open = [row, button];
        assert_eq!(check("/app/#/app/a/", &open), "/app/a/{id}/ > Log");
        assert_eq!(check("/app/a/7/", &open), "/app/a/7/ > Log");
    }
}
