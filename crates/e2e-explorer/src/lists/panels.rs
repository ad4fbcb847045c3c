//! Searches and filters whose fields a person must bring up first: open a panel or a menu, choose a
//! column there, and then give its value.

use e2e_config::{Interaction, Step, Take, Target, escape_template};
use e2e_vocabulary::List as Words;

use super::columns::{Columns, is_same_name, is_similar_name};
use super::controls::{Control, ControlKind};
use super::narrowing::SearchField;
use super::task::{Operation, Task};
use super::trial::{Trial, TrialResult, Tried};
use crate::assertions::escaped;

/// How many controls are used before the one that takes the value.
const MOST_STEPS: usize = 3;

/// A control that brings up fields for a search or a filter.
#[derive(Debug, Clone)]
pub(super) struct Panel {
    pub(super) opener: Target,
    pub(super) is_a_select_box: bool,
    /// The column in whose header it stands.
    pub(super) column: Option<String>,
    pub(super) operation: Operation,
    /// The columns that earlier tasks have tried in it.
    pub(super) used: Vec<String>,
}

impl Trial<'_> {
    /// Tries a panel with one column. The next column becomes a further task.
    pub(super) async fn use_panel(&mut self, panel: &Panel) -> TrialResult {
        let mut column = panel.column.clone();
        let mut result = TrialResult::of(Box::pin(self.follow_panel(panel, &mut column)).await);
        let used = Vec::from_iter(panel.used.iter().chain(&column).cloned());
        let has_more = used.len() < Columns::of(&self.before).suited_to(panel.operation).len();
        if column != panel.column && has_more {
            result.tasks.push(Task::Panel(Panel { used, ..panel.clone() }));
        }
        result
    }

    /// Follows a panel's controls to a field for a value, and sets `column` to the one that it is for.
    async fn follow_panel(
        &mut self,
        panel: &Panel,
        column: &mut Option<String>,
    ) -> Tried<Vec<Interaction>> {
        let (opener, operation, list) = (&panel.opener, panel.operation, self.before.clone());
        let columns = Columns::of(&list);
        let mut wanted = columns.suited_to(operation);
        wanted.retain(|name| panel.used.iter().all(|used| used != name));
        let at_first = self.controls().await?;
        if panel.is_a_select_box {
            let select_box = self.control_at(opener, &at_first).await?;
            *column = Some(self.choose_column(select_box, &wanted).await?);
        } else {
            self.click(opener).await?;
        }
        for _ in 0..MOST_STEPS {
            let mut offered = self.all_controls_after_a_step().await?;
            offered.retain(|control| control.look > 0);
            // What came up last is the likeliest to be next, and in a row of fields the value is last.
            offered.sort_by_key(|control| control.look);
            offered.reverse();
            if let Some(column) = column.as_deref() {
                return self.give_value(column, &offered, operation).await;
            }
            for name in &wanted {
                let is_for_it = |field: &&Control| {
                    let is_a_choice = field.kind == ControlKind::Choice;
                    field.is_a_field()
                        && columns.named_by(field) == Some(name)
                        && is_a_choice == (operation == Operation::Filter)
                };
                if let Some(field) = offered.iter().find(is_for_it) {
                    *column = Some((*name).to_owned());
                    return self.give_value(name, std::slice::from_ref(field), operation).await;
                }
                let value = list.sample(Some(name), Take::Common, None).unwrap_or_default().value;
                if operation == Operation::Filter && self.item_for(name, &value, &offered).is_some()
                {
                    *column = Some((*name).to_owned());
                    return self.give_value(name, &offered, operation).await;
                }
            }
            offered.reverse();
            if let Some((name, item)) = item_for_a_column(&offered, &wanted) {
                self.click_on(item).await?;
                *column = Some(name.to_owned());
            } else if let Some(chooser) = offered.iter().find(|it| chooses_a_column(it, &wanted)) {
                *column = Some(self.choose_column(chooser, &wanted).await?);
            } else if let Some(field) =
                offered.iter().find(|it| it.is_search && operation == Operation::Search)
            {
                let field = SearchField {
                    field: self.target_of(field).await?,
                    button: self.apply_button(field).await,
                };
                return self.search_columns(&field, None).await;
            } else {
                let adds = |it: &&Control| {
                    it.look + 1 == self.looks
                        && it.is_clickable()
                        && it.says(Words::AddFilterLabels)
                };
                let adder =
                    offered.iter().find(adds).ok_or("it brought up no field for a column")?;
                self.click_on(adder).await?;
            }
        }
        Err("it brought up no field for a column".to_owned())
    }

    /// The control that a target of an earlier look stands for.
    pub(super) async fn control_at<'c>(
        &self,
        target: &Target,
        controls: &'c [Control],
    ) -> Tried<&'c Control> {
        for control in controls.iter().filter(|it| it.is_a_field()) {
            if self.target_of(control).await.as_ref() == Ok(target) {
                return Ok(control);
            }
        }
        Err(format!("{target} is gone"))
    }

    /// Chooses the first of these columns that a select box offers, and returns it.
    pub(super) async fn choose_column(
        &mut self,
        select_box: &Control,
        wanted: &[&str],
    ) -> Tried<String> {
        let target = escaped(self.target_of(select_box).await?);
        let (name, option) = match &select_box.options {
            Some(options) => wanted.iter().find_map(|name| {
                Some((*name, options.iter().find(|it| is_same_name(it, name))?.as_str()))
            }),
            None => wanted.first().map(|name| (*name, *name)),
        }
        .ok_or("it offers none of the list's columns")?;
        self.perform(Step::select(target, escape_template(option))).await?;
        Ok(name.to_owned())
    }

    /// Enters a value of a column into the first of these controls that can take it.
    async fn give_value(
        &mut self,
        column: &str,
        offered: &[Control],
        operation: Operation,
    ) -> Tried<Vec<Interaction>> {
        if operation == Operation::Filter {
            let value = self.capture_value(Some(column), Take::Common)?;
            if let Some(item) = self.item_for(column, &value, offered) {
                return Ok(vec![self.filter_by_item(column, &value, item).await?]);
            }
            let takes_it = |field: &&Control| {
                field.is_a_field() && Columns::of(&self.before).can_be_chosen(column, &value, field)
            };
            if let Some(field) =
                offered.iter().find(takes_it).filter(|it| it.kind == ControlKind::Choice)
            {
                return Ok(vec![self.filter_by_select_box(column, field).await?]);
            }
        }
        let field = offered
            .iter()
            .find(|it| it.kind == ControlKind::Text)
            .ok_or("it brought up no field for a value")?;
        let field = SearchField {
            field: self.target_of(field).await?,
            button: self.apply_button(field).await,
        };
        let mut tests = self.search_columns(&field, Some(column)).await?;
        for test in &mut tests {
            test.id = test.id.replacen("search", "filter", 1);
            test.description = Some(format!(
                "Filtering by a row's \"{column}\" keeps that row, and drops the others"
            ));
        }
        Ok(tests)
    }
}

/// The item of a menu that is named after the first of these columns that has one.
pub(super) fn item_for_a_column<'c, 'n>(
    offered: &'c [Control],
    wanted: &[&'n str],
) -> Option<(&'n str, &'c Control)> {
    let items = || offered.iter().filter(|it| it.is_clickable() && it.column.is_none());
    let by = |is_named: fn(&str, &str) -> bool| {
        wanted.iter().find_map(|name| Some((*name, items().find(|it| is_named(it.words(), name))?)))
    };
    by(is_same_name).or_else(|| by(is_similar_name))
}

/// Whether a select box offers columns, as far as can be told before a drawn one is opened.
pub(super) fn chooses_a_column(control: &Control, wanted: &[&str]) -> bool {
    let is_a_column = |option: &String| wanted.iter().any(|name| is_same_name(option, name));
    control.kind == ControlKind::Choice
        && control
            .options
            .as_ref()
            .map_or(control.says(Words::ColumnChoosers), |it| it.iter().any(is_a_column))
}
