//! The value of `--browser-url`.

use std::ffi::OsStr;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use url::Url;

/// Unlike a plain parser's, its error does not repeat the value, which often holds a token.
#[derive(Clone)]
pub(super) struct BrowserUrl;

impl TypedValueParser for BrowserUrl {
    type Value = Url;

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Url, clap::Error> {
        let url = value.to_str().and_then(|text| Url::parse(text.trim()).ok());
        url.filter(|url| ["ws", "wss", "http", "https"].contains(&url.scheme())).ok_or_else(|| {
            clap::Error::raw(ErrorKind::InvalidValue, "--browser-url takes a DevTools address, such as ws://127.0.0.1:3000 or http://127.0.0.1:9222\n")
        })
    }
}
