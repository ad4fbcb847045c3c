//! Which URLs belong to a site, and how the browser is set up for it.

use std::sync::Arc;

use e2e_browser::{RequestKind, SessionOptions};
use e2e_config::SiteConfig;
use url::{Origin, Url};

/// The origins of a site: that of `baseUrl`, and the named ones.
#[derive(Debug, Clone)]
pub struct SiteScope {
    origins: Vec<Origin>,
}

impl SiteScope {
    /// The scope of a site.
    pub fn of(site: &SiteConfig) -> Self {
        Self { origins: site.site_origins() }
    }

    /// Whether a URL is the site's. A site on plain HTTP includes its own HTTPS address.
    pub fn holds(&self, url: &Url) -> bool {
        e2e_secrets::is_at_one_of(&self.origins, url)
    }
}

/// The settings of a browser session for a site.
pub fn session_options(site: &SiteConfig) -> SessionOptions {
    let (scope, listed) = (SiteScope::of(site), site.background_requests.clone());
    let judged = scope.clone();
    SessionOptions {
        locale: site.locale().to_owned(),
        timezone: site.timezone().to_owned(),
        screen: site.screen(),
        ignore_certificate_errors: site.ignore_certificate_errors,
        navigation_timeout: site.navigation_timeout(),
        allowed_hosts: Some(site.allowed_hosts()),
        // Another host's pictures and fonts change no verdict, and may be slow or out of reach.
        background: Arc::new(move |url, kind| {
            (kind == RequestKind::Asset && !scope.holds(url))
                || listed.iter().any(|pattern| pattern.covers(url))
        }),
        keep_json: Arc::new(move |url| judged.holds(url)),
    }
}
