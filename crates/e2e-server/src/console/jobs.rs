//! Watching jobs, answering their questions, and using what they came to.

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{Extensions, StatusCode};
use axum::response::{IntoResponse, Response};
use e2e_api::Made;
use e2e_project::{ErrorKind, Result, SiteOptions, changed_lines};
use e2e_reporter::{Word, filters};
use tower::ServiceExt;

use super::Shared;
use super::visit::{Visit, go_to, not_found, path_of};
use crate::job::{Job, Progress, Stage};
use crate::task::{Outcome, checks_of, errors_of, labels_of};

#[derive(Template)]
#[template(path = "jobs.html", whitespace = "minimize")]
struct Jobs {
    jobs: Vec<Arc<Job>>,
}

#[derive(Template)]
#[template(path = "job.html", whitespace = "minimize")]
struct JobPage<'a> {
    job: &'a Job,
    progress: Progress,
    decisions: BTreeMap<usize, bool>,
    /// The path of its site's overview, and whether there is such a site yet.
    base: String,
    has_site: bool,
    environment: String,
}

impl JobPage<'_> {
    /// The class that colours a stage.
    fn tone_of(&self, stage: &Stage, is_the_last: bool) -> &'static str {
        match (self.job.status().0, self.progress.outcome()) {
            _ if is_the_last && self.progress.end.is_none() => "running",
            _ if stage.lines.iter().any(|(class, _)| *class == "failed") => "failed",
            (tone, None | Some(Outcome::Made(_))) if is_the_last => tone,
            _ => "passed",
        }
    }
}

/// The beginning of the last answer, for a request that made no record.
fn last_answer(made: &Made) -> Option<String> {
    let call = made.chains.iter().flat_map(|chain| &chain.calls).next_back()?;
    Some(format!("{:.4000}", format!("{:#}", call["answer"])))
}

fn find(shared: &Shared, id: &str) -> Result<Arc<Job>> {
    let job = shared.queue.jobs().into_iter().find(|job| job.id == id);
    job.ok_or_else(|| {
        ErrorKind::UnknownSite
            .because("That job is no longer remembered. Its tests and runs are kept with its site.")
    })
}

fn job_of(visit: &Visit) -> Result<Arc<Job>> {
    find(&visit.shared, visit.param("job"))
}

fn show(job: &Job) -> Result<Response> {
    go_to(&format!("/activity/{}", job.id))
}

pub(super) fn list(visit: &Visit) -> Result<Response> {
    visit.page("Activity", &Jobs { jobs: visit.shared.queue.jobs() })
}

pub(super) fn one(visit: &Visit) -> Result<Response> {
    let job = &*job_of(visit)?;
    let decisions = job.decisions.lock().clone();
    let page = JobPage {
        job,
        progress: job.progress(),
        decisions,
        base: path_of(&job.site),
        has_site: visit.shared.project.home().site_file(&job.site).is_ok_and(|file| file.is_file()),
        environment: job.environment.clone().unwrap_or_default(),
    };
    visit.page(job.title, &page)
}

pub(super) fn cancel(visit: &Visit) -> Result<Response> {
    let job = job_of(visit)?;
    job.cancel.cancel();
    show(&job)
}

pub(super) fn answer(visit: &Visit) -> Result<Response> {
    let job = job_of(visit)?;
    job.answer(
        visit.field("question").parse().unwrap_or_default(),
        visit.field("answer") == "yes",
    )?;
    show(&job)
}

/// Accepts or rejects one of a review's proposals.
pub(super) fn decide(visit: &Visit) -> Result<Response> {
    let (job, is_accepted) = (job_of(visit)?, visit.field("decision") == "accept");
    let (progress, at) = (job.progress(), visit.field("proposal").parse().unwrap_or(usize::MAX));
    let Some(Outcome::Reviewed { proposals, .. }) = progress.outcome() else {
        return not_found(visit);
    };
    let Some(proposal) = proposals.get(at) else { return not_found(visit) };
    let mut decisions = job.decisions.lock();
    if decisions.contains_key(&at) {
        return Err(ErrorKind::Conflict.because("Someone has decided about that change already."));
    }
    let project = &visit.shared.project;
    if is_accepted
        && !project
            .open(project.site_with_id(&job.site)?, SiteOptions::default())?
            .accept(proposal)?
    {
        return Err(ErrorKind::InvalidInput.because(
            "That test was edited after the review, so it is left as it is. Review again.",
        ));
    }
    decisions.insert(at, is_accepted);
    show(&job)
}

pub(super) fn records(visit: &Visit) -> Result<Response> {
    let progress = job_of(visit)?.progress();
    let Some(Outcome::Made(made)) = progress.outcome() else { return not_found(visit) };
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=records.csv"),
    ];
    // Without the byte order mark, Excel misreads Chinese.
    Ok((headers, format!("\u{feff}{}", made.table().delimited(b','))).into_response())
}

/// Passes a request on to the live view of a recording or a login by hand.
pub(super) async fn live_view(
    State(shared): State<Arc<Shared>>,
    Path(params): Path<BTreeMap<String, String>>,
    mut request: Request,
) -> Response {
    let param = |name| params.get(name).map_or("", String::as_str);
    let routes = find(&shared, param("job")).ok().and_then(|job| job.view.routes());
    let Some((routes, uri)) = routes.zip(format!("/{}", param("part")).parse().ok()) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let mut extensions = Extensions::new();
    extensions.insert(Visit::of(shared, request.uri(), request.headers()).translator);
    *request.uri_mut() = uri;
    *request.extensions_mut() = extensions;
    routes.oneshot(request).await.into_response()
}
