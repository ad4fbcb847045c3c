//! A small back office whose saves can be broken. Contacts have server-rendered pages, and goods a
//! single page with dialogs. Its other lists are of kinds that must be left alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Form, Path, Query, State};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) type Fields = BTreeMap<String, String>;
pub(crate) type Records = BTreeMap<u32, Fields>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bug {
    LosesSaves,
    DropsTheNote,
    CutsTheNote,
    LinksTheFirstTeam,
    IgnoresEdits,
    IgnoresDeletes,
    AcceptsAnEmptyCity,
    AcceptsAnEmptyCityWhenNew,
    ListsTheNameAsTheCity,
    /// A record's code counts as a duplicate of itself.
    RefusesItsOwnCode,
    KeepsAnEmptiedNote,
    DeletesTheFirstRecordToo,
    /// Every record's link leads to the first record.
    OpensAnotherRecord,
}

#[derive(Default)]
pub(crate) struct Data {
    pub(crate) records: Records,
    pub(crate) bug: Option<Bug>,
    pub(crate) teams: [&'static str; 2],
    /// Cancelled when a record has been created.
    pub(crate) on_create: Option<CancellationToken>,
    last_id: u32,
    /// The ids and names of the records that have been saved.
    pub(crate) history: Vec<(u32, String)>,
}

pub(crate) type Office = Arc<Mutex<Data>>;

impl Data {
    pub(crate) fn add(&mut self, name: &str) {
        self.last_id += 1;
        let fields = [("name", name), ("city", "Lima"), ("team", self.teams[0])];
        self.records.insert(self.last_id, fields.map(|(k, v)| (k.to_owned(), v.to_owned())).into());
    }

    /// The error is the field that is refused, and why.
    fn save(&mut self, id: Option<u32>, mut fields: Fields) -> Result<(), [&'static str; 2]> {
        let value = |name| fields.get(name).map_or("", String::as_str);
        let accepts_no_city = self.bug == Some(Bug::AcceptsAnEmptyCity)
            || (self.bug == Some(Bug::AcceptsAnEmptyCityWhenNew) && id.is_none());
        if value("city").is_empty() && !accepts_no_city {
            return Err(["city", "This field is required."]);
        }
        if value("code").contains(' ') {
            return Err(["code", "Use only letters and digits."]);
        }
        let old = id.and_then(|id| self.records.get(&id)).cloned().unwrap_or_default();
        match self.bug {
            Some(Bug::RefusesItsOwnCode) if old.get("code") == fields.get("code") => {
                return Err(["code", "This code is taken."]);
            }
            Some(Bug::KeepsAnEmptiedNote) if value("note").is_empty() => {
                fields.extend(old.into_iter().filter(|(name, _)| name == "note"))
            }
            Some(Bug::LosesSaves) => return Ok(()),
            Some(Bug::IgnoresEdits) if id.is_some() => return Ok(()),
            Some(Bug::DropsTheNote) => drop(fields.remove("note")),
            Some(Bug::CutsTheNote) => fields.entry("note".into()).or_default().truncate(200),
            Some(Bug::LinksTheFirstTeam) => {
                drop(fields.insert("team".into(), self.teams[0].into()))
            }
            _ => {}
        }
        self.last_id += 1;
        self.history.push((id.unwrap_or(self.last_id), fields["name"].clone()));
        self.records.insert(id.unwrap_or(self.last_id), fields);
        self.on_create.iter().for_each(CancellationToken::cancel);
        Ok(())
    }

