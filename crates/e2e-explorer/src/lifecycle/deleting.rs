//! Finds the way to delete a record, and deletes the one with the marker.

use e2e_config::{Assertion, Cleanup, Step, Target, TextMatch};
use e2e_guard::{risk_of_label, sounds_harmful};

use super::flow_tab::{Access, FlowResult, FlowTab};
use super::kind::{Kind, place_of};
use super::view::{Control, Purpose, View};

/// The ways from a record's row to its "Delete", the likeliest first. The first click is in the row.
const WAYS: [&[Purpose]; 10] = [
    &[],
    &[Purpose::Link],
    &[Purpose::More],
    &[Purpose::Edit],
    &[Purpose::View],
    &[Purpose::Link, Purpose::More],
    &[Purpose::Link, Purpose::Edit],
    &[Purpose::View, Purpose::More],
    &[Purpose::View, Purpose::Edit],
    BY_TICKING,
];
const BY_TICKING: &[Purpose] = &[Purpose::Tick];
const TICKED_ROW: &str = ":not(thead *):has(> :nth-child(-n+2) :is(:checked, [aria-checked=true]))";
const NEIGHBOUR: &str = "other-record";

impl FlowTab<'_> {
    /// The way to a control that deletes the list's first record. That control is not used.
    pub(super) async fn way_to_delete(
        &mut self,
        kind: &Kind,
    ) -> FlowResult<Option<&'static [Purpose]>> {
        let mut view = self.view_of(None).await?;
        let had_delete = view.has_own_delete();
        let mut has_left = false;
        'ways: for way in view.possible(&WAYS, Purpose::Delete) {
            if std::mem::take(&mut has_left) {
                self.open(&kind.list).await?;
                view = self.view_of(None).await?;
            }
            for (at, purpose) in way.iter().enumerate() {
                let control =
                    kind.next_click(&view, &way[..at], *purpose).filter(|it| kind.may_follow(it));
                let Some(control) = control.cloned() else { continue 'ways };
                has_left = true;
                if self.peek(&control).await.is_err() {
                    continue 'ways;
                }
                // With a marker that no record has, no list on this page counts as the record.
                let is_on_the_list = way[..=at] == [Purpose::More];
                view = self.view_of((!is_on_the_list).then_some(self.marker.as_str())).await?;
            }
            let can_delete = kind.delete_control(&view, way, had_delete).is_some();
            if way == BY_TICKING {
                // A list may remember what is ticked, even on another page.
                let list = self.view_of(None).await?;
                self.peek(list.in_record(Purpose::Tick).ok_or("a ticked row went away")?).await?;
            }
            if can_delete {
                return Ok(Some(way));
            }
        }
        Ok(None)
    }

    /// Deletes the record, and notes the steps from its row in the kind's list. `typed` are the
    /// record's texts, one of which a confirmation may ask for.
    pub(super) async fn delete(&mut self, kind: &mut Kind, typed: &[String]) -> FlowResult<()> {
        let start = self.position();
        let first = self.show_noting_a_neighbour(kind).await?;
        let mut ways = first.possible(&WAYS, Purpose::Delete);
        ways.sort_by_key(|way| (!way.is_empty(), kind.way_to_delete != Some(way)));
        // A form with the marker, or a page about it, settles whose row it is.
        if kind.is_row_in_doubt
            && kind.way_to_edit.is_none_or(|way| way.first() == Some(&Purpose::Link))
        {
            ways.retain(|way| way.first() == Some(&Purpose::Link));
            if ways.is_empty() {
                return Err("its row may be that of another record".to_owned());
            }
        }
        let had_delete = first.has_own_delete();
        let mut shown = Some(first);
        for way in ways {
            let view = match shown.take() {
                Some(view) => view,
                None => {
                    self.take_from(start);
                    self.show_noting_a_neighbour(kind).await?
                }
            };
            let from_row = self.position();
            self.guard_row(kind, &view, way).await?;
            let Ok(view) = Box::pin(self.follow(kind, view, way)).await else { continue };
            let Some(control) = kind.delete_control(&view, way, had_delete) else { continue };
            if way == BY_TICKING {
                let row = Target::role("row").with_not_text(Some(Cleanup::MARKER.into()));
                let others = row.with_css(Some(TICKED_ROW.to_owned()));
                let only_ours = Assertion::element_count(others, 0..=0);
                self.perform(Step::expect(vec![only_ours]), Access::Read).await?;
            }
            Box::pin(self.click_and_confirm(control, typed)).await?;
            kind.list.delete = self.recorder.steps[from_row..].to_vec();
            return self.see_it_gone(kind, start).await;
        }
        Err("no control to delete it was found".to_owned())
    }

    /// Has the test and its cleanup make sure that the row is our record's, unless the way shows that by itself.
    async fn guard_row(&mut self, kind: &Kind, view: &View, way: &[Purpose]) -> FlowResult<()> {
        let is_proven = match way.first().and_then(|first| view.in_record(*first)) {
            Some(link) if link.purpose == Purpose::Link => link.words.contains(&self.marker),
            Some(control) => {
                control.purpose == Purpose::Edit && kind.way_to_edit == Some(&[Purpose::Edit])
            }
            None => false,
        };
        if is_proven {
            return Ok(());
        }
        // A table may draw each row several times, for the sake of its fixed columns.
        let copies = self.count(&kind.list.record).await.max(1);
        let mut checks = vec![Assertion::element_count(kind.list.record.clone(), 1..=copies)];
        if let Some(sign) = &kind.sign_of_own_row
            && self.finds(sign).await
        {
            checks.push(Assertion::element_count(sign.clone(), 1..));
        }
        self.recorder.add(Step::expect(checks), None);
        Ok(())
    }

    /// Shows the record, and on the way keeps the name of the list's first real one.
    async fn show_noting_a_neighbour(&mut self, kind: &Kind) -> FlowResult<View> {
        self.open(&kind.list).await?;
        if let Some(cell) = kind.naming_cell.clone() {
            let real = Target::role("row").with_not_text(Some(e2e_steps::Markers::PREFIX.into()));
            let name = cell.with_text(Some(TextMatch::Regex("\\S".to_owned())));
            let name = name.inside(real).with_nth(Some(0));
            if self.finds(&name).await {
                self.perform(Step::capture(NEIGHBOUR, name), Access::Read).await?;
            }
        }
        self.search(&kind.list).await
    }

    /// Loads the list, which must have lost our record and kept the other. The steps of deleting begin at `start`.
    async fn see_it_gone(&mut self, kind: &Kind, start: usize) -> FlowResult<()> {
        self.open(&kind.list).await?;
        let is_capture =
            |step: &Step| matches!(step, Step::Capture { name, .. } if name == NEIGHBOUR);
        if let Some(at) = self.recorder.steps[start..].iter().position(is_capture) {
            let name = Some(format!("${{vars.{NEIGHBOUR}}}").into());
            let other = kind.naming_cell.clone().unwrap_or_default().with_text(name);
            match self.finds(&other).await {
                true => self.expect(vec![Assertion::element_count(other, 1..)]),
                // The list remembers its search.
                false => drop(self.recorder.steps.remove(start + at)),
            }
        }
        match self.search(&kind.list).await?.record.is_some() || self.finds(&kind.list.record).await
        {
            true => Err("it is still listed after deleting".to_owned()),
            false => Ok(()),
        }
    }

    /// Deletes a record that its list does not show, from the page to which saving it led.
    pub(super) async fn delete_at(
        &mut self,
        kind: &Kind,
        url: &str,
        typed: &[String],
    ) -> FlowResult<()> {
        self.open(&Cleanup::default().with_path(e2e_config::escape_template(url))).await?;
        let mut view = self.view().await?;
        if !view.rows.is_empty() && view.record.is_some() {
            return Err("it shows only in another list".to_owned());
        }
        // Saving may lead to the page of a real parent record, which shows the new one among its children.
        if !view.is_about(&self.marker) {
            return Err("saving led to a page that is not its own".to_owned());
        }
        self.prove_ownership(&view).await?;
        if kind.control(&view, Purpose::Delete).is_none() {
            let menu =
                kind.control(&view, Purpose::More).ok_or("no control to delete it was found")?;
            self.click(menu.target.as_ref(), Access::Read).await?;
            view = self.view().await?;
        }
        let control =
            kind.control(&view, Purpose::Delete).ok_or("no control to delete it was found")?;
        Box::pin(self.click_and_confirm(control, typed)).await?;
        // An error page is as good as one without the marker.
        let _ = self.open(&Cleanup::default().with_path(e2e_config::escape_template(url))).await;
        match self.view().await?.proof {
            Some(_) => Err("its page is still there after deleting".to_owned()),
            None => Ok(()),
        }
    }
}

