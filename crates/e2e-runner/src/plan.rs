//! The tests of a site, the selection among them, and moving them to another deployment.

use e2e_config::{
    Assertion, Interaction, KnownIssue, Page, SiteConfig, Step, UrlPattern, parse_site_url,
};
use e2e_result::TestResult;
use url::Url;

use crate::RunError;

/// One test: a page, or one of its interactions.
#[derive(Debug, Clone)]
pub(crate) struct Test<'a> {
    pub(crate) id: String,
    pub(crate) page: &'a Page,
    pub(crate) interaction: Option<&'a Interaction>,
}

impl Test<'_> {
    pub(crate) fn skip(&self) -> Option<&str> {
        self.page
            .skip
            .as_deref()
            .or(self.interaction.and_then(|interaction| interaction.skip.as_deref()))
    }

    pub(crate) fn read_only(&self) -> bool {
        self.interaction.map_or(self.page.read_only, |interaction| interaction.read_only)
    }

    pub(crate) fn steps(&self) -> &[Step] {
        self.interaction.map_or(&[], |interaction| &interaction.steps)
    }

    pub(crate) fn assertions(&self) -> &[Assertion] {
        self.interaction.map_or(&self.page.assertions, |interaction| &interaction.assertions)
    }

    /// The result of this test before it has run.
    pub(crate) fn blank_result(&self) -> TestResult {
        TestResult {
            id: self.id.clone(),
            page: self.page.id.clone(),
            path: self.page.path.clone(),
            ..TestResult::default()
        }
    }

    fn is_selected_by(&self, pattern: &str) -> bool {
        wildcard_matches(pattern, &self.id) || pattern.trim_end_matches('/') == self.page.id
    }
}

/// The selected tests, in the file's order. Each selection must match something: a typo in CI
/// would otherwise stay green.
pub(crate) fn select<'a>(site: &'a SiteConfig, only: &[String]) -> Result<Vec<Test<'a>>, RunError> {
    let mut tests = Vec::new();
    for page in &site.pages {
        if !page.assertions.is_empty() {
            tests.push(Test { id: page.id.clone(), page, interaction: None });
        }
        tests.extend(page.interactions.iter().map(|interaction| Test {
            id: format!("{}/{}", page.id, interaction.id),
            page,
            interaction: Some(interaction),
        }));
    }
    if tests.is_empty() {
        return Err(RunError::NoTests(site.id.clone()));
    }
    if let Some(pattern) =
        only.iter().find(|pattern| !tests.iter().any(|test| test.is_selected_by(pattern)))
    {
        let scored = tests.iter().map(|test| (strsim::jaro_winkler(pattern, &test.id), &test.id));
        let nearest = scored
            .filter(|(score, _)| *score > 0.75)
            .max_by(|one, other| one.0.total_cmp(&other.0));
        return Err(RunError::NoMatch {
            pattern: pattern.clone(),
            nearest: nearest.map(|(_, id)| id.clone()),
        });
    }
    tests.retain(|test| only.is_empty() || only.iter().any(|pattern| test.is_selected_by(pattern)));
    Ok(tests)
}

fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// Points a site at another deployment. Whole URLs of the old one move too, or a test meant for a
/// preview would act on production.
pub(crate) fn rebase(site: &mut SiteConfig, base_url: &str) -> Result<(), RunError> {
    let mut url = parse_site_url(base_url)?;
    url.set_query(None);
    url.set_fragment(None);
    let mut new = url.as_str().trim_end_matches('/');
    // The URL that was explored ends in the start path, which the pages' paths hold already.
    let start = site.start_path.as_deref().unwrap_or_default().trim_end_matches('/');
    if url.path().trim_end_matches('/') == start {
        new = new.strip_suffix(start).unwrap_or(new);
    }
    let old = std::mem::replace(&mut site.base_url, new.to_owned());
    // An exception for one host's certificate is not one for a public host's.
    let same_host = parse_site_url(&old).is_ok_and(|old| old.host() == url.host());
    site.ignore_certificate_errors &= same_host || e2e_config::is_private_host(&url);

    let Ok(old) = parse_site_url(&old) else { return Ok(()) };
    let moved = |text: &mut String| {
        if let Some(rest) = after_origin(text, &old) {
            let below_base = rest
                .strip_prefix(old.path().trim_end_matches('/'))
                .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']));
            *text = match below_base {
                Some(rest) => format!("{new}{rest}"),
                None => format!("{}{rest}", url.origin().ascii_serialization()),
            };
        }
    };
    let move_origin = |text: &mut String| {
        if after_origin(text, &old).is_some() {
            *text = url.origin().ascii_serialization();
        }
    };
    let move_pattern = |pattern: &mut UrlPattern| {
        let mut text = pattern.to_string();
        moved(&mut text);
        *pattern = text.into();
    };
    let move_issues = |issues: &mut [KnownIssue]| {
        issues.iter_mut().filter_map(|issue| issue.url.as_mut()).for_each(move_pattern);
    };
    let move_assertions = |assertions: &mut [Assertion]| {
        for assertion in assertions {
            if let Assertion::UrlEquals { value } | Assertion::UrlContains { value } = assertion {
                moved(value);
            }
        }
    };
    let move_steps = |steps: &mut [Step]| {
        for step in steps {
            match step {
                Step::Goto { path } => moved(path),
                Step::Expect { assertions } => move_assertions(assertions),
                _ => {}
            }
        }
    };
    site.login.iter_mut().for_each(|login| moved(&mut login.path));
    site.start_path.iter_mut().for_each(moved);
    site.origins.values_mut().for_each(move_origin);
    site.background_requests.iter_mut().for_each(move_pattern);
    move_issues(&mut site.known_issues);
    for request in &mut site.safe_requests {
        request.origin.iter_mut().for_each(move_origin);
        move_pattern(&mut request.path);
    }
    for page in &mut site.pages {
        move_issues(&mut page.known_issues);
        moved(&mut page.path);
        move_steps(&mut page.open);
        move_assertions(&mut page.assertions);
        for interaction in &mut page.interactions {
            move_issues(&mut interaction.known_issues);
            move_steps(&mut interaction.steps);
            move_assertions(&mut interaction.assertions);
        }
    }
    Ok(())
}

/// The rest of a whole URL, if it is the site's, however its origin is spelled. The rest may hold
/// templates, so it is not parsed. The HTTP and HTTPS addresses of a host are one site.
fn after_origin<'a>(text: &'a str, site: &Url) -> Option<&'a str> {
    let text = text.trim();
    let host_at = text.find("://")? + "://".len();
    let end = text[host_at..].find(['/', '?', '#']).map_or(text.len(), |at| host_at + at);
    let url = Url::parse(&text[..end]).ok()?;
    (url.host() == site.host() && url.port() == site.port()).then_some(&text[end..])
}
