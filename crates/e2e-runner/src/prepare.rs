//! What must work before any test can mean something: the site answers, and the login succeeds.

use std::sync::Arc;

use e2e_auth::{Account, LoginError, Venue};
use e2e_browser::{Browser, BrowserError, RequestKind};
use e2e_config::{DEFAULT_ACCOUNT, SiteConfig};
use e2e_result::{HostUse, RunEvent};
use e2e_steps::session_options;

/// Checks that the site's server gives any HTTP response. It asks through the browser, so proxies
/// and certificates are as the tests will find them, and for the icon, so that no page is run.
pub async fn reach(browser: &Browser, site: &SiteConfig) -> Result<(), BrowserError> {
    let Ok(icon) = site.url_of("/favicon.ico") else { return Ok(()) };
    let session = browser.session(session_options(site)).await?;
    session.set_guard(Some(Arc::new(|request| {
        request.kind == RequestKind::Document
            && request.has_safe_method()
            && request.url.path().ends_with(".ico")
    })));
    match session.goto(&icon).await {
        Err(BrowserError::Unreachable { reason, .. }) => {
            Err(BrowserError::Unreachable { url: site.base_url.clone(), reason })
        }
        Err(error) if error.is_infrastructure() => Err(error),
        _ => Ok(()),
    }
}

/// A browser error with the next step, for those that have none of their own.
pub fn advice_for(error: &BrowserError) -> String {
    let BrowserError::Unreachable { reason, .. } = error else { return error.to_string() };
    let next = if reason.contains("ERR_CERT") {
        "Fix the certificate or, if you trust the network, set \"ignoreCertificateErrors\": true in the site file"
    } else if reason.contains("ERR_SSL") {
        "Check whether the site is served over http:// instead"
    } else if reason.contains("ERR_NAME") {
        "Check the spelling of the host, and your VPN or DNS"
    } else if reason.contains("ERR_UNSAFE_PORT") {
        "Browsers refuse this port: serve the site on another"
    } else {
        "Check the address, and that the site is running"
    };
    format!("{error}. {next}")
}

/// Logs an account in, and warns of what is unusual about that.
pub(crate) async fn open(
    account: &Account,
    venue: &Venue<'_>,
    emit: &(dyn Fn(&RunEvent) + Sync),
) -> Result<(), LoginError> {
    let is_first = account.will_log_in(venue.site);
    if is_first {
        emit(&RunEvent::LoggingIn);
    }
    match account.open(venue).await {
        Err(LoginError::Blocked { cause, hosts, .. })
            if matches!(*cause, LoginError::NoForm { .. })
                && !hosts.iter().any(|host| host.kinds.contains(&HostUse::Page))
                && !venue.site.needs_login(account.name()) => {}
        other => other?,
    }
    // Credentials in the environment may be meant for another site.
    if is_first && account.login().is_none() {
        let message =
            format!("found no login form at {}, so the tests run signed out", venue.site.base_url);
        emit(&RunEvent::warning(message));
    }
    Ok(())
}

/// Why an account cannot be used, with the next step.
pub(crate) fn login_problem(error: &LoginError, account: &Account, site: &SiteConfig) -> String {
    let text = match error {
        LoginError::Browser(error) => advice_for(error),
        other => other.advice_for(&site.id, account.name()),
    };
    match account.name() {
        DEFAULT_ACCOUNT => text,
        name => format!("as {name}: {text}"),
    }
}
