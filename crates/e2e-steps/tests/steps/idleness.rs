//! A page is waited for as long as there is a sign of work, and no longer.

use serde_json::json;

use crate::bench::{Bench, click, lacks, sees};

/// Each calls `fail` a moment later, through no timer that settling waits for and no request.
const LATE_WAYS: [&str; 9] = [
    "again(next => setTimeout(next, 5))",
    "again(next => requestAnimationFrame(next))",
    "{ let turns = 0; const id = setInterval(() => ++turns == 4 && (clearInterval(id), fail()), 10) }",
    "out.animate({ opacity: [1, 0.9] }, 45).finished.then(fail)",
    "{ out.ontransitionend = fail; out.style = 'transition: opacity 45ms; opacity: 0.9' }",
    "{ worker.onmessage = fail; worker.postMessage(40) }",
    "{ new ResizeObserver(() => again(next => setTimeout(next, 5))).observe(out) }",
    "{ const { port1, port2 } = new MessageChannel(); port2.onmessage = () => again(next => setTimeout(next, 5)); port1.postMessage(1) }",
    "host.shadowRoot.firstChild.animate({ opacity: [1, 0.9] }, 45).finished.then(fail)",
];

#[tokio::test]
async fn work_that_no_request_shows_is_still_waited_for() {
    let bench = Bench::start().await;
    bench.serve("/worker.js", "onmessage = ({ data }) => setTimeout(() => postMessage(0), data)");
    for way in LATE_WAYS {
        // On a busy machine the work may outlast the quiet tenth of a second, and then need not be seen.
        let page = format!(
            "<button id=go>Save</button><p id=out>Ready</p><div id=host></div><script>
            host.attachShadow({{ mode: 'open' }}).innerHTML = '<b>Part</b>';
            const worker = new Worker('/worker.js');
            const fail = () => out.textContent = `Failed ${{performance.now() - began < 90 ? 'soon' : 'late'}}`;
            const again = (later, left = 3) => later(() => left ? again(later, left - 1) : fail());
            let began;
            go.onclick = () => {{ began = performance.now(); {way} }};
            </script>"
        );
        let settle = json!({ "action": "settle" });
        let read = json!({ "action": "capture", "name": "seen", "target": { "css": "#out" } });
        let steps = json!([settle, click("Save"), read, sees("Failed"), { "action": "capture", "name": "last", "target": { "css": "#out" } }]);
        let run = bench.passes(&page, steps).await;
        let [seen, last] = ["seen", "last"].map(|name| run.values.variable(name));
        assert!(seen == last || last == Some("Failed late".into()), "{way}: {seen:?}");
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
