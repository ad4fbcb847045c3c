//! Steps, assertions and the health check, in a real browser on small served pages.

#![allow(clippy::unwrap_used)]

mod actions;
mod assertions;
mod backend;
mod bench;
mod breakdowns;
mod elsewhere;
mod fields;
mod frames;
mod gestures;
mod health;
mod idleness;
mod lists;
mod mocks;
mod navigation;
mod observing;
mod obstruction;
mod readiness;
mod secrets;
mod service_workers;
mod sessions;
mod settling;
mod targets;
mod text;
mod typing;
mod writes;
