//! From the schemas of Swagger 2, OpenAPI 3.0 and 3.1 to ours.

use std::collections::{BTreeSet, HashMap};

use e2e_values::Kind;
use e2e_values::words::brief;
use serde_json::Value;
use url::Url;

use super::discriminators::Discriminators;
use super::documents::{Documents, Node};
use crate::schema::{Schema, Schemas};

pub(super) struct Converter<'a> {
    documents: &'a Documents,
    discriminators: Discriminators<'a>,
    source: String,
    names: HashMap<(&'a Url, String), String>,
    taken: BTreeSet<String>,
    /// Named schemas that are still to be converted. With this queue in place of recursion, neither
    /// a circle nor a long chain of references deepens the stack.
    pending: Vec<(String, Node<'a>)>,
    depth: usize,
}

/// Below this many inline levels, any value will do. A deeper catalogue could not be read again.
const DEEPEST: usize = 24;

impl<'a> Converter<'a> {
    pub(super) fn new(documents: &'a Documents, source: &str) -> Self {
        Self {
            documents,
            discriminators: Discriminators::of(documents),
            source: source.to_owned(),
            names: HashMap::new(),
            taken: BTreeSet::new(),
            pending: Vec::new(),
            depth: 0,
        }
    }

    /// All named schemas that were referred to. A field that is broken is taken for any value.
    pub(super) fn finish(mut self, warnings: &mut Vec<String>) -> Schemas {
        let mut schemas = Schemas::new();
        while let Some((name, node)) = self.pending.pop() {
            let schema = self.convert(&node, warnings);
            schemas.insert(name, self.discriminators.mark_named(&node, schema));
        }
        schemas
    }

    pub(super) fn convert(&mut self, node: &Node<'a>, problems: &mut Vec<String>) -> Schema {
        if self.depth == DEEPEST {
            return Schema::default();
        }
        self.depth += 1;
        let schema = self.convert_level(node, problems);
        self.depth -= 1;
        schema
    }

    fn convert_level(&mut self, node: &Node<'a>, problems: &mut Vec<String>) -> Schema {
        let value = node.value;
        let reference = self.documents.referent(node).map_err(|problem| problems.push(problem));
        let reference = reference.ok().flatten();
        // A child extends its parent. Anywhere else, the parent stands for one of its children.
        let is_extended = node.pointer.rsplit('/').nth(1) == Some("allOf");
        let parent = reference.as_ref().filter(|_| !is_extended);
        let children = parent.map(|it| self.discriminators.children_of(it)).unwrap_or_default();
        let reference = reference.filter(|_| children.is_empty());
        let children = children.into_iter().map(|child| self.reference_to(child)).collect();
        let types: Vec<_> = value["type"]
            .as_array()
            .map_or(std::slice::from_ref(&value["type"]), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let is_file = value["format"] == "binary"
            || (value["contentMediaType"].is_string()
                && value["contentEncoding"].is_null()
                && value["contentMediaType"] != "application/json");
        let kind = match types.iter().find(|name| **name != "null").copied() {
            Some("string") if is_file => Kind::File,
            name => serde_json::from_value(name.unwrap_or_default().into()).unwrap_or_default(),
        };
        let is_null = |node: &Node<'_>| node.value["type"] == "null";
        let alternatives = [node.at("oneOf").items(), node.at("anyOf").items()].concat();
        let mut all = |nodes: Vec<Node<'a>>| -> Vec<_> {
            nodes.iter().map(|node| self.convert(node, problems)).collect()
        };
        let offered = Vec::from_iter(alternatives.iter().filter(|node| !is_null(node)).cloned());
        let (others, mut parts) = (all(offered.clone()), all(node.at("allOf").items()));
        let (names, nodes): (Vec<_>, Vec<_>) = node.at("properties").entries().into_iter().unzip();
        let fields: Vec<_> = names.into_iter().map(str::to_owned).zip(all(nodes)).collect();
        let required: Vec<_> = value["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect();
        let items =
            value["items"].is_object().then(|| all(vec![node.at("items")]).remove(0).into());
        let marked = offered.iter().zip(others);
        let marked = marked.map(|(node, it)| self.discriminators.mark_alternative(value, node, it));
        let mut others: Vec<_> = [marked.collect::<Vec<_>>(), children].concat();
        parts.extend((!others.is_empty()).then(|| others.remove(0)));
        let step = if kind == Kind::Integer { 1.0 } else { 0.01 };
        let bound = |own: &str, exclusive: &str, others: [&str; 2], step: f64| {
            let inclusive = value[own]
                .as_f64()
                .map(|limit| if value[exclusive] == true { limit + step } else { limit });
            let exclusive = value[exclusive].as_f64().map(|limit| limit + step);
            inclusive.or(exclusive).or(others.iter().find_map(|key| value[key].as_f64()))
        };
        let given = |value: &Value| Some(value.clone()).filter(|value| !value.is_null());
        let choices =
            value["enum"].as_array().map_or(std::slice::from_ref(&value["const"]), Vec::as_slice);
        Schema {
            reference: reference.map(|target| self.name_for(target)),
            parts,
            others,
            kind,
            format: if value["contentEncoding"] == "base64" { "byte" } else { node.text("format") }
                .to_owned(),
            description: brief(node.text("description"), 200),
            fields,
            required,
            items,
            choices: choices.iter().filter_map(given).collect(),
            default: given(&value["default"]),
            example: [&value["example"], &value["examples"][0], &value["x-example"]]
                .into_iter()
                .find_map(given),
            pattern: value["pattern"].as_str().map(str::to_owned),
            min: bound("minimum", "exclusiveMinimum", ["minLength", "minItems"], step),
            max: bound("maximum", "exclusiveMaximum", ["maxLength", "maxItems"], -step),
            multiple_of: value["multipleOf"].as_f64().filter(|step| *step > 0.0),
            read_only: value["readOnly"] == true,
            write_only: value["writeOnly"] == true,
            xml: serde_json::from_value(value["xml"].clone()).unwrap_or_default(),
            nullable: value["nullable"] == true
                || value["x-nullable"] == true
                || types.contains(&"null")
                || alternatives.iter().any(is_null),
        }
    }

    fn reference_to(&mut self, target: Node<'a>) -> Schema {
        Schema { reference: Some(self.name_for(target)), ..Schema::default() }
    }

    fn name_for(&mut self, target: Node<'a>) -> String {
        let place = (target.file, target.pointer.clone());
        if let Some(name) = self.names.get(&place) {
            return name.clone();
        }
        let stem = target.file.path().rsplit('/').next().and_then(|file| file.split('.').next());
        let own = target
            .pointer
            .rsplit('/')
            .next()
            .filter(|last| !last.is_empty())
            .or(stem)
            .unwrap_or_default();
        let mut names = (1..).map(|at| {
            format!("{}#{own}{}", self.source, if at > 1 { at.to_string() } else { String::new() })
        });
        let name = names.find(|name| self.taken.insert(name.clone())).unwrap_or_default();
        self.names.insert(place, name.clone());
        self.pending.push((name.clone(), target));
        name
    }
}
