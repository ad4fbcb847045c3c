//! Reads one operation of a description: its parameters, its body and its answer.

use e2e_values::Kind;
use e2e_values::words::brief;
use serde_json::Value;

use super::documents::{Documents, Node};
use super::schemas::Converter;
use super::styles::{marks_of, style_of};
use crate::catalogue::{Body, Operation, Parameter, Place};
use crate::input::parameters_in;
use crate::schema::Schema;

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

pub(super) struct Reader<'a> {
    pub(super) documents: &'a Documents,
    pub(super) converter: Converter<'a>,
    pub(super) warnings: Vec<String>,
    /// The key of the operation that has each link, and the link.
    pub(super) links: Vec<(String, &'a Value)>,
}

impl<'a> Reader<'a> {
    pub(super) fn operation(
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
        let mut form = Body { schema: Schema::of(Kind::Object), ..Body::default() };
        for list in [node.at("parameters"), item.at("parameters")] {
            if !list.value.is_null() && !list.value.is_array() {
                return Err(list.problem("expected a list"));
            }
            for parameter in list.items() {
                self.parameter(&self.documents.follow(parameter)?, &mut operation, &mut form)?;
            }
        }
        let consumes = [&node.value["consumes"], &self.documents.top().value["consumes"]];
        let consumes = consumes.into_iter().find_map(Value::as_array).into_iter().flatten();
        let consumes = Vec::from_iter(consumes.filter_map(Value::as_str));
        if !form.schema.fields.is_empty() {
            let is_multipart = form.schema.fields.iter().any(|(_, field)| field.kind == Kind::File)
                || consumes.first() == Some(&MULTIPART);
            let media_type = if is_multipart { MULTIPART } else { FORM }.to_owned();
            operation.body = Some(Body { media_type, ..form });
        } else if let Some(body) = &mut operation.body
            && !consumes.iter().any(|kind| kind.contains("json") || *kind == "*/*")
            && let Some(other) = consumes.iter().find(|kind| ![FORM, MULTIPART].contains(kind))
            && (other.contains("xml")
                || body.schema.kind != Kind::Object && body.schema.reference.is_none())
        {
            body.media_type = (*other).to_owned();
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
                style: None,
                marks: own.map(|own| own.marks.clone()).unwrap_or_default(),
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
        form: &mut Body,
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
        let named = node.at("examples").entries().into_iter().next();
        let named = named.and_then(|(_, example)| self.documents.follow(example).ok());
        let examples = [&node.value["example"], &node.value["x-example"]];
        let mut examples = examples.into_iter().chain(named.map(|it| &it.value["value"]));
        schema.example = examples.find(|example| !example.is_null()).cloned().or(schema.example);
        let is_swagger = !self.documents.top().value["swagger"].is_null();
        let place = match node.text("in") {
            "path" => Place::Path,
            "query" => Place::Query,
            "header" => Place::Header,
            // A cookie is part of a login, which the site's headers carry.
            "cookie" => return Ok(()),
            "body" => {
                let media_type = "application/json".to_owned();
                operation.body.get_or_insert(Body { media_type, schema, ..Body::default() });
                return Ok(());
            }
            "formData" => {
                form.styles
                    .extend(style_of(node.value, Place::Body, true).map(|it| (name.clone(), it)));
                form.schema.required.extend(required.then(|| name.clone()));
                form.schema.fields.push((name, schema));
                return Ok(());
            }
            other => return Err(node.problem(&format!("a parameter cannot be \"in\" {other:?}"))),
        };
        if !operation.parameters.iter().any(|own| own.name == name && own.place == place) {
            let (style, marks) =
                (style_of(node.value, place, is_swagger), marks_of(node.value, &name));
            operation.parameters.push(Parameter { name, place, required, schema, style, marks });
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
        let styles = media.at("encoding").entries().into_iter().filter_map(|(name, encoding)| {
            Some((name.to_owned(), style_of(encoding.value, Place::Body, false)?))
        });
        let media_type = match schema.kind {
            Kind::File => media_type.replace("*/*", "application/octet-stream"),
            _ => media_type.replace("*/*", "application/json"),
        };
        Ok(Some(Body { media_type, schema, styles: styles.collect() }))
    }

    fn strictly(&mut self, node: &Node<'a>) -> Result<Schema, String> {
        let mut problems = Vec::new();
        let schema = self.converter.convert(node, &mut problems);
        problems.into_iter().next().map_or(Ok(schema), Err)
    }

    /// Reads the status, the schema and the links of the answer. A fault there is only a warning,
    /// since the operation can still be called.
    fn answer(&mut self, node: &Node<'a>, operation: &mut Operation) {
        let mut answers = node.at("responses").entries();
        operation.statuses = answers.iter().filter_map(|(status, _)| status.parse().ok()).collect();
        operation.statuses.sort_unstable();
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
