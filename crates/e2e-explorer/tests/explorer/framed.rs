//! A list that a menu opens in a frame, and whose forms are frames in a dialog.

use e2e_testbed::pages;

use crate::bench::{serve, site_at};
use crate::writing::explore_writing;

const SHELL: &str =
    "<title>Stock</title><nav><button onclick='view.src = `/crates`'>Crates</button></nav>
    <iframe id=view src=/welcome width=1000 height=600></iframe>";

/// It has no "Save" of its own, and a number that only its script checks.
const FORM: &str = "<p><label>Name <input id=title></label><p><label>Weight <input id=weight type=number></label>
    <p id=note class=error></p><script>const old = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    [title.value, weight.value] = old;
    function values() {
      note.textContent = weight.value > 4 ? 'Weight must be 4 or less' : '';
      return note.textContent ? null : [title.value, weight.value];
    }</script>";

#[tokio::test]
async fn a_framed_list_is_searched_through_its_panel_and_its_records_are_saved_by_the_dialogs_button()
 {
    let texts =
        [("/", SHELL), ("/welcome", ""), ("/crates", include_str!("framed.html")), ("/form", FORM)];
    let server = serve(pages(&texts)).await;
    let explored = explore_writing(site_at(&server.url("/"))).await;
    let notes = &explored.exploration;
    assert_eq!((&notes.not_written, &notes.left_behind), (&vec![], &vec![]));

    let tests = explored.site.pages.iter().flat_map(|page| &page.interactions);
    let [test] = &Vec::from_iter(tests.filter(|it| it.id == "create-edit-delete"))[..] else {
        panic!("{:?}", explored.site.test_ids())
    };
    assert!(test.description.as_ref().unwrap().contains("edits it and compares again"));
    let search = Vec::from_iter(test.cleanup[0].search.iter().map(ToString::to_string)).join(", ");
    assert!(search.contains("click button \"Filters\""), "{search}");
    let deletions =
        Vec::from_iter(server.requests().into_iter().filter(|it| it.contains("/drop/")));
    assert!(
        !deletions.is_empty() && deletions.iter().all(|it| it.contains("e2ez")),
        "{deletions:?}"
    );
}
