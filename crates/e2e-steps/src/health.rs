//! Sorts what happened on a page into faults that fail a test and errors that are only reported.

use e2e_assert::{ApiOutcome, Fault, api_outcome};
use e2e_browser::{Journal, Request, RequestKind, ScriptError};
use e2e_config::{FaultKind, KnownIssue, SiteConfig};
use e2e_result::{PageIssue, PageIssueKind, Severity};

use crate::SiteScope;

const MAX_ISSUES: usize = 50;

/// How libraries word the failure of a request that the guard stopped.
const NETWORK_WORDS: &[&str] =
    &["fetch", "network", "axios", "xmlhttprequest", "readystate", "网络", "连接"];

/// The faults that fail a test unless `knownIssues` excuses them.
pub fn faults_in(journal: &Journal, site: &SiteConfig) -> Vec<Fault> {
    survey(journal, site).into_iter().filter_map(|(fault, fails)| fails.then_some(fault)).collect()
}

/// What went wrong with a request, whether or not that fails a test.
pub fn fault_of(request: &Request, site: &SiteConfig) -> Option<Fault> {
    request_fault(request, site).map(|(fault, _)| fault)
}

/// Everything worth reporting, failures first.
pub(crate) fn issues_in(
    journal: &Journal,
    site: &SiteConfig,
    known: &[&KnownIssue],
) -> Vec<PageIssue> {
    let faults = survey(journal, site).into_iter().map(|(fault, fails)| {
        PageIssue::new(
            match fault.kind {
                FaultKind::Exception => PageIssueKind::Exception,
                FaultKind::Http => PageIssueKind::Http,
                FaultKind::Api => PageIssueKind::Api,
                _ => PageIssueKind::Connection,
            },
            match fails {
                false => Severity::Notice,
                true if known.iter().any(|entry| fault.is_excused_by(entry)) => Severity::Known,
                true => Severity::Failure,
            },
            fault.message,
        )
        .with_url(fault.url.map(String::from))
        .with_status(fault.status)
    });
    let logged = journal.console_errors.iter().map(|error| {
        PageIssue::new(PageIssueKind::Console, Severity::Notice, error.message.clone())
            .with_url(error.script.clone().map(String::from))
    });
    let mut all: Vec<_> = faults.chain(logged).collect();
    all.sort_by_key(|issue| issue.severity != Severity::Failure);
    let mut issues = Vec::new();
    for issue in all {
        if issues.len() < MAX_ISSUES && !issues.contains(&issue) {
            issues.push(issue);
        }
    }
    issues
}

/// Each fault, and whether it is of a kind that fails a test.
fn survey(journal: &Journal, site: &SiteConfig) -> Vec<(Fault, bool)> {
    let scope = SiteScope::of(site);
    let requests = journal.requests.iter().skip(journal.judged).filter_map(|request| {
        let (fault, serious) = request_fault(request, site)?;
        // Servers end long polls and streams by cutting them off.
        let cut_off = (fault.kind == FaultKind::Connection
            || matches!(fault.status, Some(502 | 504)))
            && (request.media_type == "text/event-stream"
                || site.background_requests.iter().any(|pattern| pattern.covers(&request.url)));
        Some((fault, serious && !cut_off && scope.holds(&request.url)))
    });
    let exceptions = journal.exceptions.iter().map(|error| {
        let foreign = error
            .document
            .as_ref()
            .is_some_and(|url| url.scheme().starts_with("http") && !scope.holds(url));
        let fault = Fault {
            kind: FaultKind::Exception,
            message: format!("uncaught {}", error.message),
            url: error.script.clone(),
            status: None,
        };
        (fault, !foreign && !reacts_to_the_guard(error))
    });
    let unjudged = journal.overflowed.then(|| {
        let message = format!(
            "the page sent more than {} requests, and the rest were not judged",
            journal.requests.len()
        );
        (Fault { kind: FaultKind::Connection, message, url: None, status: None }, true)
    });
    requests.chain(exceptions).chain(unjudged).collect()
}

fn reacts_to_the_guard(error: &ScriptError) -> bool {
    let message = error.message.to_lowercase();
    error.after_block && NETWORK_WORDS.iter().any(|word| message.contains(word))
}

fn request_fault(request: &Request, site: &SiteConfig) -> Option<(Fault, bool)> {
    let Request { method, url, status, .. } = request;
    let fault = |kind, what: String| Fault {
        kind,
        message: format!("{method} {url} {what}"),
        url: Some(url.clone()),
        status: *status,
    };
    if let Some(status @ 400..) = *status {
        let essential = matches!(
            request.kind,
            RequestKind::Document | RequestKind::Script | RequestKind::Stylesheet
        );
        let unasked = url.path() == "/favicon.ico";
        return (!unasked).then(|| {
            (fault(FaultKind::Http, format!("answered {status}")), essential || status >= 500)
        });
    }
    if let Some(error) = &request.error {
        return Some((fault(FaultKind::Connection, format!("failed: {error}")), true));
    }
    let rule = site.api_success.as_ref()?;
    let what = match api_outcome(rule, request.json.as_ref()?) {
        ApiOutcome::Success => return None,
        ApiOutcome::Failure(code) => format!("answered {} = {:.80}", rule.path, code.to_string()),
        ApiOutcome::LoggedOut(code) => {
            format!("answered {} = {:.80}, which means logged out", rule.path, code.to_string())
        }
    };
    Some((fault(FaultKind::Api, what), true))
}
