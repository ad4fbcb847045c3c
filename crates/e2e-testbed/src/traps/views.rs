//! The pages. Serving one changes nothing.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query, RawQuery};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use minijinja::{Value, context};
use serde::Deserialize;

use super::records::Filter;
use super::{App, Site};

/// Path, template, and the list that the template is given a page of.
const PAGES: &[(&str, &str, &str)] = &[
    ("/", "dashboard", "customers"),
    ("/customers", "customers", "customers"),
    ("/customers/new", "customer-new", ""),
    ("/shipments", "shipments", ""),
    ("/kb", "articles", "articles"),
    ("/zh/suppliers", "suppliers", ""),
    ("/projects", "projects", ""),
    ("/inbox", "inbox", "tickets"),
    ("/monitor", "monitor", ""),
    ("/offline", "offline", ""),
    ("/catalog", "catalog", "parts"),
    ("/console", "console", ""),
    ("/billing", "billing", ""),
    ("/settings", "settings", ""),
    ("/settings/developer", "developer", "members"),
    ("/team", "team", "members"),
    ("/audit", "audit", ""),
    ("/usage", "usage", ""),
    ("/plans", "plans", ""),
    ("/warehouse", "warehouse", ""),
    ("/embed/floor", "floor", "docks"),
    ("/forecast", "forecast", ""),
    ("/shortcuts", "shortcuts", ""),
    ("/changelog", "changelog", ""),
];

/// The same for the pages of one record.
const RECORD_PAGES: &[(&str, &str, &str)] = &[
    ("/customers/{key}", "customer", "customers"),
    ("/shipments/{key}", "shipment", "shipments"),
    ("/kb/{key}", "article", "articles"),
    ("/zh/suppliers/{key}", "supplier", "suppliers"),
];

pub(super) fn routes() -> Router<Arc<Site>> {
    let mut router = Router::new().route("/calendar", get(calendar)).route("/reports", get(report));
    for &(path, template, list) in PAGES {
        let page = move |site: App, filter: Query<Filter>, RawQuery(query)| async move {
            list_page(&site, template, list, &filter, query)
        };
        router = router.route(path, get(page));
    }
    for &(path, template, list) in RECORD_PAGES {
        let page = move |site: App, Path(key): Path<String>| async move {
            let record = site.records.lock().find(list, &key).cloned();
            record.map_or_else(
                || missing(&site),
                |record| render(&site, template, context! { record }),
            )
        };
        router = router.route(path, get(page));
    }
    router
}

pub(super) fn missing(site: &Site) -> Response {
    (StatusCode::NOT_FOUND, render(site, "missing", context! {})).into_response()
}

fn render(site: &Site, template: &str, values: Value) -> Response {
    site.saw(template);
    let now = Timestamp::now();
    let every_page = context! {
        unread => site.records.lock().list("tickets").len(),
        token => format!("{:012x}", fastrand::u64(1 << 44..1 << 48)),
        clock => now.strftime("%H:%M:%S").to_string(),
        today => now.strftime("%B %-d, %Y").to_string(),
        today_zh => now.strftime("%Y年%-m月%-d日").to_string(),
    };
    site.files.render(template, context! { ..values, ..every_page })
}

fn list_page(
    site: &Site,
    template: &str,
    list: &str,
    filter: &Filter,
    query: Option<String>,
) -> Response {
    let list = Value::from_serialize(site.records.lock().page(list, filter));
    render(site, template, context! { list, filter, query })
}

#[derive(Deserialize)]
struct Report {
    view: Option<String>,
}

/// `view` chooses the template, and `region` only the data.
async fn report(
    site: App,
    Query(Report { view }): Query<Report>,
    filter: Query<Filter>,
) -> Response {
    match view.as_deref() {
        None | Some("sales") => list_page(&site, "report-sales", "customers", &filter, None),
        Some("stock") => list_page(&site, "report-stock", "parts", &filter, None),
        Some(_) => missing(&site),
    }
}

#[derive(Deserialize)]
struct Calendar {
    date: Option<Date>,
}

async fn calendar(site: App, Query(Calendar { date }): Query<Calendar>) -> Response {
    let date = date.unwrap_or_else(|| TimeZone::UTC.to_datetime(Timestamp::now()).date());
    let first = date.first_of_month();
    let monday = first.saturating_sub(first.weekday().to_monday_zero_offset().days());
    let days: Vec<_> = monday.series(1.day()).take(42).map(|day| (day, day.day())).collect();
    let month = first.strftime("%B %Y").to_string();
    let (previous, next) = (first.saturating_sub(1.month()), first.saturating_add(1.month()));
    render(&site, "calendar", context! { days, month, previous, next })
}
