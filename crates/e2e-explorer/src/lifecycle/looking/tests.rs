//! What is read of small pages, each built as some widget library builds it.
#![allow(clippy::unwrap_used)]

use e2e_browser::{Browser, LaunchOptions};
use e2e_steps::{SiteScope, session_options};
use e2e_testbed::{Server, pages};

use crate::lifecycle::view::{FieldKind, Form, Purpose, View};

const MARKER: &str = "e2ez0a1b2c3d4e5f";
const ICON: &str = "style='display:inline-block;width:9px;height:9px'";

async fn views<const N: usize>(bodies: [String; N]) -> [View; N] {
    let paths = Vec::from_iter((0..N).map(|at| format!("/{at}")));
    let texts = Vec::from_iter(paths.iter().zip(&bodies).map(|(path, body)| (&**path, &**body)));
    let server = Server::start(pages(&texts)).await.unwrap();
    let site = crate::new_site(&server.url("/").parse().unwrap());
    let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
    let session = browser.session(session_options(&site)).await.unwrap();
    let mut views = Vec::new();
    for path in paths {
        session.goto(&server.url(&path).parse().unwrap()).await.unwrap();
        views.push(View::take(&session, &SiteScope::of(&site), Some(MARKER)).await.unwrap());
    }
    browser.close().await;
    views.try_into().unwrap()
}

fn list(cells: &str) -> String {
    format!(
        "<table><thead><tr><th>Name<th>Actions<tbody><tr><td>Ash<td>kept<tr><td>{MARKER}a1<td>{cells}</table>"
    )
}

fn fields(form: &Form) -> Vec<(&str, FieldKind, bool)> {
    form.fields.iter().map(|it| (it.label.as_str(), it.kind, it.required)).collect()
}

#[tokio::test]
async fn widgets_are_read_as_the_fields_that_they_are() {
    let items = [
        "<label>Day</label><div class='date-editor ui-tooltip__trigger'><input></div>",
        "<label>Count</label><div class=input-number><span role=button aria-label='Add one'>+</span><input type=number></div>",
        "<label>Owner</label><div><input><input type=hidden name=owner></div>",
        "<label>Venue</label><div><div class=chooser><button type=button>Choose venue</button></div><input type=hidden name=venue required></div>",
        "<label for=note>Note</label><div><textarea id=note></textarea><label>Characters: 0</label></div>",
        "<label>Keeper</label><div class=ui-Picker><div class=ui-Picker-values></div><input></div>",
        "Code: <input name=code lay-verify=required>",
    ];
    let form =
        format!("<form><div>{}</div><button>Save</button></form>", items.join("</div><div>"));
    let [View { form: Some(form), .. }] = views([form]).await else { panic!("no form") };
    let expected = [
        ("Day", FieldKind::Text, false),
        ("Count", FieldKind::Text, false),
        ("Owner", FieldKind::Choice, false),
        ("Venue", FieldKind::Chooser, true),
        ("Note", FieldKind::Long, false),
        ("Keeper", FieldKind::Choice, false),
        ("Code", FieldKind::Text, true),
    ];
    assert_eq!(fields(&form), expected);
    assert!(form.row_adders.is_empty());
}

#[tokio::test]
async fn a_list_is_no_form_and_of_two_forms_ours_is_taken() {
    let ticked = "<div><button>Add</button><table><thead><tr><th><input type=checkbox><th>Name<tbody>
        <tr><td><input type=checkbox><td>Ash</table></div><div class=pagination><input><button>OK</button></div>";
    let two = format!(
        "<form><label>Title <input value='{MARKER}a1'></label><button>Save</button></form>
        <form><label>Comment <input></label><label>Due <input></label><button>Submit</button></form>{}",
        list("<span class=badge-danger>Stopped</span>")
    );
    let [ticked, two] = views([ticked.to_owned(), two]).await;
    assert!(ticked.form.is_none());
    let form = two.form.unwrap();
    assert_eq!((form.fields[0].label.as_str(), form.refusal()), ("Title", None));
}

