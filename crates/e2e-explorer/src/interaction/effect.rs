//! What came of trying a control.

use super::Probe;

use e2e_browser::RequestKind;
use e2e_steps::WriteGuard;
use url::Url;

use crate::languages;
use crate::likeness::Fingerprint;
use crate::shape::{decoded, general_path, parts_of};
use crate::survey::ControlKind;
use crate::tab::Snapshot;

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

pub(crate) fn effect_of(probe: &Probe, before: &Snapshot, after: &Snapshot) -> Effect {
    let kind = probe.control.kind;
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
    let leaves = |snapshot: &Snapshot| {
        snapshot.journal.out_of_bounds.iter().filter(|request| request.is_page).count()
    };
    if leaves(after) > leaves(before) {
        return Effect::Nothing;
    }
    if languages::is_translated(&before.survey, &after.survey) {
        return Effect::Harmful(languages::REASON.to_owned());
    }
    let stays_a_tab =
        kind == ControlKind::Tab && after.journal.tabs_opened == 0 && blocked.is_none();
    if !stays_a_tab && (moved || after.survey.dialog.is_none()) && after.url != before.url {
        return Effect::Leads(after.url.clone());
    }
    // A page that the click put in a frame may fetch its list by POST. Such a POST is allowed only
    // when a page sends it on a direct load, so that page is opened by itself.
    let mut loaded = after.journal.requests.iter().skip(before.journal.requests.len());
    let framed = loaded.find(|request| {
        request.kind == RequestKind::Document
            && request.status == Some(200)
            && request.url.path() != after.url.path()
    });
    if blocked.is_some_and(|request| WriteGuard::candidate(request).is_some())
        && let Some(frame) = framed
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
    if after.survey.has_a_page_in_a_dialog() && !before.survey.has_a_page_in_a_dialog() {
        return Effect::Replaces;
    }
    let (old, new) = (Fingerprint::of(&before.survey), Fingerprint::of(&after.survey));
    let lacks = |one: &Fingerprint, other: &Fingerprint| {
        !other.adds_no_headings_to(one) || !other.adds_little_to(one)
    };
    // A menu may open its pages in frames, in the place of one that had no words of its own.
    let swapped = new.says_more_than(&old)
        && ((framed.is_some() && probe.control.in_chrome)
            || (lacks(&new, &old) && lacks(&old, &new) && old.says_more_than(&new)));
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
