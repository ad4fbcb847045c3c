//! A record's links are followed only if they are known to read, and signs of a write stop their kind.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use axum::routing::get;
use e2e_explorer::{Explored, Explorer};
use e2e_result::{ExploreEvent, SuspectedWrite};
use e2e_testbed::{Server, pages};

use crate::bench::{browser, explore, ids, json, serve, site_at, try_explore};

const NAMES: [(u8, &str); 3] = [(1, "Lima"), (2, "Oslo"), (3, "Quito")];

/// A table whose rows have these links, with `ID` and `NAME` filled in. Before each row's own link stands one
/// that differs from it only in a query.
fn list(links: &str, rows: &[(u8, &str)]) -> String {
    let rows = rows.iter().map(|(id, name)| {
        let links = links.replace("ID", &id.to_string()).replace("NAME", name);
        let first = format!("<a href=/cities/{id}?pinned=1>◎</a>");
        format!("<tr><td>{first}<td><a href=/cities/{id}>{name}</a><td>{links}")
    });
    format!(
        "<h1>Cities</h1><table><thead><tr><th><th>Name<th>Actions<tbody>{}</table>",
        rows.collect::<String>()
    )
}

fn page(heading: &'static str) -> axum::routing::MethodRouter {
    get(async move || Html(format!("<h1>{heading}</h1><label>{heading} field <input></label>")))
}

/// The distinct requests so far, with `7` for each id.
fn kinds_sent(server: &Server) -> BTreeSet<String> {
    let all = server.requests().into_iter().filter(|line| !line.contains("favicon"));
    all.map(|line| line.replace(['1', '2', '3'], "7").replace("GET ", "")).collect()
}

fn line_for(explored: &Explored, control: &str) -> String {
    let all = &explored.exploration.avoided;
    let avoided = all.iter().find(|each| each.control.contains(control));
    let avoided = avoided.unwrap_or_else(|| panic!("{control} is not in {all:#?}"));
    let line = avoided.safe_request.as_ref().unwrap().to_string();
    assert!(avoided.reason.contains(&line), "{}", avoided.reason);
    line
}