    fn delete(&mut self, id: u32) {
        if self.bug != Some(Bug::IgnoresDeletes) {
            self.records.remove(&id);
        }
        if self.bug == Some(Bug::DeletesTheFirstRecordToo) {
            self.records.pop_first();
        }
    }
}

fn office() -> Office {
    let mut data = Data { teams: ["North", "South"], ..Data::default() };
    ["Ada", "Bob", "Cyd"].into_iter().for_each(|name| data.add(name));
    Arc::new(Mutex::new(data))
}

fn page(title: &str, body: &str) -> Html<String> {
    Html(format!("<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>"))
}

/// Its list shows three records at most, so a new one must be searched for.
pub(crate) fn contacts() -> (Router, Office) {
    async fn list(State(office): State<Office>, Query(query): Query<Fields>) -> Html<String> {
        let (data, wanted) = (office.lock(), query.get("q").cloned().unwrap_or_default());
        let found = data.records.iter().filter(|(_, fields)| fields["name"].contains(&wanted));
        let rows = found.take(3).map(|(id, fields)| {
            let id = if data.bug == Some(Bug::OpensAnotherRecord) { 1 } else { *id };
            let city = if data.bug == Some(Bug::ListsTheNameAsTheCity) { "name" } else { "city" };
            format!("<tr><td><a href=/contacts/{id}>{}</a><td>{}", fields["name"], fields[city])
        });
        let head = "<nav><a href=/history>History</a></nav><a href=/contacts/new>Add contact</a><form><input type=search name=q aria-label=Search></form>";
        let rows = String::from_iter(rows);
        page("Contacts", &format!("{head}<table><thead><tr><th>Name<th>City<tbody>{rows}</table>"))
    }
    fn form(data: &Data, id: Option<u32>, fields: &Fields, refused: [&str; 2]) -> Response {
        let value = |name: &str| fields.get(name).cloned().unwrap_or_default();
        let row = |label: &str, field: String| {
            let name = label.to_lowercase().replace('*', "");
            let error = if refused[0] == name { refused[1] } else { "" };
            format!("<div><label for={name}>{label}</label>{field}<p class=error>{error}</p></div>")
        };
        let input = |name, kind| {
            let quoted = value(name).replace('\'', "&#39;");
            format!("<input id={name} name={name} type={kind} value='{quoted}'>")
        };
        let option = |team| {
            format!("<option {}>{team}", if value("team") == team { "selected" } else { "" })
        };
        let teams = data.teams.map(option).concat();
        let body = [
            "<form method=post>".to_owned(),
            row("Name*", input("name", "text")),
            row("City*", input("city", "text")),
            row("Code", input("code", "text")),
            row("Since", input("since", "date")),
            row("Team", format!("<select id=team name=team><option value=''>---{teams}</select>")),
            row("Note", format!("<textarea id=note name=note>{}</textarea>", value("note"))),
            "<button>Save</button></form>".to_owned(),
            id.map(|id| format!("<a href=/contacts/{id}/delete>Delete</a>")).unwrap_or_default(),
        ];
        page("Contact", &body.concat()).into_response()
    }
    async fn show(State(office): State<Office>, Path(id): Path<String>) -> Response {
        let (data, id) = (office.lock(), id.parse().ok());
        if id.is_some_and(|id| !data.records.contains_key(&id)) {
            return Redirect::to("/").into_response();
        }
        let fields = id.and_then(|id| data.records.get(&id)).cloned().unwrap_or_default();
        form(&data, id, &fields, [""; 2])
    }
    async fn save(
        State(office): State<Office>,
        Path(id): Path<String>,
        Form(fields): Form<Fields>,
    ) -> Response {
        let mut data = office.lock();
        match data.save(id.parse().ok(), fields.clone()) {
            Ok(()) => Redirect::to("/").into_response(),
            Err(refused) => form(&data, id.parse().ok(), &fields, refused),
        }
    }
    async fn history(State(office): State<Office>) -> Html<String> {
        let line = |(id, name): &(u32, String)| format!("<li><a href=/contacts/{id}/>{name}</a>");
        match String::from_iter(office.lock().history.iter().map(line)) {
            lines if lines.is_empty() => page("History", "<h2>Quiet so far</h2>"),
            lines => page("History", &format!("<ul>{lines}</ul>")),
        }
    }
    async fn ask(State(office): State<Office>, Path(id): Path<u32>) -> Html<String> {
        let name = office.lock().records[&id]["name"].clone();
        page(
            "Are you sure?",
            &format!("<p>{name} will go.<form method=post><button>Yes</button></form>"),
        )
    }
    async fn delete(State(office): State<Office>, Path(id): Path<u32>) -> Redirect {
        office.lock().delete(id);
        Redirect::to("/")
    }
    let office = office();
    let router = Router::new()
        .route("/", get(list))
        .route("/history", get(history))
        .route("/contacts/{id}/", get(show))
        .route("/contacts/{id}", get(show).post(save))
        .route("/contacts/{id}/delete", get(ask).post(delete));
    (router.with_state(Arc::clone(&office)), office)
}

pub(crate) fn goods() -> (Router, Office) {
    async fn list(State(office): State<Office>) -> Json<Records> {
        Json(office.lock().records.clone())
    }
    async fn save(
        State(office): State<Office>,
        Path(id): Path<String>,
        Json(fields): Json<Fields>,
    ) {
        let _ = office.lock().save(id.parse().ok(), fields);
    }
    async fn delete(State(office): State<Office>, Path(id): Path<u32>) {
        office.lock().delete(id);
    }
    let office = office();
    let router = Router::new()
        .route("/", get(|| async { Html(include_str!("goods.html")) }))
        .route("/api/goods", get(list))
        .route("/api/goods/{id}", post(save).delete(delete));
    (router.with_state(Arc::clone(&office)), office)
}

/// Lists whose forms must never be sent. Apart from the one reason, each could be tested.
pub(crate) fn off_limits() -> Router {
    let name = "<p><label>Name <input name=name required></label>";
    let kinds = [
        (
            "people",
            format!("{name}<p><label>PIN <input type=password></label>"),
            "<button>Delete</button>",
        ),
        ("webhooks", name.to_owned(), "<button>Delete</button>"),
        ("entries", name.to_owned(), "kept"),
        (
            "readings",
            "<p><label>Level <input type=number></label>".to_owned(),
            "<button>Delete</button>",
        ),
    ];
    let links = String::from_iter(kinds.iter().map(|(id, ..)| format!("<a href=/{id}>{id}</a> ")));
    let mut pages = vec![(
        "/".to_owned(),
        page("Office", &format!("<nav>{links}<a href=/prices>prices</a></nav>")).0,
    )];
    for (id, fields, action) in kinds {
        let rows = format!("<tr><td>Ada<td>{action}<tr><td>Bob<td>{action}");
        let table = format!("<table><thead><tr><th>Name<th>Of {id}<tbody>{rows}</table>");
        pages.push((format!("/{id}"), page(id, &format!("<a href=/{id}/new>New</a>{table}")).0));
        let form = format!("<form method=post>{fields}<button>Save</button></form>");
        pages.push((format!("/{id}/new"), page(&format!("New in {id}"), &form).0));
    }
    let row = |name| {
        format!(
            "<tr><td>{name}<td><input name={name} value=1><td><button type=button>Delete</button>"
        )
    };
    let prices = format!(
        "<form method=post>{name}<button>Add</button><table><thead><tr><th>Name<th>Price<th><tbody>{}{}</table></form>",
        row("Tea"),
        row("Rum")
    );
    pages.push(("/prices".to_owned(), page("Prices", &prices).0));
    e2e_testbed::pages(&Vec::from_iter(pages.iter().map(|(path, body)| (&**path, &**body))))
}
