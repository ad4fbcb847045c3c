//! One module for each command.

pub(crate) mod analyse;
pub(crate) mod api;
pub(crate) mod audit;
pub(crate) mod auth;
pub(crate) mod browser;
pub(crate) mod cache;
pub(crate) mod chat;
pub(crate) mod config;
pub(crate) mod describe;
pub(crate) mod doctor;
pub(crate) mod domains;
pub(crate) mod explore;
pub(crate) mod export;
pub(crate) mod init;
pub(crate) mod inspect;
pub(crate) mod knowledge;
pub(crate) mod list;
pub(crate) mod mcp;
pub(crate) mod record;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod schedule;
pub(crate) mod serve;
pub(crate) mod split;
