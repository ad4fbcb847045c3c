//! From a requirements document to a strategy, with no model.

use std::collections::{BTreeMap, BTreeSet};

use e2e_api::{Api, ApiError, without_source};
use e2e_config::{SiteConfig, Step};
use e2e_vocabulary::List;

use crate::changes::compare;
use crate::document::{Document, Passage};
use crate::facts::{Section, unescaped};
use crate::strategy::{Change, Gap, Requirement, STRATEGY_VERSION, Strategy};
use crate::subjects::{Subject, Subjects};
use crate::words::Words;

/// The tag of the tests that were made from requirements' cases.
pub const CASE_TAG: &str = "requirement";
const MOST_REQUIREMENTS: usize = 2_000;
const MOST_BUGS: usize = 5;

/// A past bug of the knowledge tree.
struct Bug {
    text: String,
    words: Words,
    /// The keys of its operations and pages.
    subjects: BTreeSet<String>,
}

/// Finds what each requirement of `new` touches, and how it differs from `old`.
pub fn analyse(
    api: &Api,
    site: &SiteConfig,
    name: &str,
    (old, new): (&Document, &Document),
) -> Result<Strategy, ApiError> {
    let [old, new] =
        [old, new].map(|it| Vec::from_iter(it.passages.iter().filter(|it| is_a_requirement(it))));
    if new.is_empty() || old.len().max(new.len()) > MOST_REQUIREMENTS {
        let why = format!(
            "{name} has no requirement, or more than {MOST_REQUIREMENTS}. Write each as a paragraph, a list item or a table row, and split a long document."
        );
        return Err(ApiError::Invalid(why));
    }
    let subjects = Subjects::of(api, site);
    let (tests, bugs) = (tests_by_subject(api, site), past_bugs(api, &subjects)?);
    let each = compare(&old, &new).into_iter().map(|(passage, change, before)| {
        let touched = subjects.touched_by(passage);
        let keys = |wanted: &dyn Fn(&Subject) -> bool| {
            Vec::from_iter(touched.iter().filter(|it| wanted(it)).map(|it| it.key.clone()))
        };
        let own = BTreeSet::from_iter(touched.iter().filter_map(|it| tests.get(&it.key)).flatten());
        let gap = match () {
            () if change == Change::Removed => None,
            () if touched.is_empty() => Some(Gap::NotOffered),
            () => own.is_empty().then_some(Gap::NotCovered),
        };
        Requirement {
            section: passage.section().to_owned(),
            quote: passage.text.clone(),
            change,
            before: before.map(|it| match it.section() == passage.section() {
                true => it.text.clone(),
                false => format!("{} (under {:?})", it.text, it.section()),
            }),
            operations: keys(&|it| it.method.is_some()),
            pages: keys(&|it| it.method.is_none()),
            uncovered: keys(&|it| !tests.contains_key(&it.key)),
            tests: own.into_iter().cloned().collect(),
            bugs: nearby(&bugs, &touched, &subjects.words_of(&passage.text)),
            gap,
            ..Requirement::default()
        }
    });
    let (site, document) = (site.id.clone(), name.to_owned());
    Ok(Strategy { version: STRATEGY_VERSION, site, document, requirements: each.collect() })
}

/// All is one but a line that only leads to a list, and a label such as a version or an author.
fn is_a_requirement(passage: &Passage) -> bool {
    let text = &passage.text;
    let is_a_label = text
        .split_once([':', '：'])
        .is_some_and(|(name, rest)| List::DocumentLabels.has(name) && !rest.contains("; "));
    List::Obligations.is_in(text) || !(is_a_label || text.ends_with([':', '：']))
}

/// The ids of the tests that call each operation, and of those of each page.
fn tests_by_subject(api: &Api, site: &SiteConfig) -> BTreeMap<String, Vec<String>> {
    let (mut tests, scripts) = (BTreeMap::<_, Vec<_>>::new(), api.scripts());
    let called = |step: &Step| match step {
        Step::Request(request) => request.operation.clone(),
        _ => None,
    };
    for page in site.pages.iter().filter(|page| page.skip.is_none()) {
        for (id, test) in page.tests() {
            // The case of one requirement says nothing of another.
            if test.is_some_and(|it| it.skip.is_some() || it.tags.iter().any(|tag| tag == CASE_TAG))
            {
                continue;
            }
            let mut keys = BTreeSet::from([page.id.clone()]);
            for step in test.into_iter().flat_map(|test| &test.steps) {
                keys.extend(called(step));
                if let Step::Script { name, .. } = step {
                    keys.extend(
                        scripts.get(name).iter().flat_map(|it| &it.steps).filter_map(called),
                    );
                }
            }
            keys.into_iter().for_each(|key| tests.entry(key).or_default().push(id.clone()));
        }
    }
    tests
}

/// They are read from the tree, so that those which people wrote or corrected count too.
fn past_bugs(api: &Api, subjects: &Subjects) -> Result<Vec<Bug>, ApiError> {
    let mut lines = BTreeSet::new();
    for text in api.all_knowledge()? {
        let after = text.lines().skip_while(|line| line.trim() != Section::Bugs.heading()).skip(1);
        let own = after.take_while(|line| !line.starts_with("## "));
        lines.extend(own.filter_map(|line| line.strip_prefix("- ")).map(unescaped));
    }
    let each = lines.into_iter().map(|text| {
        let own = without_source(&text);
        let touched = subjects.touched_by(&Passage::of(own));
        Bug {
            words: subjects.words_of(own),
            subjects: touched.iter().map(|it| it.key.clone()).collect(),
            text,
        }
    });
    Ok(each.collect())
}

/// The bugs about the same subjects, those with most words in common first.
fn nearby(bugs: &[Bug], touched: &[&Subject], words: &Words) -> Vec<String> {
    let mut near = Vec::from_iter(
        bugs.iter().filter(|bug| touched.iter().any(|it| bug.subjects.contains(&it.key))),
    );
    near.sort_by_key(|bug| std::cmp::Reverse(bug.words.intersection(words).count()));
    near.into_iter().take(MOST_BUGS).map(|bug| bug.text.clone()).collect()
}

/// What a model is told of a requirement, in order to write its cases.
pub fn briefing(api: &Api, site: &SiteConfig, requirement: &Requirement) -> String {
    let Requirement { section, quote, .. } = requirement;
    let mut text = format!("Requirement, under \"{section}\": {quote}\n");
    text.extend(requirement.before.iter().map(|before| format!("It was before: {before}\n")));
    text.extend(requirement.bugs.iter().map(|bug| format!("Past bug nearby: {bug}\n")));
    for page in site.pages.iter().filter(|page| requirement.pages.contains(&page.id)) {
        text += &format!("\nPage {:?}, at {}. Its test expects:\n", page.id, page.path);
        text.extend(page.assertions.iter().map(|assertion| format!("  {assertion}\n")));
    }
    text.extend(
        requirement
            .operations
            .iter()
            .flat_map(|key| api.describe(key))
            .map(|it| format!("\nOperation {it}")),
    );
    let own = requirement.operations.iter().flat_map(|key| api.operation(key));
    let domains = BTreeSet::from_iter(own.map(e2e_api::Operation::folder));
    let others = api.operations().iter().filter(|it| !requirement.operations.contains(&it.key));
    let (near, far): (Vec<_>, Vec<_>) = others.partition(|it| domains.contains(&it.folder()));
    let titles =
        String::from_iter(near.iter().chain(&far).take(60).map(|it| format!("  {}\n", it.title())));
    text.extend((!titles.is_empty()).then(|| format!("\nSome other operations:\n{titles}")));
    text
}
