//! Opens each template a second time, by the steps that its test will take.

use e2e_result::Finding;

use crate::ExploreError;
use crate::crawl::Crawl;
use crate::draft::Subject;
use crate::pool::Pool;
use crate::route::Routes;
use crate::shape::general_path;
use crate::tab::{Job, JobResult};

/// Reaches each template as its test will, in another session. Returns the templates that can be
/// reached, and a finding for each that cannot. Those among `seen` are not opened once more.
pub(crate) async fn observe_again(
    crawl: &Crawl,
    routes: &Routes<'_>,
    mut seen: Vec<Subject>,
    pool: &mut Pool<'_>,
) -> Result<(Vec<Subject>, Vec<Finding>), ExploreError> {
    let unreached = |visit: usize, why: &str| {
        Finding::default().with_page(general_path(&crawl.visits[visit].place.url)).with_message(
            format!(
                "{} has no test: {why}",
                crawl.frontier.shapes.pattern(&crawl.visits[visit].place.url, |_| false)
            ),
        )
    };
    let (mut subjects, mut findings) = (Vec::new(), Vec::new());
    // One record's link may have shown itself to be a write after another's had seemed a page.
    let is_harmless =
        |at: &usize| pool.limits.lock().writes.of_link(&crawl.visits[*at].place.url).is_none();
    for visit in crawl.templates().filter(is_harmless) {
        match routes.to(visit) {
            Some(place) => {
                let same = seen.iter_mut().find(|it| it.visit == visit && it.place == place);
                let confirmed = same.and_then(|same| same.confirmed.take());
                subjects.push(Subject { visit, place, confirmed });
            }
            None => findings.push(unreached(
                visit,
                "its address names a record, and no list leads there reliably",
            )),
        }
    }
    let needs_a_look =
        |it: &&mut Subject| crawl.has_new_tests(it.visit) && !it.is_seen_twice(crawl);
    let mut again: Vec<_> = subjects.iter_mut().filter(needs_a_look).collect();
    again.sort_by_key(|subject| subject.place.steps.is_empty());
    let jobs: Vec<_> =
        again.iter().map(|subject| Job::load(subject.place.clone(), false)).collect();
    let mut lost = Vec::new();
    for (subject, outcome) in again.into_iter().zip(pool.run(&jobs).await?) {
        match outcome {
            JobResult::Loaded { page, .. } => subject.confirmed = Some(*page),
            JobResult::OutOfTime => {}
            other => {
                let why = if let JobResult::Failed(why) = other {
                    why
                } else {
                    "it did not open a second time".to_owned()
                };
                findings.push(unreached(subject.visit, &why));
                lost.push(subject.visit);
            }
        }
    }
    for subject in subjects.iter().filter(|subject| !subject.place.steps.is_empty()) {
        if let Some(path) = risky_get_on_the_way(subject, crawl, pool) {
            findings.push(unreached(
                subject.visit,
                &format!("the way there sends GET {path}, which may change data"),
            ));
            lost.push(subject.visit);
        }
    }
    subjects.retain(|subject| !lost.contains(&subject.visit));
    Ok((subjects, findings))
}

impl Subject {
    /// Whether a second session has shown its page, reached as its test reaches it.
    pub(crate) fn is_seen_twice(&self, crawl: &Crawl) -> bool {
        let visit = &crawl.visits[self.visit];
        self.confirmed.is_some() || (self.place == visit.place && !visit.again.is_empty())
    }
}

/// A GET that a subject's steps send, and that we stopped. Replay judges no GET, and would send it.
fn risky_get_on_the_way(subject: &Subject, crawl: &Crawl, pool: &Pool<'_>) -> Option<String> {
    let first = &crawl.visits[subject.visit].snapshot;
    let sent: Vec<_> = first
        .journal
        .requests
        .iter()
        .filter(|request| request.status.is_some())
        .map(|request| general_path(&request.url))
        .collect();
    let blocked = subject.confirmed.as_ref().unwrap_or(first).journal.blocked.iter();
    let scope = e2e_steps::SiteScope::of(&pool.site);
    blocked
        .filter(|request| request.has_safe_method() && scope.holds(&request.url))
        .filter(|request| !pool.limits.lock().bounds.excludes(&request.url))
        .map(|request| general_path(&request.url))
        .find(|path| !sent.contains(path))
}
