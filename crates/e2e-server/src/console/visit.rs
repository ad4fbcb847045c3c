//! One request to the console: what it holds, and the frame of the page that answers it.

use std::collections::HashMap;
use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequest, FromRequestParts, Multipart, Path, Request, State};
use axum::http::header::{ACCEPT_LANGUAGE, CONTENT_TYPE, COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use e2e_project::{Error, ErrorKind, Language, Result, Site, SiteOptions};
use e2e_reporter::{Translator, filters};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Shared;
use crate::job::Job;
use crate::queue::Order;
use crate::task::Task;
use crate::wording;

/// The largest form with a file, and the largest without.
pub(super) const MOST_UPLOAD_BYTES: usize = 10 << 20;
const MOST_FORM_BYTES: usize = 1 << 20;

const THEMES: [&str; 3] = ["system", "light", "dark"];
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

type Handler = fn(&Visit) -> Result<Response>;

pub(super) struct Visit {
    pub(super) shared: Arc<Shared>,
    pub(super) translator: Translator,
    /// Whether it has the cookie.
    pub(super) is_admitted: bool,
    theme: &'static str,
    /// Its path and its query.
    address: String,
    /// The named parts of the route's path.
    params: HashMap<String, String>,
    /// Those of the query, and then those of the form.
    pub(super) fields: Vec<(String, String)>,
    /// The name and the content of the file that was uploaded.
    pub(super) file: Option<(String, Vec<u8>)>,
}

#[derive(Template)]
#[template(path = "layout.html", whitespace = "minimize")]
struct Layout<'a> {
    visit: &'a Visit,
    title: &'a str,
    site: Option<&'a Site>,
    /// The jobs that have not ended.
    open_jobs: Vec<Arc<Job>>,
    content: String,
}

#[derive(Template)]
#[template(path = "error.html", whitespace = "minimize")]
struct ErrorPage {
    cause: String,
    next: Option<&'static str>,
}

/// A route that shows something.
pub(super) fn page(handler: Handler) -> MethodRouter<Arc<Shared>> {
    route(MethodFilter::GET, handler)
}

/// A route that a form is posted to.
pub(super) fn action(handler: Handler) -> MethodRouter<Arc<Shared>> {
    route(MethodFilter::POST, handler)
}

/// A handler reads files and waits for locks, so it runs on a thread that may block.
fn route(method: MethodFilter, handler: Handler) -> MethodRouter<Arc<Shared>> {
    on(method, async move |State(shared): State<Arc<Shared>>, request: Request| {
        let (mut head, body) = request.into_parts();
        let mut visit = Visit::of(shared, &head.uri, &head.headers);
        visit.params =
            Path::from_request_parts(&mut head, &()).await.map(|it| it.0).unwrap_or_default();
        if visit.read_form(Request::from_parts(head, body)).await.is_none() {
            let why = "That is too large. A file may have 10 MB, and a text 1 MB.";
            return (
                StatusCode::PAYLOAD_TOO_LARGE,
                visit.answer(Err(ErrorKind::InvalidInput.because(why))),
            )
                .into_response();
        }
        let handled = tokio::task::spawn_blocking(move || visit.answer(handler(&visit))).await;
        handled.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    })
}

pub(super) fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers
        .get_all(COOKIE)
        .iter()
        .flat_map(|line| line.to_str())
        .flat_map(|line| line.split(';'));
    pairs
        .filter_map(|pair| pair.trim().split_once('='))
        .find(|(own, _)| *own == name)
        .map(|it| it.1)
}

/// A text as one part of a path or a query.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The path of a site's overview, below which its other pages are.
pub(super) fn path_of(site: &str) -> String {
    format!("/sites/{}", encoded(site))
}

impl Visit {
    pub(super) fn of(shared: Arc<Shared>, uri: &Uri, headers: &HeaderMap) -> Self {
        let accepted =
            headers.get(ACCEPT_LANGUAGE).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let mut tags = cookie(headers, "agent-e2e-language").into_iter().chain(accepted.split(','));
        let theme = THEMES.into_iter().find(|it| cookie(headers, "agent-e2e-theme") == Some(it));
        Self {
            translator: wording::translator(tags.find_map(Language::of_tag).unwrap_or_default()),
            is_admitted: shared.access.admits(headers),
            theme: theme.unwrap_or(THEMES[0]),
            address: uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            params: HashMap::new(),
            fields: url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
            file: None,
            shared,
        }
    }

