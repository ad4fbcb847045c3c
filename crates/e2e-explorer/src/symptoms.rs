//! The `mustNotShow` of a generated test: the symptoms that exploring did not see, and those of which
//! it saw only a few steady cases, which it excuses.

use std::collections::BTreeSet;

use e2e_config::{FaultKind, Interaction, KnownIssue, Symptom};
use e2e_steps::{SymptomReport, symptom_told_by};

use crate::excuses::{already_so, without_ids};
use crate::tab::Snapshot;

/// With more cases than this, such texts are what the page is about.
const MOST_EXCUSED: usize = 3;
const MAY_BE_DATA: &str = "Some records looked so when the site was explored.";

/// What a page's own test may forbid.
pub(crate) const OF_PAGES: [Symptom; 6] = [
    Symptom::ErrorMessage,
    Symptom::Spinner,
    Symptom::RawKey,
    Symptom::RawValue,
    Symptom::BrokenPicture,
    Symptom::Unstyled,
];

/// What a page's own test is to say of symptoms.
pub(crate) struct PageChecks {
    pub(crate) forbidden: Vec<Symptom>,
    pub(crate) excuses: Vec<KnownIssue>,
    pub(crate) styled: Vec<String>,
}

impl PageChecks {
    /// The first of the snapshots is the page as its test reaches it.
    pub(crate) fn of(snapshots: &[&Snapshot]) -> Self {
        let looks: Vec<_> = snapshots.iter().map(|snapshot| &snapshot.symptoms).collect();
        let (forbidden, excuses) = forbidden(&OF_PAGES, &looks);
        let styled = looks.iter().find(|look| !look.styled.is_empty());
        let styled = styled.filter(|_| forbidden.contains(&Symptom::Unstyled));
        let styled = styled.map(|look| look.styled.clone()).unwrap_or_default();
        Self { forbidden, excuses, styled }
    }
}

/// Those of the `wanted` symptoms that a test can forbid, given several looks at its page, and the
/// entries of `knownIssues` that this takes.
fn forbidden(wanted: &[Symptom], looks: &[&SymptomReport]) -> (Vec<Symptom>, Vec<KnownIssue>) {
    let (mut symptoms, mut excuses) = (Vec::new(), Vec::new());
    for symptom in wanted {
        let cases_in = |look: &&SymptomReport| -> BTreeSet<String> {
            let own = look.sightings.iter().filter(|it| it.symptom == *symptom);
            own.map(|it| without_ids(&it.subject)).collect()
        };
        let cases: BTreeSet<_> = looks.iter().flat_map(cases_in).collect();
        let can_be_excused = symptom.has_cases()
            && cases.len() <= MOST_EXCUSED
            && looks.iter().all(|look| cases_in(look) == cases);
        if cases.is_empty() || can_be_excused {
            symptoms.push(*symptom);
            excuses.extend(cases.into_iter().map(|case| excuse_for(case, looks)));
        }
    }
    (symptoms, excuses)
}

/// A case that is no fault today is excused too, since tomorrow's records may make it one.
fn excuse_for(case: String, looks: &[&SymptomReport]) -> KnownIssue {
    let mut sightings = looks.iter().flat_map(|look| &look.sightings);
    let is_fault = sightings.any(|it| it.is_fault && without_ids(&it.subject) == case);
    let entry = already_so(FaultKind::Content).with_message(Some(case));
    if is_fault { entry } else { entry.with_reason(Some(MAY_BE_DATA.to_owned())) }
}

/// Whether an entry excuses something that was a fault, and so is worth a finding.
pub(crate) fn was_a_fault(entry: &KnownIssue) -> bool {
    entry.reason.as_deref() != Some(MAY_BE_DATA)
}

/// Has a test with steps forbid the raw texts and broken pictures that its page forbids. An error
/// message may be just what its steps are for.
pub(crate) fn forbid_after_steps(
    test: &mut Interaction,
    of_page: &[Symptom],
    known: &[KnownIssue],
    after: &SymptomReport,
) {
    let wanted: Vec<_> = of_page.iter().copied().filter(|it| it.has_cases()).collect();
    let (symptoms, excuses) = forbidden(&wanted, &[after]);
    test.must_not_show = symptoms;
    test.known_issues.extend(excuses.into_iter().filter(|it| !known.contains(it)));
}

/// Takes out of a test's symptoms those that these messages are about.
pub(crate) fn drop_shown(symptoms: &mut Vec<Symptom>, messages: &[&str]) {
    symptoms.retain(|symptom| messages.iter().all(|it| symptom_told_by(it) != *symptom));
}
