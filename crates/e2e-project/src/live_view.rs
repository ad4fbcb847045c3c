//! A page on loopback through which a person watches a session, takes it over and hands it back.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, REFERRER_POLICY,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::Engine;
use e2e_browser::{DialogPolicy, RemoteInput, Session};
use e2e_reporter::{Language, Translator};
use parking_lot::Mutex;
use ring::rand::{SystemRandom, generate};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::environment::has_display;
use crate::open_site::OpenSite;

const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'";

/// Serves the view until it is dropped.
pub struct LiveView {
    url: String,
    shared: Arc<Shared>,
    slot: Option<ViewSlot>,
    _serving: Option<AbortOnDropHandle<io::Result<()>>>,
}

/// Holds the routes of a live view while that is open, for a server that checks access by itself.
/// A request's [`Translator`] extension gives its language.
#[derive(Clone, Default)]
pub struct ViewSlot(Arc<Mutex<Option<Router>>>);

impl ViewSlot {
    /// The routes, of which `/` is the page.
    pub fn routes(&self) -> Option<Router> {
        self.0.lock().clone()
    }
}

impl OpenSite {
    pub(crate) fn view_slot(&self) -> Option<&ViewSlot> {
        self.project.person.as_ref()?.view_slot()
    }

    /// Whether the person would see a browser's window.
    pub(crate) fn can_show_a_window(&self) -> bool {
        has_display() && self.view_slot().is_none()
    }
}

fn routes(prefix: &str, shared: &Arc<Shared>) -> Router {
    let at = |path: &str| format!("{prefix}/{path}");
    let script =
        ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("../page/view.js"));
    Router::new()
        .route(&at(""), get(page))
        .route(&at("view.js"), get(script))
        .route(&at("state"), get(state))
        .route(&at("input"), post(input))
        .route(&at("control"), post(control))
        .with_state(Arc::clone(shared))
}

fn translator_of(given: Option<Extension<Translator>>) -> Translator {
    given.map_or(Language::English.translator(), |it| it.0)
}

/// What stands between `[[` and `]]` is translated.
async fn page(translator: Option<Extension<Translator>>) -> Html<String> {
    let translator = translator_of(translator);
    let parts = include_str!("../page/view.html").split("[[").map(|part| {
        part.split_once("]]")
            .map_or(part.to_owned(), |(words, rest)| translator.translate(words) + rest)
    });
    Html(String::from_iter(parts).replacen("{language}", translator.language.tag(), 1))
}

struct Shared {
    session: Mutex<Option<Arc<Session>>>,
    taken_over: watch::Sender<bool>,
    /// If a test is being recorded: its steps so far, and whether the page has settled since.
    steps: Mutex<Option<(Vec<String>, bool)>>,
}

impl LiveView {
    /// Listens on a free port of 127.0.0.1. `taken_over` says whether the person is in control, and
    /// is changed by their button.
    pub async fn start(taken_over: watch::Sender<bool>) -> io::Result<Self> {
        let token =
            unguessable().ok_or_else(|| io::Error::other("the system gave no random numbers"))?;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/{token}/", listener.local_addr()?);
        let shared = Shared::new(taken_over);
        let router = routes(&format!("/{token}"), &shared).layer(from_fn(only_for_this_machine));
        let serving = tokio::spawn(axum::serve(listener, router).into_future());
        Ok(Self { url, shared, slot: None, _serving: Some(AbortOnDropHandle::new(serving)) })
    }

    /// Starts one that shows this session: in the slot if there is one, and otherwise on a port of its own.
    pub(crate) async fn showing(
        session: &Arc<Session>,
        taken_over: watch::Sender<bool>,
        slot: Option<&ViewSlot>,
    ) -> crate::Result<Self> {
        let view = match slot {
            Some(slot) => {
                let shared = Shared::new(taken_over);
                *slot.0.lock() = Some(routes("", &shared));
                Self { url: String::new(), shared, slot: Some(slot.clone()), _serving: None }
            }
            None => Self::start(taken_over).await.map_err(|error| {
                crate::ErrorKind::Io.because(format!("cannot listen on 127.0.0.1: {error}."))
            })?,
        };
        view.show(Some(Arc::clone(session)));
        Ok(view)
    }

    /// Makes it a view for recording, with these steps beside the page.
    pub(crate) fn list_steps(&self, steps: Vec<String>, is_settled: bool) {
        *self.shared.steps.lock() = Some((steps, is_settled));
    }

    /// Its address. Whoever has it can use the login.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Sets the session that it shows.
    pub fn show(&self, session: Option<Arc<Session>>) {
        *self.shared.session.lock() = session;
    }
}

/// Hexadecimal digits that nobody can guess, if the system gives random numbers.
pub fn unguessable() -> Option<String> {
    let bytes: [u8; 16] = generate(&SystemRandom::new()).ok()?.expose();
    Some(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Drop for LiveView {
    fn drop(&mut self) {
        // An open connection outlives the server's task, and must not go on showing the session.
        self.show(None);
        self.slot.iter().for_each(|slot| *slot.0.lock() = None);
    }
}

impl Shared {
    fn new(taken_over: watch::Sender<bool>) -> Arc<Self> {
        Arc::new(Self { session: Mutex::default(), taken_over, steps: Mutex::default() })
    }

    fn session(&self) -> Option<Arc<Session>> {
        self.session.lock().clone()
    }
}

/// Refuses any `Host` but this machine, against DNS rebinding. The port may differ, as it does through a tunnel.
async fn only_for_this_machine(request: Request, next: Next) -> Response {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !matches!(host.rsplit_once(':'), Some(("127.0.0.1" | "localhost" | "[::1]", _))) {
        return StatusCode::NOT_FOUND.into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "no-referrer"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn state(
    State(shared): State<Arc<Shared>>,
    translator: Option<Extension<Translator>>,
) -> Json<Value> {
    let (url, picture, dialog) = match shared.session() {
        Some(session) => {
            let picture = session.unless_a_dialog_opens(session.screenshot()).await;
            (session.url(), picture.and_then(Result::ok), session.open_dialog())
        }
        None => (String::new(), None, None),
    };
    let (steps, is_settled) = shared.steps.lock().clone().unzip();
    let translator = translator_of(translator);
    let steps = steps.map(|all| Vec::from_iter(all.iter().map(|step| translator.translate(step))));
    Json(json!({
        "driving": *shared.taken_over.borrow(),
        "url": url,
        "picture": picture.map(|bytes| base64::engine::general_purpose::STANDARD.encode(bytes)),
        "steps": steps,
        "isSettled": is_settled,
        "dialog": dialog.map(|dialog| json!({ "kind": dialog.kind, "message": dialog.message })),
    }))
}

async fn input(State(shared): State<Arc<Shared>>, Json(input): Json<RemoteInput>) -> StatusCode {
    let Some(session) = shared.session().filter(|_| *shared.taken_over.borrow()) else {
        return StatusCode::CONFLICT;
    };
    // Outside a recording, a dialog that was left open would hold up whoever gets the session back.
    if shared.steps.lock().is_none() {
        session.set_dialog_policy(DialogPolicy::Dismiss);
    }
    session.pass_on(input).await.map_or(StatusCode::BAD_GATEWAY, |()| StatusCode::NO_CONTENT)
}

async fn control(State(shared): State<Arc<Shared>>, Json(takes_over): Json<bool>) -> StatusCode {
    shared.taken_over.send_replace(takes_over);
    StatusCode::NO_CONTENT
}