#[tokio::test]
async fn only_a_rows_own_link_and_those_known_to_read_are_followed() {
    let links = r#"<a href=/cities/ID/edit>Bearbeiten</a> <a href=/cities/ID/akte><i class="fa fa-eye">·</i></a>
        <td><a href=/mayor/ID>Ms NAME</a><td>
        <a href=/complete/ID>Complete</a> <a href=/cities/ID/send>Send</a> <a href=/wc/ID>完成</a> <a href=/x/ID>🗑</a>
        <a href=/y/ID>🚀</a> <a href=/z/ID><svg width=9 height=9></svg></a> <a href=/l/ID>Löschen</a>
        <a href="/cities/ID?_method=PATCH">Details</a> <a href="/look/ID?csrf_token=abcID">View</a>
        <a href=/cities/ID/kesz>Kész</a> <a href="/?tick=ID">Check off</a> <a href=/cart/add/ID>Add</a>
        <a href=/cities/ID/chase>Chase NAME</a> <a href="/index.php?s=/city/bump/id/ID">Nudge</a>
        <div class=dropdown-menu hidden><a href=/cities/ID/mothball>Mothball</a></div>
        <button onclick="fetch('/api/poke?id=ID').catch(() => {})">Poke</button>
        <button onclick="location = '/prod/ID'">Prod</button>"#;
    let home = list(links, &NAMES);
    let city = async |Path(id): Path<u8>| {
        Html(format!(
            "<h1>City</h1><a href=/cities/{id}/history>Verlauf</a> <a href=/annex/{id}>Take over</a>
             <p><a href=/cities/{id}/streets>12</a></p>
             <ul><li><a href=/cities/{id}/besiege>Besiege</a><li><a href=/cities/{id}/tax>Levy</a></ul>"
        ))
    };
    let router = pages(&[("/", &home)])
        .route("/cities/{id}", get(city))
        .route("/cities/{id}/edit", page("Form"))
        .route("/cities/{id}/akte", page("File"))
        .route("/cities/{id}/streets", page("Streets"))
        .route("/cities/{id}/history", page("History"))
        .route("/cities/{id}/kesz", page("Readiness"))
        .route("/mayor/{id}", page("Mayor"));
    let server = serve(router).await;
    let explored = explore(&server).await;
    let read = [
        "/",
        "/cities/7",
        "/cities/7/akte",
        "/cities/7/edit",
        "/cities/7/history",
        "/cities/7/streets",
        "/mayor/7",
    ];
    assert_eq!(Vec::from_iter(kinds_sent(&server)), read);
    assert_eq!(ids(&explored.site).len(), read.len(), "{}", json(&explored.site));
    assert_eq!(explored.exploration.suspected_writes, []);
    let lines = [
        ("Send", "/cities/{id}/send"),
        ("Check off", "/?tick={id}"),
        ("View", "/look/{id}?csrf_token=**"),
        ("Nudge", "/index.php?s=/city/bump/id/{id}"),
        ("Take over", "/annex/{id}"),
        ("Poke", "/api/poke?id={id}"),
    ];
    for (control, path) in lines {
        assert_eq!(line_for(&explored, control), format!(r#"{{"method":"GET","path":"{path}"}}"#));
    }

    let mut site = site_at(&server.url("/"));
    for control in ["Kész", "Send", "View", "Details", "Poke"] {
        site.safe_requests.push(serde_json::from_str(&line_for(&explored, control)).unwrap());
    }
    let again = try_explore(site, Default::default()).await.unwrap();
    assert!(json(&again.site).contains("Readiness"));
    let added: Vec<_> =
        kinds_sent(&server).into_iter().filter(|kind| !read.contains(&kind.as_str())).collect();
    let allowed = [
        "/api/poke?id=7",
        "/cities/7/kesz",
        "/cities/7/send",
        "/cities/7?_method=PATCH",
        "/look/7?csrf_token=abc7",
    ];
    assert_eq!(added, allowed);
}

#[tokio::test]
async fn the_links_of_cards_with_names_for_ids_are_judged_too() {
    let cards = ["lima", "oslo"].map(|name| {
        format!(
            "<div class=card><h3><a href=/hosts/{name}>Host {name}</a></h3><a href=/hosts/{name}/drain>Drain</a>
             <a href=/cordon/{name}>Fence off</a> <a href=/hosts/{name}/logs>Output</a>
             <div class=dropdown-menu style='display: none'><a href=/hosts/{name}/park>Park</a></div></div>"
        )
    });
    let home = format!(
        "<h1>Hosts</h1><div>{}</div><p><a href=/tickets/1>Disk full</a> <a href=/tk/1>Sorted out</a>",
        cards.concat()
    );
    let router = pages(&[("/", &home)])
        .route("/hosts/{name}", page("Host"))
        .route("/hosts/{name}/logs", page("Logs"));
    let server = serve(router).await;
    let explored = explore(&server).await;
    let sent: BTreeSet<_> =
        kinds_sent(&server).iter().map(|line| line.replace("oslo", "lima")).collect();
    assert_eq!(Vec::from_iter(sent), ["/", "/hosts/lima", "/hosts/lima/logs", "/tickets/7"]);
    assert_eq!(line_for(&explored, "Drain"), r#"{"method":"GET","path":"/hosts/*/drain"}"#);
}

#[tokio::test]
async fn a_name_with_a_slash_is_its_records_own_link() {
    let cards = ["@city/map-01", "@city/map-02", "@city/map-03"].map(|name| {
        format!(
            "<div class=card><a href=/-/info/{name}>{name}</a><p>A set of maps</p><a href=/-/info/{name}/yank>Yank</a>
             <a href=/-/tick/{name}>tick/{name}</a></div>"
        )
    });
    let home = format!("<h1>Packages</h1><div>{}</div>", cards.concat());
    let router = pages(&[("/", &home)]).route("/-/info/{scope}/{name}", page("Package"));
    let server = serve(router).await;
    let explored = explore(&server).await;
    assert_eq!(Vec::from_iter(kinds_sent(&server)), ["/", "/-/info/@city/map-07"]);
    assert_eq!(ids(&explored.site).len(), 2, "{}", json(&explored.site));
}

#[tokio::test]
async fn a_link_whose_listener_asks_or_posts_is_not_followed() {
    let links = "<a class=own href=/a/ID>View</a> <a class=delegated href=/b/ID>Details</a>
        <a class=modal-opener href=/c/ID>Preview</a> <a class=posted href=/d/ID>Show</a> <a class=routed href=/e/ID>Edit</a>";
    let script = "<a class=own href=/tidy>Spring cleaning</a><dialog id=d>Biztos benne? <button>Igen</button></dialog><script>
        const ask = (event) => confirm('Are you sure?') || event.preventDefault();
        document.querySelectorAll('.own').forEach((link) => link.addEventListener('click', ask));
        document.addEventListener('click', (event) => {
          const link = event.target;
          if (link.matches('.delegated')) return ask(event);
          if (link.matches('.modal-opener, .posted, .routed')) event.preventDefault();
          if (link.matches('.modal-opener')) setTimeout(() => d.show(), 20);
          if (link.matches('.posted')) fetch(link.href, {method: 'POST'}).catch(() => {});
          if (link.matches('.routed')) location = link.href;
        })</script>";
    let home = list(links, &NAMES) + script;
    let router =
        pages(&[("/", &home)]).route("/cities/{id}", page("City")).route("/e/{id}", page("Form"));
    let server = serve(router).await;
    let explored = explore(&server).await;
    assert_eq!(Vec::from_iter(kinds_sent(&server)), ["/", "/cities/7", "/e/7"]);
    let reasons = explored
        .exploration
        .avoided
        .iter()
        .map(|each| format!("{}: {}", each.control, each.reason.split(';').next().unwrap()));
    assert_eq!(
        reasons.collect::<Vec<_>>(),
        [
            "link \"◎\": it acts on a record, and is not known to only read",
            "link \"View\": it asks for confirmation",
            "link \"Details\": it asks for confirmation",
            "link \"Preview\": it asks for confirmation",
            "link \"Show\": a script sends it as a write",
            "link \"Spring cleaning\": it asks for confirmation",
        ]
    );
}

async fn explore_after(server: &Server, earlier: Vec<SuspectedWrite>) -> (Explored, Vec<String>) {
    let (browser, warnings) = (browser().await, Arc::new(Mutex::new(Vec::new())));
    let heard = Arc::clone(&warnings);
    let explorer = Explorer::new(site_at(&server.url("/")), Default::default())
        .with_suspected_writes(earlier)
        .on_event(move |event| {
            if let ExploreEvent::Warning { message, .. } = event {
                heard.lock().unwrap().push(message.clone());
            }
        });
    let explored = explorer.explore(&browser).await.unwrap();
    browser.close().await;
    let warnings = warnings.lock().unwrap().clone();
    (explored, warnings)
}

#[tokio::test]
async fn a_link_that_shows_signs_of_a_write_is_followed_once_and_never_again() {
    let rows = Arc::new(Mutex::new(NAMES.to_vec()));
    let (shown, changed) = (Arc::clone(&rows), Arc::clone(&rows));
    let links = "<a href=/a/ID>View</a> <a href=/b/ID>Details</a> <a href=/c/ID>Preview</a>";
    let home = list(links, &NAMES)
        + "<p><a href=/tidy>Spring cleaning</a> <a href=/home>Start</a> <a href=/towns>Towns</a>";
    let towns = async move || {
        Html(
            list("<a href=/d/ID>Show</a>", &shown.lock().unwrap())
                .replace("Cities", "Towns")
                .replace("Actions", "More"),
        )
    };
    let remove = async move |Path(id): Path<u8>| {
        changed.lock().unwrap().retain(|(own, _)| *own != id);
        Html("<h1>Thank you</h1>")
    };
    let back = || get(async || Redirect::to("/"));
    let router: Router = pages(&[("/", &home)])
        .route("/cities/{id}", page("City"))
        .route("/a/{id}", back())
        .route("/b/{id}", get(async || (StatusCode::CREATED, Html("<h1>Thank you</h1>"))))
        .route("/c/{id}", get(StatusCode::NO_CONTENT))
        .route("/tidy", back())
        .route("/home", back())
        .route("/towns", get(towns))
        .route("/d/{id}", get(remove));
    let server = serve(router).await;
    let writes = || {
        let mut sent = server.requests();
        sent.retain(|line| {
            ["/a/", "/b/", "/c/", "/d/", "/tidy"].iter().any(|path| line.contains(path))
        });
        sent.sort();
        sent
    };
    let once = ["GET /a/1", "GET /b/1", "GET /c/1", "GET /d/1", "GET /tidy"];

    let (explored, warnings) = explore_after(&server, Vec::new()).await;
    assert_eq!(writes(), once);
    let suspected = explored.exploration.suspected_writes;
    assert_eq!(
        suspected
            .iter()
            .map(|write| format!("{}: {}", write.request.path, write.evidence))
            .collect::<Vec<_>>(),
        [
            "/a/{id}: it redirected back to /",
            "/b/{id}: it answered 201",
            "/c/{id}: it answered 204",
            "/d/{id}: its row then changed in the list at /towns",
            "/tidy: it redirected back to /",
        ]
    );
    assert!(!json(&explored.site).contains("Thank you"));
    let findings: Vec<_> =
        explored.exploration.findings.iter().map(|each| each.message.clone()).collect();
    assert_eq!((warnings.len(), &findings[..once.len()]), (once.len(), &warnings[..]));
    assert!(warnings.concat().contains("GET /a/{id} MAY HAVE CHANGED DATA"), "{warnings:#?}");

    let (again, warnings) = explore_after(&server, suspected.clone()).await;
    assert_eq!((writes(), warnings), (once.map(String::from).to_vec(), vec![]));
    assert_eq!(again.exploration.suspected_writes, suspected);
}

#[tokio::test]
async fn a_label_that_may_open_a_form_needs_a_forms_address_and_a_name_may_hold_a_verb() {
    let links = "<a href=/cities/ID/invoice>Create invoice</a> <a href=/cities/ID/stage/won>Change to won</a>
        <a href=/cities/ID/pull>Import</a> <a href=/cities/ID/notes/new>Add note</a>";
    let rows = [(1, "Reset mail is late"), (2, "Cannot delete a tag"), (3, "Save is slow")];
    let home = list(links, &rows) + "<a href=/tidy>Tidy up</a>";
    let router =
        pages(&[("/", &home), ("/tidy", "<h1>Done</h1><p>The change has been saved.</p>")])
            .route("/cities/{id}", page("City"))
            .route("/cities/{id}/notes/new", page("Note"));
    let server = serve(router).await;
    let explored = explore(&server).await;
    assert_eq!(
        Vec::from_iter(kinds_sent(&server)),
        ["/", "/cities/7", "/cities/7/notes/new", "/tidy"]
    );
    assert_eq!(ids(&explored.site), ["cities-detail", "cities-notes-new", "home", "home/columns"]);
    assert!(format!("{:?}", explored.exploration).contains("its page said"));
}