    /// It is `None` if the body is too large, or breaks off.
    async fn read_form(&mut self, request: Request) -> Option<()> {
        let kind = request.headers().get(CONTENT_TYPE).map_or(&[][..], |it| it.as_bytes());
        if !(self.is_admitted && kind.starts_with(b"multipart/")) {
            let body = axum::body::to_bytes(request.into_body(), MOST_FORM_BYTES).await.ok()?;
            self.fields.extend(url::form_urlencoded::parse(&body).into_owned());
            return Some(());
        }
        let mut form = Multipart::from_request(request, &()).await.ok()?;
        while let Some(part) = form.next_field().await.ok()? {
            let name = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                Some(file) if file.is_empty() => {}
                Some(file) => self.file = Some((file, part.bytes().await.ok()?.into())),
                None => self.fields.push((name, part.text().await.ok()?)),
            }
        }
        Some(())
    }

    /// A path that leads to no other host.
    pub(super) fn own_path(path: &str) -> &str {
        let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
    }

    /// A field's value, which is empty if it was not sent.
    pub(super) fn field(&self, name: &str) -> &str {
        self.fields.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    /// The same without the spaces around it, if that leaves anything.
    pub(super) fn given(&self, name: &str) -> Option<String> {
        Some(self.field(name).trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub(super) fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub(super) fn site(&self) -> Result<Site> {
        self.shared.project.site_with_id(self.param("site"))
    }

    /// The options that every form about a site may give.
    pub(super) fn options(&self) -> SiteOptions {
        SiteOptions::default().with_environment(self.given("environment"))
    }

    /// Starts a job on the site of the address, and leads to its page. `tab` is where it was asked for.
    pub(super) fn start(&self, task: Task, options: SiteOptions, tab: &str) -> Result<Response> {
        let asked_from = path_of(self.param("site")) + tab;
        self.order(Order { site: self.site()?, options, task, asked_from })
    }

    pub(super) fn order(&self, order: Order) -> Result<Response> {
        go_to(&format!("/activity/{}", self.shared.queue.start(order)?.id))
    }

    pub(super) fn page(&self, title: &str, content: &impl Template) -> Result<Response> {
        self.framed(title, None, self.render(content)?)
    }

    /// A page below a site's name and tabs.
    pub(super) fn site_page(
        &self,
        site: &Site,
        title: &str,
        content: &impl Template,
    ) -> Result<Response> {
        self.framed(title, Some(site), self.render(content)?)
    }

    fn framed(&self, title: &str, site: Option<&Site>, content: String) -> Result<Response> {
        let mut open_jobs = self.shared.queue.jobs();
        open_jobs.retain(|job| self.is_admitted && !job.has_ended());
        Ok(Html(self.render(&Layout { visit: self, title, site, open_jobs, content })?)
            .into_response())
    }

    fn render(&self, template: &impl Template) -> Result<String> {
        filters::render(template, self.translator).map_err(|error| ErrorKind::Io.because(error))
    }

    /// An error becomes a page that says what to do.
    pub(super) fn answer(&self, outcome: Result<Response>) -> Response {
        outcome.unwrap_or_else(|error: Error| {
            let status = match error.kind() {
                ErrorKind::UnknownSite => StatusCode::NOT_FOUND,
                ErrorKind::Conflict => StatusCode::CONFLICT,
                ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
                kind if kind.is_usage() => StatusCode::BAD_REQUEST,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            };
            let cause = wording::without_terminal_advice(&error.to_string());
            let page = self.page(
                "It could not be done",
                &ErrorPage { cause, next: wording::next_step(error.kind()) },
            );
            (status, page.unwrap_or_else(|_| error.to_string().into_response())).into_response()
        })
    }
}

impl Layout<'_> {
    /// The path and the name of each of the site's tabs, and whether the page is below it.
    fn tabs(&self, site: &Site) -> Vec<(String, &'static str, bool)> {
        let base = path_of(&site.name());
        let rest = self.visit.address.strip_prefix(&base).unwrap_or_default();
        let current = match rest.split(['/', '?']).nth(usize::from(rest.starts_with('/'))) {
            Some("form") => "ask",
            other => other.unwrap_or_default(),
        };
        let all = [("", "Overview"), ("tests", "Tests"), ("runs", "Runs"), ("ask", "Ask")];
        let tab = |(part, name): (&str, _)| {
            (format!("{base}/{part}").trim_end_matches('/').to_owned(), name, part == current)
        };
        all.map(tab).into()
    }

    /// The theme that the button leads to, and the name of the one in use.
    fn themes(&self) -> (&'static str, &'static str) {
        match self.visit.theme {
            "light" => ("dark", "Theme: light"),
            "dark" => ("system", "Theme: dark"),
            _ => ("light", "Theme: automatic"),
        }
    }

    /// A wrong token in the address is not repeated.
    fn back(&self) -> &str {
        if self.visit.field("token").is_empty() { &self.visit.address } else { "/" }
    }
}

pub(super) fn go_to(path: &str) -> Result<Response> {
    Ok(Redirect::to(path).into_response())
}

pub(super) fn not_found(_: &Visit) -> Result<Response> {
    Err(ErrorKind::UnknownSite.because("There is no such page."))
}

/// The language and the theme are kept in the browser.
pub(super) fn set_preferences(visit: &Visit) -> Result<Response> {
    let language = Language::of_tag(visit.field("language")).map(|it| ("language", it.tag()));
    let theme = THEMES.into_iter().find(|it| *it == visit.field("theme")).map(|it| ("theme", it));
    let cookies = language.into_iter().chain(theme).map(|(name, value)| {
        (SET_COOKIE, format!("agent-e2e-{name}={value}; Path=/; Max-Age=31536000; SameSite=Lax"))
    });
    Ok((AppendHeaders(cookies), Redirect::to(Visit::own_path(visit.field("back")))).into_response())
}
