//! The three-way merge of a new exploration into a site file.
//!
//! Merging only ever adds. What a test does and checks is changed by people alone, or else exploring a
//! broken site again would turn its red tests green.

use crate::{
    FaultKind, Interaction, KnownIssue, Offer, Page, SafeRequest, SiteConfig, Step, schemas_used_by,
};

/// The outcome of [`merge`]. Tests are named `PAGE` or `PAGE/INTERACTION`.
#[derive(Debug, Clone, PartialEq)]
pub struct Merged {
    /// The site file to write.
    pub site: SiteConfig,
    /// The base for the next merge. It remembers what people deleted, and the old form of `changed` tests.
    pub base: SiteConfig,
    /// New tests.
    pub added: Vec<String>,
    /// Generated tests that this exploration did not find. They are kept.
    pub vanished: Vec<String>,
    /// Tests that this exploration would write differently. They are kept as they are, and are listed
    /// until the file agrees with the exploration.
    pub changed: Vec<String>,
    /// Checks that this exploration would add to tests that exist already. A person accepts them.
    pub offers: Vec<Offer>,
}

/// Merges `generated` into `mine`, the file as people have it. `base` is [`Merged::base`] of the last
/// merge, or the first exploration. Without it, nothing counts as deleted, vanished or changed.
pub fn merge(base: Option<&SiteConfig>, mine: &SiteConfig, generated: &SiteConfig) -> Merged {
    let base = SiteConfig {
        version: generated.version,
        id: generated.id.clone(),
        base_url: generated.base_url.clone(),
        ..base.cloned().unwrap_or_default()
    };
    let vanished = vanished(&base, mine, generated);
    let mut earlier = base.clone();
    let (added, changed, offers) = Default::default();
    let mut merged = Merged { site: mine.clone(), base, added, vanished, changed, offers };
    merge_settings(&mut merged.site, &mut merged.base, generated);
    merge_lists(&mut merged.site, &mut merged.base, generated);
    for page in &generated.pages {
        merged.merge_page(page);
        merged.offer_checks(page, &mut earlier);
    }
    merged.merge_schemas(generated);
    merged
}

fn merge_settings(site: &mut SiteConfig, base: &mut SiteConfig, generated: &SiteConfig) {
    fn fill<T: Clone + Default + PartialEq>(mine: &mut T, base: &mut T, generated: &T) {
        if *base == T::default() {
            *base = generated.clone();
            if *mine == T::default() {
                *mine = generated.clone();
            }
        }
    }
    fill(&mut site.schema, &mut base.schema, &generated.schema);
    fill(&mut site.start_path, &mut base.start_path, &generated.start_path);
    fill(&mut site.login, &mut base.login, &generated.login);
    fill(&mut site.timeout_ms, &mut base.timeout_ms, &generated.timeout_ms);
    fill(
        &mut site.navigation_timeout_ms,
        &mut base.navigation_timeout_ms,
        &generated.navigation_timeout_ms,
    );
    fill(&mut site.locale, &mut base.locale, &generated.locale);
    fill(&mut site.timezone, &mut base.timezone, &generated.timezone);
    fill(&mut site.viewport, &mut base.viewport, &generated.viewport);
    fill(
        &mut site.ignore_certificate_errors,
        &mut base.ignore_certificate_errors,
        &generated.ignore_certificate_errors,
    );
    fill(&mut site.api_success, &mut base.api_success, &generated.api_success);
    fill(&mut site.include, &mut base.include, &generated.include);
}

fn merge_lists(site: &mut SiteConfig, base: &mut SiteConfig, generated: &SiteConfig) {
    for (name, origin) in &generated.origins {
        if base.origins.contains_key(name) {
            continue;
        }
        if !site.origins.values().chain(base.origins.values()).any(|known| known == origin) {
            site.origins.entry(name.clone()).or_insert_with(|| origin.clone());
        }
        base.origins.insert(name.clone(), origin.clone());
    }
    // A new test may be for an account that is new too.
    for name in generated.accounts.keys() {
        site.accounts.entry(name.clone()).or_default();
    }
    for pattern in &generated.background_requests {
        if add(&mut base.background_requests, pattern, PartialEq::eq) {
            add(&mut site.background_requests, pattern, PartialEq::eq);
        }
    }
    for pattern in &generated.exclude {
        if add(&mut base.exclude, pattern, PartialEq::eq) {
            add(&mut site.exclude, pattern, PartialEq::eq);
        }
    }
    for issue in &generated.known_issues {
        if add(&mut base.known_issues, issue, is_same_fault) {
            add(&mut site.known_issues, issue, is_same_fault);
        }
    }
    for request in &generated.safe_requests {
        if add(&mut base.safe_requests, request, is_same_request) {
            let request = with_origin_of(site, request, generated);
            add(&mut site.safe_requests, &request, PartialEq::eq);
        }
    }
}

