//! Exploring a site in a line or two, and asking what came of it.

use axum::Router;
use e2e_browser::{Browser, LaunchOptions};
use e2e_config::SiteConfig;
use e2e_explorer::{ExploreError, ExploreOptions, Explored, Explorer, new_site};
use e2e_runner::{Credentials, RunOptions, Runner};
use e2e_testbed::{Server, pages};

pub(crate) async fn serve(router: Router) -> Server {
    Server::start(router).await.unwrap()
}

pub(crate) async fn browser() -> Browser {
    Browser::launch(&LaunchOptions::default()).await.unwrap()
}

pub(crate) fn site_at(url: &str) -> SiteConfig {
    new_site(&url.parse().unwrap())
}

pub(crate) async fn try_explore(
    site: SiteConfig,
    options: ExploreOptions,
) -> Result<Explored, ExploreError> {
    let browser = browser().await;
    let explored = Explorer::new(site, options).explore(&browser).await;
    browser.close().await;
    explored
}

pub(crate) async fn explore(server: &Server) -> Explored {
    try_explore(site_at(&server.url("/")), ExploreOptions::default()).await.unwrap()
}

pub(crate) async fn explore_pages(texts: &[(&str, &str)]) -> (Explored, Server) {
    let server = serve(pages(texts)).await;
    (explore(&server).await, server)
}

/// The ids of all tests, sorted.
pub(crate) fn ids(site: &SiteConfig) -> Vec<String> {
    let mut ids = Runner::new(site.clone(), RunOptions::default()).unwrap().test_ids();
    ids.sort();
    ids
}

pub(crate) fn json(site: &SiteConfig) -> String {
    serde_json::to_string_pretty(&site.pages).unwrap()
}

/// Each test that fails on replay, with the reason.
pub(crate) async fn failures(site: &SiteConfig, credentials: Option<Credentials>) -> Vec<String> {
    let options = RunOptions::default().with_credentials(credentials);
    let result = Runner::new(site.clone(), options).unwrap().run().await;
    assert_eq!((result.error, result.summary.skipped), (None, 0));
    let failed = result.tests.into_iter().filter_map(|test| Some((test.id, test.failure?)));
    failed.map(|(id, failure)| format!("{id}: {}", failure.message)).collect()
}

/// A table with these columns, and a row of cells for each name.
pub(crate) fn table(columns: [&str; 2], rows: impl IntoIterator<Item = String>) -> String {
    let rows: String = rows.into_iter().map(|cell| format!("<tr><td>{cell}<td>open")).collect();
    format!("<table><thead><tr><th>{}<th>{}<tbody>{rows}</table>", columns[0], columns[1])
}
