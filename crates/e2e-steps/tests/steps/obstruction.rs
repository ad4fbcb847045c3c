//! What is drawn but cannot be seen does not satisfy an assertion.

use serde_json::json;

use crate::bench::{Bench, click, lacks, sees};

const OVERLAY: &str = "position:fixed;inset:0;background:#fff";

fn panels(next: &str) -> String {
    format!(
        "<div class=carousel style='width:300px;overflow:hidden'><div id=track style='display:flex;width:600px'>
        <p style='width:300px'>First panel</p><p style='width:300px'>Second panel</p></div></div>
        <button onclick=\"{next}\">Next</button>"
    )
}

#[tokio::test]
async fn covered_cut_off_and_illegible_text_is_not_seen() {
    let bench = Bench::start().await;
    bench.serve("/inner", "<h1>Orders</h1>");
    let pages = [
        format!("<h1>Orders</h1><div id=veil style='{OVERLAY}'></div>"),
        format!("<h1>Orders</h1><div id=veil style='{OVERLAY};pointer-events:none'></div>"),
        format!("<h1 style=margin-top:3000px>Orders</h1><div id=veil style='{OVERLAY}'></div>"),
        format!("<h1>Orders</h1><div id=veil style='{OVERLAY}'>Maintenance <button>Retry</button></div>"),
        format!("<iframe src=/inner></iframe><div id=veil style='{OVERLAY}'></div>"),
        "<main style=position:relative;height:700px><h1>Orders</h1><div id=mask style='position:absolute;inset:-30px;background:linear-gradient(red,blue)'></div></main>".to_owned(),
        "<div id=box style='height:40px;overflow:hidden'><p style=height:60px></p><h1>Orders</h1></div>".to_owned(),
        "<h1 style='transform:translateX(-200%)'>Orders</h1>".to_owned(),
        "<h1 style=color:#fff>Orders</h1>".to_owned(),
        "<div style='background:oklch(0.3 0.1 250)'><h1><b style='color:oklch(0.3 0.1 250)'>Orders</b></h1></div>".to_owned(),
        "<div style='position:absolute;width:400px;height:200px'><h1>Orders</h1></div><div id=top style='position:absolute;width:400px;height:200px;background:#eee'></div>".to_owned(),
        "<h1 style=opacity:0.01>Orders</h1>".to_owned(),
    ];
    let heading = json!({ "type": "element_count", "target": { "role": "heading" }, "min": 1 });
    let mut report = String::new();
    for page in pages {
        let run = bench.fails(&page, json!([[sees("Orders"), heading]])).await;
        assert_eq!(run.failure.as_ref().unwrap().mismatches.len(), 2, "{page}\n{run}");
        report += &format!("{}\n", run.failure.unwrap().mismatches[1].seen);
    }
    insta::assert_snapshot!(report);
}

#[tokio::test]
async fn a_dead_next_button_leaves_the_second_panel_unseen() {
    let mut bench = Bench::start().await;
    bench.hurried = true;
    let run = bench.run(&panels(""), json!([click("Next"), sees("Second panel")])).await;
    run.says("is cut off by div.carousel");
    let works = panels("track.style.transform = 'translateX(-300px)'");
    bench
        .passes(&works, json!([click("Next"), [sees("Second panel"), lacks("First panel")]]))
        .await;
    // Which slide a carousel shows on load is up to its timer.
    bench.passes(&panels(""), json!([sees("Second panel")])).await;
}

#[tokio::test]
async fn an_overlay_proves_nothing_absent() {
    let page = format!("<p>Error</p><div style='{OVERLAY}'></div>");
    Bench::start()
        .await
        .fails(&page, json!([lacks("Error")]))
        .await
        .says("the text is on the page");
}

#[tokio::test]
async fn what_a_person_can_get_to_see_is_seen() {
    let bench = Bench::start().await;
    let wide = "<table style=width:3000px><tr><th style=width:2800px>No.<th>Orders</table>";
    for page in [
        "<h1>Orders</h1><div style='position:fixed;inset:0;background:rgba(0,0,0,.5)'></div>".to_owned(),
        format!("<h1>Orders</h1><div style='{OVERLAY}'>We use cookies <button>Accept all</button></div>"),
        format!("<div style='{OVERLAY};z-index:-1'></div><h1>Orders</h1>"),
        format!("<div style='{OVERLAY}'></div><h1 style='position:relative;margin-top:3000px'>Orders</h1>"),
        format!("<div style='{OVERLAY};z-index:9'></div><dialog id=d>Orders</dialog><script>d.showModal()</script>"),
        "<h1>Orders</h1><header style='position:fixed;inset:0 0 auto;height:90px;background:#fff'></header>".to_owned(),
        "<div style='height:90px;overflow:hidden'><div style='height:90px;overflow:auto'><h1 style=margin-top:900px>Orders</h1></div></div>".to_owned(),
        "<div style='height:20px;overflow:hidden'><h1 style='position:absolute;top:200px'>Orders</h1></div>".to_owned(),
        format!("<div style='width:300px;overflow:hidden'>{wide}</div>"),
        "<div style=position:relative><div style='position:absolute;inset:0;background:#024'></div><h1 style='position:relative;color:#fff'>Orders</h1></div>".to_owned(),
        "<style>h1::before { content: ''; position: absolute; inset: 0; z-index: -1; background: #024 }</style><h1 style='position:relative;color:#fff'>Orders</h1>".to_owned(),
        "<h1 style='color:#fff;background:linear-gradient(red,blue)'>Orders</h1>".to_owned(),
        "<h1 style='color:#fff;text-shadow:0 0 2px #000'>Orders</h1>".to_owned(),
        "<div style='position:fixed;inset:0;display:flex'><main style='flex:1;overflow:auto'><h1>Orders</h1><div style='position:relative;height:2000px;background:#fff'></div></main></div>".to_owned(),
        "<html style=color-scheme:dark><h1>Orders</h1>".to_owned(),
        "<p style=color:#fff>Orders</p><p style=color:#ccc>Orders</p>".to_owned(),
    ] {
        bench.passes(&page, json!([sees("Orders")])).await;
    }
}

#[tokio::test]
async fn a_tooltip_that_the_mouse_has_left_open_does_not_keep_a_click_out() {
    let page = "<div style=margin:99px onmouseenter='tip.hidden=false' onmouseleave='tip.hidden=true'><button>First</button>
        <p id=tip role=tooltip hidden style='position:fixed;inset:200px 0 0;background:#fff'>Help</p></div>
        <button style=margin-top:200px onclick='this.textContent=`Done`'>Second</button>";
    Bench::start().await.passes(page, json!([click("First"), click("Second"), sees("Done")])).await;
}

#[tokio::test]
async fn a_field_takes_keys_under_the_layer_that_a_click_on_it_has_opened() {
    let page = "<h1>Stay</h1><h2>When?</h2><input aria-label=Day autofocus onclick='layer.hidden=false'><div id=layer hidden style='position:fixed;inset:0'></div>";
    let day = json!({ "label": "Day" });
    let fill = json!({ "action": "fill", "target": day, "value": "13" });
    let bench = Bench::start().await;
    bench.passes(page, json!([{ "action": "click", "target": day }, fill])).await;
    bench.fails(&page.replace(" hidden ", " "), json!([fill])).await.says("covered");
}
