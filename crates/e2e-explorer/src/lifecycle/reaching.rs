//! The ways from the row of the record with the marker to its page and its form.

use e2e_config::{Assertion, Cleanup, Step};
use e2e_values::words::singular;

use super::filling::Record;
use super::flow_tab::{Access, FlowResult, FlowTab};
use super::kind::Kind;
use super::view::{Control, Form, Purpose, View, only};

/// The ways that end in the record's form, or on a page with a control that opens it. The first click is in the row.
const WAYS_TO_A_FORM: [&[Purpose]; 6] = [
    &[Purpose::Edit],
    &[Purpose::Link],
    &[Purpose::View],
    &[Purpose::More, Purpose::Edit],
    &[Purpose::Link, Purpose::More, Purpose::Edit],
    &[Purpose::Tick, Purpose::Edit],
];

impl View {
    /// Whether the page or a form that has just come up shows the marker, outside any list.
    fn shows_record(&self, marker: &str) -> bool {
        self.proof.is_some() || self.form.as_ref().is_some_and(|it| it.is_new && it.shows(marker))
    }

    /// The control of the record's row that may lead to a read-only page, which the way to its form does not pass.
    fn way_to_page(&self) -> Option<Purpose> {
        match [Purpose::View, Purpose::Link, Purpose::Edit].map(|purpose| self.in_record(purpose)) {
            [Some(view), Some(link), None] if view.link.is_some() && view.link == link.link => None,
            [Some(_), link, edit] => link.or(edit).map(|_| Purpose::View),
            [None, Some(link), Some(edit)] => {
                (link.link.is_none() || link.link != edit.link).then_some(Purpose::Link)
            }
            _ => None,
        }
    }

    /// The control that ticking a row has brought up. A list may offer it twice, such as above and below its rows.
    pub(super) fn for_ticked_row(&self, purpose: Purpose) -> Option<&Control> {
        let first = self.brought_up(purpose).min_by_key(|it| it.pops)?;
        self.brought_up(purpose).all(|it| it.words == first.words).then_some(first)
    }

    /// The ways to a control for `goal` whose first click the record's row offers.
    pub(super) fn possible(
        &self,
        ways: &[&'static [Purpose]],
        goal: Purpose,
    ) -> Vec<&'static [Purpose]> {
        let begins_here =
            |way: &&[Purpose]| self.in_record(*way.first().unwrap_or(&goal)).is_some();
        ways.iter().copied().filter(begins_here).collect()
    }
}

impl Kind {
    /// The one control with this purpose on a record's page or in its menu. "Delete customer" on an
    /// order's page is none.
    pub(super) fn control<'v>(&self, view: &'v View, purpose: Purpose) -> Option<&'v Control> {
        let mut controls = view.brought_up(purpose);
        match purpose {
            Purpose::More => controls.next(),
            _ => only(controls.filter(|it| self.is_meant_by(it))),
        }
    }

    /// Whether a control names this kind of record, or none.
    fn is_meant_by(&self, control: &Control) -> bool {
        control.words.rsplit_once(' ').is_none_or(|(_, noun)| {
            self.words().to_lowercase().contains(&singular(&noun.to_lowercase()))
        })
    }

    /// Whether an "Edit" can be about no other record. One that sends a form may save every row in it.
    fn is_surely_own(&self, edit: &Control) -> bool {
        !self.is_row_in_doubt && !edit.submits
    }

    /// The control for the click that follows those which are `done` of a way.
    pub(super) fn next_click<'v>(
        &self,
        view: &'v View,
        done: &[Purpose],
        purpose: Purpose,
    ) -> Option<&'v Control> {
        match done {
            [] => view.in_record(purpose),
            // A row's menu is drawn inside the row, or anywhere else.
            [Purpose::More] => view.in_record(purpose).or_else(|| self.control(view, purpose)),
            [Purpose::Tick] => self
                .control(view, purpose)
                .or_else(|| view.for_ticked_row(purpose).filter(|it| self.is_meant_by(it))),
            _ => self.control(view, purpose),
        }
    }
}

