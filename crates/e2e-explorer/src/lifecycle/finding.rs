//! Finds the record with the marker in its list: at once, by a search, or on a later page.

use e2e_config::{Cleanup, Step, Target};

use super::flow_tab::{FlowResult, FlowTab};
use super::view::{Search, View};

/// A list with more pages is not gone through.
pub(super) const MOST_PAGES: usize = 20;
const MOST_SEARCH_FIELDS: usize = 3;

/// A list that has the record with the marker.
pub(super) struct Located {
    /// The list as it loads.
    pub(super) plain: View,
    /// The list as it shows the record.
    pub(super) found: View,
}

impl FlowTab<'_> {
    /// Loads the list and searches it. The view has the record, if it is there.
    pub(super) async fn show(&mut self, list: &Cleanup) -> FlowResult<View> {
        self.open(list).await?;
        self.search(list).await
    }

    pub(super) async fn search(&mut self, list: &Cleanup) -> FlowResult<View> {
        self.read_through(&list.search).await?;
        self.view().await
    }

    /// Finds out how the list shows the new record, and notes that in `list`. A search is preferred,
    /// since the list may grow, and best is one by the field with this `label`. `known` are searches
    /// that may take a panel. Nothing is recorded.
    pub(super) async fn locate(
        &mut self,
        list: &mut Cleanup,
        known: &[Vec<Step>],
        label: &str,
    ) -> FlowResult<Option<Located>> {
        let start = self.position();
        list.search.clear();
        let plain = self.show(list).await?;
        let mut fields = plain.searches.clone();
        fields.sort_by_key(|it| !it.words.to_lowercase().contains(&label.to_lowercase()));
        let by_fields = fields.iter().take(MOST_SEARCH_FIELDS).map(|it| self.steps_for(it));
        let is_typing = |step: &Step| matches!(step, Step::Fill { .. });
        let opens_a_panel = |steps: &[Step]| !steps.get(1).is_some_and(is_typing);
        // A list may remember its panel's fields, which is not worth the risk where new records come first.
        let is_in_front = plain.record.is_some() && plain.is_newest_first;
        let by_panels =
            known.iter().filter(|it| !is_in_front && (fields.is_empty() || opens_a_panel(it)));
        let searches = Vec::from_iter(by_fields.chain(by_panels.take(MOST_SEARCH_FIELDS).cloned()));
        let mut found = None;
        for (at, search) in searches.into_iter().enumerate() {
            let searching = list.clone().with_search(search);
            let view =
                if at == 0 { self.search(&searching).await } else { self.show(&searching).await };
            // Such a list does not offer the same steps a second time.
            let view = match view {
                Ok(view) if view.record.is_some() && opens_a_panel(&searching.search) => {
                    self.show(&searching).await
                }
                view => view,
            };
            if let Some(view) = view.ok().filter(|view| view.record.is_some()) {
                (*list, found) = (searching, Some(view));
                break;
            }
            // A list may remember what it was searched for.
            let mut undoing = searching.search;
            undoing.drain(..undoing.iter().position(is_typing).unwrap_or_default());
            if let Some(Step::Fill { value, .. }) = undoing.first_mut() {
                value.clear();
            }
            let _ = self.read_through(&undoing).await;
        }
        let found = match found {
            Some(view) => view,
            None => self.page_through(list, &plain).await?,
        };
        self.take_from(start);
        list.record = found.record.as_ref().map(|it| self.template(it)).unwrap_or_default();
        if let Some(Step::TurnPages { until, .. }) = list.search.last_mut() {
            (**until).clone_from(&list.record);
        }
        Ok(found.record.is_some().then_some(Located { plain, found }))
    }

    async fn page_through(&mut self, list: &mut Cleanup, plain: &View) -> FlowResult<View> {
        // Seeing that a record is gone takes every page, which is spared where new ones come first.
        let stays_in_front =
            plain.record.is_some() && (plain.is_newest_first || plain.pager.pages > MOST_PAGES);
        if let Some(next) = plain.pager.next.as_ref().filter(|_| !stays_in_front) {
            let row = Target::role("row").with_text(Some(Cleanup::MARKER.into()));
            let wanted = if plain.columns.is_empty() { Target::text(Cleanup::MARKER) } else { row };
            list.search = vec![Step::turn_pages(self.template(next), wanted)];
        }
        self.show(list).await
    }

    fn steps_for(&self, search: &Search) -> Vec<Step> {
        let field = self.template(&search.field);
        let submit = match &search.button {
            Some(button) => Step::click(self.template(button)),
            None => Step::press(field.clone(), "Enter"),
        };
        vec![Step::settle(), Step::fill(field, Cleanup::MARKER), submit]
    }
}
