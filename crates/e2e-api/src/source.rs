//! Where an input can come from: which operations make or list the record that it names.

mod items;

use std::collections::HashSet;

use e2e_values::Kind;
use e2e_values::words::{folded, is_listed, terms};
use e2e_vocabulary::List;

use crate::answer::selector;
use crate::api::Api;
use crate::catalogue::{Place, shape_of};
use crate::input::Input;
use crate::profile::{Profile, same_noun};
use crate::schema::Schema;

/// An operation that can supply an input.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) operation: usize,
    /// Where the value is in its answer, if a link or a list of allowed values says so.
    pub(crate) take: Option<String>,
    pub(crate) evidence: Evidence,
    score: i32,
}

/// Why an operation is taken for the source of an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Evidence {
    Rule,
    Link,
    Path,
    Schema,
    AllowedValues,
    Name,
    Description,
    Reading,
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Rule => "a rule",
            Self::Link => "a link",
            Self::Path => "the path",
            Self::Schema => "its schema",
            Self::AllowedValues => "a list of allowed values",
            Self::Name => "its name",
            Self::Description => "its description",
            Self::Reading => "reading",
        })
    }
}

impl Candidate {
    /// The operation that a rule names.
    pub(crate) fn ruled(operation: usize) -> Self {
        Self { operation, take: None, evidence: Evidence::Rule, score: 0 }
    }
}

pub(crate) fn names_an_id(name: &str) -> bool {
    terms(name).last().is_some_and(|last| is_listed(List::IdEndings, last))
}

/// The shape of a path up to and including a parameter.
pub(crate) fn prefix_of(path: &str, parameter: &str) -> String {
    let mark = format!("{{{parameter}}}");
    shape_of(&path[..path.find(&mark).map_or(path.len(), |at| at + mark.len())])
}

/// The kind of record that a name refers to: `project` for `projectId`, and `user` for `assignees`.
pub(crate) fn noun_in(name: &str) -> Vec<String> {
    let mut words = terms(name);
    if let [only] = &words[..]
        && let Some(stem) = ["id", "name"]
            .iter()
            .find_map(|end| only.strip_suffix(end))
            .filter(|stem| stem.len() > 3)
    {
        return vec![stem.to_owned()];
    }
    words.pop_if(|last| is_listed(List::IdEndings, last) || last == "name");
    if let Some(last) = words.last_mut().filter(|last| is_listed(List::UserRoles, last)) {
        "user".clone_into(last);
    }
    if matches!(&words[..], [only] if is_listed(List::BranchRoles, only)) {
        return vec!["branch".to_owned()];
    }
    words
}

impl Api {
    /// The operations that can supply an input of the operation `at`, best first. `guessing` adds
    /// unlikely ones, which are worth trying only after a refusal.
    pub(crate) fn candidates(&self, at: usize, input: &Input, guessing: bool) -> Vec<Candidate> {
        let operation = &self.operations()[at];
        let links =
            operation.links.iter().filter(|link| link.input == input.name).filter_map(|link| {
                let from = self.position(&link.from)?;
                let score = if self.creates(from) { 1000 } else { 1 };
                Some(Candidate {
                    operation: from,
                    take: Some(link.take.clone()),
                    evidence: Evidence::Link,
                    score,
                })
            });
        let mut found: Vec<_> = links.collect();
        found.extend(match input.place {
            Place::Path => self.for_path(at, input),
            _ => self.for_field(at, input, guessing),
        });
        found.retain(|candidate| candidate.operation != at);
        // A listed record belongs to someone else. A write may use one only as reference data, such
        // as a region, which the API cannot make.
        let is_ours_to_make = |list: &Profile| {
            let others = self.index.in_collection(&list.collection);
            others.iter().any(|other| self.creates(*other) && *other != at)
        };
        let is_transaction =
            self.profiles[at].noun.iter().any(|word| is_listed(List::Transactions, word));
        found.retain(|candidate| {
            let source = &self.profiles[candidate.operation];
            operation.is_read()
                || !source.lists
                || candidate.take.is_some()
                || !(is_transaction || is_ours_to_make(source))
        });
        found.sort_by_key(|candidate| -candidate.score);
        let mut seen = HashSet::new();
        found.retain(|candidate| seen.insert((candidate.operation, candidate.take.clone())));
        found
    }

