//! Finding the operation that a request in words asks for, with no model.

use std::collections::BTreeSet;

use e2e_values::words::{is_listed, longest_first, terms};
use e2e_vocabulary::{List, is_unspaced};

use crate::api::Api;
use crate::catalogue::Operation;
use crate::error::ApiError;
use crate::words::{is_same_word, meaningful_tokens, tokens};

/// The verbs by which a request asks for each method.
pub const VERBS: [(&str, List); 4] = [
    ("POST", List::AsksToCreate),
    ("DELETE", List::AsksToDelete),
    ("PUT PATCH", List::AsksToUpdate),
    ("GET", List::AsksToRead),
];

impl Api {
    /// The operations whose names or summaries hold all of these words.
    pub fn operations_with(&self, words: &str) -> Vec<&Operation> {
        let wanted = tokens(words);
        self.operations()
            .iter()
            .filter(|operation| {
                wanted.is_subset(&tokens(&format!("{} {}", operation.method, operation.text())))
            })
            .collect()
    }

    /// The one operation that a request in words asks for, with no model. Every word must match the
    /// operation, so that no part of the request is silently ignored.
    pub fn operation_for(&self, words: &str) -> Result<&Operation, ApiError> {
        if let Ok(operation) = self.operation(words) {
            return Ok(operation);
        }
        let (mut text, mut methods) = (words.to_lowercase(), "POST");
        for (one, other) in self.glossary() {
            let (foreign, own) =
                if self.operations_with(&one).is_empty() { (one, other) } else { (other, one) };
            text = text.replace(&foreign, &format!(" {own} "));
        }
        for (method, verb) in VERBS.iter().flat_map(|(method, verbs)| {
            longest_first(*verbs).into_iter().map(move |verb| (method, verb))
        }) {
            if (!is_unspaced(verb) && terms(&text).first().is_some_and(|first| first == verb))
                || (is_unspaced(verb) && text.contains(verb))
            {
                (text, methods) = (text.replacen(verb, " ", 1), method);
                break;
            }
        }
        let mut wanted = meaningful_tokens(&text);
        wanted.retain(|word| !is_listed(List::CreatingVerbs, word));
        let has =
            |own: &BTreeSet<String>, word: &String| own.iter().any(|own| is_same_word(own, word));
        let fits = |at: &usize| {
            let (operation, noun) = (&self.operations()[*at], &self.profiles[*at].noun);
            let own = tokens(&operation.text());
            // The request must name the thing itself, and not only what it belongs to.
            let is_named = noun.last().is_some_and(|last| has(&wanted, last))
                || wanted.iter().any(|word| !word.is_ascii());
            methods.contains(&operation.method)
                && !operation.deprecated
                && is_named
                && wanted.iter().all(|word| has(&own, word))
        };
        let cost = |at: usize| {
            let (shape, summary) =
                (&self.profiles[at].shape, tokens(&self.operations()[at].summary));
            let foreign = if wanted.iter().all(|word| word.is_ascii()) {
                0
            } else {
                summary.difference(&wanted).count()
            };
            (
                foreign,
                !self.creates(at),
                self.profiles[at].noun.iter().filter(|word| !has(&wanted, word)).count(),
                shape.matches("{}").count(),
                shape.matches('/').count(),
            )
        };
        let mut found: Vec<_> = (0..self.operations().len())
            .filter(|_| !wanted.is_empty() && !words.contains(char::is_numeric))
            .filter(fits)
            .collect();
        found.sort_by_key(|at| cost(*at));
        match found[..] {
            [] => Err(self.catalogue.unsupported(
                &format!("no one operation does all of {words:?}, and no script does exactly that"),
                &self.catalogue.like(&Vec::from_iter(self.translated(words)).join(" ")),
            )),
            [best, next, ..] if cost(best) == cost(next) => Err(self
                .catalogue
                .unsupported(&format!("{words:?} could mean several operations"), &found)),
            [best, ..] => Ok(&self.operations()[best]),
        }
    }
}
