//! The tests that a site's pages make, and their ids.

use serde_json::{Map, Value};

use crate::{Interaction, Page, SiteConfig};

impl SiteConfig {
    /// The ids of all tests: `PAGE` for a page with assertions, `PAGE/ID` for each interaction, and
    /// `PAGE/ID/1` and so on for one that has `each`.
    pub fn test_ids(&self) -> Vec<String> {
        self.pages.iter().flat_map(Page::tests).map(|(id, _)| id).collect()
    }

    /// The site with exactly these tests. A page's id does not bring its interactions along, but an
    /// interaction's brings all the rows of its `each`.
    #[doc(hidden)]
    pub fn only(&self, ids: &[String]) -> Self {
        let mut site = self.clone();
        for page in &mut site.pages {
            page.interactions.retain_mut(|test| {
                let id = format!("{}/{}", page.id, test.id);
                let is_whole = ids.contains(&id);
                let rows = (1..=test.each.len()).filter(|_| !is_whole);
                test.rows_left_out.extend(rows.filter(|row| !ids.contains(&format!("{id}/{row}"))));
                is_whole || test.row_numbers().next().is_some()
            });
            if !ids.contains(&page.id) {
                page.assertions.clear();
            }
        }
        site.pages.retain(|page| page.tests().next().is_some());
        site
    }
}

impl Page {
    /// The id of each of its tests, with the interaction unless it is the page's own.
    #[doc(hidden)]
    pub fn tests(&self) -> impl Iterator<Item = (String, Option<&Interaction>)> {
        let own = (!self.assertions.is_empty()).then(|| (self.id.clone(), None));
        let others = self.interactions.iter().flat_map(move |test| {
            let id = format!("{}/{}", self.id, test.id);
            let plain = test.each.is_empty().then(|| id.clone());
            let rows = test.row_numbers().map(move |row| format!("{id}/{row}"));
            plain.into_iter().chain(rows).map(move |id| (id, Some(test)))
        });
        own.into_iter().chain(others)
    }
}

impl Interaction {
    /// Whether it makes records that are removed after it.
    #[doc(hidden)]
    pub fn makes_records(&self) -> bool {
        self.remove_records || !self.cleanup.is_empty()
    }

    fn row_numbers(&self) -> impl Iterator<Item = usize> {
        (1..=self.each.len()).filter(|row| !self.rows_left_out.contains(row))
    }

    /// The row of `each` that belongs to one of its tests.
    #[doc(hidden)]
    pub fn row_of(&self, test_id: &str) -> Option<&Map<String, Value>> {
        let number: usize = test_id.split('/').nth(2)?.parse().ok()?;
        self.each.get(number.checked_sub(1)?)
    }
}
