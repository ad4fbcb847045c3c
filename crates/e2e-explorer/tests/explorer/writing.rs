//! Tests that create, edit and delete records: they notice broken saves, and leave the data as it was.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use e2e_config::{SiteConfig, Target};
use e2e_explorer::{ExploreOptions, Explored};
use e2e_result::{LEFT_BEHIND, RunResult, RunStatus};
use e2e_runner::{FailureShortcuts, RunOptions, Runner};
use e2e_steps::Markers;
use e2e_testbed::Server;

use crate::bench::{explore, failures, serve, site_at, try_explore};
use crate::office::{Bug, Office, contacts, goods, off_limits};

const TEST: &str = "home/create-edit-delete";

pub(crate) async fn explore_writing(site: SiteConfig) -> Explored {
    try_explore(site, ExploreOptions::default().with_allow_writes(true)).await.unwrap()
}

/// The site with only the test that writes. Exploring must have left the data as it was.
async fn written_for(server: &Server, office: &Office) -> SiteConfig {
    let before = office.lock().records.clone();
    let Explored { site, exploration, .. } = explore_writing(site_at(&server.url("/"))).await;
    assert_eq!((exploration.not_written, exploration.left_behind), (vec![], vec![]));
    assert_eq!(office.lock().records, before);
    assert!(site.test_ids().contains(&TEST.to_owned()));
    let reading: Vec<_> = site.test_ids().into_iter().filter(|id| id != TEST).collect();
    assert_eq!(failures(&site.only(&reading), None).await, [""; 0]);
    site.only(&[TEST.to_owned()])
}

pub(crate) async fn run(site: &SiteConfig, mut options: RunOptions) -> RunResult {
    options.failure_shortcuts = FailureShortcuts::ALL;
    Runner::new(site.clone(), options).unwrap().run().await
}

async fn failure_with(bug: Bug, site: &SiteConfig, office: &Office) -> String {
    office.lock().bug = Some(bug);
    let result = run(site, RunOptions::default()).await;
    office.lock().bug = None;
    result.tests[0].failure.clone().unwrap_or_else(|| panic!("{bug:?} was missed")).message
}

fn writes(server: &Server) -> Vec<String> {
    server.requests().into_iter().filter(|request| !request.starts_with("GET")).collect()
}

#[tokio::test]
async fn a_test_of_form_pages_notices_broken_saves_and_leaves_the_data_as_it_was() {
    let (router, office) = contacts();
    let server = serve(router).await;
    let site = written_for(&server, &office).await;
    let before = office.lock().records.clone();

    // One record was made while the test was written, and one in each replay.
    assert_eq!(BTreeSet::from_iter(office.lock().history.iter().map(|(id, _)| *id)).len(), 3);
    // The history now links to records that are gone, and so redirect as a command would.
    assert_eq!(explore(&server).await.exploration.suspected_writes, []);

    office.lock().teams = ["East", "West"];
    assert_eq!(run(&site, RunOptions::default()).await.status, RunStatus::Passed);
    for (bug, sign) in [
        (Bug::LosesSaves, "row"),
        (Bug::DropsTheNote, "Note"),
        (Bug::CutsTheNote, "Note"),
        (Bug::LinksTheFirstTeam, "Team"),
        (Bug::AcceptsAnEmptyCity, "required"),
        (Bug::AcceptsAnEmptyCityWhenNew, "required"),
        (Bug::ListsTheNameAsTheCity, "nth-child(2)"),
        (Bug::RefusesItsOwnCode, "Since"),
        (Bug::KeepsAnEmptiedNote, "Note"),
    ] {
        let message = failure_with(bug, &site, &office).await;
        assert!(message.contains(sign), "{bug:?}: {message}");
        assert_eq!(office.lock().records, before, "{bug:?}");
    }

    let message = failure_with(Bug::DeletesTheFirstRecordToo, &site, &office).await;
    assert!(message.contains("Ada"), "{message}");
    office.lock().records.clone_from(&before);

    // Its own record cannot be reached, and the one that opens instead must not be touched.
    let message = failure_with(Bug::OpensAnotherRecord, &site, &office).await;
    assert!(message.starts_with(LEFT_BEHIND), "{message}");
    office.lock().records.pop_last();
    assert_eq!(office.lock().records, before);
}

