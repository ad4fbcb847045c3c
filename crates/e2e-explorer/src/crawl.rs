//! The breadth-first crawl: opens pages, tries their controls, and sorts pages into templates.

mod evidence;
mod following;
mod probe_queue;
mod probing;
mod template;

use std::collections::BTreeSet;
use std::time::Duration;

use e2e_config::{SafeRequest, Step};
use e2e_result::{BlockedHost, StopReason};
use tokio::time::Instant;
use url::Url;

use self::probe_queue::ProbeQueue;
use crate::ExploreError;
use crate::checkpoint::{Checkpoint, Work};
use crate::frontier::{Candidate, Frontier};
use crate::interaction::{Probe, TriedControl};
use crate::likeness::Fingerprint;
use crate::lists::loads_for_list;
use crate::pool::Pool;
use crate::shape::{Part, decoded, general_path, path_of};
use crate::survey::{Click, Link, Region};
use crate::tab::{Job, JobResult, Place, Snapshot, loads_in};

/// With less time than this to spare, no more work is begun.
const MIN_WAVE_TIME: Duration = Duration::from_secs(2);

/// Replaying a page takes this share of the time that exploring it does, since nothing is surveyed.
pub(crate) const REPLAY_COST: f64 = 0.75;

/// What an interaction's own steps add to the replay of its page, in page loads.
const INTERACTION_COST: f64 = 0.3;

/// The share of the spare time that one wave may use. The rest is kept for replaying what it finds.
pub(crate) const WAVE_TIME_SHARE: f64 = 0.55;

/// The most of the time limit that is kept for the tests of lists while pages wait, and while only
/// other controls do.
const LIST_SHARES: [f64; 2] = [0.25, 0.5];

/// What a server answers that has something at an address, but no HTML.
const NOT_ACCEPTABLE: u16 = 406;

/// What a crawl keeps time for, besides replaying its own tests.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Reserve {
    ToTryLists,
    /// The lists have been tried, and replaying their tests equals this many page loads.
    ToReplay(f64),
}

/// A page that was opened.
#[derive(Debug)]
pub(crate) struct Visit {
    pub(crate) place: Place,
    /// How many links or clicks it is from the start page.
    pub(crate) depth: usize,
    pub(crate) parent: Option<usize>,
    pub(crate) region: Region,
    /// The words of the link or control that led to it.
    pub(crate) words: String,
    pub(crate) snapshot: Snapshot,
    pub(crate) fingerprint: Fingerprint,
    /// The same page in other sessions.
    pub(crate) again: Vec<Snapshot>,
    /// The earlier visit that has the same template.
    pub(crate) same_as: Option<usize>,
    pub(crate) interactions: Vec<TriedControl>,
}

impl Visit {
    /// Its path and, if it takes clicks to get there, the words of the last.
    pub(crate) fn name(&self) -> String {
        let path = decoded(path_of(&self.place.url));
        if self.place.steps.is_empty() { path } else { format!("{path} > {}", self.words) }
    }
}

/// An edge of the site's graph, from one visit to an address: some steps, and then perhaps a link.
#[derive(Debug)]
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) steps: Vec<Step>,
    pub(crate) to: Url,
    pub(crate) link: Option<Link>,
}

/// Something to tell the user about a visit.
#[derive(Debug)]
pub(crate) enum Note {
    Avoided {
        control: String,
        reason: String,
        /// The entry of `safeRequests` that would let exploring use it.
        allow: Option<SafeRequest>,
    },
    DeadLink {
        url: Url,
        status: u16,
    },
    Trouble(String),
}

#[derive(Debug, Default)]
pub(crate) struct Crawl {
    pub(crate) frontier: Frontier,
    pub(crate) visits: Vec<Visit>,
    pub(crate) edges: Vec<Edge>,
    /// The links that were not followed, each with its visit.
    pub(crate) avoided: Vec<(usize, Link)>,
    pub(crate) notes: Vec<(Option<usize>, Note)>,
    pub(crate) stopped: Option<StopReason>,
    /// The blocked hosts without which pages stayed empty.
    pub(crate) missed_hosts: Vec<BlockedHost>,
    /// What earlier passes of this exploration have finished.
    pub(crate) earlier: Checkpoint,
    /// The probes that led to nothing further to do, and whether each was fruitful.
    pub(crate) finished: Vec<(Probe, bool)>,
    probes: ProbeQueue,
    /// The URL patterns of the links that have been followed at least once.
    tried_kinds: BTreeSet<String>,
}

impl Crawl {
    /// A crawl from a start page, which skips what the checkpoint has.
    pub(crate) fn new(start: Url, earlier: Checkpoint) -> Self {
        let mut crawl = Self { earlier, ..Self::default() };
        crawl.frontier.push(Candidate {
            place: Place { url: start, steps: Vec::new() },
            depth: 0,
            parent: None,
            region: Region::Nav,
            words: String::new(),
            link: None,
            by_clicking: None,
        });
        crawl
    }

