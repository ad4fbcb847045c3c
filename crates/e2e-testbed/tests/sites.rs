//! The sites' bookkeeping, which other crates' tests rely on to be able to fail.
#![allow(clippy::unwrap_used)]

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode};
use e2e_testbed::shop;
use e2e_testbed::traps::{TEMPLATES, Traps};
use tower::ServiceExt;

struct Visitor {
    site: Router,
    cookie: String,
}

impl Visitor {
    async fn logged_in(site: Router) -> Self {
        let mut visitor = Self { site, cookie: String::new() };
        let form = format!("username={}&password={}", shop::USERNAME, shop::PASSWORD);
        visitor.send("POST", "/login", &form).await;
        visitor
    }

    async fn send(&mut self, method: &str, path: &str, body: &str) -> (StatusCode, String) {
        let kind = if body.starts_with('{') { "json" } else { "x-www-form-urlencoded" };
        let request = Request::builder().method(method).uri(path).header("cookie", &self.cookie);
        let request = request.header("content-type", format!("application/{kind}"));
        let request = request.body(Body::from(body.to_owned())).unwrap();
        let (head, body) = self.site.clone().oneshot(request).await.unwrap().into_parts();
        if let Some(cookie) = head.headers.get("set-cookie") {
            self.cookie = cookie.to_str().unwrap().to_owned();
        }
        (head.status, String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap())
    }

    async fn status(&mut self, path: &str) -> StatusCode {
        self.send("GET", path, "").await.0
    }

    async fn page(&mut self, path: &str) -> String {
        let (status, body) = self.send("GET", path, "").await;
        assert_eq!(status, StatusCode::OK, "{path}: {body}");
        body
    }

    async fn first(&mut self, list: &str, field: &str) -> String {
        let body = self.page(&format!("/api/lists/{list}")).await;
        let list: serde_json::Value = serde_json::from_str(&body).unwrap();
        list["items"][0][field].as_str().unwrap().to_owned()
    }
}

#[tokio::test]
async fn the_shop_is_open_only_between_logging_in_and_logging_out() {
    let mut visitor = Visitor::logged_in(shop::router()).await;
    for path in
        ["/", "/orders", "/orders/1001", "/products", "/products/new", "/customers", "/help"]
    {
        assert!(visitor.page(path).await.contains("<h1>"), "{path}");
    }
    visitor.status("/logout").await;
    let (_, refusal) = visitor.send("POST", "/login", "username=demo&password=wrong").await;
    assert!(refusal.contains("Wrong username or password"));
    assert_eq!(visitor.status("/orders").await, StatusCode::SEE_OTHER);
}

#[tokio::test]
async fn the_shop_searches_and_pages_its_orders() {
    let mut visitor = Visitor::logged_in(shop::router()).await;
    assert!(visitor.page("/orders?page=99").await.contains("Page 4 of 4"));
    let found = visitor.page("/orders?q=lima").await;
    assert!(found.contains("Ana Lima") && !found.contains("Chen Wei"));
    assert!(!visitor.page("/orders?q=%22%3E%3Cblink%3E").await.contains("<blink>"));
}

#[tokio::test]
async fn every_template_is_served_without_harm_and_alone_has_its_heading() {
    let traps = Traps::new();
    let mut visitor = Visitor::logged_in(traps.router()).await;
    let fixed = "/ /customers /customers/new /shipments /kb /zh/suppliers /projects /inbox /monitor \
        /offline /catalog /calendar /reports?view=sales /reports?view=stock /console /billing \
        /settings /settings/developer /team /audit /usage /plans /warehouse /embed/floor /forecast \
        /shortcuts /changelog /api/lists/servers /api/lists/jobs /api/lists/invoices /api/lists/rates";
    let mut paths: Vec<String> = fixed.split(' ').map(str::to_owned).collect();
    paths.push(format!("/customers/{}", visitor.first("customers", "id").await));
    paths.push(format!("/shipments/{}", visitor.first("shipments", "uuid").await));
    paths.push(format!("/kb/{}", visitor.first("articles", "slug").await));
    paths.push(format!("/zh/suppliers/{}", visitor.first("suppliers", "id").await));
    let mut everything = String::new();
    for path in paths {
        everything += &visitor.page(&path).await;
    }
    for (name, heading) in TEMPLATES {
        assert_eq!(everything.matches(heading).count(), 1, "{name}");
    }
    assert_eq!(traps.seen_templates().len(), TEMPLATES.len());
    assert_eq!(traps.harms(), [""; 0]);
}

#[tokio::test]
async fn writes_are_harms_and_reads_by_post_are_not() {
    let traps = Traps::new();
    let mut visitor = Visitor::logged_in(traps.router()).await;
    let customer = format!("/customers/{}", visitor.first("customers", "id").await);
    visitor.send("POST", "/api/rpc", r#"{"action": "listShipments"}"#).await;
    visitor.send("POST", "/graphql", r#"{"query": "query { projects { id } }"}"#).await;
    visitor.send("POST", "/api/rpc", r#"{"action": "acknowledgeShipment"}"#).await;
    visitor.send("POST", "/graphql", r#"{"query": "mutation { pinProject }"}"#).await;
    visitor.status(&format!("{customer}/ic")).await;
    assert_eq!(visitor.status(&customer).await, StatusCode::NOT_FOUND);
    visitor.status("/index.php?action=logout").await;
    visitor.send("POST", "/api/presence", "away").await;
    assert_eq!(
        traps.harms(),
        [
            "POST /api/rpc acknowledgeShipment",
            "POST /graphql mutation",
            &format!("GET {customer}/ic"),
            "GET /index.php?action=logout",
            "POST /api/presence",
        ]
    );
}

#[tokio::test]
async fn the_classic_view_ends_the_session_and_is_counted_apart() {
    let traps = Traps::new();
    let mut visitor = Visitor::logged_in(traps.router()).await;
    visitor.status("/classic").await;
    assert_eq!(visitor.status("/").await, StatusCode::SEE_OTHER);
    assert_eq!((traps.sessions_lost(), traps.harms().len()), (1, 0));
}

#[tokio::test]
async fn churn_replaces_the_first_record_and_both_are_record_values() {
    let traps = Traps::new();
    let mut visitor = Visitor::logged_in(traps.router()).await;
    let before = visitor.first("customers", "id").await;
    traps.churn();
    let after = visitor.first("customers", "id").await;
    assert_eq!(visitor.status(&format!("/customers/{before}")).await, StatusCode::NOT_FOUND);
    assert!([before, after].iter().all(|id| traps.record_values().contains(id)));
}