#[tokio::test]
async fn a_test_of_dialogs_notices_edits_and_deletes_that_do_nothing_and_is_written_alike_again() {
    let (router, office) = goods();
    let server = serve(router).await;
    let site = written_for(&server, &office).await;
    let again = explore_writing(site_at(&server.url("/"))).await.site;
    assert_eq!(again.only(&[TEST.to_owned()]).pages, site.pages);
    let before = office.lock().records.clone();

    failure_with(Bug::IgnoresEdits, &site, &office).await;
    assert_eq!(office.lock().records, before);
    let message = failure_with(Bug::IgnoresDeletes, &site, &office).await;
    assert!(message.starts_with(LEFT_BEHIND), "{message}");
    assert!(!writes(&server).contains(&"POST /api/mail".to_owned()));
}

#[tokio::test]
async fn replay_cleans_up_when_cancelled_sweeps_only_abandoned_records_and_respects_read_only() {
    let (router, office) = goods();
    let server = serve(router).await;
    let site = written_for(&server, &office).await;

    let sent = writes(&server).len();
    let result = run(&site.clone().with_read_only(true), RunOptions::default()).await;
    assert!(result.tests[0].skip_reason.as_ref().unwrap().contains("read-only"));
    assert_eq!(writes(&server).len(), sent);

    let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
    office.lock().add(&Markers::of_test(TEST).make(now));
    office.lock().add(&Markers::of_test("another/test").make(now - hour));
    let kept = office.lock().records.clone();
    office.lock().add(&Markers::of_test(TEST).make(now - hour));
    let options = RunOptions::default();
    office.lock().on_create = Some(options.cancel.clone());
    assert_eq!(run(&site, options).await.status, RunStatus::Interrupted);
    assert_eq!(office.lock().records, kept);

    // A test that only reads sees the header and the three real records.
    let rows = e2e_config::Assertion::element_count(Target::role("row"), 4..=4);
    let page = e2e_config::Page::new("rows", "/").with_read_only(true).with_assertions(vec![rows]);
    assert_eq!(
        run(&site.with_pages(vec![page]), RunOptions::default()).await.status,
        RunStatus::Passed
    );
}

#[tokio::test]
async fn exploring_stops_and_says_so_when_its_record_cannot_be_deleted() {
    let (router, office) = goods();
    office.lock().bug = Some(Bug::IgnoresDeletes);
    let server = serve(router).await;
    let explored = explore_writing(site_at(&server.url("/"))).await;
    assert!(!explored.site.test_ids().contains(&TEST.to_owned()));
    let [left] = &explored.exploration.left_behind[..] else {
        panic!("{:?}", explored.exploration)
    };
    let name = office.lock().records.pop_last().unwrap().1["name"].clone();
    assert!(left.message.contains(&name[..Markers::LENGTH]), "{}", left.message);
    assert_eq!(office.lock().records.len(), 3);
}

#[tokio::test]
async fn protected_undeletable_and_unmarkable_records_are_listed_and_never_made() {
    let server = serve(off_limits()).await;
    let notes = explore_writing(site_at(&server.url("/"))).await.exploration.not_written;
    assert_eq!(writes(&server), [""; 0]);
    for (page, reason) in [
        ("people", "password"),
        ("webhooks", "to send something"),
        ("entries", "no way to delete"),
        ("readings", "could carry a marker"),
        ("prices", "holds fields of listed records"),
    ] {
        assert!(notes.iter().any(|it| it.page == page && it.message.contains(reason)), "{notes:?}");
    }
}

