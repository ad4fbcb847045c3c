//! Pages that no plain link leads to are found, and endless ones end.

use std::collections::BTreeMap;

use axum::Router;
use axum::extract::{Path, Query};
use axum::response::Html;
use axum::routing::get;
use e2e_testbed::pages;

use crate::bench::{explore, explore_pages, ids, json, serve, table};

#[tokio::test]
async fn menus_that_are_drawn_on_click_or_hover_and_links_in_shadow_roots_are_followed() {
    let home = r#"<nav><button aria-haspopup=menu id=a>Sales</button><span id=b>Stock</span><div id=c></div></nav>
        <h1>Home</h1><script>
        a.onclick = () => a.insertAdjacentHTML('afterend', '<a href=/orders>Orders</a>');
        b.addEventListener('mouseenter', () => b.insertAdjacentHTML('afterend', '<a href=/parts>Parts</a>'), {once: true});
        c.attachShadow({mode: 'open'}).innerHTML = '<a href=/team>Team</a>';
        </script>"#;
    let (explored, _) = explore_pages(&[
        ("/", home),
        ("/orders", "<h1>All orders</h1>"),
        ("/parts", "<h1>All parts</h1>"),
        ("/team", "<h1>Our team</h1>"),
    ])
    .await;
    assert_eq!(ids(&explored.site), ["home", "orders", "parts", "team"]);
}

#[tokio::test]
async fn click_handlers_new_windows_and_frames_lead_to_pages() {
    let home = r#"<h1>Home</h1><div id=a>Forecast</div><button onclick="window.open('/map')">Map</button><iframe src=/frame></iframe>
        <script>a.addEventListener('click', () => location = '/forecast')</script>"#;
    let (explored, _) = explore_pages(&[
        ("/", home),
        ("/frame", "<a href=/help target=_top>Help</a>"),
        ("/forecast", "<h1>Demand</h1>"),
        ("/map", "<h1>Depots</h1>"),
        ("/help", "<h1>Questions</h1>"),
    ])
    .await;
    assert_eq!(ids(&explored.site), ["forecast", "help", "home", "map"]);
}

#[tokio::test]
async fn hash_routes_with_late_content_are_pages() {
    let home = r##"<nav><a href="#/jobs">Jobs</a> <a href="#!/hosts">Hosts</a></nav><main id=m></main><script>
        const draw = () => { m.innerHTML = 'Loading…'; setTimeout(() => m.innerHTML = `<h1>${{'#/jobs': 'Nightly jobs', '#!/hosts': 'Known hosts'}[location.hash] ?? 'Start'}</h1>`, 400) };
        onhashchange = draw; draw()</script>"##;
    let (explored, _) = explore_pages(&[("/", home)]).await;
    assert_eq!(ids(&explored.site), ["home", "hosts", "jobs"]);
    assert!(crate::bench::json(&explored.site).contains("Known hosts"));
}

#[tokio::test]
async fn a_page_that_only_a_click_shows_is_reached_by_that_click() {
    let home = r#"<nav><ul><li style="cursor: pointer" onclick="location.hash = '/goods'; f.src = '/goods'">商品</ul></nav>
        <iframe id=f src=/welcome width=900 height=500></iframe>"#;
    let goods =
        format!("<h1>商品列表</h1>{}", table(["名称", "状态"], ["绿茶".into(), "红茶".into()]));
    let (explored, _) =
        explore_pages(&[("/", home), ("/welcome", "<h1>欢迎使用</h1>"), ("/goods", &goods)]).await;
    let page = explored.site.pages.last().unwrap();
    assert_eq!((page.path.as_str(), page.open.len()), ("/", 1));
    assert!(crate::bench::json(&explored.site).contains("商品列表"));
}

