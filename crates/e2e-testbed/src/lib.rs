//! Sites that the demo and the tests serve on loopback. Nothing in the product depends on this crate,
//! and it knows nothing of the product.

pub mod bench;
pub mod crm;
mod files;
pub mod lists;
pub mod mall;
pub mod model;
mod server;
mod sessions;
pub mod shop;
mod tls;
pub mod traps;
pub mod wecom;

pub use server::{Server, pages};
