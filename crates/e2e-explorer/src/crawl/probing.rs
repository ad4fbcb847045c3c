//! Chooses which of a page's controls to try, and records what each did.

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_config::Step;
use e2e_guard::{risk_of_url, sounds_harmful};
use e2e_steps::WriteGuard;
use e2e_vocabulary::{List, plain_words};
use url::Url;

use super::probe_queue::reason_to_avoid;
use super::{Crawl, Edge, Note};
use crate::frontier::Candidate;
use crate::interaction::{self, Effect, Probe, TriedControl};
use crate::languages::is_a_language;
use crate::likeness::Fingerprint;
use crate::lists::shows_a_list;
use crate::pool::Pool;
use crate::safe_requests::entry_for;
use crate::shape::Part;
use crate::survey::{Control, ControlKind, FactKind, Region};
use crate::tab::{JobResult, Place, Snapshot};

/// How many menus deep a control may be.
const MENU_DEPTH: usize = 3;

impl Crawl {
    /// Queues those of a page's controls that look harmless. `prelude` makes them appear.
    pub(super) fn plan_probes(
        &mut self,
        at: usize,
        prelude: &[Step],
        controls: &[Control],
        pool: &Pool<'_>,
    ) {
        let shape = self.frontier.shapes.of(&self.visits[at].place.url);
        let of_record =
            shape.parts.contains(&Part::Id) || matches!(shape.parts.last(), Some(Part::Name(_)));
        let has_socket = !self.visits[at].snapshot.journal.sockets.is_empty();
        let mut controls: Vec<_> = controls.iter().collect();
        let is_tried_later = |control: &Control| {
            let arranges = || {
                [List::FilterOpeners, List::SortLabels].iter().any(|it| it.matches(&control.words))
            };
            control.kind.is_for_lists()
                || (!of_record && shows_a_list(&self.visits[at]) && arranges())
        };
        controls.retain(|control| !is_tried_later(control) && !self.is_inherited(at, control));
        for control in controls {
            // A tab of that name shows a record's translation.
            if control.kind != ControlKind::Tab && is_a_language(&control.words) {
                self.note_languages(at);
                continue;
            }
            if let Some(reason) = reason_to_avoid(control, has_socket) {
                let idle = plain_words(&control.words)
                    .first()
                    .is_none_or(|word| List::Dismissals.has(word));
                if !idle && control.kind != ControlKind::Submit {
                    self.notes.push((
                        Some(at),
                        Note::Avoided { control: control.describe(), reason, allow: None },
                    ));
                }
                continue;
            }
            let pointless = control.in_chrome && self.visits[at].depth >= pool.options.depth;
            if let Some(probe) =
                Probe::of(at, &self.visits[at], of_record, prelude, control).filter(|_| !pointless)
            {
                self.probes.offer(probe);
            }
        }
    }

    /// Whether the page has its parent's path, and the control was already offered there.
    fn is_inherited(&self, at: usize, control: &Control) -> bool {
        let (visit, shapes) = (&self.visits[at], &self.frontier.shapes);
        let Some(parent) = visit.parent.map(|parent| &self.visits[parent]) else { return false };
        let old = &parent.snapshot.survey;
        let by_a_tab =
            old.controls.iter().any(|tab| tab.kind == ControlKind::Tab && tab.words == visit.words);
        let was_open =
            old.facts.iter().any(|tab| tab.kind == FactKind::Tab && tab.words == control.words);
        shapes.of(&parent.place.url).parts == shapes.of(&visit.place.url).parts
            && match control.kind {
                ControlKind::Tab if by_a_tab || was_open => true,
                _ => old.controls.iter().any(|same| same.key == control.key),
            }
    }

    /// The probes to run next. One that an earlier pass has finished counts as it did then.
    pub(super) fn next_probes(&mut self, pages_wait: bool) -> Vec<Probe> {
        loop {
            let mut probes = self.probes.next(pages_wait);
            let has_run_out = probes.is_empty();
            probes.retain(|probe| {
                let place = &self.visits[probe.visit].place;
                let earlier = self.earlier.outcome(place, |outcome| probe.as_work(outcome));
                earlier.inspect(|fruitful| self.probes.note(probe, *fruitful)).is_none()
            });
            if has_run_out || !probes.is_empty() {
                return probes;
            }
        }
    }

    fn finish(&mut self, probe: &Probe, is_fruitful: bool) {
        self.finished.push((probe.clone(), is_fruitful));
    }