#[tokio::test]
async fn a_query_field_that_chooses_the_template_is_told_from_one_that_chooses_data() {
    let view = |Query(query): Query<BTreeMap<String, String>>| async move {
        let links: String =
            ["view=sales", "view=stock", "city=lima", "city=oslo", "city=rome", "city=bern"]
                .map(|query| format!("<a href=/report?{query}>{query}</a> "))
                .concat();
        let columns = if query.get("view").is_some_and(|view| view == "stock") {
            ["Part", "Left"]
        } else {
            ["Region", "Sold"]
        };
        Html(format!("<h1>Report</h1><p>{links}</p>{}", table(columns, ["a".into(), "b".into()])))
    };
    let server = serve(
        pages(&[("/", "<h1>Home</h1><a href=/report>Report</a>")]).route("/report", get(view)),
    )
    .await;
    assert_eq!(ids(&explore(&server).await.site), ["home", "report", "report-stock"]);
}

#[tokio::test]
async fn calendars_and_growing_addresses_end_by_themselves() {
    let month = |Path(month): Path<u32>| async move {
        Html(format!("<h1>Calendar</h1><a href=/calendar/{}>Later</a>", month + 1))
    };
    let home = "<h1>Home</h1><a href=/calendar/202401>Calendar</a> <a href=/tree/deeper/>Tree</a>";
    let router: Router =
        pages(&[("/", home), ("/tree/{*rest}", "<h1>Tree</h1><a href=deeper/>Deeper</a>")])
            .route("/calendar/{month}", get(month));
    let server = serve(router).await;
    let mut options = e2e_explorer::ExploreOptions::default();
    options.depth = 50;
    let explored =
        crate::bench::try_explore(crate::bench::site_at(&server.url("/")), options).await.unwrap();
    assert_eq!(explored.exploration.stopped, None);
    assert_eq!(ids(&explored.site), ["calendar-detail", "home", "tree-deeper"]);
}

#[tokio::test]
async fn each_safe_interaction_becomes_a_test() {
    let home = r#"<h1>Cities</h1><input type=search aria-label=Search id=q>
        <table><thead><tr><th>Name<th>Kind<tbody id=t></table><div class=pagination><button id=n>Next</button></div>
        <details><summary>Notes</summary><h2>About the data</h2></details>
        <button onclick=d.showModal()>Help</button><dialog id=d><h2>Using the list</h2></dialog><script>
        const all = ['Lima', 'Oslo', 'Rome', 'Bern', 'Kyiv', 'Doha'];
        const draw = (names) => t.innerHTML = names.slice(0, 3).map((name) => `<tr><td>${name}<td>city`).join('');
        n.onclick = () => draw(all.slice(3)); q.oninput = () => draw(all.filter((name) => name.includes(q.value))); draw(all)
        </script>"#;
    let (explored, _) = explore_pages(&[("/", home)]).await;
    insta::assert_snapshot!(crate::bench::json(&explored.site));
}

#[tokio::test]
async fn records_with_the_same_sub_pages_are_explored_once() {
    const PARTS: [&str; 11] = [
        "issues", "wiki", "tags", "graph", "labels", "stars", "forks", "files", "boards", "keys",
        "hooks",
    ];
    let project = |Path((team, name)): Path<(String, String)>| async move {
        let links = PARTS.map(|part| format!("<a href=/{team}/{name}/{part}>{part}</a> ")).concat();
        Html(format!("<nav>{links}</nav><h1>Project</h1>"))
    };
    let part = |Path((_, _, part)): Path<(String, String, String)>| async move {
        Html(format!("<h1>All {part}</h1>"))
    };
    let home = "<h1>Home</h1><p>See <a href=/acme/shop>the shop</a>.</p><div>Or <a href=/bob/notes>some notes</a>.</div>";
    let router = pages(&[("/", home)])
        .route("/{team}/{name}", get(project))
        .route("/{team}/{name}/{part}", get(part));
    let ids = ids(&explore(&serve(router).await).await.site);
    assert_eq!(ids.len(), 2 + PARTS.len(), "{ids:?}");
}

