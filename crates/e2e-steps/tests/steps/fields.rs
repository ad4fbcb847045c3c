//! Filling, selecting, ticking and uploading; templates and captured values.

use serde_json::{Value, json};

use crate::bench::{Bench, PASSWORD, check, click, sees, titled};

fn on(action: &str, label: &str) -> Value {
    json!({ "action": action, "target": { "label": label } })
}

fn set(action: &str, label: &str, value: &str) -> Value {
    json!({ "action": action, "target": { "label": label }, "value": value })
}

fn holds(label: &str, value: &str) -> Value {
    json!({ "type": "element_value", "target": { "label": label }, "value": value })
}

fn ticked(label: &str, checked: bool) -> Value {
    json!({ "type": "element_state", "target": { "label": label }, "checked": checked })
}

#[tokio::test]
async fn fill_replaces_the_content_of_every_kind_of_field() {
    let page = "<label>Text <input value=old></label> <label>Area <textarea>old</textarea></label>
        <label for=n>Number</label><input id=n type=number value=1> <input type=email aria-label=Mail value=a@b.test>
        <div contenteditable aria-label=Rich><p>old <b>words</b></p></div>
        <input type=date aria-label=Day onchange='document.title = this.value'> <input type=time aria-label=Time>
        <div><label>Loose</label><div><input></div></div>";
    let cases = [
        ("Text", "张三 \"😀\" </script>"),
        ("Text", ""),
        ("Area", "one\ntwo"),
        ("Number", "4.5"),
        ("Mail", "c@d.test"),
        ("Rich", "new"),
        ("Rich", ""),
        ("Day", "2031-02-03"),
        ("Time", "09:30"),
        ("Loose", "found"),
    ];
    let steps =
        cases.iter().flat_map(|(label, value)| [set("fill", label, value), holds(label, value)]);
    check(page, steps.chain([titled("2031-02-03")]).collect()).await;
}

