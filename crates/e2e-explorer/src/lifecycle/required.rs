//! Sees that a form refuses empty required fields. The field by which the record is found is never
//! sent empty, since a site may come to accept it.

use std::collections::BTreeMap;

use e2e_config::{Assertion, Step, Target};

use super::filling::Record;
use super::flow::Flow;
use super::flow_tab::{Access, FlowResult};
use super::values::Stage;
use super::view::{Form, FormField};

const ACCEPTED: &str = "an incomplete record was accepted, but its list does not show it";

impl Flow<'_> {
    /// Saves the record with a required field emptied, and sees that it keeps its value.
    pub(super) async fn send_empty_field(&mut self, form: Form) -> FlowResult<Form> {
        let field = form.fields.iter().find(|it| it.required && self.can_be_emptied(it, &form));
        let Some(field) = field else { return Ok(form) };
        let (start, errors) = (self.tab.position(), self.tab.server_errors());
        self.empty(field).await?;
        // A form may refuse by disabling its button.
        if let Ok(last) = Box::pin(self.through_pages(form.clone(), None)).await
            && self.tab.save(&last).await.is_ok()
            && let Some(refused) = self.tab.view().await?.form
        {
            let checks = self.complaints_about(&[field], &refused).await;
            self.tab.expect(checks);
        }
        let (reopened, differing) = Box::pin(self.reopen(false)).await?;
        let label = &field.label;
        let gap = match differing.contains(label) {
            true => format!("\"{label}\" is marked as required, but may be empty"),
            false if self.tab.server_errors() > errors => {
                format!("an empty \"{label}\" causes a server error")
            }
            false => {
                self.checks.push("sees an empty required field refused");
                return Ok(reopened);
            }
        };
        self.tab.take_from(start);
        self.gaps.push(gap);
        Ok(reopened)
    }

    /// Sends the form for a new record with nothing but the marker. This comes last, when it is known
    /// how to remove what may come of it. It begins and ends on the list, which has no record of ours.
    pub(super) async fn send_incomplete_record(&mut self) -> FlowResult<()> {
        let (start, errors) = (self.tab.position(), self.tab.server_errors());
        self.tab.expect(vec![Assertion::element_count(self.kind.list.record.clone(), 0..=0)]);
        let tried = Box::pin(self.try_incomplete_record()).await;
        if self.tab.show(&self.kind.list).await?.record.is_some() {
            self.tab.take_from(start);
            self.gaps.push("a new record is accepted without its required fields".to_owned());
            return self.tab.remove(&self.kind.list).await;
        }
        if tried.as_ref().is_err_and(|why| why == ACCEPTED) {
            return Err(ACCEPTED.to_owned());
        }
        match tried == Ok(true) && self.tab.server_errors() == errors {
            true => self.checks.push("sees an incomplete one refused"),
            false => drop(self.tab.take_from(start)),
        }
        Ok(())
    }

    /// Says whether the test has got anything to check.
    async fn try_incomplete_record(&mut self) -> FlowResult<bool> {
        self.tab.open(&self.kind.list).await?;
        let form = self.open_new_form().await?.ok_or("its form did not open again")?;
        let mut has_checks = false;
        if let Some(name) = form.field(&self.name_label).filter(|it| it.required) {
            has_checks = self.check_without_sending(name).await?;
        }
        let parent = self.kind.parent.as_ref().map(|(label, _)| label);
        let carries_marker =
            |it: &FormField| it.label == self.name_label || Some(&it.label) == parent;
        let missing = form.fields.iter().filter(|it| it.required && !it.has_value());
        let mut missing =
            Vec::from_iter(missing.filter(|it| !carries_marker(it) && it.options.is_empty()));
        if missing.is_empty() {
            return Ok(has_checks);
        }
        let (mut record, start) = (Record::default(), self.tab.position());
        let filled = self
            .tab
            .fill(&self.kind, form.clone(), Stage::Create, &carries_marker, &mut record)
            .await?;
        if !filled
            .fields
            .iter()
            .any(|it| it.label == self.name_label && it.value.contains(&self.tab.marker))
        {
            return Ok(false);
        }
        // The page may derive a field from the name, such as a slug.
        missing.retain(|it| filled.field(&it.label).is_none_or(|now| !now.has_value()));
        if missing.is_empty() {
            self.tab.take_from(start);
            return Ok(has_checks);
        }
        let has_sent = self.tab.save(&filled).await?.sent_unsafe_request;
        let form = self.tab.view().await?.form.filter(|form| form.shows(&self.tab.marker));
        let refused = form.ok_or(if has_sent { ACCEPTED } else { "it was not refused" })?;
        let mut checks = self.complaints_about(&missing, &refused).await;
        for field in missing {
            checks.extend(self.check_that_browser_refuses(field).await);
        }
        self.tab.expect(checks);
        Ok(true)
    }

    /// Checks that the page itself objects to an empty field, as far as it does so before the form is sent.
    async fn check_without_sending(&mut self, field: &FormField) -> FlowResult<bool> {
        let Some(target) = &field.target else { return Ok(false) };
        if let Some(check) = self.check_that_browser_refuses(field).await {
            self.tab.expect(vec![check]);
            return Ok(true);
        }
        let start = self.tab.position();
        self.tab.perform(Step::fill(self.tab.template(target), "a"), Access::Read).await?;
        self.empty(field).await?;
        let checks = match self.tab.view().await?.form {
            Some(form) => self.complaints_about(&[field], &form).await,
            None => Vec::new(),
        };
        if checks.is_empty() {
            self.tab.take_from(start);
            return Ok(false);
        }
        self.tab.expect(checks);
        Ok(true)
    }

    async fn check_that_browser_refuses(&self, field: &FormField) -> Option<Assertion> {
        let target = self.tab.template(field.target.as_ref()?);
        let css = format!("{}:required", target.css.as_deref().unwrap_or_default());
        let required = target.with_css(Some(css));
        self.tab.finds(&required).await.then(|| Assertion::element_count(required, 1..))
    }

    /// Checks for the messages beside these fields. Several fields may have the same one.
    async fn complaints_about(&self, fields: &[&FormField], refused: &Form) -> Vec<Assertion> {
        let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
        for field in fields.iter().filter_map(|field| refused.field(&field.label)) {
            if refused.complaints.contains(&field.complaint) && !field.complaint.ends_with('…') {
                *counts.entry(&field.complaint).or_default() += 1;
            }
        }
        let mut checks = Vec::new();
        for (said, count) in counts {
            // The fields for a day and its time may share one message.
            let message = Target::text(self.tab.template_text(said));
            let count = count.min(self.tab.count(&message).await);
            checks.extend((count > 0).then(|| Assertion::element_count(message, count..)));
        }
        checks
    }
}
