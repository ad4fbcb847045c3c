//! Frames of every origin, and other tabs.

use serde_json::{Value, json};

use crate::bench::{Bench, click, lacks, sees, titled};

const FORM: &str = "<input aria-label=Name><button style=margin-top:400px onclick=this.after(this.previousSibling.value+event.isTrusted)>Save</button>";

fn use_the_form() -> Value {
    json!([{ "action": "fill", "target": { "label": "Name" }, "value": "Ada" }, click("Save"), sees("Adatrue"), lacks("Error")])
}

#[tokio::test]
async fn steps_reach_into_frames_of_any_origin() {
    let bench = Bench::start().await;
    bench.serve("/form", FORM);
    bench.serve(
        "/outer",
        "<iframe src={site}/form style='margin:30px;border:9px solid;padding:7px'></iframe>",
    );
    for page in [
        "<iframe src=/form></iframe>",
        "<iframe src={other}/form></iframe>",
        "<iframe src={other}/outer width=500 height=300></iframe>",
        "<iframe src=/form style='margin-top:3000px;scale:.6'></iframe>",
        "<iframe src={other}/form style='margin-top:3000px'></iframe>",
        "<iframe src=/form sandbox=allow-scripts></iframe>",
        &format!("<iframe srcdoc='{FORM}'></iframe>"),
        &format!("<iframe sandbox=allow-scripts srcdoc='{FORM}'></iframe>"),
        &format!(
            "<iframe id=f></iframe><script>f.contentDocument.write('{FORM}'); f.contentDocument.close()</script>"
        ),
        "<frameset cols=50%,50%><frame src=/empty><frame src=/form></frameset>",
    ] {
        bench.passes(page, use_the_form()).await;
    }
}

#[tokio::test]
async fn a_frame_that_allows_no_scripts_takes_input() {
    let bench = Bench::start().await;
    bench.serve("/inner", "<details><summary>More</summary>Inside</details>");
    bench
        .passes("<iframe sandbox src=/inner></iframe>", json!([click("More"), sees("Inside")]))
        .await;
}

#[tokio::test]
async fn a_frame_is_followed_from_one_site_to_another_and_back() {
    let bench = Bench::start().await;
    bench.serve("/first", "<a href={other}/second>Away</a>");
    bench.serve("/second", "<a href={site}/third?delay=300>Back</a>");
    bench.serve("/third", "Home again");
    bench
        .passes(
            "<iframe src=/first></iframe>",
            json!([click("Away"), click("Back"), sees("Home again")]),
        )
        .await;
}

#[tokio::test]
async fn frames_that_are_hidden_or_have_no_document_show_nothing_and_hold_nothing_up() {
    let mut bench = Bench::start().await;
    bench.set("backgroundRequests", json!(["/never"]));
    bench.serve("/inner", "Inside");
    let page = "<button>Save</button><iframe src=/inner hidden></iframe><iframe src={other}/inner style='visibility:hidden'></iframe>
        <iframe src=/inner width=0 height=0 style=border:0></iframe><iframe sandbox></iframe><iframe src=/never></iframe>
        <iframe src={other}/broken></iframe><iframe src=/empty?status=204></iframe><iframe loading=lazy src=/empty style='margin-top:20000px'></iframe>";
    bench.passes(page, json!([click("Save"), lacks("Inside")])).await;
}

#[tokio::test]
async fn within_chooses_a_frame_and_a_covered_frame_is_not_clicked() {
    let bench = Bench::start().await;
    bench.serve("/inner", "<button onclick='this.after(location.hostname)'>Save</button>");
    let page = "<iframe title=Own src=/inner></iframe><section aria-label=Partner><iframe src={other}/inner></iframe></section>";
    let save =
        |within| json!({ "action": "click", "target": { "role": "button", "within": within } });
    let list = json!([
        { "type": "element_count", "target": { "role": "button" }, "equals": 2 },
        save(json!({ "role": "region" })), sees("localhost"), lacks("127.0.0.1"),
        save(json!({ "css": "iframe[title=Own]" })), sees("127.0.0.1"),
    ]);
    bench.passes(page, list).await;
    let veiled =
        "<iframe src={other}/inner></iframe><div id=veil style='position:fixed;inset:0'></div>";
    bench.fails(veiled, json!([sees("Save"), click("Save")])).await.says("covered by div#veil");
}

#[tokio::test]
async fn a_test_goes_on_in_the_tab_that_it_opens_and_returns_when_that_closes() {
    let bench = Bench::start().await;
    bench.serve("/tab", "<title>Tab</title><button onclick='window.close()'>Close</button>");
    for opener in [
        "<a href=/tab target=_blank>Open</a>",
        "<a href={other}/tab?delay=300 target=_blank>Open</a>",
        "<button onclick='window.open(`/tab`, `w`, `width=300,height=300`)'>Open</button>",
        "<button onclick='fetch(`/?delay=200`).then(() => window.open(`/tab`))'>Open</button>",
        "<button onclick='const w = window.open(); setTimeout(() => w.location = `/tab`, 200)'>Open</button>",
    ] {
        let list = json!([click("Open"), titled("Tab"), click("Close"), titled("Home")]);
        bench.passes(&format!("<title>Home</title>{opener}"), list).await;
    }
}

#[tokio::test]
async fn a_tab_that_opens_unasked_or_only_downloads_is_not_followed() {
    let bench = Bench::start().await;
    bench
        .passes(
            "<title>Home</title><script>window.open('/advert')</script>",
            json!([lacks("Error"), titled("Home")]),
        )
        .await;
    let page = "<title>Home</title><a href=/download target=_blank>Export</a>";
    let run = bench.passes(page, json!([click("Export"), titled("Home")])).await;
    assert_eq!(run.journal.downloads, ["orders.csv"]);
}

#[tokio::test]
async fn the_faults_of_a_new_tab_count() {
    let bench = Bench::start().await;
    bench.serve("/tab", "<script>throw new Error('in the tab')</script>");
    bench
        .run("<a href=/tab target=_blank>Open</a>", json!([click("Open")]))
        .await
        .says("Health: uncaught Error: in the tab");
    for opener in [
        "<a href=/x?status=500 target=_blank>Open</a>",
        "<button onclick='window.open(`/x?status=500`)'>Open</button>",
    ] {
        bench
            .run(opener, json!([click("Open")]))
            .await
            .says("Health: GET http://127.0.0.1/x?status=500 answered 500");
    }
}
