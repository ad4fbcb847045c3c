//! The style sheet, the script and the icon, which are part of the program.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

/// The condition under which the report's style sheet is dark.
const IF_DARK: &str = "screen and (prefers-color-scheme: dark)";

pub(super) async fn file(Path(name): Path<String>) -> Response {
    let styles = |dark_if: &str, scheme: &str| {
        let (base, own) = (
            e2e_reporter::STYLES.replace(IF_DARK, dark_if),
            include_str!("../../page/console.css"),
        );
        ("text/css; charset=utf-8", format!(":root {{ color-scheme: {scheme} }}\n{base}{own}"))
    };
    let (kind, text) = match name.as_str() {
        "system.css" => styles(IF_DARK, "light dark"),
        "light.css" => styles("not all", "light"),
        "dark.css" => styles("screen", "dark"),
        "console.js" => {
            ("text/javascript; charset=utf-8", include_str!("../../page/console.js").to_owned())
        }
        "icon.svg" => ("image/svg+xml", include_str!("../../page/icon.svg").to_owned()),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(CONTENT_TYPE, kind)], text).into_response()
}
