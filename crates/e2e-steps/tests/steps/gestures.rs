//! Double and right clicks, dragging, scrolling, going back, and targets that are hard to reach.

use serde_json::{Value, json};

use crate::bench::{Bench, check, click, sees, titled};

fn on(action: &str, text: &str) -> Value {
    json!({ "action": action, "target": { "text": text } })
}

fn drag(text: &str, to: &str) -> Value {
    json!({ "action": "drag", "target": { "text": text }, "to": { "text": to } })
}

#[tokio::test]
async fn a_double_and_a_right_click_send_their_own_events_and_no_others() {
    let page = "<title></title><button>Row</button><script>
        for (const type of ['click', 'dblclick', 'contextmenu'])
          addEventListener(type, (event) => { event.preventDefault(); document.title += ` ${type}${event.button}` })
        </script>";
    let heard = titled("click0 click0 dblclick0 contextmenu2");
    check(page, json!([on("double_click", "Row"), on("right_click", "Row"), heard])).await;
}

#[tokio::test]
async fn a_drag_works_with_html_drops_and_with_lists_that_follow_the_pointer() {
    let bench = Bench::start().await;
    let html = "<p draggable=true ondragstart=\"event.dataTransfer.setData('text', 'card'); bin.hidden = false\">Card</p>
        <div style='height:1500px'></div>
        <p id=bin ondragover=event.preventDefault() ondrop=\"document.title = event.dataTransfer.getData('text')\">Bin</p>
        <button onclick=\"document.title += ' clicked'\">After</button>";
    bench.passes(html, json!([drag("Card", "Bin"), click("After"), titled("card clicked")])).await;

    let sortable = "<ul id=list style=user-select:none><li>A<li>B<li>C</ul><script>
        let held;
        list.onpointerdown = (event) => held = event.target;
        onpointermove = (event) => {
          if (!held || !event.buttons) return;
          const middle = (item) => item.getBoundingClientRect().top + item.offsetHeight / 2;
          list.insertBefore(held, [...list.children].find((it) => it !== held && middle(it) > event.clientY) ?? null);
        };
        onpointerup = () => { held = null; document.title = list.textContent };
        </script>";
    bench
        .passes(sortable, json!([drag("A", "C"), titled("BCA"), drag("C", "B"), titled("CBA")]))
        .await;
    bench
        .fails(sortable, json!([drag("A", "D")]))
        .await
        .says("there is no text \"D\" to drop it on");
}

#[tokio::test]
async fn a_scroll_brings_an_element_into_view_and_takes_a_box_onward() {
    let page = "<div id=box style='height:100px;overflow:auto' onscroll='document.title = this.scrollTop'>
        <div style=height:900px></div></div><div style=height:3000px></div><p id=end>End</p><script>
        new IntersectionObserver(([it]) => { if (it.isIntersecting) document.title = 'more' }).observe(end)</script>";
    let onward = json!({ "action": "scroll", "target": { "css": "#box" } });
    check(page, json!([onward, onward, titled("180"), on("scroll", "End"), titled("more")])).await;
}

#[tokio::test]
async fn a_row_that_a_list_has_not_drawn_is_sought_and_a_list_without_it_is_put_back() {
    let page = "<div id=box style='height:200px;overflow:auto'><div id=rows style='height:2000px;position:relative'></div></div>
        <script>
        (box.onscroll = () => rows.innerHTML = Array.from({ length: 11 }, (_, at) => at + Math.floor(box.scrollTop / 20))
          .filter((row) => row < 100)
          .map((row) => `<button style='position:absolute;height:20px;top:${row * 20}px' onclick='document.title = ${row}'>Row ${row}.</button>`)
          .join(''))();
        </script>";
    let bench = Bench::start().await;
    bench.passes(page, json!([click("Row 80."), titled("80"), click("Row 3."), titled("3")])).await;
    let session = bench.session().await;
    bench.run_in(&session, json!([crate::bench::goto("/")])).await.passed(page);
    bench.fails_in(&session, click("Row 200.")).await.says("no visible element matches");
    bench.run_in(&session, json!([sees("Row 0.")])).await.passed(page);
}

