//! Finding the operation that a request in words asks for, with no model.

use std::collections::BTreeSet;

use crate::words::{CREATING, is_same_word, terms, tokens};
use crate::{Api, ApiError, Operation};

use crate::library::{CHINESE_FILLERS, FILLERS};

/// The words that ask for each method, longest first.
const VERBS: [(&str, &[&str]); 4] = [
    ("POST", &["创建", "新建", "新增", "添加", "生成", "造", "建"]),
    ("DELETE", &["delete", "remove", "删除"]),
    ("PUT PATCH", &["update", "edit", "change", "修改", "更新", "编辑"]),
    ("GET", &["get", "list", "read", "show", "查询", "查看", "获取"]),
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

    /// The one operation that a request in words asks for, with no model. Every word must be accounted
    /// for, so that no wish is dropped in silence.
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
        for (method, verb) in
            VERBS.iter().flat_map(|(method, verbs)| verbs.iter().map(move |verb| (method, *verb)))
        {
            if (verb.is_ascii() && terms(&text).first().is_some_and(|first| first == verb))
                || (!verb.is_ascii() && text.contains(verb))
            {
                (text, methods) = (text.replacen(verb, " ", 1), method);
                break;
            }
        }
        let mut wanted =
            tokens(&CHINESE_FILLERS.iter().fold(text, |text, filler| text.replace(filler, " ")));
        wanted
            .retain(|word| !FILLERS.contains(&word.as_str()) && !CREATING.contains(&word.as_str()));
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
                !self.profiles[at].creates,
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
