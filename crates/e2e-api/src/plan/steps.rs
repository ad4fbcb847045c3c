//! A plan's calls as `request` steps.

use std::collections::BTreeMap;

use e2e_config::{Capture, Cast, Poll, Request, Style, escape_template, spelled};
use e2e_values::Kind;
use serde_json::{Map, Value, json};

use super::body::put_body;
use super::{Binding, Node, Plan, ValueSource, param_name};
use crate::api::Api;
use crate::catalogue::Place;
use crate::extraction::Extraction;

/// Keys that say nothing of a value, and are left out of its variable's name.
const WRAPPER_KEYS: [&str; 3] = ["data", "result", "payload"];

impl Plan {
    /// The values that were given, by the names of their variables.
    pub(crate) fn given(&self) -> Map<String, Value> {
        let each =
            self.nodes.iter().flat_map(|node| &node.bindings).filter_map(|binding| match &binding
                .source
            {
                ValueSource::Given { param, value, .. } => Some((param.clone(), value.clone())),
                _ => None,
            });
        each.collect()
    }

    /// The name of the variable that holds a value from the answer of the call at `node`.
    pub(crate) fn variable(&self, node: usize, extraction: &Extraction) -> String {
        let parts = extraction.place.trim_start_matches("header:").split(['$', '.', '[', ']', '"']);
        let keys: Vec<_> = parts
            .filter(|part| {
                !part.is_empty() && !WRAPPER_KEYS.contains(part) && part.parse::<usize>().is_err()
            })
            .collect();
        let suffix = match (extraction.cast, &extraction.regex) {
            (Some(Cast::Number), _) => "_number",
            (_, Some(_)) => "_part",
            (Some(_), None) => "_text",
            (None, None) => "",
        };
        param_name(&self.nodes[node].name, &keys.join("_")) + suffix
    }

    /// The captures that the call at `source` needs, so that these later calls get their values.
    pub(crate) fn captures<'a>(
        &self,
        source: usize,
        users: impl IntoIterator<Item = &'a Node>,
    ) -> BTreeMap<String, Capture> {
        let each =
            users.into_iter().flat_map(|user| &user.bindings).filter_map(|binding| match &binding
                .source
            {
                ValueSource::Record { node, extraction, .. }
                    if *node == source && extraction.sent().is_none() =>
                {
                    Some((self.variable(source, extraction), extraction.conversion().into()))
                }
                _ => None,
            });
        each.collect()
    }

    /// The template for an input's value.
    pub(crate) fn template(&self, binding: &Binding) -> Value {
        match &binding.source {
            ValueSource::Given { param, .. } if binding.input.schema.kind == Kind::File => {
                json!({ "file": format!("${{vars.{param}}}") })
            }
            ValueSource::Given { param, times: Some(times), .. } => {
                format!("${{calc(vars.{param} * {times})}}").into()
            }
            ValueSource::Given { param, .. } | ValueSource::Generated { param, .. } => {
                format!("${{vars.{param}}}").into()
            }
            ValueSource::Fixed(value) => value.clone(),
            ValueSource::Record { node, extraction, .. } => match extraction.sent() {
                Some(name) => self.nodes[*node]
                    .bindings
                    .iter()
                    .find(|own| own.input.name == name)
                    .map(|own| self.template(own))
                    .unwrap_or_default(),
                None => format!("${{vars.{}}}", self.variable(*node, extraction)).into(),
            },
        }
    }

    /// A call's path with its query.
    pub(crate) fn address(&self, api: &Api, node: &Node) -> String {
        let Request { path, query, .. } = self.request(api, node);
        let pairs = query
            .iter()
            .map(|(name, value)| format!("{name}={}", spelled(value.get(0).unwrap_or(value))));
        pairs
            .reduce(|all, pair| format!("{all}&{pair}"))
            .map_or(path.clone(), |query| format!("{path}?{query}"))
    }

    /// A call, with what its goal captures and asserts.
    pub(crate) fn request(&self, api: &Api, node: &Node) -> Request {
        let operation = &api.operations()[node.operation];
        let mut request = Request::new(
            &operation.method,
            &escape_template(&format!("{}{}", operation.base, operation.path)),
        )
        .with_operation(Some(operation.key.clone()))
        .with_origin(operation.origin.clone())
        .with_makes(api.creates(node.operation).then(|| node.name.clone()));
        let is_list = operation
            .body
            .as_ref()
            .is_some_and(|body| body.schema.resolved(&api.catalogue.schemas).items.is_some());
        let mut body = operation.body.as_ref().map(|_| if is_list { json!([]) } else { json!({}) });
        let mut query = json!({});
        for binding in &node.bindings {
            let (input, mut value) = (&binding.input, self.template(binding));
            if let Some(count) = input
                .min_items
                .filter(|_| !binding.is_given() && !value.is_array() && !value.is_null())
            {
                value = vec![value; count].into();
            }
            let outermost = input.json_path.first().cloned().flatten().unwrap_or_default();
            let parameter = (operation.parameters.iter())
                .find(|own| own.place == input.place && own.name == outermost);
            let is_an_object = input.json_path.len() > 1 || input.schema.kind == Kind::Object;
            let usual = match input.place {
                Place::Query => is_an_object.then_some(Style::Fields),
                _ => (is_an_object || input.min_items.is_some()).then_some(Style::Comma),
            };
            if let Some(parameter) = parameter.filter(|own| own.place != Place::Path) {
                let style = parameter
                    .style
                    .filter(|_| {
                        is_an_object || !input.schema.is_scalar() || input.min_items.is_some()
                    })
                    .or(usual);
                let style = style.filter(|it| input.place == Place::Query || *it != Style::Json);
                request.styles.extend(style.map(|style| (outermost, style)));
            }
            let (prefix, separator) = parameter.map(|own| own.marks.clone()).unwrap_or_default();
            let joined = || {
                let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
                prefix
                    + &Vec::from_iter(items.iter().map(spelled))
                        .join(separator.as_deref().unwrap_or(","))
            };
            match input.place {
                Place::Path => {
                    request.path = request.path.replace(&format!("{{{}}}", input.name), &joined())
                }
                Place::Query => input.put(&mut query, value),
                Place::Header => drop(request.headers.insert(input.name.clone(), joined())),
                Place::Body => input.put(body.get_or_insert_default(), value),
            }
        }
        request.query = query.as_object().cloned().unwrap_or_default();
        let is_a_file = (node.bindings.iter())
            .any(|it| it.input.json_path.is_empty() && it.input.schema.kind == Kind::File);
        if let Some(body) = body {
            put_body(
                &mut request,
                body,
                is_a_file,
                operation.body.as_ref(),
                &api.catalogue.schemas,
            );
        }
        if let Some(goal) = node.goal.map(|goal| &self.goals[goal]) {
            (request.capture, request.assertions) = (goal.capture.clone(), goal.assertions.clone());
            request.poll = goal.poll.then(Poll::default);
            request.makes.take_if(|_| goal.expects_refusal());
        }
        request
    }
}
