//! What a well-formed site must also satisfy.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};
use url::Url;

use crate::access_rules::{self, check_role};
use crate::address::parse_web_url;
use crate::describe::is_control;
use crate::error::Fault;
use crate::named_schemas::check_references;
use crate::problem::{AtPath, Checked, choices, cited, each, refuse};
use crate::request_rules::{check_json_path, check_method};
use crate::step_rules::{Scope, check_variable_name};
use crate::{
    ApiSuccess, Cleanup, DataRequest, Interaction, KnownIssue, Page, SafeRequest, SiteConfig,
    SiteUrlError, UrlPattern, parse_site_url,
};

/// The longest id. An id is part of file names, whose 255 bytes must also hold endings such as
/// `.lock.json`.
const LONGEST_SITE_ID: usize = 200;

pub(crate) fn check(site: &SiteConfig) -> Checked {
    check_site_id(&site.id).at("id")?;
    check_base_url(&site.base_url).at("baseUrl")?;
    for (name, origin) in &site.origins {
        check_origin(origin).at(name.as_str()).at("origins")?;
    }
    for (key, text, example) in
        [("locale", &site.locale, "zh-CN"), ("timezone", &site.timezone, "Asia/Shanghai")]
    {
        if text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return refuse(
                format!("the {key} is empty"),
                format!("write one such as \"{example}\", or leave it out"),
            )
            .at(key);
        }
    }
    if site
        .cache
        .as_ref()
        .is_some_and(|cache| cache.strict && cache.mode == Some(crate::CacheMode::Off))
    {
        return refuse(
            "with the cache off, a strict run could do no \"act\" step",
            "remove one of the two",
        )
        .at("strict")
        .at("cache");
    }
    access_rules::check(site)?;
    site.api_success.iter().try_for_each(check_api_success).at("apiSuccess")?;
    each(&site.background_requests, check_pattern).at("backgroundRequests")?;
    each(&site.safe_requests, |request| check_safe_request(request, site)).at("safeRequests")?;
    each(&site.include, check_pattern).at("include")?;
    each(&site.exclude, check_pattern).at("exclude")?;
    each(&site.known_issues, check_known_issue).at("knownIssues")?;
    let mut scope = Scope::of(site);
    for (name, schema) in &site.schemas {
        check_references(schema, scope.schemas.as_deref()).at(name.as_str()).at("schemas")?;
    }
    scope.check_shared_headers(&site.headers, &site.origin_headers)?;
    site.start_path.iter().try_for_each(|path| scope.check_template(path)).at("startPath")?;
    let login_path = site.login.iter().flat_map(|login| &login.path).next();
    login_path.map_or(Ok(()), |path| scope.check_template(path)).at("path").at("login")?;
    scope.check_plain_steps(&site.before).at("before")?;
    scope.clone().check_plain_steps(&site.after).at("after")?;
    let mut ids = HashSet::new();
    each(&site.pages, |page| {
        check_id(&page.id, "page", &mut ids).and_then(|()| check_page(page, site, scope.clone()))
    })
    .at("pages")
}

fn check_page<'a>(page: &'a Page, site: &SiteConfig, mut scope: Scope<'a>) -> Checked {
    check_role(page.account.as_deref(), site)?;
    each(&page.tags, |tag| check_tag(tag)).at("tags")?;
    scope.check_plain_steps(&page.before).at("before")?;
    scope.check_template(&page.path).at("path")?;
    scope.check_steps(&page.open).at("open")?;
    scope.clone().check_plain_steps(&page.after).at("after")?;
    scope.check_assertions(&page.assertions).at("assertions")?;
    each(&page.data_requests, check_data_request).at("dataRequests")?;
    each(&page.known_issues, check_known_issue).at("knownIssues")?;
    let mut ids = HashSet::new();
    each(&page.interactions, |interaction| {
        check_id(&interaction.id, "interaction of this page", &mut ids)?;
        check_role(interaction.account.as_deref(), site)?;
        check_interaction(interaction, scope.clone())
    })
    .at("interactions")
}

fn check_interaction<'a>(interaction: &'a Interaction, mut scope: Scope<'a>) -> Checked {
    if !interaction.cleanup.is_empty() {
        scope.captured.insert(Cleanup::VARIABLE);
    }
    each(&interaction.cleanup, |cleanup| cleanup.check(scope.clone())).at("cleanup")?;
    each(&interaction.tags, |tag| check_tag(tag)).at("tags")?;
    let names = BTreeSet::from_iter(interaction.each.iter().flat_map(Map::keys));
    each(&interaction.each, |row| check_row(row, &names)).at("each")?;
    scope.captured.extend(names.into_iter().map(String::as_str));
    scope.check_steps(&interaction.steps).at("steps")?;
    scope.check_assertions(&interaction.assertions).at("assertions")?;
    each(&interaction.data_requests, check_data_request).at("dataRequests")?;
    each(&interaction.known_issues, check_known_issue).at("knownIssues")
}

/// `names` are those that any row of the same `each` has.
fn check_row(row: &Map<String, Value>, names: &BTreeSet<&String>) -> Checked {
    if let Some(name) = names.iter().find(|name| !row.contains_key(**name)) {
        return refuse(format!("this row lacks {}", cited(name)), "give every row the same keys");
    }
    row.keys().try_for_each(|name| check_variable_name(name).at(name.as_str()))?;
    Scope::default().check_templates_of(row)
}

fn check_tag(tag: &str) -> Checked {
    if tag.is_empty() || tag.contains(|c: char| c == ',' || c.is_whitespace() || is_control(c)) {
        return refuse("a tag is one word, with no comma", "write one such as \"smoke\"");
    }
    Ok(())
}

