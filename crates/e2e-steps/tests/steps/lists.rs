//! Reading the tables that widget libraries draw.

use serde_json::json;

use crate::bench::Bench;

#[tokio::test]
async fn columns_are_found_under_grouped_and_separate_headers() {
    let page = "<nav><table><tr><td>A menu with many more words than the list has<td>Add</table></nav>
        <div><div><table><thead><tr><th rowspan=2>Name <a href=#>1</a> ▲<th colspan=2>Address<th rowspan=2>On<th rowspan=2>
          <tr><th>City<th>Floor</table></div>
        <div><table><tr><td><i>A</i> <a href=/1>Ada</a><td>Lima<td><input value=9><td><input type=checkbox checked>
          <tr><td colspan=4>A group
          <tr><td><a href=/2>B<mark>o</mark></a> <span>new</span><td>Lima<td><input value=10><td><input type=checkbox checked>
        </table></div></div>";
    let checks = json!([
        { "action": "capture_list", "name": "who", "column": "Name" },
        [
            { "type": "list_filtered", "column": "City", "value": "Lima" },
            { "type": "list_filtered", "column": "On", "value": "on" },
            { "type": "list_sorted", "column": "Floor", "order": "ascending" },
        ]
    ]);
    let bench = Bench::start().await;
    let run = bench.passes(page, checks).await;
    assert_eq!(run.values.variable("who").unwrap(), "Bo");
    let falling = json!([[{ "type": "list_sorted", "column": "Floor", "order": "descending" }]]);
    bench.fails(page, falling).await.says("\"9\" comes before \"10\"");
}

#[tokio::test]
async fn a_grid_is_read_in_the_order_that_a_person_sees() {
    let row = |top, name| {
        format!(
            "<div role=row style='position: absolute; top: {top}px'><div role=gridcell>{name}</div></div>"
        )
    };
    let page = format!(
        "<div role=grid><div role=row><div role=columnheader>Name</div></div>{}{}</div>",
        row(90, "Oslo"),
        row(50, "Lima")
    );
    let sorted = |order| json!([[{ "type": "list_sorted", "column": "Name", "order": order }]]);
    let bench = Bench::start().await;
    bench.passes(&page, sorted("ascending")).await;
    bench.fails(&page, sorted("descending")).await.says("\"Lima\" comes before \"Oslo\"");
}

#[tokio::test]
async fn a_line_of_a_records_history_is_not_taken_for_its_value() {
    let bench = Bench::start().await;
    let list = "<table><thead><tr><th>Title<th>Size<tbody><tr><td><a href=/1>Pear</a><td>4<tr><td>Fig<td>5</table>";
    let steps = json!([
        { "action": "capture_list", "nth": 0 },
        crate::bench::click("Pear"),
        { "type": "record_matches_row", "columns": ["Title"] },
    ]);
    bench.serve("/1", "<h1>Pear</h1><p><b>Title</b> changed from <i>Apple</i> to <i>Pear</i>");
    bench.passes(list, steps.clone()).await;
    bench.serve("/1", "<h1>Pear</h1><p><b>Title:</b> Apple <a href=#>Edit</a>");
    bench.fails(list, steps).await;
}

#[tokio::test]
async fn a_cards_status_is_not_one_of_its_tags() {
    let card = |tag| {
        format!(
            "<li class=state-item><h3>Job</h3>{tag}<div class='tag state-badge'><span class=chip-label>Done</span></div>"
        )
    };
    let page = format!(
        "<ul>{}{}{}</ul>",
        card(""),
        card("<i class=time__label>Today</i>"),
        card("<span class=tag>nightly</span>")
    );
    let capture = |column| json!({ "action": "capture_list", "rows": { "css": "li" }, "name": column, "column": column, "take": "common" });
    let bench = Bench::start().await;
    let run = bench.passes(&page, json!([capture("tags"), capture("status")])).await;
    assert_eq!(run.values.variable("tags").unwrap(), "nightly");
    assert_eq!(run.values.variable("status").unwrap(), "Done");
}
