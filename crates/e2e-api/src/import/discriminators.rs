//! The field that tells a description's related schemas apart, and its value for each of them.

use std::collections::HashMap;

use e2e_values::Kind;
use serde_json::Value;

use super::documents::{Documents, Node};
use crate::schema::Schema;

/// How far up a line of `allOf` a discriminator is looked for.
const MOST_ANCESTORS: usize = 6;

pub(super) struct Discriminators<'a> {
    documents: &'a Documents,
    /// The named schemas that extend each one, by its pointer.
    children: HashMap<String, Vec<Node<'a>>>,
}

/// The name of the field, if the schema has a discriminator. Swagger 2 gives nothing but that name.
fn property_of(schema: &Value) -> Option<&str> {
    let discriminator = &schema["discriminator"];
    discriminator.as_str().or(discriminator["propertyName"].as_str())
}

fn last_part(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or_default()
}

impl<'a> Discriminators<'a> {
    pub(super) fn of(documents: &'a Documents) -> Self {
        let (top, mut children) = (documents.top(), HashMap::<_, Vec<_>>::new());
        let named = [top.at("definitions").entries(), top.at("components").at("schemas").entries()];
        let this = Self { documents, children: HashMap::new() };
        for (_, child) in named.concat() {
            if let Some(parent) = this.discriminating_ancestor(&child) {
                children.entry(parent.pointer).or_default().push(child);
            }
        }
        Self { children, ..this }
    }

    /// The schemas that stand for a parent where it is used by itself.
    pub(super) fn children_of(&self, parent: &Node<'a>) -> Vec<Node<'a>> {
        let lists_them = ["oneOf", "anyOf"].iter().any(|key| parent.value[key].is_array());
        let is_in_the_root = *parent.file == self.documents.root;
        let found = self.children.get(&parent.pointer).filter(|_| is_in_the_root && !lists_them);
        found.cloned().unwrap_or_default()
    }

    /// Gives a named schema the value by which its parent, or its own discriminator, knows it.
    pub(super) fn mark_named(&self, node: &Node<'a>, schema: Schema) -> Schema {
        let has_alternatives = ["oneOf", "anyOf"].iter().any(|key| node.value[key].is_array());
        match self.discriminating_ancestor(node) {
            _ if has_alternatives => schema,
            Some(parent) => marked(parent.value, node, schema),
            None => marked(node.value, node, schema),
        }
    }

    /// Gives one of the alternatives of `choice` the value by which that knows it.
    pub(super) fn mark_alternative(
        &self,
        choice: &Value,
        node: &Node<'a>,
        schema: Schema,
    ) -> Schema {
        match self.documents.referent(node) {
            Ok(Some(named)) => marked(choice, &named, schema),
            _ => schema,
        }
    }

    fn discriminating_ancestor(&self, child: &Node<'a>) -> Option<Node<'a>> {
        let mut level = vec![child.clone()];
        for _ in 0..MOST_ANCESTORS {
            let parts = level.iter().flat_map(|node| node.at("allOf").items());
            level = parts.filter_map(|part| self.documents.referent(&part).ok()?).take(8).collect();
            if let Some(found) = level.iter().find(|parent| property_of(parent.value).is_some()) {
                return Some(found.clone());
            }
        }
        None
    }
}

/// The value is the key that `mapping` has for the schema or else, unless it fixes one itself, its name.
fn marked(owner: &Value, named: &Node<'_>, schema: Schema) -> Schema {
    let Some(property) = property_of(owner) else { return schema };
    let name = last_part(&named.pointer);
    let mapping = owner["discriminator"]["mapping"].as_object().into_iter().flatten();
    let mapped = mapping.filter(|(_, target)| target.as_str().map(last_part) == Some(name));
    let mut choices = Vec::from_iter(mapped.map(|(key, _)| Value::from(key.as_str())));
    if choices.is_empty() {
        let own =
            [named.value].into_iter().chain(named.value["allOf"].as_array().into_iter().flatten());
        let mut fields = own.map(|part| &part["properties"][property]);
        if fields.any(|field| field["enum"].is_array() || !field["const"].is_null()) {
            return schema;
        }
        choices.push(named.value["x-discriminator-value"].as_str().unwrap_or(name).into());
    }
    Schema {
        fields: vec![(property.to_owned(), Schema { choices, ..Schema::of(Kind::String) })],
        required: vec![property.to_owned()],
        parts: vec![schema],
        ..Schema::default()
    }
}
