//! The breadth-first crawl: opens pages, tries their controls, and sorts pages into templates.

use std::collections::BTreeMap;

use e2e_config::Step;
use e2e_result::StopReason;
use e2e_steps::{Risk, risk_of_label, risk_of_url, words_of};
use url::Url;

use crate::ExploreError;
use crate::frontier::{Candidate, Frontier};
use crate::interaction::{self, Effect, Probe, Tried};
use crate::likeness::Outline;
use crate::pool::Pool;
use crate::shape::{Part, decoded, essential, parts_of, path_of};
use crate::survey::{Control, ControlKind, Link, Region};
use crate::tab::{Job, Outcome, Place, Sight};

/// How many menus deep a control may be.
const MENU_DEPTH: usize = 3;
/// Pages that are built alike, in one part of the site and outside its navigation, are kept up to this many.
const ALIKE: usize = 2;

/// Controls that change nothing on the server, although their words are those of commands.
const NOT_WORTH_LISTING: &[&str] =
    &["cancel", "clear", "close", "dismiss", "refresh", "reset", "toggle", "取消", "关闭", "重置"];
/// On a page with an open socket, where no guard sees what a click sends, only such buttons are tried.
const PLAINLY_HARMLESS: &[&str] = &[
    "about", "detail", "details", "help", "info", "more", "open", "preview", "show", "view",
    "查看", "详情", "帮助", "预览", "更多",
];

/// A page that was opened.
#[derive(Debug)]
pub(crate) struct Visit {
    pub(crate) place: Place,
    pub(crate) depth: usize,
    pub(crate) parent: Option<usize>,
    pub(crate) region: Region,
    /// The words of the link or control that led to it.
    pub(crate) words: String,
    pub(crate) sight: Sight,
    pub(crate) outline: Outline,
    /// The same page in other sessions.
    pub(crate) again: Vec<Sight>,
    /// The earlier visit that has the same template.
    pub(crate) same_as: Option<usize>,
    pub(crate) interactions: Vec<Tried>,
}

/// A way from one visit to an address: some steps, and then perhaps a link.
#[derive(Debug)]
pub(crate) struct Way {
    pub(crate) from: usize,
    pub(crate) steps: Vec<Step>,
    pub(crate) to: Url,
    pub(crate) link: Option<Link>,
}

/// Something to tell the user about a visit.
#[derive(Debug)]
pub(crate) enum Note {
    Avoided { control: String, reason: String },
    DeadLink { url: Url, status: u16 },
    Trouble(String),
}

#[derive(Debug, Default)]
pub(crate) struct Crawl {
    pub(crate) frontier: Frontier,
    pub(crate) visits: Vec<Visit>,
    pub(crate) ways: Vec<Way>,
    pub(crate) notes: Vec<(Option<usize>, Note)>,
    pub(crate) stopped: Option<StopReason>,
    /// Controls that may lead to more pages.
    discovering: Vec<Probe>,
    /// Controls that can only give a test, and wait until all pages are found.
    testing: Vec<Probe>,
    uses: BTreeMap<String, usize>,
}

impl Crawl {
    /// Opens pages from the start until there are no more, or no more time or room.
    pub(crate) async fn find_pages(
        &mut self,
        pool: &mut Pool<'_>,
        start: Url,
    ) -> Result<(), ExploreError> {
        let place = Place { url: start, steps: Vec::new() };
        self.frontier.push(Candidate {
            place,
            depth: 0,
            parent: None,
            region: Region::Nav,
            words: String::new(),
            by_clicking: None,
        });
        loop {
            let mut wave = self.frontier.next_wave();
            let room = pool
                .options
                .max_pages
                .map_or(usize::MAX, |most| most.saturating_sub(self.templates().count()));
            if room == 0 && !wave.is_empty() {
                self.stopped = Some(StopReason::PageLimit);
            }
            wave.drain(wave.len().min(room)..)
                .for_each(|candidate| self.frontier.put_back(candidate));
            let probes = std::mem::take(&mut self.discovering);
            if wave.is_empty() && probes.is_empty() {
                return Ok(());
            }
            let loads = wave.iter().map(|candidate| Job {
                place: candidate.place.clone(),
                trials: Vec::new(),
                controls: true,
            });
            let jobs: Vec<_> =
                loads.chain(probes.iter().map(|probe| probe.job(&self.visits))).collect();
            let mut outcomes = pool.run(&jobs).await?.into_iter();

            let first_new = self.visits.len();
            for (candidate, outcome) in wave.into_iter().zip(outcomes.by_ref()) {
                self.record(candidate, outcome)?;
            }
            self.frontier.decide_families(&self.visits);
            (first_new..self.visits.len()).for_each(|at| self.take_in(at, pool));
            for (probe, outcome) in probes.into_iter().zip(outcomes) {
                self.learn_from(&probe, outcome, pool);
            }
            pool.settled = self
                .uses
                .iter()
                .filter(|(_, uses)| **uses == usize::MAX)
                .map(|(key, _)| key.clone())
                .collect();
            if pool.is_out_of_time() {
                self.stopped = Some(StopReason::TimeLimit);
                return Ok(());
            }
        }
    }

