//! Writes the tests that read a list: its columns, search, filters, sorting, paging, records and export.
//!
//! A first look at each list gives tasks, each for one control that seems to do such a thing. A task is
//! tried in a session of its own, and becomes a test only if the list then behaves as the test will demand.

mod columns;
mod controls;
mod exporting;
mod narrowing;
mod opening;
mod panels;
mod site_search;
mod sorting;
mod task;
mod trial;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use e2e_browser::{Request, RequestKind};
use e2e_config::{Interaction, Page};
use e2e_result::Finding;
use e2e_vocabulary::List as Words;
use tokio::time::Instant;

pub(crate) use self::task::ListJob;
use self::task::{Operation, Task};
pub(crate) use self::trial::{Trial, TrialResult};
use crate::ExploreError;
use crate::checkpoint::{Checkpoint, Work};
use crate::crawl::{Crawl, REPLAY_COST, Visit, WAVE_TIME_SHARE};
use crate::draft::Subject;
use crate::feeds::is_an_overview;
use crate::names::unique;
use crate::pool::Pool;
use crate::route::Routes;
use crate::survey::FactKind;
use crate::tab::{Job, JobResult, Place, loads_in};

/// A list's control is given up after this many tasks for one operation.
const MOST_TASKS: usize = 8;
/// Tasks run in waves of this size, between which the time is checked.
const WAVE: usize = 12;

/// The tests of each subject that lists records, by the subject's position.
#[derive(Default)]
pub(crate) struct ListTests {
    lists: BTreeMap<usize, ListProgress>,
    /// Whether the time ran out before every task had been tried.
    pub(crate) is_cut_short: bool,
}

/// What has been tried on one list.
struct ListProgress {
    job: Job,
    /// Where the crawl found it.
    place: Place,
    /// Whether an earlier list has the same columns, and so most likely the same code.
    is_a_repeat: bool,
    /// Whether it can be neither searched nor sorted nor paged, as a small table of settings.
    is_plain: bool,
    waiting: BTreeMap<Operation, VecDeque<Task>>,
    tried: BTreeMap<Operation, usize>,
    tests: Vec<(Operation, Interaction)>,
    /// The operation of each task that an earlier pass has finished, and whether it gave a test.
    earlier: Vec<(Operation, bool)>,
    /// The tasks that led to no further one, and whether each gave a test.
    finished: Vec<(Task, bool)>,
    /// Why the first task of an operation gave no test.
    failures: BTreeMap<Operation, String>,
    /// What the page asked for while its tests were tried.
    requests: Vec<Request>,
}

/// Whether a page's main content is a list of at least two records. A feed or a calendar may be empty tomorrow.
pub(crate) fn shows_a_list(visit: &Visit) -> bool {
    let survey = &visit.snapshot.survey;
    let has_columns = survey.facts.iter().any(|fact| fact.kind == FactKind::Column);
    let has_controls = (survey.controls.iter())
        .any(|it| it.kind.is_for_lists() || Words::SortLabels.matches(&it.words));
    let mut rows = survey
        .facts
        .iter()
        .filter(|it| matches!(it.kind, FactKind::Rows | FactKind::Items))
        .peekable();
    // A calendar or a "recent" box may be empty next month.
    let has_only_feeds = rows.peek().is_some() && rows.all(|fact| fact.feed.is_some());
    let main = survey.listing.as_ref().map(|listing| &listing.rows);
    let is_a_feed = survey.facts.iter().any(|it| Some(&it.target) == main && it.feed.is_some());
    survey.listing.as_ref().is_some_and(|listing| listing.count > 1)
        && !has_only_feeds
        && (has_columns || has_controls || (survey.has_cards_of_records() && !is_a_feed))
        && !survey.has_a_page_in_a_dialog()
        && !is_an_overview(visit)
}

/// About how many page loads it takes to find and replay the most important tests of a page's list. Cards offer
/// less to search, filter and sort by than columns do.
pub(crate) fn loads_for_list(visit: &Visit) -> f64 {
    let has_columns = || visit.snapshot.survey.facts.iter().any(|it| it.kind == FactKind::Column);
    match shows_a_list(visit) {
        true if has_columns() => 30.0,
        true => 12.0,
        false => 0.0,
    }
}

