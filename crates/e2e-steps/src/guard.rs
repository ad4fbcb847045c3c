//! The write guard: which requests a read-only test may send.

use std::sync::Arc;

use e2e_browser::{Guard, OutgoingRequest, RequestKind};
use e2e_config::{SafeRequest, SiteConfig, UrlPattern};
use url::{Origin, Url};

use crate::operation::{GraphQl, graphql_of, operation_of};
use crate::risk::{names_a_write, words_of};

/// Lets through GET, HEAD, OPTIONS, GraphQL queries, the renewal of a login's token and the site's
/// `safeRequests`, and nothing else.
#[derive(Debug, Clone)]
pub struct WriteGuard {
    safe: Vec<(Option<Origin>, SafeRequest)>,
    excluded: Vec<UrlPattern>,
    judges_reads: bool,
}

impl WriteGuard {
    /// The guard of a site.
    pub fn of(site: &SiteConfig) -> Self {
        let origin = |entry: &SafeRequest| {
            let named = entry.origin.as_ref().map(|name| site.origins.get(name).unwrap_or(name));
            Url::parse(named.unwrap_or(&site.base_url)).ok().map(|url| url.origin())
        };
        Self {
            safe: site.safe_requests.iter().map(|entry| (origin(entry), entry.clone())).collect(),
            excluded: Vec::new(),
            judges_reads: false,
        }
    }

    /// Also stops every request at or below these patterns, even a GET.
    pub fn excluding(mut self, patterns: impl IntoIterator<Item = UrlPattern>) -> Self {
        self.excluded.extend(patterns);
        self
    }

    /// Also stops a GET whose address suggests that it writes or signs out.
    #[doc(hidden)]
    pub fn judging_reads(self) -> Self {
        Self { judges_reads: true, ..self }
    }

    /// Whether a request is known only to read.
    #[doc(hidden)]
    pub fn allows(&self, request: &OutgoingRequest) -> bool {
        match graphql_of(request) {
            _ if self.excluded.iter().any(|pattern| pattern.covers(&request.url)) => false,
            _ if self.judges_reads && is_harmful_read(request) && !self.lists(request) => false,
            Some(GraphQl::Mutation) => false,
            Some(GraphQl::Query)
                if request.method == "POST" && request.method_override.is_none() =>
            {
                true
            }
            _ => request.has_safe_method() || self.lists(request) || Self::renews_login(request),
        }
    }

    /// Whether a request trades a login's token for a new one, as `POST /auth/refresh` does.
    #[doc(hidden)]
    pub fn renews_login(request: &OutgoingRequest) -> bool {
        let words = words_of(request.url.path());
        let (before, end) = words.split_at(words.len().saturating_sub(2));
        let has = |words: &[String], wanted: &[&str]| {
            words.iter().any(|word| wanted.contains(&word.as_str()))
        };
        let (renewal, login) =
            (["refresh", "renew"], ["token", "auth", "oauth", "session", "jwt", "login"]);
        let offers_token =
            words_of(&format!("{} {}", request.url.query().unwrap_or_default(), request.body))
                .windows(2)
                .any(|pair| pair == ["refresh", "token"]);
        let is_named = match end {
            [.., last] if has(end, &renewal) && has(end, &login) => last != "login",
            [.., last] if renewal.contains(&last.as_str()) => {
                offers_token
                    || (before.is_empty() && end.iter().all(|word| word == last || word == "api"))
            }
            [.., last] => offers_token && login.contains(&last.as_str()),
            [] => false,
        };
        // An application's or a key's token is data, and not our login.
        let is_of_a_record = request.url.path().split('/').any(|part| part.parse::<u64>().is_ok());
        is_named && !is_of_a_record && request.method == "POST" && request.method_override.is_none()
    }

    /// The entry for `safeRequests` that would allow a request, if it may be taken for a read when a
    /// page sends it by itself: a POST for data whose name suggests no write. Its path is literal.
    #[doc(hidden)]
    pub fn candidate(request: &OutgoingRequest) -> Option<SafeRequest> {
        let operation = operation_of(request);
        let reads = request.method == "POST"
            && request.kind == RequestKind::Data
            && graphql_of(request) != Some(GraphQl::Mutation)
            && !names_a_write(request.url.path(), operation.as_deref());
        reads.then(|| {
            SafeRequest::new(request.method.clone(), request.url.path().into())
                .with_origin(Some(request.url.origin().ascii_serialization()))
                .with_operation(operation)
        })
    }

    /// The guard in the form that a browser session takes.
    #[doc(hidden)]
    pub fn into_filter(self) -> Guard {
        Arc::new(move |request| self.allows(request))
    }

    fn lists(&self, request: &OutgoingRequest) -> bool {
        let (origin, operation) = (Some(request.url.origin()), operation_of(request));
        self.safe.iter().any(|(listed_origin, listed)| {
            listed.method.eq_ignore_ascii_case(&request.method)
                && *listed_origin == origin
                && listed.operation == operation
                && listed.path.matches(&request.url)
        })
    }
}

fn is_harmful_read(request: &OutgoingRequest) -> bool {
    request.has_safe_method() && crate::sounds_harmful(&request.url)
}
