//! The templates, scripts and stylesheets of a site, compiled in from `sites/`.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use minijinja::{Environment, Value};

/// Embeds the named files of one folder under `sites/`.
macro_rules! embed {
    ($site:literal: $($name:literal),* $(,)?) => {
        $crate::files::Files::new(&[$(
            ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sites/", $site, "/", $name)))
        ),*])
    };
}
pub(crate) use embed;

type Texts = &'static [(&'static str, &'static str)];

#[derive(Debug)]
pub(crate) struct Files {
    texts: Texts,
    templates: Environment<'static>,
}

impl Files {
    pub(crate) fn new(texts: Texts) -> Self {
        let mut templates = Environment::new();
        templates.set_loader(move |name| Ok(text(texts, name).map(str::to_owned)));
        Self { texts, templates }
    }

    /// Renders `NAME.html`, escaping every value.
    pub(crate) fn render(&self, name: &str, context: Value) -> Response {
        let template = self.templates.get_template(&format!("{name}.html"));
        match template.and_then(|template| template.render(context)) {
            Ok(html) => Html(html).into_response(),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        }
    }

    /// Serves a script or a stylesheet.
    pub(crate) fn asset(&self, name: &str) -> Response {
        let kind = match name.rsplit_once('.') {
            Some((_, "js")) => Some("text/javascript; charset=utf-8"),
            Some((_, "css")) => Some("text/css; charset=utf-8"),
            _ => None,
        };
        match kind.zip(text(self.texts, name)) {
            Some((kind, text)) => ([(CONTENT_TYPE, kind)], text).into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

fn text(texts: Texts, name: &str) -> Option<&'static str> {
    texts.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}
