//! The list of sites, adding one, and a site's overview with what waits for a decision.

use askama::Template;
use axum::response::Response;
use e2e_config::{HostPattern, SiteConfig, parse_site_url};
use e2e_project::{ErrorKind, HostDecision, Result, SiteOptions, SiteSummary};
use e2e_reporter::{Word, count, filters, headline};
use e2e_result::{AvoidedControl, BlockedHost, Exploration, RunResult};

use super::visit::{Visit, go_to, path_of};
use crate::queue::Order;
use crate::task::{Outcome, Task};

#[derive(Template)]
#[template(path = "sites.html", whitespace = "minimize")]
struct Sites {
    sites: Vec<SiteSummary>,
}

#[derive(Template)]
#[template(path = "add.html", whitespace = "minimize")]
struct Add<'a> {
    url: &'a str,
    is_first: bool,
}

#[derive(Template)]
#[template(path = "overview.html", whitespace = "minimize")]
struct Overview<'a> {
    base: String,
    config: &'a SiteConfig,
    last_run: Option<RunResult>,
    /// Where that is repeated.
    environment: Option<String>,
    /// The id of the site's latest review, if it has an undecided proposal.
    open_review: Option<String>,
    hosts: Vec<BlockedHost>,
    explored: Exploration,
}

impl Overview<'_> {
    fn is_allowed(&self, control: &AvoidedControl) -> bool {
        control.safe_request.as_ref().is_some_and(|it| self.config.safe_requests.contains(it))
    }

    /// The path from which a recording of a control begins.
    fn start_of<'a>(&'a self, control: &'a AvoidedControl) -> &'a str {
        let page = self.config.pages.iter().find(|page| page.id == control.page);
        page.map_or(Some(&control.page).filter(|it| it.starts_with('/')), |it| Some(&it.path))
            .map_or("", |it| it)
    }
}

pub(super) fn list(visit: &Visit) -> Result<Response> {
    match visit.shared.project.sites()? {
        sites if sites.is_empty() => visit.page("Add a site", &Add { url: "", is_first: true }),
        sites => visit.page("Sites", &Sites { sites }),
    }
}

pub(super) fn form(visit: &Visit) -> Result<Response> {
    visit.page("Add a site", &Add { url: visit.field("url"), is_first: false })
}

pub(super) fn add(visit: &Visit) -> Result<Response> {
    let text = visit.field("url");
    let url = parse_site_url(text.trim())?;
    if text.contains("${") {
        return Err(ErrorKind::InvalidInput
            .because("An address cannot refer to a variable here. Enter it in full."));
    }
    let site = visit.shared.project.find_site(url.as_str())?;
    if site.is_new() && SiteOptions::default().has_password() {
        return Err(ErrorKind::InvalidInput.because(
            "The console was started with a password in its environment, which a new site would be sent. Have it started without one.",
        ));
    }
    let asked_from =
        format!("/add?url={}", super::visit::encoded(&url[..url::Position::AfterPath]));
    let (task, options) = exploring(visit)?;
    visit.order(Order { site, options, task, asked_from })
}

pub(super) fn explore(visit: &Visit) -> Result<Response> {
    let (task, options) = exploring(visit)?;
    visit.start(task, options, "")
}

fn exploring(visit: &Visit) -> Result<(Task, SiteOptions)> {
    let is_ticked = |name| visit.given(name).is_some();
    let task =
        Task::Explore { allow_writes: is_ticked("writes"), log_in_by_hand: is_ticked("by-hand") };
    if is_ticked("by-hand") {
        return Ok((task, visit.options()));
    }
    let password = Some(visit.field("password").to_owned()).filter(|it| !it.is_empty());
    if password.is_none() && is_ticked("username") {
        return Err(
            ErrorKind::InvalidInput.because("Enter the password too, or leave the username empty.")
        );
    }
    Ok((task, visit.options().with_username(visit.given("username")).with_password(password)))
}

pub(super) fn overview(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let last_run = visit.shared.project.last_run(&site.config().id);
    let mut own_jobs = visit.shared.queue.jobs().into_iter().filter(|job| job.site == site.name());
    let latest_review = own_jobs.find_map(|job| {
        let progress = job.progress();
        let Outcome::Reviewed { proposals, .. } = progress.outcome()? else { return None };
        let is_open = job.decisions.lock().len() < proposals.len();
        Some(is_open.then(|| job.id.clone()))
    });
    let page = Overview {
        base: path_of(&site.name()),
        config: site.config(),
        environment: last_run.as_ref().and_then(|run| super::runs::environment_of(run, &site)),
        last_run,
        open_review: latest_review.flatten(),
        hosts: site.blocked_hosts()?,
        explored: site.exploration()?.unwrap_or_default(),
    };
    visit.site_page(&site, "Overview", &page)
}

pub(super) fn decide_host(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let (host, decision) = match (visit.given("allow"), visit.given("reject")) {
        (Some(host), _) => (host, HostDecision::Allow),
        (_, Some(host)) => (host, HostDecision::Reject),
        _ => (visit.field("forget").to_owned(), HostDecision::Forget),
    };
    // Only what a page has asked for is allowed, since a site's logins go to its allowed hosts.
    if decision == HostDecision::Allow
        && site.blocked_hosts()?.iter().all(|blocked| blocked.host != host)
    {
        return Err(ErrorKind::Conflict.because("That host no longer waits for a decision."));
    }
    let host: HostPattern = host.parse().map_err(|error| ErrorKind::InvalidInput.because(error))?;
    site.decide_hosts(&[host], decision)?;
    go_to(&path_of(&site.name()))
}

pub(super) fn decide_request(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let request = |name| {
        serde_json::from_str(visit.field(name)).map_err(|error| ErrorKind::Conflict.because(error))
    };
    match (visit.given("allow"), visit.given("sure")) {
        (None, _) => site.forget_request(&request("forget")?)?,
        (_, Some(_)) => site.allow_request(&request("allow")?)?,
        (_, None) => {
            return Err(ErrorKind::InvalidInput.because("Tick the box first, if you are sure."));
        }
    }
    go_to(&path_of(&site.name()))
}

/// Why a control was left alone, without the advice to edit the site file.
fn reason_of(control: &AvoidedControl) -> &str {
    control.reason.split("; if it only reads").next().unwrap_or_default()
}