/// Appends `item` unless the list has it, and says whether it did.
fn add<T: Clone>(list: &mut Vec<T>, item: &T, is_same: impl Fn(&T, &T) -> bool) -> bool {
    let is_new = !list.iter().any(|known| is_same(known, item));
    if is_new {
        list.push(item.clone());
    }
    is_new
}

/// Whether `known` is `new`, or `new` without its `fields`. Otherwise an entry that a person
/// deleted would come back when an exploration adds `fields` to it.
fn is_same_request(known: &SafeRequest, new: &SafeRequest) -> bool {
    known == new || *known == new.clone().with_fields(None)
}

/// The generated entries that the file has never had. `had` is the base's list, which gains those
/// that the file has now, so that one is not offered again after people have deleted it.
fn never_had<T: Clone + PartialEq>([generated, mine]: [&Vec<T>; 2], had: &mut Vec<T>) -> Vec<T> {
    for entry in generated.iter().filter(|entry| mine.contains(entry)) {
        add(had, entry, PartialEq::eq);
    }
    generated.iter().filter(|entry| !had.contains(entry)).cloned().collect()
}

fn is_same_fault(a: &KnownIssue, b: &KnownIssue) -> bool {
    (a.kind, &a.message, &a.url, a.status) == (b.kind, &b.message, &b.url, b.status)
}

/// The request with its origin named as `site` names it, since people may have renamed, changed or
/// deleted that entry of `origins`.
fn with_origin_of(site: &SiteConfig, request: &SafeRequest, generated: &SiteConfig) -> SafeRequest {
    let mut request = request.clone();
    if let Some(name) = &mut request.origin
        && let Some(origin) = generated.origins.get(name)
        && site.origins.get(name) != Some(origin)
    {
        *name = site
            .origins
            .iter()
            .find(|(_, known)| *known == origin)
            .map_or(origin, |(name, _)| name)
            .clone();
    }
    request
}

fn vanished(base: &SiteConfig, mine: &SiteConfig, generated: &SiteConfig) -> Vec<String> {
    let mut ids = Vec::new();
    // An exploration that may not write does not look for the tests that make records.
    let mut new_tests = generated.pages.iter().flat_map(|page| &page.interactions);
    let has_written = new_tests.any(Interaction::makes_records);
    for page in &mine.pages {
        let Some(old) = find(&base.pages, &page.id) else { continue };
        // An exploration with another account may not reach this page, which does not mean that it
        // is gone.
        if generated.pages.first().is_some_and(|new| new.account != old.account) {
            continue;
        }
        let new = find(&generated.pages, &page.id);
        if new.is_none() && !page.assertions.is_empty() {
            ids.push(page.id.clone());
        }
        let found = new.map_or(&[][..], |new| &new.interactions);
        let is_gone = |it: &&Interaction| {
            (has_written || !it.makes_records())
                && find(&old.interactions, &it.id).is_some()
                && find(found, &it.id).is_none()
        };
        ids.extend(page.interactions.iter().filter(is_gone).map(|it| test_id(page, it)));
    }
    ids
}

impl Merged {
    /// Offers the checks that the page's tests lack, apart from those that people deleted.
    /// `earlier` is the base before this merge.
    fn offer_checks(&mut self, page: &Page, earlier: &mut SiteConfig) {
        let is_reached_alike = |mine: &&Page| {
            (&mine.path, &mine.open, &mine.account) == (&page.path, &page.open, &page.account)
        };
        let Some(mine) = find(&self.site.pages, &page.id).filter(is_reached_alike) else { return };
        for (test, interaction) in page.tests() {
            let (requests, symptoms) = match interaction {
                None => (
                    [&page.data_requests, &mine.data_requests],
                    [&page.must_not_show, &mine.must_not_show],
                ),
                Some(new) => match find(&mine.interactions, &new.id) {
                    Some(own) if own.steps == new.steps => (
                        [&new.data_requests, &own.data_requests],
                        [&new.must_not_show, &own.must_not_show],
                    ),
                    _ => continue,
                },
            };
            let Some(had) = self.base.checks_mut(&test) else { continue };
            (*had.0, *had.1) = earlier
                .checks_mut(&test)
                .map(|(requests, symptoms)| (requests.clone(), symptoms.clone()))
                .unwrap_or_default();
            let (data_requests, mut must_not_show) =
                (never_had(requests, had.0), never_had(symptoms, had.1));
            // An offer brings no `knownIssues` with it, and these symptoms may hold only with them.
            let own_issues = interaction.iter().flat_map(|test| &test.known_issues);
            let mut issues = page.known_issues.iter().chain(own_issues);
            if issues
                .any(|it| it.kind == Some(FaultKind::Content) && !mine.known_issues.contains(it))
            {
                must_not_show.retain(|symptom| !symptom.has_cases());
            }
            if !data_requests.is_empty() || !must_not_show.is_empty() {
                self.offers.push(Offer { test, data_requests, must_not_show });
            }
        }
    }

