//! Loads the record afresh and compares it, after it was made and after each of its edits.

use e2e_config::Step;

use super::filling::{Held, Record};
use super::flow::Flow;
use super::flow_tab::{Access, FlowResult};
use super::values::{Stage, holds_a_marker};
use super::view::{FieldKind, Form, FormField};

/// Of the choices that no step makes, this many are watched.
const MOST_DEFAULTS: usize = 4;
/// How often a change of all fields is sent, each time with fewer of them.
const MOST_EDITS: usize = 3;

impl Flow<'_> {
    pub(super) async fn read_and_edit(&mut self) -> FlowResult<()> {
        let (form, differing) = Box::pin(self.reopen(true)).await?;
        self.stop_comparing(&differing, "created");
        self.checks.push("loads it afresh and compares each value");
        self.note_defaults(&form).await?;
        let form = Box::pin(self.send_empty_field(form)).await?;
        let mut form = Box::pin(self.change_all(form)).await?;
        let (start, before) = (self.tab.position(), self.record.clone());
        let lessons = self.tab.lessons.clone();
        // A field that is not marked as required may be so all the same.
        for may_empty in [true, false] {
            let Err(why) = Box::pin(self.change_a_part(form, may_empty)).await else { break };
            (self.record, self.tab.lessons) = (before.clone(), lessons.clone());
            let reopened = if may_empty { Box::pin(self.reopen(false)).await.ok() } else { None };
            self.tab.take_from(start);
            let Some((reopened, _)) = reopened else {
                self.gaps.push(format!("an edit of only some fields is not tested: {why}"));
                break;
            };
            form = reopened;
        }
        Ok(())
    }

    /// Loads the record afresh, and has the test compare its values: with `everywhere`, also in its
    /// row and on its page. Returns the labels of those that differ in its form.
    pub(super) async fn reopen(&mut self, everywhere: bool) -> FlowResult<(Form, Vec<String>)> {
        self.tab.check_cancelled()?;
        let shown = if everywhere { self.record.clone() } else { Record::default() };
        let form = Box::pin(self.tab.open_form(&mut self.kind, &shown)).await?;
        let form = self.tab.unfold(form).await?;
        let differing = self.tab.compare(&form, &self.record);
        Ok((form, differing))
    }

    fn stop_comparing(&mut self, differing: &[String], when: &str) {
        self.record.0.retain(|(label, _)| !differing.contains(label));
        let gap =
            |label| format!("\"{label}\" does not come back as it was {when}, and is not compared");
        self.gaps.extend(differing.iter().map(gap));
    }

    /// Adds to the record the choices that were left at their defaults, which an edit must keep too.
    async fn note_defaults(&mut self, form: &Form) -> FlowResult<()> {
        let is_a_default = |field: &&FormField| {
            field.kind == FieldKind::Choice
                && field.has_value()
                && self.labels.contains(&field.label)
                && self.record.0.iter().all(|(label, _)| *label != field.label)
        };
        let defaults = Vec::from_iter(form.fields.iter().filter(is_a_default).take(MOST_DEFAULTS));
        for (at, field) in defaults.into_iter().enumerate() {
            let Some(target) = &field.target else { continue };
            let name = format!("default-{}", at + 1);
            let capture = Step::capture(name.clone(), self.tab.template(target));
            self.tab.perform(capture, Access::Read).await?;
            self.record.set(&field.label, Held::Text(format!("${{vars.{name}}}")));
        }
        Ok(())
    }

    /// Changes every field, and returns the form as it is loaded afterwards.
    async fn change_all(&mut self, mut form: Form) -> FlowResult<Form> {
        let (start, before) = (self.tab.position(), self.record.clone());
        let (mut why, mut spared, mut only_texts) = (String::new(), Vec::new(), false);
        for _ in 0..MOST_EDITS {
            let lessons = self.tab.lessons.clone();
            // A field that only the form for editing has may make another record, such as a comment.
            let is_wanted = |field: &FormField| {
                self.labels.contains(&field.label)
                    && !spared.contains(&field.label)
                    && (!only_texts || holds_a_marker(field))
            };
            let filled =
                self.tab.fill(&self.kind, form, Stage::Edit, &is_wanted, &mut self.record).await?;
            let refused = self.send(filled).await?;
            let differing;
            (form, differing) = Box::pin(self.reopen(true)).await?;
            let mut changed = self.record.0.iter().filter(|entry| !before.0.contains(entry));
            if changed.any(|(label, _)| !differing.contains(label) && form.field(label).is_some()) {
                self.stop_comparing(&differing, "edited");
                self.checks.push("edits it and compares again");
                return Ok(form);
            }
            why = reason_for(refused.as_ref());
            self.tab.take_from(start);
            (self.record, self.tab.lessons) = (before.clone(), lessons);
            // The fields that are blamed keep their values. With none, a change of only the texts may be accepted.
            let blamed = Vec::from_iter(
                refused.iter().flat_map(Form::blamed).map(|(field, _)| field.label.clone()),
            );
            if only_texts {
                break;
            }
            only_texts = blamed.is_empty() || !spared.is_empty();
            spared.extend(blamed);
        }
        Err(why)
    }

    /// Empties two optional fields or, with none, changes one field. The others must keep their
    /// values, and a unique one must not be refused as its own duplicate.
    async fn change_a_part(&mut self, form: Form, may_empty: bool) -> FlowResult<()> {
        let before = self.record.clone();
        let texts = Vec::from_iter(form.fields.iter().filter(|it| self.can_be_emptied(it, &form)));
        let optional = texts.iter().filter(|field| !field.required);
        let mut emptied = Vec::from_iter(
            [FieldKind::Text, FieldKind::Long]
                .into_iter()
                .filter_map(|kind| optional.clone().rfind(|field| field.kind == kind)),
        );
        emptied.retain(|field| may_empty && !field.is_bare);
        for field in &emptied {
            self.empty(field).await?;
            self.record.set(&field.label, Held::Text(String::new()));
        }
        let check = match emptied.is_empty() {
            true => {
                let is_set = |it: &&FormField| before.0.iter().any(|(label, _)| *label == it.label);
                let mut others = form.fields.iter().filter(|it| it.label != self.name_label);
                let Some(last) = texts.last().copied().or(others.rfind(is_set)) else {
                    return Ok(());
                };
                let is_wanted = |field: &FormField| field.label == last.label;
                let (form, record) = (form.clone(), &mut self.record);
                self.tab.fill(&self.kind, form, Stage::Create, &is_wanted, record).await?;
                "changes one field and sees the others kept"
            }
            false => "empties optional fields and sees the others kept",
        };
        let refused = self.send(form).await?;
        let (_, differing) = Box::pin(self.reopen(false)).await?;
        let mut changed = self.record.0.iter().filter(|entry| !before.0.contains(entry));
        if changed.all(|(label, _)| differing.contains(label)) {
            return Err(reason_for(refused.as_ref()));
        }
        self.stop_comparing(&differing, "after an edit of some fields");
        self.checks.push(check);
        Ok(())
    }

    /// Saves an edited form, from its last page. Returns the form that is shown then.
    async fn send(&mut self, form: Form) -> FlowResult<Option<Form>> {
        let last = Box::pin(self.through_pages(form, None)).await?;
        self.tab.save(&last).await?;
        Ok(self.tab.view().await?.form)
    }

    /// Whether a field holds a text of ours, without which the record is still found.
    pub(super) fn can_be_emptied(&self, field: &FormField, form: &Form) -> bool {
        let name = form.field(&self.name_label);
        let is_found_by_name = name.is_some_and(|name| self.kind.column(name).is_some());
        matches!(field.kind, FieldKind::Text | FieldKind::Long)
            && field.target.is_some()
            && field.label != self.name_label
            && self.record.text_of(&field.label).is_some()
            && (!field.value.contains(&self.tab.marker)
                || is_found_by_name
                || (field.kind == FieldKind::Long
                    && self.kind.column(field).is_none()
                    && name.is_some_and(|it| it.kind == FieldKind::Text)))
    }

    pub(super) async fn empty(&mut self, field: &FormField) -> FlowResult<()> {
        let target = self.tab.template(field.target.as_ref().ok_or("the field cannot be named")?);
        self.tab.perform(Step::fill(target, ""), Access::Write).await?;
        self.tab.perform(Step::press(None, "Tab"), Access::Write).await.map(drop)
    }
}

/// Why an edit has changed nothing, by the form that was shown after it.
fn reason_for(shown: Option<&Form>) -> String {
    shown.and_then(Form::refusal).unwrap_or("no change was saved".to_owned())
}
