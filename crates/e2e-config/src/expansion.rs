//! Expands the templates in every text of a target, an assertion or a step.

use crate::{Assertion, Placeholder, Step, Target, TemplateError, TextMatch, expand, expand_json};

type Lookup<'a> = dyn FnMut(Placeholder<'_>) -> Option<String> + 'a;

impl Target {
    /// This target with its templates expanded. Inside a `regex`, a value stands for itself.
    #[doc(hidden)]
    pub fn expanded(
        &self,
        lookup: &mut dyn FnMut(Placeholder<'_>) -> Option<String>,
    ) -> Result<Self, TemplateError> {
        let mut copy = self.clone();
        in_target(&mut copy, lookup).map(|()| copy)
    }
}

impl Assertion {
    /// This assertion with its templates expanded.
    #[doc(hidden)]
    pub fn expanded(
        &self,
        lookup: &mut dyn FnMut(Placeholder<'_>) -> Option<String>,
    ) -> Result<Self, TemplateError> {
        let mut copy = self.clone();
        in_assertion(&mut copy, lookup).map(|()| copy)
    }
}

impl Step {
    /// This step with its templates expanded, those of an `expect` step's assertions included.
    #[doc(hidden)]
    pub fn expanded(
        &self,
        lookup: &mut dyn FnMut(Placeholder<'_>) -> Option<String>,
    ) -> Result<Self, TemplateError> {
        let mut copy = self.clone();
        in_step(&mut copy, lookup).map(|()| copy)
    }
}

fn in_step(step: &mut Step, lookup: &mut Lookup<'_>) -> Result<(), TemplateError> {
    match step {
        Step::Click { target, dialog: _, prompt_text } => {
            in_target(target, lookup)?;
            in_texts(prompt_text, lookup)
        }
        Step::Fill { target, value }
        | Step::Select { target, value }
        | Step::Type { target, value }
        | Step::UploadSample { target, name: value } => {
            in_target(target, lookup)?;
            in_texts([value], lookup)
        }
        Step::Check { target }
        | Step::Uncheck { target }
        | Step::Hover { target }
        | Step::DoubleClick { target }
        | Step::RightClick { target }
        | Step::Scroll { target } => in_target(target, lookup),
        Step::Pick { target, nth: _, search } => {
            in_target(target, lookup)?;
            in_texts(search, lookup)
        }
        Step::TurnPages { target, until: other } | Step::Drag { target, to: other } => {
            in_target(target, lookup)?;
            in_target(other, lookup)
        }
        Step::Mock { url, json, body, method: _, status: _ } => {
            *url = expand(url.as_str(), lookup)?.into();
            if let Some(json) = json {
                *json = expand_json(json, &mut |placeholder| lookup(placeholder).map(Into::into))?;
            }
            in_texts(body, lookup)
        }
        Step::Press { target, key } => {
            target.iter_mut().try_for_each(|target| in_target(target, lookup))?;
            in_texts([key], lookup)
        }
        Step::Upload { target, files } => {
            in_target(target, lookup)?;
            in_texts(files, lookup)
        }
        // The runner expands it, since its recording is keyed by its templates.
        Step::Act { .. } => Ok(()),
        // The executor expands these, since each value is encoded for where it lands.
        Step::Request(_) | Step::Script { .. } => Ok(()),
        Step::Reload {} | Step::Settle {} | Step::Back {} => Ok(()),
        Step::Goto { path } => in_texts([path], lookup),
        Step::SetCookie { name: key, value } | Step::SetStorage { key, value, area: _ } => {
            in_texts([key, value], lookup)
        }
        Step::Expect { assertions } => {
            assertions.iter_mut().try_for_each(|assertion| in_assertion(assertion, lookup))
        }
        Step::CaptureList { rows, column, name: _, take: _, nth: _ } => {
            rows.iter_mut().try_for_each(|rows| in_target(rows, lookup))?;
            in_texts(column, lookup)
        }
        Step::Capture { name: _, target, attribute, regex } => {
            target.iter_mut().try_for_each(|target| in_target(target, lookup))?;
            in_texts(attribute, lookup)?;
            regex.iter_mut().try_for_each(|regex| in_regex(regex, lookup))
        }
    }
}

fn in_assertion(assertion: &mut Assertion, lookup: &mut Lookup<'_>) -> Result<(), TemplateError> {
    match assertion {
        Assertion::UrlContains { value }
        | Assertion::UrlEquals { value }
        | Assertion::TitleContains { value }
        | Assertion::TitleEquals { value }
        | Assertion::TextVisible { value }
        | Assertion::ListSearched { value }
        | Assertion::TextNotVisible { value } => in_texts([value], lookup),
        Assertion::ElementVisible { target }
        | Assertion::ElementCount { target, .. }
        | Assertion::ElementState { target, .. } => in_target(target, lookup),
        Assertion::ListFiltered { rows, column, value } => {
            rows.iter_mut().try_for_each(|rows| in_target(rows, lookup))?;
            in_texts([column, value], lookup)
        }
        Assertion::ListSorted { rows, column, order: _, as_text: _ } => {
            rows.iter_mut().try_for_each(|rows| in_target(rows, lookup))?;
            in_texts(column, lookup)
        }
        Assertion::ListColumns { rows, columns: _ } => {
            rows.iter_mut().try_for_each(|rows| in_target(rows, lookup))
        }
        Assertion::ListPaged { overlap: _ } | Assertion::PageStatus { value: _ } => Ok(()),
        Assertion::RecordMatchesRow { columns } => in_texts(columns, lookup),
        Assertion::Download { name, contains } => {
            in_texts([name, contains].into_iter().flatten(), lookup)
        }
        Assertion::ElementValue { target, value } => {
            in_target(target, lookup)?;
            in_texts([value], lookup)
        }
    }
}

fn in_target(target: &mut Target, lookup: &mut Lookup<'_>) -> Result<(), TemplateError> {
    let Target {
        test_id,
        role,
        name,
        label,
        placeholder,
        text,
        not_text,
        cell,
        href,
        css,
        within,
        nth: _,
    } = target;
    for text in [test_id, name, label, placeholder, text, not_text, cell].into_iter().flatten() {
        match text {
            TextMatch::Plain(text) | TextMatch::Contains(text) => in_texts([text], lookup)?,
            TextMatch::Regex(regex) => in_regex(regex, lookup)?,
        }
    }
    in_texts([role, href, css].into_iter().flatten(), lookup)?;
    within.iter_mut().try_for_each(|within| in_target(within, lookup))
}

fn in_texts<'a>(
    texts: impl IntoIterator<Item = &'a mut String>,
    lookup: &mut Lookup<'_>,
) -> Result<(), TemplateError> {
    for text in texts {
        *text = expand(text, lookup)?;
    }
    Ok(())
}

fn in_regex(regex: &mut String, lookup: &mut Lookup<'_>) -> Result<(), TemplateError> {
    // `regex::escape` only puts a backslash before punctuation, which JavaScript reads alike without the `u` flag.
    *regex =
        expand(regex, &mut |placeholder| lookup(placeholder).map(|value| regex::escape(&value)))?;
    Ok(())
}
