//! From a Swagger 2 or OpenAPI 3 document to operations.

use std::collections::{BTreeMap, HashMap};

use e2e_config::{SiteConfig, spelled};
use e2e_values::words::brief;
use serde_json::Value;
use url::Url;

use super::documents::{Documents, Node, name_of};
use super::links::attach_all;
use super::operation::Reader;
use super::options::ImportOptions;
use super::schemas::Converter;
use crate::catalogue::Operation;
use crate::error::ApiError;
use crate::schema::Schemas;
use crate::words::slug;

const METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

pub(super) struct Spec {
    /// Importing a description of the same name replaces this one.
    pub(super) source: String,
    pub(super) operations: Vec<Operation>,
    pub(super) schemas: Schemas,
    /// What the description says of each domain.
    pub(super) purposes: BTreeMap<String, String>,
    pub(super) warnings: Vec<String>,
    pub(super) takes_basic: bool,
}

impl Spec {
    pub(super) fn read(
        documents: &Documents,
        options: &ImportOptions,
        site: &SiteConfig,
        earlier: &[Self],
    ) -> Result<Self, ApiError> {
        let top = documents.top();
        check_version(&top).map_err(ApiError::Invalid)?;
        let (base, host) = server_of(top.value);
        let base =
            if base.is_empty() { options.base.trim_end_matches('/').to_owned() } else { base };
        let is_at = |origin: &str| {
            [host.as_ref(), Some(&documents.root)]
                .into_iter()
                .flatten()
                .any(|url| Url::parse(origin).is_ok_and(|own| own.origin() == url.origin()))
        };
        let named = site.origins.iter().find(|(_, origin)| !is_at(&site.base_url) && is_at(origin));
        let origin = options.origin.clone().or(named.map(|(name, _)| name.clone()));
        let title = slug(top.at("info").text("title"));
        let line = options.line.as_deref().map_or(title.clone(), slug);
        let source = if line == title { title } else { format!("{line}.{title}") };
        let mut source =
            origin.as_ref().map_or(source.clone(), |origin| format!("{source}@{origin}"));
        // Several services of one repository may have the same title, their generator's default.
        if earlier.iter().any(|other| other.source == source) {
            source = format!("{source}.{}", earlier.len() + 1);
        }
        // The path of `baseUrl` may hold the description's base already.
        let own = site
            .url_at(origin.as_deref(), "")
            .map(|url| url.path().trim_end_matches('/').to_owned())
            .unwrap_or_default();
        let below = |base: &str| {
            base.strip_prefix(&own)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                .unwrap_or(base)
                .to_owned()
        };

        let mut reader = Reader {
            documents,
            converter: Converter::new(documents, &source),
            warnings: Vec::new(),
            links: Vec::new(),
        };
        let (groups, tags) = (groups_by_tag(&top), top.at("tags").items());
        let tags: HashMap<_, _> = tags.iter().rev().map(|tag| (tag.text("name"), tag)).collect();
        let (mut operations, mut purposes) = (Vec::new(), BTreeMap::new());
        for (path, item) in
            top.at("paths").entries().into_iter().filter(|(path, _)| !path.starts_with("x-"))
        {
            let item = documents
                .follow(item)
                .map_err(|problem| reader.warnings.push(format!("left out {path}: {problem}")));
            for (item, method) in item.iter().flat_map(|item| METHODS.map(|method| (item, method)))
            {
                let node = item.at(method);
                if item.value.get(method).is_none() {
                    continue;
                }
                let method = method.to_ascii_uppercase();
                let key = format!(
                    "{}{method} {path}",
                    origin.as_ref().map(|name| format!("{name}:")).unwrap_or_default()
                );
                let tag = node.value["tags"][0].as_str();
                let group = tag.and_then(|tag| groups.get(tag));
                let server =
                    [node.value, item.value].into_iter().find(|own| own["servers"][0].is_object());
                let known = Operation {
                    line: group
                        .filter(|_| options.line.is_none())
                        .map_or(line.clone(), |group| slug(group)),
                    domain: slug(tag.unwrap_or_else(|| first_noun(path))),
                    base: below(&server.map_or(base.clone(), |own| server_of(own).0)),
                    key: key.clone(),
                    method,
                    path: path.to_owned(),
                    source: source.clone(),
                    origin: origin.clone(),
                    ..Operation::default()
                };
                let about = tag.and_then(|tag| tags.get(tag));
                purposes.extend(
                    about.map(|about| (known.folder(), brief(about.text("description"), 400))),
                );
                match reader.operation(known, &node, item) {
                    Ok(operation) => operations.push(operation),
                    Err(problem) => reader.warnings.push(format!("left out {key}: {problem}")),
                }
            }
        }
        let Reader { converter, mut warnings, links, .. } = reader;
        if operations.is_empty() {
            let none = format!(
                "{} has no operation that can be used. Check that it is the whole description",
                name_of(top.file)
            );
            return Err(ApiError::Invalid(
                [none]
                    .into_iter()
                    .chain(warnings.into_iter().take(5))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ));
        }
        attach_all(&links, &mut operations);
        let schemas = converter.finish(&mut warnings);
        let schemes = [
            top.at("securityDefinitions").entries(),
            top.at("components").at("securitySchemes").entries(),
        ]
        .concat();
        let takes_basic = schemes.iter().any(|(_, scheme)| {
            [scheme.text("type"), scheme.text("scheme")]
                .iter()
                .any(|name| name.eq_ignore_ascii_case("basic"))
        });
        Ok(Self { source, operations, schemas, purposes, warnings, takes_basic })
    }
}