    /// The sources of a path parameter: operations on its collection, or else those that its name
    /// suggests.
    fn for_path(&self, at: usize, input: &Input) -> Vec<Candidate> {
        let (operation, own) = (&self.operations()[at], &self.profiles[at]);
        let prefix = prefix_of(&operation.path, &input.name);
        let collection = prefix.trim_end_matches("/{}");
        let literal = terms(collection.rsplit('/').next().unwrap_or_default());
        let is_last_of_run =
            !own.shape.strip_prefix(&prefix).unwrap_or_default().starts_with("/{}");
        let is_chosen_here = own.creates && own.shape == prefix;

        let below =
            self.index.in_collection(collection).iter().map(|at| (&self.profiles[*at], *at));
        let below = below.filter(|(each, other)| {
            (each.creates || each.lists) && self.are_of_one_service(at, *other)
        });
        let mut found: Vec<_> = below
            .map(|(each, operation)| Candidate {
                operation,
                take: None,
                evidence: Evidence::Path,
                score: if each.creates { 500 } else { 0 },
            })
            .collect();
        if !found.iter().any(|candidate| self.creates(candidate.operation)) {
            found.extend(self.by_noun(at, &literal, Evidence::Path, 40));
        }
        // An operation below the record's own path, such as one that forks it, needs that record
        // and so cannot supply it.
        let is_below = |candidate: &Candidate| {
            self.profiles[candidate.operation].shape.starts_with(&format!("{prefix}/"))
        };
        found.retain(|candidate| !is_below(candidate));
        // In `/repos/{owner}/{repo}`, the call that makes the repository supplies `owner` only if
        // its answer has an owner.
        found.retain(|candidate| is_last_of_run || self.answer_names(candidate.operation, input));
        if is_chosen_here {
            found.clear();
        }
        let named = noun_in(&input.name);
        let is_settled = found.iter().any(|candidate| self.creates(candidate.operation))
            || (is_chosen_here && same_noun(&named, &own.noun));
        if !is_settled {
            found.extend(
                self.by_noun(at, &named, Evidence::Name, 0)
                    .into_iter()
                    .filter(|candidate| !is_below(candidate)),
            );
        }
        if found.is_empty()
            && !named.is_empty()
            && !is_listed(List::PlainValueNames, &named.concat())
        {
            let answering = self.creators_answering(&terms(&input.name).pop().unwrap_or_default());
            let mentions =
                answering.iter().copied().filter(|other| self.path_affinity(at, *other) > 0);
            found.extend(mentions.map(|other| Candidate {
                operation: other,
                take: None,
                evidence: Evidence::Schema,
                score: self.path_affinity(at, other),
            }));
        }
        // Only a read, or adding to a collection, may use a record that was there before.
        found.retain(|candidate| {
            !self.profiles[candidate.operation].lists
                || operation.is_read()
                || (own.creates && !is_chosen_here)
        });
        found
    }

    /// The sources of an input outside the path, going by its name and its description.
    fn for_field(&self, at: usize, input: &Input, guessing: bool) -> Vec<Candidate> {
        let Schema { kind, choices, description, format, .. } = &input.schema;
        if !matches!(kind, Kind::String | Kind::Integer | Kind::Number | Kind::Any)
            || !choices.is_empty()
            || format.starts_with("date")
            || input.has_word(&["new"])
        {
            return Vec::new();
        }
        let (operation, own) = (&self.operations()[at], &self.profiles[at]);
        if let Some(twin) = self
            .inputs(at)
            .iter()
            .find(|other| other.place == Place::Path && folded(&other.name) == folded(input.key()))
        {
            return self.for_path(at, twin);
        }
        let keys: Vec<_> = input.json_path.iter().flatten().collect();
        let mut noun = noun_in(input.key());
        match keys[..] {
            [.., outer, _] if noun.is_empty() && names_an_id(input.key()) => noun = terms(outer),
            // In `PUT /user` and `POST /order/cancel`, a plain `id` in the body names a record of
            // the kind in the path.
            [_] if noun.is_empty() && names_an_id(input.key()) && !own.creates => {
                noun = terms(
                    operation
                        .path
                        .split('/')
                        .rfind(|part| {
                            self.by_noun(at, &terms(part), Evidence::Path, 0)
                                .iter()
                                .any(|found| self.creates(found.operation))
                        })
                        .unwrap_or_default(),
                )
            }
            _ if noun == ["parent"] => noun.clone_from(&own.noun),
            _ => {}
        }
        // The field `limit` of a `rate_limit` is its own number, and does not refer to a record
        // called `limit`.
        let is_own_attribute =
            !noun.is_empty() && own.noun.ends_with(&noun) && !names_an_id(input.key());
        // A record at the top that has no other name, such as an organisation, has its own `username`.
        let is_its_name = ["username", "login"].contains(&&*folded(input.key()))
            && !own.shape.contains("{}")
            && self
                .inputs(at)
                .iter()
                .all(|other| !other.is_naming() && (!other.required || other == input));
        let is_own = own.creates
            && (same_noun(&noun, &own.noun) || is_own_attribute || is_its_name)
            && !input.has_word(&["parent"]);
        let is_plain = !names_an_id(input.key())
            && (noun.last().is_some_and(|last| is_listed(List::PlainValueNames, last))
                || input.has_word(&["name"]));
        let mut found = if is_own || (is_plain && !guessing) {
            Vec::new()
        } else {
            self.by_noun(at, &noun, Evidence::Name, 0)
        };
        // `authorId` is taken for a user's, but the API may have authors of its own.
        let role = terms(input.key()).into_iter().rfind(|word| is_listed(List::UserRoles, word));
        if let Some(role) = role.filter(|_| names_an_id(input.key()) && !is_own).map(|it| vec![it])
        {
            let is_its_own_kind = |it: &Candidate| {
                let other = &self.profiles[it.operation];
                other.creates
                    && other.noun == role
                    && own.noun != role
                    && !other.shape.contains("{}")
            };
            found.extend(
                self.by_noun(at, &role, Evidence::Name, 20).into_iter().filter(is_its_own_kind),
            );
        }
        let about = terms(description);
        let says_id =
            about.iter().take(4).any(|word| ["id", "uuid", "identifier"].contains(&word.as_str()));
        if found.is_empty() && !is_own && (guessing || says_id) {
            let nouns = about.chunks(1).take(10).filter(|word| {
                !same_noun(word, &own.noun)
                    && !own.answers.contains(&word[0])
                    && !is_listed(List::PlainValueNames, &word[0])
            });
            found.extend(
                nouns
                    .flat_map(|word| self.by_noun(at, word, Evidence::Description, 0))
                    .filter(|candidate| candidate.score >= 40),
            );
        }
        if guessing && *kind == Kind::String {
            found.extend(self.allowed_value_lists(at, input));
        }
        // A write may change the records that its body refers to, so it gets no listed record
        // unless it only makes a new one.
        found.retain(|candidate| {
            !self.profiles[candidate.operation].lists || operation.is_read() || own.creates
        });
        found
    }

