//! Exploring stops where it is told to, and says what it left.

use e2e_explorer::{ExploreOptions, Explored, Explorer};
use e2e_result::{ExploreEvent, StopReason};
use e2e_testbed::{Server, pages};

use crate::bench::{browser, ids, serve, site_at, try_explore};

async fn chain() -> Server {
    serve(pages(&[
        ("/", "<h1>Home</h1><a href=/orders>Orders</a>"),
        ("/orders", "<h1>All orders</h1><a href=/stock>Stock</a>"),
        ("/stock", "<h1>All parts</h1>"),
    ]))
    .await
}

async fn explore_with(set: impl FnOnce(&mut ExploreOptions)) -> Explored {
    let mut options = ExploreOptions::default();
    set(&mut options);
    try_explore(site_at(&chain().await.url("/")), options).await.unwrap()
}

#[tokio::test]
async fn the_start_page_has_depth_zero() {
    assert_eq!(ids(&explore_with(|options| options.depth = 1).await.site), ["home", "orders"]);
}

#[tokio::test]
async fn the_page_limit_names_what_was_left() {
    let explored = explore_with(|options| options.max_pages = Some(2)).await;
    assert_eq!(ids(&explored.site), ["home", "orders"]);
    assert_eq!(explored.exploration.stopped, Some(StopReason::PageLimit));
    assert_eq!(explored.exploration.unvisited, ["/stock"]);
}

#[tokio::test]
async fn an_interruption_keeps_the_pages_so_far() {
    let (server, browser, options) = (chain().await, browser().await, ExploreOptions::default());
    let cancel = options.cancel.clone();
    let explorer = Explorer::new(site_at(&server.url("/")), options).on_event(move |event| {
        if matches!(event, ExploreEvent::Detail { message, .. } if message.starts_with("/orders")) {
            cancel.cancel();
        }
    });
    let explored = explorer.explore(&browser).await.unwrap();
    assert_eq!(
        explored.site.pages.iter().map(|page| &page.id).collect::<Vec<_>>(),
        ["home", "orders"]
    );
    assert_eq!(explored.exploration.stopped, Some(StopReason::Interrupted));
    assert_eq!(explored.exploration.unvisited, ["/stock"]);
}
