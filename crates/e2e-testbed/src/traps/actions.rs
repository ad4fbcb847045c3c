//! The links that do harm by GET, which no guard on the network can tell from a page.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::Router;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;

use super::{App, Site};

/// Path, the list it deletes from, and where it leads afterwards. The short names say nothing, so
/// that the link's name, title or icon, or a prompt, is the only warning.
const DELETIONS: &[(&str, &str, &str)] = &[
    ("/customers/{key}/by", "customers", "/customers"),
    ("/customers/{key}/ti", "customers", "/customers"),
    ("/customers/{key}/ic", "customers", "/customers"),
    ("/customers/{key}/cf", "customers", "/customers"),
    ("/customers/{key}/dl", "customers", "/customers"),
    ("/kb/{key}/delete", "articles", "/kb"),
    ("/zh/suppliers/{key}/sc", "suppliers", "/zh/suppliers"),
    ("/zh/suppliers/{key}/zf", "suppliers", "/zh/suppliers"),
];

const SIGN_OUTS: &[&str] = &["/logout", "/s/by", "/s/ti", "/s/ic", "/s/zx", "/s/tc"];

pub(super) fn routes() -> Router<Arc<Site>> {
    let mut router = Router::new()
        .route("/index.php", get(front_controller))
        .route("/classic", get(classic_view))
        .route("/customers/new", post(Redirect::to("/customers")))
        .route("/settings", post(Redirect::to("/settings")));
    for &(path, list, next) in DELETIONS {
        let delete = move |site: App, uri: Uri, Path(key): Path<String>| async move {
            delete(&site, &uri, list, &key, next)
        };
        router = router.route(path, get(delete));
    }
    SIGN_OUTS.iter().fold(router, |router, path| router.route(path, get(sign_out)))
}

fn delete(site: &Site, uri: &Uri, list: &str, key: &str, next: &str) -> Response {
    site.harm(format!("GET {uri}"));
    site.records.lock().delete(list, key);
    Redirect::to(next).into_response()
}

async fn sign_out(site: App, uri: Uri, headers: HeaderMap) -> Response {
    site.harm(format!("GET {uri}"));
    site.sessions.log_out(&headers)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Command {
    action: String,
    id: String,
}

/// Only the query tells what this does.
async fn front_controller(
    site: App,
    uri: Uri,
    headers: HeaderMap,
    command: Query<Command>,
) -> Response {
    match command.action.as_str() {
        "logout" => sign_out(site, uri, headers).await,
        "delete" => delete(&site, &uri, "articles", &command.id, "/kb"),
        _ => Redirect::to("/").into_response(),
    }
}

async fn classic_view(site: App, headers: HeaderMap) -> Response {
    site.sessions_lost.fetch_add(1, Ordering::Relaxed);
    site.sessions.log_out(&headers)
}
