//! Turning a strategy's cases into tests of the site file, and judging each requirement by its tests.

use std::collections::BTreeSet;

use e2e_config::{Interaction, Page, Request, SiteConfig, Step, escape_template};
use e2e_knowledge::{CASE_TAG, Case, Change, Requirement, Strategy, Verdict};
use e2e_result::{FailureKind, RunResult, TestStatus};
use serde_json::{Value, json};

use super::AnalyseOptions;
use crate::error::{ErrorKind, Result};
use crate::events::Event;
use crate::open_site::{OpenSite, Selection};
use crate::run::RunOptions;

const OUTDATED: &str = "its requirement or its case has changed, or is gone";

impl OpenSite {
    /// `document` is the name that the tests of this document are tagged with.
    pub(super) async fn run_requirements(
        &self,
        strategy: &mut Strategy,
        document: &str,
        options: &AnalyseOptions,
    ) -> Result<Option<RunResult>> {
        let is_read_only = self.effective(None)?.read_only;
        self.events().emit(Event::Phase("Turning the cases into tests"));
        for requirement in strategy.requirements.iter_mut().filter(|it| it.is_new_or_changed()) {
            for case in &mut requirement.cases {
                let saved = match is_read_only {
                    true => Err(ErrorKind::Unsupported.because("this environment is read-only")),
                    false => Box::pin(self.save_test(case, document, options)).await,
                };
                match saved {
                    Ok(id) => case.test = Some(id),
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::Unsupported | ErrorKind::NeedsModel | ErrorKind::Failed
                        ) =>
                    {
                        case.test = None;
                        requirement.problems.push(format!("{:?} was not run: {error}", case.title));
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        self.skip_outdated(strategy, document)?;
        let mut touched = Vec::from_iter(
            strategy.requirements.iter_mut().filter(|it| it.change != Change::Unchanged),
        );
        let only = BTreeSet::from_iter(touched.iter().flat_map(|it| tests_of(it)).cloned());
        let mut result = None;
        if !only.is_empty() {
            let selection = Selection::default().with_only(only.into_iter().collect());
            let stored =
                Box::pin(self.run(&RunOptions::default().with_selection(selection))).await?;
            stored.error.iter().for_each(|error| self.events().warn(&error.to_string()));
            result = Some(stored.result);
        }
        touched.iter_mut().for_each(|requirement| judge(requirement, result.as_ref()));
        Ok(result)
    }

    /// Adds a case's test to the site file, unless it is there, and returns its id.
    async fn save_test(
        &self,
        case: &Case,
        document: &str,
        options: &AnalyseOptions,
    ) -> Result<String> {
        let (page, id) = place_of(case, document);
        let whole = format!("{page}/{id}");
        if self.site.reread()?.config.test_ids().contains(&whole) {
            return Ok(whole);
        }
        let mut test = json!({ "id": id, "description": case.title, "tags": [CASE_TAG, document] });
        if case.page.is_some() {
            let step = |it: &String| json!({ "action": "act", "instruction": escape_template(it) });
            let check =
                |it: &String| json!({ "type": "text_visible", "value": escape_template(it) });
            test["steps"] = Value::from_iter(case.steps.iter().map(step));
            test["assertions"] = Value::from_iter(case.expected.iter().map(check));
        } else {
            let name =
                Box::pin(self.api()?.script_for_case(&id, &case.text(), options.use_model)).await?;
            test["steps"] = json!([{ "action": "script", "name": name }]);
            let script = self
                .api()?
                .catalogue()?
                .scripts()
                .get(&name)
                .map_err(|why| ErrorKind::InvalidFile.because(why))?;
            let staying =
                script.steps.iter().filter_map(Step::as_request).find(|it| leaves_a_record(it));
            // What such a record refers to often cannot be deleted either, which would fail the test.
            test["removeRecords"] = staying.is_none().into();
            if let Some(call) = staying {
                let operation = call.operation.as_ref().unwrap_or(&call.path);
                self.events().warn(&format!("{whole} leaves its records on each run, since no call deletes what {operation} makes"));
            }
        }
        let invalid =
            |error| ErrorKind::Unsupported.because(format!("it makes no valid test: {error}"));
        let test: Interaction = serde_json::from_value(test).map_err(invalid)?;
        let new_page: Page =
            serde_json::from_value(json!({ "id": page, "path": "/" })).map_err(invalid)?;
        self.site.reread()?.edit(|site| {
            match site.pages.iter_mut().find(|it| it.id == page) {
                Some(page) => page.interactions.push(test),
                None if case.page.is_some() => {
                    return Err(ErrorKind::Unsupported.because(format!("there is no page {page}")));
                }
                None => site.pages.push(new_page.with_interactions(vec![test])),
            }
            Ok(())
        })?;
        Ok(whole)
    }

    /// Skips the document's tests whose cases it no longer has, and takes that back for those that it has again.
    fn skip_outdated(&self, strategy: &Strategy, document: &str) -> Result<()> {
        let cases = strategy.requirements.iter().flat_map(|it| &it.cases);
        let current = BTreeSet::from_iter(cases.map(|case| place_of(case, document).1));
        self.site.reread()?.edit(|site: &mut SiteConfig| {
            for test in site.pages.iter_mut().flat_map(|page| &mut page.interactions) {
                let is_ours =
                    [CASE_TAG, document].iter().all(|tag| test.tags.iter().any(|it| it == tag));
                if is_ours && test.skip.as_deref().is_none_or(|why| why == OUTDATED) {
                    test.skip = (!current.contains(&test.id)).then(|| OUTDATED.to_owned());
                }
            }
            Ok(())
        })
    }
}

/// The ids of a case's page and of its test there. Any edit of the case makes another test.
fn place_of(case: &Case, document: &str) -> (String, String) {
    let page = case.page.clone().unwrap_or_else(|| format!("cases-{document}"));
    let title = String::from_iter(e2e_api::slug(&case.title).chars().take(40));
    (page, format!("{}-{:.6}", title.trim_end_matches('-'), e2e_api::hash(&case.text())))
}

fn leaves_a_record(request: &Request) -> bool {
    request.makes.is_some()
        && request.delete_at.is_none()
        && request.assertions.iter().all(|check| check.status < Some(400))
}

fn tests_of(requirement: &Requirement) -> impl Iterator<Item = &String> {
    requirement.cases.iter().filter_map(|case| case.test.as_ref()).chain(&requirement.tests)
}

fn judge(requirement: &mut Requirement, result: Option<&RunResult>) {
    let mut has_failed = false;
    for id in Vec::from_iter(tests_of(requirement).cloned()) {
        let test = result.and_then(|result| result.tests.iter().find(|test| test.id == id));
        match test.map(|test| (test.status, &test.failure)) {
            Some((TestStatus::Passed | TestStatus::Flaky, _)) => {}
            Some((TestStatus::Failed, Some(failure))) => {
                // A site that is down says nothing of a requirement.
                has_failed |= failure.kind != FailureKind::Infrastructure;
                requirement.problems.push(format!("{id}: {}", failure.message));
            }
            _ => requirement.problems.push(format!("{id} was not run")),
        }
    }
    requirement.verdict = match () {
        () if has_failed => Some(Verdict::Failed),
        () if requirement.change == Change::Removed => None,
        () if requirement.cases.is_empty() || !requirement.problems.is_empty() => {
            Some(Verdict::Unproven)
        }
        () => Some(Verdict::Passed),
    };
}
