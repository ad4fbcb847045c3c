//! Finding operations by key, collection or noun without looking at all of them.

use std::collections::HashMap;

use crate::catalogue::Catalogue;
use crate::profile::Profile;
use crate::words::stem;

/// Each list holds indexes into the catalogue, in order.
#[derive(Default)]
pub(crate) struct Index {
    keys: HashMap<String, usize>,
    collections: HashMap<String, Vec<usize>>,
    /// Those that make or list records, by each spelling that [`Profile::fit`] accepts.
    nouns: HashMap<String, Vec<usize>>,
}

fn spellings(noun: &[String]) -> [String; 2] {
    [noun.concat(), noun.iter().map(|word| stem(word)).collect()]
}

impl Index {
    pub(crate) fn of(catalogue: &Catalogue, profiles: &[Profile]) -> Self {
        let mut index = Self::default();
        for (at, (operation, profile)) in catalogue.operations.iter().zip(profiles).enumerate() {
            index.keys.entry(operation.key.clone()).or_insert(at);
            index.collections.entry(profile.collection.clone()).or_default().push(at);
            let last = &profile.noun[profile.noun.len().saturating_sub(1)..];
            let nouns = [&profile.noun[..], &profile.answers, last].map(spellings).concat();
            for noun in nouns.into_iter().filter(|_| profile.creates || profile.lists) {
                index.nouns.entry(noun).or_default().push(at);
            }
        }
        index
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.keys.get(key).copied()
    }

    pub(crate) fn in_collection(&self, collection: &str) -> &[usize] {
        self.collections.get(collection).map_or(&[], Vec::as_slice)
    }

    /// The operations whose records a name may fit.
    pub(crate) fn about(&self, name: &[String]) -> Vec<usize> {
        let endings = (0..name.len()).flat_map(|at| spellings(&name[at..]));
        let mut found =
            Vec::from_iter(endings.filter_map(|it| self.nouns.get(&it)).flatten().copied());
        found.sort_unstable();
        found.dedup();
        found
    }
}