fn check_id<'a>(id: &'a str, owner: &str, seen: &mut HashSet<&'a str>) -> Checked {
    let checked = if id.trim().is_empty() {
        refuse("the id is empty", "give it a short name, such as \"orders\"")
    } else if id.contains('/') {
        refuse(
            "an id cannot hold \"/\", which joins a page's id to an interaction's",
            "use \"-\" instead",
        )
    } else if id.contains(is_control) {
        refuse("an id cannot hold a control character", "remove it")
    } else if !seen.insert(id) {
        refuse(format!("another {owner} has the id {}", cited(id)), "rename one of the two")
    } else {
        Ok(())
    };
    checked.at("id")
}

fn check_site_id(id: &str) -> Checked {
    let lower = id.to_lowercase();
    let cause = if id.is_empty() {
        "it is empty".to_owned()
    } else if let Some(c) = id.chars().find(|&c| !c.is_alphanumeric() && !"-_.".contains(c)) {
        format!("it holds {}", cited(&c.to_string()))
    } else if id.trim_matches('.') != id {
        "it starts or ends with a dot".to_owned()
    } else if id.len() > LONGEST_SITE_ID {
        format!("it is longer than {LONGEST_SITE_ID} bytes")
    } else if lower.ends_with(".lock") || lower.ends_with(".auth-state") {
        "its ending is that of another site's files".to_owned()
    } else if is_device_name(&lower) {
        "Windows reserves it".to_owned()
    } else {
        return Ok(());
    };
    let help = "use only letters, digits and dashes, as in \"shop-example-com\"";
    refuse(format!("the site's id cannot be used as a file name: {cause}"), help)
}

/// Whether Windows takes this lower-case file name for a device.
pub(crate) fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let number = stem.strip_prefix("com").or(stem.strip_prefix("lpt")).map(str::as_bytes);
    matches!(stem, "con" | "prn" | "aux" | "nul") || matches!(number, Some([b'1'..=b'9']))
}

fn web_url(text: &str) -> Result<Url, Fault> {
    if text.contains("${") {
        let help = "write the URL itself; --base-url runs the same tests against another";
        return Err(Fault::new("templates are not expanded here", help));
    }
    parse_web_url(text).map_err(|error| match (parse_site_url(text), &error) {
        (Ok(url), _) => Fault::new(
            "the URL has no http:// or https://",
            format!("write {}", cited(url.as_str().trim_end_matches('/'))),
        ),
        (_, SiteUrlError::Malformed(cause)) => Fault::new(
            format!("not a valid URL: {cause}"),
            "write one such as \"https://shop.example.com\"",
        ),
        (Err(SiteUrlError::Credentials), _) => Fault::from_error(SiteUrlError::Credentials),
        _ => Fault::from_error(error),
    })
}

pub(crate) fn check_base_url(text: &str) -> Checked {
    let url = web_url(text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return refuse(
            "paths cannot be appended to a URL that has a ? or a #",
            "move that part into each page's \"path\"",
        );
    }
    Ok(())
}

pub(crate) fn check_origin(text: &str) -> Checked {
    let url = web_url(text)?;
    if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
        let help = format!("write {}", cited(&url.origin().ascii_serialization()));
        return refuse("an origin is only a scheme, a host and a port", help);
    }
    Ok(())
}

fn check_api_success(rule: &ApiSuccess) -> Checked {
    check_json_path(&rule.path).at("path")?;
    if rule.success.is_empty() {
        return refuse(
            "no value means success, so every answer would fail",
            "list them, as in [0, 200]",
        )
        .at("in");
    }
    match rule.logged_out.iter().position(|value| rule.success.contains(value)) {
        Some(index) => refuse("this value also means success", "remove it from one list")
            .at(index)
            .at("loggedOut"),
        None => Ok(()),
    }
}

fn check_pattern(pattern: &UrlPattern) -> Checked {
    if pattern.as_str().trim().is_empty() {
        return refuse("the pattern is empty", "write one such as \"/api/orders/{id}\"");
    }
    Ok(())
}

fn check_safe_request(request: &SafeRequest, site: &SiteConfig) -> Checked {
    check_method(&request.method).at("method")?;
    check_pattern(&request.path).at("path")?;
    let Some(origin) = request.origin.as_ref().filter(|origin| !site.origins.contains_key(*origin))
    else {
        return Ok(());
    };
    if origin.contains("://") {
        return check_origin(origin).at("origin");
    }
    let names: Vec<_> = site.origins.keys().map(String::as_str).collect();
    let help = match names.as_slice() {
        [] => "add it to \"origins\", or write an origin such as \"https://api.example.com\""
            .to_owned(),
        names => choices(origin, names),
    };
    refuse("this is neither a name from \"origins\" nor an origin", help).at("origin")
}

fn check_data_request(request: &DataRequest) -> Checked {
    request.method.iter().try_for_each(|method| check_method(method)).at("method")?;
    if request.content_type.as_ref().is_some_and(|text| text.trim().is_empty()) {
        return refuse("the type is empty", "write one such as \"json\", or leave it out")
            .at("contentType");
    }
    check_pattern(&request.url).at("url")
}

fn check_known_issue(issue: &KnownIssue) -> Checked {
    let cause = "this known issue would excuse every fault";
    if issue.message.as_ref().is_some_and(|message| message.trim().is_empty()) {
        return refuse(cause, "write some of the fault's message").at("message");
    }
    if issue.kind.is_none()
        && issue.message.is_none()
        && issue.url.is_none()
        && issue.status.is_none()
    {
        return refuse(cause, "add \"message\", \"url\", \"status\" or \"kind\"");
    }
    issue.url.iter().try_for_each(check_pattern).at("url")
}
