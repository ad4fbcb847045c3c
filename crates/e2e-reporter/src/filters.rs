//! What templates can do to a text.

use std::fmt::Display;

use askama::filters::{Html, Safe, escape};
use askama::{Template, Values, get_value};

use crate::Translator;
use crate::inert::spell_out_hidden;

const TRANSLATOR: &str = "translator";

/// Renders a template whose `t` filters use this translator.
pub fn render(template: &impl Template, translator: Translator) -> askama::Result<String> {
    let value: (&str, &dyn std::any::Any) = (TRANSLATOR, &translator);
    Ok(spell_out_hidden(&template.render_with_values(&value)?))
}

/// Translates one of the product's sentences.
#[askama::filter_fn]
pub fn t(text: impl Display, values: &dyn Values) -> askama::Result<String> {
    Ok(get_value::<Translator>(values, TRANSLATOR)?.translate(&text.to_string()))
}

/// Escapes a sentence, and then shows what stands between `**` in bold and between backticks as code.
#[askama::filter_fn]
pub fn marked(text: impl Display, _: &dyn Values) -> askama::Result<Safe<String>> {
    let wrap = |text: String, mark: &str, tag: &str| {
        let parts = text.split(mark).enumerate().map(|(at, part)| match at % 2 {
            0 => part.to_owned(),
            _ => format!("<{tag}>{part}</{tag}>"),
        });
        String::from_iter(parts)
    };
    Ok(Safe(wrap(wrap(escape(text, Html)?.to_string(), "**", "b"), "`", "code")))
}
