//! From a `request` step to what is sent, with each value encoded for where it lands.

use std::path::Path;

use e2e_browser::{OutgoingRequest, RequestKind};
use e2e_config::{Check, Conversion, Placeholder, Request, SiteConfig, expand, spelled};
use e2e_secrets::is_secret_name;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use url::Url;

use crate::encoding::{parts_of, styled, xml};
use crate::{SiteScope, Values};

/// Everything but the characters that no part of a URL gives a meaning.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Debug, Clone)]
pub(crate) struct PreparedRequest {
    pub(crate) method: String,
    pub(crate) url: Url,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) payload: Payload,
    /// The body as a person would read it.
    pub(crate) shown: Value,
}

#[derive(Debug, Clone)]
pub(crate) enum Payload {
    None,
    Text { media_type: &'static str, text: String },
    Parts(Vec<Part>),
    File(Part),
}

#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) content: Vec<u8>,
    pub(crate) filename: Option<String>,
    pub(crate) media_type: Option<String>,
}

impl PreparedRequest {
    /// Expands a step. The site's headers are added later, since they depend on where each hop of a redirect goes.
    pub(crate) fn of(
        request: &Request,
        site: &SiteConfig,
        values: &mut Values,
        files_dir: Option<&Path>,
    ) -> Result<Self, String> {
        let path = expand_path(&request.path, values)?;
        let mut url =
            site.url_at(request.origin.as_deref(), &path).ok_or_else(|| match &request.origin {
                Some(name) if !site.origins.contains_key(name) => {
                    format!("\"origins\" has no {name:?}. Add it, or pass --env")
                }
                _ => format!("\"{path}\" does not give a URL"),
            })?;
        let mut json = |value: &Value| values.expand_json(value).map_err(|error| error.to_string());
        let mut fields = |fields: &Map<String, Value>| json(&Value::Object(fields.clone()));
        let query = pairs(&styled(&fields(&request.query)?, &request.styles));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let (shown, payload) = if let Some(form) = &request.form {
            let form = fields(form)?;
            let text = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs(&styled(&form, &request.styles)))
                .finish();
            (form, Payload::Text { media_type: "application/x-www-form-urlencoded", text })
        } else if let Some(written) = &request.multipart {
            let parts = fields(written)?;
            // Only what was written as a file is one. A captured value, which a server may have made up, is not.
            let mut each = Vec::new();
            let (with_style, plain): (Map<_, _>, Map<_, _>) = written
                .clone()
                .into_iter()
                .partition(|(name, _)| request.styles.contains_key(name));
            let flat = styled(&fields(&with_style)?, &request.styles);
            each.extend(items(&flat).map(|(name, item)| (name.clone(), item.clone(), false)));
            for (name, item) in items(&plain.into()) {
                let is_file = item.get("file").is_some();
                let expanded = fields(&Map::from_iter([(name.clone(), item.clone())]))?;
                each.extend(
                    items(&expanded).map(|(_, item)| (name.clone(), item.clone(), is_file)),
                );
            }
            let each = each.iter().map(|(name, item, is_file)| {
                let file = item.get("file").filter(|_| *is_file).map(spelled);
                part(
                    name,
                    item,
                    file.map(|file| crate::files::find(files_dir, &file, values)).transpose()?,
                )
            });
            let payload = Payload::Parts(each.collect::<Result<_, _>>()?);
            (parts, payload)
        } else if let Some(root) = &request.xml {
            let root = fields(root)?;
            let text = xml(&root)?;
            (root, Payload::Text { media_type: "application/xml", text })
        } else if let Some(written) = &request.binary {
            let mut item = json(written)?;
            // As in a multipart body, only what was written as a file is one.
            let path = item.get("file").filter(|_| written.get("file").is_some()).map(spelled);
            let file = path.map(|path| crate::files::find(files_dir, &path, values)).transpose()?;
            if let Some(own) = item.as_object_mut().filter(|_| file.is_none()) {
                own.entry("filename").or_insert("".into());
            }
            let payload = Payload::File(part("", &item, file)?);
            (item, payload)
        } else if let Some(body) = &request.json {
            let body = json(body)?;
            let text = body.to_string();
            (body, Payload::Text { media_type: "application/json", text })
        } else if let Some(body) = &request.body {
            let text = spelled(&json(&body.as_str().into())?);
            (text.clone().into(), Payload::Text { media_type: "text/plain; charset=utf-8", text })
        } else {
            (Value::Null, Payload::None)
        };
        let mut headers = expand_headers(request.headers.iter(), values)?;
        for (_, text) in headers.iter_mut().filter(|(name, _)| request.styles.contains_key(name)) {
            if let Ok(value @ (Value::Array(_) | Value::Object(_))) = serde_json::from_str(text) {
                *text = parts_of(&value).join(",");
            }
        }
        Ok(Self { method: request.method(), url, headers, payload, shown })
    }

    /// As the write guard sees it.
    pub(crate) fn for_guard(&self) -> OutgoingRequest {
        let body = match &self.payload {
            Payload::None => String::new(),
            Payload::Text { text, .. } => text.clone(),
            Payload::Parts(_) | Payload::File(_) => self.shown.to_string(),
        };
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let method_override = OutgoingRequest::override_in(headers);
        OutgoingRequest {
            method: self.method.clone(),
            url: self.url.clone(),
            kind: RequestKind::Data,
            body,
            method_override,
        }
    }
}

/// The site's `headers` and `originHeaders` for a URL. No other host gets them.
pub(crate) fn site_headers<'a>(site: &'a SiteConfig, url: &Url) -> Vec<(&'a String, &'a String)> {
    let is_at =
        |name: &str| site.url_at(Some(name), "").is_some_and(|own| own.origin() == url.origin());
    let named =
        site.origin_headers.iter().filter(|(name, _)| is_at(name)).flat_map(|(_, headers)| headers);
    site.headers.iter().filter(|_| SiteScope::of(site).holds(url)).chain(named).collect()
}