    /// The operations that make or list a kind of record. Those that make one score higher.
    fn by_noun(
        &self,
        at: usize,
        noun: &[String],
        evidence: Evidence,
        bonus: i32,
    ) -> Vec<Candidate> {
        let each = self.index.about(noun).into_iter().map(|other| (&self.profiles[other], other));
        let found = each.filter_map(|(each, other): (&Profile, usize)| {
            let score = each.fit(noun)? + bonus + self.path_affinity(at, other)
                - if each.lists { 200 } else { 0 };
            Some(Candidate { operation: other, take: None, evidence, score })
        });
        found.collect()
    }

    /// Reads whose answer has a list such as `allowedReactions`, which says what the input may be.
    fn allowed_value_lists(&self, at: usize, input: &Input) -> Vec<Candidate> {
        let wanted = [terms(input.key()), self.profiles[at].noun.clone()];
        let plain = self
            .catalogue
            .operations
            .iter()
            .zip(0..)
            .filter(|(each, _)| each.method == "GET" && each.parameters.is_empty());
        let found = plain.flat_map(|(each, operation)| {
            let fields = each
                .answer
                .as_ref()
                .map(|answer| answer.resolved(&self.catalogue.schemas).fields)
                .unwrap_or_default();
            let lists = fields.into_iter().filter(|(name, field)| {
                field.items.as_ref().is_some_and(|item| item.kind == Kind::String)
                    && wanted.iter().any(|words| !words.is_empty() && terms(name).ends_with(words))
            });
            lists.map(move |(name, _)| Candidate {
                operation,
                take: Some(format!("${}[0]", selector(&name))),
                evidence: Evidence::AllowedValues,
                score: 200,
            })
        });
        found.collect()
    }

    fn are_of_one_service(&self, one: usize, other: usize) -> bool {
        self.operations()[one].origin == self.operations()[other].origin
    }

    /// A score for `other` as a source for `at`: higher if their paths lead through the same
    /// records, and lower if it needs further ones.
    fn path_affinity(&self, at: usize, other: usize) -> i32 {
        let (own, theirs) = (&self.profiles[at].shape, &self.profiles[other].shape);
        let shared: Vec<_> = own
            .split('/')
            .zip(theirs.split('/'))
            .take_while(|(own, theirs)| own == theirs)
            .collect();
        let shared_ids = shared.iter().filter(|(part, _)| *part == "{}").count() as i32;
        let further_ids = theirs.matches("{}").count() as i32 - shared_ids;
        let operation = &self.operations()[other];
        let is_special = operation.deprecated || theirs.contains("/admin");
        8 * shared_ids + (shared.len() as i32 - 1)
            - 10 * further_ids
            - 6 * i32::from(is_special)
            - 3 * i32::from(!self.are_of_one_service(at, other))
    }

    /// Whether an operation's answer has a field named as the last word of the input.
    fn answer_names(&self, at: usize, input: &Input) -> bool {
        let last = terms(&input.name).pop().unwrap_or_default();
        self.leaves(at).iter().any(|leaf| leaf.keys.iter().any(|key| folded(key) == last))
    }
}
