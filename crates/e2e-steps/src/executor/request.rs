//! The `request` step: within the boundary and the guard, with redirects, cookies and polling.

use std::time::Duration;

use e2e_assert::{Response, Verdict, extract, judge_response};
use e2e_browser::{Session, SettleLimits};
use e2e_config::{Request, spelled};
use e2e_guard::{WriteGuard, was_sent_to_login};
use e2e_result::{Failure, FailureKind, Mismatch};
use e2e_secrets::{is_a_text, is_secret_name};
use e2e_vocabulary::words_of;
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use super::Executor;
use super::access::refuses;
use crate::call::is_success;
use crate::failure::{StepFailure, browser_failure, fail};
use crate::http::SendError;
use crate::outgoing::{Payload, PreparedRequest, expand_headers, site_headers};
use crate::{Call, SiteScope, policy};

const MOST_REDIRECTS: usize = 10;
const RATE_RETRIES: usize = 3;
/// A text of this many letters and digits, in an answer that hands out tokens, is one.
const SHORTEST_TOKEN: usize = 20;

fn invalid(why: String) -> StepFailure {
    fail(FailureKind::Step, why)
}

impl<'a> Executor<'a> {
    pub(super) async fn request(
        &mut self,
        request: &Request,
        log: &mut Vec<String>,
    ) -> Result<(), StepFailure> {
        let outgoing = PreparedRequest::of(request, self.site, &mut self.values, self.files_dir)
            .map_err(invalid)?;
        let seen = outgoing.for_guard();
        let is_write = !WriteGuard::of(self.site).allows(&seen);
        if is_write && request.poll.is_some() {
            return Err(invalid(
                "a write is never polled. If it only reads, list it in \"safeRequests\"".to_owned(),
            ));
        }
        self.note_secrets_in(&outgoing.shown, false);
        if request.method() == "DELETE" {
            self.wait_for_work_inside(&outgoing.url).await;
        }
        let session = self.session_for_login(request).await?;
        let patience = request
            .poll
            .map(|poll| poll.timeout_ms.map_or(self.site.timeout(), Duration::from_millis));
        let pause = Duration::from_millis(request.poll.unwrap_or_default().interval());
        let deadline = Instant::now() + patience.unwrap_or_default();
        let unanswered = Call {
            step: request.clone(),
            url: outgoing.url.to_string(),
            sent: outgoing.shown.clone(),
            is_write,
            response: None,
            succeeded: false,
            captured: Default::default(),
            verdicts: Vec::new(),
            delete_at: None,
            time: Instant::now(),
        };
        for asked in 1.. {
            // The call is listed before it is sent, so that a write is known even if the run is cancelled.
            self.calls.push(unanswered.clone());
            let (reached, response) = self.follow(request, outgoing.clone(), session).await?;
            let mut call = self.calls.pop().unwrap_or_else(|| unanswered.clone());
            call.time = Instant::now();
            let status = response.status;
            // A request that hit a rate limit was not done, and so can be sent again.
            if status == 429
                && asked <= RATE_RETRIES
                && request.assertions.iter().all(|check| check.status != Some(429))
            {
                let seconds =
                    response.header("retry-after").and_then(|text| text.trim().parse().ok());
                tokio::time::sleep(
                    Duration::from_secs(seconds.unwrap_or(1)).min(self.site.timeout()),
                )
                .await;
                continue;
            }
            let access = request
                .access_check()
                .map_or(Ok(()), |check| self.judge_access(check, &mut call, (&reached, &response)));
            // A record that should have been refused must still be found, so that it can be removed.
            let outcome = match access.is_ok() || request.delete_at.is_some() {
                true => access.and(self.judge(&mut call, response)),
                false => access,
            };
            if outcome.is_ok() || Instant::now() >= deadline {
                let times =
                    if asked > 1 { format!(", when asked {asked} times") } else { String::new() };
                log.push(format!("{} {} answered {status}{times}", outgoing.method, outgoing.url));
                log.extend(outcome.as_ref().err().filter(|_| !call.sent.is_null()).map(|_| {
                    format!("sent {:.400}", self.values.mask_json(&call.sent).to_string())
                }));
                self.calls.push(call);
                return outcome;
            }
            tokio::time::sleep_until(deadline.min(Instant::now() + pause)).await;
        }
        Ok(())
    }

