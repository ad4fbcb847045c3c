//! Picking tests out of a site by their ids, which are `PAGE` or `PAGE/INTERACTION`.

use e2e_config::{Assertion, SiteConfig};
use e2e_result::{StepStatus, TestResult};
use e2e_runner::RunOptions;

/// For replaying parts of a site whose selection and base URL are settled, all with the same logins.
pub(crate) fn for_parts(options: RunOptions) -> RunOptions {
    let logins = options.logins();
    let whole = options.with_max_failures(None).with_only(Vec::new()).with_base_url(None);
    whole.with_url_preflight(false).with_logins(logins)
}

/// The page's id, and the interaction's.
pub(crate) fn split_id(id: &str) -> (&str, Option<&str>) {
    id.split_once('/').map_or((id, None), |(page, interaction)| (page, Some(interaction)))
}

/// The site with exactly these tests. A page's id does not bring its interactions along.
pub(crate) fn only(site: &SiteConfig, ids: &[String]) -> SiteConfig {
    let mut site = site.clone();
    for page in &mut site.pages {
        page.interactions
            .retain(|test| ids.iter().any(|id| split_id(id) == (&page.id, Some(&test.id))));
        if !ids.contains(&page.id) {
            page.assertions.clear();
        }
    }
    site.pages.retain(|page| !page.assertions.is_empty() || !page.interactions.is_empty());
    site
}

/// The closing assertions of a test.
pub(crate) fn assertions_of<'a>(
    site: &'a mut SiteConfig,
    id: &str,
) -> Option<&'a mut Vec<Assertion>> {
    let (page_id, interaction) = split_id(id);
    let page = site.pages.iter_mut().find(|page| page.id == page_id)?;
    match interaction {
        Some(id) => {
            page.interactions.iter_mut().find(|test| test.id == id).map(|test| &mut test.assertions)
        }
        None => Some(&mut page.assertions),
    }
}

/// Whether a replay checked this assertion, and it did not hold.
pub(crate) fn failed_in(result: &TestResult, assertion: &Assertion) -> bool {
    let title = format!("expect {assertion}");
    result.steps.iter().any(|step| step.status == StepStatus::Failed && step.title == title)
}
