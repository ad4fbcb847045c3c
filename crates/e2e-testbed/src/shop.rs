//! A small shop admin behind a login, for the demo. It starts at `/`.

mod data;

use std::sync::Arc;

use axum::extract::{Path, Query, Request, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use minijinja::context;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::files::{Files, embed};
use crate::sessions::{Credentials, Sessions};
pub use crate::sessions::{PASSWORD, USERNAME};
use data::{Data, Product};

const PAGE_SIZE: usize = 10;

struct Shop {
    files: Files,
    sessions: Sessions,
    data: Mutex<Data>,
}

type App = State<Arc<Shop>>;

/// A shop with fresh data.
pub fn router() -> Router {
    let files = embed!("shop":
        "customers.html", "dashboard.html", "help.html", "layout.html", "login.html",
        "missing.html", "order.html", "orders.html", "product-new.html", "products.html",
        "orders.js", "products.js", "shop.css",
    );
    let shop = Arc::new(Shop { files, sessions: Sessions::default(), data: Data::seeded().into() });
    let page = |name| get(move |shop: App| async move { shop.files.render(name, context! {}) });
    Router::new()
        .route("/", get(dashboard))
        .route("/orders", get(orders))
        .route("/orders/export.csv", get(export))
        .route("/orders/{id}", get(order))
        .route("/orders/{id}/delete", post(delete_order))
        .route("/products", page("products"))
        .route("/products/new", page("product-new").post(add_product))
        .route("/api/products", get(products))
        .route("/customers", get(customers))
        .route("/help", page("help"))
        .route("/logout", get(log_out))
        .route_layer(from_fn_with_state(Arc::clone(&shop), require_login))
        .route("/login", page("login").post(log_in))
        .route("/static/{name}", get(asset))
        .fallback(|shop: App| async move { missing(&shop) })
        .with_state(shop)
}

async fn require_login(shop: App, request: Request, next: Next) -> Response {
    if shop.sessions.is_logged_in(request.headers()) {
        next.run(request).await
    } else if request.uri().path().starts_with("/api/") {
        StatusCode::UNAUTHORIZED.into_response()
    } else {
        Redirect::to("/login").into_response()
    }
}

async fn log_in(shop: App, Form(credentials): Form<Credentials>) -> Response {
    let refused = || shop.files.render("login", context! { refused => true });
    shop.sessions.log_in(&credentials).unwrap_or_else(refused)
}

async fn log_out(shop: App, headers: HeaderMap) -> Response {
    shop.sessions.log_out(&headers)
}

async fn asset(shop: App, Path(name): Path<String>) -> Response {
    shop.files.asset(&name)
}

fn missing(shop: &Shop) -> Response {
    (StatusCode::NOT_FOUND, shop.files.render("missing", context! {})).into_response()
}

async fn dashboard(shop: App) -> Response {
    let data = shop.data.lock();
    let revenue: u32 = data.orders.iter().map(|order| order.total).sum();
    let Data { orders, products, customers } = &*data;
    shop.files.render("dashboard", context! { revenue, orders, products, customers })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    q: String,
    page: usize,
}

async fn orders(shop: App, Query(Listing { q, page }): Query<Listing>) -> Response {
    let data = shop.data.lock();
    let wanted = q.trim().trim_start_matches('#').to_lowercase();
    let found: Vec<_> = data.orders.iter().filter(|order| order.mentions(&wanted)).collect();
    let pages = found.len().div_ceil(PAGE_SIZE).max(1);
    let page = page.clamp(1, pages);
    let orders = found.chunks(PAGE_SIZE).nth(page - 1).unwrap_or_default();
    shop.files.render("orders", context! { orders, q, page, pages })
}

async fn order(shop: App, Path(id): Path<u32>) -> Response {
    match shop.data.lock().orders.iter().find(|order| order.id == id) {
        Some(order) => shop.files.render("order", context! { order }),
        None => missing(&shop),
    }
}

async fn delete_order(shop: App, Path(id): Path<u32>) -> Redirect {
    shop.data.lock().orders.retain(|order| order.id != id);
    Redirect::to("/orders")
}

async fn export(shop: App) -> impl IntoResponse {
    let mut csv = String::from("order,customer,status,total\n");
    for order in &shop.data.lock().orders {
        csv += &format!("{},{},{},{}\n", order.id, order.customer.name, order.status, order.total);
    }
    ([(CONTENT_TYPE, "text/csv"), (CONTENT_DISPOSITION, "attachment; filename=orders.csv")], csv)
}

async fn products(shop: App) -> Json<Vec<Product>> {
    Json(shop.data.lock().products.clone())
}

async fn add_product(shop: App, Form(product): Form<Product>) -> Redirect {
    shop.data.lock().products.insert(0, product);
    Redirect::to("/products")
}

async fn customers(shop: App) -> Response {
    shop.files.render("customers", context! { customers => shop.data.lock().customers })
}
