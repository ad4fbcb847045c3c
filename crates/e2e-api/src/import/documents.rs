//! A description's files: reading them as JSON or YAML, and following `$ref` among them.

use std::collections::BTreeMap;
use std::path::Path;

use e2e_config::{Request, SiteConfig, escape_template};
use e2e_result::FailureKind;
use e2e_steps::{Http, Scripts, SiteScope};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Position, Url};

use super::har;
use super::options::{ImportOptions, Source};
use crate::caller::CallContext;
use crate::error::ApiError;

const MOST_FILES: usize = 2000;
const MOST_HOPS: usize = 20;

pub(super) struct Documents {
    pub(super) root: Url,
    /// A file that could not be read has the reason instead.
    files: BTreeMap<Url, Result<Value, String>>,
}

/// A value, and where it stands.
#[derive(Clone)]
pub(super) struct Node<'a> {
    pub(super) value: &'a Value,
    pub(super) file: &'a Url,
    pub(super) pointer: String,
}

impl<'a> Node<'a> {
    /// The child with this key or index. Its value is `null` if it is missing.
    pub(super) fn at(&self, key: &str) -> Self {
        let value = match self.value {
            Value::Array(items) => key.parse().ok().and_then(|at: usize| items.get(at)),
            other => other.get(key),
        };
        let pointer = format!("{}/{}", self.pointer, key.replace('~', "~0").replace('/', "~1"));
        Self { value: value.unwrap_or(&Value::Null), file: self.file, pointer }
    }

    pub(super) fn text(&self, key: &str) -> &'a str {
        self.value[key].as_str().unwrap_or_default()
    }

    pub(super) fn entries(&self) -> Vec<(&'a str, Self)> {
        self.value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| (key.as_str(), self.at(key)))
            .collect()
    }

    pub(super) fn items(&self) -> Vec<Self> {
        (0..self.value.as_array().map_or(0, Vec::len)).map(|at| self.at(&at.to_string())).collect()
    }

    pub(super) fn problem(&self, what: &str) -> String {
        format!("{}#{}: {what}", name_of(self.file), self.pointer)
    }
}

/// A file's name for messages. A URL's query is left out, since it may hold a token.
pub(super) fn name_of(file: &Url) -> String {
    match file.scheme() {
        "file" => file.to_file_path().unwrap_or_default().display().to_string(),
        "memory" => percent_decode_str(&file.path()[1..]).decode_utf8_lossy().into_owned(),
        scheme => format!("{scheme}://{}", &file[Position::BeforeHost..Position::AfterPath]),
    }
}

impl Documents {
    /// Reads a description and the files that it refers to. Those must be beside it: on its server,
    /// or on disk if it is.
    pub(super) async fn load(
        source: &Source,
        options: &ImportOptions,
        caller: &CallContext<'_>,
    ) -> Result<Self, ApiError> {
        let unnamed =
            || ApiError::Invalid("that is not the name of a file. Give a path or a URL".to_owned());
        let root = match source {
            Source::Url(url) => url.clone(),
            Source::Path(path) => std::path::absolute(path)
                .ok()
                .and_then(|path| Url::from_file_path(path).ok())
                .ok_or_else(unnamed)?,
            Source::Document(name, _) => {
                Url::parse(&format!("memory:/{name}")).map_err(|_| unnamed())?
            }
        };
        // Parsing again resolves any `..`, as joining a reference will.
        let mut root = Url::parse(root.as_str()).map_err(|_| unnamed())?;
        root.set_fragment(None);
        let mut first = match source {
            Source::Document(_, value) => value.clone(),
            _ => read(&root, options, caller).await?,
        };
        if first["log"]["entries"].is_array() {
            first = har::to_spec(&first, &name_of(&root), options, caller.site)?;
        }
        let mut pending = Vec::new();
        references(&first, &root, &mut pending);
        let mut files = BTreeMap::from([(root.clone(), Ok(first))]);
        while let Some(file) = pending.pop() {
            if files.contains_key(&file) {
                continue;
            }
            let is_beside = file.scheme() == root.scheme()
                && file.authority() == root.authority()
                && file.scheme() != "memory";
            let value = match is_beside {
                _ if files.len() >= MOST_FILES => Err(format!("the description has more than {MOST_FILES} files")),
                true => read(&file, options, caller).await.map_err(|error| error.to_string()),
                false => Err("it is on another host, which is never asked. Bundle the description into one file".to_owned()),
            };
            value.iter().for_each(|value| references(value, &file, &mut pending));
            files.insert(file, value);
        }
        Ok(Self { root, files })
    }