    /// Opens pages until there are no more, or no more time or room. Controls that are unlikely to lead to a
    /// page are tried only when no page is waiting.
    pub(crate) async fn run(
        &mut self,
        pool: &mut Pool<'_>,
        reserve: Reserve,
        end: Instant,
    ) -> Result<(), ExploreError> {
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
            let probes = self.next_probes(!wave.is_empty());
            if wave.is_empty() && probes.is_empty() {
                return Ok(());
            }
            let finds_pages = !wave.is_empty() || probes.iter().any(Probe::finds_pages);
            let kept = self.time_to_keep(reserve, finds_pages, pool);
            let spare = end.saturating_duration_since(Instant::now() + kept);
            pool.deadline = Instant::now() + spare.mul_f64(WAVE_TIME_SHARE);
            if pool.options.cancel.is_cancelled()
                || (spare < MIN_WAVE_TIME && !self.visits.is_empty())
            {
                wave.into_iter().for_each(|candidate| self.frontier.put_back(candidate));
                probes.into_iter().for_each(|probe| self.probes.put_back(probe));
                self.stopped = Some(StopReason::TimeLimit);
                return Ok(());
            }
            let loads = wave.iter().map(|candidate| Job::load(candidate.place.clone(), true));
            let jobs: Vec<_> =
                loads.chain(probes.iter().map(|probe| probe.job(&self.visits))).collect();
            let mut outcomes = self.run_watching_for_writes(&wave, &jobs, pool).await?.into_iter();

            let first_new = self.visits.len();
            for (candidate, outcome) in wave.into_iter().zip(outcomes.by_ref()) {
                self.record(candidate, outcome)?;
            }
            if let Some(home) = self.visits.first().filter(|_| first_new == 0) {
                let bounds = &mut pool.limits.lock().bounds;
                bounds.add_home(&home.snapshot.url);
                bounds.is_at_start = false;
            }
            self.frontier.find_containers(&self.visits, first_new);
            self.frontier.decide_families(&self.visits);
            self.frontier.decide_siblings(&self.visits);
            (first_new..self.visits.len()).for_each(|at| self.classify_and_queue(at, pool));
            for (probe, outcome) in probes.into_iter().zip(outcomes) {
                self.learn_from(probe, outcome, pool);
            }
            self.frontier.decide_siblings(&self.visits);
            pool.exhausted = self.probes.exhausted();
        }
    }

    /// The time for the lists, and for replaying all that has been found so far.
    fn time_to_keep(&self, reserve: Reserve, finds_pages: bool, pool: &Pool<'_>) -> Duration {
        match reserve {
            Reserve::ToReplay(loads) => pool.time_for(self.loads_to_finish(false) + loads),
            Reserve::ToTryLists => {
                let visits = self.templates().map(|at| &self.visits[at]);
                let untried = visits.filter(|visit| !self.earlier.has(&visit.place, &Work::List));
                let most = pool.options.time_limit.mul_f64(LIST_SHARES[usize::from(!finds_pages)]);
                pool.time_for(self.loads_to_finish(!finds_pages))
                    + pool.time_for(untried.map(loads_for_list).sum()).min(most)
            }
        }
    }

    /// About how many page loads it takes to replay what was found, and perhaps to look at it again first.
    pub(crate) fn loads_to_finish(&self, observing: bool) -> f64 {
        let each = self.templates().map(|at| {
            let visit = &self.visits[at];
            let of_record = self.frontier.shapes.of(&visit.place.url).parts.contains(&Part::Id);
            let page = loads_in(visit.place.steps.len() + usize::from(of_record));
            let own = if self.has_finished_page(at) { 0.0 } else { page };
            let replays = own + visit.interactions.len() as f64 * (page + INTERACTION_COST);
            let is_seen_again =
                observing && self.has_new_tests(at) && (of_record || visit.again.is_empty());
            replays * REPLAY_COST + if is_seen_again { page } else { 0.0 }
        });
        each.sum()
    }

    /// Whether an earlier pass has finished the test of this visit's page.
    pub(crate) fn has_finished_page(&self, at: usize) -> bool {
        self.earlier.has(&self.visits[at].place, &Work::Page)
    }

    pub(crate) fn has_new_tests(&self, at: usize) -> bool {
        !self.has_finished_page(at) || !self.visits[at].interactions.is_empty()
    }

    /// The first visit of each template.
    pub(crate) fn templates(&self) -> impl Iterator<Item = usize> {
        (0..self.visits.len()).filter(|at| self.visits[*at].same_as.is_none())
    }

    fn record(&mut self, candidate: Candidate, outcome: JobResult) -> Result<(), ExploreError> {
        let Candidate { place, depth, parent, region, words, by_clicking, .. } = candidate.clone();
        let path = decoded(path_of(&place.url));
        // A script fetches such a link's address, which need not be a page when it is loaded.
        let is_fetched = candidate.link.as_ref().is_some_and(|it| it.click == Some(Click::Handled));
        match outcome {
            JobResult::Loaded { page, .. }
                if parent.is_some() && by_clicking.is_none() && page.survey.is_an_error_page() =>
            {
                let path = general_path(&place.url);
                self.notes.push((
                    parent,
                    Note::Trouble(format!("{path} shows an error page, so it has no test")),
                ));
            }
            JobResult::Loaded { page, .. } if is_fetched && page.survey.is_a_fragment() => {}
            JobResult::Loaded { page, .. } => {
                let fingerprint = Fingerprint::of(&page.survey);
                // An address that a click led to may, when it is loaded, show the page that was clicked on.
                if let Some((place, clicked)) = by_clicking
                    && parent.is_some_and(|parent| {
                        fingerprint.is_twin_of(&self.visits[parent].fingerprint)
                    })
                    && !fingerprint.is_twin_of(&clicked)
                {
                    self.frontier.push(Candidate { place, by_clicking: None, ..candidate });
                    return Ok(());
                }
                self.frontier.mark_opened(&page.url);
                let (again, interactions) = (Vec::new(), Vec::new());
                self.visits.push(Visit {
                    place,
                    depth,
                    parent,
                    region,
                    words,
                    snapshot: *page,
                    fingerprint,
                    again,
                    same_as: None,
                    interactions,
                });
            }
            JobResult::HttpError(status) if parent.is_none() => {
                return Err(ExploreError::StartPageBroken { url: place.url.into(), status });
            }
            JobResult::Unavailable(error) if parent.is_none() => return Err(error.into()),
            JobResult::HttpError(status)
                if is_fetched || (status == NOT_ACCEPTABLE && candidate.link.is_some()) => {}
            // A single-page application's server may know only its first address.
            JobResult::HttpError(status) => match by_clicking {
                Some((place, _)) => {
                    self.frontier.push(Candidate { place, by_clicking: None, ..candidate })
                }
                None => self.notes.push((parent, Note::DeadLink { url: place.url, status })),
            },
            JobResult::MissingHosts(hosts) if parent.is_none() => {
                return Err(ExploreError::StartPageStarved(hosts));
            }
            JobResult::MissingHosts(hosts) => {
                let names: Vec<_> = hosts.iter().map(|host| host.host.as_str()).collect();
                let why = format!(
                    "{} stays empty without {}, so it has no test",
                    general_path(&place.url),
                    names.join(" and ")
                );
                self.notes.push((parent, Note::Trouble(why)));
                self.missed_hosts.extend(hosts);
            }
            JobResult::SignsOut => {
                let control = format!("link \"{words}\" to {path}");
                self.notes.push((
                    parent,
                    Note::Avoided {
                        control,
                        reason: "following it ended the session".to_owned(),
                        allow: None,
                    },
                ));
            }
            JobResult::Failed(why) => {
                self.notes.push((parent, Note::Trouble(format!("could not open {path}: {why}"))))
            }
            JobResult::Unavailable(error) => {
                self.notes.push((parent, Note::Trouble(error.to_string())))
            }
            JobResult::OutOfTime => self.frontier.put_back(candidate),
            JobResult::NotAPage
            | JobResult::Tried(_)
            | JobResult::Acknowledged(_)
            | JobResult::AsksForLogin
            | JobResult::SendsAMessage => {}
        }
        Ok(())
    }

    /// Finds a new visit's template, and queues its links and controls if that is worth it.
    fn classify_and_queue(&mut self, at: usize, pool: &Pool<'_>) {
        let (same_as, is_sample) = self.template_of(at);
        self.visits[at].same_as = same_as;
        let pattern =
            |at: usize| self.frontier.shapes.pattern(&self.visits[at].place.url, |_| false);
        let verdict = same_as.map_or_else(
            || format!("a new template, {}", pattern(at)),
            |other| format!("the same template as {}", self.visits[other].name()),
        );
        pool.tell(format!("{}: {verdict}", self.visits[at].name()));
        if same_as.is_none() || is_sample {
            self.follow(at, &[], &self.visits[at].snapshot.clone(), |_| true, pool);
        }
        // The controls of the page below a dialog cannot be reached.
        if same_as.is_none() && !self.visits[at].snapshot.survey.has_a_page_in_a_dialog() {
            let controls = self.visits[at].snapshot.survey.controls.clone();
            self.plan_probes(at, &[], &controls, pool);
        }
    }
}