impl View {
    /// Whether the list has a usable "Delete" outside its rows.
    fn has_own_delete(&self) -> bool {
        self.controls.iter().any(|it| it.purpose == Purpose::Delete && !it.in_record)
    }
}

impl Kind {
    /// The control that deletes the record, at the end of a way. A "Delete" above the list may delete
    /// everything, unless it says otherwise, or the list did not have it usable before a row was ticked.
    fn delete_control<'v>(
        &self,
        view: &'v View,
        way: &[Purpose],
        had_delete: bool,
    ) -> Option<&'v Control> {
        if way != BY_TICKING {
            return self.next_click(view, way, Purpose::Delete);
        }
        let mut named = view.controls.iter().filter(|it| it.purpose == Purpose::DeleteTicked);
        named.next().or_else(|| view.for_ticked_row(Purpose::Delete).filter(|_| !had_delete))
    }

    /// Whether a control of somebody else's record only shows something.
    fn may_follow(&self, control: &Control) -> bool {
        let Some(link) = &control.link else {
            return control.purpose != Purpose::Link || control.words.is_empty();
        };
        // A record's name may sound like a command.
        if link.query().is_none() && self.record_pages.contains(&place_of(link)) {
            return true;
        }
        let is_a_command =
            control.purpose == Purpose::Link && risk_of_label(&control.words, true).is_some();
        !is_a_command && !sounds_harmful(link) && !self.avoided_links.contains(&place_of(link))
    }
}
