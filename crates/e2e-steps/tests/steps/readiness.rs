//! What absence waits for, and what it does not.

use serde_json::json;

use crate::bench::{Bench, check, click, lacks, sees, titled};

/// Each script shows an error some time after the click. Its absence must not pass meanwhile.
async fn the_error_is_noticed(scripts: &[&str]) {
    let mut bench = Bench::start().await;
    bench.hurried = true;
    for script in scripts {
        let page = format!(
            "<button id=b>Save</button><p id=out></p><script>const fail = () => out.innerHTML = '<b>Error</b>';
             b.onclick = async () => {{ {script} }}</script>"
        );
        let run = bench.run(&page, json!([click("Save"), lacks("Error")])).await;
        assert!(run.to_string().contains("the text is on the page"), "{script}\n{run}");
    }
}

#[tokio::test]
async fn absence_waits_for_requests_in_flight() {
    the_error_is_noticed(&[
        "await fetch('/x?delay=700'); fail()",
        "const x = new XMLHttpRequest(); x.open('POST', '/x?delay=700'); x.onload = fail; x.send()",
        "for (let n = 0; n < 5; n++) await (await fetch(`/orders/900000000${n}?delay=150`)).text(); fail()",
    ])
    .await;
}

#[tokio::test]
async fn absence_waits_for_a_body_that_arrives_slowly() {
    the_error_is_noticed(&[
        "await (await fetch('/trickle?cache=no-cache')).text(); fail()",
        "await (await fetch('/trickle?cache=no-store')).text(); fail()",
        "await (await fetch('/trickle?cache=no-store&first=x')).text(); fail()",
        "await (await fetch('/trickle?cache=no-store')).body.getReader().read(); fail()",
    ])
    .await;
}

#[tokio::test]
async fn absence_waits_for_a_late_render_a_debounce_and_a_spinner() {
    the_error_is_noticed(&[
        "setTimeout(fail, 400)",
        "setTimeout(() => fetch('/x?delay=300').then(fail), 300)",
        "out.innerHTML = '<span aria-busy=true>…</span>'; setTimeout(fail, 800)",
        "out.innerHTML = '加载中…'; setTimeout(fail, 800)",
    ])
    .await;
}

#[tokio::test]
async fn a_page_settles_despite_what_never_ends() {
    let mut bench = Bench::start().await;
    bench.set("backgroundRequests", json!(["/never"]));
    for script in [
        "setInterval(() => fetch('/poll?t=' + Date.now()).then(r => r.text()).then(show), 40)",
        "setInterval(() => fetch('/poll').then(show), 600)",
        "(async () => { for (;;) show(await (await fetch('/poll?delay=200')).text()) })()",
        "fetch('/never'); show()",
        "new WebSocket(`ws://${location.host}/socket`).onmessage = show",
        "new EventSource('/events').onmessage = show",
        "fetch('/events').then(r => r.body.getReader().read()).then(show)",
        "(function tick() { out.textContent = 'Live ' + Date.now(); setTimeout(tick, 50) })()",
        "setInterval(() => out.innerHTML = `<b>Live ${Date.now()}</b>`, 30)",
        "fetch('/unread?cache=no-store').then(show)",
        "fetch('/unread').then(show)",
    ] {
        let page = format!(
            "<p id=out></p><script>const show = () => out.textContent = 'Live'; {script}</script>"
        );
        let run = bench.passes(&page, json!([sees("Live"), lacks("Error")])).await;
        assert_eq!(run.warnings, [""; 0], "{script}");
    }
}

#[tokio::test]
async fn an_unlisted_long_poll_fails_absence_by_name_and_only_warns_the_health_check() {
    let mut bench = Bench::start().await;
    let page = "<p id=out></p><script>fetch('/never'); fetch('/x').then(() => out.append('Ready'))</script>";
    bench
        .fails(page, json!([sees("Ready"), lacks("Error")]))
        .await
        .says("still busy with GET http://127.0.0.1/never");
    bench.set("timeoutMs", json!(1000));
    bench
        .passes(page, json!([]))
        .await
        .says("warning: the page never settled: it was still busy with GET http://127.0.0.1/never");
}

#[tokio::test]
async fn presence_waits_for_a_late_render_and_absence_for_a_toast_to_go() {
    let page = "<p id=out></p><script>setTimeout(() => out.append('Saved'), 600); </script>
        <button onclick='setTimeout(() => out.remove(), 700)'>Hide</button>";
    check(page, json!([sees("Saved"), click("Hide"), lacks("Saved")])).await;
}

#[tokio::test]
async fn a_click_waits_for_the_script_that_handles_it() {
    let bench = Bench::start().await;
    bench.serve("/late.js", "b.onclick = () => b.after('Handled')");
    bench
        .passes(
            "<button id=b>Save</button><script async src=/late.js?delay=1400></script>",
            json!([click("Save"), sees("Handled")]),
        )
        .await;
}

#[tokio::test]
async fn an_action_after_a_change_of_route_waits_for_the_new_routes_view() {
    let bench = Bench::start().await;
    bench.serve("/data.json", "1");
    let view = "`<button onclick=\"this.after('Shown')\">Details</button>`";
    let page = format!(
        "<a href=/next onclick=\"go(); return false\">Next</a><div id=v></div><script>v.innerHTML = {view};
        async function go() {{ history.pushState(0, '', '/next'); await fetch('/data.json?delay=400'); v.innerHTML = {view}; document.title = 'Drawn' }}</script>"
    );
    let list = json!([click("Next"), click("Details"), titled("Drawn"), sees("Shown")]);
    bench.passes(&page, list).await;
}

#[tokio::test]
async fn a_click_waits_for_a_route_that_comes_late_or_fades_in() {
    let (route, view) = (
        "history.pushState(0, '', '/next')",
        "`<button onclick=\"this.after('Shown')\">Details</button>`",
    );
    let guarded = format!("await fetch('/rights?delay=400'); {route}");
    let fading = format!("{route}; await new Promise((done) => setTimeout(done, 400))");
    for way in [guarded, fading] {
        let page = format!(
            "<a href=/next onclick=\"go(); return false\">Next</a><div id=v></div><script>v.innerHTML = {view};
            async function go() {{ {way}; v.innerHTML = {view}; document.title = 'Drawn' }}</script>"
        );
        check(&page, json!([click("Next"), click("Details"), titled("Drawn"), sees("Shown")]))
            .await;
    }
}

#[tokio::test]
async fn a_pages_first_click_waits_for_the_data_that_would_undo_it() {
    let page = "<div id=app></div><script>
        const draw = () => app.innerHTML = `<button onclick=\"this.after('Form')\">New</button>`;
        draw();
        fetch('/rows?delay=400').then(draw);
        </script>";
    check(page, json!([click("New"), sees("Form")])).await;
}
