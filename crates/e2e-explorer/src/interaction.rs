//! Trying one control: the steps for it, what came of them, and the test that they make.

use std::ops::Bound;

use e2e_browser::RequestKind;
use e2e_config::{Assertion, Interaction, Step, Target, TextMatch};
use e2e_steps::WriteGuard;
use url::Url;

use crate::assertions::{Claim, claims_of};
use crate::crawl::Visit;
use crate::likeness::Outline;
use crate::names::slug;
use crate::shape::{decoded, general_parts, general_path, parts_of};
use crate::survey::{Control, ControlKind, FactKind};
use crate::tab::{Job, Sight};

const VALUE: &str = "value";
const FIRST_ROW: &str = "firstRow";

/// A control to try on a visit's page.
#[derive(Debug)]
pub(crate) struct Probe {
    pub(crate) visit: usize,
    pub(crate) control: Control,
    trials: Vec<Vec<Step>>,
    finds_pages: bool,
    /// The step that opens its menu.
    opener: Option<String>,
}

/// A control that changed what its page shows.
#[derive(Debug)]
pub(crate) struct Tried {
    pub(crate) control: Control,
    pub(crate) steps: Vec<Step>,
    pub(crate) before: Sight,
    pub(crate) after: Sight,
}

#[derive(Debug)]
pub(crate) enum Effect {
    /// It tried to write, or asked whether we were sure.
    Harmful(String),
    /// It went to another address.
    Leads(Url),
    /// It put another page in this one's place, at the same address.
    Replaces,
    /// It may have shown something more on this page.
    Shows,
    Nothing,
}

impl std::fmt::Display for Effect {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Harmful(reason) => write!(out, "is left to a person: {reason}"),
            Self::Leads(url) => write!(out, "leads to {}", decoded(crate::shape::path_of(url))),
            Self::Replaces => out.write_str("shows another page at the same address"),
            Self::Shows => out.write_str("stays on the page"),
            Self::Nothing => out.write_str("has no effect to test"),
        }
    }
}

impl Probe {
    /// `prelude` opens the menus that hold the control.
    pub(crate) fn of(
        at: usize,
        visit: &Visit,
        of_record: bool,
        prelude: &[Step],
        control: &Control,
    ) -> Option<Self> {
        let page = &visit.sight.survey;
        // Tomorrow's first record may have nothing in its own lists.
        if of_record
            && (control.on_record
                || matches!(control.kind, ControlKind::Pager | ControlKind::Search))
            && page.facts.iter().any(|fact| fact.lists_records)
        {
            return None;
        }
        let target = escaped(control.target.clone()?);
        let capture = |name: &str, target: Target| Step::capture(name, escaped(target));
        let trials = match control.kind {
            ControlKind::Hover => vec![vec![Step::hover(target)]],
            ControlKind::Pager => {
                let first = page.listing.as_ref()?.rows.clone().with_nth(Some(0));
                vec![vec![capture(FIRST_ROW, first), Step::click(target)]]
            }
            ControlKind::Search => {
                let go = match &control.submit {
                    Some(button) => Step::click(escaped(button.clone())),
                    None => Step::press(Some(target.clone()), "Enter"),
                };
                let fill = Step::fill(target, variable(VALUE));
                let cells = &page.listing.as_ref().filter(|listing| listing.count > 1)?.cells;
                cells
                    .iter()
                    .map(|cell| vec![capture(VALUE, cell.clone()), fill.clone(), go.clone()])
                    .collect()
            }
            _ => vec![vec![Step::click(target)]],
        };
        let trials: Vec<_> = trials.into_iter().map(|steps| [prelude, &steps].concat()).collect();
        let has_record_links = page.links.iter().any(|link| link.list.is_some());
        let opens_a_record =
            control.on_record && control.kind == ControlKind::Button && !has_record_links;
        // Further in, what looks like navigation is mostly a toolbar.
        let is_a_records_menu =
            of_record && control.kind == ControlKind::Menu && !control.on_record;
        let finds_pages =
            (control.in_chrome && visit.depth <= 1) || opens_a_record || is_a_records_menu;
        let opener = prelude.last().map(Step::to_string);
        (!trials.is_empty()).then(|| Self {
            visit: at,
            control: control.clone(),
            trials,
            finds_pages,
            opener,
        })
    }