impl FlowTab<'_> {
    /// Follows a way from the record's row. Each page or dialog on it must show the marker, and the
    /// test checks that too before it goes on.
    pub(super) async fn follow(
        &mut self,
        kind: &Kind,
        mut view: View,
        way: &[Purpose],
    ) -> FlowResult<View> {
        for (at, purpose) in way.iter().enumerate() {
            let control = kind.next_click(&view, &way[..at], *purpose).ok_or("no such control")?;
            // The request for a row's menu may look like a write, and a form may lock its record.
            let is_own = match purpose {
                Purpose::Link => control.words.contains(&self.marker),
                Purpose::More => control.in_record,
                Purpose::Edit => kind.is_surely_own(control),
                _ => false,
            };
            let access = if is_own { Access::Write } else { Access::Read };
            // A link without the marker may lead to the record's parent, whose page lists it too.
            let opens_own_row = control.words.is_empty() && !kind.is_row_in_doubt;
            let may_be_anothers = *purpose == Purpose::Link
                && !control.words.contains(&self.marker)
                && !opens_own_row;
            self.click(control.target.as_ref(), access).await?;
            let (stays, marker) =
                ([Purpose::More, Purpose::Tick].contains(purpose), self.marker.clone());
            view = self.view_when(|view| stays || view.shows_record(&marker)).await?;
            let is_its_heading =
                view.proof.as_ref().is_some_and(|it| it.role.as_deref() == Some("heading"));
            let has_its_columns = view.details.iter().any(|shown| {
                shown.text.starts_with(&self.marker)
                    && kind.columns.iter().any(|it| it.name == shown.label)
            });
            let is_its_page = is_its_heading
                || (has_its_columns && !kind.is_row_in_doubt && kind.parent.is_none());
            if may_be_anothers && !is_its_page && !view.is_about(&self.marker) {
                return Err("the page only mentions the marker".to_owned());
            }
            if !stays {
                self.prove_ownership(&view).await?;
            }
        }
        Ok(view)
    }

    pub(super) async fn prove_ownership(&mut self, view: &View) -> FlowResult<()> {
        let fields = view.form.iter().filter(|form| form.is_new).flat_map(|form| &form.fields);
        let mut marked = fields.filter(|field| field.value.contains(&self.marker));
        match (marked.find_map(|field| field.target.as_ref()), &view.proof) {
            (Some(field), _) => {
                // A capture fails unless its expression matches, whatever an edit has added to the marker.
                let mut step = Step::capture("own-marker", self.template(field));
                if let Step::Capture { regex, .. } = &mut step {
                    *regex = Some(Cleanup::MARKER.to_owned());
                }
                self.perform(step, Access::Read).await?;
            }
            (None, Some(proof)) => {
                self.expect(vec![Assertion::element_visible(self.template(proof))])
            }
            (None, None) => return Err("the page does not show the marker".to_owned()),
        }
        Ok(())
    }

    /// Loads the list afresh and opens the record's form. On the way, the test checks the values
    /// of `saved` that the row and the record's page show.
    pub(super) async fn open_form(&mut self, kind: &mut Kind, saved: &Record) -> FlowResult<Form> {
        let start = self.position();
        let mut first = self.show(&kind.list).await?;
        if !saved.0.is_empty()
            && !kind.has_no_page
            && let Some(purpose) = first.way_to_page()
        {
            kind.has_no_page = !Box::pin(self.check_page(kind, first, purpose, saved)).await;
            if kind.has_no_page {
                self.take_from(start);
            }
            let after_page = self.position();
            first = self.show(&kind.list).await?;
            return Box::pin(self.form_from(kind, first, saved, after_page)).await;
        }
        Box::pin(self.form_from(kind, first, saved, start)).await
    }

    /// Has the test check the row and the page of a record that cannot be edited. Says whether it has such a page.
    pub(super) async fn check_without_form(&mut self, kind: &Kind, saved: &Record) -> bool {
        let Ok(list) = self.show(&kind.list).await else { return false };
        self.check_row(&kind.list.record, &list, saved).await;
        let ways = [Purpose::View, Purpose::Link];
        let Some(by) = ways.into_iter().find(|it| list.in_record(*it).is_some()) else {
            return false;
        };
        let start = self.position();
        let has_a_page = Box::pin(self.check_page(kind, list, by, saved)).await;
        if !has_a_page {
            self.take_from(start);
        }
        has_a_page
    }

    /// Opens the record's read-only page, and has the test check it. Says whether there is one with values to check.
    async fn check_page(&mut self, kind: &Kind, list: View, by: Purpose, saved: &Record) -> bool {
        self.expect(vec![Assertion::element_visible(kind.list.record.clone())]);
        match Box::pin(self.follow(kind, list, &[by])).await {
            Ok(page) => self.own_form(&page).is_none() && self.check_details(&page, saved).await,
            Err(_) => false,
        }
    }

    /// Goes on from the list, whose steps begin at `start`.
    async fn form_from(
        &mut self,
        kind: &mut Kind,
        list: View,
        saved: &Record,
        start: usize,
    ) -> FlowResult<Form> {
        let ways = kind.way_to_edit.map_or(WAYS_TO_A_FORM.to_vec(), |known| vec![known]);
        let ways = list.possible(&ways, Purpose::Edit);
        let mut shown = Some(list);
        for way in ways {
            let view = match shown.take() {
                Some(view) => view,
                None => {
                    self.take_from(start);
                    self.show(&kind.list).await?
                }
            };
            self.check_row(&kind.list.record, &view, saved).await;
            if let Ok(form) = Box::pin(self.form_along(kind, view, way, saved)).await {
                kind.way_to_edit = Some(way);
                return Ok(form);
            }
        }
        self.take_from(start);
        Err("no form to edit it was found".to_owned())
    }

    async fn form_along(
        &mut self,
        kind: &Kind,
        view: View,
        way: &[Purpose],
        saved: &Record,
    ) -> FlowResult<Form> {
        let view = Box::pin(self.follow(kind, view, way)).await?;
        if let Some(form) = self.own_form(&view) {
            return Ok(form);
        }
        self.check_details(&view, saved).await;
        let edit = kind.control(&view, Purpose::Edit).ok_or("no control to edit it")?;
        let access = if kind.is_surely_own(edit) { Access::Write } else { Access::Read };
        self.click(edit.target.as_ref(), access).await?;
        let marker = self.marker.clone();
        let view =
            self.view_when(|view| view.form.as_ref().is_some_and(|it| it.shows(&marker))).await?;
        self.prove_ownership(&view).await?;
        self.own_form(&view).ok_or("no form with the marker".to_owned())
    }

    fn own_form(&self, view: &View) -> Option<Form> {
        let is_own = |form: &Form| form.fields.iter().any(|it| it.value.contains(&self.marker));
        view.form.clone().filter(|form| form.is_new && is_own(form))
    }
}