#[tokio::test]
async fn nothing_is_written_without_the_option_or_in_a_read_only_site() {
    let server = serve(goods().0).await;
    explore(&server).await;
    explore_writing(site_at(&server.url("/")).with_read_only(true)).await;
    assert_eq!(writes(&server), [""; 0]);
}

/// A list in a fixed pane whose records are kept in the page. `row` draws one from its `name` and `id`.
fn scripted_list(row: &str, on_save: &str) -> String {
    format!(
        "<title>Boards</title><main style='position:fixed;inset:0'><h1>Boards</h1><button onclick='box.hidden=false'>Add</button>
        <div id=box role=dialog hidden style='position:fixed;top:50%;background:white'><label>Name <input id=field required></label>
        <button onclick='save()'>Save</button></div><table><thead><tr><th>Name<th>Actions<tbody id=rows></table><p id=pane></p></main><script>
        const names = JSON.parse(localStorage.names ?? '[\"Lima\", \"Oslo\"]');
        const draw = () => {{ localStorage.names = JSON.stringify(names); rows.innerHTML = names.map((name, id) => `{row}`).join(''); }};
        const save = () => {{ fetch('/save', {{method: 'POST'}}); {on_save}; box.hidden = true; draw(); }};
        const drop = (id) => {{ fetch('/drop/' + names.splice(id, 1), {{method: 'POST'}}); draw();
          pane.innerHTML = `${{names[0]}} <button onclick='drop(0)'>Delete</button>`; }};
        draw();</script>"
    )
}

#[tokio::test]
async fn the_next_records_delete_button_is_not_taken_for_a_confirmation() {
    let row = "<tr><td>${name}<td><button onclick='drop(${id})'>Delete</button>";
    let page = scripted_list(row, "names.push(field.value)");
    let server = serve(e2e_testbed::pages(&[("/", &page)])).await;
    explore_writing(site_at(&server.url("/"))).await;
    let deletions =
        Vec::from_iter(writes(&server).into_iter().filter(|line| line.contains("/drop/")));
    assert!(
        !deletions.is_empty() && deletions.iter().all(|line| line.contains("e2ez")),
        "{deletions:?}"
    );
}

#[tokio::test]
async fn a_question_that_asks_for_a_code_made_from_the_name_is_answered() {
    let row = "<tr><td>${name}<td><button onclick='ask(${id})'>Delete</button>";
    let page = scripted_list(row, "names.push(field.value)")
        + r#"<script>const ask = (id) => {
          const code = 'boards/' + names[id].toLowerCase().replace(/\W+/g, '-').slice(0, 30) + '7';
          pane.innerHTML = `<dialog><p>Enter its code (${code}).</p><input id=typed aria-label=Code><button>Delete</button></dialog>`;
          pane.querySelector('button').onclick = () => typed.value === code && drop(id);
          pane.firstChild.showModal();
        }</script>"#;
    let server = serve(e2e_testbed::pages(&[("/", &page), ("/save", "")])).await;
    let explored = explore_writing(site_at(&server.url("/"))).await;
    assert_eq!(explored.exploration.left_behind, []);
    assert!(explored.site.test_ids().contains(&TEST.to_owned()), "{:?}", explored.exploration);
}

#[tokio::test]
async fn a_real_records_row_that_mentions_the_marker_is_not_deleted() {
    let link = "<tr><td>${name}<td><a href='/boards/${id}/delete'>Delete</a>";
    let button =
        "<tr><td>${name.split('|').join('<td>')}<td><button onclick='drop(${id})'>Delete</button>";
    let links = scripted_list(link, "names[0] = field.value");
    let buttons = scripted_list(button, "names[1] += '|' + field.value");
    for page in [links, buttons] {
        let server = serve(e2e_testbed::pages(&[("/", &page)])).await;
        let left = explore_writing(site_at(&server.url("/"))).await.exploration.left_behind;
        assert!(left.iter().any(|it| it.message.contains("row of another record")), "{left:?}");
        let requests = server.requests().concat();
        assert!(!requests.contains("/delete") && !requests.contains("/drop"), "{requests}");
    }
}
