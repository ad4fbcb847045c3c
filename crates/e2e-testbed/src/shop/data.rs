//! The shop's records. Prices are whole dollars.

use serde::{Deserialize, Serialize};

const CUSTOMERS: [(&str, &str); 9] = [
    ("Ana Lima", "Lisbon"),
    ("Chen Wei", "Hangzhou"),
    ("Maya Okafor", "Lagos"),
    ("Jonas Berg", "Oslo"),
    ("Priya Nair", "Kochi"),
    ("Tomás Vega", "Valparaíso"),
    ("Yuki Mori", "Sapporo"),
    ("Lena Fischer", "Leipzig"),
    ("Omar Haddad", "Amman"),
];

const PRODUCTS: [(&str, &str, u32); 8] = [
    ("Dragon Well, 100 g", "Tea", 18),
    ("Smoked Lapsang, 100 g", "Tea", 14),
    ("First Flush Darjeeling, 50 g", "Tea", 22),
    ("Cast-iron pot", "Teaware", 64),
    ("Porcelain gaiwan", "Teaware", 29),
    ("Bamboo whisk", "Teaware", 16),
    ("Tasting box", "Gifts", 45),
    ("Travel flask", "Gifts", 32),
];

pub(super) struct Data {
    pub(super) orders: Vec<Order>,
    pub(super) products: Vec<Product>,
    pub(super) customers: Vec<Customer>,
}

#[derive(Clone, Serialize)]
pub(super) struct Customer {
    pub(super) name: &'static str,
    city: &'static str,
    email: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Product {
    name: String,
    category: String,
    price: u32,
    stock: u32,
}

#[derive(Serialize)]
pub(super) struct Order {
    pub(super) id: u32,
    pub(super) customer: Customer,
    pub(super) status: &'static str,
    pub(super) total: u32,
    placed: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    product: Product,
    quantity: u32,
}

impl Order {
    pub(super) fn mentions(&self, lower_case: &str) -> bool {
        let text = format!("{} {} {}", self.id, self.customer.name, self.status);
        text.to_lowercase().contains(lower_case)
    }
}

impl Data {
    pub(super) fn seeded() -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let customers = CUSTOMERS.map(|(name, city)| {
            let surname = name.rsplit(' ').next().unwrap_or(name);
            Customer { name, city, email: format!("{}@example.com", surname.to_lowercase()) }
        });
        let products = PRODUCTS.map(|(name, category, price)| Product {
            name: name.into(),
            category: category.into(),
            price,
            stock: random.u32(3..90),
        });
        let orders = (0..36).rev().map(|n: u32| {
            let lines: Vec<_> = products
                .iter()
                .skip(random.usize(..6))
                .step_by(3)
                .map(|product| Line { product: product.clone(), quantity: random.u32(1..4) })
                .collect();
            Order {
                id: 1001 + n,
                customer: customers[n as usize * 4 % customers.len()].clone(),
                status: ["Paid", "Shipped", "Pending", "Shipped"][random.usize(..4)],
                total: lines.iter().map(|line| line.product.price * line.quantity).sum(),
                placed: format!("2026-{:02}-{:02}", 1 + n / 9, 1 + n % 9 * 3),
                lines,
            }
        });
        Self { orders: orders.collect(), products: products.into(), customers: customers.into() }
    }
}