impl ListTests {
    /// Tries the lists among the subjects, for as long as their tests can still be replayed before `end`.
    /// It goes on with those that it has tried before.
    pub(crate) async fn find(
        &mut self,
        subjects: &[Subject],
        crawl: &Crawl,
        routes: &Routes<'_>,
        pool: &mut Pool<'_>,
        end: Instant,
    ) -> Result<(), ExploreError> {
        let mut tried_before = Vec::from_iter(std::mem::take(&mut self.lists).into_values());
        let mut known_columns = BTreeSet::new();
        for (at, subject) in subjects.iter().enumerate() {
            let visit = &crawl.visits[subject.visit];
            // A test opens whichever record is first, and that one's lists may be empty.
            if !shows_a_list(visit) || routes.names_a_record(&visit.place.url) {
                continue;
            }
            let Some(list) = ListJob::first_look(crawl, subject.visit) else { continue };
            let facts = visit.snapshot.survey.facts.iter();
            let columns = facts.filter(|it| it.kind == FactKind::Column).map(|it| &it.words);
            let is_a_repeat =
                !known_columns.insert((Vec::from_iter(columns), list.rows.clone().css));
            if let Some(old) = tried_before.iter().position(|old| old.place == visit.place) {
                self.lists.insert(at, tried_before.swap_remove(old));
                continue;
            }
            let job = Job { list: Some(list), ..Job::load(subject.place.clone(), false) };
            let look = (!crawl.earlier.has(&visit.place, &Work::List)).then_some(Task::Look);
            let waiting = [(Operation::Columns, VecDeque::from_iter(look))].into();
            let (tried, tests, earlier, finished, failures, requests) = Default::default();
            self.lists.insert(
                at,
                ListProgress {
                    job,
                    place: visit.place.clone(),
                    is_a_repeat,
                    is_plain: false,
                    waiting,
                    tried,
                    tests,
                    earlier,
                    finished,
                    failures,
                    requests,
                },
            );
        }
        loop {
            self.lists.values_mut().for_each(|list| list.skip_finished(&crawl.earlier));
            let wave = self.next_wave();
            if wave.is_empty() {
                return Ok(());
            }
            let to_replay = crawl.loads_to_finish(false) + self.loads_to_replay();
            let spare = end.saturating_duration_since(Instant::now() + pool.time_for(to_replay));
            if spare < Duration::from_secs(2) || pool.options.cancel.is_cancelled() {
                self.is_cut_short = true;
                return Ok(());
            }
            pool.deadline = Instant::now() + spare.mul_f64(WAVE_TIME_SHARE);
            let jobs: Vec<_> =
                wave.iter().filter_map(|(at, it)| self.lists[at].job_for(*it)).collect();
            for ((at, operation), result) in wave.into_iter().zip(pool.run(&jobs).await?) {
                let name = crawl.visits[subjects[at].visit].name();
                let said = self.lists.get_mut(&at).and_then(|list| list.note(operation, result));
                said.into_iter().for_each(|said| pool.tell(format!("{name}: {said}")));
            }
        }
    }

    /// The lists and operations whose turn it is. Each list gets its first test of every operation
    /// before any gets a second, and plain lists and repeats come after those.
    fn next_wave(&self) -> Vec<(usize, Operation)> {
        let mut ready = Vec::new();
        for (at, list) in &self.lists {
            for operation in list.unfinished() {
                let turn = list.found(operation).min(1) * 2
                    + list.tried(operation) / 2
                    + usize::from(list.is_a_repeat) * 3
                    + usize::from(list.is_plain) * 2;
                ready.push(((turn, operation), *at));
            }
        }
        ready.sort();
        let first = ready.first().map(|((turn, _), _)| *turn);
        ready.retain(|((turn, _), _)| Some(*turn) == first);
        ready.into_iter().take(WAVE).map(|((_, operation), at)| (at, operation)).collect()
    }

    pub(crate) fn loads_to_replay(&self) -> f64 {
        let each = self.lists.values().flat_map(|list| {
            let way = list.job.place.steps.len();
            list.tests.iter().map(move |(_, test)| loads_in(way + test.steps.len() / 2))
        });
        each.sum::<f64>() * REPLAY_COST
    }

    /// Notes what is finished of the list of the subject at this position.
    pub(crate) fn add_finished_to(&self, checkpoint: &mut Checkpoint, subject: usize) {
        let Some(list) = self.lists.get(&subject) else { return };
        for (task, gave_a_test) in &list.finished {
            checkpoint.add(&list.place, &Work::ListTask { task, gave_a_test: *gave_a_test });
        }
        if list.unfinished().next().is_none() {
            checkpoint.add(&list.place, &Work::List);
        }
    }

    /// Adds the tests to the subjects' pages.
    pub(crate) fn add_to(&self, pages: &mut [Page]) {
        for (at, list) in &self.lists {
            let Some(page) = pages.get_mut(*at) else { continue };
            let mut tests = list.tests.clone();
            tests.sort_by_key(|(operation, _)| *operation);
            for (_, mut test) in tests {
                test.id = unique(&test.id, |id| page.interactions.iter().any(|it| it.id == *id));
                test.known_issues.retain(|issue| !page.known_issues.contains(issue));
                test.must_not_show.retain(|symptom| page.must_not_show.contains(symptom));
                page.interactions.push(test);
            }
        }
    }

    /// What the page of the subject at this position asked for while its tests were tried.
    pub(crate) fn requests_of(&self, subject: usize) -> &[Request] {
        self.lists.get(&subject).map_or(&[], |list| &list.requests)
    }

