//! What a HAR file or an access log shows: which calls are sent, with which parameters, and how they end.
//!
//! No value is kept. A part of an address may be a person's name, so only the site's own words stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use e2e_api::ApiError;
use e2e_config::SiteConfig;
use e2e_vocabulary::List;
use regex::Regex;
use serde_json::Value;
use url::Url;

use crate::document::invalid;
use crate::facts::{Fact, GENERAL, Section};
use crate::subjects::{Subjects, parts_of};

const MOST_PARAMETERS: usize = 20;

/// A request as nginx, Apache, Tomcat and most frameworks log it.
static LOGGED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"\b(GET|POST|PUT|PATCH|DELETE) (/[^\s"]*)(?: HTTP/[\d.]+)?"? ([1-5]\d\d)\b"#).ok()
});

/// A method, an address and a status.
type Request = (String, Url, u64);

pub(crate) fn of_har(path: &Path, text: &str, site: &SiteConfig) -> Result<Vec<Request>, ApiError> {
    e2e_config::check_json_limits(text, &path.display().to_string())
        .map_err(|error| ApiError::Invalid(error.to_string()))?;
    let har: Value = serde_json::from_str(text).map_err(|error| {
        invalid(path, &format!("it is not a HAR file ({error}). Export it again"))
    })?;
    let origins = site.site_origins();
    let entries = har["log"]["entries"].as_array().into_iter().flatten();
    let requests = Vec::from_iter(entries.filter_map(|entry| {
        let url = Url::parse(entry["request"]["url"].as_str()?).ok()?;
        let (method, status) =
            (entry["request"]["method"].as_str()?, entry["response"]["status"].as_u64()?);
        let is_usual = ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method);
        (is_usual && status > 0 && origins.contains(&url.origin()))
            .then(|| (method.to_owned(), url, status))
    }));
    match requests.is_empty() {
        true => Err(invalid(
            path,
            &format!("it holds no request to {}. Record one of this site", site.base_url),
        )),
        false => Ok(requests),
    }
}

pub(crate) fn of_log(text: &str) -> Vec<Request> {
    let found = LOGGED.iter().flat_map(|pattern| pattern.captures_iter(text));
    let each = found.filter_map(|line| {
        let (_, [method, address, status]) = line.extract();
        Some((
            method.to_owned(),
            format!("http://site.invalid{address}").parse().ok()?,
            status.parse().ok()?,
        ))
    });
    each.collect()
}

pub(crate) fn facts(requests: &[Request], subjects: &Subjects) -> Vec<Fact> {
    let known = BTreeSet::from_iter(subjects.all.iter().flat_map(|it| parts_of(&it.path)));
    let is_a_word = |text: &str| {
        text.len() <= 30 && text.chars().all(|c| c.is_ascii_alphabetic() || "_-[]".contains(c))
    };
    let mut by_address = BTreeMap::<_, Vec<_>>::new();
    for (method, url, status) in requests {
        by_address.entry((method, url.path())).or_default().push((url, *status));
    }
    let mut calls = BTreeMap::<_, (BTreeSet<String>, BTreeSet<u64>)>::new();
    for ((method, path), seen) in by_address {
        let (name, domain) = match subjects.at(Some(method), path).first() {
            Some(it) if it.method.is_some() => (it.key.clone(), it.domain.clone()),
            Some(it) => (format!("GET {}", it.path), it.domain.clone()),
            // Scripts, pictures, and what scanners ask for.
            None if path.contains('.') || seen.iter().all(|(_, status)| *status == 404) => continue,
            None => {
                let is_kept = |part: &str| {
                    is_a_word(part)
                        && (known.contains(part) || List::Pages.has(part.trim_end_matches('s')))
                };
                let parts = Vec::from_iter(
                    parts_of(path).map(|part| if is_kept(part) { part } else { "*" }),
                );
                if parts.iter().all(|part| *part == "*") {
                    continue;
                }
                (format!("{method} /{}", parts.join("/")), GENERAL.to_owned())
            }
        };
        let (parameters, statuses) = calls.entry((domain, name)).or_default();
        for (url, status) in seen {
            let pairs =
                url.query_pairs().filter(|(name, value)| is_a_word(name) && !value.is_empty());
            parameters.extend(pairs.map(|(name, _)| format!("`{name}`")));
            statuses.insert(status);
        }
    }
    let each = calls.into_iter().map(|((domain, name), (parameters, statuses))| {
        let parameters = Vec::from_iter(parameters.into_iter().take(MOST_PARAMETERS)).join(", ");
        let with =
            if parameters.is_empty() { String::new() } else { format!(" with {parameters}") };
        let statuses = Vec::from_iter(statuses.iter().map(u64::to_string)).join(", ");
        let text = format!("`{name}` is called{with}, and answered {statuses}.");
        Fact { domain, section: Section::Traffic, text, place: String::new() }
    });
    each.collect()
}