    /// Whether it is likely to lead to pages that no link leads to.
    pub(crate) fn finds_pages(&self) -> bool {
        self.finds_pages
    }

    /// The same for all items of one menu.
    pub(crate) fn menu(&self) -> Option<(usize, String)> {
        Some((self.visit, self.opener.clone()?))
    }

    pub(crate) fn is_plain_button(&self) -> bool {
        self.control.kind == ControlKind::Button
            && !self.control.in_chrome
            && !self.control.on_record
    }

    pub(crate) fn is_for_lists(&self) -> bool {
        matches!(self.control.kind, ControlKind::Pager | ControlKind::Search)
    }

    pub(crate) fn job(&self, visits: &[Visit]) -> Job {
        let may_open_menu = self.control.in_chrome
            || matches!(self.control.kind, ControlKind::Menu | ControlKind::Hover);
        Job {
            place: visits[self.visit].place.clone(),
            trials: self.trials.clone(),
            controls: may_open_menu,
        }
    }
}

pub(crate) fn effect_of(probe: &Probe, before: &Sight, after: &Sight) -> Effect {
    let kind = probe.control.kind;
    let listing = probe.is_for_lists();
    let moved = parts_of(&before.url) != parts_of(&after.url) || after.journal.tabs_opened > 0;
    // What the page tries to send by itself is not the control's doing.
    let by_itself = |blocked: &e2e_browser::OutgoingRequest| {
        blocked.kind == RequestKind::Beacon
            || before.journal.blocked.iter().any(|old| old.url.path() == blocked.url.path())
    };
    let blocked = after.journal.blocked.iter().find(|blocked| !by_itself(blocked));
    let asked = after
        .journal
        .dialogs
        .iter()
        .skip(before.journal.dialogs.len())
        .any(|dialog| dialog.kind != "alert");
    if asked
        || (before.survey.dialog.is_none()
            && after.survey.dialog.as_ref().is_some_and(|dialog| dialog.confirms))
    {
        return Effect::Harmful("it asks for confirmation".to_owned());
    }
    let leaves = |sight: &Sight| {
        sight.journal.out_of_bounds.iter().filter(|request| request.is_page).count()
    };
    if leaves(after) > leaves(before) {
        return Effect::Nothing;
    }
    let stays_a_tab =
        kind == ControlKind::Tab && after.journal.tabs_opened == 0 && blocked.is_none();
    if !listing
        && !stays_a_tab
        && (moved || after.survey.dialog.is_none())
        && after.url != before.url
    {
        return Effect::Leads(after.url.clone());
    }
    // A page that is put in a frame may list by POST, which only a direct load of it can vouch for.
    let mut loaded = after.journal.requests.iter().skip(before.journal.requests.len());
    if blocked.is_some_and(|request| WriteGuard::candidate(request).is_some())
        && let Some(frame) = loaded.find(|request| {
            request.kind == RequestKind::Document
                && request.status == Some(200)
                && request.url.path() != after.url.path()
        })
    {
        return Effect::Leads(frame.url.clone());
    }
    if let Some(request) = blocked {
        return match request.url.origin() != before.url.origin() && request.has_safe_method() {
            true => Effect::Nothing,
            false => Effect::Harmful(format!(
                "it sends {} {}, which was stopped",
                request.method,
                general_path(&request.url)
            )),
        };
    }
    if after.journal.downloads.len() > before.journal.downloads.len() {
        return Effect::Nothing;
    }
    if after.survey.is_overlaid() && !before.survey.is_overlaid() {
        return Effect::Replaces;
    }
    let (old, new) = (Outline::of(&before.survey), Outline::of(&after.survey));
    let lacks =
        |one: &Outline, other: &Outline| !other.has_headings_of(one) || !other.is_a_view_of(one);
    let swapped = lacks(&new, &old)
        && lacks(&old, &new)
        && old.says_more_than(&new)
        && new.says_more_than(&old);
    if kind == ControlKind::Button
        && after.survey.dialog.is_none()
        && swapped
        && !new.is_twin_of(&old)
        && !after.survey.blank
    {
        return Effect::Replaces;
    }
    Effect::Shows
}

