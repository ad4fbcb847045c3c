//! Typing key by key, and fields that do not simply take a text.

use serde_json::{Value, json};

use crate::bench::{Bench, check, sees, titled};

fn enter(action: &str, value: &str) -> Value {
    json!({ "action": action, "target": { "label": "Title" }, "value": value })
}

fn holds(value: &str) -> Value {
    json!({ "type": "element_value", "target": { "label": "Title" }, "value": value })
}

#[tokio::test]
async fn typing_adds_to_a_field_with_one_key_for_each_character() {
    let bench = Bench::start().await;
    let page = "<title></title><input aria-label=Title value=old onkeydown='document.title += ` ${event.keyCode}`'>";
    bench.passes(page, json!([enter("type", "a/中"), holds("olda/中"), titled("65 191 0")])).await;
    for field in [
        "<input type=email aria-label=Title value=a@b>",
        "<div contenteditable aria-label=Title>a@b</div>",
    ] {
        bench
            .passes(field, json!([enter("type", ".c"), enter("type", "n"), holds("a@b.cn")]))
            .await;
    }
}

#[tokio::test]
async fn a_shortcut_with_a_sign_has_its_code_and_its_key_code() {
    let page = "<script>onkeydown = (it) => document.title = [it.ctrlKey, it.key, it.code, it.keyCode]</script>";
    check(page, json!([{ "action": "press", "key": "Control+/" }, titled("true,/,Slash,191")]))
        .await;
}

#[tokio::test]
async fn a_fill_reaches_fields_that_need_the_focus_or_real_keys() {
    let bench = Bench::start().await;
    for field in [
        "<input aria-label=Title readonly onfocus=\"this.removeAttribute('readonly')\">",
        "<input aria-label=Title oninput=\"this.value = ''\" onkeypress='this.value += event.key; return false'>",
        "<section aria-label=Title><label>Title <input></label></section>",
        "<div aria-label=Title contenteditable=plaintext-only></div>",
    ] {
        bench.passes(field, json!([enter("fill", "4711"), holds("4711")])).await;
    }
    let search =
        "<input aria-label=Title onkeydown='setTimeout(() => document.title = this.value)'>";
    bench.passes(search, json!([enter("fill", "Lima"), titled("Lima")])).await;
}

#[tokio::test]
async fn a_fill_that_did_not_take_fails_but_a_field_may_respell_its_text_or_hand_it_on() {
    let bench = Bench::start().await;
    let digits = "<input aria-label=Title oninput=\"this.value = this.value.replace(/\\D/g, '')\">";
    bench.fails(digits, json!([enter("fill", "abc")])).await.says("did not take the text");
    bench
        .passes(
            digits,
            json!([enter("fill", "1-2"), holds("12"), enter("fill", "1 2"), holds("12")]),
        )
        .await;
    let scanner =
        "<input aria-label=Title oninput=\"fetch(`/scan?code=${this.value}`); this.value = ''\">";
    let run = bench.passes(scanner, json!([enter("fill", "4711")])).await;
    assert_eq!(run.journal.requests.iter().filter(|it| it.url.path() == "/scan").count(), 1);
    let tags = "<div><b id=out></b><input aria-label=Title oninput=\"out.append(`[${this.value}]`); this.value = ''\"></div>";
    let run = bench.passes(tags, json!([enter("fill", "red,"), sees("[red,]")])).await;
    assert_eq!(run.log(), "");
}