    /// Turns pages, filters lists and expands details, on the pages that are kept.
    pub(crate) async fn try_interactions(
        &mut self,
        pool: &mut Pool<'_>,
    ) -> Result<(), ExploreError> {
        let mut probes = std::mem::take(&mut self.testing);
        probes.retain(|probe| self.visits[probe.visit].same_as.is_none());
        let jobs: Vec<_> = probes.iter().map(|probe| probe.job(&self.visits)).collect();
        for (probe, outcome) in probes.iter().zip(pool.run(&jobs).await?) {
            self.learn_from(probe, outcome, pool);
        }
        Ok(())
    }

    /// The first visit of each template.
    pub(crate) fn templates(&self) -> impl Iterator<Item = usize> {
        (0..self.visits.len()).filter(|at| self.visits[*at].same_as.is_none())
    }

    fn record(&mut self, candidate: Candidate, outcome: Outcome) -> Result<(), ExploreError> {
        let Candidate { place, depth, parent, region, words, by_clicking } = candidate.clone();
        let path = decoded(path_of(&place.url));
        match outcome {
            Outcome::Seen { page, .. } => {
                let outline = Outline::of(&page.survey);
                self.frontier.mark_opened(&page.url);
                let (again, interactions) = (Vec::new(), Vec::new());
                self.visits.push(Visit {
                    place,
                    depth,
                    parent,
                    region,
                    words,
                    sight: *page,
                    outline,
                    again,
                    same_as: None,
                    interactions,
                });
            }
            Outcome::Broken(status) if parent.is_none() => {
                return Err(ExploreError::StartPageBroken { url: place.url.into(), status });
            }
            Outcome::Unavailable(error) if parent.is_none() => return Err(error.into()),
            // A single-page application's server may know only its first address.
            Outcome::Broken(status) => match by_clicking {
                Some(place) => {
                    self.frontier.push(Candidate { place, by_clicking: None, ..candidate })
                }
                None => self.notes.push((parent, Note::DeadLink { url: place.url, status })),
            },
            Outcome::SignsOut => {
                let control = format!("link \"{words}\" to {path}");
                self.notes.push((
                    parent,
                    Note::Avoided { control, reason: "following it ended the session".to_owned() },
                ));
            }
            Outcome::Failed(why) => {
                self.notes.push((parent, Note::Trouble(format!("could not open {path}: {why}"))))
            }
            Outcome::Unavailable(error) => {
                self.notes.push((parent, Note::Trouble(error.to_string())))
            }
            Outcome::NotDone => self.frontier.put_back(candidate),
            Outcome::NotAPage | Outcome::AsksForLogin => {}
        }
        Ok(())
    }

