//! `record`

use e2e_project::{CancellationToken, RecordOptions, Result};
use e2e_reporter::inert_line;

use crate::args::RecordArgs;
use crate::exit::Exit;
use crate::{opening, output};

pub(crate) async fn record(args: RecordArgs, cancel: CancellationToken) -> Result<Exit> {
    let options = RecordOptions::default()
        .with_path(args.path)
        .with_id(args.id)
        .with_live_view(args.live_view)
        .with_keep_values(args.keep_values);
    let site = opening::open(&args.site, cancel)?;
    let report = site.record(&options).await?;
    let (test, name) = (&report.test, site.site().name());
    let mut lines = Vec::from_iter(report.diff.lines().map(str::to_owned));
    lines.push(String::new());
    lines.push(match &report.unproven {
        None => format!("Saved {test}. It passed in a fresh session, and fails without its steps."),
        Some(why) => {
            format!("Saved {test} with \"skip\", since {why}. Mend it, and remove \"skip\".")
        }
    });
    lines.extend(
        report.variables.iter().map(|it| format!("Set {it} to the password that you typed.")),
    );
    lines.push(format!("Run it with: agent-e2e run {name} --only {test}"));
    output::print(&String::from_iter(lines.iter().map(|line| inert_line(line) + "\n")))?;
    Ok(match report.unproven {
        None => Exit::Success,
        Some(_) if report.is_interrupted => Exit::Interrupted,
        Some(_) => Exit::TestFailed,
    })
}