    pub(super) fn learn_from(&mut self, probe: Probe, outcome: JobResult, pool: &mut Pool<'_>) {
        let at = probe.visit;
        let tell = |pool: &Pool<'_>, visit: &super::Visit, what: &dyn std::fmt::Display| {
            pool.tell(format!("{}: {} {what}", visit.name(), probe.control.describe()))
        };
        let avoided = |reason: &str, allow| {
            let (control, reason) = (probe.control.describe(), reason.to_owned());
            (Some(at), Note::Avoided { control, reason, allow })
        };
        let (before, steps, after) = match outcome {
            JobResult::Loaded { page, after: Some((steps, after)) } => (*page, steps, *after),
            JobResult::SignsOut => {
                self.finish(&probe, false);
                return self.notes.push(avoided("using it ended the session", None));
            }
            JobResult::SendsAMessage => {
                self.finish(&probe, false);
                return self.notes.push(avoided("it sends a message on a socket", None));
            }
            JobResult::OutOfTime => return self.probes.put_back(probe),
            other => {
                if let JobResult::Failed(why) = other {
                    tell(pool, &self.visits[at], &format!("could not be used: {why}"));
                    self.finish(&probe, false);
                }
                return self.probes.note(&probe, false);
            }
        };
        let depth = self.visits[at].depth + 1;
        let place = &self.visits[at].place;
        let by_clicking =
            Place { url: place.url.clone(), steps: [&place.steps[..], &steps].concat() };
        let region = if probe.control.in_chrome { Region::Nav } else { Region::Content };
        let candidate = |place, by_clicking| Candidate {
            place,
            depth,
            parent: Some(at),
            region,
            words: probe.control.words.clone(),
            link: None,
            by_clicking,
        };
        let stopped = stopped_by_the_click(&before, &after);
        let effect = match (
            interaction::effect_of(&probe, &before, &after),
            created_by(&before, &after, pool),
        ) {
            (_, Some(request)) => {
                pool.suspect(entry_for(&request), "it answered 201 Created".to_owned());
                Effect::Harmful("it may have changed data".to_owned())
            }
            // Loading that address directly would send what was just stopped.
            (Effect::Leads(_), _)
                if probe.is_untrusted()
                    && stopped.is_some_and(|request| {
                        request.has_safe_method()
                            && request.kind == RequestKind::Data
                            && !sounds_harmful(&request.url)
                    }) =>
            {
                Effect::Harmful("it sends a GET that is not known to only read".to_owned())
            }
            (effect, _) => effect,
        };
        tell(pool, &self.visits[at], &effect);
        let mut fruitful = matches!(effect, Effect::Leads(_) | Effect::Replaces);
        let (edges_before, probes_before) = (self.edges.len(), self.probes.len());
        // The next pass tries it again if it leads on, or if a person may have allowed it by then.
        let mut is_finished = !fruitful;
        match effect {
            Effect::Harmful(reason) => {
                // A POST that a click sends is most likely a write, so no `safeRequests` entry is
                // suggested for it.
                let may_read = |request: &&OutgoingRequest| {
                    (request.has_safe_method() || WriteGuard::candidate(request).is_some())
                        && !pool.limits.lock().bounds.excludes(&request.url)
                };
                let allow = stopped.filter(may_read).map(entry_for);
                is_finished = allow.is_none();
                self.notes.push(avoided(&reason, allow));
            }
            Effect::Leads(url) if may_open(&url, pool) && depth <= pool.options.depth => {
                self.edges.push(Edge { from: at, steps, to: url.clone(), link: None });
                let place = Place { url, steps: Vec::new() };
                if self.frontier.is_new(&place) && place.url.path() != before.url.path() {
                    self.probes.note_new_page(&probe.control);
                }
                self.frontier
                    .push(candidate(place, Some((by_clicking, Fingerprint::of(&after.survey)))));
            }
            Effect::Replaces if depth <= pool.options.depth => {
                self.probes.note_new_page(&probe.control);
                self.frontier.push(candidate(by_clicking, None));
            }
            Effect::Shows => {
                self.follow(at, &steps, &after, |link| before.survey.did_not_show(link), pool);
                let opens_menu =
                    matches!(probe.control.kind, ControlKind::Menu | ControlKind::Hover)
                        || (probe.control.in_chrome && probe.control.kind != ControlKind::Tab);
                if opens_menu && steps.len() < MENU_DEPTH && after.survey.dialog.is_none() {
                    let known = &self.visits[at].snapshot.survey.controls;
                    let shown: Vec<_> = after
                        .survey
                        .controls
                        .iter()
                        .filter(|control| known.iter().all(|old| old.key != control.key))
                        .cloned()
                        .collect();
                    fruitful = probe.control.kind == ControlKind::Menu && shown.len() > 1;
                    self.plan_probes(at, &steps, &shown, pool);
                }
                let tried = TriedControl {
                    control: probe.control.clone(),
                    steps,
                    before: before.clone(),
                    after,
                };
                let is_a_test = tried.test(&[], false).is_some();
                fruitful |= is_a_test || self.edges.len() > edges_before;
                self.visits[at].interactions.extend(is_a_test.then_some(tried));
            }
            _ => {}
        }
        self.probes.note(&probe, fruitful);
        if is_finished && (self.edges.len(), self.probes.len()) == (edges_before, probes_before) {
            self.finish(&probe, fruitful);
        }
        if self.visits[at].again.len() < 2 {
            self.visits[at].again.push(before);
        }
    }
}

fn may_open(url: &Url, pool: &Pool<'_>) -> bool {
    let mut limits = pool.limits.lock();
    limits.bounds.admits(url)
        && limits.writes.of_link(url).is_none()
        && (risk_of_url(url).is_none() || WriteGuard::of(&pool.site).lists_link(url))
}

/// The first request that the guard stopped and that the page had not tried by itself.
fn stopped_by_the_click<'a>(before: &Snapshot, after: &'a Snapshot) -> Option<&'a OutgoingRequest> {
    after.journal.blocked.iter().skip(before.journal.blocked.len()).find(|request| {
        request.kind != RequestKind::Beacon && !before.journal.blocked.contains(request)
    })
}

/// A GET that a click sent, that answered "Created", and that no person has listed as safe.
fn created_by(before: &Snapshot, after: &Snapshot, pool: &Pool<'_>) -> Option<OutgoingRequest> {
    let mut sent = after.journal.requests.iter().skip(before.journal.requests.len());
    let created = sent.find(|request| request.method == "GET" && request.status == Some(201))?;
    (!WriteGuard::of(&pool.site).lists_link(&created.url)).then(|| OutgoingRequest {
        method: created.method.clone(),
        url: created.url.clone(),
        kind: created.kind,
        body: String::new(),
        method_override: None,
    })
}

impl Control {
    fn describe(&self) -> String {
        format!(
            "{} \"{}\"",
            self.role,
            [&self.words]
                .into_iter()
                .chain(&self.hints)
                .find(|words| !words.is_empty())
                .map_or("", String::as_str)
        )
    }
}