    /// Finds a new visit's template, and queues its links and controls if that is worth it.
    fn take_in(&mut self, at: usize, pool: &Pool<'_>) {
        let (same_as, is_sample) = self.template_of(at);
        self.visits[at].same_as = same_as;
        if std::env::var("DBG").is_ok() {
            let v = &self.visits[at];
            eprintln!(
                "DBG v{at} d{} {} {:?} steps{} same={:?} shape={:?} ctl={:?}",
                v.depth,
                path_of(&v.place.url),
                v.region,
                v.place.steps.len(),
                same_as.map(|o| path_of(&self.visits[o].place.url)),
                self.frontier.shapes.of(&v.place.url).families().collect::<Vec<_>>(),
                if same_as.is_none() {
                    v.sight
                        .survey
                        .controls
                        .iter()
                        .filter(|c| c.target.is_some())
                        .map(|c| c.key.clone())
                        .collect::<Vec<_>>()
                } else {
                    vec![]
                }
            );
        }
        let links = self.visits[at].sight.survey.links.clone();
        if same_as.is_none() || is_sample {
            self.follow(at, &[], links, pool);
        }
        if same_as.is_none() {
            let controls = self.visits[at].sight.survey.controls.clone();
            self.plan_probes(at, &[], &controls, pool);
        }
    }

    /// The earlier visit with the same template, and whether this is another record of it.
    fn template_of(&mut self, at: usize) -> (Option<usize>, bool) {
        let visit = &self.visits[at];
        let shapes = &self.frontier.shapes;
        let shape = shapes.of(&visit.sight.url);
        let earlier: Vec<_> = self
            .templates()
            .take_while(|other| *other < at)
            .map(|other| (other, shapes.of(&self.visits[other].sight.url)))
            .collect();
        let find = |test: &dyn Fn(&Visit, &crate::shape::Shape) -> bool| {
            earlier.iter().find(|(other, its)| test(&self.visits[*other], its)).cloned()
        };
        let direct = |each: &Visit| each.place.steps.is_empty();

        if let Some((other, _)) =
            find(&|other, its| *its == shape && direct(visit) && direct(other))
        {
            return (Some(other), self.visits[other].sight.url != visit.sight.url);
        }
        if let Some((_, plain)) =
            find(&|other, its| its.parts == shape.parts && direct(visit) && direct(other))
        {
            // In the navigation, or with nothing else to go by, another heading is another page.
            let by_heading = visit.region == Region::Nav || !visit.outline.has_landmarks();
            let view = find(&|other, its| {
                let titled = !by_heading
                    || shape.is_record()
                    || visit.outline.has_headings_of(&other.outline);
                its.parts == shape.parts && titled && visit.outline.is_a_view_of(&other.outline)
            });
            self.frontier.note_trial(
                &shape,
                view.as_ref().map_or(&plain, |(_, its)| its),
                view.is_none(),
            );
            return (view.map(|(other, _)| other), false);
        }
        if let Some((other, _)) = find(&|other, _| {
            visit.outline.is_twin_of(&other.outline)
                && (visit.region != Region::Nav
                    || other.sight.url == visit.sight.url
                    || visit.outline.has_landmarks() == other.outline.has_landmarks()
                        && parts_of(&visit.sight.url).starts_with(&parts_of(&other.sight.url))
                        && other.depth > 0)
        }) {
            return (Some(other), false);
        }
        let below = |its: &crate::shape::Shape| {
            its.parts.len() > 1
                && shape.parts.starts_with(&its.parts[..its.parts.len() - 1])
                && !matches!(its.parts[its.parts.len() - 2], Part::Name(_))
        };
        let mut alike = earlier.iter().filter(|(other, its)| {
            let other = &self.visits[*other];
            visit.region != Region::Nav
                && below(its)
                && visit.outline.is_built_like(&other.outline)
                && visit.outline.is_a_view_of(&other.outline)
        });
        (alike.nth(ALIKE - 1).map(|(other, _)| *other), false)
    }

