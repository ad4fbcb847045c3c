//! Generated tests go red on raw texts, broken pictures and lost styles, and not on records that look so.

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use parking_lot::Mutex;
use serde_json::json;

use crate::bench::{explore, failures, serve};

const PAGE: &str = r#"<title>Staff</title><link rel=stylesheet href=/base.css><link rel=stylesheet href=/list.css>
<header><img src=/static/logo.svg></header><h1>Staff</h1><p>help.title</p><p class=count>3 items</p>
<table class=people><thead><tr><th>Name<th>Team<th>Photo<tbody>
<tr><td>Ada<td>Sales<td><img src=/avatars/ada.svg><tr><td>Bob<td>Sales<td><img src=/avatars/bob.svg>
<tr><td>Cy<td>Sales<td><img src=/avatars/cy.svg></table>
<button onclick=d.showModal()>Details</button><dialog id=d><h2>About</h2><p>Since May</p></dialog>"#;

type Edits = &'static [(&'static str, &'static str)];

fn site(edits: Arc<Mutex<Edits>>) -> Router {
    Router::new().fallback(move |uri: Uri| async move {
        let (kind, body) = match uri.path() {
            "/" => ("text/html; charset=utf-8", PAGE),
            "/base.css" => ("text/css", "body {font-family: sans-serif} .count {color: gray}"),
            "/list.css" | "/list-2.css" => ("text/css", ".people {width: 100%}"),
            path if path.ends_with(".svg") && !path.contains("gone") => {
                ("image/svg+xml", "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>")
            }
            _ => return StatusCode::NOT_FOUND.into_response(),
        };
        let body = edits.lock().iter().fold(body.to_owned(), |it, (old, new)| it.replace(old, new));
        ([("content-type", kind)], body).into_response()
    })
}

#[tokio::test]
async fn what_was_not_there_when_explored_fails_unless_it_is_a_records_own() {
    let edits = Arc::new(Mutex::new(&[] as Edits));
    let server = serve(site(Arc::clone(&edits))).await;
    let site = explore(&server).await.site.with_timeout_ms(Some(1000));
    assert_eq!(json!(site.pages[0].styled), json!([".count", ".people"]));
    assert_eq!(site.pages[0].must_not_show.len(), 6);

    *edits.lock() = &[
        ("Ada", "config.yaml"),
        ("Bob", "Fix <mark>NaN</mark> in report"),
        ("Cy", "orders.title"),
        ("/avatars/bob", "/avatars/gone"),
        ("/list.css", "/list-2.css"),
    ];
    assert_eq!(failures(&site, None).await, [""; 0]);

    let alone = site.only(&["home".to_owned()]);
    let broken: [(Edits, &str); 7] = [
        (
            &[("<tr><td>Cy<td>Sales<td><img src=/avatars/cy.svg>", ""), ("Sales", "hr.team.none")],
            r#"the column "Team" shows a raw key, such as "hr.team.none""#,
        ),
        (&[("Sales", "undefined")], r#"the column "Team" shows a raw value, such as "undefined""#),
        (&[("3 items", "staff.count.label")], r#"the page shows the raw key "staff.count.label""#),
        (&[("/static/logo", "/static/gone")], "the picture /static/gone.svg is broken"),
        (&[("/avatars/", "/avatars/gone-")], "the pictures in /avatars/ are broken"),
        (&[(".people {width: 100%}", "")], "no stylesheet has a rule for .people"),
        (&[("<link rel=stylesheet href=/base.css>", "")], "no stylesheet has a rule for .count"),
    ];
    for (edit, words) in broken {
        *edits.lock() = edit;
        let failed = failures(&alone, None).await.concat();
        assert!(failed.contains(words), "{words} is not in {failed:?}");
    }
    *edits.lock() = &[("Since May", "Since: Invalid Date")];
    let failed = failures(&site, None).await;
    assert!(matches!(&failed[..], [one] if one.starts_with("home/open-details")), "{failed:?}");
}
