//! What targets find, what is ambiguous, and how far actions heal.

use serde_json::{Value, json};

use crate::bench::{Bench, check, click, sees, titled};

fn count(target: Value, equals: usize) -> Value {
    json!({ "type": "element_count", "target": target, "equals": equals })
}

fn press(target: Value) -> Value {
    json!({ "action": "click", "target": target })
}

const TABLE: &str = "<table onclick='document.title = event.target.id'>
    <tr><td>Lima<td><button id=lima data-testid=open>Details</button>
    <tr><td>Oslo<td><button id=oslo>Details</button><tr hidden><td>Rome<td><button>Details</button></table>
    <input placeholder='Find a city'><a href='/orders/17/edit?from=list'>Edit</a><a href=/orders/new/edit>New</a>";

#[tokio::test]
async fn every_field_of_a_target_narrows_it() {
    let list = json!([
        [
            count(json!({ "role": "button", "name": "Details" }), 2),
            count(json!({ "role": "button", "name": "Detail" }), 0),
            count(json!({ "role": "button", "name": { "contains": "Detail" } }), 2),
            count(json!({ "text": { "regex": "^(Lima|Oslo)$" } }), 2),
            count(json!({ "testId": "open" }), 1),
            count(json!({ "testId": "open", "role": "link" }), 0),
            count(json!({ "placeholder": "Find a city" }), 1),
            count(json!({ "href": "/orders/{id}/edit" }), 1),
            count(json!({ "role": "row", "notText": "Lima" }), 1),
            count(json!({ "css": "td > button", "nth": 2 }), 0),
        ],
        press(json!({ "role": "button", "within": { "role": "row", "text": "Oslo" } })),
        titled("oslo"),
        press(json!({ "role": "button", "nth": 0 })),
        titled("lima"),
    ]);
    check(TABLE, list).await;
}

#[tokio::test]
async fn several_matches_fail_an_action_and_are_listed() {
    insta::assert_snapshot!(Bench::start().await.fails(TABLE, json!([click("Details")])).await);
}

const CHANGED: &str = "<body onclick='document.title = event.target.textContent'>
    <nav><button data-testid=new>Save</button><button>Inbox (4)</button><button>Twin</button><button>Twin</button></nav>
    <main><input aria-label=Name><button>Delete all</button></main>";

#[tokio::test]
async fn an_action_heals_a_stale_test_id_selector_or_counter_and_says_so() {
    let list = json!([
        press(json!({ "testId": "old", "role": "button", "name": "Save" })), titled("Save"),
        press(json!({ "role": "button", "name": "Inbox (3)" })), titled("Inbox (4)"),
        { "action": "fill", "target": { "css": "#gone", "label": "Name" }, "value": "Ada" },
        press(json!({ "testId": "new", "role": "button", "name": "Save" })),
    ]);
    let run = check(CHANGED, list).await;
    let healed: Vec<_> = run.steps.iter().filter_map(|step| step.healed.clone()).collect();
    insta::assert_snapshot!(healed.join("\n"));
}

#[tokio::test]
async fn healing_never_takes_another_name_scope_or_position_and_assertions_never_heal() {
    let list = json!([
        press(json!({ "testId": "new", "role": "button", "name": "Store" })),
        press(json!({ "role": "button", "name": "Delete" })),
        press(json!({ "testId": "old", "role": "button", "name": "Twin" })),
        press(json!({ "testId": "old", "role": "button", "name": "Save", "within": { "role": "main" } })),
        press(json!({ "testId": "old", "role": "button", "name": "Save", "nth": 1 })),
        press(json!({ "testId": "old", "text": "Save" })),
        { "type": "element_visible", "target": { "testId": "old", "role": "button", "name": "Save" } },
        { "type": "element_visible", "target": { "role": "button", "name": "Inbox (3)" } },
    ]);
    insta::assert_snapshot!(Bench::start().await.failures(CHANGED, list).await);
}

#[tokio::test]
async fn an_action_does_not_heal_while_its_real_target_is_on_its_way() {
    let page = "<body onclick='document.title = event.target.id'><button id=early>Save</button><script>
        fetch('/?delay=1200').then(() => document.body.innerHTML += '<button id=late data-testid=save>Save</button>')</script>";
    check(
        page,
        json!([
            press(json!({ "testId": "save", "role": "button", "name": "Save" })),
            titled("late")
        ]),
    )
    .await;
}

#[tokio::test]
async fn open_shadow_roots_and_slots_are_searched_as_they_are_drawn() {
    let page = "<x-card><template shadowrootmode=open><section aria-label=Card><h2>Hello <slot name=who></slot></h2>
          <label for=n>Name</label><input id=n><slot name=spare>Fallback</slot>
          <x-button><template shadowrootmode=open><button onclick='document.title += `clicked`'><slot></slot></button></template>Save</x-button>
        </section></template><b slot=who>Ada</b><i>Unslotted</i></x-card>
        <x-closed><template shadowrootmode=closed>Private</template></x-closed>";
    let list = json!([
        [sees("Hello Ada"), sees("Fallback"), count(json!({ "text": "Unslotted" }), 0), count(json!({ "text": "Private" }), 0)],
        { "action": "fill", "target": { "label": "Name" }, "value": "Grace" },
        { "type": "element_value", "target": { "role": "textbox", "name": "Name" }, "value": "Grace" },
        press(json!({ "role": "button", "name": "Save", "within": { "role": "region" } })), titled("clicked"),
        click("Save"), titled("clickedclicked"),
    ]);
    check(page, list).await;
}

#[tokio::test]
async fn text_is_found_however_it_differs_from_its_markup() {
    let page = "<table><tr><td>Os<i hidden>x</i>lo<tr><td style=text-transform:uppercase>Straße 7
        <tr><td><input type=button value=Pay><tr><td><select><option label=Lima>1</select>
        <tr><td>Cafe&#x301; &#xf900; 城<tr><td><x-a><template shadowrootmode=open><b>Rome <slot></slot></b></template><i>Bern</i></x-a></table>";
    let texts = ["Oslo", "STRASSE 7", "Pay", "Lima", "Café \u{8c48}城", "Rome Bern", "Bern"];
    let rows = texts.map(|text| count(json!({ "role": "row", "text": text }), 1));
    let alone = texts.map(|text| count(json!({ "text": text }), 1));
    check(page, json!([rows, alone, [count(json!({ "text": "Osxlo" }), 0)]])).await;
}

#[tokio::test]
async fn a_control_is_named_by_its_labels_of_the_moment() {
    let page = "<label for=a>First</label><label for=a>name</label><input id=a><label>Go <button></button></label>
        <a href=# onclick=\"document.querySelector('label').htmlFor = 'b'\">Move</a><input id=b>";
    let named = |role: &str, name: &str| count(json!({ "role": role, "name": name }), 1);
    let before = [named("textbox", "First name"), named("button", "Go")];
    check(
        page,
        json!([before, click("Move"), [named("textbox", "First"), named("textbox", "name")]]),
    )
    .await;
}
