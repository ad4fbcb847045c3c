//! The address that is saved is the one that serves the site.

use axum::Router;
use axum::response::Redirect;
use e2e_explorer::{ExploreError, ExploreOptions};

use crate::bench::{ids, serve, site_at, try_explore};

#[tokio::test]
async fn a_private_host_is_tried_again_over_https_without_checking_its_certificate() {
    let server = serve(e2e_testbed::pages(&[("/", "<h1>Home</h1>")])).await;
    let secure = format!("https://127.0.0.1:{}", server.add_tls().await.unwrap());
    let target = secure.clone();
    let redirecting =
        serve(Router::new().fallback(move || std::future::ready(Redirect::to(&target)))).await;
    for start in [secure.clone(), secure.replace("https", "http"), redirecting.url("/")] {
        let site = try_explore(site_at(&start), ExploreOptions::default()).await.unwrap().site;
        assert_eq!((&site.base_url, site.ignore_certificate_errors), (&secure, true), "{start}");
        assert_eq!(ids(&site), ["home"]);
    }
}

#[tokio::test]
async fn a_start_page_that_leads_elsewhere_or_is_an_error_is_refused() {
    let other = serve(e2e_testbed::pages(&[("/", "<h1>Elsewhere</h1>")])).await;
    let target = other.other_site_url("/");
    let away = axum::routing::get(move || std::future::ready(Redirect::to(&target)));
    let server = serve(Router::new().route("/", away)).await;
    let error = async |path| {
        try_explore(site_at(&server.url(path)), ExploreOptions::default()).await.unwrap_err()
    };
    assert!(matches!(error("/").await, ExploreError::LeavesTheSite { .. }));
    assert!(matches!(error("/missing").await, ExploreError::StartPageBroken { status: 404, .. }));
}