    /// A schema that the file has stays as it is. One that it lacks is added if a test refers to it.
    fn merge_schemas(&mut self, generated: &SiteConfig) {
        for (name, schema) in &generated.schemas {
            match (self.site.schemas.get(name), self.base.schemas.get(name)) {
                (Some(mine), Some(base)) if mine != schema && base != schema => {
                    self.changed.push(format!("the schema {name}"))
                }
                _ => drop(self.base.schemas.insert(name.clone(), schema.clone())),
            }
        }
        let mut all = generated.schemas.clone();
        all.extend(self.site.schemas.clone());
        let tests = self.site.pages.iter().flat_map(|page| &page.interactions);
        let requests = tests.flat_map(|test| &test.steps).filter_map(Step::as_request);
        for check in requests.flat_map(|request| &request.assertions) {
            self.site.schemas.extend(check.schema.iter().flat_map(|it| schemas_used_by(it, &all)));
        }
    }

    fn merge_page(&mut self, page: &Page) {
        match merge_test(&mut self.site.pages, &mut self.base.pages, page) {
            TestMerge::Added if !page.assertions.is_empty() => self.added.push(page.id.clone()),
            TestMerge::Changed => self.changed.push(page.id.clone()),
            _ => {}
        }
        let pages =
            find_mut(&mut self.site.pages, &page.id).zip(find_mut(&mut self.base.pages, &page.id));
        let Some((mine, base)) = pages else { return };
        for interaction in &page.interactions {
            match merge_test(&mut mine.interactions, &mut base.interactions, interaction) {
                TestMerge::Added => self.added.push(test_id(page, interaction)),
                TestMerge::Changed => self.changed.push(test_id(page, interaction)),
                TestMerge::NothingToReport => {}
            }
        }
    }
}

/// What merging did with one generated test.
enum TestMerge {
    Added,
    Changed,
    NothingToReport,
}

fn merge_test<T: Test>(all_mine: &mut Vec<T>, all_base: &mut Vec<T>, generated: &T) -> TestMerge {
    match (find_mut(all_mine, generated.id()), find_mut(all_base, generated.id())) {
        (None, None) => {
            all_mine.push(generated.without_interactions());
            all_base.push(generated.without_interactions());
            return TestMerge::Added;
        }
        // The test was generated before and people deleted it, so it is not added again.
        (None, Some(_)) => {}
        (Some(_), None) => all_base.push(generated.without_interactions()),
        (Some(mine), Some(base))
            if base.is_skipped() && mine.without_interactions() == base.without_interactions() =>
        {
            mine.replace_with(generated);
            base.replace_with(generated);
        }
        (Some(_), Some(base)) if base.does_the_same_as(generated) => {}
        (Some(mine), Some(base)) if mine.does_the_same_as(generated) => {
            base.replace_with(generated)
        }
        (Some(_), Some(_)) => return TestMerge::Changed,
    }
    TestMerge::NothingToReport
}

/// A page or an interaction. A page's interactions are merged one by one, and play no part here.
trait Test: PartialEq + Sized {
    fn id(&self) -> &str;
    fn is_skipped(&self) -> bool;
    fn does_the_same_as(&self, other: &Self) -> bool;
    fn without_interactions(&self) -> Self;
    fn replace_with(&mut self, other: &Self);
}

impl Test for Page {
    fn id(&self) -> &str {
        &self.id
    }

    fn is_skipped(&self) -> bool {
        self.skip.is_some()
    }

    fn does_the_same_as(&self, other: &Self) -> bool {
        (&self.path, &self.open, &self.assertions) == (&other.path, &other.open, &other.assertions)
    }

    fn without_interactions(&self) -> Self {
        Self { interactions: Vec::new(), ..self.clone() }
    }

    fn replace_with(&mut self, other: &Self) {
        *self = Self { interactions: std::mem::take(&mut self.interactions), ..other.clone() };
    }
}

impl Test for Interaction {
    fn id(&self) -> &str {
        &self.id
    }

    fn is_skipped(&self) -> bool {
        self.skip.is_some()
    }

    fn does_the_same_as(&self, other: &Self) -> bool {
        (&self.steps, &self.assertions) == (&other.steps, &other.assertions)
    }

    fn without_interactions(&self) -> Self {
        self.clone()
    }

    fn replace_with(&mut self, other: &Self) {
        self.clone_from(other);
    }
}

fn find<'a, T: Test>(tests: &'a [T], id: &str) -> Option<&'a T> {
    tests.iter().find(|test| test.id() == id)
}

fn find_mut<'a, T: Test>(tests: &'a mut [T], id: &str) -> Option<&'a mut T> {
    tests.iter_mut().find(|test| test.id() == id)
}

fn test_id(page: &Page, interaction: &Interaction) -> String {
    format!("{}/{}", page.id, interaction.id)
}
