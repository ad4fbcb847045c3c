//! Every format, on made-up results.
#![allow(clippy::unwrap_used)]

mod hostile;
mod html;
mod junit;
mod samples;
mod text;
