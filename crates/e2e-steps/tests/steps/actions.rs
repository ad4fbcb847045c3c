//! Clicks, hovers and keys, and what they wait for.

use serde_json::json;

use crate::bench::{Bench, check, click, lacks, sees, titled};

/// Writes each click into the title, so that a wrong or second click shows.
const RECORDER: &str = "<script>addEventListener('click', e => document.title += `[${e.target.textContent}]`)</script>";

async fn saves_once(cases: &[&str]) {
    let bench = Bench::start().await;
    for page in cases {
        let list = json!([click("Save"), lacks("Nothing"), titled("[Save]")]);
        bench.passes(&format!("{RECORDER}{page}"), list).await;
    }
}

#[tokio::test]
async fn input_is_trusted() {
    let page = "<button>Save</button><input aria-label=Name><p id=out></p><script>
        for (const type of ['mouseover', 'pointerdown', 'click', 'input', 'keydown'])
          addEventListener(type, e => out.append(`${type} ${e.isTrusted}. `))</script>";
    let list = json!([
        click("Save"),
        { "action": "fill", "target": { "label": "Name" }, "value": "Ada" },
        { "action": "press", "key": "Enter" },
        [sees("mouseover true"), sees("pointerdown true. click true"), sees("input true. keydown true")],
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn a_click_waits_until_its_element_is_there_visible_and_enabled() {
    saves_once(&[
        "<body><script>setTimeout(() => document.body.innerHTML = '<button>Save</button>', 300)</script>",
        "<button id=b hidden>Save</button><script>setTimeout(() => b.hidden = false, 300)</script>",
        "<fieldset id=f disabled><button>Save</button></fieldset><script>setTimeout(() => f.disabled = false, 300)</script>",
        "<button id=b aria-disabled=true onclick='if (b.ariaDisabled) event.stopPropagation()'>Save</button>
         <script>setTimeout(() => b.ariaDisabled = null, 300)</script>",
    ])
    .await;
}

#[tokio::test]
async fn a_click_waits_until_its_element_is_still_and_uncovered() {
    saves_once(&[
        "<button>Save</button><div id=veil style='position:fixed;inset:0'>Veil</div><script>setTimeout(() => veil.remove(), 400)</script>",
        "<style>@keyframes slide { from { translate: 600px } }</style>
         <button style='animation: slide .5s' onclick='if (this.getAnimations().length) event.stopPropagation()'>Save</button>",
        "<button id=b style='position:absolute' onclick='if (x < 200) event.stopPropagation()'>Save</button>
         <script>let x = 0; (function move() { b.style.left = (x += 10) + 'px'; if (x < 200) requestAnimationFrame(move) })()</script>",
        "<style>@keyframes glow { to { color: red } }</style><button style='animation: glow 1s infinite'>Save</button>",
    ])
    .await;
}

#[tokio::test]
async fn a_click_scrolls_to_its_element_and_out_from_under_bars() {
    saves_once(&[
        "<style>html { scroll-behavior: smooth }</style><button style='margin: 3000px'>Save</button>",
        "<div style='margin-top:2000px;height:100px;width:200px;overflow:auto'><button style='margin:900px'>Save</button></div>",
        "<div style='position:fixed;inset:0 0 30% 0;z-index:1'>Bar</div><button style='margin:2000px 0'>Save</button>",
        "<div style='position:fixed;inset:30% 0 0 0;z-index:1'>Bar</div><button style='margin:2000px 0'>Save</button>",
        "<button style='height:3000px'>Save</button>",
    ])
    .await;
}

#[tokio::test]
async fn a_button_under_the_copy_of_its_fixed_column_is_clicked_in_the_same_row_of_that_copy() {
    let table = |cells: &str| {
        let row = |name| {
            format!("<tr data-name={name}>{}<td><button>Save</button>", cells.replace("NAME", name))
        };
        format!("<table>{}{}</table>", row("Ash"), row("Elm"))
    };
    let page = format!(
        "<div style='position:relative;width:200px' onclick='document.title = event.target.closest(`tr`).dataset.name'>
        {}<div class=fixed-right style='position:absolute;inset:0;background:white'>{}</div></div>",
        table("<td>NAME"),
        table("")
    );
    let button = json!({ "role": "button", "within": { "role": "row", "text": "Elm" } });
    check(&page, json!([{ "action": "click", "target": button }, titled("Elm")])).await;
}

#[tokio::test]
async fn a_redrawn_element_is_found_again_and_clicked_once() {
    saves_once(&[
        "<div id=box><button onmouseover=\"box.innerHTML = '<button>Save</button>'\">Save</button></div>",
        "<div id=box><button onclick=\"box.innerHTML = '<button>Save</button>'\">Save</button></div>",
        "<div id=box></div><script>let n = 0; const timer = setInterval(() => {
           box.innerHTML = `<button ${++n < 20 ? 'disabled' : ''}>Save</button>`; if (n == 20) clearInterval(timer) }, 20)</script>",
    ])
    .await;
}

#[tokio::test]
async fn an_element_that_never_becomes_ready_is_reported_with_the_obstacle() {
    let page = "<button disabled>Disabled</button> <button hidden>Hidden</button>
        <div style='position:relative'><button>Covered</button><div id=veil style='position:absolute;inset:0'></div></div>
        <button style='position:absolute;left:-500px'>Outside</button>
        <style>@keyframes slide { to { translate: 600px } }</style><button style='animation: slide 600s'>Moving</button>
        <input aria-label=Locked readonly><input aria-label=Off disabled>";
    let list = json!([
        click("Disabled"), click("Hidden"), click("Covered"), click("Outside"), click("Moving"),
        { "action": "fill", "target": { "label": "Locked" }, "value": "x" },
        { "action": "press", "target": { "label": "Off" }, "key": "x" },
        { "action": "press", "key": "Entre" },
        { "action": "hover", "target": { "role": "button", "name": "Coverd" } },
    ]);
    insta::assert_snapshot!(Bench::start().await.failures(page, list).await);
}

#[tokio::test]
async fn a_step_logs_what_it_waited_for() {
    let page = "<button id=save disabled>Save</button><script>setTimeout(() => save.disabled = false, 3000)</script>";
    let run = check(page, json!([click("Save")])).await;
    assert!(run.log().contains("waiting: the element is disabled"), "{}", run.log());
}

#[tokio::test]
async fn hovering_opens_menus_and_shows_transparent_buttons() {
    let page = format!(
        "{RECORDER}<style>nav:not(:hover) a {{ display: none }} p:not(:hover) button {{ opacity: 0 }}</style>
         <nav><span>Account</span> <a>Profile</a></nav><p>Row <button>Edit</button>"
    );
    let hover = json!({ "action": "hover", "target": { "text": "Account" } });
    check(&page, json!([hover, click("Profile"), click("Edit"), titled("[Profile][Edit]")])).await;
}

#[tokio::test]
async fn keys_edit_move_the_focus_and_submit() {
    let list = json!([
        { "action": "press", "target": { "label": "A" }, "key": "Control+A" },
        { "action": "press", "key": "x" },
        { "action": "press", "key": "Tab" },
        { "action": "press", "key": "Shift+y" },
        { "action": "press", "key": "Enter" },
        { "type": "url_equals", "value": "/found?a=x&b=Y" },
    ]);
    let page = "<form action=/found><input name=a aria-label=A value=old><input name=b><button>Go</button></form>";
    check(page, list).await;
}

#[tokio::test]
async fn a_key_for_an_element_that_takes_no_focus_does_not_go_to_another_field() {
    let list = json!([
        { "action": "fill", "target": { "label": "Name" }, "value": "Ada" },
        { "action": "press", "target": { "text": "Note" }, "key": "x" },
        { "type": "element_value", "target": { "label": "Name" }, "value": "Ada" },
    ]);
    check("<input aria-label=Name><p>Note</p>", list).await;
}

#[tokio::test]
async fn dialogs_are_answered_as_the_step_says_and_dismissed_when_read_only() {
    let page = r#"<button onclick="alert('Hello'); document.title = 'alerted'">Alert</button>
        <button onclick="document.title = confirm('Sure?')">Confirm</button>
        <button onclick="document.title = prompt('Name?', 'usual')">Prompt</button>
        <a href=/next onclick="onbeforeunload = e => e.preventDefault()">Leave</a>"#;
    let mut bench = Bench::start().await;
    let list = json!([
        click("Alert"), titled("alerted"),
        click("Confirm"), titled("true"),
        { "action": "click", "target": { "text": "Confirm" }, "dialog": "dismiss" }, titled("false"),
        click("Prompt"), titled("usual"),
        { "action": "click", "target": { "text": "Prompt" }, "promptText": "张三" }, titled("张三"),
        click("Leave"), { "type": "url_equals", "value": "/next" },
    ]);
    let log = bench.passes(page, list).await.log();
    insta::assert_snapshot!(
        log.lines().filter(|line| line.contains("dialog")).collect::<Vec<_>>().join("\n")
    );
    bench.read_only = true;
    bench
        .passes(page, json!([click("Confirm"), titled("false"), click("Prompt"), titled("null")]))
        .await;
    bench
        .passes(
            "<script>alert('At once'); document.title = 'loaded'</script>",
            json!([titled("loaded")]),
        )
        .await;
}
