//! Sorts what happened on a page into faults that fail a test and errors that are only reported.

use std::sync::LazyLock;
use std::time::Duration;

use e2e_assert::{ApiOutcome, Fault, api_outcome};
use e2e_browser::{Journal, Request, RequestKind, ScriptError};
use e2e_config::{DataRequest, FaultKind, KnownIssue, SiteConfig, Symptom};
use e2e_result::{PageIssue, PageIssueKind, Severity};
use e2e_vocabulary::List;
use regex::Regex;
use url::Url;

use crate::{SiteScope, data_faults};

const MAX_ISSUES: usize = 50;
/// A server that ends a request sooner than this was not holding it open.
const SHORTEST_POLL: Duration = Duration::from_secs(1);

/// How the browser words a mistake in a script, whatever names that message quotes.
static MISTAKE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(Reference|Syntax|Range)Error|^TypeError: (Cannot |.* is not )").ok()
});

/// What a fault means for a test, unless it is excused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Fails,
    /// A healthy site may have it, so it fails only a test whose `dataRequests` or `mustNotShow` ask for that.
    Warns,
    None,
}

/// What one test's health check goes by.
#[derive(Clone)]
pub(crate) struct Health<'a> {
    pub(crate) site: &'a SiteConfig,
    pub(crate) known: Vec<&'a KnownIssue>,
    pub(crate) data_requests: &'a [DataRequest],
    pub(crate) must_not_show: &'a [Symptom],
    pub(crate) styled: &'a [String],
    /// What the page showed when its test ended.
    pub(crate) shown: Vec<(Symptom, Fault)>,
    /// The requests that were still open when the time for settling ran out.
    pub(crate) overdue: Vec<Request>,
    /// The pages whose status a `page_status` assertion has asked for.
    pub(crate) expected_pages: Vec<(Url, Option<u16>)>,
}

/// The faults that fail a test or give a warning, unless `knownIssues` excuses them.
pub fn faults_in(journal: &Journal, site: &SiteConfig) -> Vec<Fault> {
    let faults = Health::of(site).faults(journal).into_iter();
    faults.filter_map(|(fault, effect)| (effect != Effect::None).then_some(fault)).collect()
}

/// The faults that fail a test which has no `dataRequests`, unless `knownIssues` excuses them.
pub fn failures_in(journal: &Journal, site: &SiteConfig) -> Vec<Fault> {
    let faults = Health::of(site).faults(journal).into_iter();
    faults.filter_map(|(fault, effect)| (effect == Effect::Fails).then_some(fault)).collect()
}

/// What went wrong with a request, whether or not that fails a test.
pub fn fault_of(request: &Request, site: &SiteConfig) -> Option<Fault> {
    request_fault(request, site).map(|(fault, _)| fault)
}

impl<'a> Health<'a> {
    pub(crate) fn of(site: &'a SiteConfig) -> Self {
        let known = site.known_issues.iter().collect();
        Self {
            site,
            known,
            data_requests: &[],
            must_not_show: &[],
            styled: &[],
            shown: Vec::new(),
            overdue: Vec::new(),
            expected_pages: Vec::new(),
        }
    }

