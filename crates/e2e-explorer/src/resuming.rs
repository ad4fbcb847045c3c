//! Joins the tests and notes of an exploration that was cut short to those of the one that goes on from there.

use std::collections::BTreeSet;

use e2e_config::{Interaction, Page, SiteConfig, Step};
use e2e_result::Exploration;

use crate::names::unique;
use crate::verify::says_not_kept;

/// What the earlier passes generated and noted. It is empty for an exploration that begins anew.
#[derive(Default)]
pub(crate) struct Earlier {
    pub(crate) pages: Vec<Page>,
    pub(crate) notes: Exploration,
}

impl Earlier {
    fn page(&self, id: &str) -> Option<&Page> {
        self.pages.iter().find(|page| page.id == id)
    }

    /// Leaves on the drafted pages only the interactions that must be replayed: new ones, and earlier ones that
    /// there was no time for. A page that `is_finished`, by its position, gets its earlier test, or none if it had
    /// none. Returns the ids of those whose test has passed.
    pub(crate) fn leave_what_is_new(
        &self,
        pages: &mut [Page],
        is_finished: impl Fn(usize) -> bool,
    ) -> BTreeSet<String> {
        let mut finished = BTreeSet::new();
        for (at, page) in pages.iter_mut().enumerate() {
            let earlier = self.page(&page.id);
            let drafted = std::mem::take(&mut page.interactions);
            if is_finished(at) {
                *page = earlier.cloned().unwrap_or_else(|| page.clone().with_assertions(vec![]));
                finished.extend(page.skip.take().is_none().then(|| page.id.clone()));
            }
            page.interactions = to_replay(drafted, earlier.map_or(&[], |it| &it.interactions));
        }
        finished
    }

    /// Puts the earlier interactions back on their pages.
    pub(crate) fn restore(&self, site: &mut SiteConfig) {
        for page in &mut site.pages {
            let Some(Page { interactions: earlier, .. }) = self.page(&page.id) else { continue };
            for old in earlier.iter().filter(|old| old.skip.is_none()) {
                let tests = &mut page.interactions;
                match tests.iter_mut().find(|new| new.id == old.id) {
                    Some(new) if is_only_requests(new) => {
                        let rest = further_requests(std::mem::replace(new, old.clone()), earlier);
                        tests.extend(rest);
                    }
                    Some(_) => {}
                    None => tests.push(old.clone()),
                }
            }
        }
    }

    /// Adds the notes that came from work which was skipped this time. `site` has this pass's tests.
    pub(crate) fn add_notes_to(&self, notes: &mut Exploration, site: &SiteConfig) {
        fn add<T: Clone + PartialEq>(own: &mut Vec<T>, earlier: &[T]) {
            own.extend(Vec::from_iter(earlier.iter().filter(|it| !own.contains(it)).cloned()));
        }
        let ids = site.test_ids();
        let findings = self.notes.findings.iter().filter(|it| {
            !it.message.ends_with(EXPLORE_AGAIN) && !ids.iter().any(|id| says_not_kept(it, id))
        });
        add(&mut notes.findings, &Vec::from_iter(findings.cloned()));
        add(&mut notes.forms, &self.notes.forms);
        add(&mut notes.avoided, &self.notes.avoided);
    }
}

/// How a finding ends that is only about the lack of time.
pub(crate) const EXPLORE_AGAIN: &str = "explore again";

