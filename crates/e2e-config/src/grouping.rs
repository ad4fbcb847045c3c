//! Sorts pages into groups by their paths, for a site that is split into several files.

use std::collections::BTreeMap;

use crate::Page;

/// A group of more steps and assertions than this is divided further, if its paths allow.
const LARGEST: usize = 200;
/// A group of fewer is not worth a file.
const SMALLEST: usize = 25;
const LONGEST_NAME: usize = 60;

/// The groups by name. Pages that fit none are left out.
pub(crate) fn by_path(pages: Vec<&Page>) -> BTreeMap<String, Vec<&Page>> {
    let mut groups = BTreeMap::new();
    divide(pages, 0, &mut groups);
    groups
}

/// How many segments two paths begin with in common.
pub(crate) fn shared_segments(one: &str, other: &str) -> usize {
    segments(one).zip(segments(other)).take_while(|(one, other)| one == other).count()
}

/// Makes groups of the pages by their segment at `depth`, and returns the pages that are left.
fn divide<'a>(
    pages: Vec<&'a Page>,
    depth: usize,
    groups: &mut BTreeMap<String, Vec<&'a Page>>,
) -> Vec<&'a Page> {
    let (mut branches, mut left) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for page in pages {
        match segments(&page.path).nth(depth) {
            Some(segment) => branches.entry(segment).or_default().push(page),
            None => left.push(page),
        }
    }
    let is_the_only_branch = branches.len() == 1;
    for mut branch in branches.into_values() {
        if size_of(&branch) > LARGEST || is_the_only_branch {
            branch = divide(branch, depth + 1, groups);
        }
        match branch.first().filter(|_| size_of(&branch) >= SMALLEST) {
            Some(first) => groups.entry(name_of(first, depth)).or_default().extend(branch),
            None => left.extend(branch),
        }
    }
    left
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let parts =
        path.split('#').flat_map(|part| part.split('?').next().unwrap_or_default().split('/'));
    parts.filter(|segment| !segment.is_empty())
}

fn size_of(pages: &[&Page]) -> usize {
    let of_page = |page: &&Page| {
        let tests =
            page.interactions.iter().map(|test| 1 + test.steps.len() + test.assertions.len());
        1 + page.open.len() + page.assertions.len() + tests.sum::<usize>()
    };
    pages.iter().map(of_page).sum()
}

fn name_of(page: &Page, depth: usize) -> String {
    let start = segments(&page.path).take(depth + 1);
    let words = start.flat_map(|segment| segment.split(|letter: char| !letter.is_alphanumeric()));
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase();
    if name.is_empty() { "pages".to_owned() } else { name.chars().take(LONGEST_NAME).collect() }
}