    /// Everything worth reporting, failures first.
    pub(crate) fn issues(&self, journal: &Journal) -> Vec<PageIssue> {
        let faults = self.faults(journal).into_iter().map(|(fault, effect)| {
            PageIssue::new(
                match fault.kind {
                    FaultKind::Exception => PageIssueKind::Exception,
                    FaultKind::Http => PageIssueKind::Http,
                    FaultKind::Api => PageIssueKind::Api,
                    FaultKind::Content => PageIssueKind::Content,
                    _ => PageIssueKind::Connection,
                },
                match (effect, self.excuse_for(&fault)) {
                    (Effect::None, _) | (Effect::Warns, None) => Severity::Notice,
                    (_, Some(_)) => Severity::Known,
                    (Effect::Fails, None) => Severity::Failure,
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

    /// What a person should hear of although the test passes. A test that `may_write` often has
    /// its writes refused on purpose, so then only GETs count.
    pub(crate) fn warnings(&self, journal: &Journal, may_write: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for (fault, effect) in self.faults(journal) {
            let warning = match self.excuse_for(&fault).map(|entry| entry.message.as_deref()) {
                None if effect == Effect::Warns && fault.kind == FaultKind::Content => format!(
                    "{}. To fail on that, add \"error_message\" to the test's \"mustNotShow\"; to excuse it, use \"knownIssues\"",
                    fault.message
                ),
                None if effect == Effect::Warns
                    && (!may_write || fault.message.starts_with("GET ")) =>
                {
                    format!(
                        "{}. If the page needs it, list it in the test's \"dataRequests\"; if not, in \"knownIssues\"",
                        fault.message
                    )
                }
                // The first release cut an error's message off before its number.
                Some(Some(text)) if effect == Effect::Fails && text.ends_with('#') => format!(
                    "the known issue \"{text}\" excuses every error of any number. Add the number of the one that it is for; this test had: {:.120}",
                    fault.message
                ),
                _ => continue,
            };
            if warnings.len() < MAX_ISSUES && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        warnings
    }

    pub(crate) fn excuse_for(&self, fault: &Fault) -> Option<&'a KnownIssue> {
        self.known.iter().copied().find(|entry| fault.is_excused_by(entry))
    }

    fn faults(&self, journal: &Journal) -> Vec<(Fault, Effect)> {
        let (site, scope) = (self.site, SiteScope::of(self.site));
        let fails = |is_failure| if is_failure { Effect::Fails } else { Effect::None };
        let judged = journal.requests.get(journal.judged..).unwrap_or_default();
        let unasked = data_faults::unasked(self.data_requests, judged);
        let requests = judged.iter().enumerate().filter_map(|(at, request)| {
            let is_expected = |(url, status): &(Url, _)| {
                request.kind == RequestKind::Document
                    && (url, status) == (&request.url, &request.status)
            };
            if request.is_mocked || self.expected_pages.iter().any(is_expected) {
                return None;
            }
            let usual = request_fault(request, site);
            let is_own = scope.holds(&request.url);
            let of_data = (usual.as_ref().is_none_or(|(_, serious)| !serious))
                .then(|| data_faults::judge(request, self.data_requests, &unasked, is_own))
                .flatten()
                .filter(|_| !data_faults::was_retried(request, &judged[at + 1..]));
            of_data.or_else(|| {
                let (fault, serious) = usual?;
                let effect = self.end_of_poll(request, &fault, judged).unwrap_or(Effect::Fails);
                Some((fault, if serious && is_own { effect } else { Effect::None }))
            })
        });
        let missing = data_faults::missing(self.data_requests, &unasked, &self.overdue, journal);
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
            (fault, fails(!foreign && !reacts_to_the_guard(error, journal)))
        });
        let unjudged = journal.overflowed.then(|| {
            let message = format!(
                "the page sent more than {} requests, and the rest were not judged",
                journal.requests.len()
            );
            Fault { kind: FaultKind::Connection, message, url: None, status: None }
        });
        let certain = missing.into_iter().chain(unjudged).map(|fault| (fault, Effect::Fails));
        let shown = self.shown.iter().filter_map(|(symptom, fault)| match symptom {
            _ if self.must_not_show.contains(symptom) => Some((fault.clone(), Effect::Fails)),
            Symptom::ErrorMessage => Some((fault.clone(), Effect::Warns)),
            _ => None,
        });
        requests.chain(exceptions).chain(certain).chain(shown).collect()
    }

    /// Servers end long polls and streams by cutting them off, and the page then asks again. A request
    /// that is refused at once and not sent again is no long poll, wherever it is listed.
    fn end_of_poll(&self, request: &Request, fault: &Fault, all: &[Request]) -> Option<Effect> {
        if fault.kind != FaultKind::Connection && !matches!(fault.status, Some(502 | 504)) {
            return None;
        }
        let is_listed = self.site.background_requests.iter().any(|it| it.covers(&request.url));
        let repeats =
            || all.iter().filter(|each| each.url.path() == request.url.path()).count() > 1;
        if request.media_type == "text/event-stream" || (is_listed && repeats()) {
            Some(Effect::None)
        } else {
            (is_listed && request.took >= SHORTEST_POLL).then_some(Effect::Warns)
        }
    }
}

/// Whether an exception only says that a request which we stopped got no answer. A script is never
/// told what became of a beacon or a picture.
fn reacts_to_the_guard(error: &ScriptError, journal: &Journal) -> bool {
    let blocked = journal.blocked.iter().map(|request| request.kind);
    let mut stopped = blocked.chain(journal.out_of_bounds.iter().map(|request| request.kind));
    error.after_block
        && stopped.any(|kind| !matches!(kind, RequestKind::Beacon | RequestKind::Asset))
        && List::NetworkErrors.matches(&error.message)
        && !MISTAKE.as_ref().is_some_and(|mistake| mistake.is_match(&error.message))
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
    // The browser ignores such a stylesheet without a word.
    if request.kind == RequestKind::Stylesheet
        && *status == Some(200)
        && request.media_type == "text/html"
    {
        let what = "failed: the browser refused it, because it is an HTML page".to_owned();
        return Some((fault(FaultKind::Connection, what), true));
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