impl Tried {
    /// The test, if the control had a visible effect that can be asserted. Each assertion but a list's
    /// "has rows" was false before the steps.
    pub(crate) fn test(&self, values: &[String], of_record: bool) -> Option<Interaction> {
        let mut claims = self.new_claims(values);
        claims.retain(|claim| !(of_record && claim.lists_records));
        let words = crate::stable::stable_lead(&self.control.words, values);
        if words.is_none()
            && !self.control.words.is_empty()
            && !matches!(self.control.kind, ControlKind::Pager | ControlKind::Search)
        {
            return None;
        }
        let named = |verb: &str, otherwise: &str| {
            format!(
                "{verb}-{}",
                words.map(slug).filter(|slug| !slug.is_empty()).as_deref().unwrap_or(otherwise)
            )
        };
        let steps = self.steps.clone();
        let (id, assertions) = match self.control.kind {
            ControlKind::Pager => ("next-page".to_owned(), self.turned_page()?),
            ControlKind::Search => ("filter".to_owned(), self.filtered()?),
            _ if self.after.survey.dialog.is_some() && self.before.survey.dialog.is_none() => {
                let target = self.after.survey.dialog.as_ref()?.target.clone();
                let inside = claims
                    .into_iter()
                    .filter(|claim| claim.in_dialog)
                    .take(4)
                    .map(|claim| claim.assertion);
                (
                    named("open", "dialog"),
                    [Assertion::element_visible(target)].into_iter().chain(inside).collect(),
                )
            }
            ControlKind::Tab => (named("tab", "other"), self.revealed(claims)?),
            ControlKind::Menu | ControlKind::Hover => return None,
            _ if self.control.in_chrome => return None,
            _ => (named("expand", "details"), self.revealed(claims)?),
        };
        Some(
            Interaction::default()
                .with_id(id)
                .with_read_only(true)
                .with_steps(steps)
                .with_assertions(assertions),
        )
    }

    fn new_claims(&self, values: &[String]) -> Vec<Claim> {
        let row: Vec<_> = self.before.survey.listing.iter().map(|listing| &listing.text).collect();
        let old = claims_of(&self.before.survey, values);
        let mut claims = claims_of(&self.after.survey, values);
        claims.retain(|claim| {
            let said_before = !claim.words.is_empty()
                && old.iter().any(|known| known.words.contains(&claim.words));
            // What a row's control shows is that row's data, apart from its labels.
            let of_the_row = self.control.on_record
                && (claim.kind == FactKind::Heading
                    || claim.lists_records
                    || claim.kind == FactKind::Text && claim.group == 0
                    || !claim.words.is_empty()
                        && row.iter().any(|text| text.contains(&claim.words)));
            claim.kind != FactKind::Nav
                && !claim.in_empty_state
                && !said_before
                && !of_the_row
                && old.iter().all(|known| known.assertion != claim.assertion)
        });
        claims.sort_by_key(|claim| claim.kind);
        claims
    }

