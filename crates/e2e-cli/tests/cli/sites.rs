//! Small sites, and site files for them.

use std::sync::Arc;

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use e2e_testbed::Server;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub(crate) fn page(heading: &str, body: &str) -> String {
    format!("<!doctype html><title>Shop</title><main><h1>{heading}</h1>{body}</main>")
}

/// A home page, and `/orders` with a heading that can be changed.
pub(crate) struct TwoPages {
    pub(crate) server: Server,
    heading: Arc<Mutex<&'static str>>,
}

impl TwoPages {
    pub(crate) async fn start() -> Self {
        let heading = Arc::new(Mutex::new("订单列表"));
        let current = Arc::clone(&heading);
        let orders = move || std::future::ready(Html(page(&current.lock(), "")));
        let router = Router::new()
            .route("/", get(Html(page("Welcome", "<nav><a href='/orders'>Orders</a></nav>"))))
            .route("/orders", get(orders));
        Self { server: Server::start(router).await.unwrap(), heading }
    }

    pub(crate) fn change_heading(&self, heading: &'static str) {
        *self.heading.lock() = heading;
    }
}

/// The tests `home` and `orders` for [`TwoPages`], as the site `shop`.
pub(crate) fn shop_at(base_url: &str) -> Value {
    let page = |id, path, name| {
        let target = json!({ "role": "heading", "name": name });
        json!({ "id": id, "path": path, "assertions": [{ "type": "element_visible", "target": target }] })
    };
    json!({
        "version": 1, "id": "shop", "baseUrl": base_url, "timeoutMs": 2000,
        "pages": [page("home", "/", "Welcome"), page("orders", "/orders", "订单列表")],
    })
}

/// The address of a server that has stopped. The port stays ours while the socket lives.
pub(crate) fn stopped_server() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}
