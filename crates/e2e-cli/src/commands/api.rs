//! `api`

mod listing;
mod summary;

use std::time::Duration;

use e2e_project::{
    ApiExploreOptions, ApiExploreReport, ApiRun, CancellationToken, CaseOptions, Error, ErrorKind,
    ImportOptions, ImportReport, Result, Site,
};
use e2e_result::{RunStatus, StopReason};
use serde_json::{Value, json};

use crate::args::ApiCommand;
use crate::exit::Exit;
use crate::{opening, output};

const MOST_WARNINGS: usize = 20;
const MOST_ERRORS: usize = 3;

pub(crate) async fn api(command: ApiCommand, cancel: CancellationToken) -> Result<Exit> {
    let is_json = command.access().json;
    let site = opening::open(&command.access().site(), cancel)?;
    let mut api = site.api()?;
    let (json, text) = match command {
        ApiCommand::Import(args) => {
            let options = ImportOptions::default()
                .with_headers(args.header)
                .with_line(args.line)
                .with_origin(args.origin);
            imported(&Box::pin(api.import(&args.source, &options)).await?, site.site())
        }
        ApiCommand::Explore { allow_writes, allow_op, time_limit, .. } => {
            let options = ApiExploreOptions::default()
                .with_allow_writes(allow_writes)
                .with_allowed_operations(allow_op)
                .with_time_limit(Duration::from_secs(time_limit.get()));
            return explored(&Box::pin(api.explore(&options)).await?, site.site(), is_json);
        }
        ApiCommand::Ops { words, .. } => listing::operations(&api, &words.join(" "))?,
        ApiCommand::Scripts { words, .. } => listing::scripts(&api, &words.join(" "))?,
        ApiCommand::Plan(args) => {
            let planned = Box::pin(api.plan(&args.options())).await?;
            (planned.json, planned.text)
        }
        ApiCommand::Make(args) => {
            return announce(
                &Box::pin(api.make(&args.options())).await?,
                args.amount.cleanup,
                is_json,
            );
        }
        ApiCommand::Run { script, amount, .. } => {
            let run = Box::pin(api.run_script(&script, &amount.options())).await?;
            return announce(&run, amount.cleanup, is_json);
        }
        ApiCommand::Case { file, fresh, cleanup, .. } => {
            let options = CaseOptions::default().with_fresh(fresh).with_cleanup(cleanup);
            return announce(&Box::pin(api.run_case(&file, &options)).await?, cleanup, is_json);
        }
    };
    if is_json { output::json(&json) } else { output::print(&text) }.map(|()| Exit::Success)
}

/// Prints an import's warnings, and returns its JSON and its text.
fn imported(report: &ImportReport, site: &Site) -> (Value, String) {
    let warnings = &report.imported.warnings;
    let progress = crate::progress::Progress::shared();
    warnings.iter().take(MOST_WARNINGS).for_each(|warning| progress.warn(warning));
    if warnings.len() > MOST_WARNINGS {
        progress.warn(&format!("and {} more, which --json lists", warnings.len() - MOST_WARNINGS));
    }
    let mut json = json!({ "version": 1, "site": site.config().id, "folder": report.folder.to_string_lossy() });
    if let (Value::Object(own), Value::Object(more)) = (&mut json, json!(report.imported)) {
        own.extend(more);
    }
    (json, summary::imported(report, &site.name()))
}

fn explored(report: &ApiExploreReport, site: &Site, is_json: bool) -> Result<Exit> {
    let (merged, has_tests) = (&report.merged, report.exploration.operations_covered() > 0);
    if is_json {
        output::json(&json!({
            "version": 1, "site": site.config().id, "added": merged.added, "changed": merged.changed,
            "vanished": merged.vanished, "safeRequests": report.safe_requests, "exploration": report.exploration,
        }))?;
    } else {
        let next = has_tests
            .then(|| format!("Replay them with `agent-e2e run {} --tag api`.\n", site.name()));
        output::print(&format!("{}\n{}", report.summary(), next.unwrap_or_default()))?;
    }
    match report.exploration.stopped {
        Some(StopReason::Interrupted) => Ok(Exit::Interrupted),
        _ if has_tests => Ok(Exit::Success),
        _ => Err(ErrorKind::Unavailable
            .because("no operation could be tested. See the reasons that are listed.")),
    }
}

fn announce(run: &ApiRun, is_cleaned: bool, is_json: bool) -> Result<Exit> {
    let made = &run.made;
    if is_json {
        output::json(made)?;
    } else {
        let has_calls = made.chains.iter().any(|chain| !chain.calls.is_empty());
        let file = run.file.as_ref().filter(|_| made.status != RunStatus::Passed && has_calls);
        let calls = file.map(|file| format!("Every call, with its answer: {}\n", file.display()));
        output::print(&(summary::made(made, is_cleaned) + &calls.unwrap_or_default()))?;
    }
    let mut errors: Vec<_> = made.chains.iter().filter_map(|chain| chain.error.as_ref()).collect();
    errors.dedup();
    errors.iter().take(MOST_ERRORS).for_each(|error| output::error(&error.message));
    Ok(errors.first().map_or(made.status.into(), |first| Error::from(*first).kind().into()))
}
