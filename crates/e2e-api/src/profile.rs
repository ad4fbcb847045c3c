//! What each operation is about, going by its path and its answer.

use std::collections::HashSet;

use e2e_values::words::{is_listed, singular, terms};
use e2e_vocabulary::List;

use crate::catalogue::{Catalogue, Operation, shape_of};
use crate::words::is_same_word;

const SCHEMA_SUFFIXES: [&str; 8] =
    ["response", "read", "dto", "vo", "out", "result", "detail", "model"];

/// What an operation's path and answer say that it is about.
#[derive(Debug, Clone, Default)]
pub(crate) struct Profile {
    /// The words for the kind of record, such as `["order", "item"]`.
    pub(crate) noun: Vec<String>,
    /// The words of the name of its answer's schema.
    pub(crate) answers: Vec<String>,
    /// Whether it makes a record.
    pub(crate) creates: bool,
    /// Whether it lists records.
    pub(crate) lists: bool,
    /// Its path with `{}` for each parameter.
    pub(crate) shape: String,
    /// The shape of the path that a record's id is appended to.
    pub(crate) collection: String,
}

pub(crate) fn profiles(catalogue: &Catalogue) -> Vec<Profile> {
    let shapes: HashSet<_> = catalogue.operations.iter().map(|each| shape_of(&each.path)).collect();
    let posted: HashSet<_> = catalogue
        .operations
        .iter()
        .filter(|each| each.method == "POST")
        .map(|each| shape_of(&each.path))
        .collect();
    let profile = |operation: &Operation| {
        let shape = shape_of(&operation.path);
        let mut collection = shape.trim_end_matches("/{}").to_owned();
        let is_item = collection != shape;
        let last = collection.rsplit('/').next().unwrap_or_default().to_owned();
        let is_verb = |word: &String| {
            is_listed(List::CreatingVerbs, word) || is_listed(List::ListingVerbs, word)
        };
        let says = |verbs| terms(&last).iter().any(|word| is_listed(verbs, word));
        let mut noun = terms(&last);
        noun.retain(|word| !is_verb(word));
        if noun.is_empty() {
            collection.truncate(collection.rfind('/').unwrap_or_default());
            noun = terms(collection.trim_end_matches("/{}").rsplit('/').next().unwrap_or_default());
        }
        // In `/assets/item` it is the part before that says what is made.
        if last == "item" {
            let above = collection.rsplit('/').nth(1).map(terms).filter(|above| !above.is_empty());
            noun = above.unwrap_or(noun);
        }
        // A framework may name a path after its class, as in `/AssetAdmin`.
        let has_more = noun.len() > 1;
        noun.pop_if(|last| has_more && ["admin", "controller"].contains(&last.as_str()));
        let is_plural = singular(&last) != last || shapes.contains(&format!("{shape}/{{}}"));
        let creates = match &*operation.method {
            "POST" if says(List::ListingVerbs) => false,
            "POST" if is_item => operation.status == 201,
            "POST" => {
                says(List::CreatingVerbs)
                    || is_plural
                    || (operation.status == 201 && operation.answer.is_some())
            }
            "PUT" => {
                is_item
                    && !posted.contains(&collection)
                    && !posted.contains(&shape)
                    && (operation.body.is_some() || operation.status == 201)
            }
            _ => false,
        };
        let answer = operation.answer.as_ref().and_then(|answer| answer.reference.as_deref());
        let mut answers =
            terms(answer.and_then(|name| name.rsplit('#').next()).unwrap_or_default());
        answers.retain(|word| !SCHEMA_SUFFIXES.contains(&word.as_str()));
        let lists =
            operation.method == "GET" && !is_item && (is_plural || says(List::ListingVerbs));
        Profile { noun, answers, creates, lists, shape, collection }
    };
    catalogue.operations.iter().map(profile).collect()
}

pub(crate) fn same_noun(one: &[String], other: &[String]) -> bool {
    !one.is_empty()
        && (one.concat() == other.concat()
            || (one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| is_same_word(one, other))))
}

impl Profile {
    /// A score for how well a name fits the record that the operation makes or lists, if it fits at
    /// all. `parent_order` fits an order too.
    pub(crate) fn fit(&self, name: &[String]) -> Option<i32> {
        let ends_with = |own: &[String]| (1..name.len()).any(|at| same_noun(&name[at..], own));
        match () {
            () if same_noun(name, &self.noun) => Some(60),
            () if same_noun(name, &self.answers) => Some(45),
            () if ends_with(&self.noun) => Some(30 + self.noun.len() as i32),
            () if self.noun.len() > 1 && same_noun(name, &self.noun[self.noun.len() - 1..]) => {
                Some(15)
            }
            () => None,
        }
    }

    /// The name of the record that it makes, for variables.
    pub(crate) fn name(&self) -> String {
        Some(self.noun.join("_")).filter(|name| !name.is_empty()).unwrap_or("record".to_owned())
    }
}
