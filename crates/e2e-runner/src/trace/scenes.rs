//! Matches a test's steps with the snapshots of its trace, by their times.

use std::time::{Duration, SystemTime};

use e2e_assert::{Subject, subject_of};
use e2e_browser::{Bounds, Trace};
use e2e_config::{Assertion, Step, Target};
use e2e_result::{StepId, StepList, StepResult, StepStatus, TestResult};
use e2e_steps::Values;

use crate::plan::Test;

/// One step, one action within a script or an `act` step, or one group of assertions.
pub(super) struct Scene {
    pub(super) title: String,
    pub(super) status: StepStatus,
    pub(super) log: Vec<String>,
    pub(super) began: SystemTime,
    pub(super) ended: SystemTime,
    /// From when on requests and messages are its doing, if it acts on the page.
    pub(super) acted_at: Option<SystemTime>,
    /// The places in the trace of the page before it and after it.
    pub(super) before: Option<usize>,
    pub(super) after: Option<usize>,
    /// Whether `before` was taken for its input, and has the element marked.
    pub(super) gave_input: bool,
    /// What else to mark in its picture.
    pub(super) targets: Vec<Target>,
    /// Where those are, once the picture is drawn.
    pub(super) marks: Vec<Bounds>,
}

impl Scene {
    /// The snapshot that the film strip shows for it.
    pub(super) fn shown(&self) -> Option<usize> {
        match self.shows_its_input() {
            true => self.before,
            false => self.after,
        }
    }

    pub(super) fn shows_its_input(&self) -> bool {
        self.gave_input && self.status != StepStatus::Failed
    }
}

/// The scenes of the steps that were reached while the trace was kept.
pub(super) fn of(
    test: &Test<'_>,
    result: &TestResult,
    trace: &Trace,
    values: &Values,
) -> Vec<Scene> {
    let reached = result.all_steps().map(|(_, step)| step).filter(|step| {
        let is_a_green_health_check =
            matches!(step.id, Some(StepId::HealthCheck(_))) && step.status == StepStatus::Passed;
        step.status != StepStatus::Skipped && !is_a_green_health_check
    });
    let last = trace.snapshots.back().map(|snapshot| snapshot.taken_at);
    let traced =
        Vec::from_iter(reached.filter(|step| step.started_at.is_some_and(|at| Some(at) <= last)));
    // The assertions of one group share their start.
    let groups = Vec::from_iter(traced.chunk_by(|one, other| one.started_at == other.started_at));
    let mut scenes = Vec::new();
    for (at, group) in groups.iter().enumerate() {
        let until = groups.get(at + 1).and_then(|next| next[0].started_at);
        scenes.extend(of_group(test, group, until, trace, values));
    }
    scenes
}

fn of_group(
    test: &Test<'_>,
    group: &[&StepResult],
    until: Option<SystemTime>,
    trace: &Trace,
    values: &Values,
) -> Vec<Scene> {
    let failed = Vec::from_iter(group.iter().filter(|step| step.status == StepStatus::Failed));
    let shown = if failed.is_empty() { group.iter().collect() } else { failed };
    let began = group[0].started_at.unwrap_or(SystemTime::UNIX_EPOCH);
    let took = group.iter().map(|step| step.duration_ms).max().unwrap_or_default();
    let snapshots = || trace.snapshots.iter().enumerate();
    let own = Vec::from_iter(snapshots().filter(|(_, it)| {
        it.step.is_some() && it.taken_at >= began && until.is_none_or(|until| it.taken_at < until)
    }));
    let is_kept = trace.dropped_until.is_none_or(|dropped| dropped < began);
    let next =
        snapshots().find(|(_, it)| it.taken_at >= began).map(|(at, _)| at).filter(|_| is_kept);
    let planned = group[0].id.and_then(|id| step_at(test, id));
    let is_a_load = matches!(group[0].id, Some(StepId::Load(_)))
        || matches!(planned, Some(Step::Goto { .. } | Step::Reload { .. } | Step::Back { .. }));
    let mut values = values.clone();
    let targets = shown.iter().filter_map(|step| target_at(test, step.id?, &mut values));
    let mut whole = Scene {
        title: Vec::from_iter(shown.iter().map(|step| step.title.as_str())).join("\n"),
        status: shown[0].status,
        log: shown.iter().flat_map(|step| step.log.clone()).collect(),
        began,
        ended: began + Duration::from_millis(took),
        acted_at: (is_a_load || !is_kept).then_some(began),
        before: next.filter(|_| !is_a_load),
        after: next,
        gave_input: false,
        targets: targets.collect(),
        marks: Vec::new(),
    };
    let after = |place: usize| Some((place + 1).min(trace.snapshots.len() - 1));
    let has_parts = matches!(planned, Some(Step::Script { .. } | Step::Act { .. }));
    if let Some((place, snapshot)) = own.last() {
        whole.after = after(*place);
        whole.before = if has_parts { whole.after } else { Some(*place) };
        whole.acted_at = (!has_parts).then_some(snapshot.taken_at);
        whole.gave_input = !has_parts && !is_a_load;
    }
    let parts = own.iter().filter(|_| has_parts).map(|(place, snapshot)| Scene {
        title: values.mask(snapshot.step.as_deref().unwrap_or_default()),
        status: StepStatus::Passed,
        log: Vec::new(),
        began: snapshot.taken_at,
        ended: snapshot.taken_at,
        acted_at: Some(snapshot.taken_at),
        before: Some(*place),
        after: after(*place),
        gave_input: true,
        targets: Vec::new(),
        marks: Vec::new(),
    });
    let mut scenes = Vec::from_iter(parts);
    scenes.push(whole);
    scenes
}

fn step_at<'a>(test: &Test<'a>, id: StepId) -> Option<&'a Step> {
    let (StepId::Step(list, at) | StepId::Expect(list, at, _)) = id else { return None };
    let steps = match (test.site_hook, list) {
        (Some(hook), _) => hook.steps,
        (_, StepList::Before) => &test.page.before,
        (_, StepList::Open) => &test.page.open,
        (_, StepList::After) => &test.page.after,
        _ => &test.interaction?.steps,
    };
    steps.get(at)
}

/// What a step or an assertion looks for on the page.
fn target_at(test: &Test<'_>, id: StepId, values: &mut Values) -> Option<Target> {
    let closing = test.interaction.map_or(&test.page.assertions, |own| &own.assertions);
    let written = match (id, step_at(test, id)) {
        (StepId::Assertion(at), _) => target_of(closing.get(at)?),
        (StepId::Expect(_, _, at), Some(Step::Expect { assertions, .. })) => {
            target_of(assertions.get(at)?)
        }
        (_, step) => step?.target().cloned(),
    };
    values.expand_target(&written?).ok()
}

fn target_of(assertion: &Assertion) -> Option<Target> {
    match subject_of(assertion) {
        Subject::Matches(target) => Some(target.into_owned()),
        Subject::Control(target) => Some(target.clone()),
        Subject::Location => None,
    }
}
