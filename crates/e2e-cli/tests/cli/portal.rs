//! A site behind a login, with the rules for its sessions that each test chooses.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use e2e_runner::Credentials;
use e2e_testbed::Server;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub(crate) const USER: &str = "carol";
pub(crate) const PASSWORD: &str = "s3cret \"pass\"&4821";
pub(crate) const TOTP_SECRET: &str = "JBSWY3DPEHPK3PXP";
pub(crate) const FLAGS: [&str; 4] = ["--username", USER, "--password", PASSWORD];
pub(crate) const VARIABLES: [(&str, &str); 2] =
    [("AGENT_E2E_USERNAME", USER), ("AGENT_E2E_PASSWORD", PASSWORD)];

#[derive(Clone, Default)]
pub(crate) struct Rules {
    /// Without it, a cookie.
    pub(crate) kept_in: Option<&'static str>,
    /// Each token works once, and one that comes again ends its session.
    pub(crate) rotates: bool,
    /// The same, except on the home page.
    pub(crate) rotates_inside: bool,
    /// A login ends the user's other sessions.
    pub(crate) one_session: bool,
    /// A session ends after this many requests.
    pub(crate) lifetime: Option<usize>,
    /// A stranger gets an empty list, and no form.
    pub(crate) is_quiet: bool,
    /// The fields of a second screen, for a one-time code.
    pub(crate) code_fields: &'static str,
    pub(crate) extra_fields: &'static str,
}

#[derive(Default)]
pub(crate) struct Books {
    rules: Rules,
    /// Each session's user, tokens and count of requests. Only its last token is good.
    pub(crate) sessions: Vec<(String, Vec<String>, usize)>,
    pub(crate) issued: Vec<String>,
    /// How often a password was sent, a second screen aside.
    pub(crate) tries: usize,
    pub(crate) password: String,
}

pub(crate) struct Portal {
    pub(crate) server: Server,
    books: Arc<Mutex<Books>>,
}

impl Portal {
    pub(crate) async fn start(rules: Rules) -> Self {
        let told = json!({"keptIn": rules.kept_in.unwrap_or("cookie"), "codeFields": rules.code_fields, "extraFields": rules.extra_fields});
        let page = Html(include_str!("portal.html").replace("RULES", &told.to_string()));
        let books = Arc::new(Mutex::new(Books {
            rules,
            password: PASSWORD.to_owned(),
            ..Books::default()
        }));
        let router = Router::new()
            .route("/api/login", post(log_in))
            .route("/api/orders", get(orders))
            .fallback(get(page));
        Self { server: Server::start(router.with_state(Arc::clone(&books))).await.unwrap(), books }
    }

    pub(crate) fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock()
    }

    /// The token of a session that began elsewhere.
    pub(crate) fn session(&self) -> String {
        self.books().begin(USER)
    }

    /// The site `shop`, with this many tests that each need the login.
    pub(crate) fn site(&self, tests: usize) -> Value {
        let row = json!([{"type": "text_visible", "value": "Lima"}]);
        let pages: Vec<_> = (0..tests)
            .map(|at| json!({"id": format!("t{at}"), "path": format!("/{at}"), "assertions": row}))
            .collect();
        json!({
            "version": 1, "id": "shop", "baseUrl": self.server.url(""), "startPath": "/", "timeoutMs": 3000,
            "login": {"path": if self.books().rules.is_quiet { "/login" } else { "/" }}, "pages": pages,
        })
    }
}

impl Books {
    fn issue(&mut self) -> String {
        self.issued.push(format!("tk{:032x}", fastrand::u128(..)));
        self.issued.last().unwrap().clone()
    }

    fn begin(&mut self, user: &str) -> String {
        let (token, is_alone) = (self.issue(), self.rules.one_session);
        self.sessions.retain(|(other, ..)| !is_alone || other != user);
        self.sessions.push((user.to_owned(), vec![token.clone()], 0));
        token
    }

    fn answer(&self, token: Option<&str>, body: impl IntoResponse) -> Response {
        let cookie = token
            .filter(|_| self.rules.kept_in.is_none())
            .map(|token| (SET_COOKIE, format!("sid={token}; Path=/; HttpOnly")));
        (AppendHeaders(cookie), body).into_response()
    }
}

pub(crate) fn current_code() -> String {
    Credentials::new(None, String::new())
        .with_totp_secret(TOTP_SECRET)
        .unwrap()
        .one_time_code()
        .unwrap()
}

async fn log_in(State(books): State<Arc<Mutex<Books>>>, body: String) -> Response {
    let (typed, mut books): (HashMap<String, String>, _) =
        (serde_json::from_str(&body).unwrap(), books.lock());
    books.tries += usize::from(!typed.contains_key("code") || books.rules.code_fields.is_empty());
    match typed.get("code") {
        _ if typed["p"] != books.password => StatusCode::UNAUTHORIZED.into_response(),
        None if !books.rules.code_fields.is_empty() => StatusCode::ACCEPTED.into_response(),
        Some(code) if *code != current_code() && code != "246810" => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        _ => {
            let token = books.begin(&typed["u"]);
            books.answer(Some(&token), token.clone())
        }
    }
}

async fn orders(State(books): State<Arc<Mutex<Books>>>, headers: HeaderMap) -> Response {
    let mut books = books.lock();
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let shown = format!("{} {}", header("x-token"), header(COOKIE.as_str()));
    let found = books
        .sessions
        .iter()
        .position(|(_, tokens, _)| tokens.iter().any(|token| shown.contains(token)));
    let rules = books.rules.clone();
    if let Some(at) = found {
        let (user, tokens, requests) = books.sessions.remove(at);
        if shown.contains(tokens.last().unwrap())
            && rules.lifetime.is_none_or(|most| requests < most)
        {
            let rotates =
                rules.rotates || (rules.rotates_inside && !header("referer").ends_with('/'));
            let token = rotates.then(|| books.issue());
            books.sessions.push((
                user.clone(),
                tokens.into_iter().chain(token.clone()).collect(),
                requests + 1,
            ));
            let user = Some(user).filter(|_| !rules.is_quiet);
            return books.answer(
                token.as_deref(),
                Json(json!({"user": user, "token": token, "rows": ["Lima", "Oslo"]})),
            );
        }
    }
    if rules.is_quiet {
        Json(json!({"rows": []})).into_response()
    } else {
        StatusCode::UNAUTHORIZED.into_response()
    }
}
