//! Takes one record from its creation to its deletion, and makes a test of the steps.

use e2e_browser::{Request, RequestKind};
use e2e_config::{Assertion, Interaction, Step};

use super::filling::Record;
use super::finding::Located;
use super::flow_tab::{Access, FlowResult, FlowTab};
use super::kind::{Kind, check_fields};
use super::ownership::{Ownership, naming_column};
use super::refusals::has_server_error;
use super::unsteady::drop_beside;
use super::values::Stage;
use super::view::{Form, FormField, View};

/// How often a form is sent, with other values each time, before its refusal is final.
const MOST_SUBMITS: usize = 7;
const MOST_FORM_PAGES: usize = 6;

/// The work on one kind of record.
pub(super) struct Flow<'a> {
    pub(super) tab: FlowTab<'a>,
    pub(super) kind: Kind,
    /// The kind of the record that is made first, to carry the marker.
    pub(super) parent: Option<Kind>,
    pub(super) record: Record,
    /// The fields of the form for a new record.
    pub(super) labels: Vec<String>,
    /// The one of them by whose marker the record is found.
    pub(super) name_label: String,
    /// What the test does, in words.
    pub(super) checks: Vec<&'static str>,
    /// What the test lacks, and why.
    pub(super) gaps: Vec<String>,
    /// Why a record that was made, or may have been, is still there.
    pub(super) left_behind: Vec<String>,
    /// The requests for data that were sent while there was no marked record which they could be about.
    pub(super) requests: Vec<Request>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(tab: FlowTab<'a>, kind: Kind) -> Self {
        let (record, labels, name_label, checks, gaps, left_behind, requests) = Default::default();
        Self {
            tab,
            kind,
            parent: None,
            record,
            labels,
            name_label,
            checks,
            gaps,
            left_behind,
            requests,
        }
    }

    /// Creates, edits and deletes a record. However that ends, it tries to remove what it has made.
    pub(super) async fn run(&mut self) -> FlowResult<Interaction> {
        self.tab.take_from(0);
        self.tab.session().forget_faults();
        let mut outcome = self.create_parent().await;
        if outcome.is_ok() {
            outcome = Box::pin(self.live()).await;
        }
        if let Some(parent) = &self.parent {
            let removed = match self.left_behind.is_empty() {
                true => self.tab.remove(&parent.list).await,
                false => Err("it is kept, since it is the way to the record above".to_owned()),
            };
            if let Err(why) = removed {
                self.left_behind.push(format!("at {}: {why}", parent.list.path));
            }
        }
        outcome?;
        self.gaps.extend(self.tab.lessons.gaps());
        let mut steps = self.tab.take_from(0);
        // The test's page has been opened already.
        if self.parent.is_none() {
            steps.drain(..self.kind.steps_to_load.min(steps.len()));
        }
        let noun = Some(self.kind.noun()).filter(|noun| !noun.is_empty());
        let description = format!(
            "Creates one {}, {}",
            noun.as_deref().unwrap_or("record"),
            self.checks.join(", ")
        );
        let lists = [&self.kind].into_iter().chain(&self.parent).map(|kind| kind.list.clone());
        let mut test = Interaction::new(super::TEST_ID, steps)
            .with_description(Some(description))
            .with_assertions(vec![Assertion::element_count(self.kind.list.record.clone(), 0..=0)])
            .with_cleanup(lists.collect());
        for caption in &self.tab.unsteady_boxes {
            drop_beside(&caption.as_str().into(), &mut test, &self.tab.comparisons);
        }
        Ok(test)
    }

    async fn create_parent(&mut self) -> FlowResult<()> {
        let steps = self.parent.iter().flat_map(|parent| parent.create.clone());
        for step in steps.filter(|step| !matches!(step, Step::Settle { .. })) {
            self.tab.perform(step, Access::Write).await?;
        }
        Ok(())
    }

    async fn live(&mut self) -> FlowResult<()> {
        Box::pin(self.create()).await?;
        let created = self.record.texts();
        let start = self.tab.position();
        if let Err(why) = Box::pin(self.read_and_edit()).await {
            self.gaps.push(format!("editing is not tested: {why}"));
        }
        if self.tab.position() == start
            && Box::pin(self.tab.check_without_form(&self.kind, &self.record)).await
        {
            self.checks.push("compares the values on its page");
        }
        let typed = [created, self.record.texts()].concat();
        let position = self.tab.position();
        let mut deleted = Box::pin(self.tab.delete(&mut self.kind, &typed)).await;
        // An edit may have emptied the field that the list is searched by.
        let mut list = self.kind.list.clone();
        if deleted.is_err()
            && list.delete.is_empty()
            && let Ok(Some(_)) =
                Box::pin(self.tab.locate(&mut list, &self.kind.searches, &self.name_label)).await
            && list != self.kind.list
        {
            self.tab.take_from(position);
            self.kind.list = list;
            deleted = Box::pin(self.tab.delete(&mut self.kind, &typed)).await;
        }
        deleted.map_err(|why| self.leave_behind(why))?;
        self.checks.push("deletes it and sees it gone");
        self.tab.check_cancelled()?;
        Box::pin(self.send_incomplete_record()).await.map_err(|why| self.leave_behind(why))?;
        self.tab.check_cancelled()
    }

    fn leave_behind(&mut self, why: String) -> String {
        self.left_behind.push(format!("at {}: {why}", self.kind.list.path));
        format!("its record could not be removed: {why}")
    }

    /// Sends the form until the list shows the record. With an error, there is none or it is in `left_behind`.
    async fn create(&mut self) -> FlowResult<()> {
        let start = self.tab.position();
        let mut said = String::new();
        for _ in 0..MOST_SUBMITS {
            self.tab.take_from(start);
            self.record = Record::default();
            self.tab.open(&self.kind.list).await?;
            self.kind.steps_to_load = self.tab.position() - start;
            let before = self.tab.view().await?;
            if self.kind.is_in_parent && before.record.is_some() {
                return Err("its list could not be told from its marked parent".to_owned());
            }
            if self.kind.is_in_parent {
                self.check_page_is_the_parents(&before).await?;
            }
            let form = self.open_new_form().await?.ok_or("its form did not open again")?;
            let filled =
                self.tab.fill(&self.kind, form, Stage::Create, &|_| true, &mut self.record);
            let form = match filled.await {
                Err(_) if self.tab.lessons.take_news() => continue,
                filled => filled?,
            };
            self.labels = form.fields.iter().map(|field| field.label.clone()).collect();
            // A choice may have brought up new fields.
            check_fields(&form)?;
            let marked = self.marked_part(&form);
            if self.kind.parent.is_none() && !self.kind.shows_a_marker(&marked) {
                return Err(format!("its form takes no text with a marker: {said}"));
            }
            self.note_name(&marked);
            let form = Box::pin(self.through_pages(form, Some(Stage::Create))).await?;
            let texts = self.record.texts();
            self.note_requests();

            let saved = self.tab.save(&form).await;
            // A step that failed after the click may have let the record through.
            let has_sent = saved.as_ref().map_or(true, |report| report.sent_unsafe_request);
            self.kind.create = self.tab.recorder.steps[start..].to_vec();
            let landing = self.tab.session().url();
            let has_crashed = has_server_error(&self.tab.session().journal());
            let after = self.tab.view().await.ok().and_then(|view| view.form);
            // A form that has emptied itself was accepted, whatever its notice looks like.
            let is_emptied =
                |now: &Form| form.shows(&self.tab.marker) && !now.shows(&self.tab.marker);
            let refused =
                after.filter(|now| !has_sent || (now.refusal().is_some() && !is_emptied(now)));
            if has_sent || refused.is_none() {
                let found = Box::pin(self.tab.locate(
                    &mut self.kind.list,
                    &self.kind.searches,
                    &self.name_label,
                ))
                .await;
                if let Some(found) = found.map_err(|why| self.leave_behind(why))? {
                    if self.adopt_row(&found, &before, &marked) {
                        return Ok(());
                    }
                    let why = "it shows only in the row of another record";
                    return Err(self.give_up_at(&landing, &texts, why).await);
                }
            }
            saved?;
            let Some(refused) = refused else {
                if has_crashed && self.tab.lessons.learn_from_server_error() {
                    self.tab.session().forget_faults();
                    continue;
                }
                let why = "saving was not refused, but its list does not show the record";
                return Err(self.give_up_at(&landing, &texts, why).await);
            };
            said = refused.refusal().unwrap_or("it was not sent".to_owned());
            self.tab.lessons.learn_from(&refused);
            self.tab.session().forget_faults();
        }
        Err(format!("its form was refused {MOST_SUBMITS} times, the last with: {said}"))
    }

    fn note_requests(&mut self) {
        if self.parent.is_none() && self.requests.is_empty() {
            let marker = &self.tab.marker;
            self.requests = self.tab.session().journal().requests;
            self.requests.retain(|it| {
                it.kind == RequestKind::Data && !format!("{} {}", it.url, it.body).contains(marker)
            });
        }
    }

    /// A link in the marked parent's row may lead to a real record, such as an order's customer.
    async fn check_page_is_the_parents(&mut self, page: &View) -> FlowResult<()> {
        let heading = page.proof.as_ref().filter(|it| it.role.as_deref() == Some("heading"));
        match heading.is_some() || page.is_about(&self.tab.marker) {
            true => self.tab.prove_ownership(page).await,
            false => {
                Err("left alone, since its list is not on the marked parent's page".to_owned())
            }
        }
    }

    /// Removes a record that has no row of its own, from the page to which saving it led. Returns the error to give.
    async fn give_up_at(&mut self, landing: &str, texts: &[String], why: &str) -> String {
        match Box::pin(self.tab.delete_at(&self.kind, landing, texts)).await {
            Ok(()) => why.to_owned(),
            Err(_) => self.leave_behind(why.to_owned()),
        }
    }

    /// Notes how our record's row is known. Says false if the row with the marker is another record's.
    fn adopt_row(&mut self, list: &Located, before: &View, marked: &Form) -> bool {
        let labels = Vec::from_iter(marked.fields.iter().map(|field| field.label.clone()));
        let ownership = list.ownership(before, &self.tab.marker, &labels);
        self.kind.is_row_in_doubt = ownership == Ownership::InDoubt;
        self.kind.sign_of_own_row = list.sign_of_own_row(&self.kind.list.record, &self.tab.marker);
        // Another column that tells rows apart may be one that changes, such as "3 minutes ago".
        let cells = &list.found.cells;
        let named = cells.iter().find(|cell| cell.text.contains(&self.tab.marker));
        let has_others = !self.kind.is_in_parent && naming_column(&before.rows).is_some();
        self.kind.naming_cell = named.filter(|_| has_others).map(|cell| cell.target.clone());
        ownership != Ownership::Anothers
    }

    /// Chooses among the `marked` fields the one by which the record is found.
    fn note_name(&mut self, marked: &Form) {
        let is_ours = |field: &&FormField| self.record.text_of(&field.label).is_some();
        let rank = |it: &&FormField| (self.kind.column(it).is_none(), !it.required);
        let name = marked.fields.iter().filter(is_ours).min_by_key(rank);
        self.name_label = name.map(|field| field.label.clone()).unwrap_or_default();
        self.kind.name = self.record.text_of(&self.name_label).cloned().unwrap_or_default();
    }

    /// Goes on to the last page of a form, and fills the pages on the way if there is a `stage`. It
    /// stays on a page that is refused.
    pub(super) async fn through_pages(
        &mut self,
        mut form: Form,
        stage: Option<Stage>,
    ) -> FlowResult<Form> {
        for _ in 0..MOST_FORM_PAGES {
            if !form.goes_on() {
                return Ok(form);
            }
            if !self.tab.click(form.save.as_ref(), Access::Read).await?.blocked.is_empty() {
                return Err("left alone, since its form writes before its last page".to_owned());
            }
            let next =
                self.tab.view().await?.form.ok_or("the next page of its form has no fields")?;
            check_fields(&next)?;
            if next.goes_on() && next.fields.iter().all(|it| form.field(&it.label).is_some()) {
                return Ok(next);
            }
            form = match stage {
                Some(stage) => {
                    self.labels.extend(next.fields.iter().map(|field| field.label.clone()));
                    let is_new = |field: &FormField| form.field(&field.label).is_none();
                    self.tab.fill(&self.kind, next, stage, &is_new, &mut self.record).await?
                }
                None => next,
            };
        }
        Err(format!("its form has more than {MOST_FORM_PAGES} pages"))
    }

    /// The form with only the fields that hold the marker now.
    fn marked_part(&self, form: &Form) -> Form {
        let mut form = form.clone();
        form.fields.retain(|field| field.value.contains(&self.tab.marker));
        form
    }
}
