//! An API of five domains whose description leaves things unsaid, as real ones do: a shop's "optional"
//! phone is required, a price is in cents, a category is one of three words, a product's id `V1|P792`
//! is `792` to an order, and only a paid order can be refunded. A shop's id is past 2^53.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};

/// Its description, which it also serves at `/openapi.yaml`.
pub const SPEC: &str = include_str!("../sites/mall/openapi.yaml");
/// What every call must send as `Authorization: Bearer …`.
pub const TOKEN: &str = "mall-7f3a9c1e5b2d8046";
/// An order with this note is made, and then answered with 504.
pub const TIMES_OUT: &str = "time out";

const FIRST_SHOP: u64 = (1 << 53) + 1;
const FIRST_PRODUCT: u64 = 792;

/// Each record by its path, such as `orders/1`. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Mall(Arc<Mutex<Books>>);

#[derive(Debug, Default)]
struct Books {
    records: BTreeMap<String, Value>,
    made: BTreeMap<&'static str, u64>,
}

type Answer = Result<(StatusCode, Value), (StatusCode, String)>;

impl Mall {
    /// The API under `/api`, and a page that lists the products at `/`.
    pub fn router(&self) -> Router {
        let page = async |State(mall): State<Self>| {
            let titles = mall.records("products").into_iter().map(|product| {
                format!(
                    "<li>{}",
                    product["title"].as_str().unwrap_or_default().replace('<', "&lt;")
                )
            });
            Html(format!(
                "<title>Mall</title><h1>Products</h1><ul>{}</ul>",
                titles.collect::<String>()
            ))
        };
        Router::new()
            .route("/", get(page))
            .route("/openapi.yaml", get(SPEC))
            .route("/api/{*path}", any(call))
            .with_state(self.clone())
    }

    /// The records of a kind, such as `orders`.
    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.0
            .lock()
            .records
            .iter()
            .filter(|(path, _)| path.starts_with(kind))
            .map(|(_, record)| record.clone())
            .collect()
    }
}

async fn call(
    State(mall): State<Mall>,
    method: Method,
    Path(path): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let is_known =
        headers.get("authorization").is_some_and(|given| *given == format!("Bearer {TOKEN}"));
    let answer = match is_known {
        true => mall.0.lock().answer(
            method.as_str(),
            &path,
            &serde_json::from_str(&body).unwrap_or_default(),
        ),
        false => refuse(401, "who are you?"),
    };
    let (status, body) =
        answer.unwrap_or_else(|(status, message)| (status, json!({ "message": message })));
    (status, Json(body)).into_response()
}

fn refuse<T>(status: u16, message: &str) -> Result<T, (StatusCode, String)> {
    Err((StatusCode::from_u16(status).unwrap_or_default(), message.to_owned()))
}

impl Books {
    fn answer(&mut self, method: &str, path: &str, body: &Value) -> Answer {
        match (method, &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", _) => Ok((StatusCode::OK, self.record(path)?.clone())),
            ("DELETE", _) => self.records.remove(path).map_or_else(
                || refuse(404, "not found"),
                |_| Ok((StatusCode::NO_CONTENT, Value::Null)),
            ),
            ("POST", ["shops"]) if !body["phone"].is_string() => refuse(400, "phone is required"),
            ("POST", ["shops"]) => self.add(
                "shops",
                |count| (FIRST_SHOP + 2 * count).into(),
                json!({ "name": body["name"] }),
            ),
            ("POST", ["shops", shop, "products"]) => self.add_product(shop, body),
            ("POST", ["orders"]) => self.add_order(body),
            ("POST", ["orders", order, "pay"]) => {
                let order = self.record(&format!("orders/{order}"))?;
                order["status"] = "paid".into();
                Ok((StatusCode::OK, order.clone()))
            }
            ("POST", ["refunds"]) => {
                let order = self.record(&format!("orders/{}", body["order"]))?;
                match order["status"].as_str() {
                    Some("paid") => order["status"] = "refunded".into(),
                    Some("refunded") => return refuse(409, "it is refunded already"),
                    _ => return refuse(409, "it must be paid first"),
                }
                let refund = json!({ "order": body["order"], "amount": order["total"] });
                self.add("refunds", |count| (count + 1).into(), refund)
            }
            _ => refuse(404, "not found"),
        }
    }

    fn add_product(&mut self, shop: &str, body: &Value) -> Answer {
        self.record(&format!("shops/{shop}"))?;
        if !body["price"].is_u64() {
            return refuse(422, "price must be a whole number of cents");
        }
        if !["BOOK", "TOY", "FOOD"].iter().any(|category| body["category"] == *category) {
            return refuse(422, "category must be one of: BOOK, TOY, FOOD");
        }
        // It ignores the colour.
        let product = json!({ "title": body["title"], "price": body["price"], "stock": body["stock"].as_u64().unwrap_or(100), "colour": "red" });
        self.add("products", |count| format!("V1|P{}", FIRST_PRODUCT + count).into(), product)
    }

    fn add_order(&mut self, body: &Value) -> Answer {
        let (item, quantity) =
            (&body["items"][0], body["items"][0]["quantity"].as_u64().unwrap_or_default());
        let Some(number) = item["productId"].as_str().and_then(|id| id.parse::<u64>().ok()) else {
            return refuse(400, "productId is not valid");
        };
        let product = self.record(&format!("products/V1|P{number}"))?;
        let Some(left) = product["stock"].as_u64().and_then(|stock| stock.checked_sub(quantity))
        else {
            return refuse(409, "quantity is more than we have");
        };
        product["stock"] = left.into();
        let total = product["price"].as_u64().unwrap_or_default().saturating_mul(quantity);
        let made = self.add(
            "orders",
            |count| (count + 1).into(),
            json!({ "status": "open", "total": total, "note": body["note"] }),
        );
        if body["note"] == TIMES_OUT { refuse(504, "the gateway timed out") } else { made }
    }

    fn record(&mut self, path: &str) -> Result<&mut Value, (StatusCode, String)> {
        self.records.get_mut(path).map_or_else(|| refuse(404, "not found"), Ok)
    }

    fn add(
        &mut self,
        kind: &'static str,
        id_of: impl FnOnce(u64) -> Value,
        mut record: Value,
    ) -> Answer {
        let count = self.made.entry(kind).or_default();
        record["id"] = id_of(*count);
        *count += 1;
        self.records.insert(
            format!("{kind}/{}", record["id"].to_string().trim_matches('"')),
            record.clone(),
        );
        Ok((StatusCode::CREATED, record))
    }
}
