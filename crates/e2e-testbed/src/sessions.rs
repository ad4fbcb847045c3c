//! The cookie login that the sites share.

use std::collections::HashSet;

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::response::{IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use serde::Deserialize;

/// The name of the only account.
pub const USERNAME: &str = "demo";
/// Its password.
pub const PASSWORD: &str = "demo-pass-4821";

#[derive(Deserialize)]
pub(crate) struct Credentials {
    username: String,
    password: String,
}

#[derive(Debug, Default)]
pub(crate) struct Sessions(Mutex<HashSet<String>>);

impl Sessions {
    /// The response that starts a session, if the credentials are right.
    pub(crate) fn log_in(&self, credentials: &Credentials) -> Option<Response> {
        if credentials.username != USERNAME || credentials.password != PASSWORD {
            return None;
        }
        let cookie = format!("session={:032x}", fastrand::u128(..));
        let header = [(SET_COOKIE, format!("{cookie}; Path=/; HttpOnly; SameSite=Lax"))];
        self.0.lock().insert(cookie);
        Some((header, Redirect::to("/")).into_response())
    }

    pub(crate) fn is_logged_in(&self, headers: &HeaderMap) -> bool {
        cookies(headers).any(|cookie| self.0.lock().contains(cookie))
    }

    /// Ends the session on the server, so that copies of its cookie stop working too.
    pub(crate) fn log_out(&self, headers: &HeaderMap) -> Response {
        for cookie in cookies(headers) {
            self.0.lock().remove(cookie);
        }
        Redirect::to("/login").into_response()
    }
}

fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).map(str::trim)
}
