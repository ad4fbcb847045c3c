//! Sites that the demo and the tests serve on loopback. Nothing in the product depends on this crate.

mod server;

pub use server::{Server, pages};
