//! Text is what a person can see.

use e2e_assert::normalize;
use e2e_browser::PageScript;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::bench::{Bench, check, click, goto, lacks, sees, titled};

#[tokio::test]
async fn spacing_composition_icons_and_label_marks_do_not_count() {
    let page = "<button>确 定</button><p>Cafe\u{301}&nbsp;au\n  lait<p>To<b>tal</b><br>due<p style='text-transform:uppercase'>loud</p>
        <button>\u{e001} Export</button><button><i class=material-icons>delete</i> Remove</button>
        <label>* 用户名：<input></label><label>Mail *: <input></label><div>left</div><div>right</div>";
    let named =
        |name| json!({ "type": "element_visible", "target": { "role": "button", "name": name } });
    let labelled = |label| json!({ "type": "element_visible", "target": { "label": label } });
    let list = json!([[
        named("确定"),
        named("确 定"),
        named("Export"),
        named("Remove"),
        labelled("用户名"),
        labelled("Mail"),
        sees("Café au lait"),
        sees("Total due"),
        sees("loud"),
        sees("LOUD"),
        lacks("café"),
        lacks("delete"),
        lacks("leftright"),
    ]]);
    check(page, list).await;
}

#[tokio::test]
async fn hidden_text_of_every_kind_is_not_seen() {
    let styles = [
        "display:none",
        "visibility:hidden",
        "opacity:0",
        "font-size:0",
        "height:0;overflow:hidden",
        "content-visibility:hidden",
        "color:transparent",
        "text-indent:-9999px",
        "transform:scale(0)",
        "transform:scaleY(0)",
        "scale:0",
        "clip-path:inset(50%)",
        "position:absolute;left:-9999px",
        "position:absolute;top:-9999px",
        "position:absolute;clip:rect(0 0 0 0)",
        "position:absolute;clip:rect(1px,1px,1px,1px)",
        "position:fixed;top:0;left:100%;width:200px",
        "position:absolute;width:1px;height:1px;overflow:hidden",
    ];
    let styled = styles.map(|style| format!("<div style='{style}'>TEXT <b>TEXT</b></div>"));
    let marked = [
        "<p hidden>TEXT</p>",
        "<p hidden=until-found>TEXT</p>",
        "<template>TEXT</template>",
        "<details><summary>More</summary>TEXT<p>TEXT</details>",
        "<dialog>TEXT</dialog>",
        "<div popover>TEXT</div>",
        "<noscript>TEXT</noscript>",
        "<script type=text/plain>TEXT</script>",
        "<!-- TEXT -->",
        "<input type=hidden value='TEXT'>",
        "<select><option>One<option>TEXT</select>",
        "<svg><title>TEXT</title></svg>",
    ];
    let cases: Vec<_> = styled.iter().map(String::as_str).chain(marked).collect();
    let text = |at: usize| format!("case {at} is hidden");
    let page: String = (cases.iter().enumerate())
        .map(|(at, case)| format!("<section>Shown {}</section>", case.replace("TEXT", &text(at))))
        .collect();
    let mut bench = Bench::start().await;
    bench.hurried = true;
    let run = bench
        .run(&page, json!([Vec::from_iter((0..cases.len()).map(|at| lacks(&text(at))))]))
        .await;
    let seen = run.steps[1..]
        .iter()
        .zip(&cases)
        .filter(|(step, _)| step.status != e2e_result::StepStatus::Passed);
    assert_eq!(Vec::from_iter(seen.map(|(_, case)| *case)), [""; 0]);
}

#[tokio::test]
async fn text_that_only_looks_hidden_is_seen() {
    let page = "<div style='visibility:hidden'><p style='visibility:visible'>One</div><div style='display:contents'>Two</div>
        <div style='height:0'>Three</div><div style='height:0;overflow:hidden'><p style='position:fixed;top:200px'>Four</div>
        <h1 style='background:linear-gradient(red,blue);background-clip:text;color:transparent'><b>Five</b></h1>
        <p aria-hidden=true>Six<div style='font-size:0'><span style='font-size:12px'>Seven</span></div>
        <svg><text y=20 style='color:transparent'>Eight</text></svg><input type=submit value=Nine>
        <div id=list style='height:50px;overflow:auto;position:relative'><p style='position:absolute;top:0'>Ten<p style='height:9000px'></div>
        <script>list.scrollTop = 8000</script>";
    let words = ["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"];
    check(page, json!([words.map(sees)])).await;
}

#[tokio::test]
async fn half_a_surrogate_pair_hangs_nothing() {
    let page = r"<button id=b></button><script>b.textContent = document.title = 'Broken \ud83d'; console.error('\ud83d')</script>";
    let bench = Bench::start().await;
    bench.passes(page, json!([click("Broken"), titled("Broken \u{fffd}")])).await;
    bench.fails(page, json!([sees("Broken off")])).await.says("closest: \"Broken \u{fffd}\"");
}

#[tokio::test]
async fn a_page_that_overrides_built_ins_or_forbids_scripts_is_still_tested() {
    let page = "<button onclick='setTimeout(() => document.title = `saved`, 50)'>Save</button><script>
        const refuse = () => { throw new Error('overridden') };
        Element.prototype.getBoundingClientRect = Element.prototype.matches = JSON.stringify = Array.from = refuse;
        Array.prototype.some = Array.prototype.map = Function.prototype.apply = window.getComputedStyle = refuse;
        window.Map = window.Promise = window.Reflect = window.invoke = null</script>";
    let bench = Bench::start().await;
    bench.passes(page, json!([click("Save"), titled("saved"), lacks("Error")])).await;
    bench.serve("/strict", "<a href=#done>Save</a>");
    for policy in ["default-src 'none'; require-trusted-types-for 'script'", "sandbox"] {
        let done = json!({ "type": "url_contains", "value": "#done" });
        bench
            .passes(
                "",
                json!([
                    goto(&format!("/strict?csp={policy}")),
                    click("Save"),
                    done,
                    lacks("Error")
                ]),
            )
            .await;
    }
}

#[tokio::test]
async fn rust_and_the_page_normalise_alike() {
    static SCRIPT: PageScript = PageScript {
        name: "test",
        source: "function normalizeAll(all) { return all.map(normalizeText); }",
    };
    let mut runner = TestRunner::deterministic();
    let mixed = "[ae中文，\u{301}\u{a0}\u{85}\u{3000}\u{200b}\u{feff}\u{e000}\t\n ]{0,10}";
    let mut texts: Vec<String> =
        (0..500).map(|_| mixed.new_tree(&mut runner).unwrap().current()).collect();
    let edges = (0..0x3500)
        .chain(0x4d00..0x4e10)
        .chain(0x9ff0..0xa010)
        .chain(0xdff0..0xe010)
        .chain(0xf8f0..0x1_0000);
    let letters = edges.chain((0x1_6000..0x11_0000).step_by(0x1ff)).filter_map(char::from_u32);
    texts.extend(letters.map(|letter| format!("中 {letter} 文")));
    let bench = Bench::start().await;
    let session = bench.session().await;
    let frame = session.main_frame().await.unwrap();
    let answers: Vec<String> =
        session.call(&frame, &SCRIPT, "normalizeAll", json!([texts])).await.unwrap();
    let differing = texts.iter().zip(answers).filter(|(text, answer)| normalize(text) != *answer);
    assert_eq!(Vec::from_iter(differing.take(10)), []);
}
