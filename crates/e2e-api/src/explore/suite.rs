//! The tests that an exploration has found, as pages of a site file, and what they cover.

use std::collections::{BTreeMap, BTreeSet};

use e2e_config::{Check, Interaction, Page, Request, SafeRequest, SiteConfig, Step};
use e2e_result::{ApiExploration, ApiOperation, StopReason};
use serde_json::Value;

use super::Outcome;
use super::shapes::Shapes;
use crate::api::Api;
use crate::caller::CallContext;
use crate::words::slug;

const TAG: &str = "api";

/// A test that has passed once. Operations are given by their indexes in the catalogue.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) operation: usize,
    /// What its id begins with.
    pub(super) kind: String,
    pub(super) description: String,
    pub(super) steps: Vec<Request>,
    pub(super) writes: bool,
    /// The steps whose answers must fit a schema, each with its operation and the answer that it got.
    pub(super) answers: Vec<(usize, usize, Value)>,
    /// The statuses that it checks, each with its operation.
    pub(super) statuses: Vec<(usize, u16)>,
}

impl Draft {
    pub(super) fn new(operation: usize, kind: &str, description: String) -> Self {
        Self { operation, kind: kind.to_owned(), description, ..Self::default() }
    }
}

/// The tests that exploring an API has written.
#[derive(Debug)]
pub struct Suite {
    site: SiteConfig,
    /// The entry that each operation needs in `safeRequests`, by its key.
    safe_requests: BTreeMap<String, SafeRequest>,
    /// For each test, the operations that it checks, the one that it is about first, and their statuses.
    checked: BTreeMap<String, Vec<(usize, Option<u16>)>>,
    /// Everything but the tests and their statuses.
    exploration: ApiExploration,
}

impl Suite {
    pub(super) fn of(
        api: &Api,
        caller: &CallContext<'_>,
        mut outcome: Outcome,
        may_write: bool,
        stopped: Option<StopReason>,
    ) -> Self {
        let (mut shapes, mut checked) = (Shapes::of(&api.catalogue.schemas), BTreeMap::new());
        let mut site = SiteConfig::new(&caller.site.id, &caller.site.base_url);
        let has_left_too_much = outcome.has_left_too_much();
        outcome.drafts.sort_by_key(|draft| draft.operation);
        for mut draft in outcome.drafts {
            for (step, at, answer) in
                draft.answers.iter().filter(|(.., it)| it.is_object() || it.is_array())
            {
                let (schema, excused) =
                    shapes.fitted(api.operations()[*at].answer.as_ref(), answer);
                let check = schema.map(|it| {
                    Check::default().with_json(Some("$".to_owned())).with_schema(Some(it))
                });
                draft.steps[*step].assertions.extend(check);
                outcome.findings.extend(excused.into_iter().map(|fault| (*at, fault)));
            }
            let operation = &api.operations()[draft.operation];
            let page = page_of(&mut site, &operation.domain, caller.site.start_path());
            let stem = format!(
                "{}-{}",
                slug(&draft.kind),
                slug(&operation.key.replace(&format!("{} ", operation.method), " "))
            );
            let mut ids = (1..)
                .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
            let id =
                ids.find(|id| page.interactions.iter().all(|test| test.id != *id)).unwrap_or(stem);
            let statuses = draft.statuses.iter().map(|(at, status)| (*at, Some(*status)));
            checked.insert(
                format!("{}/{id}", page.id),
                [(draft.operation, None)].into_iter().chain(statuses).collect(),
            );
            page.interactions.push(
                Interaction::default()
                    .with_id(id)
                    .with_description(Some(draft.description))
                    .with_read_only(!draft.writes)
                    .with_remove_records(draft.writes)
                    .with_steps(
                        draft.steps.into_iter().map(|step| caller.logged_in(step).into()).collect(),
                    ),
            );
        }
        site.schemas = shapes.named;
        let operations = api.operations().iter().enumerate().map(|(at, operation)| {
            let usual = match () {
                () if stopped.is_some() => "exploring stopped before it",
                () if has_left_too_much => "writing ended early, since records were left behind",
                () if !may_write => "it writes, which takes --allow-writes",
                () => "it is no part of making, changing or deleting a record that was tested",
            };
            let findings = outcome
                .findings
                .iter()
                .filter(|(own, _)| *own == at)
                .map(|(_, it)| caller.values.mask(it));
            // A catalogue from release 0.1.0 has only the status of success.
            let described =
                operation.statuses.iter().copied().chain([operation.status]).filter(|it| *it > 0);
            ApiOperation::default()
                .with_operation(operation.key.clone())
                .with_described_statuses(Vec::from_iter(BTreeSet::from_iter(described)))
                .with_why_not(Some(
                    outcome
                        .why_not
                        .get(&at)
                        .map_or(usual.to_owned(), |why| caller.values.mask(why)),
                ))
                .with_findings(Vec::from_iter(BTreeSet::from_iter(findings)))
        });
        let exploration = ApiExploration::default()
            .with_operations(operations.collect())
            .with_left_behind(outcome.left_behind)
            .with_stopped(stopped);
        let safe = (0..api.operations().len())
            .filter_map(|at| Some((api.key(at).clone(), api.safe_request(at, caller.site)?)));
        Self { site, safe_requests: safe.collect(), checked, exploration }
    }

