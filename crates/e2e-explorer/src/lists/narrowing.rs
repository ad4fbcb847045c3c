//! The tests that search a list by a text, and filter it by a column's value.

use e2e_config::{Assertion, Interaction, Step, Take, Target, escape_template};

use super::columns::{Columns, id_for, is_similar_name};
use super::controls::{Control, ControlKind};
use super::trial::{Trial, Tried, VALUE};
use crate::assertions::escaped;
use crate::shape::fields_of;

/// A search for any text is tried with the values of this many columns.
const MOST_COLUMNS_TO_SEARCH: usize = 4;
/// A filter of a column of icons is tried with this many of its options.
const MOST_OPTIONS: usize = 2;

/// A text field, and the button that sends it if it has one. The targets are literal.
pub(super) struct SearchField {
    pub(super) field: Target,
    pub(super) button: Option<Target>,
}

impl Trial<'_> {
    /// A test for each column that a field is found to search.
    pub(super) async fn search(
        &mut self,
        field: &Target,
        column: Option<&str>,
    ) -> Tried<Vec<Interaction>> {
        let controls = self.controls().await?;
        let button = self.apply_button(self.control_at(field, &controls).await?).await;
        self.search_columns(&SearchField { field: field.clone(), button }, column).await
    }

    /// The searches follow each other in this tab, and each test gets only its own.
    pub(super) async fn search_columns(
        &mut self,
        field: &SearchField,
        only: Option<&str>,
    ) -> Tried<Vec<Interaction>> {
        let list = self.before.clone();
        let mut columns: Vec<_> = Columns::of(&list).to_search().into_iter().map(Some).collect();
        // A dialog is gone once it has been used.
        columns.truncate(if self.steps.is_empty() { MOST_COLUMNS_TO_SEARCH } else { 1 });
        if only.is_some() || columns.is_empty() {
            columns = vec![only];
        }
        let (opening, mut tests, mut failure) = (self.steps.clone(), Vec::new(), None);
        for column in columns {
            let mut best = self.search_once(field, column, Take::Rare, &opening).await;
            // The loosest search that works today is the one that a bug is likeliest to break.
            if tests.is_empty() && best.is_ok() && opening.is_empty() {
                for take in self.looser_searches(column) {
                    if let Ok(test) = self.search_once(field, column, take, &opening).await {
                        best = Ok(test);
                        break;
                    }
                }
            }
            match best {
                Ok(test) => tests.push(test),
                Err(why) => failure = failure.or(Some(why)),
            }
        }
        if tests.is_empty() { Err(failure.unwrap_or_default()) } else { Ok(tests) }
    }

    /// Those spellings of a column's value that differ from the whole, and so would show something.
    fn looser_searches(&self, column: Option<&str>) -> Vec<Take> {
        let sample = |take| self.before.sample(column, take, None).unwrap_or_default();
        let (part, swapped) = (sample(Take::Part), sample(Take::PartInOtherCase));
        match part.value == part.shown {
            true => Vec::new(),
            false if swapped.value == part.value => vec![Take::Part],
            false => vec![Take::PartInOtherCase, Take::Part],
        }
    }

    async fn search_once(
        &mut self,
        SearchField { field, button }: &SearchField,
        column: Option<&str>,
        take: Take,
        opening: &[Step],
    ) -> Tried<Interaction> {
        let value = self.capture_value(column, take)?;
        if self.before.rows.iter().filter(|row| row.mentions(&value)).count()
            == self.before.rows.len()
        {
            return Err("its rows are too much alike to show that a search works".to_owned());
        }
        self.steps = opening.to_vec();
        self.perform(Step::fill(escaped(field.clone()), VALUE)).await?;
        match button {
            Some(button) => self.click(button).await?,
            None => self.perform(Step::press(escaped(field.clone()), "Enter")).await?,
        }
        // What the last search found may stand until this one is sent, after a pause.
        self.tab.wait_for_timers().await?;
        let assertion = Assertion::list_searched(VALUE);
        self.judge(&assertion).await?;
        // The value may also stand in a column that is searched, and do so only today.
        let now = self.list().await?;
        let is_in_its_column =
            |cell: &&e2e_assert::Cell| cell.text.to_lowercase().contains(&value.to_lowercase());
        if !now.column(column)?.iter().any(is_in_its_column) {
            return Err(format!("the search did not find the row with \"{value}\""));
        }
        let what = column.map_or("title".to_owned(), |name| format!("\"{name}\""));
        let description =
            format!("Searching for a row's {what} finds that row, and drops the others");
        Ok(self.test(&id_for("search", column.unwrap_or("title")), description, assertion))
    }

    /// Whether the page has a control that seems to filter by a column.
    pub(super) fn can_filter(&self, column: &str, controls: &[Control]) -> bool {
        let value = self.before.sample(Some(column), Take::Common, None).unwrap_or_default().value;
        self.select_box_for(column, &value, controls).is_some()
            || self.item_for(column, &value, controls).is_some()
            || !self.links_for_symbols(column, controls).is_empty()
    }

    /// Filters by a column, with a control that is on the page from the start.
    pub(super) async fn filter(&mut self, column: &str) -> Tried<Interaction> {
        let controls = self.controls().await?;
        let value = self.capture_value(Some(column), Take::Common)?;
        let has_symbols = Columns::of(&self.before).get(column).is_some_and(|it| it.has_symbols());
        if let Some(select_box) = self.select_box_for(column, &value, &controls) {
            return self.filter_by_select_box(column, select_box).await;
        }
        // The first may be "All".
        if has_symbols && let Some(link) = self.links_for_symbols(column, &controls).last() {
            self.click_on(link).await?;
            return self.symbol_test(column).await;
        }
        let item = self.item_for(column, &value, &controls).ok_or("its filter is gone")?;
        self.filter_by_item(column, &value, item).await
    }

    fn select_box_for<'c>(
        &self,
        column: &str,
        value: &str,
        controls: &'c [Control],
    ) -> Option<&'c Control> {
        let columns = Columns::of(&self.before);
        let values = columns.values(column);
        let boxes =
            || controls.iter().filter(|it| it.kind == ControlKind::Choice && it.dialog.is_none());
        let offers = |control: &Control, value: &str| {
            control.options.as_ref().is_none_or(|options| options.iter().any(|it| it == value))
        };
        let named = boxes().find(|it| {
            columns.named_by(it) == Some(column) && columns.can_be_chosen(column, value, it)
        });
        named.or_else(|| {
            // Two columns may share their values, as "Author" and "Assignee" do.
            let mut unnamed =
                boxes().filter(|it| it.options.is_some() && columns.named_by(it).is_none());
            let is_numbers = values.iter().all(|value| value.parse::<u32>().is_ok());
            unnamed.find(|it| !is_numbers && values.iter().all(|value| offers(it, value)))
        })
    }

    /// The link, tab or option for a value, if it stands among those for the column's other values.
    pub(super) fn item_for<'c>(
        &self,
        column: &str,
        value: &str,
        controls: &'c [Control],
    ) -> Option<&'c Control> {
        let values = Columns::of(&self.before).values(column);
        let is_among_others = |item: &Control| {
            let peers = || controls.iter().filter(|other| other.group == item.group);
            values.iter().filter(|value| peers().any(|peer| peer.stands_for(value))).count() > 1
        };
        // The numbers of a pager look like values too.
        let is_a_number = value.parse::<u32>().is_ok();
        let mut items =
            controls.iter().filter(|it| it.stands_for(value) && self.stays_on_the_page(it));
        items.find(|it| {
            is_among_others(it) && (!is_a_number || it.look > 0 || names_in_link(it, column))
        })
    }

    /// The links whose query names a column of icons, as `?is_active=1` does.
    fn links_for_symbols<'c>(&self, column: &str, controls: &'c [Control]) -> Vec<&'c Control> {
        let has_symbols = Columns::of(&self.before).get(column).is_some_and(|it| it.has_symbols());
        let links = controls
            .iter()
            .filter(|it| has_symbols && it.column.is_none() && names_in_link(it, column));
        links.filter(|it| self.stays_on_the_page(it)).take(MOST_OPTIONS).collect()
    }

    pub(super) async fn filter_by_select_box(
        &mut self,
        column: &str,
        select_box: &Control,
    ) -> Tried<Interaction> {
        let (target, button) =
            (escaped(self.target_of(select_box).await?), self.apply_button(select_box).await);
        if !Columns::of(&self.before).get(column).is_some_and(|it| it.has_symbols()) {
            self.perform(Step::select(target, VALUE)).await?;
            return self.apply_filter(column, button).await;
        }
        let (opening, mut outcome) = (self.steps.clone(), Err(String::new()));
        for nth in 0..MOST_OPTIONS {
            self.steps.clone_from(&opening);
            self.perform(Step::pick(target.clone(), nth)).await?;
            if let Some(button) = &button {
                self.click(button).await?;
            }
            outcome = self.symbol_test(column).await;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    pub(super) async fn filter_by_item(
        &mut self,
        column: &str,
        value: &str,
        item: &Control,
    ) -> Tried<Interaction> {
        let target = item.target_by(self.tab.session, "valueControlTarget", &[value, VALUE]).await;
        self.perform(Step::click(target.ok_or("a control cannot be told from its neighbours")?))
            .await?;
        // The button may be enabled only now. After a link there is none.
        let button = self.apply_button(item).await;
        self.apply_filter(column, button).await
    }

    /// Clicks the button, unless choosing the value was enough.
    async fn apply_filter(&mut self, column: &str, button: Option<Target>) -> Tried<Interaction> {
        let assertion = Assertion::list_filtered(None, escape_template(column), VALUE);
        if let Some(button) = button
            && self.judge(&assertion).await.is_err()
        {
            self.click(&button).await?;
        }
        self.check(&assertion).await?;
        Ok(self.filter_test(column, assertion))
    }

    /// An option's words are not those of an icon or a switch, so the test expects what every row shows now.
    async fn symbol_test(&mut self, column: &str) -> Tried<Interaction> {
        self.tab.wait_for_timers().await?;
        let now = self.list().await?;
        let shown =
            now.column(Some(column))?.first().ok_or("the filter left no rows")?.text.clone();
        self.capture_row(None)?;
        let assertion =
            Assertion::list_filtered(None, escape_template(column), escape_template(&shown));
        self.judge(&assertion).await?;
        Ok(self.filter_test(column, assertion))
    }

    fn filter_test(&self, column: &str, assertion: Assertion) -> Interaction {
        let description = format!("Filtering by \"{column}\" leaves only the rows with that value");
        self.test(&id_for("filter", column), description, assertion)
    }
}

/// Whether a link adds a query field that is named after a column.
fn names_in_link(control: &Control, column: &str) -> bool {
    let own = control.document.as_ref().map(fields_of).unwrap_or_default();
    let fields = control.link.as_ref().map(fields_of).unwrap_or_default();
    fields.keys().any(|name| !own.contains_key(name) && is_similar_name(name, column))
}