    /// For each list, why it has no test of an operation. `pages` are the subjects', and `earlier` has what
    /// earlier passes said.
    pub(crate) fn gaps(&self, pages: &[Page], earlier: &[Finding]) -> Vec<Finding> {
        let mut gaps = Vec::new();
        for (list, page) in self.lists.iter().filter_map(|(at, it)| Some((it, pages.get(*at)?))) {
            let has_tasks =
                |operation| list.waiting.get(&operation).is_some_and(|it| !it.is_empty());
            for (operation, name, missing) in Operation::REPORTED {
                let why = match list.failures.get(&operation) {
                    _ if list.found(operation) > 0 => continue,
                    Some(failure) => failure,
                    None if has_tasks(operation) || has_tasks(Operation::Columns) => {
                        "there was no time for it; explore again"
                    }
                    None if list.was_left_to_earlier(operation) => {
                        let is_about_it =
                            |it: &&Finding| it.page == page.id && it.message.starts_with(name);
                        gaps.extend(earlier.iter().find(is_about_it).cloned());
                        continue;
                    }
                    None => missing,
                };
                let message = format!("{name}: {why}");
                gaps.push(Finding::default().with_page(page.id.clone()).with_message(message));
            }
        }
        gaps
    }
}

impl ListProgress {
    fn found(&self, operation: Operation) -> usize {
        let own = self.tests.iter().filter(|(own, _)| *own == operation).count();
        own + self.earlier.iter().filter(|earlier| **earlier == (operation, true)).count()
    }

    fn tried(&self, operation: Operation) -> usize {
        self.tried.get(&operation).copied().unwrap_or_default()
    }

    /// Whether an earlier pass has finished the whole list, or a task of this operation.
    fn was_left_to_earlier(&self, operation: Operation) -> bool {
        self.tried.is_empty() || self.earlier.iter().any(|(own, _)| *own == operation)
    }

    /// The operations that have a task which is still worth trying.
    fn unfinished(&self) -> impl Iterator<Item = Operation> {
        let waiting = self.waiting.iter().filter(|(_, tasks)| !tasks.is_empty());
        let is_wanted =
            |it: &Operation| self.found(*it) < it.most_tests() && self.tried(*it) < MOST_TASKS;
        waiting.map(|(operation, _)| *operation).filter(is_wanted)
    }

    /// Takes off the queues' fronts the tasks that an earlier pass has finished, which count as they did then.
    fn skip_finished(&mut self, earlier: &Checkpoint) {
        for (operation, tasks) in &mut self.waiting {
            let outcome = |task: &Task| {
                earlier.outcome(&self.place, |gave_a_test| Work::ListTask { task, gave_a_test })
            };
            while let Some(gave_a_test) = tasks.front().and_then(outcome) {
                tasks.pop_front();
                *self.tried.entry(*operation).or_default() += 1;
                self.earlier.push((*operation, gave_a_test));
            }
        }
    }

    fn job_for(&self, operation: Operation) -> Option<Job> {
        let task = self.waiting.get(&operation)?.front()?.clone();
        let list = self.job.list.clone().map(|list| ListJob { task, ..list });
        Some(Job { list, ..self.job.clone() })
    }

    /// Takes in what came of an operation's next task, and says so in words.
    fn note(&mut self, operation: Operation, result: JobResult) -> Option<String> {
        let TrialResult { tests, tasks, failure, requests } = match result {
            JobResult::OutOfTime => return None,
            JobResult::Tried(result) => *result,
            JobResult::Failed(why) => TrialResult::failed(why),
            _ => TrialResult::failed("the list did not open again".to_owned()),
        };
        let task = self.waiting.get_mut(&operation)?.pop_front()?;
        // The others have a row's value in their address or their body.
        if !matches!(operation, Operation::Search | Operation::Filter | Operation::SiteSearch) {
            self.requests.extend(requests.into_iter().filter(|it| it.kind != RequestKind::Asset));
        }
        *self.tried.entry(operation).or_default() += 1;
        if operation == Operation::Columns {
            self.is_plain = tasks.iter().all(|task| task.operation() == Operation::View);
        }
        let (leads_on, found_before) = (!tasks.is_empty(), self.found(operation));
        for task in tasks {
            self.waiting.entry(task.operation()).or_default().push_back(task);
        }
        let ids = Vec::from_iter(tests.iter().map(|test| test.id.as_str())).join(", ");
        for mut test in tests {
            // The first search needs no column in its id.
            let found = self.found(operation);
            if operation == Operation::Search && found == 0 {
                "search".clone_into(&mut test.id);
            }
            let is_new = self.tests.iter().all(|(_, known)| known.description != test.description);
            if is_new && found < operation.most_tests() {
                self.tests.push((operation, test));
            }
        }
        let gave_a_test = self.found(operation) > found_before;
        self.finished.extend((!leads_on).then(|| (task.clone(), gave_a_test)));
        let Some(failure) = failure else { return Some(format!("{task} gives the test {ids}")) };
        let said = format!("{task} gives no test: {failure}");
        self.failures.entry(operation).or_insert(failure);
        Some(said)
    }
}
