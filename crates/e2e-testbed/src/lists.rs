//! Lists that search, filter, sort, page, open a record and export. When broken, they do each of these wrongly.

use axum::Router;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::Html;
use axum::routing::get;
use serde_json::{Value, json};

/// Names for the records.
pub const CITIES: [&str; 12] = [
    "Lima", "Oslo", "Bern", "Rome", "Kyiv", "Doha", "Accra", "Quito", "Hanoi", "Sofia", "Cairo",
    "Minsk",
];

/// `/cities` works by links and a GET form. `/parts` works by script, with panels, dialogs and icons.
/// `/notes` has cards, and menus. `/news` has only links. The header of `/` and of `/cities` searches the whole site.
pub fn router(names: &[&str], is_broken: bool) -> Router {
    let record = |(at, name): (usize, &&str)| {
        let (size, state) = ((at * 37) % 23 * 150 + 95, ["Active", "Inactive", "Draft"][at % 3]);
        let day = format!("2024-{:02}-15", at * 5 % 12 + 1);
        json!({"id": at + 1, "name": name, "size": size, "state": state, "day": day})
    };
    let records: Value = names.iter().enumerate().map(record).collect();
    let data = format!("<script>const RECORDS = {records}, BROKEN = {is_broken}</script>");
    let page = Html(format!("<!doctype html>{data}{}", include_str!("../sites/lists/lists.html")));
    let csv = format!("name\n{}", if is_broken { String::new() } else { names.join("\n") });
    let export = ([(CONTENT_DISPOSITION, "attachment; filename=cities.csv")], csv);
    Router::new().route("/cities/export", get(export)).fallback(get(page))
}
