//! What a model sees of a page, and the targets that its refs become.

use axum::routing::get;
use e2e_testbed::model::{call, on, open, set};
use e2e_testbed::pages;
use serde_json::json;

use crate::bench::Bench;

const KINDS: &str = r#"<title>Kinds</title><nav><a href="/a?b=1">Orders</a></nav><h1>订单 <b>管理</b></h1>
    <p>Some <i>inline</i> words<br>and more</p><p hidden>Hidden</p>
    <div><label>* 名称：</label><div><input required maxlength=8 value=Lima></div></div><input placeholder=Search><input name=loose type=date>
    <label><input type=checkbox checked> Paid</label><select aria-label=Size><option>S<option selected>M</select>
    <button disabled>Send</button><button><i class=icon-gear></i></button><span style=cursor:pointer>More ${x}</span>
    <details><summary>Help</summary>Folded</details><div id=host></div><iframe src=/inner></iframe><div role=alert>Saved</div>
    <table><tr><th>Name<th><tr><td>Lima<td><button>Edit</button><tr><td>Oslo<td><button>Edit</button></table>
    <ul onclick=0><li>1<li>2</ul><script>host.attachShadow({mode: 'open'}).innerHTML = '<button>Deep</button>'</script>"#;

#[tokio::test]
async fn every_kind_of_control_has_a_line_and_a_target() {
    let bench = Bench::of(
        pages(&[("/", KINDS), ("/inner", "<button>Deep</button>")]),
        json!({"contentBoundaries": false}),
    )
    .await;
    let turns = [
        open("/"),
        set("browser_fill", "名称", "Oslo"),
        on("browser_click", "More"),
        on("browser_hover", "icon-gear"),
        on("browser_uncheck", "Paid"),
        call("browser_inspect", json!({"ref": "e13"})),
        on("browser_click", "  - button \"Deep\""),
        call("browser_snapshot", json!({"filter": "oslo |"})),
    ];
    bench.assert_results("kinds", &bench.talk(turns).await);
}

#[tokio::test]
async fn a_long_page_is_cut_to_size_with_its_controls_kept() {
    let prose: String = (0..300)
        .map(|at| format!("<p>Paragraph {at} of the terms, which goes on for a while</p>"))
        .collect();
    let rows: String =
        (0..300).map(|at| format!("<tr><td>Row {at}<td><a href=/{at}>Open</a>")).collect();
    let page = format!(
        "<h1>Terms</h1>{prose}<table>{rows}</table><label>Sign <input></label><button>Agree</button>"
    );
    let bench = Bench::of(pages(&[("/", &page)]), json!({"maxOutput": 2000})).await;
    let results = bench
        .talk([open("/"), call("browser_snapshot", json!({"filter": "Row 250"}))])
        .await
        .results();
    assert!(results[0].chars().count() < 2100, "{}", results[0]);
    for kept in [
        "Paragraph 0 ",
        "Row 0 ",
        "textbox \"Sign\" [ref=",
        "button \"Agree\" [ref=",
        "lines were cut",
    ] {
        assert!(results[0].contains(kept), "{kept} is not in {}", results[0]);
    }
    assert!(results[1].contains("-> /250") && !results[1].contains("-> /251"), "{}", results[1]);
}

#[tokio::test]
async fn a_ref_outlives_a_redraw_unless_its_control_has_a_twin() {
    let page = "<script>fetch('/wait').then(() => b.innerHTML += '')</script>
        <div id=b><button>Only</button><button>Twin</button><button>Twin</button></div>";
    // A run takes no snapshot. Its test has the page redrawn, and then waits in vain for a title.
    let told = std::sync::Arc::new(tokio::sync::Notify::new());
    let tell = told.clone();
    let router = pages(&[("/", page)])
        .route("/wait", get(move || async move { told.notified().await }))
        .route("/redraw", get(move || async move { tell.notify_waiters() }));
    let test = json!({"id": "a", "path": "/redraw", "assertions": [{"type": "title_contains", "value": "Never"}]});
    let bench = Bench::of(router, json!({"startPath": "/", "backgroundRequests": ["/wait"], "timeoutMs": 1500, "pages": [test]})).await;
    let redraw = || [open("/"), call("run_tests", json!({}))];
    let turns = redraw()
        .into_iter()
        .chain([on("browser_click", "Only")])
        .chain(redraw())
        .chain([on("browser_click", "Twin")]);
    let results = bench.talk(turns).await.results();
    assert!(
        results[2].starts_with("Done") && results[5].contains("on the page now"),
        "{results:#?}"
    );
}
