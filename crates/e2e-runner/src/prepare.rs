//! What must work before any test can mean something: the site answers, and the login succeeds.

use std::sync::Arc;

use e2e_auth::{LoginError, LoginState};
use e2e_browser::{Browser, BrowserError, RequestKind};
use e2e_config::SiteConfig;
use e2e_result::RunEvent;
use e2e_steps::session_options;

use crate::RunOptions;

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

/// The login for the tests, or the reason that the run cannot begin.
pub(crate) async fn prepare(
    browser: &Browser,
    site: &SiteConfig,
    options: &RunOptions,
    emit: &(dyn Fn(&RunEvent) + Sync),
) -> Result<Option<LoginState>, String> {
    if options.url_preflight {
        reach(browser, site).await.map_err(|error| advice_for(&error))?;
    }
    let Some(credentials) = &options.credentials else {
        return if site.login.is_some() {
            Err(LoginError::NoCredentials.to_string())
        } else {
            Ok(None)
        };
    };
    emit(&RunEvent::LoggingIn);
    let path = site.login.as_ref().map_or(site.start_path(), |login| &login.path);
    let start = site
        .url_of(path)
        .map_err(|error| format!("the login's path {path:?} does not give a URL: {error}"))?;
    match e2e_auth::log_in(browser, site, &start, credentials).await {
        Ok(login) => Ok(Some(login)),
        // Credentials in the environment may be meant for another site.
        Err(LoginError::NoForm { url }) if site.login.is_none() => {
            emit(&RunEvent::Warning {
                message: format!("found no login form at {url}, so the tests run signed out"),
            });
            Ok(None)
        }
        Err(LoginError::Browser(error)) => Err(advice_for(&error)),
        Err(error) => Err(error.to_string()),
    }
}
