//! The jobs that wait, run and have ended. They go on whether or not anyone watches.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use e2e_project::{CancellationToken, ErrorKind, Project, Result, Site, SiteOptions};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use crate::job::Job;
use crate::task::{Outcome, Task};

/// How many jobs with a browser run at once, and how many others.
const MOST_BROWSERS: usize = 2;
const MOST_OTHERS: usize = 4;
/// How many may be waiting or running.
const MOST_OPEN: usize = 20;
/// How many of those that have ended are remembered.
const MOST_ENDED: usize = 50;
/// A job is cancelled after this long, since a forgotten recording would hold up its site for ever.
const LONGEST: Duration = Duration::from_hours(2);

pub(crate) struct Queue {
    project: Project,
    stop: CancellationToken,
    /// The oldest first.
    jobs: Mutex<Vec<Arc<Job>>>,
    /// For each site, the one turn that its jobs with a browser take.
    turns: Mutex<HashMap<String, Arc<Semaphore>>>,
    browsers: Semaphore,
    others: Semaphore,
    tracker: TaskTracker,
}

/// A task, with where and as whom it is done.
pub(crate) struct Order {
    pub(crate) site: Site,
    pub(crate) options: SiteOptions,
    pub(crate) task: Task,
    /// See [`Job::asked_from`].
    pub(crate) asked_from: String,
}

impl Queue {
    /// `stop` cancels every job.
    pub(crate) fn new(project: Project, stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            project,
            stop,
            jobs: Mutex::default(),
            turns: Mutex::default(),
            browsers: Semaphore::new(MOST_BROWSERS),
            others: Semaphore::new(MOST_OTHERS),
            tracker: TaskTracker::new(),
        })
    }

    /// The latest first.
    pub(crate) fn jobs(&self) -> Vec<Arc<Job>> {
        self.jobs.lock().iter().rev().cloned().collect()
    }

    pub(crate) fn start(self: &Arc<Self>, order: Order) -> Result<Arc<Job>> {
        let mut jobs = self.jobs.lock();
        let open = jobs.iter().filter(|job| !job.has_ended()).count();
        if open >= MOST_OPEN {
            return Err(ErrorKind::Unavailable.because(format!(
                "{MOST_OPEN} jobs are waiting or running already. Wait for one to end, or cancel one."
            )));
        }
        let mut too_many = (jobs.len() - open).saturating_sub(MOST_ENDED);
        jobs.retain(|job| {
            let goes = too_many > 0 && job.has_ended();
            too_many -= usize::from(goes);
            !goes
        });
        let (title, subject) = order.task.title();
        let job = Arc::new(Job {
            id: format!("{:.12}", random_id()?),
            site: order.site.name(),
            environment: order.options.environment.clone(),
            title,
            subject,
            times: order.task.times(),
            asked_at: jiff::Timestamp::now(),
            cancel: self.stop.child_token(),
            view: Default::default(),
            asked_from: order.asked_from.clone(),
            decisions: Mutex::default(),
            progress: Mutex::default(),
            answer: Mutex::default(),
            questions: Default::default(),
        });
        jobs.push(Arc::clone(&job));
        // It has a task of its own, so that the job ends even if that one panics.
        let (work, own) =
            (tokio::spawn(Arc::clone(self).work(Arc::clone(&job), order)), Arc::clone(&job));
        self.tracker.spawn(async move {
            let end = work
                .await
                .unwrap_or_else(|_| Err(ErrorKind::Io.because("the work ended unexpectedly.")));
            own.progress.lock().end = Some(Arc::new(end));
        });
        Ok(job)
    }

    async fn work(self: Arc<Self>, job: Arc<Job>, order: Order) -> Result<Outcome> {
        let turn = Arc::clone(
            self.turns.lock().entry(job.site.clone()).or_insert_with(|| Semaphore::new(1).into()),
        );
        let needed = match order.task.uses_a_browser() {
            true => vec![&*turn, &self.browsers],
            false => vec![&self.others],
        };
        let mut permits = Vec::new();
        for semaphore in needed {
            let permit = job.cancel.run_until_cancelled(semaphore.acquire()).await;
            permits.push(permit.ok_or_else(|| ErrorKind::Interrupted.because("cancelled."))?);
        }
        job.progress.lock().has_begun = true;
        let listener = Arc::clone(&job);
        let project = (self.project.clone())
            .with_cancel(job.cancel.clone())
            .with_person(Some(Arc::clone(&job) as _))
            .on_event(move |event| listener.hear(event));
        let site = project.open(order.site, order.options.with_untrusted_values(true))?;
        let warn = |text: String| job.progress.lock().warn(&text);
        let mut work = Box::pin(order.task.run(&site, &warn));
        if let Ok(outcome) = tokio::time::timeout(LONGEST, &mut work).await {
            return outcome;
        }
        warn("It was cancelled after two hours.".to_owned());
        job.cancel.cancel();
        work.await
    }

    /// Cancels every job, and waits until each has saved what it has.
    pub(crate) async fn close(&self) {
        self.jobs().iter().for_each(|job| job.cancel.cancel());
        self.tracker.close();
        self.tracker.wait().await;
    }
}

pub(crate) fn random_id() -> Result<String> {
    e2e_project::unguessable()
        .ok_or_else(|| ErrorKind::Io.because("the system gave no random numbers."))
}