    /// Queues those of a visit's links that are the site's and look harmless. `steps` make them appear.
    fn follow(&mut self, from: usize, steps: &[Step], mut links: Vec<Link>, pool: &Pool<'_>) {
        links.retain(|link| is_in_bounds(&link.url, pool));
        // One link's warning holds for every link to the same address.
        let mut risky: Vec<Url> = Vec::new();
        for link in &links {
            // The name of a record may be any words.
            let is_data = link.list.is_some() && link.text.chars().count() > 24;
            let labels = link.hints.iter().chain([&link.text].into_iter().filter(|_| !is_data));
            let risk = labels
                .filter_map(|label| risk_of_label(label, true))
                .next()
                .or_else(|| risk_of_url(&link.url));
            if let Some(risk) = risk {
                risky.push(link.url.clone());
                let words = [&link.text]
                    .into_iter()
                    .chain(&link.hints)
                    .find(|words| !words.is_empty() && !words.contains(char::is_numeric));
                let control = words.map_or_else(
                    || format!("link to {}", crate::shape::general_path(&link.url)),
                    |words| format!("link \"{words}\""),
                );
                if risk != Risk::Downloads {
                    self.notes
                        .push((Some(from), Note::Avoided { control, reason: risk.to_string() }));
                }
            }
        }
        links.retain(|link| !risky.contains(&link.url));
        self.ways.extend(links.iter().map(|link| Way {
            from,
            steps: steps.to_vec(),
            to: link.url.clone(),
            link: Some(link.clone()),
        }));
        links.iter_mut().for_each(|link| link.url = essential(&link.url));
        let depth = self.visits[from].depth + 1;
        if depth <= pool.options.depth {
            self.frontier.offer(&links, from, depth);
        }
    }

    fn plan_probes(&mut self, at: usize, prelude: &[Step], controls: &[Control], pool: &Pool<'_>) {
        let has_socket = !self.visits[at].sight.journal.sockets.is_empty();
        let mut on_page: BTreeMap<u8, usize> = BTreeMap::new();
        // "Next" goes on working when a list grows; "2" is the last resort.
        let mut controls: Vec<_> = controls.iter().collect();
        controls.sort_by_key(|control| control.words == "2");
        for control in controls {
            if let Some(reason) = reason_to_avoid(control, has_socket) {
                let idle = words_of(&control.words)
                    .first()
                    .is_none_or(|word| NOT_WORTH_LISTING.contains(&word.as_str()));
                if !idle && control.kind != ControlKind::Submit {
                    self.notes
                        .push((Some(at), Note::Avoided { control: control.describe(), reason }));
                }
                continue;
            }
            let Some((class, for_page, for_site)) = allowance(control) else { continue };
            let (on_page, uses) = (
                on_page.entry(class).or_default(),
                self.uses.entry(control.key.clone()).or_default(),
            );
            let Some(probe) = Probe::of(at, prelude, control, &self.visits[at].sight.survey) else {
                continue;
            };
            let finds_pages = !matches!(control.kind, ControlKind::Pager | ControlKind::Search);
            let pointless = control.in_chrome && self.visits[at].depth >= pool.options.depth;
            if *on_page >= for_page || *uses >= for_site || pointless {
                continue;
            }
            *on_page += 1;
            *uses = if *uses + 1 == for_site { usize::MAX } else { *uses + 1 };
            if finds_pages { &mut self.discovering } else { &mut self.testing }.push(probe);
        }
    }