pub(crate) fn expand_headers<'a>(
    headers: impl IntoIterator<Item = (&'a String, &'a String)>,
    values: &mut Values,
) -> Result<Vec<(String, String)>, String> {
    let each = headers.into_iter().map(|(name, template)| {
        let value =
            values.expand(template).map_err(|error| format!("the header {name}: {error}"))?;
        if is_secret_name(name) && !template.contains("${") {
            value
                .split_whitespace()
                .last()
                .into_iter()
                .for_each(|token| values.secrets().add(token));
        }
        // A variable that was read from a file often ends with its line break.
        Ok((name.clone(), value.trim().to_owned()))
    });
    each.collect()
}

/// A path that is one template, such as a captured `Location`, is taken as it is. In any other, a
/// value is one part, and can neither be empty nor climb: `DELETE /orders/` would be another call.
fn expand_path(template: &str, values: &mut Values) -> Result<String, String> {
    if template.starts_with("${") && template.find('}') == Some(template.len() - 1) {
        return values.expand(template).map_err(|error| error.to_string());
    }
    let mut encoded = |text: &str, joins_lists: bool| {
        let expanded = expand(text, &mut |placeholder| {
            let list = match placeholder {
                Placeholder::Var(name) if joins_lists => {
                    values.variable(name).filter(Value::is_array)
                }
                _ => None,
            };
            let parts = list
                .map(|list| parts_of(&list))
                .or_else(|| Some(vec![values.lookup(placeholder)?]))?;
            let each = parts.iter().map(|part| utf8_percent_encode(part, COMPONENT).to_string());
            Some(Vec::from_iter(each).join(","))
        });
        expanded.map_err(|error| error.to_string())
    };
    let (path, query) = template.split_at(template.find('?').unwrap_or(template.len()));
    let expanded = encoded(path, true)?;
    let odd = |path: &str| path.split('/').filter(|part| ["", ".", ".."].contains(part)).count();
    if odd(&expanded) > odd(path) {
        return Err(format!(
            "a value in the path is empty or only dots, which gives \"{expanded}\""
        ));
    }
    Ok(expanded + &encoded(query, false)?)
}

/// A JSONPath in which no value can end the quotes that it stands in.
fn expand_json_path(template: &str, values: &mut Values) -> Result<String, String> {
    let escaped = |value: String| -> String {
        let escape = |c: char| match c {
            '\'' | '"' | '\\' | '\0'..' ' => format!("\\u{:04X}", u32::from(c)),
            _ => c.to_string(),
        };
        value.chars().map(escape).collect()
    };
    expand(template, &mut |placeholder| values.lookup(placeholder).map(escaped))
        .map_err(|error| error.to_string())
}

fn expand_regex(template: &str, values: &mut Values) -> Result<String, String> {
    let expanded = expand(template, &mut |placeholder| {
        values.lookup(placeholder).map(|value| regex::escape(&value))
    });
    expanded.map_err(|error| error.to_string())
}

impl Values {
    /// A request's path with its templates expanded and their values encoded.
    pub fn expand_path(&mut self, template: &str) -> Result<String, String> {
        expand_path(template, self)
    }

    /// A capture with its templates expanded.
    pub fn expand_capture(&mut self, capture: Conversion) -> Result<Conversion, String> {
        let json = capture.json.as_deref().map(|path| expand_json_path(path, self)).transpose()?;
        let regex = capture.regex.as_deref().map(|regex| expand_regex(regex, self)).transpose()?;
        Ok(capture.with_json(json).with_regex(regex))
    }

    pub(crate) fn expand_check(&mut self, check: &Check) -> Result<Check, String> {
        let mut check = check.clone();
        let Check { equals, not_equals, contains, min, max, count, .. } = &mut check;
        for value in [equals, not_equals, contains, min, max, count].into_iter().flatten() {
            *value = self.expand_json(value).map_err(|error| error.to_string())?;
        }
        check.json = check.json.map(|path| expand_json_path(&path, self)).transpose()?;
        check.matches = check.matches.map(|regex| expand_regex(&regex, self)).transpose()?;
        let value = check.value.take().map(|text| self.expand(&text)).transpose();
        Ok(check.with_value(value.map_err(|error| error.to_string())?))
    }
}

/// Each field once for each of its items. A `null` is left out.
fn items(fields: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let each = fields.as_object().into_iter().flatten().flat_map(|(name, value)| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .map(move |item| (name, item))
    });
    each.filter(|(_, item)| !item.is_null())
}

fn pairs(fields: &Value) -> Vec<(String, String)> {
    items(fields).map(|(name, item)| (name.clone(), spelled(item))).collect()
}

fn part(name: &str, item: &Value, file: Option<std::path::PathBuf>) -> Result<Part, String> {
    let text = |key: &str| item.get(key).map(spelled);
    let (content, filename) = match (file, text("filename")) {
        (Some(path), filename) => {
            let content = crate::files::read(&path)?;
            (content, filename.or(path.file_name().map(|name| name.display().to_string())))
        }
        (None, Some(filename)) => (text("content").unwrap_or_default().into(), Some(filename)),
        (None, None) => (spelled(item).into(), None),
    };
    let media_type = match &filename {
        Some(filename) => text("type")
            .or(Some(mime_guess::from_path(filename).first_or_octet_stream().to_string())),
        None => item.is_object().then(|| "application/json".to_owned()),
    };
    Ok(Part { name: name.to_owned(), content, filename, media_type })
}