#[tokio::test]
async fn select_takes_an_option_by_text_or_value_and_waits_for_it() {
    let page = "<label>City <select id=city onchange='document.title = this.value'><option>None<option value=l>Lima<option value=o>Oslo</select></label>
        <select multiple aria-label=Tags><option>a<option>b<option>c</select>
        <script>setTimeout(() => city.add(new Option('北京', 'b')), 600)</script>";
    let list = json!([
        set("select", "City", "北京"),
        titled("b"),
        set("select", "City", "Lima"),
        titled("l"),
        set("select", "City", "o"),
        holds("City", "Oslo"),
        holds("City", "o"),
        set("select", "Tags", "a"),
        set("select", "Tags", "c"),
        holds("Tags", "a, c"),
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn select_opens_a_custom_box_and_clicks_its_option() {
    let bench = Bench::start().await;
    for role in ["role=option", ""] {
        let page = format!(
            "<div role=combobox aria-label=City onclick='setTimeout(() => list.hidden = !list.hidden, 200)'>Choose</div>
             <ul id=list hidden onclick='document.title = event.target.textContent'>
             <li {role}>Lima (old)<li {role}>北 京<li {role}>Lima</ul>"
        );
        for (wanted, title) in [("Lima", "Lima"), ("北 京", "北京")] {
            bench.passes(&page, json!([set("select", "City", wanted), titled(title)])).await;
        }
    }
}

#[tokio::test]
async fn a_drawn_multiple_choice_keeps_its_choices_shows_them_and_closes() {
    let page = "<div><label>Hosts</label><div class=ui-select onclick='menu.hidden = !menu.hidden'><span id=tags></span>
          <input id=box readonly onkeydown='menu.hidden = true'></div></div>
        <ul id=menu hidden class=is-multiple style='position:absolute;margin:0;background:#fff;width:300px'><li>one<li>two<li>three</ul>
        <button onclick='document.title = `Saved`'>Save</button>
        <script>menu.onclick = ({target: {textContent}}) => {
          const old = [...tags.children].find((tag) => tag.textContent == textContent);
          old ? old.remove() : tags.append(Object.assign(document.createElement('b'), {textContent}));
          box.focus();
        }</script>";
    let choose = |value| set("select", "Hosts", value);
    let steps = json!([
        choose("one"),
        choose("three"),
        choose("one"),
        holds("Hosts", "one, three"),
        click("Save"),
        titled("Saved")
    ]);
    check(page, steps).await;
}

#[tokio::test]
async fn select_scrolls_a_long_list_searches_a_partial_one_and_names_what_it_saw() {
    let page = "<div class=ui-select><input id=box role=combobox aria-label=Author onclick='menu.hidden = false; draw()' oninput='draw()'></div>
        <div id=menu hidden style='height:100px;overflow:hidden' onscroll='draw()' onclick='document.title = event.target.textContent'>
        <div id=rows style='height:400px;box-sizing:border-box'></div></div>
        <script>function draw() {
          const first = Math.floor(menu.scrollTop / 20), all = Array.from({length: 99}, (_, at) => `Writer ${at}`);
          rows.style.paddingTop = `${first * 20}px`;
          rows.innerHTML = all.filter((name) => name.includes(box.value)).slice(0, 20).slice(box.value ? 0 : first).slice(0, 5)
            .map((name) => `<div role=option style='height:20px'>${name}</div>`).join('');
        }</script>";
    let bench = Bench::start().await;
    bench
        .passes(
            page,
            json!([set("select", "Author", "Writer 17"), titled("Writer 17"), holds("Author", "")]),
        )
        .await;
    bench.passes(page, json!([set("select", "Author", "Writer 70"), titled("Writer 70")])).await;
    let failure = bench.failures(page, json!([set("select", "Author", "Nobody")])).await;
    assert!(failure.contains(r#"only ["Writer 0","Writer 1""#), "{failure}");
}

#[tokio::test]
async fn a_drawn_switch_has_its_label_and_is_off_when_it_says_nothing() {
    let page = "<div><label for=none>认证</label><div><div role=switch onclick='this.ariaChecked = this.ariaChecked ? null : true'>
        <input type=checkbox style='position:absolute;width:0;height:0;opacity:0'><span style='display:block;height:20px'></span></div></div></div>";
    let by_name = json!({ "action": "uncheck", "target": { "role": "switch", "name": "认证" } });
    let (off, label) = (ticked("认证", false), "认证");
    check(page, json!([off, on("check", label), ticked(label, true), by_name, off])).await;
}

#[tokio::test]
async fn check_and_uncheck_work_on_plain_and_styled_controls_and_only_when_needed() {
    let page = "<label><input type=checkbox> Plain</label>
        <input type=checkbox id=h hidden><label for=h>Hidden</label>
        <label><input type=checkbox style='position:absolute;opacity:0;width:0;height:0'><span>Tiny</span></label>
        <label style='position:relative'><input type=checkbox style='position:absolute;opacity:0;z-index:-1'><span>Behind</span></label>
        <button role=switch aria-label=Switch aria-checked=false onclick='this.ariaChecked = this.ariaChecked != `true`'>o</button>
        <label><input type=radio> Radio</label>";
    let steps = ["Plain", "Hidden", "Tiny", "Behind", "Switch"].into_iter().flat_map(|label| {
        [
            on("check", label),
            on("check", label),
            ticked(label, true),
            on("uncheck", label),
            ticked(label, false),
        ]
    });
    check(page, steps.chain([on("check", "Radio"), ticked("Radio", true)]).collect()).await;
}

#[tokio::test]
async fn a_ticked_item_may_leave_its_list() {
    let page = "<ul onchange='event.target.parentNode.remove()'><li><input type=checkbox>One<li><input type=checkbox>Two</ul>";
    let list = json!([
        { "action": "check", "target": { "role": "checkbox", "nth": 0 } },
        { "type": "element_count", "target": { "role": "checkbox" }, "equals": 1 },
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn upload_reaches_plain_and_hidden_fields_and_file_choosers() {
    let page = "<body onchange='document.title = event.target.id + ` ` + [...event.target.files].map(f => f.name)'>
        <input type=file id=plain aria-label=Plain multiple> <label for=veiled>Veiled</label><input type=file id=veiled hidden>
        <button aria-label=Chooser onclick='picked.click()'>+</button><input type=file id=picked hidden>";
    let upload =
        |label, files| json!({ "action": "upload", "target": { "label": label }, "files": files });
    let list = json!([
        upload("Plain", json!(["Cargo.toml", "src/lib.rs"])),
        titled("plain Cargo.toml,lib.rs"),
        upload("Veiled", json!(["Cargo.toml"])),
        titled("veiled Cargo.toml"),
        upload("Chooser", json!(["Cargo.toml"])),
        titled("picked Cargo.toml"),
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn a_step_that_does_not_suit_its_field_says_why() {
    let page = "<input type=checkbox aria-label=Box onclick='return false'><select aria-label=City><option>Lima<option disabled>Oslo</select>
        <input type=date aria-label=Day><input type=number aria-label=Count><button aria-label=Button>b</button>
        <input type=password aria-label=Secret value=hunter22><input type=file aria-label=One><input type=file aria-label=Off disabled>";
    let list = json!([
        set("fill", "Box", "x"), set("fill", "City", "x"), set("fill", "Day", "tomorrow"),
        set("fill", "Count", "many"), set("fill", "Button", "x"), set("select", "City", "Oslo"),
        on("check", "Button"), on("check", "Box"), set("fill", "Count", "${vars.none}"),
        { "action": "upload", "target": { "label": "One" }, "files": ["none.txt"] },
        { "action": "upload", "target": { "label": "One" }, "files": ["Cargo.toml", "src/lib.rs"] },
        { "action": "upload", "target": { "label": "Off" }, "files": ["Cargo.toml"] },
        { "action": "upload", "target": { "label": "Button" }, "files": ["Cargo.toml"] },
        { "action": "capture", "name": "x", "target": { "label": "Secret" } },
        { "action": "capture", "name": "x", "target": { "label": "Button" }, "attribute": "href" },
        { "action": "capture", "name": "x", "target": { "label": "City" }, "regex": "\\d+" },
    ]);
    let report = Bench::start().await.failures(page, list).await;
    insta::assert_snapshot!(
        report.replace(env!("CARGO_MANIFEST_DIR"), "").replace("\\none", "/none")
    );
}

#[tokio::test]
async fn templates_and_captured_values_work_in_steps_and_assertions() {
    let page = "<input aria-label=Name oninput='out.textContent = this.value'><p id=out></p>
        <h1 id=head>Order …</h1><a href='/orders/42?x=1'>Open</a>
        <script>fetch('/?delay=300').then(() => head.textContent = 'Order 42 (new)')</script>";
    let list = json!([
        { "action": "capture", "name": "order", "target": { "role": "heading" }, "regex": "Order (\\d+)" },
        set("fill", "Name", "${auth.username} ${env.CARGO_PKG_NAME} ${vars.order} $${x}"),
        sees("ada e2e-steps 42 $${x}"),
        set("fill", "Name", "${random}"), sees("${random}"),
        { "type": "element_visible", "target": { "text": { "regex": "^[a-z0-9]{8}$" } } },
        { "action": "capture", "name": "typed", "target": { "label": "Name" } }, holds("Name", "${vars.typed}"),
        { "action": "capture", "name": "link", "target": { "role": "link" }, "attribute": "href" },
        click("Open"), { "type": "url_equals", "value": "${vars.link}" },
        { "action": "capture", "name": "url" }, { "type": "url_equals", "value": "${vars.url}" },
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn a_password_is_masked_however_the_page_spells_it() {
    let page = "<form action=/form><input name=p aria-label=Password onchange='
        fetch(`/a?status=404&p=` + encodeURIComponent(this.value)); fetch(`/b?status=404&p=` + this.value);
        fetch(`/c?status=404&` + new URLSearchParams({ p: this.value })); console.error(this.value)'></form>";
    let list =
        json!([set("fill", "Password", "${auth.password}"), { "action": "press", "key": "Tab" }]);
    let run = check(page, list).await;
    run.says(PASSWORD);
    let masked = run.values.mask(&run.to_string());
    assert_eq!((masked.matches("***").count(), masked.contains("word")), (4, false), "{masked}");
}