/// A drafted test keeps the id that it had, and takes none that another had.
fn to_replay(drafted: Vec<Interaction>, earlier: &[Interaction]) -> Vec<Interaction> {
    let mut tests: Vec<Interaction> = Vec::new();
    for mut new in drafted {
        let is_free = |old: &&Interaction| tests.iter().all(|test| test.id != old.id);
        let old = earlier.iter().filter(is_free).find(|old| {
            old.steps == new.steps || (old.id == new.id && old.description == new.description)
        });
        new.id = match old {
            Some(old) => old.id.clone(),
            None => unique(&new.id, |id| tests.iter().chain(earlier).any(|test| test.id == *id)),
        };
        let has_passed = |old: &Interaction| {
            old.skip.is_none() && (&old.steps, &old.assertions) == (&new.steps, &new.assertions)
        };
        tests.extend((!old.is_some_and(has_passed)).then_some(new));
    }
    let unverified =
        earlier.iter().filter(|old| old.skip.is_some() && tests.iter().all(|it| it.id != old.id));
    tests.extend(Vec::from_iter(unverified.map(|old| old.clone().with_skip(None))));
    tests
}

fn is_only_requests(test: &Interaction) -> bool {
    test.cleanup.is_empty() && test.steps.iter().all(|step| matches!(step, Step::Request { .. }))
}

/// Merging changes no test, so the addresses that a permission test gains become a test of their own. It keeps
/// the first step, which may be the proof that the account's login works.
fn further_requests(mut new: Interaction, earlier: &[Interaction]) -> Option<Interaction> {
    let is_known = |step: &Step| earlier.iter().any(|old| old.steps.contains(step));
    let mut steps = new.steps.iter().cloned();
    new.steps = steps.next().into_iter().chain(steps.filter(|step| !is_known(step))).collect();
    new.id = unique(&new.id, |id| earlier.iter().any(|old| old.id == *id));
    (!new.steps.iter().all(is_known)).then_some(new)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn page(id: &str, skip: Option<&str>, interactions: Value) -> Page {
        let assertions = json!([{ "type": "title_equals", "value": id }]);
        let page = json!({ "id": id, "path": "/", "assertions": assertions, "interactions": interactions });
        serde_json::from_value::<Page>(page).unwrap().with_skip(skip.map(str::to_owned))
    }

    fn clicking(id: &str, text: &str) -> Value {
        json!({ "id": id, "description": text, "steps": [{ "action": "click", "target": { "text": text } }] })
    }

    fn requesting(paths: &[&str]) -> Value {
        let step = |path| json!({ "action": "request", "method": "GET", "path": path });
        json!([{ "id": "pages", "steps": Vec::from_iter(paths.iter().map(step)) }])
    }

    #[test]
    fn only_what_has_passed_is_spared_its_replay() {
        let mut unverified = clicking("open-b", "B");
        unverified["skip"] = json!("no time");
        let earlier = [
            page("passed", None, json!([clicking("open", "A"), unverified])),
            page("skipped", Some("no time"), json!([])),
        ];
        let earlier = Earlier { pages: earlier.into(), ..Earlier::default() };
        let mut pages = [
            page("passed", None, json!([clicking("open", "C"), clicking("open-2", "A")])),
            page("skipped", None, json!([])),
            page("dropped", None, json!([])),
        ];
        let passed = earlier.leave_what_is_new(&mut pages, |_| true);
        assert!(passed.contains("passed") && !passed.contains("skipped"));
        assert!(pages[1].skip.is_none() && pages[2].assertions.is_empty());
        let to_replay = pages[0].interactions.iter().map(|it| (it.id.as_str(), it.skip.is_some()));
        assert_eq!(Vec::from_iter(to_replay), [("open-2", false), ("open-b", false)]);
    }

    #[test]
    fn new_addresses_of_a_permission_test_become_a_test_of_their_own() {
        let closed = |paths| page("signed-out", None, requesting(paths));
        let earlier = Earlier { pages: vec![closed(&["/a", "/b"])], ..Earlier::default() };
        let mut site = SiteConfig::default().with_pages(vec![closed(&["/a", "/b", "/c"])]);
        earlier.restore(&mut site);
        let [old, new] = &site.pages[0].interactions[..] else { panic!("{site:?}") };
        assert_eq!(*old, earlier.pages[0].interactions[0]);
        assert_eq!(
            (&*new.id, &new.steps),
            ("pages-2", &closed(&["/a", "/c"]).interactions[0].steps)
        );
    }
}