    /// The tests, with the schemas and the `safeRequests` that they need.
    pub fn site(&self) -> SiteConfig {
        let tests = self.site.pages.iter().flat_map(|page| &page.interactions);
        let requests =
            Vec::from_iter(tests.flat_map(|test| &test.steps).filter_map(Step::as_request));
        let safe = requests
            .iter()
            .filter_map(|request| self.safe_requests.get(request.operation.as_ref()?));
        let schemas =
            requests.iter().flat_map(|request| &request.assertions).flat_map(|check| &check.schema);
        let schemas =
            schemas.flat_map(|schema| e2e_config::schemas_used_by(schema, &self.site.schemas));
        (self.site.clone())
            .with_safe_requests(Vec::from_iter(BTreeSet::from_iter(safe.cloned())))
            .with_schemas(schemas.collect())
    }

    /// Leaves out a test, with the reason.
    pub fn leave_out(&mut self, test: &str, why: &str) {
        for page in &mut self.site.pages {
            page.interactions.retain(|own| format!("{}/{}", page.id, own.id) != test);
        }
        self.site.pages.retain(|page| !page.interactions.is_empty());
        if let Some((at, _)) = self.checked.remove(test).into_iter().flatten().next() {
            let operation = &mut self.exploration.operations[at];
            operation.findings.push(format!("{test} was left out: {why}"));
            operation.why_not = Some("its test did not pass again".to_owned());
        }
    }

    /// What the tests cover, and what was found.
    pub fn exploration(&self) -> ApiExploration {
        let mut exploration = self.exploration.clone();
        for (test, (at, status)) in
            self.checked.iter().flat_map(|(test, all)| all.iter().map(move |it| (test, it)))
        {
            let operation = &mut exploration.operations[*at];
            operation.why_not = None;
            operation.tests.extend((!operation.tests.contains(test)).then(|| test.clone()));
            operation.statuses.extend(status.filter(|status| !operation.statuses.contains(status)));
            operation.statuses.sort_unstable();
        }
        exploration
    }
}

/// The page for a domain's tests. Its path is loaded only by a test that needs the browser's login.
fn page_of<'a>(site: &'a mut SiteConfig, domain: &str, path: &str) -> &'a mut Page {
    let id = format!("{TAG}-{domain}");
    let at = site.pages.iter().position(|page| page.id == id).unwrap_or(site.pages.len());
    if at == site.pages.len() {
        site.pages.push(
            Page::default().with_id(id).with_path(path.to_owned()).with_tags(vec![TAG.to_owned()]),
        );
    }
    &mut site.pages[at]
}
