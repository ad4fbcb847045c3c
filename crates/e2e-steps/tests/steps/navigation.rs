//! Loading pages, and navigations that a page begins.

use serde_json::{Value, json};

use crate::bench::{Bench, check, click, goto, lacks, sees, titled};

fn at(path: &str) -> Value {
    json!({ "type": "url_equals", "value": path })
}

#[tokio::test]
async fn a_download_or_an_empty_answer_leaves_the_page_where_it_is() {
    let page = "<a href=/download>Export</a> <a href=/x?status=204>Ping</a> <a href='data:,x' download=note.txt>Note</a>";
    let list = json!([
        click("Export"),
        click("Ping"),
        click("Note"),
        goto("/download"),
        goto("/x?status=204"),
        at("/"),
        sees("Export"),
        lacks("Error"),
    ]);
    assert_eq!(check(page, list).await.journal.downloads, ["orders.csv", "note.txt", "orders.csv"]);
}

#[tokio::test]
async fn hash_and_history_navigation_keep_the_document() {
    let page =
        "<a href=#/a>Hash</a> <button onclick='history.pushState(0, ``, `/pushed`)'>Push</button>
        <button onclick='history.back()'>Back</button>";
    let bench = Bench::start().await;
    let list = json!([
        click("Hash"),
        at("/#/a"),
        goto("/#/b"),
        at("/#/b"),
        click("Push"),
        at("/pushed"),
        click("Back"),
        at("/#/b")
    ]);
    bench.passes(page, list).await;
    assert_eq!(bench.server.requests().iter().filter(|line| *line == "GET /").count(), 1);
}

#[tokio::test]
async fn a_reload_right_after_a_change_of_route_loads_the_new_route_of_a_busy_page() {
    let page = "<script>document.title = 'Loaded ' + location.hash;
        setInterval(() => { for (const end = Date.now() + 150; Date.now() < end;); })</script>";
    let rounds = ["#/a", "#/b", "#/c"].into_iter().flat_map(|route| {
        [
            goto(&format!("/{route}")),
            json!({ "action": "reload" }),
            titled(&format!("Loaded {route}")),
        ]
    });
    check(page, rounds.collect()).await;
}

#[tokio::test]
async fn redirects_and_the_back_button_are_followed() {
    let bench = Bench::start().await;
    bench.serve("/end", "<button onclick='history.back()'>Back</button>");
    bench.serve("/script", "<script>location.replace('{other}/meta')</script>");
    bench.serve("/meta", "<meta http-equiv=refresh content='0;url={site}/end'>");
    let list =
        json!([click("Go"), at("/end"), click("Back"), at("/"), goto("/script"), sees("Back")]);
    bench.passes("<a href='/x?status=302&location=/end'>Go</a>", list).await;
}

#[tokio::test]
async fn a_navigation_may_take_longer_than_a_step() {
    let mut bench = Bench::start().await;
    bench.set("timeoutMs", json!(1500));
    bench.serve("/slow", "<title>Arrived</title><button>Next</button>");
    // The page leaves while the step is already looking at it.
    let leaving = "<script>setTimeout(() => location = '/slow?delay=5000', 400)</script>";
    let select = json!({ "action": "select", "target": { "role": "combobox" }, "value": "b" });
    tokio::join!(
        bench.passes(leaving, json!([titled("Arrived")])),
        bench.passes(leaving, json!([click("Next")])),
        async {
            bench.serve("/link", "<a href=/slow?delay=5000>Go</a>");
            bench.serve(
                "/menu",
                "<select onchange='location = `/slow?delay=5000`'><option>a<option>b</select>",
            );
            let (one, other) = (bench.session().await, bench.session().await);
            let (link, menu) = tokio::join!(
                bench.run_in(&one, json!([goto("/link"), click("Go"), titled("Arrived")])),
                bench.run_in(&other, json!([goto("/menu"), select, titled("Arrived")])),
            );
            (link.passed("a link"), menu.passed("a menu"))
        },
    );
}

#[tokio::test]
async fn a_step_survives_documents_that_are_replaced_under_it() {
    let page = "<body><script>const n = Number(location.search.slice(3));
        if (n < 6) setTimeout(() => location.search = 'n=' + (n + 1), 15 * n);
        else document.body.innerHTML = '<button onclick=\"document.title += 1\">Save</button>'</script>";
    check(page, json!([click("Save"), titled("1")])).await;
}

#[tokio::test]
async fn a_page_without_a_response_is_an_infrastructure_failure() {
    let mut bench = Bench::start().await;
    bench
        .run("", json!([goto("/broken")]))
        .await
        .says("Infrastructure: http://127.0.0.1/broken gave no response (net::ERR_");
    bench.set("navigationTimeoutMs", json!(500));
    let run = bench.run_in(&bench.session().await, json!([goto("/never")])).await;
    run.says("Infrastructure: http://127.0.0.1/never gave no response (waited 500 ms)");
}
