//! The tests of a site, and the selection among them.

use std::collections::BTreeSet;

use e2e_config::{
    ANONYMOUS, Assertion, Cleanup, DEFAULT_ACCOUNT, Interaction, Page, SiteConfig, Step, spelled,
};
use e2e_result::{StepId, StepList, TestResult};
use serde_json::{Map, Value};

use crate::hooks::Hook;
use crate::progress::PlannedStep;
use crate::{RunError, RunOptions};

/// One test: a page, or one of its interactions.
#[derive(Debug, Clone)]
pub(crate) struct Test<'a> {
    pub(crate) id: String,
    pub(crate) page: &'a Page,
    pub(crate) interaction: Option<&'a Interaction>,
    pub(crate) account: &'a str,
    /// False for a test that only calls the API, whose page is not even loaded.
    pub(crate) needs_a_browser: bool,
    /// The hook, if this is one of the site's hooks that runs as a test.
    pub(crate) site_hook: Option<Hook<'a>>,
    /// Whether the whole run is under the write guard.
    pub(crate) is_run_read_only: bool,
    /// Whether the run was told to skip it.
    pub(crate) is_left_out: bool,
}

const NEEDS_TO_WRITE: &str = "it makes records, and this run is read-only";
const LEFT_OUT: &str = "the run was told to skip it";

impl<'a> Test<'a> {
    fn new(
        page: &'a Page,
        (id, interaction): (String, Option<&'a Interaction>),
        usual: &'a str,
        options: &RunOptions,
    ) -> Self {
        let own = interaction.and_then(|interaction| interaction.account.as_deref());
        let mut test = Self {
            id,
            page,
            interaction,
            account: own.or(page.account.as_deref()).unwrap_or(usual),
            needs_a_browser: true,
            site_hook: None,
            is_run_read_only: options.guard.is_some(),
            is_left_out: false,
        };
        test.is_left_out = options.skip.iter().any(|pattern| test.is_selected_by(pattern));
        test.needs_a_browser = test.steps().is_empty()
            || !test.assertions().is_empty()
            || !test.cleanup().is_empty()
            || options.scripts.need_a_browser(test.all_steps());
        test
    }

    /// Those of its page's hooks included.
    pub(crate) fn all_steps(&self) -> impl Iterator<Item = &Step> + Clone {
        self.page.before.iter().chain(&self.page.open).chain(self.steps()).chain(&self.page.after)
    }

    pub(crate) fn skip(&self) -> Option<&str> {
        let cannot_write = self.makes_records() && (self.is_run_read_only || self.read_only());
        self.page
            .skip
            .as_deref()
            .or(self.interaction.and_then(|interaction| interaction.skip.as_deref()))
            .or(cannot_write.then_some(NEEDS_TO_WRITE))
            .or(self.is_left_out.then_some(LEFT_OUT))
    }

    /// Its row of the interaction's `each`.
    pub(crate) fn row(&self) -> Option<&'a Map<String, Value>> {
        self.interaction?.row_of(&self.id)
    }

    fn tags(&self) -> impl Iterator<Item = &String> {
        self.page.tags.iter().chain(self.interaction.into_iter().flat_map(|own| &own.tags))
    }

    /// With the values of its row in place.
    fn description(&self) -> Option<String> {
        let written = self.interaction.map_or(&self.page.description, |own| &own.description);
        let fields = self.row().into_iter().flatten();
        Some(fields.fold(written.clone()?, |text, (name, value)| {
            text.replace(&format!("${{vars.{name}}}"), &spelled(value))
        }))
    }

    /// How to remove the records that it makes.
    pub(crate) fn cleanup(&self) -> &[Cleanup] {
        self.interaction.map_or(&[], |interaction| &interaction.cleanup)
    }

    /// Whether it makes records that are removed after it.
    pub(crate) fn makes_records(&self) -> bool {
        self.interaction.is_some_and(Interaction::makes_records)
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

    /// The load, the page's `open` steps, the interaction's steps and the assertions, as one list.
    pub(crate) fn planned_steps(&self) -> Vec<PlannedStep> {
        if let Some(hook) = self.site_hook {
            return hook.planned_steps();
        }
        let mut planned = vec![PlannedStep::load(StepList::Open, &self.page.path)];
        planned.extend(PlannedStep::all_in(StepList::Open, &self.page.open));
        planned.extend(PlannedStep::all_in(StepList::Steps, self.steps()));
        if !self.assertions().is_empty() {
            let step = Step::expect(self.assertions().to_vec());
            // The group has the id of its first assertion.
            planned.push(PlannedStep { id: StepId::Assertion(0), step });
        }
        planned
    }

    /// The result of this test before it has run.
    pub(crate) fn blank_result(&self) -> TestResult {
        TestResult::default()
            .with_id(self.id.clone())
            .with_description(self.description())
            .with_page(self.page.id.clone())
            .with_path(self.page.path.clone())
            .with_account((self.account != DEFAULT_ACCOUNT).then(|| self.account.to_owned()))
    }

    fn is_selected_by(&self, pattern: &str) -> bool {
        let without_row = self.row().and(self.id.rsplit_once('/')).map(|(rest, _)| rest);
        [Some(&*self.id), without_row].into_iter().flatten().any(|id| wildcard_matches(pattern, id))
            || pattern.trim_end_matches('/') == self.page.id
    }
}

/// The selected tests, in the file's order. Each selection must match something: a typo in CI
/// would otherwise stay green.
pub(crate) fn select<'a>(
    site: &'a SiteConfig,
    options: &'a RunOptions,
) -> Result<Vec<Test<'a>>, RunError> {
    let (only, usual) = (&options.only, options.account.as_deref().unwrap_or(DEFAULT_ACCOUNT));
    if usual != ANONYMOUS && site.account_names().all(|name| name != usual) {
        let known = site.account_names().chain([ANONYMOUS]).map(str::to_owned).collect();
        return Err(RunError::NoAccount { name: usual.to_owned(), known });
    }
    let mut tests = Vec::new();
    for page in &site.pages {
        tests.extend(page.tests().map(|test| Test::new(page, test, usual, options)));
    }
    if tests.is_empty() {
        return Err(RunError::NoTests(site.id.clone()));
    }
    if let Some(pattern) = only
        .iter()
        .chain(&options.skip)
        .find(|pattern| !tests.iter().any(|test| test.is_selected_by(pattern)))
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
    let known = BTreeSet::from_iter(tests.iter().flat_map(Test::tags));
    if let Some(tag) = options.tags.iter().find(|tag| !known.contains(tag)) {
        return Err(RunError::NoTag {
            tag: tag.clone(),
            known: known.into_iter().cloned().collect(),
        });
    }
    tests.retain(|test| {
        (only.is_empty() || only.iter().any(|pattern| test.is_selected_by(pattern)))
            && (options.tags.is_empty() || test.tags().any(|tag| options.tags.contains(tag)))
            && options.among.as_ref().is_none_or(|ids| ids.contains(&test.id))
    });
    if tests.is_empty() {
        return Err(RunError::NothingSelected);
    }
    let running = tests.iter().filter(|test| test.skip().is_none()).flat_map(Test::all_steps);
    options
        .scripts
        .used_by(running.chain(&site.before).chain(&site.after))
        .map_err(RunError::Script)?;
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