    /// The browser whose login a request shares, once its page has sent what it was going to.
    async fn session_for_login(
        &self,
        request: &Request,
    ) -> Result<Option<&'a Session>, StepFailure> {
        if !(request.login || (self.shares_login && request.access_check().is_none())) {
            return Ok(None);
        }
        let session = self.session.ok_or_else(|| {
            invalid("\"login\" needs a browser. Run this from a test of the site file".to_owned())
        })?;
        let patience = SettleLimits {
            total: self.site.timeout(),
            spinner: Duration::ZERO,
            timers: Duration::ZERO,
        };
        session
            .settle(patience)
            .await
            .map_err(|error| browser_failure(&error, FailureKind::Step))?;
        Ok(Some(session))
    }

    /// Sends a request and follows its redirects, unless it expects one. Returns the last URL and its
    /// answer. If nothing can have reached a server, its record is taken back.
    async fn follow(
        &mut self,
        request: &Request,
        mut next: PreparedRequest,
        session: Option<&Session>,
    ) -> Result<(Url, Response), StepFailure> {
        let wants_redirect =
            request.assertions.iter().any(|check| matches!(check.status, Some(300..400)));
        let asked = next.url.clone();
        for hop in 0..=MOST_REDIRECTS {
            let sent = match self.prepare_hop(request, &next, session).await {
                Ok(outgoing) => self.http.send(&outgoing, self.site).await.map_err(|why| {
                    let kind = if matches!(why, SendError::Invalid(_) | SendError::TooLarge) {
                        FailureKind::Step
                    } else {
                        FailureKind::Infrastructure
                    };
                    let has_left = matches!(why, SendError::Lost(_) | SendError::TooLarge);
                    (fail(kind, format!("{} {} {}", next.method, next.url, why.reason())), has_left)
                }),
                Err(refusal) => Err((refusal, false)),
            };
            let response = sent.map_err(|(failure, has_left)| {
                self.calls.truncate(self.calls.len() - usize::from(hop == 0 && !has_left));
                failure
            })?;
            self.keep_cookies(&next, &response, session).await?;
            if request.access_check().is_some_and(|it| refuses(it, &next.url, &response, self.site))
            {
                return Ok((next.url, response));
            }
            let location =
                response.header("location").and_then(|location| next.url.join(&location).ok());
            let Some(url) = location.filter(|_| {
                [301, 302, 303, 307, 308].contains(&response.status) && !wants_redirect
            }) else {
                if was_sent_to_login(request, (&asked, &next.url), &response, self.site) {
                    return Err(invalid(format!(
                        "it was redirected to the login page, {}. Check the account's login; if the \
                         redirect is what this test expects, assert its status, such as 302",
                        next.url
                    )));
                }
                return Ok((next.url, response));
            };
            match (response.status, next.method.as_str()) {
                (307 | 308, _) | (_, "GET" | "HEAD") => {}
                (303, _) | (_, "POST") => {
                    (next.method, next.payload, next.shown) =
                        ("GET".to_owned(), Payload::None, Value::Null);
                }
                // Other methods do not follow. Turned into a GET, a DELETE could pass with nothing
                // deleted. Repeated, it could delete the list that the server only meant to show.
                _ => return Ok((next.url, response)),
            }
            if url.origin() != next.url.origin() {
                let mut replaced =
                    self.site.replaced_base_urls.iter().flat_map(|it| Url::parse(it));
                if !SiteScope::of(self.site).holds(&url)
                    && replaced.any(|old| old.origin() == url.origin())
                {
                    return Err(invalid(format!(
                        "it was redirected to {url}, which is not the deployment under test. Correct the redirect at {}",
                        self.site.base_url
                    )));
                }
                next.headers.clear();
            }
            next.url = url;
        }
        Err(invalid(format!("it was redirected more than {MOST_REDIRECTS} times")))
    }

    /// One hop with all its headers, if the boundary and the guard let it go.
    async fn prepare_hop(
        &mut self,
        request: &Request,
        hop: &PreparedRequest,
        session: Option<&Session>,
    ) -> Result<PreparedRequest, StepFailure> {
        let (url, doing) = (&hop.url, format!("request {} {}", hop.method, hop.url));
        let refused = |why: String| fail(FailureKind::Policy, format!("refused to {doing}: {why}"));
        if !url.scheme().starts_with("http")
            || !self.site.allowed_hosts().iter().any(|host| host.covers(url))
        {
            let host =
                e2e_config::HostPattern::of(url).map(|host| host.to_string()).unwrap_or_default();
            let id = &self.site.id;
            return Err(refused(format!(
                "its host is not allowed. If it should be, run `agent-e2e allowed-domains approve {id} {host}`"
            )));
        }
        let mut shared = site_headers(self.site, url);
        shared
            .retain(|(name, _)| !hop.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)));
        let lent = match session {
            Some(session) => session
                .login_headers(url)
                .await
                .map_err(|error| browser_failure(&error, FailureKind::Step))?,
            None => Vec::new(),
        };
        // The browser's login takes the place of the site's token, and needs none of its variables.
        // A request that is to be refused goes without that token too.
        let is_a_strangers = request.access_check().is_some_and(|it| it.refused == Some(true));
        shared.retain(|(name, _)| (session.is_none() && !is_a_strangers) || !is_secret_name(name));
        if let Some(credentials) = &self.values.credentials
            && self.values.asks_for_password(&json!([request, shared]).to_string())
        {
            policy::confine_to(url, credentials, &doing)?;
        }
        let mut headers = expand_headers(shared, &mut self.values).map_err(invalid)?;
        let cookies =
            self.jar.get_request_values(url).map(|(name, value)| format!("{name}={value}"));
        headers.extend(
            cookies
                .reduce(|all, next| format!("{all}; {next}"))
                .map(|all| ("Cookie".to_owned(), all)),
        );
        headers.extend(lent.into_iter().chain(hop.headers.clone()));
        let outgoing = PreparedRequest { headers, ..hop.clone() };
        let seen = outgoing.for_guard();
        if self.site.read_only && !WriteGuard::of(self.site).checking_get_addresses().allows(&seen)
        {
            let why =
                "this environment is read-only. If it only reads, list it in \"safeRequests\"";
            return Err(refused(why.to_owned()));
        }
        if self.guard.clone().or_else(|| self.session?.guard()).is_some_and(|guard| !guard(&seen)) {
            return Err(refused(
                "the write guard stopped it. If it only reads, list it in \"safeRequests\""
                    .to_owned(),
            ));
        }
        Ok(outgoing)
    }

    async fn keep_cookies(
        &mut self,
        hop: &PreparedRequest,
        response: &Response,
        session: Option<&Session>,
    ) -> Result<(), StepFailure> {
        for (_, line) in response.headers.iter().filter(|(name, _)| name == "set-cookie") {
            let Ok(cookie) = cookie_store::Cookie::parse(line.clone(), &hop.url) else { continue };
            // Before a login, a site may note the address that was asked for.
            let path = hop.url.path();
            let is_the_address =
                path.len() > 1 && cookie.value().replace("%2F", "/").starts_with(path);
            let is_open = is_the_address || is_a_text(cookie.name(), cookie.value());
            if cookie.value().len() >= SHORTEST_TOKEN && !is_open {
                self.values.secrets().add(cookie.value());
            }
            let Some(session) = session else {
                let _ = self.jar.insert(cookie.into_owned(), &hop.url);
                continue;
            };
            let host = hop.url.host_str().unwrap_or_default();
            let given = e2e_browser::Cookie {
                name: cookie.name().to_owned(),
                value: cookie.value().to_owned(),
                domain: cookie.domain().map_or(host.to_owned(), |domain| format!(".{domain}")),
                path: cookie.path.to_string(),
                // A date in the past removes it.
                expires: if cookie.is_expired() { 1.0 } else { -1.0 },
                http_only: cookie.http_only().unwrap_or_default(),
                secure: cookie.secure().unwrap_or_default(),
                same_site: cookie.same_site().map(|rule| rule.to_string()),
            };
            session
                .add_cookie(&given)
                .await
                .map_err(|error| browser_failure(&error, FailureKind::Step))?;
        }
        Ok(())
    }

    /// Captures, and then judges the assertions, which may use what was captured.
    pub(super) fn judge(&mut self, call: &mut Call, response: Response) -> Result<(), StepFailure> {
        let hands_out_tokens = words_of(call.step.path.rsplit('/').next().unwrap_or_default())
            .iter()
            .any(|word| is_secret_name(word.trim_end_matches('s')));
        self.note_secrets_in(&response.body, hands_out_tokens);
        call.succeeded = is_success(&response, self.site);
        call.response = Some(response.clone());
        let step = call.step.clone();
        let code = self.site.api_success.as_ref().map(|rule| &rule.path);
        let judges_status = step.assertions.iter().any(|check| check.status.is_some());
        let judges_code = response.status < 300
            && step.assertions.iter().any(|check| code.is_some() && check.json.as_ref() == code);
        let expects_refusal = step.access_check().is_some()
            || judges_code
            || (judges_status && response.status >= 300);
        if !call.succeeded && !expects_refusal {
            return Err(invalid(format!("it {}", call.outcome(&self.values))));
        }
        let mut missing = None;
        // A refused call has made no record whose address could be captured.
        let is_optional = !call.succeeded && step.delete_at.is_some();
        for (name, capture) in &step.capture {
            match self
                .values
                .expand_capture(capture.conversion())
                .and_then(|capture| extract(&capture, &response))
            {
                Ok(value) => {
                    if is_secret_name(name) && value.is_string() {
                        self.values.secrets().add(&spelled(&value));
                    }
                    call.captured.insert(name.clone(), value.clone());
                    self.values.capture_served(name, value);
                }
                Err(_) if is_optional => {}
                Err(why) => missing = missing.or(Some(format!("cannot capture {name}: {why}"))),
            }
        }
        call.delete_at = step
            .delete_at
            .as_ref()
            .filter(|_| call.succeeded && missing.is_none())
            .and_then(|path| self.values.expand_path(path).ok());
        let mut mismatches = Vec::new();
        for check in &step.assertions {
            let (expected, verdict) = match self.values.expand_check(check) {
                // `judge_access` has seen to it.
                Ok(check) if check.refused.is_some() => (check.to_string(), Verdict::Holds),
                Ok(check) => {
                    (check.to_string(), judge_response(&check, &response, &self.site.schemas))
                }
                Err(seen) => (check.to_string(), Verdict::Fails { seen }),
            };
            if let Verdict::Fails { seen } = &verdict {
                let closest = vec![format!("it {}", call.outcome(&self.values))];
                mismatches.push(
                    Mismatch::default()
                        .with_expected(expected)
                        .with_seen(seen.clone())
                        .with_closest(closest),
                );
            }
            call.verdicts.push(verdict);
        }
        match (mismatches.first(), missing) {
            (Some(first), _) => {
                let message = format!(
                    "{} {}: expected {}, but {}",
                    step.method(),
                    call.url,
                    first.expected,
                    first.seen
                );
                Err(Box::new(
                    Failure::new(FailureKind::Assertion, message).with_mismatches(mismatches),
                ))
            }
            (None, Some(why)) => Err(invalid(format!("{why}. It {}", call.outcome(&self.values)))),
            (None, None) => Ok(()),
        }
    }

    /// Learns the passwords and tokens in a body, so that they are masked wherever they turn up.
    fn note_secrets_in(&self, body: &Value, any_long_word: bool) {
        match body {
            Value::Array(items) => {
                items.iter().for_each(|item| self.note_secrets_in(item, any_long_word))
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    match field.as_str().filter(|text| text.len() >= 8 && is_secret_name(name)) {
                        Some(secret) => self.values.secrets().add(secret),
                        None => self.note_secrets_in(field, any_long_word),
                    }
                }
            }
            Value::String(text)
                if any_long_word && text.len() >= SHORTEST_TOKEN && !text.contains([' ', ':']) =>
            {
                self.values.secrets().add(text);
            }
            _ => {}
        }
    }
}