/// The name of the first tag group that has each tag.
fn groups_by_tag<'a>(top: &Node<'a>) -> HashMap<&'a str, &'a str> {
    let of_group = |group: Node<'a>| {
        let tags = group.at("tags").items().into_iter().filter_map(|tag| tag.value.as_str());
        tags.map(move |tag| (tag, group.text("name")))
    };
    top.at("x-tagGroups").items().into_iter().rev().flat_map(of_group).collect()
}

fn check_version(top: &Node<'_>) -> Result<(), String> {
    let (swagger, openapi) = (top.at("swagger"), top.at("openapi"));
    let fits = |node: &Node<'_>, major: &str| spelled(node.value).split('.').next() == Some(major);
    match [&openapi, &swagger].into_iter().find(|node| !node.value.is_null()) {
        None => Err(format!(
            "{} has no \"openapi\" or \"swagger\" key, and is no HAR file. Give one of those, or a folder of code",
            name_of(top.file)
        )),
        Some(given) if !fits(&swagger, "2") && !fits(&openapi, "3") => Err(given.problem(
            &format!("version {} is not read. Convert it to Swagger 2 or OpenAPI 3", given.value),
        )),
        _ if !top.value["paths"].is_object() => {
            Err(top.at("paths").problem("expected an object with the API's paths. Add it"))
        }
        _ => Ok(()),
    }
}

/// The path of the first server, and its URL. Calls always go to the site, whatever host is named here.
fn server_of(owner: &Value) -> (String, Option<Url>) {
    let server = &owner["servers"][0];
    let variables = server["variables"].as_object().into_iter().flatten();
    let written =
        server["url"].as_str().or(owner["basePath"].as_str()).unwrap_or_default().to_owned();
    let url = variables.fold(written, |url, (name, variable)| {
        url.replace(&format!("{{{name}}}"), &spelled(&variable["default"]))
    });
    let host = owner["host"].as_str().and_then(|host| {
        Url::parse(&format!("{}://{host}", owner["schemes"][0].as_str().unwrap_or("http"))).ok()
    });
    let path = url
        .split_once("//")
        .map_or(&*url, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    let path = path.trim_start_matches('.').trim_matches('/');
    (
        if path.is_empty() { String::new() } else { format!("/{path}") },
        Url::parse(&url).ok().or(host),
    )
}

fn first_noun(path: &str) -> &str {
    let is_version = |part: &str| {
        part.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    path.split('/')
        .find(|part| {
            !["", "api", "rest"].contains(part)
                && !part.ends_with("-api")
                && !part.starts_with('{')
                && !is_version(part)
        })
        .unwrap_or_default()
}