#[tokio::test]
async fn many_variants_of_one_page_are_sampled() {
    let kinds = ["slack", "teams", "matrix", "feishu", "discord", "mail", "pager"];
    let links = kinds.map(|kind| format!("<a href=/hooks/{kind}/new>For {kind}</a> ")).concat();
    let form = "<h1>New hook</h1><label>Address <input></label>";
    let (explored, server) = explore_pages(&[
        ("/", "<h1>Home</h1><a href=/hooks>Hooks</a>"),
        ("/hooks", &format!("<h1>Hooks</h1><nav>{links}</nav>")),
        ("/hooks/{kind}/new", form),
    ])
    .await;
    assert_eq!(ids(&explored.site), ["home", "hooks", "hooks-slack-new"]);
    assert!(server.requests().iter().all(|request| !request.contains("matrix")));
}

#[tokio::test]
async fn a_page_in_a_dialogs_frame_has_a_test_of_its_own() {
    let home = r#"<h1>Home</h1><button onclick="d.innerHTML = 'Log<iframe src=/log></iframe>'; d.showModal()">History</button><dialog id=d></dialog>"#;
    let (explored, _) = explore_pages(&[("/", home), ("/log", "<h1>Past changes</h1>")]).await;
    assert_eq!(ids(&explored.site), ["history", "home"]);
    assert!(crate::bench::json(&explored.site).contains("Past changes"));
}

#[tokio::test]
async fn a_malformed_link_and_an_error_page_cost_no_other_test() {
    let home =
        r#"<h1>Home</h1><a href="http://www.example .test/">Partner</a> <a href=/old>Old</a>"#;
    let (explored, _) = explore_pages(&[("/", home), ("/old", "<h1>抱歉，页面不存在</h1>")]).await;
    assert_eq!(ids(&explored.site), ["home"]);
    assert_eq!(
        explored.exploration.findings[0].message,
        "/old shows an error page, so it has no test"
    );
}

#[tokio::test]
async fn a_page_that_is_drawn_in_slices_is_waited_for() {
    let home = "<p>Powered by us</p><script>
        const { port1, port2 } = new MessageChannel(), end = performance.now() + 900;
        port1.onmessage = () => performance.now() < end ? port2.postMessage(null) : document.body.innerHTML += '<h1>Orders</h1>';
        port2.postMessage(null)</script>";
    let site = explore_pages(&[("/", home)]).await.0.site;
    assert!(json(&site).contains("Orders"), "{}", json(&site));
}

#[tokio::test]
async fn an_add_button_and_rows_with_checkboxes_are_not_taken_for_data_or_a_form() {
    let row = |name| format!("<tr><td><label><input type=checkbox></label><td>{name}");
    let home = format!(
        "<h1>Books</h1><a href='editor://open' onclick='fetch(`/clicked`)'>Show in an editor</a><button onclick=\"location = '/new'\">Add</button>
        <table><thead><tr><th>Pick<th>Title<tbody>{}{}</table><script>fetch('/rights.json')</script>",
        row("Emma"),
        row("Persuasion")
    );
    let rights = r#"{"rights": ["Add", "Change"]}"#;
    let (explored, server) =
        explore_pages(&[("/", &home), ("/rights.json", rights), ("/new", "<h1>A new book</h1>")])
            .await;
    assert_eq!(ids(&explored.site), ["home", "new"]);
    assert!(!server.requests().concat().contains("/clicked"));
    assert!(json(&explored.site).contains(r#""cell""#), "{}", json(&explored.site));
}

#[tokio::test]
async fn a_records_page_keeps_its_test_although_its_list_has_a_known_fault() {
    let list = "<h1>Hosts</h1><table><tr><th>Name<th>Port<tr><td><a href=/hosts/1>alpha</a><td>1<tr><td><a href=/hosts/2>beta</a><td>2</table>
        <script>const ask = new XMLHttpRequest(); ask.open('GET', '/status', false); ask.send()</script>";
    let router = pages(&[("/", list)])
        .route("/status", get(axum::http::StatusCode::INTERNAL_SERVER_ERROR))
        .route("/hosts/{id}", get(Html("<h1>Host settings</h1><label>Address <input></label>")));
    let explored = explore(&serve(router).await).await;
    assert_eq!(explored.site.pages.len(), 2, "{:?}", explored.exploration.findings);
}
