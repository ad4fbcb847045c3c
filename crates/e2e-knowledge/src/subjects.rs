//! The operations and pages of a site, and which of them a passage is about.
//!
//! A passage must name a subject, by its address or by the words of its name. Among those that it
//! names, rare words that they share decide, and so does its verb.

use std::collections::HashMap;
use std::sync::LazyLock;

use e2e_api::{Api, Operation, VERBS, without};
use e2e_config::{Page, SiteConfig};
use e2e_values::words::terms;
use e2e_vocabulary::List;
use regex::Regex;

use crate::document::Passage;
use crate::words::{Words, is_wide, stem, words_in};

/// A subject is kept if it has this share of the best score of those with its name,
const NEARLY_AS_GOOD: f64 = 0.8;
/// and this share of the best score of all.
const WORTH_A_LOOK: f64 = 0.3;
const MOST_OF_A_KIND: usize = 8;

static ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?:(GET|POST|PUT|PATCH|DELETE)\s+|^|[^A-Za-z0-9/<])(/[A-Za-z0-9_{}:/#.-]*[A-Za-z0-9}])",
    )
    .ok()
});

pub(crate) struct Subject {
    /// An operation's key, or a page's id.
    pub(crate) key: String,
    /// That of an operation.
    pub(crate) method: Option<String>,
    pub(crate) path: String,
    /// As `LINE/DOMAIN`.
    pub(crate) domain: String,
    /// A passage names it if it has all the words of one of these.
    names: Vec<Words>,
    /// The words of its address and its summary.
    own: Words,
    /// Those of its fields and its controls.
    details: Words,
}

pub(crate) struct Subjects {
    pub(crate) all: Vec<Subject>,
    /// How many subjects have each word.
    counts: HashMap<String, usize>,
    /// The words that the tree's Terms call the same.
    glossary: Vec<(Words, Words)>,
}

pub(crate) fn parts_of(path: &str) -> impl Iterator<Item = &str> {
    path.split('?')
        .next()
        .unwrap_or_default()
        .split('/')
        .filter(|part| !part.is_empty() && *part != "#")
}

