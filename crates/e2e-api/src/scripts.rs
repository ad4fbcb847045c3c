//! Finding scripts by words, and saving them.

use std::collections::BTreeSet;
use std::sync::Arc;

use e2e_config::{Request, Script, Step};
use e2e_store::write_if_changed;
use e2e_values::words::is_listed;
use e2e_vocabulary::List;
use unicode_normalization::UnicodeNormalization;

use crate::api::Api;
use crate::catalogue::shape_of;
use crate::error::ApiError;
use crate::words::{meaningful_tokens, slug, tokens};

/// A script that a search found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScriptMatch {
    /// Its name.
    pub name: String,
    /// The script.
    pub script: Arc<Script>,
    /// Whether the words are one of its `uses`, or its name. Any other is only similar.
    pub is_exact: bool,
    /// Whether an operation that it calls has changed since it was derived.
    pub is_stale: bool,
}

/// Whether a step calls an operation, by its label or else by its method and path.
pub(crate) fn calls(request: &Request, key: &str) -> bool {
    request.operation.as_deref().map_or_else(
        || {
            key.split_once(' ').is_some_and(|(method, path)| {
                method.ends_with(&request.method())
                    && shape_of(&request.path.replace("${", "{")).ends_with(&shape_of(path))
            })
        },
        |own| own == key,
    )
}

/// A request without what does not change its meaning: the width of characters, spacing, a final
/// full stop, and case outside quotes.
fn canonical(words: &str) -> String {
    let plain: String = words.nfkc().collect();
    let spaced = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts =
        spaced.trim_end_matches(['.', '!', '。', ' ']).split(['"', '“', '”', '「', '」']).zip(0..);
    parts
        .map(|(part, at)| if at % 2 == 0 { part.to_lowercase() } else { part.to_owned() })
        .collect::<Vec<_>>()
        .join("\"")
}

impl Api {
    /// The scripts that share words with a request, in English or Chinese: exact ones first, and then
    /// the most alike. With no words, all. The second list has the errors of those that cannot be read.
    pub fn search(&self, words: &str) -> (Vec<ScriptMatch>, Vec<String>) {
        let (scripts, wanted, mut broken) = (self.scripts(), self.translated(words), Vec::new());
        let mut all = Vec::new();
        for name in scripts.names() {
            let Ok(script) = scripts.get(&name).map_err(|why| broken.push(why)) else { continue };
            let steps = script
                .steps
                .iter()
                .filter_map(Step::as_request)
                .map(|request| request.operation.as_ref().unwrap_or(&request.path).as_str());
            let title = tokens(&format!("{name} {} {}", script.description, script.uses.join(" ")));
            let body = tokens(
                &steps
                    .map(|key| {
                        self.position(key).map_or(key.to_owned(), |at| self.operations()[at].text())
                    })
                    .collect::<Vec<_>>()
                    .join(" "),
            );
            let is_exact = name == words.trim()
                || script.uses.iter().any(|own| canonical(own) == canonical(words));
            let is_stale = script
                .signatures
                .iter()
                .any(|(key, hash)| self.position(key).is_none_or(|at| self.signature(at) != *hash));
            all.push((ScriptMatch { name, script, is_exact, is_stale }, title, body));
        }
        // A word that few scripts have weighs more, as in TF-IDF.
        let weight = |word: &String| {
            (1.0 + all.len() as f64
                / all
                    .iter()
                    .filter(|(_, title, body)| title.contains(word) || body.contains(word))
                    .count()
                    .max(1) as f64)
                .ln()
        };
        let score = |own: &BTreeSet<String>| {
            wanted.intersection(own).map(weight).sum::<f64>()
                / (own.len() as f64).powf(0.25).max(1.0)
        };
        let mut scored: Vec<_> = all
            .iter()
            .map(|(found, title, body)| (2.0 * score(title) + score(body), found.clone()))
            .collect();
        scored.retain(|(score, found)| words.trim().is_empty() || found.is_exact || *score > 0.0);
        scored.sort_by(|(own, one), (other, two)| {
            (two.is_exact, one.is_stale && one.is_exact)
                .cmp(&(one.is_exact, two.is_stale && two.is_exact))
                .then(other.total_cmp(own))
        });
        (scored.into_iter().map(|(_, found)| found).collect(), broken)
    }

    /// The script that answers a request exactly, and still fits the API. Of several, the latest.
    pub fn exact_script(&self, words: &str) -> Option<ScriptMatch> {
        let usable = self
            .search(words)
            .0
            .into_iter()
            .filter(|found| found.is_exact && (!found.is_stale || found.name == words.trim()));
        usable.max_by_key(|found| {
            self.script_file(&found.name).metadata().and_then(|file| file.modified()).ok()
        })
    }

    /// Saves a script under a name like this one, and returns that. No other script is replaced.
    pub fn save_script(&self, name: &str, script: &Script) -> Result<String, ApiError> {
        let (text, stem) = (script.to_json(), slug(name));
        Script::parse(&text, &stem).map_err(|error| ApiError::Invalid(error.to_string()))?;
        let _lock = self.home.lock_site(&self.site)?;
        let (mut name, mut number) = (stem.clone(), 1);
        while e2e_store::read_text(&self.script_file(&name))?.is_some_and(|old| old != text) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        write_if_changed(&self.script_file(&name), &text)?;
        Ok(name)
    }

    fn script_file(&self, name: &str) -> std::path::PathBuf {
        self.folder.join("scripts").join(format!("{name}.json"))
    }

    /// The meaningful words of a text, and their synonyms from the Terms of the knowledge tree.
    pub(crate) fn translated(&self, text: &str) -> BTreeSet<String> {
        let lower = text.to_lowercase();
        let equals = self
            .glossary()
            .into_iter()
            .flat_map(|(one, other)| [(one.clone(), other.clone()), (other, one)])
            .filter(|(own, _)| lower.contains(own));
        let added = equals.flat_map(|(_, other)| tokens(&other));
        let added = added.filter(|word| !is_listed(List::RequestFillers, word));
        meaningful_tokens(text).into_iter().chain(added).collect()
    }
}
