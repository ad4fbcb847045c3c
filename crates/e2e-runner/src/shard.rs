//! Splitting a suite over machines, and telling whether two runs have the same suite.

use std::str::FromStr;

use e2e_config::SiteConfig;
use e2e_steps::Scripts;
use ring::digest::{SHA256, digest};
use serde_json::json;

use crate::plan::Test;

/// One of several parts of a suite. Tests are assigned to the parts in turn, in the file's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    total: usize,
}

/// A text or a pair of numbers that names no shard.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("write I/N with I from 1 to N, such as 2/4")]
#[non_exhaustive]
pub struct ShardError;

impl Shard {
    /// Part `index` of `total`, counting from 1.
    pub fn new(index: usize, total: usize) -> Result<Self, ShardError> {
        (1..=total).contains(&index).then_some(Self { index, total }).ok_or(ShardError)
    }

    /// Which part it is, from 1.
    pub fn index(self) -> usize {
        self.index
    }

    /// How many parts there are.
    pub fn total(self) -> usize {
        self.total
    }

    pub(crate) fn select<T>(self, all: Vec<T>) -> Vec<T> {
        all.into_iter().skip(self.index - 1).step_by(self.total).collect()
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let (index, total) = text.split_once('/').ok_or(ShardError)?;
        let number = |text: &str| text.trim().parse().map_err(|_| ShardError);
        Self::new(number(index)?, number(total)?)
    }
}

/// A hash of all that decides the tests' verdicts, apart from where they run. What a run itself may
/// write to the site file, such as an allowed host, is left out.
pub(crate) fn fingerprint(site: &SiteConfig, tests: &[Test<'_>], scripts: &Scripts) -> String {
    let mut settings = json!(site.clone().with_pages(Vec::new()));
    let unimportant = [
        "$schema",
        "baseUrl",
        "origins",
        "environments",
        "auth",
        "accounts",
        "runtimeAuth",
        "allowedDomains",
        "rejectedDomains",
        "allowedDomainPolicy",
    ];
    settings
        .as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, _| !unimportant.contains(&key.as_str())));
    let steps = tests.iter().flat_map(Test::all_steps).chain(&site.before).chain(&site.after);
    let used = scripts.used_by(steps).unwrap_or_default();
    let used: Vec<_> =
        used.values().map(|script| json!([script.params, script.steps, script.outputs])).collect();
    let each = tests.iter().map(|test| {
        let page = test.page;
        let steps = Vec::from_iter(test.all_steps());
        let own_screen =
            Some(site.screen_of(page, test.interaction)).filter(|it| *it != site.screen());
        let mut parts = json!([
            test.id,
            test.account,
            test.skip(),
            test.read_only(),
            page.path,
            page.known_issues,
            steps,
            test.assertions(),
            test.interaction.map(|own| &own.known_issues)
        ]);
        // A test without these keeps the hash that an earlier release gave it.
        let rarer = [json!(test.row()), json!(own_screen)].into_iter().filter(|it| !it.is_null());
        if let Some(parts) = parts.as_array_mut() {
            parts.extend(rarer);
        }
        parts
    });
    let text =
        json!([settings, used, each.collect::<Vec<_>>()]).to_string().replace(&site.base_url, "");
    digest(&SHA256, text.as_bytes())
        .as_ref()
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
