//! Who may use the console: whoever has its token, from its own pages, under one of its own names.

use std::net::SocketAddr;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use e2e_project::{ErrorKind, Result};
use e2e_reporter::filters;
use ring::digest::{SHA256, digest};
use url::{Host, Url};

use super::Shared;
use super::visit::{Visit, cookie};

const SHORTEST_TOKEN: usize = 16;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
         connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'",
    ),
    ("cache-control", "no-store"),
    // With `no-referrer`, a form would send no `Origin`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) struct Access {
    /// A browser sends a host's cookies to all its ports, so the name has the port.
    cookie_name: String,
    /// What the cookie holds in the token's place.
    token_hash: String,
    host_names: Vec<String>,
}

#[derive(Template)]
#[template(path = "sign_in.html", whitespace = "minimize")]
struct SignIn<'a> {
    back: &'a str,
}

/// Hashes are compared, so that the time which that takes says nothing of the text.
fn hash(text: &str) -> String {
    digest(&SHA256, text.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Access {
    pub(super) fn new(token: &str, address: SocketAddr, host_names: Vec<String>) -> Result<Self> {
        if token.chars().count() < SHORTEST_TOKEN {
            return Err(ErrorKind::InvalidInput.because(format!(
                "the console's token is too short. Give AGENT_E2E_CONSOLE_TOKEN at least {SHORTEST_TOKEN} random characters, or unset it."
            )));
        }
        Ok(Self {
            cookie_name: format!("agent-e2e-{}", address.port()),
            token_hash: hash(token),
            host_names,
        })
    }

    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        cookie(headers, &self.cookie_name)
            .is_some_and(|given| hash(given) == hash(&self.token_hash))
    }

    /// Sets the cookie and leads to a page, if this is the token.
    fn let_in(&self, token: &str, page: &str) -> Option<Response> {
        let cookie =
            format!("{}={}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name, self.token_hash);
        (hash(token.trim()) == self.token_hash)
            .then(|| ([(SET_COOKIE, cookie)], Redirect::to(page)).into_response())
    }

    /// Another site can point a name of its own at this machine, but not an IP address.
    fn is_own(&self, authority: &str) -> bool {
        match Url::parse(&format!("http://{authority}")).as_ref().map(Url::host) {
            Ok(Some(Host::Domain(name))) => {
                name == "localhost"
                    || self.host_names.iter().any(|own| own.eq_ignore_ascii_case(name))
            }
            Ok(Some(_)) => true,
            _ => false,
        }
    }
}

/// Refuses other host names, and whatever another site's page sends but a plain visit.
pub(super) async fn only_from_itself(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers().clone();
    let text = |name: &str| headers.get(name).map(|it| it.to_str().unwrap_or_default());
    let host = text(HOST.as_str()).unwrap_or_default();
    let is_from_elsewhere = text(ORIGIN.as_str())
        .is_some_and(|it| it.split_once("://").is_none_or(|it| it.1 != host))
        || (request.method() != Method::GET
            && text("sec-fetch-site").is_some_and(|it| it != "same-origin"));
    let mut response = match () {
        () if !shared.access.is_own(host) => {
            let why =
                "The console does not answer under this name. Start it with --host-name NAME.";
            (StatusCode::FORBIDDEN, why).into_response()
        }
        () if is_from_elsewhere => {
            let why = "Only the console's own pages may send this. A proxy before it must pass the Host header on.";
            (StatusCode::FORBIDDEN, why).into_response()
        }
        () => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A token in the address is taken out of it at once, so that it stays in no history and no screenshot.
pub(super) async fn require_token(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let visit = Visit::of(Arc::clone(&shared), request.uri(), request.headers());
    let page = Visit::own_path(request.uri().path());
    if let Some(response) = shared.access.let_in(visit.field("token"), page) {
        return response;
    }
    if visit.is_admitted {
        return next.run(request).await;
    }
    let back = if request.method() == Method::GET { page } else { "/" };
    (StatusCode::UNAUTHORIZED, visit.answer(visit.page("Sign in", &SignIn { back })))
        .into_response()
}

pub(super) fn sign_in(visit: &Visit) -> Result<Response> {
    let response =
        visit.shared.access.let_in(visit.field("token"), Visit::own_path(visit.field("back")));
    response.ok_or_else(|| {
        ErrorKind::InvalidInput
            .because("That token is wrong. Ask whoever started the console for its address.")
    })
}
