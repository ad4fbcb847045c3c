//! An API of projects and their tickets, into which a test can put one bug at a time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use e2e_testbed::Server;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub(crate) const TOKEN: &str = "desk-5e1c7a9b3d2f8046";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bug {
    SaveLost,
    FieldDropped,
    TextCut,
    LabelLost,
    EditIgnored,
    PatchWipesOthers,
    DeleteIgnored,
    RequiredAccepted,
    OpenToReading,
    OpenToWriting,
    PageIgnored,
    FilterIgnored,
    SearchIgnored,
    OtherRecord,
    UnknownAccepted,
    ListEmpty,
    TypeChanged,
    /// A project with a description is saved, and then answered with 500.
    FailsAfterSaving,
}

#[derive(Default)]
pub(crate) struct Books {
    pub(crate) bug: Option<Bug>,
    /// The records of each collection, such as `projects/1/tickets`, the newest first.
    pub(crate) records: BTreeMap<String, Vec<Value>>,
    last_id: u64,
}

pub(crate) struct Helpdesk {
    pub(crate) server: Server,
    books: Arc<Mutex<Books>>,
}

impl Helpdesk {
    pub(crate) async fn start() -> Self {
        let mut books = Books::default();
        books.add("projects", json!({ "name": "Printers", "description": null }));
        for (number, state) in ["open", "closed"].iter().cycle().take(6).enumerate() {
            let ticket = json!({ "title": format!("Jam {number}"), "state": state, "opened": 1_700_000_000 });
            books.add("projects/1/tickets", ticket);
        }
        // The first project of the list has no tickets.
        books.add("projects", json!({ "name": "Phones", "description": "New" }));
        let books = Arc::new(Mutex::new(books));
        let router = Router::new()
            .route("/openapi.yaml", get(include_str!("helpdesk.yaml")))
            .route("/api/{*path}", any(call))
            .with_state(books.clone());
        Self { server: Server::start(router).await.unwrap(), books }
    }

    pub(crate) fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock()
    }

    pub(crate) fn data(&self) -> BTreeMap<String, Vec<Value>> {
        self.books().records.clone().into_iter().filter(|(_, all)| !all.is_empty()).collect()
    }
}

type Fields = HashMap<String, String>;

async fn call(
    State(books): State<Arc<Mutex<Books>>>,
    (method, Path(path), Query(query), headers): (Method, Path<String>, Query<Fields>, HeaderMap),
    body: String,
) -> Response {
    let mut books = books.lock();
    let open = if method == Method::GET { Bug::OpenToReading } else { Bug::OpenToWriting };
    let is_known = headers.get("authorization").is_some_and(|it| *it == format!("Bearer {TOKEN}"));
    let (status, answer) = match is_known || books.bug == Some(open) {
        true => books.answer(
            method.as_str(),
            &path,
            &query,
            serde_json::from_str(&body).unwrap_or_default(),
        ),
        false => (401, json!({ "message": "who are you?" })),
    };
    (StatusCode::from_u16(status).unwrap(), Json(answer)).into_response()
}

impl Books {
    pub(crate) fn add(&mut self, collection: &str, mut record: Value) -> Value {
        self.last_id += 1;
        record["id"] = self.last_id.into();
        self.records.entry(collection.to_owned()).or_default().insert(0, record.clone());
        record
    }

    fn has(&self, bug: Bug) -> bool {
        self.bug == Some(bug)
    }

