//! `analyse`

use e2e_project::{AnalyseOptions, CancellationToken, Result, Verdict};
use e2e_result::RunStatus;

use crate::args::AnalyseArgs;
use crate::exit::Exit;
use crate::{opening, output};

pub(crate) async fn analyse(args: AnalyseArgs, cancel: CancellationToken) -> Result<Exit> {
    let project = opening::project(cancel)?.with_model(e2e_agent::configured_model);
    let site = opening::open_in(&project, project.existing_site(&args.site.who.site)?, &args.site)?;
    let options = AnalyseOptions::default()
        .with_since(args.since)
        .with_run(args.run)
        .with_use_model(!args.no_model);
    let analysis = Box::pin(site.analyse(&args.file, &options)).await?;
    let (strategy, run) = (&analysis.strategy, analysis.run.as_ref());
    if args.json {
        output::json(strategy)?;
    } else {
        let report =
            run.and_then(|run| run.report.as_ref()).map(|path| format!("Report: {path}\n"));
        let path = analysis.path.display();
        output::print(&format!(
            "{}Strategy: {path}\n{}",
            strategy.summary(),
            report.unwrap_or_default()
        ))?;
    }
    run.iter().flat_map(|run| &run.error).for_each(|error| output::error(error));
    let has_a_case_not_run = strategy
        .requirements
        .iter()
        .any(|it| it.verdict == Some(Verdict::Unproven) && !it.problems.is_empty());
    Ok(match run.map_or(RunStatus::Passed, |run| run.status) {
        RunStatus::Passed if has_a_case_not_run => Exit::Usage,
        status => status.into(),
    })
}