    fn learn_from(&mut self, probe: &Probe, outcome: Outcome, pool: &Pool<'_>) {
        let at = probe.visit;
        if std::env::var("DBG").is_ok() {
            eprintln!(
                "DBG p v{at} {} {} -> {}",
                path_of(&self.visits[at].place.url),
                probe.control.key,
                match &outcome {
                    Outcome::Seen { page, after: Some((_, a)) } =>
                        format!("{:?}", interaction::effect_of(probe, page, a))
                            .chars()
                            .take(20)
                            .collect::<String>()
                            + path_of(&a.url),
                    o => format!("{o:?}").chars().take(200).collect(),
                }
            );
        }
        let avoided = |reason: &str| {
            (
                Some(at),
                Note::Avoided { control: probe.control.describe(), reason: reason.to_owned() },
            )
        };
        let (before, steps, after) = match outcome {
            Outcome::Seen { page, after: Some((steps, after)) } => (*page, steps, *after),
            Outcome::SignsOut => return self.notes.push(avoided("using it ended the session")),
            Outcome::NotDone => return self.stopped = self.stopped.or(Some(StopReason::TimeLimit)),
            _ => return,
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
            by_clicking,
        };
        match interaction::effect_of(probe, &before, &after) {
            Effect::Harmful(reason) => self.notes.push(avoided(&reason)),
            Effect::Leads(url)
                if is_in_bounds(&url, pool)
                    && risk_of_url(&url).is_none()
                    && depth <= pool.options.depth =>
            {
                self.ways.push(Way { from: at, steps, to: url.clone(), link: None });
                self.frontier.push(candidate(Place { url, steps: Vec::new() }, Some(by_clicking)));
            }
            Effect::Replaces if depth <= pool.options.depth => {
                self.frontier.push(candidate(by_clicking, None))
            }
            Effect::Shows => {
                let is_new = |link: &&Link| {
                    link.visible
                        && !before.survey.links.iter().any(|old| old.visible && old.url == link.url)
                };
                if !matches!(probe.control.kind, ControlKind::Pager | ControlKind::Search) {
                    self.follow(
                        at,
                        &steps,
                        after.survey.links.iter().filter(is_new).cloned().collect(),
                        pool,
                    );
                }
                let opens_menu =
                    matches!(probe.control.kind, ControlKind::Menu | ControlKind::Hover)
                        || probe.control.in_chrome;
                if opens_menu && steps.len() < MENU_DEPTH && after.survey.dialog.is_none() {
                    let known = &self.visits[at].sight.survey.controls;
                    let shown: Vec<_> = after
                        .survey
                        .controls
                        .iter()
                        .filter(|control| known.iter().all(|old| old.key != control.key))
                        .cloned()
                        .collect();
                    self.plan_probes(at, &steps, &shown, pool);
                }
                self.visits[at].interactions.push(Tried {
                    control: probe.control.clone(),
                    steps,
                    before: before.clone(),
                    after,
                });
            }
            _ => {}
        }
        if self.visits[at].again.len() < 2 {
            self.visits[at].again.push(before);
        }
    }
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

fn is_in_bounds(url: &Url, pool: &Pool<'_>) -> bool {
    let site = &pool.site;
    let below_base = url
        .as_str()
        .strip_prefix(site.base_url.trim_end_matches('/'))
        .is_some_and(|rest| rest.starts_with(['/', '?', '#']));
    below_base
        && (site.include.is_empty() || site.include.iter().any(|pattern| pattern.covers(url)))
        && !site.exclude.iter().any(|pattern| pattern.covers(url))
}

fn reason_to_avoid(control: &Control, has_socket: bool) -> Option<String> {
    let discloses =
        matches!(control.kind, ControlKind::Menu | ControlKind::Hover | ControlKind::Expand);
    let names_a_view =
        control.kind == ControlKind::Tab || (control.in_chrome && control.role != "button");
    let labels = control.hints.iter().chain([&control.words]).map(|label| match discloses {
        true => label.replace("Toggle", "").replace("toggle", "").replace("切换", ""),
        false => label.clone(),
    });
    let risk = labels
        .filter(|_| control.kind != ControlKind::Search)
        .find_map(|label| risk_of_label(&label, names_a_view));
    let plain = control.in_chrome
        || words_of(&control.words).iter().any(|word| {
            PLAINLY_HARMLESS
                .iter()
                .any(|safe| word == safe || (!safe.is_ascii() && word.contains(safe)))
        });
    match risk {
        Some(risk) => Some(risk.to_string()),
        None if has_socket && control.kind == ControlKind::Button && !plain => {
            Some("the page has an open socket, where no guard sees what a click sends".to_owned())
        }
        None => None,
    }
}

/// The class of a control, and how many of that class are tried on one page and of that control on the whole site.
fn allowance(control: &Control) -> Option<(u8, usize, usize)> {
    Some(match control.kind {
        ControlKind::Submit => return None,
        ControlKind::Menu if control.preloaded && !control.on_record => return None,
        ControlKind::Button | ControlKind::Menu if control.in_form => return None,
        ControlKind::Pager => (0, 1, usize::MAX),
        ControlKind::Search => (1, 1, usize::MAX),
        ControlKind::Tab => (2, 6, 3),
        _ if control.in_chrome => (3, 96, 1),
        ControlKind::Expand => (4, 2, 2),
        ControlKind::Menu | ControlKind::Hover => (5, 2, 1),
        ControlKind::Button if control.on_record => (6, 3, 12),
        ControlKind::Button => (7, 6, 6),
    })
}