#[tokio::test]
async fn an_area_of_an_image_map_is_seen_and_clicked() {
    let page = "<div style=height:1200px></div><img usemap=#plan width=200 height=200
        src=\"data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='200' height='200'/%3E\"><map name=plan>
        <area alt=Hall href=#hall shape=circle coords=150,40,20>
        <area alt=Wing href=#wing shape=poly coords='0,0 20,0 20,180 200,180 200,200 0,200'></map>";
    let link = |name| json!({ "role": "link", "name": name });
    let visit = |name| json!({ "action": "click", "target": link(name) });
    let at = |place| json!({ "type": "url_contains", "value": place });
    let shown = json!({ "type": "element_visible", "target": link("Hall") });
    check(page, json!([shown, visit("Hall"), at("#hall"), visit("Wing"), at("#wing")])).await;
}

#[tokio::test]
async fn back_leaves_a_page_or_a_route_but_never_the_site() {
    let bench = Bench::start().await;
    bench.serve("/next", "<title>Next</title>");
    let page = "<title>First</title><a href=/next>Onward</a>
        <button onclick=\"history.pushState(0, '', '/route'); document.title = 'Route'\">Route</button>
        <script>onpopstate = () => document.title = 'Popped'</script>";
    let back = json!({ "action": "back" });
    let list = json!([
        click("Onward"),
        titled("Next"),
        back,
        titled("First"),
        click("Route"),
        back,
        titled("Popped"),
        back
    ]);
    bench.fails(page, list).await.says("could not go back: there is no earlier page");
}

#[tokio::test]
async fn a_download_is_in_the_log_of_the_click_that_asked_for_it() {
    let page = "<button onclick=\"setTimeout(() => location = '/download', 200)\">Export</button>";
    let run = check(page, json!([click("Export"), { "action": "settle" }])).await;
    assert_eq!(run.steps[1].log.last().unwrap(), "offered the download \"orders.csv\"");
}

#[tokio::test]
async fn a_failure_says_what_its_target_does_hold_and_what_its_templates_stood_for() {
    let page = "<b id=wanted>Closed</b><p class=status>New</p>";
    let capture = json!({ "action": "capture", "name": "state", "target": { "css": "b" } });
    let status = json!({ "type": "element_visible", "target": { "css": ".status", "text": "${vars.state}" } });
    let mut bench = Bench::start().await;
    bench.set("timeoutMs", json!(3000));
    let run = bench.run(page, json!([capture, status])).await;
    run.says("but it holds \"New\"");
    assert_eq!(run.steps[2].log, ["${vars.state} is \"Closed\""]);
}

#[tokio::test]
async fn a_failure_says_what_the_place_holds_where_its_target_should_be() {
    let page = "<ol><li><a href=/1>Lima</a><li><a href=/2>Oslo</a></ol>";
    let first = json!({ "role": "link", "name": "Oslo", "within": { "css": "li", "nth": 0 } });
    let mut bench = Bench::start().await;
    bench.set("timeoutMs", json!(3000));
    let run = bench.run(page, json!([{ "type": "element_visible", "target": first }])).await;
    run.says("in that place, which holds \"Lima\"");
}

#[tokio::test]
async fn a_click_waits_for_a_handler_that_is_attached_a_moment_after_its_button() {
    let later = "const arm = (button) => setTimeout(() => button.onclick = () => out.textContent = 'Saved', 450);
        document.addEventListener('click', () => {})";
    let at_load =
        format!("<button id=b>Save</button><p id=out></p><script>{later}; arm(b)</script>");
    check(&at_load, json!([click("Save"), sees("Saved")])).await;
    let in_a_dialog = format!(
        "<button onclick=\"box.innerHTML = '<button><b>Save</b></button>'; arm(box.firstChild)\">Open</button>
        <div id=box></div><p id=out></p><script>{later}</script>"
    );
    check(&in_a_dialog, json!([click("Open"), click("Save"), sees("Saved")])).await;
}

#[tokio::test]
async fn a_right_click_on_a_cell_goes_beside_its_link() {
    let page =
        "<table><tr oncontextmenu=\"out.textContent = event.target.localName; return false\">
        <td style='padding: 0 8px'><a href=/away>A long subject</a></table><p id=out></p>";
    let cell = json!({ "action": "right_click", "target": { "role": "cell" } });
    check(page, json!([cell, sees("td")])).await;
}
