//! A page is waited for as long as there is a sign of work, and no longer.

use serde_json::json;

use crate::bench::{Bench, click, lacks, sees};

/// Each calls `fail` a moment later, through no timer that settling waits for and no request.
const LATE_WAYS: [&str; 10] = [
    "again(next => setTimeout(next, 5))",
    "again(next => requestAnimationFrame(next))",
    "{ let turns = 0; const id = setInterval(() => ++turns == 4 && (clearInterval(id), fail()), 10) }",
    "out.animate({ opacity: [1, 0.9] }, 45).finished.then(fail)",
    "{ out.ontransitionend = fail; out.style = 'transition: opacity 45ms; opacity: 0.9' }",
    "{ worker.onmessage = fail; worker.postMessage(40) }",
    "{ new ResizeObserver(() => again(next => setTimeout(next, 5))).observe(out) }",
    "{ const { port1, port2 } = new MessageChannel(); port2.onmessage = () => again(next => setTimeout(next, 5)); port1.postMessage(1) }",
    "{ let left = 6; worker.onmessage = () => --left ? out.append(document.createElement('b')) : fail(); for (let at = 1; at <= 6; at++) worker.postMessage(at * 40) }",
    "host.shadowRoot.firstChild.animate({ opacity: [1, 0.9] }, 45).finished.then(fail)",
];

#[tokio::test]
async fn work_that_no_request_shows_is_still_waited_for() {
    let bench = Bench::start().await;
    bench.serve("/worker.js", "onmessage = ({ data }) => setTimeout(() => postMessage(0), data)");
    for way in LATE_WAYS {
        assert_is_waited_for(&bench, &late_page(way), way).await;
    }
}

/// A page that says "Failed" some time after a click, and "late" if it was quiet for long meanwhile. That happens
/// on a busy machine, and then the failure need not be seen.
fn late_page(way: &str) -> String {
    format!(
        "<button id=go>Save</button><p id=out>Ready</p><div id=host></div><script>
        host.attachShadow({{ mode: 'open' }}).innerHTML = '<b>Part</b>';
        var worker = new Worker('/worker.js'), last = 0, longest = 0;
        var tick = () => (longest = Math.max(longest, performance.now() - last), last = performance.now());
        new MutationObserver(tick).observe(out, {{ childList: true }});
        var fail = () => (tick(), out.textContent = `Failed ${{longest < 90 ? 'soon' : 'late'}}`);
        var again = (later, left = 3) => later(() => left ? again(later, left - 1) : fail());
        go.onclick = () => {{ last = performance.now(); {way} }};
        </script>"
    )
}

async fn assert_is_waited_for(bench: &Bench, page: &str, case: &str) {
    let read = |name| json!({ "action": "capture", "name": name, "target": { "css": "#out" } });
    let settle = json!({ "action": "settle" });
    let steps = json!([settle, click("Save"), read("seen"), sees("Failed"), read("last")]);
    let run = bench.passes(page, steps).await;
    let [seen, last] = ["seen", "last"].map(|name| run.values.variable(name));
    assert!(seen == last || last == Some("Failed late".into()), "{case}: {seen:?}");
}

#[tokio::test]
async fn a_page_whose_work_cannot_be_followed_is_not_taken_for_idle() {
    let bench = Bench::start().await;
    bench.serve("/worker.js", "");
    let page = late_page("again(next => setTimeout(next, 12))");
    bench.serve("/inner", &page);
    let framed = "<div id=host></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<iframe src=/inner></iframe>'</script>";
    assert_is_waited_for(&bench, framed, "a frame in a shadow root").await;
    let text = json!(page).to_string().replace("</", "<\\/");
    let rewritten = format!(
        "<script>onload = () => {{ document.open(); document.write({text}); document.close() }}</script>"
    );
    assert_is_waited_for(&bench, &rewritten, "document.open").await;
}

#[tokio::test]
async fn a_message_between_windows_keeps_its_sender() {
    let bench = Bench::start().await;
    bench.serve("/inner", "<script>parent.postMessage('hello', '*')</script>");
    let page = "<p id=out></p><script>onmessage = ({ source }) => out.textContent = source === frames[0] ? 'From the frame' : 'From nowhere'</script><iframe src=/inner></iframe>";
    bench.passes(page, json!([sees("From the frame")])).await;
}

#[tokio::test]
async fn a_click_waits_for_what_the_arrival_of_the_mouse_begins() {
    let bench = Bench::start().await;
    for later in ["requestAnimationFrame", "setTimeout"] {
        let item = |name| {
            format!(
                "<button onmouseenter=\"{later}(() => active = '{name}')\" onclick=\"out.append(active)\">Pick {name}</button>"
            )
        };
        let items = String::from_iter(["a", "b", "c", "d"].map(item));
        let page = format!("<script>var active = '-'</script>{items}<p id=out>Chose </p>");
        let clicks = ["a", "b", "c", "d"].map(|name| click(&format!("Pick {name}")));
        bench.passes(&page, json!([&clicks[..], &[sees("Chose abcd")]].concat())).await;
    }
}

#[tokio::test]
async fn an_element_that_something_may_move_gets_a_frame_before_its_click() {
    let bench = Bench::start().await;
    let page = "<button onclick=\"box.style.height = '10px'\">Grow</button><div id=box></div>
        <button id=far style='position: absolute; top: 100px' onclick=\"out.textContent = 'Hit at ' + far.offsetTop\">Go</button>
        <p id=out></p><script>
        new ResizeObserver(() => far.style.top = 100 + box.offsetHeight * 20 + 'px').observe(box);
        </script>";
    bench
        .passes(page, json!([click("Grow"), click("Go"), sees("Hit at 300"), lacks("Hit at 100")]))
        .await;
}

#[tokio::test]
async fn a_click_on_a_still_page_comes_with_the_mouse_and_not_through_what_that_shows() {
    let bench = Bench::start().await;
    let page = "<button>Start</button><p id=out></p>
        <button onmouseenter=\"out.append('entered ')\" onclick=\"out.append('clicked')\">Plain</button>
        <button onmouseenter=\"this.onmouseenter = null; trap.hidden = false\" onclick=\"out.append(' again')\">Shy</button>
        <div id=trap hidden style='position: fixed; inset: 0' onclick=\"out.append(' trapped')\"
          onmouseenter='setTimeout(() => this.hidden = true, 200)'></div>";
    let steps = json!([
        click("Start"),
        click("Plain"),
        click("Shy"),
        sees("entered clicked again"),
        lacks("trapped")
    ]);
    bench.passes(page, steps).await;
}
