//! The tests that sort a list, by a column's header or through a menu or a dialog.

use e2e_assert::{List, is_in_order};
use e2e_config::{Assertion, Interaction, SortOrder, Step, Target, ValueKind, escape_template};
use e2e_vocabulary::List as Words;

use super::columns::{Columns, id_for, is_similar_name};
use super::controls::{Control, ControlKind};
use super::panels::{chooses_a_column, item_for_a_column};
use super::task::Task;
use super::trial::{Trial, TrialResult, Tried};
use crate::assertions::escaped;

/// A menu gets this many tasks even with one column, for its directions and its orders by age.
const FEWEST_TASKS: usize = 3;
const ORDERS: [SortOrder; 2] = [SortOrder::Ascending, SortOrder::Descending];

impl Trial<'_> {
    /// Sorts by a column in both directions. A list that ignores it can be in only one of them.
    pub(super) async fn sort_by_header(&mut self, column: &str) -> Tried<Interaction> {
        self.click_header(column, None).await?;
        let mut first = self.order_of(Some(column)).await;
        // A column that was sorted already may go back to no order before it starts again.
        if first.is_err() && !orders_of(&self.before, Some(column))?.is_empty() {
            self.steps.push(Step::settle());
            self.click_header(column, None).await?;
            first = self.order_of(Some(column)).await;
        }
        let first = first?;
        let halfway = self.steps.len();
        self.click_header(column, first).await?;
        let second = self.order_of(Some(column)).await;
        let (first, second) = match (first, second) {
            (Some(one), Ok(other)) if other != Some(one) => (one, Some(opposite(one))),
            (None, Ok(Some(other))) => (opposite(other), Some(other)),
            (Some(one), _) if !orders_of(&self.before, Some(column))?.contains(&one) => (one, None),
            _ => return Err(format!("a click on \"{column}\" does not change the order")),
        };
        match second {
            Some(_) => {
                let expect = Step::expect(vec![self.sorted(Some(column), first)]);
                self.steps.insert(halfway, expect);
            }
            None => self.steps.truncate(halfway),
        }
        Ok(self.sort_test(Some(column), second.unwrap_or(first), second.is_some()))
    }

    /// Clicks a header and, if that opens a menu, a direction other than `current`.
    async fn click_header(&mut self, column: &str, current: Option<SortOrder>) -> Tried<()> {
        let controls = self.controls().await?;
        let is_its_sorter =
            |it: &&Control| it.kind == ControlKind::Sorter && it.column.as_deref() == Some(column);
        let sorter = controls.iter().find(is_its_sorter).ok_or("its header is gone")?;
        let rows = self.list().await?;
        self.click_on(sorter).await?;
        if self.list().await? == rows {
            let order = current.map_or(SortOrder::Ascending, opposite);
            let menu = self.new_controls().await?;
            if let Some(item) = menu
                .iter()
                .find(|it| it.is_clickable() && it.column.is_none() && it.says(words_for(order)))
            {
                self.click_on(item).await?;
            }
        }
        Ok(())
    }

    /// Tries a menu with the column after those that are `used`. The next becomes a further task.
    pub(super) async fn use_sort_menu(
        &mut self,
        opener: &Target,
        is_a_select_box: bool,
        used: usize,
    ) -> TrialResult {
        let tried = Box::pin(self.sort_by_menu(opener, is_a_select_box, used)).await;
        let mut result = TrialResult::of(tried.map(|test| vec![test]));
        if used + 1 < Columns::of(&self.before).to_sort(|_| true).len().max(FEWEST_TASKS) {
            result.tasks.push(Task::SortMenu {
                opener: opener.clone(),
                is_a_select_box,
                used: used + 1,
            });
        }
        result
    }

    /// Chooses a column in a menu, a dialog or a select box. A list with no columns is sorted by its titles.
    async fn sort_by_menu(
        &mut self,
        opener: &Target,
        is_a_select_box: bool,
        used: usize,
    ) -> Tried<Interaction> {
        let list = self.before.clone();
        let mut wanted = Columns::of(&list).to_sort(|_| true);
        // Only an order that the list does not have yet can show that sorting works.
        wanted.sort_by_key(|name| orders_of(&list, Some(name)).is_ok_and(|it| !it.is_empty()));
        let turn = used % wanted.len().max(1);
        wanted.rotate_left(turn);
        // The tasks take turns, so that both directions are tested.
        let prefers_descending = used % 2 == 1;
        let at_first = self.controls().await?;
        let offered = match is_a_select_box {
            true => vec![self.control_at(opener, &at_first).await?.clone()],
            false => {
                self.click(opener).await?;
                self.new_controls().await?
            }
        };
        let (column, control) = self.choose_order(&offered, &wanted, used).await?;
        let column = column.as_deref();
        let earlier = orders_of(&list, column)?;
        let mut order = self.order_of(column).await.unwrap_or_default();
        if prefers_descending || order.is_none_or(|order| earlier.contains(&order)) {
            let mut others = ORDERS.into_iter().filter(|order| !earlier.contains(order));
            let other = if prefers_descending { others.next_back() } else { others.next() };
            self.choose_direction(other.unwrap_or(SortOrder::Descending)).await?;
            if let Some(button) = self.apply_button(control).await {
                self.click(&button).await?;
            }
            order = self.order_of(column).await?;
        }
        match order.filter(|order| !earlier.contains(order)) {
            Some(order) => Ok(self.sort_test(column, order, false)),
            None => Err("choosing an order did not change the list's".to_owned()),
        }
    }

    /// Returns the column that was chosen, and the control that was used.
    async fn choose_order<'c>(
        &mut self,
        offered: &'c [Control],
        wanted: &[&str],
        used: usize,
    ) -> Tried<(Option<String>, &'c Control)> {
        if let Some((name, item)) = item_for_a_column(offered, wanted) {
            self.click_on(item).await?;
            return Ok((Some(name.to_owned()), item));
        }
        let is_drawn = |it: &&Control| {
            it.kind == ControlKind::Choice && it.options.is_none() && !wanted.is_empty()
        };
        let chooser = offered.iter().find(|it| chooses_a_column(it, wanted));
        if let Some(chooser) = chooser.or(offered.iter().find(is_drawn)) {
            return Ok((Some(self.choose_column(chooser, wanted).await?), chooser));
        }
        // An option may name a column and a direction, as "Price: low to high" does.
        let column_of = |words: &str| match wanted.iter().find(|it| is_similar_name(it, words)) {
            Some(name) => Some(Some((*name).to_owned())),
            None if !self.before.columns.is_empty() => None,
            None if Words::AgeOrders.matches(words) => {
                wanted.first().map(|it| Some((*it).to_owned()))
            }
            None => Words::NameOrders.matches(words).then_some(None),
        };
        // Cards have one order in each item, so each task takes the next.
        let items = offered.iter().filter(|it| it.is_a_field() || column_of(it.words()).is_some());
        let passed = if self.before.columns.is_empty() {
            used.min(items.clone().count().saturating_sub(1))
        } else {
            0
        };
        for control in items.skip(passed) {
            let option = control.options.iter().flatten().find_map(|it| Some((column_of(it)?, it)));
            if let Some((column, option)) = option {
                let target = escaped(self.target_of(control).await?);
                self.perform(Step::select(target, escape_template(option))).await?;
                return Ok((column, control));
            }
            if let Some(column) = column_of(control.words()).filter(|_| control.is_clickable()) {
                self.click_on(control).await?;
                return Ok((column, control));
            }
        }
        Err("it offers no order by a name, a number or a date of the list".to_owned())
    }

    /// Chooses a direction, if the page offers one.
    async fn choose_direction(&mut self, order: SortOrder) -> Tried<()> {
        let words = words_for(order);
        for control in self.controls().await?.iter().filter(|it| it.column.is_none()) {
            if let Some(option) = control.options.iter().flatten().find(|it| words.matches(it)) {
                let target = escaped(self.target_of(control).await?);
                return self.perform(Step::select(target, escape_template(option))).await;
            }
            if control.look > 0 && control.is_clickable() && control.says(words) {
                return self.click_on(control).await;
            }
        }
        Ok(())
    }

    /// The order that a column is in now. `None` if its values are all the same.
    async fn order_of(&mut self, column: Option<&str>) -> Tried<Option<SortOrder>> {
        let mut orders = orders_of(&self.list().await?, column)?;
        if orders.is_empty() {
            self.tab.wait_for_timers().await?;
            orders = orders_of(&self.list().await?, column)?;
        }
        match orders[..] {
            [] => Err(format!("the list is then in no order of \"{}\"", column.unwrap_or("title"))),
            [only] => Ok(Some(only)),
            _ => Ok(None),
        }
    }

    fn sorted(&self, column: Option<&str>, order: SortOrder) -> Assertion {
        let assertion =
            Assertion::list_sorted(self.rows_in_a_test(), column.map(escape_template), order);
        let kind = column.and_then(|name| Some(Columns::of(&self.before).get(name)?.kind));
        match kind {
            Some(ValueKind::Number | ValueKind::Date) => assertion,
            _ => assertion.sorted_as_text(),
        }
    }

    fn sort_test(&self, column: Option<&str>, order: SortOrder, is_both_ways: bool) -> Interaction {
        let name = column.unwrap_or("title");
        let how = if is_both_ways {
            "in both directions".to_owned()
        } else {
            format!("in {order} order")
        };
        let description = format!("Sorting by \"{name}\" puts the rows {how}");
        self.test(&id_for("sort", name), description, self.sorted(column, order))
    }
}

fn orders_of(list: &List, column: Option<&str>) -> Tried<Vec<SortOrder>> {
    let cells = list.column(column)?;
    Ok(ORDERS.into_iter().filter(|order| is_in_order(&cells, *order)).collect())
}

fn opposite(order: SortOrder) -> SortOrder {
    if order == SortOrder::Ascending { SortOrder::Descending } else { SortOrder::Ascending }
}

fn words_for(order: SortOrder) -> Words {
    if order == SortOrder::Ascending { Words::AscendingLabels } else { Words::DescendingLabels }
}
