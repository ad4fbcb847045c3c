//! Fills a form field by field, and notes what each holds when it is saved.

use std::collections::BTreeSet;

use e2e_config::{Step, escape_template};

use super::comparing::is_spelled_otherwise;
use super::flow_tab::{Access, FlowResult, FlowTab};
use super::kind::Kind;
use super::values::{Input, Stage, inputs, is_sensitive, is_wanted_choice};
use super::view::{FieldKind, Form, FormField};
use crate::names::slug;
use crate::recorder::StepReport;

/// Of a form's lists of child records, this many get a row.
const MOST_ROWS: usize = 2;
const MOST_FOLDS: usize = 6;

/// What a field held when its form was saved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Held {
    /// A template for its text, or for that of its chosen option.
    Text(String),
    /// The same, for a value that only the form is sure to show so, such as several choices.
    InForm(String),
    /// A template for the name of its file, without the ending.
    File(String),
    Toggle(bool),
    Radio(usize),
}

/// The fields of a record by their labels, in the order in which they were filled.
#[derive(Debug, Clone, Default)]
pub(super) struct Record(pub(super) Vec<(String, Held)>);

impl Record {
    pub(super) fn set(&mut self, label: &str, held: Held) {
        match self.0.iter_mut().find(|(known, _)| known == label) {
            Some((_, old)) => *old = held,
            None => self.0.push((label.to_owned(), held)),
        }
    }

    pub(super) fn text_of(&self, label: &str) -> Option<&String> {
        self.0.iter().find_map(|(known, held)| match held {
            Held::Text(text) if known == label => Some(text),
            _ => None,
        })
    }

    pub(super) fn texts(&self) -> Vec<String> {
        self.0.iter().filter_map(|(label, _)| self.text_of(label).cloned()).collect()
    }
}

