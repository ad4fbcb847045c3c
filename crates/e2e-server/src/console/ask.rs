//! Asking for data, a written case or an analysis, in words or by the form of an operation or a script.

use askama::Template;
use axum::response::Response;
use e2e_api::{FormField, Operation, ScriptMatch};
use e2e_config::{SiteConfig, parse_site_url};
use e2e_project::{BatchOptions, ErrorKind, MakeOptions, Result, Site, SiteApi, SiteOptions};
use e2e_reporter::filters;

use super::visit::{Visit, encoded, path_of};
use crate::task::{MOST_TIMES, Task, times};

/// More than this are found by searching.
const MOST_OFFERED: usize = 60;
/// What the name of a form's field begins with, if it is an input of the API.
const INPUT: &str = "set.";

#[derive(Template)]
#[template(path = "ask.html", whitespace = "minimize")]
struct Ask<'a> {
    base: String,
    config: &'a SiteConfig,
    /// `data`, `case` or `requirements`.
    kind: &'a str,
    words: &'a str,
    search: &'a str,
    has_model: bool,
    has_api: bool,
    scripts: Vec<ScriptMatch>,
    operations: Vec<&'a Operation>,
}

#[derive(Template)]
#[template(path = "form.html", whitespace = "minimize")]
struct Form<'a> {
    base: String,
    config: &'a SiteConfig,
    /// `operation` or `script`, and its name.
    kind: &'static str,
    name: &'a str,
    summary: String,
    /// The fields that are always sent, and the others.
    main: Vec<FormField>,
    more: Vec<FormField>,
}

fn api_of(visit: &Visit, site: &Site) -> Result<SiteApi> {
    visit.shared.project.open(site.clone(), SiteOptions::default())?.api()
}

pub(super) fn start(visit: &Visit) -> Result<Response> {
    let (site, search) = (visit.site()?, visit.field("q").trim());
    let api = api_of(visit, &site)?;
    let catalogue = api.catalogue_or_empty()?;
    let mut operations = catalogue.operations_with(search);
    operations.sort_by_cached_key(|it| !catalogue.makes_a_record(&it.key));
    let page = Ask {
        base: path_of(&site.name()),
        config: site.config(),
        kind: ["case", "requirements"]
            .into_iter()
            .find(|it| *it == visit.field("kind"))
            .unwrap_or("data"),
        words: visit.field("words"),
        search,
        has_model: visit.shared.project.has_model(),
        has_api: !catalogue.operations().is_empty(),
        scripts: api.scripts(search)?,
        operations,
    };
    visit.site_page(&site, "Ask", &page)
}

pub(super) fn submit(visit: &Visit) -> Result<Response> {
    let (count, kind) = (times(visit.field("count"))?, visit.field("kind"));
    let words = || {
        visit
            .given("words")
            .ok_or_else(|| ErrorKind::InvalidInput.because("Write what you want first."))
    };
    let (task, again) = match kind {
        "case" => (Task::Case { text: words()?, count }, "kind=case".to_owned()),
        "requirements" => {
            let run = visit.given("run").is_some();
            let task = match visit.file.clone() {
                Some((name, content)) => Task::Analyse { name, content, run },
                None => Task::analysing(&words()?, run),
            };
            (task, "kind=requirements".to_owned())
        }
        _ => {
            let task = Task::making(&words()?, BatchOptions::default().with_count(count))?;
            (task, format!("words={}", encoded(&format!("{:.300}", words()?))))
        }
    };
    visit.start(task, visit.options().with_confirm_writes(true), &format!("/ask?{again}"))
}

pub(super) fn form(visit: &Visit) -> Result<Response> {
    let site = visit.site()?;
    let api = api_of(visit, &site)?.catalogue_or_empty()?;
    let (kind, name) = asked_for(visit);
    let (summary, fields) = match kind {
        "script" => {
            let script =
                api.scripts().get(name).map_err(|why| ErrorKind::InvalidInput.because(why))?;
            (script.description.clone(), FormField::all_of(&script))
        }
        _ => (api.operation(name)?.summary.clone(), api.form_of(name)?),
    };
    let (main, more) = fields.into_iter().partition(|field| field.is_sent);
    let (base, config) = (path_of(&site.name()), site.config());
    visit.site_page(&site, "Ask", &Form { base, config, kind, name, summary, main, more })
}

fn asked_for(visit: &Visit) -> (&'static str, &str) {
    let kind = if visit.given("script").is_some() { "script" } else { "operation" };
    (kind, visit.field(kind))
}

pub(super) fn submit_form(visit: &Visit) -> Result<Response> {
    let given = visit.fields.iter().filter(|(_, value)| !value.is_empty());
    let set = given.filter_map(|(name, value)| {
        Some(BatchOptions::one_value(name.strip_prefix(INPUT)?, value))
    });
    let batch =
        BatchOptions::default().with_set(set.collect()).with_count(times(visit.field("count"))?);
    let (kind, name) = asked_for(visit);
    let task = match kind {
        "script" => Task::Script { name: name.to_owned(), batch },
        _ => Task::Make(MakeOptions::default().with_operation(name.to_owned()).with_batch(batch)),
    };
    visit.start(
        task,
        visit.options().with_confirm_writes(true),
        &format!("/form?{kind}={}", encoded(name)),
    )
}

/// Only an address is taken. A description that was uploaded could refer to any file of this machine.
pub(super) fn import(visit: &Visit) -> Result<Response> {
    let (site, text) = (visit.site()?, visit.field("url").trim());
    let on_the_site = site.config().url_of(text).ok().filter(|_| text.starts_with('/'));
    let url = on_the_site.map_or_else(|| parse_site_url(text), Ok)?.to_string();
    let name = visit.given("header").unwrap_or("Authorization".to_owned());
    let header = visit.given("value").map(|value| format!("{name}: {value}"));
    visit.start(Task::Import { url, header }, visit.options(), "/ask")
}

pub(super) fn explore_api(visit: &Visit) -> Result<Response> {
    visit.start(Task::ExploreApi, visit.options(), "/ask")
}