    pub(super) fn top(&self) -> Node<'_> {
        let value = self.files.get(&self.root).and_then(|file| file.as_ref().ok());
        Node { value: value.unwrap_or(&Value::Null), file: &self.root, pointer: String::new() }
    }

    /// What a node's `$ref` refers to, if it has one.
    pub(super) fn referent<'a>(&'a self, node: &Node<'a>) -> Result<Option<Node<'a>>, String> {
        let Some(reference) = node.value["$ref"].as_str() else { return Ok(None) };
        let broken =
            |why: &str| node.problem(&format!("cannot follow the reference {reference:?}: {why}"));
        let (name, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let url = if name.is_empty() { Some(node.file.clone()) } else { node.file.join(name).ok() };
        let (file, value) = url
            .and_then(|url| self.files.get_key_value(&url))
            .ok_or_else(|| broken("it names no file"))?;
        let pointer = percent_decode_str(fragment).decode_utf8_lossy().into_owned();
        let value = value.as_ref().map_err(|why| broken(why))?.pointer(&pointer);
        Ok(Some(Node { value: value.ok_or_else(|| broken("nothing is there"))?, file, pointer }))
    }

    /// Follows `$ref` until it reaches a node that has none.
    pub(super) fn follow<'a>(&'a self, node: Node<'a>) -> Result<Node<'a>, String> {
        let mut at = node.clone();
        for _ in 0..MOST_HOPS {
            match self.referent(&at)? {
                Some(next) => at = next,
                None => return Ok(at),
            }
        }
        Err(node.problem("its references go round in a circle"))
    }
}

fn references(value: &Value, file: &Url, found: &mut Vec<Url>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| references(item, file, found)),
        Value::Object(fields) => {
            let name =
                fields.get("$ref").and_then(Value::as_str).and_then(|text| text.split('#').next());
            found
                .extend(name.filter(|name| !name.is_empty()).and_then(|name| file.join(name).ok()));
            fields.values().for_each(|field| references(field, file, found));
        }
        _ => {}
    }
}

async fn read(
    file: &Url,
    options: &ImportOptions,
    caller: &CallContext<'_>,
) -> Result<Value, ApiError> {
    let name = name_of(file);
    if file.scheme() == "file" {
        let text = e2e_store::read_text(Path::new(&name))
            .map_err(|error| ApiError::Invalid(error.to_string()))?;
        let missing = || ApiError::Invalid(format!("there is no file {name}. Check the path"));
        return parse(&text.ok_or_else(missing)?, &name);
    }
    // A description may be on another host than the site, which must not get the site's headers.
    let elsewhere = SiteConfig::default().with_base_url(file.origin().ascii_serialization());
    let site = if SiteScope::of(caller.site).holds(file) { caller.site } else { &elsewhere };
    let request =
        Request::new("GET", &escape_template(file.as_str())).with_headers(options.headers.clone());
    let request =
        request.with_login(caller.session.is_some() && SiteScope::of(caller.site).holds(file));
    let mut executor = (caller.executor_at(site, caller.values.clone()))
        .with_http_and_scripts(&Http::keeping_text(), &Scripts::default());
    if let Err(failure) = executor.step(&request.into()).await {
        let status = executor
            .calls()
            .last()
            .and_then(|call| call.response.as_ref())
            .map(|response| response.status);
        let why = executor.values().mask(&failure.message.replace(file.as_str(), &name));
        return Err(match status {
            Some(status @ (401 | 403)) => ApiError::Invalid(format!(
                "{name} answered {status}. Pass --header 'Authorization: Bearer ${{env.TOKEN}}'"
            )),
            Some(status @ ..500) => {
                ApiError::Invalid(format!("{name} answered {status}. Check the URL"))
            }
            None if failure.kind != FailureKind::Infrastructure => ApiError::Invalid(why),
            _ => ApiError::Unavailable(format!("{why}. Check that the server is running")),
        });
    }
    let answer = executor.calls().last().and_then(|call| call.response.as_ref());
    parse(answer.and_then(|answer| answer.body.as_str()).unwrap_or_default(), &name)
}

fn parse(text: &str, name: &str) -> Result<Value, ApiError> {
    let invalid = ApiError::Invalid;
    match text.trim_start().chars().next() {
        None => Err(invalid(format!("{name} is empty. Give a Swagger, OpenAPI or HAR file"))),
        Some('<') => Err(invalid(format!(
            "{name} is a web page. Give the JSON or YAML that it shows, often at /openapi.json, /v3/api-docs or /swagger.json; if it is a login page, pass --header"
        ))),
        Some('{' | '/') => e2e_config::check_json_limits(text, name)
            .and_then(|()| {
                serde_json::from_str(text).or_else(|_| e2e_config::parse_json(text, name))
            })
            .map_err(|error| invalid(error.to_string())),
        _ => yaml(text).map_err(|error| {
            let place = error
                .location()
                .map(|at| format!(":{}:{}", at.line(), at.column()))
                .unwrap_or_default();
            invalid(format!(
                "{name}{place}: invalid YAML: {}. Correct it, and import again",
                error.without_snippet()
            ))
        }),
    }
}

/// The parser's own limits on aliases and depth stay. Those on size are raised to fit the largest specs.
fn yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let budget = serde_saphyr::budget! { max_events: 8_000_000, max_nodes: 4_000_000 };
    let options =
        serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options)
}