impl FlowTab<'_> {
    /// Fills the fields of the open form that `is_wanted` accepts, and returns the form as it is then.
    pub(super) async fn fill(
        &mut self,
        kind: &Kind,
        form: Form,
        stage: Stage,
        is_wanted: &(dyn Fn(&FormField) -> bool + Sync),
        record: &mut Record,
    ) -> FlowResult<Form> {
        let mut form = self.unfold(form).await?;
        if stage == Stage::Create && self.lessons.allows_extras() {
            form = self.add_rows(form).await?;
        }
        let mut done = BTreeSet::new();
        loop {
            self.check_cancelled()?;
            // Choices come first, since they may redraw the form, fill other fields or bring up more.
            let is_typed = |it: &&FormField| matches!(it.kind, FieldKind::Text | FieldKind::Long);
            let left = form.fields.iter().filter(|it| is_wanted(it) && !done.contains(&it.label));
            let Some(field) = left.min_by_key(|it| (it.is_in_row, is_typed(it))).cloned() else {
                break;
            };
            done.insert(field.label.clone());
            form = Box::pin(self.fill_field(kind, &field, form, stage, record)).await?;
        }
        let form = self.same_form(&form, "").await?;
        for (place, field) in form.fields.iter().enumerate() {
            if done.contains(&field.label) {
                self.note_value(field, place, stage, record).await?;
            }
        }
        Ok(form)
    }

    /// Opens the parts of a form that are folded away.
    pub(super) async fn unfold(&mut self, mut form: Form) -> FlowResult<Form> {
        for fold in form.folds.clone().iter().take(MOST_FOLDS) {
            if self.click(fold.target.as_ref(), Access::Read).await.is_ok() {
                form = self.same_form(&form, "").await?;
            }
        }
        Ok(form)
    }

    async fn add_rows(&mut self, mut form: Form) -> FlowResult<Form> {
        for adder in form.row_adders.clone().iter().take(MOST_ROWS) {
            if is_sensitive(&adder.words) || self.lessons.of(&adder.words).is_given_up {
                continue;
            }
            let Ok(clicked) = self.click(adder.target.as_ref(), Access::Read).await else {
                continue;
            };
            if !clicked.blocked.is_empty() {
                return Err(self.lessons.give_up(&adder.words, "it writes at once"));
            }
            form = self.same_form(&form, &adder.words).await?;
        }
        Ok(form)
    }

    /// The form as it is now. If it is gone, or another has opened over it, the control with this label is given up.
    pub(super) async fn same_form(&mut self, before: &Form, label: &str) -> FlowResult<Form> {
        let is_same = |form: &Form| {
            let kept = before.fields.iter().filter(|field| form.field(&field.label).is_some());
            kept.count() * 2 > before.fields.len()
        };
        match self.view().await?.form.filter(is_same) {
            Some(form) => Ok(form),
            None if label.is_empty() => Err("the form closed while it was filled".to_owned()),
            None => Err(self.lessons.give_up(label, "it leads away from the form")),
        }
    }

    /// Gives a field the first of its inputs that it takes.
    async fn fill_field(
        &mut self,
        kind: &Kind,
        field: &FormField,
        mut form: Form,
        stage: Stage,
        record: &mut Record,
    ) -> FlowResult<Form> {
        let lesson = self.lessons.of(&field.label);
        let inputs = inputs(field, &form, kind, stage, &self.lessons);
        self.lessons.has_upload |= field.kind == FieldKind::File && inputs.is_empty();
        let (start, mut has_options, mut why) = (self.position(), true, String::new());
        for (at, input) in inputs.iter().enumerate().skip(lesson.first) {
            let is_a_pick = matches!(input, Input::Pick { .. });
            if is_a_pick && !has_options {
                continue;
            }
            // Each input replaces the last, so the test needs only the one that stays.
            if !field.is_multiple {
                self.take_from(start);
            }
            let entered = self.enter(field, input, stage).await;
            // A plain text changes nothing else, and looking costs time.
            if entered.is_err() || !matches!(input, Input::Text(_)) {
                form = self.after_entering(field, input, &form, entered.is_ok()).await?;
            }
            let held = match entered {
                Err(failure) if matches!(input, Input::Option(_)) => return Err(failure),
                Err(failure) if failure.contains(e2e_browser::ActionError::TEXT_NOT_TAKEN) => {
                    why = failure;
                    continue;
                }
                Err(failure) => {
                    (has_options, why) = (false, failure);
                    if is_a_pick { continue } else { break }
                }
                Ok(held) => held,
            };
            let now = form.field(&field.label).unwrap_or(field).clone();
            let is_taken = match input {
                Input::Date(typed) => shows_date(typed, &now.value),
                Input::Pick { .. } => is_wanted_choice(field, &now, kind),
                _ => true,
            };
            if is_taken {
                // A save that keeps only one of several choices is noticed only with two.
                if now.is_multiple && is_a_pick && stage == Stage::Create && now.shown.is_none() {
                    let is_done = self.enter(&now, input, stage).await.is_ok();
                    form = self.after_entering(&now, input, &form, is_done).await?;
                }
                record.0.retain(|(label, _)| *label != field.label || held.is_some());
                held.into_iter().for_each(|held| record.set(&field.label, held));
                self.lessons.note_used(field, at, input);
                return Ok(form);
            }
        }
        let now = form.field(&field.label).unwrap_or(field).clone();
        if now.value != field.value && field.kind == FieldKind::Choice && field.has_value() {
            // No state was found in which the list would show the record.
            self.enter(&now, &Input::Option(escape_template(&field.value)), stage).await?;
        }
        self.take_from(start);
        if stage == Stage::Create && !inputs.is_empty() && !now.has_value() {
            self.lessons.note_unfilled(&field.label, &why);
        }
        Ok(form)
    }

    /// Notes what the filled form shows in a field, where that is not simply what was typed.
    async fn note_value(
        &mut self,
        field: &FormField,
        place: usize,
        stage: Stage,
        record: &mut Record,
    ) -> FlowResult<()> {
        let known = record.0.iter().find(|(label, _)| *label == field.label).map(|it| it.1.clone());
        match (field.kind, known) {
            // A widget may round a number or spell a date in its own way.
            (FieldKind::Text, Some(Held::Text(typed) | Held::InForm(typed)))
                if !typed.contains("${") && typed != field.value =>
            {
                record.set(&field.label, held_text(field, escape_template(&field.value)));
            }
            // What keeps its default must come back too. An option that is not ticked may be gone tomorrow.
            (FieldKind::Toggle, None) if field.place_in_group.is_none_or(|at| at == 0) => {
                record.set(&field.label, Held::Toggle(field.checked));
            }
            (FieldKind::Radio, None) => {
                let checked = field.options.iter().position(|option| option.checked);
                checked.into_iter().for_each(|at| record.set(&field.label, Held::Radio(at)));
            }
            // The options are the site's records of the day, so the test reads what it has chosen.
            (
                FieldKind::Choice | FieldKind::Calendar | FieldKind::Chooser | FieldKind::Text,
                known,
            ) if field.has_value() && field.shown.is_none() => {
                let is_picked = self.lessons.of(&field.label).is_picked;
                let follows_a_pick = field.place_in_range.is_some() && known.is_none();
                let is_read = match field.kind {
                    FieldKind::Text => known.is_none() && (is_picked || follows_a_pick),
                    _ => known.is_none() || field.kind == FieldKind::Calendar,
                };
                if is_read && field.target.is_some() {
                    let template = self.capture(field, &format!("{}", place + 1), stage).await?;
                    let held = match is_picked {
                        true => held_text(field, template),
                        false => Held::InForm(template),
                    };
                    record.set(&field.label, held);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Has the test read a field, and returns the template for what it has read. `suffix` is for a label that gives no name.
    pub(super) async fn capture(
        &mut self,
        field: &FormField,
        suffix: &str,
        stage: Stage,
    ) -> FlowResult<String> {
        let target = field.target.as_ref().ok_or("the field cannot be named")?;
        let noun = Some(slug(&field.label)).filter(|noun| !noun.is_empty());
        let prefix = if stage == Stage::Edit { "new" } else { "chosen" };
        let name = format!("{prefix}-{}", noun.as_deref().unwrap_or(suffix));
        self.perform(Step::capture(name.clone(), self.template(target)), Access::Write).await?;
        Ok(format!("${{vars.{name}}}"))
    }

    /// Sends a form, with every switch that would notify someone turned off.
    pub(super) async fn save(&mut self, form: &Form) -> FlowResult<StepReport> {
        for field in form.fields.iter().filter(|field| field.checked && field.is_sending_switch()) {
            let turned_off = self.enter(field, &Input::Toggle(false), Stage::Edit).await;
            turned_off
                .map_err(|why| format!("\"{}\" could not be turned off: {why}", field.label))?;
        }
        self.click(form.save.as_ref(), Access::Write).await
    }
}

pub(super) fn held_text(field: &FormField, template: String) -> Held {
    if field.is_multiple || field.is_in_row { Held::InForm(template) } else { Held::Text(template) }
}

/// Whether a picker has taken a date. One for days drops the time, and one for moments adds it.
pub(super) fn shows_date(typed: &str, shown: &str) -> bool {
    let day = |text: &str| text.split(' ').next().unwrap_or_default().to_owned();
    typed == shown
        || is_spelled_otherwise(typed, shown)
        || is_spelled_otherwise(&day(typed), &day(shown))
}
