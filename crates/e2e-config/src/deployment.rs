//! Moving a site's tests to another deployment.

use url::Url;

use crate::problem::choices;
use crate::{
    Assertion, HostPattern, KnownIssue, SiteConfig, SiteUrlError, Step, UrlPattern,
    is_private_host, parse_site_url,
};

/// A name that is not in `environments`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the site has no environment {name:?}; {help}")]
pub struct UnknownEnvironment {
    name: String,
    help: String,
}

impl SiteConfig {
    /// Points the site at another deployment. Whole URLs of the old one move too, or a test meant for
    /// a preview would act on production.
    #[doc(hidden)]
    pub fn rebase(&mut self, base_url: &str) -> Result<(), SiteUrlError> {
        rebase(self, base_url)
    }

    /// Points the site at one of its `environments`.
    pub fn enter_environment(&mut self, name: &str) -> Result<(), UnknownEnvironment> {
        let names: Vec<_> = self.environments.keys().map(String::as_str).collect();
        let help = if names.is_empty() {
            "add it to \"environments\"".to_owned()
        } else {
            choices(name, &names)
        };
        let unknown = || UnknownEnvironment { name: name.to_owned(), help: help.clone() };
        let environment = self.environments.get(name).cloned().ok_or_else(unknown)?;
        environment.base_url.iter().try_for_each(|url| rebase(self, url)).map_err(|_| unknown())?;
        self.origins.extend(environment.origins);
        self.headers.retain(|name, _| {
            !environment.headers.keys().any(|own| own.eq_ignore_ascii_case(name))
        });
        self.headers.extend(environment.headers);
        self.origin_headers.extend(environment.origin_headers);
        self.read_only |= environment.read_only;
        if environment.device.is_some() || environment.viewport.is_some() {
            self.viewport = environment.viewport;
            self.device = environment.device.or(self.device);
        }
        Ok(())
    }
}

fn rebase(site: &mut SiteConfig, base_url: &str) -> Result<(), SiteUrlError> {
    let mut url = parse_site_url(base_url)?;
    url.set_query(None);
    url.set_fragment(None);
    let mut new = url.as_str().trim_end_matches('/');
    // The URL that was explored ends in the start path, which the pages' paths hold already.
    let start = site.start_path.as_deref().unwrap_or_default().trim_end_matches('/');
    if url.path().trim_end_matches('/') == start {
        new = new.strip_suffix(start).unwrap_or(new);
    }
    let old = std::mem::replace(&mut site.base_url, new.to_owned());
    site.replaced_base_urls.push(old.clone());
    site.replaced_base_urls.retain(|replaced| replaced != new);
    // Permission to ignore certificate errors was given for the old host, and must not pass to a public
    // one.
    let same_host = parse_site_url(&old).is_ok_and(|old| old.host() == url.host());
    site.ignore_certificate_errors &= same_host || is_private_host(&url);

    let Ok(old) = parse_site_url(&old) else { return Ok(()) };
    let moved = |text: &mut String| {
        if let Some(rest) = after_origin(text, &old) {
            let below_base = rest
                .strip_prefix(old.path().trim_end_matches('/'))
                .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']));
            *text = match below_base {
                Some(rest) => format!("{new}{rest}"),
                None => format!("{}{rest}", url.origin().ascii_serialization()),
            };
        }
    };
    let move_origin = |text: &mut String| {
        if after_origin(text, &old).is_some() {
            *text = url.origin().ascii_serialization();
        }
    };
    let move_pattern = |pattern: &mut UrlPattern| {
        let mut text = pattern.to_string();
        moved(&mut text);
        *pattern = text.into();
    };
    let move_issues = |issues: &mut [KnownIssue]| {
        issues.iter_mut().filter_map(|issue| issue.url.as_mut()).for_each(move_pattern);
    };
    let move_assertions = |assertions: &mut [Assertion]| {
        for assertion in assertions {
            if let Assertion::UrlEquals { value } | Assertion::UrlContains { value } = assertion {
                moved(value);
            }
        }
    };
    let move_steps = |steps: &mut [Step]| {
        for step in steps {
            match step {
                Step::Goto { path } => moved(path),
                Step::Mock { url, .. } => move_pattern(url),
                Step::Request(request) => {
                    moved(&mut request.path);
                    request.delete_at.iter_mut().for_each(moved);
                }
                Step::Expect { assertions } => move_assertions(assertions),
                _ => {}
            }
        }
    };
    if let Some(login) = &mut site.login {
        login.path.iter_mut().for_each(moved);
        move_steps(&mut login.steps);
    }
    move_steps(&mut site.before);
    move_steps(&mut site.after);
    site.start_path.iter_mut().for_each(moved);
    site.origins.values_mut().for_each(move_origin);
    for patterns in [&mut site.background_requests, &mut site.include, &mut site.exclude] {
        patterns.iter_mut().for_each(move_pattern);
    }
    // The old host was listed only as the site's own.
    if let (false, Some(old_host), Some(host)) = (same_host, HostPattern::of(&old), url.host_str())
    {
        let is_old = |entry: HostPattern| entry.name() == old_host.name() && entry.covers(&old);
        let port = url.port_or_known_default().unwrap_or_default();
        for entry in site.allowed_domains.iter_mut().flatten() {
            if entry.parse().is_ok_and(is_old) {
                *entry = format!("{host}:{port}");
            }
        }
    }
    move_issues(&mut site.known_issues);
    for request in &mut site.safe_requests {
        request.origin.iter_mut().for_each(move_origin);
        move_pattern(&mut request.path);
    }
    for page in &mut site.pages {
        move_issues(&mut page.known_issues);
        moved(&mut page.path);
        for steps in [&mut page.before, &mut page.open, &mut page.after] {
            move_steps(steps);
        }
        move_assertions(&mut page.assertions);
        for interaction in &mut page.interactions {
            move_issues(&mut interaction.known_issues);
            move_steps(&mut interaction.steps);
            move_assertions(&mut interaction.assertions);
            for cleanup in &mut interaction.cleanup {
                moved(&mut cleanup.path);
                for steps in [&mut cleanup.open, &mut cleanup.search, &mut cleanup.delete] {
                    move_steps(steps);
                }
            }
        }
    }
    Ok(())
}

/// The rest of a whole URL, if it is the site's, however its origin is spelled. The rest may hold
/// templates, so it is not parsed. The HTTP and HTTPS addresses of a host are one site.
fn after_origin<'a>(text: &'a str, site: &Url) -> Option<&'a str> {
    let text = text.trim();
    let host_at = text.find("://")? + "://".len();
    let end = text[host_at..].find(['/', '?', '#']).map_or(text.len(), |at| host_at + at);
    let url = Url::parse(&text[..end]).ok()?;
    (url.host() == site.host() && url.port() == site.port()).then_some(&text[end..])
}
