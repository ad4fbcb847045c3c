//! A test that takes any record, when the first lacks what it needs.

use e2e_testbed::pages;
use serde_json::json;

use crate::replay::{assert_statuses, one_by_one, page, run, serve, site, with};

#[tokio::test]
async fn the_next_record_is_tried_only_if_the_page_says_so_and_the_first_has_no_error() {
    let server = serve(pages(&[
        ("/", "<a href=/users/1>New</a><a href=/users/2>Old</a><a href=/teams/1>A</a><a href=/teams/2>B</a>"),
        ("/users/1", "<h1>User</h1>"),
        ("/users/2", "<h1>User</h1><a href=/roles/7>Roles</a>"),
        ("/roles/7", "<h1>Role</h1>"),
        ("/teams/1", "<script>broken()</script>"),
        ("/teams/2", "<h1>Team</h1>"),
    ]))
    .await;
    let test = |id: &str, links: &[&str], text: &str, any: bool| {
        let click = |href| json!({"action": "click", "target": {"href": href, "nth": 0}});
        let open = Vec::from_iter(links.iter().map(click));
        with(page(id, "/", text), json!({"readOnly": true, "anyRecord": any, "open": open}))
    };
    let tests = json!({"timeoutMs": 1500, "pages": [
        test("section", &["/users/{id}"], "Roles", true),
        test("child", &["/users/{id}", "/roles/{id}"], "Role", true),
        test("the-first", &["/users/{id}"], "Roles", false),
        test("gone", &["/users/{id}"], "Address", true),
        test("throws", &["/teams/{id}"], "Team", true),
    ]});
    let (result, _) = run(site(&server.url(""), tests), one_by_one()).await;
    assert_statuses(&result, "Failed: Passed Passed Failed Failed Failed");
    let warning = &result.tests[0].warnings[0];
    assert!(warning.starts_with("passed on a later record; on the first, expected"), "{warning}");
    assert!(result.tests[3].url.as_ref().unwrap().ends_with("/users/1"));
}
