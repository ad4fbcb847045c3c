//! Explorations and audits in a real browser, of small sites on loopback.
#![allow(clippy::unwrap_used)]

mod addresses;
mod auditing;
mod bench;
mod data;
mod depot;
mod filling;
mod finding;
mod framed;
mod harmless;
mod lasting;
mod limits;
mod lists;
mod office;
mod permissions;
mod recording;
mod reviewing;
mod row_links;
mod steady;
mod symptoms;
mod traps;
mod writing;
