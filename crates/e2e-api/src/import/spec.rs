//! From a Swagger 2 or OpenAPI 3 document to operations.

use std::collections::BTreeMap;

use e2e_config::{SiteConfig, spelled};
use serde_json::Value;
use url::Url;

use super::ImportOptions;
use super::documents::{Documents, Node, name_of};
use super::schemas::Converter;
use crate::ApiError;
use crate::catalogue::{Body, Link, Operation, Parameter, Place};
use crate::input::parameters_in;
use crate::schema::{Kind, Schema, Schemas};
use crate::words::{brief, slug};

const METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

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

struct Reader<'a> {
    documents: &'a Documents,
    converter: Converter<'a>,
    warnings: Vec<String>,
    /// The key of the operation that has each link, and the link.
    links: Vec<(String, &'a Value)>,
}

impl Spec {
    pub(super) fn read(
        documents: &Documents,
        options: &ImportOptions,
        site: &SiteConfig,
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
        let title = slug(options.line.as_deref().unwrap_or(top.at("info").text("title")));
        let source = origin.as_ref().map_or(title.clone(), |origin| format!("{title}@{origin}"));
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
                let group = top.at("x-tagGroups").items().into_iter().find(|group| {
                    group.at("tags").items().iter().any(|own| own.value.as_str() == tag)
                });
                let server =
                    [node.value, item.value].into_iter().find(|own| own["servers"][0].is_object());
                let known = Operation {
                    line: group
                        .filter(|_| options.line.is_none())
                        .map_or(title.clone(), |group| slug(group.text("name"))),
                    domain: slug(tag.unwrap_or_else(|| first_noun(path))),
                    base: below(&server.map_or(base.clone(), |own| server_of(own).0)),
                    key: key.clone(),
                    method,
                    path: path.to_owned(),
                    source: source.clone(),
                    origin: origin.clone(),
                    ..Operation::default()
                };
                let about = top
                    .at("tags")
                    .items()
                    .into_iter()
                    .find(|own| own.value["name"].as_str() == tag);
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
        links.iter().for_each(|(from, link)| attach(from, link, &mut operations));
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

impl<'a> Reader<'a> {
    fn operation(
        &mut self,
        known: Operation,
        node: &Node<'a>,
        item: &Node<'a>,
    ) -> Result<Operation, String> {
        if !node.value.is_object() {
            return Err(node.problem("expected an object"));
        }
        if !known.path.starts_with('/')
            || known.path.matches('{').count() != parameters_in(&known.path).len()
        {
            return Err(node.problem("a path begins with a slash, and closes each brace"));
        }
        let summary = [node.text("summary"), node.text("description")]
            .into_iter()
            .find(|text| !text.trim().is_empty());
        let mut operation = Operation {
            id: node.text("operationId").to_owned(),
            summary: brief(summary.unwrap_or_default(), 160),
            deprecated: node.value["deprecated"] == true,
            body: self.body(node)?,
            ..known
        };
        let mut form = Schema::of(Kind::Object);
        for list in [node.at("parameters"), item.at("parameters")] {
            if !list.value.is_null() && !list.value.is_array() {
                return Err(list.problem("expected a list"));
            }
            for parameter in list.items() {
                self.parameter(&self.documents.follow(parameter)?, &mut operation, &mut form)?;
            }
        }
        if !form.fields.is_empty() {
            let consumes = [&node.value["consumes"], &self.documents.top().value["consumes"]]
                .into_iter()
                .find(|list| list.is_array());
            let is_multipart = form.fields.iter().any(|(_, field)| field.kind == Kind::File)
                || consumes.is_some_and(|list| list[0] == MULTIPART);
            operation.body = Some(Body {
                media_type: if is_multipart { MULTIPART } else { FORM }.to_owned(),
                schema: form,
            });
        }
        // Those of the path come first, in its order, whether or not they are declared.
        let declared = std::mem::take(&mut operation.parameters);
        let in_path = parameters_in(&operation.path).into_iter().map(|name| {
            let own = declared.iter().find(|own| own.place == Place::Path && own.name == name);
            Parameter {
                name: name.to_owned(),
                place: Place::Path,
                required: true,
                schema: own.map(|own| own.schema.clone()).unwrap_or_default(),
            }
        });
        operation.parameters = in_path
            .chain(declared.iter().filter(|own| own.place != Place::Path).cloned())
            .collect();
        self.answer(node, &mut operation);
        Ok(operation)
    }

    fn parameter(
        &mut self,
        node: &Node<'a>,
        operation: &mut Operation,
        form: &mut Schema,
    ) -> Result<(), String> {
        let (name, required) = (node.text("name").to_owned(), node.value["required"] == true);
        if name.is_empty() && node.text("in") != "body" {
            return Err(node.problem("a parameter needs a \"name\""));
        }
        let typed = node
            .at("content")
            .entries()
            .pop()
            .map_or(node.at("schema"), |(_, media)| media.at("schema"));
        let mut schema = self.strictly(if typed.value.is_null() { node } else { &typed })?;
        if !node.text("description").is_empty() && node.text("in") != "body" {
            schema.description = brief(node.text("description"), 200);
        }
        let place = match node.text("in") {
            "path" => Place::Path,
            "query" => Place::Query,
            "header" => Place::Header,
            // It is part of a login, which the site's headers carry.
            "cookie" => return Ok(()),
            "body" => {
                operation
                    .body
                    .get_or_insert(Body { media_type: "application/json".to_owned(), schema });
                return Ok(());
            }
            "formData" => {
                form.required.extend(required.then(|| name.clone()));
                form.fields.push((name, schema));
                return Ok(());
            }
            other => return Err(node.problem(&format!("a parameter cannot be \"in\" {other:?}"))),
        };
        if !operation.parameters.iter().any(|own| own.name == name && own.place == place) {
            operation.parameters.push(Parameter { name, place, required, schema });
        }
        Ok(())
    }

    fn body(&mut self, operation: &Node<'a>) -> Result<Option<Body>, String> {
        let offered = self.documents.follow(operation.at("requestBody"))?.at("content").entries();
        let rank = |media_type: &str| {
            ["application/json", "json", "*/*", FORM, MULTIPART]
                .iter()
                .position(|known| media_type.contains(known))
        };
        let Some((media_type, media)) = offered
            .into_iter()
            .min_by_key(|(media_type, _)| rank(media_type).unwrap_or(usize::MAX))
        else {
            return Ok(None);
        };
        let schema = self.strictly(&media.at("schema"))?;
        Ok(Some(Body { media_type: media_type.replace("*/*", "application/json"), schema }))
    }

    fn strictly(&mut self, node: &Node<'a>) -> Result<Schema, String> {
        let mut problems = Vec::new();
        let schema = self.converter.convert(node, &mut problems);
        problems.into_iter().next().map_or(Ok(schema), Err)
    }

    /// An operation whose answer is not understood can still be called.
    fn answer(&mut self, node: &Node<'a>, operation: &mut Operation) {
        let mut answers = node.at("responses").entries();
        answers.retain(|(status, _)| status.starts_with('2') || *status == "default");
        answers.sort_by_key(|(status, _)| (*status != "201", *status));
        operation.status =
            answers.first().and_then(|(status, _)| status.parse().ok()).unwrap_or_default();
        for (_, answer) in
            answers.iter().filter(|(status, _)| *status != "default" || answers.len() == 1)
        {
            let Ok(answer) = self
                .documents
                .follow(answer.clone())
                .map_err(|problem| self.warnings.push(problem))
            else {
                continue;
            };
            let media = answer
                .at("content")
                .entries()
                .into_iter()
                .min_by_key(|(media_type, _)| !media_type.contains("json"));
            let schema = media.map_or(answer.at("schema"), |(_, media)| media.at("schema"));
            if operation.answer.is_none() && schema.value.is_object() {
                operation.answer = Some(self.converter.convert(&schema, &mut self.warnings));
            }
            for (_, link) in [answer.at("links").entries(), answer.at("x-links").entries()].concat()
            {
                self.links.extend(
                    self.documents.follow(link).map(|link| (operation.key.clone(), link.value)),
                );
            }
        }
    }
}

/// Gives a link to the operation that it leads to.
fn attach(from: &str, link: &Value, operations: &mut [Operation]) {
    let reference = link["operationRef"].as_str().unwrap_or_default();
    let reference = percent_encoding::percent_decode_str(reference)
        .decode_utf8_lossy()
        .replace("~1", "/")
        .replace("~0", "~");
    let is_target = |each: &&mut Operation| {
        link["operationId"] == *each.id
            || reference.ends_with(&format!("/paths/{}/{}", each.path, each.method.to_lowercase()))
    };
    let Some(target) = operations.iter_mut().find(is_target) else { return };
    for (name, expression) in [&link["parameters"], &link["requestBody"]]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
    {
        let expression = expression.as_str().unwrap_or_default().trim_matches(['{', '}']);
        let take = if let Some(pointer) = expression.strip_prefix("$response.body") {
            let keys = pointer.split('/').skip(1).map(|key| {
                key.parse::<usize>()
                    .map_or_else(|_| crate::source::selector(key), |at| format!("[{at}]"))
            });
            format!("${}", keys.collect::<String>())
        } else if let Some(header) = expression.strip_prefix("$response.header.") {
            format!("header:{header}")
        } else if let Some(sent) = ["path.", "query.", "body#/"]
            .iter()
            .find_map(|part| expression.strip_prefix("$request.")?.strip_prefix(part))
        {
            format!("sent:{}", sent.replace('/', "."))
        } else {
            continue;
        };
        let input = ["path.", "query.", "header."]
            .iter()
            .find_map(|place| name.strip_prefix(place))
            .unwrap_or(name);
        target.links.push(Link { input: input.to_owned(), from: from.to_owned(), take });
    }
}
