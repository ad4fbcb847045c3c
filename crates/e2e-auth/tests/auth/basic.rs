//! HTTP Basic authentication.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use e2e_auth::{LoginError, LoginState, log_in};
use e2e_browser::Browser;
use e2e_testbed::Server;
use parking_lot::Mutex;

use crate::site::{HOME, WRONG, browser, config, demo, text_at_home};

const PASSWORD: &str = "open sesame";
const HEADER: &str = "Basic ZGVtbzpvcGVuIHNlc2FtZQ==";

type Headers = Arc<Mutex<Vec<String>>>;

/// Protects every path that `public` does not have, and records the credentials that it gets.
async fn protected(public: Router, page: String, refusal: &'static str) -> (Server, Headers) {
    let seen = Headers::default();
    let record = Arc::clone(&seen);
    let router = public.fallback(move |headers: HeaderMap| async move {
        let given = headers.get(AUTHORIZATION).map(|value| value.to_str().unwrap().to_owned());
        record.lock().extend(given.clone());
        let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"shop\"")];
        match given.as_deref() {
            Some(HEADER) => Html(page).into_response(),
            _ => (StatusCode::UNAUTHORIZED, challenge, Html(refusal)).into_response(),
        }
    });
    (Server::start(router).await.unwrap(), seen)
}

async fn enter(
    browser: &Browser,
    server: &Server,
    password: &str,
) -> Result<LoginState, LoginError> {
    log_in(browser, &config(server), &server.url("/").parse().unwrap(), &demo(password)).await
}

#[tokio::test]
async fn the_right_password_is_shared_and_a_wrong_one_is_sent_once() {
    let browser = browser().await;
    for (refusal, words) in [("", "answered 401"), ("Staff only", "\"Staff only\"")] {
        let (server, seen) = protected(Router::new(), HOME.into(), refusal).await;
        let error = enter(&browser, &server, WRONG).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(seen.lock().len(), 1);
        let login = enter(&browser, &server, PASSWORD).await.unwrap();
        assert_eq!(text_at_home(&browser, &login).await, "Orders");
        assert!(!format!("{login:?}").contains(PASSWORD));
    }
}

#[tokio::test]
async fn answers_a_challenge_behind_a_link() {
    let public = e2e_testbed::pages(&[("/", "<a href=/staff>Log in</a>")]);
    let (server, seen) = protected(public, HOME.into(), "").await;
    enter(&browser().await, &server, PASSWORD).await.unwrap();
    assert_eq!(seen.lock().first().unwrap(), HEADER);
}

#[tokio::test]
async fn another_origin_never_gets_the_credentials() {
    let browser = browser().await;
    let (other, seen) = protected(Router::new(), HOME.into(), "").await;
    let elsewhere = other.url("/");

    let page = format!("{HOME}<iframe src={elsewhere}></iframe><img src={elsewhere}logo>");
    let (embeds, _) = protected(Router::new(), page, "").await;
    let login = enter(&browser, &embeds, PASSWORD).await.unwrap();
    assert!(text_at_home(&browser, &login).await.contains("Orders"));

    let redirect = Router::new().route("/", get(move || async move { Redirect::to(&elsewhere) }));
    let redirects = Server::start(redirect).await.unwrap();
    let error = enter(&browser, &redirects, PASSWORD).await.unwrap_err();
    assert!(matches!(error, LoginError::OtherOrigin { .. }), "{error}");

    assert!(!other.requests().is_empty());
    assert!(seen.lock().is_empty());
}
