//! Tests that write reach the records of lists that are paged, nested, or worked in less usual ways.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use e2e_result::{LEFT_BEHIND, RunStatus};
use e2e_runner::RunOptions;
use parking_lot::Mutex;

use crate::bench::{serve, site_at};
use crate::office::{Fields, Records};
use crate::writing::{explore_writing, run};

#[derive(Default)]
struct Data {
    kinds: BTreeMap<String, Records>,
    bug: &'static str,
    last_id: u32,
}

type Depot = Arc<Mutex<Data>>;

impl Data {
    fn save(&mut self, kind: String, id: Option<u32>, fields: Fields) {
        self.last_id += 1;
        let records = self.kinds.entry(kind).or_default();
        match records.values_mut().next().filter(|_| self.bug == "only mentions new records") {
            Some(first) => drop(first.insert("latest".to_owned(), fields["name"].clone())),
            None => drop(records.insert(id.unwrap_or(self.last_id), fields)),
        }
    }
}

fn depot() -> (Router, Depot) {
    async fn list(State(depot): State<Depot>, Path(kind): Path<String>) -> Json<Records> {
        Json(depot.lock().kinds.get(&kind).cloned().unwrap_or_default())
    }
    async fn save(
        State(depot): State<Depot>,
        Path((kind, id)): Path<(String, String)>,
        Json(fields): Json<Fields>,
    ) {
        depot.lock().save(kind, id.parse().ok(), fields);
    }
    async fn delete(State(depot): State<Depot>, Path((kind, id)): Path<(String, u32)>) {
        let Data { kinds, bug, .. } = &mut *depot.lock();
        if *bug == "deletes no box" && kind != "shelves" {
            return;
        }
        kinds.entry(kind).or_default().remove(&id);
        kinds.retain(|_, records| !records.is_empty());
    }
    let mut data = Data::default();
    for kind in ["shelves", "parcels", "shelves-1", "shelves-2", "shelves-3"] {
        for name in ["Ash", "Elm", "Oak"] {
            data.save(kind.to_owned(), None, [("name".to_owned(), name.to_owned())].into());
        }
    }
    let depot = Arc::new(Mutex::new(data));
    let page = get(|| async { Html(include_str!("depot.html")) });
    let router = Router::new()
        .route("/", page.clone())
        .route("/shelves", page.clone())
        .route("/shelves/{id}", page)
        .route("/api/bug", get(|State(depot): State<Depot>| async move { Json(depot.lock().bug) }))
        .route("/api/{kind}", get(list))
        .route("/api/{kind}/{id}", post(save).delete(delete));
    (router.with_state(Arc::clone(&depot)), depot)
}

#[tokio::test]
async fn paged_ticked_and_nested_lists_get_tests_that_touch_only_their_own_records() {
    let (router, depot) = depot();
    let server = serve(router).await;
    let before = depot.lock().kinds.clone();
    let explored = explore_writing(site_at(&server.url("/"))).await;
    let mut tests = explored.site.test_ids();
    tests.retain(|id| id.ends_with("/create-edit-delete"));
    let [parcels, shelves, boxes] = &tests[..] else {
        panic!("{tests:?} {:?}", explored.exploration)
    };
    assert_eq!(depot.lock().kinds, before);
    let is_in_a_real_shelf =
        |line: &&String| (1..=3).any(|id| line.contains(&format!("/api/shelves-{id}/")));
    assert_eq!(server.requests().iter().find(is_in_a_real_shelf), None);

    let failure = async |test: &String, bug| {
        depot.lock().bug = bug;
        let site = explored.site.only(std::slice::from_ref(test)).with_timeout_ms(Some(2000));
        let result = run(&site, RunOptions::default()).await;
        assert_eq!(result.status, RunStatus::Failed, "{bug}");
        result.tests[0].failure.clone().unwrap().message
    };
    for (test, bug, sign) in [(parcels, "shows no dock", "Dock"), (boxes, "lists no note", "cell")]
    {
        let message = failure(test, bug).await;
        assert!(message.contains(sign), "{bug}: {message}");
        assert_eq!(depot.lock().kinds, before, "{bug}");
    }

    // A box that cannot be deleted keeps its shelf, by which a later run will find it.
    let message = failure(boxes, "deletes no box").await;
    assert!(message.starts_with(LEFT_BEHIND), "{message}");
    assert_eq!(depot.lock().kinds["shelves"].len(), before["shelves"].len() + 1);
    depot.lock().kinds = before.clone();

    // The first real row now shows the marker, and neither the test nor its cleanup may delete it.
    let message = failure(shelves, "only mentions new records").await;
    assert!(message.starts_with(LEFT_BEHIND), "{message}");
    assert!(depot.lock().kinds["shelves"].keys().eq(before["shelves"].keys()));
}