#[tokio::test]
async fn the_marked_record_and_its_delete_are_found_however_they_are_drawn() {
    let card = format!(
        "<div class=card><h3>{MARKER}a1</h3><button>Edit</button><button>Delete</button></div>"
    );
    let found = views([
        list("<button>Delete</button><script>;</script>"),
        list(&format!(
            "<button aria-label='Delete \"{MARKER}a1\" now'><i class=trash {ICON}></i></button>"
        )),
        list(&format!("<button><svg data-icon=delete {ICON}></svg></button><button>Copy</button>")),
        format!("<input type=search value={MARKER}><button>New</button><div>{card}</div>"),
    ])
    .await;
    let targets =
        found.map(|view| view.in_record(Purpose::Delete).unwrap().target.clone().unwrap());
    insta::assert_snapshot!(targets.map(|it| it.to_string()).join("\n"));
}

#[tokio::test]
async fn a_red_cross_deletes_unless_a_tick_is_beside_it_and_a_cells_own_pencil_edits_no_record() {
    let icon = |name: &str| format!("<button><i class='fa {name}' {ICON}></i></button>");
    let cross = |colour: &str| {
        icon("fa-times").replace("<button>", &format!("<button style=color:{colour}>"))
    };
    let [above, red, grey, rejects] = views([
        format!("<div>{}{}</div>{}", icon("fa-pencil"), cross("red"), list("")),
        list(&format!("7 {}<td>{}{}", icon("fa-edit"), icon("fa-pencil"), cross("red"))),
        list(&cross("grey")),
        list(&(icon("fa-check") + &cross("red"))),
    ])
    .await;
    let css = |purpose| red.in_record(purpose).unwrap().target.clone().unwrap().css.unwrap();
    assert!(css(Purpose::Delete).contains("fa-times") && css(Purpose::Edit).contains("fa-pencil"));
    assert_eq!(above.brought_up(Purpose::Delete).count(), 1);
    assert!([grey, rejects].iter().all(|view| view.in_record(Purpose::Delete).is_none()));
}

#[tokio::test]
async fn a_ticked_rows_delete_may_stand_above_and_below_the_list_unless_their_words_differ() {
    let around = |last: &str| {
        format!("<p><button>Delete</button></p>{}<div><a href=#>{last}</a></div>", list(""))
    };
    let [twice, differing] = views([around("Delete"), around("Delete folder")]).await;
    let target = twice.for_ticked_row(Purpose::Delete).unwrap().target.clone().unwrap();
    assert_eq!(target.to_string(), "button \"Delete\"");
    assert_eq!(differing.brought_up(Purpose::Delete).count(), 2);
    assert!(differing.for_ticked_row(Purpose::Delete).is_none());
}

#[tokio::test]
async fn a_calendar_with_a_layer_over_the_page_is_closed_by_that_layer() {
    let page = "<form><label>Name <input></label><button>Save</button></form>
        <div class=date-picker style='position:absolute;top:99px;width:99px;height:99px'>
        <div class=overlay style='position:fixed;inset:0'></div>March</div>";
    let [view] = views([page.to_owned()]).await;
    assert_eq!(view.form.unwrap().popup.unwrap().outside.unwrap().css.unwrap(), "div.overlay");
}

#[tokio::test]
async fn a_link_in_a_table_of_contents_and_the_values_in_a_dialog_do_not_hide_the_record() {
    let contents = format!(
        "<h3 class=title><a href=/v/3>{MARKER}a1</a></h3><p class=toc><a href=#v3>{MARKER}a1</a>"
    );
    let values =
        format!("<div role=dialog><table><tr><td>Name<td>{MARKER}a1<td>Size<td>4</table></div>");
    let wide = "<table><thead><tr><th>Name<th>Size<th>Day<th>State<tbody><tr><td>Ash<td>1<td>2<td>3</table>";
    let [contents, dialog] = views([contents, format!("{wide}{values}")]).await;
    assert!(contents.record.is_some());
    assert!(dialog.proof.is_some());
}

#[tokio::test]
async fn the_next_page_is_the_single_arrow_or_the_icon_that_points_onward() {
    let pager = |items: &[String]| {
        format!("{}<ul class=pagination><li>{}</ul>", list(""), items.join("<li>"))
    };
    let link = |inside: &str| format!("<a href=#>{inside}</a>");
    let icon = |side| link(&format!("<i class=angle-{side} {ICON}></i>"));
    let [words, icons] =
        views([pager(&["1", "2", "&gt;", "»"].map(link)), pager(&["left", "right"].map(icon))])
            .await;
    assert!(words.pager.next.unwrap().to_string().starts_with("link \">\""));
    assert!(icons.pager.next.unwrap().css.unwrap().contains("angle-right"));
}