fn is_a_parameter(part: &str) -> bool {
    part.contains(['{', ':', '<', '*']) || part.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a word only says what is done, as in `/order/create` or 查询订单.
fn is_a_verb(word: &str) -> bool {
    let lists = VERBS.map(|(_, list)| list).into_iter();
    lists
        .chain([List::CreatingVerbs, List::ListingVerbs, List::UpdatingVerbs])
        .any(|list| list.has(word))
}

/// The words of what a title is about.
fn name_in(title: &str) -> Words {
    let lists = VERBS.map(|(_, list)| list).into_iter().chain([List::ReadingSummaries]);
    let bare = lists.fold(title.to_owned(), |text, list| without(list, &text));
    words_in(&Vec::from_iter(terms(&bare).into_iter().filter(|word| !is_a_verb(word))).join(" "))
}

/// The words of the last part of an address that names something.
fn name_of_path(path: &str) -> Words {
    let names = parts_of(path).filter(|part| !is_a_parameter(part)).map(name_in);
    names.filter(|name| !name.is_empty()).last().unwrap_or_default()
}

impl Subject {
    fn of_operation(api: &Api, operation: &Operation) -> Self {
        let path =
            Vec::from_iter(parts_of(&operation.path).filter(|it| !is_a_parameter(it))).join(" ");
        let summary = Some(&operation.summary).filter(|text| text.contains(is_wide));
        Self {
            key: operation.key.clone(),
            method: Some(operation.method.clone()),
            path: operation.path.clone(),
            domain: operation.folder(),
            names: [name_of_path(&operation.path)]
                .into_iter()
                .chain(summary.map(|it| name_in(&it.replace(|c: char| !is_wide(c), " "))))
                .collect(),
            own: words_in(&format!("{path} {}", operation.summary)),
            details: words_in(&api.words_of_inputs(operation)),
        }
    }

    /// The first `shared` parts of its address are those of every page.
    fn of_page(page: &Page, shared: usize) -> Self {
        let title = page.description.as_deref().and_then(|text| text.split('"').nth(1));
        let is_at_its_path = page.open.is_empty();
        let mut parts = parts_of(&page.path).skip(shared).filter(|it| !is_a_parameter(it));
        let section = parts.next().unwrap_or(&page.id);
        let by_address = if is_at_its_path { name_of_path(&page.path) } else { name_in(&page.id) };
        let controls = page.assertions.iter().map(|assertion| assertion.to_string());
        let quoted =
            controls.map(|text| Vec::from_iter(text.split('"').skip(1).step_by(2)).join(" "));
        Self {
            key: page.id.clone(),
            method: None,
            path: page.path.clone(),
            domain: format!("pages/{}", e2e_api::slug(section)),
            names: [by_address].into_iter().chain(title.map(name_in)).collect(),
            own: words_in(&format!("{} {}", page.id, title.unwrap_or_default())),
            details: words_in(&Vec::from_iter(quoted).join(" ")),
        }
    }

    /// How many plain parts of its path an address has, if it is at that path. An operation's
    /// address may begin with a prefix such as `/api/v1`.
    fn fit(&self, method: Option<&str>, address: &str) -> Option<usize> {
        let (own, given) =
            (Vec::from_iter(parts_of(&self.path)), Vec::from_iter(parts_of(address)));
        let extra = given.len().checked_sub(own.len())?;
        let is_a_prefix = |part: &&str| {
            part.contains("api") || part.trim_end_matches(|c: char| c.is_ascii_digit()) == "v"
        };
        let fits = method.is_none_or(|method| method == self.method.as_deref().unwrap_or("GET"))
            && given[..extra].iter().all(|part| self.method.is_some() && is_a_prefix(part))
            && own
                .iter()
                .zip(&given[extra..])
                .all(|(own, given)| own == given || is_a_parameter(own));
        fits.then(|| own.iter().filter(|part| !is_a_parameter(part)).count())
    }
}

impl Subjects {
    pub(crate) fn of(api: &Api, site: &SiteConfig) -> Self {
        let pages = Vec::from_iter(site.pages.iter().filter(|page| !page.assertions.is_empty()));
        let is_shared = |at: &usize| {
            let mut parts = pages.iter().filter_map(|page| parts_of(&page.path).nth(*at));
            parts
                .next()
                .is_some_and(|first| parts.clone().count() > 0 && parts.all(|it| it == first))
        };
        let shared = (0..).take_while(is_shared).count();
        let operations = api.operations().iter().map(|it| Subject::of_operation(api, it));
        let all =
            Vec::from_iter(operations.chain(pages.iter().map(|it| Subject::of_page(it, shared))));
        let mut counts = HashMap::new();
        for word in all.iter().flat_map(|it| it.own.union(&it.details)) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        let pairs =
            api.glossary().into_iter().map(|(one, other)| (words_in(&one), words_in(&other)));
        let glossary = pairs.flat_map(|(one, other)| [(one.clone(), other.clone()), (other, one)]);
        Self { all, counts, glossary: glossary.filter(|(one, _)| !one.is_empty()).collect() }
    }

    /// The subjects at an address.
    pub(crate) fn at(&self, method: Option<&str>, address: &str) -> Vec<&Subject> {
        let fits =
            Vec::from_iter(self.all.iter().filter_map(|it| Some((it.fit(method, address)?, it))));
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, it)| it).collect()
    }

    /// A text's words, with their equals from the glossary.
    pub(crate) fn words_of(&self, text: &str) -> Words {
        let mut words = words_in(text);
        let equals = self.glossary.iter().filter(|(one, _)| one.is_subset(&words));
        words.extend(Vec::from_iter(equals.flat_map(|(_, other)| other.iter().cloned())));
        words
    }

    /// The operations and then the pages that a passage is about, the best of each first.
    pub(crate) fn touched_by(&self, passage: &Passage) -> Vec<&Subject> {
        let found = ADDRESS.iter().flat_map(|pattern| pattern.captures_iter(&passage.text));
        let addresses = Vec::from_iter(
            found.filter_map(|it| Some((it.get(1).map(|it| it.as_str()), it.get(2)?.as_str()))),
        );
        let mut touched: Vec<&Subject> = Vec::new();
        for subject in addresses.iter().flat_map(|(method, address)| self.at(*method, address)) {
            touched.extend(touched.iter().all(|known| known.key != subject.key).then_some(subject));
        }
        let names_an_operation = addresses.iter().any(|(method, _)| method.is_some());
        let words = self.words_of(&passage.text);
        let heading = self.words_of(passage.section());
        for is_a_page in [false, true] {
            let is_decided = touched.iter().any(|it| it.method.is_none() == is_a_page);
            if !is_decided && !names_an_operation {
                touched.extend(self.named(is_a_page, &passage.text, (&words, &heading)));
            }
        }
        touched
    }

    fn named(
        &self,
        is_a_page: bool,
        text: &str,
        (words, heading): (&Words, &Words),
    ) -> Vec<&Subject> {
        let asks_for = |list: List| {
            list.keys().any(|verb| {
                if verb.is_ascii() { words.contains(&stem(verb)) } else { text.contains(verb) }
            })
        };
        let methods =
            Vec::from_iter(VERBS.iter().filter(|(_, list)| asks_for(*list)).map(|(it, _)| *it));
        let weight = |word: &String| {
            (1.0 + self.all.len() as f64 / *self.counts.get(word).unwrap_or(&1) as f64).ln()
        };
        let score = |subject: &Subject| {
            let is_in = |words: &Words| {
                subject.names.iter().any(|it| !it.is_empty() && it.is_subset(words))
            };
            let details =
                subject.details.intersection(words).filter(|it| !subject.own.contains(*it));
            let details: f64 = details.map(weight).sum();
            // A heading alone does not make every sentence below it a rule about its subject.
            if !(is_in(words) || (is_in(heading) && details > 0.0)) {
                return None;
            }
            let said: f64 = subject
                .own
                .iter()
                .filter(|it| words.contains(*it) || heading.contains(*it))
                .map(weight)
                .sum();
            let share = said / subject.own.iter().map(weight).sum::<f64>().max(f64::EPSILON);
            let is_asked_for =
                subject.method.as_ref().is_some_and(|own| match methods.is_empty() {
                    // A rule with no verb is mostly about what may be written.
                    true => own == "POST",
                    false => methods.iter().any(|it| it.contains(own)),
                });
            Some((said * (0.5 + share) + 0.7 * details) * if is_asked_for { 1.6 } else { 1.0 })
        };
        let own = self.all.iter().filter(|it| it.method.is_none() == is_a_page);
        let mut scored = Vec::from_iter(own.filter_map(|it| Some((score(it)?, it))));
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        // A sentence may be about several things, so each name has its own best.
        let mut best_of_name = HashMap::new();
        let least = scored.first().map_or(0.0, |(best, _)| best * WORTH_A_LOOK);
        scored.retain(|(score, it)| {
            let best = *best_of_name.entry(&it.names[0]).or_insert(*score);
            *score >= least.max(best * NEARLY_AS_GOOD)
        });
        scored.into_iter().map(|(_, it)| it).take(MOST_OF_A_KIND).collect()
    }
}
