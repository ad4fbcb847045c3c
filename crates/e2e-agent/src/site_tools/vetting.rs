//! What an edit would let a test do that no test did before.

use std::collections::BTreeSet;

use e2e_config::{Assertion, Cleanup, Page, SiteConfig, Step, asks_for_secret};
use serde_json::json;

use crate::driver::risky_step;

/// A test or a hook, with all the steps that lead up to it.
#[derive(PartialEq)]
struct Sequence<'a> {
    /// A test's id, or which hook it is.
    name: String,
    is_hook: bool,
    account: Option<&'a str>,
    may_write: bool,
    is_skipped: bool,
    steps: Vec<Step>,
    assertions: &'a [Assertion],
}

/// What differs between two versions of a site.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Change {
    /// The tests to replay, each with whether it may write.
    pub(super) tests: Vec<(String, bool)>,
    /// Why it needs permission to write.
    pub(super) writes: Option<String>,
    /// A secret would be used in a new way.
    pub(super) moves_a_secret: bool,
    /// The files that would be uploaded in a new way.
    pub(super) files: Vec<String>,
}

pub(super) fn change(old: &SiteConfig, new: &SiteConfig) -> Change {
    let (before, after) = (sequences(old), sequences(new));
    let is_secret = |step: &Step| asks_for_secret(&json!(step).to_string());
    let mut change = Change {
        moves_a_secret: !uses(&after, is_secret).is_subset(&uses(&before, is_secret)),
        ..Change::default()
    };
    let is_upload = |step: &Step| !files_of(step).is_empty();
    let has_new_upload = !uses(&after, is_upload).is_subset(&uses(&before, is_upload));
    for sequence in after.iter().filter(|sequence| !before.contains(sequence)) {
        let was = before.iter().find(|was| was.name == sequence.name);
        let acts_anew = was.is_none_or(|was| {
            (&was.steps, was.may_write, was.account, was.is_skipped)
                != (&sequence.steps, sequence.may_write, sequence.account, sequence.is_skipped)
        });
        let mut added =
            sequence.steps.iter().filter(|step| was.is_none_or(|was| !was.steps.contains(step)));
        let why = match added.find(|step| risky_step(step, new)) {
            _ if !acts_anew || sequence.is_skipped => None,
            Some(step) => Some(format!("{} would {step}, which may change data.", sequence.name)),
            None => sequence
                .may_write
                .then(|| format!("{} would run without the write guard.", sequence.name)),
        };
        change.writes = change.writes.or(why);
        for file in sequence.steps.iter().filter(|_| has_new_upload).flat_map(files_of) {
            if !change.files.contains(&file) {
                change.files.push(file);
            }
        }
        if !sequence.is_hook && !sequence.is_skipped {
            change.tests.push((sequence.name.clone(), sequence.may_write));
        }
    }
    change
}

fn files_of(step: &Step) -> Vec<String> {
    match step {
        Step::Upload { files, .. } => files.clone(),
        Step::Request(request) => request.files(),
        // The script may upload what a param names.
        Step::Script { params, .. } => {
            let texts = params.values().filter_map(|value| value.as_str());
            texts
                .filter(|text| text.contains("../") || std::path::Path::new(text).is_file())
                .map(str::to_owned)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Each step of a kind, with all that comes before it, since that decides where it lands.
fn uses(sequences: &[Sequence<'_>], is_wanted: impl Fn(&Step) -> bool) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for sequence in sequences {
        let checks =
            sequence.assertions.iter().map(|assertion| Step::expect(vec![assertion.clone()]));
        let mut earlier = vec![json!(sequence.account)];
        for step in sequence.steps.iter().cloned().chain(checks) {
            if is_wanted(&step) {
                found.insert(json!([earlier, step]).to_string());
            }
            earlier.extend(step.kind().map(|_| json!(step)));
        }
    }
    found
}

fn sequences(site: &SiteConfig) -> Vec<Sequence<'_>> {
    let mut all = Vec::new();
    let hooks = |owner: &str, path: &str, before: &[Step], after: &[Step]| -> Vec<Sequence<'_>> {
        let given = [("before", before), ("after", after)]
            .into_iter()
            .filter(|(_, steps)| !steps.is_empty());
        given
            .map(|(when, steps)| Sequence {
                name: format!("The {when} hook of {owner}"),
                is_hook: true,
                account: None,
                may_write: true,
                is_skipped: false,
                steps: [&[Step::goto(path.to_owned())], steps].concat(),
                assertions: &[],
            })
            .collect()
    };
    all.extend(hooks("the site", site.start_path(), &site.before, &site.after));
    for page in &site.pages {
        all.extend(hooks(&page.id, &page.path, &page.before, &page.after));
        all.extend(tests_of(page));
    }
    all
}

fn tests_of(page: &Page) -> Vec<Sequence<'_>> {
    let opening = [&[Step::goto(page.path.clone())], page.open.as_slice()].concat();
    let own = (!page.assertions.is_empty()).then(|| Sequence {
        name: page.id.clone(),
        is_hook: false,
        account: page.account.as_deref(),
        may_write: !page.read_only,
        is_skipped: page.skip.is_some(),
        steps: opening.clone(),
        assertions: &page.assertions,
    });
    let others = page.interactions.iter().map(|test| Sequence {
        name: format!("{}/{}", page.id, test.id),
        is_hook: false,
        account: test.account.as_deref().or(page.account.as_deref()),
        may_write: !test.read_only,
        is_skipped: page.skip.is_some() || test.skip.is_some(),
        steps: [
            opening.clone(),
            test.steps.clone(),
            test.cleanup.iter().flat_map(steps_of).collect(),
            // Any step may use a row's secrets and files, so the rows count as coming after them all.
            test.each.iter().map(|row| Step::script("each", row.clone())).collect(),
        ]
        .concat(),
        assertions: &test.assertions,
    });
    own.into_iter().chain(others).collect()
}

/// All that a cleanup does, as steps.
fn steps_of(cleanup: &Cleanup) -> Vec<Step> {
    let Cleanup { path, open, search, record, delete, .. } = cleanup.clone();
    let finding = Step::expect(vec![Assertion::element_visible(record)]);
    [vec![Step::goto(path)], open, search, vec![finding], delete].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_a_cleanup_alone_needs_permission_and_moves_no_secret() {
        let site = |open| {
            let row = json!({"role": "row", "text": "${vars.marker}"});
            let cleanup = json!({"path": "/", "open": open, "record": row, "delete": [{"action": "click", "target": row}]});
            let test = json!({"id": "create", "steps": [], "cleanup": [cleanup]});
            let page = json!({"id": "home", "path": "/", "interactions": [test]});
            serde_json::from_value(
                json!({"version": 1, "id": "a", "baseUrl": "http://a.test", "pages": [page]}),
            )
            .unwrap()
        };
        let change = change(
            &site(json!([])),
            &site(json!([{"action": "goto", "path": "/?key=${env.KEY}"}])),
        );
        assert!(change.writes.is_some() && change.moves_a_secret);
    }
}