    fn revealed(&self, claims: Vec<Claim>) -> Option<Vec<Assertion>> {
        let mut assertions: Vec<_> =
            claims.into_iter().take(3).map(|claim| claim.assertion).collect();
        let grew = !self.after.survey.skeleton.is_subset(&self.before.survey.skeleton);
        let target = escaped(self.control.target.clone()?);
        // Only a control that keeps its name when it is open can be found again.
        let is_tab = self.control.kind == ControlKind::Tab;
        if self.control.has_state && (is_tab || (assertions.is_empty() && grew)) {
            let state =
                if is_tab { Assertion::element_selected } else { Assertion::element_expanded };
            assertions.insert(0, state(target, true));
        }
        Some(assertions).filter(|assertions| !assertions.is_empty())
    }

    fn turned_page(&self) -> Option<Vec<Assertion>> {
        let (before, after) =
            (self.before.survey.listing.as_ref()?, self.after.survey.listing.as_ref()?);
        if before.text == after.text {
            return None;
        }
        let rows = escaped(before.rows.clone());
        let first = rows.clone().with_text(Some(variable(FIRST_ROW).into()));
        let in_url = self.new_in_url(true).map(Assertion::url_contains);
        Some(
            [count(first, None, Some(0)), count(rows, Some(1), None)]
                .into_iter()
                .chain(in_url)
                .collect(),
        )
    }

    fn filtered(&self) -> Option<Vec<Assertion>> {
        let before = self.before.survey.listing.as_ref()?;
        // A list of one no longer looks like a list.
        let left = self
            .after
            .survey
            .listing
            .as_ref()
            .filter(|after| after.rows == before.rows)
            .map_or(1, |after| after.count);
        if left >= before.count
            || !self
                .after
                .survey
                .facts
                .iter()
                .any(|fact| matches!(fact.kind, FactKind::Rows | FactKind::Items))
        {
            return None;
        }
        let rows = escaped(before.rows.clone());
        let value = Some(TextMatch::from(variable(VALUE)));
        // A search may match what no cell shows, or ignore case, so other rows may stay.
        let shorter = count(rows.clone(), None, Some(before.count - 1));
        let in_url = self.new_in_url(false).map(Assertion::url_contains);
        Some(
            [shorter, count(rows.with_text(value), Some(1), None)]
                .into_iter()
                .chain(in_url)
                .collect(),
        )
    }

    /// A piece of the new address that the old one lacks and that holds no data.
    fn new_in_url(&self, paging: bool) -> Option<String> {
        let (old, new) = (decoded(self.before.url.as_str()), decoded(self.after.url.as_str()));
        let fields =
            new.split(['?', '&']).skip(1).filter_map(|field| field.split_once('=')).filter(
                |(name, value)| !value.is_empty() && !old.contains(&format!("{name}={value}")),
            );
        let fields: Vec<_> = fields.collect();
        let pieces = match paging {
            true => {
                fields.iter().find(|(_, value)| *value == "2").map(|(name, _)| format!("{name}=2"))
            }
            false => None,
        };
        let by_name =
            fields.iter().max_by_key(|(_, value)| value.len()).map(|(name, _)| format!("{name}="));
        let by_path = (paging
            && general_parts(&self.after.url).len() > general_parts(&self.before.url).len()
            && new.trim_end_matches('/').ends_with("/2"))
        .then(|| "/2".to_owned());
        pieces
            .or(by_name)
            .or(by_path)
            .filter(|piece| !old.contains(piece))
            .map(|piece| e2e_config::escape_template(&piece))
    }
}

fn count(target: Target, min: Option<usize>, max: Option<usize>) -> Assertion {
    let bound = |limit: Option<usize>| limit.map_or(Bound::Unbounded, Bound::Included);
    Assertion::element_count(target, (bound(min), bound(max)))
}

fn variable(name: &str) -> String {
    format!("${{vars.{name}}}")
}

/// A target whose words came from a page, where `${` is not a template.
pub(crate) fn escaped(target: Target) -> Target {
    let json = serde_json::to_string(&target).unwrap_or_default();
    serde_json::from_str(&e2e_config::escape_template(&json)).unwrap_or(target)
}