    fn answer(&mut self, method: &str, path: &str, query: &Fields, body: Value) -> (u16, Value) {
        let absent = (404, json!({ "message": "not found" }));
        let Some((collection, id)) =
            path.rsplit_once('/').and_then(|(it, id)| Some((it, id.parse::<u64>().ok()?)))
        else {
            return match (method, path) {
                ("POST", "projects/search") => (200, self.list("projects", query)),
                ("GET", _) => (200, self.list(path, query)),
                _ => self.create(path, body),
            };
        };
        let (bug, is_a_ticket) =
            (self.bug.filter(|_| collection.ends_with("tickets")), collection.ends_with("tickets"));
        let all = self.records.entry(collection.to_owned()).or_default();
        let found = all.iter().position(|record| record["id"] == id);
        let Some(at) =
            found.or((bug == Some(Bug::UnknownAccepted)).then_some(0)).filter(|at| *at < all.len())
        else {
            return absent;
        };
        match method {
            "GET" if bug == Some(Bug::OtherRecord) => (200, all[all.len() - 1].clone()),
            "GET" => (200, all[at].clone()),
            "DELETE" => {
                if bug != Some(Bug::DeleteIgnored) {
                    all.remove(at);
                }
                self.records.retain(|inner, _| !inner.starts_with(&format!("{path}/")));
                (204, Value::Null)
            }
            _ => {
                let mut changed = all[at].clone();
                if is_a_ticket && bug == Some(Bug::PatchWipesOthers) {
                    changed["details"] = Value::Null;
                }
                changed
                    .as_object_mut()
                    .unwrap()
                    .extend(body.as_object().cloned().unwrap_or_default());
                if bug != Some(Bug::EditIgnored) {
                    all[at] = changed.clone();
                }
                (200, changed)
            }
        }
    }

    fn create(&mut self, collection: &str, mut record: Value) -> (u16, Value) {
        let is_a_ticket = collection.ends_with("tickets");
        let name = if is_a_ticket { "title" } else { "name" };
        if !record[name].is_string() && !self.has(Bug::RequiredAccepted) {
            return (422, json!({ "message": format!("{name} is required") }));
        }
        if !record["code"].is_null() {
            return (422, json!({ "message": "that is not a product" }));
        }
        if is_a_ticket {
            let (details, label) =
                (record["details"].as_str().map(str::to_owned), record["labelId"].take());
            record["opened"] = 1_700_000_000.into();
            record["label"] = if label.is_null() || self.has(Bug::LabelLost) {
                Value::Null
            } else {
                json!({ "id": label })
            };
            record.as_object_mut().unwrap().remove("labelId");
            match self.bug {
                Some(Bug::FieldDropped) => record["hours"] = Value::Null,
                Some(Bug::TextCut) => {
                    record["details"] =
                        json!(details.map(|it| String::from_iter(it.chars().take(40))))
                }
                _ => {}
            }
        }
        let has_failed = self.has(Bug::FailsAfterSaving) && record["description"].is_string();
        let made = self.add(
            if is_a_ticket && self.has(Bug::SaveLost) { "nowhere" } else { collection },
            record,
        );
        self.records.remove("nowhere");
        if has_failed { (500, json!({ "message": "oops" })) } else { (201, made) }
    }

    fn list(&self, collection: &str, query: &Fields) -> Value {
        let number =
            |name: &str, usual: usize| query.get(name).map_or(usual, |it| it.parse().unwrap());
        let (page, limit) =
            (if self.has(Bug::PageIgnored) { 1 } else { number("page", 1) }, number("limit", 20));
        let fits = |record: &&Value| {
            let title = record["title"].as_str().unwrap_or_default();
            (self.has(Bug::FilterIgnored)
                || query.get("state").is_none_or(|it| record["state"] == **it))
                && (self.has(Bug::SearchIgnored)
                    || query.get("q").is_none_or(|it| title.contains(it)))
                && !(self.has(Bug::ListEmpty) && collection.ends_with("tickets"))
        };
        let all = self.records.get(collection).into_iter().flatten().filter(fits);
        let mut items =
            Vec::from_iter(all.skip(page.saturating_sub(1) * limit).take(limit).cloned());
        for item in items.iter_mut().filter(|_| self.has(Bug::TypeChanged)) {
            item["state"] = 1.into();
        }
        json!({ "items": items })
    }
}
