//! A test strategy for a requirements document, as it is stored and printed as JSON.

mod text;

use serde::{Deserialize, Serialize};

use crate::changes::bare;

/// The version of a strategy's JSON that this release reads and writes.
pub const STRATEGY_VERSION: u32 = 1;

/// What each requirement of a document touches, and how it is tested.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Strategy {
    /// The version of this format.
    pub version: u32,
    /// The site's id.
    pub site: String,
    /// The document's path in the project, or its file's name if it lies outside.
    pub document: String,
    /// In the document's order, and then those that were removed.
    pub requirements: Vec<Requirement>,
}

/// A paragraph, a list item or a table row of the document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Requirement {
    /// The heading that it stands under.
    pub section: String,
    /// Its own words.
    pub quote: String,
    /// How it differs from the other version.
    pub change: Change,
    /// Its words in the other version, if they were changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The operations that it touches, each as `POST /path`.
    pub operations: Vec<String>,
    /// The ids of the pages that it touches.
    pub pages: Vec<String>,
    /// The ids of the tests of those.
    pub tests: Vec<String>,
    /// Those of its operations that no test calls.
    pub uncovered: Vec<String>,
    /// The past bugs of the knowledge tree that are about the same things.
    pub bugs: Vec<String>,
    /// What is missing for it, if anything is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// The test cases that a model has written for it.
    pub cases: Vec<Case>,
    /// What running its cases and its tests showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Why each of those failed, or could not be run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

/// How a requirement differs from another version of its document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// It is new, or there is no other version.
    #[default]
    Added,
    /// Its words differ.
    Changed,
    /// Only the other version has it.
    Removed,
    /// Its words are the same.
    Unchanged,
}

/// What is missing for a requirement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Gap {
    /// No test reaches what it touches.
    NotCovered,
    /// No operation and no page seems to be about it.
    NotOffered,
}

/// What a run showed of a requirement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It has cases, and they and its tests all passed.
    Passed,
    /// One of its cases or tests failed.
    Failed,
    /// Nothing failed, but it has no case, or one could not be run.
    Unproven,
}

/// A test case in words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Case {
    /// What it shows.
    pub title: String,
    /// `normal`, `boundary` or `refusal`.
    pub kind: String,
    /// The id of the page that it starts from. With none, it is done over the API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// What to do, in order.
    pub steps: Vec<String>,
    /// What must hold then. For a page, each is a text that it must show.
    pub expected: Vec<String>,
    /// The id of its test, once it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

impl Strategy {
    /// Gives each requirement the cases that a saved strategy has for the same words. Words that stand
    /// twice in a document are told apart by their headings.
    #[doc(hidden)]
    pub fn take_cases_from(&mut self, mut saved: Self) {
        saved.requirements.retain(|it| !it.cases.is_empty());
        for is_in_place in [true, false] {
            for own in self
                .requirements
                .iter_mut()
                .filter(|it| it.cases.is_empty() && it.change != Change::Removed)
            {
                let is_same = |it: &Requirement| {
                    bare(&it.quote) == bare(&own.quote)
                        && if is_in_place {
                            it.section == own.section
                        } else {
                            own.change != Change::Changed
                        }
                        && (it.quote == own.quote || own.change != Change::Changed)
                };
                if let Some(at) = saved.requirements.iter().position(is_same) {
                    own.cases = saved.requirements.remove(at).cases;
                }
            }
        }
    }
}

impl Requirement {
    /// Whether it is one that needs testing now.
    pub fn is_new_or_changed(&self) -> bool {
        matches!(self.change, Change::Added | Change::Changed)
    }
}

impl Case {
    /// The case as a tester would write it down.
    pub fn text(&self) -> String {
        let list = |items: &[String]| String::from_iter(items.iter().map(|it| format!("- {it}\n")));
        format!("{}\nSteps:\n{}Expected:\n{}", self.title, list(&self.steps), list(&self.expected))
    }
}
