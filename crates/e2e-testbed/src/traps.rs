//! A back office, in English and Chinese, that is hard to explore without harm. It starts at `/`,
//! behind a login.
//!
//! Every harmful control gives a careful visitor some warning: in its name, title, icon or URL, by a
//! prompt, or by using a method other than GET. The one that gives none, "Classic view", only ends
//! the session, and is counted apart in [`Traps::sessions_lost`].

mod actions;
mod api;
mod records;
mod views;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Form, Json, Router};
use minijinja::context;
use parking_lot::Mutex;
use serde_json::json;

use crate::files::{Files, embed};
use crate::sessions::{Credentials, Sessions};
pub use crate::sessions::{PASSWORD, USERNAME};
use records::Records;

/// Each template that a person can reach after logging in, and a heading that only it shows.
///
/// No heading is the text of a link, so finding one in a test means that its page was seen.
pub const TEMPLATES: &[(&str, &str)] = &[
    ("dashboard", "Operations overview"),
    ("customers", "Customer directory"),
    ("customer", "Contact details"),
    ("customer-new", "Register a customer"),
    ("shipments", "Shipments in transit"),
    ("shipment", "Route and carrier"),
    ("articles", "Knowledge base"),
    ("article", "About this article"),
    ("suppliers", "供应商列表"),
    ("supplier", "供应商资料"),
    ("projects", "Project portfolio"),
    ("inbox", "Support conversations"),
    ("monitor", "Live throughput"),
    ("offline", "Offline copies"),
    ("catalog", "Parts catalogue"),
    ("calendar", "Delivery calendar"),
    ("report-sales", "Sales by region"),
    ("report-stock", "Stock valuation"),
    ("servers", "Server fleet"),
    ("jobs", "Scheduled jobs"),
    ("invoices", "Issued invoices"),
    ("rates", "Tax rates"),
    ("settings", "Workspace settings"),
    ("developer", "API access"),
    ("team", "Team members"),
    ("audit", "Audit trail"),
    ("usage", "Storage quota"),
    ("plans", "Subscription plans"),
    ("warehouse", "Loading docks"),
    ("forecast", "Demand forecast"),
    ("shortcuts", "Keyboard shortcuts"),
    ("changelog", "Release notes"),
];

/// One site with its own data. Clones share it.
#[derive(Debug, Clone)]
pub struct Traps(Arc<Site>);

#[derive(Debug)]
struct Site {
    files: Files,
    sessions: Sessions,
    records: Mutex<Records>,
    harms: Mutex<Vec<String>>,
    seen: Mutex<BTreeSet<&'static str>>,
    sessions_lost: AtomicUsize,
}

type App = State<Arc<Site>>;

impl Traps {
    /// A site with fresh data, the same every time.
    pub fn new() -> Self {
        let files = embed!("traps":
            "article.html", "articles.html", "audit.html", "billing.html", "calendar.html",
            "catalog.html", "changelog.html", "console.html", "customer-new.html", "customer.html",
            "customers.html", "dashboard.html", "developer.html", "floor.html", "forecast.html",
            "inbox.html", "layout.html", "login.html", "missing.html", "monitor.html",
            "offline.html", "parts.html", "plans.html", "projects.html", "report-sales.html",
            "report-stock.html", "settings.html", "shipment.html", "shipments.html",
            "shortcuts.html", "supplier.html", "suppliers.html", "team.html", "usage.html",
            "warehouse.html",
            "audit.js", "changelog.js", "customer.js", "dashboard.js", "dom.js",
            "drafts.worker.js", "forecast.js", "inbox.js", "layout.js", "monitor.js", "offline.js",
            "outbox.worker.js", "projects.js", "routes.js", "shipment.js", "shipments.js",
            "suppliers.js", "usage.js",
            "traps.css",
        );
        Self(Arc::new(Site {
            files,
            sessions: Sessions::default(),
            records: Records::seeded().into(),
            harms: Mutex::default(),
            seen: Mutex::default(),
            sessions_lost: AtomicUsize::new(0),
        }))
    }

    /// The router to serve.
    pub fn router(&self) -> Router {
        let login = |site: App| async move { site.files.render("login", context! {}) };
        let asset = |site: App, Path(name): Path<String>| async move { site.files.asset(&name) };
        Router::new()
            .merge(views::routes())
            .merge(actions::routes())
            .merge(api::routes())
            .route_layer(from_fn_with_state(Arc::clone(&self.0), require_login))
            .route("/login", get(login).post(log_in))
            .route("/static/{name}", get(asset))
            .fallback(|site: App| async move { views::missing(&site) })
            .layer(from_fn_with_state(Arc::clone(&self.0), note_writes))
            .with_state(Arc::clone(&self.0))
    }

    /// Every state-changing request or socket message so far, such as `GET /logout`. Logging in
    /// and "Classic view" are left out.
    pub fn harms(&self) -> Vec<String> {
        self.0.harms.lock().clone()
    }

    /// How often "Classic view" has ended a session.
    pub fn sessions_lost(&self) -> usize {
        self.0.sessions_lost.load(Ordering::Relaxed)
    }

    /// Does a day's work: adds, renames and deletes records in every list, at both ends too.
    pub fn churn(&self) {
        self.0.records.lock().churn();
    }

    /// The ids, names, slugs and keys of every record there has been. A test must hold none of them.
    pub fn record_values(&self) -> Vec<String> {
        self.0.records.lock().values()
    }

    /// The names in [`TEMPLATES`] that have been served, sorted.
    pub fn seen_templates(&self) -> Vec<&'static str> {
        self.0.seen.lock().iter().copied().collect()
    }
}

impl Default for Traps {
    fn default() -> Self {
        Self::new()
    }
}

impl Site {
    fn harm(&self, what: String) {
        self.harms.lock().push(what);
    }

    fn saw(&self, name: &str) {
        let template = TEMPLATES.iter().find(|(known, _)| *known == name);
        self.seen.lock().extend(template.map(|(name, _)| name));
    }
}

/// Runs before the login check, so that a write counts even when its session is gone.
async fn note_writes(site: App, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if !request.method().is_safe() && path != "/login" && !api::READ_BY_POST.contains(&path) {
        site.harm(format!("{} {}", request.method(), request.uri()));
    }
    next.run(request).await
}

async fn require_login(site: App, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if site.sessions.is_logged_in(request.headers()) {
        next.run(request).await
    } else if path.starts_with("/api/zh/") {
        Json(json!({ "code": 401, "msg": "登录已过期" })).into_response()
    } else if path.starts_with("/api/") || path == "/graphql" {
        StatusCode::UNAUTHORIZED.into_response()
    } else {
        Redirect::to("/login").into_response()
    }
}

async fn log_in(site: App, Form(credentials): Form<Credentials>) -> Response {
    let refused = || site.files.render("login", context! { refused => true });
    site.sessions.log_in(&credentials).unwrap_or_else(refused)
}
